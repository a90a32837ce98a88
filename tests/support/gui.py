"""Drives the real window from `async def` tests, on the same kind of loop as the app's.

The driver must not change how long a widget lives. PySide makes whoever calls `findChildren` the
owner of all that it finds, so use `widgets`. Garbage is collected after each action.
"""

import asyncio
import gc
import inspect
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import qasync
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)
from shiboken6 import isValid

from strongroom_core.base.errors import StrongroomError
from strongroom_desktop.app.startup import WORKER_THREADS
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.window.main_window import MainWindow

TIMEOUT_SECONDS = 60
CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
)


class Gui:
    """Finds controls as a screen reader does: among the visible ones, by accessible name."""

    def __init__(self, runtime, loop):
        self.runtime, self.loop = runtime, loop
        self.bugs = []

    def run(self, scenario):
        """The window lives only inside the loop: between fixtures, pytest-qt runs Qt without it."""

        async def with_window():
            self.open()
            try:
                await scenario()
                await self.quiet()
                assert not (kept := self.dangling()), f"Deleted, but still in use: {kept}"
            finally:
                await self.close()

        self.loop.set_exception_handler(self._note_stray)
        gc.freeze()  # So that a collection looks only at what this test made.
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sys, "excepthook", lambda _, error, __: self.bugs.append(error))
                patch.setattr(threading, "excepthook", lambda e: self.bugs.append(e.exc_value))
                self.loop.run_until_complete(with_window())
        finally:
            gc.unfreeze()
        if self.bugs:
            raise self.bugs[0]

    def open(self, resize=True):
        self.shell = Shell(self.runtime)
        self.shell.failed.connect(self._note_failure)
        self.window = MainWindow(self.shell)
        if resize:
            self.window.resize(1366, 768)
        self.window.show()

    async def close(self):
        self.window.close()
        await self.shell.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    async def restart(self, resize=True):
        """Quits, and starts again on the same home."""
        self.window.close()
        await self.shell.save_window_state()
        await self.close()
        self.open(resize)
        await self.settle()

    async def go(self, destination):
        shown = self.window.go(destination)
        await self.settle()
        return shown

    async def settle(self, seconds=0.05):
        await asyncio.sleep(seconds)
        gc.collect()

    async def quiet(self, seconds=1):
        """Lets what the last action began run its course, unless that takes longer than this."""
        deadline, calm = time.monotonic() + seconds, 0
        while calm < 2 and time.monotonic() < deadline:
            await asyncio.sleep(0.003)
            calm = 0 if self.shell.is_working else calm + 1
        gc.collect()

    def dangling(self):
        """Attributes of live widgets that hold a deleted one. Their next use would fail."""
        return [
            f"{type(widget).__name__}.{name}"
            for widget in widgets(self.window)
            for name, value in vars(widget).items()
            for held in _members(value)
            if isinstance(held, QObject) and not isValid(held)
        ]

    async def until(self, condition, seconds=TIMEOUT_SECONDS):
        """Waits for `condition()` to give something true, and returns that."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if self.bugs:
                raise self.bugs.pop()
            assert time.monotonic() < deadline, f"Timed out. The window shows:\n{self.text()}"
            await asyncio.sleep(0.01)
        return value

    async def see(self, text):
        await self.until(lambda: text in self.text())

    def text(self, within=None):
        """All the words in view: labels, buttons, fields and the rows of lists."""
        lines = []
        for widget in self.visible(within or self.window):
            if isinstance(widget, QLabel | QLineEdit | QAbstractButton):
                lines.append(widget.text())
            elif isinstance(widget, QTextEdit | QPlainTextEdit):
                lines.append(widget.toPlainText())
            elif isinstance(widget, QAbstractItemView) and not isinstance(widget, QHeaderView):
                lines.extend(self.rows(widget))
        return "\n".join(filter(None, lines))

    def rows(self, view):
        model, role = view.model(), Qt.ItemDataRole.AccessibleTextRole
        rows = []
        for number in range(model.rowCount() if model else 0):
            cells = []
            while (index := model.index(number, len(cells))).isValid():
                cells.append(str(index.data(role) or index.data() or ""))
            rows.append(" | ".join(cells))
        return rows

    def all(self, name, within=None):
        """`name` is the whole name, or a compiled pattern. An open dialog hides the rest."""
        pattern = name if isinstance(name, re.Pattern) else re.compile(f"^{re.escape(name)}$")
        root = within or self.dialog() or self.window
        return [w for w in self.visible(root) if pattern.search(name_of(w))]

    async def find(self, name, within=None):
        """Waits for an enabled control of that name. Of several, the lowest."""
        found = await self.until(lambda: [w for w in self.all(name, within) if w.isEnabled()])
        return found[-1]

    async def click(self, name, within=None):
        control = name if isinstance(name, QWidget) else await self.find(name, within)
        QTest.mouseClick(control, Qt.MouseButton.LeftButton)
        await self.settle(0.01)

    async def click_row(self, name, text):
        view = await self.find(name)
        await self.until(lambda: any(text in row for row in self.rows(view)))
        number = next(n for n, row in enumerate(self.rows(view)) if text in row)
        index = view.model().index(number, 0)
        view.scrollTo(index)
        at = view.visualRect(index).center()
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=at)
        await self.settle(0.01)

    async def type(self, name, text):
        """Replaces what the field holds, and leaves the cursor in it."""
        field = name if isinstance(name, QWidget) else await self.find(name)
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        self.keys(text, field)
        return field

    def keys(self, text, field=None):
        for character in text:
            QTest.sendKeyEvent(
                QTest.KeyAction.Click,
                field or self.focused(),
                Qt.Key.Key_unknown,
                character,
                Qt.KeyboardModifier.NoModifier,
            )

    async def press(self, keys):
        """Such as "Return" or "Ctrl+2", to whatever has the focus."""
        top = self.dialog() or self.window
        if not (top.isActiveWindow() or QApplication.activePopupWidget()):
            # With no window manager, nothing gives the keyboard back after a dialog.
            top.activateWindow()
            await self.until(top.isActiveWindow)
        QTest.keySequence(QApplication.activePopupWidget() or self.focused(), keys)
        await self.settle(0.01)

    def focused(self):
        top = self.dialog() or self.window
        return top.focusWidget() or top

    async def choose(self, text):
        """Picks a line of the open menu."""
        menu = await self.until(QApplication.activePopupWidget)
        assert isinstance(menu, QMenu)
        action = next(a for a in menu.actions() if a.text().replace("&&", "&") == text)
        assert action.isEnabled()
        menu.close()
        action.trigger()
        await self.settle(0.01)

    def dialog(self):
        modal = QApplication.activeModalWidget()
        return modal if isinstance(modal, QDialog) and _is_in(modal, self.window) else None

    async def pick(self, path):
        """Answers the open file dialog."""
        dialog = await self.until(lambda: isinstance(self.dialog(), QFileDialog) and self.dialog())
        [name] = [each for each in widgets(dialog) if each.objectName() == "fileNameEdit"]
        name.setText(str(path))
        dialog.accept()
        await self.settle(0.01)

    def unnamed(self, within=None):
        """The controls, in view or not, that a screen reader could not name."""
        root = within or self.window
        return [
            f"{type(w).__name__} in {type(w.parent()).__name__}"
            for w in widgets(root)
            if isinstance(w, CONTROLS) and not _is_part(w) and not name_of(w)
        ]

    async def screenshot(self, file, dark=False):
        theme.use(QApplication.instance(), theme.DARK if dark else theme.LIGHT)
        await self.settle(0.2)
        (self.dialog() or self.window).grab().save(str(file))
        if dark:
            theme.use(QApplication.instance(), theme.LIGHT)

    def visible(self, root):
        """From the top down, and then from left to right."""
        shown = [w for w in QApplication.allWidgets() if w.isVisible() and _is_in(w, root)]
        return sorted(shown, key=lambda widget: widget.mapToGlobal(QPoint()).toTuple()[::-1])

    def _note_stray(self, _, context):
        self.bugs.append(context.get("exception") or AssertionError(context["message"]))

    def _note_failure(self, error):
        if not isinstance(error, StrongroomError):
            self.bugs.append(error)


def widgets(root):
    """All that `root` holds, with its dialogs and menus, in no order."""
    return [widget for widget in QApplication.allWidgets() if _is_in(widget, root)]


def _is_in(widget, root):
    """Unlike `isAncestorOf`, also across windows."""
    if widget is root:
        return False
    while widget and not root.isAncestorOf(widget):
        widget = widget.window().parentWidget()
    return widget is not None


def _members(value):
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, list | tuple | set) else [value]


def name_of(widget):
    label = widget.text() if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName() or label


def _is_part(widget):
    """Qt builds some controls out of others, which are not stops of their own."""
    parent = widget.parentWidget()
    while parent and not isinstance(parent, CONTROLS):
        parent = parent.parentWidget()
    return parent is not None or widget.objectName().startswith(("qt_", "Scroll"))


@pytest.fixture(scope="session")
def themed_app(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    theme.follow_system(qapp)
    yield qapp
    # The offscreen platform would delete what it holds after Python has gone, and crash.
    qapp.clipboard().clear()


@pytest.fixture
def gui(themed_app, runtime):
    """The open window, with no background work. A bug in any of its tasks fails the test."""
    loop = qasync.QEventLoop(themed_app)
    asyncio.set_event_loop(loop)
    workers = ThreadPoolExecutor(WORKER_THREADS)
    loop.set_default_executor(workers)
    yield Gui(runtime, loop)
    theme.choose("")
    workers.shutdown()
    loop.close()
    asyncio.set_event_loop(None)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    if not (inspect.iscoroutinefunction(test) and "gui" in fixtures):
        return None
    arguments = {name: fixtures[name] for name in inspect.signature(test).parameters}
    fixtures["gui"].run(lambda: test(**arguments))
    return True


def pytest_itemcollected(item):
    # The offscreen platform warns about each thing that a real screen would do.
    item.add_marker(pytest.mark.qt_log_ignore("^This plugin does not support", extend=True))
