"""Separates a document's own lines from its page numbers, running headers and table of contents."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby

from strongroom_core.agent.comparison.numbering import label_at
from strongroom_core.base.text.fences import one_line
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.library.readers.furniture import EDGE_LINES, PageFurniture, edges_of
from strongroom_core.library.store.documents import StoredDocument

_STRAY_LINES = 3
_LINE = re.compile(r"^[^\n]*\S", re.M)
_CONTINUED = re.compile(r"\(continued\)$", re.I)
_CONTENTS = re.compile(r"(?:table of )?contents:?|inhalt(?:sverzeichnis)?|sommaire", re.I)
_ENTRY_PAGE = re.compile(r"(?<=[\s.…])\d{1,4}$")


@dataclass(frozen=True)
class BlockLine:
    """A line of a block, which is the `index`th of its document."""

    text: str
    start: int
    block: Block
    index: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Furniture:
    """What was set aside. `running` holds each header or footer once, without its page number."""

    page_numbers: list[str]
    running: list[str]
    contents: list[str]


class Pages:
    """A document's lines, with the numbers that its pages are printed under."""

    def __init__(self, document: StoredDocument) -> None:
        self._lines = list(_lines(document))
        self._pages: dict[int, list[BlockLine]] = {}
        if document.type == "pdf":
            by_page = groupby(self._lines, lambda line: line.block.page or 0)
            self._pages = {page: list(lines) for page, lines in by_page}
        self._margins = PageFurniture(
            {page: [line.text for line in edges_of(lines)] for page, lines in self._pages.items()}
        )
        labels = self._margins.labels
        self._offsets = {int(n) - page for page, n in labels.items() if n.isdecimal()}
        self.running = self._margins.running

    def parted(self, running: Collection[str]) -> tuple[list[BlockLine], Furniture]:
        """The body and the furniture. `running` has the headers of both documents.

        A Word file or a single page has its header only once, so it cannot show what that is.
        """
        furniture = Furniture([], [], [])
        body = [
            line
            for page, lines in self._pages.items()
            for line in self._without_margins(page, lines, running, furniture)
        ]
        for line in () if self._pages else self._lines:
            stands_alone = line.block.kind != "table" and line.text == line.block.text
            if not (stands_alone and self._set_aside(line, 0, running, furniture)):
                body.append(line)
        entries = self._contents(body)
        furniture.contents.extend(one_line(body[index].text) for index in sorted(entries))
        furniture.running[:] = dict.fromkeys(furniture.running)
        return [line for index, line in enumerate(body) if index not in entries], furniture

    def _without_margins(
        self, page: int, lines: list[BlockLine], running: Collection[str], furniture: Furniture
    ) -> list[BlockLine]:
        lines = [
            line
            for line in lines
            if line.block.kind != "furniture" or not self._set_aside(line, page, running, furniture)
        ]
        # The reader marks no furniture in a scan, nor what only the other document repeats.
        for edge in (-1, 0):
            for _ in range(EDGE_LINES):
                if not lines or not self._set_aside(lines[edge], page, running, furniture):
                    break
                del lines[edge]
        return lines

    def _set_aside(
        self, line: BlockLine, page: int, running: Collection[str], furniture: Furniture
    ) -> bool:
        text = one_line(line.text)
        words = text if text in running else self._margins.unnumbered(text, page)
        if self._margins.is_page_number(text, page):
            furniture.page_numbers.append(text)
        elif line.block.kind == "heading" and not page:
            return False
        elif page and _CONTINUED.search(text):
            return True
        elif words in running or line.block.kind == "furniture":
            furniture.running.append(words)
        else:
            return False
        return True

    def _contents(self, body: list[BlockLine]) -> set[int]:
        """The lines that only repeat a later heading, with at most its page."""
        last_seen = {_title_key(line.text): index for index, line in enumerate(body)}
        on_page = {(_title_key(line.text), line.block.page) for line in body if self._pages}
        found: set[int] = set()
        listed: list[int] = []
        stray, reached = _STRAY_LINES + 1, 0
        for index, line in enumerate(body):
            text = line.text.strip()
            if _CONTENTS.fullmatch(text):
                listed, stray, reached = [index], 0, 0
                continue
            number = _ENTRY_PAGE.search(text)
            if not number and stray > _STRAY_LINES:
                continue
            title = _title_key(text[: number.start()] if number else text)
            page = int(number[0]) if number else reached
            is_repeated = bool(title) and last_seen.get(title, 0) > index
            if number and is_repeated and any((title, page - n) in on_page for n in self._offsets):
                found.add(index)
            # Some PDFs give the column of page numbers after all the titles.
            in_column = len(listed) > 2 and text.isdecimal() and len(text) < 5 and bool(self._pages)
            page = int(text) if in_column else page
            is_entry = (is_repeated or in_column) and page >= reached
            if stray <= _STRAY_LINES and is_entry and line.block.kind != "heading":
                listed.append(index)
                stray, reached = 0, page
                found.update(listed[-3:] if len(listed) > 2 else ())
            elif line.block.kind == "heading" and not self._pages:
                stray = _STRAY_LINES + 1
            else:
                stray += 1
        return found


def _lines(document: StoredDocument) -> Iterator[BlockLine]:
    offset = 0
    for index, block in enumerate(document.blocks):
        for found in _LINE.finditer(block.text):
            yield BlockLine(found[0], offset + found.start(), block, index)
        offset += len(block.text) + len(BLOCK_SEPARATOR)


def _title_key(text: str) -> str:
    label = label_at(text, is_heading=True)
    words = text[label.length :] if label and label.length < len(text) else text
    return "".join(filter(str.isalnum, words.casefold()))
