"""Reads new and changed files in child processes, and stores them as they arrive."""

import hashlib
import json
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import apsw
import zstandard

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.pool import Pool, usable_cores
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.config.declared.library import LibrarySettings
from strongroom_core.base.events import Events, Progress
from strongroom_core.library.ingest.batches import (
    DocumentHeader,
    PassageBatch,
    read_batches,
    to_batches,
)
from strongroom_core.library.ingest.scan import FileStat, file_stat, why_away
from strongroom_core.library.ingest.write import ContentWriter, FileWriter
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Block, Document, Problem, ReaderVersion
from strongroom_core.library.readers.format import MEGABYTE, ReadOptions
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import blocks_from

_log = logging.getLogger(__name__)
# Starting a child costs about as much as reading this much.
_BYTES_PER_CHILD = 500_000
_FILES_PER_CHILD = 50
_LISTED_ONLY = Problem("unreadable", "Its folder lists it, but the system cannot open it.")
_BEING_WRITTEN = Problem("unreadable", "It is still being written.")


class Limits(NamedTuple):
    options: ReadOptions
    seconds: float
    memory_bytes: int


def limits_from(settings: LibrarySettings) -> Limits:
    options = ReadOptions(
        max_file_bytes=settings.max_file_mb * MEGABYTE,
        max_unpacked_bytes=settings.max_unpacked_mb * MEGABYTE,
        max_depth=settings.max_archive_depth,
    )
    return Limits(options, settings.max_seconds, settings.max_memory_mb * MEGABYTE)


class ChangedFile(NamedTuple):
    """A file to read. `digest` is that of its last reading, if its bytes may be the same."""

    source: SourceRow
    path: str
    disk: FileStat
    digest: str | None = None


class _Outcome(NamedTuple):
    """How a file's reading ended. Unless `is_final`, its earlier text stays and it is retried."""

    is_final: bool
    digest: str = ""
    problem: Problem | None = None
    reader: ReaderVersion | None = None


class ReadJob:
    """Reads a list of files. `lost` has the sources that went away meanwhile, with the reason.

    With `again`, the files are not new or changed, but have a better reader.
    """

    def __init__(self, corpus: Corpus, events: Events, limits: Limits, again: bool) -> None:
        self.lost: dict[int, str] = {}
        self.passages = 0
        self._corpus = corpus
        self._again = again
        self._contents = ContentWriter(corpus)
        self._events = events
        self._limits = limits
        self._writers: dict[tuple[int, str], FileWriter] = {}
        self._total: Counter[str] = Counter()
        self._done: Counter[str] = Counter()

    def run(
        self, files: list[ChangedFile], cancel: CancelToken, may_continue: Callable[[], bool]
    ) -> None:
        """Reads and stores the files. It begins no more of them once `may_continue` says no."""
        self._total.update(file.source.name for file in files)
        size = sum(file.disk.size for file in files)
        wanted = 1 + size // _BYTES_PER_CHILD + len(files) // _FILES_PER_CHILD
        try:
            self._report(files[0].source.name)
            pool = Pool(self._read, min(wanted, len(files), usable_cores()), self._again)
            pool.run(takewhile(lambda _: may_continue(), files), self._store, cancel)
        finally:
            for name, total in self._total.items():
                if self._done[name] < total:
                    self._events.publish(Progress("reading", name, self._done[name], total, True))

    def _read(self, worker: Worker, file: ChangedFile) -> Iterator[PassageBatch | _Outcome]:
        if file.source.id in self.lost:
            return
        if self._again and not self._is_as_scanned(file):
            yield _Outcome(False)
            return
        _log.debug("Reading %s", file.path)
        options, seconds, memory = self._limits
        digest, problem, reader = "", None, None
        read = worker.stream(read_batches, file.path, options, seconds=seconds, memory_bytes=memory)
        try:
            for batch in _with_earlier_ocr(self._corpus, read):
                header = batch.header
                if not header.inner:
                    digest, reader = header.digest, header.reader
                    if header.is_unread and not header.needs_ocr:
                        problem = header.problem
                        continue
                yield batch
        except WorkerFailed as failure:
            problem = Problem(failure.reason, str(failure))
        outcome = self._diagnose(file, digest, problem) if problem else _Outcome(True, digest)
        yield outcome._replace(reader=reader)

    def _is_as_scanned(self, file: ChangedFile) -> bool:
        """Whether it is unchanged. A change is left to the next scan, which applies the policy."""
        try:
            status = call_unless_stalled(lambda _: system_path(file.path).stat())
        except OSError:
            self._is_away(file.source)
            return False
        return file_stat(status).stamp == file.disk.stamp

    def _diagnose(self, file: ChangedFile, digest: str, problem: Problem) -> _Outcome:
        """Decides whether a failure is final: only if the file was there, and did not change."""
        try:
            if stat_readable(file.path).stamp != file.disk.stamp:
                return _Outcome(False, problem=_BEING_WRITTEN)
            if file.digest and not digest:
                digest = _digest(file.path)
        except OSError as error:
            if self._is_away(file.source):
                return _Outcome(False)
            if isinstance(error, FileNotFoundError):
                return _Outcome(False, problem=_LISTED_ONLY if _is_listed(file.path) else None)
            problem = Problem("unreadable", f"{error.strerror or error}.")
        return _Outcome(problem.reason != "unreadable", digest, problem)

    def _is_away(self, source: SourceRow) -> bool:
        if note := why_away(source):
            self.lost[source.id] = note
        return bool(note)

    def _store(self, results: list[tuple[ChangedFile, PassageBatch | _Outcome]]) -> None:
        with self._contents.transaction() as connection:
            for file, message in results:
                self._store_one(connection, file, message)
            names = {file.source.name for file, _ in results}
            if not self._again:
                connection.executemany(
                    "UPDATE sources SET waiting = ? WHERE name = ?",
                    [(self._total[name] - self._done[name], name) for name in names],
                )
        for name in names:
            self._report(name)

    def _store_one(
        self, connection: apsw.Connection, file: ChangedFile, message: PassageBatch | _Outcome
    ) -> None:
        key = (file.source.id, file.path)
        writer = self._writers.pop(key, None) or FileWriter(
            self._contents, file.source, file.path, file.disk
        )
        if isinstance(message, PassageBatch):
            writer.store(connection, message)
            self._writers[key] = writer
            self.passages += len(message.spans)
            return
        self._done[file.source.name] += 1
        if message.problem:
            writer.record_problem(connection, message.problem)
        if message.is_final:
            writer.record_reader(message.reader)
            writer.finish(connection, message.digest)

    def _report(self, name: str) -> None:
        done, total = self._done[name], self._total[name]
        self._events.publish(Progress("reading", name, done, total, done == total))


def stat_readable(path: str) -> FileStat:
    """The file's status. Raises OSError unless it can be read now."""

    def look(_: object) -> FileStat:
        with system_path(path).open("rb", buffering=0) as file:
            file.read(1)
            return file_stat(os.fstat(file.fileno()))

    return call_unless_stalled(look)


def _digest(path: str) -> str:
    def compute(heartbeat: Callable[[], None]) -> str:
        digest = hashlib.sha256()
        with system_path(path).open("rb") as file:
            while data := file.read(MEGABYTE):
                digest.update(data)
                heartbeat()
        return digest.hexdigest()

    return call_unless_stalled(compute)


def _is_listed(path: str) -> bool:
    """Tells a file that cannot be opened from one that was deleted after the scan."""
    file = system_path(path)
    try:
        return call_unless_stalled(lambda _: file in file.parent.iterdir())
    except OSError:
        return False


class _EarlierOcr(NamedTuple):
    """An earlier reading of a scan. `scans` is None where its pages were not recorded."""

    blocks: list[Block]
    pages: int | None
    scans: list[int] | None
    problem: Problem | None


def _with_earlier_ocr(corpus: Corpus, read: Iterable[PassageBatch]) -> Iterator[PassageBatch]:
    """Passes the batches on, adding the earlier OCR text to a scan that is read again."""
    earlier = None
    pending: list[PassageBatch] = []
    for batch in read:
        if not batch.offset:
            earlier, pending = _earlier(corpus, batch.header), []
        if earlier is None:
            yield batch
            continue
        pending.append(batch)
        if batch.is_last:
            header, document = batch.header, _merged(pending, earlier)
            yield from to_batches(document, header.digest, header.title, header.inner)


def _earlier(corpus: Corpus, header: DocumentHeader) -> _EarlierOcr | None:
    if not header.needs_ocr:
        return None
    with corpus.db.read():
        for content_id, pages, scans, reason, detail in corpus.db.rows(
            """SELECT id, pages, scans, reason, detail FROM contents
            WHERE digest = ? AND fingerprint IS NOT NULL AND NOT packed
            ORDER BY reason IS 'needs-ocr', id DESC LIMIT 1""",
            (header.digest,),
        ):
            problem = Problem(reason, detail) if reason else None
            return _EarlierOcr(
                corpus.documents.blocks(content_id), pages, json.loads(scans), problem
            )
    return None


def _merged(read: list[PassageBatch], earlier: _EarlierOcr) -> Document:
    """The new reading, with what OCR saw: the earlier lines of a scan that are not typed there."""
    header = read[0].header
    segments = (zstandard.decompress(text).decode() for part in read for *_, text in part.segments)
    blocks = blocks_from(read[0].layout, "".join(segments))
    typed: defaultdict[int | None, set[str]] = defaultdict(set)
    for block in blocks:
        typed[block.page].update(block.text.split("\n"))
    scans = set(header.scans)
    for block in earlier.blocks:
        if block.page in scans or not scans:
            lines = (line for line in block.text.split("\n") if line not in typed[block.page])
            blocks.append(block._replace(text="\n".join(lines)))
    was_waiting = earlier.problem is not None and earlier.problem.reason == "needs-ocr"
    has_new_scans = earlier.scans is not None and not scans.issubset(earlier.scans)
    return Document(
        header.type,
        header.title if header.titled else "",
        sorted(blocks, key=lambda block: block.page or 0),
        header.pages or earlier.pages,
        header.problem if was_waiting or has_new_scans else earlier.problem,
        list(header.scans),
        header.reader,
        header.properties,
    )
