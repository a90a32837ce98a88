"""Finds what a table's rows cannot be read without: its unit line and its header rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from strongroom_core.base.text.table_rows import has_figure, header_length, is_unit_line
from strongroom_core.library.readers.document import Block

HEADER_CHARS = 600
# Only a table's start is looked at, since a sheet can have a million rows.
_START_CHARS = 4000
_TITLE_ROWS = 4
_UNIT_CHARS, _NAME_CHARS = 160, 120
_BLOCKS_ABOVE = 3

_BRACKETED = re.compile(r"\([^()]*\)")


class HeaderLine(NamedTuple):
    """A line to repeat, and where it is printed in the document's text."""

    start: int
    text: str


class TableHeaders:
    """Finds the header lines to repeat above a passage of a table.

    `starts` are where the blocks begin in the document's text.
    """

    def __init__(self, blocks: Sequence[Block], starts: Sequence[int]) -> None:
        self._blocks = blocks
        self._starts = starts
        self._known: dict[int, list[HeaderLine]] = {}

    def before(self, table: int, position: int) -> str:
        """The lines of that block's header which a passage that starts at `position` lacks."""
        text = "\n".join(line.text for line in self._of(table) if line.start < position)
        # Whole cells only: those that are left still stand above their columns.
        return text if len(text) <= HEADER_CHARS else text[:HEADER_CHARS].rpartition("\t")[0]

    def _of(self, table: int) -> list[HeaderLine]:
        # A loop, since one table can go on over more pages than Python has stack frames.
        chain = [table]
        while chain[-1] not in self._known and (earlier := self._continued(chain[-1])) is not None:
            chain.append(earlier)
        inherited: list[HeaderLine] = []
        for index in reversed(chain):
            if index not in self._known:
                self._known[index] = self._with_own(index, inherited)
            inherited = self._known[index]
        return inherited

    def _with_own(self, table: int, inherited: list[HeaderLine]) -> list[HeaderLine]:
        rows = list(self._rows(table))
        own = _header_rows(rows)
        unit = [] if any(is_unit_line(row.text) for row in own) else self._unit_line(table)
        if not own:
            return [*unit, *(line for line in inherited if not (unit and _is_unit_only(line)))]
        if {row.text for row in own} <= {line.text for line in inherited}:
            return [*(unit or filter(_is_unit_only, inherited)), *own]
        # In a table of words, a first row shows nothing by which to tell it from the others.
        is_words = not any(has_figure(row.text) for row in rows)
        return inherited if inherited and is_words and not unit else [*unit, *own]

    def _continued(self, table: int) -> int | None:
        """The table that this one goes on with, after a page's end or a line that groups rows."""
        block = self._blocks[table]
        if block.page is None:
            return None
        for between, index in enumerate(self._above(table)):
            above = self._blocks[index]
            if above.kind == "table":
                is_next = not between and above.page != block.page
                goes_on = is_next or not _header_rows(list(self._rows(table)))
                return index if goes_on and self._width(index) == self._width(table) else None
            if above.kind != "paragraph" or len(above.text) > _NAME_CHARS:
                break
        return None

    def _unit_line(self, table: int) -> list[HeaderLine]:
        """A line such as "(in millions)" just above the table, or in brackets in its lead-in."""
        for index in self._above(table):
            above = self._blocks[index]
            if above.kind in ("table", "code"):
                break
            is_short = len(above.text) <= _UNIT_CHARS
            lines = [above.text] if is_short else _BRACKETED.findall(above.text[-2 * _UNIT_CHARS :])
            if line := next(filter(is_unit_line, lines), ""):
                start = self._starts[index] + above.text.rindex(line)
                return [HeaderLine(start, " ".join(line.split()))]
            if not is_short or above.kind == "heading":
                break
        return []

    def _above(self, table: int) -> Iterator[int]:
        """The few blocks before it, nearest first, without a page's furniture."""
        earlier = (n for n in range(table - 1, -1, -1) if self._blocks[n].kind != "furniture")
        return islice(earlier, _BLOCKS_ABOVE)

    def _rows(self, table: int) -> Iterator[HeaderLine]:
        start = self._starts[table]
        for row in self._blocks[table].text[:_START_CHARS].split("\n"):
            yield HeaderLine(start, row)
            start += len(row) + 1

    def _width(self, table: int) -> int:
        return max(row.text.count("\t") for row in self._rows(table))


def _header_rows(rows: list[HeaderLine]) -> list[HeaderLine]:
    """The rows that name the columns, with any unit line among them. None above rows of data."""
    first = next((n for n, row in enumerate(rows[: _TITLE_ROWS + 1]) if "\t" in row.text), None)
    length = 0 if first is None else header_length([row.text for row in rows[first:]])
    if first is None or not length:
        return []
    return [*(row for row in rows[:first] if is_unit_line(row.text)), *rows[first : first + length]]


def _is_unit_only(line: HeaderLine) -> bool:
    return "\t" not in line.text
