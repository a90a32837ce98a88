"""Finds the XML parts inside an XLSX file."""

import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from strongroom_core.readers.file import File

WORKBOOK = "xl/workbook.xml"


def sheet_parts(file: File) -> dict[str, str]:
    """By sheet name."""
    parts = {link.get("Id"): part for link, part in _links(file, WORKBOOK)}
    return {
        sheet.get("name", ""): parts[value]
        for sheet in parsed(file, WORKBOOK).iterfind("{*}sheets/*")
        for key, value in sheet.items()
        if key.endswith("}id") and value in parts
    }


def parsed(file: File, part: str) -> Element:
    return fromstring(file.zip.read(part)) if part in file.parts else Element("absent")


def linked(file: File, source: str, *kinds: str) -> list[str]:
    return [part for link, part in _links(file, source) if link.get("Type", "").endswith(kinds)]


def _links(file: File, source: str) -> Iterator[tuple[Element, str]]:
    folder, name = posixpath.split(source)
    for link in parsed(file, f"{folder}/_rels/{name}.rels"):
        yield link, posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
