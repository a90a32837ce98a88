"""Splits an answer, a note or a draft into sentences and table rows, each with what it cites."""

import bisect
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from strongroom_core.base.text.amounts import amounts_in, is_year
from strongroom_core.base.text.citation_markers import CODE, MARKER, are_years, numbers_in
from strongroom_core.base.text.quotations import QUOTATION
from strongroom_core.base.text.sentences import sentence_ends

_BETWEEN_MARKERS = re.compile(r"[ \t(,]*")
_FENCED = re.compile(r" {0,3}```")
_TABLE = re.compile(
    r"^(?P<header>[^\n|]*+\|[^\n]*+)\n[ |]*+:?-++:?(?= *\|)[-:| \r]*+"
    r"(?P<rows>(?:\n[^\n|]*+\|[^\n]*+)*)",
    re.M,
)
_LIST_MARK = re.compile(r"\A[ \t>]*(?:#{1,6}|[-*+•]|\d{1,3}[.)])\s+")
_EMPHASIS = re.compile(r"(?<![\w*])([*_]{1,3})(?=\S)(.{1,2000}?)(?<=\S)\1(?![\w*])")
# Bold that spans several sentences leaves half of its marks in each.
_MARKUP = re.compile(r"\*\*|`+|~~|\A> ?|\\(?=[^\w\s])")
_MARKERS = re.compile(rf" ?\(?{MARKER.pattern}(?:[ ,]*{MARKER.pattern})*\)?", MARKER.flags)
_STOP_IN_BOLD = re.compile(r"(?<=[^\W\d]{2})([.!?])([*_]{1,3})(?=\s)")
_BOLD_LINE = re.compile(r"\*\*[^*.!]+\*\*:?")


@dataclass(frozen=True)
class CitationMarker:
    numbers: list[int]
    start: int
    end: int


@dataclass
class Sentence:
    """A sentence or a table's row. `text` is its words, without markers or Markdown.

    A row has `cells`, each with its column's name. `lead` is the heading or the line with a colon
    that it stands under. `cites` holds its own numbers, or else those of the sentence that cites
    for its stretch of the paragraph.
    """

    start: int
    end: int
    text: str
    paragraph: int = 0
    markers: list[CitationMarker] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    cites: list[int] = field(default_factory=list)
    cells: list[tuple[str, str]] = field(default_factory=list)
    lead: str = ""
    is_claim: bool = True


def sentences(markdown: str, known: Container[int] = ()) -> list[Sentence]:
    """Every sentence and row, in order. `known` tells passages' numbers from years in brackets."""
    prose = CODE.sub(lambda code: "x" * len(code[0]), markdown)
    markers = {marker.start: marker for marker in _markers(prose, known)}
    headers = dict(_table_rows(prose, markdown))
    found: list[Sentence] = []
    paragraph = previous_end = 0
    for start, end in _spans(prose, markers, headers):
        paragraph += "\n\n" in markdown[previous_end:start].replace("\r", "")
        previous_end = end
        found.append(Sentence(start, end, "", paragraph))
    starts = [sentence.start for sentence in found]
    for marker in markers.values():
        found[bisect.bisect_right(starts, marker.start) - 1].markers.append(marker)
    for quote in QUOTATION.finditer(prose):
        start, end = quote.span(quote.lastindex or 0)
        words = MARKER.sub("", markdown[start:end])
        found[bisect.bisect_right(starts, quote.start()) - 1].quotes.append(words)
    _read(found, markdown, headers)
    _share_citations(found)
    return found


def claims_in(markdown: str, known: Container[int] = ()) -> list[Sentence]:
    """The sentences and rows that state something."""
    return [sentence for sentence in sentences(markdown, known) if sentence.is_claim]


def cells_of(row: str) -> list[str]:
    """The cells of a row of a Markdown table."""
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def _markers(prose: str, known: Container[int]) -> Iterator[CitationMarker]:
    for found in MARKER.finditer(prose):
        numbers = numbers_in(found[0])
        if not are_years(numbers, known):
            yield CitationMarker(numbers, *found.span())


def _table_rows(prose: str, markdown: str) -> Iterator[tuple[tuple[int, int], list[str]]]:
    """The span of each line of a table, with the header's cells if it is a row of the body."""
    for table in _TABLE.finditer(prose):
        header = cells_of(markdown[slice(*table.span("header"))])
        for line in re.finditer(r"\S(?:[^\n]*\S)?", table[0]):
            start, end = table.start() + line.start(), table.start() + line.end()
            yield (start, end), header if start >= table.start("rows") else []


def _spans(
    prose: str, markers: dict[int, CitationMarker], rows: dict[tuple[int, int], list[str]]
) -> Iterator[tuple[int, int]]:
    """Sentence spans that never end inside a quotation or a row, and keep the markers after."""
    # A quotation's own full stop ends the sentence only where a new one plainly follows.
    text = QUOTATION.sub(lambda quote: _unpunctuated(quote, prose), prose)
    letters = list(_STOP_IN_BOLD.sub(r"\2\1", text))
    for start, end in rows:
        letters[start:end] = "x" * (end - start)
    text, start = "".join(letters), 0
    for end in sentence_ends(text):
        if end <= start:
            continue
        while (gap := _BETWEEN_MARKERS.match(text, end)) and gap.end() in markers:
            following = text[(after := markers[gap.end()].end) : after + 2].strip(" \n.)[,")
            if following and (text[end - 1] == "\n" or following.islower()):
                break  # The marker opens the next sentence, as in "[2] says that".
            end = after
        sentence = text[start:end]
        if sentence.strip():
            yield start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = end


def _unpunctuated(quote: re.Match[str], prose: str) -> str:
    following = MARKER.sub("", prose[quote.end() : quote.end() + 60]).lstrip()
    closes = quote[0][-2:-1] in ".!?" and following[:1].isupper()
    return "x" * (len(quote[0]) - 1) + ("." if closes else "x")


def _read(found: list[Sentence], markdown: str, headers: dict[tuple[int, int], list[str]]) -> None:
    """Gives each sentence its words and its lead, and decides whether it states something."""
    heading = intro = ""
    for sentence in found:
        written = markdown[sentence.start : sentence.end]
        header = headers.get((sentence.start, sentence.end))
        sentence.text = _plain(written, has_markers=bool(sentence.markers))
        is_heading = written.startswith("#") or bool(_BOLD_LINE.fullmatch(written))
        is_item = header is not None or bool(_LIST_MARK.match(written))
        starts_line = markdown[max(sentence.start - 1, 0) : sentence.start] in ("\n", "")
        if is_heading or (starts_line and not is_item):
            intro = ""
        sentence.lead = "" if is_heading else " ".join(filter(None, [heading, intro]))
        if header is not None:
            cells = zip(header, cells_of(written), strict=False)
            sentence.cells = [(_plain(name), _plain(cell)) for name, cell in cells if _plain(cell)]
            sentence.is_claim = any(_has_words(cell) for _, cell in sentence.cells)
        elif is_heading or sentence.text.endswith((":", "：")):
            # "Sales fell 20% for three reasons:" introduces, but it also states.
            sentence.is_claim = _has_figure(sentence.text)
            heading, intro = (sentence.text, "") if is_heading else (heading, sentence.text)
        else:
            is_question = sentence.text.endswith(("?", "？", "؟"))
            is_question &= not (sentence.markers and _has_figure(sentence.text))
            sentence.is_claim = _has_words(sentence.text) and not is_question
            sentence.is_claim &= not _FENCED.match(written) or bool(sentence.markers)


def _plain(written: str, *, has_markers: bool = True) -> str:
    text = _MARKERS.sub(_unmatched_bracket, written) if has_markers else written
    text = _EMPHASIS.sub(r"\2", _LIST_MARK.sub("", text))
    return " ".join(_MARKUP.sub("", text).split())


def _unmatched_bracket(markers: re.Match[str]) -> str:
    """What is left of markers in round brackets: nothing, unless a bracket belongs to the text."""
    opens, closes = "(" in markers[0], markers[0].endswith(")")
    return "" if opens == closes else " (" if opens else ")"


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _has_figure(text: str) -> bool:
    """Whether it holds a quantity, and not only a year or the number of a section."""
    return any(
        amount.unit or amount.scale > 1 or not amount.text.replace(".", "").isalnum()
        for amount in amounts_in(text)
        if not is_year(amount.text)
    )


def _share_citations(found: list[Sentence]) -> None:
    """Lets a citation stand for the uncited sentences before it, or else after it."""
    for sentence in found:
        numbers = (number for marker in sentence.markers for number in marker.numbers)
        sentence.cites = list(dict.fromkeys(numbers))
    for order in (found[::-1], found):
        for neighbour, sentence in pairwise(order):
            # A line that is only a marker, or that ends in a colon, cites across a blank line.
            bridges = not neighbour.is_claim and bool(neighbour.markers)
            if not sentence.cites and (bridges or neighbour.paragraph == sentence.paragraph):
                sentence.cites = neighbour.cites
