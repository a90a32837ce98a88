"""A file on disk or inside another file, as the formats see it."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import IO, TYPE_CHECKING, Self

from strongroom_core.readers.document import UnreadError
from strongroom_core.readers.options import MEGABYTE
from strongroom_core.readers.text import decode

if TYPE_CHECKING:
    from zipfile import ZipFile

_HEAD_BYTES = 4096
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\ufffd]")


@dataclass(frozen=True)
class Member:
    """Names a file's bytes without reading them. `size` is 0 where only unpacking tells."""

    name: str
    size: int
    open: Callable[[], IO[bytes] | io.BufferedIOBase]

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), lambda: io.BytesIO(data))


class File:
    """Only the head is read until a format asks for more, so a video costs nothing."""

    def __init__(self, member: Member, max_bytes: int) -> None:
        self.name = member.name.rpartition("/")[2]
        self.extension = self.name.rpartition(".")[2].lower() if "." in self.name else ""
        self._member = member
        self._max_bytes = max_bytes

    @cached_property
    def head(self) -> bytes:
        self._check_size(self._member.size)
        with self._member.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def data(self) -> bytes:
        if len(self.head) < _HEAD_BYTES:
            return self.head
        buffer = io.BytesIO()
        with self._member.open() as stream:
            while chunk := stream.read(MEGABYTE):
                buffer.write(chunk)
                self._check_size(buffer.tell())
        return buffer.getvalue()

    @cached_property
    def opening(self) -> str:
        """How the text begins, or nothing if the file is not text."""
        text = decode(self.head)
        return text.lstrip() if len(_NOT_TEXT.findall(text)) <= 1 + len(text) // 20 else ""

    def text(self) -> str:
        return decode(self.data).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")

    @cached_property
    def zip(self) -> "ZipFile":
        from zipfile import ZipFile

        return ZipFile(io.BytesIO(self.data))

    @cached_property
    def parts(self) -> frozenset[str]:
        """The names inside a ZIP or OLE container, which tell the formats built on them apart."""
        if self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return frozenset(self.zip.namelist())
        if self.head.startswith(_OLE):
            from olefile import OleFileIO

            return frozenset(path[0] for path in OleFileIO(io.BytesIO(self.data)).listdir())
        return frozenset()

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            limit = self._max_bytes / MEGABYTE
            raise UnreadError("too-large", f"It is larger than the limit of {limit:,g} MB.")
