"""The agent's loop: search, then model, tools, model, until there is an answer or a limit."""

import asyncio
import re
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from strongroom_core.agent.budget import BudgetError
from strongroom_core.agent.events import Working
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.concurrency.cancel import Cancelled
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.declining import without_sign
from strongroom_core.library.store.analyser import words
from strongroom_core.models.llm.errors import (
    BrokenReplyError,
    ContextOverflowError,
    NoAnswerError,
    RunawayReplyError,
)
from strongroom_core.models.llm.messages import Message, Reply, Restarted, ToolCall
from strongroom_core.models.llm.tokens import is_large
from strongroom_core.records.conversations.transcript import (
    AssistantMessage,
    Citation,
    StopReason,
    StoredToolCall,
    ToolResult,
    TurnNotice,
    TurnResult,
)
from strongroom_resources import prompt

OVERFLOW_RETRIES = 3
LAST_ROUND = "The turn's budget ran out, so the model had to answer with what it had."
WITHOUT_TOOLS = "The model's reply broke off twice, so it answers without tools from what it has."
UNASKED = TurnNotice(
    "The model made a proposal that your request does not seem to ask for. A document may have "
    "told it to, so read the proposal before you approve it."
)


async def converse(state: RunState) -> TurnResult:
    """Goes round model and tools until the model answers."""
    await run_opening(state)
    await state.note_allowance()
    while (reply := await complete(state)).calls:
        if _repeats_itself(state, reply):
            state.spec = replace(state.spec, offered=())
        else:
            await run_calls(state, reply)
    if _is_no_answer(reply.text, state.turn.question.text) and state.budget.rounds_left:
        state.budget.begin_round()
        again = [Message("assistant", reply.text), Message("user", prompt("full-sentence"))]
        # The tools stay in the request, so that the server need not read the passages again.
        with suppress(NoAnswerError):
            second = await chat(state, with_tools=True, follow_up=again)
            reply = reply if second.calls else second
    stop: StopReason = "cut_short" if reply.finish == "length" else "answered"
    return TurnResult(stop, reply.text, reply.reasoning)


async def run(
    state: RunState,
    job: Callable[[RunState], Awaitable[TurnResult]] = converse,
    *,
    needs_model: bool = True,
) -> TurnResult:
    """Runs a job on one question. Stop, a limit and a known failure are results, not errors."""
    try:
        async with state.budget.deadline(state.stop):
            if not needs_model:
                return await job(state)
            if why := state.model.unavailable():
                return _best_passages(why, await run_opening(state))
            state.emit(Working("Connecting to the model"))
            state.context_tokens = await state.model.context_tokens(state.context.surface)
            state.takes_images = await state.model.takes_images(state.context.surface)
            return await job(state)
    except Cancelled:
        return state.stream.interrupted("cancelled")
    except BudgetError as error:
        return state.stream.interrupted("limit", str(error))
    except StrongroomError as error:
        return state.stream.interrupted("failed", str(error))


async def complete(state: RunState) -> Reply:
    """Returns the model's next reply, trying again after an overflow, a broken or an empty one."""
    is_last = state.budget.begin_round()
    is_forced = is_last and state.budget.rounds > 0
    if is_forced:
        await state.record(TurnNotice(LAST_ROUND))
    with_tools, overflows = not is_last, 0
    while True:
        try:
            return await chat(state, with_tools)
        except ContextOverflowError as error:
            if overflows == OVERFLOW_RETRIES:
                raise
            overflows += 1
            smaller = state.context_tokens * 3 // 4
            state.context_tokens = min(error.limit or smaller, smaller)
        except RunawayReplyError:
            # The client has tried another way already.
            raise
        except (NoAnswerError, BrokenReplyError) as error:
            if is_forced and isinstance(error, NoAnswerError):
                state.stream.take(Restarted())
                raise BudgetError(f"{LAST_ROUND} {error}") from error
            if not with_tools:
                raise
            if isinstance(error, BrokenReplyError):
                await state.record(TurnNotice(WITHOUT_TOOLS))
            # Small models print a call, or only think. Without tools most of them answer.
            with_tools, overflows = False, 0
            state.budget.spend(rounds=1)
            try:
                state.budget.begin_round()
            except BudgetError:
                raise error from None


async def chat(state: RunState, with_tools: bool, follow_up: Sequence[Message] = ()) -> Reply:
    """Sends the turn so far, and shows the reply as it arrives."""
    tools = await to_thread(state.tool_specs) if with_tools else []
    request = await to_thread(state.request, tools, follow_up)
    state.stream.take(Restarted())
    reply = await state.send(request, state.stream.take)
    state.budget.spend(rounds=1)
    state.stream.release()
    return replace(reply, calls=state.with_unique_ids(reply.calls))


def _repeats_itself(state: RunState, reply: Reply) -> bool:
    """Whether a small model makes its recent calls again, as it will until it is stopped."""
    if is_large(state.context_tokens):
        return False
    made = {(call.name, call.arguments) for each in state.turn.replies[-2:] for call in each.calls}
    return made.issuperset((call.name, call.arguments) for call in reply.calls)


def _is_no_answer(text: str, question: str) -> bool:
    """A small model sometimes gives only a passage's number, or the question back."""
    said = words(re.sub(r"\[[\d, ]+\]", "", text))
    return len(said) > 2 and said == words(question) if said else bool(cited_numbers(text))


async def run_opening(state: RunState) -> ToolResult | None:
    if not state.spec.opening:
        return None
    call = state.spec.opening(state.turn.question.text, state.earlier)
    if call.name not in await to_thread(state.allowed_tools):
        return None
    return await run_call(state, call, 1)


async def run_calls(state: RunState, reply: Reply) -> list[ToolResult]:
    """Runs a reply's calls in their order, which is also the order of their passages' numbers."""
    calls = tuple(StoredToolCall(call.id, call.name, call.arguments) for call in reply.calls)
    text, reasoning = without_sign(reply.text), without_sign(reply.reasoning)
    await state.record(AssistantMessage(text, reasoning, calls, state.budget.rounds_left))
    state.stream.take(Restarted())
    results = []
    for call in reply.calls:
        state.emit(Working(call.name.replace("_", " ").capitalize()))
        results.append(await run_call(state, call, len(calls)))
    await to_thread(state.follow_handover, results)
    return results


async def run_call(state: RunState, call: ToolCall, calls_in_round: int) -> ToolResult:
    """Runs and records a call. After Stop, its proposal is either recorded or never made."""
    context = replace(
        state.context.for_call(state.turn.passages),
        context_tokens=state.context_tokens,
        is_asked_for=state.is_asked_for(call.name),
        ask=state.send,
    )
    tokens = await to_thread(state.result_tokens, calls_in_round)
    running = asyncio.ensure_future(
        state.toolbox.run(call, state.spec.tools, context, state.registry, tokens)
    )
    try:
        result = await asyncio.shield(running)
    except asyncio.CancelledError:
        context.stop.cancel()
        if context.is_proposing:
            await state.record(await running)
        running.cancel()
        await asyncio.wait([running])
        raise
    await state.record(result)
    if result.proposal and not context.is_asked_for and UNASKED not in state.turn.notices:
        await state.record(UNASKED)
    # The model was told too, but it may not pass that on.
    if result.gaps and TurnNotice(result.gaps) not in state.turn.notices:
        await state.record(TurnNotice(result.gaps))
    return result


def _best_passages(why_no_model: str, opening: ToolResult | None) -> TurnResult:
    """Returns the opening search as the answer, for when there is no model."""
    if opening is None:
        return TurnResult("no_model", why_no_model)
    if opening.failed:
        return TurnResult("no_model", f"{why_no_model}\n\nThe search failed. {opening.text}")
    passages = opening.passages
    answer = f"{why_no_model}\n\n" + ("The best passages:" if passages else "No passage matches.")
    citations = []
    for item in passages:
        marker = f"[{item.number}]"
        citations.append(Citation(item.number, len(answer) + 1, len(answer) + 1 + len(marker)))
        answer += f" {marker}"
    return TurnResult("no_model", answer, citations=tuple(citations))
