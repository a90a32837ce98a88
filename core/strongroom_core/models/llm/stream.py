"""Reads one reply from a server, and decides whether it is whole."""

import asyncio
import json
import re
from time import monotonic
from typing import Any

from strongroom_core.base.network import NetworkError
from strongroom_core.base.network.incoming import Incoming
from strongroom_core.base.network.routes import without_key
from strongroom_core.models.llm.classify_errors import (
    SLOW_ADVICE,
    ServerFailure,
    classify_error_body,
    classify_network_error,
)
from strongroom_core.models.llm.content import ContentSplitter
from strongroom_core.models.llm.json_access import (
    SurrogateJoiner,
    at,
    count_at,
    objects_at,
    parse_json,
    text_at,
)
from strongroom_core.models.llm.messages import EmitDelta, Reply, Request, Restarted
from strongroom_core.models.llm.runaway import RunawayGuard
from strongroom_core.models.llm.tool_calls import CallCollector, finished_calls

MAX_EVENT_BYTES = 4 * 2**20
MAX_REPLY_CHARS = 1_000_000
# Keep-alives show that a slow server is still reading the prompt, but a gateway also sends them
# for a model that has hung. They stretch the allowed silence this many times, and no further.
KEEP_ALIVE_FACTOR = 3
_USAGE_SECONDS = 3
_REASONING_FIELDS = ("reasoning_content", "reasoning")
DONE = "[DONE]"
# Bytes are split, not text: servers send U+2028 and its kin unescaped inside JSON.
_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventReader:
    """Reads server-sent events, or the one JSON value of a server that ignores `stream`.

    The first bytes decide which, since gateways label either as the other.
    """

    def __init__(self, host: str) -> None:
        self._host = host
        self.streamed: bool | None = None
        self._buffer = bytearray()
        self._data = bytearray()
        self._is_error = False
        self._after_return = False

    def feed(self, chunk: bytes) -> list[str]:
        """Returns the events that the chunk completes. An empty chunk marks the end."""
        if self.streamed is None and (start := chunk.lstrip(b"\xef\xbb\xbf \t\r\n")):
            if start.startswith(b"<"):
                raise ServerFailure(
                    "path",
                    f"{self._host} sent a web page, not a model's reply. Check model.endpoint; "
                    "most end in /v1.",
                )
            self.streamed = not start.startswith(b"{")
            chunk = start
        if self.streamed is None:
            return []
        if len(self._buffer) + len(self._data) > MAX_EVENT_BYTES:
            raise ServerFailure(
                "fatal", f"{self._host} sent an event of over {MAX_EVENT_BYTES:,} bytes, the limit."
            )
        if not self.streamed:
            self._buffer += chunk
            return [] if chunk else [self._buffer.decode("utf-8", "replace")]
        texts = (self._parse_line(line) for line in self._lines(chunk or b"\r\r"))
        return [text for text in texts if text]

    def _lines(self, chunk: bytes) -> list[bytes]:
        skip = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        *lines, rest = _LINE_END.split(chunk[skip:])
        if lines:
            lines[0] = bytes(self._buffer) + lines[0]
            self._buffer.clear()
        self._buffer += rest
        return lines

    def _parse_line(self, line: bytes) -> str:
        field, _, value = line.partition(b":")
        if field == b"event":
            self._is_error = value.strip() == b"error"
        elif field in (b"data", b"error"):
            self._is_error |= field == b"error"
            is_first = not self._data
            self._data += value + b"\n"
            # Some servers leave out the empty line between events.
            if is_first and (value.strip() == DONE.encode() or parse_json(value) is not None):
                return self._event()
        return "" if line else self._event()

    def _event(self) -> str:
        text = self._data.decode("utf-8", "replace").strip()
        is_error, self._is_error = self._is_error, False
        self._data.clear()
        value = parse_json(text) if is_error else None
        if is_error and not at(value, "error"):
            return json.dumps({"error": value or text or "no reason was given"})
        return text


class Completion:
    """Assembles one reply from a server's events, and emits its deltas as they arrive."""

    def __init__(
        self,
        request: Request,
        host: str,
        secret: str,
        emit: EmitDelta,
        starts_thinking: bool,
        guard: RunawayGuard,
    ) -> None:
        tools = {tool.name for tool in request.tools}
        tools.update(call.name for message in request.messages for call in message.calls)
        self._request = request
        self._host = host
        self._secret = secret
        self._emit = emit
        self._guard = guard
        self._calls = CallCollector()
        self._text, self._reasoning = SurrogateJoiner(), SurrogateJoiner()
        self.finish = ""
        self._size = 0
        self._last_output_at = monotonic()
        self.events = EventReader(host)
        self.content = ContentSplitter(emit, tools, starts_thinking)
        self.written: list[str] = []
        self.usage: dict[str, Any] = {}
        self.printed_calls = False
        self.reasoning_field = ""

    async def read(self, incoming: Incoming, silence: float) -> None:
        """Reads to the end. Only a finish reason proves a reply whole, not [DONE] or a close."""
        try:
            async with asyncio.timeout(None) as deadline:
                while self._on_bytes(await incoming.read(), silence * KEEP_ALIVE_FACTOR):
                    if self.finish and deadline.when() is None:
                        deadline.reschedule(asyncio.get_running_loop().time() + _USAGE_SECONDS)
        except TimeoutError:
            pass
        except NetworkError as error:
            if not self.finish:
                failure = classify_network_error(error, self._host)
                self._fail(failure, stalled=error.reason == "silent")
        if self.finish == "content_filter":
            self._emit(Restarted())
            raise ServerFailure("fatal", f"The content filter at {self._host} withheld the answer.")
        if self.finish in ("", "error", "abort"):
            what = "broke off its answer" if self.written else "ended its reply with no answer"
            # Ollama reports a call that it cannot parse just as it reports a crash.
            bad_call = ", written a tool call that cannot be read," if self._request.tools else ""
            self._fail(
                ServerFailure(
                    "broken",
                    f"{self._host} {what} and gave no reason. The model may have crashed{bad_call} "
                    "or run out of room; the server's log will say.",
                )
            )

    def reply(self) -> Reply:
        """Returns the finished reply, which holds calls even if the request offered no tools."""
        cut = self.finish in ("length", "max_tokens", "model_length")
        printed = self.content.finish(self._request.json_schema is not None, cut)
        sent = [draft for draft in self._calls.drafts if draft.name or draft.arguments]
        self.printed_calls = bool(printed and not sent)
        calls = finished_calls(sent or printed, self._request, cut)
        return Reply(self.content.text, self.content.reasoning, calls, "length" if cut else "stop")

    def _on_bytes(self, chunk: bytes, timeout: float) -> bool:
        """Handles the events in a chunk, and returns whether more may come."""
        for text in self.events.feed(chunk):
            if text == DONE or not self._on_event(text):
                return False
        if monotonic() - self._last_output_at > timeout and not self.finish:
            problem = f"{self._host} sent nothing but keep-alives for {timeout:g} seconds."
            raise ServerFailure("broken", f"{problem} {SLOW_ADVICE}")
        return bool(chunk)

    def _on_event(self, text: str) -> bool:
        """Handles one event, and returns whether more may come."""
        event = parse_json(text)
        if event is None and text.startswith("{"):
            raise ServerFailure("broken", f"{self._host} sent a reply that is not valid JSON.")
        is_bare_error = at(event, "choices") is None and (
            text_at(event, "message") or text_at(event, "detail")
        )
        if at(event, "error") or is_bare_error:
            self._fail(classify_error_body(without_key(text, self._secret), self._host))
            return False
        if count_at(event, "usage", "prompt_tokens"):
            self.usage = event["usage"]
        for choice in objects_at(event, "choices")[:1]:
            self._on_delta(choice.get("delta") or choice.get("message"))
            self.finish = text_at(choice, "finish_reason") or self.finish
        return True

    def _on_delta(self, delta: Any) -> None:
        field = next((name for name in _REASONING_FIELDS if text_at(delta, name)), "")
        reasoning = text_at(delta, field)
        self.reasoning_field = self.reasoning_field or field
        text = text_at(delta, "content") or text_at(delta, "refusal")
        text += "".join(text_at(part, "text") for part in objects_at(delta, "content"))
        fragments = objects_at(delta, "tool_calls") or objects_at(delta, "function_call")
        called = "".join(str(at(one, "function", "arguments") or " ") for one in fragments)
        if not (written := reasoning + text + called):
            return
        self._last_output_at = monotonic()
        self._size += len(written)
        if self._size > MAX_REPLY_CHARS:
            raise ServerFailure(
                "fatal", f"The reply passed the limit of {MAX_REPLY_CHARS:,} characters."
            )
        self.written.append(written)
        self.content.add_reasoning(self._reasoning.join(reasoning))
        self.content.add(self._text.join(text))
        self._calls.add(fragments)
        self._guard.check(reasoning, text, called)

    def _fail(self, failure: ServerFailure, stalled: bool = False) -> None:
        """Raises the failure as what it means at this point of the reply, if it is one."""
        if failure.kind == "length":
            self.finish = "length"
            return
        if self.written and failure.kind in ("busy", "rejected", "path"):
            failure = ServerFailure("broken", f"The answer broke off. {failure.message}")
        # Ollama sends nothing of a call until it has parsed all of it.
        may_differ = bool(self.written or self._request.tools)
        if failure.kind == "bad_call":
            failure.is_intermittent = may_differ
        elif failure.kind == "broken" and not stalled:
            # Once the answer has begun, a failure is shown rather than quietly retried.
            failure.is_intermittent = may_differ and not self.content.text
        raise failure
