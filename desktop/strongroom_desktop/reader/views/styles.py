"""How each kind of paragraph, run, table and box looks in the reader."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextDocument,
    QTextLength,
    QTextTableCellFormat,
    QTextTableFormat,
)

from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.theme import Colours

INDENT, PADDING = 24, 12
# For each kind: its type size, whether it is strong, the space above and below, and its leading.
_KINDS = {
    "paragraph": (1.05, False, 0, 10, 128),
    "heading1": (1.65, True, 20, 12, 100),
    "heading2": (1.35, True, 22, 10, 100),
    "heading3": (1.15, True, 16, 8, 100),
    "heading4": (1.05, True, 14, 6, 100),
    "code": (0.92, False, 14, 20, 112),
    "signature": (0.95, False, 20, 14, 112),
    "term": (1.05, True, 8, 4, 115),
    "caption": (0.9, False, 0, 6, 115),
    "rule": (0.4, False, 2, 8, 100),
    "cell": (1.0, False, 0, 0, 110),
}
# The colour behind each kind of box, and that of the bar at its side.
_BOXES = {
    "code": ("chrome", ""),
    "signature": ("info_soft", "accent"),
    "note": ("info_soft", "info"),
    "warning": ("warning_soft", "warning"),
    "quote": ("", "line"),
    "aside": ("chrome", "outline"),
    "header": ("chrome", ""),
}
_INKS = {
    "keyword": "keyword",
    "string": "success",
    "comment": "muted",
    "number": "warning",
    "name": "accent",
    "label": "muted",
    "muted": "muted",
}
_SCALES = {"large": 1.3, "largest": 1.75}
_Alignment = QTextCharFormat.VerticalAlignment


class Frame(NamedTuple):
    """A box round the paragraphs from one position in Qt's text to another."""

    first: int
    last: int
    look: str
    left: float
    right: float


class Styles:
    def __init__(self, zoom: float, colours: Colours) -> None:
        self.zoom, self._colours = zoom, colours
        self._characters: dict[tuple[str, str], QTextCharFormat] = {}

    def block(self, kind: str) -> QTextBlockFormat:
        _, _, above, below, leading = _KINDS[kind]
        block = QTextBlockFormat()
        block.setTopMargin(above * self.zoom)
        block.setBottomMargin(below * self.zoom)
        block.setLineHeight(leading, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        return block

    def characters(self, kind: str, style: str = "") -> QTextCharFormat:
        if (kind, style) not in self._characters:
            self._characters[kind, style] = self._made(kind, style.split())
        return self._characters[kind, style]

    def table(self, left: float, right: float) -> QTextTableFormat:
        table = QTextTableFormat()
        table.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        table.setBorder(0)
        table.setBorderCollapse(True)
        table.setCellPadding(5 * self.zoom)
        table.setLeftMargin(left)
        table.setRightMargin(right)
        table.setTopMargin(4)
        table.setBottomMargin(16)
        return table

    def cell(self, *, is_header: bool) -> QTextTableCellFormat:
        cell = QTextTableCellFormat()
        cell.setBottomBorder(1)
        cell.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
        cell.setBottomBorderBrush(QColor(self._colours.line))
        if is_header:
            cell.setBackground(QColor(self._colours.chrome))
        return cell

    def _made(self, kind: str, styles: list[str]) -> QTextCharFormat:
        size, is_strong, *_ = _KINDS[kind]
        made, font = QTextCharFormat(), theme.font(strong=is_strong or "bold" in styles)
        made.setFont(font)
        size *= max(_SCALES.get(each, 1) for each in ("", *styles))
        if kind in ("code", "signature") or "code" in styles:
            made.setFontFamilies([theme.code_family()])
            size *= 1 if kind in ("code", "signature") else 0.92
        made.setFontPointSize(font.pointSizeF() * size * self.zoom)
        made.setFontItalic("italic" in styles)
        made.setFontStrikeOut("struck" in styles)
        made.setFontUnderline("underlined" in styles)
        if "raised" in styles or "lowered" in styles:
            is_raised = "raised" in styles
            made.setVerticalAlignment(
                _Alignment.AlignSuperScript if is_raised else _Alignment.AlignSubScript
            )
        ink = next((_INKS[each] for each in reversed(styles) if each in _INKS), "")
        ink = "accent" if "link" in styles else ink or ("muted" if kind == "caption" else "text")
        made.setForeground(QColor(getattr(self._colours, ink)))
        if kind == "caption" and "title" in styles:
            made.setFontWeight(QFont.Weight.DemiBold)
        return made


@lru_cache(maxsize=8)
def styles_for(zoom: float, colours: Colours) -> Styles:
    return Styles(zoom, colours)


def paint_frames(
    painter: QPainter, document: QTextDocument, frames: list[Frame], area: QRectF, colours: Colours
) -> None:
    """Draws the boxes that reach into `area`, in the document's coordinates."""
    layout, margin = document.documentLayout(), document.documentMargin()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for first, last, look, left, right in sorted(frames, key=lambda frame: frame.left):
        top = layout.blockBoundingRect(document.findBlock(first)).top()
        bottom = layout.blockBoundingRect(document.findBlock(last)).bottom()
        width = document.size().width() - 2 * margin - left - right
        box = QRectF(margin + left, top - 7, width, bottom - top + 14)
        if not box.intersects(area):
            continue
        if look == "rule":
            painter.fillRect(QRectF(box.left(), round(box.center().y()), width, 1), colours.line)
            continue
        fill, bar = _BOXES[look]
        if fill:
            painter.setBrush(QColor(getattr(colours, fill)))
            painter.drawRoundedRect(box, 4, 4)
        if bar:
            painter.fillRect(QRectF(box.left(), box.top(), 3, box.height()), getattr(colours, bar))
    painter.restore()
