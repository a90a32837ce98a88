"""Marks the charts and diagrams of DOCX and PPTX files, which the parser leaves out."""

from collections import defaultdict, deque
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from strongroom_core.library.readers.blocks import plain_line
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.figures import figure
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.office.package import parsed, slide_parts

_KINDS = ("/chart", "/chartex", "/diagram")
# A paragraph is known by its end, since a clause's number may have been put before it.
_ENDING_CHARS = 40


def with_word_charts(found: list[Block], file: File) -> list[Block]:
    """Puts each chart's marker after the paragraph before it, or last if that is not found."""
    if not _has_charts(file):
        return found
    # For each paragraph's ending, the markers that follow each use of it.
    following: dict[str, deque[list[Block]]] = defaultdict(deque)
    marked: list[Block] = []
    markers = marked
    for paragraph in parsed(file, "word/document.xml").iterfind("{*}body//{*}p"):
        if ending := _ending("".join(run.text or "" for run in paragraph.iterfind(".//{*}t"))):
            following[ending].append(markers := [])
        for drawing in paragraph.iterfind(".//{*}drawing/*"):
            markers += _marker(drawing, "{*}docPr", None)
    for block in found:
        marked.append(block)
        for cell in (
            block.text.replace("\n", "\t").split("\t") if block.kind == "table" else [block.text]
        ):
            if uses := following.get(_ending(cell)):
                marked += uses.popleft()
    return marked + [marker for uses in following.values() for use in uses for marker in use]


def slide_charts(file: File) -> Iterator[Block]:
    if not _has_charts(file):
        return
    for number, part in enumerate(slide_parts(file), 1):
        for frame in parsed(file, part).iterfind(".//{*}graphicFrame"):
            yield from _marker(frame, "*/{*}cNvPr", number)


def _has_charts(file: File) -> bool:
    return any("/charts/" in part or "/diagrams/" in part for part in file.parts)


def _ending(text: str) -> str:
    return plain_line(text).replace(" ", "")[-_ENDING_CHARS:]


def _marker(frame: Element, properties: str, page: int | None) -> list[Block]:
    if not any(each.get("uri", "").endswith(_KINDS) for each in frame.iterfind("*/{*}graphicData")):
        return []
    described = (each.get("descr") or each.get("title") for each in frame.iterfind(properties))
    return figure(next(described, None) or "", page)
