"""The frame of each tab: a list of things on the left, and the chosen one on the right."""

from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.base import NotFoundError
from strongroom_core.work import name_key
from strongroom_desktop.shared.list_and_detail import ListAndDetail
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.labels import ElidedLabel
from strongroom_desktop.widgets.layout import Item, column, row
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import WIDE


class TabRow(NamedTuple):
    name: str
    entry: ListItem


class TabFrame(LiveWidget):
    def __init__(self, shell: Shell, title: str, empty: EmptyState) -> None:
        super().__init__(shell)
        self.name = ""
        self.notice = InlineNotice()
        self.heading = ElidedLabel(look="heading")
        self.list = ListView[TabRow](
            title, lambda listed: listed.entry, key=lambda listed: name_key(listed.name)
        )
        self.list.chosen.connect(lambda listed: self.reveal(listed.name))
        self._empty, self._full = empty, ListAndDetail(shell, self.list)
        self._stack = QStackedWidget()
        for face in (QWidget(), self._empty, self._full):
            self._stack.addWidget(face)
        self.content = column((self._stack, 1), margin=(0, WIDE, 0, 0))
        self.setLayout(self.content)

    def listing(self) -> list[TabRow]:
        """Returns the rows of the list. Runs on a worker thread."""
        raise NotImplementedError

    async def present(self, name: str) -> None:
        raise NotImplementedError

    def print(self) -> bool:
        """Begins to print the chosen thing, and returns whether there is one that can be."""
        return False

    def set_detail(self, tools: list[QWidget], *items: Item) -> None:
        top = row(self._full.others, (self.heading, 1), *tools)
        self._full.detail.addLayout(column(top, self.notice, *items, gap=12))

    def reveal(self, name: str) -> None:
        self.name = name
        self.notice.clear()
        self.reload()

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts a task, whose refusal is shown in the tab's notice."""
        self.shell.run(work, on_error=self.notice.fail)

    def change(self, work: Callable[[], object], then_show: str = "") -> None:
        """Makes a change off the window's thread, and says so if it is refused."""

        async def apply() -> None:
            await self.shell.call(work)
            self.reveal(then_show or self.name)

        self.run(apply())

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
                self.reload(at_once=False)
        self._stack.setCurrentWidget(self._full if rows else self._empty)

    def set_browsing(self, browsing: bool) -> None:
        self._stack.setVisible(browsing)
