"""The steps of a conversation, as they are stored. They are the agent's only state."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter

from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.text.fences import fenced_passage
from strongroom_core.records.redaction.claims import ClaimRedactor
from strongroom_core.records.redaction.redactor import BuiltInRedactor, clipped, masked

# Only white space lies between one passage of a document and the next.
_MAX_PASSAGE_GAP = 8
NEVER_GIVEN = "No passage with this number was given to the model."

StopReason = Literal["answered", "limit", "cut_short", "cancelled", "failed", "no_model"]
JobName = Literal["answer", "research", "summarise", "compare", "table", "tag", "flow"]


@dataclass(frozen=True)
class Question:
    """The user's request. `attachment` is what they had open, such as the flow being edited.

    `job` was picked from the request unless it `is_chosen` by the user. `plan` names the research
    plan that this turn carries out. One that `replaces` takes the place of the turn before it,
    which stays in the transcript.
    """

    text: str
    attachment: str = ""
    job: JobName = "answer"
    is_chosen: bool = False
    plan: str = ""
    replaces: bool = False
    kind: Literal["question"] = "question"

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        return replace(
            self, text=redactor.text(self.text), attachment=redactor.text(self.attachment)
        )


@dataclass(frozen=True)
class PickedJob:
    """The job that the model took the question for, which replaces the one stored with it."""

    job: JobName
    kind: Literal["job"] = "job"

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        return self


@dataclass(frozen=True)
class StoredToolCall:
    id: str
    name: str
    arguments: str

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        # Redacting the JSON as text could break it, and servers refuse a history that is broken.
        values = json.loads(self.arguments)
        clean = redactor.value(values)
        arguments = self.arguments if clean == values else json.dumps(clean, ensure_ascii=False)
        return replace(self, name=redactor.text(self.name), arguments=arguments)


@dataclass(frozen=True)
class AssistantMessage:
    """One reply of the model that went on to call tools, with the rounds that it then had left."""

    text: str
    reasoning: str
    calls: tuple[StoredToolCall, ...]
    rounds_left: int | None = None
    kind: Literal["said"] = "said"

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        return replace(
            self,
            text=redactor.text(self.text),
            reasoning=redactor.text(self.reasoning),
            calls=tuple(call.redacted(redactor) for call in self.calls),
        )


@dataclass(frozen=True)
class NumberedPassage:
    """A passage under the number by which the model knows it."""

    number: int
    passage: Passage

    def __str__(self) -> str:
        # Two revisions have one title, and some titles are only an identifier.
        name, label = PureWindowsPath(self.passage.path).name, self.passage.label
        label = label if name in label else f"{label} ({name})"
        return fenced_passage(self.number, label, self.passage.text_with_header)


@dataclass(frozen=True)
class ToolResult:
    """A tool's result. The search that opens a turn answers no call, so it has no `call_id`.

    `facts` are the positions of the items that an answer may rest on, though they are no passages.
    `subject` is what the window can open for this step, such as "research:ID".
    `gaps` says what a search could not reach.
    """

    call_id: str
    tool: str
    label: str
    items: tuple[str | NumberedPassage, ...]
    failed: bool = False
    proposal: str | None = None
    facts: tuple[int, ...] = ()
    subject: str = ""
    gaps: str = ""
    kind: Literal["step"] = "step"

    @property
    def text(self) -> str:
        return "\n\n".join(map(str, self.items))

    @property
    def report(self) -> str:
        return "\n".join(str(self.items[position]) for position in self.facts)

    @property
    def passages(self) -> list[NumberedPassage]:
        return [item for item in self.items if isinstance(item, NumberedPassage)]

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        clean = dict(_redacted_passages((item.passage for item in self.passages), redactor))
        items = tuple(
            redactor.text(item)
            if isinstance(item, str)
            else replace(item, passage=clean[item.passage])
            for item in self.items
        )
        tool, label = redactor.text(self.tool), redactor.text(self.label)
        subject, gaps = redactor.text(self.subject), redactor.text(self.gaps)
        return replace(self, tool=tool, label=label, items=items, subject=subject, gaps=gaps)


@dataclass(frozen=True)
class TurnNotice:
    """A `notice` is for the user. An `outcome` of a proposal is for the model as well."""

    text: str
    kind: Literal["notice", "outcome"] = "notice"

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        return replace(self, text=redactor.text(self.text))


@dataclass(frozen=True)
class Trace:
    exchange: dict[str, Any]
    kind: Literal["trace"] = "trace"

    def redacted(self, redactor: BuiltInRedactor) -> Self:
        return replace(self, exchange=redactor.value(self.exchange))


@dataclass(frozen=True)
class Citation:
    """A cited passage's number. `start` and `end` span its brackets, which others may share.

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
class TurnResult:
    """How a turn ended. It is stored at once, and again with `claims` when they are checked.

    `unsupported` spans the sentences that 0.1.0 flagged. `corrected` holds the contradicted
    sentences of an earlier answer, which this one replaces.
    """

    stop: StopReason
    answer: str = ""
    reasoning: str = ""
    error: str = ""
    model: str = ""
    citations: tuple[Citation, ...] = ()
    unsupported: tuple[tuple[int, int], ...] = ()
    rounds: int = 0
    tokens: int = 0
    claims: tuple[Claim, ...] | None = None
    declined: bool = False
    corrected: tuple[str, ...] = ()
    kind: Literal["ending"] = "ending"

    def redacted(
        self, redactor: BuiltInRedactor, sources: Mapping[int, Passage] | None = None
    ) -> Self:
        """The ending as it may be stored. `sources` are its verdicts' passages, unredacted."""
        checks = ClaimRedactor(redactor, self.answer, sources or {})
        brackets = sorted({(c.start, c.end) for c in self.citations if c.start < c.end})
        spans = list(_without(checks.spans(self.answer), brackets))
        shifts = list(
            accumulate((len(REDACTED) - (end - start) for start, end in spans), initial=0)
        )

        def moved(offset: int, into_mark: int = len(REDACTED)) -> int:
            """An offset within a secret goes to the end of its mark, unless told otherwise."""
            passed = bisect_right(spans, offset, key=lambda span: span[1])
            if passed < len(spans) and spans[passed][0] < offset:
                offset = spans[passed][0] + into_mark
            return offset + shifts[passed]

        def clean(cited: Citation) -> Citation:
            problem = NEVER_GIVEN if cited.problem == NEVER_GIVEN else checks.reason(cited.problem)
            return replace(cited, start=moved(cited.start), end=moved(cited.end), problem=problem)

        return replace(
            self,
            answer=masked(self.answer, spans),
            reasoning=redactor.text(self.reasoning),
            error=redactor.text(self.error),
            citations=tuple(map(clean, self.citations)),
            unsupported=tuple((moved(start, 0), moved(end)) for start, end in self.unsupported),
            claims=self.claims
            and tuple(
                replace(checks.claim(claim), start=moved(claim.start, 0), end=moved(claim.end))
                for claim in self.claims
            ),
            corrected=tuple(map(redactor.text, self.corrected)),
        )


TranscriptEntry = (
    Question | PickedJob | AssistantMessage | ToolResult | TurnNotice | Trace | TurnResult
)


@cache
def entry_adapter() -> TypeAdapter[TranscriptEntry]:
    """Reads and writes an entry's stored JSON."""
    return TypeAdapter(Annotated[TranscriptEntry, Field(discriminator="kind")])


def with_passages(entry: TranscriptEntry, change: Callable[[Passage], Passage]) -> TranscriptEntry:
    """Returns the entry with `change` applied to each passage that it holds."""
    if not isinstance(entry, ToolResult):
        return entry
    items = (
        item if isinstance(item, str) else NumberedPassage(item.number, change(item.passage))
        for item in entry.items
    )
    return replace(entry, items=tuple(items))


def redact_stored_entry(stored: str) -> str:
    """Redacts an entry's JSON again with the built-in rules. A clean one is returned as it is."""
    redactor = BuiltInRedactor()
    try:
        entry = entry_adapter().validate_json(stored)
        clean = entry.redacted(redactor)
    except ValueError:
        # A damaged entry must neither stop an upgrade nor keep its secrets.
        return str(redactor.value(stored))
    return stored if clean == entry else entry_adapter().dump_json(clean).decode()


def _redacted_passages(
    passages: Iterable[Passage], redactor: BuiltInRedactor
) -> Iterator[tuple[Passage, Passage]]:
    """Each passage with its redacted form. Neighbours are read as one text, across their cut."""
    for run in _neighbours(passages):
        texts = [run[0].text]
        for before, passage in pairwise(run):
            gap = passage.start - before.end
            texts.append((" " if gap == 1 else "\n" * gap) + passage.text)
        spans = redactor.spans("".join(texts))
        for passage, end in zip(run, accumulate(map(len, texts)), strict=True):
            start = end - len(passage.text)
            text = masked(passage.text, clipped(_overlapping(spans, start, end), start, end))
            yield passage, replace(replace(passage, text="").redacted(redactor.text), text=text)


def _neighbours(passages: Iterable[Passage]) -> list[list[Passage]]:
    runs: list[list[Passage]] = []
    for passage in sorted(passages, key=lambda each: (each.digest, each.start)):
        last = runs[-1][-1] if runs else None
        is_near = last and last.start < last.end <= passage.start <= last.end + _MAX_PASSAGE_GAP
        if last and is_near and last.digest == passage.digest:
            runs[-1].append(passage)
        else:
            runs.append([passage])
    return runs


def _without(spans: list[Span], kept: list[Span]) -> Iterator[Span]:
    """Cuts `kept` out of `spans`: a citation right after a password looks like part of it."""
    for start, end in spans:
        for first, last in _overlapping(kept, start, end):
            if start < first:
                yield start, first
            start = last
        if start < end:
            yield start, end


def _overlapping(spans: list[Span], start: int, end: int) -> list[Span]:
    """`spans` are in order and do not overlap each other."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    return spans[first : bisect_left(spans, end, key=lambda span: span[0])]
