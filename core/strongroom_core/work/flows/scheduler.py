"""Starts flows under their locks: by hand, once for a timer, or as they fall due in a window."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from strongroom_core.base.errors import (
    BusyError,
    NotFoundError,
    RefusedError,
    SiteError,
    StrongroomError,
)
from strongroom_core.base.events import Changed, Events, Notice
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.locks import Locks
from strongroom_core.base.text.wording import counted
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.flows import schedule
from strongroom_core.work.flows.job import CARRY_ON, FlowJob
from strongroom_core.work.flows.output import DigestOutput, FlowOutput, TableOutput
from strongroom_core.work.flows.runs import FlowRun, FlowRunState, Runs, Trigger
from strongroom_core.work.flows.selection import Selector
from strongroom_core.work.flows.steps import FlowSteps
from strongroom_core.work.flows.store import FlowJournal, FlowStore, SavedFlow
from strongroom_core.work.jobs.runner import job_lock
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.workspace import Workspace

RECHECK_SECONDS = 5 * 60
FIRST_RETRY_SECONDS = 5 * 60
LONGEST_RETRY_SECONDS = 4 * 60 * 60


@dataclass(frozen=True)
class Scheduler:
    db: Database
    locks: Locks
    events: Events
    redactor: Redactor
    workspace: Workspace
    store: FlowStore
    runs: Runs
    selector: Selector
    build_steps: Callable[[], FlowSteps]
    report_bug: Callable[[BaseException], str]
    _looked_at: dict[int, object] = field(default_factory=dict)

    async def run(
        self, name: str, why: Callable[[SavedFlow], Trigger | None], unattended: bool
    ) -> FlowRun | None:
        """Runs a flow under its lock. `why` is asked once that is held, and can call it off."""
        saved = await asyncio.to_thread(self.store.get, name)
        async with job_lock(self.locks, saved.lock, f"“{saved.flow.name}” is already running."):
            saved = await asyncio.to_thread(self._reload, saved)
            trigger = await asyncio.to_thread(why, saved)
            if trigger is None:
                return None
            job = await asyncio.to_thread(self._start, saved, trigger, unattended)
            state: FlowRunState = "interrupted"
            reason = f"Strongroom was closed during it. {CARRY_ON}"
            try:
                state, reason = await job.run(self.build_steps)
            except Exception as error:
                state, reason = "failed", await asyncio.to_thread(self.report_bug, error)
            finally:
                run = await asyncio.to_thread(job.end, state, reason)
        await asyncio.to_thread(self._announce, saved, run)
        return run

    async def run_due(self) -> list[tuple[str, FlowRun]]:
        """Runs the due flows side by side, and returns each run with its flow's name.

        No timer starts a second copy of a program that is still running. So while one of these
        runs lasts, the other flows are looked at again.
        """
        started: list[tuple[SavedFlow, asyncio.Task[FlowRun | None]]] = []

        async def start_idle_flows(back_off: bool) -> None:
            busy = {saved.id for saved, task in started if not task.done()}
            for saved in await asyncio.to_thread(self.store.all):
                if saved.id not in busy:
                    task = asyncio.create_task(self._run_for_timer(saved, back_off))
                    started.append((saved, task))

        try:
            await start_idle_flows(back_off=False)
            first = [task for _, task in started]
            while first and (await asyncio.wait(first, timeout=RECHECK_SECONDS))[1]:
                with suppress(StrongroomError):
                    await start_idle_flows(back_off=True)
            # One flow's error is raised only once the others have ended.
            await asyncio.gather(*(task for _, task in started), return_exceptions=True)
        finally:
            for _, task in started:
                task.cancel()
            await asyncio.gather(*(task for _, task in started), return_exceptions=True)
        return [(saved.flow.name, run) for saved, task in started if (run := task.result())]

    async def _run_for_timer(self, saved: SavedFlow, back_off: bool) -> FlowRun | None:
        if saved.flow.schedule == schedule.ARRIVAL:
            # With no window, nothing else watches the sources.
            with suppress(NotFoundError):
                await asyncio.to_thread(self.selector.refresh, saved.flow.select, True)
        return await self._run_if_due(saved, unattended=True, back_off=back_off)

    async def run_forever(self, seconds: float) -> None:
        """Runs flows as they fall due, until it is cancelled. A long run holds up no other flow."""
        running: dict[int, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                # The window says what is wrong with the disk. Schedules go on once it is mended.
                with suppress(StrongroomError):
                    for saved in await asyncio.to_thread(self.store.all):
                        if saved.id not in running or running[saved.id].done():
                            running[saved.id] = group.create_task(self._run_for_window(saved))
                await asyncio.sleep(seconds)

    async def _run_for_window(self, saved: SavedFlow) -> None:
        try:
            # A week away may have made hundreds of runs, so only the last eventful one is told.
            unseen = await asyncio.to_thread(self.runs.take_unseen, saved)
            if eventful := [run for run in unseen if run.written or run.failed or run.went_wrong]:
                await asyncio.to_thread(self._announce, saved, eventful[-1], True)
            await self._run_if_due(saved, unattended=False, back_off=True)
        except StrongroomError:
            return
        except Exception as error:
            await asyncio.to_thread(self.report_bug, error)

    async def _run_if_due(
        self, saved: SavedFlow, unattended: bool, back_off: bool
    ) -> FlowRun | None:
        due = partial(self._why_due, back_off=back_off)
        # Asked again under the lock, since another process may have just made this very run.
        if await asyncio.to_thread(due, saved):
            with suppress(BusyError, NotFoundError):
                return await self.run(saved.flow.name, due, unattended)
        return None

    def _why_due(self, saved: SavedFlow, back_off: bool) -> Trigger | None:
        """Returns why the flow should run now, or None. Missed times make one run between them.

        A caller that asks every few seconds sets `back_off`, to give an outage time to end.
        """
        if not saved.flow.schedule:
            return None
        if self._time_has_come(saved):
            return "on schedule"
        runs = self.runs.of(saved, limit=10)
        if runs and runs[0].state == "interrupted":
            return "to resume"
        if runs and runs[0].went_wrong:
            # Only a pause mends by itself. A failure waits for the flow's next occasion.
            if back_off and _is_backing_off(runs):
                return None
            if runs[0].state == "paused":
                return "to resume"
        return "on arrival" if self._has_arrivals(saved) else None

    def _time_has_come(self, saved: SavedFlow) -> bool:
        if not schedule.is_timed(saved.flow.schedule):
            return False
        since = self.runs.scheduled_until(saved)
        if since != saved.since:
            self.store.set_since(saved, since)
        return schedule.next_time(saved.flow.schedule, since) <= time.time()

    def _has_arrivals(self, saved: SavedFlow) -> bool:
        if saved.flow.schedule != schedule.ARRIVAL:
            return False
        # A tag can bring a document into a selection without the library changing.
        library = self.selector.library()
        state = (hash((library.generation(), library.site_generation())), saved.flow)
        if self._looked_at.get(saved.id) == state and "tag:" not in saved.flow.select.query.lower():
            return False
        journal = FlowJournal(self.db, saved.id)
        try:
            if self.selector.select(saved.flow, journal).arrived:
                return True
        except (NotFoundError, RefusedError, SiteError):
            # Its source is gone or out of reach. One failed run says so.
            last = self.runs.last(saved)
            return last is None or last.state != "failed"
        self._looked_at[saved.id] = state
        return False

    def _announce(self, saved: SavedFlow, run: FlowRun, is_news: bool = False) -> None:
        """Tells the user what a run found, and of a problem that the run before did not have."""
        flow, events = saved.flow, self.events
        events.publish(Changed("flows"))
        earlier = next((other for other in self.runs.of(saved) if other.id < run.id), None)
        is_repeat = earlier and earlier.state == run.state and earlier.failed >= run.failed
        if run.written:
            found = f"{counted(run.written, 'document')} written to {flow.target}."
            failed = f"{run.failed:,} failed." if run.failed else ""
            text = " ".join(filter(None, [found, failed, run.reason]))
            events.publish(Notice(flow.name, text, run.went_wrong))
        elif (run.went_wrong or run.failed) and (is_news or not is_repeat):
            events.publish(Notice(flow.name, run.sentence, failed=True))

    def _reload(self, saved: SavedFlow) -> SavedFlow:
        """Returns the flow as it is now that its lock is held, and closes any killed run."""
        self.runs.close_abandoned(saved)
        with self.db.write():
            self._follow_rename(self.store.get(saved.flow.name))
            return self.store.get(saved.flow.name)

    def _follow_rename(self, saved: SavedFlow) -> None:
        """Points the flow at its table again, if that was renamed on the Work page."""
        flow, tables = saved.flow, self.workspace.tables
        journal = FlowJournal(self.db, saved.id)
        if journal.fact("table name") != flow.table:
            return
        for table in tables.list():
            is_renamed = name_key(table.name) != name_key(flow.table)
            if is_renamed and tables.outline(table.name).id == journal.fact("target"):
                self.store.save(flow.model_copy(update={"table": table.name}), flow.name)

    def _start(self, saved: SavedFlow, trigger: Trigger, unattended: bool) -> FlowJob:
        flow = saved.flow
        with self.db.write():
            self.store.set_since(saved, max(self.runs.scheduled_until(saved), time.time()))
            run_id = self.runs.start(saved, trigger, unseen=unattended)
        journal = FlowJournal(self.db, saved.id)
        output: FlowOutput = (
            TableOutput(self.workspace.tables, self.redactor, flow)
            if flow.table
            else DigestOutput(self.workspace.notes, self.redactor, flow, journal)
        )
        return FlowJob(
            self.db,
            self.events,
            self.runs,
            self.selector,
            output,
            saved,
            run_id,
            trigger,
            unattended,
        )


def _is_backing_off(runs: list[FlowRun]) -> bool:
    """Whether it is too soon to retry. The wait doubles with each bad run in a row."""
    in_a_row = len(list(takewhile(lambda run: run.went_wrong, runs)))
    wait = min(FIRST_RETRY_SECONDS << (in_a_row - 1), LONGEST_RETRY_SECONDS)
    return time.time() < runs[0].started + wait and not schedule.is_in_future(runs[0].started)
