"""Cuts a document's text into chunks small enough to lay out. No Qt in here."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from strongroom_core.base import Span, find_exact
from strongroom_core.library import BLOCK_SEPARATOR, Block

CHUNK_CHARS = 2000
# A wider table has a paragraph for each row, since its cells would be too narrow to read.
MOST_COLUMNS = 12
# What laying out a line or a table cell costs, counted in characters of plain text.
LINE_COST, CELL_COST = 40, 90


class LayoutChunk(NamedTuple):
    """Part of `block`, by its offsets in the document's text."""

    start: int
    end: int
    block: Block
    cost: int


class ChunkedText:
    def __init__(
        self, text: str, blocks: list[Block], page_labels: Mapping[int, str] | None = None
    ) -> None:
        self.text = text
        self.page_labels = page_labels or {}
        self.chunks: list[LayoutChunk] = []
        start = 0
        for block in blocks:
            self.chunks.extend(_split_block(block, start))
            start += len(block.text) + len(BLOCK_SEPARATOR)

    def index_at(self, offset: int) -> int:
        return max(bisect_right(self.chunks, offset, key=lambda chunk: chunk.start) - 1, 0)

    def page_at(self, offset: int) -> int | None:
        return self.chunks[self.index_at(offset)].block.page if self.chunks else None

    def span_of_page(self, page: int) -> Span:
        """The span of a page's text, which is empty for a page without any."""
        first, after = (
            bisect_right(self.chunks, number, key=lambda chunk: chunk.block.page or 0)
            for number in (page - 1, page)
        )
        start = self.chunks[first].start if first < len(self.chunks) else len(self.text)
        return start, self.chunks[after - 1].end if after > first else start

    def around(self, offset: int, reach: int) -> range:
        """The indexes of the chunks to lay out when `offset` is in view."""
        first = after = self.index_at(offset)
        before_cost = after_cost = 0
        while first > 0 and before_cost < reach:
            first -= 1
            before_cost += self.chunks[first].cost
        while after < len(self.chunks) and after_cost < reach:
            after_cost += self.chunks[after].cost
            after += 1
        return range(first, after)


def _split_block(block: Block, offset: int) -> Iterator[LayoutChunk]:
    text, start = block.text, 0
    most = CHUNK_CHARS // 4 if block.kind == "table" else CHUNK_CHARS
    while start < len(text):
        end = following = len(text)
        if end - start > most:
            end = following = start + CHUNK_CHARS
            cuts = (
                text.rfind("\n", start + 1, start + most),
                text.find("\n", start + most, end),
                text.rfind(" ", start + 1, end) if end < len(text) else -1,
            )
            if (cut := next((cut for cut in cuts if cut > 0), 0)) > 0:
                end, following = cut, cut + 1
            end = min(end, len(text))
        cost = end - start + LINE_COST * (1 + text.count("\n", start, end))
        if block.kind == "table":
            cells = min(
                text.count("\t", start, end), MOST_COLUMNS * (1 + text.count("\n", start, end))
            )
            cost += CELL_COST * cells
        yield LayoutChunk(offset + start, offset + end, block, cost)
        start = following


def quoted_in(text: str, within: Span, quote: str) -> list[Span]:
    """Finds a quotation, whatever its case and spacing."""
    start, end = within
    spans = find_exact(quote, text[start:end], ignore_case=True)
    return [(start + first, start + after) for first, after in spans[:1]]
