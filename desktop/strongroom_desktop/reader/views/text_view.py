"""A document as formatted text. Only the part near the view is laid out, so size does not count."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRect, QRectF, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar, QTextEdit, QToolTip

from strongroom_core.base import Span
from strongroom_desktop.reader.controls import zoomed
from strongroom_desktop.reader.layout_chunks import ChunkedText, Chunks
from strongroom_desktop.reader.views.pictures import Pictures
from strongroom_desktop.reader.views.styles import paint_frames, styles_for
from strongroom_desktop.reader.views.typesetting import Typeset
from strongroom_desktop.reader.views.view import ReaderMarks
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.labels import tip
from strongroom_desktop.widgets.markdown import InertBrowser

LINE_WIDTH = 780
# How much is laid out on each side of the offset in view, in the units of `LayoutChunk.cost`.
REACH, FARTHEST = 9000, 200_000
# A little of what comes before a passage stays in view.
BELOW_TOP = 64
BAR_WIDTH, BAR_STEPS = 12, 100_000
KEPT_IMAGES = 40
_IMAGE = QTextDocument.ResourceType.ImageResource.value


class TextView(InertBrowser):
    """Shows a rendition, or the stored text.

    `followed` gives a link, and whether a new tab is wanted. `turned` asks for another slide.
    Public methods take offsets in the stored text, and private ones in the text that is shown.
    """

    moved = Signal(int)
    selected = Signal(object)
    clicked = Signal(int)
    followed = Signal(str, bool)
    turned = Signal(int)

    def __init__(self, shell: Shell) -> None:
        super().__init__("Document text")
        self._shell = shell
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._chunks: Chunks = ChunkedText("", [])
        self._pictures = Pictures()
        self._images: dict[str, QImage] = {}
        # It holds from one document to the next, since text wraps and is never cropped.
        self._zoom = 1.0
        self._typeset = self._typeset_chunks(range(0))
        self._marks = ReaderMarks()
        self._selection: Span | None = None
        # What to keep in view when the width changes, and how far below the top.
        self._anchor = 0, 0
        self._scroll_timer = QTimer(self, singleShot=True, interval=0)
        self._scroll_timer.timeout.connect(self._on_scrolled)
        self._resize_timer = QTimer(self, singleShot=True, interval=150)
        self._resize_timer.timeout.connect(self._lay_out_again)
        self.verticalScrollBar().actionTriggered.connect(lambda: self._scroll_timer.start())
        # Qt's own bar knows only the part that is laid out.
        self.bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.bar.actionTriggered.connect(self._on_bar)
        self.anchorClicked.connect(self._follow)

    @property
    def page(self) -> int | None:
        """The slide in view, where only one is shown at a time."""
        return self._chunks.page_at(self._anchor[0]) if self._chunks.is_paged else None

    def show_document(self, chunks: Chunks, pictures: Pictures | None = None) -> None:
        """Sets the document. Nothing is laid out until `scroll_to` is called."""
        self._chunks, self._pictures, self._images = chunks, pictures or Pictures(), {}
        self._marks, self._selection = ReaderMarks(), None
        self._typeset = self._typeset_chunks(range(0))

    def show_marks(self, marks: ReaderMarks) -> None:
        self._marks = marks
        self._set_extra_selections()
        self.viewport().update()

    def scroll_to(self, offset: int) -> None:
        self.scroll_to_shown(self._chunks.shown_offset(offset) if offset else 0)

    def scroll_to_shown(self, offset: int, below_top: int = BELOW_TOP) -> None:
        self._lay_out(offset)
        self._anchor_at(offset, below_top)

    def bring_into_view(self, offset: int) -> None:
        offset = self._chunks.shown_offset(offset)
        if self._chunks.index_at(offset) not in self._typeset.shown:
            self._lay_out(offset)
        elif 0 <= self._y_of(offset) < self.viewport().height() - 48:
            return
        self._anchor_at(offset, self.viewport().height() // 3)
        self._scroll_timer.start()

    def select(self, span: Span | None) -> None:
        self._selection = span
        if parts := list(self._positions([span] if span else [])):
            cursor = self._cursor(min(parts)[0], max(parts)[1])
        else:
            cursor = self.cursorForPosition(QPoint(theme.MARGIN, theme.MARGIN))
        scrolled = self.verticalScrollBar().value()
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    def selection_area(self) -> QRect:
        cursor = self.textCursor()
        ends = (cursor.selectionStart(), cursor.selectionEnd())
        first, last = (self.cursorRect(self._cursor(each)) for each in ends)
        return first.united(last).translated(self.viewport().pos())

    def zoom(self, steps: int) -> None:
        self._zoom = zoomed(self._zoom, steps)
        self._set_margins()
        self._lay_out_again()

    def loadResource(self, type: int, name: QUrl | str) -> QImage:  # type: ignore[override]
        # Never a null image, for then Qt would look for a file of that name.
        waiting = QImage(1, 1, QImage.Format.Format_RGB32)
        waiting.fill(theme.colour("chrome"))
        return self._images.get(QUrl(name).toString(), waiting)

    def createMimeDataFromSelection(self) -> QMimeData:
        """Copies plain text, since Qt's HTML would have the theme's colours."""
        data = QMimeData()
        data.setText(self.textCursor().selection().toPlainText().replace("\ufffc", ""))
        return data

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        elif turn := event.angleDelta().y():
            self.zoom(1 if turn > 0 else -1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, bar = Qt.Key, self.verticalScrollBar()
        step = {keys.Key_PageUp: -1, keys.Key_PageDown: 1}.get(keys(event.key()), 0)
        if event.key() in (keys.Key_Home, keys.Key_End):
            self.scroll_to_shown(self._chunks.length if event.key() == keys.Key_End else 0)
        elif step and self._chunks.is_paged and bar.value() == (bar.maximum() if step > 0 else 0):
            self.turned.emit(step)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        link = self.anchorAt(event.position().toPoint())
        if link and event.button() == Qt.MouseButton.MiddleButton:
            self.followed.emit(self._typeset.links[link], True)
            return
        super().mouseReleaseEvent(event)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        cursor, offset_of = self.textCursor(), self._typeset.offset_of
        start, end = offset_of(cursor.selectionStart()), offset_of(cursor.selectionEnd())
        if end > start:
            self._selection = self._chunks.stored_span((start, end))
            self.selected.emit(self._selection)
        elif not link:
            self.clicked.emit(self._chunks.stored_offset(start))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            link = self._typeset.links.get(self.anchorAt(event.pos()), "")
            said = link or self.cursorForPosition(event.pos()).charFormat().toolTip()
            QToolTip.showText(event.globalPos(), tip(said[:500]), self.viewport())
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        scrolled = QPoint(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        with QPainter(self.viewport()) as painter:
            if parts := list(self._positions(filter(None, [self._marks.passage]))):
                top = self.cursorRect(self._cursor(min(parts)[0])).top()
                bottom = self.cursorRect(self._cursor(max(parts)[1])).bottom()
                band = QRect(10, top - 8, self.viewport().width() - 20, bottom - top + 16)
                if not self._marks.is_excerpt:
                    painter.fillRect(band, theme.colour("passage"))
                band.setWidth(3)
                painter.fillRect(band, theme.colour("warning"))
            painter.translate(-scrolled)
            area = QRectF(event.rect().translated(scrolled))
            paint_frames(painter, self.document(), self._typeset.frames, area, theme.colours())
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_margins()
        super().resizeEvent(event)
        if self._typeset.shown:
            self._anchor_at(*self._anchor)
            if self._typeset.pictures:
                self._resize_timer.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._lay_out_again()

    def _set_margins(self) -> None:
        spare = max(self.width() - BAR_WIDTH - round(LINE_WIDTH * self._zoom), 0)
        self.setViewportMargins(spare // 2, 0, spare // 2 + BAR_WIDTH, 0)
        self.bar.setGeometry(self.width() - BAR_WIDTH, 0, BAR_WIDTH, self.height())

    def _lay_out_again(self) -> None:
        if self._typeset.shown:
            self.scroll_to_shown(*self._anchor)

    def _typeset_chunks(self, shown: range) -> Typeset:
        document, styles = self.document(), styles_for(self._zoom, theme.colours())
        # Qt may resize the view while the text changes, when no old place is valid.
        self._typeset = Typeset(document, self._chunks, range(0), styles)
        self.clear()
        document.setDocumentMargin(theme.MARGIN)
        room = self.viewport().width() - 2 * theme.MARGIN - 2
        return Typeset(document, self._chunks, shown, styles, self._pictures, room)

    def _lay_out(self, offset: int) -> None:
        """Lays out enough on each side to scroll on, however little room the text takes."""
        reach, is_enough = REACH, False
        while not is_enough:
            shown, limits = self._chunks.around(offset, reach), self._chunks.limits(offset)
            self._typeset = self._typeset_chunks(shown)
            height = self.document().size().height()
            above = self._y_of(offset) + self.verticalScrollBar().value()
            screen = self.viewport().height()
            is_enough = reach >= FARTHEST or (
                (shown.start == limits.start or above > 1.4 * screen)
                and (shown.stop == limits.stop or height - above > 2.2 * screen)
            )
            reach *= 2
        self._set_extra_selections()
        if self._selection:
            self.select(self._selection)
        if self._typeset.pictures:
            self._shell.run(self._load_pictures(), owner=self, key="pictures")

    async def _load_pictures(self) -> None:
        wanted, ratio = self._typeset.pictures, self.devicePixelRatioF()
        if len(self._images) > KEPT_IMAGES:
            self._images = {name: self._images[name] for name in self._images.keys() & wanted}
        pictures, images = self._pictures, self._images
        for name, (index, frame, size) in wanted.items():
            if name not in images:
                images[name] = await self._shell.call(pictures.image, index, frame, size * ratio)
                if images is self._images:
                    self.document().addResource(_IMAGE, QUrl(name), images[name])
                    self.viewport().update()

    def _anchor_at(self, offset: int, below_top: int) -> None:
        """Scrolls the offset to this far below the top, and keeps it there on a resize."""
        self._anchor = offset, below_top
        self.document().size()  # Finishes the layout, which sets the range of the scroll bar.
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self._y_of(offset) - below_top)
        self._report_position(offset)

    def _y_of(self, offset: int) -> int:
        return self.cursorRect(self._cursor(self._typeset.position_of(offset))).top()

    def _offset_at(self, height: int) -> int:
        position = self.cursorForPosition(QPoint(theme.MARGIN, height)).position()
        return self._typeset.offset_of(position)

    def _on_scrolled(self) -> None:
        bar, shown, top = self.verticalScrollBar(), self._typeset.shown, self._offset_at(4)
        if not shown:
            return
        self._anchor = top, self._y_of(top)
        limits = self._chunks.limits(top)
        near_start = bar.value() < bar.pageStep() and shown.start > limits.start
        near_end = bar.maximum() - bar.value() < bar.pageStep() and shown.stop < limits.stop
        is_selecting = QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton
        if (near_start or near_end) and not (is_selecting and self.viewport().underMouse()):
            self.scroll_to_shown(*self._anchor)
        self._report_position(self._offset_at(BELOW_TOP + 4) if bar.value() else top)

    def _report_position(self, offset: int) -> None:
        """Moves the scroll bar to the offset, and emits `moved`."""
        own, bar, shown = self.verticalScrollBar(), self.bar, self._typeset.shown
        if shown == self._chunks.limits(offset):
            most, step, value = own.maximum(), own.pageStep(), own.value()
        else:
            top, length = self._offset_at(4), max(self._chunks.length, 1)
            is_at_end = shown.stop == len(self._chunks.chunks) and own.value() == own.maximum()
            most, value = BAR_STEPS, BAR_STEPS if is_at_end else BAR_STEPS * top // length
            step = BAR_STEPS * (self._offset_at(self.height()) - top) // length
        if not bar.isSliderDown():
            bar.setRange(0, most)
            bar.setPageStep(max(step, 1))
            bar.setValue(value)
            bar.setEnabled(most > 0)
        self.moved.emit(self._chunks.stored_offset(offset) if offset else 0)

    def _on_bar(self, action: int) -> None:
        own, position = self.verticalScrollBar(), self.bar.sliderPosition()
        if action != QScrollBar.SliderAction.SliderMove.value:
            own.triggerAction(QScrollBar.SliderAction(action))
        elif self.bar.maximum() == BAR_STEPS:
            self.scroll_to_shown(self._chunks.length * position // BAR_STEPS, theme.MARGIN)
        else:
            own.setValue(position)
            self._scroll_timer.start()

    def _follow(self, name: QUrl) -> None:
        is_held = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        if link := self._typeset.links.get(name.toString()):
            self.followed.emit(link, bool(is_held))

    def _positions(self, spans: Iterable[Span]) -> Iterator[Span]:
        parts = (part for span in spans for part in self._chunks.shown_spans(span))
        return (each for part in parts for each in self._typeset.positions(part))

    def _set_extra_selections(self) -> None:
        marks, selections = self._marks, []
        passage = [marks.passage] if marks.passage else []
        is_bare = marks.is_excerpt and not marks.matches
        first, after = self._chunks.stored_range(self._typeset.shown)
        near = marks.matches[
            bisect_left(marks.matches, (first, 0)) : bisect_left(marks.matches, (after, 0))
        ]
        for spans, behind, ink in (
            (passage if marks.is_excerpt else [], "mark" if is_bare else "passage", ""),
            (marks.highlights, "highlight", ""),
            (near, "mark", "text"),
            ([marks.current] if marks.current else [], "fill", "on_fill"),
        ):
            for start, end in self._positions(spans):
                selection = QTextEdit.ExtraSelection()
                selection.cursor = self._cursor(start, end)
                selection.format.setBackground(theme.colour(behind))
                if ink:
                    selection.format.setForeground(theme.colour(ink))
                selections.append(selection)
        self.setExtraSelections(selections)
