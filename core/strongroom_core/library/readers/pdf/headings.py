"""Infers a PDF's headings and its title from the size, weight and place of their type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from strongroom_core.base.text.table_rows import is_unit_line
from strongroom_core.library.readers.figures import is_caption
from strongroom_core.library.readers.pdf.lines import Line

_LARGER, _SMALLER = 1.14, 0.88
_MOST_LINES, _MOST_CHARS, _SENTENCE_WORDS = 3, 200, 5
# In ems.
_NEXT_LINE = 1.7
# A first page with more headings than this is a cover.
_COVER_HEADINGS = 5
_PART = re.compile(
    r"(part|book|teil|chapter|kapitel)|item|note|article|section|appendix|annex", re.I
)
_NAMED = re.compile(rf"(?:{_PART.pattern}) +(?:\d+[A-Z]?|[IVX]+|[A-Z])\b", re.I)
_NUMBERED = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? ")
_WORD = re.compile(r"[^\W\d_]{2}")
# Chinese and Japanese have no spaces to count, so their prose is known by its stops and commas.
_UNSPACED_PROSE = re.compile("。|^(?=.{26}).{4,}[，、]")
_CONTENTS_ENTRY = re.compile(r"\. ?\. ?\. ?\d+$")
# It names a kind of document, which many others share.
_FORM = re.compile(r"form \S+|(?:table of )?contents|united states\b.*commission.*", re.I)


class Style(NamedTuple):
    """The style of a higher heading sorts first."""

    smallness: int
    part: int
    depth: int
    is_light: bool
    has_lower_case: bool
    is_italic: bool


class Heading(NamedTuple):
    """The lines from `start` up to `end`."""

    start: int
    end: int
    text: str
    style: Style


def body_size(lines: Iterable[Line]) -> float:
    """The size that most of the text is set in."""
    sizes: Counter[float] = Counter()
    for line in lines:
        if line.size:
            # Tables are often in smaller type, and may outweigh the prose.
            sizes[round(line.size, 1)] += 1 if line.cells else len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def headings_in(lines: list[Line], body: float) -> Iterator[Heading]:
    """The short runs of lines that stand out from the text round them."""
    for start, end in _runs(lines, body):
        first, last = lines[start], lines[end - 1]
        text = " ".join(" ".join(line.text for line in lines[start:end]).split())
        if end - start > _MOST_LINES or not _reads_as_heading(text):
            continue
        before = lines[start - 1] if start else None
        after = lines[end] if end < len(lines) else None
        goes_on = after and _is_next(last, after) and after.text[0].islower()
        is_rest = before and _is_next(before, first) and _is_open(before, first)
        if first.size > _LARGER * body or not (goes_on or is_rest):
            yield Heading(start, end, text, _style(first, text, body))


def levels_of(headings: Mapping[int, list[Heading]]) -> dict[Style, int]:
    """A level for each style. One that a single page has, such as a cover's, is above no other."""
    pages = defaultdict(set)
    for page, own in headings.items():
        for heading in own:
            pages[heading.style].add(page)
    levels, level = {}, 1
    for style in sorted(pages):
        levels[style] = level
        level += len(pages[style]) > 1 or len(headings) < 3
    return levels


def is_cover(headings: list[Heading], pages: int) -> bool:
    """Whether a first page with these headings is one, where most lines stand out."""
    return (
        pages > 2
        and len(headings) > _COVER_HEADINGS
        and not any(h.style.part < 3 for h in headings)
    )


def visible_title(lines: list[Line], body: float) -> str:
    """The text of the first page that is clearly larger than all the rest."""
    worded = [line for line in lines if _WORD.search(line.text)]
    largest = max((line.size for line in worded), default=0)
    own = [index for index, line in enumerate(worded) if line.size * _LARGER > largest]
    if not own or own[-1] - own[0] >= min(len(own), _MOST_LINES) or largest < _LARGER * body:
        return ""
    text = " ".join(" ".join(worded[index].text for index in own).split())
    is_section = _NAMED.match(text) or _NUMBERED.match(text) or _FORM.fullmatch(text)
    return text if _reads_as_heading(text) and not is_section else ""


def _runs(lines: list[Line], body: float) -> Iterator[tuple[int, int]]:
    """Lines that follow one another in the same bold or large type."""
    start = None
    for index, line in enumerate([*lines, Line("")]):
        stands_out = line.size > _LARGER * body or (line.is_bold and line.size > _SMALLER * body)
        is_row = len(line.cells) > 2 or (line.cells and len(line.cells[0].text) > 12)
        stands_out = stands_out and not is_row and line.text[0] != "("
        if start is not None and not (stands_out and _is_same(lines[index - 1], line)):
            yield start, index
            start = None
        if stands_out and start is None:
            start = index


def _is_next(above: Line, line: Line) -> bool:
    return 0 < line.base - above.base < _NEXT_LINE * line.size


def _is_same(above: Line, line: Line) -> bool:
    is_alike = abs(above.size - line.size) < 0.3 and above.is_italic == line.is_italic
    is_new = _NAMED.match(line.text) or _NUMBERED.match(line.text)
    return is_alike and _is_next(above, line) and not is_new


def _is_open(above: Line, line: Line) -> bool:
    """Whether a sentence runs on from the line above."""
    is_full = above.right - above.left > 25 * above.size and above.right >= line.right
    return is_full and not above.is_bold and (above.text[-1].isalpha() or above.text[-1] == ",")


def _reads_as_heading(text: str) -> bool:
    if len(text) > _MOST_CHARS or text[0].islower() or text[-1] in ",;" or not _WORD.search(text):
        return False
    is_numbered = _NAMED.match(text) or _NUMBERED.match(text)
    most = _SENTENCE_WORDS * (4 if is_numbered else 2 if text[-1] == ":" else 1)
    is_sentence = text[-1] in ".:" and text.count(" ") >= most
    is_note = is_caption(text) or _CONTENTS_ENTRY.search(text) or is_unit_line(text[:24])
    return not (is_sentence or is_note or _UNSPACED_PROSE.search(text))


def _style(line: Line, text: str, body: float) -> Style:
    named, numbered = _NAMED.match(text), _NUMBERED.match(text)
    return Style(
        -round(line.size) if line.size > _LARGER * body else 0,
        (0 if named[1] else 1) if named else 2 if numbered else 3,
        numbered[1].count(".") if numbered else 0,
        not line.is_bold,
        not (named or numbered or text.isupper()),
        line.is_italic and not named,
    )
