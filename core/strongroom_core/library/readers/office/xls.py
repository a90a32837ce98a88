"""The sheets of an XLS file, from Excel 5 on. The records are those of Microsoft's MS-XLS."""

import struct
from collections.abc import Iterator

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import CUT_OFF, NEEDS_PASSWORD, UnreadError
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.office import worksheet
from strongroom_core.library.readers.office.worksheet import Worksheet, margin_blocks

_BEGIN, _END, _CONTINUE, _PASSWORD, _CODE_PAGE, _DATE_SYSTEM = 0x809, 0x0A, 0x3C, 0x2F, 0x42, 0x22
_SHEET, _FORMAT, _STYLE, _SHARED_STRINGS = 0x85, 0x41E, 0xE0, 0xFC
_NUMBER, _RK, _MANY_RK, _BOOLEAN_OR_ERROR = 0x203, 0x27E, 0xBD, 0x205
_LABEL, _RICH_LABEL, _SHARED_LABEL, _FORMULA, _FORMULA_TEXT = 0x204, 0xD6, 0xFD, 0x06, 0x207
_CELLS = {_NUMBER, _RK, _MANY_RK, _BOOLEAN_OR_ERROR, _LABEL, _RICH_LABEL, _SHARED_LABEL, _FORMULA}
_MERGES, _HEADER, _FOOTER, _NOTE, _OBJECT, _OBJECT_TEXT = 0xE5, 0x14, 0x15, 0x1C, 0x5D, 0x1B6
_COMMENT, _CHART, _MACRO_MODULE = 0x19, 0x20, 6
_EXCEL_5 = 0x500


def read_sheets(file: File) -> list[Worksheet]:
    # Files older than Excel 97 call it Book.
    stream = file.ole.openstream("Workbook" if file.ole.exists("Workbook") else "Book").read()
    book = _Workbook(stream)
    return [book.sheet(name, start) for name, start in book.starts]


class _Record:
    """A record and those that continue it, read from front to back."""

    def __init__(self, kind: int, body: bytes) -> None:
        self.kind = kind
        self.fragments = [body]
        self._fragment = self._offset = 0

    def take(self, size: int) -> bytes:
        """The next `size` bytes, or fewer where the record ends."""
        found = self._within_fragment(size)
        while len(found) < size and self.next_fragment():
            found += self._within_fragment(size - len(found))
        return found

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def characters(self, count: int, is_wide: bool) -> str:
        """Reads a string. Each further fragment says whether its characters take two bytes."""
        units = b""
        while True:
            wanted = 2 * count - len(units)
            if is_wide:
                units += self._within_fragment(wanted)
            else:
                units += decode(self._within_fragment(wanted // 2), "latin-1").encode("utf-16-le")
            if len(units) >= 2 * count or not self.next_fragment():
                return decode(units, "utf-16-le")
            is_wide = bool(self.number(1) & 1)

    def next_fragment(self) -> bool:
        if self._fragment + 1 == len(self.fragments):
            return False
        self._fragment, self._offset = self._fragment + 1, 0
        return True

    def _within_fragment(self, size: int) -> bytes:
        found = self.fragments[self._fragment][self._offset : self._offset + size]
        self._offset += len(found)
        return found


class _Workbook:
    """What the sheets share. `starts` has each one's name, and its offset in the stream."""

    def __init__(self, stream: bytes) -> None:
        self.starts: list[tuple[str, int]] = []
        self._stream = stream
        self._has_unicode = int.from_bytes(stream[4:6], "little") != _EXCEL_5
        self._charset: str | None = None
        is_1904 = False
        self._strings: list[str] = []
        codes: dict[int, str] = {}
        styles: list[int] = []
        for record, _ in _substream(stream, 0):
            if record.kind == _PASSWORD:
                raise UnreadError(*NEEDS_PASSWORD)
            if record.kind == _CODE_PAGE:
                page = record.number(2)
                self._charset = "mac-roman" if page in (10000, 32768) else f"cp{page}"
            elif record.kind == _DATE_SYSTEM:
                is_1904 = bool(record.number(2))
            elif record.kind == _FORMAT:
                number = record.number(2)
                codes[number] = self._string(record, 2 if self._has_unicode else 1)
            elif record.kind == _STYLE:
                styles.append(record.number(4) >> 16)
            elif record.kind == _SHEET:
                start, kind = record.number(4), record.number(2) >> 8
                if kind != _MACRO_MODULE:
                    self.starts.append((self._string(record, 1), start))
            elif record.kind == _SHARED_STRINGS:
                # No string is under three bytes, whatever count the record claims.
                count = min(record.number(8) >> 32, sum(map(len, record.fragments)) // 3)
                self._strings = [self._string(record, 2) for _ in range(count)]
        self._formats = {
            n: worksheet.excel_format(number, codes, is_1904) for n, number in enumerate(styles)
        }

    def sheet(self, name: str, start: int) -> Worksheet:
        sheet = Worksheet(name)
        row = column = object_kind = object_id = 0
        comments: dict[int, str] = {}
        for record, is_in_chart in _substream(self._stream, start):
            # A chart keeps copies of its values in the same kinds of record.
            if record.kind in _CELLS and not is_in_chart:
                row, column = record.number(2), record.number(2)
                for step, text in enumerate(self._texts(record)):
                    sheet.put(row, column + step, text)
            elif record.kind == _FORMULA_TEXT:
                sheet.put(row, column, self._string(record, 2))
            elif record.kind == _MERGES:
                ranges = record.take(8 * record.number(2))
                sheet.merges += struct.iter_unpack("<3H2x", ranges)
            elif record.kind in (_HEADER, _FOOTER):
                sheet.margins += margin_blocks(self._string(record, 2 if self._has_unicode else 1))
            elif record.kind == _OBJECT:
                _, object_kind, object_id = record.take(4), record.number(2), record.number(2)
            elif record.kind == _OBJECT_TEXT and object_kind == _COMMENT:
                comments[object_id] = _object_text(record)
            elif record.kind == _OBJECT_TEXT:
                sheet.notes += blocks.paragraphs(_object_text(record))
            elif record.kind == _NOTE:
                sheet.notes += blocks.paragraphs(self._note(record, comments))
        return sheet

    def _texts(self, record: _Record) -> Iterator[str]:
        """The text of the record's cell, or of its run of cells."""
        if record.kind in (_RK, _MANY_RK):
            body = record.take(len(record.fragments[0]))
            for style, bits in struct.iter_unpack("<Hi", body[: len(body) // 6 * 6]):
                yield self._number_text(worksheet.rk_number(bits), style)
            return
        style = record.number(2)
        if record.kind == _SHARED_LABEL:
            yield self._strings[record.number(4)]
        elif record.kind in (_LABEL, _RICH_LABEL):
            yield self._string(record, 2)
        elif record.kind == _BOOLEAN_OR_ERROR:
            yield worksheet.flag_text(record.number(1), is_error=bool(record.number(1)))
        elif (value := record.take(8))[6:] != b"\xff\xff":
            yield self._number_text(struct.unpack("<d", value)[0], style)
        elif value[0] in (1, 2):
            yield worksheet.flag_text(value[2], is_error=value[0] == 2)

    def _number_text(self, value: float, style: int) -> str:
        return worksheet.number_text(value, self._formats.get(style, worksheet.PLAIN))

    def _note(self, record: _Record, comments: dict[int, str]) -> str:
        row, column = record.number(2), record.number(2)
        has_id = self._has_unicode
        text = comments.get(record.number(4) >> 16, "") if has_id else self._string(record, 2)
        letters = (chr(64 + column // 26) if column > 25 else "") + chr(65 + column % 26)
        return f"{letters}{row + 1}: {text}"

    def _string(self, record: _Record, length_bytes: int) -> str:
        count = record.number(length_bytes)
        if not self._has_unicode:
            return decode(record.take(count), self._charset)
        flags = record.number(1)
        # Runs of formatting and a phonetic guide are announced before the text, and follow it.
        trailing = (4 * record.number(2) if flags & 8 else 0) + (
            record.number(4) if flags & 4 else 0
        )
        text = record.characters(count, bool(flags & 1))
        record.take(trailing)
        return text


def _object_text(record: _Record) -> str:
    count = int.from_bytes(record.fragments[0][10:12], "little")
    return record.characters(count, bool(record.number(1) & 1)) if record.next_fragment() else ""


def _substream(stream: bytes, start: int) -> Iterator[tuple[_Record, bool]]:
    """The records from a beginning to its end, each with whether it lies within a chart."""
    in_chart: list[bool] = []
    for record in _records(stream, start):
        if record.kind == _BEGIN:
            in_chart.append(record.number(4) >> 16 == _CHART)
        elif not in_chart:
            raise UnreadError("damaged", "A sheet is not where the workbook says it is.")
        elif record.kind != _END:
            yield record, in_chart[-1]
        elif len(in_chart) > 1:
            in_chart.pop()
        else:
            return
    raise UnreadError(*CUT_OFF)


def _records(stream: bytes, offset: int) -> Iterator[_Record]:
    record = None
    while offset + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, offset)
        body = stream[offset + 4 : offset + 4 + size]
        offset += 4 + size
        if record and kind == _CONTINUE:
            record.fragments.append(body)
            continue
        if record:
            yield record
        record = _Record(kind, body)
    if record:
        yield record
