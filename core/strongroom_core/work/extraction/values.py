"""Accepts a model's value only if its quotation supports it, and writes it in one form."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, pairwise
from typing import NamedTuple

from strongroom_core.base.documents.passage import Span
from strongroom_core.base.text.amounts import (
    Amount,
    WordOrAmount,
    amounts_in,
    ends_row,
    split_columns,
    tokenise,
)
from strongroom_core.base.text.captions import MONEY, Caption, caption_of
from strongroom_core.base.text.dates import dates_in, month_number
from strongroom_core.base.text.numbers import plain
from strongroom_core.base.text.quotations import QuotationFinder, find_exact
from strongroom_core.base.text.units import CURRENCY, SCALES, normalise, unit_name, with_unit
from strongroom_core.verification.words import is_english
from strongroom_core.work.workspace.column_units import NO_UNIT, Unit
from strongroom_core.work.workspace.table import ColumnType

MOST_FIGURES = 10
# Any more is a clause, copied in place of an answer.
MOST_DURATION_WORDS = 30
_SIGN_WORDS = ("minus", "negative", "cr", "us")
_FILLER = {"a", "an", "the", "of", "and", "s"}
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
# In "30 clear working days", the unit is the third word after the number.
UNIT_REACH = 4
_UNSCALED = " (scale not confirmed)"
# What a form has where nothing was filled in: ____, ......, [●], [insert date].
_BLANK = (
    r"(?<![^\W\d_])_{2,}|(?<![\w.])\.{5,}|\[[\s●•*_.]*\]"
    r"|\[(?i:insert|enter|date|name|month|day|year|state|tb[cd])\b[^\]]{0,40}\]"
)
# A PDF draws the line of a gap, so its text has only what stands round it: "the day of , 2015".
_DATE_GAP = (
    r"\bday\s+of\s*,|\w\s+,\s*(?:19|20)\d\d\b|\b(?:[Tt]he|[Tt]his)\s+day\s+of\s+\w+,?\s+\d{4}\b"
)
_LENGTH = re.compile(
    r"(?i)(?:second|minute|hour|day|night|week|month|quarter|year)s?\b|anniversar|annual|perpetu"
)
_TIME_WORD = re.compile(r"(?i)\b(?:\w+day|days|(?:week|month|quarter|year)s?|tomorrow)\b")


class Accepted(NamedTuple):
    value: str
    note: str = ""


class Surroundings(NamedTuple):
    """The document's text on each side of a quotation."""

    before: str = ""
    after: str = ""


class QuotedFigure(NamedTuple):
    """An amount as a document states it."""

    amount: Amount
    written: str
    caption: Caption | None
    is_in_table: bool

    @property
    def scale(self) -> int | None:
        """What the digits are to be multiplied by, or None if the document does not say."""
        if self.amount.scale != 1:
            return self.amount.scale
        return self.caption.scale if self.caption else None


_NO_SURROUNDINGS = Surroundings()


def accept(
    kind: ColumnType,
    value: str,
    quote: str,
    unit: Unit = NO_UNIT,
    context: Surroundings = _NO_SURROUNDINGS,
) -> Accepted | None:
    """The value to store, or None if it is unsupported. `unit` is what the field asks for."""
    if kind != "summary":
        value = " ".join(value.split())
    match kind:
        case "date":
            return _date(value, quote)
        case "number":
            return _number(value, quote, unit, context)
        case "boolean":
            answer = _YES_NO.get(re.split(r"\W", value.casefold(), maxsplit=1)[0])
            return Accepted(answer) if answer else None
        case "summary":
            return Accepted(value)
        case "text":
            return _text(value, quote, unit, context)


def is_blank(kind: ColumnType, value: str, quote: str) -> bool:
    """Whether the value is a gap in a form, or what is printed round the gap for a date."""
    if kind in ("summary", "boolean"):
        return False
    if kind == "date" and not dates_in(value):
        return bool(re.search(f"{_BLANK}|{_DATE_GAP}", f"{value} {quote}"))
    return bool(re.search(rf"(?:{_BLANK})(?!\w)", value)) and not dates_in(value)


def gives_length_of_time(value: str, quote: str) -> bool:
    """False for words on a duration that do not say what it is, such as "after termination"."""
    is_measured = re.search(r"\d", value) or _LENGTH.search(value) or not is_english(quote)
    return bool(is_measured) and len(value.split()) <= MOST_DURATION_WORDS


def figure_of(value: str, quote: str, context: Surroundings) -> QuotedFigure | None:
    """The quotation's figure with a value's digits, whatever unit or scale the model gave it."""
    lone = _lone_amount(value, quote)
    return next(_figures_like(lone[0], quote, context), None) if lone else None


def unscaled(figure: QuotedFigure) -> Accepted:
    value = f"{with_unit(figure.written, figure.amount.unit)}{_UNSCALED}"
    return Accepted(value, "The document states no scale that certainly holds for it.")


def has_only_figures_of(value: str, text: str) -> bool:
    """Whether the text holds every figure of a summary."""
    known = {one for amount in amounts_in(normalise(text)) for one in amount.readings}
    # In its own words, a model may call (4,935) "a loss of 4,935".
    known |= {abs(one) for one in known}
    claimed = _claimed_tokens(re.sub(r"(?m)^ *\d+[.)] ", "", value), text)
    figures = (t for t in claimed if isinstance(t, Amount) and t.text[-1].isdigit())
    return all(figure.readings & known for figure in figures)


def places_of(value: str, quote: str) -> list[Span]:
    """Where an accepted value stands in its quotation, in whatever form it has there."""
    if len(claimed := dates_in(value)) == 1:
        return [(d.start, d.end) for d in dates_in(quote) if d.readings & claimed[0].readings]
    amounts = amounts_in(value)
    if len(amounts) != 1 or not _lone_amount(value.removesuffix(_UNSCALED), quote):
        whole = QuotationFinder(quote).find_verbatim(value)
        exact = find_exact(value, quote, ignore_case=True)
        # "30 days" is not the end of "130 days".
        alone = [span for span in exact if not quote[: span[0]][-1:].isalnum()]
        return alone or ([whole] if whole else [])
    alike = [a for a in amounts_in(split_columns(quote)) if _digits(a) & _digits(amounts[0])]
    same = [amount for amount in alike if amount.readings & amounts[0].readings]
    return [(amount.start, amount.end) for amount in same or alike]


def _text(value: str, quote: str, unit: Unit, context: Surroundings) -> Accepted | None:
    if lone := _lone_amount(value, quote):
        return _as_claimed(value, lone[0], _check_number(*lone, quote, unit, context), unit)
    dates = dates_in(value)
    # A date's words can all be in a quotation that holds two other dates.
    if dates and value == dates[0].text:
        accepted = _date(value, quote)
        return Accepted(value) if accepted and value in quote else accepted
    return Accepted(value) if _is_in(value, quote) else None


def _date(value: str, quote: str) -> Accepted | None:
    claimed = dates_in(value)
    if len(claimed) != 1:
        note = "Not one whole date, so it is kept as the document wrote it."
        return Accepted(value, note) if _tells_time(value) and _is_in(value, quote) else None
    # A date that was written into a form has what is left of the blanks between its parts.
    filled_in = re.sub(r"[\s_]{2,}|_", " ", quote)
    stated = [each for each in dates_in(filled_in) if each.readings & claimed[0].readings]
    if not stated:
        return None
    written = min(stated, key=lambda each: (each.text != claimed[0].text, len(each.readings)))
    days = [day.isoformat() for day in sorted(written.readings)]
    if len(days) > 1:
        return Accepted(written.text, f"This could mean {' or '.join(days)}.")
    return Accepted(days[0])


def _tells_time(value: str) -> bool:
    """False for words that only point to a date, such as "the date first written above"."""
    has_month = any(month_number(word) for word in value.split() if word.istitle())
    return has_month or bool(re.search(r"\d", value) or _TIME_WORD.search(value))


def _number(value: str, quote: str, unit: Unit, context: Surroundings) -> Accepted | None:
    if lone := _lone_amount(value, quote):
        checked = _check_number(*lone, quote, unit, context)
        return _as_claimed(value, lone[0], checked, unit) if lone[1] and not unit.name else checked
    # Dropping the unit would make "3 months" smaller than "30 days".
    return Accepted(value) if _is_in(value, quote) else None


def _as_claimed(
    value: str, claimed: Amount, checked: Accepted | None, unit: Unit
) -> Accepted | None:
    """The model's own spelling, wherever that says the same as the checked number."""
    if checked is None or unit.scale != 1:
        return checked
    stored = amounts_in(checked.value)[0]
    if not stored.readings & claimed.readings or (checked.note and len(stored.readings) == 1):
        return checked
    # "(12345)" in a sentence is most often a reference, and needs no word on its sign.
    return Accepted(value, "" if value.isdecimal() else checked.note)


def _is_in(value: str, quote: str) -> bool:
    """Whether the quotation has every word of the value, and each amount with its unit."""
    claimed = _claimed_tokens(value, quote)
    wanted = [token for token in claimed if token not in _FILLER] or claimed
    stated = tokenise(normalise(quote))
    if not wanted or not all(any(_same(one, other) for other in stated) for one in wanted):
        return False
    return all(
        _has_pair(amount, unit, stated)
        for amount, unit in pairwise(wanted)
        if isinstance(amount, Amount) and isinstance(unit, str)
    )


def _has_pair(amount: Amount, unit: str, stated: list[WordOrAmount]) -> bool:
    for at in (at for at, token in enumerate(stated) if _same(amount, token)):
        if at and stated[at - 1] == unit and unit in ("usd", "gbp", "eur"):
            return True
        for token in stated[at + 1 : at + 1 + UNIT_REACH]:
            if _same(unit, token):
                return True
            if isinstance(token, Amount) and not _same(amount, token):
                break
    return False


def _same(one: WordOrAmount, other: WordOrAmount) -> bool:
    if isinstance(one, Amount) and isinstance(other, Amount):
        return bool(one.readings & other.readings)
    if isinstance(one, str) and isinstance(other, str):
        return one.removesuffix("s") == other.removesuffix("s")
    return False


def _claimed_tokens(value: str, quote: str) -> list[WordOrAmount]:
    """A model's value as tokens. Unless it copied the digits, its "558.929" has a decimal point."""
    copied = set(re.findall(r"\d+(?:[.,]\d+)*", normalise(quote)))
    return [
        _as_decimal(token)
        if isinstance(token, Amount) and token.text.split()[0] not in copied
        else token
        for token in tokenise(normalise(value))
    ]


def _as_decimal(amount: Amount) -> Amount:
    def least(readings: frozenset[Decimal]) -> frozenset[Decimal]:
        return frozenset(one for one in readings if abs(one) == min(map(abs, readings)))

    return amount._replace(readings=least(amount.readings), bare=least(amount.bare))


def _lone_amount(value: str, quote: str) -> tuple[Amount, str] | None:
    """The amount and its currency or percent sign, if the value is no more than that."""
    value = re.sub(r"(?i)\(?\b(?:in )?(thousand|[mb]illion)s\b\)?", r" \1", value)
    found = [token for token in _claimed_tokens(value, quote) if token not in _SIGN_WORDS]
    amounts = [token for token in found if isinstance(token, Amount)]
    units = {unit_name(token) for token in found if isinstance(token, str)}
    if len(amounts) != 1 or len(units) > 1:
        return None
    unit = units.pop() if units else None
    if unit is None or unit == "percent" or re.fullmatch(CURRENCY, unit):
        return amounts[0], unit or ""
    return None


def _check_number(
    claimed: Amount, claimed_unit: str, quote: str, asked: Unit, context: Surroundings
) -> Accepted | None:
    """The figure that the model means, in the unit that the field asks for."""
    figures = [
        figure
        for figure in islice(_figures_like(claimed, quote, context), MOST_FIGURES)
        if claimed_unit in ("", figure.amount.unit or asked.name)
        or (claimed_unit == "usd" and figure.amount.unit.endswith("$"))
    ]
    # The model gave the whole amount, or else the column's scale, or else the digits as printed.
    for figure in figures:
        if claimed.readings & _values(figure):
            return _stored(figure, claimed_unit, asked)
    if claimed.scale != 1:
        return None
    for figure in figures:
        in_full = {reading * asked.scale for reading in claimed.readings}
        if figure.scale and in_full & _values(figure) and not _conflicts(figure, asked):
            return _stored(figure, claimed_unit, asked)
    for figure in figures:
        if claimed.readings & figure.amount.bare:
            return _stored(figure, claimed_unit, asked)
    return None


def _figures_like(claimed: Amount, quote: str, context: Surroundings) -> Iterator[QuotedFigure]:
    """The quotation's figures that have the claimed one's digits, at any scale."""
    before, quoted = normalise(context.before), normalise(quote)
    text = before + quoted + normalise(context.after)
    # Where thousands have commas, spaces do not part them too.
    if re.search(r"\d,\d{3}\b|\$ ?\w", text):
        text = split_columns(text)
    start, end = len(before), len(before) + len(quoted)
    for amount in amounts_in(text):
        if amount.end > start and amount.start < end and _digits(amount) & _digits(claimed):
            is_own = amount.scale != 1 or amount.unit == "percent"
            caption = None if is_own else caption_of(text, amount, context.before + quote)
            if caption and caption.scale and not amount.unit:
                amount = amount._replace(unit=_table_currency(caption, text[: amount.start]))
            yield QuotedFigure(amount, _written(text, amount), caption, ends_row(text, amount.end))


def _table_currency(caption: Caption, above: str) -> str:
    """The currency that a caption names, or else the only one that stands between it and a row."""
    words = normalise(caption.words)
    below = " ".join(above.split()).rpartition(words)[2]
    for text, pattern in ((words, rf"{CURRENCY}|\b{MONEY}\b"), (below, CURRENCY)):
        if named := {unit_name(money) for money in re.findall(pattern, text)}:
            return named.pop() if len(named) == 1 else ""
    return ""


def _digits(amount: Amount) -> set[str]:
    return {plain(reading).replace(".", "").strip("-0") for reading in amount.readings}


def _written(text: str, amount: Amount) -> str:
    if min(amount.readings) < 0 < max(amount.readings):
        is_bracketed = ")" in text[amount.end : amount.end + 4]
        return f"({amount.text})" if is_bracketed else f"±{amount.text}"
    return f"-{amount.text}" if min(amount.readings) < 0 else amount.text


def _values(figure: QuotedFigure) -> set[Decimal]:
    # Multiplying, even by one, would round a reference number of thirty digits.
    return {reading * figure.scale if figure.scale else reading for reading in figure.amount.bare}


def _conflicts(figure: QuotedFigure, asked: Unit) -> bool:
    if figure.amount.unit == "usd" and asked.name in ("cad", "aud", "nzd"):
        return False
    return bool(figure.amount.unit and asked.name and figure.amount.unit != asked.name)


def _stored(figure: QuotedFigure, claimed_unit: str, asked: Unit) -> Accepted:
    amount, caption = figure.amount, figure.caption
    conflicts = _conflicts(figure, asked)
    unit = figure.amount.unit if conflicts or (claimed_unit and not asked.name) else ""
    scale = 1 if conflicts else asked.scale
    notes = ["This is not in the unit that the column asks for."] if conflicts else []
    if caption and caption.scale is None:
        notes.append(f"Its table says “{caption.words}”, which may not hold for this figure.")
    elif caption and caption.scale != scale:
        notes.append(f"The document gives {figure.written} under “{caption.words}”.")
    values = sorted(_values(figure))
    if len(values) > 1:
        notes.append(f"This could mean {' or '.join(map(plain, values))}.")
    if figure.scale is None and scale != 1:
        value, why = unscaled(figure)
        notes.append(why)
    elif len(values) > 1:
        word = next((w for w, n in SCALES.items() if caption and n == caption.scale), "")
        value = with_unit(f"{figure.written} {word}".strip(), unit)
    elif re.fullmatch(r"0\d+", amount.text):
        value = amount.text
    else:
        value = with_unit(plain(values[0] / scale if scale != 1 else values[0]), unit)
    return Accepted(value, " ".join(notes))
