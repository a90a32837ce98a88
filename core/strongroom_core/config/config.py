"""The settings in force."""

import tomllib
from collections.abc import Callable
from typing import Any

import tomli_w

from strongroom_core.config.settings import Settings
from strongroom_core.events import Changed, Events
from strongroom_core.paths import Paths
from strongroom_core.storage.files import replacing


class Config:
    def __init__(
        self, paths: Paths, events: Events, on_change: Callable[[str, dict[str, Any]], object]
    ) -> None:
        self._on_change = on_change
        self._file = paths.settings_file
        self._events = events

    @property
    def current(self) -> Settings:
        return Settings.model_validate(self._stored())

    def set(self, key: str, value: object) -> None:
        stored = table = self._stored()
        *sections, name = key.split(".")
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
        Settings.model_validate(stored)
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self._file) as draft:
            draft.write_text(tomli_w.dumps(stored), encoding="utf-8")
        self._events.publish(Changed("settings"))

    def _stored(self) -> dict[str, Any]:
        return tomllib.loads(self._file.read_text("utf-8")) if self._file.exists() else {}
