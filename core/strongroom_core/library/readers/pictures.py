"""Makes a picture of one page, of a bounded size, for a model to look at. Runs in a child."""

import hashlib
import io
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.readers.document import UnreadError
from strongroom_core.library.readers.ocr import picture_kind, picture_size
from strongroom_core.library.readers.originals import Original, original_bytes
from strongroom_core.library.readers.pdf.read import open_pdf
from strongroom_core.library.readers.png import from_bitmap

# In pixels. Small print can be read at the first, and a file of up to the second is sent as it is.
DRAWN_SIDE, MAX_SIDE = 1280, 4096
MAX_BYTES = 4_000_000
_MEDIA_TYPES = {"png": "image/png", "jpg": "image/jpeg"}


def picture_of(original: Original, digest: str, number: int) -> tuple[str, bytes]:
    """The media type and bytes of a PDF's page or a picture file, if it still has that digest."""
    path, data = original.path, original_bytes(original)
    if hashlib.sha256(data).hexdigest() != digest:
        raise StrongroomError(f"{path} has changed since it was indexed, so it is not shown.")
    kind, sides = picture_kind(data[:4096]), picture_size(data)
    if kind in _MEDIA_TYPES and sides and max(sides) <= MAX_SIDE and len(data) <= MAX_BYTES:
        return _MEDIA_TYPES[kind], data
    if kind == "png":
        limits = f"{MAX_SIDE:,} pixels a side and {MAX_BYTES // 10**6} MB"
        raise StrongroomError(f"{path} is too large to show. The limits for a PNG are {limits}.")
    try:
        with closing(_as_pdf(data) if kind == "jpg" else open_pdf(data, original.password)) as pdf:
            if not 1 <= number <= len(pdf):
                raise NotFoundError(f"{path} has no page {number}.")
            pdf.init_forms()
            return _MEDIA_TYPES["png"], _drawn(pdf[number - 1])
    except (UnreadError, pdfium.PdfiumError) as error:
        raise StrongroomError(f"{path} cannot be drawn. It is locked or corrupt.") from error


def _drawn(page: pdfium.PdfPage) -> bytes:
    scale = DRAWN_SIDE / max(page.get_size())
    while True:
        png = from_bitmap(page.render(scale=scale, force_bitmap_format=raw.FPDFBitmap_BGR))
        if len(png) <= MAX_BYTES:
            return png
        scale *= 0.8


def _as_pdf(jpeg: bytes) -> pdfium.PdfDocument:
    pdf = pdfium.PdfDocument.new()
    image = pdfium.PdfImage.new(pdf)
    image.load_jpeg(io.BytesIO(jpeg), inline=True)
    width, height = image.get_px_size()
    image.set_matrix(pdfium.PdfMatrix().scale(width, height))
    page = pdf.new_page(width, height)
    page.insert_obj(image)
    page.gen_content()
    return pdf
