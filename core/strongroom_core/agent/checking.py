"""Checks a stored answer within its turn's limits, and has it corrected once if it is wrong."""

import asyncio
from asyncio import to_thread
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from strongroom_core.agent import citations
from strongroom_core.agent.budget import BudgetError
from strongroom_core.agent.correction import NOT_CORRECTED, corrected_sentences, rewrite
from strongroom_core.agent.events import Answered, Working
from strongroom_core.agent.reviewing import give_notice, review_in_turn
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.concurrency.cancel import Cancelled, CancelToken
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.declining import SignedAnswer, without_sign
from strongroom_core.records.conversations.transcript import TurnNotice, TurnResult
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.verification.second_opinion import SecondOpinion
from strongroom_core.verification.verifier import Verifier
from strongroom_core.work.workspace.verdicts import version_caveat, with_caveats

# After Stop, the local checks have this long to hand over what they have.
HANDOVER_SECONDS = 3
_REFUTED = ("contradicted", "code")


@dataclass
class Answer:
    """An answer with the verdicts that it has so far, in a copy of its turn.

    `caveats` say why a passage from an earlier turn can no longer support anything.
    """

    turn: Turn
    signed: SignedAnswer
    caveats: dict[int, str] = field(default_factory=dict)

    @classmethod
    def read(cls, ending: TurnResult, turn: Turn) -> "Answer":
        """Takes the sign of declining out of what the model wrote, and checks its markers."""
        signed = SignedAnswer.read(ending.answer, turn.question.text)
        turn = turn.copy()
        turn.ending = replace(
            ending,
            answer=signed.text,
            reasoning=without_sign(ending.reasoning),
            citations=citations.cited(signed.text, turn.passages),
            declined=(ending.declined or signed.is_declined) and ending.stop == "answered",
        )
        return cls(turn, signed)

    @property
    def is_contradicted(self) -> bool:
        return any(claim.verdict == "contradicted" for claim in self.turn.claims)

    def take(self, claims: Sequence[Claim]) -> None:
        """Keeps these verdicts, less those on sentences that only decline."""
        ending = self.turn.ending
        kept = with_caveats(filter(self._states_something, claims), self.caveats)
        own = tuple(cited for cited in ending.citations if not cited.matched)
        self.turn.ending = replace(
            ending,
            claims=kept,
            citations=own + citations.matched(kept),
            declined=ending.declined and not kept,
        )

    def _states_something(self, claim: Claim) -> bool:
        if claim.start in self.signed.declining_by_sign:
            # A small model also puts the sign after a sentence that answers.
            return claim.verdict == "supported" or (claim.verdict, claim.method) == _REFUTED
        return claim.start not in self.signed.declining


@dataclass(frozen=True)
class AnswerChecker:
    _verifier: Callable[[], Verifier]
    _second_opinion: Callable[[], SecondOpinion]
    _report_bug: Callable[[BaseException], str]

    async def check(self, state: RunState, answer: Answer) -> None:
        """Stores the turn's answer again with its verdicts. Whatever goes wrong, it stays."""
        why, turn = "", state.turn.copy()
        try:
            state.emit(Answered(turn, await to_thread(lambda: turn.claims)))
            state.emit(Working("Checking the answer"))
            async with state.budget.deadline(state.stop):
                await self._check(state, answer)
        except Cancelled:
            why = "Checking was stopped."
        except BudgetError as error:
            why = f"Checking was not finished. {error}"
        except StrongroomError as error:
            why = f"Checking failed. {error}"
        except Exception as error:
            why = f"Checking failed. {await to_thread(self._report_bug, error)}"
        finally:
            answer.take(answer.turn.claims)
            await _store(state, answer)
        if why:
            await state.record(TurnNotice(why))

    async def _check(self, state: RunState, answer: Answer) -> None:
        await self._check_locally(state, answer)
        await _store(state, answer)
        # An answer that is about to be replaced needs no second opinion.
        is_plainly_wrong = answer.is_contradicted
        if not is_plainly_wrong:
            await self._ask_second_opinion(state, answer)
        if answer.is_contradicted and not await self._correct(state, answer) and is_plainly_wrong:
            await self._ask_second_opinion(state, answer)

    async def _check_locally(self, state: RunState, answer: Answer) -> None:
        turn, stop = answer.turn, CancelToken()

        def check() -> list[Claim]:
            answer.caveats = _caveats(state, turn)
            return self._verifier().check(
                turn.ending.answer,
                turn.sources,
                question=turn.question.text,
                reports=turn.reports,
                stop=stop,
            )

        running = asyncio.ensure_future(to_thread(check))
        try:
            await asyncio.shield(running)
        finally:
            stop.cancel()
            await asyncio.wait([running], timeout=HANDOVER_SECONDS)
            if running.done() and not running.exception():
                answer.take(running.result())

    async def _ask_second_opinion(self, state: RunState, answer: Answer) -> None:
        turn = answer.turn
        claims, notice = await review_in_turn(
            state,
            self._second_opinion,
            turn.ending.answer,
            turn.claims,
            turn.sources,
            question=turn.question.text,
        )
        answer.take(claims)
        await give_notice(state, notice)

    async def _correct(self, state: RunState, answer: Answer) -> bool:
        """Asks for the answer again, and puts the new one in its place if that is better."""
        await _store(state, answer)
        state.emit(Working("Correcting the answer"))
        try:
            second = await to_thread(Answer.read, await rewrite(state), state.turn)
        except StrongroomError as error:
            await state.record(TurnNotice(f"{NOT_CORRECTED} {error}"))
            return False
        await self._check_locally(state, second)
        await self._ask_second_opinion(state, second)
        if not (corrected := corrected_sentences(answer.turn, second.turn)):
            await state.record(TurnNotice(f"{NOT_CORRECTED} Its second answer was no better."))
            return False
        answer.signed, answer.caveats = second.signed, second.caveats
        answer.turn.ending = replace(second.turn.ending, corrected=corrected)
        return True


def _caveats(state: RunState, turn: Turn) -> dict[int, str]:
    given = {item.number for step in turn.steps for item in step.passages}
    return {
        number: version_caveat(
            passage.digest, state.context.view.library().digest_if_known(passage.path)
        )
        for number, passage in turn.sources.items()
        if number not in given
    }


async def _store(state: RunState, answer: Answer) -> None:
    ending = replace(answer.turn.ending, rounds=state.budget.rounds, tokens=state.budget.tokens)
    if ending != state.turn.ending:
        await state.record(ending)
