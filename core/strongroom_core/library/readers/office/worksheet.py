"""One sheet of a workbook, held as its filled cells so that an empty one costs nothing."""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Literal

from strongroom_core.base.text.units import is_currency, is_unit
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block

# The formats that Excel names by number alone, as far as they change what a number means.
_BUILT_IN = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys((14, 15, 16, 17, 22, *range(27, 37), *range(50, 59), *range(71, 82)), "y"),
    **dict.fromkeys((18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80), "h"),
    **dict.fromkeys((46, 79), "[h]"),
}
# Quoted text, an escaped character, padding, something in brackets, or one character.
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|e[-+]|.', re.IGNORECASE | re.DOTALL)
_PLACEHOLDERS = ("0", "#", "?", "general")
# A comma before the point divides by a thousand. A point that is only text divides too.
_SHIFTED_POINT = re.compile(r'[,\\"]\.')
# Such as [>=1000]. A comparison with 0 only dresses the sign.
_CONDITION = re.compile(r"\[[<>=]++(?!0\])")
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
_SIGNS_AND_SPACE = "+-−–() \xa0\u202f\u200e\u200f"
_AMOUNT = re.compile(r"-?(\D*)\d+(?:\.\d+)?(\D.*)?")
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
# Under a format with no date, a smaller number of days is a length of time.
_MOST_DAYS_ELAPSED = 10_000


@dataclass(frozen=True)
class NumberFormat:
    """What a cell's format says about its number.

    `digits` is the width to pad to with zeros. `is_1904` is whether the workbook counts days from
    1904, as Excel for the Mac did.
    """

    kind: Literal["number", "percent", "date", "time", "duration"] = "number"
    currency: str = ""
    unit: str = ""
    digits: int = 0
    is_1904: bool = False


PLAIN = NumberFormat()
PERCENT = NumberFormat("percent", unit="%")


def excel_format(number: int, codes: Mapping[int, str], is_1904: bool) -> NumberFormat:
    """The format of that number, given the format codes that the workbook defines."""
    return replace(_parsed(codes.get(number) or _BUILT_IN.get(number, "")), is_1904=is_1904)


@lru_cache(maxsize=1024)
def _parsed(code: str) -> NumberFormat:
    """Reads a format code. Sections after the first only dress a negative or a zero.

    Where conditions choose the section, a unit is kept only if they all have it.
    """
    runs = groupby(_TOKEN.findall(code), lambda token: token == ";")
    sections = [_section(list(tokens)) for is_separator, tokens in runs if not is_separator]
    if not sections or code.startswith(";"):
        return PLAIN
    if _CONDITION.search(code) and len({section.unit for section in sections}) > 1:
        return NumberFormat(currency=sections[0].currency)
    return sections[0]


def _section(tokens: list[str]) -> NumberFormat:
    bare = [token.lower() for token in tokens]
    places = [at for at, token in enumerate(bare) if token in _PLACEHOLDERS]
    if any(map(_ELAPSED.fullmatch, tokens)):
        return NumberFormat("duration")
    # The zeros of ss.00 are fractions of a second.
    if not places or bare[: places[0]][-2:] in (["s", "."], ["s", ","]):
        if {"y", "d"} & set(bare) or ("m" in bare and not {"h", "s"} & set(bare)):
            return NumberFormat("date")
        return NumberFormat("time") if {"h", "s"} & set(bare) else PLAIN
    if "%" in tokens:
        return PERCENT
    if set(tokens) == {"0"}:
        return NumberFormat(digits=len(tokens))
    before, after = tokens[: places[0]], tokens[places[-1] + 1 :]
    is_scaled = "," in after or bool(_SHIFTED_POINT.search("".join(tokens[places[0] : places[-1]])))
    return labelled(
        "".join(map(_literal, before)), "".join(map(_literal, after)), is_scaled=is_scaled
    )


def _literal(token: str) -> str:
    """What a token shows as it stands."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")) or token in (",", "."):
        return ""
    return token.strip('"').removeprefix("\\")


def labelled(before: str, after: str, *, is_scaled: bool) -> NumberFormat:
    """The format that shows this text round a number. Only a known currency or unit is kept.

    A scaled number, such as 1200000 shown as 1.2 M, is not in the unit that is shown.
    """
    labels = [before.strip(_SIGNS_AND_SPACE), after.strip(_SIGNS_AND_SPACE)]
    currency = next(filter(is_currency, labels), "")
    units = (label for label in labels if is_unit(label) and not is_currency(label))
    return NumberFormat(currency=currency, unit="" if is_scaled else next(units, ""))


def number_text(value: float, shown: NumberFormat = PLAIN) -> str:
    if shown.kind in ("date", "time", "duration"):
        try:
            return _days_text(value, shown)
        except (OverflowError, ValueError):
            shown = PLAIN
    # Spreadsheets keep 15 digits. Any beyond those are noise from binary arithmetic.
    digits = f"{abs(value):.15g}"
    if shown.kind == "percent" or "e" in digits:
        digits = f"{Decimal(digits).scaleb(2 if shown.kind == 'percent' else 0).normalize():f}"
    if shown.digits and value >= 0 and digits.isdecimal():
        return digits.zfill(shown.digits)
    currency = shown.currency
    if currency[:1].isalpha() and currency[-1] != "$":
        currency += " "
    unit = shown.unit if shown.unit in ("", "%") else f" {shown.unit}"
    return f"{'-' if value < 0 else ''}{currency}{digits}{unit}"


def _days_text(days: float, shown: NumberFormat) -> str:
    length = timedelta(seconds=round(days * 86_400))
    is_time = days < _MOST_DAYS_ELAPSED if shown.kind == "time" else 0 <= days < 1
    if is_time or shown.kind == "duration":
        return duration_text(length)
    if days < 0 and not shown.is_1904:
        raise ValueError("Excel has no dates before 1900")
    # Excel counts a 29 February 1900, which there was not.
    start = datetime(1904, 1, 1) if shown.is_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    return moment_text(start + length)


def flag_text(code: int, *, is_error: bool) -> str:
    """An error or a truth value, as XLS and XLSB store it."""
    return _ERRORS.get(code, "#N/A") if is_error else "TRUE" if code else "FALSE"


def rk_number(bits: int) -> float:
    """Excel's short form: 30 bits of an integer or of a double's top, and a flag for hundredths."""
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<4xi", bits & ~3))[0]
    return float(number / 100 if bits & 1 else number)


def moment_text(value: datetime) -> str:
    return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")


def duration_text(value: timedelta) -> str:
    minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
    sign = "-" if value < timedelta() else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def is_label(text: str) -> bool:
    """Whether a merged cell is repeated in each of its rows. An amount would be counted twice."""
    amount = _AMOUNT.fullmatch(text)
    return not amount or not all(is_unit(part.strip()) for part in amount.groups() if part)


# Lining up the columns takes a tab for each empty cell. A sheet may have this many, and ten for
# each filled cell.
_FREE_GAPS = 10_000_000
# Such as &C for the centre, &P for the page number, &"Arial,Bold" and &12. && is an ampersand.
_MARGIN_CODE = re.compile(r'&(?:(&)|"[^"]*"|K[0-9A-F]{2}[-+0-9A-F]{4}|\d+|[A-Z])')


@dataclass
class Worksheet:
    """A sheet's filled cells, notes, headers and footers.

    `rows` holds text by row and column, from 0. `merges` are (top, bottom, left column).
    `part` is its name in the package, if the file is one.
    """

    name: str
    rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merges: list[tuple[int, int, int]] = field(default_factory=list)
    notes: list[Block] = field(default_factory=list)
    margins: list[Block] = field(default_factory=list)
    part: str = ""

    def put(self, row: int, column: int, text: str) -> None:
        if text and not text.isspace():
            self.rows[row][column] = text

    def filled_rows(self) -> list[tuple[int, dict[int, str]]]:
        """The rows in order, each with its number. A merged label is in each row that it covers."""
        numbers = sorted(self.rows)
        for top, bottom, column in self.merges:
            if (text := self.rows.get(top, {}).get(column)) and is_label(text):
                for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
                    self.rows[number][column] = text
        return [(number, self.rows[number]) for number in numbers]

    def to_blocks(self) -> list[Block]:
        rows = [row for _, row in self.filled_rows()]
        return blocks.heading(self.name, 1) + sparse_table(rows) + self.notes


def sparse_table(rows: Sequence[Mapping[int, str]], page: int | None = None) -> list[Block]:
    """A table from rows of {column: text}, none empty. Columns with nothing in them go.

    Cells that are too scattered to line up become a paragraph, with a line for each row.
    """
    columns = sorted({column for row in rows for column in row})
    places = {column: place for place, column in enumerate(columns)}
    filled = sum(map(len, rows))
    if sum(places[max(row)] + 1 for row in rows) - filled > _FREE_GAPS + 10 * filled:
        lines = (blocks.plain_line(" ".join(row[column] for column in sorted(row))) for row in rows)
        return blocks.paragraphs_in(lines, page)
    text = "\n".join(filter(None, ("".join(_aligned(row, places)).rstrip("\t") for row in rows)))
    return [Block("table", text, 0, page)] if text else []


def _aligned(row: Mapping[int, str], places: Mapping[int, int]) -> Iterator[str]:
    last = 0
    for column in sorted(row):
        yield "\t" * (places[column] - last) + blocks.plain_line(row[column])
        last = places[column]


def margin_blocks(code: str) -> list[Block]:
    """The words of a header or footer."""
    return blocks.paragraphs(blocks.plain_line(_MARGIN_CODE.sub(lambda m: m[1] or " ", code)))
