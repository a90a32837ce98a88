"""The list of pages."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from strongroom_desktop.kit.buttons import Button
from strongroom_desktop.kit.labels import Badge
from strongroom_desktop.kit.layout import STRETCH, column, panel, row
from strongroom_desktop.page import LiveWidget
from strongroom_desktop.pages import PAGES
from strongroom_desktop.shell import Shell
from strongroom_desktop.theme import GAP


def page_shortcut(name: str) -> QKeySequence:
    return QKeySequence(f"Ctrl+{PAGES.index(name) + 1}")


class Sidebar(LiveWidget):
    topics = ("proposals",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._buttons: dict[str, Button] = {}
        for name in PAGES:
            button = Button(name.title(), partial(shell.go, name), "page", icon=name)
            button.setCheckable(True)
            keys = page_shortcut(name).toString(QKeySequence.SequenceFormat.NativeText)
            button.setToolTip(f"{name.title()} ({keys})")
            self._buttons[name] = button
        self._waiting = Badge("", "warning")
        self._waiting.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._buttons["work"].setLayout(row(STRETCH, self._waiting, margin=(GAP, 0)))
        self._waiting.hide()
        *upper, settings = self._buttons.values()
        self.setLayout(
            row(panel(column(*upper, STRETCH, settings, gap=2, margin=(GAP, 12)), "sidebar"))
        )
        self.set_narrow(False)

    def mark(self, current: str) -> None:
        for name, button in self._buttons.items():
            button.setChecked(name == current)
            button.set_icon(name, "accent" if name == current else "muted")

    async def load(self) -> None:
        proposals = len(await self.shell.call(lambda: self.runtime.proposals.list("pending")))
        self._waiting.set(str(proposals) if proposals else "", "warning")
        waiting = f"{proposals} waiting for your decision" if proposals else ""
        self._buttons["work"].setAccessibleDescription(waiting)

    def set_narrow(self, narrow: bool) -> None:
        """Icons alone, which leaves a small screen to the documents."""
        self.setFixedWidth(60 if narrow else 72 + self.fontMetrics().height() * 5)
        for name, button in self._buttons.items():
            button.setText("" if narrow else name.title())
