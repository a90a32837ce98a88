"""A figure with its unit and its precision, and whether it states a value."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from strongroom_core.verification.words import Terms

Bound = Literal["", "about", "over", "under"]
# "By" is the size of a change. "From" and "to" are its ends.
Role = Literal["", "by", "from", "to"]

DATE, YEAR, ERA, PERCENT = "date", "calendar year", "era", "percent"
_UNITS = (
    {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000, "day": 86_400_000, "week": 604_800_000},
    {"month": 1, "year": 12},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    {"mg": 1, "g": 1000, "kg": 10**6, "t": 10**9, "tonne": 10**9},
    {"w": 1, "kw": 1000, "mw": 10**6, "gw": 10**9},
    {"kb": 1, "mb": 1000, "gb": 10**6},
    {"kb": 1, "mb": 1024, "gb": 1024**2},
)
# Further than this from a round number, a figure is not "about" it.
_MOST_ROUNDING = Decimal("0.1")
_NEAR_MISS = Decimal("0.15")
_LEAST_ROUNDING = Decimal("0.02")


@dataclass(frozen=True)
class Figure:
    """A quantity, a date or a year. Its span takes in its currency and unit.

    `values` are its readings, and `step` is the worth of its last digit. `hedge` is the words of
    its `bound`, such as "more than". `words` are the terms of its own clause, and `topic` adds
    those of the clause that it continues. `years` say when it holds.
    """

    text: str
    start: int
    end: int
    values: frozenset[Decimal]
    step: Decimal = Decimal(0)
    unit: str = ""
    scale: int = 1
    bound: Bound = ""
    hedge: str = ""
    role: Role = ""
    words: Terms = frozenset()
    topic: Terms = frozenset()
    years: frozenset[int] = frozenset()

    @property
    def is_time(self) -> bool:
        return self.unit in (DATE, YEAR, ERA)

    @property
    def value(self) -> Decimal:
        """The likeliest reading: 1.200 is read as in English."""
        return min(self.values, key=lambda value: (abs(value), -value))

    @property
    def is_negative(self) -> bool:
        return max(self.values) < 0

    @property
    def is_limit(self) -> bool:
        """Whether it is a "more than" or a "before", which other values can bear out."""
        return self.bound in ("over", "under")

    @property
    def is_small(self) -> bool:
        """Whether it is a count that a text may well write as a word."""
        return not self.unit and self.step == 1 and 0 <= self.value <= 12

    @property
    def is_spelt(self) -> bool:
        """Whether it is a bare number in words, which is often no figure, as in "one of them"."""
        return not self.unit and self.scale == 1 and self.text[0].isalpha()


def same_unit(one: Figure, other: Figure) -> bool:
    """Whether they could be one quantity: a percentage is never dollars, nor a day a month."""
    if one.is_time or other.is_time or PERCENT in (one.unit, other.unit):
        return one.unit == other.unit
    return one.unit == other.unit or not (one.unit and other.unit)


def same_kind(one: Figure, other: Figure) -> bool:
    """Whether they have one unit, or units that convert, as months and years do."""
    return same_unit(one, other) or any({one.unit, other.unit} <= each.keys() for each in _UNITS)


def values_as(stated: Figure, claimed: Figure) -> set[Decimal]:
    """A source's figure in the unit of the claim's."""
    tables = [each for each in _UNITS if {stated.unit, claimed.unit} <= each.keys()]
    converted = {
        v * each[stated.unit] / each[claimed.unit] for each in tables for v in stated.values
    }
    return converted or set(stated.values)


def states(claimed: Figure, value: Decimal) -> bool:
    """Whether the claimed figure is this value, or a fair rounding of it. Signs are ignored."""
    return any(_rounds_to(abs(value), abs(reading), claimed) for reading in claimed.values)


def may_agree(claimed: Figure, stated: Figure) -> bool:
    """Whether two figures that differ could both be right: one is rounded, or is only a limit."""
    if stated.is_limit or (claimed.unit != stated.unit and not same_kind(claimed, stated)):
        return stated.is_limit or claimed.value != stated.value
    values = values_as(stated, claimed)
    if claimed.is_time or (min(values) < 0) != (claimed.value < 0):
        return False
    error = min(abs(claimed.value - value) for value in values)
    if "about" in (claimed.bound, stated.bound):
        return error <= abs(claimed.value) * _NEAR_MISS
    # 84,000 may stand for 83,912, and $48.2 billion for $48,216 million.
    zeros = Decimal(10) ** int(claimed.value.normalize().as_tuple().exponent)
    step = max(zeros if zeros >= 100 else 0, stated.step if stated.scale > 1 else 0)
    return error <= min(step / 2, abs(claimed.value) * _MOST_ROUNDING)


def satisfies(claimed: Figure, value: Decimal) -> bool:
    """Whether a value is on the right side of a claim's "more than" or "before"."""
    return value > claimed.value if claimed.bound == "over" else value < claimed.value


def _rounds_to(value: Decimal, reading: Decimal, claimed: Figure) -> bool:
    if value == reading or claimed.is_time or not value:
        return value == reading
    step, error = claimed.step, abs(value - reading)
    digits = reading.normalize().as_tuple()
    if claimed.bound == "about":
        step = max(step, Decimal(10) ** int(digits.exponent))
        return error <= value * _MOST_ROUNDING and error <= max(step / 2, value * _LEAST_ROUNDING)
    # 8 bar is not 7.5 bar, and 2,000 hours are not 2,040, but 7% is 6.9%.
    is_rounded = claimed.scale > 1 or claimed.unit == PERCENT or step < 1
    is_close = reading >= 10 * step or error <= value * _MOST_ROUNDING
    return is_rounded and is_close and error <= step / 2
