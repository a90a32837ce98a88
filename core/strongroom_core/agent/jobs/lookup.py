"""Has a small model answer a plain question by filling in a sentence and a passage's number.

Left to write freely, such a model thinks aloud, copies the passages or searches in circles.
Asked for a quotation first, it always finds one, and never declines.
"""

from asyncio import to_thread
from dataclasses import replace

from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.forms import Values, json_object
from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.loop import run_opening
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.declining import NOT_FOUND, SIGN, SignedAnswer
from strongroom_core.models.llm.errors import BrokenReplyError, ContextOverflowError, NoAnswerError
from strongroom_core.models.llm.messages import Reply, TextDelta
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}, "passage": {"type": "integer"}},
    "required": ["answer", "passage"],
    "additionalProperties": False,
}


async def look_up(state: RunState, parts: JobParts) -> TurnResult | None:
    """Returns None if the ordinary loop is to go on, with its tools."""
    opening, ordinary = await run_opening(state), replace(state.spec, opening=None)
    state.spec = ordinary
    if not (opening and opening.passages) or state.budget.rounds_left < 2:
        return None
    state.emit(Working("Reading the passages"))
    state.spec = replace(ordinary, prompt=prompt("job-lookup"))
    try:
        request = await to_thread(lambda: state.request([], is_answer=False))
        reply = await state.ask(replace(request, json_schema=_SCHEMA))
    except (NoAnswerError, BrokenReplyError, ContextOverflowError):
        return None
    finally:
        state.spec = ordinary
    form = json_object(reply.text)
    if reply.finish == "length" or (reply.text.startswith("{") and "answer" not in form):
        return None
    # A server that takes no schema may give the answer in plain words.
    text = await to_thread(_cited, state, parts, form) if "answer" in form else reply.text
    state.stream.check(Reply(text))
    state.stream.take(TextDelta(text))
    state.stream.release()
    return TurnResult("answered", text, reply.reasoning)


def _cited(state: RunState, parts: JobParts, form: Values) -> str:
    """The answer with its citation. One for which the model names no passage must prove itself."""
    answer, number = str(form["answer"] or "").strip(), str(form.get("passage") or 0).strip("[] ")
    question, sources = state.turn.question.text, state.turn.sources
    if cited_numbers(answer) or SignedAnswer.read(answer, question).is_declined:
        return answer
    if answer and number in map(str, sources):
        end = len(answer.rstrip(".!。"))
        return f"{answer[:end]} [{number}]{answer[end:]}"
    claims = parts.verifier().check(answer, sources, question=question, stop=state.stop)
    if any(claim.verdict == "supported" for claim in claims):
        return answer
    # In another language it may be declining, which only the sign can show.
    signed = f"{answer} {SIGN}"
    return signed if SignedAnswer.read(signed, question).is_declined else f"{NOT_FOUND} {SIGN}"
