"""Chooses the embedder that the settings ask for, or says why there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.paths import Paths
from strongroom_core.models.embedding.builtin import BuiltinEmbedder, builtin_identity
from strongroom_core.models.embedding.embedder import Embedder
from strongroom_core.models.embedding.endpoint import EndpointEmbedder, Meter, endpoint_identity
from strongroom_core.models.local import install
from strongroom_core.models.local.onnx import ModelHost
from strongroom_core.models.local.specs import BUILTIN_EMBEDDER, EMBEDDERS, ConvertedSpec, ModelSpec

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

    def first_of(self, identities: Iterable[str]) -> Embedder | None:
        """The first of these that can embed a query: the chosen one, or a built-in model.

        A server that is no longer chosen is never asked.
        """
        current = self.current()
        is_on = self.config.current.embedding.provider != "none"
        specs = {builtin_identity(spec): spec for spec in EMBEDDERS.values() if is_on}
        for identity in identities:
            if current and identity == current.identity:
                return current
            if (spec := specs.get(identity)) and (at := install.installed_folder(spec, self.paths)):
                return BuiltinEmbedder(self.host, spec, at)
        return None

    def why_not(self) -> str:
        """A sentence for the user, or "" when there is an embedder."""
        chosen = self._choose()
        return chosen if isinstance(chosen, str) else ""

    def wanted_identity(self) -> str | None:
        """The identity of the embedder that the settings name, usable now or not."""
        settings = self.config.current.embedding
        if settings.provider == "endpoint":
            return endpoint_identity(settings)
        return builtin_identity(self.spec) if settings.provider in EMBEDDERS else None

    @property
    def spec(self) -> ModelSpec:
        """The built-in model that is chosen, or the English one if neither is."""
        return EMBEDDERS.get(self.config.current.embedding.provider, BUILTIN_EMBEDDER)

    @property
    def installed(self) -> bool:
        return install.installed_folder(self.spec, self.paths) is not None

    @property
    def is_missing(self) -> bool:
        """Whether a built-in model is chosen, and is not installed or is damaged."""
        return self.config.current.embedding.provider in EMBEDDERS and not self.installed

    @property
    def can_download(self) -> bool:
        return install.can_download()

    def install(
        self, folder: Path | None = None, on_progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Installs `spec` from a folder, or downloads it. Progress is in bytes."""
        spec = self.spec
        _, target = install.model_folders(spec, self.paths)
        if folder is not None:
            _install_from(spec, Path(folder), target)
        elif self.installed:
            return
        else:
            install.require_download(spec, "embedder")
            _download(spec, self.network(), target, on_progress)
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
        spec = self.spec
        if folder := install.installed_folder(spec, self.paths):
            return BuiltinEmbedder(self.host, spec, folder)
        state = install.why_missing(spec, self.paths)
        if spec.bundle_folder:
            return f"The embedding model is {state}. Run `strongroom embedder install`."
        return (
            f"{spec.title.capitalize()} is chosen, but is {state}. It comes beside the installer, "
            "for IT to add. Or run `strongroom embedder install`."
        )


def _install_from(spec: ModelSpec, origin: Path, target: Path) -> None:
    """Copies the model's files from `origin`, or converts the checkpoint that it holds."""
    # What unpacking the model's ZIP leaves.
    names = [spec.name, *(other.name for other in EMBEDDERS.values())]
    unpacked = (folder / name for name in names for folder in (origin / "models", origin))
    origin = next(filter(Path.is_dir, unpacked), origin)
    has_weights = (origin / spec.weights.name).exists()
    for provider, other in EMBEDDERS.items():
        if not has_weights and (origin / other.weights.name).exists():
            raise StrongroomError(
                f"{origin} holds {other.title}, not {spec.title}. "
                f"To install it, first set embedding.provider to {provider}."
            )
    if isinstance(spec, ConvertedSpec) and not has_weights:
        from strongroom_core.models.local.conversion import convert_embedder

        convert_embedder(spec, origin, target)
    else:
        install.copy_model(spec, origin, target)


def _download(
    spec: ModelSpec, network: Network, target: Path, on_progress: Callable[[int, int], None] | None
) -> None:
    if isinstance(spec, ConvertedSpec):
        with install.downloaded([spec.checkpoint], network, target, on_progress) as downloads:
            _install_from(spec, downloads, target)
    else:
        install.download_model(spec, network, target, on_progress)
