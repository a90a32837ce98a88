"""One source: where it is, how far it has been read, and what can be done with it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent

from strongroom_core import upkeep
from strongroom_core.base import counted
from strongroom_desktop.pages.library.contents import show_contents
from strongroom_desktop.reader.original import show_in_folder
from strongroom_desktop.shared.add_sources import PACKS
from strongroom_desktop.shared.navigation import SearchTarget
from strongroom_desktop.shared.progress import JobProgress, unread_counts
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Choice, IconButton
from strongroom_desktop.widgets.fields import TextField, labelled
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label
from strongroom_desktop.widgets.layout import column, row
from strongroom_desktop.widgets.panels import Card
from strongroom_desktop.widgets.theme import GAP, Tone

if TYPE_CHECKING:
    from strongroom_core.library import Source

ICONS = {
    "folder": "folder",
    "file": "document",
    "site": "web",
    "pack": "pack",
    "published": "server",
}
EXCLUDES_HINT = "One pattern on each line, such as *.log, drafts or archive/2019."


def _state(source: "Source", paused: bool) -> tuple[str, Tone]:
    if not source.reachable:
        return "Out of reach", "warning"
    if source.waiting:
        return ("Paused", "warning") if paused else ("Reading", "info")
    return "", "info"


class SourceCard(Card):
    def __init__(self, shell: Shell, source: "Source") -> None:
        self._shell, self._source = shell, source
        self._badge, self._counts = Badge(), Label(look="muted")
        self._unread = Label(look="small")
        for label in (self._counts, self._unread):
            label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        counts = column(self._counts, self._unread, gap=2)
        self._path = ElidedLabel(look="small", middle=True)
        self._note, self.job = Label(look="warning", wrap=True), JobProgress(source.name)
        actions = IconButton("more", f"Actions for {source.name}", menu=self._choices)
        words = column(ElidedLabel(source.name, "strong"), self._path, gap=2)
        kind = Icon(ICONS[source.kind], "accent", 24)
        super().__init__(
            row(kind, 2, (words, 1), self._badge, counts, actions, gap=GAP + 4),
            self._note,
            self.job,
        )

    def show_source(self, source: "Source", paused: bool) -> None:
        self._source = source
        excluded = f" · without {', '.join(source.excludes)}" if source.excludes else ""
        self._path.setText(source.path + excluded)
        self._counts.setText(counted(source.documents, "document"))
        self._unread.say(" · ".join(unread_counts(source)))
        self._badge.set(*_state(source, paused))
        kept = " What was read before can still be searched." if source.documents else ""
        self._note.say(source.note + kept if source.note and source.kind != "published" else "")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._shell.run(show_contents(self._shell, self, self._source.name))

    def _choices(self) -> list[Choice | None]:
        shell, source = self._shell, self._source
        own, is_site = source.kind != "pack", source.kind == "site"
        browsing: list[Choice | None] = [
            Choice("Browse its documents", lambda: shell.go(SearchTarget(f'in:"{source.name}" '))),
            Choice("Contents…", lambda: shell.run(show_contents(shell, self, source.name))),
        ]
        if source.kind == "published":
            return browsing
        return [
            *browsing,
            Choice(
                "Open in the browser" if is_site else "Show in folder",
                lambda: shell.run(show_in_folder(shell, source.path)),
            ),
            Choice(
                "Look for changes now",
                lambda: shell.run(shell.call(shell.runtime.library.look_again, source.name)),
            ),
            None,
            Choice("Rename…", lambda: shell.run(self._rename()), enabled=not source.listed),
            Choice("It has moved…", lambda: shell.run(self._move()), enabled=own and not is_site),
            Choice("Leave files out…", lambda: shell.run(self._exclude()), enabled=own),
            Choice("Save as a pack…", lambda: shell.run(self._pack()), enabled=own),
            None,
            Choice("Remove…", lambda: shell.run(self._remove()), enabled=not source.listed),
        ]

    async def _rename(self) -> None:
        shell, name = self._shell, self._source.name
        if new := await dialogs.ask_text(self, "Rename the source", "Name", name):
            await shell.call(upkeep.rename_source, shell.runtime, name, new)

    async def _move(self) -> None:
        shell, source = self._shell, self._source
        choose = dialogs.choose_folder if source.kind == "folder" else dialogs.choose_file
        if new_path := await choose(self, "Choose its new place"):
            await shell.call(shell.runtime.library.move, source.name, new_path)
            shell.toast(f"{source.name} is now read from {new_path}.")

    async def _exclude(self) -> None:
        source, library = self._source, self._shell.runtime.library
        field = TextField("Patterns", text="\n".join(source.excludes), lines=6)
        form = labelled("Patterns", field, EXCLUDES_HINT)
        dialog = dialogs.Dialog(self, f"Leave files out of {source.name}", form, accept="Save")
        if await dialogs.show(dialog):
            patterns = [line.strip() for line in field.toPlainText().splitlines()]
            await self._shell.call(library.set_excludes, source.name, patterns)

    async def _pack(self) -> None:
        shell, name = self._shell, self._source.name
        if file := await dialogs.choose_save(self, "Save as a pack", name, [PACKS]):
            built = await shell.call(shell.runtime.library.packs.build, name, file)
            shell.toast(f"Saved {file.name}. {built.caveat}".strip())

    async def _remove(self) -> None:
        shell, name = self._shell, self._source.name
        text = "Its text is erased from Strongroom. The files themselves are not touched."
        if await dialogs.confirm(self, f"Remove {name}?", text, "Remove", danger=True):
            await shell.call(shell.runtime.library.remove, name)
            shell.toast(f"Removed {name}.")
