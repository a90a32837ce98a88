"""The client through which every request to the chat model goes."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal

from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import RefusedError
from strongroom_core.base.events import Surface
from strongroom_core.base.network import Network
from strongroom_core.base.network.routes import is_encrypted
from strongroom_core.models.llm.chat_call import CallOutcome, ChatCall
from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.connection_test import Check, run_checks
from strongroom_core.models.llm.errors import (
    ModelError,
    NoAnswerError,
    NoModelError,
    ReplyLimitError,
)
from strongroom_core.models.llm.messages import EmitDelta, ModelRole, Reply, Request
from strongroom_core.models.llm.retry import retry_on_fallback, retry_runaway
from strongroom_core.models.llm.server import ASSUMED_CONTEXT_TOKENS, Server
from strongroom_core.records.usage.allowance import Allowance
from strongroom_core.records.usage.ledger import Usage


@dataclass(frozen=True)
class EndpointStatus:
    host: str
    state: Literal["none", "off", "untried", "connected", "failed"]
    encrypted: bool


class ModelClient:
    """Calls the chat model, with retries, metering and the allowance.

    `further_checks` adds to Test connection the checks that belong to the model's users.
    """

    def __init__(
        self,
        config: Config,
        network: Network,
        usage: Usage,
        allowance: Allowance,
        further_checks: Callable[[Surface], Awaitable[list[Check]]],
    ) -> None:
        self._further_checks = further_checks
        self._config = config
        self._network = network
        self._usage = usage
        self._allowance = allowance
        self._server = Server("")

    def unavailable(self) -> str | None:
        """Why no request can be made, or None."""
        settings = self._config.current
        if not settings.ai.enabled:
            return f"AI is off, so no model is asked. {self._config.problem or ''}".strip()
        if not settings.model.endpoint:
            return (
                "No model is connected. Enter your site's endpoint in Settings, or run "
                "`strongroom config set model.endpoint URL`."
            )
        return None

    @property
    def status(self) -> EndpointStatus:
        """How the last call went. Makes no request."""
        settings = self._config.current
        server = self._server_at(settings.model.endpoint)
        encrypted = is_encrypted(server.address)
        if not settings.ai.enabled:
            return EndpointStatus(server.host, "off", encrypted)
        return EndpointStatus(server.host, server.state if server.address else "none", encrypted)

    def model_name(self, surface: Surface, role: ModelRole = "main") -> str:
        """Empty if the settings name none and the server has not been asked yet."""
        server = self._server_at(self._config.current.model.endpoint)
        return self._configured_model(surface, role) or server.only_model

    async def chat(self, request: Request, emit: EmitDelta | None = None) -> Reply:
        """Returns the reply, or raises ModelError or RefusedError. Cancel the task to stop it."""
        call = await asyncio.to_thread(self._new_call)
        emit = emit or (lambda _: None)

        async def send(call: ChatCall, request: Request) -> CallOutcome:
            model = await asyncio.to_thread(self._permitted_model, request)
            try:
                return await retry_on_fallback(call, request, model, emit)
            except ServerFailure as failure:
                raise failure.as_error() from failure

        try:
            reply = _answer_in(await retry_runaway(send, call, request, emit), request)
        except ModelError as error:
            error.tokens = call.tokens_spent
            raise
        return replace(
            reply,
            input_tokens=sum(attempt.input_tokens for attempt in call.metered),
            output_tokens=sum(attempt.output_tokens for attempt in call.metered),
        )

    async def model_for(self, request: Request) -> str:
        """The model that a request would go to first. Raises as `chat` does."""
        call = await asyncio.to_thread(self._new_call)
        model = await asyncio.to_thread(self._permitted_model, request)
        if request.prefer_fallback and call.settings.fallback:
            return call.settings.fallback
        try:
            return model or await call.probe.only_model()
        except ServerFailure as failure:
            raise failure.as_error() from failure

    async def context_tokens(self, surface: Surface, role: ModelRole = "main") -> int:
        """The model's context size. Never fails: a call that follows reports whatever is wrong."""
        try:
            call = await asyncio.to_thread(self._new_call)
            request = Request((), surface=surface, role=role)
            model = await asyncio.to_thread(self._permitted_model, request)
            context_size = await call.context_size(model or await call.probe.only_model())
        except (NoModelError, RefusedError, ServerFailure):
            context_size = self._config.current.model.context_tokens
        return context_size or ASSUMED_CONTEXT_TOKENS

    async def takes_images(self, surface: Surface) -> bool:
        """Whether the model can be shown a picture. Never fails."""
        try:
            call = await asyncio.to_thread(self._new_call)
            if call.settings.images != "auto":
                return call.settings.images == "on"
            model = await asyncio.to_thread(self._permitted_model, Request((), surface=surface))
        except (NoModelError, RefusedError):
            return False
        # A server that named no model to `context_tokens` is not waited for again.
        model = model or call.server.only_model
        return bool(model) and (await call.probe.capabilities(model)).takes_images

    async def list_models(self) -> list[str]:
        call = await asyncio.to_thread(self._new_call)
        try:
            return await call.probe.chat_models()
        except ServerFailure as failure:
            raise failure.as_error() from failure

    async def test_connection(self, surface: Surface = "window") -> list[Check]:
        """Checks the connection, forgetting what was learnt in case the server has been mended."""
        self._server = Server("")
        request = Request((), surface=surface)
        try:
            call = await asyncio.to_thread(self._new_call)
            await asyncio.to_thread(self._permitted_model, request)
        except (NoModelError, RefusedError) as error:
            return [Check("Server", False, str(error))]
        checks = await run_checks(call, request, self._configured_model(surface, "main"))
        if any(check.name == "Model" and check.ok is not False for check in checks):
            checks += await self._further_checks(surface)
        return checks

    def _new_call(self) -> ChatCall:
        if why := self.unavailable():
            raise NoModelError(why)
        settings = self._config.current.model
        server = self._server_at(settings.endpoint)
        return ChatCall(
            server, settings, self._network.keys.get(server.address), self._network, self._usage
        )

    def _server_at(self, address: str) -> Server:
        server = self._server
        if server.address != address:
            server = self._server = Server(address)
        return server

    def _configured_model(self, surface: Surface, role: ModelRole) -> str:
        settings = self._config.current.model
        for_surface: str = getattr(settings, f"for_{surface}")
        return (settings.gate if role == "gate" else "") or for_surface or settings.name

    def _permitted_model(self, request: Request) -> str:
        allowance = self._allowance.status(request.surface)
        if not (allowance.may_act if request.purpose == "action" else allowance.may_answer):
            raise RefusedError(allowance.reason)
        return allowance.model or self._configured_model(request.surface, request.role)


def _answer_in(outcome: CallOutcome, request: Request) -> Reply:
    """Returns the reply, or raises if it has neither text nor a call that can be run."""
    if outcome.is_blank_at_limit:
        raise _limit_error(outcome)
    reply = outcome.reply
    calls = reply.calls if request.tools else ()
    if reply.text or calls:
        return replace(reply, calls=calls)
    if reply.calls:
        raise NoAnswerError(f"{reply.model} tried to call a tool instead of answering.")
    did = "thought, but gave no answer" if reply.reasoning else "gave an empty answer"
    raise NoAnswerError(f"{reply.model} {did}. Ask again, or check the server's log.")


def _limit_error(outcome: CallOutcome) -> ReplyLimitError:
    """Says why a reply has no text at its limit, and what to do about it."""
    model, spent = outcome.reply.model, outcome.reasoning_tokens
    if spent:
        cause = f"{model} used up its reply limit on about {spent:,} tokens of reasoning"
    else:
        cause = f"{model} used up its reply limit, on hidden reasoning or an unfinished tool call,"
    advice = {
        "window": "Its context window has no more room: raise it on the server, and in "
        "model.context_tokens if that is set.",
        "budget": "The turn has no more tokens: raise agent.max_tokens.",
        "model": f"It writes at most {outcome.limit.tokens:,} tokens: choose another model.",
        "request": "Check the server's own limits on context and output, or choose another model.",
    }[outcome.limit.cause]
    return ReplyLimitError(
        f"{cause} and gave no answer. {advice} If the server obeys it, a lower "
        "model.reasoning_effort makes the model reason less."
    )
