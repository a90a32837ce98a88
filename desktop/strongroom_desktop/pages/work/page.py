"""What the agent proposed, and what was saved."""

from collections.abc import Callable
from typing import cast

from PySide6.QtWidgets import QWidget

from strongroom_desktop.pages.work.cases_tab import CasesTab
from strongroom_desktop.pages.work.highlights_tab import HighlightsTab
from strongroom_desktop.pages.work.new_table import new_table
from strongroom_desktop.pages.work.notes_tab import NotesTab
from strongroom_desktop.pages.work.proposals_tab import ProposalsTab
from strongroom_desktop.pages.work.tab_frame import TabFrame
from strongroom_desktop.pages.work.tables_tab import TablesTab
from strongroom_desktop.pages.work.tags_tab import TagsTab
from strongroom_desktop.shared.extraction_jobs import ExtractionJobsView
from strongroom_desktop.shared.navigation import WORK_KINDS, WorkKind, WorkTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.layout import column, panel
from strongroom_desktop.widgets.panels import PageHeader, Tabs, headed

TABS: dict[WorkKind, Callable[[Shell], TabFrame]] = {
    "proposal": ProposalsTab,
    "note": NotesTab,
    "table": TablesTab,
    "tag": TagsTab,
    "highlight": HighlightsTab,
    "case": CasesTab,
}


class WorkPage(Page):
    topics = ("proposals",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        # Built when first shown: all of them at once would hold up the window.
        self._frames: dict[WorkKind, TabFrame] = {}
        self._holders = {kind: column() for kind in WORK_KINDS}
        tabs: dict[str, QWidget] = {f"{k.title()}s": panel(self._holders[k]) for k in WORK_KINDS}
        self._tabs = Tabs("Kinds of work", tabs)
        self._open_tab(WORK_KINDS[shell.window_state.get("work.tab", 0)])
        self._tabs.setUsesScrollButtons(True)
        self._tabs.currentChanged.connect(lambda number: self._open_tab(WORK_KINDS[number]))
        header = PageHeader(
            "Work",
            "Nothing changes until you approve it.",
            Button("New note", self._new_note, icon="note"),
            Button("New table", lambda: shell.run(new_table(shell, self)), icon="table"),
        )
        self.setLayout(
            headed(header, (column(ExtractionJobsView(shell), (self._tabs, 1), gap=0), 1))
        )

    async def load(self) -> None:
        waiting = await self.shell.call(lambda: len(self.runtime.proposals.list("pending")))
        self._tabs.setTabText(0, f"Proposals ({waiting})" if waiting else "Proposals")

    def focus(self) -> None:
        self._tabs.setFocus()

    def print(self) -> bool:
        return self._open_tab(WORK_KINDS[self._tabs.currentIndex()]).print()

    def reveal(self, target: WorkTarget) -> None:
        if target.is_new:
            self._new_note()
        else:
            self._open_tab(target.kind).reveal(target.name)

    def _open_tab(self, kind: WorkKind) -> TabFrame:
        if kind not in self._frames:
            self._frames[kind] = TABS[kind](self.shell)
            self._holders[kind].addWidget(self._frames[kind])
            self._frames[kind].show()
        self._tabs.setCurrentIndex(WORK_KINDS.index(kind))
        self.shell.window_state.set("work.tab", WORK_KINDS.index(kind))
        return self._frames[kind]

    def _new_note(self) -> None:
        cast(NotesTab, self._open_tab("note")).write(None)
