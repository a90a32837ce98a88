"""Finds the formulas that a program wrote into an XLSX file and nothing has calculated yet.

Their results are stored as nothing or as 0, and a sum over those would be wrong.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import iterparse

from strongroom_core.readers.file import File
from strongroom_core.readers.office.excel_parts import WORKBOOK, parsed, sheet_parts

_HAS_FORMULA = re.compile(rb"[<:]f[ >]")
# A quick look, which spares nearly every sheet that Excel saved from being parsed again.
_LACKS_RESULT = re.compile(rb"(?:[/:]f>|[<:]f [^<>]*+(?<=/)>)(?!<v>[^<])")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")

# Row and column, from 0.
Place = tuple[int, int]


class _Formula(NamedTuple):
    sheet: str
    place: Place
    text: str
    result: str | None


def uncalculated(file: File) -> dict[str, dict[Place, str]]:
    """By sheet name, each such as "=B2*C2"."""
    is_due = parsed(file, WORKBOOK).find("{*}calcPr[@fullCalcOnLoad]") is not None
    sign = _HAS_FORMULA if is_due else _LACKS_RESULT
    formulas = [
        formula
        for sheet, part in sheet_parts(file).items()
        if part in file.parts and sign.search(file.zip.read(part))
        for formula in _formulas(file, sheet, part)
    ]
    has_stand_ins = is_due and all(each.result in (None, "0") for each in formulas)
    found: dict[str, dict[Place, str]] = {}
    for each in formulas:
        if each.result is None or has_stand_ins:
            found.setdefault(each.sheet, {})[each.place] = f"={each.text or '…'}"
    return found


def _formulas(file: File, sheet: str, part: str) -> Iterator[_Formula]:
    for _, row in iterparse(file.zip.open(part)):
        if not row.tag.endswith("}row"):
            continue
        for cell in row.iterfind("{*}c[{*}f]"):
            if reference := _REFERENCE.fullmatch(cell.get("r", "")):
                # Only a formula that gives text can have an empty result.
                result = cell.findtext("{*}v") or ("" if cell.get("t") == "str" else None)
                yield _Formula(sheet, _place(reference), cell.findtext("{*}f", ""), result)
        row.clear()


def _place(reference: re.Match[str]) -> Place:
    letters = enumerate(reversed(reference[1]))
    column = sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in letters)
    return int(reference[2]) - 1, column - 1
