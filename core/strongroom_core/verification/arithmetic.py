"""Recomputes a figure that a claim works out from its sources: a change, a sum or a share."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, permutations
from typing import NamedTuple

from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.figures import PERCENT, Figure, same_unit, states
from strongroom_core.verification.operands import (
    are_peers,
    are_series,
    changes_meant,
    is_all_about,
    is_level,
    named_by,
    size_of,
)
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.source import Fact
from strongroom_core.verification.words import CHANGE, DOWN, UP, Terms, direction, terms

_GAP = CHANGE | terms("more less fewer gain added gap exceed")
_SUM = terms("total combined together sum plus altogether")
_MEAN = terms("average mean")
_SHARE = terms("share margin ratio times per proportion accounted made represented percentage")
# What a margin or a share is of, where the claim does not say.
_WHOLE = terms("total net revenue")
_MOST_OPERANDS = 12


class Calculation(NamedTuple):
    """`working` shows it to the user, and `sentence` says it with {} for the figure."""

    value: Decimal
    operands: tuple[Fact, ...]
    working: str
    sentence: str
    words: Terms
    is_change: bool = False

    @property
    def direction(self) -> str:
        return UP if self.value > 0 else DOWN if self.value else ""

    def contradiction(self) -> CheckResult:
        excerpts = tuple(dict.fromkeys(fact.excerpt for fact in self.operands))
        return CheckResult("contradicted", f"Recomputed: {self.working}.", excerpts)

    def grounds(self, figure: str) -> Grounds:
        grounds = Grounds(reasons=[f"Recomputed: {self.working}."], covered=self.words)
        for fact in self.operands:
            grounds.add(fact.excerpt)
            grounds.covered |= fact.terms
        grounds.add(self.operands[0].excerpt, self.sentence.replace("{}", figure))
        return grounds


def recompute(
    figure: Figure,
    assertion: Assertion,
    facts: Sequence[Fact],
    found: Sequence[Fact],
) -> Grounds | CheckResult | None:
    """Tries the calculations that the claim's words call for, and no others.

    Operands are the facts that the claim names, and those of its other figures, `found`.
    """
    named = named_by(figure.topic, facts) or named_by(assertion.subject, facts)
    operands = list(dict.fromkeys([*filter(is_level, found), *named]))[:_MOST_OPERANDS]
    calculations = list(_calculations(figure, assertion, operands, facts))
    for each in calculations:
        if any(states(figure, each.value / scale) for scale in assertion.scales_of(figure)):
            said = DOWN if figure.is_negative else direction(figure.topic)
            is_reversed = each.is_change and said not in ("", each.direction)
            return each.contradiction() if is_reversed else each.grounds(figure.text)
    changes = [c for c in calculations if c.is_change and is_all_about(assertion, c.operands[0])]
    is_certain = (
        len({each.operands for each in changes}) == 1 and figure.role == "by" and not figure.bound
    )
    return changes[0].contradiction() if is_certain else None


def difference(newer: Fact, older: Fact, said: Terms) -> Calculation:
    pair = newer, older
    change = size_of(newer, pair, said) - size_of(older, pair, said)
    when = "".join(f" in {year}" for year in newer.figure.years)
    when += "".join(f" compared to {year}" for year in older.figure.years)
    working = f"from {older.described} to {newer.described} is {_shown(change, newer, '+')}"
    sentence = f"{newer.name} {'increased' if change > 0 else 'decreased'} by {{}}{when}."
    return Calculation(change, pair, working, sentence, CHANGE, is_change=True)


def _calculations(
    figure: Figure,
    assertion: Assertion,
    operands: list[Fact],
    facts: Sequence[Fact],
) -> Iterator[Calculation]:
    years = figure.years or assertion.years or assertion.context_years
    dated = [
        fact for fact in operands if not years or fact.figure.years & years or not fact.figure.years
    ]
    if assertion.terms & _GAP or figure.role == "by":
        yield from _changes(figure, assertion, operands)
        yield from _gaps(figure, dated)
    if assertion.terms & (_SUM | _MEAN):
        yield from _sums(figure, assertion, operands, dated)
    if assertion.terms & _SHARE or assertion.text.startswith(" of ", figure.end):
        yield from _shares(figure, assertion, dated, facts)


def _changes(figure: Figure, assertion: Assertion, operands: list[Fact]) -> Iterator[Calculation]:
    firsts: dict[object, Fact] = {}
    for fact in operands:
        firsts.setdefault(fact.excerpt, fact)
    for first in firsts.values():
        # A row is a series by itself, but one report's sentence may go with another's.
        beside = first.excerpt.facts + (
            [] if len(first.excerpt.facts) > 1 and first.cell else operands
        )
        series = [fact for fact in dict.fromkeys(beside) if are_series(fact, first)]
        for newer, older in changes_meant(series, assertion, figure.years):
            change = difference(newer, older, assertion.terms)
            base = size_of(older, (newer, older), assertion.terms)
            if same_unit(figure, newer.figure):
                yield change
            # A rate can rise by points, or by a share of itself.
            if figure.unit == PERCENT and base > 0 and "point" not in figure.text:
                percent = change.value / base * 100
                working = f"from {older.described} to {newer.described} is {percent:+.2f}%"
                yield change._replace(value=percent, working=working)


def _gaps(figure: Figure, operands: list[Fact]) -> Iterator[Calculation]:
    for larger, smaller in permutations(operands, 2):
        gap = larger.figure.value - smaller.figure.value
        if gap > 0 and are_peers(larger, smaller) and same_unit(figure, larger.figure):
            working = f"{larger.described} − {smaller.described} = {_shown(gap, larger)}"
            sentence = f"{larger.name} is {{}} more than {smaller.name}."
            yield Calculation(gap, (larger, smaller), working, sentence, terms("difference gap"))


def _sums(
    figure: Figure, assertion: Assertion, operands: list[Fact], dated: list[Fact]
) -> Iterator[Calculation]:
    """Among many figures some sum will come close, so the claim must name every part."""
    named = [fact for fact in dated if fact.key_terms <= assertion.terms | assertion.context_terms]
    groups = [
        group
        for size in (2, 3, 4)
        for group in combinations(named, size)
        if all(are_peers(*pair) for pair in combinations(group, 2))
    ]
    if operands and len(assertion.years) != 1:
        span = range(min(assertion.years, default=0), max(assertion.years, default=9999) + 1)
        series = [fact for fact in operands[0].excerpt.facts if are_series(fact, operands[0])]
        groups.append(tuple(fact for fact in series if all(y in span for y in fact.figure.years)))
    kind, words = ("average", _MEAN) if assertion.terms & _MEAN else ("total", _SUM)
    for group in groups:
        if len(group) > 1 and all(same_unit(figure, fact.figure) for fact in group):
            value = Decimal(sum(fact.figure.value for fact in group))
            value /= len(group) if kind == "average" else 1
            parts = " and ".join(fact.described for fact in group)
            names = " and ".join(dict.fromkeys(fact.name for fact in group))
            working = f"the {kind} of {parts} is {_shown(value, group[0])}"
            sentence = f"The {kind} {f'of {names} ' if group[0].cell else ''}is {{}}."
            yield Calculation(value, group, working, sentence, words)


def _shares(
    figure: Figure,
    assertion: Assertion,
    operands: list[Fact],
    facts: Sequence[Fact],
) -> Iterator[Calculation]:
    """The whole is what the claim names after the figure, or else the total or the revenue."""
    after = terms(assertion.text[figure.end :])
    is_ratio = bool(assertion.terms & terms("ratio per"))
    named = named_by(after, facts)
    wholes = (
        operands
        if is_ratio
        else [
            fact
            for fact in named
            if fact.terms == named[0].terms or fact.excerpt is named[0].excerpt
        ]
    )
    wholes = wholes or [fact for fact in facts if fact.label and fact.label <= _WHOLE]
    sign, factor, word = ("%", 100, "of") if figure.unit == PERCENT else ("", 1, "times")
    for part in named_by(terms(assertion.text[: figure.start]), operands) or operands:
        for whole in filter(is_level, wholes):
            if are_peers(part, whole) and whole.figure.value:
                value = part.figure.value / whole.figure.value * factor
                working = f"{part.described} ÷ {whole.described} = {value:.2f}{sign}"
                sentence = f"{part.name} is {{}} {word} {whole.name}."
                # "Made up" is no rise.
                yield Calculation(value, (part, whole), working, sentence, _SHARE | {UP})


def _shown(value: Decimal, like: Fact, sign: str = "") -> str:
    """A result in the scale in which its operands are written."""
    number = f"{value / (like.figure.scale if like.cell else 1):{sign},.2f}".rstrip("0").rstrip(".")
    return f"{number} points" if like.figure.unit == PERCENT else number
