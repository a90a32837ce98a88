"""What a check found about an assertion."""

from dataclasses import dataclass, field

from strongroom_core.base.documents.claims import Method, Verdict
from strongroom_core.verification.source import Excerpt, Fact
from strongroom_core.verification.words import Terms


@dataclass(frozen=True)
class CheckResult:
    verdict: Verdict
    reason: str
    excerpts: tuple[Excerpt, ...] = ()
    method: Method = "code"


def in_the_source(verdict: Verdict, fact: Fact, what: str, method: Method = "code") -> CheckResult:
    return CheckResult(
        verdict, f"In the source, {fact.figure.text} {what}.", (fact.excerpt,), method
    )


@dataclass
class Grounds:
    """What code has confirmed of an assertion, for the entailment model to judge the rest by.

    The model can neither round nor calculate. So `spellings` give an excerpt's figures as the
    assertion writes them, and `sentences` say what follows from it. `covered` are the terms that
    code has accounted for. Unless it `needs_reading`, those may be all that the assertion has.
    """

    sentences: dict[Excerpt, list[str]] = field(default_factory=dict)
    spellings: dict[Excerpt, dict[tuple[int, int], str]] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    covered: Terms = frozenset()
    needs_reading: bool = False

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return tuple(self.sentences)

    def add(self, excerpt: Excerpt, *sentences: str) -> None:
        known = self.sentences.setdefault(excerpt, [])
        known += [sentence for sentence in sentences if sentence not in known]

    def merge(self, other: "Grounds") -> None:
        for excerpt, sentences in other.sentences.items():
            self.add(excerpt, *sentences)
        for excerpt, spellings in other.spellings.items():
            self.spellings.setdefault(excerpt, {}).update(spellings)
        self.reasons += [reason for reason in other.reasons if reason not in self.reasons]
        self.covered |= other.covered
        self.needs_reading |= other.needs_reading

    def premise(self, excerpt: Excerpt) -> str:
        """An excerpt as the model reads it. Of a row, that is only the cells that were used."""
        sentences, text = self.sentences.get(excerpt, []), excerpt.prose
        for (start, end), spelling in sorted(self.spellings.get(excerpt, {}).items(), reverse=True):
            text = text[:start] + spelling + text[end:]
        return " ".join(
            sentences if excerpt.row and sentences else dict.fromkeys([text, *sentences])
        )
