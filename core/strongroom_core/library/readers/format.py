"""What a format is, the file and limits that it reads, and which format a file has.

Each module in formats/ defines one FORMAT.
"""

import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import IO, NoReturn, Self, cast
from zipfile import BadZipFile, ZipFile

from olefile import OleFileIO

from strongroom_core.base.discovery import modules_in
from strongroom_core.library.readers.decoding import decode, encoding_of
from strongroom_core.library.readers.document import (
    CUT_OFF,
    Document,
    Problem,
    ReaderVersion,
    Symbol,
    UnreadError,
)
from strongroom_core.library.readers.ocr import Ocr
from strongroom_core.library.readers.rendered import Rendition

MEGABYTE = 1_000_000
# Parsed into a tree, a text takes up to twenty times its size in memory.
TREE_BYTES = 150 * MEGABYTE
# Raise it when code that the formats share, such as the chunker, would store the same bytes
# differently. That raises the version of every reader.
SHARED_VERSION = 4

_HEAD_BYTES = 4096
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_BLANK = b" \t\r\n\xef\xbb\xbf\xff\xfe"  # Space, and byte order marks.
# What a crash, or rotation under a running program, leaves in a log.
_HOLE = re.compile(rb"(?:\0\0){8,}+")
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\ufffd]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[mK]")
# NULs that part no words: at either end of a line, and in UTF-16 that was appended to a log.
_IDLE_NULS = re.compile(r"^\0++|(?<!\0)\0++$|(?:[^\0]\0(?!\0)){4,}+", re.MULTILINE)


@dataclass(frozen=True)
class ReadOptions:
    """Limits on reading. All members of a file share `max_unpacked_bytes` and `max_members`.

    `password` is tried on whatever in the file needs one.
    """

    max_file_bytes: int = 1000 * MEGABYTE
    max_unpacked_bytes: int = 8000 * MEGABYTE
    max_depth: int = 8
    max_members: int = 200_000
    ocr: Ocr | None = None
    password: str = field(default="", repr=False)

    def check_size(self, size: int) -> None:
        if size > self.max_file_bytes:
            limit = self.max_file_bytes / MEGABYTE
            raise UnreadError("too-large", f"It is larger than the limit of {limit:,g} MB.")

    def check_unpacked(self, size: int) -> None:
        if size > self.max_unpacked_bytes:
            limit = self.max_unpacked_bytes / MEGABYTE
            raise UnreadError("too-large", f"It unpacks to more than the limit of {limit:,g} MB.")


@dataclass(frozen=True)
class Member:
    """Names a file's bytes without reading them. `size` is 0 where only unpacking tells.

    `date` is the time that an archive keeps with it. One with a `stamp`, which changes whenever
    its bytes do, is an entry: it is not read again while that stays the same. `key` leads its
    container straight back to it. `place` is where a set's table of contents has it.
    """

    name: str
    size: int
    open: Callable[[], IO[bytes] | io.BufferedIOBase]
    date: float | None = None
    stamp: str = ""
    key: str = ""
    place: tuple[tuple[int, str], ...] = ()
    symbols: Sequence[Symbol] = ()
    is_on_disk: bool = False

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), lambda: io.BytesIO(data))

    @classmethod
    def refused(cls, name: str, problem: Problem) -> Self:
        """One that is known to be there, and cannot be read."""

        def refuse() -> NoReturn:
            raise UnreadError(*problem)

        return cls(name, 0, refuse)


class File:
    """A file's bytes. Only the head is read until a format asks for more, so a video is free.

    A container lists its members from the one with `first_key`, if it gives keys.
    """

    def __init__(self, member: Member, options: ReadOptions, first_key: str = "") -> None:
        self.name = member.name.rpartition("/")[2]
        self.extension = self.name.rpartition(".")[2].lower() if "." in self.name else ""
        self.member = member
        self.options = options
        self.first_key = first_key
        self._stream: IO[bytes] | None = None

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def stream(self) -> IO[bytes]:
        """The bytes from their start, for reading forwards. Going back may unpack them again."""
        if self._stream is None:
            self._stream = cast("IO[bytes]", self.member.open())
        else:
            self._stream.seek(0)
        return self._stream

    def seekable(self) -> IO[bytes]:
        """The bytes for reading in any order. Only a file on disk need not fit in memory."""
        return self.stream() if self.member.is_on_disk else io.BytesIO(self.data)

    @cached_property
    def head(self) -> bytes:
        return self.stream().read(_HEAD_BYTES)

    @cached_property
    def data(self) -> bytes:
        self.options.check_size(self.member.size)
        if len(self.head) < _HEAD_BYTES:
            return self.head
        buffer, stream = io.BytesIO(), self.stream()
        while chunk := stream.read(MEGABYTE):
            buffer.write(chunk)
            self.options.check_size(buffer.tell())
        return buffer.getvalue()

    @cached_property
    def opening(self) -> bytes:
        """The head in lower case, such that an ASCII signature looks the same in UTF-16."""
        return self.head.replace(b"\0", b"").lstrip(_BLANK).lower()

    @cached_property
    def is_text(self) -> bool:
        text = decode(_HOLE.sub(b"", self.head) if self.extension in ("log", "txt") else self.head)
        return len(_NOT_TEXT.findall(text)) <= 1 + len(text) // 20

    def text(self, *, is_markup: bool = False) -> str:
        return _plain(self._reader(encoding_of(self.data, is_markup=is_markup)).read())

    def lines(self) -> Iterator[str]:
        """Lines with their endings. A whole text can take four times the memory of its bytes."""
        return map(_plain, self._reader(self._encoding))

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.data)

    def _reader(self, encoding: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), encoding, errors="replace")

    @cached_property
    def zip(self) -> ZipFile:
        try:
            archive = ZipFile(self.seekable())
        except BadZipFile as error:
            raise UnreadError(*CUT_OFF) from error
        # The list of files is at the end. In a file that was cut, an inner ZIP's may be found.
        if min((entry.header_offset for entry in archive.infolist()), default=0) > 0:
            raise UnreadError(*CUT_OFF)
        return archive

    @cached_property
    def ole(self) -> OleFileIO:
        return OleFileIO(io.BytesIO(self.data))

    @property
    def unzipped_size(self) -> int:
        """The size that a ZIP states for all of its members, and 0 for any other file."""
        is_zip = self.head.startswith(_ZIP)
        return sum(entry.file_size for entry in self.zip.infolist()) if is_zip else 0

    @cached_property
    def parts(self) -> frozenset[str]:
        """The names inside a ZIP or OLE container, which tell the formats built on them apart."""
        if self.head.startswith(_ZIP):
            return frozenset(self.zip.namelist())
        if self.head.startswith(OLE):
            ole = self.ole
            streams = ole.listdir()
            # The parsers would read what is left of a short stream and say nothing.
            if not streams or any(ole.openstream(n).size < ole.get_size(n) for n in streams):
                raise UnreadError(*CUT_OFF)
            return frozenset(path[0] for path in streams)
        return frozenset()


def _plain(text: str) -> str:
    """The text without a terminal's colour codes, and with a space for NULs between words."""
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    if "\0" not in text:
        return text
    return re.sub("\0+", " ", _IDLE_NULS.sub(lambda match: match[0].replace("\0", ""), text))


@dataclass(frozen=True)
class Format:
    """A file format. All are imported to choose one, so each imports its parser only to read."""

    read: Callable[[File], Document]
    # Its usual extensions. They decide only for text whose content does not.
    extensions: tuple[str, ...]
    # Whether the content shows this format.
    recognises: Callable[[File], bool] = lambda file: False
    is_text: bool = False
    # Asked first, because it can look like another: a locked workbook, an iWork package.
    is_first: bool = False
    # Asked last, because other formats are special cases of it: ZIP, plain text.
    is_general: bool = False
    # A text of more bytes than this is read as plain text.
    largest: int | None = None
    # Attachments or archive members, which become documents of their own.
    members: Callable[[File], Iterable[Member]] = lambda file: ()
    # What it looks like. Without this, the reader shows its stored text.
    render: Callable[[File], Rendition] | None = None
    # Those of the named files that a container has, even ones that are no documents.
    assets: Callable[[File, Collection[str]], Iterable[Member]] = lambda file, names: ()
    # It has no text of its own, and is never held whole: limits on size apply to its members.
    is_container: bool = False
    # On disk it may grow without end, as a mailbox does, so each member has the limits to itself.
    limits_each_member: bool = False
    # Raise it whenever the same bytes would be read differently, and its files are read again.
    version: int = 1
    # Stored with each text, so it never changes. By default it is the first extension.
    name: str = ""

    @property
    def reader(self) -> ReaderVersion:
        return ReaderVersion(self.name or self.extensions[0], self.version + SHARED_VERSION - 1)

    def fits(self, file: File) -> bool:
        return self.largest is None or (file.member.size or len(file.data)) <= self.largest


@cache
def formats() -> list[Format]:
    found = (module.FORMAT for module in modules_in("strongroom_core.library.readers.formats"))
    return sorted(found, key=lambda each: not each.is_first)


def current_version(reader_name: str) -> int:
    """The version that a reader has now. One that is not known has changed with the shared code."""
    readers = (each.reader for each in formats())
    return next((each.version for each in readers if each.name == reader_name), SHARED_VERSION)


def reader_versions() -> str:
    return " ".join(f"{name} {version}" for name, version in sorted(f.reader for f in formats()))


def format_of(file: File) -> Format:
    """Chooses by content first, then by a text file's extension, then a general format."""
    for candidate in formats():
        if not candidate.is_general and candidate.recognises(file) and candidate.fits(file):
            return candidate
    named = next((each for each in formats() if file.extension in each.extensions), None)
    if named and named.is_text and file.is_text and named.fits(file):
        return named
    is_binary_by_name = named and not named.is_text
    for candidate in formats():
        if (
            candidate.is_general
            and candidate.recognises(file)
            and (file.opening or not is_binary_by_name)
        ):
            return candidate
    if is_binary_by_name:
        kind = file.extension.upper()
        raise UnreadError("damaged", f"It is named as a {kind} file but is empty or is not one.")
    raise UnreadError("unsupported", "It is not text or a format that Strongroom reads.")
