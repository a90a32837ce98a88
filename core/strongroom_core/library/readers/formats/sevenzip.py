"""7z and RAR archives, through libarchive, which can only read forwards."""

import io
import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from strongroom_core.library.readers.archives import documents_among
from strongroom_core.library.readers.document import CANNOT_UNLOCK, Document, UnreadError
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.metadata import own_date
from strongroom_core.library.readers.native import carried_library

_SIGNATURES = {"7z": b"7z\xbc\xaf\x27\x1c", "rar": b"Rar!\x1a\x07"}


def _kind(file: File) -> str:
    return next((kind for kind, start in _SIGNATURES.items() if file.head.startswith(start)), "")


def _libarchive() -> Any:
    """The system's, except in the Windows installers, where Tesseract brings a fuller one."""
    if sys.platform == "win32":
        found = carried_library("tesserocr.libs/archive-*.dll") or "archiveint.dll"
        os.environ["LIBARCHIVE"] = str(found)
    try:
        import libarchive
    except (OSError, AttributeError, TypeError) as error:
        raise UnreadError("unsupported", "7z and RAR need libarchive, which is missing.") from error
    return libarchive


class _Cursor:
    """Goes through the entries, and starts again to reach an earlier one."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._entries: Iterator[Any] = iter(())
        self._next = sys.maxsize

    def entries(self) -> Iterator[Any]:
        libarchive = _libarchive()
        try:
            with libarchive.stream_reader(self._file.seekable(), block_size=65_536) as archive:
                yield from archive
        except libarchive.ArchiveError as error:
            raise _unread(error) from error

    def content(self, number: int) -> io.BytesIO:
        if number < self._next:
            self._entries, self._next = self.entries(), 0
        while self._next <= number:
            entry = next(self._entries)
            self._next += 1
        data = io.BytesIO()
        try:
            self._file.options.check_size(entry.size or 0)
            for block in entry.get_blocks(65_536):
                data.write(block)
                self._file.options.check_size(data.tell())
        except _libarchive().ArchiveError as error:
            self._next = sys.maxsize
            raise _unread(error) from error
        data.seek(0)
        return data


def _unread(error: Any) -> UnreadError:
    message = str(error.msg or "")
    if "ncrypt" in message:
        return UnreadError(*CANNOT_UNLOCK)
    if "upport" in message or "unavailable" in message:
        return UnreadError("unsupported", f"It is packed in a way that is not read ({message}).")
    return UnreadError("damaged", f"It is cut off or corrupt ({message}).")


def _listed(file: File) -> Iterator[Member]:
    cursor = _Cursor(file)
    for number, entry in enumerate(cursor.entries()):
        if entry.isfile:
            name = entry.pathname if isinstance(entry.pathname, str) else f"file {number + 1}"
            content = partial(cursor.content, number)
            yield Member(name, entry.size or 0, content, own_date(entry.mtime))


FORMAT = Format(
    lambda file: Document(_kind(file)),
    tuple(_SIGNATURES),
    lambda file: bool(_kind(file)),
    members=lambda file: documents_among(_listed(file)),
    is_container=True,
    assets=lambda file, names: (each for each in _listed(file) if each.name in names),
)
