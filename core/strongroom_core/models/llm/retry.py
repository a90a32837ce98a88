"""Decides when a chat request is sent again. Each kind of retry wraps the next:

1. `retry_runaway`: the reply looped or only copied the prompt, so ask once in another way.
2. `retry_with_reasoning_budget`: reasoning used up the reply limit, so allow more, then none.
3. `retry_on_fallback`: the model stays busy or broken, so ask the fallback model.
4. `_retry_with_backoff`: the server is busy or restarting, so wait.
5. `_retry_broken_reply`: the reply broke off before any answer, so ask once more.
6. `ChatCall._retry_reworded`: the server refused a parameter, the path or the reply limit.

A prompt that is too long and an empty answer are raised, since only the caller can change them.
Embeddings requests are retried in `embedding/endpoint.py`.
"""

import logging
import sys
from asyncio import sleep
from collections.abc import Awaitable, Callable
from dataclasses import replace

from strongroom_core.models.llm.chat_call import REASONING_BUDGETS, CallOutcome, ChatCall
from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.errors import LoopingReplyError, RunawayReplyError
from strongroom_core.models.llm.messages import Delta, EmitDelta, ModelNotice, Request, Restarted

_log = logging.getLogger(__name__)
MAX_WAIT_SECONDS = 60
# One more try covers a server that is restarting; more would keep the user waiting. Windows has
# made its own further tries by the time that it reports a refusal.
RETRIES_WHEN_REFUSED = 0 if sys.platform == "win32" else 1
# The model starts its reasoning afresh, so a little more room would be used up too.
_WORTHWHILE_GROWTH = 1.25
# A model loops most when it always takes its likeliest word. More than this would cost accuracy.
_LOOSER_TEMPERATURE = 0.6
_PRESENCE_PENALTY = 0.5
_DO_NOT_LOOP = "Say each thing once, and stop as soon as you have answered."
_DO_NOT_COPY = (
    "Do not copy out the text above, and do not add to it. Reply to the request in a few "
    "sentences of your own, and then stop."
)

Send = Callable[[ChatCall, Request], Awaitable[CallOutcome]]


async def retry_runaway(
    send: Send, call: ChatCall, request: Request, emit: EmitDelta
) -> CallOutcome:
    """Sends a request, and once more in another way if its reply had to be stopped."""
    try:
        return await retry_with_reasoning_budget(send, call, request, emit)
    except RunawayReplyError as error:
        emit(Restarted())
        first = error
    budget = None if request.token_budget is None else request.token_budget - call.tokens_spent
    if budget is not None and budget <= 0:
        raise type(first)(f"{first}, and the turn has no tokens left for another try.")
    emit(ModelNotice(f"{first}, so it was stopped and asked again in another way."))
    is_loop = isinstance(first, LoopingReplyError)
    # In the last message, since some templates refuse a user's message after a tool's.
    *earlier, last = request.messages
    last = replace(last, text=f"{last.text}\n\n{_DO_NOT_LOOP if is_loop else _DO_NOT_COPY}")
    request = replace(request, messages=[*earlier, last], token_budget=budget)
    temperature = max(call.settings.temperature, _LOOSER_TEMPERATURE)
    call = replace(
        call,
        settings=call.settings.model_copy(update={"temperature": temperature}),
        # JSON must repeat its keys, and the words that it quotes.
        presence_penalty=_PRESENCE_PENALTY if is_loop and not request.json_schema else 0,
    )
    try:
        return await retry_with_reasoning_budget(send, call, request, emit)
    except RunawayReplyError as error:
        emit(Restarted())
        advice = "Ask for less at once, or choose another model."
        raise type(error)(f"{error}, even when asked in another way. {advice}") from error


async def retry_with_reasoning_budget(
    send: Send, call: ChatCall, request: Request, emit: EmitDelta
) -> CallOutcome:
    """Sends a request, then again with each larger limit that it needs and may have.

    If there is still no text and the effort is `auto`, it asks once more for no reasoning. The
    outcome may hold no text even then.
    """
    effort = call.settings.reasoning_effort
    if effort not in ("auto", "off"):
        call = replace(call, reasoning_budget=REASONING_BUDGETS[0])
    outcome = await send(call, request)
    for budget in REASONING_BUDGETS:
        if not _is_crowded_out(outcome, request):
            return outcome
        # The server's count of the prompt is below the estimate, which frees some of the context.
        counted = outcome.reply.input_tokens if outcome.counted else 0
        call = replace(call, reasoning_budget=budget, prompt_tokens=counted)
        again = _next_request(request, call, outcome)
        larger = await call.reply_limit(again, outcome.reply.model)
        if larger.tokens > outcome.limit.tokens * _WORTHWHILE_GROWTH:
            emit(Restarted())
            notice = f"{outcome.reply.model} ran out of room. Asking again with more."
            emit(ModelNotice(notice, passing=True))
            outcome = await send(call, again)
    again = _next_request(request, call, outcome)
    is_affordable = again.token_budget is None or again.token_budget > 0
    if outcome.is_blank_at_limit and effort == "auto" and is_affordable:
        emit(Restarted())
        settings = call.settings.model_copy(update={"reasoning_effort": "off"})
        outcome = await send(replace(call, settings=settings), again)
        if not outcome.is_blank_at_limit:
            cause = f"{outcome.reply.model} ran out of room while reasoning"
            effect = "so it was asked to answer with as little reasoning as it can"
            emit(ModelNotice(f"{cause}, {effect}."))
    return outcome


def _is_crowded_out(outcome: CallOutcome, request: Request) -> bool:
    """Whether the reply was cut before its visible part had the room that was asked for."""
    if outcome.is_blank_at_limit:
        return True
    # The room that a prompt leaves in the window was only estimated, and too low if anything.
    may_have_room = outcome.reasoning_tokens or outcome.limit.cause == "window"
    if outcome.reply.finish != "length" or not may_have_room:
        return False
    return outcome.reply.output_tokens - outcome.reasoning_tokens < (request.max_tokens or 0)


def _next_request(request: Request, call: ChatCall, last: CallOutcome) -> Request:
    """The request for the same model, with the budget that is left once its prompt is paid."""
    budget = request.token_budget
    if budget is not None:
        budget -= call.tokens_spent + last.reply.input_tokens
    return replace(request, token_budget=budget, prefer_fallback=last.reply.fell_back)


async def retry_on_fallback(
    call: ChatCall, request: Request, model: str, emit: EmitDelta
) -> CallOutcome:
    fallback = call.settings.fallback
    # A model that cannot see may be given the words alone, and describe a picture all the same.
    if fallback in ("", model) or request.pictures:
        return await _retry_with_backoff(call, request, model, emit)
    if request.prefer_fallback:
        return _fell_back(await _retry_with_backoff(call, request, fallback, emit))
    try:
        return await _retry_with_backoff(call, request, model, emit)
    except ServerFailure as failure:
        if failure.kind not in ("busy", "broken") and not failure.is_intermittent:
            raise
        first = failure
    main = model or call.server.only_model or "The main model"
    emit(ModelNotice(f"{main} is unavailable, so this answer falls back to {fallback}."))
    needs_restart = first.kind != "busy"

    def replacing(delta: Delta) -> None:
        """Leaves a broken answer in view until there is something to put in its place."""
        nonlocal needs_restart
        if needs_restart and not isinstance(delta, ModelNotice):
            needs_restart = False
            emit(Restarted())
        emit(delta)

    try:
        return _fell_back(await _retry_with_backoff(call, request, fallback, replacing))
    except ServerFailure as second:
        message = f"{first.message} The fallback, {fallback}, failed too: {second.message}"
        deciding = second if second.kind in ("quota", "overflow", "loop", "copy") else first
        raise replace(deciding, message=message) from second


def _fell_back(outcome: CallOutcome) -> CallOutcome:
    return replace(outcome, reply=replace(outcome.reply, fell_back=True))


async def _retry_with_backoff(
    call: ChatCall, request: Request, model: str, emit: EmitDelta
) -> CallOutcome:
    retries_made = 0
    while True:
        try:
            return await _retry_broken_reply(call, request, model, emit)
        except ServerFailure as failure:
            wait = _wait_before_retry(failure, retries_made, call)
        # Short waits in a row need only one notice.
        if not retries_made or wait >= 10:
            notice = f"{call.server.host} is not ready. Trying again in {wait:g} s."
            emit(ModelNotice(notice, passing=True))
        _log.debug("Retry %d in %g s", retries_made + 1, wait)
        await sleep(wait)
        retries_made += 1


def _wait_before_retry(failure: ServerFailure, retries_made: int, call: ChatCall) -> float:
    """Returns the seconds to wait, or raises the failure if it is not worth a retry."""
    retries = call.settings.retries
    allowed = {"busy": retries, "refused": min(retries, RETRIES_WHEN_REFUSED)}
    if failure.wait and failure.wait > MAX_WAIT_SECONDS:
        failure.message += f" It asks for a wait of {_duration(failure.wait)}."
        raise failure
    if retries_made >= allowed.get(failure.kind, 0):
        raise failure
    if failure.wait is not None:
        return round(failure.wait, 3)
    return min(call.settings.retry_seconds * 2.0**retries_made, MAX_WAIT_SECONDS)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"


async def _retry_broken_reply(
    call: ChatCall, request: Request, model: str, emit: EmitDelta
) -> CallOutcome:
    spent_before = call.tokens_spent
    try:
        return await call.attempt(request, model, emit)
    except ServerFailure as failure:
        budget = request.token_budget
        if budget is not None:
            budget -= call.tokens_spent - spent_before
        if not failure.is_intermittent or (budget is not None and budget <= 0):
            raise
    emit(Restarted())
    emit(ModelNotice("The reply broke off. Asking again.", passing=True))
    return await call.attempt(replace(request, token_budget=budget), model, emit)
