"""The list of hits with their snippets, and the hits that make the manual's contents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from strongroom_core.base import counted
from strongroom_core.library import file_name
from strongroom_desktop.shared.navigation import MANUAL
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Choices
from strongroom_desktop.widgets.file_types import type_icon
from strongroom_desktop.widgets.icons import paint_icon
from strongroom_desktop.widgets.layout import reserve_scroll_bar
from strongroom_desktop.widgets.lists import ListItem, ListView, paint_line, paint_row_background
from strongroom_desktop.widgets.snippets import SNIPPET_LINES, paint_snippet
from strongroom_desktop.widgets.tables import Index
from strongroom_desktop.widgets.words import day

if TYPE_CHECKING:
    from strongroom_core.search import Hit, Results, Search


PADDING = 11
INDENT = 24
# A snippet's first match stays within this many characters of its start, so that it shows.
LEAD_CHARS = 44


def details_of(hit: "Hit") -> str:
    """Returns the last line of a result: its file, source, date and copies."""
    if hit.source == "help":
        return "Strongroom manual"
    if hit.kind in ("note", "highlight"):
        return f"Your {hit.kind} · {day(hit.document.date)}"
    copies = counted(len(hit.copies), "copy", "copies") if hit.copies else ""
    name = file_name(hit.passage.path)
    if name == hit.passage.title:
        name = file_name(hit.passage.path.removesuffix(name).rstrip("!/\\"))  # What holds it.
    # A file's date is often only that of a copy.
    dated = "changed " if hit.document.properties.date is None else ""
    parts = [
        "" if name == hit.source else name,
        hit.source,
        dated + day(hit.document.date) if hit.document.date else "",
        copies and f"+{copies}",
    ]
    return " · ".join(filter(None, parts))


def trimmed_snippet(hit: "Hit") -> tuple[str, list[tuple[int, int]]]:
    """The snippet without the heading that stands above it, and from near its first match."""
    if hit.problem:
        return f"Not read. {hit.problem.detail}", []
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
        line = option.fontMetrics.height() + 3
        if self._view.is_other_passage(self._view.rows[index.row()]):
            return QSize(0, line * (SNIPPET_LINES + 1) + PADDING)
        return QSize(0, line * (SNIPPET_LINES + 2) + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hit = self._view.rows[index.row()]
        paint_row_background(painter, option)
        if self._view.is_other_passage(hit):
            _paint_other_passage(painter, option, hit)
            return
        line, small = option.fontMetrics.height() + 3, theme.font("small")
        area = option.rect.adjusted(12, PADDING, -12, 0)
        icon = ("warning", "warning") if hit.problem else (type_icon(hit.type), "muted")
        paint_icon(painter, QRectF(area.left(), area.top() + (line - 19) // 2, 16, 16), *icon)
        area.setLeft(area.left() + INDENT)
        below = area.adjusted(0, 1, 0, 0)
        top = area.adjusted(
            0, 0, -paint_line(painter, below, _page(hit), small, "muted", right=True) - 8, 0
        )
        taken = paint_line(painter, top, hit.passage.title, theme.font(strong=True), "text")
        section = hit.passage.section
        if section not in ("", hit.passage.title) and top.width() - taken > 70:
            paint_line(painter, top.adjusted(taken + 8, 0, 0, 0), section, theme.font(), "muted")
        paint_snippet(painter, area.adjusted(0, line + 1, 0, 0), *trimmed_snippet(hit))
        area.setTop(area.top() + line * (SNIPPET_LINES + 1) + 3)
        taken = paint_line(painter, area, self._view.fold_label(hit), small, "accent", right=True)
        paint_line(painter, area.adjusted(0, 0, -taken - 8, 0), details_of(hit), small, "muted")


def _page(hit: "Hit") -> str:
    return f"p. {hit.passage.page_name}" if hit.passage.page else ""


def _paint_other_passage(painter: QPainter, option: QStyleOptionViewItem, hit: "Hit") -> None:
    area, small = option.rect.adjusted(12 + INDENT, PADDING // 2, -12, 0), theme.font("small")
    painter.fillRect(
        area.left() - 17, option.rect.top(), 2, option.rect.height(), theme.colour("line")
    )
    taken = paint_line(painter, area, _page(hit), small, "muted", right=True)
    section = hit.passage.section or hit.passage.title
    paint_line(painter, area.adjusted(0, 0, -taken - 8, 0), section, small, "muted")
    paint_snippet(
        painter, area.adjusted(0, option.fontMetrics.height() + 1, 0, 0), *trimmed_snippet(hit)
    )


class ResultList(ListView["Hit"]):
    """Hits, each with its other passages under it if it is unfolded."""

    fold_toggled = Signal(str)

    def __init__(self, menu: Callable[["Hit"], Choices]) -> None:
        super().__init__(
            "Results",
            lambda hit: ListItem(
                hit.passage.label,
                trimmed_snippet(hit)[0] if hit.problem else hit.snippet,
                self._aside(hit),
            ),
            key=lambda hit: self._key_of(hit),
            menu=menu,
        )
        self.hits: Sequence[Hit] = []
        self._others: Mapping[str, Sequence[Hit]] = {}
        self._starts: dict[str, int] = {}
        reserve_scroll_bar(self)
        self.setUniformItemSizes(False)
        self.setItemDelegate(_HitDelegate(self))
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)

    def set_hits(self, hits: Sequence["Hit"], others: Mapping[str, Sequence["Hit"]]) -> None:
        """Lists the hits. `others` has the other passages of each unfolded one, by its path."""
        current = self.current()
        self.hits, self._starts = hits, {hit.passage.path: hit.passage.start for hit in hits}
        self._others = {path: [*filter(self.is_other_passage, others[path])] for path in others}
        self.set_rows(
            [row for hit in hits for row in (hit, *self._others.get(hit.passage.path, ()))]
        )
        if current and self.current() is None:
            self.select(current.passage.path, announce=False)

    def is_other_passage(self, hit: "Hit") -> bool:
        return hit.passage.start != self._starts.get(hit.passage.path, hit.passage.start)

    def fold_label(self, hit: "Hit") -> str:
        """What unfolds the hit or folds it again. Empty if it has no other passages."""
        others = self._others.get(hit.passage.path)
        if others is None:
            return counted(hit.more, "more passage") if hit.more else ""
        total = max(each.more for each in self.hits if each.passage.path == hit.passage.path)
        return (
            f"Hide the best {len(others)} of {total:,}" if len(others) < total else "Hide passages"
        )

    def toggle_fold(self, unfold: bool) -> None:
        hit = self.current()
        if hit and self.fold_label(hit) and unfold != (hit.passage.path in self._others):
            self.fold_toggled.emit(hit.passage.path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Right, Qt.Key.Key_Left):
            self.toggle_fold(event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(at := event.position().toPoint())
        if not index.isValid() or event.button() != Qt.MouseButton.LeftButton:
            return
        hit, corner = self.rows[index.row()], self.visualRect(index).bottomRight() - at
        words = "" if self.is_other_passage(hit) else self.fold_label(hit)
        metrics = QFontMetrics(theme.font("small"))
        is_on_words = corner.x() < metrics.horizontalAdvance(words) + INDENT
        if words and is_on_words and corner.y() < metrics.height() + PADDING + 4:
            self.fold_toggled.emit(hit.passage.path)

    def _key_of(self, hit: "Hit") -> object:
        path = hit.passage.path
        return (path, hit.passage.start) if self.is_other_passage(hit) else path

    def _aside(self, hit: "Hit") -> str:
        if self.is_other_passage(hit):
            return "Another passage"
        return " · ".join(filter(None, [details_of(hit), self.fold_label(hit)]))


FIRST_PAGES = ("start.md", "window.md")


def manual_contents(search: "Search") -> "Results":
    """Returns every page of the manual as a hit, with the introductory ones first."""

    def order(hit: "Hit") -> tuple[int, str]:
        name, title = file_name(hit.passage.path), hit.passage.title
        first = FIRST_PAGES.index(name) if name in FIRST_PAGES else len(FIRST_PAGES)
        return first, title

    found = search.find(MANUAL.query, limit=1000, mode="keyword")
    return replace(found, hits=sorted(found.hits, key=order))
