import asyncio

import pytest
from PySide6.QtWidgets import QLabel

from strongroom_core.agent import Working
from strongroom_core.agent import agent as agent_module
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.records import TurnResult
from strongroom_desktop.shared.conversation import turn as turn_module
from support.flows import incident_flow
from support.model_server import stall


@pytest.fixture(autouse=True)
def plant(add_documents):
    return add_documents({"pump.txt": "The relief valve opens at 7.5 bar."})


def jobs_asked(runtime):
    turns = runtime.sessions.turns(runtime.sessions.list()[0].id)
    return [(turn.question.job, turn.question.is_chosen) for turn in turns]


async def send(gui, question):
    await gui.type("Question", question)
    await gui.press("Return")


async def ended(gui, runtime, turns):
    await gui.until(lambda: runtime.sessions.list() and len(jobs_asked(runtime)) == turns)
    await gui.until(lambda: gui.all("Retry") and gui.all("Send"))


async def test_the_pick_is_shown_while_typing_and_on_the_turn(gui, runtime):
    await gui.go("ask")
    job = await gui.find("Job")
    assert job.text() == "Automatic"
    await gui.type("Question", "When does the valve open?")
    assert job.text() == "Automatic: Answer"
    await send(gui, "Summarise pump.txt")
    await ended(gui, runtime, 1)
    assert (await gui.find("Job of this question")).text() == "Automatic: Summarise"
    assert jobs_asked(runtime) == [("summarise", False)]


async def test_a_chosen_job_is_kept_by_retry_and_edit_but_not_for_the_next_question(gui, runtime):
    await gui.go("ask")
    await gui.click("Job")
    await gui.choose("Table")
    await send(gui, "When does the valve open?")
    await ended(gui, runtime, 1)
    assert (await gui.find("Job")).text() == "Automatic"
    await gui.click("Retry")
    await gui.until(
        lambda: runtime.sessions.turns(runtime.sessions.list()[0].id)[0].question.replaces
    )
    await ended(gui, runtime, 1)
    assert jobs_asked(runtime) == [("table", True)]
    await gui.click("Edit question")
    assert (await gui.find("Job")).text() == "Table"


async def test_changing_the_job_of_a_running_turn_stops_it_and_asks_again(gui, runtime, server):
    server.script(stall("It opens at"))
    server.respond = lambda body: "It opens at 7.5 bar [1]."
    await gui.go("ask")
    await send(gui, "When does the valve open?")
    await gui.see("It opens at")
    await gui.click("Job of this question")
    await gui.choose("Table")
    await gui.until(lambda: jobs_asked(runtime) == [("table", True)])
    await ended(gui, runtime, 1)
    assert "Stopped." not in gui.text()


async def test_the_flow_editors_assistant_has_no_job_to_choose(gui, runtime):
    runtime.flows.save(incident_flow(select={}))
    await gui.go("flows")
    await gui.click("Edit")
    await gui.find("Question")
    assert not gui.all("Job")


async def test_a_job_shows_its_progress_and_the_card_of_a_step(gui, server, monkeypatch):
    seen = asyncio.Event()

    async def job(state, parts):
        state.emit(Working("Reading the parts", 3, 12))
        await state.record_step("compare_documents", "Compared", ToolOutput("Two changes"))
        await seen.wait()
        return TurnResult("answered", "Done.", claims=())

    monkeypatch.setitem(agent_module._JOBS, "compare", job)
    monkeypatch.setattr(turn_module, "comparison_card", lambda _, step: QLabel(f"{step.text}!"))
    await gui.go("ask")
    await gui.click("Job")
    await gui.choose("Compare")
    await send(gui, "What changed?")
    await gui.see("Two changes!")
    assert "Reading the parts…" in gui.text()
    assert "3 of 12" in gui.text()
    assert (await gui.find("Progress of the job")).value() == 250
    seen.set()
    await gui.see("Done.")
    assert not gui.all("Progress of the job")
    assert gui.text().count("Two changes!") == 1
