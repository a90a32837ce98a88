"""Words a request in the way that one model on one server accepts, learning from its refusals."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from strongroom_core.model.failures import Failure
from strongroom_core.model.messages import Message, Request

_OPTIONAL = re.compile(
    r"\b(max_completion_tokens|max_tokens|temperature|stream_options|stream|response_format)\b"
)
_TOOLS = re.compile(r"\btools?\b|tool.(choice|call)|function.?call|\bfunctions\b", re.I)
_UNWANTED = re.compile(
    r"support|requires|enable|cannot use|not (allowed|permitted|available)"
    r"|unknown|unrecogni[sz]ed|extra (input|field)",
    re.I,
)
_CALL_IDS = re.compile(r"tool.call.id.{0,200}(length of 9|9 char)", re.I)
_SYSTEM_ROLE = re.compile(r"system (role|messages?) .{0,20}not supported|support 'system'", re.I)


@dataclass(frozen=True)
class Dialect:
    """`refused` holds parameters, and "call_ids" or "system_role" for the shape of messages."""

    refused: frozenset[str] = frozenset()
    starts_thinking: bool = False

    @property
    def takes_tools(self) -> bool:
        return "tools" not in self.refused

    def without(self, name: str) -> "Dialect":
        return replace(self, refused=self.refused | {name})

    def body(self, request: Request, model: str, temperature: float) -> dict[str, Any]:
        offers_tools = bool(request.tools) and self.takes_tools
        body: dict[str, Any] = {
            "model": model,
            "messages": self._messages(request.messages, offers_tools),
            "temperature": temperature,
            "stream": True,
        }
        if "stream" not in self.refused:
            body["stream_options"] = {"include_usage": True}
        if request.max_tokens:
            # Ollama knows only the older name, and Azure's reasoning models only the newer.
            name = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
            body[name] = request.max_tokens
        if offers_tools:
            body["tools"] = [{"type": "function", "function": vars(t)} for t in request.tools]
        elif request.json_schema:
            schema = {"name": "reply", "schema": request.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return {name: value for name, value in body.items() if name not in self.refused}

    def after(self, failure: Failure, body: dict[str, Any]) -> "Dialect | None":
        """The next way to try, if the server's complaint points to one."""
        if failure.kind != "rejected":
            return None
        for name in _suspects(failure, body):
            if name not in self.refused:
                return self.without(name)
        return None

    def _messages(self, messages: Sequence[Message], offers_tools: bool) -> list[dict[str, Any]]:
        if not offers_tools:
            messages = list(_as_plain_text(messages))
        if "system_role" in self.refused:
            messages = [replace(m, role="user") if m.role == "system" else m for m in messages]
        return [self._message(message) for message in _alternating(messages)]

    def _message(self, message: Message) -> dict[str, Any]:
        written: dict[str, Any] = {"role": message.role, "content": message.text}
        if message.role == "tool":
            written["tool_call_id"] = self._call_id(message.call_id)
        if message.calls:
            written["tool_calls"] = [
                {
                    "id": self._call_id(call.id),
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in message.calls
            ]
        return written

    def _call_id(self, given: str) -> str:
        if "call_ids" in self.refused:
            return hashlib.sha256(given.encode()).hexdigest()[:9]
        return given


def _suspects(failure: Failure, body: dict[str, Any]) -> Iterator[str]:
    said = f"{failure.parameter} {failure.said}"
    is_explicit = bool(failure.parameter or _UNWANTED.search(said))
    if _CALL_IDS.search(said):
        yield "call_ids"
    if _SYSTEM_ROLE.search(said):
        yield "system_role"
    names = [name for name in _OPTIONAL.findall(said) if name != "stream" or is_explicit]
    if "include_usage" in said:
        names.append("stream_options")
    if is_explicit and _TOOLS.search(said):
        # "Tools are not supported with stream" must cost the tools, not the streaming.
        names.insert(names.index("stream") if "stream" in names else len(names), "tools")
    # Servers refuse a schema in too many ways to list, and the prompt asks for JSON anyway.
    names.append("response_format")
    yield from (name for name in names if name in body)


def _as_plain_text(messages: Sequence[Message]) -> Iterator[Message]:
    """Without tools on offer, a model imitates the calls that it sees, and gateways refuse them."""
    names: dict[str, str] = {}
    for message in messages:
        names |= {call.id: call.name for call in message.calls}
        if message.role == "tool":
            name = names.get(message.call_id, "tool").replace("_", " ")
            yield Message("user", f'Result of the step "{name}":\n{message.text}')
        elif message.text:
            yield Message(message.role, message.text)


def _alternating(messages: Sequence[Message]) -> Iterator[Message]:
    """Joins neighbours of one role, which the templates of Gemma and Mistral insist on."""
    for role, neighbours in groupby(messages, lambda message: message.role):
        group = list(neighbours)
        if role == "tool":
            yield from group
        else:
            text = "\n\n".join(message.text for message in group if message.text)
            yield Message(role, text, tuple(call for message in group for call in message.calls))
