"""Selecting by keyboard, by words and sentences of the stored text. No Qt in here."""

import re

from strongroom_core.base import Span, sentence_spans

_REACH = 1500
_WORD = re.compile(r"\S+")
# A paragraph, or a row of a table.
_UNIT = re.compile(r"[^\n]*\t[^\n]*|(?:[^\n\t]|\n(?![^\n]*\t|\n))+")


def sentence_at(text: str, offset: int) -> Span | None:
    """The sentence or table row at an offset, or else the next one."""
    return next((span for span in _sentences(text, offset) if span[1] > offset), None)


def move_end(text: str, span: Span, direction: int, *, by_sentence: bool) -> Span:
    """The span with its end moved on, or back, by a word or a sentence. It is never empty."""
    start, end = span
    words = (each.span() for each in _WORD.finditer(text, max(end - _REACH, 0), end + _REACH))
    ends = [after for _, after in (_sentences(text, end) if by_sentence else words)]
    if direction > 0:
        return start, next((each for each in ends if each > end), end)
    return start, next((each for each in reversed(ends) if start < each < end), end)


def move_start(text: str, span: Span, direction: int) -> Span:
    """The span with its start moved on, or back, by a word."""
    start, end = span
    words = _WORD.finditer(text, max(start - _REACH, 0), min(start + _REACH, end))
    starts = [each.start() for each in words]
    if direction > 0:
        return next((each for each in starts if each > start), start), end
    return next((each for each in reversed(starts) if each < start), start), end


def _sentences(text: str, near: int) -> list[Span]:
    spans = []
    for unit in _UNIT.finditer(text, max(near - _REACH, 0), near + _REACH):
        whole = [(0, len(unit[0]))]
        for start, end in whole if "\t" in unit[0] else sentence_spans(unit[0], is_wrapped=True):
            words = unit[0][start:end]
            first = unit.start() + start + len(words) - len(words.lstrip("\n "))
            if words.strip():
                spans.append((first, unit.start() + start + len(words.rstrip())))
    return spans
