"""Checks an answer's citation markers: that each number was given, and each quotation is there."""

from collections.abc import Iterable, Mapping

from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import Sentence, sentences
from strongroom_core.base.text.quotations import holds_quotation
from strongroom_core.records.conversations.transcript import NEVER_GIVEN, Citation


def cited(answer: str, passages: Mapping[int, Passage]) -> tuple[Citation, ...]:
    """The model's own citations, each with what is wrong with it."""
    found = sentences(answer, passages)
    quotes: dict[int, list[str]] = {}
    for index, sentence in enumerate(found):
        if sentence.quotes and (owner := _citing(found, index)) is not None:
            quotes.setdefault(owner, []).extend(sentence.quotes)
    citations = []
    for index, sentence in enumerate(found):
        numbered = [(number, marker) for marker in sentence.markers for number in marker.numbers]
        sources = [passages[number] for number, _ in numbered if number in passages]
        absent = [q for q in quotes.get(index, []) if not any(_holds(p, q) for p in sources)]
        misquoted = f"“{absent[0]}” is not in this passage." if absent else ""
        citations += [
            Citation(
                number, marker.start, marker.end, misquoted if number in passages else NEVER_GIVEN
            )
            for number, marker in numbered
        ]
    return tuple(citations)


def matched(claims: Iterable[Claim]) -> tuple[Citation, ...]:
    """Strongroom's own citations: the passages that support a claim which did not cite them."""
    return tuple(
        Citation(number, claim.end, claim.end, matched=True)
        for claim in claims
        if claim.is_matched and claim.verdict == "supported"
        for number in claim.numbers
    )


def _citing(found: list[Sentence], index: int) -> int | None:
    """The sentence whose numbers vouch for a quotation: its own, or one beside it."""
    near = [index, index + 1, index - 1, index + 2, index - 2]
    for other in (other for other in near if 0 <= other < len(found) and found[other].markers):
        introduces = other == index - 1 and found[other].text.rstrip().endswith(":")
        stands_alone = other == index + 1 and not found[other].text.strip("—–-() .")
        if introduces or stands_alone or found[other].paragraph == found[index].paragraph:
            return other
    return None


def _holds(passage: Passage, quotation: str) -> bool:
    return holds_quotation(
        f"{passage.label}\n{passage.heading}\n{passage.text_with_header}", quotation
    )
