"""The steps of a conversation, as they are stored. They are the agent's only state."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Self

from strongroom_core.passage import Passage

Stop = Literal["answered", "limit", "cut_short", "cancelled", "failed", "no_model"]


class Redacts(Protocol):
    def text(self, text: str, /) -> str: ...
    def value(self, value: Any, /) -> Any: ...


@dataclass(frozen=True)
class Question:
    """`attachment` is what the user had in front of them, such as the flow being edited."""

    text: str
    attachment: str = ""
    kind: Literal["question"] = "question"

    def redacted(self, redactor: Redacts) -> Self:
        return replace(
            self, text=redactor.text(self.text), attachment=redactor.text(self.attachment)
        )


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str

    def redacted(self, redactor: Redacts) -> Self:
        # Redacting the JSON as text could break it, and servers refuse a history that is broken.
        given = json.loads(self.arguments)
        clean = redactor.value(given)
        arguments = self.arguments if clean == given else json.dumps(clean, ensure_ascii=False)
        return replace(self, name=redactor.text(self.name), arguments=arguments)


@dataclass(frozen=True)
class Said:
    """One reply of the model that went on to call tools."""

    text: str
    reasoning: str
    calls: tuple[Call, ...]
    kind: Literal["said"] = "said"

    def redacted(self, redactor: Redacts) -> Self:
        return replace(
            self,
            text=redactor.text(self.text),
            reasoning=redactor.text(self.reasoning),
            calls=tuple(call.redacted(redactor) for call in self.calls),
        )


@dataclass(frozen=True)
class Given:
    """A passage under the number by which the model knows it."""

    number: int
    passage: Passage

    def __str__(self) -> str:
        # Not tags: given those, a small model answers with tags of its own, as tool calls.
        return f"[{self.number}] {self.passage.label}\n{self.passage.text}"

    def redacted(self, redactor: Redacts) -> Self:
        passage = replace(
            self.passage,
            title=redactor.text(self.passage.title),
            heading=redactor.text(self.passage.heading),
            text=redactor.text(self.passage.text),
        )
        return replace(self, passage=passage)


@dataclass(frozen=True)
class Step:
    """A tool's result. The search that opens a turn answers no call, so it has no `call_id`."""

    call_id: str
    tool: str
    label: str
    items: tuple[str | Given, ...]
    failed: bool = False
    proposal: str | None = None
    kind: Literal["step"] = "step"

    @property
    def text(self) -> str:
        return "\n\n".join(map(str, self.items))

    @property
    def given(self) -> list[Given]:
        return [item for item in self.items if isinstance(item, Given)]

    def redacted(self, redactor: Redacts) -> Self:
        items = tuple(
            redactor.text(item) if isinstance(item, str) else item.redacted(redactor)
            for item in self.items
        )
        tool, label = redactor.text(self.tool), redactor.text(self.label)
        return replace(self, tool=tool, label=label, items=items)


@dataclass(frozen=True)
class Remark:
    """A `notice` is for the user. An `outcome` of a proposal is for the model as well."""

    text: str
    kind: Literal["notice", "outcome"] = "notice"

    def redacted(self, redactor: Redacts) -> Self:
        return replace(self, text=redactor.text(self.text))


@dataclass(frozen=True)
class Trace:
    exchange: dict[str, Any]
    kind: Literal["trace"] = "trace"

    def redacted(self, redactor: Redacts) -> Self:
        return replace(self, exchange=redactor.value(self.exchange))


@dataclass(frozen=True)
class Citation:
    """`start` and `end` span the brackets in the answer, and several numbers can share a span.

    A `matched` citation is Strongroom's own, not the model's: its span is empty, and stands at
    the end of the sentence that it supports. `problem` says why a citation is unverified.
    """

    number: int
    start: int
    end: int
    problem: str = ""
    matched: bool = False

    @property
    def valid(self) -> bool:
        return not self.problem


@dataclass(frozen=True)
class Ending:
    """How a turn ended. `unsupported` spans the sentences that nothing given supports."""

    stop: Stop
    answer: str = ""
    reasoning: str = ""
    error: str = ""
    model: str = ""
    citations: tuple[Citation, ...] = ()
    unsupported: tuple[tuple[int, int], ...] = ()
    rounds: int = 0
    tokens: int = 0
    kind: Literal["ending"] = "ending"

    def redacted(self, redactor: Redacts) -> Self:
        answer = redactor.text(self.answer)

        def moved(offset: int) -> int:
            if answer == self.answer:
                return offset
            return min(len(redactor.text(self.answer[:offset])), len(answer))

        return replace(
            self,
            answer=answer,
            reasoning=redactor.text(self.reasoning),
            error=redactor.text(self.error),
            citations=tuple(
                replace(cited, start=moved(cited.start), end=moved(cited.end))
                for cited in self.citations
            ),
            unsupported=tuple((moved(start), moved(end)) for start, end in self.unsupported),
        )


Entry = Question | Said | Step | Remark | Trace | Ending
