"""What the commands that install a local model share."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output

if TYPE_CHECKING:
    from strongroom_core.models.local.specs import Model


def add_install(
    group: Commands, install: Callable[[Runtime, Namespace, Output], None], contents: str
) -> None:
    parser = group.add("install", install, "Install the model from a folder, or download it")
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help=f"holds {contents}; without it they are downloaded",
    )


def announce_download(models: Sequence[Model], output: Output) -> None:
    from strongroom_core.models.local.install import can_download

    if can_download():
        for model in models:
            output.message(f"Downloading {model.size / 1e6:.0f} MB from {model.url}")
