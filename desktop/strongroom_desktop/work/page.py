"""What the agent proposed, and what was saved."""

from strongroom_desktop.kit.buttons import Button
from strongroom_desktop.kit.layout import column
from strongroom_desktop.kit.panels import PageHeader, Tabs
from strongroom_desktop.page import Page
from strongroom_desktop.shell import Shell
from strongroom_desktop.theme import MARGIN, WIDE
from strongroom_desktop.work.jobs import JobsView
from strongroom_desktop.work.new_table import new_table
from strongroom_desktop.work.notes_tab import NotesTab
from strongroom_desktop.work.proposals_tab import ProposalsTab
from strongroom_desktop.work.tables_tab import TablesTab
from strongroom_desktop.work.tags_tab import TagsTab


class WorkPage(Page):
    topics = ("proposals",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._notes = NotesTab(shell)
        self._shelves = {
            "proposal": ProposalsTab(shell),
            "note": self._notes,
            "table": TablesTab(shell),
            "tag": TagsTab(shell),
        }
        self._tabs = Tabs(
            "Kinds of work", {f"{kind.title()}s": tab for kind, tab in self._shelves.items()}
        )
        self._tabs.setCurrentIndex(shell.memory.get("work.tab", 0))
        self._tabs.currentChanged.connect(lambda number: shell.memory.set("work.tab", number))
        header = PageHeader(
            "Work",
            "Nothing changes until you approve it.",
            Button("New note", self._new_note, icon="note"),
            Button("New table", lambda: shell.run(new_table(shell, self)), icon="table"),
        )
        self.setLayout(column(header, JobsView(shell), (self._tabs, 1), gap=WIDE, margin=MARGIN))

    async def load(self) -> None:
        waiting = await self.shell.call(lambda: len(self.runtime.proposals.list("pending")))
        self._tabs.setTabText(0, f"Proposals ({waiting})" if waiting else "Proposals")

    def focus(self) -> None:
        self._tabs.setFocus()

    def reveal(self, target: str) -> None:
        """Takes "proposal:ID", "note:NAME", "table:NAME" or "tag:NAME"."""
        kind, _, name = target.partition(":")
        if shelf := self._shelves.get(kind):
            self._tabs.setCurrentWidget(shelf)
            shelf.reveal(name)

    def _new_note(self) -> None:
        self._tabs.setCurrentWidget(self._notes)
        self._notes.write(None)
