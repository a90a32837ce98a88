"""Keeps verdicts true as the text that they belong to is stored, edited and outdated."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from strongroom_core.base.documents.claims import VERDICT_WORDS, Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.markdown_sentences import Sentence, cells_of, claims_in, sentences
from strongroom_core.library.published import UNKNOWN_DIGEST

OUT_OF_REACH = "The site library is out of reach, so its document may have changed"
GONE = "No longer in the library"
CHANGED = "The document has changed since"
# A sentence with one of these may take its subject from the one before.
_MAY_REFER_BACK = re.compile(
    r"(?i)\b(its?|they|them|their|he|him|his|she|her|th[ie]se?|those|such|former|latter|same)\b"
    r"|^(that|both|there|then)\b"
)


def claims_from_json(stored: Iterable[Mapping[str, Any]]) -> tuple[Claim, ...]:
    return tuple(
        Claim(**{**claim, "evidence": tuple(Evidence(**each) for each in claim["evidence"])})
        for claim in stored
    )


def shifted(claims: Iterable[Claim], by: int) -> tuple[Claim, ...]:
    """Returns the claims as they stand once `by` characters are put before their text."""
    return tuple(replace(claim, start=claim.start + by, end=claim.end + by) for claim in claims)


def used_sources(
    text: str, claims: Iterable[Claim], sources: Mapping[int, Passage]
) -> dict[int, Passage]:
    """Returns the passages that the text cites, or that hold a claim's evidence."""
    used = {*cited_numbers(text), *(number for claim in claims for number in claim.numbers)}
    return {number: passage for number, passage in sources.items() if number in used}


def awaits_check(claim: Claim) -> bool:
    """Whether no check has had its say, so that running the checks could give a verdict."""
    return claim.verdict == "unchecked" and not claim.method


def version_caveat(cited: str, current: str | None) -> str:
    """Says what became of a document since it was cited, by its digests then and now."""
    if not cited or current == cited:
        return ""
    if current == UNKNOWN_DIGEST:
        return OUT_OF_REACH
    return CHANGED if current else GONE


def with_caveats(claims: Iterable[Claim], caveats: Mapping[int, str]) -> tuple[Claim, ...]:
    """Takes back the support of each passage that may be out of date, and says why."""

    def present(claim: Claim) -> Claim:
        caveat = next(filter(None, map(caveats.get, claim.numbers)), "")
        if claim.verdict != "supported" or not caveat:
            return claim
        return replace(claim, verdict="unchecked", reason=outdated_reason(caveat), is_matched=False)

    return tuple(map(present, claims))


def outdated_reason(caveat: str) -> str:
    return f"{caveat}. The words that were cited supported this when it was checked."


def wording(text: str, claim: Claim) -> str:
    """Returns a claim's words, without Markdown or citation markers."""
    written = text[claim.start : claim.end]
    parts = cells_of(written) if written.startswith("|") else [written]
    return " · ".join(" ".join(each.text for each in sentences(part)) for part in parts if part)


def doubts(text: str, claims: Iterable[Claim], *, is_numbered: bool = True) -> Iterator[str]:
    """Yields lines of plain text that say why each doubted claim is doubted."""
    for claim in claims:
        if claim.is_doubted:
            yield f"{VERDICT_WORDS[claim.verdict].capitalize()}: “{wording(text, claim)}”"
            yield f"    {claim.reason}"
            for each in (each for each in claim.evidence if each.quote):
                cited = f" [{each.number}]" if each.number and is_numbered else ""
                yield f"    “{' '.join(each.quote.split())}”{cited}"


def carried_over(
    old_text: str, claims: Sequence[Claim], new_text: str, sources: Mapping[int, Passage]
) -> list[Claim]:
    """Returns the claims of an edited text. One that may now mean something else is unchecked."""
    by_span = {(claim.start, claim.end): claim for claim in claims}
    ends = [claim.end for claim in claims]
    known: dict[Hashable, Claim | None] = {}
    for meaning, sentence in _meanings(old_text, sources):
        following = bisect_right(ends, sentence.start)
        if claim := by_span.get((sentence.start, sentence.end)):
            known.setdefault(meaning, claim)
        elif following == len(claims) or claims[following].start >= sentence.end:
            # Its writer said that it states nothing, as with a document's name in a digest.
            known.setdefault(meaning, None)
    return [
        replace(claim, start=sentence.start, end=sentence.end)
        for meaning, sentence in _meanings(new_text, sources)
        if (claim := known.get(meaning, Claim(0, 0)))
    ]


def _meanings(text: str, sources: Mapping[int, Passage]) -> Iterator[tuple[Hashable, Sentence]]:
    """Yields each claim with all that its verdict depends on."""
    before = 0
    for each in claims_in(text, sources):
        referent = before if _MAY_REFER_BACK.search(each.text) else 0
        before = hash((each.text, referent))
        written = text[each.start : each.end]
        yield (written, tuple(each.cites), each.lead, tuple(each.cells), referent), each
