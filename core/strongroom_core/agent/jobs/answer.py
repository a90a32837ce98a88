"""Answers a question: from a search, or by a query where it asks for a spreadsheet's total."""

from dataclasses import replace

from strongroom_core.agent.jobs.lookup import look_up
from strongroom_core.agent.jobs.total import total
from strongroom_core.agent.loop import converse
from strongroom_core.agent.picking import asks_for_total, is_plain_question, needs_tools
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.models.llm.tokens import is_large
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

READING_TOOLS = ("search_documents", "read_document", "list_documents", "query_table", "view_page")


async def run(state: RunState, services: Services) -> TurnResult:
    request = state.turn.question.text
    is_small_task = is_plain_question(request) and not is_large(state.context_tokens)
    if is_small_task:
        await state.note_allowance()
        state.spec = replace(state.spec, prompt=prompt("job-answer"), offered=READING_TOOLS)
    if (is_small_task or asks_for_total(request)) and (ending := await total(state)):
        return ending
    is_lookup = is_small_task and not needs_tools(request) and not state.turn.replies
    if is_lookup and (ending := await look_up(state, services)):
        return ending
    return await converse(state)
