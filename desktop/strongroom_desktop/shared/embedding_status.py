"""Whether search by meaning works, and the buttons that install its model."""

from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from strongroom_core.base import StrongroomError
from strongroom_core.models import HUB
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.dialogs import choose_folder
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import column, row
from strongroom_desktop.widgets.panels import InlineNotice, ProgressBar
from strongroom_desktop.widgets.words import without_commands

WORKING = "On. Search also finds passages that say the same thing in other words."
LACKING = "Search goes by keywords until the model is installed. It runs on this computer."


class EmbeddingStatus(LiveWidget):
    """The state of search by meaning, with `titles` above it."""

    topics = ("library", "settings")

    def __init__(self, shell: Shell, *titles: Label) -> None:
        super().__init__(shell)
        self._text, self._notice = Label(look="muted", wrap=True), InlineNotice()
        self._bar = ProgressBar("Installing the model")
        self._copy = Button("Install from a folder…", partial(self._start, from_folder=True))
        self._download = Button(
            "Download the model", partial(self._start, from_folder=False), icon="import"
        )
        top = row((column(*titles, self._text, gap=2), 1), self._copy, self._download)
        self.setLayout(column(top, self._bar, self._notice))
        for later in (self._bar, self._copy, self._download):
            later.hide()

    async def load(self) -> None:
        text, lacks_model, can_download = await self.shell.call(self._read)
        self._text.setText(text)
        self._copy.setVisible(lacks_model)
        self._download.setVisible(can_download)

    def _read(self) -> tuple[str, bool, bool]:
        runtime, embedders = self.runtime, self.runtime.embedders
        if embedders.is_missing:
            megabytes = embedders.spec.download.size / 1e6
            download = f" The download is {megabytes:.0f} MB, from {urlsplit(HUB).hostname}."
            return LACKING + download * embedders.can_download, True, embedders.can_download
        return without_commands(runtime.library.semantic_note()) or WORKING, False, False

    def _start(self, *, from_folder: bool) -> None:
        self.shell.run(self._install(from_folder), owner=self, on_error=self._notice.fail)

    async def _install(self, from_folder: bool) -> None:
        folder: Path | None = None
        if from_folder and not (folder := await choose_folder(self, "The model's folder")):
            return
        self._notice.clear()
        self._set_busy(True)
        try:
            await self.shell.call(self.runtime.embedders.install, folder, self._on_progress)
        finally:
            self._set_busy(False)
        self.shell.changed.emit("library")
        self.shell.toast("The model is installed. Your documents are now being indexed by meaning.")

    def _on_progress(self, done: int, total: int) -> None:
        if self.shell.closing.is_set():
            raise StrongroomError("Stopped.")
        self._bar.moved.emit(done, total)

    def _set_busy(self, busy: bool) -> None:
        self._bar.set(0, 0)
        self._bar.setVisible(busy)
        for button in (self._copy, self._download):
            button.setEnabled(not busy)
