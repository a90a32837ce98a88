"""Puts differences into plain words, such as "was 30 days, now 45 days"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from strongroom_core.agent.comparison.differences import Change, Comparison, Difference, Side
from strongroom_core.agent.comparison.edits import Edit, Ignored
from strongroom_core.agent.comparison.segments import Segment
from strongroom_core.base.documents.passage import Span
from strongroom_core.base.text.amounts import amounts_in
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.fences import one_line
from strongroom_core.base.text.scripts import UNSPACED
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.base.text.wording import counted

_IGNORED: dict[Ignored, tuple[str, str]] = {
    "numbering": ("renumbered clause, heading or item", "renumbered clauses, headings or items"),
    "reference": ("cross-reference that follows", "cross-references that follow"),
    "page number": ("page number", ""),
    "running": ("running header or footer", "running headers or footers"),
    "contents": ("line of a table of contents", "lines of a table of contents"),
    "layout": ("change of line breaks or spacing", "changes of line breaks or spacing"),
}
# With more or longer edits than these, the two sentences are easier to read than the edits.
_MOST_EDITS, _LONGEST_EDIT = 4, 120
_REACH = 40
_INNER_QUOTES = str.maketrans("“”„", "‘’‚")
_WORD_BEFORE = re.compile(rf"[^\s{UNSPACED}]{{0,30}}\Z")
_WORD_AFTER = re.compile(rf"[^\s{UNSPACED}]{{0,30}}")
_NEIGHBOUR_BEFORE = re.compile(rf"(?:[^\s{UNSPACED}]{{1,30}}|\S)\s*\Z")
_NEIGHBOUR_AFTER = re.compile(rf"\s*(?:[^\s{UNSPACED}]{{1,30}}|\S)")
_COUNTED = re.compile(r"\)? (?:(?:business|working|calendar|square|cubic|per) )?([^\W\d_]+|%|°\w)")


def headline(comparison: Comparison) -> str:
    """Such as "3 differences from a.md to b.md: 2 changed, 1 added."."""
    old, new = (_side(side) for side in (comparison.old, comparison.new))
    if not comparison.differences:
        return f"No differences in the compared text from {old} to {new}."
    total, _, kinds = tally_of_changes(comparison).partition(":")
    return f"{total} from {old} to {new}:{kinds}."


def tally_of_changes(comparison: Comparison) -> str:
    """Such as "3 differences: 2 changed, 1 added"."""
    counts = Counter(difference.change for difference in comparison.differences)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in get_args(Change) if counts[kind])
    return f"{counted(counts.total(), 'difference')}: {kinds}" if counts else "No differences"


def ignored_changes(comparison: Comparison) -> str:
    """What changed and is no difference. Empty if nothing did."""
    ignored = comparison.ignored
    counts = [counted(ignored[kind], *nouns) for kind, nouns in _IGNORED.items() if ignored[kind]]
    return f"Ignored: {'; '.join(counts)}." if counts else ""


def caveats(comparison: Comparison) -> Iterator[str]:
    """What else a reader needs before trusting the count."""
    for side in (comparison.old, comparison.new):
        if problem := side.document.problem:
            yield f"Not all of {side.name} could be read, so this is incomplete. {problem.detail}"
    if comparison.elsewhere:
        lie = "lies" if comparison.elsewhere == 1 else "lie"
        yield f"{counted(comparison.elsewhere, 'more difference')} {lie} outside this part."
    if not comparison.are_versions:
        yield "These share little text, so they may not be versions of one document."
    if comparison.ignored["running"]:
        before, after = (
            " and ".join(quoted(line[:_LONGEST_EDIT]) for line in lines[:3]) or "none"
            for lines in comparison.running_changes
        )
        yield f"Running headers and footers that differ: was {before}, now {after}."
    is_whole = not (comparison.old.part or comparison.new.part)
    if is_whole and not comparison.differences:
        is_copy = comparison.old.document.digest == comparison.new.document.digest
        unseen = "Pictures, formatting, indentation and the addresses of links are not compared."
        yield "The files are identical." if is_copy else unseen


def changed_values(difference: Difference) -> list[str]:
    """Each edit as "was ..., now ...". Empty where the sentence was mostly rewritten."""
    old, new, edits = difference.old, difference.new, difference.edits
    if not (old and new):
        return []
    if old.kind == new.kind == "row":
        cells = ((e.column, old.written[slice(*e.old)], new.written[slice(*e.new)]) for e in edits)
        return [f"{column} {_was_now(before, after)}".strip() for column, before, after in cells]
    values = []
    for edit in _widened(old.written, new.written, edits):
        before, after = old.written[slice(*edit.old)], new.written[slice(*edit.new)]
        if max(len(before), len(after)) > _LONGEST_EDIT:
            return []
        values.append(_was_now(before, after))
    values = list(dict.fromkeys(values))
    return values if len(values) <= _MOST_EDITS else []


def excerpt(segment: Segment, most: int, around: int = 0) -> Span:
    """At most so many characters of its `written` text, cut between words, that hold a place."""
    text = segment.written
    start = max(min(around - most // 3, len(text) - most), 0)
    end = min(start + most, len(text))
    if start:
        start = text.find(" ", start, around) + 1 or start
    if end < len(text):
        end = max(text.rfind(" ", start + most // 2, end), 0) or end
    return start, end


def quotation(segment: Segment, span: Span) -> str:
    """Its words in quotation marks, with an ellipsis wherever something is left out."""
    start, end = span
    source = segment.text.document.text[segment.start + start : segment.start + end]
    words = re.sub(
        r" {3,}",
        lambda gap: " … " if source[gap.start() : gap.end()].strip() else " ",
        segment.written[start:end],
    )
    words = words.strip("\t").replace("\t", " | ")
    return quoted(f"{'…' * bool(start)}{words}{'…' * (end < len(segment.written))}")


def quoted(text: str) -> str:
    """Quotation marks inside it become single ones, so that it stays one quotation."""
    return f"“{one_line(text).translate(_INNER_QUOTES)}”"


def _side(side: Side) -> str:
    return f"{side.name} ({side.part})" if side.part else side.name


def _was_now(before: str, after: str) -> str:
    def value(text: str) -> str:
        text = one_line(text)
        is_figure = (
            len(text) < 30 and re.match(r"\W{0,3}\d", text) and not re.search(r"[;“”\"]|, ", text)
        )
        return text if is_figure else quoted(text) if text else "empty"

    return f"was {value(before)}, now {value(after)}"


def _widened(old: str, new: str, edits: Sequence[Edit]) -> list[Edit]:
    """Takes in the unchanged words that an edit needs to be understood, and joins neighbours."""
    # An edit may grow only into the text that both sides have, as far as the next edit.
    joined: list[Edit] = []
    for edit in edits:
        if joined and len(old[joined[-1].old[1] : edit.old[0]].split()) <= 1:
            last = joined.pop()
            edit = Edit((last.old[0], edit.old[1]), (last.new[0], edit.new[1]))
        joined.append(edit)
    found: list[Edit] = []
    for edit in joined:
        is_one_sided = edit.old[0] == edit.old[1] or edit.new[0] == edit.new[1]
        wide = Edit(_grown(old, edit.old, is_one_sided), _grown(new, edit.new, is_one_sided))
        if found and (wide.old[0] < found[-1].old[1] or wide.new[0] < found[-1].new[1]):
            last = found.pop()
            wide = Edit((last.old[0], wide.old[1]), (last.new[0], wide.new[1]))
        found.append(wide)
    return found


def _grown(text: str, span: Span, with_neighbours: bool) -> Span:
    """The span as whole words, amounts and dates."""
    start, end = span
    before, after = (
        (_NEIGHBOUR_BEFORE, _NEIGHBOUR_AFTER) if with_neighbours else (_WORD_BEFORE, _WORD_AFTER)
    )
    if found := before.search(text, max(start - _REACH, 0), start):
        start = found.start()
    if found := after.match(text, end):
        end = found.end()
    offset = max(start - _REACH, 0)
    near = text[offset : end + _REACH]
    for amount in amounts_in(near):
        first, last = offset + amount.start, offset + amount.end
        thing = None if amount.currency else _COUNTED.match(text, last)
        if thing and (amount.unit or not (thing[1] in STOP_WORDS or thing[1].istitle())):
            last = thing.end()
        if amount.currency and (sign := near.lower().rfind(amount.currency, 0, amount.start)) >= 0:
            first = offset + sign
        if first < end and start < last:
            start, end = min(start, first), max(end, last)
    for day in dates_in(near):
        if offset + day.start < end and start < offset + day.end:
            start = min(span[0], start, offset + day.start)
            end = max(span[1], offset + day.end)
    while end > span[1] and text[end - 1] in ".,;:":
        end -= 1
    return start, end
