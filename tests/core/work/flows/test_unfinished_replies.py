"""A reply that is empty, cut short or endless never passes for a finished document."""

import asyncio
import hashlib
import json
import threading
from contextlib import closing
from dataclasses import asdict

import apsw
import pytest

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.storage.migrations import app_1
from strongroom_core.work.flows import scheduler
from strongroom_core.work.flows.definition import flow_from
from strongroom_core.work.flows.store import fingerprint
from strongroom_core.work.summaries.calls import CUT_SHORT
from strongroom_core.work.workspace.exports.report import escape
from support.contracts import contracts, propose_table, read_contract, supplier
from support.flows import FIELDS, careful_reader, incident_flow, reports, text_of
from support.model_server import answer, chunk, event, raw, stall

FIRST, SECOND = "report-0000.txt", "report-0001.txt"
STEPS = {
    "gate": {"fields": []},
    "fields": {"gate": ""},
    "summary": {"gate": "", "fields": [], "summary": "Say why."},
}
USELESS = {
    "thought": (lambda: answer("", reasoning="Let me see.", finish="length"), "limit"),
    "begun": (lambda: answer("The", finish="length"), "cut short"),
    "empty": (lambda: answer(""), "empty"),
}


def problems(runtime, run):
    return " ".join(line.text for line in runtime.flows.log(run) if line.problem)


@pytest.mark.parametrize("useless", USELESS)
@pytest.mark.parametrize("step", STEPS)
def test_a_useless_reply_fails_its_document_with_the_cause(
    runtime, add_documents, model, run, register, step, useless
):
    reply, cause = USELESS[useless]
    add_documents(reports(1))
    model.respond = lambda body: reply() if "<document>" in text_of(body) else "OK"
    failed = run(incident_flow(**STEPS[step]))
    assert (failed.written, failed.failed, register()) == (0, 1, {})
    assert cause in problems(runtime, failed)
    assert failed.tokens == 120 * sum("<document>" in text_of(body) for body in model.requests)
    assert runtime.app_db.rows("SELECT * FROM flow_replies") == []
    model.respond = careful_reader
    assert run().written == 1


@pytest.mark.parametrize("step", STEPS)
def test_the_second_try_has_a_larger_limit_that_still_fits(
    runtime, add_documents, model, run, step
):
    model.context_tokens = 4096
    runtime.config.set("work.parallel_documents", 1)
    add_documents({"long.txt": "Incident report\n\nCause: rust\n\n" + "It rained all day.\n" * 420})
    model.script(answer("The", finish="length"))
    done = run(incident_flow(**STEPS[step]))
    first, second = (body["max_tokens"] for body in model.requests[:2])
    assert 1.5 * first < second < 4096
    assert (done.written, done.tokens) == (1, 120 * len(model.requests))


def test_a_summary_that_says_something_before_it_is_cut_is_kept_and_marked(
    add_documents, model, run, register
):
    add_documents(reports(1))
    model.respond = lambda body: answer("A seal wore out. It", finish="length")
    run(incident_flow(**STEPS["summary"]))
    assert register()[FIRST] == [f"A seal wore out. It\n{CUT_SHORT}"]


def test_a_table_job_keeps_a_document_whose_reply_stays_cut(runtime, server, cli, add_documents):
    add_documents(contracts(2))
    cut = '{"party": {"val'
    server.respond = lambda b: read_contract(b) if supplier(b) else answer(cut, finish="length")
    paused = cli("proposals", "approve", propose_table(runtime).id)
    assert "paused after 1 of 2" in paused.err and "cut short" in paused.err
    server.respond = read_contract
    assert "6 values with evidence" in cli("tables", "resume", "Contracts").out


@pytest.fixture(params=[{}, {"table": "", "note": "Digest"}], ids=["table", "note"])
def old_target(request, paths, tmp_path):
    """Writes an app.db of format 1 whose flow summarised two reports, the first with only marks."""
    flow = incident_flow(gate="", fields=FIELDS[1:], summary="Say why.", **request.param)
    old_keys = [
        fingerprint(f"Field(name={f.name!r}, type={f.type!r}, description={f.description!r})")
        for f in flow.wanted
    ]
    paths.home.mkdir(parents=True, exist_ok=True)
    with closing(apsw.Connection(str(paths.app_db))) as db:

        def insert(table, *row):
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

        db.execute(f"{app_1.TABLES}; PRAGMA user_version = 1")
        insert("flows", 1, "incidents", json.dumps(flow.as_data()), 0)
        insert("flow_facts", 1, "target", 1 if flow.table else 0)
        insert("saved_tables", 1, "register", "register", "[]", 1, 0)
        note = ""
        for number, (name, text) in enumerate(reports(2).items()):
            path, digest = str(tmp_path / "docs" / name), hashlib.sha256(text.encode()).hexdigest()
            summary = ["A seal wore out."] * number + [CUT_SHORT, CUT_SHORT]
            entry = {"digest": digest, "taken": old_keys, "written": True, "listed": True}
            insert("flow_documents", 1, path, json.dumps(entry))
            cells = {"summary": {"value": "\n".join(summary)}}
            insert("saved_rows", number, 1, path, digest, json.dumps(cells))
            lines = ["system: pump", "severity: high", *summary]
            note += f"- **{name}** [{number}]\n" + "".join(f"  - {escape(x)}\n" for x in lines)
            passage = asdict(Passage(path, name, "", None, "", 0, 0, digest))
            insert("note_citations", "digest", number, path, json.dumps(passage))
        insert("notes", "digest", "Digest", 0, note)
    return request.param


def test_a_stored_summary_of_nothing_but_marks_is_made_again_once(
    old_target, add_documents, model, run
):
    add_documents(reports(2))
    assert run().written == 1
    assert all("pump-0" in text_of(body) for body in model.requests)
    assert len(model.requests) == (2 if old_target else 1)
    assert run().total == 0


@pytest.fixture
def drip(runtime):
    """A reply that never falls silent and never ends."""
    over = threading.Event()

    def pieces():
        while not over.wait(0.02):
            yield event(chunk(content="and "))

    runtime.config.set("work.max_call_seconds", 3)
    yield lambda: raw(pieces())
    over.set()


@pytest.mark.parametrize("step", STEPS)
def test_an_endless_reply_fails_only_its_document(
    runtime, add_documents, model, run, register, drip, step
):
    add_documents(reports(2))
    model.respond = lambda body: drip() if "pump-0" in text_of(body) else careful_reader(body)
    done = run(incident_flow(**STEPS[step]))
    assert (done.state, done.failed, list(register())) == ("done", 1, [SECOND])
    assert "work.max_call_seconds" in problems(runtime, done)


def test_a_server_that_never_finishes_pauses_the_run(add_documents, model, run, drip):
    add_documents(reports(2))
    model.respond = lambda body: drip()
    paused = run(incident_flow())
    assert (paused.state, paused.failed) == ("paused", 0)


def test_an_endless_reply_does_not_hold_up_a_table(runtime, server, cli, add_documents, drip):
    runtime.config.set("work.parallel_documents", 1)
    add_documents(contracts(2))
    server.respond = lambda body: read_contract(body) if supplier(body) else drip()
    paused = cli("proposals", "approve", propose_table(runtime).id)
    assert "paused after 1 of 2" in paused.err and "work.max_call_seconds" in paused.err


@pytest.mark.parametrize("due_later", [False, True])
def test_a_slow_flow_holds_up_no_other(runtime, add_documents, model, monkeypatch, due_later):
    monkeypatch.setattr(scheduler, "RECHECK_SECONDS", 0.05, raising=False)
    add_documents(reports(1))
    arrival = "when documents arrive"
    quick = flow_from({"name": "quick", "select": {}, "table": "new", "schedule": arrival})
    runtime.flows.save(incident_flow(gate="", schedule=arrival))
    if not due_later:
        runtime.flows.save(quick)
    stalled = stall()
    model.script(stalled)

    async def scenario():
        timer = asyncio.create_task(runtime.flows.run_due())
        assert await asyncio.to_thread(stalled.reached.wait, 30)
        if due_later:
            runtime.flows.save(quick)
        try:
            async with asyncio.timeout(20):
                while [run.state for run in runtime.flows.runs("quick")] != ["done"]:
                    await asyncio.sleep(0.02)
        finally:
            stalled.release()
        return await timer

    assert [(name, run.written) for name, run in asyncio.run(scenario())] == [
        ("incidents", 1),
        ("quick", 1),
    ]
