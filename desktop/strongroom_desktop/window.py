"""The main window: the frame, and the page that it shows."""

import asyncio

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from strongroom_desktop.frame.failures import Failures
from strongroom_desktop.frame.sidebar import Sidebar
from strongroom_desktop.frame.toast import Toast
from strongroom_desktop.kit.layout import panel, row
from strongroom_desktop.page import Page
from strongroom_desktop.pages import build_page
from strongroom_desktop.shell import Shell


class Window(QMainWindow):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.closed = asyncio.Event()
        self.setWindowTitle("Strongroom")
        self._pages: dict[str, Page] = {}
        self._sidebar = Sidebar(shell)
        self._stack = QStackedWidget()
        body = panel(row(self._sidebar, (self._stack, 1), gap=0))
        self.setCentralWidget(body)
        self._toast = Toast(body)
        self._failures = Failures(shell, self)
        shell.failed.connect(self._failures.report)
        shell.toast_wanted.connect(self._toast.say)
        shell.page_wanted.connect(self.go)

    def go(self, name: str, target: str = "") -> Page:
        if name not in self._pages:
            self._pages[name] = build_page(name, self.shell)
            self._stack.addWidget(self._pages[name])
        page = self._pages[name]
        self._stack.setCurrentWidget(page)
        self._sidebar.mark(name)
        page.focus()
        if target:
            page.reveal(target)
        return page

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.set()
