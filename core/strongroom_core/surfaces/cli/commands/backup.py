"""`backup`, `restore` and `salvage`: keeping a user's own data safe."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from strongroom_core import upkeep
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output


def register(commands: Commands) -> None:
    saving = commands.add("backup", backup, "Write your conversations, work and settings to a file")
    saving.add_argument("file", type=Path)
    commands.add("restore", restore, "Go back to a backup").add_argument("file", type=Path)
    commands.add("salvage", run_salvage, "Keep what can still be read of your damaged data")


def backup(runtime: Runtime, options: Namespace, output: Output) -> None:
    with _cleaning_up_when_terminated():
        upkeep.back_up(runtime, options.file)
    output.result({"file": str(options.file)}, f"Wrote {options.file}.")


def restore(runtime: Runtime, options: Namespace, output: Output) -> None:
    with _window_closed(runtime), _cleaning_up_when_terminated():
        kept = upkeep.restore(runtime, options.file)
    output.result(
        {"kept": str(kept)},
        f"Restored. What was there before is kept in {kept}.\n"
        "Open the window, or run `strongroom refresh`, to read the backup's sources.",
    )


def run_salvage(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.base.backup.backups import EVERYTHING

    with _window_closed(runtime), _cleaning_up_when_terminated():
        kept, incomplete = upkeep.salvage(runtime)
    if incomplete == [EVERYTHING]:
        outcome = "Nothing could be read, so your own data begins empty. The library is as it was."
    elif incomplete:
        outcome = f"Salvaged, except for parts of: {', '.join(incomplete)}."
    else:
        outcome = "Salvaged. Nothing was lost."
    output.result(
        {"kept": str(kept), "incomplete": incomplete},
        f"{outcome} The damaged file is kept in {kept}.",
    )


def _window_closed(runtime: Runtime) -> AbstractContextManager[None]:
    """Holds the window's lock, since an open window would go on showing and saving old data."""
    return runtime.locks.hold("window", "Close Strongroom's window first. Nothing was changed.")


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """Treats SIGTERM as Ctrl+C, so that the scratch copy of app.db is deleted at once."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
