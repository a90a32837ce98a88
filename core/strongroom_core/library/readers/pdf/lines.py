"""Measures a page's lines: where each stands, in what type, and where it has gaps.

A call into PDFium for every character would double the time that a page takes. So a line is
measured at its ends, and word by word only where it may be a row of a table.
"""

import ctypes
import math
import re
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.base.text.units import CURRENCY_SIGNS
from strongroom_core.library.readers.hyphens import LINE_END_HYPHEN
from strongroom_core.library.readers.pdf.characters import as_stored
from strongroom_core.library.readers.pdf.words import mended, needs_mending

# In ems. A space is a quarter of one, and 0.6 in a typewriter's font.
_CELL_GAP, _FIGURE_GAP, _TYPEWRITER_GAP = 0.8, 0.45, 0.7
# Prose takes less than this for each character. A line that takes more may have a gap.
_PROSE_PITCH = 0.475
_LONGEST_HEADING = 160
_PROBED_LINES, _SHORTEST_PAIR, _PROSE_SPACES, _FEWEST_ROWS = 2, 50, 3, 3
_LINE = re.compile(rf"[^\s{LINE_END_HYPHEN}][^\r{LINE_END_HYPHEN}]*{LINE_END_HYPHEN}?")
_WORD = re.compile(r"\S+")
_SIGNS = frozenset(f"${CURRENCY_SIGNS}")
_FIGURE = re.compile(rf"[-−–(${CURRENCY_SIGNS}]*(?:\.?\d[\d.,]*|[-–—])[%)]*|[${CURRENCY_SIGNS}]\(?")
_OPENS = re.compile(rf"(?:[A-Z]{{0,2}}\$|[{CURRENCY_SIGNS}])\(?|\(")
_CLOSES = frozenset([")", "%", ")%", "%)"])
# What begins an item of a list, a clause or a heading.
_MARKER = re.compile(
    r"[^\w\s]|o|\*+|\(?(?:\d{1,2}|[a-z]{1,2}|[ivx]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?"
    r"|(?:item|note|article|section|chapter) [\dIVX][\w.]{0,5}:?",
    re.I,
)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|cm(?:ss)?bx|sfbx", re.I)
_ITALIC = re.compile(rb"ital|obli", re.I)
_TYPEWRITER = re.compile(rb"courier|mono(?!type)|consol|cmtt", re.I)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufefc]")


class Piece(NamedTuple):
    """A word or a cell, and how far it reaches across the page."""

    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    """A line of a page, with its place and type.

    `base` is its baseline, in points from the page's top. `size` is 0 if it runs another way.
    `cells` are its parts between wide gaps. It has those, and `words`, only if it has such a gap.
    """

    text: str
    left: float = 0
    right: float = 0
    base: float = 0
    size: float = 0
    is_bold: bool = False
    is_italic: bool = False
    cells: list[Piece] = field(default_factory=list)
    words: list[Piece] = field(default_factory=list)

    @property
    def pieces(self) -> list[Piece]:
        """Its cells, or the whole line as one."""
        return self.cells or [Piece(self.text, self.left, self.right)]


class _Font(NamedTuple):
    is_bold: bool
    is_italic: bool
    is_typewriter: bool


def _unchecked(function: Any) -> Callable[..., int]:
    """The function without ctypes' checks of its arguments, which take longer than it does."""
    bare: Callable[..., int] = ctypes.cast(function, type(function))
    return bare


_get_box = _unchecked(raw.FPDFText_GetLooseCharBox)
_get_matrix = _unchecked(raw.FPDFText_GetMatrix)
_get_origin = _unchecked(raw.FPDFText_GetCharOrigin)
_get_font = _unchecked(raw.FPDFText_GetFontInfo)


class Ruler:
    """Measures a page as it is read, so turned if its text is. `printed` is its printed_text."""

    def __init__(self, page: pdfium.PdfPage, letters: pdfium.PdfTextPage, printed: str) -> None:
        self._letters, self._page, self._printed = letters, letters.raw, printed
        self._box, self._matrix = (ctypes.c_float * 4)(), (ctypes.c_float * 6)()
        self._x, self._y = (ctypes.c_double * 1)(), (ctypes.c_double * 1)()
        self._name = ctypes.create_string_buffer(128)
        self._fonts: dict[bytes, _Font] = {}
        self._has_right_to_left = bool(_RIGHT_TO_LEFT.search(printed))
        middle = _WORD.search(printed, len(printed) // 2)
        _get_matrix(self._page, middle.start() if middle else 0, self._matrix)
        # The way that the text runs, and which of a box's sides are then its left and right.
        self._across, self._up, self._left, self._right = max(
            [(1, 0, 0, 2), (0, 1, 3, 1), (-1, 0, 2, 0), (0, -1, 1, 3)],
            key=lambda way: way[0] * self._matrix[0] + way[1] * self._matrix[1],
        )
        self._sign = self._across + self._up
        left, bottom, right, top = page.get_bbox()
        self._top, lowest = sorted([self._down(left, bottom), self._down(right, top)])
        self.height = lowest - self._top

    def lines(self) -> list[Line]:
        """The lines in the order in which they are drawn."""
        lines: list[Line] = []
        spans: list[list[tuple[int, int]]] = []
        for found in _LINE.finditer(self._printed):
            start, text = found.start(), found[0].rstrip()
            line = self._line(text, start)
            if lines and _goes_on(lines[-1], line):
                _join(lines[-1], line)
                spans[-1].append((start, start + len(text)))
            else:
                lines.append(line)
                spans.append([(start, start + len(text))])
        has_columns, has_broken_words = (
            self._has_columns(lines, spans),
            needs_mending(self._printed),
        )
        for line, own in zip(lines, spans, strict=True):
            if line.size:
                self._look_closer(line, own, has_columns)
            for start, end in own if has_broken_words else ():
                for old, new in mended(self._letters, self._printed[start:end], start):
                    line.text = line.text.replace(old, new, 1)
                    line.cells = [c._replace(text=c.text.replace(old, new, 1)) for c in line.cells]
                    line.words = [w._replace(text=w.text.replace(old, new, 1)) for w in line.words]
            if (stored := as_stored(line.text)) != line.text:
                line.text = stored.strip()
                line.cells, line.words = _as_stored(line.cells), _as_stored(line.words)
        lines = [line for line in lines if line.text]
        return _by_column(lines) if has_columns else lines

    def _has_columns(self, lines: list[Line], spans: list[list[tuple[int, int]]]) -> bool:
        """Whether some of its longest lines are prose on both sides of a gap."""
        longest = nlargest(
            _PROBED_LINES, zip(lines, spans, strict=True), lambda each: len(each[0].text)
        )
        probed = (
            cells_of(self._words(own), line.size, _CELL_GAP)
            for line, own in longest
            if line.size and len(line.text) > _SHORTEST_PAIR and not self._has_right_to_left
        )
        return any(map(_is_prose, probed))

    def _down(self, x: float, y: float) -> float:
        return x * self._up - y * self._across

    def _line(self, text: str, start: int) -> Line:
        page, box, last = self._page, self._box, start + len(text) - 1
        # The middle of a line is seldom a bullet or a footnote's mark.
        middle = start + len(text[: len(text) // 2 + 1].rstrip()) - 1
        _get_matrix(page, middle, self._matrix)
        a, b, c, d, _, _ = self._matrix[:]
        along = a * self._across + b * self._up
        if along <= 10 * abs(b * self._across - a * self._up):
            return Line(text)
        size = abs(raw.FPDFText_GetFontSize(page, middle) * (a * d - b * c)) / along
        _get_origin(page, middle, self._x, self._y)
        _get_box(page, start, box)
        left = box[self._left] * self._sign
        _get_box(page, last, box)
        right = box[self._right] * self._sign
        base = self._down(self._x[0], self._y[0]) - self._top
        if not math.isfinite(left + right + base + size):
            return Line(text)
        return Line(text, min(left, right), max(left, right), base, size)

    def _look_closer(self, line: Line, spans: list[tuple[int, int]], has_columns: bool) -> None:
        """Finds the font of what may be a heading, and the cells of what may be a row."""
        text, first, last = line.text, spans[0][0], spans[-1][1] - 1
        is_loose = has_columns or line.right - line.left > _PROSE_PITCH * line.size * len(text)
        may_be_row = (is_loose or _FIGURE.fullmatch(text.rpartition(" ")[2])) and " " in text
        may_be_heading = len(text) <= _LONGEST_HEADING and not text[0].islower()
        if not (may_be_row or may_be_heading):
            return
        font = self._font(first)
        if font.is_bold and may_be_heading:
            line.is_bold, line.is_italic = self._font(last).is_bold, font.is_italic
        if may_be_row and not (self._has_right_to_left and _RIGHT_TO_LEFT.search(text)):
            words = self._words(spans)
            cells = cells_of(words, line.size, _CELL_GAP, font.is_typewriter)
            if len(cells) > 1 and not _is_stretched(cells, words):
                line.cells, line.words = cells, words

    def _font(self, index: int) -> _Font:
        self._name.value = b""
        _get_font(self._page, index, self._name, len(self._name), None)
        name = self._name.value
        if name not in self._fonts:
            self._fonts[name] = _Font(
                *(bool(k.search(name)) for k in (_BOLD, _ITALIC, _TYPEWRITER))
            )
        return self._fonts[name]

    def _words(self, spans: list[tuple[int, int]]) -> list[Piece]:
        page, box, sign = self._page, self._box, self._sign
        words: list[Piece] = []
        for span in spans:
            for found in _WORD.finditer(self._printed, *span):
                start, end = found.span()
                _get_box(page, start, box)
                left = box[self._left] * sign
                if end - start > 1:
                    _get_box(page, end - 1, box)
                words.append(Piece(found[0], left, box[self._right] * sign))
        return words


def cells_of(
    words: list[Piece], size: float, gap: float, is_typewriter: bool = False
) -> list[Piece]:
    """Joins the words that are less than `gap` ems apart. A sign stays with its figure."""
    wider = _TYPEWRITER_GAP * is_typewriter
    cells: list[Piece] = []
    cell, left, right = words[0]
    before = cell
    for text, start, end in words[1:]:
        apart = (start - right) / size
        if apart <= _FIGURE_GAP + wider / 2:
            # In a tight table, little more than its sign parts a figure from the one before.
            is_next = text in _SIGNS and cell[:1] in _SIGNS and bool(cells)
            is_parted = (is_next or before.endswith("...")) and _FIGURE.fullmatch(text) is not None
        elif _FIGURE.fullmatch(text):
            is_sign = text not in _SIGNS and _OPENS.fullmatch(cell)
            is_close = _FIGURE.fullmatch(before) or before in _CLOSES or before.endswith("..")
            is_parted = not is_sign and (apart > gap + wider or bool(is_close))
        else:
            is_end = text in _CLOSES and _FIGURE.fullmatch(before.rstrip(")"))
            is_start = _OPENS.fullmatch(cell) or (not cells and _MARKER.fullmatch(cell))
            is_parted = apart > gap + wider and not (is_end or is_start)
        if is_parted:
            cells.append(Piece(cell, left, right))
            cell, left = text, start
        else:
            cell = f"{cell} {text}"
        before, right = text, end
    return [*cells, Piece(cell, left, right)]


def _is_prose(cells: list[Piece]) -> bool:
    return len(cells) > 1 and all(cell.text.count(" ") >= _PROSE_SPACES for cell in cells)


def _by_column(lines: list[Line]) -> list[Line]:
    """Puts columns of prose that were drawn row by row one after the other."""
    ordered: list[Line] = []
    at = 0
    while at < len(lines):
        first, end = lines[at], at + 1
        starts = [cell.left - 2 * first.size for cell in first.cells[1:]]
        while _is_prose(first.cells) and end < len(lines) and _fits(lines[end], starts):
            end += 1
        run, at = lines[at:end], end
        columns: list[list[Line]] = [[] for _ in range(len(starts) + 1)]
        for line in run:
            for text, left, right in line.pieces:
                columns[bisect(starts, left)].append(Line(text, left, right, line.base, line.size))
        # The cells of a table each begin anew, and the lines of a column run on.
        is_prose = sum(_is_prose(line.cells) for line in run) >= _FEWEST_ROWS and all(
            2 * sum(line.text[:1].islower() for line in column) >= len(column) for column in columns
        )
        ordered += chain(*columns) if is_prose else run
    return ordered


def _fits(line: Line, starts: list[float]) -> bool:
    """Whether each of its parts lies within one of the columns."""
    parts = line.pieces
    columns = [bisect(starts, part.left) for part in parts]
    ends = [bisect(starts, part.right - 2 * line.size) for part in parts]
    return bool(line.size) and columns == ends and len(set(columns)) == len(columns)


def _as_stored(pieces: list[Piece]) -> list[Piece]:
    return [piece._replace(text=as_stored(piece.text) or " ") for piece in pieces]


def _is_stretched(cells: list[Piece], words: list[Piece]) -> bool:
    """Whether it is justified prose, whose spaces are all wide alike."""
    if len(cells) < max(len(words) - 1, 3) or not any(cell.text.islower() for cell in cells[1:]):
        return False
    gaps = [after.left - before.right for before, after in pairwise(cells)]
    return max(gaps) < 1.2 * min(gaps)


def _goes_on(line: Line, following: Line) -> bool:
    """Whether PDFium broke a line where it only rises a little, as at a footnote's mark."""
    size = max(line.size, following.size)
    if not (line.size and following.size) or following.left < line.right - size / 2:
        return False
    is_mark = min(line.size, following.size) < 0.9 * size and following.left < line.right + size
    return abs(line.base - following.base) < (0.6 if is_mark else 0.3) * size


def _join(line: Line, following: Line) -> None:
    if following.size > line.size and len(following.text) > len(line.text):
        line.base, line.size = following.base, following.size
    line.text, line.right = f"{line.text} {following.text}", following.right
