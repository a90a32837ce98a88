"""Cuts a document into passages that follow its headings and never cross a page.

A change to the passages that it gives needs a higher SHARED_VERSION in readers/format.py.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from strongroom_core.base.documents.passage import ASIDES
from strongroom_core.base.text.figure_markers import without_markers
from strongroom_core.base.text.sentences import SENTENCE_STOP
from strongroom_core.library.ingest.table_headers import TableHeaders
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block, block_starts
from strongroom_core.library.readers.furniture import unnumbered

PASSAGE_CHARS = 1000
# As shares of the longest that a passage may be.
_SHORTEST_PASSAGE, _SHORTEST_TAIL = 0.4, 0.2
# Figures take three times the tokens of words. The embedder sees 256, the title included.
_TABLE_TOKENS, _FEWEST_TABLE_TOKENS = 240, 120
_EMPTY_CELLS = 20
_HEADING_CHARS = 200
# More short lines in a row than this are a list, and lead in to nothing.
_MOST_LEAD_INS, _LEAD_IN_CHARS = 3, 120

# About how WordPiece cuts text. The real tokenizer is too slow, and may not be installed.
_TOKEN = re.compile(r"[^\W\d_]{1,9}|\d\d?|\S")
_SPACE = re.compile(r"\s")
_LIKE_SEPARATOR = re.compile("(?<![^ ])> ")
_NOT_SPACE = re.compile(r"\S")


class PassageSpan(NamedTuple):
    """Where a passage lies in its document's text, and what it stands under.

    `heading` is the path of headings above it, joined by " > ".
    Within a heading, a no-break space follows such a sign, so the path always splits rightly.
    """

    page: int | None
    heading: str
    start: int
    end: int
    page_label: str = ""
    table_header: str = ""


def split(
    blocks: Sequence[Block], text: str, page_labels: Mapping[int, str] | None = None
) -> list[PassageSpan]:
    """Cuts `text`, the blocks joined. A heading is part of the first passage below it."""
    starts = block_starts(blocks)
    cutter = _Cutter(blocks, starts, text)
    labels = page_labels or {}
    spans = []
    for first, after, heading in _sections(blocks, starts, text, _repeats(blocks, labels)):
        page = blocks[first].page
        label = labels.get(page, "") if page else ""
        for start, end, header in cutter.cut(first, after, heading):
            # A marker alone says nothing, and would be found by its document's title.
            if not without_markers(text[start:end]).isspace():
                spans.append(PassageSpan(page, heading, start, end, label, header))
    return spans


def embedded_text(title: str, heading: str, text: str, table_header: str = "") -> str:
    """What a passage's vector is made from."""
    heading = heading.replace("\xa0", " ")
    repeats_title = heading == title or heading.startswith(f"{title} > ")
    label = heading if repeats_title else " > ".join(filter(None, [title, heading]))
    above = f"{label}\n{table_header}" if table_header else label
    return f"{above}\n{without_markers(text)}"


def _repeats(blocks: Sequence[Block], labels: Mapping[int, str]) -> set[int]:
    """The furniture that no passage holds: all but the first of each header and footer."""
    seen, repeats = {""}, set()
    for index, block in enumerate(blocks):
        if block.kind == "furniture":
            words = unnumbered(block.text, labels.get(block.page or 0, str(block.page)))
            if words in seen or not any(map(str.isalpha, words)):
                repeats.add(index)
            seen.add(words)
    return repeats


def _sections(
    blocks: Sequence[Block], starts: list[int], text: str, left_out: set[int]
) -> Iterator[tuple[int, int, str]]:
    """Runs of blocks on one page and under one heading."""
    above: list[tuple[int, str]] = []
    first = 0
    heading = ""
    for index, block in enumerate(blocks):
        is_heading = block.kind == "heading"
        if first < index:
            previous = blocks[index - 1]
            # On a printed page, a heading with nothing under it is one line of a title.
            is_under = previous.level < block.level or block.page is not None
            leads_in = previous.kind == "heading" and is_under
            leads_in = leads_in or (previous.kind == "furniture" and first == index - 1)
            leads_in = leads_in and block.text not in ASIDES.values()
            if block.page != previous.page or index in left_out or (is_heading and not leads_in):
                yield first, index, heading
                first = index
            if block.page != previous.page and above and above[-1][1] in ASIDES.values():
                above.pop()
                heading = " > ".join(name for _, name in above if name)
        if index in left_out:
            first = index + 1
        if is_heading:
            above = [entry for entry in above[:8] if entry[0] < block.level]
            words = text[starts[index] : starts[index] + min(len(block.text), _HEADING_CHARS)]
            above.append((block.level, _LIKE_SEPARATOR.sub(">\xa0", " ".join(words.split()))))
            heading = " > ".join(name for _, name in above if name)
    if first < len(blocks):
        yield first, len(blocks), heading


def _leads_in(block: Block) -> bool:
    is_short = block.kind in ("paragraph", "heading") and len(block.text) <= _LEAD_IN_CHARS
    return is_short and not SENTENCE_STOP.search(f"{block.text[-3:]} ")


def _tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


class _Cutter:
    def __init__(self, blocks: Sequence[Block], starts: list[int], text: str) -> None:
        self._blocks = blocks
        self._starts = starts
        self._text = text
        self._tables = [index for index, block in enumerate(blocks) if block.kind == "table"]
        self._table_ends = [starts[index] + len(blocks[index].text) for index in self._tables]
        self._headers = TableHeaders(blocks, starts)

    def cut(self, first_block: int, after: int, heading: str) -> Iterator[tuple[int, int, str]]:
        """Yields the start, end and table header of each passage of a section."""
        start, end = self._starts[first_block], self._starts[after] - len(BLOCK_SEPARATOR)
        while found := _NOT_SPACE.search(self._text, start, end):
            first = found.start()
            size, header = PASSAGE_CHARS, ""
            table = self._table_in(first, min(first + size, end))
            if table is not None:
                first = self._row_start(table, start, first)
                header = self._headers.before(table, first)
                size = self._fitting(first, end, f"{heading} {header}")
            if end - first <= size:
                start = end
            else:
                limit = min(first + size, end - int(size * _SHORTEST_TAIL))
                start = self._boundary(found.start() + int(size * _SHORTEST_PASSAGE), limit)
            has_rows = table is not None and self._starts[table] < start
            yield first, first + len(self._text[first:start].rstrip()), header if has_rows else ""

    def _table_in(self, start: int, end: int) -> int | None:
        """The first table of which a part lies between these positions."""
        nearest = bisect_right(self._table_ends, start)
        is_inside = nearest < len(self._tables) and self._starts[self._tables[nearest]] < end
        return self._tables[nearest] if is_inside else None

    def _row_start(self, table: int, earliest: int, word: int) -> int:
        """Where the row begins if only empty cells come before `word`, or else `word`."""
        # Without its first tabs, a row's cells would seem to be in other columns.
        earliest = max(earliest, self._starts[table], word - _EMPTY_CELLS)
        start = earliest + len(self._text[earliest:word].rstrip("\t"))
        return start if start < word and self._text[start - 1 : start] in "\n" else word

    def _fitting(self, start: int, end: int, above: str) -> int:
        """How many characters from `start` the embedder sees at once, after the text above."""
        room = max(_TABLE_TOKENS - _tokens(above), _FEWEST_TABLE_TOKENS)
        tokens = _TOKEN.finditer(self._text, start, min(start + PASSAGE_CHARS, end))
        beyond = next(islice(tokens, room, None), None)
        return beyond.start() - start if beyond else PASSAGE_CHARS

    def _boundary(self, low: int, high: int) -> int:
        """The best place to cut: after a block, a row, a sentence, a line or a word."""
        index = bisect_right(self._starts, high + len(BLOCK_SEPARATOR)) - 1
        block_start = self._starts[index]
        if block_start >= low and self._blocks[index - 1].kind != "heading":
            return self._before_lead_in(index, low)
        line_end = self._text.rfind("\n", low, high)
        if line_end >= 0 and self._blocks[index].kind in ("table", "code"):
            return line_end
        return (
            self._last(SENTENCE_STOP, low, high)
            or max(line_end, 0)
            or self._last(_SPACE, low, high)
            or high
        )

    def _before_lead_in(self, index: int, low: int) -> int:
        """Cuts before the short lines that lead in to a block, such as a term or a caption."""
        for first in range(index, max(index - _MOST_LEAD_INS - 1, 0), -1):
            if self._starts[first] < low:
                break
            if not _leads_in(self._blocks[first - 1]):
                return self._starts[first]
        return self._starts[index]

    def _last(self, pattern: re.Pattern[str], low: int, high: int) -> int:
        """The end of the last match, or 0."""
        return max((found.end() for found in pattern.finditer(self._text, low, high)), default=0)
