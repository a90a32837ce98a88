"""A saved table: a row for each document or each thing in one, with evidence in each cell."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from pathlib import PurePath
from typing import Literal

from strongroom_core.base.documents.claims import (
    DOUBTED,
    NOT_CHECKED,
    VERDICT_WORDS,
    Claim,
    Verdict,
    tally,
    with_verdicts,
)
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.amounts import amounts_in
from strongroom_core.base.text.wording import counted
from strongroom_core.work.workspace.column_units import asked_unit
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.verdicts import doubts

ColumnType = Literal["text", "date", "number", "boolean", "summary"]
CellState = Literal["found", "not-found", "unreadable", "edited"]
MOST_DOUBTS_NAMED = 10
OTHER_UNIT = " (other unit)"
# How a date and a number are stored when they have only one reading.
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Column:
    """A column's definition.

    In a checked table, a number column has its `unit` with its scale, such as "USD millions".
    """

    name: str
    type: ColumnType = "text"
    description: str = ""
    unit: str = field(default="", compare=False)

    @property
    def title(self) -> str:
        """The name, with its unit unless it says that itself."""
        is_said = not self.unit or str(asked_unit(self.name, "")) == self.unit
        return self.name if is_said else f"{self.name} ({self.unit})"

    def as_data(self) -> dict[str, str]:
        """Returns its definition, as a table stores it and as a flow's field has it."""
        return {"name": self.name, "type": self.type, "description": self.description}

    def __str__(self) -> str:
        """Returns the column as a user would type it."""
        return f"{self.name} ({self.type})" + (f": {self.description}" if self.description else "")


@dataclass(frozen=True)
class Cell:
    """A value. `quote` is the document's own words, and `evidence` says where they are.

    `note` says why there is no value, or why the value was left as the document wrote it.
    `digest` is the document's when the cell was written. `caveat` says why the value may be out
    of date; it is worked out by `Workspace.checked_table`, and not stored.

    Only a value that a model gave has a `verdict`. A summary also has `claims`, whose evidence
    is in `sources`, counted from 1.

    `read` is the percentage of the document in which no value was found. `unit` is the one that
    the document gives a number. In a checked table, a number that can be calculated with is in
    `number`, and `unit` is then its column's. `reviewed` is the user's tick, which was given
    while the document had the digest `reviewed_digest`.
    """

    value: str = ""
    state: CellState = "found"
    evidence: Passage | None = None
    quote: str = ""
    note: str = ""
    digest: str = field(default="", compare=False)
    caveat: str = ""
    verdict: Verdict | None = None
    reason: str = ""
    claims: tuple[Claim, ...] = ()
    sources: tuple[Passage, ...] = ()
    read: int | None = None
    unit: str = ""
    number: str = ""
    reviewed: bool = False
    reviewed_digest: str = ""

    def __post_init__(self) -> None:
        if self.state == "found" and self.evidence and not self.verdict:
            object.__setattr__(self, "verdict", "unchecked")
            object.__setattr__(self, "reason", NOT_CHECKED)

    @property
    def is_doubted(self) -> bool:
        return self.verdict in DOUBTED

    @property
    def verdict_words(self) -> str:
        return VERDICT_WORDS[self.verdict] if self.verdict else ""

    @property
    def marked(self) -> str:
        """What is shown, with the verdict after it or after each of its sentences."""
        if self.claims:
            return with_verdicts(self.value, self.claims)
        return f"{self.shown} ({self.verdict_words})" if self.verdict else self.shown

    @property
    def grounds(self) -> str:
        """The reason and, for a summary, why each doubted sentence is doubted."""
        return "\n".join([self.reason, *doubts(self.value, self.claims, is_numbered=False)])

    @property
    def shown(self) -> str:
        return {"not-found": "not found", "unreadable": "unreadable"}.get(self.state, self.value)

    @cached_property
    def displayed(self) -> str:
        """`shown`, with thousands separators and the document's decimals, or how much was read."""
        if self.read is not None and self.read < 100:
            return f"{self.shown} in the {self.read}% read"
        if self.number and self.unit:
            return f"{self.as_quoted(self.number):,f}"
        if self.value.endswith(OTHER_UNIT):
            value = PLAIN_NUMBER.sub(lambda number: f"{self.as_quoted(number[0]):f}", self.value, 1)
            return re.sub(r"(?<![\d.])\d{5,20}", lambda digits: f"{int(digits[0]):,}", value)
        is_plain = PLAIN_NUMBER.fullmatch(self.shown)
        return f"{self.as_quoted(self.shown):f}" if is_plain else self.shown

    def as_quoted(self, number: str) -> Decimal:
        """Returns a plain number with the trailing zeros that the quotation gives it."""
        value = Decimal(number)
        stated = (
            reading.copy_sign(value)
            for amount in amounts_in(self.quote)
            for reading in amount.readings
            if amount.readings == amount.bare and reading.copy_abs() == value.copy_abs()
        )
        # Where it stands twice, "2" is not made "2.00". Nor does the quotation take a zero away.
        shortest = min(stated, key=lambda each: len(str(each)), default=value)
        return max(value, shortest, key=lambda each: len(str(each)))


@dataclass(frozen=True)
class Row:
    """A document's row. `path` is empty if a user added it. `cells` lacks unfilled columns.

    `digest` is the document's when the row was filled, if the writer gave it.
    """

    id: int
    path: str
    digest: str
    cells: dict[str, Cell]

    @property
    def document(self) -> str:
        return PurePath(self.path).name

    @property
    def caveat(self) -> str:
        """The caveat of the first cell that has one."""
        return next((cell.caveat for cell in self.cells.values() if cell.caveat), "")

    @property
    def checks(self) -> str:
        """Names the columns under each verdict, such as "supported: party; unconfirmed: term"."""
        named = {
            words: ", ".join(name for name, cell in self.cells.items() if cell.verdict == verdict)
            for verdict, words in VERDICT_WORDS.items()
        }
        return "; ".join(f"{words}: {names}" for words, names in named.items() if names)

    def cell(self, column: Column) -> Cell:
        return self.cells.get(column.name, Cell())

    def holds_work(self, filled: Container[str]) -> bool:
        """Whether it has an edit, a ticked value or a value outside the columns being `filled`."""
        return any(
            cell.state == "edited" or (cell.value and (cell.reviewed or name not in filled))
            for name, cell in self.cells.items()
        )

    def needs_look(self, column: Column) -> bool:
        """Whether a checked table's cell is in doubt or has no value, and is not reviewed."""
        cell = self.cell(column)
        if cell.reviewed or cell.caveat or cell.state == "edited":
            return bool(cell.caveat) and not cell.reviewed
        if cell.state != "found" or cell.verdict not in (None, "supported"):
            return True
        is_typed = {"number": bool(cell.number), "date": bool(ISO_DATE.fullmatch(cell.value))}
        return bool(cell.value) and not is_typed.get(column.type, True)


@dataclass(frozen=True)
class Table:
    """A table with its rows. `revision` goes up by one with every write.

    `row_for` is what each row is for, such as "event". It is empty where a row is a document.
    """

    id: int
    name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    revision: int
    row_for: str = ""

    @property
    def header(self) -> list[str]:
        taken = any(name_key(column.name) == "document" for column in self.columns)
        return ["Source document" if taken else "Document", *(c.name for c in self.columns)]

    def up_to_date(
        self, wanted: Sequence[Column], digest_of: Callable[[str], str | None]
    ) -> set[str]:
        """The paths whose rows have these very columns, filled from the document as it is now."""
        asked = {(name_key(c.name), c.type, c.description) for c in wanted}
        columns = [c for c in self.columns if (name_key(c.name), c.type, c.description) in asked]

        def is_current(row: Row) -> bool:
            cells = [row.cells.get(column.name) for column in columns]
            digest = digest_of(row.path) or ""
            settled = [c for c in cells if c and (c.state != "unreadable" or not digest)]
            # Filling other columns renews the row's digest, but not these cells.
            fresh = [c for c in settled if c.digest == digest or c.state == "edited"]
            return len(fresh) == len(asked) and row.digest == digest

        current = {row.path for row in self.rows if is_current(row)}
        if self.row_for:
            # Such a row stands for a part that was not read.
            unread = (r for r in self.rows if any(r.cell(c).state == "unreadable" for c in columns))
            current -= {row.path for row in unread if row.digest}
        return current

    def to_review(self, row: Row) -> list[Column]:
        """Returns the columns in which the row needs a look."""
        return [column for column in self.columns if row.needs_look(column)]

    def only_to_review(self) -> "Table":
        return replace(self, rows=tuple(row for row in self.rows if self.to_review(row)))

    def count_states(self) -> Counter[CellState]:
        return Counter(cell.state for row in self.rows for cell in row.cells.values())


def tally_of(rows: Iterable[Row]) -> str:
    """Counts the cells' verdicts in words, such as "3 supported, 1 contradicted"."""
    verdicts = (cell.verdict for row in rows for cell in row.cells.values())
    return tally(Claim(0, 0, verdict) for verdict in verdicts if verdict)


def review_tally(table: Table) -> str:
    """Such as "3 cells need a look, 5 reviewed". Empty if there are neither."""
    waiting = sum(len(table.to_review(row)) for row in table.rows)
    reviewed = sum(cell.reviewed for row in table.rows for cell in row.cells.values())
    parts = {counted(waiting, "cell needs a look", "cells need a look"): waiting}
    parts[f"{reviewed:,} reviewed"] = reviewed
    return ", ".join(words for words, count in parts.items() if count)


def verdict_warning(rows: Iterable[Row]) -> str:
    """Lines for whoever calculates with these rows: their units, and what is not to be trusted."""
    rows = list(rows)
    cells = [(row, name, cell) for row in rows for name, cell in row.cells.items()]
    units = {name: cell.unit for _, name, cell in cells if cell.number and cell.unit}
    lines = "".join(f"The column {name} is in {unit}.\n" for name, unit in units.items())
    if all(cell.verdict in (None, "supported") or cell.reviewed for *_, cell in cells):
        return lines
    doubted = [f"{n} of {row.document}" for row, n, c in cells if c.is_doubted and not c.reviewed]
    named = f" In doubt: {', '.join(doubted[:MOST_DOUBTS_NAMED])}." if doubted else ""
    return f"{lines}Not every value is confirmed: {tally_of(rows)}.{named}\n"


@dataclass(frozen=True)
class TableListing:
    name: str
    rows: int
    updated: float
