"""Writes a file wholly or not at all."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from strongroom_core.errors import RefusedError, StorageError


def refuse_to_overwrite(file: Path, own_start: bytes, kind: str) -> None:
    """Lets a file be replaced only if it is empty, or begins as files of this kind do."""
    try:
        with file.open("rb") as opened:
            is_own = opened.read(len(own_start)) in (b"", own_start)
    except OSError:
        is_own = not file.exists()
    if not is_own:
        raise RefusedError(f"{file} exists and is not {kind}. Choose another name.")


def make_private_folder(folder: Path) -> None:
    """`mkdir` would give its mode to the last folder alone, and the first may be the home."""
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty private file, which takes the place of `path` if the block succeeds."""
    try:
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
        os.close(handle)
        draft = Path(name)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            # Whoever was allowed to read the old file, such as a pack on a share, still is.
            with suppress(OSError):
                _copy_access(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


def _copy_access(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        facts = old.stat()
        os.chown(new, -1, facts.st_gid)
        new.chmod(facts.st_mode & 0o777)
