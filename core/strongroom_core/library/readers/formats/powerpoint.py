"""PowerPoint presentations: PPTX and PPT. A slide is a page."""

import struct
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from olefile import OleFileIO

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.figures import unmarked, with_captions
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import embedded_files
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.package import is_package, slide_parts
from strongroom_core.library.readers.office.pictures import PictureTexts, drawn_on
from strongroom_core.library.readers.office.summary import office_summary
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of

_SLIDE_LIST, _SLIDE_REFERENCE = 4080, 1011
# From a slide to its comments: its tags, a binary tag, that tag's data, a comment, its strings.
_TO_COMMENTS = (5000, 5002, 5003, 12000)
_STRING, _COMMENT_TEXT = 4026, 1


def _recognises(file: File) -> bool:
    return "PowerPoint Document" in file.parts or is_package(file, "ppt/")


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office import charts, oxide_model

    kind: Literal["ppt", "pptx"] = "ppt" if "PowerPoint Document" in file.parts else "pptx"
    slides = oxide_model.parse(file.data, kind)["sections"]
    oxide_model.choose_figures(slides)
    numbered = list(enumerate(slides, 1))
    found = [
        b for number, slide in numbered for b in oxide_model.blocks_of(slide["elements"], number)
    ]
    found += [] if kind == "ppt" else charts.slide_charts(file)
    asides: list[Block] = []
    for number, slide in numbered:
        notes = oxide_model.blocks_of(slide.get("speaker_notes"), number)
        asides += blocks.aside("speaker notes", notes, number)
        asides += oxide_model.asides(slide["elements"], number)
    asides += _comments(file.ole) if kind == "ppt" else []
    words, margins = unmarked(blocks.by_page(found + asides)), oxide_model.margins(slides)
    # The stated title is nearly always the template's, so the first slide's is taken.
    title = title_of("", blocks.first_heading(words))
    _, properties, keywords = office_summary(file)
    found = with_captions(blocks.by_page(found)) if words else []
    if pictures := PictureTexts(file, is_scan=not words):
        drawn = (drawn_on(file, part) for part in slide_parts(file))
        found += chain.from_iterable(pictures.at(drawn, is_paged=True))
    shown = blocks.by_page(found + asides) + margins
    document = Document(kind, title, shown, len(slides), properties=properties)
    pictures.finish(document, is_divided=True)
    return with_extras(document, file, keywords) if words else document


def _comments(ole: OleFileIO) -> list[Block]:
    """The comments of a PPT file, which the parser skips. The records are those of MS-PPT."""
    if not ole.exists("Current User"):
        return []
    stream = memoryview(ole.openstream("PowerPoint Document").read())
    found = []
    for number, slide in enumerate(_slides(stream, ole.openstream("Current User").read()), 1):
        records = [slide]
        for kind in _TO_COMMENTS:
            records = [inner for record in records for inner in _children(record, kind)]
        texts = (text for each in records for text in _children(each, _STRING, _COMMENT_TEXT))
        said = "\n\n".join(decode(bytes(text), "utf-16-le").replace("\r", "\n") for text in texts)
        found += blocks.aside("comment", blocks.paragraphs(said, number), number)
    return found


def _slides(stream: memoryview, current_user: bytes) -> Iterator[memoryview]:
    """The current slides. Each save appends to the file, so only its directories tell them."""
    last_edit = _number(current_user, 16)
    offsets: dict[int, int] = {}
    edit, later = last_edit, len(stream)
    while 0 < edit < later:
        offsets = dict(_directory(_body(stream, _number(stream, edit + 20)))) | offsets
        edit, later = _number(stream, edit + 16), edit
    presentation = _body(stream, offsets.get(_number(stream, last_edit + 24), len(stream)))
    for listing in _children(presentation, _SLIDE_LIST, 0):
        for reference in _children(listing, _SLIDE_REFERENCE):
            yield _body(stream, offsets.get(_number(reference, 0), len(stream)))


def _directory(body: memoryview) -> Iterator[tuple[int, int]]:
    words = (_number(body, offset) for offset in range(0, len(body), 4))
    for word in words:
        count, first = divmod(word, 1 << 20)
        yield from zip(range(first, first + count), words, strict=False)


def _children(body: memoryview, wanted: int, instance: int | None = None) -> Iterator[memoryview]:
    offset = 0
    while offset + 8 <= len(body):
        flags, kind, size = struct.unpack_from("<HHI", body, offset)
        if kind == wanted and instance in (None, flags >> 4):
            yield _body(body, offset)
        offset += 8 + size


def _body(stream: memoryview, offset: int) -> memoryview:
    return stream[offset + 8 : offset + 8 + _number(stream, offset + 4)]


def _number(data: bytes | memoryview, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little")


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.office import render_slides

    return render_slides(file.data, "ppt" if "PowerPoint Document" in file.parts else "pptx")


FORMAT = Format(
    _read,
    ("pptx", "ppt", "pptm", "ppsx", "pps"),
    _recognises,
    members=embedded_files,
    version=3,
    render=_render,
)
