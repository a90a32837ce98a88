"""Reads the pictures of an office file by OCR, and finds the slide, sheet or paragraph of each."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element

from strongroom_core.library.readers import blocks, extras
from strongroom_core.library.readers.document import Block, Document, Problem, UnreadError
from strongroom_core.library.readers.figures import DECORATION_USES, is_caption
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.hyphens import with_words_joined
from strongroom_core.library.readers.ocr import is_icon, picture_kind, picture_size
from strongroom_core.library.readers.office.package import linked, local_name, parsed

# In pixels. A smaller picture beside typed text is a logo or a signature.
_LEAST_WIDTH, _LEAST_AREA = 300, 40_000
_SIZE_BYTES = 200_000
# The links from a slide or a sheet to the parts that are drawn on it.
_DRAWN = (
    *("/drawing", "/vmlDrawing", "/chart", "/chartUserShapes", "/diagramData", "/diagramDrawing"),
    *("/notesSlide", "/slideLayout"),
)


class PictureTexts:
    """What OCR sees in a file's pictures. False if that is nothing.

    A file with no typed text `is_scan`, which is how some scanners save.
    """

    def __init__(self, file: File, is_scan: bool = False) -> None:
        self._file, self._is_scan = file, is_scan
        self._is_waiting = False
        self._placed: set[str] = set()
        read = ((part, self._read(part)) for part in _pictures(file, large=not is_scan))
        self._texts = {part: found for part, found in read if found}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def at(self, places: Iterable[Iterable[str]], is_paged: bool = False) -> list[list[Block]]:
        """The text for each place, given the parts that it shows. A logo's comes only once."""
        shown = [[part for part in dict.fromkeys(each) if part in self._texts] for each in places]
        uses = Counter(chain.from_iterable(shown))
        found: list[list[Block]] = []
        for number, parts in enumerate(shown, 1):
            page = number if is_paged else None
            new = (p for p in parts if p not in self._placed or uses[p] < DECORATION_USES)
            found.append([block._replace(page=page) for p in new for block in self._texts[p]])
            self._placed.update(parts)
        return found

    def finish(self, document: Document, is_divided: bool = False) -> Document:
        """Adds the text that found no place, and notes whether OCR is still to come.

        Where slides or sheets divide the document, that text goes first, under no one's heading.
        """
        rest = [b for part, found in self._texts.items() if part not in self._placed for b in found]
        document.blocks = rest + document.blocks if is_divided else document.blocks + rest
        if self._is_waiting and self._is_scan:
            document.problem = Problem("needs-ocr", "It holds pictures, and no text.")
        document.has_unread_pictures = self._is_waiting and not self._is_scan
        return document

    def insert_in_word(self, sections: list[dict[str, Any]]) -> None:
        """Adds paragraphs to office-oxide's model, after each picture or the table that has it."""
        parts = {sha256(self._file.zip.read(part)).digest(): part for part in self._texts}
        found = iter(
            self.at(
                [parts.get(sha256(data).digest(), "") for data in _picture_bytes(node)]
                for section in sections
                for node in section["elements"]
            )
        )
        for section in sections:
            section["elements"] = [
                each
                for node in section["elements"]
                for each in (node, *map(_word_paragraph, next(found)))
            ]

    def insert_in_opendocument(self, body: Element) -> None:
        """Adds paragraphs to a text, after each paragraph or table that has a picture."""
        places = list(_paragraphs_and_tables(body))
        found = self.at(_addresses(element) for *_, element in places)
        for (parent, index, _), texts in reversed(list(zip(places, found, strict=True))):
            for block in reversed(texts):
                parent.insert(index + 1, paragraph := Element("p"))
                paragraph.text = block.text

    def _read(self, part: str) -> list[Block]:
        if not (ocr := self._file.options.ocr):
            self._is_waiting = True
            return []
        if self._is_scan:
            seen = "\n\n".join(ocr.read(self._file.zip.read(part)))
            return with_words_joined(blocks.paragraphs(seen))
        try:
            return extras.picture_text("\n".join(ocr.read(self._file.zip.read(part))))
        except UnreadError as error:
            self._is_waiting |= error.problem.reason == "needs-ocr"
            return []


def below_captions(found: list[Block]) -> list[Block]:
    """Moves a picture's text past the caption below it, which belongs next to the marker."""
    moved = list(found)
    for index in range(len(moved) - 2, -1, -1):
        block, below = moved[index : index + 2]
        if extras.is_picture_text(block) and below.kind == "paragraph" and is_caption(below.text):
            moved[index : index + 2] = below, block
    return moved


def drawn_on(file: File, part: str) -> list[str]:
    """The pictures of an Office Open XML slide or sheet, with those of its layout and master."""
    holders = [part] if part else []
    for holder in holders:
        # A master links to all of its layouts, and not only to this slide's.
        kinds = () if "/slideMasters/" in holder else (*_DRAWN, "/slideMaster")
        holders += [each for each in linked(file, holder, *kinds) if each not in holders]
    return [each for holder in holders for each in sorted(linked(file, holder, "/image"), key=_age)]


def drawn_on_each(file: File, content: Element, pages: Iterable[Element]) -> Iterator[list[str]]:
    """The pictures of OpenDocument slides or sheets, with their backgrounds and master pages."""
    styles = parsed(file, "styles.xml")
    named = {
        (local_name(each.tag), _attribute(each, "name")): each
        for root in (styles, content)
        for kind in ("master-page", "style", "fill-image")
        for each in root.iterfind(f"*/{{*}}{kind}")
    }
    links = {"master-page": "master-page-name", "style": "style-name"}

    def pictures(element: Element, kinds: list[str]) -> Iterator[str]:
        yield from _addresses(element)
        for each in element.iterfind("{*}drawing-page-properties"):
            fill = named.get(("fill-image", _attribute(each, "fill-image-name")))
            yield from () if fill is None else _addresses(fill)
        for index, kind in enumerate(kinds, 1):
            if (used := named.get((kind, _attribute(element, links[kind])))) is not None:
                yield from pictures(used, kinds[index:])

    return (list(pictures(page, list(links))) for page in pages)


def _pictures(file: File, large: bool) -> Iterator[str]:
    names = [name for name in file.parts if "/media/" in name or name.startswith("Pictures/")]
    for name in sorted(names, key=_age):
        with file.zip.open(name) as picture:
            head = picture.read(_SIZE_BYTES)
        if picture_kind(head) and not is_icon(head):
            one, other = picture_size(head) or (_LEAST_WIDTH, _LEAST_WIDTH)
            if not large or (max(one, other) >= _LEAST_WIDTH and one * other >= _LEAST_AREA):
                yield name


def _age(part: str) -> tuple[int, str]:
    """Sorts image2 before image10."""
    return len(part), part


def _picture_bytes(node: dict[str, Any]) -> Iterator[bytes]:
    if node.get("type") == "image":
        yield b64decode(node.get("data") or "")
    elif node.get("type") != "code_block":
        inner = [
            each for name in ("content", "items", "rows", "cells") for each in node.get(name) or ()
        ]
        for each in filter(None, [*inner, node.get("nested")]):
            yield from _picture_bytes(each)


def _word_paragraph(block: Block) -> dict[str, Any]:
    return {"type": "paragraph", "content": [{"type": "text", "text": block.text}]}


def _paragraphs_and_tables(parent: Element) -> Iterator[tuple[Element, int, Element]]:
    for index, child in enumerate(parent):
        if (name := local_name(child.tag)) in ("p", "h", "table", "frame"):
            yield parent, index, child
        elif name != "tracked-changes":
            yield from _paragraphs_and_tables(child)


def _addresses(element: Element) -> list[str]:
    return [_attribute(each, "href").removeprefix("./") for each in element.iter() if each.attrib]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if local_name(key) == name), "")
