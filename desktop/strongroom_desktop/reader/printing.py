"""Prints the open document: a PDF's pages as they are, and anything else as the reader sets it."""

from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import QImage, QPainter, QTextDocument
from PySide6.QtWidgets import QWidget

from strongroom_core.base import RefusedError
from strongroom_core.runtime import Runtime
from strongroom_desktop.reader.load import LoadedDocument
from strongroom_desktop.reader.views.pictures import Pictures
from strongroom_desktop.reader.views.styles import Styles, paint_frames
from strongroom_desktop.reader.views.typesetting import Typeset
from strongroom_desktop.shared.printing import PrintedPages, blank_document, print_pages, text_pages
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme

MAX_PRINTED_CHARS = 2_000_000
# Pixels of a picture to each of the layout's, which gives some 250 to the inch.
SHARPNESS = 2.6


async def print_document(
    shell: Shell, parent: QWidget, loaded: LoadedDocument, *, is_as_text: bool
) -> None:
    if loaded.is_pdf and not is_as_text:
        await print_pages(shell, parent, loaded.title, partial(_pdf_pages, shell.runtime, loaded))
    elif len(loaded.chunked.text) > MAX_PRINTED_CHARS:
        raise RefusedError(f"It has more than {MAX_PRINTED_CHARS:,} characters, too many to print.")
    else:
        await print_pages(shell, parent, loaded.title, partial(_typeset_pages, loaded, is_as_text))


def _pdf_pages(runtime: Runtime, loaded: LoadedDocument, size: QSizeF) -> PrintedPages:
    def paint(painter: QPainter, number: int, body: QRectF) -> None:
        assert loaded.document
        page = runtime.display.page(loaded.document, number + 1, round(size.width() * SHARPNESS))
        image = QImage(
            page.pixels, page.width, page.height, page.stride, QImage.Format.Format_RGB888
        )
        fitting = QSizeF(image.size()).scaled(size, Qt.AspectRatioMode.KeepAspectRatio)
        painter.drawImage(QRectF(body.topLeft(), fitting), image.copy())

    return PrintedPages(loaded.pages or 1, paint)


def _typeset_pages(loaded: LoadedDocument, is_as_text: bool, size: QSizeF) -> PrintedPages:
    rendered = (
        None if is_as_text or not loaded.rendered or loaded.rendered.sheets else loaded.rendered
    )
    chunks, pictures = (
        (rendered.chunks, rendered.pictures) if rendered else (loaded.chunked, Pictures())
    )
    document, everything = blank_document(), range(len(chunks.chunks))
    styles = Styles(0.95, theme.LIGHT)
    typeset = Typeset(document, chunks, everything, styles, pictures, size.width() - 12)
    for name, (index, frame, shown) in typeset.pictures.items():
        image = pictures.image(index, frame, shown * SHARPNESS)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)

    def behind(painter: QPainter, area: QRectF) -> None:
        paint_frames(painter, document, typeset.frames, area, theme.LIGHT)

    return text_pages(document, size, behind)
