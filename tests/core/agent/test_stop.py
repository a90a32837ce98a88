"""Stop while a tool is running."""

import asyncio
import threading

import pytest

from strongroom_core.agent.events import Working
from strongroom_core.agent.tools.analyst import save_note
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.records.conversations.transcript import AssistantMessage
from strongroom_core.work.proposals.actions.save_note import SaveNote
from support.model_server import call


@pytest.fixture
def stop_during(runtime, server, docs, monkeypatch):
    """Presses Stop inside a function, which then waits a while for the turn to end without it."""

    def stop_during(owner, name, when=lambda *arguments: True):
        server.script(call("save_note", title="Valve", text="It opens at 7.5 bar [1]."))
        original, ended, events = getattr(owner, name), threading.Event(), []

        async def turn():
            stop, loop = CancelToken(), asyncio.get_running_loop()

            def held(*arguments):
                if when(*arguments):
                    loop.call_soon_threadsafe(stop.cancel)
                    ended.wait(1)
                return original(*arguments)

            monkeypatch.setattr(owner, name, held)
            turn = await runtime.agent.ask("Note the pressure", stop=stop, emit=events.append)
            at_end = runtime.sessions.turns(turn.session)[0]
            ended.set()
            return turn, at_end

        # This returns only when the tool's thread has finished.
        turn, at_end = asyncio.run(turn())
        assert turn.ending.stop == "cancelled"
        assert runtime.sessions.turns(turn.session)[0].entries == at_end.entries
        return turn, events

    return stop_during


def test_a_tool_that_outlives_stop_proposes_nothing(runtime, stop_during):
    turn, _ = stop_during(save_note, "clean_name")
    assert turn.proposals == runtime.proposals.list() == []


def test_a_proposal_that_had_begun_is_shown_in_its_conversation(runtime, stop_during):
    turn, events = stop_during(SaveNote, "preview")
    (proposal,) = runtime.proposals.list()
    assert turn.proposals == runtime.sessions.turns(turn.session)[0].proposals == [proposal.id]
    assert events[-1].proposal == proposal.id


def test_nothing_is_written_to_a_turn_after_its_ending(runtime, stop_during):
    _, events = stop_during(
        runtime.sessions, "append", lambda _, entry, *sources: isinstance(entry, AssistantMessage)
    )
    assert Working("Save note") not in events
