"""A contradicted answer goes back to the model once."""

import pytest

from strongroom_core.agent.events import Working
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.models.llm.messages import TextDelta
from support.examinees import form_in, graduate, is_exam
from support.model_server import answer, error, stall

WRONG = "The relief valve opens at 99 bar [1]."
RIGHT = "The relief valve opens at 7.5 bar [1]."
ALSO = "Test it monthly [1]."
FIRST = f"{WRONG} {ALSO}"


def outcome(runtime, turn):
    (stored,) = runtime.sessions.turns(turn.session, live=False)
    assert stored == turn
    return turn.ending.answer, [claim.verdict for claim in turn.claims], turn.ending.corrected


def test_the_model_is_shown_the_evidence_and_its_new_answer_is_checked(runtime, server, ask):
    server.script(FIRST, f"{RIGHT} {ALSO}")
    events = []
    turn = ask(emit=events.append)
    assert outcome(runtime, turn) == (f"{RIGHT} {ALSO}", ["supported"] * 2, (WRONG,))
    *_, first, request = server.requests[1]["messages"]
    assert first["content"] == FIRST and "tools" not in server.requests[1]
    assert WRONG in request["content"] and "opens at 7.5 bar" in request["content"]
    assert (turn.ending.rounds, turn.ending.tokens) == (2, 240)
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == FIRST


@pytest.mark.parametrize(
    "second",
    [
        FIRST,
        f"The relief valve opens at 98 bar [1]. {ALSO}",
        f"It was designed by Voss in Kiel [1]. {ALSO}",
        "It opens when it must [1].",
        "I could not find that in the documents. [NO_ANSWER]",
        "",
        answer(f"{RIGHT} {ALSO}", finish="length"),
        error(400),
        f"{RIGHT} {ALSO} Project Heron.",
    ],
)
def test_the_first_answer_stands_unless_the_second_is_better(runtime, server, ask, second):
    runtime.config.set("guardrails.output_patterns", {"code names": "Heron"})
    server.script(FIRST, second)
    events = []
    turn = ask(emit=events.append)
    assert outcome(runtime, turn) == (FIRST, ["contradicted", "supported"], ())
    assert "did not correct" in turn.notices[-1].text and len(server.requests) == 2
    assert "Heron" not in f"{events}{turn}"


def test_stop_leaves_the_first_answer_with_its_marks(runtime, server, ask):
    server.script(FIRST, stall(RIGHT))
    stop = CancelToken()
    turn = ask(stop=stop, emit=lambda e: e == Working("Correcting the answer") and stop.cancel())
    assert outcome(runtime, turn) == (FIRST, ["contradicted", "supported"], ())


@pytest.mark.parametrize(("key", "value"), [("max_rounds", 1), ("max_tokens", 120)])
def test_a_correction_needs_budget(runtime, server, ask, key, value):
    runtime.config.set(f"agent.{key}", value)
    server.script(WRONG, RIGHT)
    turn = ask()
    assert outcome(runtime, turn) == (WRONG, ["contradicted"], ())
    assert key in turn.notices[-1].text and len(server.requests) == 1


def test_a_second_opinion_is_part_of_the_turn(runtime, server, ask):
    runtime.config.reset("verification.second_opinion")
    server.script(WRONG, "It needs regular testing [1].")
    server.respond = graduate()
    turn = ask()
    assert outcome(runtime, turn) == ("It needs regular testing [1].", ["supported"], (WRONG,))
    assert [bool(form_in(body)) for body in server.requests] == [False, False, True, True]
    assert (turn.ending.rounds, turn.ending.tokens) == (2, 480)
    assert {row.call.session for row in runtime.usage.calls()} == {turn.session}


def test_saying_it_again_is_no_correction_when_the_second_opinion_fails(runtime, server, ask):
    runtime.config.reset("verification.second_opinion")
    judge, never = graduate("contradicted"), "It needs no testing [1]."
    server.script(never, judge, judge, never, error(400))
    assert outcome(runtime, ask()) == (never, ["contradicted"], ())


def test_stop_during_the_second_opinion_leaves_the_local_verdicts(runtime, server, ask):
    runtime.config.reset("verification.second_opinion")
    stop, text = CancelToken(), f"{RIGHT} It needs regular testing [1]."
    server.script(text)
    server.respond = lambda body: graduate()(body) if is_exam(body) else stop.cancel() or stall()
    assert outcome(runtime, ask(stop=stop)) == (text, ["supported", "unchecked"], ())


def test_every_command_says_that_it_was_corrected(runtime, server, cli, docs):
    server.script(WRONG, RIGHT)
    asked = cli("ask", "When does the relief valve open?").out
    assert asked.index(WRONG) < asked.index("was corrected") < asked.index(RIGHT)
    session = runtime.sessions.list()[0].id
    for command in ("show", "export"):
        out = cli("sessions", command, session).out
        assert f"{RIGHT[:-1]} (supported)." in out and "was corrected" in out and "99 bar" in out
    assert cli("sessions", "show", session, "--json").json["turns"][0]["corrected"] == [WRONG]
