"""Scanned images: TIFF with any number of pages, PNG, JPEG, BMP, GIF, WebP and PNM."""

import re
from typing import Literal

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document, Problem
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.hyphens import with_words_joined
from strongroom_core.library.readers.metadata import own_date
from strongroom_core.library.readers.ocr import KINDS, is_icon, picture_kind
from strongroom_core.library.readers.rendered import (
    PICTURE,
    Paragraph,
    Picture,
    Rendition,
    Run,
)

# How Exif and TIFF write a time. Their fields lie at one end of the file or the other.
_TIME = re.compile(rb"(\d{4}):(\d\d):(\d\d \d\d:\d\d:\d\d)\0")
_FIELDS_BYTES = 65_536
_MOST_FRAMES = 10_000


def _taken(data: bytes) -> float | None:
    """The earliest time that the camera or scanner wrote. A later one is that of an edit."""
    times = _TIME.findall(data[:_FIELDS_BYTES] + data[-_FIELDS_BYTES:])
    return own_date(*sorted(b"-".join(parts).decode() for parts in times))


def _read(file: File) -> Document:
    document = Document(picture_kind(file.head))
    if is_icon(file.head):
        return document
    document.properties = Properties(_taken(file.data))
    if not file.options.ocr:
        document.problem = Problem("needs-ocr", "It is a picture, with no text.")
        return document
    for document.pages, text in enumerate(file.options.ocr.read(file.data), 1):
        document.blocks += blocks.paragraphs(text, document.pages)
    document.blocks = with_words_joined(document.blocks)
    return document


def _render(file: File) -> Rendition:
    """Shows the picture, a page at a time.

    Every page of a TIFF file is the one picture, whose frame the viewer takes by the page.
    """
    pages = range(1, _frames(file.data) + 1)
    shown = (Paragraph((Run(PICTURE, picture=0),), align="center", page=page) for page in pages)
    return Rendition(tuple(shown), pictures=(Picture(file.data),), is_paged=True)


def _frames(data: bytes) -> int:
    """Counts a TIFF file's directories, each of which ends in the offset of the next."""
    order: Literal["little", "big"] = "little" if data.startswith(b"II") else "big"
    seen: set[int] = set()
    offset = int.from_bytes(data[4:8], order) if picture_kind(data) == "tiff" else 0
    while 0 < offset < len(data) and offset not in seen and len(seen) < _MOST_FRAMES:
        seen.add(offset)
        end = offset + 2 + 12 * int.from_bytes(data[offset : offset + 2], order)
        offset = int.from_bytes(data[end : end + 4], order)
    return len(seen) or 1


FORMAT = Format(
    _read, (*KINDS, "jpeg", "tif"), lambda file: bool(picture_kind(file.head)), render=_render
)
