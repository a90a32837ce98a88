"""Finds dates, and numbers that are grouped, padded or spaced, and spells each as one plain word.

The keyword index depends on all that is here: a change needs a higher VERSION in its analyser.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.numbers import digit_readings

_SPACES = " \xa0\u202f\u2009"
_SAME = str.maketrans(f"{_SPACES}’٬٫，．‐‑–", "    ',.,.---")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
# Digits that have signs between them or zeros before them, a number after +, or an IBAN.
# Starting with the digit lets the scan skip all other text. A tab or a line ends a number.
_RUN = re.compile(
    rf"""[0-9](?<![0-9]{{2}})(?:
        (?<=(?<![^\W_])[A-Za-z]{{2}}[0-9])[0-9]
        (?P<iban>(?:[{_SPACES}\n-](?:[A-Z0-9]{{4}}|[a-z0-9]{{4}})\b){{2,7}}
            (?:[{_SPACES}\n-][A-Z0-9]{{1,3}}\b)?)(?<=[0-9A-Z])(?![.,][0-9])
      | [0-9]*+(?:(?:[.,:'’٬٫，．/‐‑–{_SPACES}-]|\)[ -]?|\ ?\(|\ [-/]\ )[0-9]++)++
      | (?<=0)[0-9]++
      | (?<=\+[0-9])[0-9]{{7,}}+ )""",
    re.VERBOSE,
)
_PUNCTUATED = re.compile("(?<![0-9])[0-9]++(?:[.,'][0-9]++)++")
_SPACED = re.compile("(?<![0-9.,':/-])[1-9][0-9]{0,2}(?: [0-9]{3}(?![0-9]))++(?:[.,][0-9]+)?")
_PADDED = re.compile("(?<![0-9.,':])0++(?=[1-9])[0-9]++")
_IDENTIFIER = re.compile(
    r"""(?<![0-9.,':])(?:
        [0-9]{2}(?:\.[0-9]{2}){4} | [0-9]{3}\.[0-9]{3}\.[0-9]{4} | [0-9]++(?:[ ()/-]++[0-9]++)*
    )(?![.,':]?[0-9])""",
    re.VERBOSE,
)
# Without its signs, 1/11/2025 would be 11/1/2025.
_DATE = re.compile(r"(?:\d\d?([/-])\d\d?\1(?:\d{4}|(?<=/)\d\d)|\d{4}([/-])\d\d?\2\d\d?)(?![\d/-])")
_GROUP = re.compile(r"(?<!\()0(?![0-9])|(?!0\))[0-9]+")
_IBAN_GROUP = re.compile("[A-Za-z0-9]+")
_LETTERS_BEFORE = re.compile(r"(?<![^\W_])([A-Z]{1,4})[ -]?$")
# Calling codes have one, two or three digits, and none is the start of another.
_CALLING_CODE = re.compile("[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|...")
# `dates_in` is slow, so it reads only what stands beside a year and may be a day and a month.
_YEAR = re.compile(
    r"(?:19|20)[0-9]{2}(?![0-9])([-/.年] ?[0-9]{1,2} ?[-/.月] ?[0-9]{1,2}(?![0-9]))?"
)
_BEFORE_YEAR = re.compile(
    r"(?<!\w)(?:[^\W\d_]{3,10}\.? |[0-9]{1,2}[-/.] ?)?[0-9]{1,2}[^0-9\t]{1,19}\Z"
)
_BEFORE_YEAR_CHARS = 22
_IDENTIFIER_DIGITS = range(7, 25)
_LONGEST_AMOUNT = 30
_SHORTEST_IBAN = 15
_LONGEST_CACHED = 64


class NumberSpelling(NamedTuple):
    """A number's place in a text, and its word. Unless `is_whole`, it is only a part of one."""

    start: int
    end: int
    word: str
    is_whole: bool = True


_Found = tuple[int, int, str, bool]


def number_spellings(text: str) -> list[NumberSpelling]:
    """The words for `18,450`, `0005831`, `+49 30 1234567` and `BE71 0961 2345 6769` in a text.

    A decimal mark is never left out, so 1.5 is not 15. `1.500` has the word 1500, as it may be.
    A date that can mean only one day has a word such as 20250817.
    """
    found = list(_dates(text))
    for run in _RUN.finditer(text):
        at, end = run.span()
        if run["iban"]:
            found += _iban(text, at - 2, end)
            continue
        read = _cached_run if end - at <= _LONGEST_CACHED else _in_run
        spellings, is_name = read(run[0], text[at - 1 : at] == "+", text[end : end + 1].isalpha())
        for start, stop, word, is_whole in spellings:
            found.append(NumberSpelling(at + start, at + stop, word, is_whole))
        if is_name and (letters := _LETTERS_BEFORE.search(text, max(0, at - 5), at)):
            _, stop, word, _ = is_name
            found.append(NumberSpelling(letters.start(), at + stop, letters[1].lower() + word))
    return found


def with_ascii_digits(text: str) -> str:
    """The text with 0 to 9 for the digits of other scripts. Every character keeps its place."""
    if text.isascii():
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)


def _dates(text: str) -> Iterator[NumberSpelling]:
    for year in _YEAR.finditer(text):
        start, end = year.span()
        if not year[1]:
            before = _BEFORE_YEAR.search(text, max(0, start - _BEFORE_YEAR_CHARS), start)
            if not before:
                continue
            start = before.start()
        for first, last, word in _date_words(text[start:end]):
            yield NumberSpelling(start + first, start + last, word)


@lru_cache(maxsize=20_000)
def _date_words(text: str) -> list[tuple[int, int, str]]:
    clear = (each for each in dates_in(text) if len(each.readings) == 1)
    return [(each.start, each.end, f"{min(each.readings):%Y%m%d}") for each in clear]


def _in_run(run: str, has_plus: bool, has_letter: bool) -> tuple[list[_Found], _Found | None]:
    """The spellings in a run of digits, and the one that letters before it would belong to."""
    run = run.translate(_SAME)
    amounts = list(_amounts(run))
    names = list(_identifiers(run, has_plus, is_amount=bool(amounts)))
    grouped = {at for start, end, *_ in amounts for at in range(start, end)}
    for padded in _PADDED.finditer(run):
        start, end = padded.span()
        # Two digits among others are a day, a month or an hour. Before a letter they may be hex.
        is_padded = (end - start > 2 or len(run) == 2) and not (has_letter and end == len(run))
        if is_padded and start not in grouped:
            names.append((start, end, padded[0].lstrip("0"), True))
    return list(dict.fromkeys(amounts + names)), next((n for n in names if not n[0]), None)


_cached_run = lru_cache(maxsize=20_000)(_in_run)


def _amounts(run: str) -> Iterator[_Found]:
    for found in [*_PUNCTUATED.finditer(run), *_SPACED.finditer(run)]:
        written = found[0]
        readings = digit_readings(written) if len(written) <= _LONGEST_AMOUNT else {}
        for mark, value in readings.items():
            whole, _, fraction = written.partition(mark)
            if not whole.isdigit():
                yield found.start(), found.start() + len(whole), str(int(value)), True
            if fraction == "00" and value >= 1000:
                yield *found.span(), str(int(value)), True


def _identifiers(run: str, has_plus: bool, is_amount: bool) -> Iterator[_Found]:
    """Telephone, card and account numbers, also without their country or area code."""
    for found in _IDENTIFIER.finditer(run):
        groups = list(_GROUP.finditer(run, *found.span()))
        digits = "".join(group[0] for group in groups)
        is_long = len(digits) in _IDENTIFIER_DIGITS or [len(g[0]) for g in groups] == [2, 2, 2]
        if not is_long or not digits.strip("0") or _DATE.match(found[0]):
            continue
        if len(groups) > 1:
            yield *found.span(), digits.lstrip("0"), True
        is_abroad = (has_plus and not found.start()) or digits.startswith("00")
        code = _CALLING_CODE.match(digits.removeprefix("00")) if is_abroad else None
        if code and not code[0].startswith("0") and len(digits) > 9:
            yield *found.span(), code.string[code.end() :].lstrip("0") or "0", True
        for at in range(1, 0 if is_amount and not has_plus else min(3, len(groups) - 1)):
            rest = "".join(group[0] for group in groups[at:]).lstrip("0")
            if len(rest) in _IDENTIFIER_DIGITS:
                yield groups[at].start(), found.end(), rest, False


def _iban(text: str, start: int, end: int) -> list[NumberSpelling]:
    """A word for each place where it may end, since a word or number may follow it."""
    word, found = "", []
    groups = list(_IBAN_GROUP.finditer(text, start, end))
    last = max(group.end() for group in groups if not group[0].isalpha())
    for group in groups:
        word += group[0].lower()
        if len(word) >= _SHORTEST_IBAN:
            found.append(NumberSpelling(start, group.end(), word, group.end() >= last))
    return found
