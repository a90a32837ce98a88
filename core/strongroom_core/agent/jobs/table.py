"""Turns a request for a table into a proposal to fill it."""

import re

from strongroom_core.agent.jobs.forms import Form, Values, propose
from strongroom_core.agent.jobs.selection import choose_documents
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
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
_QUALIFIER = (
    r"(?:it|they|when|on which|that|before|after|at|without|including|excluding|per)\b"
    r"(?: (?!(?:and|into|in|from|for|of each|please)\b)[\w'%-]+){1,4}"
)
_READ_CHARS = 2000
_ROW_FOR = re.compile(
    rf"\b(?:(?:row|line) (?:per|for each)|each|every) ({_ITEM})\b(?! (?:report|log|form|file))"
    r"|(?:\b(?:table|list|register|spreadsheet) of|\btabulate|\ball)(?: all| the"
    rf"| open)* ({_ITEM})s\b"
)


async def run(state: RunState, services: Services) -> TurnResult:
    request = state.turn.question.text

    def complete(values: Values) -> tuple[Values, Scope]:
        item = str(values.get("row_for") or row_for(request))
        others = [str(values.get("fields", "")), item]
        query, scope = choose_documents(state, str(values.get("query") or ""), others)
        values = values | {"fields": described(values.get("fields"), request)}
        return values | {"query": query, "row_for": item}, scope

    form = Form(extract_table, ("table", "fields", "query"), "Choosing the columns", complete)
    return await propose(state, form, prompt("job-table"))


def row_for(request: str) -> str:
    """What the request wants a row for, where that is not a document."""
    asked = plain(request)
    if found := _ROW_FOR.search(asked):
        return found[1] or found[2]
    return "event" if re.search(r"\b(?:timeline|chronology)\b", asked) else ""


def described(fields: object, request: str) -> object:
    """Gives a column back the words that the model took off it, as in "the date it happened"."""
    if not isinstance(fields, list):
        return fields
    lines = []
    for line in fields:
        name = str(line).partition("(")[0].strip()
        said = re.search(rf"\b{re.escape(name)} {_QUALIFIER}", request[:_READ_CHARS], re.IGNORECASE)
        is_bare = isinstance(line, str) and name and ":" not in line
        lines.append(f"{line}: {said[0]}" if said and is_bare else line)
    return lines
