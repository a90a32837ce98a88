"""Gives a protected file that was renamed or moved the password that it had."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.storage.database import Database
from strongroom_core.library.ingest.batches import read_batches
from strongroom_core.library.ingest.read import ChangedFile, Limits, file_digest
from strongroom_core.library.ingest.scan import FileStat
from strongroom_core.library.passwords import Passwords
from strongroom_core.library.paths import shown_path
from strongroom_core.library.sources import SourceRow


class _Unlocked(NamedTuple):
    """A file with a password, as it was last read. A very large archive has no digest."""

    path: str
    size: int
    digest: str | None
    file_key: str
    password: str


def carry_passwords(
    db: Database,
    passwords: Passwords,
    limits: Limits,
    sources: list[SourceRow],
    changed: list[ChangedFile],
    deleted: list[str],
) -> list[ChangedFile]:
    """Stores the password of each deleted or replaced file for the path that now has its bytes.

    Returns the unchanged files that got one, and so are read again: a move may be a copy that one
    scan sees, and a deletion that the next does.
    """
    gone = _unlocked(db, passwords, sources, [*deleted, *(file.path for file in changed)])
    if not gone:
        return []
    taken = {*deleted, *(file.path for file in changed)}
    digests = [old.digest for old in gone if old.digest and old.path in deleted]
    waiting = [file for file in _copies(db, sources, digests) if file.path not in taken]
    unlocked = set()
    for file in (*changed, *waiting):
        # Without the keyring or the file, it is listed as needing its password.
        with suppress(OSError, StrongroomError):
            if (old := _origin(file, gone)) and not _has_its_password(file, passwords, limits):
                passwords.set(shown_path(file.path), old.password)
                unlocked.add(file.path)
    found = [file for file in waiting if file.path in unlocked]
    for file in found:
        db.rows(
            "UPDATE files SET stamp = NULL WHERE source_id = ? AND path = ?",
            (file.source.id, os.fsencode(file.path)),
        )
    return found


def _unlocked(
    db: Database, passwords: Passwords, sources: list[SourceRow], paths: list[str]
) -> list[_Unlocked]:
    known = passwords.paths()
    query = "SELECT size, digest, file_key FROM files WHERE source_id = ? AND path = ?"
    return [
        _Unlocked(path, size, digest, key, password)
        for path in dict.fromkeys(paths)
        if shown_path(path) in known and (password := passwords.of(shown_path(path)))
        for source in sources
        for size, digest, key in db.rows(query, (source.id, os.fsencode(path)))
    ]


def _copies(db: Database, sources: list[SourceRow], digests: list[str]) -> Iterator[ChangedFile]:
    by_id = {source.id: source for source in sources}
    for source_id, raw, stamp, digest in db.rows(
        """SELECT source_id, path, stamp, digest FROM files
        WHERE stamp IS NOT NULL AND access = 'open'
            AND digest IN (SELECT value FROM json_each(?))""",
        (json.dumps(digests),),
    ):
        if source := by_id.get(source_id):
            yield ChangedFile(source, os.fsdecode(raw), FileStat.from_stamp(stamp), digest)


def _origin(file: ChangedFile, gone: list[_Unlocked]) -> _Unlocked | None:
    alike = [old for old in gone if old.size == file.disk.size and old.path != file.path]
    if not alike or file.source.kind == "site":
        return None
    digest = file_digest(file.path) if any(old.digest for old in alike) else ""
    for old in alike:
        is_same_file = bool(old.file_key) and old.file_key == file.disk.file_key
        if old.digest == digest or (not old.digest and is_same_file):
            return old
    return None


def _has_its_password(file: ChangedFile, passwords: Passwords, limits: Limits) -> bool:
    """Whether its path's password opens it.

    Two files that changed places are seen twice after a stop, or by sources that overlap, and
    must not have their passwords changed back.
    """
    if not (password := passwords.of(shown_path(file.path))):
        return False
    options, seconds, memory = limits
    options = replace(options, password=password)
    with suppress(WorkerFailed), closing(Worker()) as worker:
        read = worker.stream(read_batches, file.path, options, seconds=seconds, memory_bytes=memory)
        problems = (batch.header.problem for batch in read)
        return not any(each and each.reason == "needs-password" for each in problems)
    return False
