"""One page of a PDF as it looks on paper, with marks, links and text that can be selected."""

import asyncio
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from strongroom_core.base import OffsetMap, Span
from strongroom_desktop.reader.controls import zoomed
from strongroom_desktop.reader.layout_chunks import ChunkedText
from strongroom_desktop.reader.views.view import ReaderMarks
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.labels import tip
from strongroom_desktop.widgets.layout import reserve_scroll_bar

if TYPE_CHECKING:
    from strongroom_core.library import PageImage, StoredDocument

WIDEST_FIT = 1100
EDGE = theme.GAP
# Pixels to a point at which small print can be read. Blank margins give way until it is reached.
READABLE_SCALE = 1.6
WHEEL_TO_TURN = 240
_WORD = re.compile(r"\w+(?:[.,'’]\w+)*")


class _DrawnPage(NamedTuple):
    """A rendered page. `offsets` maps its part of the stored text, `span`, to its printed text."""

    number: int
    image: QImage
    printed: "PageImage"
    span: Span
    offsets: OffsetMap

    def boxes(self, spans: Iterable[Span | None]) -> list[QRectF]:
        start = self.span[0]
        own = ((max(span[0] - start, 0), span[1] - start) for span in spans if span)
        shown = (part for span in own if span[1] > 0 for part in self.offsets.shown(span))
        return [QRectF(*box) for box in self.printed.lines(shown)]

    def stored(self, first: int, last: int) -> Span | None:
        span = self.offsets.stored((min(first, last), max(first, last)))
        return span and (span[0] + self.span[0], span[1] + self.span[0])


class _Paper(QWidget):
    """Draws the page and its marks, which are boxes in the pixels of `image`."""

    mouse_event = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.passage: Sequence[QRectF] = ()
        self.passage_ink = theme.PAGE_PASSAGE
        self.highlights: Sequence[QRectF] = ()
        self.marks: Sequence[QRectF] = ()
        self.current: Sequence[QRectF] = ()
        self.selection: Sequence[QRectF] = ()
        self.setMouseTracking(True)

    def scale(self) -> float:
        return (self.width() - 2 * EDGE) / max(self.image.width(), 1)

    def fit(self, width: int) -> None:
        height = round(width * self.image.height() / max(self.image.width(), 1))
        self.resize(QSize(width + 2 * EDGE, height + 2 * EDGE))
        self.update()

    def on_image(self, point: QPointF) -> QPointF:
        return (point - QPointF(EDGE, EDGE)) / self.scale()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent | QHelpEvent):
            self.mouse_event.emit(event)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        with QPainter(self) as painter:
            painter.setPen(theme.colour("line"))
            painter.drawRect(self.rect().adjusted(EDGE - 1, EDGE - 1, -EDGE, -EDGE))
            painter.translate(EDGE, EDGE)
            painter.scale(self.scale(), self.scale())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(0, 0, self.image)
            painter.setClipRect(self.image.rect())
            modes = QPainter.CompositionMode
            for boxes, ink in (
                (self.passage, self.passage_ink),
                (self.marks, theme.PAGE_MARK),
                (self.highlights, theme.PAGE_HIGHLIGHT),
                (self.selection, theme.PAGE_SELECTION),
            ):
                for box in (each.adjusted(-1, -1, 1, 1) for each in boxes):
                    # On clean paper, since two inks together are mud.
                    painter.setCompositionMode(modes.CompositionMode_SourceOver)
                    painter.drawImage(box, self.image, box)
                    painter.setCompositionMode(modes.CompositionMode_Darken)
                    painter.fillRect(box, QColor(ink))
            painter.setPen(QColor(theme.LIGHT.fill))
            for box in self.current:
                painter.drawRect(box.adjusted(-2, -2, 2, 2))


class PageView(QScrollArea):
    """Shows one page of a PDF.

    `turned` asks for the page before (-1) or after (1). `failed` says why none was drawn,
    and `refused` why nothing can be selected.
    """

    moved = Signal(int)
    selected = Signal(object)
    clicked = Signal(int)
    followed = Signal(str, bool)
    turned = Signal(int)
    failed = Signal(str)
    refused = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.setAccessibleName("Document page")
        self.setProperty("panel", "chrome")
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        reserve_scroll_bar(self)
        self.paper = _Paper()
        self.paper.mouse_event.connect(self._on_mouse_event)
        self.setWidget(self.paper)
        self.paper.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self.page = 0
        self._document: StoredDocument | None = None
        self._chunked = ChunkedText("", [])
        self._drawn: _DrawnPage | None = None
        self._marks = ReaderMarks()
        self._selection: Span | None = None
        self._zoom = 1.0
        # What to scroll to once the page is drawn: an offset, or its top or foot.
        self._target: int | str | None = None
        self._drawing: asyncio.Task[None] | None = None
        self._overscroll = 0
        self._pressed: int | None = None
        self._resize_timer = QTimer(self, singleShot=True, interval=120)
        self._resize_timer.timeout.connect(self._redraw)

    def show_document(self, document: "StoredDocument | None", chunked: ChunkedText) -> None:
        if not (document and self._document and document.path == self._document.path):
            self.paper.image, self._zoom = QImage(), 1.0
        self._document, self._chunked, self._drawn, self.page = document, chunked, None, 0
        self._selection = None
        self.show_marks(ReaderMarks())

    def turn_to(self, page: int, *, at_end: bool = False) -> None:
        self._go(page, "foot" if at_end else "top")

    def scroll_to(self, offset: int) -> None:
        self._go(self._chunked.page_at(offset) or 1, offset)

    def bring_into_view(self, offset: int) -> None:
        drawn, bar = self._drawn, self.verticalScrollBar()
        if drawn and drawn.number == self.page == self._chunked.page_at(offset):
            seen = QRectF(self.viewport().rect()).translated(-self.paper.pos())
            if self._target is None and bar.isVisible() and seen.contains(self._area_at(offset)):
                return
        self.scroll_to(offset)

    def show_marks(self, marks: ReaderMarks) -> None:
        self._marks, paper = marks, self.paper
        boxes = self._drawn.boxes if self._drawn else lambda spans: []
        edges = self._drawn.span if self._drawn else (0, 0)
        first, after = (bisect_left(marks.matches, (edge, 0)) for edge in edges)
        paper.passage, paper.current = boxes([marks.passage]), boxes([marks.current])
        paper.passage_ink = theme.PAGE_MARK if marks.is_excerpt else theme.PAGE_PASSAGE
        paper.marks, paper.highlights = boxes(marks.matches[first:after]), boxes(marks.highlights)
        self.select(self._selection)

    def select(self, span: Span | None) -> None:
        self._selection = span
        self.paper.selection = self._drawn.boxes([span]) if self._drawn else ()
        self.paper.update()

    def selection_area(self) -> QRect:
        area = QRectF()
        for box in self.paper.selection:
            area |= self._on_paper(box)
        return area.toRect().translated(self.paper.pos())

    def zoom(self, steps: int) -> None:
        """Zooms in or out. Zero steps goes back to the width of the reader."""
        self._zoom = zoomed(self._zoom, steps)
        self._refit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        step = {keys.Key_PageUp: -1, keys.Key_PageDown: 1}.get(keys(event.key()), 0)
        if step and self._is_at_edge(step):
            self.turned.emit(step)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta().y()
        step = 1 if turn < 0 else -1
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(-step)
        elif turn and self._is_at_edge(step):
            # It takes a little push, so that reaching the foot of a page does not lose it.
            self._overscroll += abs(turn)
            if self._overscroll >= WHEEL_TO_TURN and self._target is None:
                self._overscroll = 0
                self.turned.emit(step)
        else:
            self._overscroll = 0
            super().wheelEvent(event)

    def _on_mouse_event(self, event: QMouseEvent | QHelpEvent) -> None:
        if isinstance(event, QHelpEvent):
            link = self._link_at(self.paper.on_image(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), tip(link.replace("#page=", "Page ")), self)
        elif self._drawn:
            self._on_mouse(event, self._drawn)

    def _on_mouse(self, event: QMouseEvent, drawn: _DrawnPage) -> None:
        point, kind = self.paper.on_image(event.position()), event.type()
        link, shapes = self._link_at(point), Qt.CursorShape
        self.paper.setCursor(shapes.PointingHandCursor if link else shapes.IBeamCursor)
        if not (event.button() | event.buttons()) & Qt.MouseButton.LeftButton:
            return
        offset = drawn.printed.offset_at(point.x(), point.y())
        if kind == QEvent.Type.MouseButtonPress:
            self._pressed = offset
            self.setFocus()
        elif kind == QEvent.Type.MouseButtonDblClick:
            words = (each.span() for each in _WORD.finditer(drawn.printed.text))
            word = next((span for span in words if span[0] <= offset <= span[1]), (0, 0))
            self._pressed = None
            self.selected.emit(drawn.stored(*word))
        elif self._pressed is not None and kind == QEvent.Type.MouseMove:
            self.select(drawn.stored(self._pressed, offset))
            self.ensureVisible(*event.position().toPoint().toTuple(), 0, 0)
        elif self._pressed is not None:
            pressed, self._pressed = self._pressed, None
            if pressed != offset:
                self.selected.emit(drawn.stored(pressed, offset))
            elif link:
                self.followed.emit(
                    link, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
                )
            elif drawn.printed.text.strip():
                self.clicked.emit(drawn.span[0] + drawn.offsets.stored_offset(offset))
            else:
                self.refused.emit("This page is a picture, so its words cannot be selected on it.")

    def _link_at(self, point: QPointF) -> str:
        links = self._drawn.printed.links if self._drawn else ()
        return next((link.address for link in links if QRectF(*link.box).contains(point)), "")

    def _is_at_edge(self, step: int) -> bool:
        bar = self.verticalScrollBar()
        return bar.value() == (bar.maximum() if step > 0 else 0)

    def _width(self) -> int:
        fitting = min(max(self.viewport().width() - 2 * EDGE, 100), WIDEST_FIT)
        return round(fitting * self._zoom)

    def _refit(self) -> None:
        bar = self.verticalScrollBar()
        middle = bar.value() + bar.pageStep() / 2
        share = middle / max(self.paper.height(), 1) if bar.value() else 0
        self.paper.fit(self._width())
        bar.setValue(round(share * self.paper.height() - bar.pageStep() / 2))
        self._resize_timer.start()

    def _go(self, page: int, target: int | str) -> None:
        self.page, self._target = page, target
        self.moved.emit(target if isinstance(target, int) else self._chunked.span_of_page(page)[0])
        if self._drawn and self._drawn.number == page:
            self._scroll_to_target()
        else:
            self._redraw()

    def _redraw(self) -> None:
        if self._drawing is None or self._drawing.done():
            self._drawing = self._shell.run(self._draw(), owner=self, on_error=self.failed.emit)

    async def _draw(self) -> None:
        """Draws the latest page that was asked for, one at a time."""
        done = None
        while (document := self._document) and self.page:
            wanted = id(document), self.page, self._width()
            if wanted == done:
                return
            done, ratio = wanted, self.devicePixelRatioF()
            span = self._chunked.span_of_page(self.page)
            drawn = await self._shell.call(self._render, document, self.page, span, done[2], ratio)
            if document is self._document and drawn.number == self.page:
                self._drawn, self.paper.image = drawn, drawn.image
                self.paper.fit(self._width())
                self.show_marks(self._marks)
                self._scroll_to_target()

    def _render(
        self, document: "StoredDocument", number: int, span: Span, width: int, ratio: float
    ) -> _DrawnPage:
        display = self._shell.runtime.display
        page = display.page(document, number, round(width * ratio), READABLE_SCALE * ratio)
        shape = (page.width, page.height, page.stride, QImage.Format.Format_RGB888)
        image = QImage(page.pixels, *shape).convertToFormat(QImage.Format.Format_RGB32)
        return _DrawnPage(
            number, image, page, span, OffsetMap(document.text[slice(*span)], page.text)
        )

    def _on_paper(self, box: QRectF) -> QRectF:
        scale = self.paper.scale()
        return QRectF(box.topLeft() * scale + QPointF(EDGE, EDGE), box.size() * scale)

    def _area_at(self, offset: int) -> QRectF:
        boxes = self._drawn.boxes([(offset, offset + 12)]) if self._drawn else []
        return self._on_paper(boxes[0]) if boxes else QRectF()

    def _scroll_to_target(self) -> None:
        target, self._target = self._target, None
        bar, across = self.verticalScrollBar(), self.horizontalScrollBar()
        if isinstance(target, int) and target:
            area = self._area_at(target)
            bar.setValue(round(area.top()) - bar.pageStep() // 4)
            across.setValue(round(area.center().x()) - across.pageStep() // 2)
        elif target is not None:
            bar.setValue(bar.maximum() if target == "foot" else 0)
