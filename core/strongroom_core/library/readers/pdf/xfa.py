"""Reads an XFA form, whose only page says "Please wait" while its content lies in XML."""

import ctypes
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, UnreadError

_LONGEST_VALUE = 20_000


def form_blocks(pdf: pdfium.PdfDocument) -> list[Block]:
    """The form's own wording, and then each value with its caption."""
    packets = (_packet(pdf, index) for index in range(raw.FPDF_GetXFAPacketCount(pdf)))
    if not (source := b"".join(packets)):
        return []
    try:
        root = fromstring(source)
    except ParseError as error:
        raise UnreadError("damaged", "The form's content is corrupt.") from error
    wording = (_text(each) for each in root.iterfind(".//{*}draw/{*}value"))
    captions = {
        field.get("name"): _text(caption)
        for field in root.iterfind(".//{*}field")
        for caption in field.iterfind("{*}caption")
    }
    values = (
        f"{(captions.get(name) or name).rstrip(':')}: {value}"
        for data in root.iterfind(".//{*}datasets/{*}data")
        for name, value in _values(data)
    )
    return [block for text in (*wording, *values) for block in blocks.paragraphs(text, 1)]


def _packet(pdf: pdfium.PdfDocument, index: int) -> bytes:
    size = ctypes.c_ulong()
    raw.FPDF_GetXFAPacketContent(pdf, index, None, 0, size)
    buffer = ctypes.create_string_buffer(size.value)
    raw.FPDF_GetXFAPacketContent(pdf, index, buffer, size.value, size)
    return buffer.raw


def _text(element: Element) -> str:
    parts = (each for each in element.iter() if each.tag.endswith(("}text", "}exData")))
    return blocks.plain_line(" ".join(text for part in parts for text in part.itertext()))


def _values(parent: Element) -> Iterator[tuple[str, str]]:
    for element in parent:
        is_group = len(element) and "xhtml" not in element[0].tag
        if is_group:
            yield from _values(element)
        # A longer one is a picture.
        elif 0 < len(value := blocks.plain_line(" ".join(element.itertext()))) < _LONGEST_VALUE:
            yield element.tag.rpartition("}")[2], value
