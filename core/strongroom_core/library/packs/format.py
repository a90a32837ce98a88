"""The pack format. Reading trusts nothing in it.

    MAGIC | version | manifest | one zstd stream of entries | SHA-256 of all that

The manifest and each entry are JSON, after their length. An entry's vectors follow it likewise,
and from version 2 what shows the document: a PDF's own bytes, or a rendition.
"""

import hashlib
import io
import json
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, NamedTuple

import zstandard
from pydantic import BaseModel, Field, ValidationError

from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.storage.files import replacing
from strongroom_core.library.ingest.batches import Copy, PassageBatch, to_batches
from strongroom_core.library.ingest.scan import LATEST_TIME
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import (
    Block,
    BlockKind,
    Document,
    Problem,
    ReaderVersion,
    UnreadReason,
)
from strongroom_core.library.store.vectors import SCALE_BYTES

PACK_MAGIC = b"Strongroom pack\n"
VERSION = 2
_NUMBER = struct.Struct("<I")
_CHECKSUM_BYTES = 32
_MANIFEST_BYTES = 100_000
# Real packs unpack to about three times their size, and ones full of logs to thirty.
_UNPACKED_TIMES = 200
_LARGEST_PART = 500_000_000
_UNPACKED_ALLOWANCE = 200_000_000

Small = Annotated[int, Field(ge=0, le=10**9)]
Time = Annotated[float, Field(ge=0, le=LATEST_TIME)]
Date = Annotated[float, Field(ge=-LATEST_TIME, le=LATEST_TIME)]
PackName = Annotated[str, Field(max_length=100_000)]
Short = Annotated[str, Field(max_length=2000)]


class Manifest(BaseModel):
    name: Short
    built: Time
    embedder: Short | None
    dimensions: Annotated[int, Field(ge=0, le=65_536)]
    entries: Small


class PackEntry(BaseModel):
    """One text and the paths that have it. With a problem and no blocks, it was not read."""

    paths: Annotated[list[tuple[PackName, Short, Time]], Field(min_length=1)]
    digest: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] = ""
    title: str = ""
    pages: Small | None = None
    problem: tuple[UnreadReason, PackName] | None = None
    blocks: list[tuple[BlockKind, str, Small, Small | None]] = []
    # The vectors fit only if this version cuts the text into the same passages.
    cuts: int = 0
    # The name and version of what made the text.
    reader: tuple[Short, Small] = ReaderVersion()
    # By path, for those that have any.
    properties: dict[PackName, tuple[Date | None, PackName, PackName, PackName]] = {}
    page_labels: dict[Small, Short] = {}


class Unpacked(NamedTuple):
    """A batch of a text. The last has its `copies`, `vectors` and `rendition`."""

    batch: PassageBatch
    copies: list[Copy]
    vectors: list[bytes]
    rendition: bytes = b""


def cuts_of(ends: Sequence[int]) -> int:
    return zlib.crc32(json.dumps(list(ends)).encode())


def write_pack(
    file: Path, manifest: Manifest, entries: Iterable[tuple[PackEntry, bytes, bytes]]
) -> None:
    with replacing(file) as draft, draft.open("r+b") as out:
        out.write(PACK_MAGIC + _NUMBER.pack(VERSION) + _framed(manifest.model_dump_json().encode()))
        with zstandard.ZstdCompressor(level=9).stream_writer(out, closefd=False) as stream:
            for entry, *parts in entries:
                stream.write(b"".join(map(_framed, [entry.model_dump_json().encode(), *parts])))
        out.seek(0)
        out.write(hashlib.file_digest(out, "sha256").digest())


def is_pack(path: str) -> bool:
    with _opened(path) as file:
        return file.read(len(PACK_MAGIC)) == PACK_MAGIC


def peek(path: str) -> tuple[Manifest, str]:
    """The manifest and the stated checksum, neither verified yet."""
    with _opened(path) as file:
        _, manifest = _read_manifest(file, path)
        file.seek(-_CHECKSUM_BYTES, io.SEEK_END)
        return manifest, file.read().hex()


def unpack(path: str, checksum: str) -> Iterator[Unpacked | None]:
    """Verifies and unpacks a pack, in a child. Yields None while it computes the checksum."""
    with _opened(path) as file:
        size = file.seek(0, io.SEEK_END)
        yield from _verify(file, size - _CHECKSUM_BYTES, checksum)
        file.seek(0)
        version, manifest = _read_manifest(file, path)
        stream = zstandard.ZstdDecompressor().stream_reader(file, closefd=False)
        budget = size * _UNPACKED_TIMES + _UNPACKED_ALLOWANCE
        for _ in range(manifest.entries):
            text = _read_framed(stream, budget)
            vectors = _read_framed(stream, budget - len(text))
            budget -= len(text) + len(vectors)
            rendition = _read_framed(stream, min(budget, _LARGEST_PART)) if version > 1 else b""
            budget -= len(rendition)
            entry = PackEntry.model_validate_json(text)
            for each in _unpack_entry(entry, vectors, manifest.dimensions):
                yield each._replace(rendition=rendition) if each.batch.is_last else each


def _unpack_entry(entry: PackEntry, vectors: bytes, dimensions: int) -> Iterator[Unpacked]:
    blocks = [Block(*block) for block in entry.blocks]
    problem = Problem(*entry.problem) if entry.problem else None
    document = Document(entry.paths[0][1], entry.title, blocks, entry.pages, problem)
    document.reader = ReaderVersion(*entry.reader)
    document.page_labels = entry.page_labels
    copies = [Copy(*each, Properties(*entry.properties.get(each[0], ()))) for each in entry.paths]
    ends: list[int] = []
    for batch in to_batches(document, entry.digest, file_name(min(entry.paths)[0])):
        ends += [span.end for span in batch.spans]
        if not batch.is_last:
            yield Unpacked(batch, [], [])
        else:
            rows = _vector_rows(vectors, dimensions) if cuts_of(ends) == entry.cuts else []
            if len(rows) > len(ends):
                raise ValueError("it has more vectors than passages")
            yield Unpacked(batch, copies, rows)


def _vector_rows(vectors: bytes, dimensions: int) -> list[bytes]:
    width = SCALE_BYTES + dimensions
    if len(vectors) % width or (vectors and not dimensions):
        raise ValueError("a vector has the wrong length")
    rows = [vectors[start : start + width] for start in range(0, len(vectors), width)]
    # No value of a unit vector is above 1, and the scale is the largest value over 127.
    if not all(0 < struct.unpack_from("<f", row)[0] <= 1 / 126 for row in rows):
        raise ValueError("a vector is out of range")
    return rows


def _verify(file: IO[bytes], size: int, checksum: str) -> Iterator[None]:
    file.seek(0)
    digest = hashlib.sha256()
    while size > 0 and (data := file.read(min(size, 8_000_000))):
        digest.update(data)
        size -= len(data)
        yield None
    if digest.hexdigest() != checksum:
        raise ValueError("its checksum does not match")


def _read_manifest(file: IO[bytes], path: str) -> tuple[int, Manifest]:
    if file.read(len(PACK_MAGIC)) != PACK_MAGIC:
        raise StrongroomError(f"{path} is not a Strongroom pack. Nothing was changed.")
    (version,) = _NUMBER.unpack(_read(file, _NUMBER.size))
    if version > VERSION:
        raise StrongroomError(
            f"{path} was built by a newer version of Strongroom. Install that version to import "
            "it. Nothing was changed."
        )
    return version, Manifest.model_validate_json(_read_framed(file, _MANIFEST_BYTES))


@contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    try:
        with system_path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise NotFoundError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, zstandard.ZstdError) as error:
        cause = "a record is malformed" if isinstance(error, ValidationError) else error
        raise StrongroomError(
            f"The pack {path} is damaged ({cause}). Copy it again. Nothing was changed."
        ) from error


def _framed(data: bytes) -> bytes:
    return _NUMBER.pack(len(data)) + data


def _read_framed(file: IO[bytes], limit: int) -> bytes:
    (size,) = _NUMBER.unpack(_read(file, _NUMBER.size))
    if size > limit:
        raise ValueError("it unpacks to far more than its size")
    return _read(file, size)


def _read(file: IO[bytes], size: int) -> bytes:
    data = file.read(size) if size else b""
    if len(data) != size:
        raise ValueError("it is cut off")
    return data
