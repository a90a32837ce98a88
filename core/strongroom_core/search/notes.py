"""Finds the user's notes and highlights by their words."""

import json
import threading
from collections.abc import Callable
from typing import NamedTuple

from strongroom_core.base.storage.database import Database
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import fold
from strongroom_core.search.query import Filter, Query
from strongroom_core.search.results import HIGHLIGHT, NOTE, DocumentRow
from strongroom_core.search.term_index import DATE_FIELDS, TermIndex, is_dated


class NoteMatch(NamedTuple):
    """A note or highlight, its text, and the share of a query's words that it has."""

    document: DocumentRow
    text: str
    fit: float


class NoteSearch:
    """Searches notes and highlights as they are now, whoever changed them. Thread-safe."""

    def __init__(self, app_db: Callable[[], Database]) -> None:
        self._app_db = app_db
        self._lock = threading.Lock()
        self._versions: list[tuple[object, ...]] = []
        self._rows: dict[str, DocumentRow] = {}
        self._texts: dict[str, str] = {}
        self._index: TermIndex[str] = TermIndex(prose=True)

    def matches(self, query: Query) -> list[NoteMatch]:
        with self._lock:
            self._catch_up()
            fits = self._index.matches(query, self._passing)
            return [NoteMatch(self._rows[path], self._texts[path], fits[path]) for path in fits]

    def _catch_up(self) -> None:
        with (db := self._app_db()).read():
            versions = db.rows(
                "SELECT name, updated FROM notes UNION ALL SELECT id, updated FROM highlights"
            )
            if versions == self._versions:
                return
            notes = db.rows("SELECT name, text, updated FROM notes")
            highlights = db.rows(
                "SELECT id, passage ->> 'path', passage ->> 'text', comment, tags, updated "
                "FROM highlights"
            )
        self._versions, self._rows, self._texts, searched = versions, {}, {}, {}
        for name, text, updated in notes:
            path = self._keep(DocumentRow(f"{NOTE}:{name}", name, NOTE, "", updated, ""), text)
            searched[path] = f"{name}\n{text}"
        for number, cited, words, comment, tags, updated in highlights:
            title, text = f"Highlight in {file_name(cited)}", f"{comment} “{words}”".strip()
            row = DocumentRow(f"{HIGHLIGHT}:{number}", title, HIGHLIGHT, "", updated, "")
            searched[self._keep(row, text)] = " ".join([text, *json.loads(tags)])
        self._index.update(searched)

    def _keep(self, row: DocumentRow, text: str) -> str:
        self._rows[row.path], self._texts[row.path] = row, text
        return row.path

    def _passing(self, wanted: Filter) -> set[str]:
        """Each has a type, a name and a date. No other filter lets one through."""
        rows = self._rows.values()
        if wanted.field == "type":
            types = {each.removesuffix("s") for each in wanted.value.lower().split(",")}
            return {row.path for row in rows if row.type in types}
        if wanted.field == "name":
            return {row.path for row in rows if fold(wanted.value) in fold(row.title)}
        if wanted.field in DATE_FIELDS:
            return {row.path for row in rows if is_dated(wanted, row.modified)}
        return set()
