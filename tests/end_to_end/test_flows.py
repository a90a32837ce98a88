import asyncio
import subprocess
import sys
import time
from collections import Counter

from support.flows import careful_reader, incident_flow, is_taking, report, reports, text_of
from support.killing import kill_tree
from support.model_server import call, chunk, error, events, stall
from support.tables import values_of

WISH = (
    "Every weekday morning, take any new incident reports from the share and add their date, "
    "system and severity to my register."
)


async def ask(gui, question):
    await gui.go("ask")
    await gui.type("Question", question)
    await gui.click("Send")


async def test_a_sentence_becomes_a_flow_that_runs_by_itself(
    gui, runtime, server, add_documents, monkeypatch
):
    share = add_documents({**reports(2), "menu.txt": "Soup of the day"}, "share")
    server.script(
        call("operate", request=WISH),
        call(
            "save_flow",
            name="Incidents",
            source="share",
            gate="Is this an incident report?",
            fields=["date", "system", "severity"],
            table="Register",
            schedule="0 7 * * 1-5",
        ),
        "The flow is waiting for your approval.",
    )
    await ask(gui, WISH)
    await gui.see("Create the flow “Incidents”, to run every weekday at 07:00")
    await gui.see("It selects 3 documents now.")
    await gui.see("Expected cost: about 3 model calls")
    await gui.see("waiting for your approval")
    assert runtime.flows.list() == []
    await gui.click("Approve")
    await gui.until(runtime.flows.list)

    server.respond = careful_reader
    server.requests.clear()
    (share / "overnight.txt").write_text(report(7, "low"), encoding="utf-8")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 4 * 86_400)
    notices = []
    gui.shell.notice.connect(notices.append)
    gui.shell.run(runtime.flows.run_scheduler())
    await gui.go("flows")
    await gui.see("4 documents: 3 written, 1 left out by the gate")
    await gui.until(lambda: notices)
    assert notices[0].text == "3 documents written to the table “Register”."
    assert not any("tools" in body for body in server.requests)
    await gui.click("Open table")
    await gui.until(lambda: "pump-7" in gui.text())
    assert ["overnight.txt", "2026-03-08", "pump-7", "low"] in values_of(
        runtime.workspace.tables, "Register"
    )


async def test_a_failed_run_is_explained_from_its_log(gui, runtime, server, add_documents):
    add_documents(reports(1))
    runtime.flows.save(incident_flow())
    server.respond = lambda body: error(401, "The key was revoked on Tuesday")
    assert (await runtime.flows.run("incidents")).state == "failed"
    server.script(
        call("operate"),
        call("read_run_log"),
        lambda body: "The log says: " + body["messages"][-1]["content"].splitlines()[0],
    )
    await ask(gui, "Why did last night's run fail?")
    await gui.until(lambda: "The log says" in gui.text() and "revoked on Tuesday" in gui.text())


def test_a_thousand_documents_killed_and_resumed_give_a_thousand_rows(
    runtime, server, add_documents
):
    add_documents(reports(1000))
    runtime.flows.save(incident_flow(gate="", fields=[{"name": "system"}]))
    stalled = stall()
    server.respond = lambda body: events(chunk("stop", content=careful_reader(body)))
    server.script(*[server.respond] * 400, stalled)
    command = [sys.executable, "-m", "strongroom_desktop", "flows", "run", "incidents"]
    with subprocess.Popen(command) as process:
        reached = stalled.reached.wait(300)
        kill_tree(process.pid)
    assert reached
    [killed] = runtime.flows.runs("incidents")
    assert (killed.state, killed.written) == ("interrupted", 400)

    assert asyncio.run(runtime.flows.run("incidents")).written == 600
    rows = values_of(runtime.workspace.tables, "register")[1:]
    assert [row[1] for row in rows] == [f"pump-{number}" for number in range(1000)]
    # Only the call that the kill cut off is made again.
    asked = Counter(text_of(body) for body in server.requests if is_taking(body))
    assert Counter(asked.values()) == {1: 999, 2: 1}
