"""Gives a column its type, and says where its values can be read in more than one way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from strongroom_core.base.text.dates import DAY_FIRST, MONTH_FIRST, read_bare_date, read_date
from strongroom_core.base.text.numbers import is_formula, read_number
from strongroom_core.base.text.units import CELL_CURRENCY, is_currency
from strongroom_core.work.spreadsheets.layout import MISSING, quoted

SqlValue = str | int | float | None
SqlType = Literal["text", "number", "date"]

_IDENTIFIER = re.compile(r"0\d+|\d{16,}|\+\d[\d ]{9,}")
_PROGRAM_WRITTEN = re.compile(rf"-?(?:{CELL_CURRENCY} ?)?\d+\.\d*[1-9](?:%| \S+)?")
_DURATION = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
_DATE_HEADER = re.compile(
    r"(?:^|_)(?:date|fecha)(?:_|$)|datum|^(?:day|deadline|created|timestamp)$"
)
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SAMPLE = 500
_CONVENTIONS = {
    "number": {".": "decimal_point", ",": "decimal_comma"},
    "date": {DAY_FIRST: "day_first", MONTH_FIRST: "month_first"},
}


@dataclass(frozen=True)
class TypedColumn:
    """A column's values. With a `doubt`, it cannot be computed with and holds its text."""

    name: str
    kind: SqlType
    values: Sequence[SqlValue]
    unit: str = ""
    note: str = ""
    doubt: str = ""


class RawColumn:
    """A column's text, with every reading that each distinct value allows."""

    def __init__(self, name: str, texts: Sequence[str], typed: bool) -> None:
        self._name, self._texts = name, texts
        distinct = [text for text in dict.fromkeys(texts) if text]
        self._missing = [text for text in distinct if text.lower() in MISSING]
        present = [text for text in distinct if text.lower() not in MISSING]
        is_bare_dates = bool(_DATE_HEADER.search(name) and present) and all(
            map(read_bare_date, present)
        )
        sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if text]
        self.kind: SqlType = "date" if is_bare_dates else _kind(sample, present)
        self._readings: dict[str, Mapping[str, Decimal | str]] = {}
        self._units: dict[str, str] = {}
        for text in present:
            if self.kind == "number" and (number := read_number(text)):
                self._readings[text], self._units[text] = number
            elif self.kind == "date" and (dates := read_date(text) or read_bare_date(text)):
                self._readings[text] = dates
        self._odd = [text for text in present if text not in self._readings]
        self._unclear = [t for t, each in self._readings.items() if len(set(each.values())) > 1]
        # The conventions that some value proves: 13/02/2026 is day first, 1,5 a decimal comma.
        self.proven = {next(iter(each)) for each in self._readings.values() if len(each) == 1}
        if typed and any(map(_PROGRAM_WRITTEN.fullmatch, self._readings)):
            self.proven.add(".")

    def columns(self, elsewhere: set[str]) -> list[TypedColumn]:
        """The column, then any that are derived from it.

        Its own values decide its convention, or failing that the sheet's other columns. No
        argument does: a small model fills in every argument that it is offered.
        """
        if formulas := [text for text in self._odd if is_formula(text)]:
            doubt = f"{self._name} has formulas that were never calculated: {quoted(formulas)}. "
            doubt += "Compute it from the other columns, or tell the user to open the file in a "
            doubt += "spreadsheet program and save it."
            return [TypedColumn(self._name, "number", self._as_written(), doubt=doubt)]
        if self.kind == "text":
            return self._text_columns()
        choices = self.proven or elsewhere
        if not self._unclear or len(choices) == 1:
            return self._read_as(self._name, min(choices, default=""))
        names = {
            each: f"{self._name}_if_{label}" for each, label in _CONVENTIONS[self.kind].items()
        }
        readings = self._readings[self._unclear[0]]
        ways = " or ".join(f"{readings[each]} (column {name})" for each, name in names.items())
        doubt = f'{self._name} is ambiguous: "{self._unclear[0]}" can mean {ways}. '
        doubt += "Ask the user which, or give both results."
        either = (column for each, name in names.items() for column in self._read_as(name, each))
        return [TypedColumn(self._name, self.kind, self._as_written(), doubt=doubt), *either]

    def _read_as(self, name: str, convention: str) -> list[TypedColumn]:
        values = {
            text: _stored(each[convention] if convention in each else next(iter(each.values())))
            for text, each in self._readings.items()
        }
        bare = [text for text in values if self.kind == "date" and read_bare_date(text)]
        inferred = (self._unclear or bare)[:1]
        notes = [f'In {name}, "{text}" was read as {values[text]}.' for text in inferred]
        if name != self._name:
            notes.append("The sheet does not show whether that is right: tell the user.")
        if self._missing:
            notes.append(f"In {name}, {quoted(self._missing)} counts as empty.")
        return self._computed(name, [values.get(text) for text in self._texts], " ".join(notes))

    def _computed(self, name: str, values: list[SqlValue], note: str) -> list[TypedColumn]:
        kind = self.kind
        units = set(self._units.values())
        if len(units) == 2 and any(map(is_currency, units)):
            units.discard("")
        if len(units) < 2 and not self._odd:
            return [TypedColumn(name, kind, values, min(units, default=""), note)]
        derived = f"{name}_{kind}"
        if self._odd:
            note += f" {derived} leaves out what is not a {kind} in {name}: {quoted(self._odd)}."
        if len(units) < 2:
            doubt = f"{name} is not all {kind}s: it has {quoted(self._odd)}. Use {derived}, which "
            doubt += "leaves those out, and tell the user."
            extra = []
        else:
            examples = {unit: text for text, unit in self._units.items()}.values()
            doubt = f"{name} mixes units: {quoted(examples)}. Use {derived} and {name}_unit."
            note += f" {derived} is in different units: group or convert it by {name}_unit."
            extra = [TypedColumn(f"{name}_unit", "text", [self._units.get(t) for t in self._texts])]
        written = TypedColumn(name, "text", self._as_written(), doubt=doubt)
        return [written, TypedColumn(derived, kind, values, note=note.strip()), *extra]

    def _text_columns(self) -> list[TypedColumn]:
        name = self._name
        keys = {text: _label_key(text) for text in self._odd}
        spellings = Counter(keys.values())
        alike = [text for text, key in keys.items() if spellings[key] > 1]
        note = f"In {name}, these are spellings of the same text: {quoted(alike)}." if alike else ""
        if not self._odd or not all(map(_DURATION.fullmatch, self._odd)):
            plainest: dict[str, str] = {}
            for text in sorted(alike, key=lambda text: text.lower() != keys[text]):
                plainest.setdefault(keys[text], text)
            # SQLite itself ignores only the case of ASCII letters.
            respelt = {
                text: plainest[keys[text]]
                for text in alike
                if not text.isascii() or text.endswith(".")
            }
            values = [respelt.get(text, text) or None for text in self._texts]
            return [TypedColumn(name, "text", values, note=note)]
        clocks = {text: [*map(int, text.split(":")), 0] for text in self._odd}
        hours = {text: h + m / 60 + s / 3600 for text, (h, m, s, *_) in clocks.items()}
        padded = {text: f"{h:02}:{m:02}:{s:02}" for text, (h, m, s, *_) in clocks.items()}
        note = f"{name}_hours reads {name} as hours:minutes."
        return [
            TypedColumn(name, "text", [padded.get(text) for text in self._texts]),
            TypedColumn(f"{name}_hours", "number", [hours.get(t) for t in self._texts], "h", note),
        ]

    def _as_written(self) -> list[SqlValue]:
        return [text or None for text in self._texts]


def _label_key(text: str) -> str:
    """Leaves out letter case, letter width and a last full stop."""
    return unicodedata.normalize("NFC", text).translate(_FROM_FULL_WIDTH).lower().removesuffix(".")


def _kind(sample: list[str], distinct: list[str]) -> SqlType:
    """What at least half of the values are. One id with a leading zero makes all of them text."""
    sample = [text for text in sample if text.lower() not in MISSING] or distinct[:_SAMPLE]
    if not sample:
        return "text"
    if 2 * sum(bool(read_date(text)) for text in sample) >= len(sample):
        return "date"
    is_numbers = 2 * sum(bool(read_number(text)) for text in sample) >= len(sample)
    return "number" if is_numbers and not any(map(_IDENTIFIER.fullmatch, distinct)) else "text"


def _stored(value: Decimal | str) -> SqlValue:
    if isinstance(value, str):
        return value
    return int(value) if value == value.to_integral() and abs(value) < 2**63 else float(value)
