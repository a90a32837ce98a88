"""A page with room for the reader beside it. Each page keeps its own document open."""

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget
from shiboken6 import isValid

from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.shared.page import Page
from strongroom_desktop.widgets.layout import holds_focus, row

if TYPE_CHECKING:
    from strongroom_desktop.reader.pane import ReaderPane
    from strongroom_desktop.reader.reader import Reader

PAGE_WIDTH, READER_WIDTH = 280, 320
# In less room than this, a reader that can be closed takes the place of its page.
ROOM_FOR_BOTH = 860


class PageWithReader(QWidget):
    def __init__(self, name: str, page: Page) -> None:
        super().__init__()
        self.name, self.page = name, page
        self._reader: Reader | None = None
        self._is_wide = False
        self._sizes: list[int] = []
        self._came_from: Callable[[], QWidget | None] = lambda: None
        self._pane = QStackedWidget()
        self._pane.setMinimumWidth(READER_WIDTH)
        page.setMinimumWidth(PAGE_WIDTH)
        own, other = (480, 720) if page.beside else (620, 580)
        self._splitter = splitter = page.shell.splitter(
            f"{name}.reader", (page, own), (self._pane, other)
        )
        splitter.setStretchFactor(0, 1)
        splitter.setStretchFactor(1, 1)
        self.setLayout(row(splitter))
        if page.beside:
            self._pane.addWidget(page.beside)
        self.read(None)

    @property
    def reader(self) -> "ReaderPane | None":
        """The pane that was used last, if the reader is open."""
        is_open = not self._pane.isHidden() and self._pane.currentWidget() is self._reader
        return self._reader.pane if self._reader and is_open else None

    def read(self, request: ReaderRequest | None) -> None:
        if request is None:
            if self._reader:
                self._reader.forget()
            self._is_wide = False
            self._pane.setCurrentIndex(0)
            self._pane.setVisible(self.page.beside is not None)
            self._fit()
            return
        if request.only_if_open and self.reader is None:
            return
        if self._reader is None:
            from strongroom_desktop.reader.reader import Reader

            self._reader = Reader(self.page.shell, closable=self.page.beside is None)
            self._reader.width_wanted.connect(self.toggle_width)
            self._reader.split.connect(self._make_room)
            self._reader.left.connect(self._leave)
            self._pane.addWidget(self._reader)
        self._reader.open(request)
        self._pane.setCurrentWidget(self._reader)
        self._pane.show()
        if request.takes_focus:
            self.enter_reader()
        self._fit()

    def enter_reader(self) -> None:
        if reader := self.reader:
            if holds_focus(self.page):
                self._came_from = weakref.ref(self.window().focusWidget())
            reader.setFocus()

    def return_to_page(self) -> None:
        if self._is_wide:
            self.toggle_width()
        if self.page.isHidden():
            self.read(None)
        if (widget := self._came_from()) and isValid(widget) and widget.isVisible():
            widget.setFocus()
        else:
            self.page.focus()

    def find_in_document(self) -> None:
        if reader := self.reader:
            self.enter_reader()
            reader.start_finding()
        else:
            self.page.shell.go("search")

    def step_match(self, direction: int) -> None:
        step_on_page = getattr(self.page, "step_difference", None)
        if self.reader and not (step_on_page and holds_focus(self.page)):
            self.reader.view.step(direction)
        elif step_on_page:
            step_on_page(direction)

    def zoom(self, steps: int) -> None:
        if reader := self.reader:
            reader.view.zoom(steps)

    def in_reader(self, act: Callable[["ReaderPane"], object]) -> None:
        if reader := self.reader:
            act(reader)
        else:
            self.page.shell.toast("Open a document first.")

    def toggle_split(self) -> None:
        if self._reader and self.reader:
            self._reader.toggle_split()

    def toggle_width(self) -> None:
        """Gives the reader the page's room as well, or gives it back."""
        self._is_wide = bool(self.reader) and not self._is_wide
        if self._is_wide:
            self.enter_reader()
        self._fit()

    def print(self) -> None:
        """Prints the document if the reader has the focus, or else what the page shows."""
        reader = self.reader
        if (reader and not holds_focus(self.page)) or not self.page.print():
            self.in_reader(lambda pane: pane.print())

    def switch_pane(self) -> None:
        if self._reader and not self.reader and self._reader.pane.tabs.all:
            self._reader.resume()
            self._pane.setCurrentWidget(self._reader)
            self._pane.show()
            self.enter_reader()
            self._fit()
        elif holds_focus(self.page):
            self.enter_reader()
        else:
            self.return_to_page()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        is_covered = self.page.beside is None and self.width() < ROOM_FOR_BOTH
        if self._reader and len(self._reader.panes) > 1:
            is_covered = self.width() < PAGE_WIDTH + 2 * READER_WIDTH + 2
        self.page.setHidden(bool(self.reader and (is_covered or self._is_wide)))

    def _make_room(self) -> None:
        if self._reader and len(self._reader.panes) > 1:
            self._sizes = self._splitter.sizes()
            self._splitter.setSizes([PAGE_WIDTH, self.width() - PAGE_WIDTH])
        elif self._sizes:
            self._splitter.setSizes(self._sizes)
        self._fit()

    def _leave(self) -> None:
        if self.page.beside is None:
            self.read(None)
        self.return_to_page()
