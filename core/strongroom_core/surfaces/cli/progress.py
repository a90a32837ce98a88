"""Shows long jobs on standard error."""

import sys
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from strongroom_core.base.events import Event, Events, Progress
from strongroom_core.surfaces.cli.command import Output

_LABELS = {
    "reading": ("Reading", "files"),
    "embedding": ("Indexing by meaning", "passages"),
    "ocr": ("Reading scans", "files"),
    "flow": ("Running the flow", "documents"),
    "publish": ("Publishing", "files"),
    "pack": ("Pack", "documents"),
}


@contextmanager
def showing_progress(events: Events, output: Output) -> Iterator[None]:
    """Shows one changing line on a terminal, and a line every ten seconds in a log."""
    is_terminal = bool(sys.stderr and sys.stderr.isatty())
    shown = time.monotonic()
    began: dict[tuple[str, str], float] = {}
    width = 0

    def draw(line: str) -> None:
        nonlocal width
        print(f"\r{line:{width}}\r", end="", file=sys.stderr, flush=True)
        width = len(line)

    def show(event: Event) -> None:
        nonlocal shown
        if not isinstance(event, Progress) or event.job not in _LABELS:
            return
        now = time.monotonic()
        elapsed = now - began.setdefault((event.job, event.subject), now)
        label, unit = _LABELS[event.job]
        line = f"{label}: {event.done:,} of {event.total:,} {unit}"
        if event.finished:
            del began[event.job, event.subject]
            if is_terminal:
                draw("")
            if event.done:
                output.message(line)
        elif now - shown > (0.2 if is_terminal else 10):
            shown = now
            (draw if is_terminal else output.message)(line + _time_left(event, elapsed))

    unsubscribe = events.subscribe(show)
    try:
        yield
    finally:
        unsubscribe()


def _time_left(progress: Progress, elapsed: float) -> str:
    if elapsed < 3 or not progress.done:
        return ""
    seconds = elapsed * (progress.total - progress.done) / progress.done
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", {seconds:.0f} s left"


def run_with_progress(events: Events, output: Output, work: Coroutine[Any, Any, str]) -> str:
    """Runs the work to its end, and prints a line for each step of its progress."""
    import asyncio

    def tell(event: Event) -> None:
        if isinstance(event, Progress) and event.total and not event.finished:
            output.message(f"{event.subject}: {event.done:,} of {event.total:,}")

    unsubscribe = events.subscribe(tell)
    try:
        return asyncio.run(work)
    finally:
        unsubscribe()
