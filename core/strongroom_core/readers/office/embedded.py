"""The files that were inserted as objects into a DOCX, XLSX or PPTX."""

import io
import ntpath
from collections.abc import Iterator
from functools import partial

from strongroom_core.readers.file import OLE, File, Member
from strongroom_core.readers.text import decode

_WHOLE_DOCUMENTS = {"WordDocument": "doc", "Workbook": "xls", "PowerPoint Document": "ppt"}
_ANY_FILE = "\x01Ole10Native"


def embedded_files(file: File) -> Iterator[Member]:
    for part in sorted(name for name in file.parts if "/embeddings/" in name):
        name = part.rpartition("/")[2]
        if name.endswith(".bin"):
            yield from _unwrapped(name.removesuffix(".bin"), file.zip.read(part))
        elif name and not name.endswith(".rels"):
            yield Member(name, file.zip.getinfo(part).file_size, partial(file.zip.open, part))


def _unwrapped(stem: str, data: bytes) -> Iterator[Member]:
    """Nothing for an object that is no file, such as an equation."""
    from olefile import OleFileIO

    if not data.startswith(OLE):
        return
    ole = OleFileIO(io.BytesIO(data))
    for stream, extension in _WHOLE_DOCUMENTS.items():
        if ole.exists(stream):
            yield Member.of(f"{stem}.{extension}", data)
    if ole.exists("Package"):
        yield Member.of(stem, ole.openstream("Package").read())
    if ole.exists("CONTENTS") and (pdf := ole.openstream("CONTENTS").read()).startswith(b"%PDF"):
        yield Member.of(f"{stem}.pdf", pdf)
    if ole.exists(_ANY_FILE):
        yield from _packaged(ole.openstream(_ANY_FILE).read())


def _packaged(record: bytes) -> Iterator[Member]:
    """A file that was dragged in: its label, its path, a temporary path, then its bytes."""
    label, _, rest = record[6:].partition(b"\0")
    path, _, rest = rest.partition(b"\0")
    if record[4:6] == b"\2\0" and rest.startswith(b"\0\0\3\0"):
        start = 12 + int.from_bytes(rest[4:8], "little")
        size = int.from_bytes(rest[start - 4 : start], "little")
        yield Member.of(ntpath.basename(decode(path or label)), rest[start : start + size])
