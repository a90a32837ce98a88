"""Runs a long job: its lock, stop, items a few at a time, failures in a row and progress.

A job is a step function and a journal of the items that are left. Each step commits its result
together with its journal entry, so to resume a job is to run it again.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import ExitStack, asynccontextmanager
from typing import Any, Literal, NamedTuple, TypeVar

from strongroom_core.base.concurrency.cancel import Cancelled, CancelToken
from strongroom_core.base.errors import BusyError, RefusedError, SiteError, StrongroomError
from strongroom_core.base.storage.locks import Locks
from strongroom_core.models.llm.errors import ModelUnavailableError, NoModelError, QuotaError

STOP_POLL_SECONDS = 0.2
# These mend with time, or with a switch, and say nothing about any item.
PAUSE_ERRORS = (SiteError, ModelUnavailableError, NoModelError, QuotaError, RefusedError, BusyError)

Item = TypeVar("Item")


class ItemError(StrongroomError):
    """The fault lies with one item, so the job can go on to the next."""

    # An item that failed in an earlier run too is no hint that the rest would fail.
    is_repeat = False


class CapReachedError(StrongroomError):
    """The job has done as much as one run may."""


class JobResult(NamedTuple):
    """How a run ended. `reason` is the message of the error that ended it, if one did."""

    state: Literal["done", "capped", "stopped", "paused", "failed"]
    reason: str = ""


@asynccontextmanager
async def job_lock(locks: Locks, name: str, busy_message: str) -> AsyncIterator[None]:
    """Holds a job's lock, which every process shares. Raises BusyError if it is taken."""
    with ExitStack() as held:
        await asyncio.to_thread(held.enter_context, locks.hold(name, busy_message))
        yield


class JobRunner:
    """Makes one run of a job. Blocking work takes `stop`, which is cancelled when the run ends.

    `is_asked_to_stop` is polled on a worker thread, so that another process can stop the job.
    """

    def __init__(self, is_asked_to_stop: Callable[[], bool]) -> None:
        self.stop = CancelToken()
        self._is_asked_to_stop = is_asked_to_stop

    async def run(self, work: Coroutine[Any, Any, object]) -> JobResult:
        """Awaits the work until it ends or is stopped. Only an unexpected error is raised."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=STOP_POLL_SECONDS))[0]:
                if await asyncio.to_thread(self._is_asked_to_stop):
                    self.stop.cancel()
                self.stop.check()
            task.result()
        except Cancelled:
            return JobResult("stopped")
        except CapReachedError as error:
            return JobResult("capped", str(error))
        except PAUSE_ERRORS as error:
            return JobResult("paused", str(error))
        except StrongroomError as error:
            return JobResult("failed", str(error))
        finally:
            self.stop.cancel()
            task.cancel()
            await asyncio.wait([task])
        return JobResult("done")

    async def for_each(
        self,
        items: Iterable[Item],
        step: Callable[[Item], Awaitable[object]],
        *,
        max_failures: int,
        at_once: int = 1,
        on_progress: Callable[[int], object] = lambda done: None,
    ) -> list[ItemError]:
        """Awaits `step` for each item, and returns the failures since the last success.

        An ItemError is raised only if it makes `max_failures` in a row; any other error always is.
        `on_progress` gets the number of items that have been tried, before each step.
        """
        queue = deque(items)
        failures: list[ItemError] = []
        fatal: list[StrongroomError] = []
        tried = 0

        async def worker() -> None:
            nonlocal tried
            # After a fatal error the steps under way are left to finish, since they are paid for.
            while queue and not fatal:
                self.stop.check()
                on_progress(tried)
                try:
                    await step(queue.popleft())
                    failures.clear()
                except ItemError as error:
                    if not error.is_repeat:
                        failures.append(error)
                    if len(failures) >= max_failures:
                        fatal.append(error)
                except StrongroomError as error:
                    fatal.append(error)
                tried += 1

        workers = [asyncio.create_task(worker()) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            for task in workers:
                task.cancel()
            await asyncio.wait(workers)
        if fatal:
            raise fatal[0]
        return failures
