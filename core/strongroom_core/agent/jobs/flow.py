"""Turns a request for repeated work into a proposed flow."""

import re
from asyncio import to_thread

from strongroom_core.agent.jobs.documents import JOB_WORDS
from strongroom_core.agent.jobs.forms import Form, Values, propose
from strongroom_core.agent.jobs.selection import source_named
from strongroom_core.agent.jobs.table import described, row_for
from strongroom_core.agent.loop import converse
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.spec import builtin_agent
from strongroom_core.agent.tools.operator.save_flow import save_flow
from strongroom_core.agent.wording import plain
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.library.store.analyser import words
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_core.work.flows.schedule import DAY_NAMES
from strongroom_core.work.flows.schedule_words import schedule_in
from strongroom_core.work.workspace.names import name_key
from strongroom_resources import prompt

SOURCES_NAMED = 30
_WANTS_SUMMARY = re.compile(
    r"summar|digest|\bsum up|round-?up|recap|\bbrief|overview|zusammen|\bresum|\bwhat'?s new"
)
_WANTS_TABLE = re.compile(r"\b(?:table|register|spreadsheet|columns?|tabelle|tableau|tabla)\b")
_CHANGES_A_FLOW = re.compile(r"\b(?:change|move|make|switch|edit|update|instead|reschedule|run)\b")
# A flow reads only what is new, at its time. A gate that asks about that would turn all away.
_NO_TEST = JOB_WORDS | set(
    map(
        stem,
        """new newly added arrived recent recently updated changed today yesterday week weekly day
        daily morning month monthly time since last there yes no folder source true""".split()
        + [day.lower() for day in DAY_NAMES],
    )
)


async def run(state: RunState, services: Services) -> TurnResult:
    request, view = state.turn.question.text, state.context.view
    asked = plain(request)
    if "operate" not in await to_thread(state.allowed_tools):
        return await converse(state)
    saved = await to_thread(lambda: [each.flow.name for each in view.flows().list()])
    if _CHANGES_A_FLOW.search(asked) and any(plain(name) in asked for name in saved):
        state.spec = builtin_agent("operator", state.spec.limits)
        return await converse(state)
    sources = await to_thread(lambda: [source.name for source in view.library().sources()])

    def complete(values: Values) -> tuple[Values, Scope]:
        scope = state.context.scope
        given = name_key(str(values.get("source") or ""))
        source = source_named(state.context, request) or next(
            (name for name in sources if name_key(name) == given and plain(name) in asked),
            scope.sources[0] if len(scope.sources) == 1 else "",
        )
        name = _unused(str(values.get("name") or "New flow"), saved)
        values = values | {"name": name, "source": source}
        values["fields"] = described(values.get("fields", []), request)
        values["schedule"] = schedule_in(asked) or values.get("schedule", "")
        if not _tests_something(str(values.get("gate") or ""), source):
            values["gate"] = ""
        if "table" in values or "note" in values or "template" in values:
            return values, scope
        wants_summary, wants_table = _WANTS_SUMMARY.search(asked), _WANTS_TABLE.search(asked)
        if wants_summary and not wants_table:
            summary = values.get("summary") or "Summarise this document."
            values |= {"fields": [], "summary": summary, "note": name}
        elif values.get("fields") and not wants_summary:
            values |= {"summary": "", "row_for": values.get("row_for") or row_for(request)}
        elif not wants_table and not values.get("fields"):
            values["note"] = name
        return values, scope

    asked_for = ("name", "source", "gate", "fields", "summary", "schedule")
    form = Form(save_flow, asked_for, "Drafting the flow", complete)
    listed = ", ".join(sources[:SOURCES_NAMED]) or "none"
    return await propose(state, form, prompt("job-flow").replace("{sources}", listed))


def _tests_something(gate: str, source: str) -> bool:
    stems = {stem(word) for word in words(gate) if word not in STOP_WORDS and word.isalpha()}
    return bool(stems - _NO_TEST - set(map(stem, words(source))))


def _unused(name: str, saved: list[str]) -> str:
    """A new flow must not take the place of one that happens to have the model's name for it."""
    taken = set(map(name_key, saved))
    choices = (name, *(f"{name} {number}" for number in range(2, len(saved) + 2)))
    return next(choice for choice in choices if name_key(choice) not in taken)
