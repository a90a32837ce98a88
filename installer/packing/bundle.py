"""Makes the folder that every installer holds."""

import json
import shutil
import urllib.request
from pathlib import Path

from packing.paths import CACHE, INSTALLER, ROOT, bundle_folder, work_folder
from packing.steps import BuildError, say
from packing.target import Target
from strongroom_core.models.local.install import copy_model, holds_model
from strongroom_core.models.local.specs import (
    BUILTIN_EMBEDDER,
    CHECKER,
    CHECKPOINTS,
    MULTILINGUAL_EMBEDDER,
    Model,
)

MODEL = CACHE / "model"
_HOME = CACHE / "home"
CHECKER_FOLDER = _HOME / "models" / CHECKER.name


def resources_in(bundle: Path) -> Path:
    return bundle / "_internal" / "strongroom_resources"


def fetch_model(folder: Path | None) -> None:
    if folder:
        copy_model(BUILTIN_EMBEDDER, folder, MODEL)
    else:
        _download(BUILTIN_EMBEDDER, MODEL, "--model")


def fetch_checker(target: Target, folder: Path | None) -> None:
    """Has the target's Python install the checker, since converting it needs NumPy."""
    if folder is None:
        if holds_model(CHECKER, CHECKER_FOLDER):
            return
        folder = CACHE / "checkpoints"
        for checkpoint in CHECKPOINTS:
            _download(checkpoint, folder / checkpoint.name, "--checker")
    target.python(
        *("-m", "strongroom_desktop", "checker", "install", target.path(folder.absolute())),
        env={"STRONGROOM_HOME": target.path(_HOME)},
    )


def fetch_multilingual(target: Target, folder: Path | None) -> Path:
    """Returns the folder of the multilingual model, which the target's Python converts."""
    spec, home = MULTILINGUAL_EMBEDDER, CACHE / "multilingual-home"
    if folder is None and not holds_model(spec, home / "models" / spec.name):
        folder = CACHE / "checkpoints" / spec.name
        _download(spec.checkpoint, folder, "--multilingual")
    if folder:
        env = {"STRONGROOM_HOME": target.path(home)}
        for command in (
            ("config", "set", "embedding.provider", "multilingual"),
            ("embedder", "install", target.path(folder.absolute())),
        ):
            target.python("-m", "strongroom_desktop", *command, env=env)
    return home / "models" / spec.name


def _download(model: Model, folder: Path, option: str) -> None:
    if holds_model(model, folder):
        return
    say(f"Downloading {model.id}")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for file in model.files:
            urllib.request.urlretrieve(f"{model.url}/{file.hub_path}", folder / file.name)
    except OSError as error:
        raise BuildError(f"The model did not download ({error}). Use {option}.") from error


def freeze(target: Target) -> list[Path]:
    """Builds the bundle, and returns the file that each part of it was made from."""
    say("Freezing the program")
    platform = target.environment.platform
    work, bundle = work_folder(platform), bundle_folder(platform)
    target.python(
        *("-m", "PyInstaller", "--noconfirm", "--log-level=WARN"),
        *("--distpath", target.path(work), "--workpath", target.path(work / "pyinstaller")),
        target.path(INSTALLER / "packing" / "frozen" / "strongroom.spec"),
    )
    # This checks each file's hash.
    copy_model(BUILTIN_EMBEDDER, MODEL, resources_in(bundle) / BUILTIN_EMBEDDER.bundle_folder)
    copy_model(CHECKER, CHECKER_FOLDER, resources_in(bundle) / CHECKER.bundle_folder)
    for part in ("user", "admin"):
        shutil.copytree(ROOT / "docs" / part, resources_in(bundle) / "manual" / part)
    shutil.copyfile(INSTALLER / "policy.example.toml", bundle / "policy.example.toml")
    return [target.host_path(each) for each in json.loads((work / "origins.json").read_bytes())]
