"""Scores the cluster's candidates at the desk, by the recipe of the local backend."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from strongroom_core.base.errors import StrongroomError
from strongroom_core.cluster.pool import PooledPassage
from strongroom_core.cluster.published import PublishedSource
from strongroom_core.library.store.arrays import Floats
from strongroom_core.library.store.vector_scan import Matrix
from strongroom_core.models.embedding.embedders import Embedders
from strongroom_core.search.backend import SearchRequest
from strongroom_core.search.definitions import definition_fit
from strongroom_core.search.fusion import MEANING_ALONE, fuse_scores, fusion_weights
from strongroom_core.search.literals import exact_strings
from strongroom_core.search.local.bm25 import COMPLETENESS_WEIGHT, DOCUMENT_SHARE
from strongroom_core.search.query_vector import EmbedderFailedError, QueryEmbedder
from strongroom_core.search.results import Mode
from strongroom_core.search.terms import query_terms

_ONLY_ORDERED = "In the site library, meaning only orders the passages that have one of the words."


@dataclass
class Rescorer:
    _embedders: Embedders
    _queries: QueryEmbedder = field(default_factory=QueryEmbedder)

    def warm(self) -> None:
        if (embedder := self._embedders.current()) and embedder.is_local:
            with suppress(StrongroomError):
                embedder.embed_query("search")

    def rescore(
        self,
        pool: Sequence[PooledPassage],
        request: SearchRequest,
        idfs: Mapping[int, float],
        sources: Sequence[PublishedSource],
    ) -> tuple[Mode, list[str]]:
        """Sets each one's `score`. Returns the mode that really ran, and notes on that."""
        mode: Mode = "keyword"
        notes: list[str] = []
        if not pool:
            return request.mode, notes
        held = np.array([sum(idfs.get(term, 0) for term in each.terms) for each in pool], float)
        held /= sum(idfs.values()) or 1
        scores = _normalised(
            (1 - DOCUMENT_SHARE) * _normalised([each.by_keyword for each in pool])
            + DOCUMENT_SHARE * _normalised([each.document_score for each in pool])
            + COMPLETENESS_WEIGHT * held**2
        )
        if request.mode != "keyword" and request.query.wanted:
            fused = self._with_meaning(pool, scores, request, float(held.max()), sources, notes)
            scores, mode = (scores, mode) if fused is None else (fused, request.mode)
        literals = exact_strings(request.query) if mode != "semantic" else []
        for each, score in zip(pool, scores.tolist(), strict=True):
            each.score = score
            for literal in literals:
                fit = definition_fit(literal.symbol, each.passage) if literal.symbol else 0
                each.score += (
                    literal.boost_of_definition(fit) if fit else literal.boost_in(each.passage)
                )
        return mode, notes

    def _with_meaning(
        self,
        pool: Sequence[PooledPassage],
        scores: Floats,
        request: SearchRequest,
        completeness: float,
        sources: Sequence[PublishedSource],
        notes: list[str],
    ) -> Floats | None:
        made_with = {source.index: source.parts[0].embedder or "" for source in sources}
        embedder = self._embedders.first_of(made_with.get(each.index, "") for each in pool)
        fitting = {
            index for index, name in made_with.items() if embedder and name == embedder.identity
        }
        if others := sorted({each.file.source for each in pool if each.index not in fitting}):
            why = self._embedders.why_not() or "Its vectors, if any, are another embedder's."
            notes.append(f"Searched by keyword only: {', '.join(others)}. {why}")
        vectors = [each.vector if each.index in fitting else b"" for each in pool]
        if embedder is None or not any(vectors):
            return None
        query = request.query
        try:
            embedded = self._queries.compare(embedder, query.text, Matrix.of(vectors))
        except EmbedderFailedError as error:
            notes.append(f"Searched by keyword only. {error}")
            return None
        weights = fusion_weights(embedded, query, query_terms(query), completeness)
        if request.mode == "semantic":
            weights = MEANING_ALONE
            notes.append(_ONLY_ORDERED)
        return fuse_scores(scores, embedded, np.ones(len(pool), np.bool_), weights)


def _normalised(values: "Sequence[float] | Floats") -> Floats:
    array = np.asarray(values, np.float32)
    scaled: Floats = array / (array.max() or 1)
    return scaled
