"""Finds the passages that define a symbol such as `Path.mkdir` or `max_wal_size`."""

import re
from collections.abc import Sequence

import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Floats, Mask, highest
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.definitions import Definition, definitions_in, last_class_in, name_path
from strongroom_core.search.local.snapshot import IndexSnapshot

_MOST_READ = 200
# How many passages above a method are read for the class that it belongs to.
_CLASS_REACH = 48
# How surely a definition is the one meant, by where the qualifier before its name was seen.
_WRITTEN, _ITS_CLASS, _IN_HEADING, _IN_TITLE = 1.0, 0.9, 0.6, 0.4
_OTHER_CASE = 0.5
# `multiprocessing.Queue.put` and `queue.Queue.put` differ only in the name of their page.
_OTHER_MODULE = 0.8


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
        described = (each for each in definitions_in(passage.text, parts[-1]) if each.is_described)
        fits = (_fit(index, parts, each, passage_id, passage) for each in described)
        if fit := max(fits, default=0):
            found[passage_id] = fit
    return found


def _fit(
    index: IndexSnapshot, parts: Sequence[str], found: Definition, passage_id: int, passage: Passage
) -> float:
    pairs = list(zip(reversed(parts), reversed(name_path(found.name)), strict=False))
    if any(typed.lower() != written.lower() for typed, written in pairs):
        return 0
    case = 1 if all(typed == written for typed, written in pairs) else _OTHER_CASE
    heading, title = (re.findall(r"\w+", each.lower()) for each in (passage.section, passage.title))
    unwritten = [part.lower() for part in parts[: -max(2, len(pairs))]]
    certainty = case * (1 if {*unwritten} <= {*heading, *title} else _OTHER_MODULE)
    if len(pairs) >= min(2, len(parts)):
        return certainty * _WRITTEN
    owner = parts[-2].lower()
    if _class_above(index, passage_id, passage.text[: found.start]).lower() == owner:
        return certainty * _ITS_CLASS
    return certainty * (_IN_HEADING if owner in heading else _IN_TITLE if owner in title else 0)


def _class_above(index: IndexSnapshot, passage_id: int, before: str) -> str:
    first = index.catalog.first_passage[index.catalog.content_of[passage_id]]
    earlier = index.read(range(passage_id - 1, max(first, passage_id - _CLASS_REACH) - 1, -1))
    names = (last_class_in(passage.text) for _, passage in earlier)
    return last_class_in(before) or next(filter(None, names), "")
