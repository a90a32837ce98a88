import asyncio
import os
import re
import shutil

import pytest

from strongroom_core.base.errors import BusyError, NotFoundError
from strongroom_core.runtime import Runtime
from strongroom_core.work.flows.definition import BadFlowError, flow_from
from strongroom_core.work.proposals.actions.save_flow import SaveFlow
from support.files import Scan, make_pdf
from support.flows import (
    FIELDS,
    careful_reader,
    incident_flow,
    is_gate,
    is_taking,
    paid_for,
    report,
    reports,
    text_of,
)
from support.model_server import error, stall

FIRST, SECOND = "report-0000.txt", "report-0001.txt"


def log_of(runtime, run):
    return "\n".join(line.in_full for line in runtime.flows.log(run))


def edit(runtime, name, column, value):
    tables = runtime.workspace.tables
    row = next(row for row in tables.get("register").rows if row.document == name)
    tables.edit_cell("register", row.id, column, value)


def test_the_gate_is_cheap_and_nothing_is_paid_twice(runtime, add_documents, model, run, register):
    runtime.config.set("model.gate", "tiny")
    add_documents({**reports(2), "menu.txt": "Soup of the day", "copy/menu.txt": "Soup of the day"})
    first = run(incident_flow())
    assert (first.state, first.written, first.rejected, first.tokens) == ("done", 2, 1, 600)
    assert register()[SECOND] == ["2026-03-02", "pump-1", "high"]
    assert {(is_gate(b), b["model"], "tools" in b) for b in model.requests} == {
        (True, "tiny", False),
        (False, "main", False),
    }
    assert {(r.call.surface, r.call.purpose) for r in runtime.usage.calls()} == {
        ("flows", "action")
    }
    assert run().counts == "Nothing new"
    assert paid_for(model) == (3, 2)


def test_an_unclear_gate_lets_the_document_through(add_documents, model, run):
    add_documents(reports(2))
    model.script("Perhaps", careful_reader, "")
    assert run(incident_flow()).written == 2


def test_the_gate_sees_the_telling_part_of_a_long_document(add_documents, model, run):
    filler = "".join(f"Paragraph {n} is about the weather.\n\n" for n in range(2000))
    add_documents({"long.txt": filler + "Asbestos was found in the roof.\n\n" + filler})
    run(incident_flow(gate="Does it mention asbestos?"))
    shown = text_of(model.requests[0])
    assert "found in the roof" in shown and "Paragraph 0 " in shown and len(shown) < 8000


def test_a_changed_document_replaces_its_row_but_not_edits(
    runtime, add_documents, model, run, register
):
    add_documents(reports(2))
    run(incident_flow())
    edit(runtime, FIRST, "system", "my pump")
    add_documents({FIRST: report(0, "critical")})
    assert run().written == 1
    assert register()[FIRST] == ["2026-03-01", "my pump", "critical"]
    assert len(register()) == 2


def test_a_document_that_no_longer_passes_loses_its_row_unless_edited(
    runtime, add_documents, model, run, register
):
    add_documents(reports(2))
    run(incident_flow())
    edit(runtime, SECOND, "system", "mine")
    add_documents({FIRST: "Withdrawn", SECOND: "Also withdrawn"})
    run()
    assert list(register()) == [SECOND]


@pytest.mark.parametrize("away_for_a_run", [False, True])
def test_a_moved_document_keeps_its_row_and_costs_nothing(
    runtime, add_documents, model, run, register, tmp_path, away_for_a_run
):
    folder = add_documents(reports(2))
    run(incident_flow())
    edit(runtime, FIRST, "system", "mine")
    (folder / FIRST).rename(tmp_path / "away.txt")
    if away_for_a_run:
        run()
    (tmp_path / "away.txt").rename(folder / "moved.txt")
    run()
    assert {name: values[1] for name, values in register().items()} == {
        "moved.txt": "mine",
        SECOND: "pump-1",
    }
    assert paid_for(model) == (2, 2)


def test_a_changed_flow_pays_only_for_what_changed(add_documents, model, run, register):
    add_documents(reports(2))
    run(incident_flow())
    wider = [*FIELDS, {"name": "cause"}]
    run(incident_flow(fields=wider))
    assert paid_for(model) == (2, 4)
    assert "- severity" not in text_of(model.requests[-1])
    assert register()[FIRST] == ["2026-03-01", "pump-0", "high", "a worn seal"]
    assert run(incident_flow(fields=wider, gate="Was there an incident?")).written == 0
    assert paid_for(model) == (4, 4)
    assert run(incident_flow(fields=wider, gate="", schedule="@daily")).total == 0


def test_a_renamed_table_is_followed_and_a_deleted_one_refilled(
    runtime, add_documents, model, run, register
):
    add_documents(reports(2))
    run(incident_flow())
    runtime.workspace.tables.rename("register", "mine")
    assert run().total == 0
    assert runtime.flows.find("incidents").table == "mine"
    runtime.workspace.tables.delete("mine")
    run()
    assert len(register("mine")) == 2
    assert paid_for(model) == (2, 4)


def test_two_flows_cannot_share_a_table(runtime, add_documents):
    add_documents(reports(1))
    runtime.flows.save(incident_flow())
    with pytest.raises(BadFlowError, match=r"table: .* already writes"):
        runtime.flows.save(incident_flow(name="other", table="REGISTER"))


@pytest.mark.parametrize("reply", [error(400, "password=Tr0ub4dor-3x"), error(500), "Gibberish"])
def test_one_failing_document_does_not_end_the_run(
    runtime, add_documents, model, run, register, reply
):
    add_documents(reports(3))
    model.respond = lambda b: (
        reply if is_taking(b) and "pump-0" in text_of(b) else careful_reader(b)
    )
    first = run(incident_flow())
    assert (first.state, first.written, first.failed) == ("done", 2, 1)
    assert [os.path.split(x.path)[1] for x in runtime.flows.log(first) if x.problem] == [FIRST]
    assert "Tr0ub4dor" not in log_of(runtime, first)
    model.respond = careful_reader
    assert run().written == 1
    assert len(register()) == 3 and paid_for(model)[0] == 3


@pytest.mark.parametrize(
    ("reply", "state", "said"),
    [
        (error(503), "paused", "busy or failing"),
        (error(429, "insufficient_quota"), "paused", "quota"),
        (error(401), "failed", "refused access"),
    ],
)
def test_trouble_with_the_server_marks_no_document(
    add_documents, model, run, register, reply, state, said
):
    add_documents(reports(3))
    model.script(careful_reader, careful_reader, careful_reader)
    model.respond = lambda body: reply
    first = run(incident_flow())
    assert (first.state, first.written, first.failed) == (state, 1, 0)
    assert said in first.reason
    model.respond = careful_reader
    model.requests.clear()
    assert run().state == "done"
    assert len(register()) == 3
    assert paid_for(model) == (1, 2)


@pytest.mark.parametrize("cap", [{"max_documents": 2}, {"max_tokens": 400}])
def test_a_cap_ends_the_run_and_the_next_carries_on(add_documents, model, run, cap):
    add_documents(reports(3))
    first, second = run(incident_flow(**cap)), run()
    assert [(one.state, one.written) for one in (first, second)] == [("capped", 2), ("done", 1)]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("ai.enabled", False),
        ("agent.actions", False),
        ("tools.disabled", ["extract_table"]),
        ("allowance.limit", 0),
    ],
)
def test_a_switch_turned_off_during_a_run_pauses_it(runtime, add_documents, model, run, key, value):
    def then_switch(body):
        runtime.config.set(key, value)
        return careful_reader(body)

    add_documents(reports(3))
    model.script(careful_reader, then_switch)
    paused = run(incident_flow())
    assert (paused.state, paused.written, len(model.requests)) == ("paused", 1, 2)


def test_a_flow_that_only_selects_needs_no_model(runtime, add_documents, run, register):
    runtime.config.set("ai.enabled", False)
    add_documents({**reports(1), "menu.txt": "Soup"})
    run(flow_from({"name": "incidents", "select": {"query": "incident"}, "table": "register"}))
    add_documents(reports(2))
    assert run().written == 1
    assert list(register()) == [FIRST, SECOND]


def test_a_source_that_is_away_pauses_and_one_removed_fails(
    runtime, add_documents, model, run, register
):
    folder = add_documents(reports(1))
    run(incident_flow())
    shutil.rmtree(folder)
    away = run()
    assert away.state == "paused" and "“docs” cannot be reached" in away.reason
    runtime.library.remove("docs")
    gone = run()
    assert gone.state == "failed" and "no source “docs”" in gone.reason
    assert list(register()) == [FIRST]


def test_unread_files_are_named_as_a_gap(runtime, add_documents, model, run):
    add_documents({**reports(1), "broken.pdf": b"%PDF-1.7 nothing more"})
    assert "1 file could not be read" in log_of(runtime, run(incident_flow()))


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_scanned_pages_are_read_with_no_window_and_fill_the_row(
    runtime, add_documents, model, run, register
):
    add_documents({"mixed.pdf": make_pdf(report(1).partition("Sev")[0], Scan("Severity: low"))})
    run(incident_flow())
    assert register()["mixed.pdf"][2] == ""
    asyncio.run(runtime.flows.run("incidents", unattended=True))
    assert register()["mixed.pdf"][2] == "low"


def test_a_digest_adds_cited_findings_above_the_users_text(runtime, add_documents, model, run):
    folder = add_documents({**reports(1), "old.txt": report(7)})
    os.utime(folder / "old.txt", (1e9, 1e9))
    digest = {"table": "", "note": "digest", "fields": [], "summary": "Say why."}
    run(incident_flow(**digest, select={"look_back_days": 7}))
    notes = runtime.workspace.notes
    first = notes.get("digest")
    notes.save("digest", first.text + "\nMy own remark.", first.citations)
    add_documents({"![x](y) [9].txt": report(3).replace("a worn seal", "<b>frost</b>")})
    os.utime(folder / "![x](y) [9].txt", (1e9, 1e9))
    run()
    note = notes.get("digest")
    assert note.text.index(r"\<b\>frost") < note.text.index("worn seal") < note.text.index("My own")
    assert [os.path.split(p.path)[1] for p in note.citations.values()] == [FIRST, "![x](y) [9].txt"]
    assert runtime.workspace.tables.list() == []


def long_report(paragraphs):
    filler = "The weather was mild, and nothing else of note took place.\n\n" * paragraphs
    return f"Cause: rust\n\n{filler}Cause: frost\n"


def test_a_long_document_is_summarised_whole_and_resumes_in_the_middle(
    runtime, add_documents, model, run, register
):
    runtime.config.set("model.context_tokens", 4096)
    runtime.config.set("work.parallel_documents", 1)
    add_documents({"long.txt": long_report(300)})
    model.respond = lambda body: careful_reader(body) if "rust" in text_of(body) else error(503)
    assert run(incident_flow(gate="", fields=[], summary="List the causes.")).state == "paused"
    model.respond = careful_reader
    model.requests.clear()
    run()
    assert register()["long.txt"] == ["Cause: rust\nCause: frost"]
    assert not any("Cause: rust\n\nThe weather" in text_of(body) for body in model.requests)
    assert runtime.app_db.rows("SELECT * FROM flow_replies") == []


def test_a_summary_reads_any_number_of_parts_and_says_what_is_in_doubt(
    runtime, add_documents, model, run, register
):
    runtime.config.set("model.context_tokens", 4096)
    add_documents({"huge.txt": long_report(2000), "short.txt": report(1)})
    model.respond = lambda body: "It cost 950." if "pump" in text_of(body) else careful_reader(body)
    run(incident_flow(gate="", fields=[], summary="List the causes."))
    assert register()["huge.txt"] == ["Cause: rust\nCause: frost"]
    assert "a figure that the document does not" in register()["short.txt"][0]


def test_another_process_cannot_run_it_but_can_stop_it(runtime, paths, add_documents, model, run):
    add_documents(reports(2))
    runtime.flows.save(incident_flow())
    stalled = stall()
    model.script(careful_reader, careful_reader, careful_reader, stalled)

    async def scenario(other):
        running = asyncio.create_task(runtime.flows.run("incidents"))
        assert await asyncio.to_thread(stalled.reached.wait, 30)
        with pytest.raises(BusyError):
            await other.flows.run("incidents")
        with pytest.raises(BusyError):
            other.flows.delete("incidents")
        assert other.flows.stop("INCIDENTS")
        return await running

    with Runtime(paths) as other:
        stopped = asyncio.run(scenario(other))
    assert (stopped.state, stopped.written) == ("stopped", 1)
    assert run().written == 1
    assert paid_for(model) == (2, 3)


def test_a_trial_saves_nothing(runtime, add_documents, model):
    add_documents(reports(5))
    tried = []
    asyncio.run(runtime.flows.trial(incident_flow(), tried.append))
    assert [one.cells["severity"].value for one in tried] == ["high"] * 3
    assert runtime.flows.list() == runtime.workspace.tables.list() == []
    assert runtime.app_db.rows("SELECT * FROM taken_cells") == []


def preview_of(runtime, flow):
    return runtime.proposals.propose(SaveFlow(flow=flow), "", "cli").preview


def test_dates_that_select_less_than_in_search_are_explained(runtime, add_documents, model, run):
    add_documents({"old.md": f"---\ndate: 2019-12-31\n---\n{report(1)}"})
    flow, cause = incident_flow(select={"query": "before:2020"}), "leaves out 1 document"
    assert cause in preview_of(runtime, flow)
    with pytest.raises(NotFoundError, match=cause):
        asyncio.run(runtime.flows.trial(flow, print))
    ended = run(flow)
    assert ended.state == "done" and cause in ended.sentence and cause in log_of(runtime, ended)
    for query in ("after:2020", "changed-before:2020", "pump"):
        assert not runtime.flows.date_warning(incident_flow(select={"query": query}))


def test_the_cost_of_a_flow_with_many_rows_is_that_of_reading_everything(
    runtime, add_documents, model
):
    add_documents({"long.txt": "\n\n".join(map(report, range(2000)))})

    def calls(**changes):
        preview = preview_of(runtime, incident_flow(**changes))
        return int(re.search(r"(\d+) model call", preview)[1])

    assert calls(row_for="event") > 10 * calls()
