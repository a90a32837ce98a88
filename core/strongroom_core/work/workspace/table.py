"""A saved table: a row for each document, and evidence and a verdict in each cell."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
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
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.verdicts import doubts

ColumnType = Literal["text", "date", "number", "boolean", "summary"]
CellState = Literal["found", "not-found", "unreadable", "edited"]
MOST_DOUBTS_NAMED = 10


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "text"
    description: str = ""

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


@dataclass(frozen=True)
class Table:
    """A table with its rows. `revision` goes up by one with every write."""

    id: int
    name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    revision: int

    @property
    def header(self) -> list[str]:
        taken = any(name_key(column.name) == "document" for column in self.columns)
        return ["Source document" if taken else "Document", *(c.name for c in self.columns)]

    def count_states(self) -> Counter[CellState]:
        return Counter(cell.state for row in self.rows for cell in row.cells.values())


def tally_of(rows: Iterable[Row]) -> str:
    """Counts the cells' verdicts in words, such as "3 supported, 1 contradicted"."""
    verdicts = (cell.verdict for row in rows for cell in row.cells.values())
    return tally(Claim(0, 0, verdict) for verdict in verdicts if verdict)


def verdict_warning(rows: Iterable[Row]) -> str:
    """A line for whoever calculates with these rows, unless every value is to be trusted."""
    rows = list(rows)
    cells = [(row, name, cell) for row in rows for name, cell in row.cells.items()]
    if all(cell.verdict in (None, "supported") for *_, cell in cells):
        return ""
    doubted = [f"{name} of {row.document}" for row, name, cell in cells if cell.is_doubted]
    named = f" In doubt: {', '.join(doubted[:MOST_DOUBTS_NAMED])}." if doubted else ""
    return f"Not every value is confirmed: {tally_of(rows)}.{named}\n"


@dataclass(frozen=True)
class TableListing:
    name: str
    rows: int
    updated: float
