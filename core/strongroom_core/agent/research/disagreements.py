"""Finds the findings of different documents that cannot both be right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from strongroom_core.agent.research.catalogue import Catalogue, series_of, years_in
from strongroom_core.agent.research.findings import Finding
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.library.paths import file_name
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.figures import (
    DATE,
    Figure,
    may_agree,
    same_kind,
    states,
    values_as,
)
from strongroom_core.verification.names import names_in
from strongroom_core.verification.quantities import months_in
from strongroom_core.verification.verifier import Verifier
from strongroom_core.verification.words import FRAME, NEGATION, Terms, terms

# The share of their words that two findings need in common for the checker to be asked about them.
_ALIKE = 0.6
_MOST_CHECKED_PAIRS = 40
# From so many values on, a measure is each document's own, as a contract's notice period is.
_OWN_VALUES = 3
_NO_MEASURE = FRAME | terms("total says states")


class Disagreement(NamedTuple):
    """`is_in_figures` unless it rests on the checker's word alone."""

    one: Finding
    other: Finding
    is_in_figures: bool


class Conflicts(NamedTuple):
    """`varying` counts the findings whose differing figures were taken for each document's own.

    `unexamined` counts the pairs that there were too many of to put to the checker.
    """

    found: list[Disagreement]
    varying: int
    unexamined: int


@dataclass(frozen=True, eq=False)
class _Side:
    """A finding as it is compared. `owner` is whom its document is named after, if anyone."""

    finding: Finding
    passage: Passage
    owner: str

    @cached_property
    def assertion(self) -> Assertion:
        return Assertion(self.finding.text)

    @cached_property
    def words(self) -> Terms:
        return self.assertion.terms - _NO_MEASURE

    @cached_property
    def names(self) -> set[str]:
        return {name.casefold() for name in names_in(self.assertion, ())}

    @cached_property
    def labels(self) -> list[Figure]:
        """The figures that say which thing is meant, as the 3 in "Pump 3 gives 40 litres"."""
        figures = self.assertion.figures
        return [
            each
            for each in figures
            if self.assertion.is_numbered(each)
            or (each.text.isdecimal() and not each.is_time and each is not figures[-1])
        ]

    def years(self, figure: Figure | None = None) -> frozenset[int]:
        """When it holds: by its own words, or else by its document's name."""
        own = figure.years if figure else self.assertion.years
        # A date that is itself the figure, such as a deadline, names no period.
        is_dated = own and not (figure and figure.is_time)
        return own if is_dated else frozenset(years_in(file_name(self.passage.path)))


def find_disagreements(
    findings: Sequence[Finding],
    sources: Mapping[int, Passage],
    catalogue: Catalogue,
    verifier: Verifier,
) -> Conflicts:
    """Compares the findings in pairs, by their figures and then by the checker. It blocks."""
    sides = [
        _Side(each, passage, _owner(passage.path, catalogue))
        for each in dict.fromkeys(findings)
        for passage in [sources[each.numbers[0]]]
    ]
    by_names: dict[frozenset[str], list[_Side]] = {}
    for side in sides:
        by_names.setdefault(frozenset(side.names), []).append(side)
    candidates = (pair for group in by_names.values() for pair in combinations(group, 2))
    pairs = [pair for pair in candidates if _are_comparable(*pair)]
    differing = [pair for pair in pairs if _figures_differ(*pair)]
    groups = {side: [side] for side in sides}
    for one, other in differing:
        groups[one].append(other)
        groups[other].append(one)
    own = {side for side, group in groups.items() if _is_each_documents_own(group)}
    found = [
        Disagreement(one.finding, other.finding, True)
        for one, other in differing
        if own.isdisjoint([one, other])
    ]
    worded = [
        (one, other)
        for one, other in pairs
        if not (one.assertion.figures or other.assertion.figures) and one.years() == other.years()
    ]
    for one, other in worded[:_MOST_CHECKED_PAIRS]:
        if _contradicts(verifier, one, other) and _contradicts(verifier, other, one):
            found.append(Disagreement(one.finding, other.finding, False))
    return Conflicts(found, len(own), max(len(worded) - _MOST_CHECKED_PAIRS, 0))


def _owner(path: str, catalogue: Catalogue) -> str:
    word = series_of(path)
    return word.casefold() if word and (word.isupper() or catalogue.is_name(word)) else ""


def _are_comparable(one: _Side, other: _Side) -> bool:
    """Whether two findings with the same names are from two documents, and much alike."""
    if one.passage.digest == other.passage.digest or one.finding.text == other.finding.text:
        return False
    if len(one.words & other.words) < max(_ALIKE * len(one.words | other.words), 1):
        return False
    # Two firms' reports can both speak of "net sales in Europe".
    owners = {one.owner, other.owner} - {""}
    said = ["".join(side.finding.text.casefold().split()) for side in (one, other)]
    return len(owners) < 2 or any(all(owner in text for text in said) for owner in owners)


def _figures_differ(one: _Side, other: _Side) -> bool:
    ours, theirs = one.assertion, other.assertion
    if months_in(ours.text) != months_in(theirs.text):
        return False
    if bool(NEGATION.search(ours.text)) != bool(NEGATION.search(theirs.text)):
        return False
    if [each.values for each in one.labels] != [each.values for each in other.labels]:
        return False
    matched = list(_same_measures(one, other))
    # Where a sentence gives several figures for one measure, any of them may be the one meant.
    agreeing = {each for pair in matched if _agree(*pair) for each in pair}
    return any(agreeing.isdisjoint(pair) for pair in matched)


def _same_measures(one: _Side, other: _Side) -> Iterator[tuple[Figure, Figure]]:
    for a, b in product(one.assertion.figures, other.assertion.figures):
        if a in one.labels or b in other.labels:
            continue
        is_same_time = a.is_time or _dates(one) == _dates(other)
        is_same_measure = a.topic - _NO_MEASURE == b.topic - _NO_MEASURE and a.role == b.role
        if is_same_measure and is_same_time and same_kind(a, b) and one.years(a) == other.years(b):
            yield a, b


def _dates(side: _Side) -> tuple[set[int], set[object]]:
    days = (each.values for each in side.assertion.times if each.unit == DATE)
    return side.assertion.months, set(days)


def _agree(a: Figure, b: Figure) -> bool:
    return any(
        may_agree(x, y) or any(states(x, value) for value in values_as(y, x))
        for x, y in ((a, b), (b, a))
    )


def _is_each_documents_own(group: list[_Side]) -> bool:
    """Whether findings that differ are what many documents of one kind each say of themselves."""
    values = {tuple(figure.values for figure in each.assertion.figures) for each in group}
    is_one_kind = len({series_of(each.passage.path).casefold() for each in group}) == 1
    return len(values) >= _OWN_VALUES and (is_one_kind or not group[0].names)


def _contradicts(verifier: Verifier, side: _Side, other: _Side) -> bool:
    """Whether the passage behind the other finding contradicts this one."""
    return any(
        verifier.check_sentence(replace(sentence, cites=[1]), {1: other.passage}).verdict
        == "contradicted"
        for sentence in claims_in(side.finding.text)
    )
