"""A saved table as a grid that can be sorted, edited and copied from."""

import re
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from strongroom_core.base import StrongroomError
from strongroom_core.work import Cell, Column, Row, Table, typed_value
from strongroom_desktop.pages.work.verdict_icons import verdict_icon
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.icons import icon
from strongroom_desktop.widgets.labels import tip
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.tables import ROOT, Index, copy_cells, style_table

_Role = Qt.ItemDataRole
_COLOURS = {"not-found": "muted", "unreadable": "warning", "edited": "accent"}
_VERDICT_COLOURS = {"contradicted": "error", "unconfirmed": "warning"}
WIDTHS = 130, 300
TOOLTIP_CHARS = 600
NOTICE_WIDTH = 460


class _Model(QAbstractTableModel):
    """A saved table as a Qt model: the document first, then the table's own columns."""

    edited = Signal(int, str, str)
    # A row's id, a column's number, what was typed, and why it was not stored.
    refused = Signal(int, int, str, str)

    def __init__(self) -> None:
        super().__init__()
        self.table = Table(0, "", (), (), 0)
        self.rows: list[Row] = []

    def column(self, number: int) -> Column | None:
        return self.table.columns[number - 1] if number > 0 else None

    def text(self, row: Row, number: int) -> str:
        column = self.column(number)
        return row.cell(column).shown if column else row.document

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns) + 1

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = Qt.ItemFlag.ItemIsEditable if index.column() > 0 else Qt.ItemFlag.NoItemFlags
        return super().flags(index) | editable

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], self.column(index.column())
        if role == _Role.DisplayRole:
            return " ".join(self.text(row, index.column()).splitlines())
        caveat = row.cell(column).caveat if column else row.caveat
        if role == _Role.AccessibleDescriptionRole:
            return caveat or (_verdict_sentence(row.cell(column)) if column else "")
        if column is None:
            if role == _Role.DecorationRole and caveat:
                return icon("warning", "warning")
            return tip(f"{caveat}\n{row.path}".strip()) if role == _Role.ToolTipRole else None
        cell = row.cell(column)
        if role == _Role.EditRole:
            return cell.value
        if role == _Role.ToolTipRole:
            lines = [cell.caveat or _verdict_sentence(cell), cell.note or cell.quote]
            return tip("\n".join(filter(None, lines))[:TOOLTIP_CHARS])
        if role == _Role.DecorationRole:
            return icon("edit", "accent") if cell.state == "edited" else verdict_icon(cell.verdict)
        colour = _colour(cell)
        return theme.colour(colour) if role == _Role.ForegroundRole and colour else None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        row, column = self.rows[index.row()], self.column(index.column())
        if column is None or value == (previous := row.cell(column).value):
            return True
        try:
            typed = typed_value(column, value, previous, QLocale().decimalPoint())
        except StrongroomError as error:
            self.refused.emit(row.id, index.column(), value, str(error))
            return False
        self.edited.emit(row.id, column.name, typed)
        return True

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return self.table.header[section] if is_title else None


def _verdict_sentence(cell: Cell) -> str:
    return f"{cell.verdict_words.capitalize()}. {cell.reason}" if cell.verdict else ""


def _colour(cell: Cell) -> str:
    if cell.is_doubted:
        return _VERDICT_COLOURS[str(cell.verdict)]
    if cell.caveat:
        return "warning"
    # A summary's note says only that it is in the model's words.
    return _COLOURS.get(cell.state) or ("warning" if cell.note and not cell.claims else "")


class _Editors(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = super().createEditor(parent, option, index)
        editor.setAccessibleName("Value of the cell")
        return editor


class Grid(QTableView):
    """An editable table. `edited` gives a row's id, a column's name and the new value."""

    moved = Signal()
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._latest = self._model.table
        self.edited = self._model.edited
        self.setModel(self._model)
        self.setItemDelegate(_Editors(self))
        style_table(self, "Table")
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.EditKeyPressed | triggers.AnyKeyPressed)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setStretchLastSection(True)
        header.setResizeContentsPrecision(50)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._refresh)
        self.itemDelegate().closeEditor.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        self.selectionModel().currentChanged.connect(self.moved)
        self.doubleClicked.connect(self.opened)
        self._notice = InlineNotice()
        self._notice.setParent(self.viewport())
        self._model.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        self.itemDelegate().closeEditor.connect(self._notice.clear)

    @property
    def table_name(self) -> str:
        return self._model.table.name

    def set_table(self, table: Table) -> None:
        if table != self._latest:
            self._latest = table
            self._refresh()

    def current(self) -> tuple[Row, Column | None] | None:
        index = self.currentIndex()
        if not index.isValid():
            return None
        return self._model.rows[index.row()], self._model.column(index.column())

    def selected_rows(self) -> list[Row]:
        return [self._model.rows[n] for n in sorted({i.row() for i in self.selectedIndexes()})]

    def edit_current(self) -> None:
        if self.currentIndex().column() > 0:
            self.edit(self.currentIndex())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._notice.clear()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._notice.clear()
        is_editing = self.state() == QTableView.State.EditingState
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_editing:
            self.opened.emit()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        else:
            super().keyPressEvent(event)

    def _refuse(self, row_id: int, number: int, typed: str, why: str) -> None:
        """Shows why an edit was refused. If the user is still there, reopens what was typed."""
        at = next((n for n, row in enumerate(self._model.rows) if row.id == row_id), -1)
        index = self._model.index(at, number)
        if self.hasFocus() and index.isValid() and index == self.currentIndex():
            self.edit(index)
            if isinstance(editor := self.indexWidget(index), QLineEdit):
                editor.setText(typed)
                editor.setAccessibleDescription(why)
        self._notice.fail(f"Not saved. {why}")
        self._place_notice(index)

    def _place_notice(self, index: QModelIndex) -> None:
        cell, room = self.visualRect(index), self.viewport().rect()
        width = min(NOTICE_WIDTH, room.width())
        height = self._notice.heightForWidth(width)
        fits_below = cell.bottom() + height < room.bottom()
        top = cell.bottom() + 2 if fits_below else max(0, cell.top() - height - 2)
        left = max(0, min(cell.left(), room.width() - width))
        self._notice.setGeometry(left, top, width, height)
        self._notice.raise_()

    def _refresh(self) -> None:
        """Redraws the rows, keeping the cursor and scroll position. Waits for an open edit."""
        if self.state() == QTableView.State.EditingState:
            return
        model, table = self._model, self._latest
        is_same = (table.id, table.columns) == (model.table.id, model.table.columns)
        was_empty, current, number = not model.rows, self.current(), self.currentIndex().column()
        scrolled = [
            (bar, bar.value()) for bar in (self.horizontalScrollBar(), self.verticalScrollBar())
        ]
        model.beginResetModel()
        model.table = table
        model.rows = self._sorted(table) if is_same else list(table.rows)
        model.endResetModel()
        if not is_same:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if was_empty or not is_same:
            self._fit_columns()
        elif current:
            at = next((n for n, row in enumerate(model.rows) if row.id == current[0].id), -1)
            self.setCurrentIndex(model.index(at, number, QModelIndex()))
        for bar, value in scrolled:
            bar.setValue(value if is_same else 0)
        self.moved.emit()

    def _sorted(self, table: Table) -> list[Row]:
        header = self.horizontalHeader()
        number = header.sortIndicatorSection()
        if not 0 <= number <= len(table.columns):
            return list(table.rows)
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        rows = sorted(
            table.rows, key=lambda row: _order(self._model.text(row, number)), reverse=descending
        )
        column = self._model.column(number)
        return sorted(rows, key=lambda row: bool(column and not row.cell(column).value))

    def _fit_columns(self) -> None:
        for number in range(self._model.columnCount()):
            wanted = max(
                self.sizeHintForColumn(number), self.horizontalHeader().sectionSizeHint(number)
            )
            self.setColumnWidth(number, min(max(wanted + 16, WIDTHS[0]), WIDTHS[1]))

    def _copy(self) -> None:
        numbers = sorted({index.column() for index in self.selectedIndexes()})
        rows = self.selected_rows()
        lines = [[self._model.text(row, number) for number in numbers] for row in rows]
        # Whoever is given the copy must learn what the grid shows.
        names = {column.name for number in numbers if (column := self._model.column(number))}
        copied = [{name: c for name, c in row.cells.items() if name in names} for row in rows]
        if any(
            cell.verdict not in (None, "supported") for each in copied for cell in each.values()
        ):
            checks = (replace(row, cells=c).checks for row, c in zip(rows, copied, strict=True))
            lines = [[*line, each] for line, each in zip(lines, checks, strict=True)]
        if any(row.caveat for row in rows):
            lines = [[*line, row.caveat] for line, row in zip(lines, rows, strict=True)]
        copy_cells(lines)


def _order(text: str) -> list[str | float]:
    """A natural sort key, so that "9 days" comes before "30 days"."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+)", text.casefold())
    return [float(piece) if at % 2 else piece for at, piece in enumerate(parts)]
