"""Chooses the figures that a claim calculates with or compares: by their names and their years."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.clauses import is_baseline
from strongroom_core.verification.figures import same_unit
from strongroom_core.verification.source import Fact
from strongroom_core.verification.words import (
    CHANGE,
    DIRECTIONS,
    FRAME,
    LOSS,
    OUTGOING,
    Terms,
    terms,
)

_MOST_NAMED = 200


def named_by(words: Terms, facts: Sequence[Fact]) -> list[Fact]:
    """The amounts whose row or clause these words name, the best first. Changes are left out."""
    words = words - FRAME - DIRECTIONS

    def fit(fact: Fact) -> float:
        is_named = 2 * len(words & fact.label) >= min(len(fact.label), 4)
        hits = words & ((fact.label or fact.figure.topic) | fact.column_terms)
        return len(hits) - len(fact.key_terms - words) / 3 if is_named else 0

    levels = [fact for fact in facts if is_level(fact) and fit(fact) > 0]
    levels = [fact for fact in levels[:_MOST_NAMED] if fact.is_told_apart_by(words)]
    # "Digital Marketing" does not name the row "Digital Media", nor "total assets" its subtotals.
    ranks = {(words & fact.label, fact.key_terms <= words) for fact in levels if fact.cell}

    def is_outranked(fact: Fact) -> bool:
        hits = words & fact.label
        is_partial = fact.cell is not None and not fact.key_terms <= words
        return is_partial and any(hits < more or (hits == more and exact) for more, exact in ranks)

    return sorted((fact for fact in levels if not is_outranked(fact)), key=fit, reverse=True)


def is_level(fact: Fact) -> bool:
    return not (fact.figure.is_time or fact.figure.is_spelt or fact.figure.role == "by")


def is_all_about(assertion: Assertion, fact: Fact) -> bool:
    """Whether the claim names the fact's row, and nothing that its table does not."""
    held = fact.figure.topic | fact.excerpt.source.context_terms | FRAME | CHANGE
    return bool(fact.key_terms) and fact.key_terms <= assertion.terms <= held


def are_series(fact: Fact, other: Fact) -> bool:
    """Whether they are one thing's figures at different times."""
    continues = fact.excerpt is other.excerpt and fact.figure.words <= other.figure.topic | CHANGE
    has_same_words = continues or fact.figure.topic == other.figure.topic
    return has_same_words and is_level(fact) and same_unit(fact.figure, other.figure)


def are_peers(fact: Fact, other: Fact) -> bool:
    """Whether they are different things' figures at one time."""
    years = fact.figure.years, other.figure.years
    is_one_time = (years[0] == years[1] or not all(years)) and fact.months == other.months
    is_placed = all(each.column or not each.cell for each in (fact, other))
    return fact is not other and is_one_time and is_placed and same_unit(fact.figure, other.figure)


def changes_meant(
    series: Sequence[Fact], assertion: Assertion, years: frozenset[int]
) -> Iterator[tuple[Fact, Fact]]:
    """Each figure of a series that the claim speaks of, with the one that it is compared with.

    That is the year before unless the claim names another. With no year, it means the latest.
    """
    series = [fact for fact in series if assertion.fits_period(fact.months)]
    # Of several columns under each year, a claim that names none means the total.
    parts = {fact: terms(fact.column.name.partition(", ")[2]) for fact in series if fact.column}
    if any(parts.values()):
        named = [fact for fact, part in parts.items() if part & assertion.subject]
        series = named or [fact for fact, part in parts.items() if "total" in part]
    by_year = {max(fact.figure.years): fact for fact in series if fact.figure.years}
    if len(by_year) < 2:
        ends = {fact.figure.role: fact for fact in series}
        if "from" in ends and (end := ends.get("to") or ends.get("")):
            yield end, ends["from"]
        return
    if len({fact.column for fact in series}) > len(by_year):
        return
    baselines = {max(t.years) for t in assertion.times if is_baseline(assertion.text, t)}
    subjects = (years - baselines) or (assertion.years - baselines) or assertion.context_years
    if len(subjects) > 1 and not assertion.years:
        subjects, baselines = frozenset([max(subjects)]), {min(subjects)}
    for year in sorted(subjects) or [max(by_year)]:
        earlier = max((each for each in by_year if each < year), default=0)
        baseline = min(baselines, default=earlier)
        if year != baseline and {year, baseline} <= by_year.keys():
            yield by_year[year], by_year[baseline]


def size_of(fact: Fact, series: Sequence[Fact], said: Terms) -> Decimal:
    """Its value. A loss or an outflow that is always shown as negative counts by its size."""
    is_loss = said & LOSS or (fact.label & OUTGOING and not said & terms("income flow"))
    is_flipped = is_loss and all(each.figure.is_negative for each in series)
    return -fact.figure.value if is_flipped else fact.figure.value
