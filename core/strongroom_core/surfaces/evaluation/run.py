"""The scores of one run, their totals, and what changed since another run."""

import asyncio
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError, computed_field

from strongroom_core.agent.report import annotated
from strongroom_core.agent.tools.analyst.search_documents import PASSAGES
from strongroom_core.base.documents.claims import VERDICT_WORDS, Verdict
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.storage.files import replacing
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.runtime import Runtime
from strongroom_core.search.backend import path_key
from strongroom_core.search.service import Search
from strongroom_core.surfaces.evaluation.questions import Case, read_text


class Score(BaseModel):
    """A measure is None where the question, or a run with no model, gives nothing to judge."""

    question: str
    retrieved: bool | None = None
    cited: bool | None = None
    grounded: bool | None = None
    facts: bool | None = None
    verified: bool | None = None
    declined: bool | None = None
    verdicts: dict[Verdict, int] = {}
    corrected: bool = False
    rounds: int = 0
    tokens: int = 0
    seconds: float = 0
    answer: str = ""
    links: list[str] = []
    error: str = ""


def score_retrieval(search: Search, case: Case) -> Score:
    began = time.monotonic()
    passages = search.passages(case.question, limit=PASSAGES, question=True)
    return Score(
        question=case.question,
        retrieved=_includes(case, (passage.path for passage in passages)),
        seconds=time.monotonic() - began,
    )


def score_answer(runtime: Runtime, case: Case) -> Score:
    began = time.monotonic()
    try:
        turn = asyncio.run(runtime.agent.ask(case.question, surface="cli"))
    except RefusedError as refusal:
        return Score(question=case.question, error=str(refusal))
    score = _judged(case, turn, time.monotonic() - began)
    for proposal in turn.proposals:
        runtime.proposals.reject(proposal, "cli")
    # Test questions do not belong among the user's conversations, unless all are on hold.
    with suppress(RefusedError):
        runtime.sessions.delete(turn.session)
    return score


def is_named(path: str, name: str) -> bool:
    path, name = path_key(path), path_key(name)
    return path == name or path.endswith(f"/{name}")


def _judged(case: Case, turn: Turn, seconds: float) -> Score:
    ending = turn.ending
    links = [turn.passages[cited.number].path for cited in ending.citations if cited.valid]
    own = [cited.valid for cited in ending.citations if not cited.matched]
    verdicts = [claim.verdict for claim in turn.claims]
    supported = (claim for claim in turn.claims if claim.verdict == "supported")
    evidence = [turn.passages[number].path for claim in supported for number in claim.numbers]
    prose = ending.answer
    for cited in ending.citations:
        prose = prose[: cited.start] + " " * (cited.end - cited.start) + prose[cited.end :]
    return Score(
        question=case.question,
        retrieved=_includes(case, (passage.path for passage in turn.sources.values())),
        cited=_includes(case, links),
        grounded=_includes(case, evidence),
        facts=all(_states(prose, fact) for fact in case.facts) if case.facts else None,
        verified=all(own) if own else None,
        declined=ending.declined if case.no_answer else None,
        verdicts={each: verdicts.count(each) for each in VERDICT_WORDS},
        corrected=bool(ending.corrected),
        rounds=ending.rounds,
        tokens=ending.tokens,
        seconds=seconds,
        answer=annotated(ending),
        links=list(dict.fromkeys(filter(None, links))),
        error=ending.error,
    )


def _includes(case: Case, paths: Iterable[str]) -> bool | None:
    found = any(is_named(path, name) for path in paths for name in case.documents)
    return found if case.documents else None


def _states(answer: str, fact: str) -> bool:
    """Whether the answer has the fact as whole words: "5" is in neither "15" nor "5.5"."""
    spellings = [r"\s*".join(map(re.escape, one.split())) for one in fact.split("|") if one.strip()]
    pattern = rf"(?<![a-z0-9])(?<!\d[.,])(?:{'|'.join(spellings)})(?![a-z0-9]|[.,]\d)"
    return bool(re.search(pattern, answer, re.I))


MEASURES = {
    "retrieved": "Right document retrieved",
    "cited": "Right document cited",
    "grounded": "Supported by a right document",
    "facts": "Facts present",
    "verified": "Citations verified",
    "declined": "Rightly declined",
}
COUNTS = {
    **{str(verdict): f"Claims {words}" for verdict, words in VERDICT_WORDS.items()},
    "corrected": "Answers corrected",
}
COSTS = ("rounds", "tokens", "seconds")


class Tally(BaseModel):
    passed: int
    of: int

    def __str__(self) -> str:
        return f"{self.passed} of {self.of} ({self.passed / self.of:.0%})" if self.of else "-"


class ScoreChange(BaseModel):
    question: str
    measure: str
    better: bool


class EvaluationRun(BaseModel):
    """`model` is None for a run that scored retrieval alone."""

    model: str | None
    questions: list[Score]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def totals(self) -> dict[str, Tally | int | float]:
        totals: dict[str, Tally | int | float] = {}
        for measure in MEASURES:
            verdicts = [getattr(score, measure) for score in self.questions]
            totals[measure] = Tally(
                passed=verdicts.count(True), of=len(verdicts) - verdicts.count(None)
            )
        for verdict in VERDICT_WORDS:
            totals[verdict] = sum(score.verdicts.get(verdict, 0) for score in self.questions)
        totals["corrected"] = sum(score.corrected for score in self.questions)
        for cost in COSTS:
            totals[cost] = round(sum(getattr(score, cost) for score in self.questions), 1)
        return totals

    def changes_since(self, earlier: "EvaluationRun") -> list[ScoreChange]:
        before = {score.question: score for score in earlier.questions}
        return [
            ScoreChange(question=score.question, measure=measure, better=getattr(score, measure))
            for score in self.questions
            if score.question in before
            for measure in MEASURES
            if {getattr(score, measure), getattr(before[score.question], measure)} == {True, False}
        ]

    def save(self, file: Path) -> None:
        with replacing(file) as draft:
            draft.write_text(self.model_dump_json(indent=1), encoding="utf-8", newline="\n")

    @classmethod
    def load(cls, file: Path) -> "EvaluationRun":
        try:
            return cls.model_validate_json(read_text(file))
        except ValidationError as error:
            raise StrongroomError(
                f"{file.name} is not a run saved by `eval --save`. "
                "Questions go in a .csv, .xlsx or .jsonl file."
            ) from error
