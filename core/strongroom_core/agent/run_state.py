"""The state of one run of the loop, and the requests that are made from it."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from strongroom_core.agent.budget import Budget
from strongroom_core.agent.events import EmitTurnEvent
from strongroom_core.agent.guardrails import StreamBuffer
from strongroom_core.agent.picking import asks_for
from strongroom_core.agent.prompt import build_messages, prompt_room, room_for_results
from strongroom_core.agent.spec import AgentSpec, builtin_agent
from strongroom_core.agent.tools.result import PassageRegistry, ToolOutput
from strongroom_core.agent.tools.tool import ToolContext, Tools, describe
from strongroom_core.agent.tools.toolbox import Toolbox
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.models.llm.client import ModelClient
from strongroom_core.models.llm.errors import ModelError
from strongroom_core.models.llm.messages import (
    Delta,
    EmitDelta,
    Message,
    ModelNotice,
    Reply,
    Request,
    ToolCall,
    ToolSpec,
)
from strongroom_core.models.llm.tokens import estimate_prompt
from strongroom_core.records.conversations.transcript import (
    AssistantMessage,
    PickedJob,
    ToolResult,
    TurnNotice,
    TurnResult,
)
from strongroom_core.records.conversations.turns import Turn
from strongroom_resources import prompt

SMALLEST_RESULT = 150
# The context's size may be a guess, so it does not lower these. The client fits a known one.
USUAL_REPLY = 4096
LONGEST_REPLY = 8192

RunEntry = PickedJob | AssistantMessage | ToolResult | TurnNotice | TurnResult


@dataclass
class RunState:
    """One run's state, which only the loop changes. Methods that read the disk block."""

    spec: AgentSpec
    turn: Turn
    earlier: list[Turn]
    model: ModelClient
    toolbox: Toolbox
    context: ToolContext
    registry: PassageRegistry
    budget: Budget
    stream: StreamBuffer
    stop: CancelToken
    emit: EmitTurnEvent
    save: Callable[[RunEntry], None]
    trace: Callable[[Request, Reply | str], None]
    context_tokens: int = 4096
    model_name: str = ""
    fell_back: bool = False
    takes_images: bool = False

    async def record(self, entry: RunEntry) -> None:
        """Adds an entry to the turn, and shows it if it is a job, a tool's result or a notice."""
        await _write_despite_stop(lambda: self.save(entry))
        if isinstance(entry, PickedJob | ToolResult | TurnNotice):
            self.emit(entry)

    async def record_trace(self, request: Request, outcome: Reply | str) -> None:
        await _write_despite_stop(lambda: self.trace(request, outcome))

    async def record_step(self, tool: str, label: str, output: ToolOutput) -> ToolResult:
        """Records a step that code took, with its passages numbered so that they can be cited."""
        step = await asyncio.to_thread(
            self.toolbox.adopt, tool, label, output, self.context, self.registry
        )
        await self.record(step)
        return step

    async def send(self, request: Request, emit: EmitDelta | None = None) -> Reply:
        """Sends a request as this turn's, and charges, checks and traces its reply."""
        self.budget.require_tokens()
        request = replace(
            request,
            surface=self.context.surface,
            session=self.turn.session,
            prefer_fallback=self.fell_back,
            token_budget=self.budget.tokens_left,
        )
        try:
            reply = await self.model.chat(request, emit)
        except StrongroomError as error:
            if isinstance(error, ModelError):
                self.budget.spend(tokens=error.tokens)
            await self.record_trace(request, str(error))
            raise
        self.budget.spend(tokens=reply.input_tokens + reply.output_tokens)
        self.model_name = reply.model
        self.fell_back |= reply.fell_back
        self.stream.check(reply)
        await self.record_trace(request, reply)
        return reply

    async def ask(self, request: Request) -> Reply:
        """Spends a round on a small question. The user is shown its notices, and not its reply."""

        def show_notice(delta: Delta) -> None:
            if isinstance(delta, ModelNotice):
                self.stream.take(delta)

        self.budget.begin_round()
        reply = await self.send(request, show_notice)
        self.budget.spend(rounds=1)
        return reply

    async def note_allowance(self) -> None:
        """Tells the user, once, that the allowance now permits only answers."""
        text = await asyncio.to_thread(self.toolbox.allowance_notice, self.context.surface)
        if text and TurnNotice(text) not in self.turn.notices:
            await self.record(TurnNotice(text))

    def allowed_tools(self) -> Tools:
        tools = self.toolbox.allowed(self.spec.tools, self.context.surface)
        return {name: t for name, t in tools.items() if self.takes_images or not t.needs_images}

    def is_asked_for(self, tool: str) -> bool:
        """Whether the user's own words call for what this tool proposes."""
        question = self.turn.question
        if tool == "save_flow" and question.attachment:
            return True
        before = self.earlier[-1].question.text if self.earlier else ""
        return asks_for(tool, question.text, question.job, before)

    def follow_handover(self, results: list[ToolResult]) -> None:
        """Gives the rest of the run to another agent, if one of these calls asked for that."""
        tools = self.spec.tools
        for result in results:
            if not result.failed and (name := tools[result.tool].hands_over):
                self.spec = builtin_agent(name, self.spec.limits)

    def request(
        self,
        tools: Sequence[ToolSpec],
        follow_up: Sequence[Message] = (),
        *,
        is_answer: bool = True,
    ) -> Request:
        """Returns the next request. `follow_up` comes after the turn's own messages."""
        system = self._system()
        if is_answer and not tools:
            system += f"\n\n{prompt('no-tools')}"
        room = prompt_room(self.context_tokens, tools) - estimate_prompt(follow_up)
        messages = build_messages(system, self.earlier, self.turn, room)
        messages += follow_up
        unused = self.context_tokens - estimate_prompt(messages, tools)
        return Request(messages, tools, max_tokens=min(max(unused, USUAL_REPLY), LONGEST_REPLY))

    def result_tokens(self, calls_in_round: int) -> int:
        """Returns one call's share of the room that is free in the model's context."""
        room = prompt_room(self.context_tokens, self.tool_specs())
        free = room_for_results(self._system(), self.earlier, self.turn, room)
        return max(free // calls_in_round, SMALLEST_RESULT)

    def with_unique_ids(self, calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
        """Replaces ids that were used before: some servers number each reply's calls from 0."""
        turns = [*self.earlier, self.turn]
        used = {call.id for turn in turns for reply in turn.replies for call in reply.calls}
        unused = (id_ for n in itertools.count(len(used)) if (id_ := f"c{n:08}") not in used)
        unique = []
        for call in calls:
            unique.append(replace(call, id=next(unused)) if call.id in used else call)
            used.add(unique[-1].id)
        return tuple(unique)

    def tool_specs(self) -> list[ToolSpec]:
        """Returns the tools' descriptions, or none if they would fill half the context."""
        offered = self.spec.tools if self.spec.offered is None else self.spec.offered
        tools = [describe(tool) for name, tool in self.allowed_tools().items() if name in offered]
        return tools if estimate_prompt([], tools) < self.context_tokens // 2 else []

    def _system(self) -> str:
        lines = [self.spec.prompt, "", f"Today is {date.today():%A %Y-%m-%d}. {self._coverage}"]
        lines.append(f"You have at most {counted(self.spec.limits.max_rounds, 'round')}.")
        if self.context.scope != Scope():
            lines.append(prompt("scope"))
        lines.append(self.context.view.settings().agent.instructions)
        return "\n".join(lines).strip()

    @cached_property
    def _coverage(self) -> str:
        # Once a run: a prompt that changes between rounds defeats the server's cache.
        return self.context.view.search().coverage_note(self.context.scope)


async def _write_despite_stop(write: Callable[[], None]) -> None:
    """Finishes a write to the transcript, which would otherwise land after the turn's ending."""
    writing = asyncio.ensure_future(asyncio.to_thread(write))
    try:
        await asyncio.shield(writing)
    except asyncio.CancelledError:
        await writing
        raise
