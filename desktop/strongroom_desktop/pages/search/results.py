"""The list of hits with their snippets, and the hits that make the manual's contents."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from strongroom_core.base import counted
from strongroom_core.library import file_name
from strongroom_desktop.shared.navigation import MANUAL
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Choices
from strongroom_desktop.widgets.layout import reserve_scroll_bar
from strongroom_desktop.widgets.lists import ListItem, ListView, paint_line, paint_row_background
from strongroom_desktop.widgets.tables import Index
from strongroom_desktop.widgets.words import day

if TYPE_CHECKING:
    from strongroom_core.search import Hit, Results, Search


SNIPPET_LINES = 2
PADDING = 11
# A snippet's first match stays within this many characters of its start, so that it shows.
LEAD_CHARS = 44


def facts(hit: "Hit") -> str:
    if hit.source == "help":
        return "Strongroom manual"
    copies = counted(len(hit.copies), "copy", "copies") if hit.copies else ""
    name = file_name(hit.passage.path)
    if name == hit.passage.title:
        name = file_name(hit.passage.path.removesuffix(name).rstrip("!/\\"))  # What holds it.
    parts = [
        "" if name == hit.source else name,
        hit.source,
        day(hit.document.date),
        copies and f"+{copies}",
    ]
    return " · ".join(filter(None, parts))


def shortened(hit: "Hit") -> tuple[str, list[tuple[int, int]]]:
    """The snippet without the heading that stands above it, and from near its first match."""
    snippet, marks, passage = hit.snippet, hit.marks, hit.passage
    cut = 0
    for heading in dict.fromkeys((passage.title, passage.section)):
        if heading and snippet.startswith(f"{heading} ", cut) and f"{heading}\n" in passage.text:
            cut += len(heading) + 1
    if marks and marks[-1][0] < cut:
        cut = 0
    marks = [mark for mark in marks if mark[0] >= cut]
    lead = ""
    if marks and (first := marks[0][0]) > cut + LEAD_CHARS:
        lead, cut = "…", snippet.find(" ", first - LEAD_CHARS, first) + 1 or first - LEAD_CHARS // 2
    shift = len(lead) - cut
    return lead + snippet[cut:], [(start + shift, end + shift) for start, end in marks]


class _HitDelegate(QStyledItemDelegate):
    def __init__(self, view: "ResultList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, (option.fontMetrics.height() + 3) * (SNIPPET_LINES + 2) + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hit = self._view.rows[index.row()]
        paint_row_background(painter, option)
        line, small = option.fontMetrics.height() + 3, theme.font("small")
        area = option.rect.adjusted(12, PADDING, -12, 0)
        page = f"p. {hit.passage.page}" if hit.passage.page else ""
        taken = paint_line(painter, area.adjusted(0, 1, 0, 0), page, small, "muted", right=True)
        top = area.adjusted(0, 0, -taken - 8, 0)
        taken = paint_line(painter, top, hit.passage.title, theme.font(strong=True), "text")
        section = hit.passage.section
        if section not in ("", hit.passage.title) and top.width() - taken > 70:
            paint_line(painter, top.adjusted(taken + 8, 0, 0, 0), section, theme.font(), "muted")
        lines = _paint_snippet(painter, area.adjusted(0, line + 1, 0, 0), hit)
        area.setTop(area.top() + line * (lines + 1) + 3)
        paint_line(painter, area, facts(hit), small, "muted")


def _paint_snippet(painter: QPainter, area: QRect, hit: "Hit") -> int:
    """Paints the snippet, and returns how many lines it took."""
    text, marks = shortened(hit)
    layout = _laid_out(text, area.width())
    if layout.lineCount() == SNIPPET_LINES:
        units = 2 * layout.lineAt(SNIPPET_LINES - 1).textStart()
        above = text.encode("utf-16-le")[:units].decode("utf-16-le", "ignore")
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
        first, last = (len(text[:edge].encode("utf-16-le")) // 2 for edge in (start, end))
        ranges.append(QTextLayout.FormatRange())
        ranges[-1].start, ranges[-1].length, ranges[-1].format = first, last - first, marked
    painter.setPen(theme.colour("text"))
    layout.draw(painter, QPointF(area.topLeft()), ranges)
    return layout.lineCount()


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


class ResultList(ListView["Hit"]):
    def __init__(self, menu: Callable[["Hit"], Choices]) -> None:
        super().__init__(
            "Results",
            lambda hit: ListItem(hit.passage.label, hit.snippet, facts(hit)),
            key=lambda hit: hit.passage.path,
            menu=menu,
        )
        reserve_scroll_bar(self)
        self.setItemDelegate(_HitDelegate(self))
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)


FIRST_PAGES = ("start.md", "window.md")


def contents(search: "Search") -> "Results":
    def order(hit: "Hit") -> tuple[int, str]:
        name, title = file_name(hit.passage.path), hit.passage.title
        first = FIRST_PAGES.index(name) if name in FIRST_PAGES else len(FIRST_PAGES)
        return first, title

    found = search.find(MANUAL.query, limit=1000, mode="keyword")
    return replace(found, hits=sorted(found.hits, key=order))
