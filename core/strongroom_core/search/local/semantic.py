"""Fuses the cosine similarity to a query's vector with the keyword scores."""

from typing import NamedTuple

import numpy as np

from strongroom_core.base.text.scripts import is_latin
from strongroom_core.library.store.arrays import Floats, Integers, Mask, highest, resized
from strongroom_core.library.store.vector_scan import ABSENT
from strongroom_core.search.local.query_vector import QueryVector
from strongroom_core.search.query import Query, is_name
from strongroom_core.search.terms import QueryTerm

SEMANTIC_SHARE = 0.45
# Similarity is scaled from the last of this many nearest passages to the first.
DEPTH = 300
# The query's vector is moved towards the best few passages, which finds more like them.
FEEDBACK_PASSAGES = 3
FEEDBACK = 1.5
_TIE_BREAK = 0.02
# Keeps the nearest of passages that are all far off from counting as a perfect match.
_CLEAR_MATCH = 0.15


class FusionWeights(NamedTuple):
    """The share of the score that similarity gets, and whether it alone can make a hit."""

    share: float
    alone: bool


def fusion_weights(embedded: QueryVector, query: Query, terms: list[QueryTerm]) -> FusionWeights:
    if embedded.english_only and not all(is_latin(word) for term in terms for word in term.words):
        return FusionWeights(_TIE_BREAK, alone=False)
    # The nearest vector to a part number is that of another part number.
    is_literal = all(is_name(t.text) or t.text.isdigit() or t.is_wildcard for t in query.wanted)
    return FusionWeights(SEMANTIC_SHARE, alone=not is_literal)


def fuse_scores(
    by_keyword: Floats, embedded: QueryVector, allowed: Mask, weights: FusionWeights
) -> Floats:
    """Returns hybrid scores from 0 to 1, where 0 is no hit. All arrays are by passage id."""
    cosines = resized(embedded.matrix.similarities(embedded.vector), len(by_keyword), ABSENT)
    np.putmask(cosines, ~allowed, ABSENT)
    scores = by_keyword * np.float32(1 - weights.share)
    # A passage that has no vector yet, or comes from a pack, must not sink for that.
    unembedded = np.flatnonzero((cosines == ABSENT) & (by_keyword > 0))
    scores[unembedded] = by_keyword[unembedded]
    if weights.alone:
        close = np.flatnonzero(cosines >= embedded.floor)
        scores[close] += cosines[close] * np.float32(_TIE_BREAK)
    nearest = highest(cosines, DEPTH, above=ABSENT)
    pool = np.union1d(nearest, highest(by_keyword, DEPTH // 3, above=0))
    pool = pool[(scores[pool] > 0) & (cosines[pool] > ABSENT)]
    if len(pool):
        low = max(0.0, float(cosines[nearest].min()))
        near = _scaled_similarity(cosines[pool], low, embedded)
        if len(nearest) == DEPTH:
            first_scores = scores[pool] + weights.share * near
            near = _with_feedback(embedded, pool, cosines[pool], first_scores, low)
        scores[pool] += weights.share * near
    return scores


def _with_feedback(
    embedded: QueryVector, pool: Integers, cosines: Floats, scores: Floats, low: float
) -> Floats:
    vectors = embedded.matrix.vectors(pool)
    best = vectors[highest(scores, FEEDBACK_PASSAGES, above=0)].mean(axis=0)
    feedback = FEEDBACK * np.einsum("ij,j->i", vectors, best)
    # Every cosine has risen, so the low end of the scale rises by what a poor match gained.
    return _scaled_similarity(cosines + feedback, low + float(np.quantile(feedback, 0.3)), embedded)


def _scaled_similarity(cosines: Floats, low: float, embedded: QueryVector) -> Floats:
    high = max(float(cosines.max()), embedded.floor + _CLEAR_MATCH)
    return np.clip((cosines - low) / max(high - low, 1e-6), 0, 1)
