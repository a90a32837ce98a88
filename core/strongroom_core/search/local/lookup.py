"""Reads the positions of a query's terms from the index, within a budget."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from strongroom_core.base.text.languages import LANGUAGES, written_in
from strongroom_core.base.text.stems import ENDINGS, stem
from strongroom_core.library.store.analyser import STEM, fold, words
from strongroom_core.library.store.arrays import Integers, Mask, union
from strongroom_core.library.store.postings import (
    BODY,
    PARTS,
    PASSAGE_SHIFT,
    POSITION_BITS,
    TITLE,
    phrase,
)
from strongroom_core.search.forms import Forms, forms_in
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.wildcards import passages_with_ending
from strongroom_core.search.terms import QueryTerm

# Both count passages, summed over the terms from the rarest up. Past the first, a term's
# repeats and neighbours are not read; past the second, the term is left out.
DETAILED_BUDGET = 60_000
TOTAL_BUDGET = 500_000
# A long query is allowed more time: it gets the second budget for each so many terms.
_TERMS_IN_BUDGET = 128
# A large library is allowed more time: the first budget grows by this share of its passages.
_DETAILED_SHARE = 0.07
# Past the first, words with a prefix count only as present. Past the second, they are left out.
_PREFIX_POSITIONS = 3_000_000
_TYPED_PREFIX_POSITIONS = 80_000
# A shorter stem than this is often another word: `pre` has nothing to do with `pres*`.
_TRUSTED_STEM = 5
# FTS5 is asked for no more words in a row than this: a very long phrase takes it minutes.
INDEXED_WORDS = 32


class TermMatches(NamedTuple):
    """Where a term occurs. Unless `detailed`, there is only one dummy position for each passage.

    A prefix has `whole_word`: those of its positions where it is a whole word. One that is
    still being typed may be `partial`: some words that start with it were not looked for.
    """

    positions: Integers
    detailed: bool = True
    whole_word: Integers | None = None
    partial: bool = False


def look_up(
    index: IndexSnapshot, terms: Sequence[QueryTerm], contents: Mask
) -> dict[QueryTerm, TermMatches]:
    """Finds each term, for a search of `contents`. One that is over the budget has no entry."""
    keys = {term: replace(term, position=None) for term in terms}
    distinct = list(dict.fromkeys(keys.values()))
    counts = _passage_counts(index, distinct)
    reader = _PostingsReader(index, contents)
    total_budget = TOTAL_BUDGET * max(1, len(distinct) / _TERMS_IN_BUDGET)
    found: dict[QueryTerm, TermMatches] = {}
    spent = 0
    for term in sorted(distinct, key=counts.__getitem__):
        is_starred = term.suffix or (term.prefix and not term.unfinished)
        if spent + counts[term] <= _detailed_budget(index) or is_starred:
            found[term] = reader.with_positions(term)
        elif spent + counts[term] <= total_budget or not spent:
            found[term] = reader.without_positions(term, with_titles=not spent)
        spent += counts[term]
    return {term: found[key] for term, key in keys.items() if key in found}


def expression_for(index: IndexSnapshot, term: QueryTerm) -> str:
    """An FTS5 expression for a term in all its forms and spellings."""
    ways = [phrase(term.words[:INDEXED_WORDS]), *(phrase([each]) for each in term.spellings)]
    for forms in _forms_in_library(index, term):
        ways += [phrase([each]) for each in forms.stems]
        ways += [f"{phrase([forms.part])} *"] if forms.part else []
        ways += [f"({phrase([head])} AND {phrase([tail])})" for head, tail in forms.halves]
    return " OR ".join(ways)


def shorter_stems(index: IndexSnapshot, start: str) -> dict[str, str]:
    """Stems of words that begin with `start` but are filed under less, each with such a word.

    `configurat*` must find "configuration", whose stem is `configur`.
    """
    examples = {stem(start + ending): start + ending for ending in sorted(ENDINGS)}
    shorter = index.postings.known(each for each in examples if not each.startswith(start))
    return {each: examples[each] for each in shorter}


def followed_by(positions: Integers, following: Integers, distance: int) -> Integers:
    """Those of `positions` that have one of `following` exactly `distance` words later."""
    if len(positions) > len(following):
        return followed_by(following, positions, -distance) - distance
    wanted = positions + distance
    kept: Integers = positions[
        following.take(following.searchsorted(wanted), mode="clip") == wanted
    ]
    return kept


def _detailed_budget(index: IndexSnapshot) -> int:
    return DETAILED_BUDGET + int(index.catalog.passage_total * _DETAILED_SHARE)


def _passage_counts(index: IndexSnapshot, terms: Sequence[QueryTerm]) -> dict[QueryTerm, int]:
    """Estimates how many passages have each term, or gives 0 if no budget can be reached."""
    if index.catalog.passage_total * sum(len(term.words) for term in terms) <= DETAILED_BUDGET:
        return dict.fromkeys(terms, 0)
    counts = {}
    for term in terms:
        stems = [each for forms in _forms_in_library(index, term) for each in forms.stems]
        counts[term] = sum(map(index.postings.rough_count, [*term.words, *term.spellings, *stems]))
    return counts


def _forms_in_library(index: IndexSnapshot, term: QueryTerm) -> list[Forms]:
    """A word's forms in each language of the library, less the stems that no passage has."""
    written = term.written or term.words[0]
    languages = written_in(written, _languages(index)) if len(term.words) == 1 else ()
    every = [forms_in(language, written) for language in languages]
    asked = (chain(stems, *halves) for stems, _, halves in every)
    known = set(index.postings.known(chain(*asked))) if every else set()
    found = []
    for stems, part, halves in every:
        halves = tuple(filter(known.issuperset, halves))
        found.append(Forms(tuple(filter(known.__contains__, stems)), part, halves))
    return found


def _languages(index: IndexSnapshot) -> list[str]:
    """The languages besides English that some passage is indexed in."""

    def read() -> Integers:
        codes = LANGUAGES if index.postings.stems_from(STEM, 1) else {}
        return np.flatnonzero([len(index.postings.stems_from(STEM + code, 1)) for code in codes])

    codes = list(LANGUAGES)
    return [codes[at] for at in index.catalog.postings_cache.get(_languages, read)]


def _in_column(positions: Integers, column: int) -> Integers:
    moved: Integers = positions & ~(3 << POSITION_BITS) | column << POSITION_BITS
    return moved


class _PostingsReader:
    def __init__(self, index: IndexSnapshot, contents: Mask) -> None:
        self._index = index
        self._postings = index.postings
        self._contents = contents

    def with_positions(self, term: QueryTerm) -> TermMatches:
        if term.suffix:
            passages = passages_with_ending(self._index, term.words[0], goes_on=term.prefix)
            return TermMatches(passages << PASSAGE_SHIFT, detailed=False)
        if not term.prefix:
            return TermMatches(self._forms(term))
        forms = self._forms(term)
        positions, partial = self._starting_with(term.words[0], term.unfinished)
        others = [
            self._starting_with(each, term.unfinished)[0] for each in term.spellings if term.written
        ]
        # A word that is still being typed may be whole, and then finds what it would with a space.
        if term.unfinished and (term.spellings or _languages(self._index)):
            others.append(forms)
        if others:
            positions = union([positions, *others])
        return TermMatches(positions, whole_word=followed_by(forms, positions, 0), partial=partial)

    def without_positions(self, term: QueryTerm, with_titles: bool) -> TermMatches:
        expression = expression_for(self._index, term)
        passages = self._postings.matching(expression)
        positions = passages << PASSAGE_SHIFT
        if with_titles:
            titled = self._postings.matching(f"{{t h}}: ({expression})")
            positions[passages.searchsorted(titled)] |= TITLE << POSITION_BITS
        partial = term.prefix and len(self._postings.stems_from(term.words[0], 2)) > 1
        return TermMatches(positions, detailed=False, partial=partial)

    def _forms(self, term: QueryTerm) -> Integers:
        first, *rest = term.words
        positions = self._postings.positions(stem(first))
        for distance, word in enumerate(rest, 1):
            if len(positions):
                positions = followed_by(positions, self._postings.positions(stem(word)), distance)
        positions = self._merged({stem(each) for each in term.spellings}, positions)
        for forms in _forms_in_library(self._index, term):
            positions = self._with_inflected(positions, forms)
        return positions

    def _with_inflected(self, positions: Integers, forms: Forms) -> Integers:
        """Adds a word's positions in a language. Those in compounds count as parts."""
        found = (
            [self._beyond(forms.part), self._postings.positions(forms.part)] if forms.part else []
        )
        for pair in forms.halves:
            heads, tails = map(self._postings.positions, pair)
            together = np.isin(tails >> PASSAGE_SHIFT, heads >> PASSAGE_SHIFT)
            found.append(_in_column(tails[together], PARTS))
        if forms.stems:
            stems = self._merged(set(forms.stems))
            # The body's stems are kept among the parts, each at the offset of its word.
            stems = np.where(stems >> POSITION_BITS & 3 == PARTS, _in_column(stems, BODY), stems)
            positions = positions[~np.isin(positions >> POSITION_BITS, stems >> POSITION_BITS)]
            found.append(stems)
        return self._merged(set(), positions, *found)

    def _beyond(self, start: str) -> Integers:
        """Positions of the longer stems that begin with `start`: at least one in each passage."""
        positions = self._postings.positions_beyond(start, _PREFIX_POSITIONS)
        if len(positions) < _PREFIX_POSITIONS:
            return positions
        passages = self._postings.matching(f"{phrase([start])} *")
        rest = passages[~np.isin(passages, positions >> PASSAGE_SHIFT)]
        return np.sort(np.concatenate([positions, rest << PASSAGE_SHIFT]), kind="stable")

    def _starting_with(self, start: str, unfinished: bool) -> tuple[Integers, bool]:
        """The positions of words with this prefix, and whether some were left out."""
        # Halfway through a word, a quick answer is worth more than a complete one.
        if unfinished:
            longer = self._postings.positions_beyond(start, _TYPED_PREFIX_POSITIONS)
        else:
            longer = self._beyond(start)
        sampled = 16 if unfinished else 400
        stems = set()
        for shorter in shorter_stems(self._index, start):
            # "pumping" may be a whole word, and finds "pump" as it would with a space after it.
            is_whole = shorter == stem(start) and (len(shorter) > 3 or not len(longer))
            if is_whole or len(shorter) >= _TRUSTED_STEM or self._begins(shorter, start, sampled):
                stems.add(shorter)
        partial = unfinished and len(longer) >= _TYPED_PREFIX_POSITIONS
        return self._merged({start, *stems}, longer), partial

    def _begins(self, shorter: str, start: str, sampled: int) -> bool:
        texts = self._index.texts_with(shorter, self._contents, sampled)
        written = (word for text in texts if start in fold(text) for word in words(text))
        return any(word.startswith(start) and stem(word) == shorter for word in written)

    def _merged(self, stems: set[str], *others: Integers) -> Integers:
        positions = [*map(self._postings.positions, stems), *others]
        return (
            np.sort(np.concatenate(positions), kind="stable")
            if len(positions) > 1
            else positions[0]
        )
