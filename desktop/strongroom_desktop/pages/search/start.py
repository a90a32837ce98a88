"""What stands in the place of results before anything is typed: watches, recent work and tips."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLayout

from strongroom_core.base import counted
from strongroom_core.library import file_name
from strongroom_desktop.shared.navigation import SearchTarget
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.file_types import type_icon
from strongroom_desktop.widgets.labels import Badge, Label, tip
from strongroom_desktop.widgets.layout import STRETCH, clear, column, row, scrolling
from strongroom_desktop.widgets.theme import WIDE

if TYPE_CHECKING:
    from strongroom_core.work import Watch

TIPS = {
    '"relief valve"': "These exact words",
    "pump -diesel": "Leave a word out",
    "pump NEAR/5 leak": "At most five words apart",
    "inspect*  *meter": "Words that begin or end this way",
    "path:2026/reports": "Only in some folders",
    "from:okafor": "Mail from someone",
    "after:2025-06": "Written since a date",
    "in:help": "Strongroom's own manual",
}
MOST_RECENT_SHOWN = 5


class StartPanel(LiveWidget):
    topics = ("library", "tags", "watches", "settings")
    watch_opened = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shown: object = None
        self._sections = column(gap=2)
        body = column(self._sections, _heading("Search tips"), _tips(), STRETCH, margin=(WIDE, 4))
        self.setLayout(column(scrolling(body)))

    async def load(self) -> None:
        shown = watches, searches, documents = await self.shell.call(self._fetch)
        if shown == self._shown:
            return
        self._shown = shown
        clear(self._sections)
        if watches:
            self._sections.addLayout(_heading("Watched searches"))
        for watch in watches:
            self._sections.addLayout(self._watch_line(watch))
        if searches:
            self._sections.addLayout(_heading("Recent searches", partial(self._forget, "searches")))
        for query in searches:
            self._sections.addWidget(
                _line(query, "clock", partial(self.shell.go, SearchTarget(query)))
            )
        if documents:
            forget = partial(self._forget, "documents")
            self._sections.addLayout(_heading("Recent documents", forget))
        for path in documents:
            icon = type_icon(path.rpartition(".")[2].lower())
            line = _line(file_name(path), icon, partial(self.shell.open_document, path))
            line.setToolTip(tip(path))
            self._sections.addWidget(line)

    def _fetch(self) -> tuple[list["Watch"], list[str], list[str]]:
        runtime, state = self.runtime, self.shell.window_state
        self.shell.expire_recent()
        searches = [q for q in state.recent("searches") if runtime.redactor.text(q) == q]
        documents = [path for path in state.recent("documents") if runtime.library.own_digest(path)]
        return runtime.watches.all(), searches[:MOST_RECENT_SHOWN], documents[:MOST_RECENT_SHOWN]

    def _watch_line(self, watch: "Watch") -> QLayout:
        line = _line(watch.query, "search", partial(self.watch_opened.emit, watch))
        stop = IconButton(
            "close",
            f"Stop watching {watch.query}",
            lambda: self.shell.run(self.shell.call(self.runtime.watches.remove, watch.query)),
        )
        if watch.problem:
            badge = Badge("Cannot run", "error")
            badge.setToolTip(tip(watch.problem))
        elif watch.new:
            badge = Badge(f"{len(watch.new):,} new", "info")
            line.setAccessibleDescription(counted(len(watch.new), "new document"))
        else:
            return row((line, 1), stop)
        return row((line, 1), badge, stop)

    def _forget(self, kind: str) -> None:
        self.shell.window_state.forget_recent(kind)
        self.reload()


def _line(text: str, icon: str, on_click: Callable[[], object]) -> Button:
    return Button(" ".join(text.split())[:200], on_click, "line", icon=icon)


def _heading(title: str, forget: Callable[[], object] | None = None) -> QLayout:
    line = row(Label(title, "caption"), STRETCH, margin=(4, WIDE, 0, 2))
    if forget:
        button = Button("Clear", forget, "source")
        button.setAccessibleName(f"Clear {title.lower()}")
        line.addWidget(button)
    return line


def _tips() -> QLayout:
    grid = QGridLayout()
    grid.setContentsMargins(4, 0, 0, WIDE)
    grid.setHorizontalSpacing(WIDE)
    grid.setVerticalSpacing(10)
    grid.setColumnStretch(1, 1)
    for number, (example, meaning) in enumerate(TIPS.items()):
        grid.addWidget(Label(example, "code"), number, 0)
        grid.addWidget(Label(meaning, "muted", wrap=True), number, 1)
    return grid
