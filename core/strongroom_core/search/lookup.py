"""Finds the places of a query's terms, reading no more of the index than a search can afford."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from strongroom_core.index.arrays import Integers, Mask
from strongroom_core.index.postings import PASSAGE_SHIFT, POSITION_BITS, TITLE, phrase
from strongroom_core.index.stems import stem
from strongroom_core.index.terms import fold
from strongroom_core.search.corpus import Corpus
from strongroom_core.search.language import ENDINGS, inflected_start, other_forms
from strongroom_core.search.query_terms import Term

# Both count passages, summed over the terms from the rarest up. Past the first, a term's
# repeats and neighbours are not read; past the second, the term is left out.
DETAILED_BUDGET = 250_000
TOTAL_BUDGET = 700_000
PREFIX_PLACES = 300_000
# A shorter stem than this is often another word: `pre` has nothing to do with `pres*`.
_TRUSTED_STEM = 5


class Found(NamedTuple):
    """Without `detailed`, there is one place for each passage and its position means nothing."""

    places: Integers
    detailed: bool = True


def look_up(corpus: Corpus, terms: Sequence[Term], contents: Mask) -> dict[Term, Found]:
    """`contents` are those being searched. A term that was left out has no entry."""
    counts = _counts(corpus, terms)
    reader = _Reader(corpus, contents)
    found: dict[Term, Found] = {}
    spent = 0
    for term in sorted(terms, key=lambda term: counts.get(term.words, 0)):
        count = counts.pop(term.words, 0)
        same = next(
            (found[t] for t in found if (t.words, t.prefix) == (term.words, term.prefix)), None
        )
        if same:
            found[term] = same
        elif spent + count <= DETAILED_BUDGET:
            found[term] = Found(reader.places(term))
        elif spent + count <= TOTAL_BUDGET or not spent:
            found[term] = Found(reader.one_place_each(term, with_titles=not spent), detailed=False)
        else:
            counts[term.words] = count
        spent += count
    return found


def expression_for(word: str) -> str:
    """An FTS5 expression for a word in all its forms."""
    if start := inflected_start(word):
        return f"{phrase([start])} *"
    return " OR ".join(phrase([form]) for form in [word, *other_forms(word)])


def shorter_stems(corpus: Corpus, start: str) -> dict[str, str]:
    """Stems of words that begin with `start` but are filed under less, each with such a word.

    `configurat*` must find "configuration", whose stem is `configur`.
    """
    words = {stem(start + ending): start + ending for ending in sorted(ENDINGS)}
    shorter = corpus.postings.known(each for each in words if not each.startswith(start))
    return {each: words[each] for each in shorter}


def followed_by(places: Integers, following: Integers, distance: int) -> Integers:
    """Those of `places` that have one of `following` exactly `distance` words later."""
    if len(places) > len(following):
        return followed_by(following, places, -distance) - distance
    wanted = places + distance
    kept: Integers = places[following.take(following.searchsorted(wanted), mode="clip") == wanted]
    return kept


def _counts(corpus: Corpus, terms: Sequence[Term]) -> dict[tuple[str, ...], int]:
    distinct = {term.words for term in terms}
    if corpus.catalog.passage_total * sum(map(len, distinct)) <= DETAILED_BUDGET:
        return {}
    return {words: sum(map(corpus.postings.rough_count, words)) for words in distinct}


class _Reader:
    def __init__(self, corpus: Corpus, contents: Mask) -> None:
        self._corpus = corpus
        self._contents = contents
        self._stems: dict[str, Integers] = {}

    def places(self, term: Term) -> Integers:
        first, *rest = term.words
        if term.prefix:
            return self._starting_with(first)
        if not rest:
            return self._forms(first)
        places = self._stem(stem(first))
        for distance, word in enumerate(rest, 1):
            if len(places):
                places = followed_by(places, self._stem(stem(word)), distance)
        return places

    def one_place_each(self, term: Term, with_titles: bool) -> Integers:
        postings = self._corpus.postings
        passages = postings.matching(phrase(term.words))
        places = passages << PASSAGE_SHIFT
        if with_titles:
            titled = postings.matching(f"{{t h}}: {phrase(term.words)}")
            places[passages.searchsorted(titled)] |= TITLE << POSITION_BITS
        return places

    def _forms(self, word: str) -> Integers:
        if start := inflected_start(word):
            return self._corpus.postings.places_from(start, PREFIX_PLACES)
        return self._merged({stem(word), *other_forms(word)})

    def _starting_with(self, start: str) -> Integers:
        longer = self._corpus.postings.places_from(inflected_start(start) or start, PREFIX_PLACES)
        stems = {each for each in shorter_stems(self._corpus, start) if self._begins(each, start)}
        stems.update(form for form in other_forms(start) if not form.startswith(start))
        return np.sort(np.concatenate([longer, self._merged(stems)]), kind="stable")

    def _begins(self, shorter: str, start: str) -> bool:
        if len(shorter) >= _TRUSTED_STEM:
            return True
        spellings = self._corpus.spellings(shorter, self._contents)
        # "pumps" is a whole word, and finds "pump" as it would with a space after it.
        is_plural = start == f"{shorter}s" and len(shorter) > 3
        return is_plural or any(fold(word).startswith(start) for word in spellings)

    def _merged(self, stems: set[str]) -> Integers:
        places = [self._stem(each) for each in stems] or [np.zeros(0, np.int64)]
        return np.sort(np.concatenate(places), kind="stable") if places[1:] else places[0]

    def _stem(self, wanted: str) -> Integers:
        if wanted not in self._stems:
            self._stems[wanted] = self._corpus.postings.places(wanted)
        return self._stems[wanted]
