"""The Library page: the sources, and the files in them that were not read."""

from typing import TYPE_CHECKING

from strongroom_core.base import Progress, counted
from strongroom_desktop.pages.library.problems import ProblemList
from strongroom_desktop.pages.library.source_card import SourceCard
from strongroom_desktop.shared.add_sources import add_file, add_folder, add_site, import_pack
from strongroom_desktop.shared.embedding_status import EmbeddingStatus
from strongroom_desktop.shared.navigation import LibraryTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.progress import JobProgress
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import STRETCH, column, discard, panel, row
from strongroom_desktop.widgets.panels import (
    Card,
    EmptyState,
    InlineNotice,
    PageHeader,
    Tabs,
    headed,
)
from strongroom_desktop.widgets.theme import GAP, WIDE
from strongroom_desktop.widgets.words import without_commands

if TYPE_CHECKING:
    from strongroom_core.library import Source


class LibraryPage(Page):
    topics = ("library", "settings")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._cards: dict[tuple[str, str], SourceCard] = {}
        self._add = Button("Add a folder", self._add_folder, "primary", icon="plus")
        self._pause = Button("Pause", self._toggle_pause, "quiet", icon="pause")
        more = IconButton("more", "Library actions", menu=self._choices)
        self._header = PageHeader("Library", "", self._pause, self._add, more)
        self._none = EmptyState(
            "folder",
            "Drop a folder here",
            "Strongroom reads PDFs, Office files, email, web pages and text where they are, "
            "and keeps up as they change.",
            Button("Choose a folder…", self._add_folder),
            Button("Import a pack…", lambda: shell.run(import_pack(shell, self))),
        )
        self._list = column(gap=GAP + 2)
        self._embedding = JobProgress("search by meaning")
        status = EmbeddingStatus(shell, Label("Search by meaning", "strong"))
        self._embedding_card = Card(
            row(Icon("meaning", "accent", 24), 2, (status, 1), gap=GAP + 4),
            self._embedding,
            look="well",
        )
        self._site_notice = InlineNotice()
        parts = self._site_notice, (self._none, 3), self._list, GAP, self._embedding_card, STRETCH
        sources = panel(column(*parts, gap=GAP + 2, margin=(0, WIDE, 0, 0)))
        self._problems = ProblemList(shell)
        self._tabs = Tabs("Library", {"Sources": sources, "Not read": self._problems})
        self._tabs.currentChanged.connect(lambda: self.reload())
        self.setLayout(headed(self._header, (self._tabs, 1)))
        for later in (self._pause, self._none, self._embedding_card):
            later.hide()
        shell.progress.connect(self._on_progress)

    def focus(self) -> None:
        self._tabs.setFocus()

    def reveal(self, target: LibraryTarget) -> None:
        self._tabs.setCurrentIndex(int(target.tab == "problems"))

    async def load(self) -> None:
        call = self.shell.call
        library = await call(lambda: self.runtime.library)
        sources, coverage = await call(library.sources), await call(library.coverage)
        site = await call(library.site_coverage)
        self._site_notice.say(
            without_commands(site.problem) if site else "", "warning", ("Try again", self.reload)
        )
        unread = coverage.unread + coverage.scans
        paused = library.indexer.paused
        self._show_sources(sources, paused)
        self._embedding.show_measure(coverage.embedded, coverage.passages)
        self._pause.setVisible(any(source.kind != "published" for source in sources))
        self._pause.set_text("Resume" if paused else "Pause")
        self._pause.set_icon("play" if paused else "pause")
        documents = coverage.documents + (site.documents if site else 0)
        held = f"{counted(documents, 'document')} in {counted(len(sources), 'source')}."
        held += " Paused: nothing new is read until you resume." if paused else ""
        self._header.subtitle.setText(held if sources else "The folders that Strongroom searches.")
        self._tabs.setTabText(1, f"Not read ({unread:,})" if unread else "Not read")
        if self._tabs.currentWidget() is self._problems:
            self._problems.show_problems((await call(library.status)).problems)

    def _show_sources(self, sources: list["Source"], paused: bool) -> None:
        wanted = {(source.name, source.kind): source for source in sources}
        for gone in self._cards.keys() - wanted.keys():
            discard(self._cards.pop(gone))
        for key, source in wanted.items():
            if key not in self._cards:
                self._cards[key] = SourceCard(self.shell, source)
                self._list.addWidget(self._cards[key])
            self._cards[key].show_source(source, paused)
        self._none.setVisible(not sources)
        self._embedding_card.show()

    def _on_progress(self, progress: Progress) -> None:
        if progress.job == "embedding":
            self._embedding.show_progress(progress)
        elif progress.job not in ("extraction", "flow"):
            for (name, _), card in self._cards.items():
                if name == progress.subject:
                    card.job.show_progress(progress)

    def _add_folder(self) -> None:
        self.shell.run(add_folder(self.shell, self))

    def _toggle_pause(self) -> None:
        indexer = self.runtime.library.indexer
        indexer.pause(not indexer.paused)

    def _choices(self) -> list[Choice | None]:
        shell = self.shell
        return [
            Choice("Add a single file…", lambda: shell.run(add_file(shell, self))),
            Choice("Add an intranet site…", lambda: shell.run(add_site(shell, self))),
            Choice("Import a pack…", lambda: shell.run(import_pack(shell, self))),
            None,
            Choice("Look for changes now", lambda: self.runtime.library.indexer.wake()),
        ]
