"""Writes what was read: each distinct text once, and each document whole or not at all."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import apsw

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.ingest.batches import (
    Copy,
    DocumentHeader,
    PassageBatch,
    spans_fingerprint,
)
from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.library.ingest.scan import FileStat
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.document import Problem, ReaderVersion
from strongroom_core.library.readers.read import INSIDE
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.analyser import IndexTerms
from strongroom_core.library.store.corpus import Corpus

_KEPT = " The text of an earlier reading is kept."
_PASSAGES_PER_LOOKUP = 2048


class Content(NamedTuple):
    id: int
    first_passage: int
    is_new: bool


class ContentWriter:
    """Stores contents and links documents to them, for one job, inside its `transaction`."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._unindexed: list[tuple[int, IndexTerms]] = []

    @contextmanager
    def transaction(self) -> Iterator[apsw.Connection]:
        """One transaction. Words are indexed last, because FTS5 writes a segment whenever
        another statement comes between two of its own."""
        with self._corpus.change() as connection:
            try:
                yield connection
                self._corpus.keywords.add(connection, sorted(self._unindexed, key=itemgetter(0)))
            finally:
                self._unindexed = []

    def find(
        self, header: DocumentHeader, packed: bool = False, by_ocr: bool = False
    ) -> Content | None:
        """A stored content that can stand for this one.

        It is the same text in the same passages, or the same bytes read at least as well: by
        OCR, say, but never by an earlier reader. A pack's word for a digest does not count, nor
        do the same bytes read as another format.
        """
        reader = header.reader or ReaderVersion()
        rows = self._corpus.db.rows(
            """SELECT id, first_passage, packed, fingerprint = ?1, reason, reader_version < ?4,
                passage_count AND ?2 =
                coalesce((SELECT type FROM documents WHERE content_id = contents.id), ?2)
            FROM contents WHERE digest = ?3 AND fingerprint IS NOT NULL
            ORDER BY reason, id DESC""",
            (header.fingerprint, header.type, header.digest, reader.version),
        )
        for content_id, first, was_packed, has_text, reason, is_older, is_comparable in rows:
            if has_text and self._has_spans(first, header):
                if not packed and (was_packed or is_older):
                    self._corpus.db.rows(
                        "UPDATE contents SET packed = 0, reader = ?, reader_version = ?, scans = ?"
                        " WHERE id = ?",
                        (*reader, json.dumps(header.scans), content_id),
                    )
                return Content(content_id, first, is_new=False)
            is_as_good = reason is None or (header.problem is not None and not by_ocr)
            if is_comparable and is_as_good and not (is_older or packed or was_packed):
                return Content(content_id, first, is_new=False)
        return None

    def find_fuller(self, header: DocumentHeader) -> Content | None:
        """An earlier reader's text of the same bytes, if this reading failed and got less."""
        if not header.reader or (header.passage_count and not header.problem):
            return None
        rows = self._corpus.db.rows(
            """SELECT id, first_passage FROM contents
            WHERE digest = ? AND reader IN (?, ?) AND reader_version < ? AND NOT packed
                AND fingerprint IS NOT NULL AND passage_count
                AND (SELECT end FROM passages WHERE id = first_passage + passage_count - 1) > ?
            ORDER BY id DESC LIMIT 1""",
            (header.digest, ReaderVersion().name, *header.reader, header.chars),
        )
        return Content(rows[0][0], rows[0][1], is_new=False) if rows else None

    def begin(
        self, connection: apsw.Connection, batch: PassageBatch, packed: bool = False
    ) -> Content:
        header = batch.header
        after = connection.execute(
            "INSERT INTO library_state(name, value) VALUES('next passage', 1 + ?1) "
            "ON CONFLICT DO UPDATE SET value = value + ?1 RETURNING value",
            (header.passage_count,),
        ).get
        count, problem = header.passage_count, header.problem or (None, None)
        first, reader = after - count, header.reader or ReaderVersion()
        connection.execute(
            """INSERT INTO contents(digest, title, titled, pages, first_passage, passage_count,
            packed, reason, detail, reader, reader_version, scans, language)
            VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(header.digest, header.title, header.titled, header.pages, first, count),
                *(packed, *problem, *reader, json.dumps(header.scans), header.language),
            ),
        )
        content = Content(connection.last_insert_rowid(), first, is_new=True)
        connection.execute(
            "INSERT INTO layouts(content_id, blocks) VALUES(?, ?)", (content.id, batch.layout)
        )
        if packed or not batch.is_last:
            self._queue_cleanup(content)
        return content

    def fill(self, connection: apsw.Connection, content: Content, batch: PassageBatch) -> None:
        if not content.is_new:
            return
        first = content.first_passage + batch.offset
        connection.executemany(
            "INSERT INTO passages(id, content_id, page, heading, start, end, page_label, "
            "table_header) VALUES(?, ?, ?, ?, ?, ?, ?, ?)",
            [(id_, content.id, *span) for id_, span in enumerate(batch.spans, first)],
        )
        connection.executemany(
            "INSERT INTO pieces(first_passage, start, text) VALUES(?, ?, ?)",
            [
                (content.first_passage + offset, start, text)
                for offset, start, text in batch.segments
            ],
        )
        self._unindexed += enumerate(batch.terms, first)
        if batch.is_last:
            connection.execute(
                "UPDATE contents SET fingerprint = ? WHERE id = ?",
                (batch.header.fingerprint, content.id),
            )

    def link(
        self,
        connection: apsw.Connection,
        content: Content,
        source_id: int,
        file_id: int | None,
        copy: Copy,
    ) -> None:
        """Makes the content a document, in place of the one that had this path."""
        path, type_, modified, properties = copy
        where = "FROM documents WHERE path = ? AND source_id = ?"
        earlier = connection.execute(f"SELECT content_id {where}", (path, source_id)).get
        if earlier:
            connection.execute(f"DELETE {where}", (path, source_id))
        connection.execute(
            """INSERT INTO documents(path, source_id, file_id, content_id, type, modified,
            date, author, sender, recipients) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (path, source_id, file_id, content.id, type_, modified, *properties),
        )
        if not content.is_new:
            self._queue_cleanup(content)
        elif earlier := earlier or self._other_reading(content):
            self._reuse_vectors(connection, earlier, content.id)

    def _has_spans(self, first: int, header: DocumentHeader) -> bool:
        spans = self._corpus.db.rows(
            "SELECT page, heading, start, end, page_label, table_header FROM passages "
            "WHERE id >= ? AND id < ?",
            (first, first + header.passage_count),
        )
        return spans_fingerprint(spans) == header.spans_fingerprint

    def _other_reading(self, content: Content) -> int | None:
        """Another content from the same bytes, as when a file moved before it was read again."""
        other: int | None = self._corpus.db.value(
            """SELECT max(other.id) FROM contents AS one JOIN contents AS other USING (digest)
            WHERE one.id = ? AND other.id != one.id AND digest != '' AND NOT other.packed""",
            (content.id,),
        )
        return other

    def _queue_cleanup(self, content: Content) -> None:
        statement = "INSERT OR IGNORE INTO pending_cleanup(content_id) VALUES(?)"
        self._corpus.db.rows(statement, (content.id,))

    def _reuse_vectors(self, connection: apsw.Connection, old_id: int, new_id: int) -> None:
        """Copies the vectors of unchanged passages between contents, to spare embedding them."""
        earlier: dict[bytes, int] = {}
        for title, ids in _passage_ranges(connection, old_id):
            if self._corpus.vectors.quantised(ids):
                earlier.update(self._hashes(title, ids))
        if not earlier:
            return
        for title, ids in _passage_ranges(connection, new_id):
            same = {new: earlier[key] for key, new in self._hashes(title, ids) if key in earlier}
            stored = self._corpus.vectors.quantised(same.values())
            rows = [(new, stored[old]) for new, old in same.items() if old in stored]
            self._corpus.vectors.add_quantised(connection, rows)

    def _hashes(self, title: str, ids: range) -> Iterator[tuple[bytes, int]]:
        for passage in self._corpus.documents.passage_range(ids.start, len(ids)):
            text = embedded_text(title, *passage[1:])
            yield hashlib.sha256(text.encode()).digest(), passage.id


def _passage_ranges(connection: apsw.Connection, content_id: int) -> Iterator[tuple[str, range]]:
    # A file's name does not count, since its copies share their vectors whatever they are called.
    title, first, count = connection.execute(
        "SELECT iif(titled, title, ''), first_passage, passage_count FROM contents WHERE id = ?",
        (content_id,),
    ).get
    ids = range(first, first + count)
    for start in range(0, count, _PASSAGES_PER_LOOKUP):
        yield title, ids[start : start + _PASSAGES_PER_LOOKUP]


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
        self._documents: set[str] = set()
        self._unread: set[str] = set()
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
            self._readers[reader.name] = reader.version

    def record_problem(
        self, connection: apsw.Connection, problem: Problem, header: DocumentHeader | None = None
    ) -> None:
        path = self._path + (header.inner if header else "")
        self._unread.add(path)
        self._failed.add(path)
        file_id = self._ensure_row(connection)
        connection.execute(
            """REPLACE INTO unread(source_id, file_id, path, reason, detail, modified,
            date, author, sender, recipients) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(self._source.id, file_id, path, problem.reason, shown_path(problem.detail)),
                *(self._disk.modified, *(header.properties if header else Properties())),
            ),
        )

    def finish(self, connection: apsw.Connection, digest: str) -> None:
        """Marks the file as read, and drops the documents that it no longer holds."""
        file_id = self._ensure_row(connection)
        earlier = connection.execute("SELECT digest FROM files WHERE id = ?", (file_id,)).get
        disk, readers = self._disk, json.dumps(self._readers, sort_keys=True)
        connection.execute(
            "UPDATE files SET size = ?, stamp = ?, digest = ?, readers = ?, ocr = NULL, "
            "file_key = coalesce(nullif(?, ''), file_key) WHERE id = ?",
            (disk.size, disk.stamp, digest or None, readers, disk.file_key, file_id),
        )
        if not self._is_known:
            return
        if digest == earlier:
            self._keep_what_failed(connection, file_id)
        for table, kept in (("documents", self._documents), ("unread", self._unread)):
            rows = connection.execute(
                f"SELECT rowid, path FROM {table} WHERE file_id = ?", (file_id,)
            )
            stale = [(rowid,) for rowid, path in rows if path not in kept]
            connection.executemany(f"DELETE FROM {table} WHERE rowid = ?", stale)

    def _keep_what_failed(self, connection: apsw.Connection, file_id: int) -> None:
        """Keeps the earlier text of what could not be read. The same bytes make it still true."""
        with_kept_text = set()
        for (path,) in connection.execute(
            "SELECT path FROM documents WHERE file_id = ?", (file_id,)
        ):
            steps = path.split(INSIDE)
            holders = (INSIDE.join(steps[:count]) for count in range(1, len(steps) + 1))
            if path not in self._documents and (failed := self._failed.intersection(holders)):
                self._documents.add(path)
                with_kept_text |= failed
        connection.executemany(
            "UPDATE unread SET detail = detail || ? WHERE source_id = ? AND path = ?",
            [(_KEPT, self._source.id, path) for path in with_kept_text],
        )

    def _link(self, connection: apsw.Connection, content: Content, header: DocumentHeader) -> None:
        path, file_id = self._path + header.inner, self._ensure_row(connection)
        copy = Copy(path, header.type, self._disk.modified, header.properties)
        self._contents.link(connection, content, self._source.id, file_id, copy)
        self._documents.add(path)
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
