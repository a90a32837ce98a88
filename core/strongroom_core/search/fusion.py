"""Fuses the cosine similarity to a query's vector with the keyword scores."""

from typing import NamedTuple

import numpy as np

from strongroom_core.base.text.languages import ENGLISH, languages_of
from strongroom_core.base.text.scripts import is_latin
from strongroom_core.library.store.arrays import Floats, Integers, Mask, highest, resized
from strongroom_core.library.store.vector_scan import ABSENT
from strongroom_core.search.query import Query, is_name
from strongroom_core.search.query_vector import QueryVector
from strongroom_core.search.terms import QueryTerm

# The words are trusted in full if some passage holds this much of the query. The less any does,
# as when the query is in another language, the more of the score goes to meaning.
TRUSTED_COMPLETENESS = 0.5
SEMANTIC_SHARE, SEMANTIC_SHARE_UNTRUSTED = 0.5, 0.9
# The model does not know a product's terms, so it may lift a passage but not mark down one of the
# best by keyword: similarity counts for at least the keyword score to this power.
PROTECTION_POWER = 4
# Similarity is scaled from the last of this many nearest passages to the first.
DEPTH = 300
# Pseudo-relevance feedback (Rocchio): the query's vector is moved towards the best few passages.
# Each counts by its score to this power, so that a clear winner is not outvoted.
FEEDBACK_PASSAGES, FEEDBACK_POWER = 10, 6
FEEDBACK = 1.5
_TIE_BREAK = 0.02
# Keeps the nearest of passages that are all far off from counting as a perfect match.
_CLEAR_MATCH = 0.15


class FusionWeights(NamedTuple):
    """The share of the score that similarity gets, and whether it alone can make a hit.

    `trust` is that in the keyword scores, from 0 to 1.
    """

    share: float
    alone: bool
    trust: float = 0


MEANING_ALONE = FusionWeights(1, alone=True)


def fusion_weights(
    embedded: QueryVector, query: Query, terms: list[QueryTerm], completeness: float
) -> FusionWeights:
    if embedded.english_only and not all(is_latin(word) for term in terms for word in term.words):
        return FusionWeights(_TIE_BREAK, alone=False)
    # The nearest vector to a part number is that of another part number.
    is_literal = all(is_name(t.text) or t.text.isdigit() or t.is_wildcard for t in query.wanted)
    is_foreign = embedded.english_only and languages_of(query.text)[:1] not in ((), (ENGLISH,))
    trust = 1 if is_literal or is_foreign else min(1, completeness / TRUSTED_COMPLETENESS)
    share = trust * SEMANTIC_SHARE + (1 - trust) * SEMANTIC_SHARE_UNTRUSTED
    return FusionWeights(share, not is_literal, trust)


def fuse_scores(
    by_keyword: Floats, embedded: QueryVector, allowed: Mask, weights: FusionWeights
) -> Floats:
    """Returns hybrid scores from 0 to 1, where 0 is no hit. All arrays are by passage id."""
    cosines = resized(embedded.cosines.result(), len(by_keyword), ABSENT)
    np.putmask(cosines, ~allowed, ABSENT)
    scores = by_keyword * np.float32(1 - weights.share)
    # A passage that has no vector yet, or comes from a pack, must not sink for that.
    unembedded = np.flatnonzero((cosines == ABSENT) & (by_keyword > 0))
    scores[unembedded] = by_keyword[unembedded]
    if weights.alone:
        close = np.flatnonzero(cosines >= embedded.floor)
        scores[close] = np.maximum(scores[close], cosines[close] * np.float32(_TIE_BREAK))
    nearest = highest(cosines, DEPTH, above=ABSENT)
    pool = np.union1d(nearest, highest(by_keyword, DEPTH // 3, above=0))
    pool = pool[(scores[pool] > 0) & (cosines[pool] > ABSENT)]
    if len(pool):
        low = max(0.0, float(cosines[nearest].min()))
        near = _scaled_similarity(cosines[pool], low, embedded)
        if len(nearest) == DEPTH and weights.trust:
            gain = weights.trust * _feedback(embedded, pool, scores[pool] + weights.share * near)
            # Every cosine has risen, so the scale's low end rises by what a poor match gained.
            low += float(np.quantile(gain, 0.3))
            near = _scaled_similarity(cosines[pool] + gain, low, embedded)
        least = weights.trust * by_keyword[pool] ** PROTECTION_POWER
        scores[pool] += weights.share * np.maximum(near, least)
    return scores


def _feedback(embedded: QueryVector, pool: Integers, scores: Floats) -> Floats:
    """The cosine that each passage of the pool gains from the centroid of the best ones."""
    vectors, best = embedded.matrix.vectors(pool), highest(scores, FEEDBACK_PASSAGES, above=0)
    weights = (scores[best] / scores.max()) ** FEEDBACK_POWER
    centre = np.average(vectors[best], axis=0, weights=weights)
    gain: Floats = FEEDBACK * np.einsum("ij,j->i", vectors, centre)
    return gain


def _scaled_similarity(cosines: Floats, low: float, embedded: QueryVector) -> Floats:
    high = max(float(cosines.max()), embedded.floor + _CLEAR_MATCH)
    return np.clip((cosines - low) / max(high - low, 1e-6), 0, 1)
