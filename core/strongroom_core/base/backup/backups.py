"""Writes a backup, restores one, and salvages a damaged app.db."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import apsw

from strongroom_core.base.backup import archive
from strongroom_core.base.backup.copies import KEPT_BACKUP, WITHOUT_WORDS, scratch_folder
from strongroom_core.base.errors import RefusedError, StorageError, StrongroomError
from strongroom_core.base.paths import Paths
from strongroom_core.base.storage.database import DamagedDatabaseError, Database, NewerDatabaseError
from strongroom_core.base.storage.files import new_private_folder, replacing
from strongroom_core.base.storage.migrations.app import STEPS

# After this many row numbers in a row that cannot be read, the rest of the table is given up.
_MAX_ROWID_GAP = 20_000
EVERYTHING = "everything"
# In every format, columns of these names hold JSON. One row that does not would stop an upgrade.
_JSON_COLUMNS = (
    "scope entry detail passage claims cells finding field definition action before".split()
)


def write_backup(paths: Paths, app_db: Database, file: Path) -> None:
    if file.exists() and not (file.is_file() and archive.is_backup(file)):
        raise RefusedError(f"{file} exists and is not a backup. Choose another name.")
    if not file.absolute().parent.is_dir():
        raise StorageError(f"Cannot write {file}: there is no such folder.")
    with scratch_folder(paths, file.absolute().parent) as folder:
        _snapshot(app_db, folder / archive.DATABASE)
        archive.pack(file, folder / archive.DATABASE, paths.settings_file)


def restore_backup(paths: Paths, app_db: Database, file: Path, is_on_hold: bool) -> Path:
    """Restores a backup, once it is checked. Returns the folder that keeps what was there.

    The audit log and usage keep their later rows, and so do conversations that are on hold.
    """
    with (
        scratch_folder(paths, paths.home) as folder,
        closing(Database(folder / archive.DATABASE, STEPS)) as restored,
    ):
        archive.unpack(file, folder)
        try:
            restored.require_sound()
            restored.open()
        except (DamagedDatabaseError, NewerDatabaseError) as error:
            raise StrongroomError(
                f"{file} is damaged, or from a newer version of Strongroom. Nothing was changed."
            ) from error
        present = folder / "present.db"
        kept = _new_folder(paths, "before-restore")
        try:
            app_db.open()
            _snapshot(app_db, present)
        except DamagedDatabaseError:
            _salvage_into(app_db, present)
            _carry_over(present, restored, is_on_hold)
            _set_aside(paths, app_db, kept)
        else:
            archive.pack(kept / KEPT_BACKUP, present, paths.settings_file)
            _carry_over(present, restored, is_on_hold)
        app_db.load(restored)
        settings = folder / archive.SETTINGS
        settings.touch(0o600)
        with replacing(paths.settings_file) as draft:
            shutil.copyfile(settings, draft)
    app_db.erase_deleted()
    return kept


def salvage(paths: Paths, app_db: Database) -> tuple[Path, list[str]]:
    """Keeps what can be read of a damaged app.db.

    Returns the folder that keeps the damaged file, and the tables that could not all be read.
    """
    with suppress(DamagedDatabaseError):
        app_db.require_sound()
        app_db.open()
        raise RefusedError(f"{app_db.path} is not damaged. Nothing was changed.")
    with (
        scratch_folder(paths, paths.home) as folder,
        closing(Database(folder / archive.DATABASE)) as saved,
    ):
        incomplete = _salvage_into(app_db, saved.path)
        kept = _new_folder(paths, "before-salvage")
        _set_aside(paths, app_db, kept)
        app_db.load(saved)
    return kept, incomplete


def _snapshot(app_db: Database, file: Path) -> None:
    """Copies app.db in the format that it has, since a full or read-only home cannot upgrade."""
    with closing(app_db.as_it_is()) as present:
        present.require_sound()
        present.copy_to(file)


def _salvage_into(app_db: Database, file: Path) -> list[str]:
    file.unlink(missing_ok=True)
    with closing(app_db.as_it_is(may_be_cut=True)) as damaged, closing(Database(file)) as saved:
        try:
            incomplete = _copy_readable(damaged, saved)
        except (DamagedDatabaseError, apsw.SQLError, UnicodeDecodeError):  # The schema is lost.
            incomplete = [EVERYTHING]
    with closing(Database(file, STEPS)) as upgraded:
        upgraded.open()
    return incomplete


def _new_folder(paths: Paths, name: str) -> Path:
    return new_private_folder(paths.home, f"{name}-{datetime.now():%Y-%m-%d}-")


def _set_aside(paths: Paths, damaged: Database, kept: Path) -> None:
    damaged.close()
    for file in [*paths.home.glob("app.db*"), *paths.home.glob(paths.settings_file.name)]:
        shutil.copy(file, kept)
    damaged.empty()


def _carry_over(present: Path, restored: Database, is_on_hold: bool) -> None:
    """Copies from `present` the audit and usage rows that are missing, and held conversations.

    Both must be in today's format.
    """
    restored.rows("ATTACH ? AS present", (str(present),))
    with restored.write() as connection:
        _add_missing(connection, "audit", same=("time", "kind", "name", "session"))
        _add_missing(connection, "usage", same=("time", "model", "input_tokens", "output_tokens"))
        if is_on_hold:
            _add_conversations(connection)
        connection.execute(
            f"UPDATE main.audit SET detail = {WITHOUT_WORDS} "
            "WHERE session != '' AND session NOT IN (SELECT id FROM main.sessions)"
        )
    restored.rows("DETACH present")


def _add_missing(connection: apsw.Connection, table: str, same: tuple[str, ...]) -> None:
    columns = _columns(connection, table, but="id")
    is_same = " AND ".join(f"theirs.{name} = ours.{name}" for name in same)
    connection.execute(
        f"INSERT INTO main.{table}({columns}) SELECT {columns} FROM present.{table} AS ours "
        f"WHERE NOT EXISTS (SELECT 1 FROM main.{table} AS theirs WHERE {is_same}) ORDER BY id"
    )


def _add_conversations(connection: apsw.Connection) -> None:
    """Copies each present conversation, unless the backup already has all of it."""
    documents, sessions = _columns(connection, "documents"), _columns(connection, "sessions")
    transcript = _columns(connection, "transcript", but="id")
    proposals = _columns(connection, "proposals", but="undoable before")
    research, calls = _columns(connection, "research"), _columns(connection, "research_calls")
    connection.execute(
        f"""
        CREATE TEMP TABLE held AS SELECT DISTINCT session FROM (
            SELECT session, entry FROM present.transcript
            EXCEPT SELECT session, entry FROM main.transcript);
        DELETE FROM main.sessions WHERE id IN held;
        INSERT OR IGNORE INTO main.documents({documents}) SELECT {documents} FROM present.documents;
        INSERT INTO main.sessions({sessions})
            SELECT {sessions} FROM present.sessions WHERE id IN held;
        INSERT INTO main.transcript({transcript})
            SELECT {transcript} FROM present.transcript WHERE session IN held ORDER BY id;
        INSERT INTO main.research({research})
            SELECT {research} FROM present.research WHERE session IN held;
        INSERT INTO main.research_calls({calls}) SELECT {calls} FROM present.research_calls
            WHERE research IN (SELECT id FROM present.research WHERE session IN held);
        -- What they applied is not in the backup, so there is nothing to undo or to go on with.
        INSERT OR IGNORE INTO main.proposals({proposals}, undoable)
            SELECT {proposals}, undoable AND state = 'pending' FROM present.proposals
            WHERE session IN held;
        DROP TABLE held;
        """
    )


def _columns(connection: apsw.Connection, table: str, but: str = "") -> str:
    names = connection.execute("SELECT name FROM pragma_table_info(?, 'main')", (table,))
    return ", ".join(f'"{name}"' for (name,) in names if name not in but.split())


def _copy_readable(damaged: Database, fresh: Database) -> list[str]:
    """Copies what can be read, and returns the tables that lost rows."""
    objects = damaged.rows(
        "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
    )
    incomplete = set()
    with fresh.write() as target:
        target.execute(f"PRAGMA user_version = {damaged.open()}")
        for kind, name, sql in objects:
            target.execute(str(sql))
            if kind != "table":
                continue
            for row in _readable_rows(damaged, name, "WITHOUT ROWID" not in sql):
                if row is None or not _insert(target, name, row):
                    incomplete.add(name)
    return sorted(incomplete)


def _readable_rows(damaged: Database, table: str, has_rowid: bool) -> Iterator[list[Any] | None]:
    """Yields a table's rows, and None for lost ones. With rowids it reads on past damage."""
    query = f'SELECT 0, * FROM "{table}" WHERE ? IS NOT NULL'
    if has_rowid:
        query = f'SELECT rowid, * FROM "{table}" WHERE rowid >= ? ORDER BY rowid'
    start = gap = 0
    while gap < (_MAX_ROWID_GAP if has_rowid else 1):
        try:
            with damaged.read() as connection:
                cursor = connection.execute(query, (start,))
                for number, *values in cursor:
                    start, gap = number, 0
                    names = [name for name, _ in cursor.get_description()[1:]]
                    yield None if any(map(_is_garbled, names, values)) else values
            return
        except (DamagedDatabaseError, UnicodeDecodeError):
            start, gap = start + 1, gap + 1
            yield None


def _is_garbled(column: str, value: object) -> bool:
    if column in _JSON_COLUMNS and value is not None:
        try:
            json.loads(str(value))
        except ValueError:
            return True
    return False


def _insert(target: apsw.Connection, table: str, row: list[Any]) -> bool:
    try:
        target.execute(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)
    except (apsw.ConstraintError, apsw.MismatchError):  # It is garbled, or its parent is lost.
        return False
    return True
