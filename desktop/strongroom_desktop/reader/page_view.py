"""One page of a PDF as it looks on paper, with the passage and the matches highlighted."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollArea, QWidget

from strongroom_desktop.reader.controls import zoomed
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.layout import reserve_scroll_bar

if TYPE_CHECKING:
    from strongroom_core.library import PageBox

WIDEST_FIT = 1000
EDGE = theme.WIDE
# Most pages are about this wide, in points. One that is not is drawn again at the right scale.
USUAL_WIDTH = 600.0
WHEEL_TO_TURN = 240


class PageRequest(NamedTuple):
    """A page to draw.

    Words that begin with one of `terms` are marked, or else `typed` just as it stands. `match`
    counts among the page's matches. `at_end` starts at the foot of the page. Where `passage` is an
    excerpt, `repeat` says how often its words stand earlier on the page.
    """

    path: str
    page: int
    passage: str = ""
    terms: tuple[str, ...] = ()
    typed: str = ""
    match: int | None = None
    at_end: bool = False
    repeat: int | None = None


class _Picture(NamedTuple):
    image: QImage
    passage: list["PageBox"]
    matches: list[list["PageBox"]]


def _by_line(boxes: list["PageBox"]) -> list[QRectF]:
    """Joins the boxes of each line, which differ in height wherever the type changes."""
    lines: list[QRectF] = []
    for box in (QRectF(*each) for each in boxes):
        last = lines[-1] if lines else None
        if last and last.top() <= box.center().y() <= last.bottom() and last.left() < box.left():
            lines[-1] = last.united(box)
        else:
            lines.append(box)
    return lines


class _Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.passage: Sequence[QRectF] = ()
        self.passage_ink = theme.PAGE_PASSAGE
        self.marks: Sequence[QRectF] = ()
        self.current: Sequence[QRectF] = ()

    def scale(self) -> float:
        return (self.width() - 2 * EDGE) / max(self.image.width(), 1)

    def fit(self, width: int) -> None:
        height = round(width * self.image.height() / max(self.image.width(), 1))
        self.resize(QSize(width + 2 * EDGE, height + 2 * EDGE))
        self.update()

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
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Darken)
            for boxes, ink in ((self.passage, self.passage_ink), (self.marks, theme.PAGE_MARK)):
                for box in boxes:
                    painter.fillRect(box.adjusted(-1, -2, 1, 2), QColor(ink))
            painter.setPen(QColor(theme.LIGHT.fill))
            for box in self.current:
                painter.drawRect(box.adjusted(-2, -3, 2, 3))


class PageView(QScrollArea):
    """Shows one page of a PDF.

    `turned` asks for the page before (-1) or after (1). `failed` says why none was drawn.
    """

    turned = Signal(int)
    failed = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.setAccessibleName("Document page")
        self.setProperty("panel", "chrome")
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        reserve_scroll_bar(self)
        self.sheet = _Sheet()
        self.setWidget(self.sheet)
        self.sheet.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self._zoom = 1.0
        self._points_wide = USUAL_WIDTH
        self._request: PageRequest | None = None
        self._placed = False
        self._drawing: asyncio.Task[None] | None = None
        self._pushed = 0
        self._resized = QTimer(self, singleShot=True, interval=120)
        self._resized.timeout.connect(self._redraw)

    def show_page(self, request: PageRequest | None, *, keep_place: bool = False) -> None:
        earlier = self._request
        if keep_place and request and earlier:
            request = request._replace(at_end=earlier.at_end)
            if request == earlier:
                return
        if request is None or earlier is None or request.path != earlier.path:
            self.sheet.image, self.sheet.passage, self.sheet.marks = QImage(), (), ()
            self.sheet.current, self._zoom = (), 1.0
            self.sheet.update()
        self._request = request
        self._placed &= keep_place
        self._redraw()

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
            self._pushed += abs(turn)
            if self._pushed >= WHEEL_TO_TURN and self._placed:
                self._pushed = 0
                self.turned.emit(step)
        else:
            self._pushed = 0
            super().wheelEvent(event)

    def _is_at_edge(self, step: int) -> bool:
        bar = self.verticalScrollBar()
        return bar.value() == (bar.maximum() if step > 0 else 0)

    def _width(self) -> int:
        fitting = min(max(self.viewport().width() - 2 * EDGE, 100), WIDEST_FIT)
        return round(fitting * self._zoom)

    def _refit(self) -> None:
        bar = self.verticalScrollBar()
        middle = bar.value() + bar.pageStep() / 2
        share = middle / max(self.sheet.height(), 1) if bar.value() else 0
        self.sheet.fit(self._width())
        bar.setValue(round(share * self.sheet.height() - bar.pageStep() / 2))
        self._resized.start()

    def _redraw(self) -> None:
        if self._drawing is None or self._drawing.done():
            self._drawing = self._shell.run(self._draw(), owner=self, on_error=self.failed.emit)

    async def _draw(self) -> None:
        """Draws the latest page that was asked for, one at a time."""
        drawn = None
        while (request := self._request) and drawn != (wanted := (request, self._width())):
            drawn = wanted
            pixels = self._width() * self.devicePixelRatioF()
            picture = await self._shell.call(self._renderer(request, pixels))
            if request == self._request:
                self._show(request, picture)

    def _renderer(self, request: PageRequest, pixels: float) -> Callable[[], _Picture]:
        def render() -> _Picture:
            for _ in range(2):
                scale = pixels / self._points_wide
                page = self._shell.runtime.previews.page(
                    request.path, request.page, scale, request.passage, request.terms
                )
                self._points_wide = page.width / scale
                if abs(page.width - pixels) < 2:
                    break
            shape = (page.width, page.height, page.stride, QImage.Format.Format_RGB888)
            image = QImage(page.pixels, *shape).convertToFormat(QImage.Format.Format_RGB32)

            def find(words: str) -> list[list["PageBox"]]:
                size = page.width, page.height
                return self._shell.page_finder.find(request.path, request.page, size, words)

            boxes = page.boxes
            if request.repeat:
                boxes = next(iter(find(request.passage)[request.repeat :]), boxes)
            matches = find(request.typed) if request.typed else [[box] for box in page.term_boxes]
            return _Picture(image, boxes, matches)

        return render

    def _show(self, request: PageRequest, picture: _Picture) -> None:
        sheet, matches = self.sheet, picture.matches
        sheet.image = picture.image
        sheet.passage = _by_line(picture.passage)
        sheet.passage_ink = theme.PAGE_PASSAGE if request.repeat is None else theme.PAGE_MARK
        sheet.marks = [QRectF(*box) for boxes in matches for box in boxes]
        sheet.current = ()
        if request.match is not None and matches:
            sheet.current = [QRectF(*box) for box in matches[min(request.match, len(matches) - 1)]]
        sheet.fit(self._width())
        if not self._placed:
            self._placed = True
            bar = self.verticalScrollBar()
            if target := next(iter(sheet.current or sheet.passage), None):
                bar.setValue(round(target.top() * sheet.scale()) - bar.pageStep() // 4)
                across = self.horizontalScrollBar()
                across.setValue(round(target.center().x() * sheet.scale()) - across.pageStep() // 2)
            else:
                bar.setValue(bar.maximum() if request.at_end else 0)
