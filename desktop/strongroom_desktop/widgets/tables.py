"""A table of any Python objects, one to a row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from strongroom_core.work import inert_cell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.labels import tip

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_Role = Qt.ItemDataRole
LEAST_ROWS = 3
LEAST_SHARED_WIDTH = 240


@dataclass(frozen=True)
class TableColumn(Generic[T]):
    """A column. Without a `width` it shares the spare room. `colour` names one of the theme's."""

    title: str
    text: Callable[[T], str]
    width: int = 0
    right: bool = False
    colour: Callable[[T], str] | None = None
    tooltip: Callable[[T], str] | None = None
    optional: bool = False

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.right else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class _Model(QAbstractTableModel, Generic[T]):
    def __init__(self, columns: Sequence[TableColumn[T]]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: Sequence[T] = ()

    def set_rows(self, rows: Sequence[T]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column, item = self.columns[index.column()], self.rows[index.row()]
        if role == _Role.DisplayRole:
            return " ".join(column.text(item).splitlines())
        if role == _Role.ToolTipRole:
            return tip((column.tooltip or column.text)(item))
        if role == _Role.TextAlignmentRole:
            return column.alignment
        if role == _Role.ForegroundRole and column.colour:
            return theme.colour(column.colour(item))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            if role == _Role.DisplayRole:
                return self.columns[section].title
            if role == _Role.TextAlignmentRole:
                return self.columns[section].alignment
        return None


def style_table(view: QTableView, name: str) -> None:
    """Gives the usual look and keys to a table with a model of its own."""
    view.setAccessibleName(name)
    view.setProperty("look", "rows")
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setCornerButtonEnabled(False)
    view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    line = view.fontMetrics().height() + 18
    view.verticalHeader().setDefaultSectionSize(line)
    view.setMinimumHeight(line * (LEAST_ROWS + 1))
    view.horizontalHeader().setHighlightSections(False)


def copy_cells(rows: Iterable[Iterable[str]]) -> None:
    """Copies cells for a spreadsheet, where each stays one cell and none becomes a formula."""
    lines = ("\t".join(inert_cell(" ".join(cell.split())) for cell in cells) for cells in rows)
    QGuiApplication.clipboard().setText("\n".join(lines))


class TableView(QTableView, Generic[T]):
    """A table of objects.

    `chosen` gives the row that the cursor moved to, `opened` one that was activated.
    """

    chosen = Signal(object)
    opened = Signal(object)

    def __init__(self, name: str, columns: Sequence[TableColumn[T]]) -> None:
        super().__init__()
        self._model = _Model(columns)
        self.setModel(self._model)
        style_table(self, name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        for number, column in enumerate(columns):
            if column.width:
                self.setColumnWidth(number, column.width)
            else:
                self.horizontalHeader().setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._announce)
        self.activated.connect(lambda index: self.opened.emit(self.rows[index.row()]))

    @property
    def rows(self) -> Sequence[T]:
        return self._model.rows

    def set_rows(self, rows: Sequence[T]) -> None:
        """Replaces the rows. Keeps the scroll position, and the cursor if its row remains."""
        if rows == self.rows:
            return
        current, scrolled = self.current(), self.verticalScrollBar().value()
        self._model.set_rows(rows)
        if current in rows:
            self.blockSignals(True)
            self.selectRow(rows.index(current))
            self.blockSignals(False)
        self.verticalScrollBar().setValue(scrolled)

    def current(self) -> T | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def selected(self) -> list[T]:
        numbers = sorted(index.row() for index in self.selectionModel().selectedRows())
        return [self.rows[number] for number in numbers]

    def resizeEvent(self, event: QResizeEvent) -> None:
        columns = self._model.columns
        is_crowded = self.width() - sum(each.width for each in columns) < LEAST_SHARED_WIDTH
        for number, column in enumerate(columns):
            self.setColumnHidden(number, column.optional and is_crowded)
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            copy_cells([c.text(item) for c in self._model.columns] for item in self.selected())
        else:
            super().keyPressEvent(event)

    def _announce(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.rows[index.row()])
