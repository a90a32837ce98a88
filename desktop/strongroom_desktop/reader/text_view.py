"""A document as formatted text. Only the part near the view is laid out, so size does not count."""

from bisect import bisect_left
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import QTextEdit

from strongroom_core.base import Span
from strongroom_desktop.reader.controls import zoomed
from strongroom_desktop.reader.layout_chunks import ChunkedText
from strongroom_desktop.reader.typesetting import Typeset
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.layout import reserve_scroll_bar
from strongroom_desktop.widgets.markdown import InertBrowser

LINE_WIDTH = 780
# How much is laid out on each side of the offset in view, in the units of `LayoutChunk.cost`.
REACH, FARTHEST = 14_000, 200_000
# A little of what comes before a passage stays in view.
BELOW_TOP = 64


class TextView(InertBrowser):
    """Shows a document's text. `moved` gives the offset that is now at the top."""

    moved = Signal(int)

    def __init__(self) -> None:
        super().__init__("Document text")
        self.document().setDocumentMargin(theme.MARGIN)
        reserve_scroll_bar(self)
        self._chunked = ChunkedText("", [])
        self._typeset = Typeset(self.document(), self._chunked, range(0))
        # It holds from one document to the next, since text wraps and is never cropped.
        self._zoom = 1.0
        self.passage: Span | None = None
        self._is_excerpt = False
        self._marks: Sequence[Span] = ()
        self._current: Span | None = None
        # What to keep in view when the width changes, and how far below the top.
        self._anchor = 0, 0
        self._settle = QTimer(self, singleShot=True, interval=0)
        self._settle.timeout.connect(self._on_scrolled)
        self.verticalScrollBar().actionTriggered.connect(lambda: self._settle.start())
        self.verticalScrollBar().sliderReleased.connect(self._settle.start)

    def show_document(
        self, chunked: ChunkedText, passage: Span | None, *, is_excerpt: bool = False
    ) -> None:
        """A passage is marked by its lines, and an excerpt of one by its very words."""
        self._is_excerpt = is_excerpt
        self._chunked, self.passage, self._marks, self._current = chunked, passage, (), None
        self.scroll_to(passage[0] if passage else 0)

    def show_marks(self, marks: Sequence[Span], current: Span | None) -> None:
        self._marks, self._current = marks, current
        self._highlight()

    def scroll_to(self, offset: int) -> None:
        self._lay_out(offset)
        self._hold(offset, BELOW_TOP)

    def bring_into_view(self, offset: int) -> None:
        if self._chunked.index_at(offset) not in self._typeset.shown:
            self._lay_out(offset)
        elif 0 <= self._height_of(offset) < self.viewport().height() - 48:
            return
        self._hold(offset, self.viewport().height() // 3)
        self._settle.start()

    def zoom(self, steps: int) -> None:
        self._zoom = zoomed(self._zoom, steps)
        self._set_margins()
        self._set_again()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        elif turn := event.angleDelta().y():
            self.zoom(1 if turn > 0 else -1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.scroll_to(len(self._chunked.text) if event.key() == Qt.Key.Key_End else 0)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if parts := list(self._typeset.positions(self.passage)) if self.passage else None:
            top = self.cursorRect(self._cursor(parts[0][0], parts[0][0])).top()
            bottom = self.cursorRect(self._cursor(parts[-1][1], parts[-1][1])).bottom()
            band = QRect(12, top - 4, self.viewport().width() - 24, bottom - top + 9)
            with QPainter(self.viewport()) as painter:
                if not self._is_excerpt:
                    painter.fillRect(band, theme.colour("passage"))
                band.setWidth(3)
                painter.fillRect(band, theme.colour("warning"))
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_margins()
        super().resizeEvent(event)
        if self._typeset.shown:
            self._hold(*self._anchor)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._set_again()

    def _set_margins(self) -> None:
        spare = max(self.width() - round(LINE_WIDTH * self._zoom), 0)
        self.setViewportMargins(spare // 2, 0, spare // 2, 0)

    def _set_again(self) -> None:
        if self._chunked.chunks:
            self._lay_out(self._anchor[0])
            self._hold(*self._anchor)

    def _lay_out(self, offset: int) -> None:
        """Lays out enough on each side to scroll on, however little room the text takes."""
        reach, is_enough = REACH, False
        while not is_enough:
            # Qt may resize the view while the text changes, when no old place is valid.
            self._typeset = Typeset(self.document(), self._chunked, range(0))
            self.clear()
            self.document().setDocumentMargin(theme.MARGIN)
            shown = self._chunked.around(offset, reach)
            self._typeset = Typeset(self.document(), self._chunked, shown, self._zoom)
            height = self.document().size().height()
            above = self._height_of(offset) + self.verticalScrollBar().value()
            wanted = 2 * self.viewport().height()
            is_enough = (shown.start == 0 or above > wanted) and (
                shown.stop == len(self._chunked.chunks) or height - above > wanted + wanted // 2
            )
            is_enough |= reach >= FARTHEST
            reach *= 2
        self._highlight()

    def _hold(self, offset: int, below_top: int) -> None:
        self._anchor = offset, below_top
        self.document().size()  # Finishes the layout, which sets the range of the scroll bar.
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self._height_of(offset) - below_top)
        self.moved.emit(offset)

    def _height_of(self, offset: int) -> int:
        position = self._typeset.position_of(offset)
        return self.cursorRect(self._cursor(position, position)).top()

    def _on_scrolled(self) -> None:
        bar, shown = self.verticalScrollBar(), self._typeset.shown
        top = self._typeset.offset_of(self.cursorForPosition(QPoint(theme.MARGIN, 4)).position())
        self._anchor = top, self._height_of(top)
        self.moved.emit(top)
        near_start = bar.value() < bar.pageStep() and shown.start > 0
        near_end = bar.maximum() - bar.value() < bar.pageStep()
        near_end &= shown.stop < len(self._chunked.chunks)
        if (near_start or near_end) and not bar.isSliderDown():
            self._lay_out(top)
            self._hold(*self._anchor)

    def _highlight(self) -> None:
        shown, chunks = self._typeset.shown, self._chunked.chunks
        if not shown:
            self.setExtraSelections([])
            return
        first = bisect_left(self._marks, (chunks[shown.start].start, 0))
        after = bisect_left(self._marks, (chunks[shown.stop - 1].end, 0))
        wanted = [(mark, "mark", "text") for mark in self._marks[first:after]]
        if self.passage and self._is_excerpt:
            wanted.insert(0, (self.passage, "passage" if self._marks else "mark", "text"))
        if self._current:
            wanted.append((self._current, "fill", "on_fill"))
        selections = []
        for span, behind, ink in wanted:
            for start, end in self._typeset.positions(span):
                selection = QTextEdit.ExtraSelection()
                selection.cursor = self._cursor(start, end)
                selection.format.setBackground(theme.colour(behind))
                selection.format.setForeground(theme.colour(ink))
                selections.append(selection)
        self.setExtraSelections(selections)

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor
