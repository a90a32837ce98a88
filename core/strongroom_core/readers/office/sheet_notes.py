"""The comments, text boxes and chart titles of an XLSX file's sheets, from its XML.

office-oxide runs their words together, and adds a comment's position to its text.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Block
from strongroom_core.readers.file import File
from strongroom_core.readers.office.excel_parts import linked, parsed, sheet_parts


def sheet_notes(file: File) -> dict[str, list[Block]]:
    return {name: list(_notes(file, part)) for name, part in sheet_parts(file).items()}


def _notes(file: File, sheet: str) -> Iterator[Block]:
    for part in linked(file, sheet, "/comments"):
        for comment in parsed(file, part).iterfind(".//{*}comment"):
            yield from blocks.paragraphs(f"{comment.get('ref')}: {_text(comment)}")
    for drawing in linked(file, sheet, "/drawing"):
        for part in (drawing, *linked(file, drawing, "/chart", "/diagramData")):
            for paragraph in parsed(file, part).iterfind(".//{*}p"):
                yield from blocks.paragraphs(_text(paragraph))


def _text(element: Element) -> str:
    names = ((inner.tag.rpartition("}")[2], inner) for inner in element.iter())
    return "".join(
        inner.text or "" if name == "t" else "\n" * (name == "br") for name, inner in names
    )
