"""The index words by which a typed word is found in the passages of another language."""

from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.inflection import (
    COMPOUNDING,
    SHORTEST_PART,
    compound_joints,
    query_stems,
)
from strongroom_core.base.text.languages import is_stop_word
from strongroom_core.library.store.analyser import PART, fold, part_word, stem_of, stem_word


class Forms(NamedTuple):
    """A word's `stems`, and how it meets compounds.

    It is a part of those that have an index word that starts with `part`. It is a compound of
    one of the pairs of stems in `halves`, if a passage has both.
    """

    stems: tuple[str, ...]
    part: str = ""
    halves: tuple[tuple[str, str], ...] = ()


@lru_cache(maxsize=10_000)
def forms_in(language: str, written: str) -> Forms:
    """The index terms of a word in a language. `written` is in lower case, with its accents."""
    if is_stop_word(written, language):
        return Forms(())
    stem = stem_of(written, language)
    stems = tuple(stem_word(language, each) for each in query_stems(stem, language))
    if language not in COMPOUNDING:
        return Forms(stems)
    # Three letters start too many words, so they count only as a compound's whole last part.
    part = part_word(language, stem).removesuffix(PART if len(stem) >= SHORTEST_PART else "")
    word = fold(written)
    halves = tuple(
        (
            stem_word(language, stem_of(word[:at], language)),
            stem_word(language, stem_of(word[at:], language)),
        )
        for at in compound_joints(word)
        if SHORTEST_PART <= at <= len(word) - SHORTEST_PART
    )
    return Forms(stems, part, halves)
