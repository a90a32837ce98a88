"""Tags, rows, citations and conversations stay with their document."""

import os
import shutil

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.relocation import relocated
from strongroom_core.work.workspace.table import Cell, Column
from support import flows
from support.files import make_zip

REPORT = "Monthly report. The relief valve opens at 7.5 bar."


@pytest.fixture
def report(add_documents, runtime, cli, server):
    """A document that is tagged, cited, in a table and the scope of a conversation."""
    file = add_documents({"report.txt": REPORT, "other.txt": "Soup and bread."}) / "report.txt"
    [passage] = runtime.library.document(str(file)).passages
    workspace = runtime.workspace
    workspace.tags.add([str(file)], "checked")
    workspace.notes.save("note", "7.5 bar [1]", {1: passage})
    workspace.tables.create("table", [Column("bar")])
    workspace.tables.put_rows("table", str(file), [{"bar": Cell("7.5", evidence=passage)}])
    server.respond = lambda body: "At 7.5 bar [1]."
    cli("ask", "Which valve?", "--session", runtime.sessions.create(Scope(paths=(str(file),))))
    return file


def places(runtime):
    """Everywhere that the document is thought to be."""
    workspace = runtime.workspace
    session = runtime.sessions.list()[-1]
    [row] = workspace.tables.get("table").rows
    return {
        *workspace.tags.paths("checked"),
        workspace.notes.get("note").citations[1].path,
        *(row.path, row.cells["bar"].evidence.path),
        *session.scope.paths,
        runtime.sessions.turns(session.id)[0].sources[1].path,
    }


def test_a_conversation_goes_on_after_its_document_is_renamed(report, runtime, cli):
    renamed = report.rename(report.with_name("january.txt"))
    runtime.library.refresh()
    assert places(runtime) == {str(renamed)}
    turn = cli("ask", "valve?", "--session", runtime.sessions.list()[0].id, "--json").json
    assert {source["path"] for source in turn["sources"]} == {str(renamed)}


def test_a_new_file_under_the_old_name_gets_nothing(report, runtime):
    renamed = report.rename(report.with_name("january.txt"))
    report.write_text(REPORT.replace("7.5", "6.85"))
    runtime.library.refresh()
    assert places(runtime) == {str(renamed)}
    assert runtime.workspace.tags.of(str(report)) == []


def test_two_files_can_change_names(report, runtime):
    other, spare = report.with_name("other.txt"), report.with_name("spare")
    runtime.workspace.tags.add([str(other)], "menu")
    for old, new in ((report, spare), (other, report), (spare, other)):
        old.rename(new)
    runtime.library.refresh()
    assert places(runtime) == {str(other)}
    assert runtime.workspace.tags.paths("menu") == {str(report)}


@pytest.mark.parametrize("keep", [shutil.copy2, os.rename])
def test_an_edit_that_keeps_a_backup_is_no_move(report, runtime, keep):
    keep(report, report.with_name("report - Copy.txt" if keep is shutil.copy2 else "report.bak"))
    report.write_text(f"{REPORT} It was tested.")
    runtime.library.refresh()
    assert places(runtime) == {str(report)}


@pytest.mark.parametrize("order", [("docs", "archive"), ("archive", "docs")])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_move_to_another_source_is_followed_whichever_notices_first(
    report, runtime, add_documents, order, is_replaced
):
    moved = add_documents({"index.txt": "The archive."}, "archive") / "report.txt"
    report.rename(moved)
    if is_replaced:
        report.write_text("Another month, and another report.")
    for name in order:
        runtime.library.refresh(name)
    assert places(runtime) == {str(moved)}


@pytest.mark.parametrize("removed_first", [False, True])
def test_a_folder_is_copied_added_again_and_the_old_source_removed(
    report, cli, runtime, removed_first
):
    new = shutil.copytree(report.parent, report.parent.with_name("papers"))
    shutil.rmtree(report.parent)
    steps = [("add", new), ("remove", "docs")]
    for step in reversed(steps) if removed_first else steps:
        assert cli(*step).status == 0
    assert places(runtime) == {str(new / "report.txt")}


def test_a_rebuild_does_not_take_a_copy_for_a_document_that_is_away(
    report, add_documents, cli, runtime
):
    add_documents({"copy.txt": REPORT}, "archive")
    away = report.parent.rename(report.parent.with_name("away"))
    cli("rebuild")
    away.rename(report.parent)
    cli("refresh")
    assert places(runtime) == {str(report)}


def test_a_member_follows_its_archive(add_documents, runtime):
    folder = add_documents({"a.zip": make_zip({"x/memo.txt": "Same.", "y/memo.txt": "Same."})})
    runtime.workspace.tags.add([f"{folder / 'a.zip'}!/y/memo.txt"], "checked")
    (folder / "a.zip").rename(folder / "b.zip")
    runtime.library.refresh()
    assert runtime.workspace.tags.paths("checked") == {f"{folder / 'b.zip'}!/y/memo.txt"}


def test_a_source_that_moved_is_not_read_again_and_keeps_its_edited_files(report, runtime):
    new = shutil.copytree(report.parent, report.parent.with_name("papers"))
    (new / "report.txt").write_text("Rewritten on the way.")
    runtime.library.move("docs", new)
    totals = []
    runtime.events.subscribe(
        lambda e: getattr(e, "job", "") == "reading" and totals.append(e.total)
    )
    runtime.library.refresh()
    assert set(totals) == {1}
    assert places(runtime) == {str(new / "report.txt")}
    assert runtime.search.find("soup").hits[0].passage.path == str(new / "other.txt")


def test_a_source_is_not_moved_to_the_wrong_place(report, cli, runtime, tmp_path):
    (tmp_path / "wrong").mkdir()
    for place, cause in ((tmp_path / "wrong", "none of the files"), (report, "is a folder")):
        refused = cli("move", "docs", place)
        assert refused.status == 1 and cause in refused.err
    assert places(runtime) == {str(report)}


@pytest.mark.parametrize(
    ("path", "old", "expected"),
    [
        ("/a/docs/x/b.zip!/m/n.txt", "/a/docs", "x/b.zip!/m/n.txt"),
        ("S:\\docs\\x\\b.zip!/m/n.txt", "S:\\docs", "x/b.zip!/m/n.txt"),
        ("S:\\x\\b.zip!/m/n.txt", "S:\\", "x/b.zip!/m/n.txt"),
        ("/a/docs-2/x.txt", "/a/docs", None),
    ],
)
def test_paths_from_either_system_are_moved(tmp_path, path, old, expected):
    file, inside, member = (expected or "").partition("!/")
    assert relocated(path, old, str(tmp_path)) == (
        expected and f"{tmp_path / file}{inside}{member}"
    )


def test_a_renamed_source_keeps_its_flows_and_conversations(add_documents, runtime, cli, server):
    add_documents(flows.reports(2))
    add_documents({"a.txt": "Soup."}, "other")
    server.respond = flows.careful_reader
    runtime.flows.save(flows.incident_flow(select={"source": "Docs", "query": "in:docs seal"}))
    cli("flows", "run", "incidents")
    session, paid = runtime.sessions.create(Scope(sources=("docs",))), len(server.requests)

    assert "is taken" in cli("rename", "docs", "OTHER").err
    assert cli("rename", "docs", "Site reports").status == 0
    assert runtime.sessions.get(session).scope.sources == ("Site reports",)
    assert len(runtime.flows.selected(runtime.flows.find("incidents"))) == 2
    assert cli("flows", "run", "incidents").status == 0 and len(server.requests) == paid
    sources = cli("rebuild", "--json").json["sources"]
    assert {source["name"] for source in sources} == {"Site reports", "other"}


def test_a_backups_source_is_kept_beside_another_of_its_name(add_documents, cli, tmp_path):
    first = add_documents({"a.txt": "The pump."})
    cli("backup", tmp_path / "mine.backup")
    cli("remove", "docs")
    second = add_documents({"b.txt": "The boiler."}, "later")
    cli("rename", "later", "docs")
    cli("restore", tmp_path / "mine.backup")
    sources = {each["name"]: each["path"] for each in cli("refresh", "--json").json["sources"]}
    assert sources == {"docs": str(first), "docs-2": str(second)}


def test_a_backup_from_before_a_rename_adds_no_second_source(add_documents, cli, tmp_path):
    add_documents({"a.txt": "The pump."})
    cli("backup", tmp_path / "mine.backup")
    cli("rename", "docs", "papers")
    cli("restore", tmp_path / "mine.backup")
    assert [each["name"] for each in cli("refresh", "--json").json["sources"]] == ["docs"]


def test_an_empty_file_is_not_taken_for_another_that_was_deleted(add_documents, runtime):
    folder = add_documents({"draft.txt": "", "unrelated.txt": ""})
    runtime.workspace.tags.add([str(folder / "draft.txt")], "checked")
    runtime.library.refresh()
    (folder / "draft.txt").unlink()
    runtime.library.refresh()
    assert runtime.workspace.tags.of(str(folder / "unrelated.txt")) == []


def test_a_member_stays_with_an_archive_that_is_edited_and_backed_up(add_documents, runtime):
    file = add_documents({"a.zip": make_zip({"memo.txt": REPORT})}) / "a.zip"
    runtime.workspace.tags.add([f"{file}!/memo.txt"], "checked")
    runtime.library.refresh()
    file.rename(file.with_suffix(".bak"))
    file.write_bytes(make_zip({"memo.txt": f"{REPORT} It was tested."}))
    runtime.library.refresh()
    assert runtime.workspace.tags.paths("checked") == {f"{file}!/memo.txt"}


def test_a_rebuild_does_not_take_a_copy_for_a_member_of_a_source_that_is_away(
    add_documents, cli, runtime, tmp_path
):
    file = tmp_path / "a.zip"
    file.write_bytes(make_zip({"memo.txt": REPORT}))
    cli("add", file)
    runtime.workspace.tags.add([f"{file}!/memo.txt"], "checked")
    add_documents({"copy.txt": REPORT})
    away = file.rename(tmp_path / "away")
    cli("rebuild")
    away.rename(file)
    cli("refresh")
    assert runtime.workspace.tags.paths("checked") == {f"{file}!/memo.txt"}
