"""Scores passages and whole documents by their words: BM25, with a lift for words that are near."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from strongroom_core.index.arrays import Floats, Integers, Mask
from strongroom_core.index.postings import PASSAGE_SHIFT, POSITION_BITS
from strongroom_core.search.catalog import Catalog
from strongroom_core.search.lookup import Found, followed_by
from strongroom_core.search.query_terms import Term

# For the body, title, heading and parts of names.
COLUMN_WEIGHTS = np.array([1.0, 3.0, 3.0, 0.5], np.float32)
K1, B = 1.2, 0.75
DOCUMENT_K1, DOCUMENT_B = 2.0, 0.75
NEXT_WEIGHT = 0.2
NEAR_WEIGHT = 0.1
NEAR_WORDS = 6
RESPELT_WEIGHT = 0.5
DOC_PAIR = 1.0
DOC_COL = np.array([1.0, 1.0, 1.0, 0.5], np.float32)
DOC_TITLE = 3.0
COVER = 0.0
IDFMIX = 0.0


@dataclass
class KeywordScores:
    """By passage id and by content id. `absent` are typed terms that nothing searched holds."""

    passages: Floats
    contents: Floats
    absent: list[Term]
    cover: Floats


def score_keywords(catalog: Catalog, found: dict[Term, Found], searched: Mask) -> KeywordScores:
    scorer = _Scorer(catalog)
    absent = []
    cover = np.zeros(catalog.size, np.float32)
    total = 0.0
    for term, (places, _) in found.items():
        passages, contents, idf = scorer.add(places, RESPELT_WEIGHT if term.position is None else 1)
        if term.position is not None and len(passages):
            cover[passages] += idf
            total += idf
        if term.position is not None and not searched[contents].any():
            absent.append(term)
    for left, right, distance in _neighbours(found):
        scorer.add(followed_by(left, right, distance), NEXT_WEIGHT, DOC_PAIR)
        scorer.add(_near(left, right), NEAR_WEIGHT, DOC_PAIR)
    return KeywordScores(scorer.passages, scorer.contents, absent, cover / (total or 1))


def _neighbours(found: dict[Term, Found]) -> Iterator[tuple[Integers, Integers, int]]:
    placed = {term.position: each for term, each in found.items() if term.position is not None}
    for first, second in pairwise(sorted(placed)):
        left, right = placed[first], placed[second]
        if left.detailed and right.detailed and left is not right:
            yield left.places, right.places, second - first


def _near(left: Integers, right: Integers) -> Integers:
    few, many = sorted((left, right), key=len)
    nearest = many.take(many.searchsorted(few - NEAR_WORDS), mode="clip")
    kept: Integers = few[np.abs(nearest - few) <= NEAR_WORDS]
    return kept


class _Scorer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.passages = np.zeros(catalog.size, np.float32)
        self.contents = np.zeros(len(catalog.first_passage), np.float32)

    def add(self, places, weight, docw=1.0):
        catalog = self._catalog
        if not len(places):
            return places, places, 0
        columns = places >> POSITION_BITS & 3
        passages, counts = _sums(places >> PASSAGE_SHIFT, COLUMN_WEIGHTS[columns])
        dc = DOC_COL[columns]
        contents, totals = _sums(catalog.content_of[places >> PASSAGE_SHIFT], dc)
        if DOC_TITLE:
            _, t = _sums(
                catalog.content_of[places >> PASSAGE_SHIFT], (columns == 1).astype(np.float32)
            )
            totals = totals + DOC_TITLE * t / np.maximum(1, catalog.passage_count[contents])
        idf = _rarity(len(passages), catalog.passage_total)
        didf = _rarity(len(contents), catalog.content_total)
        idf = (1 - IDFMIX) * idf + IDFMIX * didf
        lengths = catalog.passage_lengths[passages] * np.float32(
            catalog.passage_total / catalog.total_length
        )
        self.passages[passages] += weight * idf * _saturated(counts, lengths, K1, B)
        lengths = catalog.content_lengths[contents] * (catalog.content_total / catalog.total_length)
        self.contents[contents] += (
            docw * weight * didf * _saturated(totals, lengths, DOCUMENT_K1, DOCUMENT_B)
        )
        return passages, contents, idf


def _sums(keys, values):
    """Each run of equal keys, with the sum of its values."""
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return keys[starts], np.add.reduceat(values, starts)


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (max(0, total - holding) + 0.5) / (holding + 0.5))


def _saturated(counts, lengths, k1, b):
    return counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths))
