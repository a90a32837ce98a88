"""Finds the passages that define a symbol such as `Path.mkdir` or `max_wal_size`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Floats, Mask, highest
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.definitions import definition_fit, last_class_in
from strongroom_core.search.local.snapshot import IndexSnapshot

_MOST_READ = 200
# How many passages above a method are read for the class that it belongs to.
_CLASS_REACH = 48


def defining_passages(
    index: IndexSnapshot, parts: Sequence[str], scores: Floats, contents: Mask
) -> dict[int, float]:
    """By passage id, how surely each defines the symbol with these parts, from 0 to 1."""
    if not all(map(words, parts)):
        return {}
    *qualifiers, passages = (index.postings.matching(phrase(words(part))) for part in parts)
    for each in qualifiers:
        contents = contents & index.catalog.contents_with(each)
    passages = passages[contents[index.catalog.content_of[passages]]]
    passages = passages[highest(scores[passages], _MOST_READ, above=-1)]
    found = {}
    for passage_id, passage in index.read(passages[np.argsort(-scores[passages])].tolist()):
        if fit := definition_fit(parts, passage, partial(_class_above, index, passage_id)):
            found[passage_id] = fit
    return found


def _class_above(index: IndexSnapshot, passage_id: int) -> str:
    first = index.catalog.first_passage[index.catalog.content_of[passage_id]]
    earlier = index.read(range(passage_id - 1, max(first, passage_id - _CLASS_REACH) - 1, -1))
    names = (last_class_in(passage.text) for _, passage in earlier)
    return next(filter(None, names), "")
