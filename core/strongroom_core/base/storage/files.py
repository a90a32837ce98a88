"""Creates private folders, and writes a file or a folder wholly or not at all.

`tempfile` is of no use here. On Windows before Python 3.13, it takes a folder's refusal for a clash
of names and tries others for hours.
"""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from strongroom_core.base.errors import RefusedError, StorageError

# On Windows 0o700 gives an ACL that inherits nothing. If an elevated process made the folder, that
# ACL shuts out the same user once they are not elevated.
_FOLDER_MODE = 0o777 if sys.platform == "win32" else 0o700
_REPLACE_RETRIES = 20


def refuse_to_overwrite(file: Path, own_start: bytes, kind: str) -> None:
    """Lets a file be replaced only if it is empty, or begins as files of this kind do."""
    try:
        with file.open("rb") as opened:
            start = opened.read(2 * len(own_start)).replace(b"\r\n", b"\n")
        is_own = not start or start.startswith(own_start)
    except OSError:
        is_own = not file.exists()
    if not is_own:
        raise RefusedError(f"{file} exists and is not {kind}. Choose another name.")


def make_private_folder(folder: Path) -> None:
    """Creates a folder and its parents, all private: `mkdir` would make only the last so."""
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir(mode=_FOLDER_MODE, exist_ok=True)


def new_private_folder(parent: Path, prefix: str) -> Path:
    """Creates a folder in `parent`, named `prefix` and a random ending. Raises OSError."""
    folder = parent / f"{prefix}{random_name()}"
    folder.mkdir(mode=_FOLDER_MODE)
    return folder


def random_name() -> str:
    return secrets.token_hex(4)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty private file, which takes the place of `path` if the block succeeds.

    Also deletes the drafts of `path` that killed processes left.
    """
    try:
        with _draft_path(path) as draft:
            os.close(_create(draft))
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            # Whoever was allowed to read the old file, such as a pack on a share, still is.
            with suppress(OSError):
                _copy_access(path, draft)
            _replace(draft, path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def new_folder_whole(path: Path) -> Iterator[Path]:
    """Yields an empty folder, which becomes `path` if the block succeeds. Raises OSError.

    `path` must be new or empty. Drafts that killed processes left are deleted, as in `replacing`.
    """
    with _draft_path(path.absolute()) as draft:
        # The outer one is private, and the inner one gets the access that a new folder there has.
        draft.mkdir(mode=_FOLDER_MODE)
        (folder := draft / "new").mkdir()
        yield folder
        if path.exists():
            path.rmdir()
        folder.rename(path)


def delete_dead_drafts(path: Path) -> None:
    """Deletes the drafts of `path` that killed processes left."""
    # A draft can have a draft of its own.
    pattern = re.compile(rf"\.+{re.escape(path.name)}(\.[a-z0-9_]{{8}}\.tmp)+")
    # A drop folder can be written to but not listed.
    with suppress(OSError):
        for draft in [file for file in path.parent.iterdir() if pattern.fullmatch(file.name)]:
            with suppress(OSError):
                _release_if_dead(_lock_file(draft))
                _delete(draft)


def _delete(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    for _ in range(_REPLACE_RETRIES):
        # Windows cannot replace a file in the moment that another process is reading it.
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.02)
    draft.replace(path)


@contextmanager
def _draft_path(path: Path) -> Iterator[Path]:
    """Yields a path for a draft of `path`, and holds a lock file to show that its writer lives.

    The draft cannot be its own lock, since Windows does not rename a file that is open.
    """
    delete_dead_drafts(path)
    draft = path.parent / f".{path.name}.{random_name()}.tmp"
    lock = _create(_lock_file(draft))
    try:
        if sys.platform != "win32":
            import fcntl

            # On a file system without locks, `_release_if_dead` fails too, and the draft stays.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield draft
        finally:
            _delete(draft)
    finally:
        os.close(lock)
        # A virus scanner may have it open, which must not fail a write that is done.
        with suppress(OSError):
            _lock_file(draft).unlink()


def _release_if_dead(lock: Path) -> None:
    """Deletes a lock file, or raises OSError if it is held. Windows deletes no open file."""
    with suppress(FileNotFoundError):
        if sys.platform != "win32":
            import fcntl

            with lock.open("r+b") as opened:
                fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        lock.unlink()


def _lock_file(draft: Path) -> Path:
    return draft.with_suffix(".lck")


def _create(file: Path) -> int:
    return os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)


def _copy_access(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        stat = old.stat()
        os.chown(new, -1, stat.st_gid)
        new.chmod(stat.st_mode & 0o777)
