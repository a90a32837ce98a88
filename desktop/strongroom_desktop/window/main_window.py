"""The main window: the sidebar, menus and status bar, round the page in view."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from strongroom_desktop.shared.import_lock import import_under_lock
from strongroom_desktop.shared.navigation import (
    PAGES,
    CompareTarget,
    Destination,
    PageName,
    Target,
    page_of,
)
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.layout import column, panel, row
from strongroom_desktop.window.banner import Banner
from strongroom_desktop.window.drop_zone import DropZone
from strongroom_desktop.window.error_dialogs import ErrorDialogs
from strongroom_desktop.window.menus import add_menus
from strongroom_desktop.window.notifier import Notifier
from strongroom_desktop.window.page_loader import build_page, import_page, is_imported
from strongroom_desktop.window.page_with_reader import PageWithReader
from strongroom_desktop.window.sidebar import Sidebar
from strongroom_desktop.window.status_bar import CaseIndicator, CoverageIndicator, EndpointIndicator
from strongroom_desktop.window.tab_order import order_tab_stops
from strongroom_desktop.window.toast import Toast

if TYPE_CHECKING:
    from strongroom_desktop.reader.comparison.page import ComparisonPage

FIRST_SIZE, LEAST_SIZE = (1320, 820), (680, 360)
ROOM_FOR_PAGE_NAMES = 1120


class MainWindow(QMainWindow):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.painted, self.closed = asyncio.Event(), asyncio.Event()
        self.setWindowTitle("Strongroom")
        if look := shell.window_state.get("look"):
            theme.choose(look)
        theme.apply_style_sheet(self)
        self._pages: dict[str, PageWithReader] = {}
        self._wanted: PageName | None = None
        self._comparison: ComparisonPage | None = None
        self._sidebar, self._stack = Sidebar(shell), QStackedWidget()
        self.current = PageWithReader("", Page(shell))
        self._stack.addWidget(self.current)
        body = panel(column(Banner(shell), (row(self._sidebar, (self._stack, 1), gap=0), 1), gap=0))
        self.setCentralWidget(body)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(CoverageIndicator(shell), 1)
        self.statusBar().addPermanentWidget(CaseIndicator(shell))
        self.statusBar().addPermanentWidget(EndpointIndicator(shell))
        add_menus(shell, self, lambda: self.current)
        self._toast = Toast(self._stack)
        self._error_dialogs = ErrorDialogs(shell, self)
        DropZone(shell, body, takes_draft=lambda: self.current.name == "check")
        Notifier(shell, self)
        shell.failed.connect(self._error_dialogs.report)
        shell.toast_wanted.connect(self._toast.say)
        shell.page_wanted.connect(self._go_when_imported)
        shell.comparison_wanted.connect(
            lambda target: shell.run(self._compare(target), owner=self, key="compare")
        )
        shell.reader_wanted.connect(lambda request: self.current.read(request))
        shell.reader_focus_wanted.connect(lambda: self.current.enter_reader())
        self._restore()

    def go(self, destination: Destination) -> Page:
        name = self._wanted = page_of(destination)
        if name not in self._pages:
            self._pages[name] = PageWithReader(name, build_page(name, self.shell))
            self._stack.addWidget(self._pages[name])
        if self._comparison:
            self._comparison.forget()
        self.current = self._pages[name]
        self._stack.setCurrentWidget(self.current)
        self._sidebar.mark(name)
        self.shell.window_state.set("page", name)
        if self.current.page.isHidden():
            self.current.read(None)
        self.current.page.focus()
        if isinstance(destination, Target):
            self.current.page.reveal(destination)
        return self.current.page

    def come_forward(self) -> bool:
        if self.closed.is_set():
            return False
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        return True

    def focusNextPrevChild(self, next: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(next)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.set()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sidebar.set_narrow(self.width() < ROOM_FOR_PAGE_NAMES)

    def closeEvent(self, event: QCloseEvent) -> None:
        # What is in view keeps its place, and saves what was typed, as it is hidden.
        self._stack.hide()
        self.shell.window_state.set(
            "geometry", bytes(self.saveGeometry().toBase64().data()).decode()
        )
        self.closed.set()

    async def _compare(self, target: CompareTarget) -> None:
        """Covers the current page, which stays marked in the sidebar and is gone back to."""
        await self.shell.call(import_under_lock, "strongroom_desktop.reader.comparison.page")
        if self._comparison is None:
            from strongroom_desktop.reader.comparison.page import ComparisonPage

            self._comparison = ComparisonPage(self.shell)
            self._comparison.left.connect(self._leave_comparison)
            self._pages["compare"] = PageWithReader("compare", self._comparison)
            self._stack.addWidget(self._pages["compare"])
        self.current = self._pages["compare"]
        self.current.read(None)
        self._stack.setCurrentWidget(self.current)
        self._comparison.reveal(target)
        self._comparison.focus()

    def _leave_comparison(self) -> None:
        self.go(self._wanted or PAGES[0])

    def _restore(self) -> None:
        window_state = self.shell.window_state
        self.setMinimumSize(*LEAST_SIZE)
        if not self.restoreGeometry(
            QByteArray.fromBase64(str(window_state.get("geometry")).encode())
        ):
            screen = QGuiApplication.primaryScreen().availableSize()
            width, height = FIRST_SIZE
            self.resize(min(width, screen.width() - 40), min(height, screen.height() - 60))
        last = window_state.get("page")
        if last in PAGES[1:]:
            self._go_when_imported(last)
        else:
            self.go(PAGES[0])

    def _go_when_imported(self, destination: Destination) -> None:
        """Goes to a page, first importing it on a worker thread if that is still to do."""
        name = page_of(destination)

        async def go_later() -> None:
            await self.shell.call(import_page, name)
            if self._wanted == name:
                self.go(destination)

        if is_imported(name):
            self.go(destination)
        else:
            self._wanted = name
            self._sidebar.mark(name)
            self.shell.run(go_later(), owner=self)
