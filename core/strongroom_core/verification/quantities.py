"""Reads the amounts, dates and periods of a text, and leaves the digits of its names alone."""

import re
from decimal import Decimal

from strongroom_core.base.text.amounts import Amount, amounts_in, is_year
from strongroom_core.base.text.dates import dates_in, month_number
from strongroom_core.base.text.units import CELL_CURRENCY, CURRENCY, unit_name
from strongroom_core.verification.figures import (
    DATE,
    ERA,
    PERCENT,
    YEAR,
    Figure,
)
from strongroom_core.verification.words import terms

# A name with digits in it: QX-204, COVID-19, 3M, 10-K, 4.2.1, max_wal_size.
IDENTIFIER = re.compile(
    rf"(?<![\w$£€.,])(?!Q[1-4]\b|[FC]Y['’]?\d\d|{CELL_CURRENCY} ?\d)"
    r"(?:[A-Za-z][A-Za-z_]*-?\d[\w-]*(?:\.\d+)*|\d+-[A-Z]\b|\d+[A-Z]\b(?<![VWAK])|\d+(?:\.\d+){2,}"
    r"(?<!\.\d{3})(?<!\.\d{4})|[A-Za-z]+(?:_\w+)+)"
)
# The number of a part of a document, which may stand in a heading.
REFERENCE = re.compile(
    r"\b(?:clause|section|article|chapter|paragraph|page|appendix|table)"
    r" (\d{1,4}(?:\.\d+)*)\b(?!,\d| ?%)",
    re.I,
)
_FISCAL_YEAR = re.compile(r"\b[FC]Y ?['’]?(?P<century>19|20)?(?P<year>\d\d)\b")
# "The six months" and "six months ended" name a period, where "lasts six months" is a figure.
_PERIOD = (
    r"(?:(?<=the\s){0}(?=\smonths)|(?<=first\s){0}(?=\smonths)|\b{0}(?=\smonths\s(?:end|of|to)))"
)
_PERIOD_NAME = re.compile(rf"{_PERIOD.format('(?:three|six|nine|twelve)')}|\bQ[1-4]\b", re.I)
_PERIODS = {
    3: re.compile(rf"{_PERIOD.format('three')}|(?<!\ba )(?<!one[ -])\bquarter\b|\bQ[1-4]\b", re.I),
    6: re.compile(rf"{_PERIOD.format('six')}|(?:first|second)[\s-]half\b|\bH[12]\b", re.I),
    9: re.compile(_PERIOD.format("nine"), re.I),
    12: re.compile(rf"{_PERIOD.format('twelve')}|\byears?\sended|\bfull[\s-]year", re.I),
}
_FRACTION = re.compile(
    r"\b(?:(?P<count>a|one|two|three|four)[ -](?P<part>third|quarter|fifth)s?|half)"
    r"(?= of\b)(?! of (?:fiscal|\d))"
)
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4}
_PARTS = {"third": 3, "quarter": 4, "fifth": 5}
_DAY_OF_MONTH = re.compile(
    r"\b(?P<month>[A-Z][a-z]{2,8})\.?\s(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![.,]\d| ?%)"
    r"|\b(?P<day_first>\d\d?)(?:st|nd|rd|th)?\s(?:of\s)?(?P<month_last>[A-Z][a-z]{2,8})\b"
)
_SCALE_IN_HEADER = re.compile(r" [$€£] ?(?:[mb]illion|thousand|m\b|['’]?000)")
_ERA = re.compile(
    r"(?P<decade>(?:1\d|20)\d0|\d0(?=['’]))['’]?s\b|(?P<nth>\d\d?)(?:st|nd|rd|th)[ -]century"
)
_BEFORE_COUNT = re.compile(r"\b(?:ha[sd]|have|employ\w*|approximately|about|than|least|all) \Z")
_BEFORE_OLD_YEAR = re.compile(r"(?:\b(?:in|of|since|until|before|after|c\.)|[A-Z][a-z]+) \Z|\(\Z")
_FOOTNOTE = re.compile(r"(?<=[^\W\d])\(\d\)|\A\(\d\d?\)(?= [^\W\d])|\A\d\d?\.(?= +[A-Z])")
_CURRENCY_BEFORE = re.compile(rf"(?:minus |negative |[-−(] ?)?(?:{CURRENCY} ?[(−-]?)?\Z", re.I)
_POINTS = re.compile(
    r"[ -]?(?:(?P<basis>basis[ -]points?|bps?)|percentage[ -]points?|pp|(?P<plain>points?))\b", re.I
)
_CENTS = re.compile(r" cents?\b")
_UNIT_AFTER = re.compile(r"\)? ?-?(?:[%‰]|per ?cent\b|°?[^\W\d_]+[23]?\b)", re.I)


def months_in(text: str) -> set[int]:
    """The lengths of the reporting periods that it names, such as 3 for "the fourth quarter"."""
    return {months for months, words in _PERIODS.items() if words.search(text)}


def quantities_in(text: str) -> list[Figure]:
    """The amounts and years of a text, without the digits of its dates and names."""
    masked = without_dates_and_names(text)
    figures = [_quantity(text, amount) for amount in amounts_in(masked)]
    for match in _FRACTION.finditer(text):
        share = Decimal(100 * _COUNTS.get(match["count"], 1)) / _PARTS.get(match["part"], 2)
        if not text.endswith(("first ", "second "), 0, match.start()):
            figures.append(Figure(match[0], *match.span(), frozenset([share]), Decimal(3), PERCENT))
    for match in _FISCAL_YEAR.finditer(text):
        year = int((match["century"] or "20") + match["year"])
        figures.append(_year(match[0], *match.span(), year))
    return sorted(figures, key=lambda figure: figure.start)


def without_dates_and_names(text: str) -> str:
    """The text with blanks of the same length where digits are no quantity."""
    spans = [(date.start, date.end) for date in dates_in(text)]
    spans += [match.span() for match in _FISCAL_YEAR.finditer(text)]
    spans += [span for span, _ in days_of_month(text)]
    spans += [match.span() for match in _PERIOD_NAME.finditer(text)]
    spans += [match.span() for match in _FRACTION.finditer(text)]
    spans += [match.span(1) for match in REFERENCE.finditer(text)]
    spans += [match.span() for match in _FOOTNOTE.finditer(text)]
    spans += [match.span() for match in IDENTIFIER.finditer(text)]
    letters = list(text)
    for start, end in spans:
        letters[start:end] = re.sub(r"\S", "§", text[start:end])
    return "".join(letters)


def days_of_month(text: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The span of each "December 31", with its month and day."""
    return [
        (match.span(), (month, int(match["day"] or match["day_first"])))
        for match in _DAY_OF_MONTH.finditer(text)
        if (month := month_number(match["month"] or match["month_last"]))
    ]


def whole_dates(text: str) -> list[Figure]:
    return [
        Figure(
            date.text,
            date.start,
            date.end,
            frozenset(Decimal(day.toordinal()) for day in date.readings),
            unit=DATE,
            years=frozenset(day.year for day in date.readings),
        )
        for date in dates_in(text)
    ]


def _year(text: str, start: int, end: int, year: int) -> Figure:
    return Figure(text, start, end, frozenset([Decimal(year)]), unit=YEAR, years=frozenset([year]))


def _era(era: re.Match[str]) -> Figure:
    """A decade or a century, which any of its years bears out."""
    if era["nth"]:
        first, length = (int(era["nth"]) - 1) * 100, 100
    else:
        first = int(era["decade"]) + (1900 if len(era["decade"]) == 2 else 0)
        length = 100 if first % 100 == 0 and first < 2000 else 10
    years = frozenset(range(first, first + length))
    return Figure(era[0], *era.span(), frozenset(map(Decimal, years)), unit=ERA, years=years)


def _is_calendar_year(text: str, amount: Amount) -> bool:
    """Whether four digits are a year, and no count, as they are in "has 2000 staff"."""
    is_bare = amount.unit in ("", "year") or _SCALE_IN_HEADER.match(text, amount.end)
    if amount.currency or not is_bare or not re.fullmatch(r"(?:1\d|20)\d\d", amount.text):
        return False
    earliest = max(0, amount.start - 16)
    following = re.match(r" ([a-z]+)", text[amount.end : amount.end + 20])
    counts = bool(following and terms(following[1]))
    if is_year(amount.text):
        return not (counts and _BEFORE_COUNT.search(text, earliest, amount.start))
    return not counts and bool(_BEFORE_OLD_YEAR.search(text, earliest, amount.start))


def _quantity(text: str, amount: Amount) -> Figure:
    start, end, unit = amount.start, amount.end, amount.unit
    if era := _ERA.match(text, start):
        return _era(era)
    if _is_calendar_year(text, amount):
        return _year(amount.text, start, end, int(amount.text))
    decimals = max(-int(value.as_tuple().exponent) for value in amount.bare)
    values, step = amount.readings, Decimal(amount.scale) / 10 ** max(decimals, 0)
    # Plain "points" are a score, unless something moves by them.
    points = _POINTS.match(text, end)
    if points and (not points["plain"] or text.endswith(("by ", "up ", "down "), 0, start)):
        end, unit = points.end(), PERCENT
        if points["basis"]:
            values, step = frozenset(value / 100 for value in values), step / 100
    elif cents := _CENTS.match(text, end):
        end, values, step = cents.end(), frozenset(v / 100 for v in values), step / 100
    elif unit and (after := _UNIT_AFTER.match(text, end)):
        end = after.end() if unit_name(after[0].strip(") -")) == unit else end
    if lead := _CURRENCY_BEFORE.search(text, max(0, start - 14), start):
        is_hyphen = lead[0].startswith("-") and not amount.has_minus
        start = start if is_hyphen else lead.start()
    if "(" in text[start:end] and ")" not in text[start:end]:
        closes = text[end : end + 1] == ")"
        start, end = (start, end + 1) if closes else (text.index("(", start) + 1, end)
    return Figure(text[start:end], start, end, values, step, unit, amount.scale)
