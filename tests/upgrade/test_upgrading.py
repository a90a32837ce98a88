"""How an upgrade is made, and what becomes of the copy that it keeps."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from strongroom_core import upkeep
from strongroom_core.base.paths import Paths
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.migrations import app, app_1
from strongroom_core.runtime import Runtime

# Dies before the given statement of the upgrade, with a cache so small that it has written already.
KILLED = """
import os, sys, apsw
from strongroom_core.base.paths import Paths
from strongroom_core.runtime import Runtime

def trace(cursor, sql, bindings):
    if sys.argv[1] in sql:
        os._exit(9)
    return True

def watch(connection):
    connection.pragma("cache_size", 1)
    connection.exec_trace = trace

apsw.connection_hooks.append(watch)
Runtime(Paths.for_user()).app_db.open()
"""


def dump(file):
    with closing(Database(file)) as database:
        tables = database.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
        return database.open(), {n: database.rows(f"SELECT * FROM {n}") for (n,) in tables}


def stored(home):
    return b"".join(file.read_bytes() for file in home.rglob("app.db*"))


@pytest.mark.parametrize(
    "statement", ["VACUUM INTO", "DROP TABLE saved_rows", "INSERT INTO documents", "COMMIT"]
)
def test_a_killed_upgrade_changes_nothing_and_is_made_again(old_home, cli, statement):
    before = dump(old_home / "app.db")
    assert subprocess.call([sys.executable, "-c", KILLED, statement]) == 9
    assert dump(old_home / "app.db") == before
    assert len(cli("tags", "list", "--json").json) == 3
    assert [dump(copy) for copy in old_home.glob("*/app.db")] == [before]


def test_many_can_open_an_old_home_at_once(old_home, paths):
    def notes(_):
        with Runtime(paths) as runtime:
            return len(runtime.workspace.notes.list())

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(notes, range(6))) == [3] * 6
    assert [dump(copy)[0] for copy in old_home.glob("*/app.db")] == [1]


def test_a_home_that_never_used_most_tables_is_upgraded(paths, cli):
    with closing(Database(paths.app_db, [app_1.TABLES.partition(";")[0]])) as old:
        old.rows("INSERT INTO sessions VALUES ('a', 'Heron', '{\"sources\": [], \"tags\": []}', 1)")
    assert cli("notes", "list", "--json").json == []
    assert cli("sessions", "delete", "a").status == 0
    assert b"Heron" not in stored(paths.home)


def test_a_new_home_keeps_no_copy(runtime):
    assert runtime.app_db.open() == len(app.STEPS)
    assert not list(runtime.paths.home.glob("before-*"))


def test_a_backup_is_written_without_an_upgrade(old_home, runtime, tmp_path, cli):
    from strongroom_core.base.backup.backups import write_backup

    write_backup(runtime.paths, runtime.app_db, tmp_path / "mine.backup")
    assert dump(old_home / "app.db")[0] == 1
    assert cli("restore", tmp_path / "mine.backup").status == 0
    assert len(cli("notes", "list", "--json").json) == 3


def test_what_is_deleted_leaves_the_copy_too(old_home, runtime):
    deleted = (b"ote the turbine", b"Turbine", b"**report-0000", b'"value": "pump-0"')
    assert all(words in stored(old_home) for words in deleted)
    [session] = runtime.sessions.list("Note the turbine")
    runtime.sessions.delete(session.id)
    runtime.workspace.notes.rename("Digest", "Weekly")
    runtime.workspace.notes.delete("Weekly")
    runtime.workspace.tables.delete("register")
    assert not [words for words in deleted if words in stored(old_home)]
    _, copy = dump(next(old_home.glob("*/app.db")))
    assert (len(copy["sessions"]), len(copy["notes"]), len(copy["saved_tables"])) == (13, 2, 2)


def test_retention_reaches_the_copy(old_home, cli):
    with closing(Database(old_home / "app.db")) as old:
        old.rows("UPDATE sessions SET updated = iif(title = 'Which valve?', 1, ?)", (time.time(),))
    cli("config", "set", "sessions.retention_days", "30")
    assert len(cli("sessions", "list", "--json").json) == 13
    assert b"Which valve" not in stored(old_home)
    assert len(dump(next(old_home.glob("*/app.db")))[1]["sessions"]) == 13


@pytest.mark.parametrize("hold", [False, True])
def test_the_copy_goes_after_a_month_unless_on_hold(old_home, paths, cli, hold):
    paths.policy_file.write_text(f"[sessions]\nhold = {str(hold).lower()}\n")
    cli("notes", "list")
    [folder] = old_home.glob("before-upgrade-*")
    for file in folder.iterdir():
        os.utime(file, (time.time() - 31 * 86_400,) * 2)
    cli("notes", "list")
    assert folder.exists() == hold


@pytest.mark.parametrize("garbage", ["x'7b2200'", "x'7bfffe'"])
@pytest.mark.parametrize("command", ["salvage", "restore"])
def test_a_garbled_row_does_not_shut_the_user_out(old_home, cli, tmp_path, garbage, command):
    with Runtime(Paths(tmp_path / "other", tmp_path / "none")) as other:
        other.workspace.notes.save("heron", "text")
        upkeep.back_up(other, tmp_path / "mine.backup")
    with closing(Database(old_home / "app.db")) as old:
        old.rows(
            f"UPDATE saved_rows SET cells = CAST({garbage} AS TEXT) WHERE id IN "
            "(SELECT min(id) FROM saved_rows)"
        )
    assert "strongroom salvage" in cli("notes", "list").err
    if command == "salvage":
        assert cli("salvage", "--json").json["incomplete"] == ["saved_rows"]
    else:
        assert cli("restore", tmp_path / "mine.backup").status == 0
    assert len(cli("notes", "list", "--json").json) == (3 if command == "salvage" else 1)


def test_a_damaged_old_home_is_not_upgraded(old_home, cli):
    with closing(Database(old_home / "app.db")) as old:
        page = old.value("SELECT rootpage FROM sqlite_schema WHERE name = 'tags'")
    with (old_home / "app.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    assert "strongroom salvage" in cli("notes", "list").err
    assert not list(old_home.glob("before-upgrade-*"))


def test_what_a_salvage_lost_is_not_erased_from_the_copy(old_home, cli, runtime):
    cli("notes", "list")
    (old_home / "app.db").write_bytes(b"garbage" * 1000)
    assert cli("salvage", "--json").json["incomplete"] == ["everything"]
    runtime.workspace.notes.save("heron", "text")
    runtime.workspace.notes.delete("heron")
    _, copy = dump(next(old_home.glob("before-upgrade-*/app.db")))
    assert (len(copy["notes"]), len(copy["saved_tables"])) == (3, 3)


def test_an_entry_that_cannot_be_read_is_redacted_and_stops_no_command(old_home, cli):
    line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    text = f"-----BEGIN PRIVATE KEY-----\n{line}\n-----END PRIVATE KEY-----"
    with closing(Database(old_home / "app.db")) as old:
        old.rows(
            "INSERT INTO transcript(session, words, entry) "
            "SELECT id, ?1, json_object('kind', 'question', 'texu', ?1) FROM sessions LIMIT 1",
            (text,),
        )
    assert cli("notes", "list").status == 0
    assert line not in str(dump(old_home / "app.db"))
