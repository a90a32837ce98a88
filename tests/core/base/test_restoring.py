"""What a restore must not take away, and what a backup must not leave behind."""

import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import closing

import pytest

from strongroom_core.base.storage.database import Database
from strongroom_core.work.proposals.actions.save_note import SaveNote

# Stops itself while a scratch copy of app.db exists.
KILLED = """
import os, sys, zipfile
from strongroom_core.surfaces.cli.main import run

zipfile.ZipFile.write = lambda *_: os.kill(os.getpid(), int(sys.argv[1]))
run(sys.argv[2:])
"""
KILLED_IN_DRAFT = """
import os, sys
from strongroom_core.base.storage import files
from strongroom_core.surfaces.cli.main import run

replace = files._replace
files._replace = lambda old, new: os._exit(1) if new.suffix == ".backup" else replace(old, new)
run(sys.argv[1:])
"""
KILLED_AT_SCRATCH = """
import os, sys
from strongroom_core.base.backup import copies
from strongroom_core.surfaces.cli.main import run

copies.make_private_folder = lambda folder: (folder.mkdir(), os._exit(1))
run(sys.argv[1:])
"""


def holders(folder, words):
    """The files that hold these bytes, also inside a backup."""

    def content(file):
        if not zipfile.is_zipfile(file):
            return file.read_bytes()
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    return [file for file in folder.rglob("*") if file.is_file() and words in content(file)]


def titles(cli):
    return {row["title"] for row in cli("sessions", "list", "--json").json}


@pytest.fixture
def earlier(cli, add_documents, server, tmp_path):
    """A backup, after which one conversation went on and another began."""
    add_documents({"pump.md": "The relief valve opens at 7.5 bar."})
    server.respond = lambda body: "At 7.5 bar [1]."
    first = cli("ask", "First valve", "--json").json["session"]
    cli("backup", tmp_path / "earlier.backup")
    cli("ask", "More on the valve", "--session", first)
    cli("ask", "Later valve, project Heron")
    return tmp_path / "earlier.backup"


@pytest.mark.parametrize("is_damaged", [False, True])
def test_held_conversations_stay_through_a_restore(earlier, cli, paths, runtime, is_damaged):
    before = {s.id: runtime.sessions.turns(s.id) for s in runtime.sessions.list()}
    if is_damaged:
        runtime.workspace.notes.save("note", "spoiled page")
        runtime.close()
        data = bytearray(paths.app_db.read_bytes())
        page = data.index(b"spoiled page") // 4096 * 4096
        data[page : page + 4096] = bytes(4096)
        paths.app_db.write_bytes(data)
    paths.policy_file.write_text("[sessions]\nhold = true\n")
    assert cli("restore", earlier).status == 0
    assert {s.id: runtime.sessions.turns(s.id) for s in runtime.sessions.list()} == before


def test_a_restore_rolls_back_neither_the_audit_log_nor_the_spending(earlier, cli, runtime):
    def rows():
        return [(row.time, row.name) for row in runtime.audit.rows()]

    audit, usage = rows(), cli("usage", "--json").json["calls"]
    for _ in range(2):
        cli("restore", earlier)
    assert titles(cli) == {"First valve"}
    assert rows()[: len(audit)] == audit and len(set(rows())) == len(rows())
    assert cli("usage", "--json").json["calls"] == usage
    assert "Heron" not in cli("audit", "--json").out


def test_a_deleted_conversation_leaves_what_a_restore_kept(earlier, cli, runtime, paths):
    kept = cli("restore", earlier, "--json").json["kept"]
    cli("sessions", "delete", runtime.sessions.list()[0].id)
    assert holders(paths.home, b"First valve") == []
    assert cli("restore", f"{kept}/strongroom.backup").status == 0
    assert titles(cli) == {"Later valve, project Heron"}


def test_retention_reaches_what_a_restore_kept(earlier, cli, paths, monkeypatch):
    cli("restore", earlier)
    cli("config", "set", "sessions.retention_days", "30")
    assert titles(cli) and holders(paths.home, b"Heron")
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert titles(cli) == set()
    assert holders(paths.home, b"Heron") == []


@pytest.mark.parametrize("command", ["backup", "restore"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_killed_backup_or_restore_leaves_no_copy(earlier, cli, tmp_path, command, name):
    if not hasattr(signal, name):
        pytest.skip("Windows has only the other, which kills at once")
    arguments = [str(getattr(signal, name).value), command, earlier]
    subprocess.run([sys.executable, "-c", KILLED, *arguments], check=False, capture_output=True)
    can_clean_up = name == "SIGTERM" and sys.platform != "win32"
    assert bool(list(tmp_path.rglob(".backup-*"))) != can_clean_up
    assert len(titles(cli)) == 2
    assert list(tmp_path.rglob(".backup-*")) == []


def test_a_backup_that_is_killed_as_its_folder_is_made_leaves_none(earlier, cli, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_SCRATCH, "backup", earlier], check=False)
    assert list(tmp_path.glob(".backup-*"))
    assert len(titles(cli)) == 2
    assert list(tmp_path.glob(".backup-*")) == []


def test_a_restore_that_is_killed_while_it_keeps_a_copy_leaves_no_draft(earlier, cli, paths):
    subprocess.run([sys.executable, "-c", KILLED_IN_DRAFT, "restore", earlier], check=False)
    assert list(paths.home.glob("before-restore-*/.*.tmp"))
    assert len(titles(cli)) == 2
    assert list(paths.home.glob("before-restore-*/.*")) == []


def test_a_deleted_conversation_takes_its_proposals_titles_out_of_the_audit_log(runtime, cli):
    session = runtime.sessions.create()
    note = SaveNote(name="Osprey merger", text="Text", citations={})
    runtime.proposals.reject(runtime.proposals.propose(note, session, "cli").id, "cli")
    runtime.sessions.delete(session)
    assert "proposal rejected" in cli("audit").out
    assert holders(runtime.paths.home, b"Osprey") == []


@pytest.mark.parametrize("kind", ["backup", "database"])
def test_a_damaged_copy_stops_no_deletion_and_no_command(earlier, cli, runtime, paths, kind):
    cli("restore", earlier)
    [file] = paths.home.glob("before-restore-*/strongroom.backup")
    if kind == "backup":
        data = file.read_bytes()
        file.write_bytes(data[:200] + b"xxxx" + data[204:])
    else:
        shutil.unpack_archive(file, file.parent, "zip")
        file.unlink()
        with closing(Database(file.parent / "app.db")) as copy:
            copy.rows("UPDATE audit SET detail = '{'")
    cli("config", "set", "sessions.retention_days", "30")
    assert cli("sessions", "delete", runtime.sessions.list()[0].id).status == 0
    assert titles(cli) == set()


def test_a_copy_that_another_program_has_open_is_not_taken_for_damaged(
    earlier, cli, runtime, paths, monkeypatch
):
    def locked(file, *_, **__):
        raise PermissionError(13, "It is being used by another process")

    cli("restore", earlier)
    monkeypatch.setattr(zipfile, "ZipFile", locked)
    assert "another process" in cli("restore", earlier).err
    assert "another process" in cli("sessions", "delete", runtime.sessions.list()[0].id).err
    assert titles(cli) == {"First valve"}
    cli("config", "set", "sessions.retention_days", "30")
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    cli("notes", "list")
    assert list(paths.home.glob("before-restore-*/strongroom.backup"))
