"""The files that were inserted into an office file, which become its members."""

import io
import ntpath
import re
from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile, ZipInfo

from olefile import OleFileIO

from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.format import OLE, File, Member
from strongroom_core.library.readers.office.compound import compound_file

_WHOLE_DOCUMENTS = {"WordDocument": "doc", "Workbook": "xls", "PowerPoint Document": "ppt"}
_ANY_FILE = "\x01Ole10Native"
_RTF_OBJECT = re.compile(rb"\\objdata\b([\s0-9a-fA-F]++)")
_OPENDOCUMENT_OBJECT = re.compile(r"(Object ?\d+)(/content\.xml)?")
_OPENDOCUMENT_KINDS = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp"}


def embedded_files(file: File) -> Iterator[Member]:
    """The files that were inserted into a Word, Excel or PowerPoint file."""
    if file.head.startswith(OLE):
        for path in file.ole.listdir(streams=False, storages=True):
            if path[:-1] == ["ObjectPool"] or (len(path) == 1 and path[0].startswith("MBD")):
                yield from _in_storage(f"object{path[-1]}", file.ole, path)
    for part in sorted(name for name in file.parts if "/embeddings/" in name):
        name = part.rpartition("/")[2]
        if name.endswith(".bin"):
            yield from _unwrapped(name.removesuffix(".bin"), file.zip.read(part))
        elif name and not name.endswith(".rels"):
            yield Member(name, file.zip.getinfo(part).file_size, partial(file.zip.open, part))


def rtf_objects(file: File) -> Iterator[Member]:
    for number, found in enumerate(_RTF_OBJECT.finditer(file.data), 1):
        digits = b"".join(found[1].split())
        data, at = bytes.fromhex(digits[: len(digits) // 2 * 2].decode()), 8
        # Its class, topic and item, and then its bytes, each after its length.
        fields = []
        for _ in range(4):
            size = int.from_bytes(data[at : at + 4], "little")
            fields.append(data[at + 4 : at + 4 + size])
            at += 4 + size
        if fields[0].startswith(b"Package\0"):
            yield from _packaged(bytes(4) + fields[3])
        else:
            yield from _unwrapped(f"object{number}", fields[3])


def opendocument_objects(file: File) -> Iterator[Member]:
    for found in filter(None, map(_OPENDOCUMENT_OBJECT.fullmatch, sorted(file.parts))):
        name, data = found[1], file.zip.read(found[0])
        body = re.search(rb"<office:body>\s*<office:(\w+)", data)
        if not found[2]:
            yield from _unwrapped(name, data)
        elif body and body[1] in _OPENDOCUMENT_KINDS:
            package = io.BytesIO()
            with ZipFile(package, "w") as written:
                # As ZipInfo, which has a fixed date, so that its digest stays the same.
                media_type = b"application/vnd.oasis.opendocument." + body[1]
                written.writestr(ZipInfo("mimetype"), media_type)
                written.writestr(ZipInfo("content.xml"), data)
            yield Member.of(f"{name}.{_OPENDOCUMENT_KINDS[body[1]]}", package.getvalue())


def _unwrapped(stem: str, data: bytes) -> Iterator[Member]:
    if data.startswith(OLE):
        yield from _in_storage(stem, OleFileIO(io.BytesIO(data)), [], data)


def _in_storage(stem: str, ole: OleFileIO, at: list[str], whole: bytes = b"") -> Iterator[Member]:
    """The files in an embedded object. An equation, for one, has none."""
    streams = {path[-1]: ole.openstream(path).read() for path in ole.listdir() if path[:-1] == at}
    for stream, extension in _WHOLE_DOCUMENTS.items():
        if stream in streams:
            yield Member.of(f"{stem}.{extension}", whole or compound_file(streams))
    if "Package" in streams:
        yield Member.of(stem, streams["Package"])
    if (pdf := streams.get("CONTENTS", b"")).startswith(b"%PDF"):
        yield Member.of(f"{stem}.pdf", pdf)
    if _ANY_FILE in streams:
        yield from _packaged(streams[_ANY_FILE])


def _packaged(record: bytes) -> Iterator[Member]:
    """A file that was dragged in: its label, its path, a temporary path, then its bytes."""
    label, _, rest = record[6:].partition(b"\0")
    path, _, rest = rest.partition(b"\0")
    if record[4:6] == b"\2\0" and rest.startswith(b"\0\0\3\0"):
        start = 12 + int.from_bytes(rest[4:8], "little")
        size = int.from_bytes(rest[start - 4 : start], "little")
        yield Member.of(ntpath.basename(decode(path or label)), rest[start : start + size])
