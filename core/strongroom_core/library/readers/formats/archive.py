"""ZIP and TAR archives, and single files packed by gzip, bzip2 or xz."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import IO, cast
from zipfile import ZipInfo

from strongroom_core.library.readers.archives import documents_among
from strongroom_core.library.readers.decoding import archive_names
from strongroom_core.library.readers.document import (
    CANNOT_UNLOCK,
    NEEDS_PASSWORD,
    WRONG_PASSWORD,
    Document,
    Problem,
    UnreadError,
)
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.metadata import own_date

_SIGNATURES = {
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
    "gz": re.compile(rb"\x1f\x8b\x08"),
    "bz2": re.compile(rb"BZh\d1AY&SY"),
    "xz": re.compile(rb"\xfd7zXZ\0"),
    "tar": re.compile(rb".{257}ustar(?:\0|  \0)", re.DOTALL),
}
_UNPACKERS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800


def _kind(file: File) -> str:
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(file.head)), "")


def _read(file: File) -> Document:
    return Document(_kind(file))


def _members(file: File) -> Iterator[Member]:
    kind = _kind(file)
    if kind in _UNPACKERS:
        name = re.sub(rf"\.{kind}$", "", re.sub(r"(?i)\.tgz$", ".tar", file.name), flags=re.I)
        date = own_date(int.from_bytes(file.head[4:8], "little")) if kind == "gz" else None
        return iter([Member(name, 0, lambda: _UNPACKERS[kind](file.stream()), date)])
    return documents_among(_zipped(file) if kind == "zip" else _tarred(file))


def _zipped(file: File) -> Iterator[Member]:
    entries = [entry for entry in file.zip.infolist() if not entry.is_dir()]
    # Python takes a name that is not flagged as UTF-8 for code page 437.
    unflagged = [e for e in entries if not (e.flag_bits & _HAS_UTF8_NAME or e.filename.isascii())]
    written = [entry.orig_filename.encode("cp437") for entry in unflagged]
    names = dict(zip(map(id, unflagged), archive_names(written), strict=True))
    for entry in entries:
        # As text, since its fields need not make a date.
        time = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time)
        yield Member(
            names.get(id(entry), entry.filename),
            entry.file_size,
            partial(_unzip, file, entry),
            own_date(time),
            stamp=f"{entry.file_size} {entry.CRC} {time}",
        )


def _unzip(file: File, entry: ZipInfo) -> IO[bytes]:
    is_locked, password = entry.flag_bits & _IS_ENCRYPTED, file.options.password
    if is_locked and not password:
        raise UnreadError(*NEEDS_PASSWORD)
    try:
        return file.zip.open(entry, pwd=password.encode())
    except RuntimeError as error:
        if not isinstance(error, NotImplementedError) and entry.compress_type < 99:
            raise UnreadError(*WRONG_PASSWORD) from error
        other = Problem("unsupported", "It is packed by a method other than ZIP's usual.")
        raise UnreadError(*(CANNOT_UNLOCK if is_locked else other)) from error


def _tarred(file: File) -> Iterator[Member]:
    def content(entry: tarfile.TarInfo) -> IO[bytes]:
        return cast("IO[bytes]", archive.extractfile(entry))

    # It stays open for its members, and closes with the file.
    archive = tarfile.TarFile(fileobj=file.stream())
    for count, entry in enumerate(archive):
        if entry.isfile():
            name, date = entry.name.removeprefix("./"), own_date(entry.mtime)
            # It has no stamp: a TAR keeps no checksum, and a build may give all files one date.
            yield Member(name, entry.size, partial(content, entry), date)
        # Listing a compressed TAR unpacks it.
        if not file.member.is_on_disk:
            file.options.check_unpacked(entry.offset_data + entry.size)
        if count > 2 * file.options.max_members:
            raise UnreadError(
                "too-large", f"It holds more than {file.options.max_members:,} files."
            )


def _assets(file: File, names: Collection[str]) -> Iterator[Member]:
    listed = {"zip": _zipped, "tar": _tarred}.get(_kind(file))
    return (member for member in (listed(file) if listed else ()) if member.name in names)


FORMAT = Format(
    _read,
    (*_SIGNATURES, "tgz"),
    lambda file: bool(_kind(file)),
    is_general=True,
    members=_members,
    is_container=True,
    version=2,
    assets=_assets,
)
