"""Cuts a document into parts that each fit one model call, at its sections where it can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import MARKER
from strongroom_core.base.text.fences import one_line
from strongroom_core.models.llm.tokens import estimate_tokens

# A part may end this early to end with a section.
_LEAST_FILL = 0.6


class ShownPassage(NamedTuple):
    """A passage as the model is shown it, under a number that no other in the document has."""

    number: int
    passage: Passage
    text: str
    tokens: int

    @classmethod
    def of(cls, number: int, passage: Passage) -> "ShownPassage":
        text = f"[{number}]\n{without_markers(passage.text_with_header)}"
        return cls(number, passage, text, estimate_tokens(text) + 2)


@dataclass(frozen=True)
class DocumentPart:
    shown: Sequence[ShownPassage]

    @property
    def passages(self) -> list[Passage]:
        return [each.passage for each in self.shown]

    @property
    def sources(self) -> dict[int, str]:
        return {each.number: each.passage.text for each in self.shown}

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.shown)

    @property
    def start(self) -> int:
        return self.shown[0].passage.start

    @property
    def end(self) -> int:
        return self.shown[-1].passage.end

    @property
    def text(self) -> str:
        """Its passages, under the name of the section that it begins in."""
        section = one_line(self.shown[0].passage.section)
        lines = [f"Section: {without_markers(section)}"] if section else []
        return "\n\n".join([*lines, *(each.text for each in self.shown)])


def without_markers(text: str) -> str:
    """Puts a document's own "[3]" in round brackets, so that it cannot pass for a passage's."""
    return MARKER.sub(lambda marker: f"({marker[0][1:-1]})", text)


def split(shown: Sequence[ShownPassage], room: int) -> Iterator[DocumentPart]:
    """Yields parts of at most `room` tokens. Only a single passage can be larger."""
    first = 0
    while first < len(shown):
        end, tokens, cuts = first + 1, shown[first].tokens, []
        while end < len(shown):
            if tokens >= _LEAST_FILL * room:
                cuts.append((_break_between(shown[end - 1].passage, shown[end].passage), end))
            if (tokens := tokens + shown[end].tokens) > room:
                end = max(cuts)[1] if cuts else end
                break
            end += 1
        yield DocumentPart(shown[first:end])
        first = end


def _break_between(before: Passage, after: Passage) -> tuple[bool, int]:
    """How good a place this is to cut: before a heading, and the higher the better."""
    if before.heading == after.heading:
        return False, 0
    pairs = zip(before.headings, after.headings, strict=False)
    return True, -len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
