"""Many rows from one document."""

import csv
import json
import re

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.extraction.fields import field_from_text, row_subject
from strongroom_core.work.extraction.replies import read_rows
from strongroom_core.work.flows.definition import flow_from, template
from strongroom_core.work.proposals.actions.extract_table import ExtractTable
from support.model_server import answer, call, error

FIELDS = [field_from_text("date"), field_from_text("pump")]
EVENT = re.compile(r"On (\d+ March \d+), (P-\d+) tripped\.")
QUIET = "The yard was quiet, and nothing else was seen or heard by the watch. " * 4


def event(number):
    return f"On {number % 28 + 1} March 2031, P-{number} tripped."


def log(numbers):
    return "\n\n".join(f"{event(number)} {QUIET}" for number in numbers)


def rows_in(body):
    found = EVENT.finditer(body["messages"][-1]["content"])
    return [{"quote": each[0], "date": each[1], "pump": each[2]} for each in found]


def list_events(body):
    return json.dumps({"rows": rows_in(body)})


def propose(runtime, fields=FIELDS, row_for="event"):
    action = ExtractTable.of_matches(runtime.search, 99, "T", fields, "", Scope(), "cli", row_for)
    return runtime.proposals.propose(action, "", "cli")


@pytest.fixture
def fill(runtime, server, cli, add_documents):
    server.context_tokens, server.respond = 4096, list_events

    def fill(text, fields=FIELDS):
        add_documents({"log.txt": text})
        fill.proposal = propose(runtime, fields)
        fill.result = cli("proposals", "approve", fill.proposal.id)
        return runtime.workspace.tables.get("T").rows

    return fill


def pumps(rows):
    return [row.cells["pump"].shown for row in rows]


def test_all_of_a_long_document_is_read_and_each_event_is_there_once(runtime, server, fill):
    rows = fill(log([*range(40), 3]))
    assert pumps(rows) == [f"P-{number}" for number in range(40)]
    assert sum(len(rows_in(body)) for body in server.requests) > 41
    text = runtime.library.document(rows[0].path).text
    for number, row in enumerate(rows):
        cell = row.cells["date"]
        assert text[cell.evidence.start : cell.evidence.end] == event(number)
        assert (cell.value, cell.verdict) == (f"2031-03-{number % 28 + 1:02}", "supported")
    assert "for each event" in fill.proposal.summary
    assert len(server.requests) > 3


def test_an_invented_row_is_left_out_and_owned_up_to(server, fill):
    invented = {"quote": "Later on the big tank burst open.", "date": "", "pump": "P-9"}
    server.respond = lambda body: json.dumps({"rows": [*rows_in(body), invented]})
    assert pumps(fill(log([1]))) == ["P-1"]
    assert "Left out: 1 row" in fill.result.out


def test_a_value_from_another_row_is_never_supported(server, fill):
    server.script(json.dumps([{"quote": event(1), "date": "3 March 2031", "pump": "P-1"}]))
    [row] = fill(log([1, 2]))
    assert (row.cells["date"].verdict, "3 March" in row.cells["date"].quote) == ("unchecked", True)


def test_two_lines_of_an_invoice_that_are_the_same_are_two_rows(server, fill):
    line = {"quote": "Valve, brass 120.00", "item": "Valve, brass", "price": "120.00"}
    server.script(json.dumps({"rows": [line] * 3}))
    fields = [field_from_text("item"), field_from_text("price (number)")]
    rows = fill("Invoice\nValve, brass 120.00\nPipe 8.00\nValve, brass 120.00\n", fields)
    assert [row.cells["price"].value for row in rows] == ["120", "120"]


def test_a_part_whose_reply_is_cut_is_read_in_halves(server, fill):
    def respond(body):
        reply = list_events(body)
        return answer(reply[:200], finish="length") if len(rows_in(body)) > 5 else reply

    server.respond = respond
    assert pumps(fill(log(range(16)))) == [f"P-{number}" for number in range(16)]


def test_a_part_that_was_not_understood_has_a_row_and_is_read_again(runtime, server, fill):
    server.respond = lambda body: "Pumps!" if event(20) in str(body) else list_events(body)
    *found, gap = fill(log(range(30)))
    assert "P-20" not in pumps(found) and "P-29" in pumps(found)
    assert (pumps([gap]), "Rows may be missing" in gap.cells["pump"].note) == (["unreadable"], True)
    server.respond = list_events
    assert pumps(fill(log(range(30)))) == [f"P-{number}" for number in range(30)]


def test_a_document_with_none_says_so_and_is_not_read_again(runtime, fill):
    [row] = fill(QUIET)
    assert row.cells["pump"].note == "No event was found. The whole document was read."
    with pytest.raises(StrongroomError, match="already holds"):
        propose(runtime)


def test_resuming_reads_no_part_twice(runtime, server, cli, fill):
    server.script(list_events, list_events)
    server.respond = lambda body: error(401)
    assert fill(log(range(30))) == ()
    paid = server.requests[:2]
    server.requests.clear()
    server.respond = list_events
    cli("tables", "resume", "T")
    assert len(runtime.workspace.tables.get("T").rows) == 30
    assert not any(body in paid for body in server.requests)
    assert runtime.app_db.rows("SELECT * FROM taken_cells") == []


def test_a_new_version_keeps_edits_and_ticks_and_can_be_undone(runtime, cli, fill, tmp_path):
    workspace = runtime.workspace
    _, edited, ticked, _, noted = fill(log(range(5)))
    workspace.tables.edit_cell("T", edited.id, "pump", "Mine")
    workspace.tables.edit_cell("T", noted.id, "pump", "Also mine")
    workspace.review_cells("T", [(ticked, FIELDS[1].column)], True)
    before = workspace.tables.get("T")
    rows = fill(log([9, 1, 2, 3]))
    assert pumps(rows) == ["P-9", "Mine", "P-2", "P-3", "Also mine"]
    assert [row.cells["pump"].reviewed for row in rows] == [False, False, True, False, False]
    assert [bool(row.cells["date"].caveat) for row in workspace.checked_table("T").rows][3:] == [
        False,
        True,
    ]
    cli("tables", "export", "T", tmp_path / "t.csv")
    lines = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [line["pump"] for line in lines] == pumps(rows)
    cli("proposals", "undo", fill.proposal.id)
    assert workspace.tables.get("T") == before


def test_rows_of_another_kind_do_not_go_into_the_table(runtime, fill):
    fill(log([1]))
    with pytest.raises(StrongroomError, match="has a row for each event"):
        propose(runtime, [field_from_text("price")], "line item")
    assert "for each event" in propose(runtime, [field_from_text("cause")], "").summary


def test_the_tool_proposes_them(runtime, server, cli, add_documents):
    add_documents({"log.txt": log([1])})
    server.script(call("extract_table", table="T", fields=["date"], row_for="each event"), "Done.")
    cli("ask", "--job", "answer", "Make a table of the events")
    assert "1 field for each event" in cli("proposals", "list").out


def test_a_flow_writes_them_and_pays_once(runtime, server, cli, add_documents):
    def respond(body):
        found = EVENT.finditer(body["messages"][-1]["content"])
        rows = [{"quote": e[0], "date": e[1], "event": e[0], "who": ""} for e in found]
        return json.dumps({"rows": rows})

    add_documents({"log.txt": log(range(3))})
    server.respond = respond
    runtime.flows.save(flow_from(template("chronology").as_data() | {"gate": ""}))
    for _ in range(2):
        cli("flows", "run", "Chronology")
    rows = runtime.workspace.tables.get("Chronology").rows
    assert [row.cells["event"].value for row in rows] == [event(number) for number in range(3)]
    assert {row.cells["event"].verdict for row in rows} == {"supported"}
    assert len(server.requests) == 1


ROW = '{"quote": "P-1 tripped", "Pump": "P-1", "date": null}'


@pytest.mark.parametrize(
    "reply", [f'{{"rows": [{ROW}]}}', f"```json\n[{ROW}]\n```", ROW, f'{{"events": [{ROW}, {{}}]}}']
)
def test_rows_are_read_in_any_usual_shape(reply):
    [row] = read_rows(reply, FIELDS)
    assert (row.quote, [claim.value for claim in row.cells.values()]) == (
        "P-1 tripped",
        ["", "P-1"],
    )


@pytest.mark.parametrize(
    ("reply", "rows"),
    [('{"rows": []}', []), ("[]", []), ("Sorry.", None), (f'{{"rows": [{ROW}, {{"qu', None)],
)
def test_no_rows_differs_from_no_list(reply, rows):
    assert read_rows(reply, FIELDS) == rows


@pytest.mark.parametrize(
    ("written", "meant"), [("one row per line item", "line item"), ("each Document", ""), ("", "")]
)
def test_what_a_row_is_for_is_read_as_people_say_it(written, meant):
    assert row_subject(written) == meant
