"""Proposes an answer as a note, where the user asked for one and the model proposed none."""

import json
import re
import textwrap
from asyncio import to_thread

from strongroom_core.agent.loop import run_call
from strongroom_core.agent.picking import asks_for_note
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.text.declining import SignedAnswer
from strongroom_core.models.llm.messages import ToolCall
from strongroom_core.records.conversations.transcript import TurnResult

NAME_CHARS = 60
_NAMED = re.compile(
    r"\b(?:called|named|titled|title|note|as)\s+[\"“'‘]([^\"”'’]+)[\"”'’]"
    r"|\b(?:called|named|titled)\s+([^.,;:!?\n]+)",
    re.IGNORECASE,
)
_ONLY_SAVES = re.compile(r"\W*(?:\w+ ){0,3}(?:save|keep|put|turn|store) (?:that|this|it)\b", re.I)


async def propose_note(state: RunState, ending: TurnResult) -> None:
    request = state.turn.question.text
    has_tried = any(step.tool == "save_note" for step in state.turn.steps)
    if ending.stop != "answered" or has_tried or not asks_for_note(request):
        return
    subject, answer = request, ending.answer
    if state.earlier and _ONLY_SAVES.match(request):
        subject, answer = state.earlier[-1].question.text, state.earlier[-1].ending.answer
    signed = SignedAnswer.read(answer, subject)
    if state.turn.proposals or signed.is_declined or not signed.text:
        return
    if "save_note" in await to_thread(state.allowed_tools):
        named = _NAMED.search(request)
        name = textwrap.shorten(
            named[1] or named[2] if named else subject, NAME_CHARS, placeholder=""
        )
        arguments = json.dumps({"title": name, "text": signed.text}, ensure_ascii=False)
        await run_call(state, ToolCall("", "save_note", arguments), 1)
