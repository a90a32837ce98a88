"""The list of pages."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence

from strongroom_desktop.shared.navigation import PAGES
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.labels import Badge
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row
from strongroom_desktop.widgets.theme import GAP, Tone

# For each page with a badge: its tone, and what it counts.
BADGES: dict[str, tuple[Tone, str]] = {
    "search": ("info", "new in watched searches"),
    "work": ("warning", "waiting for your decision"),
}


def page_shortcut(name: str) -> QKeySequence:
    return QKeySequence(f"Ctrl+{PAGES.index(name) + 1}")


class _WatchCounter(LiveWidget):
    """Counts the new hits of watched searches, apart from the sidebar since that can be slow."""

    topics = ("library", "tags", "watches")
    counted = Signal(int)

    async def load(self) -> None:
        watches = await self.shell.call(lambda: self.runtime.watches.all())
        self.counted.emit(len({row.digest for watch in watches for row in watch.new}))


class Sidebar(LiveWidget):
    topics = ("proposals",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._buttons: dict[str, Button] = {}
        self._current, self._narrow = "", False
        self._waiting = dict.fromkeys(BADGES, 0)
        for name in PAGES:
            button = Button(name.title(), partial(shell.go, name), "page", icon=name)
            button.setCheckable(True)
            keys = page_shortcut(name).toString(QKeySequence.SequenceFormat.NativeText)
            button.setToolTip(f"{name.title()} ({keys})")
            self._buttons[name] = button
        self._badges = {name: Badge() for name in BADGES}
        for page, badge in self._badges.items():
            badge.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self._buttons[page].setLayout(row(STRETCH, badge, margin=(GAP, 0)))
        counter = _WatchCounter(shell)
        counter.setParent(self)
        counter.setFixedSize(0, 0)
        counter.counted.connect(self._show_new_hits)
        *upper, settings = self._buttons.values()
        self.setLayout(
            row(panel(column(*upper, STRETCH, settings, gap=2, margin=(GAP, 12)), "sidebar"))
        )
        self._update_buttons()

    async def load(self) -> None:
        pending = await self.shell.call(lambda: self.runtime.proposals.list("pending"))
        self._waiting["work"] = len(pending)
        self._update_buttons()

    def mark(self, current: str) -> None:
        self._current = current
        self._update_buttons()

    def set_narrow(self, narrow: bool) -> None:
        """Shows only the icons, which leaves a small screen to the documents."""
        if narrow != self._narrow:
            self._narrow = narrow
            self._update_buttons()

    def _show_new_hits(self, count: int) -> None:
        self._waiting["search"] = count
        self._update_buttons()

    def _update_buttons(self) -> None:
        self.setFixedWidth(57 if self._narrow else 72 + self.fontMetrics().height() * 5)
        for name, button in self._buttons.items():
            button.setText("" if self._narrow else name.title())
            button.setChecked(name == self._current)
            button.set_icon(name, "accent" if name == self._current else "muted")
        for name, (tone, meaning) in BADGES.items():
            waiting, button = self._waiting[name], self._buttons[name]
            if waiting and self._narrow:
                button.set_icon(name, "warning")
            count = "99+" if waiting > 99 else str(waiting)
            self._badges[name].set(count if waiting and not self._narrow else "", tone)
            button.setAccessibleDescription(f"{waiting} {meaning}" if waiting else "")
