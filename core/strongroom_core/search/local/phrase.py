"""Finds the passages that have a phrase."""

import re
from functools import cached_property

import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.library.store.analyser import (
    GAP,
    HAS_UMLAUT,
    respellings,
    signed_words,
    spelt_out,
    words,
)
from strongroom_core.library.store.arrays import Integers, union
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.local.lookup import INDEXED_WORDS, shorter_stems
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.two_phase import TwoPhaseMatcher, joined
from strongroom_core.search.query import QueryText
from strongroom_core.search.respelt import RespeltPhrase, has_umlaut
from strongroom_core.search.terms import terms_in

# This many words on each side of a cut are enough to narrow the passages down.
_EDGE_WORDS = 6


class Phrase(TwoPhaseMatcher):
    """Finds words in a row. The index knows only stems, so each match is checked in the text.

    Case, accents, punctuation and line breaks are ignored. The signs of `C++` are not.
    A number or an umlaut may be spelt in another way.
    The index finds the start of a long phrase. The rest may run through any number of passages.
    """

    def __init__(self, index: IndexSnapshot, text: QueryText) -> None:
        super().__init__(index)
        self._text = text
        self._prefix = text.prefix
        # A space in Chinese stands for any break: a space, a new line or punctuation.
        self._words = words(",".join(text.text.split()))
        self._signed = signed_words(text.text)
        self._is_long = len(self._words) > INDEXED_WORDS

    @cached_property
    def candidates(self) -> Integers:
        return union([self._within, self._across, self._respelt])

    def _first_match(self, passages: Integers) -> int | None:
        in_title = None
        for passage_id in passages.tolist():
            passage = self._index.passage(passage_id)
            if passage is None:
                continue
            runs_on = self._runs_on_from if self._is_long else self._crosses_end_of
            if self._is_in(passage.text) or runs_on(passage_id, passage):
                return int(passage_id)
            if in_title is None and self._is_in(passage.title):
                in_title = passage_id
        return in_title

    def _is_in(self, text: str) -> bool:
        if self._signed and not set(self._signed) <= set(signed_words(text)):
            return False
        if self._pattern.search(f" {' '.join(words(text))} "):
            return True
        if numbers := self._text.numbers:
            written = [*words(text), *(word for _, _, word in respellings(text))]
            if not set(numbers).isdisjoint(written):
                return True
        if starts := self._umlaut_starts:
            written = [*words(text), *(word for _, _, word in respellings(text))]
            return any(word.startswith(starts) for word in written)
        return len(self._respelt) > 0 and any(self._respelt_phrase.places_in(text))

    def _crosses_end_of(self, passage_id: int, passage: Passage) -> bool:
        following = self._index.passage(passage_id + 1) if passage_id in self._across else None
        if following is None or self._is_in(following.text):
            return False
        return self._is_in(joined([passage, following]))

    def _runs_on_from(self, passage_id: int, passage: Passage) -> bool:
        return self._is_in(self._text_from(passage_id, passage, len(self._words)))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pattern = "".join(f"(?: {GAP})?" if word == GAP else f" {word}" for word in self._words)
        return re.compile(pattern if self._prefix else f"{pattern} ")

    @cached_property
    def _within(self) -> Integers:
        runs = [run.split() for run in " ".join(self._words[:INDEXED_WORDS]).split(GAP)]
        expressions = [phrase(run) for run in runs if run]
        if self._prefix and not self._is_long:
            expressions[-1] = self._ending_in_prefix(runs[-1])
        labelled = [f"{{b t}}: ({expression})" for expression in expressions]
        signed = [phrase([word]) for word in self._signed if not self._is_long]
        return self._index.postings.matching(" AND ".join(labelled + signed))

    @cached_property
    def _respelt_phrase(self) -> RespeltPhrase:
        return RespeltPhrase(self._text.text)

    @cached_property
    def _umlaut_starts(self) -> tuple[str, ...]:
        """How a word starts that is typed as `Schluess*` or `Schlüss*`."""
        typed = self._text.text
        if not (self._prefix and len(self._words) == 1 and has_umlaut(typed)):
            return ()
        return self._words[0], spelt_out(typed.lower())

    @cached_property
    def _respelt(self) -> Integers:
        """Passages that have all the words, and some number or umlaut in another spelling."""
        if starts := self._umlaut_starts:
            return self._index.postings.matching(" OR ".join(f"{phrase([s])} *" for s in starts))
        terms = [term for _, term in terms_in(self._text)][:INDEXED_WORDS]
        signs = [phrase([each]) for term in terms for each in term.spellings]
        signs += [f"p: {phrase(t.words)}" for t in terms if not t.words[0].isalpha()]
        signs += [phrase([HAS_UMLAUT])] if has_umlaut(self._text.text) else []
        if self._prefix or not signs:
            return np.zeros(0, np.int64)
        ways = ([phrase(term.words), *(phrase([s]) for s in term.spellings)] for term in terms)
        groups = [" OR ".join(dict.fromkeys(each)) for each in [signs, *ways]]
        return self._index.postings.matching(" AND ".join(f"({group})" for group in groups))

    def _ending_in_prefix(self, run: list[str]) -> str:
        *before, start = run
        longer = shorter_stems(self._index, start).values()
        return " OR ".join([f"{phrase(run)} *", *(phrase([*before, word]) for word in longer)])

    @cached_property
    def _across(self) -> Integers:
        """Passages with the start of the phrase, whose next passage opens with the rest."""
        postings, content_of = self._index.postings, self._index.catalog.content_of
        found = [np.zeros(0, np.int64)]
        start = self._words[:INDEXED_WORDS]
        for cut in range(1, 0 if self._prefix else len(start)):
            before = _edge(start[:cut][::-1])[::-1]
            after = _edge(self._words[cut : cut + _EDGE_WORDS])
            opening = postings.matching(f"b: ^{phrase(after)}")
            if len(opening):
                opening = opening[content_of[opening] == content_of[opening - 1]]
                found.append(np.intersect1d(opening - 1, postings.matching(phrase(before)), True))
        return np.concatenate(found)


def _edge(run: list[str]) -> list[str]:
    """The first words, up to a break that may or may not be in the index."""
    return " ".join(run[:_EDGE_WORDS]).strip(f"{GAP} ").partition(GAP)[0].split()
