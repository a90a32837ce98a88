"""A child process that runs one function at a time, so that a parser can hang or die alone."""

import contextlib
import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.process import BaseProcess
from typing import Any, Literal, TypeVar

import psutil

from strongroom_core.base.errors import StrongroomError

T = TypeVar("T")
WorkerFailure = Literal["timed-out", "crashed", "too-large"]

_CONTEXT = multiprocessing.get_context("spawn")
_CHECK_SECONDS = 0.1
_START_SECONDS = 120
# Parsers seldom give memory back, so a child that has grown this large is replaced.
_RETIRE_BYTES = 400 * 10**6


class WorkerFailed(StrongroomError):
    def __init__(self, reason: WorkerFailure, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True)
class _Child:
    process: BaseProcess
    pipe: Any  # Its class differs between Windows and POSIX.

    @cached_property
    def _watched(self) -> psutil.Process:
        return psutil.Process(self.process.pid)

    def memory(self) -> int:
        try:
            return self._watched.memory_info().rss
        except psutil.Error:
            return 0

    def kill(self) -> None:
        # The id of a process that has ended may belong to another by now.
        if self.process.is_alive():
            _kill_descendants(self.process.pid)
            self.process.kill()


class Worker:
    """Runs one call at a time in a child, which starts on first use and after a failure.

    Functions, arguments and results must be picklable. A StrongroomError raised in the child
    is raised here with the same message; anything else is a WorkerFailed. A child is ended once
    it has grown to `retire_bytes`, or has had no call for `idle_seconds`.
    """

    def __init__(
        self,
        low_priority: bool = False,
        retire_bytes: int = _RETIRE_BYTES,
        idle_seconds: float | None = None,
    ) -> None:
        self._low_priority = low_priority
        self._retire_bytes = retire_bytes
        self._idle_seconds = idle_seconds
        self._idle_timer: threading.Timer | None = None
        self._child: _Child | None = None
        self._lock = threading.Lock()
        self._closed = False

    def call(self, function: Callable[..., T], *args: Any, seconds: float, memory_bytes: int) -> T:
        results: list[T] = list(
            self.stream(_once, function, args, seconds=seconds, memory_bytes=memory_bytes)
        )
        return results[0]

    def stream(
        self, function: Callable[..., Iterable[T]], *args: Any, seconds: float, memory_bytes: int
    ) -> Iterator[T]:
        """Yields what `function` yields. Each item has `seconds` to arrive."""
        with self._lock:
            reusable = False
            try:
                child = self._running()
                with contextlib.suppress(OSError):  # A dead child is noticed by the wait below.
                    child.pipe.send((function, args, seconds))
                while (reply := self._receive(child, seconds, memory_bytes))[0] == "item":
                    yield reply[1]
                kind, detail = reply
                reusable = kind in ("done", "error") and child.memory() < self._retire_bytes
                if kind == "error":
                    raise StrongroomError(detail)
                if kind != "done":
                    raise WorkerFailed(kind, detail)
            finally:
                if not reusable or self._closed:
                    self._discard()
                elif self._idle_seconds is not None:
                    self._restart_idle_timer(self._idle_seconds)

    def close(self) -> None:
        """Ends the child for good. From another thread, it makes the running call fail."""
        self._closed = True
        if self._lock.acquire(blocking=False):
            try:
                self._discard()
            finally:
                self._lock.release()
        elif child := self._child:
            child.kill()

    def _running(self) -> _Child:
        if self._closed:
            raise WorkerFailed("crashed", "The work was stopped.")
        if self._child and self._child.process.is_alive():
            return self._child
        self._discard()
        ours, theirs = _CONTEXT.Pipe()
        process = _CONTEXT.Process(target=_serve, args=(theirs, self._low_priority), daemon=True)
        # A child that cannot start is no fault of the file it was meant for.
        try:
            with theirs:
                process.start()
            child = self._child = _Child(process, ours)
            self._receive(child, _START_SECONDS, sys.maxsize)
        except (OSError, WorkerFailed) as error:
            raise StrongroomError(f"Strongroom cannot start a child process. {error}") from error
        return child

    def _receive(self, child: _Child, seconds: float, memory_bytes: int) -> tuple[Any, Any]:
        # Counting waits, not reading the clock, keeps a laptop's sleep from being a timeout.
        waits = 0
        try:
            while not child.pipe.poll(_CHECK_SECONDS):
                waits += 1
                if self._closed:
                    raise WorkerFailed("crashed", "The work was stopped.")
                if child.memory() > memory_bytes:
                    limit = f"{memory_bytes // 10**6:,} MB"
                    raise WorkerFailed("too-large", f"It needs more than {limit} of memory.")
                if waits * _CHECK_SECONDS >= seconds:
                    raise WorkerFailed("timed-out", f"It took more than {seconds:g} seconds.")
            reply: tuple[Any, Any] = child.pipe.recv()
        except (EOFError, OSError):
            child.process.join(1)
            detail = f"The process that handled it ended with code {child.process.exitcode}."
            raise WorkerFailed("crashed", detail) from None
        return reply

    def _restart_idle_timer(self, seconds: float) -> None:
        def end_child() -> None:
            with self._lock:
                # A call may have run while this waited for the lock.
                if self._idle_timer is timer:
                    self._discard()

        self._cancel_idle_timer()
        timer = self._idle_timer = threading.Timer(seconds, end_child)
        timer.daemon = True
        timer.start()

    def _cancel_idle_timer(self) -> None:
        timer, self._idle_timer = self._idle_timer, None
        if timer:
            timer.cancel()

    def _discard(self) -> None:
        self._cancel_idle_timer()
        child, self._child = self._child, None
        if child:
            child.kill()
            child.process.join(5)
            child.pipe.close()


def _once(function: Callable[..., T], args: tuple[Any, ...]) -> Iterator[T]:
    yield function(*args)


def _kill_descendants(pid: int | None) -> None:
    """Kills what the process started, such as Tesseract."""
    with contextlib.suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                descendant.kill()


def _serve(pipe: Any, low_priority: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a parser prints must reach neither `--json` output nor the user's terminal.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    if low_priority:
        _lower_priority()
    # Readers make millions of small objects and few cycles, so most collections find nothing.
    gc.set_threshold(50_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        pipe.send(("ready", None))
        while True:
            pipe.send(_run(pipe, nowhere, *pipe.recv()))


def _run(
    pipe: Any, nowhere: int, function: Callable[..., Any], args: tuple[Any, ...], seconds: float
) -> tuple[str, str]:
    def arm() -> None:
        # A parser stuck in native code blocks `_end_with_parent`, but not this watchdog.
        faulthandler.dump_traceback_later(2 * seconds + 60, exit=True, file=nowhere)

    try:
        arm()
        armed = time.monotonic()
        for item in function(*args):
            pipe.send(("item", item))
            if time.monotonic() - armed > 1:
                arm()
                armed = time.monotonic()
    except StrongroomError as error:
        return "error", str(error)
    except MemoryError:
        return "too-large", "It needs more memory than this computer has free."
    except BaseException as error:  # A panic in Rust is not an Exception.
        return "crashed", traceback.format_exception_only(error)[-1].strip()[:300]
    finally:
        faulthandler.cancel_dump_traceback_later()
    return "done", ""


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_descendants(os.getpid())
        os._exit(1)
