"""The sources. app.db keeps a copy of what the user added, so that the corpus can be rebuilt."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

import apsw

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.storage.database import Database
from strongroom_core.library.store.corpus import Corpus

SourceKind = Literal["folder", "file", "site", "pack", "help", "published"]

HELP = "help"
_NAME_CHARS = 100


@dataclass(frozen=True)
class SourceRow:
    """A row of the `sources` table."""

    id: int
    name: str
    kind: SourceKind
    path: str
    excludes: tuple[str, ...]
    mount_points: dict[str, str]  # The column is `anchors`.
    note: str
    waiting: int | None
    real_path: str | None
    listed: bool
    pack_name: str | None
    built: float | None
    checksum: str | None
    embedder: str | None

    @property
    def can_be_read(self) -> bool:
        """Whether its files are within reach. A site's always are, in its copy."""
        return not self.note or self.kind == "site"


class Sources:
    def __init__(self, corpus: Corpus, app_db: Database) -> None:
        self._corpus = corpus
        self._app_db = app_db

    def all(self, *kinds: SourceKind) -> list[SourceRow]:
        """The sources of these kinds, or else all but the manual."""
        rows = self._corpus.db.rows(
            """SELECT id, name, kind, path, excludes, anchors, note, waiting, real_path, listed,
            pack_name, built, checksum, embedder FROM sources ORDER BY id"""
        )
        return [
            SourceRow(id_, name, kind, path, tuple(json.loads(excludes)), json.loads(mounts), *rest)
            for id_, name, kind, path, excludes, mounts, *rest in rows
            if kind in (kinds or ("folder", "file", "site", "pack"))
        ]

    def named(self, name: str) -> SourceRow:
        sources = self.all()
        for source in sources:
            if source.name.casefold() == clean_name(name).casefold():
                return source
        names = ", ".join(source.name for source in sources)
        known = f"The sources are: {names}." if names else "The library is empty."
        raise NotFoundError(f'There is no source named "{name}". {known}')

    def free_name(self, wanted: str, reserved: Iterable[str] = ()) -> str:
        wanted = clean_name(wanted)[: _NAME_CHARS - 10] or "source"
        taken = self._taken().union(reserved)
        candidates = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
        return next(name for name in candidates if name.casefold() not in taken)

    def create(self, name: str, kind: SourceKind, path: str) -> SourceRow:
        with self._corpus.change():
            self.insert(self._checked(name, self._taken()), kind, path)
            return self.named(name)

    def rename(self, source: SourceRow, name: str) -> str:
        """Returns the name as it is stored."""
        name = self._checked(name, self._taken() - {source.name.casefold()})
        self.update(source, name=name)
        return name

    @contextmanager
    def changing(self) -> Iterator[apsw.Connection]:
        """A change to the corpus's sources, and to app.db, which then lists them as they are."""
        with self._corpus.change() as corpus, self._app_db.write() as app:
            yield corpus
            app.execute("DELETE FROM library_sources")
            app.executemany(
                "INSERT INTO library_sources(name, kind, path, excludes) VALUES(?, ?, ?, ?)",
                self._in_corpus(),
            )

    def insert(self, name: str, kind: SourceKind, path: str, excludes: str = "[]") -> None:
        self._corpus.db.rows(
            "INSERT INTO sources(name, kind, path, excludes) VALUES(?, ?, ?, ?)",
            (name, kind, path, excludes),
        )

    def update(self, source: SourceRow, **columns: object) -> None:
        """Sets columns. It writes only a difference, so that an idle rescan wakes no one."""
        values = [json.dumps(v) if isinstance(v, dict | tuple) else v for v in columns.values()]
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        differs = f"id = {source.id} AND ({names}) IS NOT ({marks})"
        if self._corpus.db.value(f"SELECT 1 FROM sources WHERE {differs}", values):
            with self._corpus.change() as connection:
                statement = f"UPDATE sources SET ({names}) = ({marks}) WHERE id = {source.id}"
                connection.execute(statement, values)

    def empty(self, source: SourceRow) -> None:
        """Drops its documents and keeps the source."""
        tables = ("files", "documents", "unread")
        where = f"WHERE source_id = {source.id}"
        if any(self._corpus.db.value(f"SELECT 1 FROM {t} {where} LIMIT 1") for t in tables):
            with self._corpus.change() as connection:
                for table in tables:
                    connection.execute(f"DELETE FROM {table} {where}")

    def delete(self, source: SourceRow) -> None:
        # app.db commits first: a kill in between leaves the source whole.
        with self.changing() as corpus:
            corpus.execute("DELETE FROM sources WHERE id = ?", (source.id,))
            # In the same transaction, so that the next start finishes what a kill cuts short.
            self._corpus.set_state("removing", 1)
            self._corpus.set_state("unerased", 1)
        self._app_db.erase_deleted()

    def reconcile(self) -> None:
        """Copies to app.db what the corpus knows, and brings back what only app.db does."""
        if self._in_corpus() == self._in_app():
            return
        with self.changing():
            remembered = sorted(self._in_app())
            names = {name.casefold() for name, *_ in remembered}
            for row in remembered:
                self._restore(*row, remembered=names)

    def _restore(
        self, name: str, kind: SourceKind, path: str, excludes: str, remembered: set[str]
    ) -> None:
        """Restores a source under its own name, since a backup's flows know it by that."""
        present = self.all()
        namesake = next((s for s in present if s.name.casefold() == name.casefold()), None)
        if namesake and (Path(namesake.path) == Path(path) or namesake.kind == kind == "pack"):
            return
        if namesake:
            self.update(namesake, name=self.free_name(name, remembered))
        for source in present:
            is_renamed = source.name.casefold() not in remembered and not source.listed
            if is_renamed and Path(source.path) == Path(path):
                self.update(source, name=name)
                return
        self.insert(name, kind, path, excludes)

    def _checked(self, name: str, taken: set[str]) -> str:
        name = clean_name(name)
        if not 0 < len(name) <= _NAME_CHARS:
            raise StrongroomError(f"A source's name needs 1 to {_NAME_CHARS} characters.")
        if name.casefold() in taken:
            raise StrongroomError(f'The name "{name}" is taken. Choose another.')
        return name

    def _in_corpus(self) -> set[tuple[str, SourceKind, str, str]]:
        query = "SELECT name, kind, path, excludes FROM sources WHERE kind != 'help' AND NOT listed"
        return set(self._corpus.db.rows(query))

    def _in_app(self) -> set[tuple[str, SourceKind, str, str]]:
        return set(self._app_db.rows("SELECT name, kind, path, excludes FROM library_sources"))

    def _taken(self) -> set[str]:
        return {HELP, *(source.name.casefold() for source in self.all())}


def clean_name(name: str) -> str:
    printable = (each if each.isprintable() and each != '"' else " " for each in name)
    return " ".join("".join(printable).split())
