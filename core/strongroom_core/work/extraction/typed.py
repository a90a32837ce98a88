"""Turns what a user types into a cell into the column's type, or says why it cannot."""

import re
from decimal import Decimal

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.dates import read_date
from strongroom_core.base.text.numbers import plain, read_number
from strongroom_core.base.text.units import (
    CURRENCY,
    SCALES,
    SHORT_SCALES,
    normalise,
    unit_name,
    with_unit,
)
from strongroom_core.work.workspace.column_units import Unit, asked_unit
from strongroom_core.work.workspace.table import OTHER_UNIT, Column

SHOWN_CHARS = 40
_YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "1"], "yes"),
    **dict.fromkeys(["no", "n", "false", "0"], "no"),
}
_SCALE = re.compile(rf"(?i)(?<=\d) ?({'|'.join(SCALES | SHORT_SCALES)})\b(?!/)")


def typed_value(column: Column, text: str, previous: str = "", decimal_mark: str = ".") -> str:
    """The value to store. Raises StrongroomError, with the cause, for one that must not be.

    `previous` is the cell's value so far, and `decimal_mark` that of the user's region.
    """
    if column.type in ("text", "summary"):
        return text
    text = " ".join(text.split())
    if not text:
        return ""
    if column.type == "number":
        asked, previous = (
            asked_unit(column.name, column.description),
            previous.removesuffix(OTHER_UNIT),
        )
        if not asked.name and column.unit:
            # It names none, and so has that of its values.
            asked = asked._replace(name=unit_name(column.unit.split()[0]))
        return _number(text.removesuffix(OTHER_UNIT), asked, previous, decimal_mark)
    if column.type == "date":
        return _date(text)
    if answer := _YES_NO.get(text.casefold().rstrip(".")):
        return answer
    raise _refusal(text, "is neither yes nor no. Type one of them.")


def _date(text: str) -> str:
    days = sorted(set(read_date(text).values()))
    if not days:
        raise _refusal(text, "is not a whole date, or no such day exists. Type it as 2031-03-04.")
    if days[0][:4] not in text:
        raise _refusal(text, "does not say which century. Type the year with four digits.")
    if len(days) > 1:
        raise _refusal(text, f"could mean {' or '.join(days)}. Type one of those.")
    if " " in days[0]:
        raise _refusal(text, f"has a time, and this column holds days. Type {days[0][:10]}.")
    return days[0]


def _number(text: str, asked: Unit, previous: str, decimal_mark: str) -> str:
    if re.fullmatch(r"0[0-9]+", text):
        return text
    figure, scale = _without_scale(text, asked)
    number = read_number(figure) or read_number(figure.upper())
    if number is None:
        raise _refusal(text, "is not a number. Type one such as 164000 or -12.5.")
    unit = unit_name(number.unit) or number.unit
    value = _one_reading(text, number.readings, decimal_mark)
    if unit and unit != asked.name and _has_unit(previous):
        # "3 months" can be corrected to "4 months", where the document's unit had to be kept.
        return with_unit(plain(value * scale), unit)
    if unit and unit != asked.name and (asked.name or not re.fullmatch(CURRENCY, unit)):
        why = (
            "is not in this column's unit" if asked.name else "has a unit, but the column has none"
        )
        raise _refusal(text, f"{why}. Type the number alone.")
    if unit and not asked.name:
        return with_unit(plain(value * scale), unit)
    return plain(value if scale == 1 else value * scale / asked.scale)


def _without_scale(text: str, asked: Unit) -> tuple[str, int]:
    found = _SCALE.search(text)
    word = found[1].lower() if found else ""
    if found is None or word == asked.name:
        return text, 1
    is_money = re.search(CURRENCY, f"{normalise(text)} {asked.name}")
    if word in ("m", "mm", "b") and not is_money:
        raise _refusal(text, f"could have a unit or a scale in “{found[1]}”. Type it in full.")
    return text[: found.start()] + text[found.end() :], (SCALES | SHORT_SCALES)[word]


def _one_reading(text: str, readings: dict[str, Decimal], decimal_mark: str) -> Decimal:
    """Picks the reading. A comma parts thousands, unless the user's region says otherwise."""
    values = sorted(set(readings.values()), key=abs)
    if len(values) == 1:
        return values[0]
    if "," in text and decimal_mark == ".":
        return readings["."]
    fraction, whole = map(plain, values)
    # A fourth decimal is the plainest way to say that the point is a point.
    spelled = f"{fraction}0" if re.search(r"\.\d{3}$", fraction) else fraction
    raise _refusal(text, f"could mean {fraction} or {whole}. Type {spelled} or {whole}.")


def _has_unit(value: str) -> bool:
    number = read_number(value)
    return bool(number and number.unit)


def _refusal(text: str, why: str) -> StrongroomError:
    shown = text if len(text) <= SHOWN_CHARS else f"{text[:SHOWN_CHARS]}…"
    return StrongroomError(f"“{shown}” {why}")
