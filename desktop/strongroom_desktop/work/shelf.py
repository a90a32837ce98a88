"""The frame of each tab: a list of things on the left, and the chosen one on the right."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.errors import NotFoundError
from strongroom_core.workspace.names import name_key
from strongroom_desktop.kit.buttons import Choice, Choices, IconButton
from strongroom_desktop.kit.labels import ElidedLabel
from strongroom_desktop.kit.layout import Item, column, panel, row
from strongroom_desktop.kit.lists import Entry, ListView
from strongroom_desktop.kit.panels import EmptyState, InlineNotice
from strongroom_desktop.page import LiveWidget
from strongroom_desktop.shell import Shell
from strongroom_desktop.theme import GAP, WIDE

# Beside the reader there is no room for the list, and a menu takes its place.
NARROW = 760


class Listed(NamedTuple):
    name: str
    entry: Entry


class Shelf(LiveWidget):
    def __init__(self, shell: Shell, title: str, empty: EmptyState) -> None:
        super().__init__(shell)
        self.name = ""
        self.notice = InlineNotice()
        self.heading = ElidedLabel(look="heading")
        self.list = ListView[Listed](
            title, lambda listed: listed.entry, key=lambda listed: name_key(listed.name)
        )
        self.list.chosen.connect(self._on_chosen)
        self.others = IconButton("sidebar", f"Other {title.lower()}", menu=self._choices)
        self._side = panel(column(self.list, margin=(0, 0, GAP, 0)))
        self._detail = column(self.notice, gap=12, margin=(WIDE, 0, 0, 0))
        self._empty = empty
        self._full = shell.splitter(
            f"work.{title.lower()}", (self._side, 280), (panel(self._detail), 820)
        )
        self._stack = QStackedWidget()
        for face in (QWidget(), self._empty, self._full):
            self._stack.addWidget(face)
        self.content = column((self._stack, 1), margin=(0, 12, 0, 0))
        self.setLayout(self.content)

    def listing(self) -> list[Listed]:
        """Called on a worker thread."""
        raise NotImplementedError

    async def present(self, name: str) -> None:
        raise NotImplementedError

    def set_detail(self, tools: list[QWidget], *items: Item) -> None:
        top = row(self.others, (self.heading, 1), *tools)
        self._detail.insertLayout(0, top)
        self._detail.addLayout(column(*items, gap=12), 1)

    def reveal(self, name: str) -> None:
        self.name = name
        self.notice.clear()
        self.reload()

    def change(self, work: Callable[[], object], then_show: str = "") -> None:
        """Makes a change off the window's thread, and says so if it is refused."""

        async def run() -> None:
            await self.shell.call(work)
            self.reveal(then_show or self.name)

        self.shell.run(run(), on_error=self.notice.fail)

    async def load(self) -> None:
        wanted = self.name
        rows = await self.shell.call(self.listing)
        if wanted != self.name:
            return
        self.list.set_rows(rows)
        if rows:
            chosen = next((r for r in rows if name_key(r.name) == name_key(wanted)), rows[0])
            self.name = chosen.name
            if self.list.current() != chosen:
                self.list.select(name_key(chosen.name), announce=False)
            try:
                await self.present(chosen.name)
            except NotFoundError:
                self.reload()
        self._stack.setCurrentWidget(self._full if rows else self._empty)

    def set_browsing(self, browsing: bool) -> None:
        self._stack.setVisible(browsing)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        is_narrow = self.width() < NARROW
        self._side.setVisible(not is_narrow)
        self.others.setVisible(is_narrow)
        self._detail.setContentsMargins(0 if is_narrow else WIDE, 0, 0, 0)

    def _on_chosen(self, listed: Listed) -> None:
        self.reveal(listed.name)

    def _choices(self) -> Choices:
        def choice(listed: Listed) -> Choice:
            return Choice(
                listed.entry.title, lambda: self.reveal(listed.name), listed.name == self.name
            )

        return map(choice, self.list.rows)
