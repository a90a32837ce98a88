"""Which documents meet a query's filters, phrases, exclusions and operators.

Each is judged on the whole document: `a AND b` may be met pages apart, and `-c` leaves out a
document with `c` anywhere in it.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from strongroom_core.index.arrays import Floats, Mask
from strongroom_core.index.terms import words
from strongroom_core.search.corpus import Corpus
from strongroom_core.search.filters import Filters
from strongroom_core.search.lookup import expression_for
from strongroom_core.search.phrases import Phrase, is_plain_word
from strongroom_core.search.query import All, Filter, Node, Not, Text, leaves


class Bounds(NamedTuple):
    """The documents that are known to meet a condition, and those that may."""

    sure: Mask
    possible: Mask


class Conditions:
    """Phrases are checked against the text only for the documents that `admits` is asked about."""

    def __init__(self, corpus: Corpus, filters: Filters, nodes: Sequence[Node]) -> None:
        self._corpus = corpus
        self._filters = filters
        self._root = All(tuple(nodes))
        self._phrases: dict[Text, Phrase] = {}
        self._leaves = {leaf: self._leaf(leaf) for leaf in dict.fromkeys(leaves(self._root))}
        self.sure, self.possible = self._bounds(self._root)

    def admits(self, document: int, scores: Floats | None = None) -> bool:
        """`document` is an index into the catalog's documents."""
        if self.sure[document] or not self.possible[document]:
            return bool(self.sure[document])
        return self._holds(self._root, document, scores)

    def quoted_passage(self, content: int, wanted: Sequence[Text], scores: Floats) -> int | None:
        """The content's best passage with one of the quoted phrases."""
        phrases = (self._phrases[text] for text in wanted if text.quoted and text in self._phrases)
        found = [each for phrase in phrases if (each := phrase.passage_in(content, scores))]
        return max(found, key=lambda passage: scores[passage], default=None)

    def _leaf(self, leaf: Text | Filter) -> Bounds:
        catalog = self._corpus.catalog
        if isinstance(leaf, Filter):
            passing = self._filters.passing(leaf)
            return Bounds(passing, passing)
        if is_plain_word(leaf):
            passages = self._corpus.postings.matching(expression_for(words(leaf.text)[0]))
            holding = catalog.contents_with(passages)[catalog.document_contents]
            return Bounds(holding, holding)
        phrase = self._phrases[leaf] = Phrase(self._corpus, leaf)
        possible = catalog.contents_with(phrase.candidates)[catalog.document_contents]
        return Bounds(np.zeros_like(possible), possible)

    def _bounds(self, node: Node) -> Bounds:
        if isinstance(node, Text | Filter):
            return self._leaves[node]
        if isinstance(node, Not):
            sure, possible = self._bounds(node.part)
            return Bounds(~possible, ~sure)
        parts = [self._bounds(part) for part in node.parts]
        join = np.logical_and if isinstance(node, All) else np.logical_or
        neutral = np.full(len(self._corpus.catalog.document_ids), isinstance(node, All))
        return Bounds(
            reduce(join, (part.sure for part in parts), neutral),
            reduce(join, (part.possible for part in parts), neutral),
        )

    def _holds(self, node: Node, document: int, scores: Floats | None) -> bool:
        if isinstance(node, Text) and node in self._phrases:
            content = int(self._corpus.catalog.document_contents[document])
            return self._phrases[node].passage_in(content, scores) is not None
        if isinstance(node, Text | Filter):
            return bool(self._leaves[node].sure[document])
        if isinstance(node, Not):
            return not self._holds(node.part, document, scores)
        join = all if isinstance(node, All) else any
        return join(self._holds(part, document, scores) for part in node.parts)
