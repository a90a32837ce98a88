"""A turn's answer is stored at once, and again with its verdicts."""

import threading
from contextlib import suppress

import pytest

from strongroom_core.agent.events import Answered, Working
from strongroom_core.agent.report import annotated, turn_json
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import Claim
from strongroom_core.models.llm.messages import TextDelta
from support.model_server import answer, call, stall

TRUE = "The relief valve opens at 7.5 bar [1]."
TWO = f"{TRUE} Test it monthly [1]."


def verdicts(turn):
    return [claim.verdict for claim in turn.claims]


def stored(runtime, turn):
    return runtime.sessions.turns(turn.session, live=False)[-1]


@pytest.fixture
def checks(runtime, monkeypatch):
    """The arguments of each call of the verifier."""
    seen, check = [], runtime.verifier.check

    def watched(text, sources, **options):
        seen.append({"sources": sources, "thread": threading.current_thread(), **options})
        return check(text, sources, **options)

    monkeypatch.setattr(runtime.verifier, "check", watched)
    return seen


def test_the_answer_is_stored_and_shown_before_it_is_checked(runtime, server, ask, checks):
    server.script(TRUE)
    events, on_disk = [], []

    def emit(event):
        events.append(event)
        if isinstance(event, Answered):
            on_disk.append((stored(runtime, event.turn), len(checks)))

    turn = ask(emit=emit)
    answered, working = events[-2:]
    assert working == Working("Checking the answer")
    assert on_disk == [(answered.turn, 0)]
    assert (answered.turn.ending.answer, verdicts(answered.turn)) == (TRUE, ["unchecked"])
    assert verdicts(turn) == ["supported"] and stored(runtime, turn) == turn
    assert turn.claims[0].evidence[0].quote in turn.sources[1].text
    assert checks[0]["thread"] is not threading.main_thread()


def test_a_true_claim_gets_the_passage_that_it_did_not_cite(server, ask):
    server.script("The relief valve opens at 7.5 bar.")
    turn = ask()
    assert [(c.number, c.valid, c.matched) for c in turn.ending.citations] == [(1, True, True)]
    assert annotated(turn.ending).endswith("(supported by [1], matched by Strongroom).")


def test_a_number_that_was_never_given_stays_unverified_beside_the_verdict(server, ask):
    server.script("The relief valve opens at 7.5 bar [9]. Test it monthly [1].")
    assert annotated(ask().ending) == (
        "The relief valve opens at 7.5 bar [9] (unverified) "
        "(supported by [1], matched by Strongroom). Test it monthly [1] (supported)."
    )


@pytest.mark.parametrize(
    "step",
    [
        call("search_documents", query="zzqqxx"),
        call("list_documents"),
        call("read_document", document="The relief valve opens at 99 bar"),
        call("save_note", title="The relief valve opens at 99 bar", text="x"),
    ],
)
def test_no_tool_call_excuses_a_false_figure(server, ask, step):
    server.script(step)
    server.respond = lambda body: "The relief valve opens at 99 bar [1]."
    turn = ask()
    assert verdicts(turn) == ["contradicted"]
    assert turn_json(turn)["unsupported"] == [turn.ending.answer]


def test_a_figure_from_another_passage_does_not_pass(server, ask, add_documents):
    add_documents({"boiler.md": "# Boiler manual\n\nThe boiler's safety valve lifts at 12 bar."})

    def respond(body):
        before = body["messages"][1]["content"].partition("] Pump manual · Relief valve")[0]
        return f"The relief valve opens at 12 bar [{before[-1]}]."

    server.respond = respond
    turn = ask("At what pressure does each valve open?")
    assert any("12 bar" in passage.text for passage in turn.sources.values())
    assert verdicts(turn) == ["contradicted"]


def test_one_citation_does_not_vouch_for_the_other_sentences(server, ask):
    server.script(f"{TRUE} It was designed by Voss in Kiel.")
    assert verdicts(ask()) == ["supported", "unconfirmed"]


def test_only_facts_of_the_library_and_the_program_are_reports(server, ask, checks):
    server.script(
        call("search_documents", query="echo"),
        call("list_documents", query="echo"),
        call("read_document", document="echo"),
        call("save_note", title="echo", text="echo"),
        call("list_documents", query="", echo=1),
        call("operate", request="echo"),
        call("list_sources", name="echo"),
        "There are 2 documents.",
    )
    ask()
    listed, sources = checks[0]["reports"]
    assert "2 documents match" in listed and "It has 2 documents" in sources
    assert "echo" not in listed + sources


def test_an_earlier_passage_is_a_source_only_if_it_is_cited(server, ask, checks):
    server.script(TRUE, "Yes.", TRUE)
    session = ask().session
    ask("Which soup is served in the canteen at noon?", session)
    turn = ask("Which soup is served in the canteen at noon?", session)
    assert [1 in each["sources"] for each in checks] == [True, False, True]
    assert verdicts(turn) == ["supported"]


@pytest.fixture
def stuck_after_one_claim(runtime, monkeypatch):
    """Makes the checks wait after the first claim, until they are told to stop."""
    check, reached = runtime.verifier.check, CancelToken()

    def slow(text, sources, *, stop, **options):
        first, *rest = check(text, sources, **options)
        reached.cancel()
        while not stop.is_cancelled:
            threading.Event().wait(0.01)
        return [first, *(Claim(claim.start, claim.end) for claim in rest)]

    monkeypatch.setattr(runtime.verifier, "check", slow)
    return reached


def test_stop_keeps_the_answer_and_the_verdicts_so_far(runtime, server, ask, stuck_after_one_claim):
    server.script(TWO)
    turn = stored(runtime, ask(stop=stuck_after_one_claim))
    assert (turn.ending.stop, turn.ending.answer) == ("answered", TWO)
    assert verdicts(turn) == ["supported", "unchecked"]
    assert [notice.text for notice in turn.notices] == ["Checking was stopped."]


def test_the_time_limit_ends_the_checking(runtime, server, ask, stuck_after_one_claim):
    runtime.search.passages("valve", limit=1)
    runtime.config.set("agent.max_seconds", 4)
    server.script(TWO)
    turn = stored(runtime, ask())
    assert (turn.ending.answer, verdicts(turn)) == (TWO, ["supported", "unchecked"])
    assert "agent.max_seconds" in turn.notices[-1].text


@pytest.mark.parametrize("failure", [ValueError, SystemExit])
def test_the_answer_outlives_a_checker_that_fails(runtime, server, ask, monkeypatch, failure):
    def fail(*arguments, **options):
        raise failure

    monkeypatch.setattr(runtime.verifier, "check", fail)
    server.script(TRUE)
    with suppress(SystemExit):
        assert "Checking failed" in ask().notices[-1].text
    (turn,) = runtime.sessions.turns(runtime.sessions.list()[0].id)
    assert (turn.ending.answer, verdicts(turn)) == (TRUE, ["unchecked"])


def test_a_partial_answer_is_not_checked(server, ask):
    server.script(answer("The relief valve opens at 7", finish="length"), stall(TRUE))
    stop = CancelToken()
    turns = [
        ask(),
        ask(stop=stop, emit=lambda event: event == TextDelta(" [1].") and stop.cancel()),
    ]
    assert [turn.ending.stop for turn in turns] == ["cut_short", "cancelled"]
    assert all(annotated(turn.ending).rstrip(".").endswith("(not checked)") for turn in turns)


def test_a_calculation_can_be_cited_and_names_no_document(runtime, server, ask):
    server.script(
        call("query_table", sql="SELECT 7.5 * 2"),
        call("read_document", document="1"),
        "Twice 7.5 is 15 [1].",
    )
    turn = stored(runtime, ask("zzqqxx"))
    assert turn.sources[1].is_calculation and "Result of SELECT 7.5 * 2" in turn.sources[1].text
    assert turn.steps[-1].failed and "not a document" in turn.steps[-1].text
    assert runtime.documents.count() == 0
    (citation,) = turn_json(turn)["citations"]
    assert (citation["valid"], citation["path"], citation["title"]) == (True, None, "Calculation")
