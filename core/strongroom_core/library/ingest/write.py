"""Writes what was read: each distinct text once, and each document whole or not at all."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import NamedTuple

import apsw

from strongroom_core.library.ingest.batches import (
    Copy,
    DocumentHeader,
    PassageBatch,
    spans_fingerprint,
)
from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.library.readers.document import ReaderVersion
from strongroom_core.library.store.analyser import IndexTerms
from strongroom_core.library.store.corpus import Corpus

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
                has_unread_pictures,
                passage_count AND ?2 =
                coalesce((SELECT type FROM documents WHERE content_id = contents.id), ?2)
            FROM contents WHERE digest = ?3 AND fingerprint IS NOT NULL
            ORDER BY reason, has_unread_pictures, id DESC""",
            (header.fingerprint, header.type, header.digest, reader.version),
        )
        for content_id, first, was_packed, has_text, reason, is_older, waits, is_comparable in rows:
            if has_text and self._has_spans(first, header):
                # OCR may have found no word in its pictures.
                if by_ocr or (is_older and not packed):
                    self._corpus.db.rows(
                        "UPDATE contents SET has_unread_pictures = ? WHERE id = ?",
                        (header.has_unread_pictures, content_id),
                    )
                if not packed and (was_packed or is_older):
                    self._corpus.db.rows(
                        "UPDATE contents SET packed = 0, reader = ?, reader_version = ?, scans = ?"
                        " WHERE id = ?",
                        (*reader, json.dumps(header.scans), content_id),
                    )
                return Content(content_id, first, is_new=False)
            is_as_good = reason is None or (header.problem is not None and not by_ocr)
            if by_ocr and waits:
                continue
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
            packed, reason, detail, reader, reader_version, scans, language, has_unread_pictures)
            VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(header.digest, header.title, header.titled, header.pages, first, count),
                *(packed, *problem, *reader, json.dumps(header.scans), header.language),
                header.has_unread_pictures,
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
