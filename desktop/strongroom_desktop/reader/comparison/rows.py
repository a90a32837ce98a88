"""The aligned rows of two documents, in two columns."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from strongroom_core.agent.comparison import Segment, pieces
from strongroom_core.base import counted
from strongroom_desktop.reader.comparison.load import DiffLine
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.lists import paint_line
from strongroom_desktop.widgets.tables import ROOT, Index, style_table
from strongroom_desktop.widgets.theme import GAP, TIGHT, WIDE
from strongroom_desktop.widgets.utf16 import utf16_length

OLD, NEW = 0, 1
_TONES = ("error", "success")
# Laying out more than this for one row would hold up the window. The reader has the rest.
_MOST_CHARS = 6000
# Rows are measured only as they come this near to the view.
_MEASURED_AHEAD = 12


def segment_at(line: DiffLine, side: int) -> Segment | None:
    """What stands on one side. Moved text is on the left where it was, and on the right now."""
    row = line.row
    if row.change == "moved" and (row.is_old_place if side == NEW else not row.is_old_place):
        return row.old if side == OLD and row.edits else None
    return row.new if side == NEW else row.old


def _pieces(line: DiffLine, side: int) -> list[tuple[str, bool]]:
    """Returns one side's text in parts, each with whether it was changed."""
    segment = segment_at(line, side)
    edits = () if line.row.is_old_place else line.row.edits
    spans = [edit.new if side == NEW else edit.old for edit in edits]
    return pieces(segment, spans) if segment and not line.folded else []


def _caption(line: DiffLine, side: int) -> str:
    """Returns the line above a difference, which says in words what its colour shows."""
    row = line.row
    if line.folded:
        kind = "row" if all(each.new and each.new.kind == "row" for each in line.folded) else "line"
        return f"Show {counted(len(line.folded), f'unchanged {kind}')}" if side == OLD else ""
    segment = segment_at(line, side)
    if not (segment and line.begins):
        return ""
    words = {"changed": ("Was", "Now"), "moved": ("Was", "Moved here")}.get(row.change)
    word = "Moved away" if row.is_old_place else words[side] if words else row.change.capitalize()
    columns = ", ".join(edit.column for edit in row.edits if edit.column)
    page = f"p. {segment.page}" if segment.page else ""
    return " · ".join(filter(None, [word, columns, page, line.places[side]]))


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[DiffLine] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 2

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        line, side = self.lines[index.row()], index.column()
        verb = "added" if side == NEW else "removed"
        parts = (f"[{verb}: {text}]" if marked else text for text, marked in _pieces(line, side))
        return ": ".join(filter(None, [_caption(line, side), "".join(parts)]))


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "SideBySide") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line, side = self._view.lines[index.row()], index.column()
        text = _laid_out(line, side, self._view.columnWidth(side)).boundingRect().height()
        return QSize(0, _caption_height(line) + (0 if line.folded else int(text)) + GAP + TIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, side, area = self._view.lines[index.row()], index.column(), option.rect
        change, segment = line.row.change, segment_at(line, side)
        tone = "info" if change == "moved" else _TONES[side]
        painter.save()
        if line.folded or not segment:
            painter.fillRect(area, theme.colour("chrome"))
        elif change != "same":
            if change != "changed":
                painter.fillRect(area, theme.colour(f"{tone}_soft"))
            painter.fillRect(QRect(area.left(), area.top(), 3, area.height()), theme.colour(tone))
        painter.setPen(theme.colour("line"))
        if line.begins:
            painter.drawLine(area.topLeft(), area.topRight())
        if side == OLD and not line.folded:
            painter.drawLine(area.topRight(), area.bottomRight())
        inner = area.adjusted(WIDE, TIGHT + 2, -WIDE, 0)
        colour = "accent" if line.folded else "muted" if change == "changed" else tone
        paint_line(painter, inner, _caption(line, side), theme.font("small"), colour)
        painter.setPen(theme.colour("muted" if change == "same" else "text"))
        at = QPointF(inner.left(), inner.top() + _caption_height(line))
        _laid_out(line, side, area.width()).draw(painter, at)
        if option.state & QStyle.StateFlag.State_Selected:
            has_focus = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(theme.colour("accent" if has_focus else "outline"))
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        painter.restore()


def _caption_height(line: DiffLine) -> int:
    return QFontMetrics(theme.font("small")).height() + 2 if line.begins or line.folded else 0


def _laid_out(line: DiffLine, side: int, width: int) -> QTextLayout:
    """Lays out one side's text, with removed words struck through and added ones underlined."""
    mark = QTextCharFormat()
    mark.setForeground(theme.colour(_TONES[side]))
    mark.setBackground(theme.colour(f"{_TONES[side]}_soft"))
    mark.setFontStrikeOut(side == OLD)
    mark.setFontUnderline(side == NEW)
    text, ranges, units = "", [], 0
    for part, is_marked in _pieces(line, side):
        length = utf16_length(part)
        if is_marked:
            ranges.append(QTextLayout.FormatRange())
            ranges[-1].start, ranges[-1].length, ranges[-1].format = units, length, mark
        text, units = text + part, units + length
    if len(text) > _MOST_CHARS:
        text = f"{text[:_MOST_CHARS]}… (open it to read the rest)"
    segment = segment_at(line, side)
    layout = QTextLayout(text, theme.font(strong=bool(segment and segment.kind == "heading")))
    options = QTextOption()
    options.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(options)
    layout.setFormats(ranges)
    layout.beginLayout()
    height = 0.0
    while (each := layout.createLine()).isValid():
        each.setLineWidth(max(width - 2 * WIDE, 20))
        each.setPosition(QPointF(0, height))
        height += each.height() + 2
    layout.endLayout()
    return layout


class SideBySide(QTableView):
    """Shows a comparison in two columns.

    `opened` gives a segment to read in its document. `reached` gives a difference's number.
    """

    opened = Signal(object)
    reached = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._measured: set[int] = set()
        self._is_measuring = False
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        style_table(self, "The two documents")
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(20)
        self.verticalScrollBar().valueChanged.connect(self._measure)
        self.selectionModel().currentChanged.connect(self._announce)
        self.clicked.connect(self._unfold)
        self.doubleClicked.connect(lambda index: self.open_side(index.column()))

    @property
    def lines(self) -> list[DiffLine]:
        return self._model.lines

    def show_lines(self, lines: list[DiffLine]) -> None:
        self._model.beginResetModel()
        self._model.lines = lines
        self._model.endResetModel()
        self.scrollToTop()
        self._measure_again()

    def step(self, direction: int) -> None:
        """Goes to the next or previous difference, and round at the ends."""
        starts = [n for n, line in enumerate(self.lines) if line.begins and line.difference]
        if not starts:
            return
        at = self.currentIndex().row()
        ahead = [n for n in starts[::direction] if (n - at) * direction > 0]
        number = (ahead or starts[::direction])[0]
        index = self._model.index(number, NEW if segment_at(self.lines[number], NEW) else OLD)
        self.setCurrentIndex(index)
        self.scrollTo(self._model.index(max(number - 1, 0), OLD), self.ScrollHint.PositionAtTop)
        self.scrollTo(index)

    def open_side(self, side: int) -> None:
        """Opens one document at the current row, or at the nearest text that it has."""
        at = max(self.currentIndex().row(), 0)
        for line in (*self.lines[at::-1], *self.lines[at:]):
            if segment := line.row.new if side == NEW else line.row.old:
                self.opened.emit(segment)
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if index.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not self._unfold(index):
                self.open_side(index.column())
        elif index.isValid() and event.matches(QKeySequence.StandardKey.Copy):
            parts = _pieces(self.lines[index.row()], index.column())
            QGuiApplication.clipboard().setText("".join(text for text, _ in parts))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._measure_again()

    def _announce(self, index: Index) -> None:
        if index.isValid() and (number := self.lines[index.row()].difference):
            self.reached.emit(number)

    def _unfold(self, index: Index) -> bool:
        at = index.row()
        if not (rows := self.lines[at].folded):
            return False
        self._model.beginInsertRows(ROOT, at + 1, at + len(rows) - 1)
        self.lines[at : at + 1] = map(DiffLine, rows)
        self._model.endInsertRows()
        self._measure_again()
        return True

    def _measure_again(self) -> None:
        self._measured.clear()
        self._measure()

    def _measure(self) -> None:
        """Gives the rows near the view their heights. All of a long filing's would take seconds."""
        if self._is_measuring or not self.lines:
            return
        self._is_measuring = True
        top = max(self.rowAt(0), 0)
        hidden = -self.rowViewportPosition(top)
        ahead = self.viewport().height() // self.fontMetrics().height() + _MEASURED_AHEAD
        delegate, option = self.itemDelegate(), QStyleOptionViewItem()
        near = set(range(max(top - _MEASURED_AHEAD, 0), min(top + ahead, len(self.lines))))
        if unmeasured := near - self._measured:
            for number in unmeasured:
                sides = (self._model.index(number, side) for side in (OLD, NEW))
                self.setRowHeight(number, max(delegate.sizeHint(option, i).height() for i in sides))
            self._measured |= unmeasured
            # Rows above the view have grown, and must not push it along.
            self.updateGeometries()
            self.verticalScrollBar().setValue(self.verticalHeader().sectionPosition(top) + hidden)
        self._is_measuring = False
        self.viewport().update()
