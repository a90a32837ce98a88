"""Draws a page, and finds where each of its characters and links is on the picture."""

import ctypes
import hashlib
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.readers.document import SOFT_HYPHEN, UnreadError
from strongroom_core.library.readers.hyphens import LINE_END_HYPHEN
from strongroom_core.library.readers.originals import Original, open_original, original_bytes
from strongroom_core.library.readers.page_image import PageBox, PageImage, PageLink
from strongroom_core.library.readers.pdf.characters import printed_text, without_printers_forms
from strongroom_core.library.readers.pdf.read import open_pdf

_MAX_PIXELS = 30e6
_PROBE_COLUMNS, _PAPER = 100, 250
# As shares of the page's width: the margin that stays, and the most that goes, on each side.
_KEPT_MARGIN, _MOST_TRIMMED = 0.015, 0.14
_FINE = 1 << 20
_MOST_LINKS = 5000

_ToPicture = Callable[[raw.FS_RECTF], PageBox]


def draw_page(original: Original, number: int, width: int, readable_scale: float) -> PageImage:
    with _opened(original, number) as (pdf, page):
        return _draw(pdf, page, width, readable_scale)


def page_text(original: Original, number: int) -> str:
    with _opened(original, number) as (_, page):
        return "".join(_characters(page.get_textpage()))


def checked_bytes(original: Original, digest: str) -> bytes:
    """The file's bytes, if they are still those that were read."""
    data = original_bytes(original)
    if hashlib.sha256(data).hexdigest() != digest:
        raise StrongroomError(f"{original.path} has changed since it was read.")
    return data


def unprotected_bytes(original: Original, digest: str) -> bytes | None:
    """As `checked_bytes`, or None for a PDF that does not open without a password."""
    data = checked_bytes(original, digest)
    try:
        open_pdf(data).close()
    except UnreadError as error:
        if error.problem.reason == "needs-password":
            return None
    return data


@contextmanager
def _opened(original: Original, number: int) -> Iterator[tuple[pdfium.PdfDocument, pdfium.PdfPage]]:
    """Opens the file for one call only: on Windows an open file cannot be replaced."""
    try:
        with open_original(original) as file, closing(open_pdf(file, original.password)) as pdf:
            if not 1 <= number <= len(pdf):
                raise NotFoundError(f"{original.path} has no page {number}. It may have changed.")
            pdf.init_forms()
            yield pdf, pdf[number - 1]
    except UnreadError as error:
        raise StrongroomError(f"{original.path} cannot be shown. {error.problem.detail}") from error


def _draw(
    pdf: pdfium.PdfDocument, page: pdfium.PdfPage, width: int, readable_scale: float
) -> PageImage:
    across, down = page.get_size()
    lacking = 1 - width / (across * readable_scale) if readable_scale else 0
    left, right = _blank_margins(page) if lacking > 0 else (0.0, 0.0)
    trimmed = across * (min(lacking / (left + right), 1) if left + right else 0)
    left, right = left * trimmed, right * trimmed
    scale = min(width / (across - left - right), (_MAX_PIXELS / (across * down)) ** 0.5)
    bitmap = page.render(
        scale=scale,
        crop=(left, 0, right, 0),
        rev_byteorder=True,
        force_bitmap_format=raw.FPDFBitmap_BGR,
    )
    to_picture = _converter(page, across * scale, down * scale, left * scale)
    letters, box, boxes = page.get_textpage(), raw.FS_RECTF(), array("f")
    characters = _characters(letters)
    for index, character in enumerate(characters):
        is_drawn = not character.isspace() and raw.FPDFText_GetLooseCharBox(letters, index, box)
        boxes.extend((to_picture(box) if is_drawn else (0, 0, 0, 0)) * len(character))
    return PageImage(
        bitmap.width,
        bitmap.height,
        bitmap.stride,
        bytes(bitmap.buffer),
        "".join(characters),
        boxes,
        list(_links(pdf, page, to_picture)),
    )


def _characters(letters: pdfium.PdfTextPage) -> list[str]:
    """What each of PDFium's characters is in stored text, where a ligature is several."""
    printed = printed_text(letters).replace(LINE_END_HYPHEN, SOFT_HYPHEN)
    return list(printed if printed.isascii() else map(without_printers_forms, printed))


def _blank_margins(page: pdfium.PdfPage) -> tuple[float, float]:
    """The shares of the width, on the left and on the right, that can go."""
    probe = page.render(
        scale=_PROBE_COLUMNS / max(page.get_size()), force_bitmap_format=raw.FPDFBitmap_Gray
    )
    pixels = bytes(probe.buffer)
    inked = [x for x in range(probe.width) if min(pixels[x :: probe.stride]) < _PAPER]
    blank = (inked[0], probe.width - 1 - inked[-1]) if inked else (0, 0)
    left, right = (min(max(n / probe.width - _KEPT_MARGIN, 0), _MOST_TRIMMED) for n in blank)
    return left, right


def _converter(page: pdfium.PdfPage, width: float, height: float, cropped: float) -> _ToPicture:
    """From the page's coordinates, which may be turned or shifted, to the picture's."""
    fine = pdfium.PdfPosConv(page, (0, 0, _FINE, _FINE, 0))
    (x0, y0), (x1, y1), (x2, y2) = (
        (x * width / _FINE, y * height / _FINE)
        for x, y in (fine.to_bitmap(*point) for point in ((0, 0), (1000, 0), (0, 1000)))
    )
    a, b, c, d = (x1 - x0) / 1000, (y1 - y0) / 1000, (x2 - x0) / 1000, (y2 - y0) / 1000

    def convert(box: raw.FS_RECTF) -> PageBox:
        left, top = box.left, box.top
        wide, tall = box.right - left, box.bottom - top
        across, down = a * wide + c * tall, b * wide + d * tall
        x, y = x0 - cropped + a * left + c * top, y0 + b * left + d * top
        return min(x, x + across), min(y, y + down), abs(across), abs(down)

    return convert


def _links(
    pdf: pdfium.PdfDocument, page: pdfium.PdfPage, to_picture: _ToPicture
) -> Iterator[PageLink]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while position.value < _MOST_LINKS and raw.FPDFLink_Enumerate(page, position, link):
        if not raw.FPDFLink_GetAnnotRect(link, box):
            continue
        action = raw.FPDFLink_GetAction(link)
        kind = raw.FPDFAction_GetType(action) if action else raw.PDFACTION_GOTO
        buffer = ctypes.create_string_buffer(4096)
        if kind == raw.PDFACTION_URI:
            raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
        elif kind != raw.PDFACTION_GOTO:
            raw.FPDFAction_GetFilePath(action, buffer, len(buffer))
        elif target := raw.FPDFLink_GetDest(pdf, link):
            buffer.value = b"#page=%d" % (raw.FPDFDest_GetDestPageIndex(pdf, target) + 1)
        if buffer.value:
            yield PageLink(to_picture(box), buffer.value.decode(errors="replace"))
