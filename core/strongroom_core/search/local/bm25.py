"""Scores passages by keyword: BM25 of the passage and of its document, and term proximity."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strongroom_core.library.store.arrays import Floats, Integers, Mask
from strongroom_core.library.store.postings import PASSAGE_SHIFT, POSITION_BITS
from strongroom_core.search.local.lookup import TermMatches, followed_by
from strongroom_core.search.local.named import Named
from strongroom_core.search.local.snapshot import Catalog
from strongroom_core.search.terms import QueryTerm

# For the body, title, heading and parts of names.
COLUMN_WEIGHTS = np.array([1.0, 3.0, 3.0, 0.5], np.float32)
K1 = 1.2
# How much length counts against a passage and against a document: BM25's b.
PASSAGE_B, DOCUMENT_B = 0.6, 0.3
DOCUMENT_SHARE = 0.3
# A pair of the query's words counts as one more term: in a row, and within a few words.
ADJACENT = 0.4
NEAR = 0.2
NEAR_WORDS = 6
RESPELLING_WEIGHT = 0.5
# A coordination bonus for the share of the query's IDF in a passage. Half earns a quarter of this.
COMPLETENESS_WEIGHT = 0.3
# A word of a document's name counts in each of its passages, as much as a word of its title.
NAME_WEIGHT = 0.7
# A word that names a document says little about where in it to look, and is densest on its cover.
NAMING_WEIGHT = 0.1


class KeywordScores(NamedTuple):
    """Scores from 0 to 1 by passage id, and the typed terms that no searched document has.

    `completeness` is the largest share of the query, by IDF, that one passage holds.
    """

    passages: Floats
    absent: list[QueryTerm]
    completeness: float


def score_bm25(
    catalog: Catalog,
    found: dict[QueryTerm, TermMatches],
    named: Named,
    searched: Mask,
    possible: Mask,
) -> KeywordScores:
    """Scores the passages of the `possible` contents, which are among the `searched` ones."""
    scorer = _Bm25Scorer(catalog)
    # A list repeats the start of its entries thousands of times. Each is counted once.
    repeats: dict[tuple[int, bool], list[QueryTerm]] = {}
    for term, each in found.items():
        repeats.setdefault((id(each), term.position is None), []).append(term)
    absent = []
    naming: dict[int, Mask | None] = {}
    for terms in repeats.values():
        each = found[terms[0]]
        # A run of words, as in a script without spaces, is in a name if each of them is.
        in_name = _in_all([named.in_names.get(one) for one in terms[0].words])
        names = naming[id(each)] = _in_all([named.naming.get(one) for one in terms[0].words])
        if terms[0].position is None:
            scorer.add(_frequencies(catalog, each.positions), RESPELLING_WEIGHT * len(terms), names)
        else:
            contents = scorer.add_typed(each, len(terms), _in_any([in_name, names]), names)
            if in_name is None and not searched[contents].any():
                absent.append(terms[0])
    for left, right, distance, times in _adjacent_pairs(found):
        names = _in_any([naming[id(left)], naming[id(right)]])
        in_a_row = followed_by(left.positions, right.positions, distance)
        scorer.add(_frequencies(catalog, in_a_row), ADJACENT * times, names)
        near = _near(left.positions, right.positions)
        scorer.add(_frequencies(catalog, near), NEAR * times, names)
    scores, completeness = scorer.scores(possible)
    return KeywordScores(scores, absent, completeness)


def _in_all(masks: list[Mask | None]) -> Mask | None:
    given = [each for each in masks if each is not None]
    return reduce(np.logical_and, given) if len(given) == len(masks) else None


def _in_any(masks: list[Mask | None]) -> Mask | None:
    given = [each for each in masks if each is not None]
    return reduce(np.logical_or, given) if given else None


class _Frequencies(NamedTuple):
    """How often a term is in each passage and each content that has it."""

    passages: Integers
    in_passages: Floats
    contents: Integers
    in_contents: Floats


class _Bm25Scorer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._passages = np.zeros(catalog.size, np.float32)
        self._contents = np.zeros(len(catalog.first_passage), np.float32)
        self._matched_idf = np.zeros(catalog.size, np.float32)
        self._query_idf = self._absent_idf = 0.0
        # By content, what each of its passages gets for the words that stand for all of it.
        self._throughout = np.zeros_like(self._contents)
        self._idf_throughout = np.zeros_like(self._contents)

    def add_typed(
        self, found: TermMatches, times: int, throughout: Mask | None, names: Mask | None
    ) -> Integers:
        """Adds a term that was typed `times` times, and returns the contents whose text has it.

        It counts in every passage of the contents `throughout`. Some of those it `names`.
        """
        catalog = self._catalog
        term = _frequencies(catalog, found.positions)
        if found.whole_word is not None and len(found.whole_word):
            self.add(term, 0.5 * times, names)
            self.add(_frequencies(catalog, found.whole_word), 0.5 * times, names, idf_of=term)
        else:
            self.add(term, times, names)
        passages, holding = term.passages, len(term.passages)
        if throughout is not None:
            passages = passages[~throughout[catalog.content_of[passages]]]
            holding = len(passages) + int(catalog.passage_count[throughout].sum())
        if holding:
            idf = times * inverse_document_frequency(holding, catalog.passage_total)
            np.add.at(self._matched_idf, passages, np.float32(idf))
            self._query_idf += idf
            if throughout is not None:
                self._throughout[throughout] += NAME_WEIGHT * idf
                self._idf_throughout[throughout] += idf
                idf = times * inverse_document_frequency(
                    int(throughout.sum()), catalog.content_total
                )
                self._contents[throughout] += NAME_WEIGHT * idf
        else:
            self._absent_idf += times * inverse_document_frequency(1, catalog.passage_total)
        return term.contents

    def add(
        self,
        term: _Frequencies,
        weight: float,
        names: Mask | None,
        idf_of: _Frequencies | None = None,
    ) -> None:
        catalog, counted = self._catalog, idf_of or term
        idf = inverse_document_frequency(len(counted.passages), catalog.passage_total)
        lengths = 1 - PASSAGE_B + PASSAGE_B * catalog.passage_lengths.take(term.passages)
        scores = _bm25(term.in_passages, lengths, weight * idf)
        if names is not None:
            scores[names[catalog.content_of[term.passages]]] *= NAMING_WEIGHT
        np.add.at(self._passages, term.passages, scores)
        idf = inverse_document_frequency(len(counted.contents), catalog.content_total)
        lengths = 1 - DOCUMENT_B + DOCUMENT_B * catalog.content_lengths[term.contents]
        self._contents[term.contents] += _bm25(term.in_contents, lengths, weight * idf)

    def scores(self, possible: Mask) -> tuple[Floats, float]:
        catalog, has_score = self._catalog, self._passages > 0
        # A document that is found by its name alone opens at its start.
        has_score[catalog.first_passage[(self._throughout > 0) & (catalog.passage_count > 0)]] = (
            True
        )
        passages = np.flatnonzero(has_score)
        contents = catalog.content_of[passages]
        is_possible = possible[contents]
        if not is_possible.all():
            passages, contents = passages[is_possible], contents[is_possible]
        scores = np.zeros_like(self._passages)
        if not len(passages):
            return scores, 0
        matched_idf = self._matched_idf[passages] + self._idf_throughout[contents]
        scores[passages] = _normalised(
            (1 - DOCUMENT_SHARE)
            * _normalised(self._passages[passages] + self._throughout[contents])
            + DOCUMENT_SHARE * _normalised(self._contents[contents])
            + COMPLETENESS_WEIGHT * (matched_idf / (self._query_idf or 1)) ** 2
        )
        return scores, float(matched_idf.max()) / (self._query_idf + self._absent_idf or 1)


def _adjacent_pairs(
    found: dict[QueryTerm, TermMatches],
) -> Iterator[tuple[TermMatches, TermMatches, int, int]]:
    """Yields each two adjacent terms' matches, their distance, and how often they are typed."""
    placed = {term.position: each for term, each in found.items() if term.position is not None}
    by_id = {id(each): each for each in placed.values()}
    pairs = Counter((id(placed[a]), id(placed[b]), b - a) for a, b in pairwise(sorted(placed)))
    for (first, second, distance), times in pairs.items():
        left, right = by_id[first], by_id[second]
        if left.detailed and right.detailed and left is not right:
            yield left, right, distance, times


def _near(left: Integers, right: Integers) -> Integers:
    few, many = sorted((left, right), key=len)
    nearest = many.take(many.searchsorted(few - NEAR_WORDS), mode="clip")
    kept: Integers = few[np.abs(nearest - few) <= NEAR_WORDS]
    return kept


def _frequencies(catalog: Catalog, positions: Integers) -> _Frequencies:
    weights = COLUMN_WEIGHTS.take(positions >> POSITION_BITS & 3)
    passages, counts = _sums(positions >> PASSAGE_SHIFT, weights)
    return _Frequencies(passages, counts, *_sums(catalog.content_of.take(passages), counts))


def _sums(keys: Integers, values: Floats) -> tuple[Integers, Floats]:
    """Each run of equal keys, with the sum of its values."""
    is_end = np.ones(len(keys), np.bool_)
    is_end[:-1] = keys[1:] != keys[:-1]
    if is_end.all():
        return keys, values
    ends = np.flatnonzero(is_end)
    # Runs are short, and `reduceat` pays for each.
    totals = values.cumsum(dtype=np.float64).take(ends)
    return keys.take(ends), np.diff(totals, prepend=0).astype(np.float32)


def inverse_document_frequency(holding: int, total: int) -> float:
    return math.log(1 + (max(0, total - holding) + 0.5) / (holding + 0.5))


def _bm25(counts: Floats, lengths: Floats, weight: float) -> Floats:
    scores: Floats = weight * counts / (counts + K1 * lengths)
    return scores


def _normalised(values: NDArray[np.floating]) -> NDArray[np.floating]:
    scaled: NDArray[np.floating] = values / values.max()
    return scaled
