"""Runs the questions and scores each one."""

import re
import time
from asyncio import to_thread
from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel

from strongroom_core.agent.agent import Agent
from strongroom_core.agent.parts import AgentParts
from strongroom_core.agent.report import annotated
from strongroom_core.agent.support import declines
from strongroom_core.errors import RefusedError
from strongroom_core.evaluation.questions import Case
from strongroom_core.records.turns import Turn
from strongroom_core.tools.builtin.search_documents import PASSAGES


class Score(BaseModel):
    """A measure is None where the question, or a run with no model, gives nothing to judge."""

    question: str
    retrieved: bool | None = None
    cited: bool | None = None
    facts: bool | None = None
    verified: bool | None = None
    declined: bool | None = None
    rounds: int = 0
    tokens: int = 0
    seconds: float = 0
    answer: str = ""
    links: list[str] = []
    error: str = ""


def score_retrieval(parts: AgentParts, case: Case) -> Score:
    began = time.monotonic()
    passages = parts.search.passages(case.question, limit=PASSAGES, question=True)
    return Score(
        question=case.question,
        retrieved=_includes(case, (passage.path for passage in passages)),
        seconds=time.monotonic() - began,
    )


async def score_answer(parts: AgentParts, agent: Agent, case: Case) -> Score:
    began = time.monotonic()
    try:
        turn = await agent.ask(case.question, surface="cli")
    except RefusedError as refusal:
        return Score(question=case.question, error=str(refusal))
    score = _judged(case, turn, time.monotonic() - began)
    for proposal in turn.proposals:
        await to_thread(parts.proposals.reject, proposal, "cli")
    # Test questions do not belong among the user's conversations, unless all are on hold.
    with suppress(RefusedError):
        await to_thread(parts.sessions.delete, turn.session)
    return score


def is_named(path: str, name: str) -> bool:
    path, name = (text.replace("\\", "/").casefold() for text in (path, name))
    return path == name or path.endswith(f"/{name}")


def _judged(case: Case, turn: Turn, seconds: float) -> Score:
    ending = turn.ending
    links = [turn.passages[cited.number].path for cited in ending.citations if cited.valid]
    own = [cited.valid for cited in ending.citations if not cited.matched]
    prose = ending.answer
    for cited in ending.citations:
        prose = prose[: cited.start] + " " * (cited.end - cited.start) + prose[cited.end :]
    return Score(
        question=case.question,
        retrieved=_includes(case, (passage.path for passage in turn.sources.values())),
        cited=_includes(case, links),
        facts=all(_states(prose, fact) for fact in case.facts) if case.facts else None,
        verified=all(own) if own else None,
        declined=declines(ending.answer) if case.no_answer else None,
        rounds=ending.rounds,
        tokens=ending.tokens,
        seconds=seconds,
        answer=annotated(ending),
        links=list(dict.fromkeys(links)),
        error=ending.error,
    )


def _includes(case: Case, paths: Iterable[str]) -> bool | None:
    found = any(is_named(path, name) for path in paths for name in case.documents)
    return found if case.documents else None


def _states(answer: str, fact: str) -> bool:
    """As whole words, so that "5" is found in neither "15" nor "5.5"."""
    spellings = [r"\s*".join(map(re.escape, one.split())) for one in fact.split("|") if one.strip()]
    pattern = rf"(?<![a-z0-9])(?<!\d[.,])(?:{'|'.join(spellings)})(?![a-z0-9]|[.,]\d)"
    return bool(re.search(pattern, answer, re.I))
