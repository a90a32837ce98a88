"""The base of every page, and of anything else that shows stored things and keeps them current."""

import asyncio
import time
from contextlib import suppress
from typing import Any, ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from strongroom_core.base import Topic
from strongroom_desktop.shared.shell import Shell


class LiveWidget(QWidget):
    """Calls `load` when it comes into view, and while in view whenever one of `topics` changes."""

    topics: ClassVar[tuple[Topic, ...]] = ()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.runtime = shell.runtime
        self._stale = False
        self._awaited = asyncio.Event()
        self._loader: asyncio.Task[None] | None = None
        shell.changed.connect(self._on_changed)

    async def load(self) -> None:
        """Fetches through `shell.call` and shows the result. Never runs twice at once."""

    def reload(self, *, at_once: bool = True) -> None:
        """Schedules `load`. Without `at_once`, for changes that no user made, it is throttled."""
        self._stale = True
        if at_once:
            self._awaited.set()
        if self.shell.closing.is_set():
            return
        if self._loader is None or self._loader.done():
            self._loader = self.shell.run(self._load_while_stale(), owner=self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.reload()

    def _on_changed(self, topic: str) -> None:
        if topic in self.topics and self.isVisible():
            self.reload(at_once=False)

    async def _load_while_stale(self) -> None:
        while self._stale:
            self._stale = False
            self._awaited.clear()
            began = time.monotonic()
            await self.load()
            if self._stale:
                # Indexing changes things all the time. Loading gets a quarter of the time at most.
                rest = min(max(3 * (time.monotonic() - began), 0.1), 2)
                with suppress(TimeoutError):
                    # In Python 3.11, `wait_for` loses a cancellation that comes with the event.
                    async with asyncio.timeout(rest):
                        await self._awaited.wait()


class Page(LiveWidget):
    # Stands in the reader's place while no document is open. With None, the page takes the room.
    beside: QWidget | None = None

    def focus(self) -> None:
        """Puts the cursor where someone who has just come to the page would want it."""
        self.setFocus()

    def print(self) -> bool:
        """Begins to print what the page shows, and returns whether there is anything."""
        return False

    def reveal(self, target: Any) -> None:
        """Shows what `shell.go` pointed to. Each page takes its own subclass of `Target`."""
