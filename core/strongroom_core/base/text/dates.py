"""Reads dates as people write them. Where a spelling has two readings, it gives both."""

import re
import unicodedata
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

DAY_FIRST, MONTH_FIRST = _ORDERS = "day first", "month first"

# English, German, French, Spanish, Italian and Dutch, without accents. Any clear abbreviation
# counts too.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio januari",
    "february februar fevrier febrero febbraio februari",
    "march marz maerz mrz mars marzo maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august aout agosto augustus",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember decembre diciembre dicembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_CLOCK = re.compile(
    r"(?:,? (?:at )?|(?<=\d)t)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|[-+]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})"
_GAP = r"[\s.,/-]{0,4}"
_YEAR = r"(?P<year>\d{4}|\d\d)(?!\d)"
_YEAR_FIRST, _DOTTED, *_ = _SPELLINGS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        r"(?<!\d)(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d)日?",
        rf"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        rf"(?<![\d/])(?P<day>\d\d?)(?P<mark>[-/])(?P<month>\d\d?)(?P=mark){_YEAR}",
        rf"(?<!\d){_DAY}{_GAP}(?:(?:day\s+of|of|de)\s+)?{_MONTH}{_GAP}(?:(?:del?|of)\s+)?{_YEAR}",
        rf"\b{_MONTH}{_GAP}(?:the\s+)?{_DAY}[\s.,/-]{{1,4}}{_YEAR}",
    )
]
# Only for a cell: in prose, "in 2025 may 10 more" is no date.
_YEAR_THEN_NAME = re.compile(rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}\.?")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:[-/.](\d\d?))?")
_COMPACT = re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)")
_DAY_COUNT = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)
_LONGEST = 60


class WrittenDate(NamedTuple):
    """A date in prose, with every day that it can mean."""

    text: str
    readings: frozenset[date]
    start: int
    end: int


def dates_in(text: str) -> list[WrittenDate]:
    """The whole dates in a text, in order. A missing day or century would have to be guessed."""
    matches = (match for spelling in _SPELLINGS for match in spelling.finditer(text))
    return [
        WrittenDate(match[0], frozenset(days.values()), *match.span())
        for match in sorted(matches, key=lambda match: match.start())
        if len(match["year"]) == 4 and (days := _days(match))
    ]


def read_date(text: str) -> dict[str, str]:
    """A cell's date and time in ISO form, under each order of day and month that it can have."""
    if len(text) > _LONGEST:
        return {}
    text = _WEEKDAY.sub("", text.lower())
    clock = _CLOCK.search(text)
    text = text[: clock.start()] if clock else text
    matches = (spelling.fullmatch(text) for spelling in (*_SPELLINGS, _YEAR_THEN_NAME))
    match = next(filter(None, matches), None)
    # 1.2.10 is a version or a clause.
    if match is None or (match.re is _DOTTED and len(text) < 8):
        return {}
    days = _days(match)
    if match.re is _DOTTED:
        # Wherever a spreadsheet's dates have dots, the day comes first.
        days = dict.fromkeys(_ORDERS, days[DAY_FIRST]) if DAY_FIRST in days else {}
    try:
        return {order: day.isoformat() + _time(clock) for order, day in days.items()}
    except ValueError:
        return {}


def read_bare_date(text: str) -> dict[str, str]:
    """A date that lost its format: a spreadsheet's count of days, or 20260131."""
    if text.startswith(("19", "20")) and (match := _COMPACT.fullmatch(text)):
        return read_date("-".join(match.groups()))
    if not _DAY_COUNT.fullmatch(text):
        return {}
    return read_date(str(_DAY_ZERO + timedelta(seconds=round(float(text) * 86400))))


def first_day_of(period: str) -> date | None:
    """When a year, a month or a day begins: 2025, 2025-01, 2025-01-31, 20250131 or 31.1.2025."""
    if match := _YEAR_OR_MONTH.fullmatch(period):
        period = f"{match[1]}-{match[2] or 1}-1"
    match = _YEAR_FIRST.fullmatch(period) or _COMPACT.fullmatch(period) or _DOTTED.fullmatch(period)
    return _days(match).get(DAY_FIRST) if match and len(match["year"]) == 4 else None


def last_day_of(period: str) -> date | None:
    """When such a year, month or day ends."""
    day, match = first_day_of(period), _YEAR_OR_MONTH.fullmatch(period)
    if day and match:
        month = day.month if match[2] else 12
        return date(day.year, month, monthrange(day.year, month)[1])
    return day


def local_day(seconds: float) -> date | None:
    """The day of a time since 1970. None for 0, which stands for an unknown time."""
    with suppress(OSError, OverflowError, ValueError):
        return date.fromtimestamp(seconds) if seconds else None
    # Windows knows local time only from 1970 to 3000.
    with suppress(OverflowError, ValueError):
        return date(1970, 1, 1) + timedelta(seconds=seconds)
    return None


def month_number(name: str) -> int:
    """The month that a name or abbreviation stands for, or 0."""
    plain = unicodedata.normalize("NFKD", name.casefold())
    return _MONTHS.get("".join(filter(str.isalpha, plain)), 0)


def _days(match: re.Match[str]) -> dict[str, date]:
    """The real day that a spelling means under each order of day and month."""
    year, day = int(match["year"]), int(match["day"])
    if len(match["year"]) == 2:
        year += 2000 if year < 69 else 1900
    is_named = not match["month"].isdecimal()
    month = month_number(match["month"]) if is_named else int(match["month"])
    can_swap = not is_named and match.start("year") > match.start()
    days = {}
    with suppress(ValueError):
        days[DAY_FIRST] = date(year, month, day)
    with suppress(ValueError):
        days[MONTH_FIRST] = date(year, day, month) if can_swap else date(year, month, day)
    return days


def _time(clock: re.Match[str] | None) -> str:
    if not clock:
        return ""
    hour, minute, second, half, zone = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    moment = time(hours, int(minute), int(second or 0))
    offset = f"{zone[:3]}:{zone[-2:]}" if zone and zone[0] in "+-" else ""
    return "" if moment == time() and not offset else f" {moment}{offset}"
