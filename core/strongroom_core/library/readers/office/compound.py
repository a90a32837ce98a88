"""Writes streams as a compound file (MS-CFB), since the parsers take nothing less."""

import struct
from collections.abc import Mapping

from strongroom_core.library.readers.format import OLE

# A shorter stream would have to go into the mini stream, so it is padded with zeros.
_SECTOR = 4096
_FREE, _END, _TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
_ENTRY = struct.Struct("<64sHBBIII36xIQ")
_HEADER = struct.Struct("<8s16xHHHHH6xIIIIIIIII109I")


def compound_file(streams: Mapping[str, bytes]) -> bytes:
    """A compound file of these streams. It holds up to 450 MB."""
    body, table = bytearray(), list[int]()

    def append(data: bytes) -> int:
        first, count = len(table), max(1, -(-len(data) // _SECTOR))
        body.extend(data.ljust(count * _SECTOR, b"\0"))
        table.extend([*range(first + 1, first + count), _END])
        return first

    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    directory = _entry("Root Entry", 5, _FREE, 1, _END, 0)
    for number, name in enumerate(names, 1):
        following, data = number + 1 if number < len(names) else _FREE, streams[name]
        directory += _entry(name, 2, following, _FREE, append(data), max(len(data), _SECTOR))
    while len(directory) % _SECTOR:
        directory += _ENTRY.pack(b"", 0, 0, 0, _FREE, _FREE, _FREE, 0, 0)
    start = append(directory)
    own = range(len(table), len(table) + -(-len(table) // (_SECTOR // 4 - 1)))
    table += [_TABLE] * len(own)
    table += [_FREE] * (-len(table) % (_SECTOR // 4))
    header = _HEADER.pack(
        *(OLE, 0x3E, 4, 0xFFFE, 12, 6, len(directory) // _SECTOR, len(own), start, 0, _SECTOR),
        *(_END, 0, _END, 0, *own, *[_FREE] * (109 - len(own))),
    )
    return header.ljust(_SECTOR, b"\0") + body + struct.pack(f"<{len(table)}I", *table)


def _entry(name: str, kind: int, following: int, child: int, start: int, size: int) -> bytes:
    written = f"{name}\0".encode("utf-16-le")
    return _ENTRY.pack(written, len(written), kind, 1, _FREE, following, child, start, size)
