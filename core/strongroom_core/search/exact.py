"""Finds the passages that hold a string exactly as it was typed, apart from case and accents."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from strongroom_core.index.arrays import Floats, Mask
from strongroom_core.index.postings import phrase
from strongroom_core.index.terms import UNSPACED, fold, is_unspaced, signed_words, words
from strongroom_core.search.corpus import Corpus
from strongroom_core.search.query import Query
from strongroom_core.search.query_terms import is_name

# Scores lie between 0 and 1 before a lift, so this one puts a passage ahead of all the rest.
FIRST = 1.0
SAME_FORM = 0.1
PLAIN = 1.0
NAME_POWER = 2
_MAX_NAMES = 8
_MOST_READ = 600
_MOST_READ_FOR_A_WORD = 48

_AROUND = "\"'`.,:;!?()[]{}<>。？！"
_SPACE_IN_A_WORD = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
# What shows that a string is only a piece of a longer name: `QX-204-B`, `4.2.1.7`, `C++`.
_GOES_ON = re.compile(r"\w[-_]\w|\d\.\d|\w\+\+|\w#(?!\w)")
_CAME_BEFORE = re.compile(r"\w[-_]\w|\d\.\d")


class Literal(NamedTuple):
    text: str
    lift: float


def literals(query: Query) -> list[Literal]:
    """The whole query first, then the names in it. A name counts less the more is around it."""
    if not query.wanted and not words(query.pasted):
        return []
    whole = _trimmed(query.pasted)
    if len(words(whole)) == 1 and not is_name(whole):
        return [Literal(whole, SAME_FORM)]
    found = {
        whole: FIRST if is_name(whole) or len(words(whole)) > 3 or len(query.wanted) == 1 else PLAIN
    }
    names = [_trimmed(text.text) for text in query.wanted if is_name(text.text)]
    for name in names[:_MAX_NAMES]:
        found.setdefault(name, FIRST * min(1, 3 / len(query.wanted)) ** NAME_POWER)
    return [Literal(*entry) for entry in found.items()]


def passages_with(
    corpus: Corpus, literal: Literal, scores: Floats, contents: Mask, wanted: int, each: int
) -> Iterator[int]:
    """The best `each` passages that have it, in the best `wanted` of those contents."""
    content_of = corpus.catalog.content_of
    typed = words(literal.text)
    parts = [phrase(typed), *(phrase([word]) for word in signed_words(literal.text))]
    passages = corpus.postings.matching(" AND ".join(parts))
    passages = passages[contents[content_of[passages]]]
    passages = passages[np.argsort(-scores[passages], kind="stable")]
    taken: Counter[int] = Counter()
    unfilled = (int(passage) for passage in passages if taken[content_of[passage]] < each)
    most = _MOST_READ_FOR_A_WORD if literal.lift == SAME_FORM else _MOST_READ
    for read, (passage_id, passage) in enumerate(corpus.read(unfilled), 1):
        if holds(passage.text, literal.text) or holds(passage.title, literal.text):
            taken[content_of[passage_id]] += 1
            yield passage_id
        if read >= most or len(taken) > wanted:
            return


def holds(text: str, literal: str) -> bool:
    # In `a NOT b`, only capitals tell a pasted line from the operator.
    if "NOT" in literal.split() and "NOT" not in text:
        return False
    text, literal = f"  {_plain(text)}  ", _plain(literal)
    start = text.find(literal)
    while start >= 0 and not _stands_alone(text, start, start + len(literal)):
        start = text.find(literal, start + 1)
    return start >= 0


def _trimmed(text: str) -> str:
    """Without the quotes, brackets and stops of the sentence around it."""
    trimmed = text.strip(_AROUND + " ")
    return f".{trimmed}" if text.startswith(f".{trimmed}") else trimmed


def _plain(text: str) -> str:
    plain = " ".join(fold(text).split())
    return plain if plain.isascii() else _SPACE_IN_A_WORD.sub("", plain)


def _stands_alone(text: str, start: int, end: int) -> bool:
    is_version = text[start].isdigit() and text[start - 1] == "v" and not text[start - 2].isalnum()
    if not is_unspaced(text[start]) and not is_version:
        if _is_letter(text[start - 1]) or _CAME_BEFORE.match(text, start - 2):
            return False
        if text[start] == text[start - 1] == "-":
            return False
    if is_unspaced(text[end - 1]) or not text[end - 1].isalnum():
        return True
    return not (_is_letter(text[end]) or _GOES_ON.match(text, end - 1))


def _is_letter(character: str) -> bool:
    return character.isalnum() and not is_unspaced(character)
