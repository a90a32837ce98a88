"""Sheets as typed tables, under names that SQL needs no quotes for."""

import io
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, zip_longest
from unicodedata import normalize

import apsw

from strongroom_core.base.errors import RefusedError
from strongroom_core.library.readers.delimited import split_rows
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.work.spreadsheets.columns import RawColumn, TypedColumn
from strongroom_core.work.spreadsheets.decimal_functions import format_value
from strongroom_core.work.spreadsheets.layout import Layout, detect_layout, split_stacked

MAX_CELLS = 12_000_000
_TYPED = ("xlsx", "xlsb", "xls", "ods", "json")


@dataclass(frozen=True)
class Sheet:
    """A table's rows as text. If it is `typed`, a program wrote them, and 1.234 is a fraction.

    A sheet that `is_tidy` is a header over data and nothing else.
    `start` and `end` count characters in the document's text.
    """

    name: str
    rows: Sequence[Sequence[str]]
    typed: bool = False
    is_tidy: bool = False
    page: int | None = None
    start: int = 0
    end: int = 0


def sheets_of(blocks: Sequence[Block], kind: str, name: str) -> list[Sheet]:
    """A document's tables, each named by the heading above it, or else by `name`."""
    cells = sum(block.text.count("\t") + block.text.count("\n") for block in blocks)
    if cells > MAX_CELLS:
        raise RefusedError(f"{name} has more than {MAX_CELLS:,} cells, the most for a query.")
    if kind == "txt":
        text = BLOCK_SEPARATOR.join(block.text for block in blocks)
        rows = list(split_rows(lambda: io.StringIO(normalize("NFC", text))))
        is_table = sum(len(row) > 1 for row in rows) > max(1, sum(map(any, rows)) // 2)
        return [Sheet(name, rows, end=len(text))] if is_table else []
    sheets = []
    start = 0
    for block in blocks:
        end = start + len(block.text)
        if block.kind == "heading":
            name = block.text
        elif block.kind == "table":
            rows = [line.split("\t") for line in normalize("NFC", block.text).split("\n")]
            sheets.append(Sheet(name, rows, kind in _TYPED, page=block.page, start=start, end=end))
        start = end + len(BLOCK_SEPARATOR)
    return sheets


ONLY_TABLE = "data"
MAX_COLUMNS = 1000
_CATEGORIES = 12
# Keywords that SQLite also accepts as names, and that people use as headers.
_HARMLESS = {"ACTION", "END", "FIRST", "GROUPS", "KEY", "LAST", "NO", "PLAN", "RANGE", "TEMP"}


@dataclass(frozen=True)
class SqlTable:
    """A sheet as SQL sees it. `headers` maps each header as written to its column's name."""

    name: str
    sheet: Sheet
    columns: list[TypedColumn]
    headers: dict[str, str]
    notes: list[str]
    rows: Sequence[Sequence[str]]

    def describe(self, *, is_whole: bool = True) -> str:
        """Lists the columns. Unless the table `is_whole`, it was made from a sheet's first rows."""
        rows = f"{'' if is_whole else 'more than '}{len(self.rows)}"
        lines = [f"Table {self.name} has {rows} rows and these columns:"]
        lines += (_describe(column, is_whole=is_whole) for column in self.columns)
        caveats = (column.doubt or column.note for column in self.columns)
        return "\n".join([*lines, *filter(None, caveats), *self.notes])


def tables_of(sheets: Sequence[Sheet]) -> list[SqlTable]:
    parts = (
        replace(sheet, name=title or sheet.name, rows=rows)
        for sheet in sheets
        for title, rows in (
            [("", sheet.rows)] if sheet.is_tidy else split_stacked(_narrowed(sheet.rows))
        )
    )
    tables = [table for sheet in parts if (table := _table(sheet)).columns]
    names = _distinct([table.name for table in tables]) if len(tables) > 1 else [ONLY_TABLE]
    return [replace(table, name=name) for table, name in zip(tables, names, strict=False)]


def sql_name(text: str) -> str:
    """A name that SQL needs no quotes for: "Downtime (h)" becomes downtime_h."""
    name = "_".join(re.findall(r"[^\W_]+", text.lower().replace("%", " percent")))[:60]
    if name.upper() in apsw.keywords - _HARMLESS:
        return f"{name}_"
    return f"_{name}" if name[:1].isdigit() else name


def _narrowed(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The rows without empty columns, so that one far cell does not widen every row."""
    filled = sorted({column for row in rows for column in compress(count(), row)})
    if not filled or filled[-1] + 1 == len(filled):
        return rows
    return [[row[column] for column in filled[: bisect_left(filled, len(row))]] for row in rows]


def _table(sheet: Sheet) -> SqlTable:
    layout = (
        Layout(sheet.rows[0], sheet.rows[1:], []) if sheet.is_tidy else detect_layout(sheet.rows)
    )
    width = max(map(len, [layout.header, *layout.rows]))
    if width > MAX_COLUMNS or width * len(layout.rows) > MAX_CELLS:
        limits = f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise RefusedError(f"{sheet.name} has more than {limits}, the most for a query.")
    across = zip_longest(layout.header, *layout.rows, fillvalue="")
    filled = [texts for texts in across if any(texts)]
    names = _distinct([sql_name(texts[0]) or f"column_{n}" for n, texts in enumerate(filled, 1)])
    cells = [
        RawColumn(name, texts[1:], sheet.typed) for name, texts in zip(names, filled, strict=True)
    ]
    proven: dict[str, set[str]] = defaultdict(set)
    for each in cells:
        proven[each.kind] |= each.proven
    columns = [column for each in cells for column in each.columns(proven[each.kind])]
    headers = {texts[0]: name for name, texts in zip(names, filled, strict=True)}
    names = _distinct([column.name for column in columns])
    columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    notes = layout.notes if layout.header else ["The sheet has no header row.", *layout.notes]
    name = sql_name(sheet.name).removeprefix("sqlite_") or "sheet"
    return SqlTable(name, sheet, columns, headers, notes, layout.rows)


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)


def _describe(column: TypedColumn, *, is_whole: bool) -> str:
    """Gives what a query must spell rightly: each value of a category, or the span of the dates."""
    distinct = [value for value in dict.fromkeys(column.values) if value is not None]
    is_category = column.kind == "text" and len(distinct) <= min(
        _CATEGORIES, len(column.values) / 2
    )
    examples = [
        repr(value[:30]) if isinstance(value, str) else format_value(value)
        for value in (distinct if is_category else distinct[:3])
    ]
    listed = ", ".join(examples) + ", …" * (len(examples) < len(distinct) or not is_whole)
    if column.kind == "date" and not column.doubt and len(distinct) > 3 and is_whole:
        listed = f"from {min(map(str, distinct))!r} to {max(map(str, distinct))!r}"
    kind = "ambiguous" if column.doubt else f"{column.kind} in {column.unit}".removesuffix(" in ")
    return f"- {column.name} ({kind}): {listed or 'empty'}"
