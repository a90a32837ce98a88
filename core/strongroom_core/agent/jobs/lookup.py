"""Has a small model answer a plain question by filling in a sentence and a passage's number.

Left to write freely, such a model thinks aloud, copies the passages or searches in circles.
Asked for a quotation first, it always finds one, and never declines.
"""

import re
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.forms import Values, json_object
from strongroom_core.agent.loop import run_opening
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.wording import plain
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.declining import NOT_FOUND, SIGN, SignedAnswer
from strongroom_core.base.text.scripts import is_latin
from strongroom_core.base.text.stems import STOP_WORDS, prefix_stem, stem
from strongroom_core.library.store.analyser import fold, words
from strongroom_core.models.llm.errors import BrokenReplyError, ContextOverflowError, NoAnswerError
from strongroom_core.models.llm.json_replies import object_schema
from strongroom_core.models.llm.messages import Message, Reply, TextDelta
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

_SUBJECT = re.compile(r"\b(?:of|for|on|at) (?:the |an? |our )?(?=([\w-]+(?: [\w-]+){0,2}))")
_FRAGMENT_WORDS = 3
_SCHEMA = object_schema({"answer": {"type": "string"}, "passage": {"type": "integer"}})


async def look_up(state: RunState, services: Services) -> TurnResult | None:
    """Returns None if the ordinary loop is to go on, with its tools."""
    opening = await run_opening(state)
    state.spec = replace(state.spec, opening=None)
    if not (opening and opening.passages) or state.budget.rounds_left < 4:
        return None
    state.emit(Working("Reading the passages"))
    try:
        reply = await _ask(state)
        if _is_fragment(state, json_object(reply.text)):
            again = Message("user", prompt("full-sentence"))
            reply = await _ask(state, [Message("assistant", reply.text), again])
        if absent := await to_thread(_absent_subjects, state, json_object(reply.text)):
            doubt = prompt("other-subject").format(words=" or ".join(absent))
            reply = await _ask(state, [Message("assistant", reply.text), Message("user", doubt)])
            absent = await to_thread(_absent_subjects, state, json_object(reply.text))
    except (NoAnswerError, BrokenReplyError, ContextOverflowError):
        return None
    form = {"answer": ""} if absent else json_object(reply.text)
    if reply.finish == "length" or (reply.text.startswith("{") and "answer" not in form):
        return None
    # A server that takes no schema may give the answer in plain words.
    text = await to_thread(_cited, state, services, form) if "answer" in form else reply.text
    state.stream.check(Reply(text))
    state.stream.take(TextDelta(text))
    state.stream.release()
    return TurnResult("answered", text, reply.reasoning)


async def _ask(state: RunState, follow_up: Sequence[Message] = ()) -> Reply:
    own = replace(state, spec=replace(state.spec, prompt=prompt("job-lookup")))
    request = await to_thread(lambda: own.request([], follow_up, is_answer=False))
    return await state.ask(replace(request, json_schema=_SCHEMA))


def _is_fragment(state: RunState, form: Values) -> bool:
    """Whether the answer is a bare name or the like, which states nothing that can be checked."""
    answer = str(form.get("answer") or "")
    # A script without spaces has whole sentences in one piece.
    is_short = is_latin(answer) and 0 < len(answer.split()) <= _FRAGMENT_WORDS
    return is_short and not re.search(r"\b\d", answer) and _number(form) in state.turn.sources


def _absent_subjects(state: RunState, form: Values) -> list[str]:
    """The words for the question's subject that the answer has, and its whole document has not.

    Asked about a press, a small model gives the pump's limit, and calls it the press's.
    """
    passage = state.turn.sources.get(_number(form))
    answer = set(words(str(form.get("answer") or "")))
    subjects = [
        word
        for phrase in _SUBJECT.findall(plain(state.turn.question.text))
        for word in takewhile(lambda word: word not in STOP_WORDS, words(phrase))
        if word in answer and len(word) > 2 and word.isascii()
    ]
    if not (passage and subjects) or SignedAnswer.read(str(form["answer"]), "").is_declined:
        return []
    document = state.context.view.library().document(passage.path)
    held = fold(f"{document.path} {document.title} {document.text}")
    return [word for word in dict.fromkeys(subjects) if prefix_stem(stem(word)) not in held]


def _number(form: Values) -> int:
    written = str(form.get("passage")).strip("[] ")
    return int(written) if re.fullmatch(r"[0-9]{1,9}", written) else 0


def _cited(state: RunState, services: Services, form: Values) -> str:
    """The answer with its citation. One for which the model names no passage must prove itself."""
    answer, number = str(form["answer"] or "").strip(), _number(form)
    question, sources = state.turn.question.text, state.turn.sources
    if cited_numbers(answer) or SignedAnswer.read(answer, question).is_declined:
        return answer
    if answer and number in sources:
        end = len(answer.rstrip(".!。"))
        return f"{answer[:end]} [{number}]{answer[end:]}"
    claims = services.verifier().check(answer, sources, question=question, stop=state.stop)
    if any(claim.verdict == "supported" for claim in claims):
        return answer
    # In another language it may be declining, which only the sign can show.
    signed = f"{answer} {SIGN}"
    return signed if SignedAnswer.read(signed, question).is_declined else f"{NOT_FOUND} {SIGN}"
