"""Writes differences out: as an answer that cites both sides, or in full as a report."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from strongroom_core.agent.comparison.differences import Comparison, Difference
from strongroom_core.agent.comparison.segments import Segment
from strongroom_core.agent.comparison.wording import (
    caveats,
    changed_values,
    excerpt,
    headline,
    ignored_changes,
    quotation,
)
from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.work.workspace.exports.report import Report, escape

BY_CODE = "Strongroom compared the two texts word by word. No model wrote this."
_MOST_CELLS = 8
_SPACES = re.compile(r"\s+")


@dataclass(frozen=True)
class ListedDifference:
    """A difference in one line of plain text, with the passages that it quotes."""

    place: str
    text: str
    old: Passage | None
    new: Passage | None

    @property
    def passages(self) -> list[Passage]:
        return [each for each in (self.old, self.new) if each]


def passage_of(segment: Segment, span: Span | None = None) -> Passage:
    """Some or all of a segment, with the heading and page that it has in its document."""
    document = segment.text.document
    start, end = (segment.start + at for at in span or (0, len(segment.written)))
    index = bisect_right(document.passages, start, key=lambda passage: passage.end)
    holder = document.passages[min(index, len(document.passages) - 1)]
    return replace(holder, text=document.text[start:end], start=start, end=end)


def entry(comparison: Comparison, difference: Difference, most: int) -> ListedDifference:
    """Describes a difference, quoting at most so many characters of each side."""
    first = difference.edits[0] if difference.edits else None
    values = changed_values(difference)
    # Two wordings of a sentence are all that shows how it was rewritten.
    most *= 2 if first and not values else 1
    quotes: list[str] = []
    passages: list[Passage | None] = []
    for segment, at in (
        (difference.old, first.old[0] if first else 0),
        (difference.new, first.new[0] if first else 0),
    ):
        span = excerpt(segment, most, at) if segment else (0, 0)
        quotes.append(quotation(segment, span) if segment else "")
        # The passage holds every edit, since the line names them all.
        passages.append(passage_of(segment, None if first else span) if segment else None)
    before, after = quotes
    if len(values) > _MOST_CELLS:
        values[_MOST_CELLS:] = [f"and {len(values) - _MOST_CELLS:,} more cells"]
    edited = f"{'; '.join(values)}, in {after}" if values else f"was {before}, now {after}"
    if difference.change == "moved" and difference.old:
        origin = place_of(comparison.old.outline.place(difference.old), difference.old)
        moved = f"moved here from {origin}" if origin else "moved"
        text = f"{moved}, and {edited}" if first else f"{moved}: {after}"
    else:
        text = edited if first else f"{difference.change} {after or before}"
    place = place_of(comparison.place(difference), difference.new or difference.old)
    return ListedDifference(place, text, *passages)


def place_of(section: str, segment: Segment | None) -> str:
    page = f"p. {segment.page}" if segment and segment.page else ""
    return ", ".join(filter(None, [section, page]))


def answer(
    comparison: Comparison,
    groups: Mapping[str, Sequence[ListedDifference]],
    number: Callable[[Passage], int],
) -> tuple[str, list[Claim]]:
    """Markdown with each group of entries under its introduction, and a claim for each entry."""
    text, claims = markdown(headline(comparison)), []
    for introduction, entries in groups.items():
        text += f"\n\n{markdown(introduction)}" if introduction else ""
        text += "\n" if entries else ""
        for each in entries:
            cites = "".join(f"[{number(passage)}]" for passage in each.passages)
            said = markdown(each.text)
            words = (
                f"**{markdown(each.place)}:** {said}" if each.place else said[0].upper() + said[1:]
            )
            start = len(text) + 1
            text += f"\n- {words} {cites}."
            evidence = tuple(Evidence(number(passage), passage.text) for passage in each.passages)
            claims.append(Claim(start, len(text), "supported", BY_CODE, evidence, "code"))
    notes = [ignored_changes(comparison), *caveats(comparison)]
    return "\n\n".join([text, *(markdown(note) for note in notes if note)]), claims


def as_text(comparison: Comparison) -> str:
    """Every difference in order, as plain text."""
    entries = (entry(comparison, each, sys.maxsize) for each in comparison.differences)
    lines = (f"- {each.place}: {each.text}" if each.place else f"- {each.text}" for each in entries)
    notes = [ignored_changes(comparison), *caveats(comparison)]
    return "\n".join(filter(None, [headline(comparison), *lines, *notes]))


def report(comparison: Comparison) -> Report:
    """Every difference in full and in order, with the changed words in bold."""
    notes = [headline(comparison), ignored_changes(comparison), *caveats(comparison)]
    blocks = [markdown(note) for note in notes if note]
    for number, difference in enumerate(comparison.differences, 1):
        title = f"{number}. {difference.change.capitalize()}"
        place = comparison.place(difference)
        blocks.append(f"### {markdown(f'{title}: {place}' if place else title)}")
        for side, segment, spans in (
            (comparison.old, difference.old, [edit.old for edit in difference.edits]),
            (comparison.new, difference.new, [edit.new for edit in difference.edits]),
        ):
            if segment:
                words = "".join(_marked(pieces(segment, spans))).strip()
                blocks.append(f"*{markdown(place_of(side.name, segment))}:* {words}")
    title = f"Comparison of {comparison.old.name} and {comparison.new.name}"
    return Report(title, "\n\n".join(blocks), {})


def pieces(segment: Segment, spans: Sequence[Span]) -> list[tuple[str, bool]]:
    """A segment's text for showing, in pieces that did or did not change."""
    text, found, done = segment.written, [], 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        found += [(text[done:start], False), (text[start:end], True)]
        done = end
    found.append((text[done:], False))
    gap = " | " if segment.kind == "row" else " "
    return [
        (_SPACES.sub(" ", part.replace("\t", gap)), is_marked) for part, is_marked in found if part
    ]


def markdown(text: str) -> str:
    """Plain text as Markdown in which no document's brackets can pass for a citation."""
    return escape(text).replace("【", "〖").replace("】", "〗")


def _marked(parts: list[tuple[str, bool]]) -> Iterator[str]:
    for text, is_marked in parts:
        # Markdown has no bold that begins with punctuation in the middle of a word.
        lead = " " if text[0] == " " or (is_marked and not text[0].isalnum()) else ""
        tail = " " if text[-1] == " " or (is_marked and not text[-1].isalnum()) else ""
        yield f"{lead}**{markdown(text)}**{tail}" if is_marked else f"{lead}{markdown(text)}{tail}"
