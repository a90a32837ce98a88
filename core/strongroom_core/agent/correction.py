"""Sends a contradicted answer back to the model, and decides whether the new one is better."""

from dataclasses import replace

from strongroom_core.agent.guardrails import StreamBuffer
from strongroom_core.agent.loop import chat
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.markdown_sentences import sentences
from strongroom_core.models.llm.messages import Message
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_core.records.conversations.turns import Turn
from strongroom_resources import prompt

NOT_CORRECTED = "The model did not correct what is contradicted."
MAX_FINDINGS = 8
MAX_QUOTE_CHARS = 500


async def rewrite(state: RunState) -> TurnResult:
    """Returns the model's second answer, unchecked. Raises if there is no whole one to show."""
    state.budget.begin_round()
    ending = state.turn.ending
    findings = [_finding(ending.answer, claim) for claim in _contradicted(state.turn)]
    request = prompt("correct").format(findings="\n\n".join(findings[:MAX_FINDINGS]))
    # The first answer stays in view until the second has proved better.
    unseen = replace(state, stream=StreamBuffer(state.stream.rules, lambda event: None))
    follow_up = [Message("assistant", ending.answer), Message("user", request)]
    reply = await chat(unseen, with_tools=False, follow_up=follow_up)
    for notice in unseen.stream.notices:
        if notice not in state.turn.notices:
            await state.record(notice)
    if reply.finish == "length":
        raise StrongroomError("Its second answer was cut short.")
    return TurnResult("answered", reply.text, reply.reasoning, model=reply.model)


def corrected_sentences(first: Turn, second: Turn) -> tuple[str, ...]:
    """The contradicted sentences that the second answer puts right. Empty if it is no better.

    It is no better if it drops what was supported, or trades one doubtful sentence for another.
    """
    before, after = first.claims, second.claims
    repeated = {_words(second, claim): claim for claim in after}
    wrong = _contradicted(first)
    # The same words with another citation are put right only if that passage supports them.
    standing = [c for c in wrong if (same := repeated.get(_words(first, c))) and not _holds(same)]
    is_better = (
        bool(after)
        and len(_contradicted(second)) < len(wrong)
        and all(repeated[_words(first, c)].verdict == "contradicted" for c in standing)
        and sum(claim.is_doubted for claim in after) < sum(claim.is_doubted for claim in before)
        and sum(map(_holds, after)) >= sum(map(_holds, before))
    )
    put_right = [claim for claim in wrong if claim not in standing] if is_better else []
    return tuple(first.ending.answer[claim.start : claim.end] for claim in put_right)


def _contradicted(turn: Turn) -> list[Claim]:
    return [claim for claim in turn.claims if claim.verdict == "contradicted"]


def _holds(claim: Claim) -> bool:
    return claim.verdict == "supported"


def _words(turn: Turn, claim: Claim) -> str:
    written = turn.ending.answer[claim.start : claim.end]
    return " ".join(sentence.text for sentence in sentences(written)).casefold()


def _finding(answer: str, claim: Claim) -> str:
    lines = [f"You wrote: {answer[claim.start : claim.end]}", claim.reason]
    for each in claim.evidence:
        source = f"Passage [{each.number}]" if each.number else "A tool's result"
        lines.append(f"{source} says: “{' '.join(each.quote.split())[:MAX_QUOTE_CHARS]}”")
    return "\n".join(lines)
