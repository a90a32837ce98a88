"""Asks for a second opinion as a part of a turn, which pays for it and traces it."""

from asyncio import to_thread
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from strongroom_core.agent.run_state import RunState
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.models.llm.errors import ModelError
from strongroom_core.models.llm.messages import Reply, Request
from strongroom_core.records.conversations.transcript import TurnNotice
from strongroom_core.verification.second_opinion import Review, SecondOpinion


async def review_in_turn(
    state: RunState,
    second_opinion: Callable[[], SecondOpinion],
    text: str,
    claims: Sequence[Claim],
    sources: Mapping[int, Passage],
    *,
    question: str = "",
    purpose: Literal["answer", "action"] = "answer",
    on_reply: Callable[[Reply], object] = lambda reply: None,
) -> Review:
    """Returns the review. Its notice is for `give_notice`, once its verdicts are safe."""

    async def observe(request: Request, outcome: Reply | ModelError) -> None:
        if isinstance(outcome, Reply):
            on_reply(outcome)
            state.budget.spend(tokens=outcome.input_tokens + outcome.output_tokens)
            await state.record_trace(request, outcome)
        else:
            state.budget.spend(tokens=outcome.tokens)
            await state.record_trace(request, str(outcome))

    template = Request(
        (),
        surface=state.context.surface,
        purpose=purpose,
        session=state.turn.session,
        prefer_fallback=state.fell_back,
        token_budget=state.budget.tokens_left,
    )
    reviewer = await to_thread(second_opinion)
    return await reviewer.review(
        text, claims, sources, template, question=question, observe=observe
    )


async def give_notice(state: RunState, text: str) -> None:
    """Records a notice, unless it is empty or the turn has it already."""
    if text and TurnNotice(text) not in state.turn.notices:
        await state.record(TurnNotice(text))
