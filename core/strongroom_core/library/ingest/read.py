"""Reads new and changed files in child processes, and stores them as they arrive."""

import hashlib
import logging
import os
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple

import apsw

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.pool import Pool, usable_cores
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.config.declared.library import LibrarySettings
from strongroom_core.base.events import Events, Progress
from strongroom_core.library.ingest.batches import (
    KnownEntries,
    PassageBatch,
    read_changes,
)
from strongroom_core.library.ingest.earlier_ocr import with_earlier_ocr
from strongroom_core.library.ingest.file_writer import FileWriter
from strongroom_core.library.ingest.scan import FileStat, file_stat, why_away
from strongroom_core.library.ingest.write import ContentWriter
from strongroom_core.library.passwords import Passwords
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Problem, ReaderVersion
from strongroom_core.library.readers.format import MEGABYTE, ReadOptions
from strongroom_core.library.readers.read import Entry, EntryEnd
from strongroom_core.library.sites.copy import on_disk
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus

_log = logging.getLogger(__name__)
# Starting a child costs about as much as reading this much.
_BYTES_PER_CHILD = 500_000
_FILES_PER_CHILD = 50
_MOST_FAILED_ENTRIES = 50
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


# A problem is that of the entry that was being read.
_Message = PassageBatch | Entry | EntryEnd | KnownEntries | Problem | _Outcome


class ReadJob:
    """Reads a list of files. `lost` has the sources that went away meanwhile, with the reason.

    With `again`, the files are not new or changed, but have a better reader.
    """

    def __init__(
        self, corpus: Corpus, events: Events, limits: Limits, passwords: Passwords, again: bool
    ) -> None:
        self._passwords = passwords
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

    def _read(self, worker: Worker, file: ChangedFile) -> Iterator[_Message]:
        if file.source.id in self.lost:
            return
        if self._again and not self._is_as_scanned(file):
            yield _Outcome(False)
            return
        _log.debug("Reading %s", file.path)
        digest, problem, reader = "", None, None
        try:
            for message in with_earlier_ocr(self._corpus, self._past_failures(worker, file)):
                if isinstance(message, PassageBatch) and not (header := message.header).inner:
                    digest, reader = header.digest, header.reader
                    if header.is_unread and not header.needs_ocr:
                        problem = header.problem
                        continue
                yield message
        except WorkerFailed as failure:
            problem = Problem(failure.reason, str(failure))
        outcome = self._diagnose(file, digest, problem) if problem else _Outcome(True, digest)
        yield outcome._replace(reader=reader)

    def _past_failures(self, worker: Worker, file: ChangedFile) -> Iterator[_Message]:
        """Reads what changed in a file. After an entry that kills the child, it goes on."""
        options, seconds, memory = self._limits
        options = replace(options, password=self._passwords.of(shown_path(file.path)))
        known = self._known_marks(file)
        for failures in count(1):
            entry = None
            try:
                for message in worker.stream(
                    read_changes,
                    self._on_disk(file),
                    options,
                    known,
                    seconds=seconds,
                    memory_bytes=memory,
                ):
                    if isinstance(message, Entry):
                        entry = message
                        known.append(entry.mark)
                    elif isinstance(message, EntryEnd):
                        entry = None
                    yield message
                return
            except WorkerFailed as failure:
                if entry is None or failures > _MOST_FAILED_ENTRIES:
                    raise
                yield Problem(failure.reason, str(failure))

    def _known_marks(self, file: ChangedFile) -> "array[int]":
        """The entries that need no reading. Where the file is being retried, the failed ones do."""
        marks = self._corpus.db.value(
            """SELECT group_concat(mark) FROM files JOIN entries ON file_id = files.id
            WHERE source_id = ? AND path = ? AND NOT (has_failed AND stamp IS NULL)""",
            (file.source.id, os.fsencode(file.path)),
        )
        return array("q", map(int, marks.split(",")) if marks else ())

    def _is_as_scanned(self, file: ChangedFile) -> bool:
        """Whether it is unchanged. A change is left to the next scan, which applies the policy."""
        try:
            status = call_unless_stalled(lambda _: system_path(self._on_disk(file)).stat())
        except OSError:
            self._is_away(file.source)
            return False
        return file_stat(status).stamp == file.disk.stamp

    def _diagnose(self, file: ChangedFile, digest: str, problem: Problem) -> _Outcome:
        """Decides whether a failure is final: only if the file was there, and did not change."""
        try:
            if stat_readable(self._on_disk(file)).stamp != file.disk.stamp:
                return _Outcome(False, problem=_BEING_WRITTEN)
            if file.digest and not digest:
                digest = file_digest(self._on_disk(file))
        except OSError as error:
            if self._is_away(file.source):
                return _Outcome(False)
            if isinstance(error, FileNotFoundError):
                return _Outcome(False, problem=_LISTED_ONLY if _is_listed(file.path) else None)
            problem = Problem("unreadable", f"{error.strerror or error}.")
        return _Outcome(problem.reason != "unreadable", digest, problem)

    def _on_disk(self, file: ChangedFile) -> str:
        return on_disk(self._corpus.db.path.parent, file.source, file.path)

    def _is_away(self, source: SourceRow) -> bool:
        if note := "" if source.kind == "site" else why_away(source):
            self.lost[source.id] = note
        return bool(note)

    def _store(self, results: list[tuple[ChangedFile, _Message]]) -> None:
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

    def _store_one(self, connection: apsw.Connection, file: ChangedFile, message: _Message) -> None:
        key = (file.source.id, file.path)
        writer = self._writers.pop(key, None) or FileWriter(
            self._contents, file.source, file.path, file.disk
        )
        if not isinstance(message, _Outcome):
            self._writers[key] = writer
            if isinstance(message, PassageBatch):
                writer.store(connection, message)
                self.passages += len(message.spans)
            elif isinstance(message, KnownEntries):
                writer.keep_entries(connection, message.entries)
            elif isinstance(message, Entry):
                writer.begin_entry(message)
            else:
                writer.end_entry(connection, message if isinstance(message, Problem) else None)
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


def file_digest(path: str) -> str:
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
