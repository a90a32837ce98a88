"""Turns a transcript into the messages of one request, compacted to fit the model's context.

Some servers cut a long prompt without a word, so it is measured here. What goes first is what
matters least: earlier turns' tool work, then earlier turns, then this turn's older results.
A call always goes together with its result, and a passage keeps its number. Only this turn's
reasoning is sent back to the model.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.declining import SIGN
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.analyser import words
from strongroom_core.models.llm.messages import Message, ToolCall, ToolSpec
from strongroom_core.models.llm.tokens import estimate_prompt, estimate_tokens
from strongroom_core.records.conversations.transcript import (
    AssistantMessage,
    NumberedPassage,
    ToolResult,
)
from strongroom_core.records.conversations.turns import Turn
from strongroom_resources import prompt

NO_RESULT = "Error: the turn was interrupted before this call finished."
LEFT_OUT = "(Left out to save room. Repeat the call if you need it.)"
EARLIER_QUESTIONS = 5
_REPEATED_CHARS = 240
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,}(?: \d+\b)?")
_NAMED_CHARS, _MOST_ABSENT = 500, 2


def prompt_room(context_tokens: int, tools: Sequence[ToolSpec]) -> int:
    """Returns the tokens that are left for messages beside the tools and the reply."""
    return context_tokens - min(context_tokens // 6, 8192) - estimate_prompt([], tools)


def room_for_results(system: str, earlier: Sequence[Turn], turn: Turn, room: int) -> int:
    """Returns the tokens that a new round of results may take and still be sent whole."""
    room = _room_for_turn(earlier, room - estimate_prompt([Message("system", system)]))
    emptied = {step.call_id: replace(step, items=(LEFT_OUT,)) for step in turn.steps}
    wrapping = estimate_prompt([Message("user", prompt("question") + _reminder_to_cite(turn))])
    return room - estimate_prompt(_messages(turn, emptied, _rounds(turn, room))) - wrapping


def build_messages(system: str, earlier: Sequence[Turn], turn: Turn, room: int) -> list[Message]:
    """Returns a request's messages within `room` tokens. Raises if the question cannot fit."""
    room -= estimate_prompt([Message("system", system)])
    current = _with_outcomes(_compacted(turn, _room_for_turn(earlier, room)), earlier)
    room -= estimate_prompt(current)
    if room < 0:
        raise StrongroomError(
            "The question is too long for the model's context window. "
            "Shorten it, or add the text to the library and ask about it there."
        )
    history, left_out = _history(earlier, room)
    reminder = _reminder(left_out)
    if reminder and estimate_prompt([*history, Message("system", reminder)]) <= room:
        system += reminder
    return [Message("system", system), *history, *current]


def _history(earlier: Sequence[Turn], room: int) -> tuple[list[Message], Sequence[Turn]]:
    """Returns the latest turns that fit, whole if they can be, and the turns that are left out."""
    kept: list[tuple[Turn, list[Message], int]] = []
    for turn in reversed(earlier):
        brief = _brief(turn) if kept else _clipped(_brief(turn), room)
        if (tokens := estimate_prompt(brief)) > room:
            break
        room -= tokens
        kept.append((turn, brief, tokens))
    history: list[Message] = []
    for turn, brief, tokens in kept:
        messages = brief
        if room > 0:
            whole = [*_messages(turn, _results(turn), _rounds(turn, 0)), _answer(turn)]
            room -= estimate_prompt(whole) - tokens
            messages = whole if room >= 0 else brief
        history = messages + history
    return history, earlier[: len(earlier) - len(kept)]


def _room_for_turn(earlier: Sequence[Turn], room: int) -> int:
    """Returns `room` less a share for the turn before, without which a follow-up means little."""
    latest = _with_outcomes(_brief(earlier[-1]), earlier) if earlier else []
    return room - min(estimate_prompt(latest), room // 4)


def _brief(turn: Turn) -> list[Message]:
    return [Message("user", turn.question.text), _answer(turn)]


def _clipped(messages: list[Message], room: int) -> list[Message]:
    chars = max(len(message.text) for message in messages)
    while estimate_prompt(messages) > room and (chars := chars * 3 // 4) > 40:
        messages = [
            replace(each, text=f"{each.text[:chars]}…") if len(each.text) > chars else each
            for each in messages
        ]
    return messages


def _answer(turn: Turn) -> Message:
    if turn.ending.declined:
        # A model copies the form of its earlier answers.
        return Message("assistant", f"{turn.ending.answer} {SIGN}")
    return Message("assistant", turn.ending.answer or "(No answer was given.)")


def _reminder(left_out: Sequence[Turn]) -> str:
    asked = [f"\n- {turn.question.text[:120]}" for turn in left_out[-EARLIER_QUESTIONS:]]
    return "\n\nEarlier, the user also asked:" + "".join(asked) if asked else ""


def _with_outcomes(current: list[Message], earlier: Sequence[Turn]) -> list[Message]:
    """Tells the model what people have since done with its proposals."""
    outcomes = [r.text for r in earlier[-1].notices if r.kind == "outcome"] if earlier else []
    if not outcomes:
        return current
    news = "".join(f"(Since your last answer: {outcome[:200]})\n" for outcome in outcomes[-3:])
    return [replace(current[0], text=f"{news}\n{current[0].text}"), *current[1:]]


def _compacted(turn: Turn, room: int) -> list[Message]:
    """Returns the turn's messages within `room`: older results go first, then older rounds.

    The turn is measured once. After that, a cut measures only the message that it changes.
    """
    results, rounds = _results(turn), _rounds(turn, room)
    excess = estimate_prompt(_messages(turn, results, rounds)) - room
    for call_id, result in results.items():
        if excess <= 0:
            break
        items = list(result.items)
        tokens = estimate_prompt([_message(turn, call_id, result)])
        while items and excess > 0:
            # A result's last items are its least relevant.
            freed = 0
            while items and freed < excess:
                freed += estimate_tokens(str(items.pop()))
            results[call_id] = replace(result, items=(*items, LEFT_OUT))
            before, tokens = tokens, estimate_prompt([_message(turn, call_id, results[call_id])])
            excess -= before - tokens
    while rounds and excess > 0:
        excess -= estimate_prompt(_round(turn, results, rounds.pop(0)))
    return _messages(turn, results, rounds)


def _rounds(turn: Turn, room: int) -> list[AssistantMessage]:
    """The turn's replies that made calls, with the latest reasoning that fits a third of `room`.

    The rest of the room is for passages, without which there is nothing to reason about.
    """
    left = max(room // 3, 0)
    rounds: list[AssistantMessage] = []
    for reply in reversed(turn.replies):
        reasoning = reply.reasoning if left else ""
        while (tokens := estimate_tokens(reasoning)) > left:
            # Its end is kept, which is where the model settles on its calls.
            reasoning = reasoning[len(reasoning) // 8 + 1 :]
        left = left - tokens if reasoning == reply.reasoning else 0
        rounds.insert(0, replace(reply, reasoning=reasoning))
    return rounds


def _results(turn: Turn) -> dict[str, ToolResult]:
    """The results by their calls. Of the steps that code took, the last one that read opens."""
    return {step.call_id: step for step in turn.steps if step.call_id or not step.proposal}


def _messages(
    turn: Turn, results: dict[str, ToolResult], rounds: list[AssistantMessage]
) -> list[Message]:
    calls = (message for reply in rounds for message in _round(turn, results, reply))
    return [_question(turn, results.get("")), *calls]


def _round(turn: Turn, results: dict[str, ToolResult], reply: AssistantMessage) -> list[Message]:
    calls = tuple(ToolCall(call.id, call.name, call.arguments) for call in reply.calls)
    answers = [_message(turn, call.id, results.get(call.id)) for call in calls]
    if answers and reply.rounds_left:
        left = counted(reply.rounds_left - 1, "more round")
        remark = f"(You can use tools for {left}.)" if reply.rounds_left > 1 else "(Now answer.)"
        answers[-1] = replace(answers[-1], text=f"{answers[-1].text}\n\n{remark}")
    return [Message("assistant", reply.text, calls, reasoning=reply.reasoning), *answers]


def _message(turn: Turn, call_id: str, result: ToolResult | None) -> Message:
    """Returns the message that carries a result. The opening search's is the question."""
    if not call_id:
        return _question(turn, result)
    if result is None:
        return Message("tool", NO_RESULT, call_id=call_id)
    text = f"{result.text}\n\n{_reminder_to_cite(turn)}" if result.passages else result.text
    return Message("tool", text, call_id=call_id)


def _reminder_to_cite(turn: Turn) -> str:
    # A small model takes the last thing that it reads for the request.
    question = textwrap.shorten(turn.question.text[:_NAMED_CHARS], _REPEATED_CHARS, placeholder="…")
    return prompt("cite").format(question=question)


def _absent_names(question: str, passages: str) -> str:
    """Says which of the question's names no passage has. A small model answers for a neighbour."""
    held = "".join(words(passages))
    names = _NAME.findall(question[:_NAMED_CHARS])
    absent = [name for name in dict.fromkeys(names) if "".join(words(name)) not in held]
    # Where every noun has a capital, as in German, they are no names.
    if not 0 < len(absent) <= _MOST_ABSENT:
        return ""
    return f"\n\n(No passage here mentions {' or '.join(absent)}.)"


def _question(turn: Turn, opening: ToolResult | None) -> Message:
    text = turn.question.text
    if turn.question.attachment:
        text = f"The user is looking at this:\n{turn.question.attachment}\n\n{text}"
    if opening and not opening.failed:
        passages = [str(item) for item in opening.items if isinstance(item, NumberedPassage)]
        if passages:
            shown = "\n\n".join(passages)
            shown += _absent_names(turn.question.text, shown)
            # The question comes last and alone: after instructions, a small model thinks aloud.
            text = prompt("question").format(passages=shown, question=text)
        elif LEFT_OUT not in opening.items:
            text = prompt("question-unmatched").format(question=text)
    if opening and opening.gaps:
        text = f"({opening.gaps})\n\n{text}"
    return Message("user", text)
