"""Finds the pages whose words are only in a picture, and reads them by OCR."""

import struct
import zlib

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.readers import blocks
from strongroom_core.readers.ocr import Ocr

# A typed header, footer or stamp stays below this; a page of type or an OCR layer does not.
_LITTLE_TEXT = 400
_SCAN_SHARE = 0.25
# Letters that were turned into outlines are a shape each; a ruled empty page has few.
_MANY_SHAPES = 200
_DPI = 300
_MAX_PIXELS = 40e6


def is_scan(page: pdfium.PdfPage, text: str) -> bool:
    letters = sum(map(len, text.split()))
    if letters > _LITTLE_TEXT and len(text) > 3 * _LITTLE_TEXT:
        return False
    objects = list(page.get_objects())
    pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not letters:
        return bool(pictures) or sum(map(_segments, objects)) > _MANY_SHAPES
    if any(map(_is_ocr_layer, objects)):
        return False
    width, height = page.get_size()
    share = sum(map(_area, pictures)) / (width * height)
    return bool(share > (_SCAN_SHARE if letters <= _LITTLE_TEXT else 2 * _SCAN_SHARE))


def read_scan(page: pdfium.PdfPage, typed: str, ocr: Ocr) -> str:
    """The lines that OCR sees on the page, less those that are typed there."""
    width, height = page.get_size()
    scale = min(_DPI / 72, (_MAX_PIXELS / (width * height)) ** 0.5)
    text = "\n".join(ocr.read(_png(page.render(scale=scale, grayscale=True))))
    known = {blocks.one_line(line) for line in typed.split("\n")} - {""}
    return "\n".join(line for line in text.split("\n") if blocks.one_line(line) not in known)


def _segments(shape: pdfium.PdfObject) -> int:
    return max(int(raw.FPDFPath_CountSegments(shape)), 0)


def _is_ocr_layer(item: pdfium.PdfObject) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _area(picture: pdfium.PdfObject) -> float:
    """On the page: each form that holds the picture may scale it."""
    area = 1.0
    while picture is not None:
        a, b, c, d, _, _ = picture.get_matrix().get()
        area *= abs(a * d - b * c)
        picture = picture.container
    return area


def _png(bitmap: pdfium.PdfBitmap) -> bytes:
    pixels = bytes(bitmap.buffer)
    starts = range(0, bitmap.height * bitmap.stride, bitmap.stride)
    rows = b"".join(b"\0" + pixels[start : start + bitmap.width] for start in starts)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(rows, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
