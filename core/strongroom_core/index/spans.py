"""Finds the index's words in text as it was written, so that they can be marked or quoted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.index.terms import fold, is_unspaced, words

# Over a string with one letter for the kind of each character: see `_Kinds`.
_WORD = re.compile("um*|w[wm]*")
_VOICING_MARKS = "\u3099\u309a\uff9e\uff9f"


class Span(NamedTuple):
    start: int
    end: int
    word: str


def word_spans(text: str) -> Iterator[Span]:
    for found in _WORD.finditer(text.translate(_KINDS)):
        start, end = found.span()
        for word in _words(text[start:end]):
            yield Span(start, end, word)


_words = lru_cache(maxsize=50_000)(words)


class _Kinds(dict[int, str]):
    """Of a word (w), a word alone (u), belonging to the character before (m), or none."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = words(character)
        if character in _VOICING_MARKS or not fold(character):
            kind = "m"
        elif not folded:
            kind = " "
        else:
            kind = "u" if is_unspaced(folded[0]) else "w"
        self[code] = kind
        return kind


_KINDS = _Kinds()
