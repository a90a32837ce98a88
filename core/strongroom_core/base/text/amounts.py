"""Reads the numbers in prose, each with its sign, scale and unit: $ (4,935), minus 5, 1.2m.

Spans count in the text as it was given. The private rules expect it in lower case.
"""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from strongroom_core.base.text.numbers import digit_readings
from strongroom_core.base.text.scripts import UNSPACED
from strongroom_core.base.text.units import (
    CURRENCY,
    CURRENCY_SIGNS,
    SCALES,
    SHORT_SCALES,
    SYMBOLS,
    normalise,
    unit_name,
)

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_TOKEN = re.compile(
    r"(?P<digits>(?!0)\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)"
    r"|\d+(?:[.,]\d+)*|(?<![^\s($£€−-])\.\d+)"
    rf"|[{UNSPACED}]|[^\W\d_{UNSPACED}]+|[${CURRENCY_SIGNS}%]"
)
_CURRENCY_BEFORE = re.compile(rf"({CURRENCY})[ (<‐‒–−-]{{0,4}}\Z")
_UNIT_AFTER = re.compile(
    rf"\)? ?-?(?P<unit>[%‰]|per ?cent\b|°[cf]\b|km/h|m[23]\b|{CURRENCY}(?! *\(?\d)|[^\W\d_]+)"
)

_POSITIVE, _NEGATIVE, _EITHER = (1,), (-1,), (1, -1)
_Signs = tuple[int, ...]
_REACH = 60
# A dash with a space after it is a bullet or an empty cell, and an em dash is punctuation.
_MINUS = r"(?:[-‐‒–]|− ?)"
_MINUS_BEFORE = re.compile(
    rf"(?:(?:(?<![^\s(\[:=|*`~≈\"“])|(?<=\s')){_MINUS}(?:{CURRENCY} *)?|{CURRENCY} *{_MINUS}"
    rf"|(?<!\d )\b(?:minus|negative)\s(?:{CURRENCY} *)?)\Z"
)
_MINUS_AFTER = re.compile(rf"{_MINUS}(?=[.,;]?(?:\s|\Z))(?!,?\s+(?:and|or|to|und|oder|bis)\b)")
# A credit is negative in one ledger and positive in another, and a triangle can mean "up".
_TRIANGLE = re.compile(rf"[△▲] ?(?:{CURRENCY} *)?\Z")
_CREDIT = re.compile(r" ?cr\b")
_OPENING = re.compile(rf"(?P<outer>{CURRENCY} *)?[(<] *(?P<inner>{CURRENCY} *)?\Z")
_CLOSING = re.compile(
    rf"(?P<unit>(?: ?(?:{CURRENCY}|%|thousand|[mb]illion|bn|m[mn]?|k)){{0,2}})[ \t|]{{0,4}}[)>]"
    r"(?P<outer> ?%| (?:thousand|[mb]illion)\b)?"
)
_CANNOT_BE_AN_ASIDE = re.compile(
    r"(?:\b(?:of|was|were|is|are|to|from|at|by|totall?(?:ed|ing)|loss|losses|deficit)\)?|[:=])\s*\Z"
)
_CELL = rf"(?:{CURRENCY}|[-‐‒–—−+%*|()<>]|\d[\d.,]*+(?<![.,])(?!-\d)|n/?[ma]\b|\([a-z]\)|[^\S\n])"
_REST_OF_ROW = re.compile(rf"{_CELL}*+(?:\n|\Z)|[^\t\n]{{0,4}}\t")
_CELL_BEFORE = re.compile(r"(?:[\d)%—–|] +|\t *)\Z")
_CELL_AFTER = re.compile(rf"[^\S\n]+(?:{CURRENCY}|[-\d(—–|])|\t")


class Amount(NamedTuple):
    """A number in prose, with every signed value that it can have: "1.200" has two readings.

    `bare` holds them before any "million". `currency` is as written before the digits, and `unit`
    as `unit_name` spells it. `has_minus` tells -5 from the (5) or 5- of accounts.
    """

    text: str
    readings: frozenset[Decimal]
    bare: frozenset[Decimal]
    start: int
    end: int
    has_minus: bool
    currency: str = ""
    unit: str = ""

    @property
    def scale(self) -> int:
        """What a word such as "million" multiplies the digits by."""
        if self.readings == self.bare:
            return 1
        return int(max(map(abs, self.readings)) / max(map(abs, self.bare)))


WordOrAmount = str | Amount


def amounts_in(text: str) -> list[Amount]:
    """The numbers in a text, in digits or English words, with their spans in it."""
    return [token for token in tokenise(text) if isinstance(token, Amount)]


def tokenise(text: str) -> list[WordOrAmount]:
    """Lower-case words and amounts, so that "thirty (30) days" can equal "30 days".

    Digits that make no number, such as 4.2.1, are a word.
    """
    text = text.translate({ord(character): _folded(character) for character in set(text)})
    found: list[WordOrAmount] = []
    spelled = False
    for match in _TOKEN.finditer(text):
        word, last = match[0], found[-1] if found else None
        if match["digits"] and (sizes := _sizes(word)):
            found.append(_figure(text, match, sizes, found))
        elif isinstance(last, Amount) and (scale := _scale(word, last)):
            scaled = frozenset(reading * scale for reading in last.readings)
            found[-1] = last._replace(text=f"{last.text} {word}", readings=scaled, end=match.end())
        elif word in _NUMBER_WORDS:
            _add_spelled(found, match, continues=spelled)
        elif not (word == "and" and spelled):
            found.append(SYMBOLS.get(word, word))
        spelled = word in _NUMBER_WORDS or (spelled and word in (*SCALES, "and"))
    return [token if isinstance(token, str) else _with_unit(text, token) for token in found]


def ends_row(text: str, position: int) -> bool:
    """Whether only the cells of a table follow this position on its line."""
    return _REST_OF_ROW.match(text, position, position + 400) is not None


def split_columns(text: str) -> str:
    """Puts a tab for each space that may part a row's figures, as in "Net income 112 184"."""
    return re.sub(
        r"(?<=\d) (?=\d{3})", lambda gap: "\t" if ends_row(text, gap.end()) else " ", text
    )


def is_year(digits: str) -> bool:
    return re.fullmatch(r"(?:19|20)\d\d", digits) is not None


def _folded(character: str) -> str:
    """Normalised, unless that would shift the offsets or make a digit of the ² in m²."""
    folded = normalise(character)
    return folded if len(folded) == 1 and unicodedata.category(character) != "No" else character


def _with_unit(text: str, amount: Amount) -> Amount:
    after = _UNIT_AFTER.match(text, amount.end)
    return amount._replace(unit=unit_name(amount.currency or (after["unit"] if after else "")))


def _sizes(digits: str) -> set[Decimal]:
    """The unsigned values that digits can have. In prose, 1,200 is never 1.2."""
    readings = digit_readings(digits.replace("’", "'"))
    return {readings["."]} if "," in digits and "." in readings else set(readings.values())


def _figure(
    text: str, match: re.Match[str], sizes: set[Decimal], found: list[WordOrAmount]
) -> Amount:
    start, end = match.span()
    has_minus = bool(_MINUS_BEFORE.search(text, max(0, start - _REACH), start))
    signs = _NEGATIVE if has_minus else _signs(text, start, end)
    if _restates(sizes, found) and "(" in text[max(0, start - 6) : start]:
        signs = _POSITIVE
    readings = _signed(sizes, signs)
    currency = _CURRENCY_BEFORE.search(text, max(0, start - 10), start)
    return Amount(
        match[0], readings, readings, start, end, has_minus, currency[1] if currency else ""
    )


def _restates(sizes: set[Decimal], found: list[WordOrAmount]) -> bool:
    """Whether it repeats a number in words, as in "five hundred dollars ($500)"."""
    return any(
        isinstance(token, Amount) and token.text[0].isalpha() and token.readings & sizes
        for token in found[-4:]
    )


def _scale(word: str, amount: Amount) -> int | None:
    """What the word multiplies by. "5m" is five million only after a currency: it may be metres."""
    if word == "millions" and is_year(amount.text):
        return None  # A table's header.
    return SCALES.get(word) or (SHORT_SCALES.get(word) if amount.currency else None)


def _add_spelled(found: list[WordOrAmount], match: re.Match[str], continues: bool) -> None:
    word, start = match[0], match.start()
    number, last = Decimal(_NUMBER_WORDS[word]), found[-1] if found else None
    if continues and isinstance(last, Amount):
        earlier = abs(max(last.readings))
        if 20 <= earlier < 10**15 and earlier % (10 if number < 10 else 100) == 0:
            found.pop()
            number, word, start = earlier + number, f"{last.text} {word}", last.start
    is_negative = match.string.endswith(("minus ", "negative "), 0, start)
    readings = _signed({number}, _NEGATIVE if is_negative else _POSITIVE)
    found.append(Amount(word, readings, readings, start, match.end(), is_negative))


def _signed(sizes: set[Decimal], signs: _Signs) -> frozenset[Decimal]:
    return frozenset(size if sign > 0 else size.copy_negate() for size in sizes for sign in signs)


def _signs(text: str, start: int, end: int) -> _Signs:
    """The signs that a figure with no minus before it can have."""
    digits, earliest = text[start:end], max(0, start - _REACH)
    is_last_in_cell = text[end + 1 : end + 2] in ("", "\t")
    if _MINUS_AFTER.match(text, end) and (not digits.isalnum() or is_last_in_cell):
        return _NEGATIVE
    if _TRIANGLE.search(text, earliest, start) or _CREDIT.match(text, end):
        return _EITHER
    closing = _CLOSING.match(text, end)
    if closing and (opening := _OPENING.search(text, earliest, start)):
        return _bracketed(text, digits, opening, closing)
    return _POSITIVE


def _bracketed(text: str, digits: str, opening: re.Match[str], closing: re.Match[str]) -> _Signs:
    """The signs of a figure in brackets: negative in accounts, but not in "the fee ($5) is due"."""
    before = text[max(0, opening.start() - _REACH) : opening.start()]
    if opening["outer"] or closing["outer"]:
        return _NEGATIVE
    is_bare = digits.isalnum() and not opening["inner"] and not closing["unit"]
    if is_bare and (is_year(digits) or before[-1:].isalnum()):
        return _POSITIVE
    if "%" in closing["unit"] and re.search(r"\d \Z", before):
        # "120 (15%)" is a count with its share as often as a figure with its fall.
        return _EITHER
    if not is_bare and _CANNOT_BE_AN_ASIDE.search(before):
        return _NEGATIVE
    has_neighbour = _CELL_BEFORE.search(before) or _CELL_AFTER.match(text, closing.end())
    if ends_row(text, closing.end()) and (has_neighbour or not is_bare):
        return _NEGATIVE
    return _EITHER
