"""What sits in an office file's ZIP package beside its text."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, UnreadError
from strongroom_core.library.readers.format import File

_PRESENTATION = "ppt/presentation.xml"


def is_package(file: File, folder: str) -> bool:
    """Whether it is an Office Open XML package of the kind kept in that folder."""
    return "[Content_Types].xml" in file.parts and any(n.startswith(folder) for n in file.parts)


def workbook_part(file: File) -> str:
    part = find_part(file, "", "/officeDocument", "xl/workbook.bin", "xl/workbook.xml")
    if not part:
        raise UnreadError("damaged", "Its list of sheets is missing.")
    return part


def slide_parts(file: File) -> Iterator[str]:
    """The part of each slide, in the order in which they are shown. Empty for one that is lost."""
    parts = targets(file, _PRESENTATION)
    for slide in parsed(file, _PRESENTATION).iterfind("{*}sldIdLst/*"):
        link = next((value for name, value in slide.items() if name.endswith("}id")), "")
        yield parts.get(link, "")


def find_part(file: File, source: str, kind: str, *usual: str) -> str:
    """The part of that kind that `source` links to, else one under a usual name. Empty if none."""
    candidates = (*linked(file, source, kind), *(_part_named(file, name) for name in usual))
    return next((part for part in candidates if part in file.parts), "")


@lru_cache(maxsize=1024)
def local_name(tag: str) -> str:
    """An XML name without its namespace."""
    return tag.rpartition("}")[2]


def _part_named(file: File, name: str) -> str:
    """The name as the ZIP spells it: a package ignores letter case."""
    if name in file.parts:
        return name
    return next((part for part in file.parts if part.lower() == name.lower()), name)


def parsed(file: File, part: str) -> Element:
    return fromstring(file.zip.read(part)) if part in file.parts else Element("absent")


def targets(file: File, source: str) -> dict[str, str]:
    """The parts that `source` links to, by the link's id."""
    return {link.get("Id", ""): part for link, part in _links(file, source)}


def linked(file: File, source: str, *kinds: str) -> list[str]:
    return [part for link, part in _links(file, source) if link.get("Type", "").endswith(kinds)]


def _links(file: File, source: str) -> Iterator[tuple[Element, str]]:
    folder, name = posixpath.split(source)
    for link in parsed(file, _part_named(file, posixpath.join(folder, "_rels", f"{name}.rels"))):
        if link.get("TargetMode") != "External":
            path = posixpath.join(folder, link.get("Target", "").replace("\\", "/"))
            yield link, _part_named(file, posixpath.normpath(path).lstrip("/"))


def sheet_notes(file: File, sheet: str) -> Iterator[Block]:
    for part in linked(file, sheet, "/comments"):
        for comment in parsed(file, part).iterfind(".//{*}comment"):
            yield from blocks.paragraphs(f"{comment.get('ref')}: {_text(comment)}")
    for drawing in linked(file, sheet, "/drawing"):
        for part in (drawing, *linked(file, drawing, "/chart", "/diagramData")):
            for paragraph in parsed(file, part).iterfind(".//{*}p"):
                yield from blocks.paragraphs(_text(paragraph))


def _text(element: Element) -> str:
    names = ((local_name(inner.tag), inner) for inner in element.iter())
    return "".join(
        inner.text or "" if name == "t" else "\n" for name, inner in names if name in ("t", "br")
    )
