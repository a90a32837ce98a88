"""What an external client is offered: the reading tools and `ask`."""

import json
from asyncio import to_thread
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from strongroom_core import __version__
from strongroom_core.agent.agent import Agent
from strongroom_core.agent.parts import AgentParts
from strongroom_core.agent.report import annotated, turn_json
from strongroom_core.config.config import Config
from strongroom_core.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.model.messages import ToolCall, ToolSpec
from strongroom_core.records.transcript import Given
from strongroom_core.scope import Scope
from strongroom_core.tools.context import ToolContext
from strongroom_core.tools.schema import describe

ASK = ToolSpec(
    "ask",
    "Ask Strongroom's own agent a question. Returns an answer with checked citations.",
    {
        "type": "object",
        "properties": {
            "question": {"type": "string"},
            "session": {"type": "string", "description": "From an earlier answer, to follow up"},
        },
        "required": ["question"],
    },
)


def require_enabled(config: Config) -> None:
    if not config.current.mcp.enabled:
        raise RefusedError(
            config.problem
            or "Serving other tools is off. Turn it on: strongroom config set mcp.enabled true"
        )


class LibraryServer:
    def __init__(self, parts: AgentParts, agent: Agent) -> None:
        self._parts = parts
        self._agent = agent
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
        tools = await to_thread(self._parts.toolbox.allowed, "analyst", "mcp")
        specs = [describe(tool) for tool in tools.values()] + [ASK] * self._may_ask()
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=spec.name,
                    description=spec.description,
                    input_schema=spec.parameters,
                    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
                )
                for spec in specs
            ]
        )

    async def _call_tool(
        self, _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            require_enabled(self._parts.config)
            if call.name == ASK.name and self._may_ask():
                return await self._ask(call.arguments or {})
            return await to_thread(self._read, call.name, call.arguments or {})
        except StrongroomError as error:
            return _result(str(error), failed=True)

    def _may_ask(self) -> bool:
        return not self._parts.config.current.tools.is_disabled(ASK.name)

    def _read(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        parts = self._parts
        context = ToolContext(parts, parts.proposals, "", "mcp", Scope(), {})
        call = ToolCall("", name, json.dumps(arguments))
        step = parts.toolbox.run(
            call, "analyst", context, parts.config.current.tools.max_output_chars
        )
        lines = [
            f"{item}\n(from {item.passage.path})" if isinstance(item, Given) else item
            for item in step.items
        ]
        return _result("\n\n".join(lines), step.failed)

    async def _ask(self, arguments: dict[str, Any]) -> types.CallToolResult:
        question, session = arguments.get("question"), arguments.get("session")
        if not isinstance(question, str):
            raise StrongroomError("ask takes a question, as text.")
        if session and str(session) not in self._sessions:
            raise NotFoundError("That session was not begun here. Leave it out to start a new one.")
        turn = await self._agent.ask(question, session or None, surface="mcp")
        self._sessions.add(turn.session)
        detail = {"outcome": turn.ending.stop}
        await to_thread(
            self._parts.audit.record, "tool", ASK.name, detail, surface="mcp", session=turn.session
        )
        lines = [annotated(turn.ending), turn.ending.error]
        lines += [f"[{n}] {passage.label} ({passage.path})" for n, passage in turn.sources.items()]
        lines.append(f"Session: {turn.session}")
        text = "\n".join(filter(None, lines))
        return _result(text, turn.ending.stop == "failed", turn_json(turn))


def _result(text: str, failed: bool, value: dict[str, Any] | None = None) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], is_error=failed, structured_content=value)
