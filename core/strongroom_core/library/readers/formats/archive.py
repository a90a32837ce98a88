"""ZIP and TAR archives, and single files packed by gzip, bzip2 or xz."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from zipfile import ZipInfo

from strongroom_core.library.readers.document import NEEDS_PASSWORD, Document, UnreadError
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
# What file managers and Office leave behind.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")


def _kind(file: File) -> str:
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(file.head)), "")


def _read(file: File) -> Document:
    return Document(_kind(file))


def _members(file: File) -> list[Member]:
    kind = _kind(file)
    if kind in _UNPACKERS:
        name = re.sub(rf"\.{kind}$", "", re.sub(r"(?i)\.tgz$", ".tar", file.name), flags=re.I)
        date = own_date(int.from_bytes(file.head[4:8], "little")) if kind == "gz" else None
        return [Member(name, 0, lambda: _UNPACKERS[kind](io.BytesIO(file.data)), date)]
    found = _zipped(file) if kind == "zip" else _tarred(file)
    return [member for member in found if not _LITTER.search(member.name)]


def _zipped(file: File) -> Iterator[Member]:
    for entry in file.zip.infolist():
        if not entry.is_dir():
            # As text, since its fields need not make a date.
            date = own_date("{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time))
            yield Member(entry.filename, entry.file_size, partial(_unzip, file, entry), date)


def _unzip(file: File, entry: ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise UnreadError(*NEEDS_PASSWORD)
    try:
        return file.zip.open(entry)
    except NotImplementedError as error:
        raise UnreadError(
            "unsupported", "It is packed by a method other than ZIP's usual."
        ) from error


def _tarred(file: File) -> Iterator[Member]:
    def content(entry: tarfile.TarInfo) -> IO[bytes]:
        return io.BytesIO(file.data[entry.offset_data : entry.offset_data + entry.size])

    with tarfile.open(fileobj=io.BytesIO(file.data), mode="r:") as archive:
        for entry in archive:
            if entry.isfile():
                name = entry.name.removeprefix("./")
                yield Member(name, entry.size, partial(content, entry), own_date(entry.mtime))


FORMAT = Format(
    _read,
    (*_SIGNATURES, "tgz"),
    lambda file: bool(_kind(file)),
    is_general=True,
    members=_members,
    version=2,
)
