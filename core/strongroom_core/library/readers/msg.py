"""An MSG file's folders of properties, as an Outlook item."""

import io
import struct

from olefile import OleFileIO

from strongroom_core.library.readers import outlook
from strongroom_core.library.readers.outlook import BINARY, Item, Tag

_EMBEDDED = "__substg1.0_3701000D"


def as_mail(data: bytes) -> bytes:
    ole = OleFileIO(io.BytesIO(data))
    return outlook.as_mail(_Storage(ole, (), 32, ole.listdir(streams=False, storages=True)))


class _Storage(Item):
    def __init__(
        self, ole: OleFileIO, path: tuple[str, ...], header_bytes: int, folders: list[list[str]]
    ) -> None:
        self._ole, self._folders = ole, folders
        self.path = path
        table = self._stream("__properties_version1.0")[header_bytes:]
        entries = struct.iter_unpack("<HH4xq", table[: len(table) // 16 * 16])
        self.numbers = {
            tag: value & 0xFFFFFFFF if kind == 3 else value for kind, tag, value in entries
        }

    def inside(self, prefix: str, header_bytes: int = 8) -> list["_Storage"]:
        return [
            _Storage(self._ole, tuple(folder), header_bytes, self._folders)
            for folder in self._folders
            if tuple(folder[:-1]) == self.path and folder[-1].startswith(prefix)
        ]

    def binary(self, tag: Tag, kind: int = BINARY) -> bytes:
        return self._stream(f"__substg1.0_{tag:04X}{kind:04X}")

    def recipients(self) -> list["_Storage"]:
        return self.inside("__recip_")

    def attachments(self) -> list["_Storage"]:
        return self.inside("__attach_")

    def embedded(self) -> Item | None:
        # Without numbers it is an OLE object, not a message.
        return next((each for each in self.inside(_EMBEDDED, 24) if each.numbers), None)

    def _stream(self, name: str) -> bytes:
        path = [*self.path, name]
        return bytes(self._ole.openstream(path).read()) if self._ole.exists(path) else b""
