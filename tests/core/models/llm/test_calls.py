import json
import re

import pytest

from strongroom_core.models.llm.messages import Message, ToolCall
from support.model_server import calls, chunk, events

A, B = '{"query": "a"}', '{"query": "b"}'
SEARCH = "search_documents"


def part(arguments=None, name=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def stream(*deltas, finish="stop"):
    return events(*(chunk(tool_calls=delta) for delta in deltas), chunk(finish))


TWO_CALLS = {
    "one index": ([part(A, SEARCH, index=0, id="x")], [part(B, SEARCH, index=0, id="y")]),
    "one index, no ids": ([part(A, SEARCH, index=0)], [part(B, SEARCH, index=0)]),
    "one id": ([part(A, SEARCH, index=0, id="0")], [part(B, SEARCH, index=1, id="0")]),
    "one index and id": ([part(A, SEARCH, index=0, id="0")], [part(B, SEARCH, index=0, id="0")]),
    "no index, one event": ([part(A, SEARCH), part(B, SEARCH)],),
    "objects": (part(json.loads(A), SEARCH), part(json.loads(B), SEARCH)),
    "encoded twice": ([part(json.dumps(A), SEARCH)], [part(json.dumps(B), SEARCH, index=1)]),
    "run together": ([part(A, SEARCH, index=0)], [part(B, index=0)]),
    "names first": (
        [part("", SEARCH, index=0)],
        [part(A, "", index=0, id="")],
        [part("", SEARCH, index=0)],
        [part(B, "", index=0, id="")],
    ),
    "interleaved": (
        [part(A[:4], SEARCH, index=0, id="x"), part(B[:4], SEARCH, index=1, id="y")],
        [part(A[4:], index=0)],
        [part(B[4:], index=1)],
    ),
    "name repeated": (
        [part(A[:4], SEARCH, index=0, id="x")],
        [part(A[4:], SEARCH, index=0, id="x")],
        [part("{}", SEARCH, index=1)],
        [part(B, index=1)],
    ),
}


@pytest.mark.parametrize("name", TWO_CALLS)
def test_two_calls_however_they_are_sent(chat, name):
    heard = chat(stream(*TWO_CALLS[name]), tools=True)
    assert heard.calls == [(SEARCH, A), (SEARCH, B)]
    assert len({call.id for call in heard.reply.calls if call.id and not call.error}) == 2


def test_two_tools_at_one_index_the_first_without_arguments(chat):
    reply = stream([part(None, "list_sources", index=0)], [part(A, SEARCH, index=0)])
    assert chat(reply, tools=True).calls == [("list_sources", "{}"), (SEARCH, A)]


@pytest.mark.parametrize("arguments", [None, "", " ", "null", {}])
def test_no_arguments_are_an_empty_object(chat, arguments):
    (call,) = chat(stream([part(arguments, "list_sources")]), tools=True).reply.calls
    assert (call.arguments, call.error) == ("{}", "")
    assert re.fullmatch("[A-Za-z0-9]{9}", call.id)


@pytest.mark.parametrize(
    "arguments",
    [
        '{"query": "pu',
        "[1]",
        "pump",
        '{"n": NaN}',
        A + " and",
        pytest.param("".join(f"[{n * n}," for n in range(9999)), id="deep"),
    ],
)
def test_broken_arguments_are_an_error_and_valid_json(chat, arguments):
    (call,) = chat(calls((SEARCH, arguments)), tools=True).reply.calls
    assert call.arguments == "{}" and "not a valid JSON object" in call.error


def test_a_call_cut_before_its_arguments_is_not_run(chat):
    (call,) = chat(stream([part("", SEARCH)], finish="length"), tools=True).reply.calls
    assert "cut off" in call.error


def test_an_id_from_earlier_in_the_conversation_is_replaced(chat):
    history = [
        Message("assistant", "", (ToolCall("call_0", SEARCH, A),)),
        Message("tool", "Nothing.", call_id="call_0"),
    ]
    reply = stream([part(A, SEARCH, id="call_0")], [part(B, SEARCH, id="call_1")])
    first, second = chat(reply, tools=True, messages=history).reply.calls
    assert first.id != "call_0" and second.id == "call_1"


def test_a_flood_of_calls_is_refused(chat):
    assert "more than 128 calls" in str(chat(calls(*[(SEARCH, A)] * 200), tools=True).error)
