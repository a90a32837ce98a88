"""`backup` and `restore`: a user's own data as one file."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.cli.command import Commands, Output

if TYPE_CHECKING:
    from strongroom_core.runtime import Runtime


def register(commands: Commands) -> None:
    saving = commands.add("backup", backup, "write your conversations, work and settings to a file")
    saving.add_argument("file", type=Path)
    commands.add("restore", restore, "put a backup in their place").add_argument("file", type=Path)


def backup(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.back_up(options.file)
    output.result({"file": str(options.file)}, f"Wrote {options.file}.")


def restore(runtime: Runtime, options: Namespace, output: Output) -> None:
    kept = runtime.restore(options.file)
    output.result(
        {"kept": str(kept)},
        f"Restored. What was there before is kept in {kept}.\n"
        "Open the window, or run `strongroom refresh`, to read the backup's sources.",
    )
