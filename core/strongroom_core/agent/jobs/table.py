"""Turns a request for a table into a proposal to fill it."""

import re

from strongroom_core.agent.jobs.forms import Form, Values, propose
from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.jobs.selection import choose_documents
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.tools.analyst.extract_table import extract_table
from strongroom_core.agent.wording import plain
from strongroom_core.base.documents.scope import Scope
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

# Things of which one document holds many.
_ITEM = (
    r"(?:action|line|work) item|event|action|requirement|item|decision|risk|finding|obligation"
    r"|task|recommendation|step|defect|milestone|deliverable|commitment|clause|deadline"
)
_ROW_FOR = re.compile(
    rf"\b(?:(?:row|line) (?:per|for each)|each|every) ({_ITEM})\b(?! (?:report|log|form|file))"
    r"|(?:\b(?:table|list|register|spreadsheet) of|\btabulate|\ball)(?: all| the"
    rf"| open)* ({_ITEM})s\b"
)


async def run(state: RunState, parts: JobParts) -> TurnResult:
    request = state.turn.question.text

    def complete(values: Values) -> tuple[Values, Scope]:
        item = str(values.get("row_for") or row_for(request))
        others = [str(values.get("fields", "")), item]
        query, scope = choose_documents(state, str(values.get("query") or ""), others)
        return values | {"query": query, "row_for": item}, scope

    form = Form(extract_table, ("table", "fields", "query"), "Choosing the columns", complete)
    return await propose(state, form, prompt("job-table"))


def row_for(request: str) -> str:
    """What the request wants a row for, where that is not a document."""
    asked = plain(request)
    if found := _ROW_FOR.search(asked):
        return found[1] or found[2]
    return "event" if re.search(r"\b(?:timeline|chronology)\b", asked) else ""
