"""Matches a query against what the keyword index lacks: notes, and the names of unread files."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import reduce
from itertools import islice, takewhile
from operator import and_
from typing import Generic, TypeVar

from strongroom_core.base.text.dates import first_day_of, local_day
from strongroom_core.search.names import TypedWord, name_terms, typed_words, word_parts
from strongroom_core.search.proximity import Proximity
from strongroom_core.search.query import All, Either, Filter, Near, Node, Not, Query, QueryText

K = TypeVar("K", bound=Hashable)

DATE_FIELDS = ("after", "before", "changed-after", "changed-before")


class TermIndex(Generic[K]):
    """The terms of a few texts, in memory. Not thread-safe.

    In names, a word also stands for a longer one that starts with it. In `prose` it does not.
    """

    def __init__(self, *, prose: bool) -> None:
        self._is_prose = prose
        self._texts: Mapping[K, str] = {}
        self._having: dict[str, set[K]] = {}
        self._terms: list[str] = []

    def update(self, texts: Mapping[K, str]) -> None:
        """Replaces the texts. Only those that changed are analysed."""
        for key, text in self._texts.items() - texts.items():
            for term in _terms_of(text):
                self._having[term].remove(key)
                if not self._having[term]:
                    del self._having[term]
        for key, text in texts.items() - self._texts.items():
            for term in _terms_of(text):
                self._having.setdefault(term, set()).add(key)
        self._texts, self._terms = texts, sorted(self._having)

    def matches(self, query: Query, passing: Callable[[Filter], set[K]]) -> dict[K, float]:
        """The texts that meet the query's conditions, each with the share of its words they have.

        That must be half of them, or an entry of a list, unless a condition asks for a word.
        """
        if query.is_empty or not self._texts:
            return {}
        typed = typed_words(query)
        found = Counter(key for word in typed for key in self._with_word(word))
        fits = {key: times / len(typed) for key, times in found.items()}
        if query.is_list:
            fits = {key: 1.0 for text in query.wanted for key in self._with_text(text)}
        elif not query.wanted or query.mixes_filters_in:
            fits = dict.fromkeys(self._texts, 0.0) | fits
        if not query.terms_are_optional:
            fits = {key: fit for key, fit in fits.items() if fit >= 0.5}
        kept = self._meeting(All((*query.required, *query.filters)), set(fits), passing)
        return {key: fits[key] for key in kept}

    def _meeting(self, node: Node, keys: set[K], passing: Callable[[Filter], set[K]]) -> set[K]:
        if not keys:
            return keys
        if isinstance(node, Filter):
            return keys & passing(node)
        if isinstance(node, QueryText):
            return keys & self._with_text(node)
        if isinstance(node, Not):
            return keys - self._meeting(node.part, keys, passing)
        if isinstance(node, Either):
            return set().union(*(self._meeting(part, keys, passing) for part in node.parts))
        keys = reduce(lambda kept, part: self._meeting(part, kept, passing), node.parts, keys)
        if isinstance(node, Near):
            place = Proximity(node).first_place
            return {key for key in keys if place(self._texts[key]) is not None}
        return keys

    def _with_text(self, text: QueryText) -> set[K]:
        """Those with its words. Several must stand in a row, and a quoted one as it is written."""
        typed = typed_words(Query((text,), (), (), ""))
        keys = reduce(and_, map(self._with_word, typed)) if typed else set(self._texts)
        if typed and not (text.quoted or (keys and len(word_parts(text.text)) > 1)):
            return keys
        run = f" {' '.join(word_parts(text.text))}{'' if text.prefix else ' '}"
        return {key for key in keys if run in f" {' '.join(word_parts(self._texts[key]))} "}

    def _with_word(self, word: TypedWord) -> set[K]:
        found: set[K] = set()
        for spelling in word.spellings:
            found |= reduce(and_, (self._having.get(term, set()) for term in spelling))
        if word.start and not (self._is_prose and word.longer):
            later = islice(self._terms, bisect_left(self._terms, word.start), None)
            for term in filter(word.begins, takewhile(lambda t: t.startswith(word.start), later)):
                found |= self._having[term]
        return found


def is_dated(wanted: Filter, seconds: float) -> bool:
    """Whether a time passes one of the `DATE_FIELDS`."""
    day, first = local_day(seconds), first_day_of(wanted.value)
    return day is not None and first is not None and (day >= first) == ("after" in wanted.field)


def _terms_of(text: str) -> frozenset[str]:
    return name_terms(" ".join(dict.fromkeys(text.split())))
