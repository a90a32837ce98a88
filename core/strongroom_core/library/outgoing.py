"""Reads a source out of the corpus a file at a time, for publishing."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import StoredDocument

_DOCUMENT = """
    SELECT path, type, modified, date, author, sender, recipients, passage_count, embedded,
        coalesce(language, ''), digest, title, titled, reader, reader_version, reason, detail,
        (SELECT end FROM passages WHERE id = first_passage + passage_count - 1), first_passage
    FROM documents JOIN contents ON contents.id = content_id
    WHERE documents.id = ? AND source_id = ?"""
_UNREAD = """
    SELECT path, coalesce(modified, 0), date, author, sender, recipients, reason, detail
    FROM shown_unread
    WHERE source_id = ?1 AND path NOT IN (SELECT path FROM documents WHERE source_id = ?1)
    GROUP BY path"""


class OutgoingText(NamedTuple):
    """A document to publish.

    `vectors` has one for each passage, which is empty if there is none.
    """

    document: StoredDocument
    vectors: list[bytes]
    language: str


class OutgoingFile(NamedTuple):
    """A file to publish, with its text or the reason that it has none.

    `stamp` changes with all that is sent. `text` must be called before the next file.
    """

    path: str
    type: str
    modified: float
    properties: Properties
    stamp: tuple[object, ...]
    text: Problem | Callable[[], OutgoingText]
    chars: int = 0
    passages: int = 0
    embedded: int = 0


class Outgoing:
    """Iterates over one source's files, as they were listed when it was made."""

    def __init__(self, corpus: Corpus, source: SourceRow) -> None:
        self._corpus, self.source = corpus, source
        with corpus.db.read():
            self._ids = corpus.db.rows("SELECT id FROM documents WHERE source_id = ?", (source.id,))
            self._unread = corpus.db.rows(_UNREAD, (source.id,))
            self._generation = corpus.generation()
            self.embedder = corpus.vectors.identity() if corpus.vectors.count() else None

    def __len__(self) -> int:
        return len(self._ids) + len(self._unread)

    @property
    def is_outdated(self) -> bool:
        """Whether the corpus has changed since the files were listed."""
        return self._generation != self._corpus.generation()

    def __iter__(self) -> Iterator[OutgoingFile]:
        db = self._corpus.db
        for (document_id,) in self._ids:
            # One transaction for them all would keep the log growing for hours.
            with db.read():
                for *row, first in db.rows(_DOCUMENT, (document_id, self.source.id)):
                    text = partial(self._text, document_id, first, row[9])
                    counts = row[-1] or 0, row[7], row[8]
                    yield OutgoingFile(
                        row[0], row[1], row[2], Properties(*row[3:7]), tuple(row), text, *counts
                    )
        for row in self._unread:
            stem, _, extension = file_name(row[0]).rpartition(".")
            kind = extension.lower() if stem else ""
            yield OutgoingFile(row[0], kind, row[1], Properties(*row[2:6]), row, Problem(*row[6:]))

    def _text(self, document_id: int, first: int, language: str) -> OutgoingText:
        document = self._corpus.documents.document_by_id(document_id)
        ids = range(first, first + len(document.passages))
        vectors = self._corpus.vectors.quantised(ids)
        return OutgoingText(document, [vectors.get(each, b"") for each in ids], language)
