"""Copies of app.db: scratch ones, and those that an upgrade, a restore or a salvage keeps.

What the user deletes is deleted from them too. A copy stays in the format that it had, so the SQL
here must suit every released format.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import apsw

from strongroom_core.base.errors import BusyError, StorageError
from strongroom_core.base.paths import Paths
from strongroom_core.base.storage.database import DamagedDatabaseError, Database
from strongroom_core.base.storage.files import (
    delete_dead_drafts,
    make_private_folder,
    random_name,
    replacing,
)
from strongroom_core.base.storage.locks import Locks

UPGRADE_COPY_DAYS = 30
KEPT_BACKUP = "strongroom.backup"
# The parts of an audit row that are a conversation's own words.
WITHOUT_WORDS = "json_remove(detail, '$.arguments', '$.summary')"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
# A file that holds the time of a copy's oldest conversation, so that it need not be opened to see.
_OLDEST = "oldest"
_PREFIX = ".backup-"
_LOCK = "backup"
# The tables of the user's own work, each with its key.
_WORK = {"notes": "key", "saved_tables": "id", "highlights": "id", "cases": "id"}
_BUSY = "A backup or restore is running. Try again when it has finished."
_WAIT_SECONDS = 30


@contextmanager
def scratch_folder(paths: Paths, parent: Path) -> Iterator[Path]:
    """Yields a folder in `parent`, so that conversations never reach the temporary folder."""
    try:
        with ExitStack() as cleanup:
            # A full or read-only home can keep no record, and is when a backup is needed most.
            with suppress(StorageError):
                cleanup.enter_context(Locks(paths.locks).hold(_LOCK, _BUSY, _WAIT_SECONDS))
                cleanup.callback(_delete_recorded, paths)
            folder = parent / f"{_PREFIX}{random_name()}"
            # First, so that no kill can leave a folder that is not on record.
            with suppress(StorageError):
                _record(paths, [*_recorded(paths), folder])
            make_private_folder(folder)
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder
    except OSError as error:
        raise StorageError(f"Cannot write to {parent}: {error.strerror}.") from error


def delete_leftovers(paths: Paths) -> None:
    """Deletes the scratch folders and half-written copies of processes that were killed."""
    for folder in paths.home.glob("before-*"):
        delete_dead_drafts(folder / KEPT_BACKUP)
    if _record_file(paths).exists() or _in_home(paths):
        with suppress(BusyError, StorageError), Locks(paths.locks).hold(_LOCK, _BUSY, 0):
            _delete_recorded(paths)


def _delete_recorded(paths: Paths) -> None:
    folders = [*_recorded(paths), *_in_home(paths)]
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    # One on a disk that is not plugged in now is deleted when that is back.
    with suppress(StorageError, OSError):
        _record(paths, [each for each in folders if each.exists() or not each.parent.exists()])


def _in_home(paths: Paths) -> list[Path]:
    return [*paths.home.glob(f"{_PREFIX}*"), *paths.home.glob(f"before-*/{_PREFIX}*")]


def _record_file(paths: Paths) -> Path:
    return paths.home / "scratch.json"


def _recorded(paths: Paths) -> list[Path]:
    try:
        folders = map(Path, json.loads(_record_file(paths).read_bytes()))
    except (OSError, ValueError):
        return []
    return [folder for folder in folders if folder.name.startswith(_PREFIX)]


def _record(paths: Paths, folders: list[Path]) -> None:
    if not folders:
        _record_file(paths).unlink(missing_ok=True)
        return
    with replacing(_record_file(paths)) as draft:
        draft.write_text(json.dumps(list(map(str, folders))), "ascii")


def erase_conversations(db: Database, sessions: Sequence[str]) -> None:
    """Erases conversations and their proposals. Their audit rows stay, without their words."""
    statements = {
        "sessions": f"DELETE FROM sessions WHERE id {_IN_LIST}",
        "proposals": f"DELETE FROM proposals WHERE session {_IN_LIST}",
        "audit": f"UPDATE audit SET detail = {WITHOUT_WORDS} "
        f"WHERE session {_IN_LIST} AND session != '' AND json(detail) != {WITHOUT_WORDS}",
    }
    with db.write() as connection:
        for table, statement in statements.items():
            if connection.table_exists("main", table):
                connection.execute(statement, (json.dumps(sessions),))


class Copies:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def keep_before_upgrade(self, old: Database) -> None:
        """Copies app.db, in place of a copy that an interrupted upgrade left."""
        old.require_sound()
        folder = self._paths.home / f"before-upgrade-from-{old.open()}"
        shutil.rmtree(folder, ignore_errors=True)
        make_private_folder(folder)
        copy = folder / old.path.name
        copy.touch(0o600)
        old.copy_to(copy)
        # The earlier version chooses the journal mode only for a new file.
        with closing(Database(copy)) as kept:
            kept.rows("PRAGMA journal_mode = wal")
        with copy.open("r+b") as written:
            os.fsync(written.fileno())
        (folder / "made").touch()

    def erase_conversations(self, sessions: Sequence[str]) -> None:
        delete_leftovers(self._paths)
        for folder in self._folders():
            with suppress(DamagedDatabaseError), self._opened(folder) as copy:
                erase_conversations(copy, sessions)

    def erase_deleted_work(self, live: Database) -> None:
        """Erases the work that `live` no longer has from the copies of upgrades.

        Not from the others: what a restore replaced is kept so that it can be had back. Nor from
        one that is older than a damaged file: it may be all that is left of what that has lost.
        """
        damaged = [file.parent for file in self._paths.home.glob("before-*/app.db")]
        upgrades = self._folders("upgrade")
        damaged_at = max((_made(each) for each in damaged if each not in upgrades), default=0)
        for folder in (each for each in upgrades if _made(each) > damaged_at):
            with suppress(DamagedDatabaseError), self._opened(folder) as copy:
                for table, key in _WORK.items():
                    kept = live.value(f"SELECT json_group_array({key}) FROM {table}")
                    with copy.write() as connection:
                        if connection.table_exists("main", table):
                            connection.execute(
                                f"DELETE FROM {table} WHERE {key} NOT {_IN_LIST}", (kept,)
                            )

    def expire_conversations(self, cutoff: float) -> None:
        """Erases those last used before `cutoff`, and damaged copies that hold no later one."""
        for folder in self._folders():
            if _oldest(folder) >= cutoff:
                continue
            try:
                with self._opened(folder) as copy:
                    times = _conversation_times(copy)
                    erase_conversations(copy, [id_ for id_, used in times if used < cutoff])
                    copy.require_sound()
            except DamagedDatabaseError:
                if _made(folder) < cutoff:
                    shutil.rmtree(folder, ignore_errors=True)
                continue
            oldest = min((used for _, used in times if used >= cutoff), default=float("inf"))
            (folder / _OLDEST).write_text(str(oldest), "ascii")

    def expire_upgrade_copies(self) -> None:
        for folder in self._folders("upgrade"):
            if _made(folder) < time.time() - UPGRADE_COPY_DAYS * 86_400:
                shutil.rmtree(folder, ignore_errors=True)

    def _folders(self, occasion: str = "*") -> list[Path]:
        found = self._paths.home.glob(f"before-{occasion}-*")
        return [f for f in found if (f / "app.db").exists() or (f / KEPT_BACKUP).exists()]

    @contextmanager
    def _opened(self, folder: Path) -> Iterator[Database]:
        """Yields the copy's database. Raises DamagedDatabaseError, whatever form damage takes."""
        from strongroom_core.base.backup import archive

        file = folder / KEPT_BACKUP
        try:
            if not file.exists():
                with closing(Database(folder / archive.DATABASE)) as copy:
                    yield copy
                return
            with scratch_folder(self._paths, self._paths.home) as scratch:
                archive.unpack(file, scratch)
                with closing(Database(scratch / archive.DATABASE)) as copy:
                    yield copy
                    is_changed = copy.value("SELECT total_changes()")
                if is_changed:
                    archive.pack(file, copy.path, scratch / archive.SETTINGS)
        except (archive.DamagedBackupError, apsw.Error, UnicodeDecodeError) as error:
            raise DamagedDatabaseError(folder) from error


def _conversation_times(copy: Database) -> list[tuple[str, float]]:
    with suppress(apsw.SQLError):  # Format 1 has no such table until it is first used.
        return copy.rows("SELECT id, updated FROM sessions")
    return []


def _oldest(folder: Path) -> float:
    try:
        return float((folder / _OLDEST).read_text("ascii"))
    except (OSError, ValueError):
        return 0


def _made(folder: Path) -> float:
    """When the copy was made. Erasing from it changes the times of the folder and the database."""
    return min(file.stat().st_mtime for file in (folder, *folder.iterdir()))
