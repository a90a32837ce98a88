"""A transcript read as turns: a question, the work that followed, and the answer."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.declining import SignedAnswer
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.records.conversations.transcript import (
    NEVER_GIVEN,
    AssistantMessage,
    PickedJob,
    Question,
    ToolResult,
    TranscriptEntry,
    TurnNotice,
    TurnResult,
    with_passages,
)

UNFINISHED = TurnResult(
    "cancelled", error="This turn was interrupted, or is still running elsewhere."
)


@dataclass
class Turn:
    """One question, its steps and its ending.

    `passages` holds every passage given so far in the conversation, by its number.
    `index` counts the turns before it, in one that was read from the transcript. `replaced` is the
    last turn with an answer whose place it took.
    """

    session: str
    question: Question
    passages: dict[int, Passage]
    entries: list[TranscriptEntry] = field(default_factory=list)
    ending: TurnResult = UNFINISHED
    index: int = field(default=0, compare=False)
    replaced: "Turn | None" = field(default=None, compare=False)

    def add(self, entry: TranscriptEntry) -> None:
        if isinstance(entry, TurnResult):
            self.ending = entry
            return
        self.entries.append(entry)
        if isinstance(entry, PickedJob):
            self.question = replace(self.question, job=entry.job)
        if isinstance(entry, ToolResult):
            self.passages.update({item.number: item.passage for item in entry.passages})

    def copy(self) -> "Turn":
        """The turn as it is now, which later entries leave unchanged."""
        return replace(self, passages=dict(self.passages), entries=list(self.entries))

    @property
    def steps(self) -> list[ToolResult]:
        return [entry for entry in self.entries if isinstance(entry, ToolResult)]

    @property
    def replies(self) -> list[AssistantMessage]:
        return [entry for entry in self.entries if isinstance(entry, AssistantMessage)]

    @property
    def notices(self) -> list[TurnNotice]:
        return [entry for entry in self.entries if isinstance(entry, TurnNotice)]

    @property
    def proposals(self) -> list[str]:
        return list(dict.fromkeys(step.proposal for step in self.steps if step.proposal))

    @property
    def reports(self) -> list[str]:
        """What each tool call established about the library or the program."""
        return [step.report for step in self.steps if step.facts]

    @property
    def reasoning(self) -> str:
        earlier = [reply.reasoning for reply in self.replies]
        return "\n\n".join(filter(None, [*earlier, self.ending.reasoning]))

    @property
    def claims(self) -> tuple[Claim, ...]:
        return claims_of(self.ending, self.question.text)

    @property
    def sources(self) -> dict[int, Passage]:
        """What the model was given in this turn, and what it cited from earlier ones."""
        given = [item.number for step in self.steps for item in step.passages]
        cited = [citation.number for citation in self.ending.citations]
        return {number: passage for number in given + cited if (passage := self.source(number))}

    def source(self, number: int) -> Passage | None:
        """The passage behind a citation, unless its number had not been given by then."""
        invented = any(
            cited.number == number and cited.problem == NEVER_GIVEN
            for cited in self.ending.citations
        )
        return None if invented else self.passages.get(number)


def claims_of(ending: TurnResult, question: str = "") -> tuple[Claim, ...]:
    """The answer's claims. Where no check finished, as in 0.1.0, none is supported."""
    if ending.claims is not None or ending.declined or ending.stop == "no_model":
        return ending.claims or ()
    known = {cited.number for cited in ending.citations}
    declining = SignedAnswer.read(ending.answer, question).declining
    flags = [(cited.start, cited.end, cited.problem) for cited in ending.citations if cited.problem]
    flags += ((start, end, "No source was found for this.") for start, end in ending.unsupported)

    def flagged(start: int, end: int) -> Claim:
        why = next((why for first, last, why in flags if first < end and start < last), "")
        return Claim(start, end, "unconfirmed", why) if why else Claim(start, end)

    found = claims_in(ending.answer, known)
    return tuple(flagged(each.start, each.end) for each in found if each.start not in declining)


def turns_of(
    session: str, entries: Iterable[TranscriptEntry], latest: int | None = None
) -> list[Turn]:
    """Groups entries into turns. Those before the `latest` leave only their citable passages."""
    turns: deque[Turn] = deque(maxlen=latest)
    passages: dict[int, Passage] = {}
    # A long conversation repeats its passages, so one copy of each is kept.
    first: dict[Passage, Passage] = {}
    for entry in entries:
        if isinstance(entry, Question) and entry.replaces and turns:
            earlier = turns.pop()
            answered = earlier if earlier.ending.stop == "answered" else earlier.replaced
            earlier.replaced = None
            turns.append(Turn(session, entry, passages, index=earlier.index, replaced=answered))
        elif isinstance(entry, Question):
            turns.append(Turn(session, entry, passages, index=turns[-1].index + 1 if turns else 0))
        elif turns:
            turns[-1].add(with_passages(entry, lambda passage: first.setdefault(passage, passage)))
    return list(turns)
