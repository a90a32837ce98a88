"""Accepts a model's value only if its quotation supports it, and writes it in one form."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from strongroom_core.extraction.amounts import Amount, Term, terms
from strongroom_core.extraction.dates import dates_in
from strongroom_core.workspace.table import ColumnType

_FILLER = {"a", "an", "the", "of", "and", "s"}
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
# In "30 clear working days", the unit is the third word after the number.
UNIT_REACH = 4


class Accepted(NamedTuple):
    value: str
    note: str = ""


def accept(kind: ColumnType, value: str, quote: str) -> Accepted | None:
    if kind != "summary":
        value = " ".join(value.split())
    match kind:
        case "date":
            return _date(value, quote)
        case "number":
            return _number(value, quote)
        case "boolean":
            answer = _YES_NO.get(re.split(r"\W", value.casefold(), maxsplit=1)[0])
            return Accepted(answer) if answer else None
        case "summary":
            return Accepted(value)
        case "text":
            return _text(value, quote)


def has_only_figures_of(value: str, text: str) -> bool:
    """The one thing that code can check in a summary."""
    known = terms(text)
    unnumbered = re.sub(r"(?m)^ *\d+[.)] ", "", value)
    figures = (t for t in terms(unnumbered) if isinstance(t, Amount) and t.text[-1].isdigit())
    return all(any(_same(figure, term) for term in known) for figure in figures)


def _text(value: str, quote: str) -> Accepted | None:
    dates = dates_in(value)
    # A date's words can all be in a quotation that holds two other dates.
    if dates and value == dates[0].text:
        accepted = _date(value, quote)
        return Accepted(value) if accepted and value in quote else accepted
    return Accepted(value) if _is_in(value, quote) else None


def _date(value: str, quote: str) -> Accepted | None:
    given = dates_in(value)
    if len(given) != 1:
        note = "Not one whole date, so it is kept as the document wrote it."
        return Accepted(value, note) if _is_in(value, quote) else None
    stated = [each for each in dates_in(quote) if each.readings & given[0].readings]
    if not stated:
        return None
    written = min(stated, key=lambda each: (each.text != given[0].text, len(each.readings)))
    days = [day.isoformat() for day in sorted(written.readings)]
    if len(days) > 1:
        return Accepted(written.text, f"This could mean {' or '.join(days)}.")
    return Accepted(days[0])


def _number(value: str, quote: str) -> Accepted | None:
    given = terms(value)
    if len(given) != 1 or not isinstance(given[0], Amount):
        # Dropping the unit would make "3 months" smaller than "30 days".
        return Accepted(value) if _is_in(value, quote) else None
    stated = [term for term in terms(quote) if isinstance(term, Amount)]
    equal = [amount for amount in stated if _same(given[0], amount)]
    written = next(iter(equal or [a for a in stated if a.bare & given[0].readings]), None)
    if written is None:
        return None
    if len(written.readings) > 1:
        readings = " or ".join(map(_plain, sorted(written.readings)))
        return Accepted(written.text, f"This could mean {readings}.")
    is_id = re.fullmatch(r"0\d+", written.text)
    return Accepted(written.text if is_id else _plain(max(written.readings)))


def _plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _is_in(value: str, quote: str) -> bool:
    """Every word and amount of the value is in the quotation, and amounts keep their units."""
    wanted = [term for term in terms(value) if term not in _FILLER] or terms(value)
    stated = terms(quote)
    if not wanted or not all(any(_same(one, other) for other in stated) for one in wanted):
        return False
    return all(
        _has_pair(amount, unit, stated)
        for amount, unit in pairwise(wanted)
        if isinstance(amount, Amount) and isinstance(unit, str)
    )


def _has_pair(amount: Amount, unit: str, stated: list[Term]) -> bool:
    for at in (at for at, term in enumerate(stated) if _same(amount, term)):
        if at and stated[at - 1] == unit and unit in ("usd", "gbp", "eur"):
            return True
        for term in stated[at + 1 : at + 1 + UNIT_REACH]:
            if _same(unit, term):
                return True
            if isinstance(term, Amount) and not _same(amount, term):
                break
    return False


def _same(one: Term, other: Term) -> bool:
    if isinstance(one, Amount) and isinstance(other, Amount):
        return bool(one.readings & other.readings)
    if isinstance(one, str) and isinstance(other, str):
        return one.removesuffix("s") == other.removesuffix("s")
    return False
