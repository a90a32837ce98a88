"""Models that reason: room for it, the effort setting, and replies that break off during it."""

import pytest

from strongroom_core.base.errors import RefusedError
from strongroom_core.models.llm.errors import (
    ContextOverflowError,
    ModelError,
    ModelUnavailableError,
)
from strongroom_core.models.llm.messages import Message, ToolCall
from support.model_server import answer, call, chunk, error, events, filler, reasoner, stall

TEXT = "The pump is blue and the valve is red."
THOUGHT = chunk(reasoning="I should search.")


def limits(server):
    return [body["max_tokens"] for body in server.requests]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("tokens", [1020, 1500, 20_000])
def test_reasoning_gets_room_beside_the_reply(runtime, server, chat, tokens, hidden):
    server.context_tokens = None
    server.respond = reasoner(tokens, TEXT, hidden=hidden)
    heard = chat(max_tokens=1024)
    assert (heard.reply.text, heard.reply.finish, heard.shown) == (TEXT, "stop", TEXT)
    metered = [row.call for row in runtime.usage.calls()]
    assert len(metered) == len(server.requests) > 1
    assert heard.reply.output_tokens == sum(call.output_tokens for call in metered)
    assert heard.reply.input_tokens == 100 * len(metered)


def test_a_model_that_was_seen_to_reason_has_room_from_the_start(server, chat):
    server.respond = reasoner(1500, TEXT)
    assert chat(max_tokens=100).reply and chat(max_tokens=100).reply
    assert limits(server) == [100, 8292, 8292]


def test_a_reply_that_had_all_its_room_is_not_asked_for_again(server, chat):
    server.respond = reasoner(0, filler(500))
    assert chat(max_tokens=100).reply.finish == "length"
    server.respond = reasoner(10, filler(9000))
    assert chat(max_tokens=100).reply.finish == "length"
    assert limits(server) == [100, 100, 8292]


def test_a_tiny_limit_is_raised_to_one_that_every_server_takes(server, chat):
    chat("OK.", max_tokens=8)
    assert limits(server) == [16]


def test_endless_reasoning_is_an_error_that_names_the_cause(runtime, server, chat):
    server.context_tokens = None
    server.respond = reasoner(10**6, TEXT)
    failure = chat(max_tokens=100).error
    assert isinstance(failure, ModelError) and not isinstance(failure, ModelUnavailableError)
    assert "tokens of reasoning" in str(failure) and "model.reasoning_effort" in str(failure)
    assert limits(server) == [100, 8292, 32_868, 32_868]
    assert failure.tokens == sum(limits(server)) + 400


@pytest.mark.parametrize("effort", ["auto", "high"])
def test_in_a_full_window_only_auto_may_give_up_reasoning(runtime, server, chat, effort):
    runtime.config.set("model.reasoning_effort", effort)
    server.context_tokens = 4096
    server.respond = reasoner(1500, TEXT, obeys_off=True, prompt=3000)
    heard = chat(max_tokens=1024, messages=[Message("user", "word " * 3000)])
    assert max(limits(server)) <= 4096 - 3000
    if effort == "auto":
        assert heard.reply.text == TEXT and "as little reasoning" in heard.notices
    else:
        assert "context window has no more room" in str(heard.error)


def test_the_servers_own_count_frees_room_that_the_estimate_took(server, chat):
    server.context_tokens = 4096
    server.respond = reasoner(1500, TEXT, prompt=1000)
    assert chat(max_tokens=1024, messages=[Message("user", "international " * 1100)]).reply
    assert limits(server)[-1] == 4096 - 1000


def test_further_tries_keep_within_the_budget(server, chat):
    server.respond = reasoner(10**6, TEXT)
    failure = chat(max_tokens=100, token_budget=3000).error
    assert failure.tokens <= 3000 and "agent.max_tokens" in str(failure)


def test_the_allowance_is_checked_before_each_try(runtime, server, chat):
    runtime.config.set("pricing.main.output", 10_000)
    runtime.config.set("allowance.limit", 1)
    server.respond = reasoner(1500, TEXT)
    assert isinstance(chat(max_tokens=200, purpose="action").error, RefusedError)
    assert len(server.requests) == 1


@pytest.mark.parametrize("said", ["The maximum context length is 4096 tokens", "Prompt too long"])
def test_a_limit_that_overflows_an_unknown_window_is_lowered(server, chat, said):
    server.context_tokens = None
    server.respond = lambda body: error(400, said) if body["max_tokens"] > 4090 else "Blue."
    assert chat(max_tokens=4096).reply.text == "Blue."
    assert len(server.requests) == 2


def test_lowering_the_limit_comes_to_an_end(server, chat):
    server.respond = lambda body: error(400, "The maximum context length is 120 tokens")
    failure = chat(max_tokens=1, messages=[Message("user", "word " * 105)]).error
    assert isinstance(failure, ContextOverflowError) and len(server.requests) == 1


def test_auto_says_nothing_about_effort(server, chat):
    chat("Blue.")
    assert not {"reasoning_effort", "chat_template_kwargs"} & server.requests[0].keys()


@pytest.mark.parametrize(
    ("effort", "sent", "variable"), [("off", "none", "low"), ("high", "high", "high")]
)
def test_the_effort_is_sent_in_both_forms(runtime, server, chat, effort, sent, variable):
    runtime.config.set("model.reasoning_effort", effort)
    chat("Blue.")
    (body,) = server.requests
    variables = body["chat_template_kwargs"]
    assert (body["reasoning_effort"], variables["reasoning_effort"]) == (sent, variable)
    assert variables["enable_thinking"] is variables["thinking"] is (effort != "off")


UNKNOWN = "Unrecognized request argument supplied: "


@pytest.mark.parametrize(
    ("effort", "refusals", "taken", "has_variables"),
    [
        ("off", {"none": "Harmony does not support reasoning_effort='none'"}, "low", True),
        ("off", {"none": 'invalid reasoning value: "none"'}, "low", True),
        ("low", {"low": '"gemma3" does not support thinking'}, None, True),
        ("low", {"low": 'think value "low" is not supported for this model'}, None, True),
        ("low", {"low": "Function tools with reasoning_effort are not supported"}, None, True),
        ("high", {"variables": f"{UNKNOWN}chat_template_kwargs"}, "high", False),
        ("high", {"variables": "Bad request"}, "high", False),
        (
            "off",
            dict.fromkeys(["none", "low"], f"{UNKNOWN}reasoning_effort")
            | {"variables": f"{UNKNOWN}chat_template_kwargs"},
            None,
            False,
        ),
    ],
)
def test_a_server_gets_the_form_of_effort_that_it_takes(
    runtime, server, chat, effort, refusals, taken, has_variables
):
    def respond(body):
        said = refusals.get(body.get("reasoning_effort"))
        said = said or ("chat_template_kwargs" in body and refusals.get("variables"))
        return error(400, said) if said else "Blue."

    runtime.config.set("model.reasoning_effort", effort)
    server.respond = respond
    assert not chat(tools=True).reply.tools_refused
    server.requests.clear()
    chat(tools=True)
    (body,) = server.requests
    assert (body.get("reasoning_effort"), "chat_template_kwargs" in body) == (taken, has_variables)


def history(reasoning=""):
    asked = Message("assistant", "", (ToolCall("a", "search_documents", "{}"),))
    if reasoning:
        asked = Message("assistant", "", asked.calls, reasoning=reasoning)
    return [Message("user", "Which colour?"), asked, Message("tool", "Blue.", call_id="a")]


@pytest.mark.parametrize(
    "said", ["messages.1.reasoning_content: Extra inputs are not permitted in tool calls", "No"]
)
def test_reasoning_that_is_refused_is_left_out(server, chat, said):
    chat(answer("Blue.", reasoning="Hm."))
    heard = chat(error(400, said), "Blue.", tools=True, messages=history("I should search."))
    assert not heard.reply.tools_refused
    assert ["I should search." in str(body) for body in server.requests[1:]] == [True, False]


@pytest.mark.parametrize(
    "said",
    [
        "thinking is enabled but reasoning_content is missing in assistant tool call message",
        "Missing `reasoning_content` field in the assistant message at message index 1.",
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
    ],
)
def test_a_server_that_wants_reasoning_with_every_call_keeps_its_tools(server, chat, said):
    server.respond = lambda body: (
        "Blue." if body["messages"][1].get("reasoning_content") else error(400, said)
    )
    assert not chat(tools=True, messages=history()).reply.tools_refused


@pytest.mark.parametrize(
    "broken",
    [
        events(THOUGHT, chunk(content="")),
        events(chunk(content="")),
        events(THOUGHT, {"error": {"code": 500, "message": "Invalid diff"}}),
        events(chunk(content="Let me"), {"error": {"message": "Failed to parse input at pos 9"}}),
        error(500, """error parsing tool call: raw='{"query": "billing support'"""),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_asked_for_again(server, chat, waits, broken):
    heard = chat(broken, call("search_documents", query="pump"), tools=True)
    assert heard.calls == [("search_documents", '{"query": "pump"}')]
    assert (heard.shown, heard.folded, waits) == ("", "", [])
    assert server.requests[0] == server.requests[1]


def test_a_reply_that_breaks_off_in_its_reasoning_gets_one_more_try_only(server, chat):
    server.respond = lambda body: events(THOUGHT)
    assert isinstance(chat().error, ModelUnavailableError) and len(server.requests) == 2


def test_a_silent_model_is_not_waited_for_twice(runtime, server, chat):
    runtime.config.set("model.silence_seconds", 0.2)
    assert "sent nothing" in str(chat(stall("<think>Hm"), tools=True).error)
    assert len(server.requests) == 1


def test_a_plain_reply_that_only_the_estimate_cut_is_asked_for_again(server, chat):
    server.context_tokens = 4096
    server.respond = reasoner(0, filler(300), prompt=1400)
    heard = chat(max_tokens=1024, messages=[Message("user", "international " * 1350)])
    assert heard.reply.finish == "stop" and heard.shown == heard.reply.text
    assert limits(server)[0] < 100


def test_a_reply_that_broke_off_is_asked_for_again_within_the_budget(server, chat):
    assert chat(events(THOUGHT), "Blue.", max_tokens=2000, token_budget=1000).reply
    first, second = limits(server)
    assert second < first == 1000
