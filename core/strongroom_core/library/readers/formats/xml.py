"""XML, as a line for each element that holds text or attributes."""

import html
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import CUT_OFF, Document
from strongroom_core.library.readers.format import TREE_BYTES, File, Format
from strongroom_core.library.readers.office.package import local_name

_TAG = re.compile(r"<[^<>]*>")
# Only in the namespaces of drawings and word processors: elsewhere <style> may be a beer's.
_NOT_TEXT = re.compile(
    r".*/(?:svg|xhtml)\}(?:script|style)|.+\}(?:binData|binary-data|tracked-changes|del)"
)


def _recognises(file: File) -> bool:
    is_page = b"<html" in file.opening or b"<!doctype html" in file.opening
    return file.opening.startswith(b"<?xml") and not is_page


def _read(file: File) -> Document:
    text = file.text(is_markup=True).lstrip()
    try:
        root = ElementTree.fromstring(text)
        is_drawing = local_name(root.tag) == "svg"
        lines = "\n".join(_lines(root, with_attributes=not is_drawing))
        return Document("svg" if is_drawing else "xml", blocks=blocks.paragraphs(lines))
    except (ElementTree.ParseError, RecursionError) as error:
        # Fragments and unknown entities are common, and lose no words. A missing end does.
        is_cut = str(error).startswith(("no element found", "unclosed")) and bool(text)
        problem = CUT_OFF if is_cut else None
        words = html.unescape(_TAG.sub(" ", text.replace("<![CDATA[", "")))
        return Document("xml", blocks=blocks.paragraphs(words), problem=problem)


def _lines(element: Element, with_attributes: bool) -> Iterator[str]:
    if _NOT_TEXT.fullmatch(element.tag):
        return
    attributes = element.items() if with_attributes else []
    label = " ".join(
        [local_name(element.tag), *(f"{local_name(key)}={value}" for key, value in attributes)]
    )
    own_text = (element.text or "") + "".join(child.tail or "" for child in element)
    if own_text.strip():
        yield f"{label}: {blocks.plain_line(''.join(element.itertext()))}"
        return
    if len(element):
        yield ""
    if attributes:
        yield label
    for child in element:
        yield from _lines(child, with_attributes)


FORMAT = Format(_read, ("xml", "svg"), _recognises, is_text=True, largest=TREE_BYTES, version=2)
