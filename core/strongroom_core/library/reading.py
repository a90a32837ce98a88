"""Reads new and changed files in child processes, and stores them as they arrive."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import apsw

from strongroom_core.events import Events, Progress
from strongroom_core.library.contents import Contents
from strongroom_core.library.filing import Filing
from strongroom_core.library.limits import Limits
from strongroom_core.library.parcels import Parcel, read_parcels
from strongroom_core.library.patience import patiently
from strongroom_core.library.pool import Pool, usable_cores
from strongroom_core.library.scan import OnDisk, on_disk, why_away
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.turns import Check
from strongroom_core.readers.document import Problem
from strongroom_core.readers.workers import Worker, WorkerFailed

# Starting a child costs about as much as reading this much.
_BYTES_PER_CHILD = 500_000
_FILES_PER_CHILD = 50


class Unseen(NamedTuple):
    source: SourceRow
    path: str
    disk: OnDisk


class _Ended(NamedTuple):
    """A file that is not `settled` keeps its earlier text, and is tried again."""

    settled: bool
    digest: str = ""
    problem: Problem | None = None


class Reading:
    """One run. `lost` has the sources that went away during it, each with the reason."""

    def __init__(self, contents: Contents, events: Events, limits: Limits) -> None:
        self.lost: dict[int, str] = {}
        self.passages = 0
        self._contents = contents
        self._events = events
        self._limits = limits
        self._open: dict[tuple[int, str], Filing] = {}
        self._total: Counter[str] = Counter()
        self._done: Counter[str] = Counter()

    def run(self, files: list[Unseen], check: Check) -> None:
        self._total.update(file.source.name for file in files)
        size = sum(file.disk.size for file in files)
        wanted = 1 + size // _BYTES_PER_CHILD + len(files) // _FILES_PER_CHILD
        try:
            self._report(files[0].source.name)
            Pool(self._read, min(wanted, len(files), usable_cores())).run(files, self._store, check)
        finally:
            for name, total in self._total.items():
                if self._done[name] < total:
                    self._events.publish(Progress("reading", name, self._done[name], total, True))

    def _read(self, worker: Worker, file: Unseen) -> Iterator[Parcel | _Ended]:
        if file.source.id in self.lost:
            return
        options, seconds, memory = self._limits
        digest, problem = "", None
        try:
            for parcel in worker.stream(
                read_parcels, file.path, options, seconds=seconds, memory_bytes=memory
            ):
                head = parcel.head
                if not head.inner:
                    digest = head.digest
                    if head.is_unread and head.problem and head.problem.reason != "needs-ocr":
                        problem = head.problem
                        continue
                yield parcel
        except WorkerFailed as failure:
            problem = Problem(failure.reason, str(failure))
        yield self._judge(file, digest, problem) if problem else _Ended(True, digest)

    def _judge(self, file: Unseen, digest: str, problem: Problem) -> _Ended:
        """A failure counts against a file only if the file was there, and stood still."""
        try:
            if look_at(file.path).stamp != file.disk.stamp:
                return _Ended(False, problem=Problem("unreadable", "It is still being written."))
        except OSError as error:
            if note := why_away(file.source):
                self.lost[file.source.id] = note
            if note or isinstance(error, FileNotFoundError):
                return _Ended(False)
            problem = Problem("unreadable", f"{error.strerror or error}.")
        return _Ended(problem.reason != "unreadable", digest, problem)

    def _store(self, batch: list[tuple[Unseen, Parcel | _Ended]]) -> None:
        with self._contents.storing() as connection:
            for file, message in batch:
                self._store_one(connection, file, message)
            names = {file.source.name for file, _ in batch}
            connection.executemany(
                "UPDATE sources SET waiting = ? WHERE name = ?",
                [(self._total[name] - self._done[name], name) for name in names],
            )
        for name in names:
            self._report(name)

    def _store_one(
        self, connection: apsw.Connection, file: Unseen, message: Parcel | _Ended
    ) -> None:
        key = (file.source.id, file.path)
        filing = self._open.pop(key, None) or Filing(self._contents, *file)
        if isinstance(message, Parcel):
            filing.store(connection, message)
            self._open[key] = filing
            self.passages += len(message.spans)
            return
        self._done[file.source.name] += 1
        if message.problem:
            filing.note(connection, message.problem)
        if message.settled:
            filing.finish(connection, message.digest)

    def _report(self, name: str) -> None:
        done, total = self._done[name], self._total[name]
        self._events.publish(Progress("reading", name, done, total, done == total))


def look_at(path: str) -> OnDisk:
    """Raises OSError unless the file can be read now."""

    def look(_: object) -> OnDisk:
        with Path(path).open("rb", buffering=0) as file:
            file.read(1)
            return on_disk(os.fstat(file.fileno()))

    return patiently(look)
