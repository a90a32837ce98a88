"""Search by meaning: where vectors come from, and installing the built-in model."""

from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from strongroom_core.config.resolution import Value
from strongroom_core.embedding.model_files import FILES, HUB
from strongroom_core.errors import StrongroomError
from strongroom_desktop.kit.buttons import Button
from strongroom_desktop.kit.dialogs import choose_folder
from strongroom_desktop.kit.labels import Label
from strongroom_desktop.kit.layout import column, panel, row
from strongroom_desktop.kit.panels import InlineNotice, ProgressBar
from strongroom_desktop.settings.cards import GroupCard
from strongroom_desktop.settings.key_row import KeyRow

_PROVIDER = "embedding.provider"


class MeaningCard(GroupCard):
    def fill(self) -> None:
        provider, endpoint, *others = self.rows.values()
        self._key = KeyRow(self.changes, "Embeddings key", endpoint)
        self._state = Label(look="muted", wrap=True)
        self._download = Button("Install the model", lambda: self._start(from_folder=False))
        self._copy = Button("From a folder…", lambda: self._start(from_folder=True), "link")
        self._bar = ProgressBar("Installing the model")
        self._failure = InlineNotice()
        self._builtin = panel(
            column(row((self._state, 1), self._copy, self._download), self._bar, self._failure)
        )
        for widget in (self._bar, self._copy, self._download):
            widget.hide()
        self.add(provider, self._builtin, endpoint, self._key, *others)

    def update_parts(self, values: Mapping[str, Value], wanted: Collection[str]) -> None:
        provider = values[_PROVIDER].value
        is_searched = len(wanted) < len(self.rows)
        for key, setting in self.rows.items():
            if key != _PROVIDER and provider != "endpoint" and not is_searched:
                setting.hide()
        self._builtin.setVisible(provider == "builtin" and _PROVIDER in wanted)
        self._key.setVisible(provider == "endpoint" and "embedding.endpoint" in wanted)
        if provider == "endpoint":
            self._key.refresh()
        self.shell.run(self._look(), owner=self, key="look")

    async def _look(self) -> None:
        installed, can_download = await self.shell.call(
            lambda: (self.runtime.embedders.installed, self.runtime.embedders.can_download)
        )
        missing = "The model is not installed, so search is by keyword only."
        if can_download:
            megabytes = sum(file.size for file in FILES) / 1e6
            missing += f" Installing downloads {megabytes:.0f} MB from {urlsplit(HUB).hostname}."
        self._state.setText(
            "The model is installed, and runs on this computer." if installed else missing
        )
        self._copy.setVisible(not installed)
        self._download.setVisible(can_download and not installed)

    def _start(self, *, from_folder: bool) -> None:
        self.shell.run(self._install(from_folder), owner=self, on_error=self._failure.fail)

    async def _install(self, from_folder: bool) -> None:
        folder: Path | None = None
        if from_folder and not (folder := await choose_folder(self, "The model's folder")):
            return
        self._failure.clear()
        self._set_busy(True)
        try:
            await self.shell.call(lambda: self.runtime.embedders.install(folder, self._on_progress))
        finally:
            self._set_busy(False)
        await self._look()

    def _on_progress(self, done: int, total: int) -> None:
        if self.shell.closing.is_set():
            raise StrongroomError("Stopped.")
        self._bar.moved.emit(done, total)

    def _set_busy(self, is_busy: bool) -> None:
        self._bar.set(0, 0)
        self._bar.setVisible(is_busy)
        for button in (self._copy, self._download):
            button.setEnabled(not is_busy)
