import shutil
from pathlib import Path

import pytest

from strongroom_core import upkeep
from strongroom_core.base.errors import disk_is_full
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.migrations.app import STEPS


@pytest.fixture
def backup(runtime, cli, add_documents, tmp_path):
    folder = add_documents({"pump.md": "The relief valve opens at 7.5 bar."})
    runtime.workspace.tags.add([str(folder / "pump.md")], "heron")
    runtime.close()
    cli("config", "set", "agent.max_rounds", "3")
    cli("ask", "When does the valve open?")
    assert cli("backup", tmp_path / "mine.backup").status == 0
    return tmp_path / "mine.backup"


def titles(cli):
    return [row["title"] for row in cli("sessions", "list", "--json").json]


def test_a_backup_brings_everything_to_an_empty_home(backup, cli, paths):
    shutil.rmtree(paths.home)
    assert cli("restore", backup).status == cli("refresh").status == 0
    assert titles(cli) == ["When does the valve open?"]
    assert cli("config", "get", "agent.max_rounds", "--json").json["value"] == 3
    assert len(cli("search", "valve tag:heron", "--json").json["hits"]) == 1


def test_a_restore_can_be_taken_back(backup, cli):
    cli("ask", "A later question")
    kept = cli("restore", backup, "--json").json["kept"]
    assert len(titles(cli)) == 1
    cli("restore", f"{kept}/strongroom.backup")
    assert len(titles(cli)) == 2


def test_a_damaged_database_is_replaced_and_kept(backup, cli, paths):
    paths.app_db.write_bytes(b"garbage" * 1000)
    assert "strongroom restore" in cli("sessions", "list").err
    assert cli("restore", backup).status == 0
    assert len(titles(cli)) == 1
    assert [file.read_bytes() for file in paths.home.glob("*/app.db")] == [b"garbage" * 1000]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + b"xxxx" + data[204:],
        bytes.upper,
    ],
)
def test_a_spoiled_backup_is_refused_with_nothing_changed(backup, cli, spoil):
    cli("ask", "A later question")
    backup.write_bytes(spoil(backup.read_bytes()))
    refused = cli("restore", backup)
    assert refused.status == 1 and backup.name in refused.err
    assert len(titles(cli)) == 2


def test_a_backup_never_overwrites_another_kind_of_file(cli, tmp_path):
    (tmp_path / "report.docx").write_text("precious")
    assert cli("backup", tmp_path / "report.docx").status == 1
    assert (tmp_path / "report.docx").read_text() == "precious"


def zero_page(file, holding):
    data = bytearray(file.read_bytes())
    page = data.index(holding) // 4096 * 4096
    data[page : page + 4096] = bytes(4096)
    file.write_bytes(data)


def test_salvage_keeps_what_lies_before_and_after_the_damage(runtime, cli, paths):
    for number in range(60):
        runtime.workspace.notes.save(f"note {number}", f"text of {number}. " * 30)
    runtime.workspace.tags.add(["/a"], "heron")
    runtime.close()
    assert "is not damaged" in cli("salvage").err
    zero_page(paths.app_db, b"text of 30. " * 30)
    damaged = paths.app_db.read_bytes()
    assert "strongroom salvage" in cli("notes", "show", "note 30").err
    assert cli("salvage", "--json").json["incomplete"] == ["notes"]
    names = {row["name"] for row in cli("notes", "list", "--json").json}
    assert {"note 0", "note 59"} < names and 50 <= len(names) < 60
    assert "heron" in cli("tags", "list").out
    assert [file.read_bytes() for file in paths.home.glob("*/app.db")] == [damaged]


def test_salvage_of_garbage_starts_afresh_with_the_library(backup, cli, paths):
    paths.app_db.write_bytes(b"garbage" * 1000)
    assert cli("salvage", "--json").json["incomplete"] == ["everything"]
    assert cli("refresh", "--json").json["documents"] == 1
    assert cli("ask", "Again?").status == 0


def test_a_backup_needs_no_write_to_the_home(runtime, tmp_path):
    runtime.workspace.notes.save("heron", "text")
    runtime.app_db.rows("PRAGMA max_page_count = 1")
    upkeep.back_up(runtime, tmp_path / "mine.backup")
    runtime.app_db.close()
    runtime.workspace.notes.delete("heron")
    runtime.audit.record("decision", "later", {})
    upkeep.restore(runtime, tmp_path / "mine.backup")
    assert runtime.workspace.notes.get("heron").text == "text"


def test_data_is_not_replaced_under_an_open_window(backup, cli, runtime):
    cli("ask", "A later question")
    with runtime.locks.hold("window", ""):
        for refused in (cli("restore", backup), cli("salvage")):
            assert refused.status == 1 and "window first" in refused.err
    assert len(titles(cli)) == 2


def test_salvage_of_a_file_that_is_cut_off_keeps_its_beginning(runtime, cli, paths):
    for number in range(60):
        runtime.workspace.notes.save(f"note {number}", f"text of {number}. " * 30)
    runtime.close()
    paths.app_db.write_bytes(paths.app_db.read_bytes()[:-4096])
    assert cli("salvage", "--json").json["incomplete"] == ["notes"]
    assert 50 <= len(cli("notes", "list", "--json").json) < 60


def test_a_full_disk_is_not_blamed_on_the_backup(backup, cli, monkeypatch):
    def full(database):
        raise disk_is_full(database.path.parent)

    monkeypatch.setattr(Database, "open", full)
    refused = cli("restore", backup)
    assert "is full" in refused.err and "damaged" not in refused.err


def test_a_backup_from_a_newer_version_is_refused(runtime, cli, tmp_path):
    runtime.app_db.rows("PRAGMA user_version = 99")
    upkeep.back_up(runtime, tmp_path / "newer.backup")
    runtime.app_db.rows(f"PRAGMA user_version = {len(STEPS)}")
    assert (
        "newer.backup is damaged, or from a newer" in cli("restore", tmp_path / "newer.backup").err
    )


def test_a_restore_waits_for_a_reader_of_the_settings(backup, cli, paths, monkeypatch):
    cli("config", "set", "agent.max_rounds", "5")
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, Path.replace

    def as_on_windows(draft, target):
        if target == paths.settings_file and refusals:
            raise refusals.pop()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert cli("restore", backup).status == 0
    assert cli("config", "get", "agent.max_rounds", "--json").json["value"] == 3


def test_salvage_of_a_garbled_schema_starts_afresh(backup, cli, paths):
    data = paths.app_db.read_bytes()
    paths.app_db.write_bytes(data.replace(b"CREATE TABLE notes(", b"CREATE TABLE notes)"))
    assert cli("salvage", "--json").json["incomplete"] == ["everything"]
    assert cli("notes", "list").status == 0
