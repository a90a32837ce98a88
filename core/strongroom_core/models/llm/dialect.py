"""Words a request in the way that one model on one server accepts, learning from its refusals."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from strongroom_core.base.config.declared.model import Effort, ModelSettings
from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.control_tokens import defused
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.models.llm.response_format import forms_refused, response_format

_OPTIONAL = re.compile(
    r"\b(max_completion_tokens|max_tokens|temperature|presence_penalty|stream_options|stream"
    r"|response_format)\b"
)
_TOOLS = re.compile(r"\btools?\b|tool.(choice|call)|function.?call|\bfunctions\b", re.I)
_UNWANTED = re.compile(
    r"support|requires|enable|cannot use|not (allowed|permitted|available)"
    r"|unknown|unrecogni[sz]ed|extra (input|field)",
    re.I,
)
_CALL_IDS = re.compile(r"tool.call.id.{0,200}(length of 9|9 char)", re.I)
_SYSTEM_ROLE = re.compile(r"system (role|messages?) .{0,20}not supported|support 'system'", re.I)
_ONE_CALL = re.compile(r"single tool.call|(parallel|multiple) (tool|function).call", re.I)
_EFFORT = re.compile(r"reasoning.(effort|value)|think value|support thinking", re.I)
_REASONING = re.compile(r"\b(reasoning(_content)?|thinking)\b", re.I)
_REASONING_WANTED = re.compile(
    r"reasoning_content.{0,60}(missing|must be passed|is required)|missing.{0,9}reasoning_content",
    re.I,
)
_TOO_LARGE = re.compile(r"too large|at most|maximum|less than|range|exceed|<=", re.I)
# A number that is no part of a model's name.
_NUMBER = re.compile(r"(?<![\w.-])\d{3,9}(?![\w-])")
# A smaller number in an error may be an HTTP status.
_MIN_OUTPUT_LIMIT = 512
# Ollama knows only the older name, and Azure's reasoning models only the newer.
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_NO_REASONING = "(Left out.)"


@dataclass(frozen=True)
class Dialect:
    """How one model on one server wants its requests.

    `refused` holds parameters, values such as "reasoning_effort=none", and shapes of messages:
    "call_ids", "system_role", "parallel_calls", "reasoning" and "calls_without_reasoning".
    `reasons` is whether the model has been seen to reason, and `reasoning_field` where the
    server put that. `max_output` is the largest reply limit that it takes, or 0 if unknown.
    """

    refused: frozenset[str] = frozenset()
    starts_thinking: bool = False
    reasons: bool = False
    reasoning_field: str = ""
    max_output: int = 0
    has_accepted_tools: bool = False
    has_accepted_schema: bool = False

    @property
    def takes_tools(self) -> bool:
        return "tools" not in self.refused

    def without(self, name: str) -> "Dialect":
        return replace(self, refused=self.refused | {name})

    def body(
        self,
        request: Request,
        model: str,
        settings: ModelSettings,
        limit: int,
        presence_penalty: float,
    ) -> dict[str, Any]:
        """The JSON to send. A reply `limit` of 0 is none."""
        offers_tools = bool(request.tools) and self.takes_tools
        body: dict[str, Any] = {
            "model": model,
            "messages": self._messages(request.messages, offers_tools),
            "temperature": settings.temperature,
            "stream": True,
            **self._effort(settings.reasoning_effort),
        }
        if "stream" not in self.refused:
            body["stream_options"] = {"include_usage": True}
        if presence_penalty:
            body["presence_penalty"] = presence_penalty
        if limit:
            body["max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"] = limit
        if offers_tools:
            body["tools"] = [{"type": "function", "function": vars(t)} for t in request.tools]
        elif request.json_schema and (form := response_format(request.json_schema, self.refused)):
            body["response_format"] = form
        return {name: value for name, value in body.items() if name not in self.refused}

    def after_refusal(self, failure: ServerFailure, body: dict[str, Any]) -> "Dialect | None":
        """The next way to try, if the server's error points to one."""
        if failure.kind != "rejected":
            return None
        if max_output := _max_output(failure, body):
            return replace(self, max_output=max_output)
        if (sent := body.get("response_format")) and (
            forms := forms_refused(sent, failure.server_text)
        ):
            return replace(self, refused=self.refused | forms)
        for name in _suspects(failure, body):
            if name not in self.refused:
                return self.without(name)
        return None

    def _effort(self, effort: Effort) -> dict[str, Any]:
        """Words the effort in both ways, since a server ignores the one that it does not know.

        OpenAI, Ollama and LM Studio read `reasoning_effort`. llama.cpp, vLLM and SGLang pass
        `chat_template_kwargs` to the model's template, and each family has its own variable.
        """
        if effort == "auto":
            return {}
        is_on = effort != "off"
        # gpt-oss and the o-series cannot stop reasoning, and "low" is the least that they take.
        levels = [effort] if is_on else ["none", "low"]
        variables = {"enable_thinking": is_on, "thinking": is_on, "reasoning_effort": levels[-1]}
        parameters: dict[str, Any] = {"chat_template_kwargs": variables}
        if accepted := [one for one in levels if f"reasoning_effort={one}" not in self.refused]:
            parameters["reasoning_effort"] = accepted[0]
        return parameters

    def _messages(self, messages: Sequence[Message], offers_tools: bool) -> list[dict[str, Any]]:
        if not offers_tools:
            messages = list(_as_plain_text(messages))
        if "system_role" in self.refused:
            messages = [replace(m, role="user") if m.role == "system" else m for m in messages]
        messages = list(_alternating(messages))
        if "parallel_calls" in self.refused:
            messages = list(_one_call_each(messages))
        return [self._message(message) for message in messages]

    def _message(self, message: Message) -> dict[str, Any]:
        # The model's own words too: a document can have it spell out a control token.
        written: dict[str, Any] = {"role": message.role, "content": defused(message.text)}
        if message.picture:
            written["content"] = [
                {"type": "image_url", "image_url": {"url": message.picture.data_url}},
                {"type": "text", "text": written["content"]},
            ]
        if message.role == "tool":
            written["tool_call_id"] = self._call_id(message.call_id)
        if message.calls:
            written["tool_calls"] = [
                {
                    "id": self._call_id(call.id),
                    "type": "function",
                    "function": {"name": call.name, "arguments": defused(call.arguments)},
                }
                for call in message.calls
            ]
            written |= self._reasoning(message)
        return written

    def _reasoning(self, message: Message) -> dict[str, str]:
        """The reasoning behind a message's calls, in the field that the server sent it in."""
        if "calls_without_reasoning" in self.refused:
            return {"reasoning_content": defused(message.reasoning) or _NO_REASONING}
        if message.reasoning and self.reasoning_field and "reasoning" not in self.refused:
            return {self.reasoning_field: defused(message.reasoning)}
        return {}

    def _call_id(self, call_id: str) -> str:
        if "call_ids" in self.refused:
            return hashlib.sha256(call_id.encode()).hexdigest()[:9]
        return call_id


def _max_output(failure: ServerFailure, body: dict[str, Any]) -> int:
    """The largest reply limit that an error allows, or 0 if it is about something else."""
    server_text = f"{failure.parameter} {failure.server_text}"
    if not (re.search(r"max_\w*tokens", server_text) and _TOO_LARGE.search(server_text)):
        return 0
    sent = max(body.get(name, 0) for name in _LIMIT_NAMES)
    numbers = map(int, _NUMBER.findall(server_text))
    return max((number for number in numbers if _MIN_OUTPUT_LIMIT <= number < sent), default=0)


def _suspects(failure: ServerFailure, body: dict[str, Any]) -> Iterator[str]:
    """What the server may have refused, likeliest first."""
    server_text = f"{failure.parameter} {failure.server_text}"
    if _REASONING_WANTED.search(server_text):
        yield "calls_without_reasoning"
        return
    effort = [f"reasoning_effort={body['reasoning_effort']}"] if "reasoning_effort" in body else []
    variables = ["chat_template_kwargs"] if "chat_template_kwargs" in body else []
    sends_reasoning = any(m.keys() & {"reasoning", "reasoning_content"} for m in body["messages"])
    reasoning = ["reasoning"] if sends_reasoning else []
    if _CALL_IDS.search(server_text):
        yield "call_ids"
    if _SYSTEM_ROLE.search(server_text):
        yield "system_role"
    if _ONE_CALL.search(server_text):
        yield "parallel_calls"
    if "chat_template" in server_text:
        yield from variables
    if _EFFORT.search(server_text):
        yield from effort + variables
    if _REASONING.search(server_text):
        yield from reasoning
    yield from (name for name in _named_parameters(failure, server_text) if name in body)
    # Servers refuse these in too many ways to list, and a request does its job without them.
    yield from (name for name in ("presence_penalty", "response_format") if name in body)
    yield from variables + effort + reasoning


def _named_parameters(failure: ServerFailure, server_text: str) -> list[str]:
    is_explicit = bool(failure.parameter or _UNWANTED.search(server_text))
    names = [name for name in _OPTIONAL.findall(server_text) if name != "stream" or is_explicit]
    if "max_tokens" in names:
        # An error can use the older name for a limit that was sent under the newer.
        names.insert(names.index("max_tokens") + 1, "max_completion_tokens")
    if "include_usage" in server_text:
        names.append("stream_options")
    if is_explicit and _TOOLS.search(server_text):
        # "Tools are not supported with stream" must cost the tools, not the streaming.
        names.insert(names.index("stream") if "stream" in names else len(names), "tools")
    return names


def _as_plain_text(messages: Sequence[Message]) -> Iterator[Message]:
    """Removes calls: with no tools on offer a model imitates them, and gateways refuse them."""
    names: dict[str, str] = {}
    for message in messages:
        names |= {call.id: call.name for call in message.calls}
        if message.role == "tool":
            name = names.get(message.call_id, "tool").replace("_", " ")
            yield Message("user", f'Result of the step "{name}":\n{message.text}')
        elif message.text:
            yield Message(message.role, message.text, picture=message.picture)


def _alternating(messages: Sequence[Message]) -> Iterator[Message]:
    """Joins neighbours of one role, which the templates of Gemma and Mistral insist on."""
    for role, neighbours in groupby(messages, lambda message: message.role):
        group = list(neighbours)
        if role == "tool" or any(message.picture for message in group):
            yield from group
        else:
            text = "\n\n".join(message.text for message in group if message.text)
            calls = tuple(call for message in group for call in message.calls)
            yield Message(role, text, calls, reasoning=group[-1].reasoning)


def _one_call_each(messages: Sequence[Message]) -> Iterator[Message]:
    """Gives each call a message of its own before its result, as Llama 3's template insists."""
    waiting: dict[str, Message] = {}
    for message in messages:
        if message.calls:
            waiting |= {call.id: Message("assistant", "", (call,)) for call in message.calls}
            waiting[message.calls[0].id] = replace(message, calls=message.calls[:1])
            continue
        if message.call_id in waiting:
            yield waiting.pop(message.call_id)
        yield message
