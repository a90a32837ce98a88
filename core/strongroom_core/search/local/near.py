"""Finds the passages that meet `a NEAR/5 b`, also where a passage or page ends between them."""

from functools import cached_property

import numpy as np

from strongroom_core.library.store.arrays import Integers, resized, union
from strongroom_core.library.store.keywords import CHARACTERS_PER_UNIT
from strongroom_core.search.local.lookup import INDEXED_WORDS
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.two_phase import TwoPhaseMatcher
from strongroom_core.search.proximity import Proximity
from strongroom_core.search.query import Near

# No run of words takes more characters for each.
_WORD_CHARS = 40


class NearCondition(TwoPhaseMatcher):
    """Matches one NEAR. `sides` has, for each of its two operands, the passages that may match."""

    def __init__(self, index: IndexSnapshot, near: Near, sides: tuple[Integers, Integers]) -> None:
        super().__init__(index)
        self._reach = near.distance + INDEXED_WORDS
        self._sides = sides
        self._proximity = Proximity(near)

    @cached_property
    def candidates(self) -> Integers:
        catalog, found = self._index.catalog, [np.zeros(0, np.int64)]
        ends = resized(catalog.lengths.units, catalog.size).cumsum(dtype=np.int64)
        for earlier, later in (self._sides, self._sides[::-1]):
            earlier = earlier[earlier <= later.max(initial=-1)]
            following = later[later.searchsorted(earlier)]
            between = (ends[following - 1] - ends[earlier]) * CHARACTERS_PER_UNIT
            is_same = catalog.content_of[following] == catalog.content_of[earlier]
            found.append(earlier[is_same & (between <= self._reach * _WORD_CHARS)])
        return union(found)

    def _first_match(self, passages: Integers) -> int | None:
        for passage_id, passage in self._index.read(passages.tolist()):
            text = self._text_from(passage_id, passage, self._reach)
            place = self._proximity.first_place(text, passage.language)
            if place is not None and place < len(passage.text):
                return passage_id
        return None
