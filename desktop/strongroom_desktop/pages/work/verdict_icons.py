"""The sign that stands before a cell's value: the same as after a claim in an answer."""

from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from strongroom_core.base import Verdict
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.marks import STYLES

SIZE = 16


def verdict_icon(verdict: Verdict | None) -> QIcon:
    """Draws the verdict's sign. With no verdict it is blank, so that values stay in line."""
    if verdict is None:
        return _drawn("", "transparent", "transparent")
    glyph, ink, fill = STYLES[verdict]
    colours = theme.colours()
    return _drawn(glyph, getattr(colours, ink), getattr(colours, fill) if fill else "transparent")


@cache
def _drawn(glyph: str, ink: str, fill: str) -> QIcon:
    drawn, font = QIcon(), theme.font(strong=True)
    font.setPixelSize(SIZE - 4)
    for scale in (1, 2, 3):
        pixmap = QPixmap(SIZE * scale, SIZE * scale)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            area = QRectF(0, 0, SIZE, SIZE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(area, 4, 4)
            painter.setPen(QColor(ink))
            painter.setFont(font)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, glyph)
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            drawn.addPixmap(pixmap, mode)
    return drawn
