"""Asks the model which job a request is, where its words leave that open."""

from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.forms import json_object
from strongroom_core.agent.picking import JOB_TITLES
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.wording import plain
from strongroom_core.base.concurrency.cancel import Cancelled
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.llm.json_replies import object_schema
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.records.conversations.transcript import JobName
from strongroom_resources import prompt

REPLY_TOKENS = 40
_SCHEMA = object_schema({"job": {"type": "string", "enum": list(JOB_TITLES)}})


async def ask_which_job(state: RunState) -> JobName:
    """Never fails: whatever is wrong shows again when the request is taken as a question."""
    if state.model.unavailable() or state.budget.rounds_left < 3:
        return "answer"
    asked = [
        Message("system", prompt("pick-job")),
        Message("user", plain(state.turn.question.text)),
    ]
    state.emit(Working("Working out what is asked"))
    try:
        async with state.budget.deadline(state.stop):
            reply = await state.ask(Request(asked, max_tokens=REPLY_TOKENS, json_schema=_SCHEMA))
    except (Cancelled, StrongroomError):
        return "answer"
    named = json_object(reply.text).get("job")
    return next((job for job in JOB_TITLES if job == named), "answer")
