"""Kiwix's ZIM files, as openzim.org lays them out. The pages and documents are the members."""

import io
import lzma
import struct
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

import zstandard

from strongroom_core.library.readers.document import CUT_OFF, Document, UnreadError
from strongroom_core.library.readers.format import MEGABYTE, File, Format, Member
from strongroom_core.library.readers.metadata import own_date

_HEADER = struct.Struct("<4sHH16sIIQQQQIIQ")
_ENTRY = struct.Struct("<HxcxxxxII")
# Content, and in older files articles and their attachments. M is the file's metadata.
_CONTENT = (b"C", b"A", b"I")
_ASSETS = ("image/", "video/", "audio/", "font/", "css", "script", "json", "font", "octet-stream")
_EXTENSIONS = {"text/html": ".html", "application/pdf": ".pdf", "application/epub+zip": ".epub"}
_XZ, _ZSTD, _WIDE_OFFSETS = 4, 5, 0x10
_ENTRY_BYTES = 2048
_POINTERS_AT_ONCE = 8192


class _Entry(NamedTuple):
    media_type: str
    namespace: bytes
    cluster: int
    blob: int
    path: str


class _Zim:
    def __init__(self, file: File) -> None:
        self._stream, self._options = file.seekable(), file.options
        fields = _HEADER.unpack(self._read(0, _HEADER.size))
        _, _, _, self.uuid, self.count, self._clusters, self._entries_at = fields[:7]
        _, self._clusters_at, types_at, _, _, self._end = fields[7:]
        if self._stream.seek(0, io.SEEK_END) < self._end:
            raise UnreadError(*CUT_OFF)
        types = self._read(types_at, 65_536).partition(b"\0\0")[0]
        self._types = [each.partition(";")[0] for each in types.decode().split("\0")]
        self._cluster: tuple[int, bytes] = (-1, b"")

    def offsets(self) -> Iterator[int]:
        for first in range(0, self.count, _POINTERS_AT_ONCE):
            count = min(_POINTERS_AT_ONCE, self.count - first)
            yield from array("Q", self._read(self._entries_at + 8 * first, 8 * count))

    def entry(self, offset: int) -> _Entry | None:
        """The directory entry at this offset, or None for a redirect."""
        data = self._read(offset, _ENTRY_BYTES)
        if int.from_bytes(data[:2], "little") >= len(self._types):
            return None
        kind, namespace, cluster, blob = _ENTRY.unpack_from(data)
        path = data[_ENTRY.size :].partition(b"\0")[0].decode(errors="replace")
        return _Entry(self._types[kind], namespace, cluster, blob, path)

    def find(self, key: bytes) -> _Entry | None:
        """The entry with this namespace and path, by which the entries are sorted."""

        def offset(number: int) -> int:
            return int.from_bytes(self._read(self._entries_at + 8 * number, 8), "little")

        def key_of(number: int) -> bytes:
            data = self._read(offset(number), _ENTRY_BYTES)
            # A redirect has one number where content has two.
            start = _ENTRY.size - 4 * data.startswith(b"\xff\xff")
            return data[3:4] + data[start:].partition(b"\0")[0]

        number = bisect_left(range(self.count), key, key=key_of)
        return self.entry(offset(number)) if number < self.count and key_of(number) == key else None

    def content(self, entry: _Entry) -> io.BytesIO:
        if entry.cluster >= self._clusters:
            raise UnreadError("damaged", "Its place in the file is wrong.")
        [start] = struct.unpack("<Q", self._read(self._clusters_at + 8 * entry.cluster, 8))
        [flags] = self._read(start, 1)
        packing, pair = flags & 0xF, struct.Struct("<QQ" if flags & _WIDE_OFFSETS else "<II")
        at = entry.blob * pair.size // 2
        if packing not in (_XZ, _ZSTD):
            first, end = pair.unpack(self._read(start + 1 + at, pair.size))
            self._options.check_size(end - first)
            return io.BytesIO(self._read(start + 1 + first, max(0, end - first)))
        if self._cluster[0] != entry.cluster:
            self._cluster = entry.cluster, self._unpacked(packing)
        first, end = pair.unpack_from(self._cluster[1], at)
        return io.BytesIO(self._cluster[1][first:end])

    def _unpacked(self, packing: int) -> bytes:
        """Unpacks the cluster that begins where the stream stands."""
        is_xz = packing == _XZ
        unpacker = (
            lzma.LZMADecompressor() if is_xz else zstandard.ZstdDecompressor().decompressobj()
        )
        data = bytearray()
        while not unpacker.eof:
            # Little at a time, since a few bytes can unpack to a great many.
            if not (packed := self._stream.read(MEGABYTE // 256)):
                raise UnreadError(*CUT_OFF)
            data += unpacker.decompress(packed)
            self._options.check_size(len(data))
        return bytes(data)

    def _read(self, offset: int, size: int) -> bytes:
        self._stream.seek(offset)
        return self._stream.read(size)


def _members(file: File) -> Iterator[Member]:
    """The pages and documents, in the order of their clusters so that each is unpacked once."""
    zim, date = _Zim(file), None
    wanted = []
    for offset in [int(file.first_key)] if file.first_key else zim.offsets():
        if (entry := zim.entry(offset)) is None:
            continue
        if (entry.namespace, entry.path) == (b"M", "Date"):
            date = own_date(zim.content(entry).read(100).decode(errors="replace"))
        elif entry.namespace in _CONTENT and not any(kind in entry.media_type for kind in _ASSETS):
            wanted.append(entry.cluster << 64 | offset)
    for offset in (each & (2**64 - 1) for each in sorted(wanted)):
        entry = zim.entry(offset)
        assert entry
        extension = _EXTENSIONS.get(entry.media_type, "")
        name = entry.path if entry.path.endswith((extension, ".htm")) else entry.path + extension
        stamp = f"{zim.uuid.hex()} {offset}"
        yield Member(name, 0, partial(zim.content, entry), date, stamp, key=str(offset))


def _assets(file: File, names: Collection[str]) -> Iterator[Member]:
    zim = _Zim(file)
    for name in names:
        # In older files a page reaches its pictures through their namespace, as in ../I/a.png.
        keys = [b"C" + name.encode(), name.removeprefix("../").replace("/", "", 1).encode()]
        if entry := next(filter(None, map(zim.find, keys)), None):
            yield Member(name, 0, partial(zim.content, entry))


FORMAT = Format(
    lambda file: Document("zim"),
    ("zim",),
    lambda file: file.head.startswith(b"ZIM\x04"),
    members=_members,
    is_container=True,
    limits_each_member=True,
    assets=_assets,
)
