"""The only writes that a flow makes to a user's things: its own table, or its own note."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple

from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.markdown_sentences import sentences
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.flows.definition import SUMMARY, Flow
from strongroom_core.work.flows.schedule import local_time
from strongroom_core.work.flows.store import FlowJournal, JournalEntry
from strongroom_core.work.workspace.column_units import NO_UNIT, Unit, asked_unit
from strongroom_core.work.workspace.exports.report import escape
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.notes import Notes
from strongroom_core.work.workspace.table import Cell, Column
from strongroom_core.work.workspace.tables import Tables
from strongroom_core.work.workspace.verdicts import claims_from_json, shifted

# What a flow that takes nothing from its documents says about each.
LISTING = (Column("title"), Column("listed", "date", "When the flow found it"))
_BULLET = re.compile(r"^\s*[-•*] ")


def columns_of(flow: Flow) -> list[Column]:
    return [field.column for field in flow.wanted] or [*LISTING]


def listing_cells(redactor: Redactor, document: StoredDocument) -> dict[str, Cell]:
    title = redactor.text(document.title)
    return {"title": Cell(title), "listed": Cell(f"{datetime.now():%Y-%m-%d}")}


class TableOutput:
    def __init__(self, tables: Tables, redactor: Redactor, flow: Flow) -> None:
        self._tables = tables
        self._redactor = redactor
        self._flow = flow

    def already_written(self, digests: Mapping[str, str]) -> set[str]:
        """The paths for which the table has all that the flow would take. Ask before `prepare`."""
        table = self._tables.find(self._flow.table)
        if table is None or self._flow.gate or not self._flow.wanted:
            return set()
        return table.up_to_date(columns_of(self._flow), digests.get)

    def prepare(self) -> int:
        """Makes the table, and returns its id, which tells it from any other that had its name."""
        self._tables.ensure(self._flow.table, columns_of(self._flow), self._flow.row_for)
        return self._tables.outline(self._flow.table).id

    def write(
        self, entry: JournalEntry, document: StoredDocument, rows: Sequence[Mapping[str, Cell]]
    ) -> str:
        """Writes the document's rows, and returns what to log."""
        rows = [cells or listing_cells(self._redactor, document) for cells in rows]
        self._tables.put_rows(self._flow.table, entry.path, rows, entry.digest)
        what = counted(len(rows), "row") if self._flow.row_for else "Row"
        return f"{what} updated." if entry.listed else f"{what} added."

    def withdraw(self, entry: JournalEntry) -> str:
        """Removes the row of a document that now fails the gate, unless it holds other work."""
        rows = self._tables.rows_at(self._flow.table, entry.path)
        own = {name_key(column.name) for column in columns_of(self._flow)}
        removable = [
            row.id
            for row in rows
            if not row.holds_work([name for name in row.cells if name_key(name) in own])
        ]
        if removable:
            self._tables.delete_rows(self._flow.table, removable)
        if len(removable) < len(rows):
            return "Its earlier row is kept, since it holds your own work."
        return "Its earlier row is removed." if rows else ""

    def finish(self) -> None:
        """Rows are written one by one, so nothing is left to do."""


class _Line(NamedTuple):
    """A line of a digest. Its claim's evidence is in `cited`, counted from 1."""

    text: str
    cited: Sequence[Passage] = ()
    claim: Claim | None = None

    def to_json(self, document: str) -> list[Any]:
        cited = [asdict(passage) | {"document": document} for passage in self.cited]
        return [self.text, cited, [asdict(self.claim)] if self.claim else []]

    @classmethod
    def from_json(cls, text: str, cited: list[Any], claims: list[Any] | None = None) -> "_Line":
        # 0.1.0 kept no verdicts. There, every line under a document's name is a claim.
        unchecked = (Claim(0, 0),) if text.startswith(" ") else ()
        found = unchecked if claims is None else claims_from_json(claims)
        return cls(text, [Passage(**each) for each in cited], next(iter(found), None))


def _item(text: str) -> str:
    return f"  - {escape(_BULLET.sub('', text))}"


def _field_line(name: str, cell: Cell, unit: Unit) -> _Line:
    # A digest has no heading to say what a bare number is in.
    is_bare = re.fullmatch(r"-?[0-9.]+", cell.value)
    text = _item(f"{name}: {cell.displayed} {unit if is_bare else ''}".rstrip())
    if not (cell.evidence and cell.verdict):
        return _Line(text)
    # With a method it is never checked again as a sentence, which knows less than a cell's check.
    claim = Claim(0, 0, cell.verdict, cell.reason, (Evidence(1, cell.quote),), "code")
    return _Line(text, [cell.evidence], claim)


def _summary_lines(cell: Cell, label: str) -> Iterator[_Line]:
    """Yields a line for each sentence, with its own citation, and for whatever lies between."""

    def plain(text: str) -> Iterator[_Line]:
        return (_Line(_item(line)) for line in text.splitlines() if line.strip())

    done = 0
    for claim in cell.claims:
        yield from plain(cell.value[done : claim.start])
        evidence = tuple(
            Evidence(claim.numbers.index(each.number) + 1, each.quote)
            for each in claim.evidence
            if each.quote
        )
        text = _item(label + _BULLET.sub("", cell.value[claim.start : claim.end]))
        cited = [cell.sources[number - 1] for number in claim.numbers]
        yield _Line(text, cited, replace(claim, evidence=evidence))
        done = claim.end
    yield from plain(cell.value[done:])


class DigestOutput:
    """Puts each run's findings on top of the note, and leaves the rest of it as it is."""

    def __init__(self, notes: Notes, redactor: Redactor, flow: Flow, journal: FlowJournal) -> None:
        self._notes = notes
        self._redactor = redactor
        self._flow = flow
        self._journal = journal

    def already_written(self, digests: Mapping[str, str]) -> set[str]:
        return set()

    def prepare(self) -> int:
        return 0

    def write(
        self, entry: JournalEntry, document: StoredDocument, rows: Sequence[Mapping[str, Cell]]
    ) -> str:
        title = escape(self._redactor.text(document.title or PurePath(entry.path).name))
        first = [self._redactor.passage(one, document.text) for one in document.passages[:1]]
        lines = [_Line(f"- **{title}**{' (changed)' if entry.listed else ''}", first)]
        units = {f.name: asked_unit(f.name, f.description) for f in self._flow.fields}
        for number, cells in enumerate(rows, 1):
            place = f"{self._flow.row_for} {number}, " if len(rows) > 1 else ""
            for name, cell in cells.items():
                if name not in units and number > 1:
                    continue
                label = place + name if name in units else name
                if cell.claims or (name == SUMMARY and cell.value):
                    lines += _summary_lines(cell, "" if name == SUMMARY else f"{label}: ")
                else:
                    lines.append(_field_line(label, cell, units.get(name, NO_UNIT)))
        self._journal.keep_finding(json.dumps([line.to_json(entry.document) for line in lines]))
        return "Added to the note."

    def withdraw(self, entry: JournalEntry) -> str:
        """Does nothing: a digest records what was found at the time."""
        return ""

    def finish(self) -> None:
        """Writes the findings to the note. The caller holds a write transaction."""
        findings = [json.loads(finding) for finding in self._journal.take_findings()]
        if not findings:
            return
        note = self._notes.find(self._flow.note)
        earlier, citations = (note.text, dict(note.citations)) if note else ("", {})
        unused = count(max([0, *citations, *cited_numbers(earlier)]) + 1)
        numbers: dict[Passage, int] = defaultdict(lambda: next(unused))
        written = [f"## {local_time(time.time())}\n\n"]
        length, claims = len(written[0]), list[Claim]()
        for line in (_Line.from_json(*stored) for finding in findings for stored in finding):
            cited = [numbers[passage] for passage in line.cited]
            text = f"{line.text} {''.join(f'[{number}]' for number in cited)}".rstrip()
            claims += shifted(_claims_of(line, text, cited), length)
            written.append(f"{text}\n")
            length += len(written[-1])
        citations |= {number: passage for passage, number in numbers.items()}
        claims += shifted(note.claims if note else (), length + 1)
        self._notes.save(self._flow.note, "".join([*written, "\n", earlier]), citations, claims)


def _claims_of(line: _Line, text: str, numbers: Sequence[int]) -> list[Claim]:
    """Gives the line's verdict to each sentence of its `text`, which cites by `numbers`."""
    if line.claim is None:
        return []
    evidence = tuple(Evidence(numbers[e.number - 1], e.quote) for e in line.claim.evidence)
    spans = ((each.start, each.end) for each in sentences(text, numbers))
    return [replace(line.claim, start=start, end=end, evidence=evidence) for start, end in spans]


FlowOutput = TableOutput | DigestOutput
