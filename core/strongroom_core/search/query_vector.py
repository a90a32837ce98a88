"""Embeds a query with the model that made the library's vectors."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.store.arrays import Floats
from strongroom_core.library.store.vector_scan import Matrix
from strongroom_core.library.store.vectors import VectorIndex
from strongroom_core.models.embedding.embedder import Embedder
from strongroom_core.models.embedding.embedders import Embedders

# A passage with none of the query's words must be this far along the way from unrelated text
# to the very same text. Models differ in where that way starts, so it is measured.
NEAR_ENOUGH = 0.2
# Among more passages, one comes that near by chance. This is added for each tenfold.
NEARER_BY_CHANCE = 0.04
# An endpoint that is slow to fail is left alone for a while, or every keystroke would wait.
_SLOW_SECONDS, _BACKOFF_SECONDS = 2, 60
# Nobody who is typing should wait for this many vectors to be read.
SLOW_TO_LOAD = 200_000
# Someone is waiting for the query's vector, and one of more text than this says little.
QUERY_CHARS = 2000
_NONE_YET = "No passage has its vector yet."
_OF_ANOTHER = (
    "The library's vectors were made by another embedder. `strongroom refresh` makes them again."
)
_UNRELATED = (
    "The orchestra rehearsed the second movement twice.",
    "Knead the dough and leave it to rise overnight.",
    "Interest on the loan is payable each quarter.",
    "Glaciers carved these valleys during the ice age.",
    "The compiler rejects a variable that was never declared.",
)


class NoVectorsError(StrongroomError):
    """The library has no vectors that the current embedder could search."""


class EmbedderFailedError(StrongroomError):
    """The embedder is the right one, but gave no usable vector."""


@dataclass(frozen=True)
class QueryVector:
    """An embedded query. `floor` is the least cosine that makes a hit with no keyword.

    Its `cosines`, by passage id, are computed on another thread while the words are looked up.
    """

    matrix: Matrix
    cosines: Future[Floats]
    floor: float
    english_only: bool


class SemanticSearch:
    def __init__(self, vectors: VectorIndex, embedders: Embedders) -> None:
        self._vectors = vectors
        self._embedders = embedders
        self._queries = QueryEmbedder()
        self.is_loading = False

    def warm(self) -> None:
        self.is_loading = sum(self._vectors.searchable().values()) > SLOW_TO_LOAD
        try:
            with suppress(NoVectorsError, EmbedderFailedError):
                self.embed("search")
        finally:
            self.is_loading = False

    def embed(self, text: str) -> QueryVector:
        stored = self._vectors.searchable()
        embedder = self._embedders.first_of(stored)
        if embedder is None:
            raise NoVectorsError(
                self._embedders.why_not() or (_OF_ANOTHER if stored else _NONE_YET)
            )
        return self._queries.compare(embedder, text, self._vectors.matrix(embedder.identity))


class QueryEmbedder:
    def __init__(self) -> None:
        self._unrelated: dict[str, float] = {}
        self._backoff = 0.0, ""

    def compare(self, embedder: Embedder, text: str, matrix: Matrix) -> QueryVector:
        vector, unrelated = self._call_embedder(embedder, text[:QUERY_CHARS])
        if not len(matrix.scales):
            raise NoVectorsError(_NONE_YET)
        if len(vector) != matrix.dimensions:
            raise EmbedderFailedError("The embedder's vectors differ in size from the library's.")
        way = NEAR_ENOUGH + NEARER_BY_CHANCE * math.log10(len(matrix.scales))
        floor = unrelated + way * (1 - unrelated)
        scan = ThreadPoolExecutor(1, "vector scan")
        cosines = scan.submit(matrix.similarities, vector)
        scan.shutdown(wait=False)
        return QueryVector(matrix, cosines, floor, english_only=embedder.languages == ("en",))

    def _call_embedder(self, embedder: Embedder, text: str) -> tuple[Floats, float]:
        started = time.monotonic()
        until, message = self._backoff
        if started < until:
            raise EmbedderFailedError(message)
        try:
            return embedder.embed_query(text), self._unrelated_cosine(embedder)
        except StrongroomError as error:
            message = f"The embedder failed: {error}"
            if time.monotonic() - started > _SLOW_SECONDS:
                self._backoff = time.monotonic() + _BACKOFF_SECONDS, message
            raise EmbedderFailedError(message) from error

    def _unrelated_cosine(self, embedder: Embedder) -> float:
        if embedder.identity not in self._unrelated:
            vectors = embedder.embed_passages(_UNRELATED)
            cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
            self._unrelated[embedder.identity] = float(cosines.mean())
        return self._unrelated[embedder.identity]
