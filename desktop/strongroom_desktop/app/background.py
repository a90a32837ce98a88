"""Background work while the window is open: indexing, schedules, polling and autosave."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import get_args

from strongroom_core import upkeep
from strongroom_core.base import StrongroomError, Topic
from strongroom_core.runtime import Runtime
from strongroom_desktop.shared.import_lock import import_under_lock
from strongroom_desktop.shared.navigation import PAGES
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.markdown import to_html
from strongroom_desktop.window.page_loader import import_page

DAY_SECONDS = 24 * 60 * 60
POLL_SECONDS = 1.5
SITE_POLL_SECONDS = 60
SAVE_SECONDS = 5
# What app.db holds. The settings notice edits to their own files.
STORED_TOPICS = set(get_args(Topic)) - {"library", "settings"}


async def run_background_work(shell: Shell) -> None:
    """Starts each background task, then cleans up once a day. Runs after the first paint."""
    runtime = shell.runtime
    shell.run(shell.call(lambda: runtime.library.indexer.start(runtime.report_bug)))
    shell.run(_follow_other_processes(shell))
    shell.run(_follow_site(shell))
    shell.run(_autosave(shell))
    await shell.call(_warm_up, runtime)
    shell.run((await shell.call(lambda: runtime.managed)).keep_fresh())
    shell.run((await shell.call(lambda: runtime.flows)).run_scheduler())
    while True:
        await shell.call(upkeep.clean_up, runtime)
        await asyncio.sleep(DAY_SECONDS)


def _warm_up(runtime: Runtime) -> None:
    """Loads the search index and the pages ahead of their first use. Runs on a worker thread."""
    # Whatever is wrong here is met again, and explained, by the page that needs it.
    with suppress(StrongroomError):
        runtime.search.warm()
    for name in PAGES:
        import_page(name)
    import_under_lock("strongroom_desktop.reader.reader")
    runtime.display.warm()
    to_html("")
    # A full collection would walk all those modules, with every thread stopped.
    gc.freeze()


async def _follow_other_processes(shell: Shell) -> None:
    """Polls for writes by commands, which cannot publish events to this process."""
    runtime, loop = shell.runtime, asyncio.get_running_loop()

    def versions() -> dict[str, int]:
        stored = dict.fromkeys(STORED_TOPICS, runtime.app_db.data_version())
        return stored | {"library": runtime.library.generation()}

    # Always one thread, since data_version belongs to a connection.
    poller = ThreadPoolExecutor(1)
    known: dict[str, int] = {}
    try:
        while True:
            with suppress(StrongroomError):
                for topic, version in (await loop.run_in_executor(poller, versions)).items():
                    if known.get(topic, version) != version:
                        shell.changed.emit(topic)
                    known[topic] = version
            await asyncio.sleep(POLL_SECONDS)
    finally:
        poller.shutdown(wait=False)


async def _follow_site(shell: Shell) -> None:
    """Notices a publish, and the start and end of an outage. With no site, it asks nobody."""
    known = None
    while True:
        with suppress(StrongroomError):
            generation = await shell.call(lambda: shell.runtime.library.site_generation())
            if known not in (None, generation):
                shell.changed.emit("library")
            known = generation
        await asyncio.sleep(SITE_POLL_SECONDS)


async def _autosave(shell: Shell) -> None:
    """Saves the window's state every few seconds, so that a draft outlives a crash."""
    while True:
        await asyncio.sleep(SAVE_SECONDS)
        with suppress(StrongroomError):
            await shell.save_window_state()
