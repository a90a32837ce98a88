"""Finds the documents whose file or folder name has a word. It is kept in memory only."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, takewhile

import apsw
import numpy as np

from strongroom_core.library.store.arrays import Integers, Mask, integers
from strongroom_core.search.names import YEARS, TypedWord, name_pieces, name_terms, searched_name

# A shorter start than this begins too many names to say anything.
_LEAST_START = 3
_DIGITS = re.compile("[1-9][0-9]*")


class NameIndex:
    """An inverted index from terms to file names.

    It is append-only, so a change costs only its own names. One thread at a time may call
    `of_documents`, while any number read.
    """

    def __init__(self) -> None:
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._count = 0
        # The names with each piece, and for each term those lists of the pieces that have it.
        self._by_piece: dict[str, list[int]] = {}
        self._by_term: dict[str, list[list[int]]] = {}
        self._terms: list[str] = []

    def of_documents(self, connection: apsw.Connection, ids: Integers) -> "DocumentNames":
        """The names of all the documents, in the order of `ids`."""
        numbers = np.zeros(ids.max(initial=0) + 1, np.int64)
        for source, joined, paths in connection.execute(
            "SELECT sources.path, group_concat(documents.id), group_concat(documents.path, char(0))"
            " FROM sources CROSS JOIN documents ON source_id = sources.id GROUP BY sources.id"
        ):
            known = self._numbers[source]
            numbers[integers(joined)] = [
                known.get(path) or self._add(path, source) for path in paths.split("\0")
            ]
        if len(self._terms) < len(self._by_term):
            self._terms = sorted(self._by_term)
        return DocumentNames(self, numbers[ids])

    def with_any(self, terms: Iterable[str]) -> Mask:
        """By its number, whether each name has one of the terms."""
        found = np.fromiter(
            chain.from_iterable(names for term in terms for names in self._by_term.get(term, ())),
            np.int64,
        )
        mask = np.zeros(self._count + 1, np.bool_)
        mask[found] = True
        return mask

    def spellings(self, typed: TypedWord) -> Iterator[frozenset[str]]:
        """Those of a word's spellings that some name may have."""
        return (each for each in typed.spellings if all(term in self._by_term for term in each))

    def begun_by(self, typed: TypedWord) -> list[str]:
        if len(typed.start) < _LEAST_START:
            return []
        terms = self._terms
        later = (terms[at] for at in range(bisect_left(terms, typed.start), len(terms)))
        return list(filter(typed.begins, takewhile(lambda t: t.startswith(typed.start), later)))

    def _add(self, path: str, source: str) -> int:
        self._count += 1
        number = self._numbers[source][path] = self._count
        for piece in name_pieces(searched_name(path, source)):
            if (names := self._by_piece.get(piece)) is None:
                names = self._by_piece[piece] = []
                # Most pieces of a large library are serial numbers, which are their own term.
                for term in [piece] if _DIGITS.fullmatch(piece) else name_terms(piece):
                    self._by_term.setdefault(term, []).append(names)
            names.append(number)
        return number


class DocumentNames:
    """The names of one catalog's documents. Masks are in the order of those documents."""

    def __init__(self, index: NameIndex | None = None, numbers: Integers | None = None) -> None:
        self._index = index or NameIndex()
        self._numbers = np.zeros(0, np.int64) if numbers is None else numbers

    @cached_property
    def with_a_year(self) -> Mask:
        return self._with_any(map(str, YEARS))

    def having(self, typed: TypedWord) -> Mask | None:
        """The documents for which `typed.is_in` the name, or None if it is plain that none is."""
        found = [
            np.logical_and.reduce([self._with_any([term]) for term in spelling])
            for spelling in self._index.spellings(typed)
        ]
        if longer := self._index.begun_by(typed):
            found.append(self._with_any(longer))
        return np.logical_or.reduce(found) if found else None

    def _with_any(self, terms: Iterable[str]) -> Mask:
        return self._index.with_any(terms)[self._numbers]
