import asyncio
import json
import threading
import time
from itertools import count, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.models.llm import stream
from strongroom_core.models.llm.errors import ModelError, ModelUnavailableError, NoAnswerError
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.models.llm.stream import EventReader
from support.model_server import DONE, answer, chunk, event, events, filler, json_reply, raw, stall

BLUE, STOP = chunk(content="Blue."), chunk("stop")
QUESTION = Request([Message("user", "Which colour?")])


def test_an_answer_streams_and_is_metered(runtime, chat):
    heard = chat(answer("It is blue.", usage=(120, 4, 100)), surface="cli", session="s1")
    assert [delta.text for delta in heard.deltas] == ["It", " is", " blue."]
    assert (heard.reply.text, heard.reply.finish) == ("It is blue.", "stop")
    (row,) = runtime.usage.calls()
    assert list(vars(row.call).values()) == ["cli", "main", "answer", 120, 100, 4, 0, "none", "s1"]


def test_missing_counts_are_estimates(runtime, chat):
    reply = chat(answer("It is blue.", usage=None)).reply
    assert reply.input_tokens > 0 and reply.output_tokens > 0
    assert runtime.usage.calls()[0].call.estimated


def _lines(ending, between=b""):
    return raw(b"".join(event(e).strip() + ending + between for e in (BLUE, STOP)))


WHOLE = {"choices": [{"message": {"content": "Blue."}, "finish_reason": "stop"}]}
ODD_STREAMS = {
    "azure": events({"id": "", "choices": []}, BLUE, {"choices": [{}]}, STOP, chunk()),
    "nulls": events(chunk(content=None, tool_calls=None), BLUE, {"choices": None}, STOP),
    "keep-alives": raw([b":\n\n", event(BLUE), b": ping\n\ndata:\n\ndata: ping\n\n", event(STOP)]),
    "crlf": _lines(b"\r\n", b"\r\n"),
    "cr": _lines(b"\r", b"\r"),
    "no empty lines": _lines(b"\n"),
    "no last line end": raw(event(BLUE) + event(STOP).strip()),
    "bom": raw(b"\xef\xbb\xbf" + event(BLUE) + event(STOP)),
    "several data lines": raw(event(BLUE).replace(b" [", b"\ndata: [") + event(STOP)),
    "content in parts": events(chunk("stop", content=[{"type": "text", "text": "Blue."}])),
    "dropped after the finish": events(BLUE, STOP, drop=True),
    "tgi's finish": events(BLUE, chunk("eos_token")),
    "stream ignored": json_reply(WHOLE),
    "mislabelled": raw(json.dumps(WHOLE, indent=2).encode()),
}


@pytest.mark.parametrize("name", ODD_STREAMS)
def test_odd_but_whole_replies(chat, name):
    heard = chat(ODD_STREAMS[name])
    assert heard.reply.text == heard.shown == "Blue."


@given(st.text(), st.sampled_from([b"\n", b"\r", b"\r\n"]), st.integers(1, 9))
def test_events_survive_any_cutting_of_their_bytes(text, ending, size):
    value = {"a": f"{text}\u2028\x85"}
    data = event(value).replace(b'"a": ', b'"a":\ndata: ', 1).replace(b"\n", ending) * 2
    reader = EventReader("host")
    pieces = [*(data[start : start + size] for start in range(0, len(data), size)), b""]
    assert [json.loads(text) for piece in pieces for text in reader.feed(piece)] == [value] * 2


def test_halves_of_a_character_are_joined_or_replaced(chat):
    halves = ("\ud83d", "\ude00", "\udc00!")
    body = b"".join(b"data: %b\n\n" % json.dumps(chunk(content=h)).encode() for h in halves)
    assert chat(raw(body + event(STOP))).reply.text == "😀\ufffd!"


@pytest.mark.parametrize(
    "ending",
    [
        event({"error": {"message": "GPU fell over", "code": 500}}) + DONE,
        event({"error": "GPU fell over", "error_type": "generation"}),
        event({"object": "error", "message": "GPU fell over"}),
        b'error: {"code": 500, "message": "GPU fell over"}\n\n' + event(STOP),
        b"event: error\ndata: GPU fell over\n\n",
        event(STOP) + event({"error": {"message": "GPU fell over"}}),
    ],
)
def test_an_error_inside_a_200_fails_and_keeps_what_arrived(runtime, server, chat, ending):
    heard = chat(raw(event(BLUE) + ending))
    assert "GPU fell over" in str(heard.error)
    assert (heard.shown, len(server.requests)) == ("Blue.", 1)
    assert runtime.usage.calls()[0].call.output_tokens > 0


@pytest.mark.parametrize(
    "reply",
    [
        events(BLUE),
        events(BLUE, drop=True),
        events(BLUE, chunk("abort")),
        raw(event(BLUE) + DONE),
        raw(event(BLUE) + b'data: {"choices": [{"del\n\n' + event(STOP)),
        raw(DONE),
        raw(b""),
    ],
)
def test_a_reply_that_is_not_whole_is_an_outage(chat, reply):
    assert isinstance(chat(reply).error, ModelUnavailableError)


@pytest.mark.parametrize("reply", [answer(""), answer(" \n"), answer("", reasoning="Hm.")])
def test_a_blank_is_never_a_success(chat, reply):
    assert isinstance(chat(reply).error, NoAnswerError)


def test_length_is_reported(chat):
    assert chat(answer("It is", finish="length")).reply.finish == "length"


def test_a_filtered_answer_is_taken_back(chat):
    heard = chat(answer("Something", finish="content_filter"))
    assert "content filter" in str(heard.error)
    assert heard.shown == ""


def test_a_web_page_is_named_as_one(chat):
    assert "web page" in str(chat(raw(b"\n<!doctype html><title>Sign in</title>")).error)


@pytest.mark.parametrize(
    "pieces",
    [
        repeat(b"data: " + b"x" * 60_000),
        (event(chunk(content=filler(12_000 + n))) for n in range(99)),
    ],
    ids=["one event", "many"],
)
def test_an_endless_reply_meets_a_limit(chat, pieces):
    error = chat(raw(pieces)).error
    assert type(error) is ModelError and "limit" in str(error)


def _slowly(pieces, gap):
    for piece in pieces:
        yield piece
        time.sleep(gap)


def test_a_slow_answer_outlasts_every_time_limit(runtime, chat, monkeypatch):
    minutes = count(step=60)
    monkeypatch.setattr(stream, "monotonic", lambda: next(minutes))
    runtime.config.set("model.silence_seconds", 61)
    reply = chat(raw(_slowly(answer("word " * 30).pieces, 0.002))).reply
    assert reply.text.count("word") == 30 and next(minutes) > 600


def test_silence_ends_a_call(runtime, server, chat):
    runtime.config.set("model.silence_seconds", 0.2)
    assert "sent nothing for 0.2 seconds" in str(chat(stall("It is")).error)
    assert len(server.requests) == 1


@pytest.mark.parametrize("ping", [b":\n\n", event(chunk(content=""))])
def test_keep_alives_do_not_last_for_ever(chat, monkeypatch, ping):
    minutes = count(step=60)
    monkeypatch.setattr(stream, "monotonic", lambda: next(minutes))
    assert "keep-alives" in str(chat(raw(_slowly(repeat(ping), 0.002))).error)


def test_a_finished_reply_is_not_held_up_by_an_open_connection(chat, monkeypatch):
    monkeypatch.setattr(stream, "_USAGE_SECONDS", 0.05)
    pieces = (event(BLUE) + event(STOP) if n == 0 else b":\n\n" for n in count())
    assert chat(raw(_slowly(pieces, 0.01))).reply.text == "Blue."


def test_cancelling_hangs_up_and_meters_what_arrived(runtime, server):
    hung_up = threading.Event()

    def endless():
        try:
            yield from _slowly(repeat(event(BLUE)), 0.01)
        finally:
            hung_up.set()

    async def scenario():
        begun = asyncio.Event()
        task = asyncio.create_task(runtime.model.chat(QUESTION, lambda _: begun.set()))
        await begun.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    server.script(raw(endless()))
    asyncio.run(scenario())
    assert hung_up.wait(10)
    assert [row.call.estimated for row in runtime.usage.calls()] == [True]


def test_nothing_that_blocks_runs_on_the_event_loop(runtime, chat, monkeypatch):
    from strongroom_core.base.network import transport

    threads = {}

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **options):
            threads.setdefault(name, set()).add(threading.current_thread())
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(runtime.keys, "get")
    watch(runtime.usage, "record")
    watch(runtime.allowance, "status")
    watch(transport.Exchange, "response")
    assert chat("Blue.").reply
    assert len(threads) == 4
    assert threading.current_thread() not in set().union(*threads.values())
