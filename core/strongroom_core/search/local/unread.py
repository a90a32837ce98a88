"""Finds the files that could not be read, by their names and those of their folders."""

import threading
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import apsw

from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.ingest.scan import FileStat
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.document import Problem, UnreadReason
from strongroom_core.library.store.arrays import Integers
from strongroom_core.search.backend import UnreadMatch
from strongroom_core.search.local.filters import Filters
from strongroom_core.search.names import searched_name
from strongroom_core.search.query import Filter, Query, parse
from strongroom_core.search.results import DocumentRow
from strongroom_core.search.term_index import DATE_FIELDS, TermIndex, is_dated

_FILES = """
    SELECT shown_unread.id, shown_unread.path, name, sources.path, stamp, reason, detail,
        date, author, sender, recipients
    FROM shown_unread JOIN sources ON sources.id = shown_unread.source_id
    JOIN files ON files.id = file_id
    WHERE kind != 'help' AND shown_unread.path NOT IN (SELECT path FROM documents)"""


class _File(NamedTuple):
    path: str
    source: str
    root: str
    stamp: str | None
    reason: UnreadReason
    detail: str
    # An attachment has those of its mail.
    properties: Properties

    @property
    def modified(self) -> float:
        return FileStat.from_stamp(self.stamp).modified if self.stamp else 0

    def passes(self, dated: Filter) -> bool:
        own = None if dated.field.startswith("changed-") else self.properties.date
        return is_dated(dated, self.modified if own is None else own)

    def match(self, fit: float) -> UnreadMatch:
        name = file_name(self.path)
        stem, _, extension = name.rpartition(".")
        kind = extension.lower() if stem and extension.isalnum() else ""
        row = DocumentRow(
            self.path, name, kind, self.source, self.modified, "", (), self.properties
        )
        return UnreadMatch(row, self.root, Problem(self.reason, self.detail), fit)


class UnreadFiles:
    """Searches unread files by name, and caches the names' terms. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._files: dict[int, _File] = {}
        self._names: TermIndex[int] = TermIndex(prose=False)

    def matches(
        self,
        connection: apsw.Connection,
        generation: int,
        filters: Callable[[], tuple[Integers, Filters]],
        query: Query,
        scope: Scope,
    ) -> list[UnreadMatch]:
        """The files that fit the query. `filters` gives the ids of all, and what judges them."""
        judge = cache(filters)

        def passing(wanted: Filter) -> set[int]:
            if wanted.field in DATE_FIELDS:
                return {id_ for id_, file in self._files.items() if file.passes(wanted)}
            ids, judging = judge()
            # For a job, a file passes what is not known of it. A hit must be known to pass.
            return set(ids[judging.passing(wanted, if_unknown=False)].tolist())

        with self._lock:
            self._catch_up(connection, generation)
            fits, files = self._names.matches(query, passing), self._files
        if fits and scope != Scope():
            ids, judging = judge()
            in_scope = ids[judging.searchable(parse(""), scope)].tolist()
            fits = {id_: fits[id_] for id_ in in_scope if id_ in fits}
        # Where sources overlap, a path has a row in each.
        by_path = {files[id_].path: files[id_].match(fit) for id_, fit in sorted(fits.items())}
        return list(by_path.values())

    def _catch_up(self, connection: apsw.Connection, generation: int) -> None:
        if generation != self._generation:
            self._generation, rows = generation, connection.execute(_FILES)
            files = {
                id_: _File(path, source, root, stamp, reason, detail, Properties(*stated))
                for id_, path, source, root, stamp, reason, detail, *stated in rows
            }
            if files != self._files:
                self._files = files
                self._names.update({id_: searched_name(f.path, f.root) for id_, f in files.items()})
