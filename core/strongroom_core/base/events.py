"""How the parts tell a window or a command what happened, without knowing either."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Topic = Literal[
    "library",
    "settings",
    "sessions",
    "proposals",
    "notes",
    "tables",
    "tags",
    "flows",
    "activity",
    "watches",
    "highlights",
    "cases",
]
Surface = Literal["window", "cli", "flows", "mcp"]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Changed:
    """Stored things of this kind changed, so views of them should load again."""

    topic: Topic


@dataclass(frozen=True)
class Progress:
    """A long job moved on. `subject` is the source, table or flow that it works on."""

    job: Literal["scanning", "reading", "embedding", "ocr", "pack", "publish", "extraction", "flow"]
    subject: str
    done: int
    total: int
    finished: bool = False


@dataclass(frozen=True)
class Notice:
    """Something from background work that the user should see now."""

    title: str
    text: str
    failed: bool = False


Event = Changed | Progress | Notice


class Events:
    """The event bus. Listeners run on the publisher's thread, so be quick and thread-safe."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[Event], None]] = []

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Adds a listener, and returns the function that removes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def publish(self, event: Event) -> None:
        if isinstance(event, Progress):
            job = f"{event.job} {event.subject}" + (", finished" if event.finished else "")
            _log.debug("Job %s: %d of %d", job, event.done, event.total)
        for listener in tuple(self._listeners):
            listener(event)
