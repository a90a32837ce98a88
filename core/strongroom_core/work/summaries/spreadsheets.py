"""Describes a spreadsheet by its columns and their ranges. No model sees its rows."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.spreadsheets.columns import TypedColumn
from strongroom_core.work.spreadsheets.decimal_functions import format_value
from strongroom_core.work.spreadsheets.tables import SqlTable, sheets_of, tables_of

_TYPES = ("csv", "tsv", "xlsx", "xlsb", "xls", "ods")
MOST_TABLES, MOST_COLUMNS = 20, 60
_COMMONEST, _VALUE_CHARS = 3, 40


class TableDescription(NamedTuple):
    """Plain text: a line on the table, then one on each column and on any rows left out."""

    title: str
    lines: list[str]
    head: Passage

    @property
    def source(self) -> Passage:
        """The description as a passage, which opens at the table's `head` and holds no row."""
        return replace(self.head, text="\n".join([f"{self.title}:", *self.lines]))


class SpreadsheetDescription(NamedTuple):
    tables: list[TableDescription]
    coverage: str


def describe_spreadsheet(document: StoredDocument) -> SpreadsheetDescription | None:
    """Describes a spreadsheet's tables. Returns None for any other document. It blocks."""
    if document.type not in _TYPES:
        return None
    name = PurePath(document.path).stem
    tables = tables_of(sheets_of(document.blocks, document.type, name))
    if not tables:
        return None
    described = tables[:MOST_TABLES]
    rows = counted(sum(len(table.columns[0].values) for table in described), "row")
    coverage = [f"Strongroom worked this out from all {rows}, with no model."]
    if len(described) < len(tables):
        coverage.append(f"Only the first {MOST_TABLES} of {len(tables):,} tables are described.")
    if any(block.kind == "paragraph" for block in document.blocks):
        coverage.append("Text outside the tables, such as comments, is left out.")
    if document.problem:
        coverage.append(f"Part of the file could not be read. {document.problem.detail}")
    return SpreadsheetDescription(
        [_table(each, document) for each in described], " ".join(coverage)
    )


def _table(table: SqlTable, document: StoredDocument) -> TableDescription:
    by_name = {column.name: column for column in table.columns}
    headers = {name: header for header, name in table.headers.items()}
    # The other columns are those that a query derives from one of the sheet's own.
    derived = tuple(f"{name}_" for name in headers)
    own = [c for c in table.columns if c.name in headers or not c.name.startswith(derived)]
    lines = [
        f"{headers.get(column.name) or column.name}: {_column(column, by_name)}"
        for column in own[:MOST_COLUMNS]
    ]
    more = [f"{len(own) - len(lines):,} more columns are left out."] if own[len(lines) :] else []
    size = f"{counted(len(own[0].values), 'row')} and {counted(len(own), 'column')}"
    head = next(passage for passage in document.passages if passage.end > table.sheet.start)
    return TableDescription(f"“{table.sheet.name}” has {size}", lines + more + table.notes, head)


def _column(column: TypedColumn, by_name: dict[str, TypedColumn]) -> str:
    filled = [value for value in column.values if value is not None]
    if not filled:
        return "empty."
    gaps = len(column.values) - len(filled)
    empty = f" Empty in {counted(gaps, 'row')}." if gaps else ""
    if not column.doubt:
        return f"{_values(column) if column.kind == 'text' else _range(column)}.{empty}"
    readable = by_name.get(f"{column.name}_number") or by_name.get(f"{column.name}_date")
    if f"{column.name}_unit" in by_name:
        return f"numbers in different units, so no range is given.{empty}"
    if not (readable and any(value is not None for value in readable.values)):
        return f"{column.kind}s that cannot be read with certainty, so no range is given.{empty}"
    others = len(filled) - sum(value is not None for value in readable.values)
    return f"{_range(readable)}, and {counted(others, 'other value')}.{empty}"


def _range(column: TypedColumn) -> str:
    values = [value for value in column.values if value is not None]
    unit = f" ({column.unit})" if column.unit else ""
    low, high = format_value(min(values)), format_value(max(values))
    return f"always {low}{unit}" if low == high else f"{column.kind}s from {low} to {high}{unit}"


def _values(column: TypedColumn) -> str:
    counts = Counter(str(value) for value in column.values if value is not None)
    commonest = [
        f"“{value[:_VALUE_CHARS]}{'…' * (len(value) > _VALUE_CHARS)}” ({counted(count, 'row')})"
        for value, count in counts.most_common(_COMMONEST)
        if count > 1
    ]
    text = f"text, with {counted(len(counts), 'distinct value')}"
    return f"{text}; most often {', '.join(commonest)}" if commonest else text
