"""Watches for changes on disk. It does so in a child, because setting a watch on a large or
hung folder blocks the whole interpreter."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.excludes import Excludes
from strongroom_core.library.paths import is_inside
from strongroom_core.library.readers.disk import real_path, system_path, without_prefix


class Watched(NamedTuple):
    name: str
    path: str
    kind: str
    excludes: tuple[str, ...]
    # Changes when another folder takes this one's place, which needs a new watch.
    identity: str


class Watcher:
    """Calls `on_change(name)` on its own thread. If it fails, the periodic rescan remains."""

    def __init__(self, home: Path, on_change: Callable[[str], None]) -> None:
        self._home = home
        self._on_change = on_change
        self._worker: Worker | None = None
        self._watched: list[Watched] = []

    def watch(self, sources: list[Watched]) -> None:
        if sources == self._watched:
            return
        self.close()
        self._watched = sources
        if sources:
            self._worker = Worker()
            threading.Thread(target=self._listen, args=(self._worker, sources), daemon=True).start()

    def close(self) -> None:
        self._watched = []
        if self._worker:
            self._worker.close()

    def _listen(self, worker: Worker, sources: list[Watched]) -> None:
        with suppress(StrongroomError):
            for name in worker.stream(
                _changes, sources, str(self._home), seconds=600, memory_bytes=10**9
            ):
                if name:
                    self._on_change(name)
        if worker is self._worker:
            self._watched = []


def _changes(sources: list[Watched], home: str) -> Iterator[str | None]:
    names: queue.Queue[str] = queue.Queue()
    for source in sources:
        threading.Thread(target=_watch, args=(source, home, names), daemon=True).start()
    while True:
        try:
            yield names.get(timeout=60)
        except queue.Empty:
            yield None


def _watch(source: Watched, home: str, names: queue.Queue[str]) -> None:
    import watchfiles

    root, is_folder = real_path(source.path), source.kind == "folder"
    home = real_path(home)
    excludes = Excludes(source.path, source.excludes)

    def matters(_: object, path: str) -> bool:
        path = without_prefix(path)
        if not is_folder:
            return PurePath(path) == PurePath(root)
        if not is_inside(path, root) or (is_inside(home, root) and is_inside(path, home)):
            return False
        below = PurePath(path).relative_to(root)
        return not any(
            excludes.skips(each.as_posix()) for each in [below, *below.parents] if each.name
        )

    batches = watchfiles.watch(
        # An editor saves by replacing the file, which a watch on the file itself would miss.
        system_path(root) if is_folder else system_path(root).parent,
        watch_filter=matters,
        recursive=is_folder,
        step=200,
        rust_timeout=1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for number, changes in enumerate(batches):
        # The first also covers whatever changed between the last scan and the watch.
        if changes or number == 0:
            names.put(source.name)
