"""Finds a phrase in a text that spells its numbers or umlauts in another way."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from strongroom_core.library.store.analyser import WordSpan, respellings, word_spans
from strongroom_core.search.results import Mark

_DIGIT = re.compile(r"\d")
_UMLAUT = re.compile("(?i)[äöüåø\u0308\u030a]|[aou]e|aa")

# For each word, the ways to read the text from there: a word, and the index of the next one.
_Readings = list[list[tuple[str, int]]]


def has_umlaut(text: str) -> bool:
    """Whether it has a letter such as ü, or what may stand for one."""
    return bool(_UMLAUT.search(text))


class RespeltPhrase:
    """Matches across spellings: "Krüger paid 18450" and "Krueger paid $18,450.00" are alike."""

    def __init__(self, typed: str) -> None:
        self._typed = typed
        self._has_digit = bool(_DIGIT.search(typed))
        self.is_possible = self._has_digit or has_umlaut(typed)
        self._readings = _readings(word_spans(typed), respellings(typed, whole_only=True))

    def places_in(self, text: str) -> Iterator[Mark]:
        if not (self._has_digit or not text.isascii() or not self._typed.isascii()):
            return
        spans = word_spans(text) if self.is_possible else []
        readings = _readings(spans, respellings(text)) if spans else []
        starts = {word for word, _ in self._readings[0]}
        for first, ways in enumerate(readings):
            if any(word in starts for word, _ in ways) and (end := self._end(readings, first)):
                yield spans[first][0], spans[end - 1][1]

    def _end(self, text: _Readings, first: int) -> int:
        """The index of the word after the phrase, or 0 if it does not start at `first`."""
        reached, end = {(0, first)}, 0
        while reached:
            end = max([end, *(there for here, there in reached if here == len(self._readings))])
            reached = {
                (next_here, next_there)
                for here, there in reached
                if here < len(self._readings) and there < len(text)
                for typed, next_here in self._readings[here]
                for word, next_there in text[there]
                if typed == word
            }
        return end


def _readings(spans: list[WordSpan], others: list[WordSpan]) -> _Readings:
    readings = [[(word, at + 1)] for at, (_, _, word) in enumerate(spans)]
    starts = [start for start, _, _ in spans]
    for start, end, word in others:
        first, after = bisect_left(starts, start), bisect_left(starts, end)
        if first < after and (starts[first], spans[after - 1][1]) == (start, end):
            readings[first].append((word, after))
    return readings
