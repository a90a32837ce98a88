"""Decides which documents meet a query's filters, phrases, exclusions and operators.

Each is judged on the whole document: `a AND b` may be met pages apart, and `-c` leaves out a
document with `c` anywhere in it.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Floats, Integers, Mask, union
from strongroom_core.search.local.filters import Filters
from strongroom_core.search.local.lookup import expression_for
from strongroom_core.search.local.near import NearCondition
from strongroom_core.search.local.phrase import Phrase
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.two_phase import TwoPhaseMatcher
from strongroom_core.search.local.wildcards import passages_with_ending
from strongroom_core.search.query import (
    All,
    Either,
    Filter,
    Near,
    Node,
    Not,
    QueryText,
    leaves,
    wanted_in,
)
from strongroom_core.search.terms import is_plain_word, terms_in


class Bounds(NamedTuple):
    """The documents that are known to meet a condition, and those that may."""

    sure: Mask
    possible: Mask


class _TextsByContent:
    """Tells which of many texts a content may hold, without going through them all."""

    def __init__(self, contents: dict[QueryText, Integers]) -> None:
        self._texts = list(contents)
        ids = np.concatenate([np.zeros(0, np.int64), *contents.values()])
        texts = np.repeat(np.arange(len(contents)), [*map(len, contents.values())])
        order = np.argsort(ids, kind="stable")
        self._contents, self._text_of = ids[order], texts[order]

    def in_content(self, content: int) -> list[QueryText]:
        low, high = self._contents.searchsorted([content, content + 1])
        return [self._texts[text] for text in self._text_of[low:high].tolist()]


class Conditions:
    """Evaluates a query tree. Phrases are checked against a document's text only by `admits`."""

    def __init__(self, index: IndexSnapshot, filters: Filters, nodes: Sequence[Node]) -> None:
        self._index = index
        self._root = All(tuple(nodes))
        self._phrases: dict[QueryText, Phrase] = {}
        distinct = dict.fromkeys(leaves(self._root))
        self._passing = {f: filters.passing(f) for f in distinct if isinstance(f, Filter)}
        passages = {t: self._passages_with(t) for t in distinct if isinstance(t, QueryText)}
        self._contents = {text: self._contents_with(found) for text, found in passages.items()}
        # By the id of each Near.
        self._near = {id(each): _near(index, each, passages) for each in _nears(self._root)}
        # By the id of an All or Either, since hashing one goes through all its parts.
        self._groups: dict[int, tuple[_TextsByContent, list[Node]]] = {}
        self.sure, self.possible = self._bounds(self._root)

    def admits(self, document: int, scores: Floats | None = None) -> bool:
        """Whether a document, given by its index in the catalog, meets the conditions."""
        if self.sure[document] or not self.possible[document]:
            return bool(self.sure[document])
        return self._holds(self._root, document, scores)

    def quoted_passage(self, content: int, scores: Floats) -> int | None:
        """The content's best passage that meets a NEAR, or else has a phrase that is asked for."""
        phrases = (self._phrases[text] for text in self._quoted.in_content(content))
        kinds: list[Iterable[TwoPhaseMatcher]] = [self._near.values(), phrases]
        for kind in kinds:
            if found := [each for one in kind if (each := one.passage_in(content, scores))]:
                return max(found, key=lambda passage: scores[passage])
        return None

    @cached_property
    def _quoted(self) -> _TextsByContent:
        wanted = wanted_in(self._root)
        return self._by_content(text for text in wanted if text.quoted and text in self._phrases)

    def _by_content(self, texts: Iterable[QueryText]) -> _TextsByContent:
        return _TextsByContent({text: self._contents[text] for text in texts})

    def _passages_with(self, text: QueryText) -> Integers:
        """The sorted ids of the passages that hold a plain word, or may hold a phrase."""
        if text.suffix:
            return passages_with_ending(self._index, words(text.text)[0], goes_on=text.prefix)
        if is_plain_word(text):
            [(_, term)] = terms_in(text)
            return self._index.postings.matching(expression_for(self._index, term))
        self._phrases[text] = Phrase(self._index, text)
        return self._phrases[text].candidates

    def _contents_with(self, passages: Integers) -> Integers:
        return np.flatnonzero(self._index.catalog.contents_with(passages))

    def _bounds(self, node: Node) -> Bounds:
        if isinstance(node, Filter):
            return Bounds(self._passing[node], self._passing[node])
        if isinstance(node, QueryText):
            return self._bounds_of_any([node])
        if isinstance(node, Not):
            sure, possible = self._bounds(node.part)
            return Bounds(~possible, ~sure)
        if isinstance(node, Near):
            catalog = self._index.catalog
            may = catalog.contents_with(self._near[id(node)].candidates)[catalog.document_contents]
            return Bounds(np.zeros_like(may), may & self._bounds(All(node.parts)).possible)
        texts, others = _deciding_texts(node)
        sure, possible = self._bounds_of_any(texts)
        if isinstance(node, All):
            sure, possible = ~possible, ~sure
        join = np.logical_and if isinstance(node, All) else np.logical_or
        for part in map(self._bounds, others):
            sure, possible = join(sure, part.sure), join(possible, part.possible)
        return Bounds(sure, possible)

    def _bounds_of_any(self, texts: Sequence[QueryText]) -> Bounds:
        catalog = self._index.catalog
        if not texts:
            return Bounds(*np.zeros((2, len(catalog.document_ids)), np.bool_))
        sure, possible = np.zeros((2, len(catalog.first_passage)), np.bool_)
        for text in texts:
            (possible if text in self._phrases else sure)[self._contents[text]] = True
        return Bounds(sure[catalog.document_contents], (sure | possible)[catalog.document_contents])

    def _holds(self, node: Node, document: int, scores: Floats | None) -> bool:
        content = int(self._index.catalog.document_contents[document])
        if isinstance(node, Filter):
            return bool(self._passing[node][document])
        if isinstance(node, QueryText) and node in self._phrases:
            return self._phrases[node].passage_in(content, scores) is not None
        if isinstance(node, QueryText):
            low, high = self._contents[node].searchsorted([content, content + 1])
            return bool(high > low)
        if isinstance(node, Not):
            return not self._holds(node.part, document, scores)
        if isinstance(node, Near):
            is_near = self._near[id(node)].passage_in(content, scores) is not None
            return is_near and all(self._holds(part, document, scores) for part in node.parts)
        if id(node) not in self._groups:
            texts, others = _deciding_texts(node)
            self._groups[id(node)] = self._by_content(texts), others
        by_content, others = self._groups[id(node)]
        if any(self._holds(text, document, scores) for text in by_content.in_content(content)):
            return isinstance(node, Either)
        join = all if isinstance(node, All) else any
        return join(self._holds(part, document, scores) for part in others)


def _nears(node: Node) -> Iterator[Near]:
    if isinstance(node, Near):
        yield node
    if isinstance(node, Not):
        yield from _nears(node.part)
    elif isinstance(node, All | Either | Near):
        for part in node.parts:
            yield from _nears(part)


def _near(index: IndexSnapshot, near: Near, passages: dict[QueryText, Integers]) -> NearCondition:
    left, right = (union([passages[text] for text in wanted_in(part)]) for part in near.parts)
    return NearCondition(index, near, (left, right))


def _deciding_texts(node: All | Either) -> tuple[list[QueryText], list[Node]]:
    """The texts of which any one settles it, and its other parts.

    These are the alternatives of an Either and the exclusions of an All: thousands, in a list.
    """
    texts, others = [], []
    for part in node.parts:
        if isinstance(node, Either) and isinstance(part, QueryText):
            texts.append(part)
        elif isinstance(node, All) and isinstance(part, Not) and isinstance(part.part, QueryText):
            texts.append(part.part)
        else:
            others.append(part)
    return texts, others
