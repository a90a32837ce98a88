"""Finds the pages whose words are only in a picture, and reads them by OCR."""

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import UnreadError
from strongroom_core.library.readers.ocr import Ocr
from strongroom_core.library.readers.pdf.drawings import Rect

# Headers, footers and page numbers lie within this share of the page from its top and bottom.
_MARGIN = 0.12
# A stamp or a caption has fewer letters than this.
_FEW_LETTERS = 150
_FULL_PAGE_CHARS = 2000
# Letters that were turned into outlines are a shape each; a ruled empty page has few.
_MANY_SHAPES = 200
_DPI = 300
_MAX_PIXELS = 40e6


def is_scan(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, text: str) -> bool:
    """Whether it is a picture with next to nothing typed between the margins, and no OCR layer."""
    if len(text) > _FULL_PAGE_CHARS:
        return False
    left, bottom, right, top = page.get_bbox()
    margin = _MARGIN * (top - bottom)
    body = "".join(letters.get_text_bounded(left, bottom + margin, right, top - margin).split())
    if len(body) > _FEW_LETTERS:
        return False
    objects = list(page.get_objects())
    pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not text.strip():
        return bool(pictures) or sum(map(_segments, objects)) > _MANY_SHAPES
    if not body and sum(count for count in map(_segments, objects) if count > 5) > _MANY_SHAPES:
        return True
    share = sum(map(_area, pictures)) / ((right - left) * (top - bottom))
    return bool(share > (0.35 if body else 0.1)) and not any(map(_is_ocr_layer, objects))


def read_scan(page: pdfium.PdfPage, typed: str, ocr: Ocr | None, box: Rect | None = None) -> str:
    """The lines that OCR sees on the page or in a `box`, less those that are typed there."""
    from strongroom_core.library.readers.png import from_bitmap

    if not ocr:
        raise UnreadError("needs-ocr", "Scanned, with no text.")
    width, height = page.get_size()
    scale = min(_DPI / 72, (_MAX_PIXELS / (width * height)) ** 0.5)
    crop = [0.0] * 4
    if box and not page.get_rotation():
        left, bottom, right, top = page.get_bbox()
        sides = (box.left - left, box.bottom - bottom, right - box.right, top - box.top)
        crop = [max(0, side) for side in sides]
    text = "\n".join(ocr.read(from_bitmap(page.render(scale=scale, crop=crop, grayscale=True))))
    known = {blocks.plain_line(line) for line in typed.split("\n")} - {""}
    return "\n".join(line for line in text.split("\n") if blocks.plain_line(line) not in known)


def _segments(shape: pdfium.PdfObject) -> int:
    return max(int(raw.FPDFPath_CountSegments(shape)), 0)


def _is_ocr_layer(item: pdfium.PdfObject) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _area(picture: pdfium.PdfObject) -> float:
    """A picture's area on the page. Each form that holds the picture may scale it."""
    area = 1.0
    while picture is not None:
        a, b, c, d, _, _ = picture.get_matrix().get()
        area *= abs(a * d - b * c)
        picture = picture.container
    return area
