"""Answers a question: from a search, or by a query where it asks for a spreadsheet's total."""

from asyncio import to_thread
from dataclasses import replace

from strongroom_core.agent.jobs.documents import by_file_name, name_matches, name_words
from strongroom_core.agent.jobs.forms import Form, Values, submit
from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.loop import converse
from strongroom_core.agent.picking import asks_for_total, is_plain_question
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.sizes import is_large
from strongroom_core.agent.tools.analyst.query_table import NO_ROWS, query_table
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.agent.tools.spreadsheets import is_spreadsheet, sheet_passages
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.paths import file_name
from strongroom_core.records.conversations.transcript import ToolResult, TurnResult
from strongroom_resources import prompt

READING_TOOLS = ("search_documents", "read_document", "list_documents", "query_table", "view_page")
CANDIDATE_PASSAGES = 4
CANDIDATE_SHEETS = 4


async def run(state: RunState, parts: JobParts) -> TurnResult:
    request = state.turn.question.text
    if is_plain_question(request) and not is_large(state.context_tokens):
        state.spec = replace(state.spec, prompt=prompt("job-answer"), offered=READING_TOOLS)
    if asks_for_total(request) and (sheets := await to_thread(_sheet_meant, state)):
        await _query(state, sheets)
    return await converse(state)


async def _query(state: RunState, sheets: list[Passage]) -> None:
    """Has the model write the SQL. Its result is then all that the answer is made from."""
    path = sheets[0].path

    def complete(values: Values) -> tuple[Values, Scope]:
        return values | {"table": values.get("table") or path}, state.context.scope

    def has_rows(result: ToolResult) -> bool:
        return not result.failed and "Result of" in result.text and NO_ROWS not in result.text

    label = f"Read the columns of {file_name(path)}"
    await state.record_step("query_table", label, ToolOutput(*sheets))
    ordinary = state.spec
    state.spec = replace(ordinary, prompt=prompt("job-total"))
    result = await submit(state, Form(query_table, ("sql",), "Writing a query", complete, has_rows))
    if result is None or not has_rows(result):
        state.spec = ordinary
    elif not is_large(state.context_tokens):
        state.spec = replace(state.spec, offered=())


def _sheet_meant(state: RunState) -> list[Passage]:
    """The tables of the one spreadsheet that the request is about, if it is about one."""
    if "query_table" not in state.allowed_tools():
        return []
    request, view, scope = state.turn.question.text, state.context.view, state.context.scope
    rows = view.search().documents("", scope)
    sheets = [row for row in rows if is_spreadsheet(row.path)]
    if not sheets:
        return []
    if named := by_file_name(request, rows) or (rows if len(rows) == 1 else []):
        is_one_sheet = len(named) == 1 and named[0] in sheets
        return sheet_passages(view.library().document(named[0].path)) if is_one_sheet else []
    found = view.search().passages(
        request, limit=CANDIDATE_PASSAGES, scope=scope, per_document=1, question=True
    )
    ranked = [passage.path for passage in found]
    by_name = {each.row.path: each.words for each in name_matches(request, sheets)}
    candidates = [*filter(is_spreadsheet, ranked), *by_name]
    asked = name_words(request)
    best: tuple[int, list[Passage]] = (0, [])
    for path in list(dict.fromkeys(candidates))[:CANDIDATE_SHEETS]:
        document = view.library().document(path)
        tables = sheet_passages(document)
        shared = asked & name_words(" ".join(table.text for table in tables))
        # A question about a text can say "how many" too. It must fit the sheet better than that.
        rival = max(
            (len(asked & name_words(each.text)) for each in found[:1] if each.path != path),
            default=0,
        )
        score = len(shared) + len(by_name.get(path, ()))
        if score >= max(2, rival, best[0] + 1):
            best = score, tables
    return best[1]
