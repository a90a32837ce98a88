"""Asks the entailment model whether a source says what a claim says, and finds where."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from strongroom_core.models.local.entailment import Entailment
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.names import is_in_file_name, swapped_party
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.source import Excerpt, SourcePassage
from strongroom_core.verification.words import (
    FRAME,
    NEGATION,
    REFERS_BACK,
    Terms,
    added_logic,
    terms,
)

# A claim is supported if its score passes _SUPPORT. The score is the log-odds of entailment, less
# these weights. All were fitted on the tuning halves: see docs/development/figures/claims.md.
_SUPPORT = -1.7
_NEW_TERMS, _ADDED_LOGIC, _CONTRADICTION = 1.3, 2.4, 0.45
_LEAST_ENTAILMENT, _LEAST_CONTRADICTION, _SURE = 0.3, 0.95, 0.99
# The model calls anything about another subject a contradiction, so this share of the claim's
# terms must be in the excerpts.
_LEAST_SHARED, _LEAST_SHARED_IF_SURE = 0.6, 0.25

_MOST_EXCERPTS, _MOST_TRIED = 3, 8
_PREMISE_CHARS = 1100
_WE = re.compile(r"\b(?:[Ww]e|[Tt]he Company)\b(?!['’])")
_OUR = re.compile(r"\b(?:[Oo]ur|[Tt]he Company['’]s)\b")
_DEFAULT = re.compile(r"\bdefault\b", re.IGNORECASE)
_USUAL = re.compile(r"default|normally|usual|initial|standard|preset|factory|unless", re.IGNORECASE)
_NOT_SAID = CheckResult("unconfirmed", "This was not found in the passage.", method="entailment")


def check_meaning(
    model: Entailment,
    assertion: Assertion,
    names: Sequence[str],
    sources: Sequence[SourcePassage],
    grounds: Grounds,
) -> CheckResult:
    """Reads the excerpts that cover the claim best and then, if need be, what is round them."""
    # Rows of figures are for code, which has given those that it could confirm.
    excerpts = [
        excerpt
        for source in sources
        for excerpt in source.excerpts
        if not (excerpt.is_figures and grounds.excerpts)
    ]
    closest = _closest(assertion.terms, excerpts, list(grounds.excerpts))
    if not closest:
        return _NOT_SAID

    def pair(chosen: Sequence[Excerpt]) -> tuple[str, str]:
        return _premise(chosen, grounds, names, assertion.years), assertion.text

    lead = closest[0].lead
    if NEGATION.search(" ".join(lead.split()[-1:])) and not NEGATION.search(assertion.text):
        reason = f"In the passage, this stands under “{lead}”"
        return CheckResult("unconfirmed", reason, tuple(closest[:1]), "entailment")
    if swap := swapped_party(assertion.text, names, pair(closest)[0]):
        return CheckResult("unconfirmed", swap, tuple(closest), "entailment")
    if _DEFAULT.search(assertion.text) and not _USUAL.search(pair(closest)[0]):
        # The model takes any option that a manual describes for the default one.
        reason = "The passage does not say that this is the default."
        return CheckResult("unconfirmed", reason, tuple(closest), "entailment")
    wide = _widened(closest, [each for each in excerpts if each.source is closest[0].source])
    [entailment], [contradiction] = (
        model.entails([pair(closest)]),
        model.contradicts([pair(closest)]),
    )
    wanted = assertion.terms - FRAME
    new = wanted.difference(grounds.covered, *(source.terms for source in sources))
    doubt = (
        _NEW_TERMS * len(new) / max(len(wanted), 1)
        + _ADDED_LOGIC * added_logic(assertion.text, pair(wide)[0])
        + _CONTRADICTION * max(_log_odds(contradiction), -2)
    )
    needed = max(_LEAST_ENTAILMENT, 1 / (1 + math.exp(-_SUPPORT - doubt)))
    reason = " ".join([*grounds.reasons, "The passage says this in other words."])
    if contradiction >= _LEAST_CONTRADICTION:
        share = _LEAST_SHARED if contradiction < _SURE else _LEAST_SHARED_IF_SURE
        shared = wanted & terms(pair(closest)[0])
        if entailment < _LEAST_ENTAILMENT and len(shared) >= max(share * len(wanted), 1):
            return CheckResult(
                "contradicted", "The passage says otherwise.", tuple(closest), "entailment"
            )
    elif entailment > needed:
        # The last excerpts may have been chosen for a word that the claim can do without.
        fewest = closest[: len(grounds.excerpts) or 1]
        if fewest != closest and model.entails([pair(fewest)])[0] > max(needed, entailment - 0.1):
            closest = fewest
        return CheckResult("supported", reason, tuple(closest), "entailment")
    elif (others := wide[len(closest) :]) and model.entails([pair(wide)])[0] > needed:
        # It rests on words that it does not share, so the model must point them out.
        others = others[:_MOST_TRIED]
        scores = model.entails([pair([*closest, other]) for other in others])
        if max(scores) > needed:
            found = others[scores.index(max(scores))]
            # A citation opens at the first.
            says_most = 2 * len(wanted & closest[0].terms) > len(wanted)
            evidence = (*closest, found) if says_most else (found, *closest)
            return CheckResult("supported", reason, evidence, "entailment")
        # A row is a fact or two, so a claim may need several that share no word with it.
        if all(each.row for each in wide):
            return CheckResult("supported", reason, tuple(wide), "entailment")
    if assertion.figures and grounds.excerpts:
        reason = "The passage has its figures, but the rest was not found there."
        return CheckResult("unconfirmed", reason, grounds.excerpts, "entailment")
    return _NOT_SAID


def _log_odds(probability: float) -> float:
    return math.log(max(probability, 1e-5) / max(1 - probability, 1e-5))


def _closest(wanted: Terms, excerpts: list[Excerpt], chosen: list[Excerpt]) -> list[Excerpt]:
    """Adds the excerpts that hold most of the words still wanted, each word weighted by its IDF."""
    counts = Counter(term for excerpt in excerpts for term in excerpt.terms & wanted)
    weights = {term: math.log(1 + len(excerpts) / count) for term, count in counts.items()}
    wanted = wanted.difference(*(excerpt.terms for excerpt in chosen))

    def gain(excerpt: Excerpt) -> float:
        return sum(weights[term] for term in excerpt.terms & wanted) - len(excerpt.terms) / 1000

    while len(chosen) < _MOST_EXCERPTS and (rest := [e for e in excerpts if e not in chosen]):
        best = max(rest, key=gain)
        if chosen and not best.terms & wanted - FRAME:
            break
        chosen.append(best)
        wanted -= best.terms
    return chosen


def _widened(closest: list[Excerpt], excerpts: list[Excerpt]) -> list[Excerpt]:
    """With as many of their neighbours as the model reads in good time."""
    chosen, room = list(closest), _PREMISE_CHARS - sum(len(each.prose) for each in closest)
    for excerpt in sorted(excerpts, key=lambda each: abs(each.start - closest[0].start)):
        if (
            excerpt not in chosen
            and not excerpt.is_figures
            and (room := room - len(excerpt.prose)) > 0
        ):
            chosen.append(excerpt)
    return chosen


def _premise(
    chosen: Sequence[Excerpt], grounds: Grounds, names: Sequence[str], years: frozenset[int]
) -> str:
    """The excerpts in their order, under the name of their document and their heading."""
    parts = []
    in_order = sorted(chosen, key=lambda each: (each.source.number, each.start))
    for source, excerpts in groupby(in_order, key=lambda each: each.source):
        lines = [" ".join(source.antecedents.split()[1:])]
        for excerpt in excerpts:
            position = source.excerpts.index(excerpt) if excerpt in source.excerpts else 0
            if position and not excerpt.row and REFERS_BACK.match(excerpt.quote):
                earlier = source.excerpts[position - 1]
                lines.append(grounds.premise(earlier))
            lines += [
                excerpt.heading and f"{excerpt.heading}:",
                excerpt.lead,
                grounds.premise(excerpt),
            ]
        text = " ".join(dict.fromkeys(filter(None, lines)))
        owner = next((name for name in names if is_in_file_name(name, source)), "")
        if owner:
            text = _OUR.sub(f"{owner}'s", _WE.sub(owner, text))
        row = next((each.row for each in chosen if each.row and each.source is source), None)
        dated = [
            str(year) for year in years if str(year) in source.document and str(year) not in text
        ]
        title = [
            " ".join([owner or source.title, *dated]).strip(),
            source.passage.section,
            row.section if row else "",
        ]
        parts.append(": ".join([*dict.fromkeys(filter(None, title)), text]))
    return " ".join(parts)
