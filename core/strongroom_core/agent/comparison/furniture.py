"""Parts a document's own lines from its page numbers, running headers and table of contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from strongroom_core.agent.comparison.numbering import label_at
from strongroom_core.base.text.fences import one_line
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.library.store.documents import StoredDocument

_EDGE_LINES = 4
# A running header stands on this share of the pages between its first and its last.
_RUNNING_SHARE = 0.4
_STRAY_LINES = 3
_LINE = re.compile(r"^[^\n]*\S", re.M)
_PAGE_OF = re.compile(r"\bpage (\d{1,4})(?: ?(?:of|/) ?\d{1,4})?\b", re.I)
_NUMBER_ALONE = re.compile(r"[-–—]? ?(?:[A-Z]-)?(\d{1,4})(?: ?(?:of|/) ?\d{1,4})? ?[-–—]?")
_NUMBER_AT_END = re.compile(r"^(\d{1,4}) | (\d{1,4})$")
_CONTINUED = re.compile(r"\(continued\)$", re.I)
_CONTENTS = re.compile(r"(?:table of )?contents:?|inhalt(?:sverzeichnis)?|sommaire", re.I)
_ENTRY_PAGE = re.compile(r"(?<=[\s.…])\d{1,4}$")


@dataclass(frozen=True)
class Line:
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
        self._pages: dict[int, list[Line]] = {}
        if document.type == "pdf":
            by_page = groupby(self._lines, lambda line: line.block.page or 0)
            self._pages = {page: list(lines) for page, lines in by_page}
        offsets = Counter(
            offset
            for page, lines in self._pages.items()
            for offset in {n - page for line in _edges(lines) for n in _numbers_at_ends(line.text)}
        )
        enough = 2 if len(self._pages) < 8 else 3
        self._offsets = {offset for offset, pages in offsets.items() if pages >= enough}
        self.running = self._running()

    def parted(self, running: Collection[str]) -> tuple[list[Line], Furniture]:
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

    def _running(self) -> set[str]:
        pages_of: dict[str, set[int]] = defaultdict(set)
        for page, lines in self._pages.items():
            for line in _edges(lines):
                # The 2 of "Issue 2" looks like a page number on page 2.
                for text in (one_line(line.text), self._unnumbered(line.text, page)):
                    pages_of[text].add(page)
        enough = max(min(3, len(self._pages)), 2)
        return {
            text
            for text, pages in pages_of.items()
            if len(pages) >= max(enough, _RUNNING_SHARE * (max(pages) - min(pages) + 1))
            and sum(map(str.isalpha, text)) > 2
        }

    def _unnumbered(self, text: str, page: int) -> str:
        text, stated = _PAGE_OF.subn("", one_line(text))
        for found in () if stated else _NUMBER_AT_END.finditer(text):
            if int(found[0]) - page in self._offsets:
                text = text[: found.start()] + text[found.end() :]
                break
        return one_line(text).strip(" |·-–—")

    def _without_margins(
        self, page: int, lines: list[Line], running: Collection[str], furniture: Furniture
    ) -> list[Line]:
        lines, known = list(lines), len(furniture.page_numbers)
        for edge in (-1, 0):
            for _ in range(_EDGE_LINES):
                if not lines or not self._set_aside(lines[edge], page, running, furniture):
                    break
                del lines[edge]
        # The reader takes a page number just above a bookmarked heading for part of it.
        for index, line in enumerate(lines[:_EDGE_LINES]):
            glued = re.match(r"\d{1,4} ", line.text) if line.block.kind == "heading" else None
            is_numbered = len(furniture.page_numbers) > known
            if glued and not is_numbered and int(glued[0]) - page in self._offsets:
                furniture.page_numbers.append(glued[0].strip())
                rest = line.text[glued.end() :]
                lines[index] = replace(line, text=rest, start=line.start + glued.end())
        return lines

    def _set_aside(
        self, line: Line, page: int, running: Collection[str], furniture: Furniture
    ) -> bool:
        text = one_line(line.text)
        alone = _NUMBER_ALONE.fullmatch(text)
        if _PAGE_OF.fullmatch(text) or (alone and int(alone[1]) - page in self._offsets):
            furniture.page_numbers.append(text)
        elif line.block.kind == "heading" and not page:
            return False
        elif page and _CONTINUED.search(text):
            return True
        elif (words := text if text in running else self._unnumbered(text, page)) in running:
            furniture.running.append(words)
        else:
            return False
        return True

    def _contents(self, body: list[Line]) -> set[int]:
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


def _lines(document: StoredDocument) -> Iterator[Line]:
    offset = 0
    for index, block in enumerate(document.blocks):
        for found in _LINE.finditer(block.text):
            yield Line(found[0], offset + found.start(), block, index)
        offset += len(block.text) + len(BLOCK_SEPARATOR)


def _edges(lines: list[Line]) -> list[Line]:
    return lines[:_EDGE_LINES] + lines[_EDGE_LINES:][-_EDGE_LINES:]


def _numbers_at_ends(text: str) -> list[int]:
    if alone := _NUMBER_ALONE.fullmatch(text) or _PAGE_OF.search(text):
        return [int(alone[1])]
    return [int(found[0]) for found in _NUMBER_AT_END.finditer(text)]


def _title_key(text: str) -> str:
    label = label_at(text, is_heading=True)
    words = text[label.length :] if label and label.length < len(text) else text
    return "".join(filter(str.isalnum, words.casefold()))
