"""Checks a rise, a fall, a "highest" or a "more than" against the figures of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from strongroom_core.verification.arithmetic import difference
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.operands import (
    are_peers,
    changes_meant,
    is_all_about,
    named_by,
    size_of,
)
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.source import Fact
from strongroom_core.verification.words import CHANGE, NEGATION, direction, terms

_COMPARISON = re.compile(
    r"\b(?P<word>(?P<more>more|higher|greater|larger|bigger)|less|lower|fewer|smaller)\b.*? than "
    r"|\b(?P<exceeds>exceed(?:s|ed)?) "
)
# Not "the largest expense", which compares rows, nor "second highest".
_EXTREME = re.compile(
    r"(?<!second[ -])(?<!third[ -])"
    r"\b(?:(?P<most>highest|largest|greatest|peak(?:ed)?)|lowest|smallest)"
    r"(?= (?:in|at|and|level|point)\b|[,.]|\Z)"
)
_GROWTH = re.compile(r"\b(?:growth|grew|rose|fell|increased?|decreased?|declined?|changed?)\b")


def compare(
    assertion: Assertion, facts: Sequence[Fact], found: Sequence[Fact]
) -> Iterator[Grounds | CheckResult]:
    """Yields what bears out or contradicts the claim, in the rows of `found` or those it names."""
    if NEGATION.search(assertion.text):
        return
    if not found and (outcome := _two_things(assertion, facts)):
        yield outcome
        return
    plain = replace(assertion, text=_EXTREME.sub("", assertion.text))
    named = [
        fact
        for fact in (named_by(assertion.terms, facts) or named_by(assertion.subject, facts))[:1]
        if is_all_about(plain, fact)
    ]
    for fact in {each.excerpt: each for each in found or named if each.cell}.values():
        series = [each for each in fact.excerpt.facts if each.is_yearly]
        if len(series) > 1:
            yield from _extremes(assertion, series)
            yield from _trends(assertion, series, is_stated=bool(found))


def _two_things(assertion: Assertion, facts: Sequence[Fact]) -> Grounds | CheckResult | None:
    """Checks "A was higher than B", where A and B are rows or columns."""
    words = _COMPARISON.search(assertion.text)
    # "A grew more than B" compares changes, and not levels.
    if words is None or _GROWTH.search(assertion.text):
        return None
    dated = [max(fact.figure.years) for fact in facts if fact.is_yearly]
    years = assertion.years or assertion.context_years or {max(dated, default=0)}
    cells = [f for f in facts if f.cell and (years & f.figure.years or not f.figure.years)]
    sides = assertion.text[: words.end()], assertion.text[words.end() :]
    pair = [fact for side in sides for fact in named_by(terms(side), cells)[:1]]
    if len(pair) < 2 or not are_peers(*pair):
        return None
    left, right = pair
    # Two rows are compared in one column, unless the sentence names another for the second.
    is_askew = left.excerpt is not right.excerpt and left.column_terms != right.column_terms
    if is_askew and not terms(sides[1]) & right.column_terms - left.column_terms:
        return None
    # A third row's name means that the sentence compares something else.
    rest = assertion.terms - left.terms - right.terms
    if any(fact.label and fact.label <= rest for fact in cells):
        return None
    gap = size_of(left, pair, assertion.terms) - size_of(right, pair, assertion.terms)
    relation = "more than" if gap > 0 else "less than" if gap else "the same as"
    reason = f"Compared: {left.described} is {relation} {right.described}."
    if relation != ("more than" if words["more"] or words["exceeds"] else "less than"):
        return CheckResult("contradicted", reason, (left.excerpt, right.excerpt))
    covered = CHANGE | terms(words["word"] or words["exceeds"]) | left.terms | right.terms
    grounds = Grounds(reasons=[reason], covered=covered)
    grounds.add(left.excerpt, f"{left.name} is {relation} {right.name}.")
    grounds.add(right.excerpt)
    return grounds


def _trends(
    assertion: Assertion, series: list[Fact], is_stated: bool
) -> Iterator[Grounds | CheckResult]:
    """Checks that the row rose or fell as the clauses about it say."""
    label = series[0].label
    figures = [
        figure for figure in assertion.figures if figure.topic & label and not figure.is_time
    ]
    clauses = frozenset().union(*(figure.topic for figure in figures)) or assertion.terms
    # A row of growth rates can fall while what it measures rises.
    if series[0].figure.topic & CHANGE or not (said := direction(clauses)):
        return
    # In "5 in 2022, up from 4 in 2021", only the first figure's year is said to have risen.
    years = next((figure.years for figure in figures if figure.role != "from"), frozenset())
    for newer, older in changes_meant(series, assertion, years):
        change = difference(newer, older, assertion.terms)
        if said != change.direction:
            yield change.contradiction()
        else:
            grounds = change._replace(sentence=change.sentence.replace(" by {}", "")).grounds("")
            yield replace(grounds, reasons=[]) if is_stated else grounds


def _extremes(assertion: Assertion, series: list[Fact]) -> Iterator[Grounds | CheckResult]:
    """Checks "highest in 2022" against the row's other years."""
    by_size = sorted(series, key=lambda fact: size_of(fact, series, assertion.terms))
    for word in _EXTREME.finditer(assertion.text):
        times = [
            time for time in assertion.times if 0 <= time.start - word.end() <= len(" in fiscal ")
        ]
        if len(times := times or assertion.times) != 1:
            continue
        [time] = times
        actual, extreme = (by_size[-1], "highest") if word["most"] else (by_size[0], "lowest")
        reason = f"Compared: the {extreme} in the table is {actual.described}."
        if not time.years & actual.figure.years:
            yield CheckResult("contradicted", reason, (actual.excerpt,))
        else:
            grounds = Grounds(reasons=[reason], covered=actual.terms | terms(word[0]))
            grounds.add(actual.excerpt, f"{actual.name} was {word[0]} in {time.text}.")
            yield grounds
