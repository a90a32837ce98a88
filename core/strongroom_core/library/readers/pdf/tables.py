"""Finds the tables among a page's lines, and sorts their cells into rows and columns.

The words stay in the order in which they are drawn. Lines whose cells fit no grid stay lines,
since a figure in the wrong column is worse than one in none.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from strongroom_core.base.text.table_rows import has_year, has_years, is_figure, is_unit_line
from strongroom_core.library.readers.pdf.lines import Line, Piece, cells_of

# In ems, as all lengths here.
_NEXT_LINE, _LOOSE_LINE, _NEXT_ROW, _TALLEST_CELL = 1.5, 1.9, 4.5, 14
_LEVEL, _HEADER_GAP, _OFF_CENTRE = 0.8, 0.45, 1.5
# More lines of one cell than this, at the left, are not the labels of rows.
_MOST_LABEL_LINES = 6
_MOST_COLUMNS = 40
_EMPTY = re.compile(r"\W*[-–—]\W*|n/?[am]", re.I)


class PdfTable(NamedTuple):
    """The lines from `start` up to `end`, as rows of cells."""

    start: int
    end: int
    rows: list[list[str]]


@dataclass(slots=True)
class _Column:
    left: float
    right: float


@dataclass(slots=True)
class _Cell:
    text: str
    left: float
    right: float
    column: int
    last_column: int
    top: float
    bottom: float


def tables_in(lines: list[Line]) -> Iterator[PdfTable]:
    done = 0
    has_figures = [bool(line.cells) and _has_figures(line) for line in lines]
    for run in _runs(lines, has_figures):
        start, end = _extent(lines, run, has_figures, done)
        if rows := _rows(lines[start:end], has_figures[start:end]):
            yield PdfTable(start, end, rows)
            done = end


def _is_value(text: str) -> bool:
    return is_figure(text) or _EMPTY.fullmatch(text) is not None


def _has_figures(line: Line) -> bool:
    return any(_is_value(cell.text) for cell in reversed(line.cells[1:]))


def _has_years(line: Line) -> bool:
    return has_years("\t".join(cell.text for cell in line.cells))


def _is_beside(before: Line, line: Line) -> bool:
    """Whether the line begins the next cell of the row in which `before` ends one."""
    rise = before.base - line.base
    is_level = -_LEVEL * line.size < rise < _TALLEST_CELL * line.size
    return is_level and bool(before.size) and line.left > before.right


def _runs(lines: list[Line], has_figures: list[bool]) -> Iterator[list[int]]:
    """For each table, the lines that have several cells or stand beside another."""
    run: list[int] = []
    for index, line in enumerate(lines):
        if line.cells or (index and _is_beside(lines[index - 1], line)):
            if run and not _is_same_table(lines, run[-1], index, has_figures):
                yield run
                run = []
            run.append(index)
    if run:
        yield run


def _second_column(lines: list[Line], index: int) -> float:
    line = lines[index]
    is_beside = not line.cells or (index and _is_beside(lines[index - 1], line))
    return line.left if is_beside else line.cells[1].left


def _is_same_table(lines: list[Line], last: int, index: int, has_figures: list[bool]) -> bool:
    line = lines[index]
    for above, below in pairwise(lines[last : index + 1]):
        if not -_TALLEST_CELL * below.size < below.base - above.base < _NEXT_ROW * below.size:
            return False
    border = max(_second_column(lines, last), _second_column(lines, index))
    margin = min(lines[last].left, line.left) + 4 * line.size
    labels = [each for each in lines[last + 1 : index] if each.left < margin]
    if len(labels) > _MOST_LABEL_LINES or any(each.right > border + line.size for each in labels):
        return False
    if any(each.text.endswith(".") and len(each.text) > 40 for each in labels):
        return False
    if has_figures[last] and not has_figures[index]:
        # Under rows of figures, a row of years or one with no label heads another table.
        cells = line.pieces
        is_dated = any(
            _has_years(lines[n]) and not has_figures[n]
            for n in range(len(lines))[index : index + 2]
        )
        has_label = line.left < lines[last].cells[1].left - 3 * line.size and bool(line.cells)
        is_wordy = any(len(cell.text) > 40 for cell in [*lines[last].cells[1:], *cells[1:]])
        is_apart = index > last + 1 or line.base - lines[last].base > _NEXT_LINE * line.size
        return is_wordy or not is_apart or (has_label and not is_dated and not line.is_bold)
    return True


def _extent(
    lines: list[Line], run: list[int], has_figures: list[bool], earliest: int
) -> tuple[int, int]:
    """The run with the lines above and below it that are wrapped cells or head some columns."""
    start, end = run[0], run[-1] + 1
    labelled = [index for index in run if has_figures[index]] or run
    border = min(_second_column(lines, index) for index in labelled)
    margin = min(line.left for line in lines[max(start - 1, earliest) : end])
    while start > earliest:
        above, line = lines[start - 1], lines[start]
        drop = (line.base - above.base) / (above.size or 1e-9)
        is_inside = above.left > max(border - 3 * above.size, (margin + border) / 2)
        is_label = above.right < border and not above.cells
        is_wrapped = line.text[0].islower() or above.base > lines[run[0]].base - _LEVEL * line.size
        if not (
            _is_beside(above, line)
            or (0 < drop < _NEXT_LINE and is_label and is_wrapped)
            or (0 < drop < 2 * _NEXT_LINE and is_inside and not is_unit_line(above.text))
        ):
            break
        start -= 1
    while end < len(lines) and not lines[end].cells:
        above, line = lines[end - 1], lines[end]
        is_rest = line.left >= border - line.size or (
            line.text[0].islower() and line.right < border
        )
        if not (is_rest and 0 < line.base - above.base < _NEXT_LINE * line.size):
            break
        end += 1
    return max(start, earliest), end


def _rows(lines: list[Line], has_figures: list[bool]) -> list[list[str]]:
    """The lines as rows of cells, or nothing if they make no table."""
    if len(lines) < 2 or not all(line.size for line in lines):
        return []
    is_figures = 3 * sum(has_figures) >= sum(bool(line.cells) for line in lines) and any(
        has_figures
    )
    body = has_figures.index(True) if is_figures else 0
    columns = _columns(lines, body, has_figures)
    if not 1 < len(columns) <= _MOST_COLUMNS:
        return []
    rows: list[list[_Cell]] = []
    header = 0
    for index, line in enumerate(lines):
        cells = _placed(line, columns, is_header=index < body)
        if is_figures and index > 0 and _is_centred_label(lines, index, body, columns):
            cells[0].column = cells[0].last_column = 0
        if not cells:
            return []
        _add(rows, cells, line, columns[0])
        if index == body:
            header = len(rows) - 1
    if sum(len(row) > 1 or row[0].column > 0 for row in rows) < 2:
        return []
    named = [row for row in rows[:header] if row[-1].column]
    for row, below in reversed(list(pairwise(named))):
        _move_to_start_of_span(row, below, columns, lines[0].size)
    grid = [[""] * (row[-1].column + 1) for row in rows]
    for texts, row in zip(grid, rows, strict=True):
        for cell in row:
            texts[cell.column] = cell.text
    return grid


def _is_centred_label(lines: list[Line], index: int, body: int, columns: list[_Column]) -> bool:
    """Whether a line that groups rows, such as "Assets", is set further right than their labels."""
    line = lines[index]
    is_below_header = index > body or any(map(_has_years, lines[:index]))
    is_alone = not line.cells and not _is_beside(lines[index - 1], line)
    return is_alone and is_below_header and line.left < columns[1].left - 3 * line.size


def _overlapped(cell: Piece, columns: list[_Column]) -> list[int]:
    _, left, right = cell
    return [n for n, column in enumerate(columns) if column.left < right and left < column.right]


def _columns(lines: list[Line], body: int, has_figures: list[bool]) -> list[_Column]:
    """The bands that the body's cells fill. The fullest rows come first, as they span none."""
    columns: list[_Column] = []
    for line in sorted(lines[body:], key=lambda line: -len(line.cells)):
        cells = line.pieces
        for cell, following in zip(cells, [*cells[1:], None], strict=True):
            found = _overlapped(cell, columns)
            if len(found) == 1:
                column = columns[found[0]]
                if not (following and following.left < column.right):
                    column.left = min(column.left, cell.left)
                    column.right = max(column.right, cell.right)
            elif not found and len(columns) <= _MOST_COLUMNS:
                columns.append(_Column(cell.left, cell.right))
    columns.sort(key=lambda column: column.left)
    # Labels may be indented so far that they are clear of one another.
    seconds = [line.cells[1].left for line in lines[body:] if line.cells]
    seconds += [line.left for before, line in pairwise(lines[body:]) if _is_beside(before, line)]
    values = (line.left for line in lines[body:] if _is_value(line.pieces[0].text))
    border = min([*seconds, *values], default=0)
    while len(columns) > 2 and columns[1].right < border:
        columns[0].right = columns.pop(1).right
    return columns


def _placed(line: Line, columns: list[_Column], is_header: bool) -> list[_Cell]:
    """The line's cells in their columns, or nothing if two of them claim the same."""
    pieces = line.pieces
    if is_header and line.words:
        closer = cells_of(line.words, line.size, _HEADER_GAP)
        if len(closer) > len(pieces) and (cells := _in_columns(closer, line, columns, is_header)):
            return cells
    return _in_columns(pieces, line, columns, is_header)


def _in_columns(
    pieces: list[Piece], line: Line, columns: list[_Column], is_header: bool
) -> list[_Cell]:
    cells: list[_Cell] = []
    for piece in pieces:
        free = cells[-1].column + 1 if cells else 0
        found = _overlapped(piece, columns)
        if is_header and not cells and piece.left > (columns[0].left + columns[0].right) / 2:
            free = 1
        if not found or (is_header and found[-1] < free):
            found = [_nearest(piece, columns, 1 if free else 0)]
        found = [n for n in found if n >= free]
        if not found:
            return []
        if len(found) > 1 and len(pieces) > 1 and _is_value(piece.text):
            return []
        cells.append(_Cell(*piece, found[0], found[-1], line.base, line.base))
    return cells


def _nearest(piece: Piece, columns: list[_Column], first: int) -> int:
    """The column of a name that is clear of them all. Figures are set to the right of theirs."""

    def distance(number: int) -> float:
        column = columns[number]
        return max(column.left - piece.right, 2 * (piece.left - column.right))

    return min(range(first, len(columns)), key=distance)


def _add(rows: list[list[_Cell]], cells: list[_Cell], line: Line, labels: _Column) -> None:
    """Puts a line's cells in the last row if they go on with it, or else in a new one."""
    first = cells[0]
    last = rows[-1][-1] if rows else None
    level = _LEVEL * line.size
    if last and first.column > last.column and line.base < max(c.bottom for c in rows[-1]) + level:
        # The lines that this cell stands beside are all one label.
        while len(rows) > 1 and rows[-2][-1].column == rows[-1][-1].column == 0:
            if rows[-2][0].bottom < line.base - level:
                break
            _extend(rows[-2][0], rows.pop()[0])
        rows[-1] += cells
    elif last and first.column == last.column and _is_wrapped(last, cells, line, labels):
        _extend(last, first)
        rows[-1] += cells[1:]
    else:
        rows.append(cells)


def _extend(cell: _Cell, rest: _Cell) -> None:
    cell.text, cell.bottom = f"{cell.text} {rest.text}", rest.bottom
    cell.left, cell.right = min(cell.left, rest.left), max(cell.right, rest.right)


def _is_wrapped(last: _Cell, cells: list[_Cell], line: Line, labels: _Column) -> bool:
    """Whether the line's first cell is the rest of the cell above it."""
    text = cells[0].text
    if not 0 < line.base - last.bottom < (_LOOSE_LINE if last.column else _NEXT_LINE) * line.size:
        return False
    if last.column:
        spans = last.last_column > cells[0].last_column or (len(cells) > 1 and has_year(last.text))
        return not (spans or _is_value(last.text) or _is_value(text))
    word = line.size * (len(text.partition(" ")[0]) + 1) / 2
    is_full = last.right + word > labels.right and last.right - last.left > 15 * line.size
    is_open = text.lstrip("(")[:1].islower() or last.text.rpartition(" ")[2] in (
        "and",
        "of",
        "for",
        "to",
        "in",
    )
    return (is_open or is_full) and not (last.text.endswith(":") or is_unit_line(last.text))


def _move_to_start_of_span(
    row: list[_Cell], below: list[_Cell], columns: list[_Column], size: float
) -> None:
    """Moves a name that is centred over several columns to the first of them."""
    names = [cell for cell in row if cell.column]
    under = [cell for cell in below if cell.column]
    texts = [cell.text for cell in under]
    is_grouped = len(set(texts)) < len(texts) or sum(map(has_year, texts)) > 1
    if len(names) >= len(under):
        return
    lefts = [min(cell.left, columns[cell.column].left) for cell in under]
    rights = [max(cell.right, columns[cell.last_column].right) for cell in under]
    each, rest = divmod(len(under), len(names))
    groups = [(n * each, n * each + each - 1) for n in range(len(names))]
    if (
        is_grouped
        and not rest
        and len(names) > 1
        and all(
            lefts[first] - 2 * size < _centre(name) < rights[last] and texts[first] == texts[0]
            for name, (first, last) in zip(names, groups, strict=True)
        )
    ):
        for name, (first, last) in zip(names, groups, strict=True):
            name.column, name.last_column = under[first].column, under[last].last_column
        return
    taken = 0
    for name, following in zip(names, [*names[1:], None], strict=True):
        if is_grouped or name.last_column > name.column or has_year(name.text):
            limit = following.column if following else len(columns)
            free = [n for n, c in enumerate(under) if c.column > taken and c.last_column < limit]
            spans = [
                (last - first, first, last)
                for first in free
                for last in free
                if under[first].column <= name.column
                and name.last_column <= under[last].last_column
                if abs((lefts[first] + rights[last]) / 2 - _centre(name)) < _OFF_CENTRE * size
                if not is_grouped or len(set(texts[first : last + 1])) == last - first + 1
            ]
            if spans:
                _, first, last = max(spans)
                name.column, name.last_column = under[first].column, under[last].last_column
        taken = max(name.column, min(name.last_column, following.column - 1) if following else 0)


def _centre(cell: _Cell) -> float:
    return (cell.left + cell.right) / 2
