"""Finds, verifies and installs the files of any local model."""

from __future__ import annotations

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import strongroom_resources
from strongroom_core.base.errors import NotFoundError, RefusedError, StorageError, StrongroomError
from strongroom_core.base.storage.files import make_private_folder, replacing
from strongroom_core.models.local.specs import CheckerSpec, Checkpoint, Model, ModelFile, ModelSpec

# The installer's build imports this module with none of the dependencies installed.
if TYPE_CHECKING:
    from strongroom_core.base.network import Network
    from strongroom_core.base.paths import Paths


def model_folders(spec: ModelSpec | CheckerSpec, paths: Paths) -> tuple[Path, Path]:
    """Where the model may be: with the program, for all users, or installed in the home."""
    if spec.bundle_folder:
        return strongroom_resources.FOLDER / spec.bundle_folder, paths.models / spec.name
    return paths.added_models / spec.name, paths.models / spec.name


def installed_folder(spec: ModelSpec | CheckerSpec, paths: Paths) -> Path | None:
    return next((each for each in model_folders(spec, paths) if holds_model(spec, each)), None)


def why_missing(spec: ModelSpec | CheckerSpec, paths: Paths) -> str:
    has_files = any((each / spec.files[0].name).exists() for each in model_folders(spec, paths))
    return "damaged" if has_files else "not installed"


def can_download() -> bool:
    return not getattr(sys, "frozen", False)


def require_download(spec: ModelSpec | CheckerSpec, command: str) -> None:
    if not can_download():
        remedy = "Repair its installation" if spec.bundle_folder else "Ask IT to add the model"
        raise RefusedError(
            f"This program never downloads. {remedy}, or run "
            f"`strongroom {command} install FOLDER` with a copy of the model."
        )


def holds_model(spec: Model, folder: Path) -> bool:
    return all(_matches(folder / file.name, file) for file in spec.files)


def copy_model(spec: Model, origin: Path, target: Path) -> None:
    """Copies the files, which lie side by side in `origin` or as the hub or its cache has them."""
    found = [(file, find_file(spec, origin, file)) for file in spec.files]
    create_folder(target)
    for file, path in found:
        with replacing(target / file.name) as draft:
            shutil.copyfile(path, draft)


def download_model(
    spec: Model, network: Network, target: Path, on_progress: Callable[[int, int], None] | None
) -> None:
    create_folder(target)
    before = 0

    def report(done: int, _: int) -> None:
        if on_progress:
            on_progress(before + done, spec.size)

    for file in spec.files:
        with replacing(target / file.name) as draft:
            url = f"{spec.url}/{file.hub_path}"
            network.download(
                url, draft, on_progress=report, follow_redirects=True, max_bytes=file.size
            )
            if not _matches(draft, file):
                raise StrongroomError(f"{url} is not the expected file, so it was not installed.")
        before += file.size


@contextmanager
def downloaded(
    checkpoints: Sequence[Checkpoint],
    network: Network,
    target: Path,
    on_progress: Callable[[int, int], None] | None = None,
) -> Iterator[Path]:
    """Yields a folder that has one for each checkpoint, to convert into `target`.

    After a failure, the next attempt keeps the checkpoints that did arrive.
    """
    downloads = target.with_name(f"{target.name}-downloads")
    create_folder(downloads)
    for checkpoint in checkpoints:
        if not holds_model(checkpoint, part := downloads / checkpoint.name):
            download_model(checkpoint, network, part, on_progress)
    yield downloads
    shutil.rmtree(downloads, ignore_errors=True)


def create_folder(folder: Path) -> None:
    try:
        make_private_folder(folder.parent.parent)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {folder}: {error.strerror}.") from error


def find_file(spec: Model, folder: Path, file: ModelFile) -> Path:
    cached = folder.glob(f"snapshots/*/{file.hub_path}")
    present = [p for p in (folder / file.name, folder / file.hub_path, *cached) if p.is_file()]
    if not present:
        names = ", ".join(each.name for each in spec.files)
        raise NotFoundError(
            f"{folder} has no {file.name}. Give the folder with the files of {spec.id}: {names}."
        )
    for path in present:
        if _matches(path, file):
            return path
    raise StrongroomError(
        f"{present[0]} is damaged or is not from {spec.id}: its SHA-256 should be {file.sha256}. "
        "Nothing was installed."
    )


def _matches(path: Path, file: ModelFile) -> bool:
    try:
        status = path.stat()
        changed = (status.st_mtime_ns, status.st_ctime_ns)
        return status.st_size == file.size and _sha256(path, changed) == file.sha256
    except OSError:
        return False


@lru_cache(maxsize=16)
def _sha256(path: Path, _changed: tuple[int, int]) -> str:
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
