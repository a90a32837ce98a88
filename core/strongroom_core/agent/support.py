"""Judges, by their words alone, whether passages say what a sentence says."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from strongroom_core.passage import Passage

# The share of a sentence's own words that a passage must hold.
ENOUGH = 0.7
STEM_CHARS = 5

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+")
# After a letter or a digit, a dash joins a name or a range and is no minus.
_FIGURE = re.compile(r"((?<![^\s(:=*`\"“'])[-−–]|\bminus )?(\d+(?:[.,]\d+)*)")
_NUMBERING = re.compile(r"^\W*\d{1,3}[.)]\s")
_ELLIPSIS = re.compile(r"\.\.\.|…|\[[^\[\]]{0,40}\]")
_DECLINES = re.compile(
    r"\b(?:(?:can ?not|can't|could ?not|couldn't|unable to|did ?not|didn't) "
    r"(?:\w+ )?(?:find|answer|determine|locate|tell)"
    r"|(?:documents?|passages?|library|sources?|text|manual|results?) (?:\w+ ){0,2}"
    r"(?:do(?:es)? ?not|don't|doesn't|did not) (?:\w+ )?"
    r"(?:say|mention|contain|provide|cover|state|specify|include|answer|have)"
    r"|no (?:\w+ )?(?:information|mention|answer)|i (?:do not|don't) (?:know|have)"
    r"|not (?:\w+ )?(?:mentioned|found|stated|specified|provided|covered) in)\b",
    re.I,
)
_FILLER = frozenset(
    """
    a about according all also an and any are as at be because been being both but by can could
    did do document documents does each for from had has have here how i if in into is it its
    may means might more must of on only or other passage passages says should so states such
    than that the their them then there these they this those through to use used uses using via
    was we were what when where which while who why will with would yes you your
    """.split()
)


def declines(text: str) -> bool:
    """Whether English text says that the answer was not found."""
    return bool(_DECLINES.search(text.replace("’", "'")))


def holds_quotation(passages: Iterable[Passage], quotation: str) -> bool:
    """Case, spacing and punctuation may differ, and an ellipsis may skip words."""
    pieces = [" ".join(words) for piece in _ELLIPSIS.split(quotation) if (words := _words(piece))]
    return any(
        figures(quotation) <= figures(text) and _in_order(pieces, f" {' '.join(_words(text))} ")
        for text in map(_whole, passages)
    )


@lru_cache(maxsize=256)
def figures(text: str) -> frozenset[str]:
    """Numbers, spelt one way: 1,000 is 1000, 7,50 is 7.5, and minus 4 is -4."""
    found = _FIGURE.findall(_NUMBERING.sub("", text))
    return frozenset("-" * bool(minus) + _canonical(digits) for minus, digits in found)


def claims(sentence: str) -> bool:
    """Whether it states something, rather than asking, introducing or declining."""
    ending = sentence.rstrip("*_ ")
    if ending.endswith(("?", ":")) or sentence.startswith("#") or declines(sentence):
        return False
    return len(_stems(sentence)) > 1 or bool(figures(sentence))


def best_support(sentence: str, question: str, passages: Mapping[int, Passage]) -> int | None:
    """The number of the passage that supports a sentence best, if any does."""
    stems, asked = _stems(sentence), _stems(question)
    # Every passage was found by the question's words, so they prove nothing by themselves.
    own = stems - asked or stems
    scores = {}
    for number, passage in passages.items():
        text = _whole(passage)
        held = _stems(text)
        shares = [len(wanted & held) / len(wanted) for wanted in (own, stems) if wanted]
        if shares and min(shares) >= ENOUGH and figures(sentence) <= figures(text):
            scores[number] = sum(shares) + len(asked & held) / (len(asked) + 1)
    return max(scores, key=scores.__getitem__, default=None)


def _whole(passage: Passage) -> str:
    return f"{passage.label}\n{passage.heading}\n{passage.text}"


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).replace("\xad", "").casefold())


# Each sentence of an answer is held against the same few passages.
@lru_cache(maxsize=256)
def _stems(text: str) -> frozenset[str]:
    return figures(text) | {
        word.removesuffix("s")[:STEM_CHARS] if word.isalpha() else word
        for word in _words(text)
        if word not in _FILLER and not word.isdigit()
    }


def _in_order(pieces: list[str], text: str) -> bool:
    position = 0
    for piece in pieces:
        position = text.find(f" {piece} ", position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _canonical(figure: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", figure):
        figure = figure.replace(",", "")
    figure = figure.replace(",", ".")
    return f"{Decimal(figure).normalize():f}" if figure.count(".") < 2 else figure
