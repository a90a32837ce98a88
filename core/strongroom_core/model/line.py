"""One try at a request: sent, reworded until the server takes it, read and metered."""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from strongroom_core.model.completion import Completion
from strongroom_core.model.dialect import Dialect
from strongroom_core.model.failures import Failure
from strongroom_core.model.loose import count_at
from strongroom_core.model.messages import Emit, ModelNotice, Reply, Request
from strongroom_core.model.server import Server, one_of
from strongroom_core.model.survey import Facts, Survey
from strongroom_core.model.tokens import estimate_tokens
from strongroom_core.records.usage import ModelCall, Usage

if TYPE_CHECKING:
    from strongroom_core.config.declared.model import ModelSettings
    from strongroom_core.config.keys import Key
    from strongroom_core.network import Network


@dataclass(frozen=True)
class Outcome:
    """`counted` is whether the token counts are the server's own."""

    reply: Reply
    completion: Completion
    counted: bool


@dataclass(frozen=True)
class Line:
    """The way to a server, with the settings and the key as they were when a call began."""

    server: Server
    settings: ModelSettings
    key: Key | None
    network: Network
    usage: Usage

    @property
    def survey(self) -> Survey:
        return Survey(self.network, self.key, self.settings.silence_seconds)

    async def window(self, model: str) -> int:
        """The smallest of what the user set and what the server said; 0 if neither did."""
        return self._window(await self.server.facts(model, self.survey))

    def _window(self, facts: Facts) -> int:
        sizes = (self.settings.context_tokens, facts.window, facts.overflowed_at)
        return min(filter(None, sizes), default=0)

    async def attempt(self, request: Request, model: str, emit: Emit) -> Outcome:
        """An empty `model` means the server's only one. Raises Failure."""
        try:
            model = model or await self.server.choose_model(self.survey)
            outcome = await self._within_window(request, model, emit)
        except Failure as failure:
            if failure.kind != "overflow":
                self.server.state = "failed"
            failure.message = f"{failure.message} {await self._advice(failure)}".strip()
            raise
        self.server.state = "connected"
        return outcome

    async def _within_window(self, request: Request, model: str, emit: Emit) -> Outcome:
        """Ollama cuts a prompt that is too long and says nothing, so none is sent."""
        facts = await self.server.facts(model, self.survey)
        window = self._window(facts)
        size = await asyncio.to_thread(sum, (estimate_tokens(m.text) for m in request.messages))
        if window and size > window:
            raise Failure(
                "overflow",
                f"The prompt, of about {size:,} tokens, is too long for the {window:,}-token "
                f"context window of {model}.",
                limit=window,
            )
        outcome = await self._negotiate(request, model, facts, emit)
        read = outcome.reply.input_tokens
        if not facts.window and outcome.counted and 256 <= read < size // 3:
            emit(
                ModelNotice(
                    f"{self.server.host} counted {read:,} tokens in a prompt of about {size:,}, "
                    "so it may have cut it. Set model.context_tokens to the server's real window."
                )
            )
        return outcome

    async def _negotiate(self, request: Request, model: str, facts: Facts, emit: Emit) -> Outcome:
        """What a refusal taught is kept only once it has worked, in case it was misread."""
        server = self.server
        dialect = before = server.dialects[model]
        if facts.drops_tools:
            dialect = dialect.without("tools")
        endpoints = list(server.endpoints)
        while True:
            body = dialect.body(request, model, self.settings.temperature)
            try:
                outcome = await self._send(
                    endpoints[0].url("chat/completions"), body, request, dialect, emit
                )
                break
            except Failure as failure:
                if failure.kind == "overflow":
                    server.overflowed(model, failure.limit)
                if failure.kind == "path" and len(endpoints) > 1:
                    del endpoints[0]
                elif reworded := dialect.after(failure, body):
                    dialect = reworded
                else:
                    raise
        server.found_at(endpoints[0])
        server.dialects[model] = replace(
            dialect, starts_thinking=outcome.completion.content.closed_alone
        )
        if request.tools and before.takes_tools and not dialect.takes_tools:
            emit(
                ModelNotice(
                    f"{model} cannot use tools on this server, so it answers from the passages "
                    "already found."
                )
            )
        refused = bool(request.tools) and not dialect.takes_tools
        return replace(outcome, reply=replace(outcome.reply, model=model, tools_refused=refused))

    async def _send(
        self, url: str, body: dict[str, Any], request: Request, dialect: Dialect, emit: Emit
    ) -> Outcome:
        secret = self.key.secret if self.key else ""
        completion = Completion(request, self.server.host, secret, emit, dialect.starts_thinking)
        silence = self.settings.silence_seconds
        try:
            with self.network.stream(url, body, self.key, silence=silence) as incoming:
                await completion.read(incoming, silence)
        finally:
            # A stopped or broken answer has cost its tokens too, and a second Stop must not
            # lose the row.
            call = await asyncio.shield(asyncio.to_thread(self._meter, request, body, completion))
        reply = replace(
            completion.reply(),
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
        )
        return Outcome(reply, completion, not call.estimated)

    def _meter(self, request: Request, body: dict[str, Any], completion: Completion) -> ModelCall:
        read = count_at(completion.usage, "prompt_tokens")
        written = count_at(completion.usage, "completion_tokens")
        cached = count_at(completion.usage, "prompt_tokens_details", "cached_tokens")
        call = ModelCall(
            surface=request.surface,
            model=body["model"],
            purpose=request.purpose,
            input_tokens=read or _estimate_prompt(body),
            cached_tokens=min(cached, read),
            output_tokens=written or estimate_tokens("".join(completion.written)),
            estimated=not read or (not written and bool(completion.written)),
            key_kind=self.key.kind if self.key else "none",
            session=request.session,
        )
        if completion.written or completion.usage or completion.finish:
            self.usage.record(call)
        return call

    async def _advice(self, failure: Failure) -> str:
        if failure.kind == "key" and self.key:
            return "Check the key, and enter it again in Settings or with `strongroom key set`."
        if failure.kind == "key":
            return await asyncio.to_thread(self.network.why_no_key, self.server.address)
        if failure.kind == "model":
            with suppress(Failure):
                if names := await self.server.models(self.survey):
                    return f"Set model.name to {one_of(names)}."
            return "Check model.name."
        return ""


def _estimate_prompt(body: dict[str, Any]) -> int:
    parts = [body.get("tools")]
    parts += [part for m in body["messages"] for part in (m["content"], m.get("tool_calls"))]
    texts = (part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return sum(map(estimate_tokens, texts))
