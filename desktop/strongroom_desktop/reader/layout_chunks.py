"""Cuts a document into chunks small enough to lay out. No Qt in here."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from strongroom_core.base import Span, find_exact, page_name
from strongroom_core.library import (
    BLOCK_SEPARATOR,
    Block,
    Grid,
    Paragraph,
    PlacedRendition,
    Run,
    as_rendered,
)

CHUNK_CHARS = 2000
# A wider table has a paragraph for each row, since its cells would be too narrow to read.
MOST_COLUMNS = 24
# What laying out a line, a table cell or a change of style costs, in characters of plain text.
LINE_COST, CELL_COST, RUN_COST = 40, 90, 8


class LayoutChunk(NamedTuple):
    """Part of `block`, by its offsets in the text that is shown. Of a table, it is `rows`."""

    start: int
    end: int
    block: Block | Paragraph | Grid
    cost: int
    rows: range = range(0)


class Chunks:
    """A document cut into chunks, with conversions between shown and stored offsets.

    By default the two are the same. `length` is that of the text that is shown.
    """

    def __init__(self) -> None:
        self.chunks: list[LayoutChunk] = []
        self.length = 0
        self.is_paged = False

    def blocks(self, shown: range) -> Iterator[tuple[int | None, Paragraph | Grid]]:
        """What these chunks look like, each after its offset unless it is no part of the text."""
        raise NotImplementedError

    def shown_spans(self, span: Span) -> list[Span]:
        return [span]

    def stored_span(self, span: Span) -> Span | None:
        return span

    def shown_offset(self, offset: int) -> int:
        return offset

    def stored_offset(self, offset: int) -> int:
        return offset

    def stored_range(self, shown: range) -> Span:
        """A span of the stored text that holds all that these chunks show."""
        return (
            (self.chunks[shown.start].start, self.chunks[shown.stop - 1].end) if shown else (0, 0)
        )

    def index_at(self, offset: int) -> int:
        return max(bisect_right(self.chunks, offset, key=lambda chunk: chunk.start) - 1, 0)

    def page_at(self, offset: int) -> int | None:
        return self.chunks[self.index_at(offset)].block.page if self.chunks else None

    def span_of_page(self, page: int) -> Span:
        """The span of a page's text, which is empty for a page without any."""
        own = self._on_page(page)
        start = self.chunks[own.start].start if own.start < len(self.chunks) else self.length
        return start, self.chunks[own.stop - 1].end if own else start

    def limits(self, offset: int) -> range:
        """The chunks that can be scrolled to from this offset: all, or those of its slide."""
        return (
            self._on_page(self.page_at(offset) or 0) if self.is_paged else range(len(self.chunks))
        )

    def around(self, offset: int, reach: int) -> range:
        """The indexes of the chunks to lay out when `offset` is in view."""
        first = after = self.index_at(offset)
        before_cost, after_cost, limits = 0, 0, self.limits(offset)
        while first > limits.start and before_cost < reach * 2 // 3:
            first -= 1
            before_cost += self.chunks[first].cost
        while after < limits.stop and after_cost < reach:
            after_cost += self.chunks[after].cost
            after += 1
        return range(first, after)

    def _on_page(self, page: int) -> range:
        first, after = (
            bisect_right(self.chunks, number, key=lambda chunk: chunk.block.page or 0)
            for number in (page - 1, page)
        )
        return range(first, after)

    def _by_block(self, shown: range) -> Iterator[list[LayoutChunk]]:
        chunks = self.chunks[shown.start : shown.stop]
        return (list(group) for _, group in groupby(chunks, key=lambda chunk: id(chunk.block)))


class ChunkedText(Chunks):
    """The stored text, in chunks."""

    def __init__(
        self, text: str, blocks: list[Block], page_labels: Mapping[int, str] | None = None
    ) -> None:
        super().__init__()
        self.text, self.length = text, len(text)
        self.page_labels = page_labels or {}
        start = 0
        for block in blocks:
            self.chunks.extend(_split_block(block, start))
            start += len(block.text) + len(BLOCK_SEPARATOR)

    def blocks(self, shown: range) -> Iterator[tuple[int | None, Paragraph | Grid]]:
        page = None
        for own in self._by_block(shown):
            block = own[0].block
            assert isinstance(block, Block)
            if block.page != page and (page := block.page):
                name = f"Page {page_name(page, self.page_labels.get(page, ''))}"
                yield None, Paragraph((), "rule")
                yield None, Paragraph((Run(name, "title"),), "caption", align="center")
            whole = [own[0]._replace(end=own[-1].end)]
            for chunk in whole if block.kind == "table" else own:
                yield chunk.start, as_rendered(block, self.text[chunk.start : chunk.end])

    def parts(self, span: Span) -> Iterator[tuple[str, str]]:
        """The kind of each block in a span, and its text there."""
        start, end = span
        for own in self._by_block(range(self.index_at(start), self.index_at(end - 1) + 1)):
            if text := self.text[max(own[0].start, start) : min(own[-1].end, end)]:
                yield getattr(own[0].block, "kind", ""), text


class ChunkedRendition(Chunks):
    """A rendition, in chunks. `anchors` has the offset that each internal link leads to."""

    def __init__(self, placed: PlacedRendition) -> None:
        super().__init__()
        self.offsets, self.is_paged = placed.offsets, placed.rendition.is_paged
        self.anchors: dict[str, int] = {}
        for block in placed.rendition.blocks:
            if isinstance(block, Grid):
                self._add_grid(block)
            else:
                start = self.length
                cost = self._add(block)
                self.chunks.append(LayoutChunk(start, self.length - 1, block, cost))

    def blocks(self, shown: range) -> Iterator[tuple[int | None, Paragraph | Grid]]:
        for own in self._by_block(shown):
            start, _, block, _, rows = own[0]
            if isinstance(block, Grid):
                yield start, block._replace(rows=block.rows[rows.start : own[-1].rows.stop])
            elif isinstance(block, Paragraph):
                yield start, block

    def shown_spans(self, span: Span) -> list[Span]:
        return self.offsets.shown(span)

    def stored_span(self, span: Span) -> Span | None:
        return self.offsets.stored(span)

    def shown_offset(self, offset: int) -> int:
        return self.offsets.shown_offset(offset)

    def stored_offset(self, offset: int) -> int:
        return self.offsets.stored_offset(offset)

    def stored_range(self, shown: range) -> Span:
        return self.offsets.stored_extent(super().stored_range(shown))

    def _add(self, paragraph: Paragraph) -> int:
        """Appends a paragraph to the shown text, and returns the cost of laying it out."""
        for anchor in paragraph.anchors:
            self.anchors.setdefault(anchor, self.length)
        text = paragraph.text
        self.length += len(text) + 1
        return len(text) + LINE_COST * (1 + text.count("\n")) + RUN_COST * len(paragraph.runs)

    def _add_grid(self, grid: Grid) -> None:
        start, first, cost, covered_until = self.length, 0, 0, 0
        for after, row in enumerate(grid.rows, 1):
            for cell in row:
                cost += CELL_COST + sum(map(self._add, cell.paragraphs))
                covered_until = max(covered_until, after + min(cell.down, 50) - 1)
            if after == len(grid.rows) or (cost > CHUNK_CHARS and covered_until <= after):
                rows = range(first, after)
                self.chunks.append(LayoutChunk(start, self.length - 1, grid, cost, rows))
                start, first, cost = self.length, after, 0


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
