"""A transcript read as turns: a question, the work that followed, and the answer."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from strongroom_core.passage import Passage
from strongroom_core.records.transcript import Ending, Entry, Given, Question, Remark, Said, Step

NEVER_GIVEN = "No passage with this number was given to the model."
UNFINISHED = Ending("cancelled", error="This turn was interrupted, or is still running elsewhere.")


@dataclass
class Turn:
    """`passages` holds every passage given so far in the conversation, by its number.

    `place` counts the turns before it, in one that was read from the transcript.
    """

    session: str
    question: Question
    passages: dict[int, Passage]
    entries: list[Entry] = field(default_factory=list)
    ending: Ending = UNFINISHED
    place: int = field(default=0, compare=False)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Ending):
            self.ending = entry
            return
        self.entries.append(entry)
        if isinstance(entry, Step):
            self.passages.update({given.number: given.passage for given in entry.given})

    @property
    def steps(self) -> list[Step]:
        return [entry for entry in self.entries if isinstance(entry, Step)]

    @property
    def remarks(self) -> list[Remark]:
        return [entry for entry in self.entries if isinstance(entry, Remark)]

    @property
    def proposals(self) -> list[str]:
        return list(dict.fromkeys(step.proposal for step in self.steps if step.proposal))

    @property
    def reasoning(self) -> str:
        earlier = [entry.reasoning for entry in self.entries if isinstance(entry, Said)]
        return "\n\n".join(filter(None, [*earlier, self.ending.reasoning]))

    @property
    def sources(self) -> dict[int, Passage]:
        """What the model was given in this turn, and what it cited from earlier ones."""
        given = [item.number for step in self.steps for item in step.given]
        cited = [citation.number for citation in self.ending.citations]
        return {number: passage for number in given + cited if (passage := self.source(number))}

    def source(self, number: int) -> Passage | None:
        """The passage behind a citation, unless its number had not been given by then."""
        invented = any(
            cited.number == number and cited.problem == NEVER_GIVEN
            for cited in self.ending.citations
        )
        return None if invented else self.passages.get(number)


def turns_of(session: str, entries: Iterable[Entry], latest: int | None = None) -> list[Turn]:
    """With `latest`, earlier turns leave only their passages, which can still be cited."""
    turns: deque[Turn] = deque(maxlen=latest)
    passages: dict[int, Passage] = {}
    for entry in _sharing_passages(entries):
        if isinstance(entry, Question):
            turns.append(Turn(session, entry, passages, place=turns[-1].place + 1 if turns else 0))
        elif turns:
            turns[-1].add(entry)
    return list(turns)


def _sharing_passages(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A long conversation is given the same passages again and again. One copy is kept."""
    first: dict[Passage, Passage] = {}

    def shared(item: str | Given) -> str | Given:
        if isinstance(item, str):
            return item
        return Given(item.number, first.setdefault(item.passage, item.passage))

    for entry in entries:
        if isinstance(entry, Step):
            yield replace(entry, items=tuple(map(shared, entry.items)))
        else:
            yield entry
