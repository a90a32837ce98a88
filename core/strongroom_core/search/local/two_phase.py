"""Two-phase matching of phrases and NEAR: the index gives candidates, and their text decides."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise

import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Floats, Integers
from strongroom_core.search.local.snapshot import IndexSnapshot


class TwoPhaseMatcher(ABC):
    def __init__(self, index: IndexSnapshot) -> None:
        self._index = index
        self._found: dict[int, int | None] = {}

    @cached_property
    @abstractmethod
    def candidates(self) -> Integers:
        """The sorted ids of the passages in which a match may start."""

    def passage_in(self, content: int, scores: Floats | None = None) -> int | None:
        """The content's best passage with a match, or without `scores` its first."""
        if content not in self._found:
            catalog = self._index.catalog
            first = catalog.first_passage[content]
            low, high = self.candidates.searchsorted(
                [first, first + catalog.passage_count[content]]
            )
            passages = self.candidates[low:high]
            if scores is not None:
                passages = passages[np.argsort(-scores[passages], kind="stable")]
            self._found[content] = self._first_match(passages)
        return self._found[content]

    @abstractmethod
    def _first_match(self, passages: Integers) -> int | None:
        """The first of these passages in which a match really starts."""

    def _text_from(self, passage_id: int, passage: Passage, more_words: int) -> str:
        """A passage's text, and that of as many after it as hold so many words."""
        catalog = self._index.catalog
        content = catalog.content_of[passage_id]
        end = catalog.first_passage[content] + catalog.passage_count[content]
        later, count = [], 0
        for following in map(self._index.passage, range(passage_id + 1, end)):
            if following:
                later.append(following)
                count += len(words(following.text))
            if count >= more_words:
                break
        return joined([passage, *later])


def joined(passages: list[Passage]) -> str:
    """The text of passages that follow each other."""
    later = (" " * (one.start != before.end) + one.text for before, one in pairwise(passages))
    return passages[0].text + "".join(later)
