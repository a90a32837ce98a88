"""Draws pages for a printer or a PDF file, each with the site's banner above and below."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QImage,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
)
from PySide6.QtWidgets import QWidget
from qasync import QThreadExecutor

from strongroom_core.base import StrongroomError
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.dialogs import show

# The resolution that everything is laid out at, whatever the device's own.
DPI = 96
GAP = 16
STYLE = """
    p, li { line-height: 125%; }
    pre { white-space: pre-wrap; }
    code, pre, small { font-size: 8.5pt; }
    blockquote, small { color: #555555; }
    blockquote { margin-left: 20px; }
    table { border-collapse: collapse; }
    td, th { border: 1px solid #999999; padding: 4px 8px; }
"""
_CENTRED = int(Qt.AlignmentFlag.AlignHCenter) | int(Qt.TextFlag.TextWordWrap)
_MARGINS = QMarginsF(22, 12, 22, 12), QPageLayout.Unit.Millimeter


class PrintedPages(NamedTuple):
    """Pages ready to print. `paint` draws the one with that number, from 0, into an area."""

    total: int
    paint: Callable[[QPainter, int, QRectF], None]


# Makes the pages, given the room that each has between the banners.
Paginator = Callable[[QSizeF], PrintedPages]


async def print_pages(shell: Shell, parent: QWidget, title: str, paginate: Paginator) -> None:
    """Asks for a printer, and prints."""
    if printer := await choose_printer(parent, title):
        banner = await shell.call(lambda: shell.runtime.config.current.banner.text)
        await shell.call(_draw_on_own_thread, lambda: printer, banner, paginate)
        shell.toast("Sent to the printer.")


async def choose_printer(parent: QWidget, title: str) -> QPagedPaintDevice | None:
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter

    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(title)
    printer.setPageMargins(*_MARGINS)
    return printer if await show(QPrintDialog(printer, parent.window())) else None


def to_pdf(title: str, banner: str, paginate: Paginator) -> bytes:
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)

    def writer() -> QPdfWriter:
        made = QPdfWriter(content)
        made.setTitle(title)
        made.setResolution(DPI)
        made.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        made.setPageMargins(*_MARGINS)
        return made

    _draw_on_own_thread(writer, banner, paginate)
    return bytes(content.data().data())


def html_pages(html: str, size: QSizeF) -> PrintedPages:
    """Paginates HTML, which must name nothing to load."""
    document = blank_document()
    document.setDefaultStyleSheet(STYLE)
    document.setHtml(html)
    return text_pages(document, size)


def blank_document() -> QTextDocument:
    document = QTextDocument()
    document.documentLayout().setPaintDevice(_measuring_device())
    document.setDefaultFont(_font(QFont.Weight.Normal))
    document.setUseDesignMetrics(True)
    return document


def text_pages(
    document: QTextDocument,
    size: QSizeF,
    behind: Callable[[QPainter, QRectF], None] = lambda painter, area: None,
) -> PrintedPages:
    document.setPageSize(size)
    return PrintedPages(document.pageCount(), partial(_paint_text, document, behind))


@cache
def _measuring_device() -> QImage:
    image = QImage(1, 1, QImage.Format.Format_RGB32)
    image.setDotsPerMeterX(round(DPI / 0.0254))
    image.setDotsPerMeterY(round(DPI / 0.0254))
    return image


def _draw_on_own_thread(
    device: Callable[[], QPagedPaintDevice], banner: str, paginate: Paginator
) -> None:
    # Laying out text starts Qt's timers, which work only on a thread that Qt made.
    with QThreadExecutor(1) as thread:
        thread.submit(lambda: _draw(device(), banner, paginate)).result()


def _draw(device: QPagedPaintDevice, banner: str, paginate: Paginator) -> None:
    scale, wanted = device.logicalDpiX() / DPI, device.pageRanges()
    sheet = QRectF(0, 0, device.width() / scale, device.height() / scale)
    painter = QPainter()
    if not painter.begin(device):
        raise StrongroomError("The printer, or the file to print to, cannot be opened.")
    try:
        painter.scale(scale, scale)
        font = _font(QFont.Weight.Bold)
        font.setPixelSize(13)
        painter.setFont(font)
        band = painter.boundingRect(sheet, _CENTRED, f"{banner}\n1").height() + GAP
        body = sheet.adjusted(0, band, 0, -band)
        pages = paginate(body.size())
        numbers = [n for n in range(pages.total) if wanted.isEmpty() or wanted.contains(n + 1)]
        for number in numbers:
            if number != numbers[0]:
                device.newPage()
            painter.drawText(sheet, _CENTRED, banner)
            foot = QRectF(0, body.bottom() + GAP, sheet.width(), band)
            painter.drawText(foot, _CENTRED, f"{number + 1} / {pages.total}\n{banner}")
            pages.paint(painter, number, body)
    finally:
        painter.end()


def _font(weight: QFont.Weight) -> QFont:
    font = QFont()
    font.setPointSizeF(10)
    font.setWeight(weight)
    # Hinted or substituted glyphs come out as wrong text when the PDF is searched or copied from.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    for feature in ("calt", "liga"):
        font.setFeature(QFont.Tag(feature), 0)
    return font


def _paint_text(
    document: QTextDocument,
    behind: Callable[[QPainter, QRectF], None],
    painter: QPainter,
    page: int,
    body: QRectF,
) -> None:
    shown = QRectF(0, page * body.height(), body.width(), body.height())
    context = QAbstractTextDocumentLayout.PaintContext()
    context.clip = shown
    # Black, whatever the window's theme.
    context.palette = QPalette(Qt.GlobalColor.white)
    painter.save()
    painter.translate(0, body.top() - shown.top())
    painter.setClipRect(shown)
    behind(painter, shown)
    document.documentLayout().draw(painter, context)
    painter.restore()
