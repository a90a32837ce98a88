"""The comments, text boxes and chart titles of an XLSX file's sheets, from its XML.

office-oxide runs their words together, and adds a comment's position to its text.
"""

import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Block
from strongroom_core.readers.file import File

_WORKBOOK = "xl/workbook.xml"


def sheet_notes(file: File) -> dict[str, list[Block]]:
    parts = {link.get("Id"): part for link, part in _links(file, _WORKBOOK)}
    return {
        sheet.get("name", ""): list(_notes(file, parts[value]))
        for sheet in _xml(file, _WORKBOOK).iterfind("{*}sheets/*")
        for key, value in sheet.items()
        if key.endswith("}id") and value in parts
    }


def _notes(file: File, sheet: str) -> Iterator[Block]:
    for part in _linked(file, sheet, "/comments"):
        for comment in _xml(file, part).iterfind(".//{*}comment"):
            yield from blocks.paragraphs(f"{comment.get('ref')}: {_text(comment)}")
    for drawing in _linked(file, sheet, "/drawing"):
        for part in (drawing, *_linked(file, drawing, "/chart", "/diagramData")):
            for paragraph in _xml(file, part).iterfind(".//{*}p"):
                yield from blocks.paragraphs(_text(paragraph))


def _text(element: Element) -> str:
    names = ((inner.tag.rpartition("}")[2], inner) for inner in element.iter())
    return "".join(
        inner.text or "" if name == "t" else "\n" * (name == "br") for name, inner in names
    )


def _xml(file: File, part: str) -> Element:
    return fromstring(file.zip.read(part)) if part in file.parts else Element("absent")


def _linked(file: File, source: str, *kinds: str) -> list[str]:
    return [part for link, part in _links(file, source) if link.get("Type", "").endswith(kinds)]


def _links(file: File, source: str) -> Iterator[tuple[Element, str]]:
    folder, name = posixpath.split(source)
    for link in _xml(file, f"{folder}/_rels/{name}.rels"):
        yield link, posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
