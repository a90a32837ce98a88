"""Rows and columns, written as nested calls that have the shape of what they lay out."""

from typing import TypeVar

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from strongroom_desktop.widgets.theme import GAP

STRETCH = None
# A number is that much empty space, and (item, n) takes n shares of the spare room.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
# All sides, (horizontal, vertical) or (left, top, right, bottom).
Margin = int | tuple[int, int] | tuple[int, int, int, int]
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, gap: int = GAP, margin: Margin = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, gap, margin)


def column(*items: Item, gap: int = GAP, margin: Margin = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margin)


def _filled(box: Box, items: tuple[Item, ...], gap: int, margin: Margin) -> Box:
    box.setSpacing(gap)
    sides = (margin,) if isinstance(margin, int) else margin
    box.setContentsMargins(*(sides * 4)[:4])
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part, share)
        else:
            box.addWidget(part, share)
    return box


def panel(layout: QLayout, look: str = "") -> QFrame:
    """A layout as one widget. "chrome" gives it the background of a side list."""
    frame = QFrame()
    frame.setProperty("panel", look)
    frame.setLayout(layout)
    return frame


class WrappingRow(QWidget):
    """Widgets side by side, which go on in the next line when there is no room."""

    def __init__(self, *items: QWidget) -> None:
        super().__init__()
        self._items = items
        for item in items:
            item.setParent(self)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def sizeHint(self) -> QSize:
        return QSize(0, max(item.sizeHint().height() for item in self._items))

    def heightForWidth(self, width: int) -> int:
        return self._places(width)[-1].bottom() + 1

    def resizeEvent(self, event: QResizeEvent) -> None:
        for item, place in zip(self._items, self._places(self.width()), strict=True):
            item.setGeometry(place)

    def _places(self, width: int) -> list[QRect]:
        places, x, y, height = [], 0, 0, self.sizeHint().height()
        for item in self._items:
            wanted = min(item.sizeHint().width(), width)
            if x + wanted > width:
                x, y = 0, y + height
            places.append(QRect(x, y, wanted, height))
            x += wanted
        return places


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("panel", "rule")
    line.setFixedHeight(1)
    return line


def centred(layout: QLayout, width: int) -> QHBoxLayout:
    """Keeps lines of text short enough to read, however wide the window is."""
    inner = panel(layout)
    inner.setMaximumWidth(width)
    return row(STRETCH, (inner, 1000), STRETCH, gap=0)


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content = panel(layout)
    content.setMinimumWidth(1)  # It cannot be scrolled sideways, so it has to give way.
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def reserve_scroll_bar(area: QAbstractScrollArea) -> None:
    """Keeps the bar's room while it is not needed, so that nothing shifts when it appears."""
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda least, most: bar.setEnabled(most > least))


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def holds_focus(widget: QWidget) -> bool:
    """Whether it or a part of it has the focus, even while another program is in front."""
    focused = widget.window().focusWidget()
    return focused is not None and widget.isAncestorOf(focused)


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet reads. Qt does not notice that by itself."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
