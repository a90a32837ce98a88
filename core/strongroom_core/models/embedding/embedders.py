"""Chooses the embedder that the settings ask for, or says why there is none."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.paths import Paths
from strongroom_core.models.embedding.builtin import BuiltinEmbedder, builtin_identity
from strongroom_core.models.embedding.embedder import Embedder
from strongroom_core.models.embedding.endpoint import EndpointEmbedder, Meter, endpoint_identity
from strongroom_core.models.local import install
from strongroom_core.models.local.onnx import ModelHost
from strongroom_core.models.local.specs import BUILTIN_EMBEDDER

if TYPE_CHECKING:
    from strongroom_core.base.config.config import Config
    from strongroom_core.base.network import Network


@dataclass(eq=False)
class Embedders:
    paths: Paths
    config: Config
    network: Callable[[], Network]
    meter: Meter
    host: ModelHost
    _install_listeners: list[Callable[[], None]] = field(default_factory=list)

    def current(self) -> Embedder | None:
        chosen = self._choose()
        return None if isinstance(chosen, str) else chosen

    def why_not(self) -> str:
        """A sentence for the user, or "" when there is an embedder."""
        chosen = self._choose()
        return chosen if isinstance(chosen, str) else ""

    def wanted_identity(self) -> str | None:
        """The identity of the embedder that the settings name, usable now or not."""
        settings = self.config.current.embedding
        if settings.provider == "endpoint":
            return endpoint_identity(settings)
        return builtin_identity(BUILTIN_EMBEDDER) if settings.provider == "builtin" else None

    @property
    def installed(self) -> bool:
        return install.installed_folder(BUILTIN_EMBEDDER, self.paths) is not None

    @property
    def can_download(self) -> bool:
        return install.can_download()

    def install(
        self, folder: Path | None = None, on_progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Copies the built-in model from a folder, or downloads it. Progress is in bytes."""
        _, target = install.model_folders(BUILTIN_EMBEDDER, self.paths)
        if folder is not None:
            install.copy_model(BUILTIN_EMBEDDER, Path(folder), target)
        elif self.installed:
            return
        else:
            install.require_download("embedder")
            install.download_model(BUILTIN_EMBEDDER, self.network(), target, on_progress)
        for listener in self._install_listeners:
            listener()

    def on_install(self, listener: Callable[[], None]) -> None:
        self._install_listeners.append(listener)

    def _choose(self) -> Embedder | str:
        current = self.config.current
        settings = current.embedding
        if settings.provider == "none":
            return "Search by meaning is turned off (embedding.provider)."
        if settings.provider == "endpoint":
            if not current.ai.enabled:
                return "AI is turned off (ai.enabled), so the embeddings endpoint is not used."
            if not settings.endpoint:
                return "No embeddings endpoint is set (embedding.endpoint)."
            return EndpointEmbedder(current, self.network, self.meter)
        if folder := install.installed_folder(BUILTIN_EMBEDDER, self.paths):
            return BuiltinEmbedder(self.host, BUILTIN_EMBEDDER, folder)
        state = install.why_missing(BUILTIN_EMBEDDER, self.paths)
        return f"The embedding model is {state}. Run `strongroom embedder install`."
