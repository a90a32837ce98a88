"""Cuts the part of a passage that shows best why it was found."""

from bisect import bisect_left

from strongroom_core.search.definitions import definitions_in, name_path, symbol_parts
from strongroom_core.search.highlight import Highlighter
from strongroom_core.search.query import Query, trimmed
from strongroom_core.search.results import Mark

SNIPPET_CHARS = 240
_LEAD_CHARS = 50
_MOST_SYMBOLS = 20


class Snippets:
    def __init__(self, query: Query) -> None:
        self._highlighter = Highlighter(query)
        texts = [query.pasted, *(trimmed(each.text) for each in query.wanted)]
        self._symbols = [parts for parts in map(symbol_parts, texts[:_MOST_SYMBOLS]) if parts]

    def of(self, text: str, language: str = "") -> tuple[str, list[Mark]]:
        """One line from a symbol's definition, or else from the part with the most matches."""
        line = " ".join(text.split())
        marks = self._highlighter.marks(line, language)
        start = self._definition_start(text)
        if start is None:
            start = _densest_start(line, marks)
        end = _end_from(line, start)
        lead = "…" if start > 0 else ""
        snippet = lead + line[start:end] + ("…" if end < len(line) else "")
        shift = len(lead) - start
        inside = [(max(a, start), min(b, end)) for a, b in marks if a < end and b > start]
        return snippet, [(a + shift, b + shift) for a, b in inside]

    def _definition_start(self, text: str) -> int | None:
        """Where a symbol of the query is defined, in the text as one line."""
        for parts in self._symbols:
            described = [each for each in definitions_in(text, parts[-1]) if each.is_described]
            if described:
                best = max(described, key=lambda each: len({*name_path(each.name)} & {*parts}))
                return sum(len(word) + 1 for word in text[: best.start].split())
        return None


def _densest_start(line: str, marks: list[Mark]) -> int:
    starts = [start for start, _ in marks]
    matches = [line[start:end].lower() for start, end in marks]

    def matched_chars(index: int) -> int:
        after = bisect_left(starts, starts[index] + SNIPPET_CHARS - 2 * _LEAD_CHARS)
        return sum(map(len, set(matches[index:after])))

    first = starts[max(range(len(starts)), key=matched_chars)] if starts else 0
    start = max(0, min(first - _LEAD_CHARS, len(line) - SNIPPET_CHARS))
    return start and (line.find(" ", start - 1, first) + 1 or start)


def _end_from(line: str, start: int) -> int:
    end = start + SNIPPET_CHARS
    if end >= len(line):
        return len(line)
    space = line.rfind(" ", end - _LEAD_CHARS, end + 1)
    return space if space > 0 else end
