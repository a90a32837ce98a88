"""The sheets of an XLSB file. The records are those of Microsoft's MS-XLSB."""

import struct
from collections.abc import Iterator

from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import CUT_OFF, UnreadError
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.office import worksheet
from strongroom_core.library.readers.office.package import find_part, targets, workbook_part
from strongroom_core.library.readers.office.worksheet import NumberFormat, Worksheet, number_text

_ROW, _BLANK, _RK, _ERROR, _BOOLEAN, _REAL, _STRING, _SHARED = range(8)
_SHARED_ITEM, _FORMAT, _STYLE, _RICH_STRING = 19, 44, 47, 62
_PROPERTIES, _SHEET, _MERGE, _CELL_STYLES, _END_CELL_STYLES = 153, 156, 176, 617, 618
# A formula's record begins like that of its result.
_RESULTS = {8: _STRING, 9: _REAL, 10: _BOOLEAN, 11: _ERROR}
# The short form of a cell's record has no column: it follows the cell before it.
_SHORT = {kind + 11: kind for kind in range(_BLANK, _SHARED + 1)}
_NO_STRING = 0xFFFFFFFF

_Records = Iterator[tuple[int, bytes]]


def read_sheets(file: File) -> Iterator[Worksheet]:
    book = workbook_part(file)
    parts, records = targets(file, book), list(_records(file, book))
    shared = _records(file, find_part(file, book, "/sharedStrings", "xl/sharedStrings.bin"))
    strings = [_string(body, 1) for kind, body in shared if kind == _SHARED_ITEM]
    is_1904 = any(body[0] & 1 for kind, body in records if kind == _PROPERTIES)
    styles = _records(file, find_part(file, book, "/styles", "xl/styles.bin"))
    formats = dict(enumerate(_number_formats(styles, is_1904)))
    for kind, body in records:
        if kind == _SHEET:
            link = _string(body, 8)
            sheet = Worksheet(_string(body, 12 + 2 * len(link)))
            if link:
                sheet.part = parts[link]
                _read(sheet, _records(file, parts[link]), strings, formats)
            yield sheet


def _number_formats(styles: _Records, is_1904: bool) -> Iterator[NumberFormat]:
    """The number format of each cell style, in order."""
    codes: dict[int, str] = {}
    is_cell_style = False
    for kind, body in styles:
        if kind == _FORMAT:
            codes[_integer(body[:2])] = _string(body, 2)
        elif kind in (_CELL_STYLES, _END_CELL_STYLES):
            is_cell_style = kind == _CELL_STYLES
        elif kind == _STYLE and is_cell_style:
            yield worksheet.excel_format(_integer(body[2:4]), codes, is_1904)


def _read(
    sheet: Worksheet, records: _Records, strings: list[str], formats: dict[int, NumberFormat]
) -> None:
    row, column = 0, -1
    for kind, body in records:
        if kind == _ROW:
            row, column = _integer(body[:4]), -1
        elif kind == _MERGE:
            sheet.merges.append(struct.unpack_from("<3I", body))
        elif kind < _SHARED_ITEM or kind == _RICH_STRING:
            column, body = (column + 1, body) if kind in _SHORT else (_integer(body[:4]), body[4:])
            value = _value(_SHORT.get(kind) or _RESULTS.get(kind, kind), body[4:], strings)
            if not isinstance(value, str):
                value = number_text(value, formats.get(_integer(body[:3]), worksheet.PLAIN))
            sheet.put(row, column, value)


def _value(kind: int, body: bytes, strings: list[str]) -> str | float:
    if kind == _REAL:
        return float(struct.unpack_from("<d", body)[0])
    if kind == _RK:
        return worksheet.rk_number(struct.unpack_from("<i", body)[0])
    if kind == _SHARED:
        return strings[_integer(body[:4])]
    if kind in (_STRING, _RICH_STRING):
        return _string(body, 1 if kind == _RICH_STRING else 0)
    return (
        worksheet.flag_text(body[0], is_error=kind == _ERROR) if kind in (_BOOLEAN, _ERROR) else ""
    )


def _records(file: File, part: str) -> _Records:
    """The kind and body of each record. A part that was not found has none."""
    data = file.zip.read(part) if part else b""
    offset = 0
    while offset < len(data):
        kind, offset = _varint(data, offset)
        size, offset = _varint(data, offset)
        if offset + size > len(data):
            raise UnreadError(*CUT_OFF)
        yield kind, data[offset : offset + size]
        offset += size


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """A number in up to four bytes of seven bits each, and the offset after it."""
    number = 0
    for count, byte in enumerate(data[offset : offset + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, offset + count + 1
    raise UnreadError(*CUT_OFF)


def _integer(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _string(body: bytes, offset: int) -> str:
    length = _integer(body[offset : offset + 4])
    return "" if length == _NO_STRING else decode(body[offset + 4 :][: 2 * length], "utf-16-le")
