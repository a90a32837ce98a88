"""Finds the tables in a passage: Markdown, tab-separated, or a PDF's lines of figures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from strongroom_core.base.text.amounts import amounts_in, ends_row, is_year, split_columns
from strongroom_core.base.text.markdown_sentences import cells_of
from strongroom_core.base.text.table_rows import has_figure, has_years, header_length, is_figure
from strongroom_core.verification.columns import (
    YEAR_PAIR,
    ColumnHeader,
    Columns,
    columns_of,
    columns_under,
    with_changes_dated,
    years_of,
)
from strongroom_core.verification.figures import YEAR, Figure
from strongroom_core.verification.quantities import (
    days_of_month,
    quantities_in,
    without_dates_and_names,
)

_RULE = re.compile(r"[ |]*:?-+:?(?= *\|)[-:| ]*")
# A PDF's text may run a header's years together with the sentence before, or with the first row.
_YEARS = r"(?:19|20)\d\d(?: +(?:19|20)\d\d)+"
_LINE = re.compile(
    rf"[^\n]{{0,300}}?(?:: (?=[^\n:]{{0,30}}{_YEARS} *$)|\b{_YEARS} (?=[A-Z][^\n]*\d\)? *$))"
    r"|[^\n]*\S",
    re.M,
)
_EMPTY_CELL = re.compile(r"(?<!\S)(?:[-–—]|n/?[ma]|\*+)(?!\S)", re.I)
_NOTE = re.compile(r"\((?:see )?notes? [^()]{1,30}\)|(?<=[^\W\d])\(\d\)|\A\(\d\)(?= [$\d])", re.I)
_NOT_LABEL = re.compile(rf"{_NOTE.pattern}|\([a-z]\)|\.{{3,}}|[$€£:]", re.I)
_LABEL_CHARS, _PROSE_WORDS, _LONGEST_ROW = 70, 12, 500
_TITLE_LINES, _HEADER_REACH = 6, 12
_MARKED_FIGURE = re.compile(r"(.{1,30}?) ?(?:\((?:\d|[a-z])\))+")
_TWO_FIGURES = re.compile(r"[$€£(]*\d[\d.,]*[)%]* [$€£(]*(?!\d{3}\b)\d[\d.,]*[)%]*")
_SECTION = re.compile(rf"(?!.*\d\d).{{1,{_LABEL_CHARS}}}")


class TableCell(NamedTuple):
    """`column` is None where the header cannot be matched to the row."""

    text: str
    start: int
    column: ColumnHeader | None


@dataclass(frozen=True)
class TableRow:
    """A row under its first cell, `label`. `section` is the line that groups it with others.

    `header` spans the lines that name the columns, and `corner` is the name of the first.
    """

    start: int
    end: int
    label: str
    cells: list[TableCell]
    header: tuple[int, int]
    section: str = ""
    corner: str = ""
    caption: str = ""


class _Head(NamedTuple):
    text: str
    span: tuple[int, int]
    caption: str


@dataclass
class _Line:
    start: int
    text: str
    label: str = ""
    cells: list[TableCell] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def rows_in(text: str) -> list[TableRow]:
    lines = [_Line(line.start(), line[0].rstrip()) for line in _LINE.finditer(text)]
    rows: list[TableRow] = []
    free: list[_Line] = []
    above: list[_Line] = []
    for run in _runs(text, lines):
        filled = [index for index, line in enumerate(run) if len(_split(line)) > 1]
        first, after = (filled[0], filled[-1] + 1) if filled else (len(run), len(run))
        above += run[:first]
        found = list(_delimited_rows(run[first:after], above))
        taken = {row.start for row in found}
        headers = {row.header for row in found}
        free += [
            line
            for line in run
            if line.start not in taken and not _RULE.fullmatch(line.text)
            if not any(start <= line.start < end for start, end in headers)
        ]
        above = run[after:] if found else above + run[first:]
        rows += found
    return sorted([*rows, *_spaced_rows(free)], key=lambda row: row.start)


def _runs(text: str, lines: list[_Line]) -> Iterator[list[_Line]]:
    """The lines between blank lines."""
    first = 0
    for index, (line, following) in enumerate(pairwise(lines), 1):
        if "\n\n" in text[line.end : following.start]:
            yield lines[first:index]
            first = index
    yield lines[first:]


def _delimited_rows(lines: list[_Line], above: list[_Line]) -> Iterator[TableRow]:
    """The rows of a table that has tabs or bars between its cells. `above` leads in to it."""
    split = [_split(line) for line in lines]
    tabbed = ["\t".join(cell.text for cell in cells) for cells in split]
    title = _title_of(above)
    columns: Columns = []
    head, corner, section, done = _Head("", (0, 0), title), "", "", 0
    for index, (line, (first, *cells)) in enumerate(zip(lines, split, strict=True)):
        if index < done or _RULE.fullmatch(line.text):
            continue
        if not cells:
            # In lower case, it is the rest of the label above.
            if _SECTION.fullmatch(line.text) and not line.text[0].islower():
                section = line.text.rstrip(":")
        elif length := _header_at(index, lines, tabbed, head):
            done, section = index + length, ""
            names = [row.split("\t") for row in tabbed[index:done]]
            corner = " ".join(row[0] for row in names if row[0])
            columns = columns_under(names)
            span = line.start, lines[done - 1].end
            head = _Head("\n".join(tabbed[index:done]), span, f"{title} {corner}".strip())
        else:
            label, has_figures = first.text, has_figure(tabbed[index])
            if has_figures and "\t" in line.text:
                label = " ".join(_NOT_LABEL.sub("", label).split()) or section
            placed = _under(cells, columns, head)
            span = head.span if head.text else (line.start, line.start)
            caption = head.caption if has_figures else ""
            yield TableRow(line.start, line.end, label, placed, span, section, corner, caption)
            section = "" if label.lower().startswith("total ") else section


def _header_at(index: int, lines: list[_Line], tabbed: list[str], head: _Head) -> int:
    """How many rows of a header begin at this line. A table may be headed anew halfway down."""
    if index + 1 == len(lines):
        return 0
    if _RULE.fullmatch(lines[index + 1].text):
        return int(not _is_data(tabbed[index]))
    row, rest = tabbed[index], tabbed[index : index + _HEADER_REACH]
    if not head.text and not any(map(has_figure, tabbed[max(index - 1, 0) : index])):
        length = max(header_length(rest), not _is_data(row))
        return min(length, len(rest) - 1)
    length = header_length(rest)
    is_dated = any(map(has_years, rest[:length])) and (not head.text or bool(years_of(head.text)))
    has_words = any(map(str.isalnum, row))
    is_anew = is_dated or (row.startswith("\t") and has_words and has_figure(tabbed[index - 1]))
    return length if is_anew and any(map(has_figure, rest[length:])) else 0


def _is_data(row: str) -> bool:
    cells = [cell for cell in row.split("\t")[1:] if cell.strip("$€£")]
    figures = sum(
        _is_amount(cell) or bool(_EMPTY_CELL.fullmatch(cell.lstrip("$€£"))) for cell in cells
    )
    return figures * 2 > len(cells)


def _under(cells: list[TableCell], columns: Columns, head: _Head) -> list[TableCell]:
    """The cells that are filled, with their columns and without a footnote's mark."""
    placed = []
    for cell, column in zip(cells, chain(columns, repeat(None)), strict=False):
        marked = _MARKED_FIGURE.fullmatch(cell.text)
        text = marked[1] if marked and is_figure(marked[1]) else cell.text
        # Two figures in one cell may be of two columns that stand close together.
        is_two = _TWO_FIGURES.fullmatch(text)
        if text:
            placed.append(TableCell(text, cell.start, None if is_two else column))
    dated = with_changes_dated(head.text, [c.column for c in placed], [c.text for c in placed])
    return [cell._replace(column=column) for cell, column in zip(placed, dated, strict=True)]


def _title_of(above: list[_Line]) -> str:
    return " ".join(line.text for line in chain(*_lead_in_and_titles(above[-_TITLE_LINES:])))


def _split(line: _Line) -> list[TableCell]:
    is_markdown = "\t" not in line.text and (" | " in line.text or line.text.startswith("|"))
    texts = cells_of(line.text) if is_markdown else line.text.split("\t")
    cells, position = [], 0
    for text in map(str.strip, texts):
        position = line.text.index(text, position)
        cells.append(TableCell(text, line.start + position, None))
        position += len(text)
    return cells


def _is_amount(cell: str) -> bool:
    found = quantities_in(cell)
    return len(found) == 1 and found[0].unit != YEAR and len(found[0].text) + 2 >= len(cell)


def _spaced_rows(lines: list[_Line]) -> Iterator[TableRow]:
    """The rows of a table that has only spaces between its cells, as a PDF's text has."""
    for line in lines:
        if len(line.text) <= _LONGEST_ROW:
            _read_cells(line)
    above: list[_Line] = []
    head: _Head | None = None
    section = ""
    for index, line in enumerate(lines):
        if not _is_row(line, lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]):
            above.append(line)
            continue
        # A label that wraps goes on in lower case, or leaves the figures a line of their own.
        label, start = line.label, line.start
        while above and not above[-1].text.endswith((".", ":")) and _is_cut(label, above[-1]):
            label, start = f"{above[-1].text} {label}", above.pop().start
        if head is None or any(_is_prose(each) or years_of(each.text) for each in above):
            head, section = _head_of(above, start), ""
        if above and _SECTION.fullmatch(above[-1].text):
            section = above[-1].text.rstrip(":")
        label = " ".join(_NOT_LABEL.sub("", label).split()) or section
        yield TableRow(
            start,
            line.end,
            label,
            _placed(line.cells, head),
            head.span,
            section,
            caption=head.caption,
        )
        above, section = [], "" if label.lower().startswith("total ") else section


def _placed(cells: list[TableCell], head: _Head) -> list[TableCell]:
    """The cells with their columns. A first one such as (1) is a footnote if the rest then fit."""
    for own in (cells, cells[1:] if re.fullmatch(r"\(\d\)", cells[0].text) else []):
        if any(columns := columns_of(head.text, [cell.text for cell in own])):
            return [cell._replace(column=each) for cell, each in zip(own, columns, strict=True)]
    return cells


def _is_row(line: _Line, neighbours: list[_Line]) -> bool:
    """A wrapped sentence may end in a figure too, so one alone makes a row only among others."""
    is_short = len(line.label) <= _LABEL_CHARS and not _is_prose(line)
    return len(line.cells) > 1 or bool(line.cells and is_short and any(n.cells for n in neighbours))


def _is_cut(label: str, before: _Line) -> bool:
    is_bare = not _NOT_LABEL.sub("", label).strip() and not years_of(before.text)
    return (label[:1].islower() or is_bare) and not _is_prose(before)


def _head_of(above: list[_Line], start: int) -> _Head:
    """Reads the lines between the last sentence and a table's first row."""
    leads_in, lines = _lead_in_and_titles(above)
    dated = [line for line in lines if years_of(line.text) or days_of_month(line.text)]
    dated = dated or lines[-1:] or [_Line(start, "")]
    caption = " ".join(line.text for line in [*leads_in, *lines] if line.end <= dated[-1].end)
    return _Head("\n".join(line.text for line in lines), (dated[0].start, dated[-1].end), caption)


def _lead_in_and_titles(above: list[_Line]) -> tuple[list[_Line], list[_Line]]:
    """The last line of prose if it ends with a colon, and the lines after it."""
    last_prose = max((index for index, line in enumerate(above) if _is_prose(line)), default=-1)
    leads_in = [above[last_prose]] if last_prose >= 0 and above[last_prose].text[-1] == ":" else []
    return leads_in, above[last_prose + 1 :]


def _read_cells(line: _Line) -> None:
    """Parts a line into its label and the figures that end it, if they are not all years."""
    text = _NOTE.sub(lambda note: "§" * len(note[0]), without_dates_and_names(line.text))
    text = split_columns(text)
    amounts = [each for each in amounts_in(text) if ends_row(text, each.end)]
    if all(is_year(each.text) for each in amounts) or YEAR_PAIR.search(line.text[-12:]):
        return
    first = amounts[0].start
    figures: list[Figure] = [each for each in quantities_in(text) if each.end > first]
    if not figures:
        return
    start = figures[0].start
    while lone := re.search(r"(?<!\S)(?:[$€£] )?[–—] ?\Z", text[:start]):
        start = lone.start()
    cells = [TableCell(line.text[f.start : f.end], line.start + f.start, None) for f in figures]
    cells += [
        TableCell("", line.start + m.start(), None) for m in _EMPTY_CELL.finditer(text, start)
    ]
    line.label, line.cells = line.text[:start].strip(), sorted(cells, key=lambda cell: cell.start)


def _is_prose(line: _Line) -> bool:
    words = len((line.label or line.text).split())
    is_caption = line.text.startswith("(")
    return not is_caption and (words > _PROSE_WORDS or (words > 5 and line.text[-1] in ".:"))
