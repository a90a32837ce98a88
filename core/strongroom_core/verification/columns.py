"""Matches a row's cells to the header above them, also where the text has lost the columns.

A cell gets a column only if the header can be read one way. A guess would pass a wrong figure.
"""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from strongroom_core.base.text.dates import dates_in
from strongroom_core.verification.clauses import figures_in
from strongroom_core.verification.figures import PERCENT
from strongroom_core.verification.quantities import months_in, quantities_in

YEAR_PAIR = re.compile(r"\b(?:19|20)?\d\d ?(?:[-–/]|vs\.?|versus|over) ?(?:19|20)?\d\d\b")
_YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?![\d%]|[,.]\d)")
_CHANGE = re.compile(r"change|increase|decrease|growth|varian|[∆Δ]|\bvs\b", re.I)
_PERIOD = re.compile(
    r"\b(?:(?:three|six|nine|twelve)\smonths|years?)\sended|\b(?:first|second|third|fourth)\squarter",
    re.I,
)
_ONLY_TIME = re.compile(
    r"(?:(?:for|the|fiscal|years?|three|six|nine|twelve|months|ended|ending|as|of|at)\s+)+"
    r"(?:[a-z]{3,9}\.? \d\d?,? )?\d{4}|[a-z]{3,9}\.? \d\d?,? \d{4}",
    re.I,
)
_CAPTION = re.compile(r"\([^()]*\)")


class ColumnHeader(NamedTuple):
    """A column's header. One that holds a change has the later of its two years.

    `months` is the length of its period. `month` is set where a year has several dated columns.
    """

    name: str
    year: int | None = None
    is_change: bool = False
    months: int = 0
    month: int = 0


Columns = list[ColumnHeader | None]


def column_named(name: str) -> ColumnHeader:
    """The column under a header that is a cell of its own."""
    years = {year for figure in figures_in(name) if figure.is_time for year in figure.years}
    is_change = bool(_CHANGE.search(name))
    year = max(years) if len(years) == 1 or (years and is_change) else None
    return ColumnHeader(name, year, is_change, min(months_in(name), default=0))


def columns_under(header: Sequence[Sequence[str]]) -> Columns:
    """The columns after the first, under one or more header rows of cells.

    A column that has no name, or the same as another, is None.
    """
    width = max(map(len, header))
    rows = [[*row[1:], *[""] * (width - len(row))] for row in header]
    names = rows[-1]
    for row in reversed(rows[:-1]):
        names = [f"{a} {b}".strip() for a, b in zip(_spread(row, names), names, strict=True)]
    # "Three months ended March 31," in the corner is said of every column.
    periods = months_in(" ".join(row[0] for row in header))
    months = min(periods) if len(periods) == 1 else 0
    uses = Counter(names)
    columns = [column_named(name) if name and uses[name] == 1 else None for name in names]
    years = Counter((each.year, each.months) for each in columns if each and not each.is_change)
    return [
        _dated(each, months, years[each.year, each.months] > 1) if each and each.year else each
        for each in columns
    ]


def _spread(row: Sequence[str], below: Sequence[str]) -> list[str]:
    """Repeats a name over the columns that it spans, which are empty to its right.

    Over names that differ and are no years, it is only the first line of one column's name.
    """
    uses = Counter(below)
    is_alone = sum(map(bool, row)) == 1
    spread: list[str] = []
    spanned: set[str] = set()
    for name, under in zip(row, below, strict=True):
        above = spread[-1] if spread else ""
        if years_of(under):
            is_grouped = not years_of(above)
        else:
            is_grouped = uses[under] > 1 or (is_alone and bool(years_of(above)))
        if name or not under or under in spanned or not is_grouped:
            above, spanned = name, set()
        spread.append(above)
        spanned.add(under)
    return spread


def _dated(column: ColumnHeader, months: int, shares_year: bool) -> ColumnHeader:
    """A year's column with its period. One that names nothing else is called by its year."""
    column = column._replace(months=column.months or months)
    dates = dates_in(column.name)
    if shares_year and len(dates) == 1:
        return column._replace(month=min(dates[0].readings).month)
    is_plain = not (shares_year or column.is_change) and _ONLY_TIME.fullmatch(column.name)
    return _yearly(column.year, column.months) if is_plain and column.year else column


def with_changes_dated(header: str, columns: Columns, cells: Sequence[str]) -> Columns:
    """Gives a column headed only "Change" its year, if the row's figures bear that out."""
    if not any(each and each.is_change and not each.year for each in columns):
        return columns
    worked_out = columns_of(header.replace("\t", " "), cells)
    return [
        other if own and own.is_change and not own.year and other and other.is_change else own
        for own, other in zip(columns, worked_out, strict=True)
    ]


def years_of(header: str) -> list[int]:
    """The years that head columns, in order. Those of a pair such as 2017-2016 head a change."""
    return [int(year) for year in _YEAR.findall(YEAR_PAIR.sub("", header))]


def columns_of(header: str, cells: Sequence[str]) -> Columns:
    lines = [years for line in header.splitlines() if (years := years_of(line))]
    listed = [years for years in lines if len(years) > 1]
    # The line that lists the years, or else a year on each line. A title's year heads nothing.
    years = listed[-1] if len(listed) == 1 else [year for each in lines for year in each]
    periods = [min(months_in(words)) for words in _PERIOD.findall(header)] or [0]
    columns: Columns
    if len(set(years)) < len(years):
        columns = _repeated_years(header, years, periods)
    else:
        columns = [_yearly(year, periods[0] if len(set(periods)) == 1 else 0) for year in years]
        if 0 < len(columns) < len(cells):
            columns = _with_parts(header, columns, cells) or _with_changes(header, columns, cells)
    if len(columns) != len(cells):
        columns = _one_word_each(header, len(cells))
    return columns or [None] * len(cells)


def _yearly(year: int, months: int) -> ColumnHeader:
    name = f"the {months} months of {year}" if 0 < months < 12 else str(year)
    return ColumnHeader(name, year, months=months)


def _repeated_years(header: str, years: list[int], periods: list[int]) -> Columns:
    """Three months and six months over the same years, or several dates in one year."""
    size = len(set(years))
    if len(periods) * size == len(years) and len(periods) > 1:
        return [_yearly(year, periods[index // size]) for index, year in enumerate(years)]
    dates = dates_in(header)
    days = [min(date.readings) for date in dates]
    if len(set(days)) != len(years) or len(set(periods)) > 1:
        return []
    return [
        ColumnHeader(" ".join(date.text.split()), day.year, False, periods[0], day.month)
        for date, day in zip(dates, days, strict=True)
    ]


def _with_parts(header: str, years: Columns, cells: Sequence[str]) -> Columns:
    """Each year over the same words, as in "Insured Other Total Insured Other Total"."""
    size, rest = divmod(len(cells), len(years))
    for line in header.splitlines() if len(years) > 1 and not rest else ():
        words = line.split()[-len(cells) :]
        if len(words) == len(cells) and words == words[:size] * len(years) and not years_of(line):
            return [
                year._replace(name=f"{year.name}, {word}")
                for year in filter(None, years)
                for word in words[:size]
            ]
    return []


def _with_changes(header: str, years: Columns, cells: Sequence[str]) -> Columns:
    """The years, and then changes. One counts as a change only if the row's figures give it."""
    levels, changes = cells[: len(years)], cells[len(years) :]
    is_percent = {"%" in cell for cell in levels if cell}
    if len(years) < 2 or len(is_percent) > 1 or not _CHANGE.search(header):
        return []
    pairs = list(pairwise(zip(filter(None, years), levels, strict=True)))
    columns = list(years)
    for index, cell in enumerate(changes):
        pair = pairs[index * len(pairs) // max(len(changes), len(pairs))]
        (_, old), (newer, new) = sorted(pair, key=lambda each: each[0].year or 0)
        sign = _kind_of_change(new, old, cell)
        name = f"the {sign}change in {newer.year}"
        columns.append(None if sign is None else newer._replace(name=name, is_change=True))
    return columns


def _kind_of_change(*cells: str) -> str | None:
    """Whether the third cell is the first two's difference, "", or their change in "% "."""
    figures = [figure for cell in cells for figure in quantities_in(cell)[:1]]
    if len(figures) < 3:
        return None
    new, old, change = figures
    gap, size = abs(new.value - old.value), abs(change.value)
    # The change was worked out before the figures were rounded.
    if abs(gap - size) <= max(new.step, change.step) and (change.unit == PERCENT) == (
        new.unit == PERCENT
    ):
        return ""
    if not old.value:
        return None
    percent, slack = (100 * each / abs(old.value) for each in (gap, new.step))
    return "% " if abs(percent - size) <= change.step * Decimal("0.6") + slack else None


def _one_word_each(header: str, count: int) -> Columns:
    """A line with as many headings as the row has cells, such as "Total 2016 2017"."""
    for line in reversed(header.splitlines()):
        words = _CAPTION.sub("", line).split()
        if len(words) == count > 1 and all(word[0].isupper() or years_of(word) for word in words):
            return list(map(column_named, words)) if len(set(words)) == count else []
    return []
