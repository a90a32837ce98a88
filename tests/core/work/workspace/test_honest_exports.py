"""An export says what its work rests on, says when that has changed, and overwrites nothing."""

import csv

import openpyxl
import pytest
from markdown_it import MarkdownIt

from strongroom_core.work.workspace.table import Cell, Column
from support import flows

FILLER = "The plant ran well throughout the year, and the board is content with it. " * 9
FIGURES = "Output was 4,210 tonnes, waste 37 tonnes and downtime 112 hours."


def test_a_source_is_quoted_as_far_as_the_words_that_were_cited(runtime, cli, add_documents):
    folder = add_documents({"year.txt": FILLER + FIGURES})
    [passage] = runtime.library.document(str(folder / "year.txt")).passages
    runtime.workspace.notes.save("Year", "4,210, 37 and 112 [1].", {1: passage})
    cli("notes", "export", "Year", folder.parent / "year.md")
    assert FIGURES in (folder.parent / "year.md").read_text("utf-8")


def test_a_conversation_lists_only_the_sources_that_it_cites(cli, server, add_documents):
    add_documents({f"pump-{n}.txt": f"Pump {n} has a valve." for n in range(5)})
    server.script("It has a valve [2].")
    turn = cli("ask", "Which pump has a valve?", "--json").json
    exported = cli("sessions", "export", turn["session"]).out
    listed = [each["number"] for each in turn["sources"] if each["path"] in exported]
    assert len(turn["sources"]) == 5 and listed == [2]


@pytest.mark.parametrize(
    "ending", ["~~~\ncode", "````\n```\ncode", "```\n~~~\ncode", "- ```\n  code", "```\ncode\n```"]
)
def test_an_open_fence_swallows_nothing(cli, server, add_documents, ending):
    add_documents({"pump.txt": "The pump is blue."})
    cli("config", "set", "banner.text", "OFFICIAL")
    server.script(f"The pump is blue [1].\n\n{ending}", "It is.")
    session = cli("ask", "pump?", "--json").json["session"]
    cli("ask", "Sure?", "--session", session)
    html = MarkdownIt().render(cli("sessions", "export", session).out)
    assert html.count("<h2>Question</h2>") == html.count("<strong>OFFICIAL</strong>") == 2
    assert "<h2>Sources</h2>" in html


@pytest.mark.parametrize(
    ("group", "suffix"),
    [("sessions", "md"), ("notes", "docx"), ("tables", "csv"), ("flows", "json")],
)
def test_only_an_unchanged_export_is_replaced(runtime, cli, tmp_path, group, suffix):
    runtime.workspace.notes.save("thing", "text")
    runtime.workspace.tables.create("thing", [Column("a")])
    runtime.flows.save(flows.incident_flow(name="thing", select={}))
    name = cli("ask", "Why?", "--json").json["session"] if group == "sessions" else "thing"
    file = tmp_path / f"thesis.{suffix}"
    file.write_text("my thesis")

    refused = cli(group, "export", name, file)
    assert refused.status == 1 and "--force" in refused.err and file.read_text() == "my thesis"
    assert cli(group, "export", name, file, "--force").status == 0
    cli("config", "set", "banner.text", "A new banner")
    assert cli(group, "export", name, file).status == 0
    file.write_bytes(file.read_bytes() + b" with my edits")
    assert cli(group, "export", name, file).status == 1


def test_a_row_whose_document_left_the_flows_selection_is_marked_everywhere(
    runtime, cli, server, add_documents, tmp_path
):
    add_documents({"a.txt": "Status: open\n\nOwner: Ann", "b.txt": "Status: open\n\nOwner: Cy"})
    server.respond = flows.careful_reader
    fields = [{"name": "owner"}, {"name": "deadline"}]
    runtime.flows.save(flows.incident_flow(select={"query": "open"}, gate="", fields=fields))
    cli("flows", "run", "incidents")
    add_documents({"a.txt": "Status: closed\n\nOwner: Bob"})
    cli("flows", "run", "incidents")

    stale, fresh = cli("tables", "show", "register").out.splitlines()[1:]
    assert "Ann" in stale and "has changed" in stale and "has changed" not in fresh
    cells = cli("tables", "show", "register", "--json").json["rows"][0]["cells"]
    assert all("has changed" in cell["caveat"] for cell in cells.values())
    for suffix in ("csv", "xlsx"):
        cli("tables", "export", "register", tmp_path / f"t.{suffix}")
    in_csv = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    for rows in (in_csv, list(book["Table"].values)):
        marks = [row[-1] or "" for row in rows]
        assert marks == ["Out of date", "The document has changed since: owner, deadline", ""]
    assert "has changed" in list(book["Evidence"].values)[1][5]


def test_filling_one_column_does_not_make_the_others_look_current(runtime, add_documents):
    path = str(add_documents({"a.txt": "one"}) / "a.txt")
    tables = runtime.workspace.tables
    tables.create("t", [Column("old"), Column("new")])
    tables.put_rows("t", path, [{"old": Cell(state="not-found")}], runtime.library.digest(path))
    add_documents({"a.txt": "one two"})
    tables.put_rows("t", path, [{"new": Cell("two")}], runtime.library.digest(path))
    [row] = runtime.workspace.checked_table("t").rows
    assert [bool(cell.caveat) for cell in row.cells.values()] == [True, False]


def test_an_export_says_that_a_source_has_changed(runtime, cli, server, add_documents, tmp_path):
    folder = add_documents({"pump.txt": "The valve opens at 7.5 bar."})
    server.script("At 7.5 bar [1].")
    session = cli("ask", "valve?", "--json").json["session"]
    runtime.workspace.notes.save("n", "7.5 [1]", runtime.sessions.turns(session)[0].sources)
    assert "changed since" not in cli("sessions", "export", session).out
    add_documents({"pump.txt": "The valve opens at 6.85 bar."})
    cli("notes", "export", "n", folder.parent / "n.md")
    assert "has changed since" in (folder.parent / "n.md").read_text("utf-8")
    assert "has changed since" in cli("sessions", "export", session).out
