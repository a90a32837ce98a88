"""An open document: its pages or its text, and the matches in it."""

from bisect import bisect_left

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from strongroom_core.base import Span
from strongroom_core.library import literal_pattern
from strongroom_desktop.reader.controls import ReaderControls
from strongroom_desktop.reader.layout_chunks import quoted_in
from strongroom_desktop.reader.load import NOTHING, LoadedDocument
from strongroom_desktop.reader.matching import by_words, literally, matches
from strongroom_desktop.reader.page_view import PageRequest, PageView
from strongroom_desktop.reader.text_view import TextView
from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.layout import holds_focus

MOST_TERMS_ON_A_PAGE = 60


class DocumentView(QStackedWidget):
    """Shows a document as pages or as text.

    `fell_back` says why a PDF's pages could not be drawn, and its stored text is shown.
    """

    fell_back = Signal(str)

    def __init__(self, shell: Shell, controls: ReaderControls) -> None:
        super().__init__()
        self._shell, self._controls = shell, controls
        self._request = ReaderRequest("")
        self._loaded = NOTHING
        self._marks: list[Span] = []
        self._match: int | None = None
        self._counting = False
        # What the marks are matches of, if they came from Find and not from a search.
        self._typed = ""
        self._offset = 0
        self.text, self.pages = TextView(), PageView(shell)
        self.addWidget(self.text)
        self.addWidget(self.pages)
        self.setFocusProxy(self.text)
        self.text.moved.connect(self._on_text_moved)
        self.pages.failed.connect(self._fall_back)
        self.pages.turned.connect(lambda step: self.turn_to(controls.page + step, at_end=step < 0))
        controls.stepped.connect(self.step)
        controls.page_wanted.connect(self.turn_to)
        controls.zoomed.connect(self.zoom)
        controls.find_field.textChanged.connect(lambda: self._look_for_matches(jump=True))

    @property
    def shows_pages(self) -> bool:
        return self.currentWidget() is self.pages

    def show_document(self, request: ReaderRequest, loaded: LoadedDocument) -> None:
        self._request, self._loaded = request, loaded
        self._marks, self._match, self._typed = [], None, ""
        self._offset = loaded.passage[0] if loaded.passage else 0
        self._controls.set_page_labels(loaded.chunked.page_labels)
        self.show_as(pages=loaded.is_pdf)
        if loaded.page:
            self.turn_to(loaded.page)
        self.mark(request)

    def mark(self, request: ReaderRequest) -> None:
        """Highlights another query, without moving in the document."""
        self._request = request
        self._controls.find_field.clear()
        self._look_for_matches(jump=False)

    def show_as(self, *, pages: bool) -> None:
        offset, loaded = self._offset, self._loaded
        shown, had_focus = self.pages if pages else self.text, holds_focus(self)
        self.setCurrentWidget(shown)
        self.setFocusProxy(shown)
        if had_focus:
            shown.setFocus()
        if pages:
            self._draw((loaded.chunked.page_at(offset) if offset or loaded.passage else 1) or 1)
        else:
            self.pages.show_page(None)
            self.text.show_document(loaded.chunked, loaded.passage, is_excerpt=loaded.is_excerpt)
            self.text.bring_into_view(offset)
            self.text.show_marks(self._marks, self._current())

    def zoom(self, steps: int) -> None:
        (self.pages if self.shows_pages else self.text).zoom(steps)

    def step(self, direction: int) -> None:
        if not self._marks:
            return
        if self._match is None:
            self._match = bisect_left(self._marks, (self._offset, 0)) - (direction < 0)
        else:
            self._match += direction
        self._match %= len(self._marks)
        self._count()
        start = self._marks[self._match][0]
        if self.shows_pages:
            self._offset = start
            self._draw(self._loaded.chunked.page_at(start) or 1)
        else:
            self.text.bring_into_view(start)
            self.text.show_marks(self._marks, self._current())

    def turn_to(self, page: int, at_end: bool = False) -> None:
        if not 1 <= page <= (self._loaded.pages or 0):
            self._controls.show_page(self._controls.page, self._loaded.pages)
            return
        self._offset, self._match = self._loaded.chunked.span_of_page(page)[0], None
        if self.shows_pages:
            self._draw(page, at_end)
        else:
            self.text.scroll_to(self._offset)
            self._controls.show_page(page, self._loaded.pages)

    def _current(self) -> Span | None:
        return None if self._match is None else self._marks[self._match]

    def _draw(self, page: int, at_end: bool = False, *, keep_place: bool = False) -> None:
        chunked = self._loaded.chunked
        start, end = chunked.span_of_page(page)
        first, last = self._loaded.passage or (0, 0)
        before, after = (bisect_left(self._marks, (edge, 0)) for edge in (start, end))
        terms = dict.fromkeys(chunked.text[a:b] for a, b in self._marks[before:after])
        words, repeat = chunked.text[max(first, start) : min(last, end)], None
        if self._loaded.is_excerpt and words:
            repeat = len(literal_pattern(words).findall(chunked.text, start, max(first, start)))
        request = PageRequest(
            self._request.path,
            page,
            words,
            () if self._typed else tuple(terms)[:MOST_TERMS_ON_A_PAGE],
            self._typed if terms else "",
            None if self._match is None else self._match - before,
            at_end,
            repeat,
        )
        self._controls.show_page(page, self._loaded.pages)
        self.pages.show_page(request, keep_place=keep_place)

    def _fall_back(self, why: str) -> None:
        self.show_as(pages=False)
        self.fell_back.emit(why)

    def _on_text_moved(self, offset: int) -> None:
        if not self.shows_pages:
            self._offset = offset
            self._controls.show_page(self._loaded.chunked.page_at(offset), self._loaded.pages)

    def _look_for_matches(self, *, jump: bool) -> None:
        self._shell.run(self._find(jump), owner=self, key="matches")

    async def _find(self, jump: bool) -> None:
        typed, loaded = self._controls.find_field.text().strip(), self._loaded
        query = self._request.query.strip()
        self._marks, self._match, self._typed = [], None, typed
        self._controls.show_matches(None, None)
        if not (typed or query):
            text, quote = loaded.chunked.text, self._request.quote
            self._show_marks(quoted_in(text, loaded.passage, quote) if loaded.passage else [])
            self._show_first_mark()
            return
        if typed:
            pdf = self._request.path if loaded.is_pdf else ""
            matcher = literally(self._shell, loaded.chunked, typed, pdf)
        else:
            matcher = by_words(self._shell, loaded.chunked, query)
        is_first = True
        async for marks, is_all in matches(self._shell, loaded.chunked, matcher, self._offset):
            self._show_marks(marks)
            self._counting = not is_all
            self._count(always=bool(typed))
            if jump and typed and marks and self._match is None:
                self.step(1)
            elif is_first:
                self._show_first_mark()
            is_first = False

    def _count(self, *, always: bool = False) -> None:
        total = len(self._marks) if self._marks or always else None
        self._controls.show_matches(self._match, total, self._counting)

    def _show_marks(self, marks: list[Span]) -> None:
        current = self._current()
        self._marks = marks
        self._match = bisect_left(marks, current) if current else None
        if self.shows_pages:
            self._draw(self._controls.page, keep_place=True)
        else:
            self.text.show_marks(marks, current)

    def _show_first_mark(self) -> None:
        """Scrolls to the first highlight, since a passage can be taller than the reader."""
        start, end = self._loaded.passage or (0, 0)
        first = next((mark for mark, _ in self._marks if start <= mark < end), None)
        if first is not None and not self.shows_pages:
            self.text.bring_into_view(first)
