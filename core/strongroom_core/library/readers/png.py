"""Makes PNG files for Tesseract, models and exports. Import it late: it loads numpy and PDFium.

On Windows Tesseract's image library passes JPEG and PNM through a temporary file, but not PNG.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterable
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium

from strongroom_core.library.readers.document import CUT_OFF, DAMAGED_PICTURE, UnreadError
from strongroom_core.library.readers.page_image import PageBox, PageImage

_GREY, _COLOUR = 0, 2
_PEN = (255, 217, 102)
_PNM_NUMBER = rb"(?:\s|#[^\n]*\n)+(\d+)"
_PNM_HEADER = re.compile(rb"P(?:4|([56]))%b%b(?(1)%b)\s" % ((_PNM_NUMBER,) * 3))
_JPEG_METADATA = tuple(bytes([0xFF, marker]) for marker in range(0xE0, 0xF0))
_JPEG_END = b"\xff\xd9"


def for_tesseract(picture: bytes, kind: str) -> bytes:
    """A picture file in a format that Tesseract decodes in memory."""
    if kind == "jpg":
        return _from_jpeg(picture)
    return _from_pnm(picture) if kind == "pnm" else picture


def from_bitmap(bitmap: pdfium.PdfBitmap) -> bytes:
    pixels = bitmap.to_numpy().reshape(bitmap.height, bitmap.width, -1)
    # PDFium's order is blue, green, red, and perhaps a fourth byte.
    return _encode(pixels if pixels.shape[2] == 1 else pixels[:, :, 2::-1])


def marked_page(image: PageImage, boxes: Iterable[PageBox]) -> bytes:
    """A page with these boxes gone over as by a highlighter pen."""
    rows = np.frombuffer(image.pixels, np.uint8).reshape(image.height, image.stride)
    pixels = rows[:, : 3 * image.width].reshape(image.height, image.width, 3).copy()
    for left, top, width, height in boxes:
        x, y, right, bottom = (max(round(n), 0) for n in (left, top, left + width, top + height))
        pixels[y:bottom, x:right] = np.minimum(pixels[y:bottom, x:right], _PEN)
    return _encode(pixels)


def _from_jpeg(data: bytes) -> bytes:
    # PDFium would fill in what is missing, and say nothing. Of the segments before the picture,
    # one may be a thumbnail with an end of its own.
    offset = 2
    while data.startswith(_JPEG_METADATA, offset):
        offset += 2 + int.from_bytes(data[offset + 2 : offset + 4], "big")
    if data.find(_JPEG_END, offset) < 0:
        raise UnreadError(*CUT_OFF)
    with closing(pdfium.PdfDocument.new()) as pdf, closing(pdfium.PdfImage.new(pdf)) as image:
        try:
            image.load_jpeg(io.BytesIO(data), inline=True)
            return from_bitmap(image.get_bitmap())
        except pdfium.PdfiumError as error:
            raise UnreadError(*DAMAGED_PICTURE) from error


def _from_pnm(data: bytes) -> bytes:
    header = _PNM_HEADER.match(data)
    if not header:
        raise UnreadError(*CUT_OFF)
    width, height, brightest = int(header[2]), int(header[3]), int(header[4] or 1)
    channels = 3 if header[1] == b"6" else 1
    sample = np.dtype(">u2" if brightest > 255 else "u1")
    row_samples = width * channels if header[1] else (width + 7) // 8
    if len(data) - header.end() < height * row_samples * sample.itemsize:
        raise UnreadError(*CUT_OFF)
    rows = np.frombuffer(data, sample, height * row_samples, header.end()).reshape(height, -1)
    if not header[1]:
        # Eight pixels to a byte, and a set bit is black.
        rows = np.unpackbits(~rows, axis=1, count=width)
    levels = (np.arange(brightest + 1) * 255 // max(brightest, 1)).astype(np.uint8)
    return _encode(levels[np.minimum(rows, brightest)].reshape(height, width, channels))


def _encode(pixels: np.ndarray) -> bytes:
    """A PNG file from rows of grey, or of red, green and blue, bytes."""
    height, width, channels = pixels.shape
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    colour_type = _GREY if channels == 1 else _COLOUR
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(rows, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
