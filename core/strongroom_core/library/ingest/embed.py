"""Embeds the passages that lack vectors, on every idle core, and records those refused."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.pool import Pool, usable_cores
from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.events import Events, Notice, Progress
from strongroom_core.base.text.wording import counted
from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.models.embedding.embedder import Embedder, TextsRefusedError, Vectors
from strongroom_core.models.embedding.embedders import Embedders

_STATE = "refused passages"
_MAX_NAMED = 5
_BATCH_PASSAGES = 32
# Each change of generation makes search reload what it keeps in memory.
_CHANGE_SECONDS = 10


class Unembedded:
    """The record of the passages that an embedder refused.

    `contents.embedded` stops at a content's first refused passage, though later ones have
    their vectors. So it is tried again from there, and a pack gets an unbroken run of vectors.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def counts(self, identity: str | None) -> dict[int, int]:
        """How many passages that embedder refused, by content. It has embedded all their others."""
        stored = json.loads(self._corpus.get_state(_STATE) or "{}").get(identity, {})
        return {int(content_id): count for content_id, count in stored.items()}

    def record(self, identity: str, counts: Mapping[int, int]) -> None:
        """Adds to what is recorded, and drops the contents that are complete or gone."""
        merged = {**self.counts(identity), **counts}
        rows = self._corpus.db.rows(
            """SELECT id FROM contents
            WHERE embedded < passage_count AND id IN (SELECT value FROM json_each(?))""",
            (json.dumps(list(merged)),),
        )
        kept = {content_id: merged[content_id] for (content_id,) in rows}
        self._corpus.set_state(_STATE, json.dumps({identity: kept}))

    def totals(self, identity: str | None) -> tuple[int, int]:
        """The refused passages, and those with a vector that `contents.embedded` leaves out."""
        rows = self._rows(identity)
        return sum(row[1] for row in rows), sum(row[2] for row in rows)

    def sentence(self, identity: str | None) -> str:
        """A sentence that names the documents with refused passages, or "" if there are none."""
        rows = self._rows(identity)
        if not rows:
            return ""
        paths = ", ".join(path for path, _, _ in rows[:_MAX_NAMED])
        if len(rows) > _MAX_NAMED:
            paths += f" and {counted(len(rows) - _MAX_NAMED, 'more document')}"
        refused = counted(sum(row[1] for row in rows), "passage")
        return f"The embedder refused {refused}, which only keywords can find, in {paths}."

    def _rows(self, identity: str | None) -> list[tuple[str, int, int]]:
        return self._corpus.db.rows(
            """SELECT min(documents.path), min(value, passage_count - embedded),
                max(0, passage_count - embedded - value)
            FROM json_each(?) CROSS JOIN contents ON contents.id = CAST(key AS INTEGER)
            JOIN documents ON content_id = contents.id JOIN sources ON sources.id = source_id
            WHERE embedded < passage_count AND kind != 'help' GROUP BY contents.id ORDER BY 1""",
            (json.dumps(self.counts(identity)),),
        )


def has_vectors_of(corpus: Corpus, identity: str, dimensions: int) -> bool:
    return (corpus.vectors.identity(), corpus.get_state("dimensions")) == (identity, dimensions)


def reset_vectors(corpus: Corpus, identity: str, dimensions: int, keep: bool = False) -> None:
    """Makes way for that embedder's vectors. With `keep`, those there now stay as the former."""
    vectors = corpus.vectors
    with corpus.change() as connection:
        former = vectors.former_identity()
        if former == identity:
            vectors.swap_with_former(connection)
            vectors.drop_former(connection)
        elif keep and vectors.count() > vectors.searchable().get(former or "", 0):
            vectors.swap_with_former(connection)
        if former != identity or vectors.dimensions() != dimensions:
            vectors.reset(connection, identity)
        connection.execute("UPDATE contents SET embedded = 0 WHERE embedded")
        corpus.set_state("dimensions", dimensions)
        corpus.set_state(_STATE, None)


class _PassageRange(NamedTuple):
    """Consecutive passages of one content. `reached` of its passages are done after it."""

    content_id: int
    title: str
    first: int
    size: int
    reached: int
    is_last: bool


class _Batch(NamedTuple):
    number: int
    ranges: list[_PassageRange]


class _BatchVectors(NamedTuple):
    """A batch's result. The `refused` passages got no vector, for the embedder's `reason`."""

    ids: list[int]
    vectors: "Vectors | None"
    refused: frozenset[int] = frozenset()
    reason: str = ""


class _EmbedderFailed(Exception):
    """An error of the embedder, as opposed to one of the database."""


class _SettingsChanged(Exception):
    """The settings no longer name the embedder that the job began with."""


class _StartedOver(Exception):
    """The index held another embedder's vectors, and has made way."""


@dataclass
class EmbedJob:
    """Gives vectors to the passages that lack them."""

    _corpus: Corpus
    _embedders: Embedders
    _events: Events
    # Refused passages get another try from each run of the program, not at every change.
    _tried: set[int] = field(default_factory=set)

    def run(self, sources: list[SourceRow], cancel: CancelToken) -> None:
        """Embeds these sources' passages.

        A failing embedder is recorded and announced, not raised: keywords still work.
        """
        embedder = self._embedders.current()
        if embedder is None:
            return
        failure = None
        try:
            try:
                self._fill(embedder, sources, cancel)
            except _StartedOver:
                self._fill(embedder, sources, cancel)
        except _StartedOver:
            failure = "Its vectors keep changing in length."
        except _EmbedderFailed as error:
            failure = str(error)
        except _SettingsChanged:
            return
        if not failure:
            self._drop_former_if_whole(embedder.identity)
        failure = failure and f"The embedder ({embedder.identity}) failed. {failure}"
        if failure != self._corpus.get_state("embedder failure"):
            with self._corpus.change():
                self._corpus.set_state("embedder failure", failure)
            if failure:
                self._events.publish(Notice("Search by meaning is not up to date", failure, True))

    def _drop_former_if_whole(self, identity: str) -> None:
        vectors = self._corpus.vectors
        if vectors.former_identity() is None or vectors.identity() != identity:
            return
        refused = json.dumps(list(Unembedded(self._corpus).counts(identity)))
        if not self._corpus.db.value(
            """SELECT 1 FROM contents JOIN documents ON content_id = contents.id
            JOIN sources ON sources.id = source_id
            WHERE embedded < passage_count AND coalesce(embedder, ?1) = ?1 AND kind != 'help'
                AND contents.id NOT IN (SELECT value FROM json_each(?2))""",
            (identity, refused),
        ):
            with self._corpus.change() as connection:
                vectors.drop_former(connection)

    def _fill(self, embedder: Embedder, sources: list[SourceRow], cancel: CancelToken) -> None:
        # Another embedder's vectors make way only once this one has shown that it works.
        done_column = "embedded" if self._corpus.vectors.identity() == embedder.identity else "0"
        ids = ",".join(str(s.id) for s in sources if s.embedder in (None, embedder.identity))
        unembedded = Unembedded(self._corpus)
        known = unembedded.counts(embedder.identity)
        tried = ",".join(map(str, self._tried & known.keys()))
        wanting = f"""FROM contents WHERE {done_column} < passage_count AND id NOT IN ({tried})
            AND EXISTS(
            SELECT 1 FROM documents WHERE content_id = contents.id AND +source_id IN ({ids}))"""
        total = self._corpus.db.value(f"SELECT sum(passage_count - {done_column}) {wanting}")
        if not total:
            return
        subject = sources[0].name if len(sources) == 1 else ""
        other = self._embedders.first_of(
            {self._corpus.vectors.identity() or ""} - {embedder.identity}
        )
        writer = _VectorWriter(self._corpus, embedder.identity, keeps_former=other is not None)

        def store(results: list[tuple[_Batch, _BatchVectors]]) -> None:
            writer.store(results)
            self._events.publish(
                Progress("embedding", subject, writer.done, max(writer.done, total))
            )
            if (now := self._embedders.current()) is None or now.identity != embedder.identity:
                raise _SettingsChanged

        size = min(usable_cores(), 1 + total // (4 * _BATCH_PASSAGES)) if embedder.is_local else 2
        pool: Pool[_Batch, _BatchVectors] = Pool(
            lambda worker, batch: [self._embed(embedder, worker, batch)], size, low_priority=True
        )
        self._events.publish(Progress("embedding", subject, 0, total))
        try:
            pool.run(self._batches(done_column, wanting), store, cancel)
        finally:
            self._events.publish(Progress("embedding", subject, writer.done, total, finished=True))
            self._tried.update(writer.refused)
            if writer.done:
                self._corpus.count_change()
        has_new_refusals = not writer.refused.items() <= known.items()
        if has_new_refusals and (sentence := unembedded.sentence(embedder.identity)):
            text = f"{sentence} {writer.reason}"
            self._events.publish(Notice("Search by meaning leaves out some passages", text, True))

    def _batches(self, done_column: str, wanting: str) -> Iterator[_Batch]:
        query = f"""SELECT id, title, first_passage, {done_column}, passage_count {wanting}
            AND id > ? ORDER BY id LIMIT 100"""
        number = last_id = size = 0
        ranges: list[_PassageRange] = []
        while rows := self._corpus.db.rows(query, (last_id,)):
            for content_id, title, first, done, count in rows:
                while done < count:
                    taken = min(count - done, _BATCH_PASSAGES - size)
                    start, done, size = first + done, done + taken, size + taken
                    ranges.append(
                        _PassageRange(content_id, title, start, taken, done, done == count)
                    )
                    if size == _BATCH_PASSAGES:
                        yield _Batch(number, ranges)
                        number, ranges, size = number + 1, [], 0
            last_id = rows[-1][0]
        if ranges:
            yield _Batch(number, ranges)

    def _embed(self, embedder: Embedder, worker: Worker, batch: _Batch) -> _BatchVectors:
        import numpy as np

        texts = {
            passage.id: embedded_text(
                part.title, passage.heading, passage.text, passage.table_header
            )
            for part in batch.ranges
            for passage in self._corpus.documents.passage_range(part.first, part.size)
        }
        if self._corpus.vectors.identity() == embedder.identity:
            for inherited in self._corpus.vectors.quantised(texts):
                del texts[inherited]
        if not texts:
            return _BatchVectors([], None)
        try:
            vectors = embedder.embed_passages(list(texts.values()), worker)
        except TextsRefusedError as error:
            ids = list(texts)
            kept = [ids[index] for index in error.vectors]
            rows = np.stack(list(error.vectors.values())) if kept else None
            return _BatchVectors(kept, rows, frozenset(ids).difference(kept), str(error))
        except StrongroomError as error:
            raise _EmbedderFailed(str(error)) from error
        return _BatchVectors(list(texts), vectors)


class _VectorWriter:
    """Stores batches in order, because `embedded` counts from a content's first passage.

    `refused` counts the refused passages of each content that has been gone through to its end.
    """

    def __init__(self, corpus: Corpus, identity: str, keeps_former: bool) -> None:
        self._keeps_former = keeps_former
        self.done = 0
        self.refused: dict[int, int] = {}
        self.reason = ""
        self._refused_so_far: Counter[int] = Counter()
        self._corpus = corpus
        self._identity = identity
        self._out_of_order: dict[int, tuple[_Batch, _BatchVectors]] = {}
        self._next = 0
        self._last_change_at = 0.0

    def store(self, results: list[tuple[_Batch, _BatchVectors]]) -> None:
        for batch, embedded in results:
            self._out_of_order[batch.number] = (batch, embedded)
            if embedded.vectors is not None:
                self._require_dimensions(embedded.vectors.shape[1])
        with self._corpus.db.write() as connection:
            while self._next in self._out_of_order:
                batch, embedded = self._out_of_order.pop(self._next)
                if embedded.vectors is not None:
                    self._corpus.vectors.add(connection, embedded.ids, embedded.vectors)
                connection.executemany(
                    "UPDATE contents SET embedded = max(embedded, ?) WHERE id = ?",
                    [
                        (self._count_refusals(part, embedded.refused), part.content_id)
                        for part in batch.ranges
                    ],
                )
                self.reason = self.reason or embedded.reason
                self._next += 1
                self.done += sum(part.size for part in batch.ranges)
            if self.refused:
                Unembedded(self._corpus).record(self._identity, self.refused)
        if time.monotonic() - self._last_change_at > _CHANGE_SECONDS:
            self._last_change_at = time.monotonic()
            self._corpus.count_change()

    def _count_refusals(self, part: _PassageRange, refused: frozenset[int]) -> int:
        """Counts the range's refusals. Returns how far its content's vectors now reach unbroken."""
        passages = range(part.first, part.first + part.size)
        gaps = [passage for passage in passages if passage in refused]
        earlier = self._refused_so_far[part.content_id]
        if gaps:
            self._refused_so_far[part.content_id] += len(gaps)
        if part.is_last and (earlier or gaps):
            self.refused[part.content_id] = earlier + len(gaps)
        if earlier:
            return 0
        return part.reached - (passages.stop - gaps[0] if gaps else 0)

    def _require_dimensions(self, dimensions: int) -> None:
        if not has_vectors_of(self._corpus, self._identity, dimensions):
            had_vectors = self._corpus.vectors.count() > 0
            reset_vectors(self._corpus, self._identity, dimensions, self._keeps_former)
            if had_vectors:
                raise _StartedOver
