"""Finds the user's notes by their words."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from strongroom_core.base.storage.database import Database
from strongroom_core.library.store.analyser import fold
from strongroom_core.search.query import Filter, Query
from strongroom_core.search.results import NOTE, DocumentRow
from strongroom_core.search.term_index import DATE_FIELDS, TermIndex, is_dated


class NoteMatch(NamedTuple):
    """A note, its Markdown, and the share of a query's words that it has."""

    document: DocumentRow
    text: str
    fit: float


class NoteSearch:
    """Each call sees the notes as they are, whoever changed them. Thread-safe."""

    def __init__(self, app_db: Callable[[], Database]) -> None:
        self._app_db = app_db
        self._lock = threading.Lock()
        self._updated: dict[str, float] = {}
        self._texts: dict[str, str] = {}
        self._index: TermIndex[str] = TermIndex(prose=True)

    def matches(self, query: Query) -> list[NoteMatch]:
        with self._lock:
            self._catch_up()
            fits = self._index.matches(query, self._passing)
            return [NoteMatch(self._row(name), self._texts[name], fits[name]) for name in fits]

    def _catch_up(self) -> None:
        with self._app_db().read() as connection:
            updated = dict(connection.execute("SELECT name, updated FROM notes"))
            if updated != self._updated:
                self._updated = updated
                self._texts = dict(connection.execute("SELECT name, text FROM notes"))
                self._index.update({name: f"{name}\n{text}" for name, text in self._texts.items()})

    def _row(self, name: str) -> DocumentRow:
        return DocumentRow(f"{NOTE}:{name}", name, NOTE, "", self._updated[name], "")

    def _passing(self, wanted: Filter) -> set[str]:
        """A note has a type, a name and a date. No other filter lets one through."""
        if wanted.field == "type" and {NOTE, f"{NOTE}s"} & {*wanted.value.lower().split(",")}:
            return set(self._updated)
        if wanted.field == "name":
            return {name for name in self._updated if fold(wanted.value) in fold(name)}
        if wanted.field in DATE_FIELDS:
            return {name for name, updated in self._updated.items() if is_dated(wanted, updated)}
        return set()
