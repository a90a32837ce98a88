"""Finds the tools, decides which may be used, and runs a call whatever is wrong with it."""

import asyncio
import json
import sys
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError

from strongroom_core.agent.sizes import result_chars
from strongroom_core.agent.tools.context import Propose, ReadOnlyView, ToolContext
from strongroom_core.agent.tools.result import OutputLimit, PassageRegistry, ToolFact, ToolOutput
from strongroom_core.agent.tools.tool import Arguments, Tool, Tools, Toolset
from strongroom_core.base.concurrency.cancel import Cancelled
from strongroom_core.base.discovery import modules_in
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.events import Surface
from strongroom_core.models.llm.messages import ToolCall
from strongroom_core.records.audit import Audit
from strongroom_core.records.conversations.transcript import NumberedPassage, ToolResult
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.records.usage.allowance import Allowance

STOPPED = "Error: The turn was stopped, so nothing was proposed."


@cache
def discover(toolset: Toolset) -> dict[str, Tool[Any]]:
    """Returns the tools in the folder of that name, by their names."""
    modules = modules_in(f"{__package__}.{toolset}")
    members = (member for module in modules for member in vars(module).values())
    return {member.name: member for member in members if isinstance(member, Tool)}


@dataclass(frozen=True)
class Toolbox:
    _view: ReadOnlyView
    _propose: Propose
    _allowance: Allowance
    _audit: Audit
    _redactor: Redactor
    _report_bug: Callable[[BaseException], str]

    def context(
        self, surface: Surface, session: str = "", scope: Scope | None = None, attachment: str = ""
    ) -> ToolContext:
        scope = scope or Scope()
        return ToolContext(self._view, self._propose, surface, session, scope, attachment)

    def allowed(self, tools: Tools, surface: Surface) -> Tools:
        """Returns the tools that may be used now. `run` asks again: a prompt is not a control."""
        settings = self._view.settings()
        external = surface == "mcp"
        may_propose = (
            settings.agent.actions and not external and self._allowance.status(surface).may_act
        )
        return {
            name: tool
            for name, tool in tools.items()
            if not settings.tools.is_disabled(name)
            and (may_propose or not tool.proposes)
            and not (external and tool.hands_over)
        }

    def allowance_notice(self, surface: Surface) -> str:
        """Returns why the allowance permits answers but no proposals, or "" if that is not so."""
        status = self._allowance.status(surface)
        return status.reason if status.may_answer and not status.may_act else ""

    async def run(
        self,
        call: ToolCall,
        tools: Tools,
        context: ToolContext,
        registry: PassageRegistry,
        tokens: int,
    ) -> ToolResult:
        """Runs and audits a call. A failure becomes a short result that the model can act on."""
        label, failed = f"Could not run {call.name}", True
        ignored: tuple[str, ...] = ()

        def finish(output: ToolOutput) -> ToolResult:
            chars = self._view.settings().tools.max_output_chars
            chars = (chars or result_chars(context.context_tokens)) - len(
                "\n\n".join(("", *ignored))
            )
            items = registry.number(output, OutputLimit(chars, tokens)) + ignored
            return self._result(call, label, output, items, context, failed=failed)

        try:
            tool, arguments, ignored = await to_thread(self._checked, call, tools, context.surface)
            label = tool.step(arguments)
            output, failed = await tool.run(context, arguments), False
        except asyncio.CancelledError:
            # A thread outlives its task, and a call that was stopped still belongs in the audit.
            context.stop.cancel()
            await to_thread(finish, ToolOutput(STOPPED))
            raise
        except Cancelled:
            output = ToolOutput(STOPPED)
        except StrongroomError as error:
            output = ToolOutput(f"Error: {error}")
        except Exception as error:
            await to_thread(self._report_bug, error)
            output = ToolOutput(f"Error: {call.name} failed unexpectedly. Go on without it.")
        return await to_thread(finish, output)

    def adopt(
        self,
        tool: str,
        label: str,
        output: ToolOutput,
        context: ToolContext,
        registry: PassageRegistry,
    ) -> ToolResult:
        """Numbers and audits the whole output of a step that code took, as if it were a call's."""
        items = registry.number(output, OutputLimit(sys.maxsize, sys.maxsize))
        return self._result(ToolCall("", tool, "{}"), label, output, items, context, failed=False)

    def _result(
        self,
        call: ToolCall,
        label: str,
        output: ToolOutput,
        items: tuple[str | NumberedPassage, ...],
        context: ToolContext,
        *,
        failed: bool,
    ) -> ToolResult:
        facts = tuple(at for at, item in enumerate(items) if isinstance(item, ToolFact))
        result = ToolResult(
            call.id,
            call.name,
            label,
            items,
            failed,
            output.proposal,
            facts,
            output.subject,
            output.gaps,
        )
        self._learn_secrets(result)
        self._record(call, result, context)
        return result

    def _checked(
        self, call: ToolCall, tools: Tools, surface: Surface
    ) -> tuple[Tool[Any], Arguments, tuple[str, ...]]:
        """Returns a call's tool, its arguments, and a note on any that meant nothing.

        Without the note, a result would pass for what was asked.
        """
        allowed = self.allowed(tools, surface)
        if call.name not in allowed:
            cause = "is turned off here" if call.name in tools else "is an unknown tool"
            choices = ", ".join(allowed) or "no tools"
            raise StrongroomError(f"{call.name} {cause}. You can use: {choices}.")
        if call.error:
            raise StrongroomError(f"{call.error} Call {call.name} again with a valid JSON object.")
        tool, values = allowed[call.name], json.loads(call.arguments)
        arguments = _arguments(tool, values)
        unknown = sorted(values.keys() - tool.arguments.model_fields.keys())
        if unknown and len(unknown) == len(values):
            for other in allowed.values():
                if values.keys() <= other.arguments.model_fields.keys():
                    raise StrongroomError(f"Those are arguments of {other.name}, not {tool.name}.")
        note = f"(Ignored unknown arguments: {', '.join(unknown)[:60]}.)"
        return tool, arguments, (note,) if unknown else ()

    def _learn_secrets(self, result: ToolResult) -> None:
        for passage in (item.passage for item in result.passages):
            if not passage.is_calculation:
                self._redactor.learn_around(passage, self._view.library().around)

    def _record(self, call: ToolCall, result: ToolResult, context: ToolContext) -> None:
        detail: dict[str, Any] = {"outcome": "failed" if result.failed else "done"}
        if self._view.settings().sessions.history:
            detail["arguments"] = json.loads(call.arguments)
        if paths := {item.passage.path for item in result.passages} - {""}:
            detail["documents"] = sorted(paths)
        if result.proposal:
            detail["proposal"] = result.proposal
        self._audit.record(
            "tool", call.name, detail, surface=context.surface, session=context.session
        )


def _arguments(tool: Tool[Any], values: dict[str, Any]) -> Arguments:
    # Models write null for an argument that they mean to leave out.
    values = {name: value for name, value in values.items() if value is not None}
    try:
        arguments: Arguments = tool.arguments.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}"
            for fault in error.errors()[:5]
        )
        names = ", ".join(tool.arguments.model_fields)
        raise StrongroomError(f"Bad arguments ({faults}). {tool.name} takes: {names}.") from error
    return arguments
