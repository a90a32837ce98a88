"""Judges a claim that has the very words of a sentence of its source, in any language."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.quotations import folded_words
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.clauses import figures_in, without_years_of_dates
from strongroom_core.verification.figures import Figure, may_agree, same_kind, states
from strongroom_core.verification.results import CheckResult
from strongroom_core.verification.source import Excerpt
from strongroom_core.verification.words import NEGATION, terms

_CONDITION = re.compile(r"\b(?:if|unless|when|avoid|prohibited|forbidden|myths?|false)\b", re.I)
_SIGNS = re.compile(r"[<>≤≥≠=+±?？]")


class _Wording(NamedTuple):
    """`words` part at each figure, and `negations` say which of the others had one before it."""

    words: tuple[tuple[str, ...], ...]
    negations: tuple[int, ...]
    figures: tuple[Figure, ...]


def compare_words(assertion: Assertion, sentences: Sequence[Excerpt]) -> CheckResult | None:
    """Supports a copy. Contradicts one with a figure changed, or a "not" put in or left out."""
    ours = _wording(assertion.text)
    results = []
    for excerpt in sentences:
        theirs = _wording(excerpt.prose)
        # An item means what its list's lead makes of it, as under "Never:".
        is_conditional = NEGATION.search(excerpt.lead) or _CONDITION.search(excerpt.lead)
        if theirs.words != ours.words or not any(ours.words) or is_conditional:
            continue
        pairs = zip(ours.figures, theirs.figures, strict=True)
        differing = [(claimed, stated) for claimed, stated in pairs if not _agree(claimed, stated)]
        if not differing and theirs.negations == ours.negations:
            results.append(
                CheckResult("supported", "The passage says this in the same words.", (excerpt,))
            )
        elif not differing and len(theirs.negations) + len(ours.negations) == 1:
            results.append(
                CheckResult("contradicted", "The passage says the opposite.", (excerpt,))
            )
        elif len(differing) == 1 and theirs.negations == ours.negations:
            claimed, stated = differing[0]
            converts = claimed.unit != stated.unit and same_kind(claimed, stated)
            if not (converts or may_agree(claimed, stated) or _names_another(claimed, assertion)):
                reason = f"The source gives {stated.text}, not {claimed.text}."
                results.append(CheckResult("contradicted", reason, (excerpt,)))

    def fit(result: CheckResult) -> tuple[int, bool]:
        """Where the words stand under several headings, the question says which is meant."""
        [excerpt] = result.excerpts
        above = terms(excerpt.heading) | excerpt.source.context_terms
        return len(above & assertion.context_terms), result.verdict == "supported"

    return max(results, key=fit, default=None)


@lru_cache(maxsize=2048)
def _wording(text: str) -> _Wording:
    figures = without_years_of_dates(figures_in(text))
    edges = [0, *(edge for figure in figures for edge in (figure.start, figure.end)), len(text)]
    parts: list[tuple[str, ...]] = []
    negations: list[int] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        words: list[str] = []
        for word in folded_words(re.sub(r"n['’]t\b", " not", text[start:end])):
            if word in ("not", "never"):
                negations.append(sum(map(len, parts)) + len(words))
            else:
                words.append(word)
        parts.append((*words, *_SIGNS.findall(text, start, end)))
    return _Wording(tuple(parts), tuple(negations), tuple(figures))


def _agree(claimed: Figure, stated: Figure) -> bool:
    signs = [{value < 0 for value in figure.values} for figure in (claimed, stated)]
    has_value = any(states(claimed, value) for value in stated.values)
    return claimed.unit == stated.unit and has_value and bool(signs[0] & signs[1])


def _names_another(claimed: Figure, assertion: Assertion) -> bool:
    """Whether the figure says which thing or year is meant, so that both sentences may be true."""
    if claimed.is_time:
        return claimed not in assertion.figures or len(assertion.figures) > 1
    return assertion.is_numbered(claimed)
