"""Drives the real window from `async def` tests, on the same kind of loop as the app's."""

import asyncio
import inspect
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import qasync
from PySide6.QtCore import QCoreApplication, QEvent, Qt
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

from strongroom_core.errors import StrongroomError
from strongroom_desktop import theme
from strongroom_desktop.app import WORKER_THREADS
from strongroom_desktop.shell import Shell
from strongroom_desktop.window import Window

PATIENCE = 60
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
            finally:
                await self.close()

        self.loop.run_until_complete(with_window())
        if self.bugs:
            raise self.bugs[0]

    def open(self, resize=True):
        self.shell = Shell(self.runtime)
        self.shell.failed.connect(self._note_failure)
        self.window = Window(self.shell)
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
        await self.shell.save_memory()
        await self.close()
        self.open(resize)
        await self.settle()

    async def go(self, page, target=""):
        shown = self.window.go(page, target)
        await self.settle()
        return shown

    async def settle(self, seconds=0.05):
        await asyncio.sleep(seconds)

    async def until(self, condition, seconds=PATIENCE):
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
        for widget in self._visible(within or self.window):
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
        return [w for w in self._visible(root) if pattern.search(_name(w))]

    async def find(self, name, within=None):
        """Waits for an enabled control of that name. Of several, the newest."""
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
        shown = [d for d in self.window.findChildren(QDialog) if d.isVisible()]
        return shown[-1] if shown else None

    async def pick(self, path):
        """Answers the open file dialog."""
        dialog = await self.until(lambda: isinstance(self.dialog(), QFileDialog) and self.dialog())
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        await self.settle(0.01)

    def unnamed(self, within=None):
        """The controls, in view or not, that a screen reader could not name."""
        root = within or self.window
        return [
            f"{type(w).__name__} in {type(w.parent()).__name__}"
            for w in root.findChildren(QWidget)
            if isinstance(w, CONTROLS) and not _is_part(w) and not _name(w)
        ]

    async def screenshot(self, file, dark=False):
        theme.use(QApplication.instance(), theme.DARK if dark else theme.LIGHT)
        await self.settle(0.2)
        (self.dialog() or self.window).grab().save(str(file))
        if dark:
            theme.use(QApplication.instance(), theme.LIGHT)

    def _visible(self, root):
        return [widget for widget in root.findChildren(QWidget) if widget.isVisible()]

    def _note_failure(self, error):
        if not isinstance(error, StrongroomError):
            self.bugs.append(error)


def _name(widget):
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
    return qapp


@pytest.fixture
def gui(themed_app, runtime):
    """The open window, with no background work. A bug in any of its tasks fails the test."""
    loop = qasync.QEventLoop(themed_app)
    asyncio.set_event_loop(loop)
    workers = ThreadPoolExecutor(WORKER_THREADS)
    loop.set_default_executor(workers)
    yield Gui(runtime, loop)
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
