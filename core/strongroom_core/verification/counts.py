"""Counts what a claim counts: the items of a list, or the time between two dates."""

import re
from collections.abc import Sequence
from decimal import Decimal

from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.figures import DATE, Figure, satisfies
from strongroom_core.verification.results import Grounds
from strongroom_core.verification.source import Excerpt
from strongroom_core.verification.words import terms

_LIST_OPENS = re.compile(r"[:—]|\b(?:are|were|include[sd]?|including|namely)\b")
_DAYS: dict[str, int | Decimal] = {
    "day": 1,
    "week": 7,
    "month": Decimal("30.44"),
    "year": Decimal("365.25"),
}
# A term runs to the day before its anniversary, and months differ in length.
_SLACK_DAYS = 3


def recount(figure: Figure, assertion: Assertion, excerpts: Sequence[Excerpt]) -> Grounds | None:
    """Finds an excerpt that has so many. Whether it is of the right thing is left to the model."""
    counted = " ".join(assertion.text[figure.end :].split()[:3]).rstrip(".")
    for excerpt in excerpts:
        if figure.unit in _DAYS:
            count, counted = _duration(excerpt, figure), ""
            is_about_it = excerpt.terms & assertion.terms
        else:
            count = None if figure.unit else _length(excerpt)
            is_about_it = terms(counted) & (
                terms(excerpt.row.label) if excerpt.row else excerpt.terms
            )
        if (
            count is not None
            and is_about_it
            and (satisfies(figure, count) if figure.is_limit else count == figure.value)
        ):
            grounds = Grounds(needs_reading=True)
            grounds.add(excerpt, excerpt.prose)
            grounds.add(excerpt, f"That is {figure.hedge}{figure.text} {counted}".strip() + ".")
            return grounds
    return None


def _length(excerpt: Excerpt) -> Decimal | None:
    if excerpt.row and len(excerpt.row.cells) != 1:
        return None
    listed = excerpt.row.cells[0].text if excerpt.row else _LIST_OPENS.split(excerpt.prose)[-1]
    if ";" in listed:
        return Decimal(listed.count(";") + 1)
    *items, last = listed.split(", ")
    return Decimal(len(items) + 1 + (" and " in last and not last.startswith("and ")))


def _duration(excerpt: Excerpt, figure: Figure) -> Decimal | None:
    """The time between an excerpt's two dates or years, in the figure's unit."""
    times = [fact.figure for fact in excerpt.facts if fact.figure.is_time]
    dates = [time.value for time in times if time.unit == DATE]
    days = dates or [time.value * _DAYS["year"] for time in times]
    if len(days) != 2:
        return None
    unit = _DAYS[figure.unit]
    length = abs(days[1] - days[0]) / unit
    return (
        length.to_integral() if abs(length - length.to_integral()) * unit <= _SLACK_DAYS else length
    )
