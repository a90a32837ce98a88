"""A finding: one sentence of the model's, with the citation and the verdict that code gave it."""

import re
from asyncio import to_thread
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from strongroom_core.agent.research.journal import Outcome, ResearchJournal, call_key
from strongroom_core.agent.research.plan import Plan
from strongroom_core.agent.research.replies import Statement
from strongroom_core.agent.reviewing import give_notice, review_in_turn
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.declining import SignedAnswer, is_narration
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.models.llm.messages import Reply
from strongroom_core.verification.verifier import Verifier
from strongroom_core.verification.words import REFERS_BACK, terms

# Of the passages that a sentence does not cite, it is held against this many.
_MOST_UNCITED = 6
_POINTS_BACK = re.compile(r"(?:these|those|such|that|this (?:is|was))\b", re.I)
# Four figures with no word between them.
_CELLS = re.compile(r"(?<![\w.,])(?:\d(?:[.,]?\d)*+[ $€£%()—]++){3}\d")


@dataclass(frozen=True)
class Finding:
    """`numbers` are the passages that it cites. Its claim has no place in a text yet."""

    text: str
    numbers: tuple[int, ...]
    claim: Claim

    @property
    def stands(self) -> bool:
        """Whether no check doubts it, so that it may be built on."""
        return not self.claim.is_doubted

    @property
    def cited(self) -> str:
        """The sentence with its citations before its full stop."""
        words = self.text.removesuffix(".")
        return f"{words} {''.join(f'[{n}]' for n in self.numbers)}{self.text[len(words) :] or '.'}"

    def judged(self, claim: Claim) -> "Finding":
        """Takes a verdict. Support moves the citation to the passage that gives it."""
        is_moved = claim.verdict == "supported" and claim.numbers
        numbers = tuple(claim.numbers) if is_moved else self.numbers
        return Finding(self.text, numbers, replace(claim, start=0, end=0, is_matched=False))


class Markdown:
    """A text that is put together line by line, with a claim for each finding in it."""

    def __init__(self) -> None:
        self.text = ""
        self.claims: list[Claim] = []

    def block(self, words: str = "") -> None:
        self.text += f"\n\n{words}" if self.text else words

    def items(self, lines: Iterable[str | Finding]) -> None:
        for number, line in enumerate(lines):
            self.text += "\n" if number else "\n\n"
            if isinstance(line, str):
                self.text += f"- {line}"
            else:
                self._add(line, "- ")

    def paragraph(self, findings: Sequence[Finding]) -> None:
        for number, finding in enumerate(findings):
            self.text += " " if number else "\n\n"
            self._add(finding, "")

    def _add(self, finding: Finding, mark: str) -> None:
        start = len(self.text)
        self.text += mark + finding.cited
        self.claims.append(replace(finding.claim, start=start, end=len(self.text)))


def checked(
    verifier: Verifier,
    statements: Iterable[Statement],
    shown: Sequence[Sequence[int]],
    sources: Mapping[int, Passage],
    question: str,
) -> Iterator[Finding]:
    """Checks each statement. `shown` holds the passages behind each number that it may cite."""
    numbers = list(dict.fromkeys(number for each in shown for number in each))
    previous: Finding | None = None
    for before, statement in pairwise([Statement(""), *statements]):
        text = statement.text
        follows = previous and previous.stands and before.cites == statement.cites
        # What "these increases" or "it" stands for must be in the report too.
        is_orphan = _POINTS_BACK.match(text) or (previous and REFERS_BACK.match(text))
        if (
            (is_orphan and not follows)
            or _CELLS.search(text)
            or not states_something(text, question)
        ):
            previous = None
            continue
        words = terms(text)
        closest = sorted(numbers, key=lambda n: -len(words & terms(sources[n].text)))
        cites = [n for cite in statement.cites if 0 < cite <= len(shown) for n in shown[cite - 1]]
        cites = list(dict.fromkeys(cites)) or closest[:1]
        given = {number: sources[number] for number in [*cites, *closest[:_MOST_UNCITED]]}
        for sentence in claims_in(text):
            claim = verifier.check_sentence(
                replace(sentence, cites=cites), given, question=question
            )
            previous = Finding(sentence.text, tuple(cites), claim).judged(claim)
            yield previous


def states_something(text: str, question: str) -> bool:
    """Whether it is more than talk about the passages."""
    return not (is_narration(text) or SignedAnswer.read(text, question).is_declined)


async def with_second_opinion(
    state: RunState, services: Services, plan: Plan, findings: Sequence[Finding], question: str
) -> list[Finding]:
    """Has the site's model settle what the local checks left open, in one journalled call."""
    unsettled = [each for each in findings if each.claim.is_open]
    settings = await to_thread(lambda: services.config.current)
    if not (unsettled and settings.verification.second_opinion):
        return list(findings)
    listed, journal = Markdown(), ResearchJournal(services)
    listed.items(unsettled)
    key = call_key("second opinion", question, listed.text)
    if not (outcome := await to_thread(journal.outcome, plan, key)):
        replies: list[Reply] = []
        claims, notice = await review_in_turn(
            state,
            services.second_opinion,
            listed.text,
            listed.claims,
            {n: state.turn.passages[n] for each in unsettled for n in each.numbers},
            question=question,
            purpose="action",
            on_reply=replies.append,
        )
        state.budget.spend(rounds=len(replies))
        # The exam is a reply too, so a review can be paid for and still have failed.
        outcome = Outcome(claims=tuple(claims), problem=notice)
        if replies:
            await to_thread(journal.keep, plan, key, outcome)
    await give_notice(state, outcome.problem)
    settled = dict(zip(unsettled, outcome.claims, strict=True))
    return [each.judged(settled[each]) if each in settled else each for each in findings]
