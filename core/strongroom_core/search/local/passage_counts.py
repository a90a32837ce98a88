"""Counts the passages of a hit's document that match the query as well as the one shown."""

from collections.abc import Iterator, Sequence

import numpy as np

from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Integers, Mask, distinct
from strongroom_core.library.store.postings import PASSAGE_SHIFT, POSITION_BITS, TITLE, phrase
from strongroom_core.search.local.lookup import INDEXED_WORDS, TermMatches
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.query import Query
from strongroom_core.search.terms import QueryTerm


def count_matching(
    index: IndexSnapshot, query: Query, found: dict[QueryTerm, TermMatches], shown: Sequence[int]
) -> list[int]:
    """For each passage, how many of its content's have all the query's words that it has.

    It counts itself, and is alone if it has none of them, as when found by meaning or by name.
    Words in quotes must be in a row. A title is no part of a passage, but a heading is.
    """
    catalog = index.catalog
    own = [catalog.passages_of(catalog.content_of[passage]) for passage in shown]
    passages = np.concatenate([np.zeros(0, np.int64), *own])
    owners = np.repeat(np.arange(len(own)), [*map(len, own)])
    shown_ids = np.array(shown, np.int64)
    has_any = np.zeros(len(shown), np.bool_)
    for holding in _passages_with_each(index, query, found):
        if (is_held := _among(shown_ids, holding)).any():
            has_any |= is_held
            kept = ~is_held[owners] | _among(passages, holding)
            passages, owners = passages[kept], owners[kept]
    counts: list[int] = np.where(has_any, np.bincount(owners, minlength=len(shown)), 1).tolist()
    return counts


def _passages_with_each(
    index: IndexSnapshot, query: Query, found: dict[QueryTerm, TermMatches]
) -> Iterator[Integers]:
    for each in {id(each): each for each in found.values()}.values():
        positions = each.positions
        if each.detailed:
            positions = positions[positions >> POSITION_BITS & 3 != TITLE]
        yield distinct(positions >> PASSAGE_SHIFT)
    for text in dict.fromkeys(query.wanted):
        if text.quoted:
            yield index.postings.matching(phrase(words(text.text)[:INDEXED_WORDS]))


def _among(passages: Integers, ordered: Integers) -> Mask:
    if not len(ordered):
        return np.zeros(len(passages), np.bool_)
    is_there: Mask = ordered.take(ordered.searchsorted(passages), mode="clip") == passages
    return is_there
