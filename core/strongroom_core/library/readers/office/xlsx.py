"""The sheets of an XLSX file, from its XML.

The libraries that read it either hide each cell's number format, or fill in every empty cell.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.office import package, worksheet
from strongroom_core.library.readers.office.package import find_part, local_name, parsed
from strongroom_core.library.readers.office.worksheet import Worksheet, margin_blocks

_RANGE = re.compile(r"\$?([A-Z]+)\$?(\d+):\$?[A-Z]+\$?(\d+)")
# How XLSX spells a character that XML cannot hold. Half of a surrogate pair stays as written.
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_TRUE = ("1", "true")


class _Formula(NamedTuple):
    sheet: Worksheet
    row: int
    column: int
    text: str
    has_result: bool


def read_sheets(file: File) -> list[Worksheet]:
    return _Workbook(file).sheets()


class _Workbook:
    def __init__(self, file: File) -> None:
        self._file = file
        self._part = package.workbook_part(file)
        self._root = parsed(file, self._part)
        self._strings = list(self._shared_strings())
        self._formats = self._number_formats()
        # A program that writes a formula stores its result as nothing or as 0, and asks for a
        # calculation on loading. Any other result shows that the zeros are real.
        self._has_stand_ins = self._is_set("calcPr", "fullCalcOnLoad")
        self._doubtful: list[_Formula] = []

    def sheets(self) -> list[Worksheet]:
        parts = package.targets(self._file, self._part)
        found = []
        for entry in self._root.iterfind("{*}sheets/*"):
            sheet = Worksheet(_unescaped(entry.get("name", "")))
            # The sheet of a macro module has no part.
            if link := next((value for key, value in entry.items() if key.endswith("}id")), ""):
                sheet.part = parts[link]
                sheet.notes += package.sheet_notes(self._file, parts[link])
                self._read(sheet, parts[link])
            found.append(sheet)
        for each in self._doubtful:
            if self._has_stand_ins or not each.has_result:
                each.sheet.put(each.row, each.column, f"={each.text or '…'}")
        return found

    def _is_set(self, tag: str, option: str) -> bool:
        return any(each.get(option) in _TRUE for each in self._root.iterfind("{*}" + tag))

    def _shared_strings(self) -> Iterator[str]:
        if part := find_part(self._file, self._part, "/sharedStrings", "xl/sharedStrings.xml"):
            for _, element in iterparse(self._file.zip.open(part)):
                if local_name(element.tag) == "si":
                    yield _string(element)
                    element.clear()

    def _number_formats(self) -> dict[str, worksheet.NumberFormat]:
        """The number formats, by a cell's style attribute."""
        styles = parsed(self._file, find_part(self._file, self._part, "/styles", "xl/styles.xml"))
        is_1904 = self._is_set("workbookPr", "date1904")
        codes = {
            int(each.get("numFmtId", 0)): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/*")
        }
        return {
            str(index): worksheet.excel_format(int(style.get("numFmtId") or 0), codes, is_1904)
            for index, style in enumerate(styles.iterfind("{*}cellXfs//{*}xf"))
        }

    def _read(self, sheet: Worksheet, part: str) -> None:
        row = -1
        for _, element in iterparse(self._file.zip.open(part)):
            name = local_name(element.tag)
            # The anchor of a control has a <row> too, with no cells in it.
            if name == "row":
                row = int(element.get("r") or row + 2) - 1
                self._read_row(sheet, row, element)
                element.clear()
            elif name == "mergeCell" and (merge := _RANGE.fullmatch(element.get("ref", ""))):
                sheet.merges.append((int(merge[2]) - 1, int(merge[3]) - 1, _column(merge[1])))
            elif name == "headerFooter":
                for margin in element:
                    sheet.margins += margin_blocks(_unescaped(margin.text or ""))

    def _read_row(self, sheet: Worksheet, row: int, element: Element) -> None:
        space = element.tag.removesuffix("row")
        value_tag, formula_tag, inline_tag = space + "v", space + "f", space + "is"
        column = -1
        for cell in element:
            if reference := cell.get("r"):
                letters = reference.rstrip("0123456789")
                row, column = int(reference[len(letters) :] or row + 1) - 1, _column(letters)
            else:
                column += 1
            if not len(cell):
                continue
            value = cell.findtext(value_tag)
            if (inline := cell.find(inline_tag)) is not None:
                value = _string(inline)
                sheet.put(row, column, value)
            elif value:
                sheet.put(row, column, self._text(cell, value))
            if (formula := cell.findtext(formula_tag)) is not None:
                # Only a formula that gives text can have an empty result.
                has_result = bool(value) or cell.get("t") == "str"
                if not has_result or (value == "0" and self._has_stand_ins):
                    self._doubtful.append(_Formula(sheet, row, column, formula, has_result))
                else:
                    self._has_stand_ins = False

    def _text(self, cell: Element, value: str) -> str:
        kind = cell.get("t", "n")
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        try:
            if kind == "n":
                shown = self._formats.get(cell.get("s", "0"), worksheet.PLAIN)
                return worksheet.number_text(float(value), shown)
            if kind == "d":
                return worksheet.moment_text(datetime.fromisoformat(value))
        except ValueError:
            pass  # Not what its type says, so it stays as it is written.
        return _unescaped(value)


@cache
def _column(letters: str) -> int:
    """The column's index, from 0."""
    digits = enumerate(reversed(letters.strip("$").upper()))
    return sum((ord(letter) - ord("A") + 1) * int(26**power) for power, letter in digits) - 1


def _string(element: Element) -> str:
    """A string's text, without the phonetic guide that Japanese text may carry."""
    runs = (child for child in element if local_name(child.tag) in ("t", "r"))
    texts = (inner.text for run in runs for inner in run.iter() if local_name(inner.tag) == "t")
    return _unescaped("".join(filter(None, texts)))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
