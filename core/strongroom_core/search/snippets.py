"""Cuts the part of a passage that shows best why it was found."""

from bisect import bisect_left

from strongroom_core.search.highlight import Highlighter
from strongroom_core.search.query import Query
from strongroom_core.search.results import Mark

SNIPPET_CHARS = 240
_LEAD_CHARS = 50


class Snippets:
    def __init__(self, query: Query) -> None:
        self._highlighter = Highlighter(query)

    def of(self, text: str) -> tuple[str, list[Mark]]:
        """One line from the part of the text with the most different matches."""
        line = " ".join(text.split())
        marks = self._highlighter.marks(line)
        start, end = _snippet_span(line, marks)
        lead = "…" if start > 0 else ""
        snippet = lead + line[start:end] + ("…" if end < len(line) else "")
        shift = len(lead) - start
        inside = [(max(a, start), min(b, end)) for a, b in marks if a < end and b > start]
        return snippet, [(a + shift, b + shift) for a, b in inside]


def _snippet_span(line: str, marks: list[Mark]) -> tuple[int, int]:
    starts = [start for start, _ in marks]
    matches = [line[start:end].lower() for start, end in marks]

    def matched_chars(index: int) -> int:
        after = bisect_left(starts, starts[index] + SNIPPET_CHARS - 2 * _LEAD_CHARS)
        return sum(map(len, set(matches[index:after])))

    first = starts[max(range(len(starts)), key=matched_chars)] if starts else 0
    start = max(0, min(first - _LEAD_CHARS, len(line) - SNIPPET_CHARS))
    if start:
        start = line.find(" ", start - 1, first) + 1 or start
    end = start + SNIPPET_CHARS
    if end >= len(line):
        return start, len(line)
    space = line.rfind(" ", end - _LEAD_CHARS, end + 1)
    return start, space if space > 0 else end
