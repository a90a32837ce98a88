"""Whole turns with a model that reasons, or a server that mishandles one."""

import json
import re

import pytest

from strongroom_core.models.llm.tokens import estimate_tokens
from support.model_server import answer, call, calls, chunk, events, filler, reasoner

ANSWER = "It opens at 7.5 bar [1]."
SEARCH = call("search_documents", query="valve")


def test_a_guessed_window_does_not_limit_the_reply(server, ask):
    server.context_tokens = None
    server.respond = reasoner(3500, ANSWER)
    ending = ask().ending
    assert (ending.stop, ending.answer, len(server.requests)) == ("answered", ANSWER, 1)


def test_no_answer_at_the_limit_is_a_failure_with_its_cause(runtime, server, docs, cli):
    runtime.config.set("agent.max_tokens", 20_000)
    server.respond = reasoner(10**6, ANSWER)
    result = cli("ask", "When does the relief valve open?", "--json")
    assert (result.status, result.json["stop"]) == (1, "failed")
    assert "reasoning" in result.json["error"] and "agent.max_tokens" in result.json["error"]
    spent = sum(row.call.input_tokens + row.call.output_tokens for row in runtime.usage.calls())
    assert runtime.sessions.turns(result.json["session"])[0].ending.tokens == spent <= 20_000


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_this_turns_reasoning_goes_back_in_the_field_that_it_came_in(server, ask, field):
    first, second = (calls(SEARCH, reasoning=text, field=field) for text in ("One.", "Two."))
    server.script(first, second, ANSWER, "Yes.")
    ask("Is that so?", ask().session)
    last_round, next_turn = (
        [
            {name: text for name, text in message.items() if name.startswith("reasoning")}
            for message in body["messages"]
            if "tool_calls" in message
        ]
        for body in server.requests[2:]
    )
    assert (last_round, next_turn) == ([{field: "One."}, {field: "Two."}], [{}, {}])


def test_long_reasoning_keeps_its_end_and_leaves_room_for_passages(runtime, server, ask):
    runtime.config.set("model.context_tokens", 4096)
    server.script(calls(SEARCH, reasoning=filler(3000) + " So I search."), ANSWER)
    assert ask("Find the relief valve's setting").ending.stop == "answered"
    body = server.requests[1]
    *_, asked, result = body["messages"]
    assert asked["reasoning_content"].endswith("So I search.") and "7.5 bar" in result["content"]
    texts = [m["content"] + m.get("reasoning_content", "") for m in body["messages"]]
    size = estimate_tokens("".join(texts) + json.dumps([t["function"] for t in body["tools"]]))
    assert size + body["max_tokens"] <= 4096 * 1.05


def test_calls_that_the_server_cannot_parse_end_in_an_answer_without_tools(server, ask):
    broken = events(chunk(reasoning="I should search."), chunk(content=""))
    server.respond = lambda body: broken if "tools" in body else ANSWER
    turn = ask()
    assert ["tools" in body for body in server.requests] == [True, True, False]
    assert turn.ending.answer == ANSWER and "without tools" in turn.notices[0].text
    assert turn.ending.tokens > 120


def test_a_prompt_that_the_server_cut_is_sent_again_with_less(server, ask, add_documents):
    add_documents(
        {f"{n}.md": f"Relief valve {n} is to be let go as it is. " * 22 for n in range(12)}
    )

    def cutting(body):
        size = sum(len(re.findall(r"\w+", each["content"])) for each in body["messages"])
        return answer("Cut." if size > 1200 else "Whole.", usage=(min(size, 1200), 2))

    server.respond = cutting
    assert ask().ending.answer == "Whole." and len(server.requests) == 2
