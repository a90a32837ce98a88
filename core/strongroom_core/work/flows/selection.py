"""Finds the documents that a flow selects, and compares them with its journal."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, SiteError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.status import Source
from strongroom_core.records.usage.periods import DAY
from strongroom_core.search.query import by_arrival, parse
from strongroom_core.search.results import DocumentRow
from strongroom_core.work.flows.definition import Flow, Select
from strongroom_core.work.flows.store import FlowJournal, JournalEntry
from strongroom_core.work.workspace.names import name_key

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.search.service import Search


@dataclass
class FlowSelection:
    """Every selected document with its entry. `arrived` are those that the journal lacks."""

    documents: list[tuple[DocumentRow, JournalEntry]] = field(default_factory=list)
    arrived: list[JournalEntry] = field(default_factory=list)


@dataclass(frozen=True)
class Selector:
    """Finds a flow's documents, and blocks. The library and search load on first use.

    Its dates are those of files, so that an old report which arrives today is not passed over.
    """

    library: Callable[[], Library]
    search: Callable[[], Search]

    def sources(self, select: Select) -> list[Source]:
        sources = self.library().sources()
        if not select.source:
            return sources
        named = [source for source in sources if name_key(source.name) == name_key(select.source)]
        if not named and (site := self.library().site_coverage()) and site.problem:
            raise SiteError(site.problem)
        if not named:
            names = ", ".join(source.name for source in sources[:20]) or "none yet"
            raise NotFoundError(
                f"select.source: the library has no source “{select.source}”. Sources: {names}."
            )
        return named

    def refresh(self, select: Select, unattended: bool, stop: CancelToken | None = None) -> None:
        """Reads the sources again. With no window open, it also runs OCR, as nothing else would."""
        for source in (each for each in self.sources(select) if each.kind != "published"):
            self.library().refresh(source.name, stop)
            if not unattended:
                continue
            problems = self.library().status().problems
            if any(one.reason == "needs-ocr" and one.source == source.name for one in problems):
                self.library().embed_and_ocr(stop, source.name)

    def matching(self, select: Select) -> list[DocumentRow]:
        return self.search().documents(by_arrival(select.query), _scope(select))

    def date_warning(self, select: Select) -> str:
        """Says so if the query's dates leave out documents that it would find in Search."""
        if parse(select.query) == parse(by_arrival(select.query)):
            return ""
        selected = {row.digest for row in self.matching(select)}
        found = {row.digest for row in self.search().documents(select.query, _scope(select))}
        if not (missed := found - selected):
            return ""
        return (
            "In a flow, after: and before: go by when a file last changed, and not by the "
            f"document's own date. That leaves out {counted(len(missed), 'document')} that Search "
            "finds. Write changed-after: or changed-before: if you mean that, or else select by "
            "folder, name or tag."
        )

    def count_unread(self, select: Select) -> int:
        return len(self.search().unread(by_arrival(select.query), _scope(select)))

    def select(self, flow: Flow, journal: FlowJournal) -> FlowSelection:
        """Pairs each matching document with its journal entry, and changes nothing."""
        entries = journal.entries()
        selection = FlowSelection()
        for row in self.matching(flow.select):
            # Identical copies are one document, under whichever paths the flow already knows.
            known = [entries[path] for path in (row.path, *row.copies) if path in entries]
            for entry in known or [JournalEntry(row.path, "")]:
                if entry.digest != row.digest or self._is_now_whole(entry):
                    entry = JournalEntry(
                        entry.path, row.digest, listed=entry.listed, document=entry.document
                    )
                    selection.arrived.append(entry)
                selection.documents.append((row, entry))
        return selection

    def _is_now_whole(self, entry: JournalEntry) -> bool:
        """Whether OCR has since added scanned pages, which leaves the file's digest as it was."""
        return entry.partly_read and self.library().document(entry.path).problem is None


def is_too_old(row: DocumentRow, select: Select) -> bool:
    days = select.look_back_days
    return days is not None and row.modified < time.time() - days * DAY


def _scope(select: Select) -> Scope:
    return Scope(sources=(select.source,) if select.source else ())
