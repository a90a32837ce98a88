"""Scanned images: TIFF with any number of pages, PNG, JPEG, BMP, GIF, WebP and PNM."""

import re

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document, Problem
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.hyphens import with_words_joined
from strongroom_core.library.readers.metadata import own_date
from strongroom_core.library.readers.ocr import KINDS, is_icon, picture_kind

# How Exif and TIFF write a time. Their fields lie at one end of the file or the other.
_TIME = re.compile(rb"(\d{4}):(\d\d):(\d\d \d\d:\d\d:\d\d)\0")
_FIELDS_BYTES = 65_536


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


FORMAT = Format(_read, (*KINDS, "jpeg", "tif"), lambda file: bool(picture_kind(file.head)))
