"""A claim with its verdict and evidence, and the words in which every surface reports it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from strongroom_core.base.documents.passage import FROM_PICTURE, Passage

# Unconfirmed: checked, and not found in its source. Unchecked: no check could judge it.
Verdict = Literal["supported", "contradicted", "unconfirmed", "unchecked"]
# The check that gave a verdict. The site's model is never asked about what code decided.
Method = Literal["", "code", "entailment", "second opinion"]

WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unconfirmed", "unchecked", "supported")
DOUBTED: tuple[Verdict, ...] = ("contradicted", "unconfirmed")
VERDICT_WORDS: dict[Verdict, str] = {
    "supported": "supported",
    "contradicted": "contradicted",
    "unconfirmed": "unconfirmed",
    "unchecked": "not checked",
}
_OWN_VERDICT = re.compile(r"\(\s*(supported)(?=\s*\)| by \[)", re.I)
NOT_CHECKED = "This was not checked."
PICTURE_REASON = f"This was {FROM_PICTURE} by the model, so it cannot be checked. Look at the page."


@dataclass(frozen=True)
class Evidence:
    """The very words of passage `number` that a verdict rests on. Number 0 is a tool's report."""

    number: int
    quote: str


@dataclass(frozen=True)
class Claim:
    """A sentence or table row that states something. Its span includes its citation markers.

    `is_matched` says that the evidence is in a passage which the claim did not cite.
    """

    start: int
    end: int
    verdict: Verdict = "unchecked"
    reason: str = NOT_CHECKED
    evidence: tuple[Evidence, ...] = ()
    method: Method = ""
    is_matched: bool = False

    @property
    def is_doubted(self) -> bool:
        return self.verdict in DOUBTED

    @property
    def is_open(self) -> bool:
        """Whether the site's model may be asked about it."""
        return self.verdict in ("unconfirmed", "unchecked") and self.method != "code"

    @property
    def numbers(self) -> list[int]:
        """The passages that hold its evidence."""
        return list(dict.fromkeys(each.number for each in self.evidence if each.number))

    def redacted(self, redact: Callable[[str], str]) -> "Claim":
        evidence = tuple(Evidence(each.number, redact(each.quote)) for each in self.evidence)
        return replace(self, reason=redact(self.reason), evidence=evidence)


def tally(claims: Iterable[Claim]) -> str:
    """Counts the verdicts in words, such as "3 supported, 1 contradicted"."""
    counts = Counter(claim.verdict for claim in claims)
    return ", ".join(f"{counts[v]:,} {word}" for v, word in VERDICT_WORDS.items() if counts[v])


def mark_position(text: str, claim: Claim) -> int:
    """Where a claim's mark goes: before its full stop, or inside the last cell of its row."""
    words = text[claim.start : claim.end].rstrip(" |")
    return claim.start + len(words) - words.endswith((".", "。"))


def with_verdicts(text: str, claims: Iterable[Claim]) -> str:
    """The text with each claim's verdict written after it, for wherever marks cannot be drawn."""
    parts, done = [], 0
    for claim in claims:
        position = mark_position(text, claim)
        words = VERDICT_WORDS[claim.verdict]
        if claim.is_matched and claim.numbers:
            words += f" by {''.join(f'[{n}]' for n in claim.numbers)}, matched by Strongroom"
        elif claim.reason == PICTURE_REASON:
            words += f": {FROM_PICTURE}"
        parts += [without_own_verdicts(text[done:position]), f" ({words})"]
        done = position
    return "".join([*parts, without_own_verdicts(text[done:])])


def without_own_verdicts(text: str) -> str:
    """Puts a "(supported)" of the text's own in quotation marks, so that it fools nobody."""
    return _OWN_VERDICT.sub(r"(“\1”", text)


def claim_json(text: str, claim: Claim, sources: Mapping[int, Passage]) -> dict[str, Any]:
    evidence = [
        {
            "number": each.number or None,
            "path": getattr(sources.get(each.number), "path", None) or None,
            "page": getattr(sources.get(each.number), "page", None),
            "quote": each.quote,
        }
        for each in claim.evidence
    ]
    return {
        "text": text[claim.start : claim.end],
        "start": claim.start,
        "end": claim.end,
        "verdict": claim.verdict,
        "reason": claim.reason,
        "evidence": evidence,
    }
