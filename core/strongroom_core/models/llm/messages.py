"""What goes to the model and what comes back, whichever server it runs on."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from strongroom_core.base.events import Surface

ModelRole = Literal["main", "gate"]


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is always the text of a JSON object, since a broken one in the history fails
    every later request. `error` says what was wrong with a call that must not be run."""

    id: str
    name: str
    arguments: str
    error: str = ""


class ModelPicture(str):
    """A picture for the model. As a string it is only a description, so that nothing which
    stores or logs a request can keep the picture itself."""

    data_url: str

    @classmethod
    def of(cls, media_type: str, data: bytes) -> "ModelPicture":
        picture = cls(f"({media_type}, {len(data):,} bytes)")
        picture.data_url = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
        return picture


@dataclass(frozen=True)
class Message:
    """An assistant's message may hold `calls`, and the `reasoning` that led to them. A tool's
    message answers `call_id`. A user's may hold a `picture`."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    reasoning: str = ""
    picture: ModelPicture | None = None


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    """`purpose` "action" counts against the allowance. `json_schema` is a wish that some servers
    cannot grant, so the prompt must ask for the JSON too. `prefer_fallback` keeps the rest of
    a turn on the fallback model once a step has dropped to it.

    `max_tokens` is the room that the visible reply needs: the client adds room for reasoning.
    `token_budget` bounds the reply with its reasoning, and any retries.

    A reply that only copies the prompt at length is stopped, unless the request `may_copy`, has
    a `json_schema`, or holds a user's wish for a quotation.
    """

    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    surface: Surface = "window"
    purpose: Literal["answer", "action"] = "answer"
    role: ModelRole = "main"
    session: str = ""
    max_tokens: int | None = None
    json_schema: dict[str, Any] | None = None
    prefer_fallback: bool = False
    token_budget: int | None = None
    may_copy: bool = False

    @property
    def pictures(self) -> int:
        return sum(message.picture is not None for message in self.messages)


@dataclass(frozen=True)
class Reply:
    """Holds text, or calls if tools were offered. The token counts cover every attempt."""

    text: str
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Literal["stop", "length"] = "stop"
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    fell_back: bool = False
    tools_refused: bool = False


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True)
class Restarted:
    """Discard the text and reasoning of this step so far."""


@dataclass(frozen=True)
class ModelNotice:
    """Something the user should know. A `passing` one, such as a retry, matters only now."""

    text: str
    passing: bool = False


Delta = TextDelta | ReasoningDelta | Restarted | ModelNotice
EmitDelta = Callable[[Delta], object]
