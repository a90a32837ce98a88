"""Finds the tables in a passage: Markdown, tab-separated, or a PDF's lines of figures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from strongroom_core.base.text.amounts import amounts_in, ends_row, is_year, split_columns
from strongroom_core.base.text.markdown_sentences import cells_of
from strongroom_core.verification.columns import (
    YEAR_PAIR,
    TableColumn,
    column_named,
    columns_of,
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
_SECTION = re.compile(rf"(?!.*\d\d).{{1,{_LABEL_CHARS}}}")


class TableCell(NamedTuple):
    """`column` is None where the header cannot be matched to the row."""

    text: str
    start: int
    column: TableColumn | None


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
    delimited = list(_delimited_rows(text, lines))
    taken = {span[0] for row in delimited for span in ((row.start, row.end), row.header)}
    free = [line for line in lines if line.start not in taken and not _RULE.fullmatch(line.text)]
    return sorted([*delimited, *_spaced_rows(free)], key=lambda row: row.start)


def _delimited_rows(text: str, lines: list[_Line]) -> Iterator[TableRow]:
    header: _Line | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        cells = _split(line)
        if len(cells) < 2:
            header = None if header and "\n\n" in text[header.end : line.end] else header
        elif _RULE.fullmatch(line.text):
            continue
        elif header is None or (following and _RULE.fullmatch(following.text)):
            is_data = sum(_is_amount(cell.text) for cell in cells[1:]) * 2 > len(cells) - 1
            if is_data:
                yield _delimited_row(line, _Line(line.start, ""))
            elif following and len(_split(following)) > 1:
                header = line
        else:
            yield _delimited_row(line, header)
        if following and "\n\n" in text[line.end : following.start]:
            header = None


def _delimited_row(line: _Line, header: _Line) -> TableRow:
    (label, *cells), names = _split(line), [cell.text for cell in _split(header)]
    placed = [
        cell._replace(column=column_named(names[index]) if index < len(names) else None)
        for index, cell in enumerate(cells, 1)
        if cell.text
    ]
    span = header.start, header.end
    corner = names[0] if names else ""
    return TableRow(line.start, line.end, label.text, placed, span, corner=corner)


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
    last_prose = max((index for index, line in enumerate(above) if _is_prose(line)), default=-1)
    lines = above[last_prose + 1 :]
    leads_in = [above[last_prose]] if last_prose >= 0 and above[last_prose].text[-1] == ":" else []
    dated = [line for line in lines if years_of(line.text) or days_of_month(line.text)]
    dated = dated or lines[-1:] or [_Line(start, "")]
    caption = " ".join(line.text for line in [*leads_in, *lines] if line.end <= dated[-1].end)
    return _Head("\n".join(line.text for line in lines), (dated[0].start, dated[-1].end), caption)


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
