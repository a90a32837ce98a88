"""Reads scans with Tesseract after everything else, and last the pictures beside typed text."""

import json
import logging
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import apsw

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.pool import Pool, usable_cores
from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.config.config import Config
from strongroom_core.base.events import Events, Progress
from strongroom_core.library.ingest.batches import PassageBatch, read_batches
from strongroom_core.library.ingest.file_writer import FileWriter
from strongroom_core.library.ingest.read import Limits, limits_from, stat_readable
from strongroom_core.library.ingest.scan import FileStat
from strongroom_core.library.ingest.write import ContentWriter
from strongroom_core.library.passwords import Passwords
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.readers.ocr import Ocr, find_ocr
from strongroom_core.library.sites.copy import on_disk
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus

_log = logging.getLogger(__name__)
# A long scan needs longer: it gets the time limit once more for each of these.
_BYTES_PER_TIME_LIMIT = 1_000_000
_INTERVAL_SECONDS = 60
_WAITING = """SELECT file_id, path, 0 AS has_text FROM problems WHERE reason = 'needs-ocr'
    UNION ALL SELECT file_id, path, 1
    FROM contents CROSS JOIN documents ON content_id = contents.id WHERE has_unread_pictures"""


class _ScannedFile(NamedTuple):
    source: SourceRow
    file_id: int
    path: str
    on_disk: str
    stamp: str
    scanned: set[str]


class _OcrResult(NamedTuple):
    batches: list[PassageBatch]
    problem: Problem | None
    on_disk: dict[int, FileStat]


@dataclass
class OcrJob:
    """Reads by OCR the scans and pictures that wait for it."""

    _corpus: Corpus
    _config: Config
    _events: Events
    _passwords: Passwords

    def run(
        self, sources: list[SourceRow], cancel: CancelToken, after_some: Callable[[], None]
    ) -> None:
        """Reads the scans. OCR can take days, so `after_some` is called often, and at the end."""
        settings = self._config.current
        ocr = find_ocr(settings.ocr)
        if ocr is None or not self._corpus.db.value(f"SELECT 1 FROM ({_WAITING})"):
            return
        setup = _setup(ocr)
        groups = self._waiting(sources, setup)
        if not groups:
            return
        limits = limits_from(settings.library)
        limits = limits._replace(options=replace(limits.options, ocr=ocr))
        subject = sources[0].name if len(sources) == 1 else ""
        contents = ContentWriter(self._corpus)
        done = 0
        called = time.monotonic()

        def store(results: list[tuple[list[_ScannedFile], _OcrResult]]) -> None:
            nonlocal done, called
            with contents.transaction() as connection:
                for copies, read in results:
                    for file in copies:
                        _store(contents, connection, file, read, setup)
            done += len(results)
            self._events.publish(Progress("ocr", subject, done, len(groups)))
            if time.monotonic() - called > _INTERVAL_SECONDS:
                after_some()
                called = time.monotonic()

        self._events.publish(Progress("ocr", subject, 0, len(groups)))
        pool: Pool[list[_ScannedFile], _OcrResult] = Pool(
            lambda worker, copies: _recognise(worker, copies, limits, self._passwords),
            min(len(groups), usable_cores()),
            low_priority=True,
        )
        try:
            pool.run(groups, store, cancel)
        finally:
            self._events.publish(Progress("ocr", subject, done, len(groups), finished=True))
        after_some()

    def _waiting(self, sources: list[SourceRow], setup: str) -> list[list[_ScannedFile]]:
        """Files that this set-up has not been tried on, identical ones together, small first."""
        reachable = {source.id: source for source in sources if source.can_be_read}
        groups: defaultdict[object, dict[int, _ScannedFile]] = defaultdict(dict)
        for source_id, file_id, raw, stamp, digest, scanned in self._corpus.db.rows(
            f"""SELECT files.source_id, files.id, files.path, stamp, digest, waiting.path
            FROM ({_WAITING}) AS waiting JOIN files ON files.id = file_id
            WHERE stamp IS NOT NULL AND access = 'open' AND ocr IS NOT ?
            ORDER BY has_text, size""",
            (setup,),
        ):
            if source := reachable.get(source_id):
                path = os.fsdecode(raw)
                place = on_disk(self._corpus.db.path.parent, source, path)
                file = _ScannedFile(source, file_id, path, place, stamp, set())
                file = groups[digest or file_id].setdefault(file_id, file)
                file.scanned.add(scanned[len(shown_path(path)) :])
        return [list(group.values()) for group in groups.values()]


def _store(
    contents: ContentWriter,
    connection: apsw.Connection,
    file: _ScannedFile,
    read: _OcrResult,
    setup: str,
) -> None:
    if file.file_id not in read.on_disk:
        return
    # OCR does not hold the indexing lock, so the file may have changed or been withheld.
    connection.execute(
        "UPDATE files SET ocr = ? WHERE id = ? AND source_id = ? AND path = ? AND stamp = ?"
        " AND access = 'open'",
        (setup, file.file_id, file.source.id, os.fsencode(file.path), file.stamp),
    )
    if not connection.changes():
        return
    disk = read.on_disk[file.file_id]
    writer = FileWriter(contents, file.source, file.path, disk, by_ocr=True)
    for batch in read.batches:
        writer.store(connection, batch)
    if read.problem:
        writer.record_problem(connection, read.problem)


def _setup(ocr: Ocr) -> str:
    """Identifies the OCR set-up. Another one, as with a new language, is worth a new try."""
    return json.dumps([ocr.program, ocr.languages, zlib.crc32(ocr.installed_languages())])


def _recognise(
    worker: Worker, copies: list[_ScannedFile], limits: Limits, passwords: Passwords
) -> Iterator[_OcrResult]:
    batches: list[PassageBatch] = []
    problem = None
    unchanged = _unchanged(copies)
    if file := next((each for each in copies if each.file_id in unchanged), None):
        _log.debug("Reading %s by OCR", file.path)
        seconds = limits.seconds * (1 + unchanged[file.file_id].size // _BYTES_PER_TIME_LIMIT)
        options = replace(limits.options, password=passwords.of(shown_path(file.path)))
        try:
            batches.extend(
                worker.stream(
                    read_batches,
                    *(file.on_disk, options, file.scanned),
                    seconds=seconds,
                    memory_bytes=limits.memory_bytes,
                )
            )
        except WorkerFailed as failure:
            problem = Problem(failure.reason, f"OCR did not finish. {failure}")
        unchanged = _unchanged(copies)
    yield _OcrResult(batches, problem, unchanged if file and file.file_id in unchanged else {})


def _unchanged(files: list[_ScannedFile]) -> dict[int, FileStat]:
    found = {}
    for file in files:
        with suppress(OSError):
            if (disk := stat_readable(file.on_disk)).stamp == file.stamp:
                found[file.file_id] = disk
    return found
