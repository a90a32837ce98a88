"""Exports, prints and copies notes, conversations and tables."""

import html
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from strongroom_core.runtime import Runtime
from strongroom_core.work import Report, inert_parser, table_html, to_markdown
from strongroom_desktop.shared.clipboard import rich_data
from strongroom_desktop.shared.printing import Paginator, html_pages, print_pages, to_pdf
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.dialogs import choose_save

REPORT_FORMATS = ["Word (*.docx)", "PDF (*.pdf)", "Markdown (*.md)"]
TABLE_FORMATS = ["Excel (*.xlsx)", "CSV (*.csv)"]


async def export_report(shell: Shell, parent: QWidget, report: Report) -> None:
    if file := await choose_save(parent, "Export", report.title, REPORT_FORMATS):
        await shell.call(_write_report, shell.runtime, report, file)
        shell.toast(f"Exported to {file.name}.")


async def export_table(shell: Shell, parent: QWidget, name: str) -> None:
    if file := await choose_save(parent, "Export", name, TABLE_FORMATS):
        await shell.call(lambda: shell.runtime.workspace.export_table(name, file, force=True))
        shell.toast(f"Exported to {file.name}.")


async def print_report(shell: Shell, parent: QWidget, report: Report) -> None:
    await print_pages(shell, parent, report.title, await shell.call(_pages, shell.runtime, report))


async def print_table(shell: Shell, parent: QWidget, name: str) -> None:
    body = await shell.call(lambda: table_html(shell.runtime.workspace.checked_table(name)))
    page = f"<h2>{html.escape(name)}</h2>{body}"
    await print_pages(shell, parent, name, partial(html_pages, page))


async def copy_report(shell: Shell, report: Report) -> None:
    workspace, config = shell.runtime.workspace, shell.runtime.config
    markdown = await shell.call(
        lambda: to_markdown(workspace.checked_report(report), config.current.banner.text)
    )
    QGuiApplication.clipboard().setMimeData(rich_data(markdown, markdown))
    shell.toast("Copied with its verdicts and sources.")


def _pages(runtime: Runtime, report: Report) -> Paginator:
    markdown = to_markdown(runtime.workspace.checked_report(report), banner="")
    return partial(html_pages, inert_parser().render(markdown))


def _write_report(runtime: Runtime, report: Report, file: Path) -> None:
    """Writes the report over any existing file: the dialog has already asked."""
    workspace = runtime.workspace
    if file.suffix.lower() == ".pdf":
        content = to_pdf(report.title, runtime.config.current.banner.text, _pages(runtime, report))
        workspace.write_export(file, content, force=True)
    else:
        workspace.export_report(report, file, force=True)
