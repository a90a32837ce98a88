"""Traces each file of a bundle to the package that it came from."""

from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from packing.environment import Environment
from packing.licences import wheels
from packing.licences.component import Component
from packing.licences.known import KNOWN, standard_text, text_of, texts_for
from packing.paths import SOURCES, work_folder
from packing.steps import output_of
from strongroom_core.models.local.specs import BUILTIN_EMBEDDER, CHECKPOINTS, Checkpoint, ModelSpec


class _Unclaimed:
    """Letter case does not count: a Windows library is known by the spelling of what needs it."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.files = {str(file).lower(): file for file in files}

    def claim(self, file: Path) -> bool:
        return self.files.pop(str(file).lower(), None) is not None


def take_inventory(environment: Environment, origins: list[Path]) -> list[Component]:
    # PyInstaller's work folder holds only an archive of Python's own modules.
    ours = [*SOURCES, work_folder(environment.platform)]
    unclaimed = _Unclaimed(file for file in origins if not any(map(file.is_relative_to, ours)))
    found = {model_component(BUILTIN_EMBEDDER), *map(model_component, CHECKPOINTS)}
    found |= set(_from_wheels(environment.wheels, unclaimed))
    found |= set(_from_conda(environment, unclaimed))
    found |= {_from_elsewhere(file) for file in unclaimed.files.values()}
    return sorted(found, key=lambda component: component.title.lower())


def _from_wheels(folder: Path, unclaimed: _Unclaimed) -> Iterator[Component]:
    for distribution in distributions(path=[str(folder.resolve())]):
        files = wheels.files_of(distribution)
        if used := [path for path, file in files.items() if unclaimed.claim(file)]:
            yield wheels.describe(distribution)
            for path in used:
                yield from wheels.carried_by(path, distribution.version)


def _from_conda(environment: Environment, unclaimed: _Unclaimed) -> Iterator[Component]:
    folder = environment.folder.resolve()
    for package in environment.conda_packages():
        if [path for path in package["files"] if unclaimed.claim(folder / path)]:
            yield _conda_package(package, environment.notices / package["name"])


def _conda_package(package: dict[str, Any], notices: Path) -> Component:
    name, version = package["name"], package["version"]
    files = [file for file in sorted(notices.rglob("*")) if file.is_file()]
    return Component(
        name,
        version,
        package.get("license") or "",
        f"pkg:conda/{name}@{version}?build={package['build']}&channel=conda-forge",
        tuple(text_of(file) for file in files if file.suffix.lower() not in (".docx", ".rtf")),
    )


def _from_elsewhere(file: Path) -> Component:
    if not file.is_relative_to("/usr/lib"):
        return Component(str(file), "", "")
    name = output_of("dpkg-query", "--search", f"*/{file.name}").partition(":")[0]
    version = output_of("dpkg-query", "--show", "--showformat=${Version}", f"{name}:amd64")
    notice = text_of(Path("/usr/share/doc", name, "copyright"))
    purl = f"pkg:deb/debian/{name}@{version}"
    return Component(name, version, KNOWN["debian"].get(name, ""), purl, (notice,))


def model_component(model: ModelSpec | Checkpoint) -> Component:
    revision = "" if model.revision == "main" else f"@{model.revision}"
    return Component(
        model.id,
        f"sha256-{model.weights.sha256[:12]}",
        model.licence,
        f"pkg:huggingface/{model.id}{revision}",
        (*texts_for(KNOWN["models"][model.id]), standard_text(model.licence)),
        kind="machine-learning-model",
    )
