import itertools
import json
import subprocess
import sys

import pytest

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import BusyError, RefusedError
from strongroom_core.models.llm.messages import TextDelta
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.records.conversations.transcript import Trace
from support.killing import kill_tree
from support.model_server import answer, call, calls, error, stall


def sent(request):
    return "\n".join(message.get("content") or "" for message in request["messages"])


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools", [])}


def assert_calls_have_results(request):
    messages = request["messages"]
    called = [each["id"] for message in messages for each in message.get("tool_calls", [])]
    assert called == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert len(set(called)) == len(called)


def test_the_library_is_searched_before_the_first_call(server, ask, docs):
    server.script("It opens at 7.5 bar [1].")
    events = []
    turn = ask(emit=events.append)
    assert "[1] Pump manual · Relief valve" in sent(server.requests[0])
    assert "".join(e.text for e in events if isinstance(e, TextDelta)) == turn.ending.answer
    assert turn.ending.stop == "answered"
    assert [(c.number, c.valid) for c in turn.ending.citations] == [(1, True)]
    assert turn.source(1).path == str(docs / "pump.md")


def test_a_passage_keeps_its_number_and_numbers_are_never_reused(server, ask):
    server.script("7.5 bar [1].", call("search_documents", query="soup"), "At noon.")
    first = ask()
    before = dict(first.passages)
    second = ask("At what pressure does that relief valve open, again?", first.session)
    soup = next(number for number, passage in second.sources.items() if "Soup" in passage.text)
    assert soup == max(before) + 1
    assert second.sources[1] == before[1]


def test_the_last_round_offers_no_tools(runtime, server, ask):
    runtime.config.set("agent.max_rounds", 3)
    server.respond = lambda body: call("search_documents", query="x") if offered(body) else "Done."
    turn = ask()
    assert [bool(offered(request)) for request in server.requests] == [True, True, False]
    assert (turn.ending.stop, turn.ending.answer, turn.ending.rounds) == ("answered", "Done.", 3)


def test_a_model_that_never_stops_calling_ends_at_the_limit(runtime, server, ask):
    runtime.config.set("agent.max_rounds", 2)
    server.respond = lambda body: call("search_documents", query="x")
    assert ask().ending.stop == "limit"
    assert len(server.requests) == 2


def test_the_token_budget_ends_a_turn(runtime, server, ask):
    runtime.config.set("agent.max_tokens", 5000)
    server.script(calls(call("search_documents", query="x"), usage=(6000, 10)))
    ending = ask().ending
    assert (ending.stop, len(server.requests)) == ("limit", 1)
    assert "agent.max_tokens" in ending.error


def test_the_time_budget_keeps_what_arrived(runtime, server, ask):
    server.script("Ready.", stall("It opens"))
    ask()
    runtime.config.set("agent.max_seconds", 2)
    ending = ask().ending
    assert (ending.stop, ending.answer) == ("limit", "It opens")


def test_stop_keeps_what_arrived_and_the_conversation_goes_on(runtime, server, ask):
    server.script(stall("It opens at 7.5 bar [1]"), "Yes.")
    stop = CancelToken()
    turn = ask(stop=stop, emit=lambda event: event == TextDelta(" [1]") and stop.cancel())
    stored = runtime.sessions.turns(turn.session)[0].ending
    assert (stored.stop, stored.answer) == ("cancelled", "It opens at 7.5 bar [1]")
    assert stored.citations[0].valid
    assert ask("Sure?", turn.session).ending.stop == "answered"


@pytest.mark.parametrize(
    ("wanted", "told"),
    [
        (("delete_everything", {}), "unknown tool"),
        (("search_documents", '{"query": "val'), "valid JSON"),
        (("search_documents", {"words": "valve"}), "query: Field required"),
        (("list_documents", {"sql": "SELECT 1"}), "arguments of query_table"),
        (("search_documents", {"query": "zzqqxx", "year": 2020}), "unknown arguments: year"),
        (("read_document", {"document": "/etc/passwd"}), "No document here"),
        (("search_documents", {"query": "zzqqxx"}), "found nothing"),
    ],
)
def test_a_bad_call_goes_back_as_a_short_message(server, ask, wanted, told):
    server.script(calls(wanted), "Sorry.")
    assert ask().ending.stop == "answered"
    result = server.requests[1]["messages"][-1]["content"]
    assert told in result and len(result) < 300 and "Traceback" not in result
    for message in server.requests[1]["messages"]:
        for each in message.get("tool_calls", []):
            assert isinstance(json.loads(each["function"]["arguments"]), dict)


def test_a_disabled_tool_is_neither_offered_nor_run(runtime, server, ask):
    runtime.config.set("tools.disabled", ["search_documents"])
    server.script(call("search_documents", query="valve"), "No.")
    turn = ask()
    assert "search_documents" not in offered(server.requests[0])
    assert "turned off" in sent(server.requests[1])
    assert "7.5" not in sent(server.requests[1]) and not turn.sources


def test_with_actions_off_nothing_can_be_proposed(runtime, server, ask):
    runtime.config.set("agent.actions", False)
    server.script(call("save_note", title="Valve", text="7.5 bar"), "No.")
    assert ask().proposals == []
    assert not {"save_note", "tag_documents", "extract_table"} & offered(server.requests[0])


def test_the_operator_takes_over_within_the_same_budget(runtime, server, ask):
    runtime.config.set("agent.max_rounds", 3)
    server.script(call("operate"), call("search_documents", query="x"), "Done.")
    ask("Which flows do I have?")
    analyst, operator, last = map(offered, server.requests)
    assert operator and not operator & {"operate", "save_note"} and not last
    assert max(len(analyst), len(operator)) <= 10


def test_a_failure_is_stored_with_the_passages_that_were_found(server, ask):
    server.script(error(400, "The template is broken"))
    turn = ask()
    assert turn.ending.stop == "failed" and "template is broken" in turn.ending.error
    assert "7.5 bar" in turn.sources[1].text


def test_a_fallback_is_said_and_kept_but_a_retry_only_said(runtime, server, ask):
    runtime.config.set("model.fallback", "small")
    server.respond = lambda body: "Fine." if body["model"] == "small" else error(503)
    events = []
    turn = ask(emit=events.append)
    assert "Trying again" in str(events) and turn.ending.model == "small"
    assert ["falls back" in remark.text for remark in turn.notices] == [True]


def test_length_shows_as_cut_short(server, ask):
    server.script(answer("It opens at", finish="length"))
    ending = ask().ending
    assert (ending.stop, ending.answer) == ("cut_short", "It opens at")


def test_with_no_model_the_best_passages_are_the_answer(cli, docs):
    result = cli("ask", "When does the relief valve open?", "--json")
    assert (result.status, result.json["stop"]) == (0, "no_model")
    assert result.json["citations"][0]["path"] == str(docs / "pump.md")


def test_one_turn_runs_at_a_time_and_a_kill_loses_no_step(runtime, server, ask):
    waiting = stall("It")
    server.script("Hello.", call("search_documents", query="bearings"), waiting, "7.5 bar [1].")
    session = ask().session
    command = [sys.executable, "-m", "strongroom_desktop", "ask", "And then?", "--session", session]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as other:
        try:
            assert waiting.reached.wait(60)
            with pytest.raises(BusyError):
                ask("Me too", session)
        finally:
            kill_tree(other.pid)
    killed = runtime.sessions.turns(session)[1]
    assert "2,000 hours" in killed.steps[-1].text and killed.ending.stop == "cancelled"
    assert ask("Go on", session).ending.stop == "answered"
    assert_calls_have_results(server.requests[-1])


def test_a_long_conversation_fits_a_small_window_and_is_stored_whole(
    runtime, server, ask, add_documents
):
    add_documents({f"{n}.md": f"Valve {n} was checked and found sound. " * 25 for n in range(12)})
    runtime.config.set("model.context_tokens", 4096)
    server.respond = lambda body: (
        "The valves are sound [1]. " * 20
        if body["messages"][-1]["role"] == "tool"
        else calls(call("search_documents", query="valve"), call("read_document", document="3.md"))
    )
    session = None
    for number in range(8):
        turn = ask(f"Find the valves that were checked. Question {number}", session)
        session = turn.session
    for request in server.requests:
        size = estimate_tokens(sent(request) + json.dumps(request["tools"]))
        assert size + request["max_tokens"] <= 4096 * 1.1 and request["max_tokens"] >= 512
        assert_calls_have_results(request)
    assert "Question 6" in sent(server.requests[-1]) and "Question 7" in sent(server.requests[-1])
    assert all(citation.valid for citation in turn.ending.citations)
    assert [len(turn.steps) for turn in runtime.sessions.turns(session)] == [3] * 8


def test_an_overflow_is_retried_with_less(server, ask, add_documents):
    add_documents({f"{n}.md": f"Relief valve {n} opens when needed. " * 25 for n in range(12)})
    overflow = {"type": "exceed_context_size_error", "message": "too long", "n_ctx": 1500}
    server.script(error(400, {"error": overflow}), "Fine.")
    assert ask().ending.stop == "answered"
    assert (
        estimate_tokens(sent(server.requests[1])) < 1500 < estimate_tokens(sent(server.requests[0]))
    )


def test_a_question_too_long_for_the_window_is_not_sent(runtime, server, ask):
    runtime.config.set("model.context_tokens", 2048)
    assert "too long" in ask("valve " * 5000).ending.error
    assert server.requests == []


def test_a_refused_question_names_the_rule_and_is_not_kept(runtime, server, ask):
    runtime.config.set("guardrails.input_patterns", {"markings": r"top\s+secret"})
    with pytest.raises(RefusedError, match="markings"):
        ask("Is this TOP  SECRET?")
    assert server.requests == runtime.sessions.list() == []


def test_output_is_checked_before_any_of_it_is_shown(runtime, server, ask):
    runtime.config.set("guardrails.output_patterns", {"code names": "Project Heron"})
    server.script("It is for Project Heron.", "It is for a pump.")
    events = []
    ending = ask(emit=events.append).ending
    assert (ending.stop, ending.answer) == ("failed", "") and "code names" in ending.error
    assert not [event for event in events if isinstance(event, TextDelta)]
    ask(emit=events.append)
    assert TextDelta("It is for a pump.") in events


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("attached", [False, True])
def test_the_two_traces_are_independent(runtime, server, ask, log, attached):
    runtime.config.set("tracing.log", log)
    runtime.config.set("tracing.conversation", attached)
    server.script("Fine.")
    stored = runtime.sessions.turns(ask().session)[0]
    assert any(isinstance(entry, Trace) for entry in stored.entries) == attached
    assert (runtime.paths.logs / "trace.jsonl").exists() == log


def test_call_ids_stay_distinct_once_old_turns_are_forgotten(runtime, server, ask, monkeypatch):
    runtime.config.set("model.context_tokens", 4096)
    monkeypatch.setattr("strongroom_core.agent.agent.REMEMBERED_TURNS", 2)
    monkeypatch.setattr("support.model_server._call_numbers", itertools.cycle([0, 1]))
    searches = [("search_documents", {"query": query}) for query in ("soup", "bearings")]
    session = None
    for _ in range(8):
        # So long an answer leaves no room for earlier calls, whose ids the client would avoid.
        server.script(calls(*searches), "x" * 15_000)
        session = ask("Find the relief valve", session).session
        soup, bearings = server.requests[-1]["messages"][-2:]
        assert "at noon" in soup["content"] and "2,000 hours" in bearings["content"]
        assert_calls_have_results(server.requests[-1])


def test_with_no_model_a_search_that_failed_is_not_called_empty(ask, monkeypatch):
    def fail(*arguments, **options):
        raise BusyError("The index is busy.")

    monkeypatch.setattr("strongroom_core.search.service.Search.passages_with_note", fail)
    answer = ask().ending.answer
    assert "The index is busy." in answer and "No passage matches" not in answer


def test_with_no_model_a_search_that_never_ran_is_not_called_empty(runtime, ask):
    assert "No passage matches" in ask("zzqqxx").ending.answer
    assert "No passage matches" not in ask(toolset="operator").ending.answer
    runtime.config.set("tools.disabled", ["search_documents"])
    assert "No passage matches" not in ask().ending.answer
