"""Matches a document's stored text to the text that is shown of it, by their words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

# Soft hyphens and the stand-ins for pictures are no part of a word.
_GAP = re.compile(r"([\s\xad\ufffc]+)")
_LINE = re.compile(r"[^\n]+")
_TOKEN = re.compile(r"\w+|\S")
# So many characters are unlikely to stand twice by chance, and are looked for anywhere.
_UNIQUE_CHARS = 30
# A shorter piece is only taken close to where it is expected, and as whole words.
_SHORT_CHARS, _SHORT_REACH = 8, 60
# Characters that the searches of the whole text may scan, which keeps the time linear.
_SCAN_BUDGET = 400_000_000
# Words of a selection that are further apart than this in the stored text are not one passage.
_WIDEST_GAP = 400

_Span = tuple[int, int]


class _Segment(NamedTuple):
    """Characters that the two texts share. All three numbers leave out white space."""

    stored: int
    shown: int
    length: int


class _Squeezed:
    """A text without its white space. An index counts in that, and an offset in the whole."""

    def __init__(self, whole: str) -> None:
        self.whole = whole
        words_and_gaps = _GAP.split(whole)
        words = words_and_gaps[::2]
        self._starts = list(accumulate(map(len, words_and_gaps), initial=0))[::2]
        self._before = list(accumulate(map(len, words), initial=0))
        self.text = "".join(words)

    def index(self, offset: int) -> int:
        word = bisect_right(self._starts, offset) - 1
        if word < 0:
            return 0
        return min(self._before[word] + offset - self._starts[word], self._before[word + 1])

    def offset(self, index: int) -> int:
        word = bisect_right(self._before, index) - 1
        if word >= len(self._starts):
            return len(self.whole)
        return self._starts[word] + index - self._before[word]

    def span(self, first: int, after: int) -> _Span:
        return self.offset(first), self.offset(after - 1) + 1

    def is_whole_words(self, first: int, after: int) -> bool:
        pairs = (self.whole[max(edge - 1, 0) : edge + 1] for edge in self.span(first, after))
        return not any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in pairs)


class OffsetMap:
    """Converts offsets between two texts that have mostly the same words, in any order.

    Only identical characters are ever matched, so a mark cannot land on other words.
    """

    def __init__(self, stored: str, shown: str) -> None:
        self._stored, self._shown = _Squeezed(stored), _Squeezed(shown)
        self._by_stored = _Matcher(self._stored, self._shown).segments()
        self._by_shown = sorted(
            _Segment(shown, stored, length) for stored, shown, length in self._by_stored
        )

    def shown(self, span: _Span) -> list[_Span]:
        """Where a stored span is shown, in the order of its words. Empty if it is not."""
        joined: list[list[int]] = []
        for first, after in _across(self._by_stored, self._stored, span):
            if joined and 0 <= first - joined[-1][1] <= 3:
                joined[-1][1] = after
            else:
                joined.append([first, after])
        return [self._shown.span(*each) for each in joined]

    def stored(self, span: _Span) -> _Span | None:
        """The stretch of stored text that holds the most of a shown span."""
        runs: list[list[int]] = []
        for first, after in sorted(_across(self._by_shown, self._shown, span)):
            if not runs or first - runs[-1][2] > _WIDEST_GAP:
                runs.append([0, first, after])
            runs[-1][0] += after - first
            runs[-1][2] = after
        return self._stored.span(*max(runs)[1:]) if runs else None

    def stored_extent(self, span: _Span) -> _Span:
        """From the first stored character of a shown span to the last, however far apart."""
        parts = list(_across(self._by_shown, self._shown, span))
        return self._stored.span(min(parts)[0], max(parts)[1]) if parts else (0, 0)

    def shown_share(self, span: _Span) -> float:
        """How much of a stored span is shown, from 0 to 1."""
        placed = sum(after - first for first, after in _across(self._by_stored, self._stored, span))
        wanted = self._stored.index(span[1]) - self._stored.index(span[0])
        return placed / wanted if wanted else 1

    def shown_offset(self, offset: int) -> int:
        """Where this is shown, or else the next thing that is."""
        return self._shown.offset(_nearest(self._by_stored, self._stored.index(offset)))

    def stored_offset(self, offset: int) -> int:
        return self._stored.offset(_nearest(self._by_shown, self._shown.index(offset)))


def _across(segments: list[_Segment], text: _Squeezed, span: _Span) -> Iterator[_Span]:
    """The parts of a span that the segments cover, as indexes in the other text."""
    first, after = map(text.index, span)
    for at in range(max(bisect_left(segments, (first,)) - 1, 0), len(segments)):
        own, other, length = segments[at]
        if own >= after:
            return
        if (start := max(first, own)) < (end := min(after, own + length)):
            yield other + start - own, other + end - own


def _nearest(segments: list[_Segment], index: int) -> int:
    at = bisect_right(segments, index, key=lambda each: each[0] + each[2])
    if at == len(segments):
        return segments[-1][1] + segments[-1][2] if segments else 0
    own, other, _ = segments[at]
    return other + max(index - own, 0)


def _believable(line: list[list[int]], beside: set[int]) -> list[_Segment]:
    """A line's placed words. If most of it is not shown, only those found `beside` its neighbours.

    A stop or a common word of a line that is not shown will be found somewhere by chance.
    """
    placed = [_Segment(first, place, after - first) for first, after, place in line if place >= 0]
    is_shown = 2 * sum(each.length for each in placed) > sum(b - a for a, b, _ in line)
    return [each for each in placed if is_shown or each.stored in beside]


class _Matcher:
    """Places long lines first, then short ones between those, and last single words."""

    def __init__(self, stored: _Squeezed, shown: _Squeezed) -> None:
        self._stored, self._shown = stored, shown
        self._taken = bytearray(len(shown.text))
        self._budget = _SCAN_BUDGET
        # Each is [first, after, place], in the stored order. The place is -1 until it is found.
        self._pieces: list[list[int]] = []
        self._cursor = 0

    def segments(self) -> list[_Segment]:
        stored = self._stored
        if stored.text == self._shown.text:
            return [_Segment(0, 0, len(stored.text))] if stored.text else []
        for line in _LINE.finditer(stored.whole):
            self._place_long(stored.index(line.start()), stored.index(line.end()))
        self._place_between()
        self._place_anywhere(_SHORT_CHARS // 2)
        lines = [list(self._words(piece)) for piece in self._pieces]
        self._pieces = [word for line in lines for word in line]
        self._place_between()
        beside = {first for first, _, place in self._pieces if place >= 0}
        self._place_anywhere(1)
        return [each for line in lines for each in _believable(line, beside)]

    def _place_long(self, first: int, after: int) -> None:
        piece = [first, after, -1]
        if after - first >= _UNIQUE_CHARS and not self._find_far(piece):
            middle = self._stored.whole.find(" ", *self._stored.span((first + after) // 2, after))
            cut = (first + after) // 2 if middle < 0 else self._stored.index(middle)
            if after - first >= 2 * _UNIQUE_CHARS and first < cut < after:
                self._place_long(first, cut)
                self._place_long(cut, after)
                return
        if after > first:
            self._pieces.append(piece)

    def _place_between(self) -> None:
        """Looks in the gap after the piece before, and then in the one before the next."""
        self._cursor = 0
        for piece in self._pieces:
            length = piece[1] - piece[0]
            if piece[2] < 0:
                reach = self._cursor + length + _SHORT_REACH * (1 if length < _SHORT_CHARS else 50)
                edge = self._taken.find(1, self._cursor, reach)
                self._find(piece, self._cursor, reach if edge < 0 else edge)
            if piece[2] >= 0:
                self._cursor = piece[2] + length
        following = len(self._taken)
        for piece in reversed(self._pieces):
            if piece[2] < 0:
                self._find(piece, max(following - (piece[1] - piece[0]) - 3, 0), following)
            if piece[2] >= 0:
                following = piece[2]

    def _place_anywhere(self, shortest: int) -> None:
        self._cursor = 0
        for piece in self._pieces:
            if piece[2] >= 0:
                self._cursor = piece[2] + piece[1] - piece[0]
            elif piece[1] - piece[0] >= shortest:
                self._find_far(piece)

    def _words(self, piece: list[int]) -> Iterator[list[int]]:
        if piece[2] >= 0:
            yield piece
            return
        for word in _TOKEN.finditer(self._stored.whole, *self._stored.span(*piece[:2])):
            first, after = map(self._stored.index, word.span())
            if after > first:
                yield [first, after, -1]

    def _find_far(self, piece: list[int]) -> bool:
        length, end = piece[1] - piece[0], len(self._taken)
        if self._find(piece, self._cursor, self._cursor + length + 50 * _SHORT_REACH):
            return True
        self._budget -= end
        return self._budget > 0 and (
            self._find(piece, self._cursor, end) or self._find(piece, 0, self._cursor + length)
        )

    def _find(self, piece: list[int], start: int, end: int) -> bool:
        """Places a piece at the first free match between two indexes."""
        wanted = self._stored.text[piece[0] : piece[1]]
        while (start := self._taken.find(0, start, end)) >= 0:
            if (at := self._shown.text.find(wanted, start, end)) < 0:
                break
            after = at + len(wanted)
            if self._taken.find(1, at, after) < 0 and (
                len(wanted) >= _SHORT_CHARS or self._shown.is_whole_words(at, after)
            ):
                self._taken[at:after] = b"\1" * len(wanted)
                piece[2], self._cursor = at, after
                return True
            start = at + 1
            self._budget -= 1000
        return False
