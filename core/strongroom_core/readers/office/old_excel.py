"""The text boxes, headers and footers of an XLS file, which neither parser reads.

The records are those of Microsoft's MS-XLS.
"""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator

from olefile import OleFileIO

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Block
from strongroom_core.readers.text import decode

_HEADER, _FOOTER, _CONTINUE, _OBJECT, _SHEET, _OBJECT_TEXT = 0x14, 0x15, 0x3C, 0x5D, 0x85, 0x1B6
_COMMENT = b"\x19\x00"
# Such as &C for the centre, &P for the page number, &"Arial,Bold" and &12.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F]{6}|\d+|[A-Z])')


def boxes_and_margins(data: bytes) -> dict[str, list[Block]]:
    """By sheet name. Files older than Excel 97 have no such stream."""
    ole = OleFileIO(io.BytesIO(data))
    stream = ole.openstream("Workbook").read() if ole.exists("Workbook") else b""
    names: dict[int, str] = {}
    found: dict[str, list[Block]] = defaultdict(list)
    sheet, is_comment, text, length = "", False, "", 0
    for offset, kind, body in _records(stream):
        sheet = names.get(offset, sheet)
        if kind == _SHEET:
            names[int.from_bytes(body[:4], "little")] = _string(body[7:])
        elif kind in (_HEADER, _FOOTER):
            found[sheet] += blocks.paragraphs(
                blocks.one_line(_MARGIN_CODE.sub(" ", _string(body[2:])))
            )
        elif kind == _OBJECT:
            is_comment = body[4:6] == _COMMENT
        elif kind == _OBJECT_TEXT and not is_comment:
            text, length = "", int.from_bytes(body[10:12], "little")
        elif kind == _CONTINUE and len(text) < length:
            text += _string(body)
            found[sheet] += blocks.paragraphs(text[:length]) if len(text) >= length else []
    return found


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    offset = 0
    while offset + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, offset)
        yield offset, kind, stream[offset + 4 : offset + 4 + size]
        offset += 4 + size


def _string(body: bytes) -> str:
    """Its first byte says whether a character takes two bytes or one."""
    return decode(body[1:], "utf-16-le" if body[:1] == b"\x01" else "latin-1")
