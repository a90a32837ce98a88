"""What the Search page shows in the reader's place while no document is open."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.base import counted
from strongroom_desktop.reader.original import show_in_folder
from strongroom_desktop.shared.add_sources import add_folder
from strongroom_desktop.shared.navigation import MANUAL, LibraryTarget, WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.marks import short_quote
from strongroom_desktop.widgets.panels import EmptyState

if TYPE_CHECKING:
    from strongroom_core.library import Coverage
    from strongroom_core.search import Hit
    from strongroom_core.work import Highlight

HOW_TO_READ = (
    "A result opens here, at the passage that matched. The arrow keys move through the results."
)


class Welcome(QStackedWidget):
    """Shows first steps, or describes a hit that the reader cannot open."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._first_start = EmptyState(
            "library",
            "Add your documents",
            "Choose a folder, or drop one on this window. Strongroom reads the files where they "
            "are, and never changes them. You can search as soon as the first are read.",
            Button(
                "Add a folder", lambda: shell.run(add_folder(shell, self)), "primary", icon="plus"
            ),
            Button("Read the manual", lambda: shell.go(MANUAL)),
        )
        self._ready = EmptyState("document", "")
        self._shell, self._path, self._name = shell, "", ""
        problems = Button("All problems", lambda: shell.go(LibraryTarget("problems")))
        self._file_buttons = Button("Show in folder", self._show_in_folder), problems
        self._unread = EmptyState("warning", "", "", *self._file_buttons)
        self._note = EmptyState("note", "", "", Button("Open the note", self.open_note, "primary"))
        self._lost, self._default = EmptyState("highlight", ""), QWidget()
        self.addWidget(self._default)
        for state in (self._first_start, self._ready, self._unread, self._note, self._lost):
            self.addWidget(state)

    def show_hit(self, hit: "Hit | None", published: Collection[str] = ()) -> None:
        """Describes a note or an unread file. For any other hit, goes back to the default view."""
        if hit is None or hit.kind in ("document", "highlight"):
            self.setCurrentWidget(self._default)
            return
        self._path, self._name = hit.passage.path, hit.name
        if hit.problem:
            for button in self._file_buttons:
                button.setVisible(hit.source not in published)
            self._unread.set(hit.name, f"Only its name can be searched. {hit.problem.detail}")
        else:
            self._note.set(hit.name, hit.snippet)
        self.setCurrentWidget(self._unread if hit.problem else self._note)

    def show_lost(self, highlight: "Highlight") -> None:
        self._lost.set(
            highlight.caveat, f"“{short_quote(highlight.passage.text)}”\n{highlight.comment}"
        )
        self.setCurrentWidget(self._lost)

    def open_note(self) -> None:
        self._shell.go(WorkTarget("note", self._name))

    def _show_in_folder(self) -> None:
        self._shell.run(show_in_folder(self._shell, self._path))

    def show_coverage(self, coverage: "Coverage", has_sources: bool) -> None:
        shows_default = self.currentWidget() is self._default
        self._default = self._ready if has_sources else self._first_start
        if shows_default:
            self.show_hit(None)
        if coverage.documents:
            so_far = " so far" if coverage.waiting or coverage.unscanned else ""
            self._ready.set(
                f"{counted(coverage.documents, 'document')} to search{so_far}", HOW_TO_READ
            )
        elif coverage.waiting or coverage.unscanned:
            self._ready.set(
                "Reading your documents…", "You can search as soon as the first are read."
            )
        elif coverage.problem:
            self._ready.set(
                "The site library cannot be searched", "The warning under the search box says why."
            )
        else:
            self._ready.set(
                "No document has been read yet", "The Library page says why, and what to do."
            )
