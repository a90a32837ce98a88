"""What an external client is offered: the reading tools and `ask`."""

import asyncio
import itertools
import json
import sys
import time
from asyncio import to_thread
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from strongroom_core import __version__
from strongroom_core.agent.agent import Agent
from strongroom_core.agent.events import EmitTurnEvent, TurnEvent, Working
from strongroom_core.agent.report import annotated, turn_json, verdict_list
from strongroom_core.agent.tools.result import PassageRegistry
from strongroom_core.agent.tools.tool import describe
from strongroom_core.agent.tools.toolbox import Toolbox, discover
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.models.llm.messages import ToolCall, ToolSpec
from strongroom_core.records.audit import Audit
from strongroom_core.records.conversations.transcript import NumberedPassage, ToolResult
from strongroom_core.records.conversations.turns import Turn


@dataclass
class RateLimit:
    """A token bucket. A call that finds it empty waits, so a fast client is slowed, not broken."""

    per_second: float = 10
    burst: int = 100
    max_wait: float = 30
    _full_at: float = field(default=0, init=False)

    def reserve(self, now: float) -> float:
        """Takes a token. Returns the seconds to wait for it, or raises if that is too long."""
        full_at = max(self._full_at, now) + 1 / self.per_second
        wait = full_at - now - self.burst / self.per_second
        if wait > self.max_wait:
            raise RefusedError(
                f"Too many calls: the limit is {self.per_second:g} a second. "
                "Wait for earlier calls to finish, then try again."
            )
        self._full_at = full_at
        return max(wait, 0)


ASK = ToolSpec(
    "ask",
    "Ask Strongroom's own agent a question. Returns an answer, with a verdict on each claim.",
    {
        "type": "object",
        "properties": {
            "question": {"type": "string"},
            "session": {"type": "string", "description": "From an earlier answer, to follow up"},
        },
        "required": ["question"],
    },
)
# Clients give up on a request that is silent for long, commonly after a minute.
HEARTBEAT_SECONDS = 10
_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Each question adds to a stored conversation, and its use of the model may cost money.
_ASKS = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False
)


def require_enabled(config: Config) -> None:
    if not config.current.mcp.enabled:
        raise RefusedError(
            config.problem
            or "Serving other tools is off. Turn it on: strongroom config set mcp.enabled true"
        )


class LibraryServer:
    def __init__(
        self,
        config: Config,
        audit: Audit,
        toolbox: Toolbox,
        agent: Agent,
        rate_limit: RateLimit | None = None,
    ) -> None:
        self._config = config
        self._audit = audit
        self._toolbox = toolbox
        self._agent = agent
        self._rate_limit = rate_limit or RateLimit()
        # The event loop holds tasks only weakly, and a turn can outlive its request.
        self._turns: set[asyncio.Task[Turn]] = set()
        # A client may follow up its own conversations, never the user's.
        self._sessions: set[str] = set()
        self.protocol: Server[Any] = Server(
            "strongroom",
            version=__version__,
            instructions="Read-only access to the user's documents. Name a document by its path.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        # The SDK's only default middleware reports to OpenTelemetry.
        self.protocol.middleware.clear()

    async def _list_tools(self, _context: object, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=spec.name,
                    description=spec.description,
                    input_schema=spec.parameters,
                    annotations=_ASKS if spec is ASK else _READS,
                )
                for spec in await to_thread(self._offered)
            ]
        )

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            require_enabled(self._config)
            await asyncio.sleep(self._rate_limit.reserve(time.monotonic()))
            await to_thread(self._require_offered, call.name)
            if call.name == ASK.name:
                return await self._ask(context, call.arguments or {})
            return await self._read(call.name, call.arguments or {})
        except StrongroomError as error:
            return _result(str(error), failed=True)

    def _offered(self) -> list[ToolSpec]:
        tools = self._toolbox.allowed(discover("analyst"), "mcp")
        specs = [describe(tool) for tool in tools.values() if not tool.needs_images]
        return specs if self._config.current.tools.is_disabled(ASK.name) else [*specs, ASK]

    def _require_offered(self, name: str) -> None:
        """Raises for an unlisted tool: to the protocol a bad request, not a failed call."""
        names = [spec.name for spec in self._offered()]
        if name not in names:
            self._audit.record("tool", name, {"outcome": "failed"}, surface="mcp")
            offered = ", ".join(names) or "no tools"
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}. You can use: {offered}.")

    async def _read(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        call, context = ToolCall("", name, json.dumps(arguments)), self._toolbox.context("mcp")
        tools = discover("analyst")
        result = await self._toolbox.run(call, tools, context, PassageRegistry({}), sys.maxsize)
        lines = [
            f"{item}\n(from {item.passage.path})"
            if isinstance(item, NumberedPassage) and not item.passage.is_calculation
            else str(item)
            for item in result.items
        ]
        return _result("\n\n".join(lines), result.failed)

    async def _ask(
        self, context: ServerRequestContext[Any], arguments: dict[str, Any]
    ) -> types.CallToolResult:
        question, session = arguments.get("question"), arguments.get("session")
        if not isinstance(question, str):
            raise StrongroomError("ask takes a question, as text.")
        if session and str(session) not in self._sessions:
            raise NotFoundError("That session was not begun here. Leave it out to start a new one.")
        turn = await self._ask_with_progress(context, question, session or None)
        lines = [annotated(turn.ending), turn.ending.error, verdict_list(turn)]
        lines += [
            f"[{number}] {passage.label}" + (f" ({passage.path})" if passage.path else "")
            for number, passage in turn.sources.items()
        ]
        lines.append(f"Session: {turn.session}")
        text = "\n".join(filter(None, lines))
        return _result(text, turn.ending.stop == "failed", turn_json(turn))

    async def _ask_with_progress(
        self, context: ServerRequestContext[Any], question: str, session: str | None
    ) -> Turn:
        """Runs the turn in its own task, which stores its ending if the request is cancelled."""
        labels: asyncio.Queue[str | None] = asyncio.Queue()
        stop = CancelToken()

        def emit(event: TurnEvent) -> None:
            if isinstance(event, Working | ToolResult):
                labels.put_nowait(event.label)

        task = asyncio.create_task(self._run_turn(question, session, emit, stop))
        self._turns.add(task)
        task.add_done_callback(self._turns.discard)
        task.add_done_callback(lambda _: labels.put_nowait(None))
        try:
            label: str | None = "Working"
            count = itertools.count(1)
            while label is not None:
                await context.session.report_progress(next(count), message=label)
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        label = await labels.get()
            return task.result()
        finally:
            stop.cancel()

    async def _run_turn(
        self, question: str, session: str | None, emit: EmitTurnEvent, stop: CancelToken
    ) -> Turn:
        turn = await self._agent.ask(question, session, surface="mcp", emit=emit, stop=stop)
        self._sessions.add(turn.session)
        detail = {"outcome": turn.ending.stop}
        await to_thread(
            self._audit.record, "tool", ASK.name, detail, surface="mcp", session=turn.session
        )
        return turn


def _result(text: str, failed: bool, value: dict[str, Any] | None = None) -> types.CallToolResult:
    """Returns a result with its value also as text, for clients that read no structured content."""
    texts = [text] if value is None else [text, json.dumps(value, ensure_ascii=False)]
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=each) for each in texts],
        is_error=failed,
        structured_content=value,
    )
