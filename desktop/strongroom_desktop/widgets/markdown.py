"""Shows Markdown from a model or a user as formatting only. Nothing that it names is loaded."""

import math
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import (
    QByteArray,
    QEvent,
    QMimeData,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    QUrl,
    Signal,
)
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QTextBrowser, QToolTip

from strongroom_core.base import Claim, Passage, tally
from strongroom_core.work import inert_parser
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.marks import (
    STYLES,
    TIP_WIDTH,
    Mark,
    MarkedText,
    MarkLook,
    evidence_passage,
    explain,
)

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MARK_SCALE = 0.86
# In a table, marks are only roughly in order from top to bottom.
MARKS_BEYOND_VIEW = 30
TIP_MILLISECONDS = 120_000


class InertBrowser(QTextBrowser):
    """Rich text that can load no image or style sheet, and follows no link by itself."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("look", "bare")
        self.setOpenLinks(False)
        self.document().setUndoRedoEnabled(False)
        self.document().setDefaultFont(theme.font("reading"))

    def loadResource(self, type: int, name: QUrl | str) -> QByteArray:
        # Not None, for then Qt would look for the file itself.
        return QByteArray(b" ")

    def _cursor(self, start: int, end: int | None = None) -> QTextCursor:
        """Returns a cursor at `start`, which selects up to `end` if that is given."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(start if end is None else end, QTextCursor.MoveMode.KeepAnchor)
        return cursor


def text_styles() -> str:
    c, size = theme.colours(), theme.font("reading").pointSizeF()
    inks = (f"a.{look} {{ color: {getattr(c, style.ink)}; }}" for look, style in STYLES.items())
    return f"""
        body {{ font-size: {size:.1f}pt; }}
        p {{ margin: 0 0 9px 0; line-height: 130%; }}
        ul, ol {{ margin: 0 0 9px 0; }}
        li {{ margin-bottom: 3px; line-height: 130%; }}
        .h1, .h2, .h3 {{ font-weight: 600; margin: 14px 0 6px 0; line-height: 110%; }}
        .h1 {{ font-size: {size * 1.45:.1f}pt; }}
        .h2 {{ font-size: {size * 1.2:.1f}pt; }}
        pre, code {{ font-family: '{theme.code_family()}'; font-size: {size * 0.92:.1f}pt; }}
        pre {{ white-space: pre-wrap; margin: 0; }}
        blockquote {{ color: {c.muted}; margin: 0 0 9px 16px; }}
        table {{ border-collapse: collapse; margin: 8px 0 8px 0; }}
        td, th {{ border: 1px solid {c.line}; padding: 4px 8px; text-align: left; }}
        td.code {{ background-color: {c.chrome}; padding: 8px 10px; }}
        th {{ font-weight: 600; background-color: {c.chrome}; }}
        a {{ text-decoration: none; font-weight: 600; font-style: normal; }}
        a {{ font-size: {_mark_font().pointSizeF():.1f}pt; }}
        .of-contradicted {{ background-color: {c.error_soft}; }}
        .of-contradicted {{ text-decoration: underline; text-decoration-color: {c.error}; }}
        {" ".join(inks)}
    """


def _mark_font() -> QFont:
    font = theme.font("reading", strong=True)
    font.setPointSizeF(round(font.pointSizeF() * MARK_SCALE, 1))
    return font


def _render_heading(_: Any, tokens: Sequence["Token"], at: int, *__: Any) -> str:
    # Qt gives real heading tags fixed sizes, whatever the style sheet says.
    token = tokens[at]
    return f'<p class="{min(token.tag, "h3")}">' if token.nesting > 0 else "</p>"


@cache
def _parser() -> "MarkdownIt":
    parser = inert_parser()
    parser.add_render_rule("heading_open", _render_heading)
    parser.add_render_rule("heading_close", _render_heading)
    return parser


def to_html(markdown: str) -> str:
    body: str = _parser().render(markdown)
    # Qt pads only table cells.
    body = body.replace("<pre>", '<table width="100%"><tr><td class="code"><pre>')
    body = body.replace('style="text-align:right"', 'align="right" style="text-align:right"')
    return re.sub("\n?</code></pre>", "</code></pre></td></tr></table>", body)


class _Place(NamedTuple):
    """Where the mark with this index stands in the laid-out text."""

    start: int
    end: int
    mark: int
    claim_start: int


def _target(link: str) -> tuple[int, int]:
    """The index of a link's mark, and the number of its passage."""
    index, number = link.removeprefix("mark:").split("/")
    return int(index), int(number)


def _places(document: QTextDocument) -> Iterator[_Place]:
    block = document.begin()
    claim_starts: dict[int, int] = {}
    while block.isValid():
        spans: dict[int, tuple[int, int]] = {}
        for each in block.textFormats():
            start, style = block.position() + each.start, each.format
            if style.toolTip():
                claim_starts.setdefault(int(style.toolTip()), start)
            if link := style.anchorHref():
                index = _target(link)[0]
                spans[index] = spans.get(index, (start,))[0], start + each.length
        for index, (start, end) in spans.items():
            yield _Place(start, end, index, claim_starts.get(index, start))
        block = block.next()


class MarkdownView(InertBrowser):
    """Shows Markdown, with marks for its citations and verdicts.

    Choosing a mark emits `opened` with its evidence, or `cited` with its number after
    `set_markdown`. With `grows`, the view is as tall as its text and does not scroll.
    """

    cited = Signal(int)
    opened = Signal(object)

    def __init__(self, name: str, *, grows: bool = False) -> None:
        super().__init__(name)
        self._grows = grows
        self._marked: MarkedText | None = None
        self._sources: Mapping[int, Passage] = {}
        self._places: list[_Place] = []
        self._gaps: dict[MarkLook, float] = {}
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(24)
        self.anchorClicked.connect(lambda url: self._choose(url.toString()))
        if grows:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def set_markdown(self, text: str, citations: Collection[int] = ()) -> None:
        """Shows unchecked text. Each `[n]` whose number is in `citations` gets a neutral mark."""
        self._sources = {}
        self.setAccessibleDescription("")
        self._show(MarkedText(text, None, citations))

    def set_claims(
        self, text: str, claims: Sequence[Claim], sources: Mapping[int, Passage]
    ) -> None:
        """Shows checked text, in which each claim has one mark for its verdict."""
        self._sources = dict(sources)
        summary = f"Claims: {tally(claims)}. Tab goes to each one's verdict."
        self.setAccessibleDescription(summary if claims else "")
        self._show(MarkedText(text, claims, sources))

    @property
    def _marks(self) -> list[Mark]:
        return self._marked.marks if self._marked else []

    def show_claim(self, claim: Claim) -> None:
        """Selects a claim with its mark, and scrolls to it."""
        for place in self._places:
            if self._marks[place.mark].claim == claim:
                self.setTextCursor(self._cursor(place.claim_start, place.end))
                self._scroll_to_cursor()

    def _show(self, marked: MarkedText) -> None:
        advance = QFontMetricsF(_mark_font()).horizontalAdvance
        widest = max(advance(style.glyph) for style in STYLES.values()) + 1
        self._gaps = {
            look: (widest - advance(style.glyph)) / 2 if style.glyph else 0
            for look, style in STYLES.items()
        }
        self._marked, self._places = marked, []
        self.document().setDefaultStyleSheet(text_styles())
        scrolled = self.verticalScrollBar().value()
        self.setHtml(f"<body>{marked.to_html(to_html, self._gaps)}</body>")
        self._places = list(_places(self.document())) if marked.marks else []
        self.verticalScrollBar().setValue(scrolled)

    def _choose(self, link: str) -> None:
        index, number = _target(link)
        mark = self._marks[index]
        if passage := evidence_passage(mark.claim, number, self._sources):
            QToolTip.hideText()
            self.opened.emit(passage)
        elif mark.look == "cited":
            self.cited.emit(number)
        else:
            self._explain(index, aloud=True)

    def _explain(self, index: int, *, aloud: bool) -> None:
        mark = self._marks[index]
        explanation = explain(mark, self._sources)
        area = next(self._outline(each) for each in self._places if each.mark == index)
        left = max(min(round(area.left()), self.width() - TIP_WIDTH - theme.MARGIN), 0)
        below = self.viewport().mapToGlobal(QPoint(left, round(area.bottom()) - 10))
        # With an area, the tip goes as soon as the pointer is not on the mark.
        held = QRect() if aloud else area.toRect().adjusted(-2, -6, 2, 6)
        tip = explanation.as_html(mark.look)
        QToolTip.showText(below, tip, self.viewport(), held, TIP_MILLISECONDS)
        if aloud:
            announcement = QAccessibleAnnouncementEvent(self, explanation.as_text())
            QAccessible.updateAccessibility(announcement)

    def _outline(self, place: _Place) -> QRectF:
        # Measured inside its padding: where directions meet, an edge has two positions.
        left, right = (self.cursorRect(self._cursor(at)) for at in (place.start + 1, place.end - 1))
        block = self.document().findBlock(place.start)
        line = block.layout().lineForTextPosition(place.start + 1 - block.position())
        metrics = QFontMetricsF(_mark_font())
        pad, height = metrics.horizontalAdvance("\xa0"), round(metrics.capHeight() * 1.8)
        middle = left.top() + (line.ascent() if line.isValid() else 0) - metrics.capHeight() / 2
        before = pad + self._gaps[self._marks[place.mark].look]
        width = before + max(right.left() - left.left(), 0) + pad
        return QRectF(round(left.left() - before), round(middle - height / 2), round(width), height)

    def _scroll_to_cursor(self) -> None:
        self.ensureCursorVisible()
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (content := area.widget()):
            point = self.viewport().mapTo(content, self.cursorRect().center())
            area.ensureVisible(point.x(), point.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws a shape behind each mark, which no text can ask for."""
        if self._places:
            first, last = (
                bisect_left(self._places, y, key=lambda p: self.cursorRect(self._cursor(p.end)).y())
                for y in (event.rect().top(), event.rect().bottom())
            )
            shown = self._places[max(first - MARKS_BEYOND_VIEW, 0) : last + MARKS_BEYOND_VIEW]
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for place in shown:
                    style = STYLES[self._marks[place.mark].look]
                    edge = theme.colour(style.ink)
                    edge.setAlphaF(0.4)
                    painter.setPen(theme.colour(style.fill) if style.fill == "error" else edge)
                    painter.setBrush(theme.colour(style.fill or "surface"))
                    outline = self._outline(place).adjusted(0.5, 0.5, -0.5, -0.5)
                    painter.drawRoundedRect(outline, 4, 4)
        super().paintEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        if link := self.anchorAt(event.pos()):
            self._explain(_target(link)[0], aloud=False)
        return True

    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab goes from mark to mark, and each one explains itself."""
        moved = super().focusNextPrevChild(next)
        cursor = self.textCursor()
        link = self._cursor(cursor.selectionEnd()).charFormat().anchorHref()
        if self.hasFocus() and cursor.hasSelection() and link:
            self._scroll_to_cursor()
            self._explain(_target(link)[0], aloud=True)
        else:
            QToolTip.hideText()
        return moved

    def createMimeDataFromSelection(self) -> QMimeData:
        """Copies marks as words. A claim that is cut short of its mark keeps its verdict."""
        if not self._places:
            return super().createMimeDataFromSelection()
        done, end = self.textCursor().selectionStart(), self.textCursor().selectionEnd()
        parts = []
        for place in self._places:
            mark = self._marks[place.mark]
            if place.end <= done or (place.start >= end and mark.claim is None):
                continue
            words = self._cursor(done, max(done, min(place.start, end))).selection().toPlainText()
            if place.claim_start >= end:
                break
            parts += [words.rstrip(" \u2066"), f" {mark.as_text()}"]
            if (done := min(place.end, end)) == end:
                break
        parts.append(self._cursor(done, end).selection().toPlainText())
        data = QMimeData()
        data.setText(re.sub("[\u2066\u2069]", "", "".join(parts)).strip())
        return data

    def sizeHint(self) -> QSize:
        if not self._grows:
            return super().sizeHint()
        size = self.document().size()
        too_wide = size.width() > self.viewport().width()
        bar = self.horizontalScrollBar().sizeHint().height() if too_wide else 0
        return QSize(200, math.ceil(size.height()) + bar)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height() if self._grows else 60)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._grows and event.angleDelta().y():
            event.ignore()
        else:
            super().wheelEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self._marked:
            self._show(self._marked)
        super().changeEvent(event)
