"""What one search reads: a consistent view of corpus.db, and its row ids as arrays."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import apsw
import numpy as np
from numpy.typing import NDArray

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.library import Library
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.arrays import Floats, Integers, Mask, integers, resized
from strongroom_core.library.store.keywords import CHARACTERS_PER_UNIT, KeywordIndex
from strongroom_core.library.store.postings import Lengths, PostingsCache
from strongroom_core.search.local.name_index import DocumentNames, NameIndex
from strongroom_core.search.results import DocumentRow

_BATCH = 16
_SAMPLED_POSITIONS = 5_000
# About a first page, which not every kind of document has.
_OPENING_CHARS = 2000
# In a shorter document, finding the document is finding the passage.
_LONG_PASSAGES = 40


@dataclass(frozen=True)
class Catalog:
    """Maps passages to contents and contents to documents. Threads share it. Content 0 is none."""

    epoch: int = 0
    lengths: Lengths = field(default_factory=Lengths)
    # By passage id.
    content_of: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    # By content id. A removed content keeps its entry, but no document leads to it.
    first_passage: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    passage_count: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    # One entry for each document, in the order of their contents.
    document_ids: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    document_contents: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    name_index: NameIndex = field(default_factory=NameIndex)
    names: DocumentNames = field(default_factory=DocumentNames)

    @property
    def size(self) -> int:
        """The length of an array that is indexed by passage id."""
        return len(self.content_of)

    @cached_property
    def passage_lengths(self) -> Floats:
        """Each passage's length, as a multiple of the average."""
        return _relative(resized(self.lengths.units, self.size))

    @cached_property
    def content_lengths(self) -> Floats:
        sums = np.zeros(len(self.first_passage), np.float32)
        contents, starts = self._ranges
        if len(contents):
            sums[contents] = np.add.reduceat(self.passage_lengths, starts)
        return _relative(sums)

    @cached_property
    def long_contents(self) -> Integers:
        return np.flatnonzero(self.passage_count >= _LONG_PASSAGES)

    @cached_property
    def opening_end(self) -> Integers:
        """By content id, the id that follows the passages of its first page."""
        ends = resized(self.lengths.units, self.size).cumsum(dtype=np.int64)
        starts = ends.take(self.first_passage - 1, mode="clip")
        after = ends.searchsorted(starts + _OPENING_CHARS // CHARACTERS_PER_UNIT) + 1
        end: Integers = np.minimum(after, self.first_passage + self.passage_count)
        return end

    @cached_property
    def passage_total(self) -> int:
        return int(np.count_nonzero(self.lengths.units))

    @cached_property
    def content_total(self) -> int:
        return int(np.count_nonzero(self.content_lengths))

    @cached_property
    def postings_cache(self) -> PostingsCache:
        """A cache that lasts as long as this catalog, and so never outlives a change."""
        return PostingsCache()

    def passages_of(self, content: int) -> Integers:
        first = self.first_passage[content]
        return np.arange(first, first + self.passage_count[content])

    def documents_of(self, content: int) -> Integers:
        """The content's documents, as indexes into the arrays of documents."""
        return np.arange(*self.document_contents.searchsorted([content, content + 1]))

    def best_of_each(self, scores: Floats) -> Floats:
        """The highest of each content's passage scores, which are not negative."""
        best = np.zeros(len(self.first_passage), np.float32)
        contents, starts = self._ranges
        if len(contents):
            best[contents] = np.maximum.reduceat(scores, starts)
        return best

    def contents_with(self, passages: Integers) -> Mask:
        return self._content_mask(self.content_of[passages])

    def contents_of(self, documents: Mask) -> Mask:
        return self._content_mask(self.document_contents[documents])

    def caught_up(self, connection: apsw.Connection, epoch: int) -> Catalog:
        """Returns an up-to-date copy. Of what it has already, only documents are read again."""
        if epoch != self.epoch:
            return Catalog(epoch).caught_up(connection, epoch)
        ids, contents = connection.execute(
            "SELECT group_concat(id), group_concat(content_id)"
            " FROM (SELECT id, content_id FROM documents ORDER BY content_id)"
        ).get
        return replace(
            self._with_new_contents(connection),
            lengths=self.lengths.caught_up(connection),
            document_ids=integers(ids),
            document_contents=integers(contents),
            names=self.name_index.of_documents(connection, integers(ids)),
        )

    @cached_property
    def _ranges(self) -> tuple[Integers, Integers]:
        contents = np.flatnonzero(self.passage_count)
        contents = contents[np.argsort(self.first_passage[contents], kind="stable")]
        return contents, self.first_passage[contents]

    def _content_mask(self, contents: Integers) -> Mask:
        mask = np.zeros(len(self.first_passage), np.bool_)
        mask[contents] = True
        return mask

    def _with_new_contents(self, connection: apsw.Connection) -> Catalog:
        joined = connection.execute(
            "SELECT group_concat(id), group_concat(first_passage), group_concat(passage_count)"
            " FROM contents WHERE id >= ?",
            (len(self.first_passage),),
        ).get
        ids, firsts, counts = map(integers, joined)
        if not len(ids):
            return self
        first_passage = resized(self.first_passage, ids.max() + 1)
        passage_count = resized(self.passage_count, ids.max() + 1)
        first_passage[ids], passage_count[ids] = firsts, counts
        content_of = resized(self.content_of, max(self.size, (firsts + counts).max())).copy()
        passages = np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)
        content_of[passages] = np.repeat(ids, counts)
        return replace(
            self, content_of=content_of, first_passage=first_passage, passage_count=passage_count
        )


def _relative(lengths: NDArray[np.uint8] | Floats) -> Floats:
    scale = np.count_nonzero(lengths) / max(1.0, float(lengths.sum()))
    return lengths.astype(np.float32) * np.float32(scale)


class IndexSnapshot:
    """The catalog, postings, passages and documents, as one read transaction sees them."""

    def __init__(
        self,
        connection: apsw.Connection,
        catalog: Catalog,
        keywords: KeywordIndex,
        library: Library,
    ) -> None:
        self.connection = connection
        self.catalog = catalog
        self.postings = keywords.postings(connection, catalog.size, catalog.postings_cache)
        self._library = library

    def passage(self, passage_id: int) -> Passage | None:
        return self._library.passages([passage_id]).get(passage_id)

    def read(self, passage_ids: Iterable[int]) -> Iterator[tuple[int, Passage]]:
        """Reads passages in the order given, a few at a time, since most callers stop early."""
        remaining = iter(passage_ids)
        while batch := list(islice(remaining, _BATCH)):
            found = self._library.passages(batch)
            yield from ((passage, found[passage]) for passage in batch if passage in found)

    def passages_where(self, has: Callable[[str], bool]) -> list[int]:
        return self._library.passages_where(has)

    def contents_by_age(self) -> Integers:
        """The content of each document, the newest first."""
        contents = integers(
            self.connection.execute(
                "SELECT group_concat(content_id ORDER BY coalesce(date, modified) DESC)"
                " FROM documents"
            ).get
        )
        return contents[contents < len(self.catalog.first_passage)]

    def years(self) -> Integers:
        """By content id, the year of its own date, or 0."""

        def read() -> Integers:
            contents, dated = self.connection.execute(
                "SELECT group_concat(content_id),"
                " group_concat(coalesce(strftime('%Y', date, 'unixepoch', 'localtime'), 0))"
                " FROM documents WHERE date IS NOT NULL AND content_id < ?",
                (len(self.catalog.first_passage),),
            ).get
            years = np.zeros_like(self.catalog.first_passage)
            years[integers(contents)] = integers(dated)
            return years

        return self.catalog.postings_cache.get(IndexSnapshot.years, read)

    def twins(self, content: int) -> list[int]:
        """Other contents from the same bytes, read another way: `notes.md` and `notes.md.bak`."""
        rows = self.connection.execute(
            "SELECT other.id FROM contents AS one JOIN contents AS other USING (digest, packed)"
            " WHERE one.id = ? AND other.id != one.id AND other.id < ? AND digest != ''",
            (content, len(self.catalog.first_passage)),
        )
        return [twin for (twin,) in rows]

    def documents(self, document_ids: Iterable[int]) -> list[DocumentRow]:
        """One row for each content. Of copies, the shortest path is likely the original."""
        rows = self.connection.execute(
            """
            SELECT content_id, documents.path, iif(titled, title, NULL),
                type, name, modified, digest, date, author, sender, recipients
            FROM documents JOIN contents ON contents.id = content_id
            JOIN sources ON sources.id = source_id
            WHERE documents.id IN (SELECT value FROM json_each(?))
            ORDER BY kind = 'pack', length(documents.path), documents.path, source_id
            """,
            (json.dumps(list(document_ids)),),
        )
        alike: dict[int, dict[str, DocumentRow]] = {}
        for content, path, title, *details in rows:
            type_, source, modified, digest, *stated = details
            title, properties = title or file_name(path), Properties(*stated)
            row = DocumentRow(path, title, type_, source, modified, digest, (), properties)
            alike.setdefault(content, {}).setdefault(path, row)
        return [replace(next(iter(by.values())), copies=tuple(by)[1:]) for by in alike.values()]

    def texts_with(self, stem: str, contents: Mask, count: int) -> Iterator[str]:
        """A sample of those contents' passages with a stem, which shows how they write it."""
        passages = self.postings.first_passages(stem, _SAMPLED_POSITIONS)
        passages = passages[contents[self.catalog.content_of[passages]]]
        for _, passage in self.read(passages[:: 1 + len(passages) // count].tolist()):
            yield f"{passage.title}\n{passage.text}"
