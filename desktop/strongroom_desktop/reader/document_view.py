"""An open document in whichever view suits it, with its matches, highlights and selection."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.base import Span
from strongroom_desktop.reader.collecting import SelectionBar, TextSelection
from strongroom_desktop.reader.controls import ReaderControls
from strongroom_desktop.reader.layout_chunks import ChunkedRendition, quoted_in
from strongroom_desktop.reader.load import NOTHING, LoadedDocument
from strongroom_desktop.reader.matching import (
    literal_matcher,
    matches,
    query_matcher,
    thin_marks,
    words_in,
)
from strongroom_desktop.reader.selection import move_end, move_start, sentence_at
from strongroom_desktop.reader.views.page_view import PageView
from strongroom_desktop.reader.views.sheet_view import SheetView
from strongroom_desktop.reader.views.text_view import TextView
from strongroom_desktop.reader.views.view import ReaderMarks, View
from strongroom_desktop.shared.clipboard import stored_text_data
from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Choice, pop_up
from strongroom_desktop.widgets.layout import holds_focus

if TYPE_CHECKING:
    from strongroom_core.work import Highlight

NEAR_CHARS = 500
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_ARROWS = {_Key.Key_Left: -1, _Key.Key_Right: 1, _Key.Key_Up: -1, _Key.Key_Down: 1}


class DocumentView(QStackedWidget):
    """Shows a document as it looks, or as its stored text. `offset` is the place in view.

    `fell_back` says why a PDF's pages could not be drawn, and its stored text is shown.
    `matched` gives the matches and the number of the current one.
    """

    fell_back = Signal(str)
    followed = Signal(str, bool)
    matched = Signal(object, object)

    def __init__(self, shell: Shell, controls: ReaderControls) -> None:
        super().__init__()
        self._shell, self._controls = shell, controls
        self._request = ReaderRequest("")
        self._loaded = NOTHING
        self._marks: list[Span] = []
        self._match: int | None = None
        self._counting = False
        self._highlights: dict[Span, Highlight] = {}
        self._selection: Span | None = None
        self.offset, self.is_as_text = 0, False
        self.text, self.pages, self.sheets = TextView(shell), PageView(shell), SheetView()
        self.bar = SelectionBar(shell, self, self._selected)
        for view in (self.text, self.pages, self.sheets):
            self.addWidget(view)
            view.moved.connect(self._on_moved)
            view.selected.connect(self._on_selected)
        for view in (self.text, self.pages):
            view.installEventFilter(self)
            view.clicked.connect(self._on_clicked)
            view.followed.connect(self.followed)
            view.turned.connect(lambda step: self.turn_to(controls.page + step, at_end=step < 0))
        for area in (self.text, self.pages, self.sheets.grid):
            area.verticalScrollBar().valueChanged.connect(self._place_bar)
        self.setFocusProxy(self.text)
        self.bar.highlighted.connect(self.select)
        self.pages.failed.connect(self._fall_back)
        as_text = "Show as text", lambda: self.show_as(text=True)
        self.pages.refused.connect(lambda why: shell.toast(why, as_text))
        controls.stepped.connect(self.step)
        controls.page_wanted.connect(self.turn_to)
        controls.zoomed.connect(self.zoom)
        controls.find_field.textChanged.connect(lambda: self._look_for_matches(jump=True))

    @property
    def _view(self) -> View:
        return cast("View", self.currentWidget())

    def show_document(
        self, request: ReaderRequest, loaded: LoadedDocument, offset: int = 0
    ) -> None:
        """Opens at the anchor, the offset or the passage, whichever is given first."""
        self._request, self._loaded = request, loaded
        self._marks, self._match, self._highlights = [], None, {}
        self.offset = offset or (loaded.passage[0] if loaded.passage else 0)
        self._controls.set_page_labels(loaded.chunked.page_labels)
        self.show_as(text=not loaded.shows_passage)
        if loaded.page:
            self.turn_to(loaded.page)
        if request.anchor:
            self.go_to_anchor(request.anchor)
        self._controls.find_field.blockSignals(True)
        self._controls.find_field.clear()
        self._controls.find_field.blockSignals(False)
        self._look_for_matches(jump=False, may_move=not (offset or request.anchor))

    def show_rendition(self, loaded: LoadedDocument) -> None:
        """Takes the same document, now with its rendition, and keeps the place."""
        self._loaded = loaded
        self.show_as(text=not loaded.shows_passage)
        if self._request.anchor:
            self.go_to_anchor(self._request.anchor)
        elif loaded.opens_at_picture and loaded.rendered:
            page = loaded.chunked.page_at(self.offset) or 1
            self.text.scroll_to_shown(loaded.rendered.chunks.span_of_page(page)[0], 0)

    def mark(self, request: ReaderRequest) -> None:
        """Highlights another query, without moving in the document."""
        self._request = request
        self._controls.find_field.clear()
        self._look_for_matches(jump=False)

    def show_highlights(self, highlights: Sequence["Highlight"]) -> None:
        found = (each for each in highlights if not each.caveat)
        self._highlights = {(each.passage.start, each.passage.end): each for each in found}
        self._draw_marks()
        self._place_bar()

    def show_as(self, *, text: bool) -> None:
        offset, loaded, had_focus = self.offset, self._loaded, holds_focus(self)
        self.is_as_text, self._selection = text, None
        rendered = None if text else loaded.rendered
        shown: QWidget = self.text
        self.pages.show_document(
            loaded.document if loaded.is_pdf and not text else None, loaded.chunked
        )
        if loaded.is_pdf and not text:
            shown = self.pages
        elif rendered and rendered.sheets:
            shown = self.sheets
        self.setCurrentWidget(shown)
        self.setFocusProxy(shown)
        if rendered and rendered.sheets:
            self.sheets.show_document(rendered.sheets, rendered.chunks.offsets)
        if shown is self.text and rendered:
            self.text.show_document(rendered.chunks, rendered.pictures)
        else:
            self.text.show_document(loaded.chunked)
        if had_focus:
            shown.setFocus()
        self.bar.hide()
        self._view.scroll_to(offset)
        self._draw_marks()

    def go_to(self, offset: int) -> None:
        self._match = None
        self._view.scroll_to(offset)

    def go_to_anchor(self, anchor: str) -> None:
        rendered = self._loaded.rendered
        if anchor.startswith("page=") and anchor[5:9].isdecimal():
            self.turn_to(int(anchor[5:13]) if anchor[5:].isdecimal() else 1)
        elif rendered and (offset := rendered.chunks.anchors.get(anchor)) is not None:
            if self.is_as_text:
                self.go_to(rendered.chunks.stored_offset(offset))
            else:
                self.text.scroll_to_shown(offset, 20)

    def zoom(self, steps: int) -> None:
        self._view.zoom(steps)
        self._place_bar()

    def step(self, direction: int) -> None:
        if self._marks and self._match is None:
            self.go_to_match(bisect_left(self._marks, (self.offset, 0)) - (direction < 0))
        elif self._marks and self._match is not None:
            self.go_to_match(self._match + direction)

    def go_to_match(self, number: int) -> None:
        self._match = number % len(self._marks)
        self._count()
        self.select(None)
        self._view.bring_into_view(self._marks[self._match][0])
        self._draw_marks()

    def turn_to(self, page: int, at_end: bool = False) -> None:
        loaded, rendered = self._loaded, None if self.is_as_text else self._loaded.rendered
        if not 1 <= page <= (loaded.pages or 0):
            self._controls.show_page(self._controls.page, loaded.pages)
            return
        self._match = None
        if self._view is self.pages:
            self.pages.turn_to(page, at_end=at_end)
        elif rendered and rendered.chunks.is_paged:
            self.text.scroll_to_shown(rendered.chunks.span_of_page(page)[0])
        else:
            self._view.scroll_to(loaded.chunked.span_of_page(page)[0])
        self._controls.show_page(page, loaded.pages)

    def select(self, span: Span | None) -> None:
        self._selection = span
        self._view.select(span)
        self._place_bar()

    def reveal(self, span: Span) -> None:
        self._view.bring_into_view(span[0])
        self.select(span)

    def select_sentence(self) -> None:
        """Selects the sentence at the current match or in view, and after that the next one."""
        near = self._selection[1] if self._selection else self._place_of_interest()
        if span := sentence_at(self._loaded.chunked.text, near):
            self.setFocus()
            self.reveal(span)

    def copy(self) -> None:
        if self._selection:
            data = stored_text_data(self._loaded.chunked.parts(self._selection))
            QGuiApplication.clipboard().setMimeData(data)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        text, direction = self._loaded.chunked.text, _ARROWS.get(_Key(event.key()), 0)
        if event.matches(QKeySequence.StandardKey.Copy) and self._selection:
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select((0, len(text)))
        elif direction and event.modifiers() & _Modifier.ShiftModifier:
            span = self._selection or (self._place_of_interest(),) * 2
            if event.modifiers() & _Modifier.AltModifier:
                span = move_start(text, span, direction)
            else:
                by_sentence = event.key() in (_Key.Key_Up, _Key.Key_Down)
                span = move_end(text, span, direction, by_sentence=by_sentence)
            if span[1] > span[0]:
                self._view.bring_into_view(span[1] - 1)
                self.select(span)
        else:
            return False
        return True

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        copy = Choice("Copy", self.copy, enabled=bool(self._selection))
        pop_up(self, event.globalPos(), [copy, *self.bar.choices()])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_bar()

    def drop_selection(self) -> bool:
        """Clears the selection, and returns whether there was one."""
        had_one = self._selection is not None
        self.select(None)
        return had_one

    def _place_of_interest(self) -> int:
        """The current match, or the passage's best mark while that is near, or what is in view."""
        start, end = self._loaded.passage or (0, 0)
        best = self._best_mark() if start - NEAR_CHARS <= self.offset < end else None
        return (self._current() or best or (self.offset,))[0]

    def _best_mark(self) -> Span | None:
        """The first of the passage's marks that has the most words."""
        text, (start, end) = self._loaded.chunked.text, self._loaded.passage or (0, 0)
        inside = (mark for mark in self._marks if start <= mark[0] < end)
        return max(inside, key=lambda mark: len(words_in(text, mark)), default=None)

    def _selected(self) -> TextSelection | None:
        document, span = self._loaded.document, self._selection
        return (
            TextSelection(document, span, self._highlights.get(span)) if document and span else None
        )

    def _place_bar(self) -> None:
        if self._selection:
            self.bar.follow(self._view.selection_area())
        else:
            self.bar.hide()

    def _on_selected(self, span: Span | None) -> None:
        """Takes the user's selection. On a PDF page, it is redrawn to show the words taken."""
        self._selection = span
        if self._view is self.pages:
            self.pages.select(span)
        self._place_bar()

    def _on_clicked(self, offset: int) -> None:
        self.select(next((span for span in self._highlights if span[0] <= offset < span[1]), None))

    def _current(self) -> Span | None:
        return None if self._match is None else self._marks[self._match]

    def _draw_marks(self) -> None:
        loaded, highlights = self._loaded, list(self._highlights)
        marks = ReaderMarks(
            loaded.passage, loaded.is_excerpt, self._marks, self._current(), highlights
        )
        self._view.show_marks(marks)
        self.matched.emit(self._marks, self._match)

    def _fall_back(self, why: str) -> None:
        self.show_as(text=True)
        self.fell_back.emit(why)

    def _on_moved(self, offset: int) -> None:
        if self.sender() is self.currentWidget():
            self.offset, loaded = offset, self._loaded
            page = self.pages.page if self._view is self.pages else loaded.chunked.page_at(offset)
            if self._view is self.text and self.text.page:
                page = self.text.page
            self._controls.show_page(page, loaded.pages)

    def _look_for_matches(self, *, jump: bool, may_move: bool = True) -> None:
        self._shell.run(self._find(jump, may_move), owner=self, key="matches")

    async def _find(self, jump: bool, may_move: bool) -> None:
        typed, loaded = self._controls.find_field.text().strip(), self._loaded
        query, text = self._request.query.strip(), loaded.chunked.text
        self._marks, self._match = [], None
        self._controls.show_matches(None, None)
        if not (typed or query):
            quote = self._request.quote
            self._show_marks(quoted_in(text, loaded.passage, quote) if loaded.passage else [])
            self._show_best_mark(may_move)
            return
        if typed:
            matcher = literal_matcher(self._shell, loaded, typed)
        else:
            matcher = query_matcher(self._shell, loaded.chunked, query)
        async for marks, is_all in matches(self._shell, loaded.chunked, matcher, self.offset):
            shown = await self._shell.call(self._worth_showing, marks, bool(typed))
            self._show_marks(shown)
            self._counting = not is_all
            self._count(always=bool(typed))
            # It wraps round only when the rest of the document has no match.
            has_next = shown and (is_all or shown[-1][0] >= self.offset)
            if jump and typed and has_next and self._match is None:
                self.step(1)
            elif not (jump and typed):
                self._show_best_mark(may_move)
            may_move = False

    def _worth_showing(self, marks: list[Span], is_typed: bool) -> list[Span]:
        loaded = self._loaded
        chunks = loaded.rendered.chunks if loaded.rendered and not self.is_as_text else None
        # Such as the name that a documentation set's index puts above a definition.
        marks = (
            list(filter(chunks.shown_spans, marks))
            if isinstance(chunks, ChunkedRendition)
            else marks
        )
        return marks if is_typed else thin_marks(loaded.chunked.text, marks, loaded.passage)

    def _count(self, *, always: bool = False) -> None:
        total = len(self._marks) if self._marks or always else None
        self._controls.show_matches(self._match, total, self._counting)

    def _show_marks(self, marks: list[Span]) -> None:
        current = self._current()
        self._marks = marks
        self._match = (
            min(bisect_left(marks, current), len(marks) - 1) if current and marks else None
        )
        self._draw_marks()

    def _show_best_mark(self, may_move: bool) -> None:
        """Scrolls to the passage's best mark, since a passage can be taller than the reader."""
        if may_move and not self._loaded.opens_at_picture and (best := self._best_mark()):
            self._view.bring_into_view(best[0])
