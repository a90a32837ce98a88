"""A workbook as a grid, with a tab for each sheet and each cell at its own address."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTabBar, QTableView, QWidget

from strongroom_core.base import OffsetMap, Span, is_number
from strongroom_core.library import PlacedRendition, RenderedSheet
from strongroom_desktop.reader.controls import zoomed
from strongroom_desktop.reader.views.view import ReaderMarks
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.labels import ElidedLabel, Label, literal, tip
from strongroom_desktop.widgets.layout import column, row, rule
from strongroom_desktop.widgets.tables import ROOT, Index, copy_cells

_Role = Qt.ItemDataRole
# Widths are taken from so many rows. Some empty rows and columns make it look like a sheet.
MEASURED_ROWS, SPARE_ROWS, SPARE_COLUMNS = 60, 20, 4
MOST_MEASURED, NARROWEST, WIDEST = 100, 64, 320


def column_name(index: int) -> str:
    """A, B and so on to Z, then AA."""
    return (column_name(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


class SheetCells:
    """A sheet's cells, and where each is in the text that is shown, from `start`."""

    def __init__(self, sheet: RenderedSheet, start: int) -> None:
        self.name, self._lines = sheet.name, sheet.cells.split("\n")
        first = start + len(sheet.name) + 1
        self.starts = list(accumulate((len(line) + 1 for line in self._lines), initial=first))
        self.columns = max(line.count("\t") for line in self._lines) + 1
        self.row = lru_cache(200)(self._row)

    def _row(self, number: int) -> list[str]:
        return self._lines[number].split("\t") if number < len(self._lines) else []

    def text(self, row: int, column: int) -> str:
        return "".join(self.row(row)[column : column + 1])

    def span(self, row: int, column: int) -> Span:
        before = self.row(row)[:column]
        start = self.starts[min(row, len(self._lines))] + sum(map(len, before)) + len(before)
        return start, start + len(self.text(row, column))

    def cell_at(self, offset: int) -> tuple[int, int]:
        row = min(max(bisect_right(self.starts, offset) - 1, 0), len(self._lines) - 1)
        return row, self._lines[row].count("\t", 0, max(offset - self.starts[row], 0))


def sheets_of(placed: PlacedRendition) -> list[SheetCells]:
    """Indexes the cells of each sheet. Runs on a worker thread."""
    sheets = placed.rendition.sheets
    starts = accumulate((len(sheet.text) + 1 for sheet in sheets), initial=0)
    return list(map(SheetCells, sheets, starts))


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.cells, self.offsets = SheetCells(RenderedSheet("", ""), 0), OffsetMap("", "")
        self.marks = ReaderMarks()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.cells.starts) + SPARE_ROWS

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.cells.columns + SPARE_COLUMNS

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        text = self.cells.text(index.row(), index.column())
        if role == _Role.DisplayRole:
            return text[:1000]
        if role == _Role.ToolTipRole and len(text) > 20:
            return tip(text[:2000])
        if role == _Role.TextAlignmentRole and is_number(text):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.BackgroundRole and text:
            span = self.offsets.stored(self.cells.span(index.row(), index.column()))
            return next(map(theme.colour, self._colours(span)), None) if span else None
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        is_column = orientation == Qt.Orientation.Horizontal
        return (
            (column_name(section) if is_column else section + 1)
            if role == _Role.DisplayRole
            else None
        )

    def _colours(self, span: Span) -> Iterator[str]:
        marks, (start, end) = self.marks, span
        after = bisect_left(marks.matches, (end, 0))
        for spans, colour in (
            (marks.matches[max(after - 1, 0) : after], "mark"),
            (marks.highlights, "highlight"),
            ([marks.passage] if marks.passage and marks.is_excerpt else [], "passage"),
        ):
            if any(first < end and start < last for first, last in spans):
                yield colour


class _Grid(QTableView):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def copy(self) -> None:
        model = self.model()
        assert isinstance(model, _Model)
        for area in self.selectionModel().selection().toList()[:1]:
            columns = range(area.left(), min(area.right() + 1, model.cells.columns))
            rows = range(area.top(), min(area.bottom() + 1, len(model.cells.starts) - 1))
            copy_cells([model.cells.text(row, column) for column in columns] for row in rows)


class SheetView(QWidget):
    moved = Signal(int)
    selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._sheets: list[SheetCells] = []
        self._model, self.grid, self._tabs = _Model(), _Grid(), QTabBar()
        self._zoom, self._is_placing = 1.0, False
        self.grid.setModel(self._model)
        self.grid.setAccessibleName("Sheet")
        self.grid.setProperty("look", "sheet")
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)
        self.grid.setCornerButtonEnabled(False)
        self.grid.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.grid.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.grid.selectionModel().selectionChanged.connect(self._on_selected)
        self._tabs.setAccessibleName("Sheets")
        self._tabs.setExpanding(False)
        self._tabs.currentChanged.connect(self._show_sheet)
        self._address, self._value = Label(look="strong"), ElidedLabel()
        self._address.setMinimumWidth(56)
        above = row(self._address, (self._value, 1), margin=(theme.WIDE, 6))
        below = row(self._tabs, margin=(theme.WIDE, 0))
        self.setLayout(column(above, rule(), (self.grid, 1), below, gap=0))
        self.setFocusProxy(self.grid)

    def show_document(self, sheets: list[SheetCells], offsets: OffsetMap) -> None:
        self._sheets, self._model.offsets, self._model.marks = [], offsets, ReaderMarks()
        while self._tabs.count():
            self._tabs.removeTab(0)
        for sheet in sheets:
            self._tabs.addTab(literal(sheet.name or "Sheet"))
        self._sheets = sheets
        self._tabs.setVisible(len(sheets) > 1 or any(sheet.name for sheet in sheets))
        self._show_sheet(0)

    def show_marks(self, marks: ReaderMarks) -> None:
        self._model.marks = marks
        self.grid.viewport().update()

    def scroll_to(self, offset: int) -> None:
        self.bring_into_view(offset)

    def bring_into_view(self, offset: int) -> None:
        """Scrolls to the cell at an offset, and makes it the current one."""
        shown = self._model.offsets.shown_offset(offset)
        ends = [sheet.starts[-1] for sheet in self._sheets]
        self._tabs.setCurrentIndex(min(bisect_right(ends, shown), len(ends) - 1))
        index = self._model.index(*self._model.cells.cell_at(shown))
        self._is_placing = True
        self.grid.setCurrentIndex(index)
        self._is_placing = False
        self.grid.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)
        self.grid.horizontalScrollBar().setValue(0)
        self.grid.scrollTo(index)

    def select(self, span: Span | None) -> None:
        if shown := self._model.offsets.shown(span) if span else []:
            edges = (min(shown)[0], max(shown)[1] - 1)
            corners = (self._model.index(*self._model.cells.cell_at(each)) for each in edges)
            chosen, self._is_placing = self.grid.selectionModel(), True
            chosen.select(QItemSelection(*corners), chosen.SelectionFlag.ClearAndSelect)
            self._is_placing = False

    def selection_area(self) -> QRect:
        area = self.grid.visualRegionForSelection(self.grid.selectionModel().selection())
        return area.boundingRect().translated(self.grid.pos() + self.grid.viewport().pos())

    def zoom(self, steps: int) -> None:
        self._zoom = zoomed(self._zoom, steps)
        self._fit()

    def _show_sheet(self, number: int) -> None:
        if 0 <= number < len(self._sheets):
            self._model.beginResetModel()
            self._model.cells = self._sheets[number]
            self._model.endResetModel()
            self._fit()
            self._on_selected()

    def _fit(self) -> None:
        font, cells = theme.font(), self._model.cells
        font.setPointSizeF(font.pointSizeF() * self._zoom)
        self.grid.setFont(font)
        metrics = self.grid.fontMetrics()
        self.grid.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        for number in range(min(cells.columns, MOST_MEASURED)):
            texts = sorted((cells.text(row, number) for row in range(MEASURED_ROWS)), key=len)
            # In a long column, the longest is often a title.
            longest = texts[-2] if texts[-10] else texts[-1]
            width = metrics.horizontalAdvance(longest[:100]) + 24
            self.grid.setColumnWidth(number, min(max(width, NARROWEST), round(WIDEST * self._zoom)))

    def _on_selected(self) -> None:
        cells, offsets, span = self._model.cells, self._model.offsets, None
        self._address.setText("")
        self._value.setText("")
        for area in self.grid.selectionModel().selection().toList()[:1]:
            first, last = (area.top(), area.left()), (area.bottom(), area.right())
            names = dict.fromkeys(f"{column_name(x)}{y + 1}" for y, x in (first, last))
            self._address.setText(":".join(names))
            self._value.setText(cells.text(*first)[:1000])
            span = offsets.stored((cells.span(*first)[0], cells.span(*last)[1]))
            self.moved.emit(offsets.stored_offset(cells.span(*first)[0]))
        if not self._is_placing:
            self.selected.emit(span)
