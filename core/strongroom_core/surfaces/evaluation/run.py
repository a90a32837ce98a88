"""The scores of one run, their totals, and what changed since another run."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError, computed_field

from strongroom_core.base.documents.claims import VERDICT_WORDS, Verdict
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.storage.files import replacing
from strongroom_core.surfaces.evaluation.questions import read_text


class Score(BaseModel):
    """One question's outcome. A measure is None where there was nothing to judge.

    `number` is the question's place in its file. `reason` says why it has not `passed`.
    """

    question: str
    number: int = 0
    kind: str = ""
    passed: bool | None = None
    reason: str = ""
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
    proposals: list[str] = []
    error: str = ""


MEASURES = {
    "passed": "Passed",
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

    @classmethod
    def over(cls, scores: Iterable[Score], measure: str) -> "Tally":
        marks = [getattr(score, measure) for score in scores]
        return cls(passed=marks.count(True), of=len(marks) - marks.count(None))

    def __str__(self) -> str:
        return f"{self.passed} of {self.of} ({self.passed / self.of:.0%})" if self.of else "-"


class ScoreChange(BaseModel):
    question: str
    measure: str
    better: bool


class EvaluationRun(BaseModel):
    """The scores of one run. `model` is None for one that scored retrieval alone."""

    model: str | None
    questions: list[Score]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def totals(self) -> dict[str, Tally | int | float]:
        totals: dict[str, Tally | int | float] = {}
        for measure in MEASURES:
            totals[measure] = Tally.over(self.questions, measure)
        for verdict in VERDICT_WORDS:
            totals[verdict] = sum(score.verdicts.get(verdict, 0) for score in self.questions)
        totals["corrected"] = sum(score.corrected for score in self.questions)
        for cost in COSTS:
            totals[cost] = round(sum(getattr(score, cost) for score in self.questions), 1)
        return totals

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kinds(self) -> dict[str, Tally]:
        """How many of each kind passed."""
        groups: dict[str, list[Score]] = {}
        for score in self.questions:
            groups.setdefault(score.kind, []).append(score)
        return {kind: Tally.over(scores, "passed") for kind, scores in groups.items() if kind}

    def put(self, score: Score) -> None:
        """Adds the score in its place, instead of an earlier one of that row."""
        others = [each for each in self.questions if each.number not in (0, score.number)]
        self.questions = sorted([*others, score], key=lambda each: each.number)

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
