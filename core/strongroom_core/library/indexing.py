"""The library's long jobs, and the indexer that runs them for as long as the window is open."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.events import Changed, Events, Notice
from strongroom_core.library.ingest.embed import EmbedJob
from strongroom_core.library.ingest.ocr import OcrJob
from strongroom_core.library.ingest.sync import SourceSync
from strongroom_core.library.lock import EMBEDDING, INDEXING, Priority, PriorityLock
from strongroom_core.library.packs.packs import Packs
from strongroom_core.library.relocation import Relocator
from strongroom_core.library.site_refresh import Sites
from strongroom_core.library.sources import SourceKind, SourceRow, Sources
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.maintenance import collect_garbage, has_garbage
from strongroom_core.library.watcher import Watched, Watcher

_READ_HERE: tuple[SourceKind, ...] = ("folder", "file", "site")
_TICK_SECONDS = 0.25
_FIRST_RETRY_SECONDS = 10.0
_LAST_RETRY_SECONDS = 300.0
_LONGEST_REST_SECONDS = 10.0
# How soon a Tesseract that has appeared, or an endpoint that is back, is noticed.
_EMBED_SECONDS = 60.0
# Outdated files are read in time slices, which end early for a change, but never at once.
_SHORTEST_SLICE_SECONDS, _LONGEST_SLICE_SECONDS = 3.0, 60.0


@dataclass
class IndexingJobs:
    """Runs each job under its lock.

    A job takes names of sources, or None for all, and returns False if it was stopped.
    """

    _corpus: Corpus
    _sources: Sources
    _lock: PriorityLock
    _sync: SourceSync
    _embed: EmbedJob
    _ocr: OcrJob
    _packs: Packs
    _relocator: Relocator
    _sites: Sites

    def refresh(self, names: set[str] | None, stop: CancelToken | None, priority: Priority) -> bool:
        def work(cancel: CancelToken) -> None:
            self._sources.reconcile()
            self._relocator.follow_moves()
            self._sync.run(self._chosen(names, "folder", "file"), cancel)
            if names is None or self._chosen(names, "pack"):
                self._packs.keep_current(cancel)
            self._sites.refresh(
                self._chosen(names, "site"), cancel, priority != Priority.BACKGROUND
            )
            self._relocator.follow_moves()

        return self._lock.run(INDEXING, priority, work, stop)

    def read_outdated(
        self,
        names: set[str] | None,
        stop: CancelToken | None,
        priority: Priority,
        may_continue: Callable[[], bool] = lambda: True,
    ) -> bool:
        def work(cancel: CancelToken) -> None:
            self._sync.read_outdated(self._chosen(names, *_READ_HERE), cancel, may_continue)

        if not self._sync.has_outdated(self._chosen(names, *_READ_HERE)):
            return True
        return self._lock.run(INDEXING, priority, work, stop)

    def embed_and_ocr(
        self, names: set[str] | None, stop: CancelToken | None, priority: Priority
    ) -> bool:
        def work(cancel: CancelToken) -> None:
            def embed() -> None:
                self._embed.run(self._chosen(names), cancel)

            embed()
            self._ocr.run(self._chosen(names), cancel, after_some=embed)

        if not self._lock.run(EMBEDDING, priority, work, stop):
            return False
        collect = partial(collect_garbage, self._corpus)
        return not has_garbage(self._corpus) or self._lock.run(INDEXING, priority, collect, stop)

    def _chosen(self, names: set[str] | None, *kinds: SourceKind) -> list[SourceRow]:
        wanted = {name.casefold() for name in names or ()}
        return [
            s for s in self._sources.all(*kinds) if names is None or s.name.casefold() in wanted
        ]


class BackgroundIndexer:
    """Runs the jobs on two threads, so that hours of embedding or OCR never delay a refresh."""

    def __init__(
        self, corpus: Corpus, sources: Sources, jobs: IndexingJobs, config: Config, events: Events
    ) -> None:
        self._corpus = corpus
        self._sources = sources
        self._config = config
        self._events = events
        self._jobs = jobs
        self._may_have_outdated = False
        self._watcher = Watcher(corpus.db.path.parent, self._on_change)
        self._threads: list[threading.Thread] = []
        self._report_bug: Callable[[Exception], str] = repr
        self._closed = threading.Event()
        self._paused = CancelToken()
        self._interrupted = CancelToken()
        self._embedding_due = threading.Event()
        self._lock = threading.RLock()
        self._due: set[str] | None = set()
        self._is_reading = False
        self._settings: object = None
        self._reported: dict[object, str] = {}
        self._rescanned = self._retried = self._rest_until = time.monotonic()
        self._retry_seconds = _FIRST_RETRY_SECONDS

    @property
    def paused(self) -> bool:
        return self._paused.is_cancelled

    def start(self, report_bug: Callable[[Exception], str] = repr) -> None:
        """Starts the threads. `report_bug` logs a bug, and returns what to tell the user."""
        with self._lock:
            if self._threads or self._closed.is_set():
                return
            self._report_bug = report_bug
            self.wake()
            for loop in (self._indexing_loop, self._embedding_loop):
                self._threads.append(threading.Thread(target=loop, name="indexer", daemon=True))
                self._threads[-1].start()

    def pause(self, paused: bool) -> None:
        if paused:
            self._paused.cancel()
        elif self.paused and not self._closed.is_set():
            self._paused = CancelToken()
        self.wake()
        self._events.publish(Changed("library"))

    def wake(self, name: str | None = None) -> None:
        """Has one source, or every source, looked at now, even in the middle of a long run."""
        with self._lock:
            self._make_due(None if name is None else {name})
            self._rest_until = 0
            self._interrupted.cancel()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._paused.cancel()
            self._interrupted.cancel()
            self._embedding_due.set()
        for thread in self._threads:
            thread.join(10)
        self._watcher.close()

    def _on_change(self, name: str) -> None:
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._make_due({name})

    def _make_due(self, names: set[str] | None) -> None:
        with self._lock:
            self._due = None if names is None or self._due is None else self._due | names

    def _indexing_loop(self) -> None:
        while not self._closed.is_set():
            if not self.paused and self._run_step(self._schedule) and self._due != set():
                self._run_step(self._read_due)
            if not self.paused and self._may_have_outdated:
                self._run_step(self._read_outdated)
            self._closed.wait(_TICK_SECONDS)

    def _embedding_loop(self) -> None:
        while not self._closed.is_set():
            is_due = self._embedding_due.wait(_EMBED_SECONDS)
            self._embedding_due.clear()
            if not self.paused and (is_due or not self._is_reading):
                self._run_step(self._embed_and_ocr)

    def _schedule(self) -> None:
        """Follows the clock, and changes of the settings and sources, also those of a command."""
        current = self._config.current
        settings = (current.library, current.ocr, current.embedding, current.ai)
        now = time.monotonic()
        if (
            settings != self._settings
            or now - self._rescanned > current.library.rescan_minutes * 60
        ):
            self._settings, self._rescanned = settings, now
            self._make_due(None)
        elif now - self._retried > self._retry_seconds:
            self._retried = now
            self._retry_unreachable()
        self._watcher.watch(
            [
                Watched(s.name, s.path, s.kind, s.excludes, s.mount_points.get("", ""))
                for s in self._sources.all("folder", "file")
                if s.real_path and not s.note
            ]
        )

    def _retry_unreachable(self) -> None:
        """Retries a locked file or a share that is away, with exponential backoff."""
        rows = self._corpus.db.rows(
            """SELECT name FROM sources WHERE kind != 'help' AND (note != '' OR waiting IS NOT 0
            OR kind IN ('folder', 'file')
                AND id IN (SELECT source_id FROM unread WHERE reason = 'unreadable'))
            """
        )
        self._make_due({name for (name,) in rows})
        longer = min(2 * self._retry_seconds, _LAST_RETRY_SECONDS)
        self._retry_seconds = longer if rows else _FIRST_RETRY_SECONDS

    def _read_due(self) -> None:
        with self._lock:
            if self.paused or time.monotonic() < self._rest_until:
                return
            due, self._due = self._due, set()
            was_asked = self._interrupted.is_cancelled
            self._interrupted = CancelToken()
        began, self._is_reading = time.monotonic(), True
        try:
            is_done = self._jobs.refresh(due, self._interrupted, Priority.BACKGROUND)
        finally:
            self._is_reading = False
        with self._lock:
            if not is_done:
                self._make_due(due)
            elif not was_asked and not self._interrupted.is_cancelled:
                # A file that is written all day must not keep a core busy all day.
                now = time.monotonic()
                self._rest_until = now + min(now - began, _LONGEST_REST_SECONDS)
        if is_done:
            self._make_due({site.name for site in self._sources.all("site") if site.waiting})
            self._may_have_outdated = True
            self._embedding_due.set()

    def _read_outdated(self) -> None:
        """Reads the files that have a better reader, for one time slice."""
        began = time.monotonic()
        self._may_have_outdated = False

        def may_continue() -> bool:
            limit = _LONGEST_SLICE_SECONDS if self._due == set() else _SHORTEST_SLICE_SECONDS
            if time.monotonic() - began > limit:
                self._may_have_outdated = True
            return not self._may_have_outdated

        generation = self._corpus.generation()
        # If it is interrupted, a refresh follows, and then another slice.
        self._jobs.read_outdated(None, self._interrupted, Priority.BACKGROUND, may_continue)
        if self._corpus.generation() != generation:
            self._embedding_due.set()

    def _embed_and_ocr(self) -> None:
        self._jobs.embed_and_ocr(None, self._paused, Priority.BACKGROUND)

    def _run_step(self, step: Callable[[], None]) -> bool:
        """Runs a step, and returns whether it worked. A failure that persists is reported once."""
        try:
            step()
        except Exception as error:
            if self._reported.get(step) != repr(error) and not self._closed.is_set():
                self._reported[step] = repr(error)
                is_expected = isinstance(error, StrongroomError)
                message = str(error) if is_expected else self._report_bug(error)
                self._events.publish(Notice("Indexing stopped", message, failed=True))
            return False
        self._reported.pop(step, None)
        return True
