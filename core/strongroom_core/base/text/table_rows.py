"""Tells the header rows of a tab-separated table from its rows of data."""

import re
from collections.abc import Sequence

from strongroom_core.base.text.amounts import is_year
from strongroom_core.base.text.captions import scales_named
from strongroom_core.base.text.units import normalise

_HEADER_ROWS = 7
_NAME_CHARS = 120
_FIGURE = re.compile(r"[^\w\t]*(?:[A-Z]{1,3}\W{1,2})?(\d[\d.,'’ ]*)[^\w\t]*(?:[^\W\d]{1,3})?\W*")
_AFTER_VALUE = re.compile(
    r"(?<=\S) ?(?:[\[\u2e02]\d|\**\([a-z]{3}| [mb]illion| thousand).*|\u2e04\d+\u2e03"
)
_CODE_START = re.compile(r"[A-Z]+[-/.]")
_DIGITS = re.compile(r"\d+")


def header_length(rows: Sequence[str]) -> int:
    """How many of the first rows name the columns. None do if the first holds data."""
    named: set[int] = set()
    above = ""
    for count, row in enumerate(rows[:_HEADER_ROWS]):
        label, *cells = row.split("\t")
        if has_figure(row) or not cells or max(map(len, [label, *cells])) > _NAME_CHARS:
            return count
        filled = {column for column, cell in enumerate(cells) if cell}
        # A name that spans several columns leaves the others for the next row to name.
        is_undated = above.startswith("\t") and not has_years(above)
        names_more = has_years(row) and bool(filled - named or is_undated)
        # The first column is named in a header's last row, where figures follow.
        is_last = above.startswith("\t") and any(map(has_figure, rows[count + 1 : count + 3]))
        is_last = is_last and bool(filled - named) and all(any(map(str.isalnum, c)) for c in cells)
        if count and label and not (names_more or is_last or is_unit_line(label)):
            return count
        named, above = named | filled, row
    return min(len(rows), _HEADER_ROWS)


def is_figure(cell: str) -> bool:
    """Whether a cell is a number other than a year."""
    found = _FIGURE.fullmatch(cell)
    return bool(found) and not is_year(found[1].strip(" ,.") if found else "")


def is_number(cell: str) -> bool:
    """Whether a cell is a figure or a year, and no part number such as QX-204."""
    return cell.isdecimal() or (is_figure(cell) and not _CODE_START.match(cell))


def is_number_column(cells: Sequence[str]) -> bool:
    """Whether most of its filled cells are numbers, whatever citation or verdict follows them."""
    values = [
        _AFTER_VALUE.sub("", cell.strip("* ")) for cell in cells if any(map(str.isalnum, cell))
    ]
    return 3 * sum(map(is_number, values)) > 2 * len(values)


def has_figure(row: str) -> bool:
    """Whether a cell after the first is a figure."""
    return any(map(is_figure, row.split("\t")[1:]))


def has_year(cell: str) -> bool:
    return any(map(is_year, _DIGITS.findall(cell)))


def has_years(row: str) -> bool:
    """Whether at least half of the cells after the first name a year."""
    cells = [cell for cell in row.split("\t")[1:] if cell]
    return 2 * sum(map(has_year, cells)) >= len(cells) > 0


def is_unit_line(text: str) -> bool:
    return bool(scales_named(normalise(text)))
