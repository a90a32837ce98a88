"""Puts a draft's open claims to the site's model, a few in each call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import Sentence, claims_in
from strongroom_core.models.llm.messages import Request
from strongroom_core.verification.second_opinion import Observer, SecondOpinion

MAX_CALLS, CLAIMS_PER_CALL, CITED_PASSAGES = 10, 4, 3


class OpenClaim(NamedTuple):
    """The claim at this position in its draft, which the local checks did not settle."""

    position: int
    claim: Claim
    sentence: Sentence
    passages: list[Passage]


def wording(sentence: Sentence) -> str:
    """A claim's words. Each cell of a row comes after its column's name."""
    cells = (f"{name}: {cell}" if name else cell for name, cell in sentence.cells)
    return "; ".join(cells) or sentence.text


async def review(
    second_opinion: SecondOpinion, batch: Sequence[OpenClaim], template: Request, observe: Observer
) -> tuple[list[OpenClaim], str]:
    """The claims that the model judged, with evidence numbered in their own passages; any notice.

    They are written out as an answer that cites the passages found for each, so the rest of the
    draft is not sent, and its own references are not taken for citations.
    """
    numbers: dict[Passage, int] = {}
    text, by_span = "", {}
    for each in batch:
        cited = [numbers.setdefault(p, len(numbers) + 1) for p in each.passages[:CITED_PASSAGES]]
        text += f"# {each.sentence.lead or 'Draft'}\n\n"
        line = f"{wording(each.sentence)} {''.join(f'[{number}]' for number in cited)}"
        by_span[len(text), len(text) + len(line)] = each
        text += f"{line}\n\n"
    sources = {number: passage for passage, number in numbers.items()}
    # One that now reads as two sentences would get a verdict on only a part of it.
    whole = [
        span for each in claims_in(text, sources) if (span := (each.start, each.end)) in by_span
    ]
    claims = [replace(by_span[span].claim, start=span[0], end=span[1]) for span in whole]
    answer = await second_opinion.review(text, claims, sources, template, observe=observe)
    judged = []
    for claim in answer.claims:
        each = by_span[claim.start, claim.end]
        # Another claim's passage may be about someone else.
        if claim.method == "second opinion" and not claim.is_matched:
            evidence = tuple(
                Evidence(each.passages.index(sources[found.number]) + 1, found.quote)
                for found in claim.evidence
            )
            moved = replace(claim, start=each.claim.start, end=each.claim.end, evidence=evidence)
            judged.append(each._replace(claim=moved))
    return judged, answer.notice
