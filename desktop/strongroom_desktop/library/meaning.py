"""Whether search by meaning works, how far it has got, and the button that installs it."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from strongroom_core.embedding.model_files import FILES
from strongroom_core.events import Progress
from strongroom_core.runtime import Runtime
from strongroom_desktop.kit import dialogs
from strongroom_desktop.kit.buttons import Button
from strongroom_desktop.kit.icons import Icon
from strongroom_desktop.kit.labels import Label
from strongroom_desktop.kit.layout import column, row
from strongroom_desktop.kit.panels import Card, InlineNotice, ProgressBar
from strongroom_desktop.kit.words import without_commands
from strongroom_desktop.library.progress import JobLine
from strongroom_desktop.shell import Shell
from strongroom_desktop.theme import GAP

WORKING = "On. Search also finds passages that say the same thing in other words."
LACKING = "Search goes by keywords until the model is installed. It runs on this computer."
DOWNLOAD = f" The download is {sum(file.size for file in FILES) / 1e6:.0f} MB, from huggingface.co."


class MeaningState(NamedTuple):
    note: str
    lacks_model: bool
    can_download: bool


def meaning_state(runtime: Runtime) -> MeaningState:
    embedders = runtime.embedders
    lacks = runtime.config.current.embedding.provider == "builtin" and not embedders.installed
    return MeaningState(
        without_commands(runtime.library.semantic_note()), lacks, embedders.can_download
    )


class MeaningCard(Card):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._text, self._notice = Label(look="muted", wrap=True), InlineNotice()
        self._job, self._fetched = JobLine("search by meaning"), ProgressBar("Download")
        self._download = Button("Download the model", partial(self._start, False), icon="import")
        self._copy = Button("Install from a folder…", partial(self._start, True))
        words = column(Label("Search by meaning", "strong"), self._text, gap=2)
        super().__init__(
            row(
                Icon("meaning", "accent", 24),
                2,
                (words, 1),
                self._copy,
                self._download,
                gap=GAP + 4,
            ),
            self._fetched,
            self._notice,
            self._job,
        )
        self.setProperty("panel", "well")
        for later in (self._fetched, self._download, self._copy):
            later.hide()

    def show_state(self, state: MeaningState) -> None:
        lacking = LACKING + DOWNLOAD * state.can_download
        self._text.setText(lacking if state.lacks_model else state.note or WORKING)
        self._copy.setVisible(state.lacks_model)
        self._download.setVisible(state.lacks_model and state.can_download)

    def show_progress(self, progress: Progress) -> None:
        self._job.show_progress(progress)

    def _start(self, from_folder: bool) -> None:
        self._shell.run(self._install(from_folder), owner=self, on_error=self._notice.fail)

    async def _install(self, from_folder: bool) -> None:
        shell = self._shell
        folder: Path | None = None
        if from_folder and not (folder := await dialogs.choose_folder(self, "The model's folder")):
            return
        self._notice.clear()
        self._set_busy(True)
        try:
            await shell.call(shell.runtime.embedders.install, folder, self._fetched.moved.emit)
        finally:
            self._set_busy(False)
        shell.changed.emit("library")
        shell.toast("The model is installed. Your documents are now being indexed by meaning.")

    def _set_busy(self, busy: bool) -> None:
        self._fetched.set(0, 0)
        self._fetched.setVisible(busy)
        self._download.setEnabled(not busy)
        self._copy.setEnabled(not busy)
