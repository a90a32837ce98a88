"""Keeps the library current in the background, for as long as the window is open."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from strongroom_core.errors import StrongroomError
from strongroom_core.events import Changed, Events, Notice
from strongroom_core.library.corpus import Corpus
from strongroom_core.library.sources import Sources
from strongroom_core.library.watching import Watched, Watcher

if TYPE_CHECKING:
    from strongroom_core.config.config import Config

# Names of sources, or None for all; and the event that ends the job early.
Job = Callable[[set[str] | None, threading.Event], bool]

_TICK_SECONDS = 1.0
_FIRST_RETRY_SECONDS = 15.0


class Upkeep:
    """Two threads, so that hours of embedding or OCR never keep a saved file from being found."""

    def __init__(
        self,
        corpus: Corpus,
        sources: Sources,
        config: Config,
        events: Events,
        refresh: Job,
        finish: Job,
    ) -> None:
        self._corpus = corpus
        self._sources = sources
        self._config = config
        self._events = events
        self._refresh = refresh
        self._finish = finish
        self._watcher = Watcher(corpus.db.path.parent, self.wake)
        self._threads: list[threading.Thread] = []
        self._report_bug: Callable[[Exception], str] = repr
        self._halt = threading.Event()
        self._closed = threading.Event()
        self._woken = threading.Event()
        self._unfinished = threading.Event()
        self._lock = threading.Lock()
        self._due: set[str] | None = set()
        self._last_notice = ""
        self._settings: object = None

    @property
    def paused(self) -> bool:
        return self._halt.is_set()

    def start(self, report_bug: Callable[[Exception], str] = repr) -> None:
        """`report_bug` logs an unexpected error and returns what to tell the user."""
        with self._lock:
            if self._threads or self._closed.is_set():
                return
            self._report_bug = report_bug
            self._threads = [
                threading.Thread(target=lane, name="library upkeep", daemon=True)
                for lane in (self._keep_reading, self._keep_finishing)
            ]
            for thread in self._threads:
                thread.start()
        self.wake()

    def pause(self, paused: bool) -> None:
        if paused:
            self._halt.set()
        elif not self._closed.is_set():
            self._halt.clear()
            self.wake()
        self._events.publish(Changed("library"))

    def wake(self, name: str | None = None) -> None:
        """Has one source, or every source, looked at now."""
        with self._lock:
            self._due = None if name is None or self._due is None else self._due | {name}
        self._woken.set()

    def close(self) -> None:
        for event in (self._closed, self._halt, self._woken, self._unfinished):
            event.set()
        for thread in self._threads:
            thread.join(10)
        self._watcher.close()

    def _keep_reading(self) -> None:
        rescanned = retried = time.monotonic()
        retry_seconds = _FIRST_RETRY_SECONDS
        succeeded = True
        while not self._closed.is_set():
            if self._woken.wait(_TICK_SECONDS):
                self._woken.clear()
            if self.paused:
                continue
            now = time.monotonic()
            if now - rescanned > self._config.current.library.rescan_minutes * 60:
                rescanned = now
                self.wake()
            elif now - retried > retry_seconds:
                retried = now
                is_troubled = not succeeded or self._safely(self._wake_troubled)
                retry_seconds = retry_seconds * 2 if is_troubled else _FIRST_RETRY_SECONDS
                if not succeeded:
                    self.wake()
            if self._safely(self._notice_changes) and self._due != set():
                succeeded = self._safely(self._read_due)

    def _read_due(self) -> bool:
        with self._lock:
            due, self._due = self._due, set()
        self._refresh(due, self._halt)
        self._unfinished.set()
        return True

    def _keep_finishing(self) -> None:
        while self._unfinished.wait() and not self._closed.is_set():
            self._unfinished.clear()
            if not self.paused:
                self._safely(lambda: self._finish(None, self._halt))

    def _notice_changes(self) -> bool:
        """Follows changes of the settings and the sources, also those made by a command."""
        current = self._config.current
        settings = (current.library, current.ocr, current.embedding, current.ai)
        if self._settings not in (None, settings):
            self.wake()
        self._settings = settings
        self._watcher.watch(
            [
                Watched(s.name, s.path, s.kind == "folder", s.excludes, s.anchors.get("", ""))
                for s in self._sources.all("folder", "file")
                if s.real_path and not s.note
            ]
        )
        return True

    def _wake_troubled(self) -> bool:
        """A locked file, a share that is away and a failing embedder are tried again soon."""
        names = self._corpus.db.rows(
            """SELECT name FROM sources WHERE kind IN ('folder', 'file') AND (note != ''
            OR waiting IS NOT 0
            OR id IN (SELECT source_id FROM unread WHERE reason = 'unreadable'))"""
        )
        for (name,) in names:
            self.wake(name)
        is_failing = bool(self._corpus.recall("embedder failure"))
        # This is also how waiting scans are picked up when Tesseract appears.
        self._unfinished.set()
        return bool(names) or is_failing

    def _safely(self, step: Callable[[], bool]) -> bool:
        """The thread outlives any failure, and says the same thing only once."""
        try:
            return step()
        except StrongroomError as error:
            message = str(error)
        except Exception as error:
            message = self._report_bug(error)
        if message != self._last_notice and not self._closed.is_set():
            self._last_notice = message
            self._events.publish(Notice("Indexing stopped", message, failed=True))
        return False
