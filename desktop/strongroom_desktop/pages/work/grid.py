"""A saved table as a grid that can be sorted, edited and copied from."""

import re
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QStyle,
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
from strongroom_desktop.widgets.marks import VERDICT_TONES
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.tables import ROOT, Index, copy_cells, style_table

_Role = Qt.ItemDataRole
_COLOURS = {"not-found": "muted", "unreadable": "warning", "edited": "accent"}
WIDTHS = 130, 300
TOOLTIP_CHARS = 600
NOTICE_WIDTH = 460
TICK_WIDTH = 22
REVIEWED_ROLE = _Role.UserRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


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
            return " ".join((row.cell(column).displayed if column else row.document).splitlines())
        caveat = row.cell(column).caveat if column else row.caveat
        if role == _Role.AccessibleDescriptionRole:
            return _state_sentence(row.cell(column)) if column else caveat
        if column is None:
            if role == _Role.DecorationRole and caveat:
                return icon("warning", "warning")
            return tip(f"{caveat}\n{row.path}".strip()) if role == _Role.ToolTipRole else None
        cell = row.cell(column)
        if role == _Role.EditRole:
            return cell.value
        if role == _Role.ToolTipRole:
            lines = [_state_sentence(cell), cell.note or cell.quote]
            return tip("\n".join(filter(None, lines))[:TOOLTIP_CHARS])
        if role == REVIEWED_ROLE:
            return cell.reviewed
        if role == _Role.TextAlignmentRole and column.type == "number":
            return _RIGHT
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
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.column(section)
        if role == _Role.DisplayRole:
            return column.title if column else self.table.header[0]
        return None


def _state_sentence(cell: Cell) -> str:
    verdict = f"{cell.verdict_words.capitalize()}. {cell.reason}" if cell.verdict else ""
    return f"{'Reviewed. ' if cell.reviewed else ''}{cell.caveat or verdict}".strip()


def _colour(cell: Cell) -> str:
    """Returns the name of the theme colour for a cell's text, or "" for the usual one."""
    if cell.reviewed and cell.value:
        return ""
    if cell.verdict and cell.is_doubted:
        return VERDICT_TONES[cell.verdict]
    if cell.caveat:
        return "warning"
    # A summary's note says only that it is in the model's words, and a number's how it was scaled.
    is_remarked = cell.note and not cell.claims and not cell.number
    is_odd = is_remarked or (cell.unit and not cell.number)
    return "warning" if is_odd and cell.value else _COLOURS.get(cell.state, "")


class _CellDelegate(QStyledItemDelegate):
    """Draws the tick at the end of a reviewed cell, and names the editor."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        # Every cell leaves room for it, so that figures stay in line.
        value, end = QStyleOptionViewItem(option), QStyleOptionViewItem(option)
        value.rect = option.rect.adjusted(0, 0, -TICK_WIDTH, 0)
        end.rect = option.rect.adjusted(value.rect.width(), 0, 0, 0)
        end.state &= ~QStyle.StateFlag.State_HasFocus
        super().paint(painter, value, index)
        view = option.widget
        view.style().drawControl(QStyle.ControlElement.CE_ItemViewItem, end, painter, view)
        if index.data(REVIEWED_ROLE):
            icon("success", "accent").paint(painter, end.rect.adjusted(2, 0, -4, 0))

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return super().sizeHint(option, index) + QSize(TICK_WIDTH, 0)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = super().createEditor(parent, option, index)
        editor.setAccessibleName("Value of the cell")
        return editor


class TableEditor(QTableView):
    """An editable table. `edited` gives a row's id, a column's name and the new value.

    `ticked` asks for the selected cells to be ticked as reviewed, or cleared.
    """

    moved = Signal()
    opened = Signal()
    ticked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._latest = self._model.table
        self.edited = self._model.edited
        self.setModel(self._model)
        self.setItemDelegate(_CellDelegate(self))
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
        units = [[column.unit for column in each.columns] for each in (table, self._latest)]
        if table != self._latest or units[0] != units[1]:
            self._latest = table
            self._refresh()

    def current(self) -> tuple[Row, Column | None] | None:
        index = self.currentIndex()
        if not index.isValid():
            return None
        return self._model.rows[index.row()], self._model.column(index.column())

    def selected_rows(self) -> list[Row]:
        return [self._model.rows[n] for n in sorted({i.row() for i in self.selectedIndexes()})]

    def selected_cells(self) -> list[tuple[Row, Column]]:
        """Returns the selected cells. A document's name stands for its whole row."""
        model, cells = self._model, {}
        for index in self.selectedIndexes() or filter(QModelIndex.isValid, [self.currentIndex()]):
            row, column = model.rows[index.row()], model.column(index.column())
            for each in [column] if column else model.table.columns:
                if each.name in row.cells:
                    cells[row.id, each.name] = row, each
        return list(cells.values())

    def go_to_next_to_review(self) -> None:
        """Moves to the next cell that needs a look, going round at the end."""
        model, index = self._model, self.currentIndex()
        waiting = [
            (y, x)
            for y, row in enumerate(model.rows)
            for x, column in enumerate(model.table.columns, 1)
            if row.needs_look(column)
        ]
        later = [place for place in waiting if place > (index.row(), index.column())]
        if waiting:
            self.setCurrentIndex(model.index(*(later or waiting)[0]))
            self.setFocus()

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
        elif event.key() == Qt.Key.Key_Space and not (is_editing or event.modifiers()):
            self.ticked.emit()
        elif event.key() == Qt.Key.Key_F8:
            self.go_to_next_to_review()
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
        was_empty, current, index = not model.rows, self.current(), self.currentIndex()
        place, number = index.row(), index.column()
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
            # A row that is filtered out once it is reviewed leaves the cursor on the next.
            same = (n for n, row in enumerate(model.rows) if row.id == current[0].id)
            at = next(same, min(place, len(model.rows) - 1))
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
        column = self._model.column(number)
        cells = {row.id: row.cell(column) if column else Cell(row.document) for row in table.rows}
        rows = sorted(
            table.rows,
            key=lambda row: _natural_key(cells[row.id].number or cells[row.id].shown),
            reverse=descending,
        )
        # What cannot be compared comes last, whichever the order.
        return sorted(rows, key=lambda r: (not cells[r.id].value, not cells[r.id].number))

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


def _natural_key(text: str) -> list[str | float]:
    """A natural sort key, so that "9 days" comes before "30 days"."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+)", text.casefold())
    return [float(piece) if at % 2 else piece for at, piece in enumerate(parts)]
