"""Compares two documents, or a part of each, and groups what differs into differences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from strongroom_core.agent.comparison.alignment import ALIKE, SegmentMatch, align, similarity
from strongroom_core.agent.comparison.edits import Edit, Ignored, Renumbering, edits_between
from strongroom_core.agent.comparison.outline import Outline, OutlineSection
from strongroom_core.agent.comparison.segments import Segment, segmented
from strongroom_core.agent.comparison.subject import WHOLE, ComparedDocument, Selection, subject_of
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.documents import StoredDocument

# Two documents that share less of the shorter one's text are not versions of each other.
VERSIONS_SHARE = 0.25
_SECTIONS_OFFERED = 12

Change = Literal["same", "changed", "added", "removed", "moved"]


@dataclass(frozen=True)
class AlignedRow:
    """A line of the two documents side by side. Moved text has one at its old place as well."""

    change: Change
    old: Segment | None
    new: Segment | None
    edits: Sequence[Edit] = ()
    ignored: Counter[Ignored] = field(default_factory=Counter)
    is_old_place: bool = False


@dataclass(eq=False)
class Difference:
    """One edited sentence or row, or a stretch that was added, removed or moved."""

    rows: list[AlignedRow]

    @property
    def change(self) -> Change:
        return self.rows[0].change

    @property
    def edits(self) -> Sequence[Edit]:
        return self.rows[0].edits

    @cached_property
    def old(self) -> Segment | None:
        return _joined([row.old for row in self.rows if row.old])

    @cached_property
    def new(self) -> Segment | None:
        return _joined([row.new for row in self.rows if row.new])


@dataclass(frozen=True)
class Side:
    """One document of a comparison. `part` says what was compared, and is empty for all of it."""

    outline: Outline
    name: str
    selection: Selection
    part: str

    @property
    def document(self) -> StoredDocument:
        return self.outline.text.document


@dataclass(frozen=True)
class Comparison:
    """The result of comparing two documents.

    `elsewhere` counts the differences outside the chosen part, where that is known.
    """

    old: Side
    new: Side
    rows: list[AlignedRow]
    differences: list[Difference]
    ignored: Counter[Ignored]
    shared: float
    elsewhere: int = 0

    @property
    def are_versions(self) -> bool:
        return self.shared >= VERSIONS_SHARE

    @property
    def subject(self) -> str:
        """What a step stores, so that the window can make this comparison again."""
        sides = ((side.document, side.selection) for side in (self.old, self.new))
        return subject_of(*(ComparedDocument(each.path, each.digest, part) for each, part in sides))

    @property
    def is_complete(self) -> bool:
        """Whether all of both documents could be read."""
        return not (self.old.document.problem or self.new.document.problem)

    @property
    def running_changes(self) -> tuple[list[str], list[str]]:
        """The running headers and footers that only the old has, and that only the new has."""
        before, after = (side.outline.text.furniture.running for side in (self.old, self.new))
        return [x for x in before if x not in after], [x for x in after if x not in before]

    def place(self, difference: Difference) -> str:
        """The section that a difference is in: the new one, unless it was removed."""
        if difference.new:
            return self.new.outline.place(difference.new)
        return self.old.outline.place(difference.old) if difference.old else ""


class Comparer:
    """Two documents, read and aligned once. Everything here blocks."""

    def __init__(
        self, old: StoredDocument, new: StoredDocument, stop: CancelToken | None = None
    ) -> None:
        self._stop = stop or CancelToken()
        self._names = _names(old.path, new.path)
        for document, name in zip((old, new), self._names, strict=True):
            if not document.text.strip():
                why = f" {document.problem.detail}" if document.problem else ""
                raise StrongroomError(f"{name} has no text to compare.{why}")
        self.old, self.new = (Outline(text) for text in segmented(old, new))
        matches = align(self.old.text.segments, self.new.text.segments, self._stop)
        self._renumbering = Renumbering(matches)
        self._rows = list(self._compared(matches))

    def compare(self, old: Selection = WHOLE, new: Selection = WHOLE) -> Comparison:
        """Compares the chosen parts, or all of both.

        With the same selection for both, or one alone, the part is followed into the other.
        """
        ignored: Counter[Ignored] = Counter()
        shared, elsewhere = _shared(self._rows), 0
        if not (old or new):
            rows, parts, ignored = self._rows, ("", ""), self._furniture_changes()
        elif old and new and old != new:
            (left, old_part), (right, new_part) = _chosen(self.old, old), _chosen(self.new, new)
            rows, parts = list(self._compared(align(left, right, self._stop))), (old_part, new_part)
            shared = max(_shared(rows), shared * (self.old.text.body != self.new.text.body))
        else:
            rows, parts = self._followed(old, new)
            shared, inside = max(_shared(rows), shared), set(map(id, rows))
            elsewhere = len(_grouped(row for row in self._rows if id(row) not in inside))
        for row in rows:
            ignored.update(row.ignored)
        sides = map(Side, (self.old, self.new), self._names, (old, new), parts)
        return Comparison(
            next(sides), next(sides), rows, _grouped(rows), +ignored, shared, elsewhere
        )

    def _compared(self, matches: list[SegmentMatch]) -> Iterator[AlignedRow]:
        for match in matches:
            self._stop.check()
            old, new = match.old, match.new
            if not (old and new):
                yield AlignedRow("removed" if old else "added", old, new)
                continue
            edits, ignored = edits_between(old, new, self._renumbering)
            if match.is_old_place:
                yield AlignedRow("moved", old, new, edits, is_old_place=True)
            else:
                change: Change = "moved" if match.is_moved else "changed" if edits else "same"
                yield AlignedRow(change, old, new, edits, ignored)

    def _followed(self, old: Selection, new: Selection) -> tuple[list[AlignedRow], tuple[str, str]]:
        """The rows of a part, with its counterpart, whatever that is now called or numbered."""
        name = old.section or new.section
        sections: tuple[list[OutlineSection], list[OutlineSection]] = [], []
        if name:
            before = self.old.find(name) if old else []
            after = [] if before or not new else self.new.find(name)
            if not (before or after):
                raise _no_section(self.old if old else self.new, name, in_both=bool(old and new))
            sections = (
                before or self._counterparts(after, self.old),
                after or self._counterparts(before, self.new),
            )
        has_pages = self.old.text.document.pages, self.new.text.document.pages
        # A Word file has no pages, so those of its PDF choose for both.
        pages = (
            old.pages if has_pages[0] or not (new and has_pages[1]) else "",
            new.pages if has_pages[1] or not (old and has_pages[0]) else "",
        )
        (left, old_part), (right, new_part) = (
            _within(outline, found, bool(name), wanted)
            for outline, found, wanted in zip((self.old, self.new), sections, pages, strict=True)
        )
        in_old, in_new = _tokens_of(left), _tokens_of(right)
        rows = [row for row in self._rows if _meets(row.old, in_old) or _meets(row.new, in_new)]
        return rows, (old_part, new_part)

    def _counterparts(self, sections: list[OutlineSection], other: Outline) -> list[OutlineSection]:
        pairs = [(row.old, row.new) for row in self._rows if row.old and row.new]
        became = {(a.first if other is self.new else b.first): (a, b) for a, b in pairs}
        heads = {section.head.first: section for section in other.sections}
        found = []
        for section in sections:
            pair = became.get(section.head.first)
            head = pair and heads.get(pair[other is self.new].first)
            alike = other.find(section.head.key) if section.terms else []
            is_same_title = bool(head and head.terms == section.terms)
            found += [head] if head and (is_same_title or not alike) else alike
        return found

    def _furniture_changes(self) -> Counter[Ignored]:
        def changed(before: list[str], after: list[str]) -> int:
            old, new = Counter(before), Counter(after)
            return max((old - new).total(), (new - old).total())

        old, new = self.old.text.furniture, self.new.text.furniture
        counts: Counter[Ignored] = Counter()
        counts["page number"] = changed(old.page_numbers, new.page_numbers)
        counts["running"] = changed(old.running, new.running)
        counts["contents"] = changed(old.contents, new.contents)
        return counts


def _names(old: str, new: str) -> tuple[str, str]:
    """Their file names, with as many folders as it takes to tell them apart."""
    parts = [path.replace("\\", "/").split("/") for path in (old, new)]
    for count in range(1, max(map(len, parts)) + 1):
        if parts[0][-count:] != parts[1][-count:]:
            return "/".join(parts[0][-count:]), "/".join(parts[1][-count:])
    return file_name(old), file_name(new)


def _chosen(outline: Outline, selection: Selection) -> tuple[list[Segment], str]:
    sections = outline.find(selection.section) if selection.section else []
    if selection.section and not sections:
        raise _no_section(outline, selection.section, in_both=False)
    return _within(outline, sections, bool(sections), selection.pages)


def _within(
    outline: Outline, sections: list[OutlineSection], by_section: bool, pages: str
) -> tuple[list[Segment], str]:
    """The segments in these sections and on these pages, and the words for that part."""
    segments = outline.text.segments
    if by_section and not sections:
        return [], "no such section"
    if not (sections or pages):
        return [], "the matching text"
    if sections:
        numbers = {n for section in sections for n in range(section.first, section.last)}
        segments = [segments[n] for n in sorted(numbers)]
    if pages:
        on_pages = set(outline.on_pages(pages))
        segments = [each for each in segments if each in on_pages]
    elif segments[0].page:
        pages = "-".join(map(str, dict.fromkeys([segments[0].page, segments[-1].page])))
    where = f"{'page' if pages.isdecimal() else 'pages'} {pages}" if pages else ""
    if not segments:
        raise NotFoundError(f"{file_name(outline.text.document.path)} has no such text on {where}.")
    return segments, ", ".join(filter(None, [*(section.title for section in sections), where]))


def _no_section(outline: Outline, name: str, *, in_both: bool) -> NotFoundError:
    own = file_name(outline.text.document.path)
    lacks = "Neither document has a" if in_both else f"{own} has no"
    highest = sorted(outline.sections, key=lambda section: section.level)[:_SECTIONS_OFFERED]
    titles = "; ".join(each.title for each in sorted(highest, key=lambda section: section.first))
    advice = f"Some of those in {own}: {titles}." if titles else "Compare pages, or all of it."
    return NotFoundError(f'{lacks} section "{name}". {advice}')


def _tokens_of(segments: list[Segment]) -> set[int]:
    return {token for segment in segments for token in (segment.first, segment.last - 1)}


def _meets(segment: Segment | None, tokens: set[int]) -> bool:
    return segment is not None and (segment.first in tokens or segment.last - 1 in tokens)


def _joined(segments: list[Segment]) -> Segment | None:
    return segments[0].through(segments[-1]) if len(segments) > 1 else next(iter(segments), None)


def _shared(rows: list[AlignedRow]) -> float:
    """The share of the shorter side's words that have a counterpart in the other."""
    old = new = shared = 0.0
    for row in rows:
        if not row.is_old_place:
            old += len(row.old.words) if row.old else 0
            new += len(row.new.words) if row.new else 0
            if row.old and row.new and (alike := similarity(row.old, row.new)) >= ALIKE:
                shared += alike * min(len(row.old.words), len(row.new.words))
    return shared / (min(old, new) or 1)


def _grouped(rows: Iterable[AlignedRow]) -> list[Difference]:
    found: list[Difference] = []
    for row in rows:
        if row.change == "same" or row.is_old_place:
            continue
        if found and _goes_on(found[-1].rows[-1], row):
            found[-1].rows.append(row)
        else:
            found.append(Difference([row]))
    return found


def _goes_on(last: AlignedRow, row: AlignedRow) -> bool:
    """Whether a row belongs to the same difference: one move, or one new or lost paragraph."""
    if last.change != row.change or last.edits or row.edits:
        return False
    for before, after in ((last.old, row.old), (last.new, row.new)):
        if before and after:
            if before.last != after.first:
                return False
            is_one_paragraph = before.line.index == after.line.index and not after.label
            is_prose = after.kind == "sentence" and (is_one_paragraph or before.kind == "heading")
            if row.change != "moved" and not is_prose:
                return False
    return True
