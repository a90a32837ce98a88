"""Has the model fill in the arguments of the one tool that a job needs, and runs it.

A small model that is offered many tools picks the wrong one, or none. Here it is offered one,
and if it writes prose all the same, it is held to that tool's JSON schema.
"""

import json
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.documents import UnclearRequestError
from strongroom_core.agent.loop import converse, run_calls
from strongroom_core.agent.picking import asks_for_more
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.tools.tool import Tool, describe
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.llm.errors import BrokenReplyError, ContextOverflowError, NoAnswerError
from strongroom_core.models.llm.messages import Message, Reply, Request, ToolCall, ToolSpec
from strongroom_core.models.llm.tokens import is_large
from strongroom_core.models.llm.tool_calls import json_values
from strongroom_core.records.conversations.transcript import ToolResult, TurnNotice, TurnResult
from strongroom_resources import prompt

ATTEMPTS = 3
REPLY_TOKENS = 600

Values = dict[str, Any]


@dataclass(frozen=True)
class Form:
    """`asked` are the tool's arguments that the model gives, in the order that it writes them.

    `complete` adds what code can tell from the request, and may narrow the call's scope. It blocks.
    A result that is not `is_enough` goes back to the model.
    """

    tool: Tool[Any]
    asked: tuple[str, ...]
    doing: str
    complete: Callable[[Values], tuple[Values, Scope]]
    is_enough: Callable[[ToolResult], bool] = lambda result: not result.failed

    @property
    def spec(self) -> ToolSpec:
        whole = describe(self.tool)
        properties = {name: whole.parameters["properties"][name] for name in self.asked}
        schema = {"type": "object", "properties": properties, "required": list(self.asked)}
        return replace(whole, parameters=schema)


async def submit(state: RunState, form: Form) -> ToolResult | None:
    """Returns the tool's last result, or None if the model did not call it."""
    result = None
    for attempt in range(ATTEMPTS):
        if state.budget.rounds_left < 2 and attempt:
            break
        state.emit(Working(form.doing))
        try:
            reply = await state.ask(await to_thread(_request, state, form, is_held=attempt > 0))
        except (NoAnswerError, BrokenReplyError, ContextOverflowError):
            state.budget.spend(rounds=1)
            continue
        calls = state.with_unique_ids(reply.calls or _written_call(form, reply))
        if not is_large(state.context_tokens):
            # Whatever else a small model calls, it has made up.
            calls = tuple(call for call in calls if call.name == form.tool.name)[:1]
        if not calls and attempt:
            break
        if any(call.name != form.tool.name for call in calls) or len(calls) > 1:
            # The model has a plan of its own, which the ordinary loop can follow.
            await run_calls(state, replace(reply, calls=calls))
            return None
        if not calls:
            continue
        before, result = result, await _run(state, form, reply, calls[0])
        if form.is_enough(result) or (before and before.text == result.text):
            break
    return result


async def propose(state: RunState, form: Form, system: str) -> TurnResult:
    """Carries a job whose outcome is one proposal. Code says what came of it, so that is true."""
    ordinary = state.spec
    tools = {**ordinary.tools, form.tool.name: form.tool}
    state.spec = own = replace(ordinary, prompt=system, tools=tools)
    if form.tool.name not in await to_thread(state.allowed_tools):
        state.spec = ordinary
        await state.record(
            TurnNotice("That cannot be proposed here, so it is taken as a question.")
        )
        return await converse(state)
    result = await submit(state, form)
    if result is None:
        if state.spec is own:
            state.spec = replace(ordinary, tools=tools)
        return await converse(state)
    if result.failed:
        # The rest is advice for the model.
        cause = result.text.removeprefix("Error: ").partition(f" Call {form.tool.name}")[0]
        raise UnclearRequestError(f"Nothing was proposed. {cause}")
    if asks_for_more(state.turn.question.text):
        state.spec = replace(ordinary, tools=tools)
        return await converse(state)
    headline = result.text.partition("\n")[0]
    # Worded so that it stays true once the proposal is approved.
    return written_by_code(
        state, f"{headline.replace('Proposed:', 'Proposed for your approval:', 1)}."
    )


def written_by_code(state: RunState, text: str) -> TurnResult:
    """An answer that states nothing about the documents, and so has no claims to check."""
    state.stream.check(Reply(text))
    return TurnResult("answered", text, claims=())


def _request(state: RunState, form: Form, *, is_held: bool) -> Request:
    spec = form.spec
    if not is_held:
        return replace(state.request([spec]), max_tokens=REPLY_TOKENS)
    properties = spec.parameters["properties"]
    blank = {name: [] if each["type"] == "array" else "" for name, each in properties.items()}
    order = prompt("form").format(tool=spec.name, form=json.dumps(blank))
    schema = spec.parameters | {"additionalProperties": False}
    request = state.request([], [Message("user", order)], is_answer=False)
    return replace(request, max_tokens=REPLY_TOKENS, json_schema=schema)


def json_object(text: str) -> Values:
    """The first JSON object in a reply, or an empty one."""
    values, _ = json_values(text, max(text.find("{"), 0))
    return values[0] if values and isinstance(values[0], dict) else {}


def _written_call(form: Form, reply: Reply) -> tuple[ToolCall, ...]:
    values = json_object(reply.text)
    call = ToolCall("c00000000", form.tool.name, json.dumps(values, ensure_ascii=False))
    return (call,) if values.keys() & set(form.asked) else ()


async def _run(state: RunState, form: Form, reply: Reply, call: ToolCall) -> ToolResult:
    context = state.context
    if not call.error:
        try:
            values, scope = await to_thread(form.complete, json.loads(call.arguments))
            call = replace(call, arguments=json.dumps(values, ensure_ascii=False))
            state.context = replace(context, scope=scope)
        except StrongroomError as error:
            call = replace(call, error=str(error))
    try:
        [result] = await run_calls(state, replace(reply, text="", calls=(call,)))
    finally:
        state.context = context
    return result
