"""Writes the documents, problems and entries of one file."""

import json
import os
from dataclasses import dataclass

import apsw

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.ingest.batches import (
    Copy,
    DocumentHeader,
    PassageBatch,
    holders_of,
)
from strongroom_core.library.ingest.scan import FileStat
from strongroom_core.library.ingest.write import Content, ContentWriter
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.document import Problem, ReaderVersion
from strongroom_core.library.readers.read import Entry
from strongroom_core.library.sources import SourceRow

_KEPT = " The text of an earlier reading is kept."


@dataclass
class FileWriter:
    """Writes one file. Its earlier documents stay until it has been read to the end."""

    _contents: ContentWriter
    _source: SourceRow
    _file: str
    _disk: FileStat
    by_ocr: bool = False

    def __post_init__(self) -> None:
        self._path = shown_path(self._file)
        self._file_id: int | None = None
        self._is_known = False
        self._content: Content | None = None
        # Paths by their hash, as a mailbox may have a million.
        self._documents: set[int] = set()
        self._unread: set[int] = set()
        self._entries: set[int] = set()
        self._unchanged: set[int] = set()
        self._entry: Entry | None = None
        self._entry_readers: dict[str, int] = {}
        self._failures_before = 0
        self._failed: set[str] = set()
        self._readers: dict[str, int] = {}

    def store(self, connection: apsw.Connection, batch: PassageBatch) -> None:
        header = batch.header
        self.record_reader(header.reader)
        if not header.is_document:
            return
        if header.problem and not header.needs_ocr:
            self._failed.add(self._path + header.inner)
        if not batch.offset:
            self._content = self._contents.find(header, by_ocr=self.by_ocr)
            if self._content is None and (fuller := self._contents.find_fuller(header)):
                self._content = fuller
                self._link(connection, fuller, header)
                if header.problem:
                    reason, detail = header.problem
                    self.record_problem(connection, Problem(reason, detail + _KEPT), header)
                return
            if self._content is None and not header.is_unread:
                self._content = self._contents.begin(connection, batch)
        if self._content is None:
            assert header.problem
            self.record_problem(connection, header.problem, header)
            return
        if not self._content.is_new:
            if not batch.offset:
                self._link(connection, self._content, header)
            return
        # A copy that was being read at the same time may have been finished first.
        twin = batch.offset and batch.is_last and self._contents.find(header, by_ocr=self.by_ocr)
        if not twin:
            self._contents.fill(connection, self._content, batch)
        if batch.is_last:
            self._link(connection, twin or self._content, header)

    def record_reader(self, reader: ReaderVersion | None) -> None:
        if reader:
            self._readers[reader.name] = self._entry_readers[reader.name] = reader.version

    def begin_entry(self, entry: Entry) -> None:
        self._entry, self._entry_readers, self._failures_before = entry, {}, len(self._failed)

    def end_entry(self, connection: apsw.Connection, problem: Problem | None = None) -> None:
        """Records that the entry was read, or that its reading died of `problem`."""
        entry = self._entry
        assert entry
        if problem:
            self._record_unread(connection, entry.inner, problem, Properties())
        self._entries.add(hash(entry.inner))
        connection.execute(
            "REPLACE INTO entries VALUES(?, ?, ?, ?, ?, ?, ?)",
            (
                *(self._ensure_row(connection), entry.inner, entry.mark, entry.key),
                *(json.dumps(entry.place), json.dumps(self._entry_readers, sort_keys=True)),
                len(self._failed) > self._failures_before,
            ),
        )

    def keep_entries(self, connection: apsw.Connection, entries: list[Entry]) -> None:
        """Leaves the documents of unchanged entries as they are."""
        file_id = self._ensure_row(connection)
        self._entries.update(hash(entry.inner) for entry in entries)
        self._unchanged.update(hash(self._path + entry.inner) for entry in entries)
        connection.executemany(
            "UPDATE entries SET key = ?1, place = ?2"
            " WHERE file_id = ?3 AND member = ?4 AND (key, place) != (?1, ?2)",
            [(each.key, json.dumps(each.place), file_id, each.inner) for each in entries],
        )

    def record_problem(
        self, connection: apsw.Connection, problem: Problem, header: DocumentHeader | None = None
    ) -> None:
        inner, properties = (header.inner, header.properties) if header else ("", Properties())
        self._record_unread(connection, inner, problem, properties)

    def _record_unread(
        self, connection: apsw.Connection, inner: str, problem: Problem, properties: Properties
    ) -> None:
        path = self._path + inner
        self._unread.add(hash(path))
        self._failed.add(path)
        file_id = self._ensure_row(connection)
        connection.execute(
            """REPLACE INTO unread(source_id, file_id, path, reason, detail, modified,
            date, author, sender, recipients) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(self._source.id, file_id, path, problem.reason, shown_path(problem.detail)),
                *(self._disk.modified, *properties),
            ),
        )

    def finish(self, connection: apsw.Connection, digest: str) -> None:
        """Marks the file as read, and drops the documents that it no longer holds."""
        file_id = self._ensure_row(connection)
        is_unchanged = connection.execute(
            "SELECT digest = ? OR stamp = ? FROM files WHERE id = ?",
            (digest, self._disk.stamp, file_id),
        ).get
        if self._is_known:
            self._drop_stale_entries(connection, file_id)
        disk, readers = self._disk, json.dumps(self._readers, sort_keys=True)
        connection.execute(
            "UPDATE files SET size = ?, stamp = ?, digest = ?, readers = ?, ocr = NULL, "
            "file_key = coalesce(nullif(?, ''), file_key) WHERE id = ?",
            (disk.size, disk.stamp, digest or None, readers, disk.file_key, file_id),
        )
        if not self._is_known:
            return
        if is_unchanged:
            self._keep_what_failed(connection, file_id)
        for table, kept in (("documents", self._documents), ("unread", self._unread)):
            rows = connection.execute(
                f"SELECT rowid, path FROM {table} WHERE file_id = ?", (file_id,)
            )
            stale = [
                (rowid,)
                for rowid, path in rows
                if hash(path) not in kept
                and self._unchanged.isdisjoint(map(hash, holders_of(path)))
            ]
            connection.executemany(f"DELETE FROM {table} WHERE rowid = ?", stale)

    def _drop_stale_entries(self, connection: apsw.Connection, file_id: int) -> None:
        """Also counts the readers of the entries that stay among those of the file."""
        rows = connection.execute("SELECT rowid, member FROM entries WHERE file_id = ?", (file_id,))
        stale = [(rowid,) for rowid, inner in rows if hash(inner) not in self._entries]
        connection.executemany("DELETE FROM entries WHERE rowid = ?", stale)
        for (readers,) in connection.execute(
            "SELECT DISTINCT readers FROM entries WHERE file_id = ?", (file_id,)
        ):
            self._readers |= json.loads(readers)

    def _keep_what_failed(self, connection: apsw.Connection, file_id: int) -> None:
        """Keeps the earlier text of what could not be read. The same bytes make it still true."""
        with_kept_text = set()
        for (path,) in connection.execute(
            "SELECT path FROM documents WHERE file_id = ?", (file_id,)
        ):
            is_read = hash(path) in self._documents
            if not is_read and (failed := self._failed.intersection(holders_of(path))):
                self._documents.add(hash(path))
                with_kept_text |= failed
        connection.executemany(
            "UPDATE unread SET detail = detail || ? WHERE source_id = ? AND path = ?",
            [(_KEPT, self._source.id, path) for path in with_kept_text],
        )

    def _link(self, connection: apsw.Connection, content: Content, header: DocumentHeader) -> None:
        path, file_id = self._path + header.inner, self._ensure_row(connection)
        copy = Copy(path, header.type, self._disk.modified, header.properties)
        self._contents.link(connection, content, self._source.id, file_id, copy)
        self._documents.add(hash(path))
        if self.by_ocr:
            connection.execute(
                "DELETE FROM unread WHERE source_id = ? AND path = ?", (self._source.id, path)
            )

    def _ensure_row(self, connection: apsw.Connection) -> int:
        if self._file_id is None:
            key = (self._source.id, os.fsencode(self._file))
            known = connection.execute(
                "SELECT id FROM files WHERE source_id = ? AND path = ?", key
            ).get
            self._is_known = known is not None
            if known is None:
                connection.execute("INSERT INTO files(source_id, path) VALUES(?, ?)", key)
            self._file_id = known or connection.last_insert_rowid()
        return self._file_id
