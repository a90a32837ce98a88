"""Draws a few lines of a document, with the words that matched marked."""

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption

from strongroom_core.base import Span
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.utf16 import utf16_length, utf16_prefix

SNIPPET_LINES = 2


def paint_snippet(painter: QPainter, area: QRect, text: str, marks: list[Span]) -> None:
    layout = _laid_out(text, area.width())
    if layout.lineCount() == SNIPPET_LINES:
        above = utf16_prefix(text, layout.lineAt(SNIPPET_LINES - 1).textStart())
        metrics = QFontMetrics(layout.font())
        text = above + metrics.elidedText(
            text[len(above) :], Qt.TextElideMode.ElideRight, area.width() - 1
        )
        layout = _laid_out(text, area.width())
    marked = QTextCharFormat()
    marked.setBackground(theme.colour("mark"))
    marked.setForeground(theme.colour("text"))
    ranges = []
    for start, end in marks:
        first, last = utf16_length(text[:start]), utf16_length(text[:end])
        ranges.append(QTextLayout.FormatRange())
        ranges[-1].start, ranges[-1].length, ranges[-1].format = first, last - first, marked
    painter.setPen(theme.colour("text"))
    layout.draw(painter, QPointF(area.topLeft()), ranges)


def _laid_out(text: str, width: int) -> QTextLayout:
    layout = QTextLayout(text, theme.font())
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    for number in range(SNIPPET_LINES):
        if (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            line.setPosition(QPointF(0, number * (QFontMetrics(layout.font()).height() + 3)))
    layout.endLayout()
    return layout
