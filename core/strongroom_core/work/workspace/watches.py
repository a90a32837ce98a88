"""Watched searches, and the documents that have come to match them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.errors import NotFoundError, RefusedError, SiteError
from strongroom_core.base.events import Events
from strongroom_core.base.storage.database import Database
from strongroom_core.search.query import parse, with_source_renamed
from strongroom_core.work.workspace.store import Store

if TYPE_CHECKING:
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.search.results import DocumentRow
    from strongroom_core.search.service import Search

# Each is searched again whenever the library changes.
MAX_WATCHES = 50


@dataclass(frozen=True)
class Watch:
    """A watched search.

    `new` are the matches that the user has not seen. `problem` says why it cannot be run.
    """

    query: str
    new: tuple[DocumentRow, ...] = ()
    problem: str = ""


class Watches(Store):
    """Stores watched searches and the matches that were seen.

    A match is known by its content, so an edited file is new again and a moved one is not.
    """

    topic = "watches"

    def __init__(
        self,
        db: Database,
        documents: DocumentIds,
        events: Events,
        erase: Callable[[], object],
        search: Callable[[], Search],
        redactor: Callable[[], Redactor],
    ) -> None:
        super().__init__(db, documents, events, erase)
        self._search = search
        self._redactor = redactor

    def queries(self) -> list[str]:
        return [query for (query,) in self._db.rows("SELECT query FROM watches ORDER BY id")]

    def all(self) -> list[Watch]:
        return [self.get(query) for query in self.queries()]

    def get(self, query: str) -> Watch:
        try:
            rows = self._search().documents(query)
        except (NotFoundError, RefusedError, SiteError) as error:
            return Watch(query, problem=str(error))
        seen = self._db.rows(
            "SELECT digest FROM watch_seen JOIN watches ON id = watch WHERE query = ?", (query,)
        )
        digests = {digest for (digest,) in seen}
        return Watch(query, tuple(row for row in rows if row.digest not in digests))

    def add(self, query: str) -> None:
        """Starts to watch. What matches now counts as seen."""
        if parse(query).is_empty:
            raise RefusedError("Type something to search for first.")
        if self._redactor().text(query) != query:
            raise RefusedError("This search seems to hold a secret, so it is not stored.")
        if len(self.queries()) >= MAX_WATCHES:
            raise RefusedError(f"You can watch {MAX_WATCHES} searches. Stop watching one first.")
        rows = self._search().documents(query)
        with self._changing() as connection:
            connection.execute("INSERT OR IGNORE INTO watches(query) VALUES (?)", (query,))
            self.mark_seen(query, rows)

    def mark_seen(self, query: str, rows: Iterable[DocumentRow]) -> None:
        with self._changing() as connection:
            connection.execute(
                """INSERT OR IGNORE INTO watch_seen
                SELECT watches.id, value FROM watches, json_each(?) WHERE query = ?""",
                (json.dumps([row.digest for row in rows]), query),
            )

    def remove(self, query: str) -> None:
        with self._changing() as connection:
            connection.execute("DELETE FROM watches WHERE query = ?", (query,))
        self._erase()

    def rename_source(self, old: str, new: str) -> None:
        with self._changing() as connection:
            connection.executemany(
                "UPDATE OR REPLACE watches SET query = ? WHERE query = ?",
                [(with_source_renamed(query, old, new), query) for query in self.queries()],
            )
