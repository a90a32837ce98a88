"""Reads a sentence as words and amounts, so that "thirty (30) days" can equal "30 days"."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_SHORT_SCALES = {"k": 10**3, "m": 10**6}
_CURRENCIES = {"$": "usd", "£": "gbp", "€": "eur", "%": "percent"}
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    r"(?P<sign>(?<![^\s(:=])[-−][$£€]?)?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|(?<!\S)\.\d+)"
    rf"|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|[$£€%]"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_UNGROUPED = re.compile(r"\d*[.,]?\d+")


class Amount(NamedTuple):
    """`bare` is the number before any "million". "1.200" has two readings."""

    text: str
    readings: frozenset[Decimal]
    bare: frozenset[Decimal]


Term = str | Amount


def terms(text: str) -> list[Term]:
    found: list[Term] = []
    spelled = False
    text = unicodedata.normalize("NFKC", text).casefold()
    for match in _TOKEN.finditer(text):
        word, last = match[0], found[-1] if found else None
        if match["digits"] and (readings := _readings(match["digits"], bool(match["sign"]))):
            found.append(Amount(word, readings, readings))
        elif isinstance(last, Amount) and (scale := _scale(word, found)):
            scaled = frozenset(reading * scale for reading in last.readings)
            found[-1] = Amount(f"{last.text} {word}", scaled, last.bare)
        elif word in _NUMBER_WORDS:
            _add_spelled(found, word, continues=spelled)
        elif not (word == "and" and spelled):
            found.append(_CURRENCIES.get(word, word))
        spelled = word in _NUMBER_WORDS or (spelled and word in (*_SCALES, "and"))
    return found


def _scale(word: str, found: list[Term]) -> int | None:
    """Such as "5m", which is five million only after a currency: it may be metres."""
    is_money = len(found) > 1 and found[-2] in ("usd", "gbp", "eur")
    return _SCALES.get(word) or (_SHORT_SCALES.get(word) if is_money else None)


def _add_spelled(found: list[Term], word: str, continues: bool) -> None:
    number, last = Decimal(_NUMBER_WORDS[word]), found[-1] if found else None
    if continues and isinstance(last, Amount):
        earlier = max(last.readings)
        if 20 <= earlier < 10**15 and earlier % (10 if number < 10 else 100) == 0:
            found.pop()
            number, word = earlier + number, f"{last.text} {word}"
    found.append(Amount(word, frozenset([number]), frozenset([number])))


def _readings(digits: str, negative: bool) -> frozenset[Decimal]:
    digits = re.sub("[ '’]", "", digits)
    spellings = []
    if _GROUPED.fullmatch(digits):
        spellings.append(digits.replace(",", ""))
    elif _UNGROUPED.fullmatch(digits):
        spellings.append(digits.replace(",", "."))
    if _GROUPED_BY_POINTS.fullmatch(digits):
        spellings.append(digits.replace(".", "").replace(",", "."))
    return frozenset(Decimal("-" * negative + spelling) for spelling in spellings)
