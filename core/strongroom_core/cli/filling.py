"""Waits for a table to be filled, and says how far it has got."""

from __future__ import annotations

from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from strongroom_core.cli.command import Output
from strongroom_core.events import Event, Progress

if TYPE_CHECKING:
    from strongroom_core.runtime import Runtime


def run_with_progress(runtime: Runtime, output: Output, work: Coroutine[Any, Any, str]) -> str:
    import asyncio

    def tell(event: Event) -> None:
        if isinstance(event, Progress) and event.total and not event.finished:
            output.message(f"{event.subject}: {event.done:,} of {event.total:,}")

    unsubscribe = runtime.events.subscribe(tell)
    try:
        return asyncio.run(work)
    finally:
        unsubscribe()
