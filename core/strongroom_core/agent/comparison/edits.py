"""The words that differ between two paired segments, less renumbering and layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from typing import Literal

from strongroom_core.agent.comparison.alignment import SegmentMatch, patience_diff
from strongroom_core.agent.comparison.numbering import CAPTIONS, NUMBER, PART_LEVELS
from strongroom_core.agent.comparison.segments import Segment
from strongroom_core.base.documents.passage import Span
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.base.text.units import unit_name

Ignored = Literal["numbering", "reference", "layout", "page number", "running", "contents"]

_GENERAL = ("section", "subsection", "clause", "paragraph", "para", "item", "step", "point", "§")
_ONE_NUMBER = rf"(?:(?:{NUMBER})(?!\w)|\(\w{{1,4}}\))(?:\(\w{{1,4}}\))*"
_REFERENCE = re.compile(
    rf"(?<!\w)(?P<word>(?i:{'|'.join({*PART_LEVELS, *CAPTIONS, *_GENERAL, 'page', 'see'})}))s?\s*"
    rf"(?P<numbers>{_ONE_NUMBER}(?:(?:,\s*|,?\s+(?:and|or|to|through)\s+|[-–]){_ONE_NUMBER}){{0,20}})"
)
# "Clause 3 of the lease", "Article 5 GDPR" and "ISO 9001 clause 3" are not in this document.
_ANOTHER_TEXT_AFTER = re.compile(
    r"\s+(?:of\s+(?!(?i:this|these)\b)|(?:in|under)\s+(?:the\s+)?[A-Z]|[A-Z]{2,}\b)"
)
_ANOTHER_TEXT_BEFORE = re.compile(
    r"(?:\b[A-Z]{2,}(?:[ -][\d:./-]*\d)?|\b(?:Act|Code)(?: \d{4})?),? \Z"
)
_NEXT_WORD = re.compile(r" ?([^\W\d_]+|[%°])")
_PARENT = re.compile(r"(\d+(?:\.\d+)*)\(\Z")


@dataclass(frozen=True)
class Edit:
    """One change of words.

    Spans in the `written` text of each segment. One is empty where words came or went.
    """

    old: Span
    new: Span
    column: str = ""


class Renumbering:
    """What each label became, and which pages' text went to which."""

    def __init__(self, matches: Iterable[SegmentMatch]) -> None:
        # By the label's word and old number, and whether it is a heading's.
        self._became: dict[tuple[str, str, bool], set[str]] = defaultdict(set)
        self._pages: set[tuple[str, str]] = set()
        # By the old number of the clause that a lettered item is in, and its old letter.
        self._items: dict[tuple[str, str], set[str]] = defaultdict(set)
        clause = ""
        for match in matches:
            old, new = match.old, match.new
            if old and new:
                self._pages.add((str(old.page), str(new.page)))
            if old and old.label and not old.label.stands_alone:
                number = new.label.number if new and new.label else ""
                self._became[old.label.word, old.label.number, old.kind == "heading"].add(number)
                if match.is_moved and not match.is_old_place:
                    continue
                if old.label.style in ("bracketed", "lettered"):
                    self._items[clause, old.label.number].add(number)
                elif old.label.number:
                    clause = old.label.number

    def explains(self, word: str, old: str, new: str, clause: str = "") -> bool:
        """Whether a reference still points where it did. Where lists disagree, it may not.

        `clause` is the 4 of a reference to 4(a), when `old` is its letter.
        """
        if clause:
            return self._items.get((clause, old)) == {new}
        if word == "page":
            return (old, new) in self._pages
        targets = [(word, True), (word, False)]
        if word in ("step", "item", "point"):
            targets += [("", False), ("", True)]
        elif word in (*_GENERAL, "see"):
            targets += [("", True), ("", False), ("section", True), ("article", True)]
        elif word in PART_LEVELS:
            targets += [("", True)]
        for own, is_heading in targets:
            if became := self._became.get((own, old, is_heading)):
                return became == {new}
        return False


def edits_between(
    old: Segment, new: Segment, renumbering: Renumbering
) -> tuple[list[Edit], Counter[Ignored]]:
    ignored: Counter[Ignored] = Counter()
    if old.written == new.written and old.header == new.header:
        is_rewrapped = _source(old) != _source(new)
        return [], Counter(["layout"] if is_rewrapped else [])
    # A label that only one side confirms may be an amount, so it is compared like any word.
    skips = old.label_tokens, new.label_tokens
    if not (old.label and new.label) and any(map(_begins_with_figure, (old, new))):
        skips = (0, 0) if old.key != new.key else skips
    if any(each.label and each.label.stands_alone for each in (old, new)):
        skips = (0, 0)
    if old.tokens[: skips[0]] != new.tokens[: skips[1]]:
        is_numbered = any(each.label and each.label.number for each in (old, new))
        ignored["numbering" if is_numbered else "layout"] += 1
    if old.kind == new.kind == "row":
        return list(_cell_edits(old, new, skips_first=all(skips))), ignored
    edits = []
    is_printed = "pdf" in (old.text.document.type, new.text.document.type)
    for left, right in _changed_runs(old, new, *skips):
        before, after = old.tokens[left.start : left.stop], new.tokens[right.start : right.stop]
        edit = Edit(_span(old, left), _span(new, right))
        if {*before, *after} == {"•"} or (is_printed and _is_respaced(before, after)):
            ignored["layout"] += 1
        elif _follows(old, new, edit, before, after, renumbering):
            ignored["reference"] += 1
        else:
            edits.append(edit)
    if not (edits or ignored):
        ignored["layout"] += 1
    return edits, ignored


def _source(segment: Segment) -> str:
    return segment.text.document.text[segment.start : segment.end]


def _begins_with_figure(segment: Segment) -> bool:
    return not segment.label and any(token[0].isdigit() for token in segment.tokens[:2])


def _changed_runs(
    old: Segment, new: Segment, old_skip: int, new_skip: int
) -> Iterator[tuple[range, range]]:
    before, after = old.tokens, new.tokens
    if before == after:
        return
    same = [
        (i + old_skip, j + new_skip) for i, j in patience_diff(before[old_skip:], after[new_skip:])
    ]
    ends = [(old_skip - 1, new_skip - 1), *same, (len(before), len(after))]
    for (i0, j0), (i1, j1) in pairwise(ends):
        if i1 > i0 + 1 or j1 > j0 + 1:
            yield range(i0 + 1, i1), range(j0 + 1, j1)


def _span(segment: Segment, tokens: range) -> Span:
    text, offset = segment.text, segment.start
    if not tokens:
        at = text.ends[segment.first + tokens.start - 1] - offset if tokens.start else 0
        return at, at
    first, last = segment.first + tokens[0], segment.first + tokens[-1]
    return text.starts[first] - offset, text.ends[last] - offset


def _is_respaced(before: list[str], after: list[str]) -> bool:
    """Whether only spaces or hyphens inside words differ, which a PDF does not keep reliably."""
    letters = ["".join(token for token in side if token != "-") for side in (before, after)]
    return letters[0] == letters[1] and letters[0].isalpha()


def _follows(
    old: Segment,
    new: Segment,
    edit: Edit,
    before: list[str],
    after: list[str],
    renumbering: Renumbering,
) -> bool:
    """Whether an edit only keeps a cross-reference pointing at what was renumbered."""
    if not 0 < len(before) == len(after) <= 3:
        return False
    word = _referring_word(old.written, edit.old)
    if not word or word != _referring_word(new.written, edit.new):
        return False
    written = old.written[max(edit.old[0] - 30, 0) : edit.old[0]]
    for a, b in zip(before, after, strict=True):
        parent = _PARENT.search(written)
        if a != b and not renumbering.explains(word, a, b, parent[1] if parent else ""):
            return False
        written += a
    return True


def _referring_word(text: str, span: Span) -> str:
    for found in _REFERENCE.finditer(text, max(span[0] - 120, 0), span[1] + 120):
        if found.start("numbers") <= span[0] and span[1] <= found.end():
            # In "clause 4, 30 days" the second figure is no clause.
            is_listed = span[0] > found.start("numbers") and text[span[0] - 1] != "("
            is_plural = text[found.end("word")] in "sS"
            if (is_listed and not is_plural) or _is_elsewhere(text, found) or _counts(text, found):
                return ""
            return found["word"].lower()
    return ""


def _is_elsewhere(text: str, reference: re.Match[str]) -> bool:
    start, end = reference.span()
    before = _ANOTHER_TEXT_BEFORE.search(text, max(start - 40, 0), start)
    return not text.isupper() and bool(before or _ANOTHER_TEXT_AFTER.match(text, end))


def _counts(text: str, reference: re.Match[str]) -> bool:
    """Whether its figure is an amount, as in "set point 2 bar" or "you will see 3 lights"."""
    following = _NEXT_WORD.match(text, reference.end())
    if not following or following[1] in STOP_WORDS or following[1] in ("above", "below"):
        return False
    is_everyday = reference["word"].lower() in ("see", "point")
    return is_everyday or following[1] in ("%", "°") or bool(unit_name(following[1]))


def _cell_edits(old: Segment, new: Segment, *, skips_first: bool) -> Iterator[Edit]:
    """Compares by column, so a value that only changes its column has changed."""
    spans = [_cell_spans(row) for row in (old, new)]
    for left, right, name in _columns(old, new):
        before = spans[0][left] if left < len(spans[0]) else (len(old.written),) * 2
        after = spans[1][right] if right < len(spans[1]) else (len(new.written),) * 2
        is_counter = skips_first and left == right == 0
        if old.written[slice(*before)] != new.written[slice(*after)] and not is_counter:
            yield Edit(before, after, name)


def _cell_spans(row: Segment) -> list[Span]:
    starts = accumulate((len(cell) + 1 for cell in row.cells), initial=0)
    return [(start, end - 1) for start, end in pairwise(starts)]


def _columns(old: Segment, new: Segment) -> Iterator[tuple[int, int, str]]:
    """Each column's place in both rows. They go by name where columns came, went or moved."""
    widest = max(len(old.cells), len(new.cells), len(old.header), len(new.header))
    before, after = ({name: n for n, name in enumerate(row.header)} for row in (old, new))
    are_named = all(
        len(row.cells) <= len(names) == len(row.header)
        for row, names in ((old, before), (new, after))
    )
    is_renamed = len(before) == len(after) and all(after.get(c, n) == n for c, n in before.items())
    if are_named and not is_renamed:
        for name in before | after:
            yield before.get(name, widest), after.get(name, widest), name
    else:
        for number, name in zip_longest(range(widest), new.header, fillvalue=""):
            yield int(number), int(number), str(name)
