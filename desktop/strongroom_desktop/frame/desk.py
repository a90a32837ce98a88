"""A page with room for the reader beside it. Each page keeps its own document open."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from strongroom_desktop.kit.layout import panel, row
from strongroom_desktop.page import Page
from strongroom_desktop.reader.request import Reading

if TYPE_CHECKING:
    from strongroom_desktop.reader.reader import Reader

READER_WIDTH = 360


class Desk(QWidget):
    def __init__(self, name: str, page: Page) -> None:
        super().__init__()
        self.page = page
        self._reader: Reader | None = None
        self._came_from: QWidget | None = None
        self._room = row()
        self._pane = panel(self._room)
        self._pane.setMinimumWidth(READER_WIDTH)
        widths = (480, 720) if page.leads_reader else (640, 560)
        splitter = page.shell.splitter(f"{name}.reader", (page, widths[0]), (self._pane, widths[1]))
        splitter.setStretchFactor(0, 1)
        splitter.setStretchFactor(1, 1)
        self.setLayout(row(splitter))
        self._pane.hide()

    @property
    def reader(self) -> "Reader | None":
        """The reader, if it is open."""
        return None if self._pane.isHidden() else self._reader

    def read(self, reading: Reading | None) -> None:
        if reading is None:
            self._pane.hide()
            return
        if self._reader is None:
            from strongroom_desktop.reader.reader import Reader

            self._reader = Reader(self.page.shell, closable=not self.page.leads_reader)
            self._reader.left.connect(self._leave)
            self._room.addWidget(self._reader)
        self._reader.open(reading)
        self._pane.show()
        if reading.takes_focus:
            self.enter_reader()

    def enter_reader(self) -> None:
        if reader := self.reader:
            focused = self.window().focusWidget()
            if focused and self.page.isAncestorOf(focused):
                self._came_from = focused
            reader.setFocus()

    def return_to_page(self) -> None:
        if self._came_from and isValid(self._came_from) and self._came_from.isVisible():
            self._came_from.setFocus()
        else:
            self.page.focus()

    def _leave(self) -> None:
        if not self.page.leads_reader:
            self._pane.hide()
        self.return_to_page()
