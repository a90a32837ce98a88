"""Tags documents by hand."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCompleter, QWidget

from strongroom_core.base import StrongroomError, counted
from strongroom_core.work import clean_tag
from strongroom_desktop.shared.navigation import WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.dialogs import Dialog, ask_text, show
from strongroom_desktop.widgets.fields import LineField, SearchField, labelled
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.lists import ListItem, ListView

if TYPE_CHECKING:
    from strongroom_core.search import DocumentRow


def document_list(name: str) -> "ListView[DocumentRow]":
    def describe(row: "DocumentRow") -> ListItem:
        copies = f"+ {counted(len(row.copies), 'copy', 'copies')}" if row.copies else ""
        return ListItem(row.title, row.path, copies, "document")

    view: ListView[DocumentRow] = ListView(name, describe, key=lambda row: row.path)
    view.setSelectionMode(ListView.SelectionMode.ExtendedSelection)
    return view


def paths_of(rows: "Sequence[DocumentRow]") -> list[str]:
    return [path for row in rows for path in (row.path, *row.copies)]


async def tag_by_hand(shell: Shell, parent: QWidget, paths: Sequence[str]) -> None:
    """Asks for a tag to put on these documents."""
    known = await shell.call(lambda: list(shell.runtime.workspace.tags.all()))
    if tag := await ask_text(parent, "Add a tag", "Tag", accept="Add", suggestions=known):
        await _add(shell, paths, tag)


async def tag_matches(shell: Shell, parent: QWidget, tag: str = "") -> None:
    """Asks for a tag and a search, and tags what it finds."""
    known = await shell.call(lambda: list(shell.runtime.workspace.tags.all()))
    name = LineField("Tag", text=tag)
    name.setCompleter(QCompleter(known, name))
    query = SearchField("Find documents", "Words or filters, such as heron type:pdf")
    found, tally = document_list("Matching documents"), Label(look="muted", wrap=True)
    found.setMinimumHeight(240)
    items = labelled("Tag", name), labelled("Documents", query), (found, 1), tally
    dialog = Dialog(parent, "Tag documents", *items, accept="Tag documents", width=600)

    def chosen() -> "Sequence[DocumentRow]":
        return found.selected() or (found.rows if query.text().strip() else [])

    def describe() -> None:
        advice = "" if found.selected() else " Search for them, or choose them in the list."
        refusal = _refusal(name.text())
        tally.setText(refusal or f"{counted(len(chosen()), 'document')} will be tagged.{advice}")
        dialog.accept_button.setEnabled(bool(chosen() and name.text().strip() and not refusal))

    async def look(text: str) -> None:
        dialog.accept_button.setEnabled(False)
        found.set_rows(await shell.call(lambda: shell.runtime.search.documents(text)))
        describe()

    def start_looking() -> None:
        shell.run(look(query.text()), owner=dialog, key="look", on_error=tally.setText)

    query.textChanged.connect(start_looking)
    name.textChanged.connect(describe)
    found.selectionModel().selectionChanged.connect(describe)
    start_looking()
    if await show(dialog):
        tag = name.text()
        await _add(shell, paths_of(chosen()), tag)
        shell.go(WorkTarget("tag", tag))


def _refusal(tag: str) -> str:
    """Returns why a typed tag cannot be used, or "", before the dialog is accepted."""
    try:
        if tag.strip():
            clean_tag(tag)
    except StrongroomError as error:
        return str(error)
    return ""


async def _add(shell: Shell, paths: Sequence[str], tag: str) -> None:
    tags = shell.runtime.workspace.tags
    receipts = await shell.call(tags.add, paths, tag)
    undo = "Undo", lambda: shell.run(shell.call(tags.take_back, receipts))
    shell.toast(f"Tagged “{tag.strip()}”.", undo)
