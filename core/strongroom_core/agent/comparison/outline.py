"""A document's sections and numbered clauses, and the part of it that a user asks for."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from strongroom_core.agent.comparison.numbering import NUMBER, PART_LEVELS, ClauseLabel
from strongroom_core.agent.comparison.segments import Segment, Text
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.fences import one_line
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.library.paths import file_name

# The headings that a file marks have levels below 10. These stand under them.
_NAMED, _NUMBERED, _CAPITALS, _UNNUMBERED = 10, 20, 30, 31
_TITLE_CHARS = 80
_BY_NUMBER = re.compile(rf"(?:([^\W\d]{{2,}}|§)\.? ?)??({NUMBER})\.?", re.I)
_PAGES = re.compile(r"(\d{1,6})(?: ?(?:-|–|to) ?(\d{1,6}))?")


@dataclass(eq=False)
class OutlineSection:
    """A heading or a numbered clause with what stands under it: segments `first` up to `last`."""

    head: Segment = field(repr=False)
    level: int
    first: int
    last: int

    @property
    def title(self) -> str:
        written = one_line(self.head.written)
        if self.head.kind != "heading" and self.head.label and len(self.head.words) > 4:
            written = written[: self.head.label.length]
            written = written if self.head.label.word else f"Clause {written}"
        written = written.rstrip(". ")
        if len(written) > _TITLE_CHARS:
            return f"{written[:_TITLE_CHARS].rpartition(' ')[0] or written[:_TITLE_CHARS]}…"
        return written

    @property
    def terms(self) -> frozenset[str]:
        """The words by which it can be asked for. A clause that is a whole sentence has none."""
        is_title = self.head.kind == "heading" or len(self.head.words) <= 4
        return title_terms(self.head.key if is_title and not self.head.is_only_label else "")

    @property
    def is_major(self) -> bool:
        """Whether the file marks it or numbers it, so that it is more than a guess."""
        return self.level < _CAPITALS and self.head.kind == "heading"


class Outline:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.sections = list(_sections(text.segments))
        self._starts = [section.head.first for section in self.sections]
        self._parents: dict[OutlineSection, OutlineSection | None] = {}
        opened: list[OutlineSection] = []
        for section in self.sections:
            while opened and _closes(section, opened[-1]):
                opened.pop().last = section.first
            self._parents[section] = opened[-1] if opened else None
            opened.append(section)

    def above(self, segment: Segment) -> list[OutlineSection]:
        """The sections that hold a segment, outermost first."""
        index = bisect_right(self._starts, segment.first)
        return self.path(self.sections[index - 1]) if index else []

    def path(self, section: OutlineSection) -> list[OutlineSection]:
        found = [section]
        while parent := self._parents[found[0]]:
            found.insert(0, parent)
        return found

    def place(self, segment: Segment) -> str:
        """The section to name for a segment: its nearest heading, and its clause if it has one."""
        above = self.above(segment)
        heading = next((each for each in reversed(above) if each.head.kind == "heading"), None)
        majors = [each for each in above if each.is_major]
        named = [each for each in majors if each.level < _NUMBERED]
        major = (named or majors)[-1] if majors else None
        clause = above[-1] if above and above[-1] is not heading else None
        shown = dict.fromkeys(filter(None, [major, clause or heading]))
        return " › ".join(each.title for each in shown)

    def choices(self, most: int) -> list[tuple[str, int]]:
        """Titles that `find` knows, each with its depth. Of too many, the highest are given."""
        headings = [each for each in self.sections if each.head.kind == "heading"] or self.sections
        highest: dict[str, OutlineSection] = {}
        for section in sorted(headings, key=lambda each: (each.level, each.first - each.last)):
            highest.setdefault(section.title.casefold(), section)
        kept = sorted(list(highest.values())[:most], key=lambda each: each.first)
        return [(each.title, len(self.path(each)) - 1) for each in kept]

    def find(self, name: str) -> list[OutlineSection]:
        """The sections that a title, a number, or a list or range of those stands for."""
        if found := self._best(name):
            return [found]
        ends = [self._best(end) for end in re.split(r" ?(?:-|–| to | through ) ?", name)]
        if len(ends) == 2 and ends[0] and ends[1]:
            between = self.sections[self.sections.index(ends[0]) : self.sections.index(ends[1]) + 1]
            return [each for each in between if each.level <= ends[0].level or each is ends[1]]
        several = [self._best(each) for each in re.split(r",? (?:and|&) |, ?", name)]
        return [each for each in several if each] if all(several) else []

    def on_pages(self, pages: str) -> list[Segment]:
        document = self.text.document
        name = file_name(document.path)
        ranges = [_PAGES.fullmatch(each.strip()) for each in re.split(r",| and ", pages)]
        spans = [(int(each[1]), int(each[2] or each[1])) for each in ranges if each]
        if len(spans) < len(ranges) or not all(0 < first <= last for first, last in spans):
            raise StrongroomError("Write pages as numbers or ranges, such as 3 or 3-5.")
        if not document.pages:
            raise StrongroomError(f"{name} has no pages. Compare a section, or all of it.")
        if max(first for first, _ in spans) > document.pages:
            raise StrongroomError(f"{name} ends at page {document.pages}.")
        ends = [each.page for each in self.text.segments[1:]] + [None]
        return [
            segment
            for segment, next_page in zip(self.text.segments, ends, strict=True)
            if any(_touches(segment, next_page, first, last) for first, last in spans)
        ]

    def _best(self, name: str) -> OutlineSection | None:
        name = one_line(name).lstrip("# ")
        wanted, numbered = title_terms(name), _BY_NUMBER.fullmatch(name)

        def fit(section: OutlineSection) -> int:
            label = section.head.label
            if section.title.casefold() == name.casefold():
                return 4
            if numbered and label and label.number.casefold() == numbered[2].casefold():
                word = (numbered[1] or "").lower().removesuffix("s")
                if label.word == word:
                    return 3
                is_general = word in ("", "section", "clause", "paragraph", "§")
                return 2 if is_general or not label.word else 0
            if not wanted or not section.terms or (numbered and numbered[2][0].isdigit()):
                return 0
            if wanted in (section.terms, title_terms(section.title)):
                return 3
            return int(wanted <= title_terms(section.head.written))

        ranked = ((fit(each), -each.level, each.last - each.first, each) for each in self.sections)
        best = max(ranked, key=lambda each: each[:3], default=None)
        return best[3] if best and best[0] else None


def title_terms(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in folded_words(text) if word not in STOP_WORDS)


def _touches(segment: Segment, next_page: int | None, first: int, last: int) -> bool:
    """Whether any of a segment is on these pages. A sentence can begin on the page before."""
    page = segment.page or 0
    if page == first - 1 and next_page == first:
        return (
            segment.end > segment.line.end
            and "\n\n" in segment.text.document.text[segment.start : segment.end]
        )
    return first <= page <= last


def _sections(segments: list[Segment]) -> Iterator[OutlineSection]:
    for index, segment in enumerate(segments):
        label = segment.label
        if segment.line.block.kind == "heading":
            level = min(segment.level, _NAMED - 1)
        elif segment.kind == "row":
            continue
        elif label and label.word in PART_LEVELS and (segment.kind == "heading" or label.depth):
            level = _NAMED + PART_LEVELS[label.word] + label.depth
        elif label and label.style in ("number", "bare"):
            level = _NUMBERED + label.depth
        elif segment.kind == "heading":
            level = _CAPITALS if segment.key.isupper() else _UNNUMBERED
        else:
            continue
        yield OutlineSection(segment, level, index, len(segments))


def _closes(section: OutlineSection, opened: OutlineSection) -> bool:
    """Whether a section ends an open one. A numbered list does not end the heading above it."""
    own, other = section.head.label, opened.head.label
    if section.head.kind == "heading":
        return section.level <= opened.level or (opened.head.kind != "heading" and not own)
    if opened.head.kind != "heading":
        return section.level <= opened.level
    return opened.level >= _NAMED and bool(own and other and _is_past(own, other))


def _is_past(label: ClauseLabel, other: ClauseLabel) -> bool:
    """Whether a clause's number lies in the section after the other's."""
    top = ".".join(label.number.split(".")[: other.depth + 1])
    return label.word == other.word and ClauseLabel(top, "", "", 0).follows(other)
