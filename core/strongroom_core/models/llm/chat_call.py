"""One attempt at a request: sent, reworded until the server accepts it, read and metered."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from strongroom_core.base.config.declared.model import ModelSettings
from strongroom_core.base.network import Network
from strongroom_core.base.network.logins import CLIENT_CERT_ADVICE
from strongroom_core.base.network.routes import is_encrypted
from strongroom_core.base.secrets.api_keys import Key
from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.dialect import Dialect
from strongroom_core.models.llm.endpoint import Endpoint
from strongroom_core.models.llm.json_access import count_at
from strongroom_core.models.llm.messages import EmitDelta, ModelNotice, Reply, Request, Restarted
from strongroom_core.models.llm.runaway import RunawayGuard
from strongroom_core.models.llm.server import (
    ASSUMED_CONTEXT_TOKENS,
    Server,
    ServerProbe,
    format_choices,
)
from strongroom_core.models.llm.stream import Completion
from strongroom_core.models.llm.tokens import estimate_prompt, estimate_tokens
from strongroom_core.records.usage.ledger import ModelCall, Usage

# OpenAI's reasoning models refuse a smaller limit.
MIN_REPLY_TOKENS = 16
# The tokens allowed for reasoning: at first, and when those were used up.
REASONING_BUDGETS = (8192, 32_768)
# With less room than this for the reply, it is the prompt that must shrink.
_USEFUL_REPLY_TOKENS = 512
# Output that a server counts and does not send, such as the frame of a tool call.
_MARKUP_TOKENS = 128
_LABELS = ("role", "tool_call_id")

LimitCause = Literal["request", "window", "model", "budget"]


@dataclass(frozen=True)
class ReplyLimit:
    """The most tokens that a reply may have, or 0 for any, and what kept it from being more."""

    tokens: int
    cause: LimitCause


@dataclass(frozen=True)
class CallOutcome:
    """The result of an attempt. `counted` is whether the token counts are the server's own."""

    reply: Reply
    completion: Completion
    counted: bool
    body: dict[str, Any]
    reasoning_tokens: int
    limit: ReplyLimit = field(default=ReplyLimit(0, "request"))

    @property
    def is_blank_at_limit(self) -> bool:
        return self.reply.finish == "length" and not (self.reply.text or self.reply.calls)


@dataclass(frozen=True)
class ChatCall:
    """One chat call, with a snapshot of the settings and the key.

    A retry may set the least `reasoning_budget`, `prompt_tokens` as the server counted them,
    and a `presence_penalty`. `metered` gathers the usage of every attempt.
    """

    server: Server
    settings: ModelSettings
    key: Key | None
    network: Network
    usage: Usage
    reasoning_budget: int = 0
    prompt_tokens: int = 0
    presence_penalty: float = 0
    metered: list[ModelCall] = field(default_factory=list)

    @property
    def tokens_spent(self) -> int:
        return sum(call.input_tokens + call.output_tokens for call in self.metered)

    @property
    def probe(self) -> ServerProbe:
        return ServerProbe(self.server, self.network, self.key, self.settings.silence_seconds)

    async def context_size(self, model: str) -> int:
        """The smallest context size that the user set or the server named; 0 if neither did."""
        known = await self.probe.capabilities(model)
        sizes = (self.settings.context_tokens, known.context_size, known.overflowed_at)
        return min(filter(None, sizes), default=0)

    async def reply_limit(self, request: Request, model: str) -> ReplyLimit:
        """The reply limit that `attempt` would send."""
        size = await asyncio.to_thread(estimate_prompt, request.messages, request.tools)
        free = self._free_context(await self.context_size(model), size)
        return self._limit(request, self.server.dialects[model], free)

    def _free_context(self, context_size: int, size: int) -> int | None:
        """What a prompt of `size` tokens leaves of the context, or None if that is unknown."""
        return context_size - (self.prompt_tokens or size) if context_size else None

    def _limit(self, request: Request, dialect: Dialect, free_context: int | None) -> ReplyLimit:
        if not request.max_tokens:
            return ReplyLimit(0, "request")
        # Servers count reasoning against the reply limit, so a model that reasons gets more.
        reasoning = max(self.reasoning_budget, REASONING_BUDGETS[0] if dialect.reasons else 0)
        bounds: dict[LimitCause, int | None] = {
            "request": request.max_tokens + reasoning,
            "window": free_context,
            "model": dialect.max_output or None,
            "budget": request.token_budget,
        }
        tokens, cause = min((size, name) for name, size in bounds.items() if size is not None)
        return ReplyLimit(max(tokens, MIN_REPLY_TOKENS), cause)

    async def attempt(self, request: Request, model: str, emit: EmitDelta) -> CallOutcome:
        """Sends the request to `model`, or else to the server's only one. Raises ServerFailure."""
        try:
            model = model or await self.probe.only_model()
            outcome = await self._send_if_fits(request, model, emit)
        except ServerFailure as failure:
            if failure.kind in ("loop", "copy"):
                self.server.state = "connected"
            elif failure.kind != "overflow":
                self.server.state = "failed"
            failure.message = f"{failure.message} {await self._advice(failure)}".strip()
            raise
        self.server.state = "connected"
        return outcome

    async def _send_if_fits(self, request: Request, model: str, emit: EmitDelta) -> CallOutcome:
        """Refuses a prompt that is too long, since Ollama would cut it and say nothing."""
        context_size = await self.context_size(model)
        size = await asyncio.to_thread(sum, (estimate_tokens(m.text) for m in request.messages))
        if context_size and size > context_size:
            raise ServerFailure(
                "overflow",
                f"The prompt, of about {size:,} tokens, is too long for the {context_size:,}-token "
                f"context window of {model}.",
                limit=context_size,
            )
        size = await asyncio.to_thread(estimate_prompt, request.messages, request.tools)
        outcome = await self._retry_reworded(request, model, context_size, size, emit)
        if outcome.counted and not request.pictures:
            await self._check_not_truncated(outcome, size, emit)
        return outcome

    async def _check_not_truncated(self, outcome: CallOutcome, size: int, emit: EmitDelta) -> None:
        """Raises an overflow if the server read only part of the prompt, so that less is sent."""
        model, read = outcome.reply.model, outcome.reply.input_tokens
        counts = self.server.counts[model]
        context_size = await asyncio.to_thread(
            counts.context_if_truncated, outcome.body, size, read
        )
        if not context_size:
            return
        message = (
            f"{self.server.host} counted {read:,} tokens in a prompt of about {size:,}, "
            "so it may have cut it. Set model.context_tokens to the server's real window."
        )
        if size <= context_size:
            emit(ModelNotice(message))
            return
        self.server.record_overflow(model, context_size)
        emit(Restarted())
        emit(ModelNotice(message, passing=True))
        raise ServerFailure("overflow", message, limit=context_size)

    async def _retry_reworded(
        self, request: Request, model: str, context_size: int, size: int, emit: EmitDelta
    ) -> CallOutcome:
        """Sends the request, and rewords it after each refusal that points to another way."""
        server = self.server
        dialect = before = server.dialects[model]
        if server.capabilities[model].drops_tools:
            dialect = dialect.without("tools")
        endpoints = list(server.endpoints)
        free = self._free_context(context_size, size)
        while True:
            limit = self._limit(request, dialect, free)
            body = dialect.body(request, model, self.settings, limit.tokens, self.presence_penalty)
            try:
                outcome = await self._send(endpoints[0], body, request, dialect, emit)
                break
            except ServerFailure as failure:
                if failure.kind == "overflow":
                    server.record_overflow(model, failure.limit)
                    free = _free_context_after(failure, free, size)
                    needed = min(request.max_tokens or 0, _USEFUL_REPLY_TOKENS)
                    if free is None or not max(needed, MIN_REPLY_TOKENS) <= free < limit.tokens:
                        raise
                    emit(Restarted())
                elif failure.kind == "path" and len(endpoints) > 1:
                    del endpoints[0]
                elif reworded := dialect.after_refusal(failure, body):
                    dialect = reworded
                else:
                    raise
        server.prefer_endpoint(endpoints[0])
        self._remember(dialect, request, outcome)
        refused = bool(request.tools) and not dialect.takes_tools
        if refused and before.takes_tools:
            where = "here" if server.dialects[model].takes_tools else "on this server"
            effect = "so it answers from the passages already found"
            emit(ModelNotice(f"{model} cannot use tools {where}, {effect}."))
        return replace(outcome, reply=replace(outcome.reply, tools_refused=refused), limit=limit)

    def _remember(self, dialect: Dialect, request: Request, outcome: CallOutcome) -> None:
        """Keeps what refusals taught. Not before it has worked, in case they were misread."""
        refused = dialect.refused
        if dialect.has_accepted_tools and any(message.calls for message in request.messages):
            # The server takes tools, so what it refused was in this conversation's calls.
            refused -= {"tools"} - self.server.dialects[outcome.reply.model].refused
        if dialect.has_accepted_schema:
            # Likewise it was this schema that it refused, and the next may do.
            refused -= {"response_format", "json_schema"} - self.server.dialects[
                outcome.reply.model
            ].refused
        self.server.dialects[outcome.reply.model] = replace(
            dialect,
            refused=refused,
            starts_thinking=outcome.completion.content.saw_unopened_close,
            reasons=dialect.reasons or bool(outcome.reasoning_tokens) or outcome.is_blank_at_limit,
            reasoning_field=outcome.completion.reasoning_field or dialect.reasoning_field,
            has_accepted_tools=dialect.has_accepted_tools or "tools" in outcome.body,
            has_accepted_schema=dialect.has_accepted_schema or "response_format" in outcome.body,
        )

    async def _send(
        self,
        endpoint: Endpoint,
        body: dict[str, Any],
        request: Request,
        dialect: Dialect,
        emit: EmitDelta,
    ) -> CallOutcome:
        secret = self.key.secret if self.key else ""
        guard = await asyncio.to_thread(RunawayGuard, request, body["model"])
        completion = Completion(
            request, self.server.host, secret, emit, dialect.starts_thinking, guard
        )
        url, silence = endpoint.url("chat/completions"), self.settings.silence_seconds
        try:
            with self.network.stream(url, body, self.key, silence=silence) as incoming:
                await completion.read(incoming, silence)
        finally:
            # A stopped or broken answer has cost its tokens too, and a second Stop must not
            # lose the row.
            call = await asyncio.shield(asyncio.to_thread(self._meter, request, body, completion))
        reply = replace(
            completion.reply(),
            model=body["model"],
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
        )
        reasoning = await asyncio.to_thread(_reasoning_tokens, reply, completion)
        return CallOutcome(reply, completion, not call.estimated, body, reasoning)

    def _meter(self, request: Request, body: dict[str, Any], completion: Completion) -> ModelCall:
        read = count_at(completion.usage, "prompt_tokens")
        written = count_at(completion.usage, "completion_tokens")
        cached = count_at(completion.usage, "prompt_tokens_details", "cached_tokens")
        call = ModelCall(
            surface=request.surface,
            model=body["model"],
            purpose=request.purpose,
            input_tokens=read
            or (estimate_prompt(request.messages) if request.pictures else _estimate_body(body)),
            cached_tokens=min(cached, read),
            output_tokens=written or estimate_tokens("".join(completion.written)),
            estimated=not read or (not written and bool(completion.written)),
            key_kind=self.key.kind if self.key else "none",
            session=request.session,
        )
        if completion.written or completion.usage or completion.finish:
            self.usage.record(call)
            self.metered.append(call)
        return call

    async def _advice(self, failure: ServerFailure) -> str:
        if failure.kind == "key":
            advice = "Check the key, and enter it again in Settings or with `strongroom key set`."
            if not self.key:
                advice = await asyncio.to_thread(self.network.keys.why_missing, self.server.address)
            # A server that asks for a certificate after the handshake and gets none says 403.
            if failure.status == 403 and is_encrypted(self.server.address):
                advice += f" {CLIENT_CERT_ADVICE}"
            return advice
        if failure.kind == "model":
            with suppress(ServerFailure):
                if names := await self.probe.chat_models():
                    return f"Set model.name to {format_choices(names)}."
            return "Check model.name."
        return ""


def _free_context_after(overflow: ServerFailure, free: int | None, size: int) -> int | None:
    """What a prompt leaves of the context, now that the server has said that it overflows.

    vLLM and others count the reply limit against the context, so it alone may be too large.
    """
    if overflow.limit:
        return overflow.limit - size
    return ASSUMED_CONTEXT_TOKENS - size if free is None else None


def _reasoning_tokens(reply: Reply, completion: Completion) -> int:
    """How much of the output was reasoning, whether the server shows it, counts it or hides it."""
    counted = count_at(completion.usage, "completion_tokens_details", "reasoning_tokens")
    if counted or reply.reasoning:
        return counted or min(estimate_tokens(reply.reasoning), reply.output_tokens)
    unseen = reply.output_tokens - estimate_tokens("".join(completion.written))
    return unseen if unseen > max(_MARKUP_TOKENS, reply.output_tokens // 2) else 0


def _estimate_body(body: dict[str, Any]) -> int:
    parts = [body.get("tools")]
    parts += [part for m in body["messages"] for name, part in m.items() if name not in _LABELS]
    texts = (part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return sum(map(estimate_tokens, texts))
