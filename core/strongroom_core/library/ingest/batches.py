"""Cuts a document into batches of passages in the child, leaving the parent only SQL."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import zstandard

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.ingest.chunk import PassageSpan, split
from strongroom_core.library.paths import SURROGATE, file_name, shown_path
from strongroom_core.library.readers.document import (
    BLOCK_SEPARATOR,
    Document,
    Problem,
    ReaderVersion,
)
from strongroom_core.library.readers.format import ReadOptions
from strongroom_core.library.readers.read import INSIDE, Entry, EntryEnd, FoundDocument, walk
from strongroom_core.library.store.analyser import (
    LANGUAGE_PASSAGES,
    IndexTerms,
    document_language,
    prepare,
)
from strongroom_core.library.store.documents import SEGMENT_PASSAGES

# A huge document crosses the pipe in parts, so that no step holds up the parent for long.
_BATCH_PASSAGES = 8 * SEGMENT_PASSAGES
_BATCH_ENTRIES = 1000
_TITLE_CHARS = 300
_PEOPLE_CHARS = 20_000
_LABEL_CHARS = 40
_HASHED_CHARS = 1_000_000


class DocumentHeader(NamedTuple):
    """What is known of a document apart from its text.

    `inner` is what follows the file's path in the document's: "" or "!/member".
    `fingerprint` stands for the text, and `spans_fingerprint` for how it is cut into passages.
    """

    inner: str
    digest: str
    type: str
    title: str
    titled: bool
    pages: int | None
    problem: Problem | None
    passage_count: int
    fingerprint: bytes
    spans_fingerprint: bytes
    chars: int
    scans: tuple[int, ...]
    reader: ReaderVersion | None
    properties: Properties
    language: str
    has_unread_pictures: bool
    is_document: bool = True

    @property
    def is_unread(self) -> bool:
        return self.problem is not None and not self.passage_count

    @property
    def needs_ocr(self) -> bool:
        return self.problem is not None and self.problem.reason == "needs-ocr"


class Copy(NamedTuple):
    """One of the documents that share a text."""

    path: str
    type: str
    modified: float
    properties: Properties


class PassageBatch(NamedTuple):
    """Passages of one document from `offset` on. A segment is (offset, start, zstd text)."""

    header: DocumentHeader
    offset: int
    layout: bytes
    spans: list[PassageSpan]
    terms: list[IndexTerms]
    segments: list[tuple[int, int, bytes]]

    @property
    def is_last(self) -> bool:
        return self.offset + len(self.spans) == self.header.passage_count


class KnownEntries(NamedTuple):
    entries: list[Entry]


def read_batches(
    path: str, options: ReadOptions, only: Collection[str] | None = None
) -> Iterator[PassageBatch]:
    """Reads every document in a file, or those whose `inner` is in `only`."""
    holders = {holder for inner in only or () for holder in holders_of(inner)}
    for found in walk(path, options, wanted=lambda inner: only is None or inner in holders):
        if isinstance(found, Entry | EntryEnd):
            continue
        if only is None or found[0][len(path) :] in only:
            yield from _batches_of(path, found)


def read_changes(
    path: str, options: ReadOptions, known: Iterable[int]
) -> Iterator[PassageBatch | Entry | EntryEnd | KnownEntries]:
    """As `read_batches`, with the entries. Those whose marks are `known` are only listed."""
    unchanged = KnownEntries([])
    for found in walk(path, options, frozenset(known)):
        if isinstance(found, Entry) and found.is_known:
            unchanged.entries.append(found)
            if len(unchanged.entries) == _BATCH_ENTRIES:
                yield unchanged
                unchanged = KnownEntries([])
        elif isinstance(found, Entry | EntryEnd):
            yield found
        else:
            yield from _batches_of(path, found)
    if unchanged.entries:
        yield unchanged


def holders_of(path: str) -> Iterator[str]:
    """The path of each container that it lies in, and its own."""
    steps = path.split(INSIDE)
    return (INSIDE.join(steps[:count]) for count in range(1, len(steps) + 1))


def _batches_of(path: str, found: FoundDocument) -> Iterator[PassageBatch]:
    full_path, digest, document = found
    inner = full_path[len(path) :]
    for batch in to_batches(document, digest, file_name(shown_path(path) + inner), inner):
        header = batch.header
        # An archive is no document itself, but an empty file is.
        if document.has_members and not (header.passage_count or header.problem):
            batch = batch._replace(header=header._replace(is_document=False))
        yield batch


def to_batches(
    document: Document, digest: str, name: str, inner: str = ""
) -> Iterator[PassageBatch]:
    blocks = [block for block in document.blocks if block.text and not block.text.isspace()]
    text = _storable(BLOCK_SEPARATOR.join(block.text for block in blocks))
    labels = {page: _line(label, _LABEL_CHARS) for page, label in document.page_labels.items()}
    spans = split(blocks, text, labels)
    stated = _line(document.title, _TITLE_CHARS)
    date, *people = document.properties
    problem = document.problem and document.problem._replace(
        detail=_storable(document.problem.detail)
    )
    layout = json.dumps([(b.kind, len(b.text), b.level, b.page) for b in blocks]).encode()
    fingerprint = hashlib.sha256(json.dumps([stated, document.pages, problem]).encode() + layout)
    for start in range(0, len(text), _HASHED_CHARS):
        fingerprint.update(text[start : start + _HASHED_CHARS].encode())
    header = DocumentHeader(
        inner=inner,
        digest=digest,
        type=_storable(document.type),
        title=stated or name,
        titled=bool(stated),
        pages=document.pages,
        problem=problem,
        passage_count=len(spans),
        fingerprint=fingerprint.digest(),
        spans_fingerprint=spans_fingerprint(spans),
        chars=spans[-1].end if spans else 0,
        scans=tuple(document.scans),
        reader=document.reader,
        properties=Properties(date, *(_line(each, _PEOPLE_CHARS) for each in people)),
        has_unread_pictures=document.has_unread_pictures,
        language=document_language(text[s.start : s.end] for s in spans[:LANGUAGE_PASSAGES]),
    )
    for offset in range(0, len(spans) or 1, _BATCH_PASSAGES):
        some = spans[offset : offset + _BATCH_PASSAGES]
        yield PassageBatch(
            header,
            offset,
            b"" if offset else zstandard.compress(layout),
            some,
            [
                prepare(
                    header.title, s.heading, text[s.start : s.end], s.table_header, header.language
                )
                for s in some
            ],
            [_segment(text, spans, offset + n) for n in range(0, len(some), SEGMENT_PASSAGES)],
        )


def spans_fingerprint(spans: Sequence[PassageSpan]) -> bytes:
    return hashlib.sha256(json.dumps(spans).encode()).digest()


def _segment(text: str, spans: Sequence[PassageSpan], first: int) -> tuple[int, int, bytes]:
    """Compresses one text segment. Together, the segments give back the whole text."""
    after = first + SEGMENT_PASSAGES
    start = spans[first].start if first else 0
    end = spans[after].start if after < len(spans) else len(text)
    return first, start, zstandard.compress(text[start:end].encode())


def _line(text: str, most: int) -> str:
    return _storable(" ".join(text[:most].split()))


def _storable(text: str) -> str:
    """The text with "?" for each half of a surrogate pair, which broken files hold."""
    return text if text.isascii() else SURROGATE.sub("?", text)
