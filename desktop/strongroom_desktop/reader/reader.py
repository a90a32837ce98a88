"""The reader beside a page: one pane, or two side by side."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from strongroom_desktop.reader.pane import ReaderPane
from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.layout import discard

PANE_WIDTH = 320


class Reader(QSplitter):
    """Holds one or two panes. `pane` was used last, and is where the next document opens."""

    left = Signal()
    width_wanted = Signal()
    split = Signal()

    def __init__(self, shell: Shell, *, closable: bool) -> None:
        super().__init__()
        self._shell = shell
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.panes: list[ReaderPane] = []
        self._use(self._add_pane(closable))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def open(self, request: ReaderRequest) -> None:
        for pane in self.panes:
            if pane is self.pane:
                pane.open(request)
            else:
                pane.resume()

    def resume(self) -> None:
        for pane in self.panes:
            pane.resume()

    def forget(self) -> None:
        """Drops all but the kept tabs."""
        for pane in list(self.panes):
            pane.forget()
            if pane is not self.panes[0] and not pane.tabs.all:
                self._remove(pane)

    def toggle_split(self) -> None:
        if len(self.panes) > 1:
            self._remove(self.panes[1])
        elif place := self.pane.place:
            self.pane.keep()
            self._use(self._add_pane(closable=True))
            self.setSizes([self.width()] * 2)
            self.pane.open(place)
            self.pane.setFocus()
            self.split.emit()

    def _add_pane(self, closable: bool) -> ReaderPane:
        pane = ReaderPane(self._shell, closable=closable)
        pane.setMinimumWidth(PANE_WIDTH)
        pane.left.connect(partial(self._remove, pane) if self.panes else self.left)
        pane.emptied.connect(partial(self._on_emptied, pane))
        pane.split_wanted.connect(self.toggle_split)
        pane.width_wanted.connect(self.width_wanted)
        self.panes.append(pane)
        self.addWidget(pane)
        return pane

    def _on_emptied(self, pane: ReaderPane) -> None:
        if pane is not self.panes[0]:
            self._remove(pane)
        elif len(self.panes) > 1:
            pane.tabs = self.panes[1].tabs
            self._remove(self.panes[1])
            pane.resume()
        else:
            self._shell.close_reader()
            self.left.emit()

    def _remove(self, pane: ReaderPane) -> None:
        self.panes.remove(pane)
        self._use(self.panes[0])
        discard(pane)
        self.split.emit()

    def _use(self, pane: ReaderPane) -> None:
        self.pane = pane
        self.setFocusProxy(pane)

    def _follow_focus(self, _: QWidget | None, now: QWidget | None) -> None:
        for pane in self.panes:
            if now and pane is not self.pane and pane.isAncestorOf(now):
                self._use(pane)
