"""Makes the model calls of long jobs: each has a timeout, and a cut reply gets a second try."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from strongroom_core.base.config.config import Config
from strongroom_core.base.events import Surface
from strongroom_core.models.llm.errors import (
    ContextOverflowError,
    ModelError,
    ModelUnavailableError,
    NoAnswerError,
    NoModelError,
    QuotaError,
    ReplyLimitError,
)
from strongroom_core.models.llm.messages import Message, ModelRole, Reply, Request
from strongroom_core.models.llm.tokens import estimate_tokens

if TYPE_CHECKING:
    from strongroom_core.models.llm.client import ModelClient

# What a server's chat template adds round the messages.
FRAME_TOKENS = 80

Send = Callable[[Request], Awaitable[Reply]]


class CallTimeoutError(ModelUnavailableError):
    """The call used its time. The cause may be the server, or this one document."""


class ModelCalls:
    def __init__(self, client: ModelClient, config: Config, send: Send | None = None) -> None:
        self.client = client
        self._config = config
        self._send = send or client.chat
        self._begun = self._under_way = 0
        self._one_at_a_time: asyncio.Lock | None = None

    def through(self, send: Send) -> ModelCalls:
        """Returns calls that `send` makes, such as a turn that charges them to its budget."""
        return ModelCalls(self.client, self._config, send)

    async def at_once(self) -> int:
        """How many calls a job may have under way."""
        return await asyncio.to_thread(lambda: self._config.current.work.parallel_documents)

    async def context_tokens(self, surface: Surface, role: ModelRole = "main") -> int:
        async with self._timeout():
            return await self.client.context_tokens(surface, role)

    async def chat(self, request: Request) -> Reply:
        """Makes a call. If it fails beside others, it and those that follow go one at a time.

        A server with one slot keeps the other calls waiting, until they time out.
        """
        is_first, self._begun = not self._under_way, self._begun + 1
        number, self._under_way = self._begun, self._under_way + 1
        try:
            if not self._one_at_a_time:
                try:
                    async with self._timeout():
                        return await self._send(request)
                except ModelUnavailableError:
                    if is_first and number == self._begun:
                        raise
            self._one_at_a_time = self._one_at_a_time or asyncio.Lock()
            async with self._one_at_a_time, self._timeout():
                return await self._send(request)
        finally:
            self._under_way -= 1
            if not self._under_way:
                self._one_at_a_time = None

    async def chat_to_the_end(
        self,
        request: Request,
        context_tokens: int,
        *,
        is_usable: Callable[[str], bool],
        is_enough: Callable[[str], bool] = lambda text: False,
    ) -> tuple[Reply, int]:
        """Asks again after an empty or cut reply. Returns the reply, and the tokens of both tries.

        A cut reply that `is_enough` needs no second try. One that `is_usable` will do after it.
        """
        tokens, best, cause = 0, None, ""
        for attempt in (request, with_larger_limit(request, context_tokens)):
            try:
                reply = await self.chat(attempt)
            except ModelError as error:
                tokens, cause = tokens + error.tokens, str(error)
                can_fall_back = best and isinstance(error, ReplyLimitError)
                if isinstance(error, NoAnswerError) or can_fall_back:
                    continue
                error.tokens = tokens
                raise
            tokens += reply.input_tokens + reply.output_tokens
            if reply.finish == "stop" or is_enough(reply.text):
                return reply, tokens
            cause = why_cut(reply, attempt)
            if is_usable(reply.text):
                best = reply
        if best is None:
            unanswered = NoAnswerError(cause)
            unanswered.tokens = tokens
            raise unanswered
        return best, tokens

    async def fails_for_all(
        self,
        error: ModelError,
        surface: Surface,
        role: ModelRole,
        purpose: Literal["answer", "action"] = "action",
    ) -> bool:
        """Whether any other request would fail too. If the error does not tell, one is tried."""
        if isinstance(error, NoModelError | QuotaError):
            return True
        if isinstance(error, ContextOverflowError | NoAnswerError):
            return False
        probe = Request([Message("user", "Say OK.")], (), surface, purpose, role, max_tokens=8)
        try:
            await self.chat(probe)
        except ModelError as probe_error:
            return not isinstance(probe_error, NoAnswerError)
        return False

    @asynccontextmanager
    async def _timeout(self) -> AsyncIterator[None]:
        seconds = await asyncio.to_thread(lambda: self._config.current.work.max_call_seconds)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise CallTimeoutError(
                f"The model did not finish a reply in {seconds:g} s. If it is only slow, raise "
                "work.max_call_seconds."
            ) from None


def with_larger_limit(request: Request, context_tokens: int) -> Request:
    """Doubles the reply's limit, as far as the context has room."""
    limit = request.max_tokens or 0
    used = FRAME_TOKENS + sum(estimate_tokens(message.text) for message in request.messages)
    return replace(request, max_tokens=max(limit, min(2 * limit, context_tokens - used)))


def why_cut(reply: Reply, request: Request) -> str:
    return (
        f"{reply.model} was cut short at its limit of {request.max_tokens:,} tokens. Use a "
        "larger context window (model.context_tokens), ask for less, or use another model."
    )
