"""The list beside a document: its contents, all its matches, or its highlights."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from strongroom_core.base import Span, page_name
from strongroom_desktop.reader.load import NOTHING, LoadedDocument
from strongroom_desktop.shared.highlighting import highlight_item
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Choices
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import column, panel
from strongroom_desktop.widgets.lists import ListItem, ListView, paint_line, paint_row_background
from strongroom_desktop.widgets.panels import Tabs
from strongroom_desktop.widgets.snippets import SNIPPET_LINES, paint_snippet
from strongroom_desktop.widgets.tables import Index

if TYPE_CHECKING:
    from strongroom_core.work import Highlight

CHARS_BEFORE, CHARS_AFTER = 24, 120
# With no more entries than this, all of them are unfolded.
UNFOLDED_ENTRIES = 40
_OFFSET = Qt.ItemDataRole.UserRole


class _MatchDelegate(QStyledItemDelegate):
    def __init__(self, navigator: "Navigator") -> None:
        super().__init__(navigator)
        self._navigator = navigator

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, (option.fontMetrics.height() + 3) * (SNIPPET_LINES + 1) + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        match = self._navigator.matches.rows[index.row()]
        paint_row_background(painter, option)
        area = option.rect.adjusted(10, 6, -6, 0)
        paint_line(painter, area, self._navigator.place_of(match), theme.font("small"), "muted")
        area.setTop(area.top() + option.fontMetrics.height() + 1)
        paint_snippet(painter, area, *self._navigator.context_of(match))


class Navigator(QWidget):
    """Lists a document's contents, matches and highlights in three tabs.

    `jumped` gives an offset to go to, and `matched` the number of a match.
    """

    jumped = Signal(int)
    matched = Signal(int)
    highlight_chosen = Signal(object)

    def __init__(self, highlight_menu: Callable[["Highlight"], Choices]) -> None:
        super().__init__()
        self._loaded, self._listed = NOTHING, NOTHING
        self._contents = QTreeWidget()
        self._contents.setAccessibleName("Contents of the document")
        self._contents.setHeaderHidden(True)
        self._contents.setUniformRowHeights(True)
        self._contents.setIndentation(12)
        for signal in (self._contents.itemClicked, self._contents.itemActivated):
            signal.connect(lambda item: self.jumped.emit(item.data(0, _OFFSET)))
        self.matches = ListView[Span](
            "Matches", lambda match: ListItem(self.context_of(match)[0], self.place_of(match))
        )
        self.matches.setItemDelegate(_MatchDelegate(self))
        self.matches.chosen.connect(lambda: self.matched.emit(self.matches.currentIndex().row()))
        self._highlights = ListView["Highlight"](
            "Highlights", highlight_item, lambda each: each.id, highlight_menu
        )
        self._highlights.chosen.connect(self.highlight_chosen)
        self._empty = [Label(look="muted", wrap=True) for _ in range(3)]
        lists: list[QWidget] = [self._contents, self.matches, self._highlights]
        parts = [
            panel(column(note, (own, 1), margin=(0, 6)))
            for note, own in zip(self._empty, lists, strict=True)
        ]
        self._tabs = Tabs(
            "Ways about the document",
            dict(zip(("Contents", "Matches", "Marks"), parts, strict=True)),
        )
        self._tabs.setProperty("look", "small")
        self._tabs.currentChanged.connect(self._follow_tab)
        self.setLayout(column(self._tabs, margin=(theme.GAP, 0, 0, 0)))
        self.setFixedWidth(self.fontMetrics().height() * 16)
        self.show_highlights([])

    def show_document(self, loaded: LoadedDocument) -> None:
        self._loaded = loaded
        self.show_matches([], None)
        if self.isVisible():
            self._list_contents()

    def show_matches(self, matches: Sequence[Span], current: int | None) -> None:
        if matches is not self.matches.rows:
            self.matches.clearSelection()
            self.matches.set_rows(matches)
        if current is not None:
            self.matches.blockSignals(True)
            self.matches.setCurrentIndex(self.matches.model().index(current, 0))
            self.matches.blockSignals(False)
        self._count(1, "Matches", len(matches), "Search, or type in Find, to list every match.")

    def show_highlights(self, highlights: Sequence["Highlight"]) -> None:
        self._highlights.set_rows(highlights)
        self._count(2, "Marks", len(highlights), "Select some words to highlight them.")

    def show_tab(self, number: int) -> None:
        self._tabs.setCurrentIndex(number)
        self._follow_tab()
        self.setFocus()

    def place_of(self, match: Span) -> str:
        loaded = self._loaded
        above = bisect_right(loaded.outline, match[0], key=lambda entry: entry.offset)
        page = loaded.chunked.page_at(match[0])
        number = page_name(page, loaded.chunked.page_labels.get(page or 0, ""))
        parts = [number and f"p. {number}", loaded.outline[above - 1].title if above else ""]
        return " · ".join(filter(None, parts))

    def context_of(self, match: Span) -> tuple[str, list[Span]]:
        text, (start, end) = self._loaded.chunked.text, match
        before = text[max(start - CHARS_BEFORE, 0) : start]
        before = f"…{before.partition(' ')[2]}" if len(before) == CHARS_BEFORE else before
        before = " ".join(f"{before}|".split())[:-1]
        words = " ".join(text[start:end].split())
        after = " ".join(f"|{text[end : end + CHARS_AFTER]}".split())[1:]
        return before + words + after, [(len(before), len(before) + len(words))]

    def showEvent(self, event: QShowEvent) -> None:
        self._list_contents()

    def _follow_tab(self) -> None:
        self.setFocusProxy(
            (self._contents, self.matches, self._highlights)[self._tabs.currentIndex()]
        )

    def _count(self, tab: int, title: str, count: int, hint: str) -> None:
        self._tabs.setTabText(
            tab, f"{title} {'999+' if count > 999 else count}" if count else title
        )
        self._empty[tab].say("" if count else hint)

    def _list_contents(self) -> None:
        if self._listed is self._loaded:
            return
        self._listed, outline = self._loaded, self._loaded.outline
        self._contents.clear()
        self._empty[0].say("" if outline else "This document has no headings.")
        above: list[tuple[int, QTreeWidgetItem]] = []
        tops = []
        for title, level, offset in outline:
            above = [each for each in above if each[0] < level]
            item = QTreeWidgetItem([title])
            item.setData(0, _OFFSET, offset)
            if above:
                above[-1][1].addChild(item)
            else:
                tops.append(item)
            above.append((level, item))
        self._contents.addTopLevelItems(tops)
        if len(outline) <= UNFOLDED_ENTRIES:
            self._contents.expandAll()
        elif len(tops) <= 2:
            self._contents.expandToDepth(0)
