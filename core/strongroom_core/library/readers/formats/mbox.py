"""A mailbox, whose messages are its members."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import MEGABYTE, File, Format, Member

# The sender and a date, or else an address with a header on the next line.
_ENVELOPE = re.compile(
    rb"^(?:\xef\xbb\xbf)?From (?:\S+ +\w{3},? [^\n]{6,14}\d:\d\d[^\n]{0,40}\n"
    rb"|[^\s@]++@\S++ *+\r?\n(?=[\w-]++: ))",
    re.MULTILINE,
)
_CHUNK_BYTES = MEGABYTE
_QUOTED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_MESSAGE_ID = re.compile(rb"(?im)^message-id:\s*(\S+)")


def _recognises(file: File) -> bool:
    return file.extension != "eml" and bool(_ENVELOPE.match(file.head))


def _members(file: File) -> Iterator[Member]:
    """The messages, named by content so that a citation outlives the deletion of other mail."""
    from strongroom_core.library.readers.mail import name_of

    for offset, size, message in _messages(file):
        if message.isspace() or not message:
            continue
        is_whole = size == len(message)
        data = message.rstrip(b"\r\n") + b"\n"
        data = _QUOTED_FROM.sub(b"", data) if b">From " in data else data
        stated = _MESSAGE_ID.search(data, 0, 50_000)
        mark = hashlib.sha256(stated[1] if stated else data).hexdigest()[:8]
        member = Member.of(f"{name_of(data)} {mark}.eml", data)
        stamp = f"{len(data)} {zlib.crc32(data)}"
        yield replace(member, size=member.size if is_whole else size, stamp=stamp, key=str(offset))


def _messages(file: File) -> Iterator[tuple[int, int, bytes]]:
    """Each message's offset, size and bytes. Of one that is too large, only the start is kept."""
    stream, most = file.stream(), file.options.max_file_bytes
    start = position = stream.seek(int(file.first_key or 0))
    kept, size = bytearray(), 0
    while chunk := stream.read(_CHUNK_BYTES):
        # An envelope is known by its own line and the next, so those must not be cut.
        chunk += stream.readline(MEGABYTE)
        if chunk.startswith(b"From ", chunk.rfind(b"\n", 0, -1) + 1):
            chunk += stream.readline(MEGABYTE)
        at = 0
        for envelope in (*_envelopes(chunk), None):
            end = envelope.start() if envelope else len(chunk)
            size += end - at
            kept += chunk[at:end] if len(kept) <= most else b""
            if envelope:
                yield start, size, bytes(kept)
                start, at, kept, size = position + end, envelope.end(), bytearray(), 0
        position += len(chunk)
    yield start, size, bytes(kept)


def _envelopes(chunk: bytes) -> Iterator[re.Match[bytes]]:
    starts = (0, *(found.start() + 1 for found in re.finditer(rb"\nFrom ", chunk)))
    return filter(None, (_ENVELOPE.match(chunk, start) for start in starts))


def _read(file: File) -> Document:
    return Document("mbox")


FORMAT = Format(
    _read,
    (),
    _recognises,
    members=_members,
    is_container=True,
    limits_each_member=True,
    version=2,
    name="mbox",
)
