"""Every operation on flows, for the window, the commands and the agent alike."""

import asyncio
import builtins
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from strongroom_core.errors import BusyError, NotFoundError, StrongroomError
from strongroom_core.events import Changed, Notice
from strongroom_core.flows import journal, schedule
from strongroom_core.flows.definition import Flow
from strongroom_core.flows.due import Due
from strongroom_core.flows.parts import FlowParts
from strongroom_core.flows.runner import Runner
from strongroom_core.flows.runs import LogLine, Run, Runs, Trigger
from strongroom_core.flows.selection import is_too_old, matching, refresh_sources, sources_of
from strongroom_core.flows.store import FlowStore, SavedFlow
from strongroom_core.flows.trial import Tried, try_flow
from strongroom_core.workspace.names import name_key
from strongroom_core.workspace.wording import counted


@dataclass(frozen=True)
class Standing:
    """A flow with its latest run, and the next time that its schedule names."""

    flow: Flow
    last: Run | None
    next_time: float | None

    @property
    def is_running(self) -> bool:
        return self.last is not None and self.last.state == "running"


class Flows:
    def __init__(self, parts: FlowParts) -> None:
        self._parts = parts
        self._store = FlowStore(parts.app_db, parts.events)
        self._runs = Runs(parts)
        self._due = Due(parts, self._store, self._runs)
        parts.app_db.create(journal.SCHEMA)

    def list(self) -> builtins.list[Standing]:
        return [self._standing(saved) for saved in self._store.all()]

    def get(self, name: str) -> Standing:
        return self._standing(self._store.get(name))

    def find(self, name: str) -> Flow | None:
        saved = self._store.find(name)
        return saved.flow if saved else None

    def check(self, flow: Flow, replaces: str = "") -> None:
        """Raises what `save` would."""
        self._store.check(flow, replaces)
        old = self.find(replaces)
        if old is None or old.select.source != flow.select.source:
            sources_of(self._parts, flow.select)

    def save(self, flow: Flow, replaces: str = "") -> None:
        """Adds a flow, or puts it in the place of another, whose journal and runs it keeps."""
        with self._parts.app_db.write():
            self.check(flow, replaces)
            self._store.save(flow, replaces)
            self._parts.audit.record("decision", "flow saved", flow.as_data())

    def delete(self, name: str) -> None:
        """Its table or note stays."""
        saved = self._store.get(name)
        busy = f"“{saved.flow.name}” is running. Stop it first."
        with self._parts.locks.hold(saved.lock, busy), self._parts.app_db.write():
            self._store.delete(saved)
            self._parts.audit.record("decision", "flow deleted", {"name": saved.flow.name})

    def export(self, flow: Flow, file: Path) -> None:
        self._parts.workspace.write_export(file, flow.as_json().encode())

    def selected(self, flow: Flow) -> builtins.list[str]:
        """The documents that a first run would handle."""
        rows = matching(self._parts, flow.select)
        return [row.path for row in rows if not is_too_old(row, flow.select)]

    def runs(self, name: str) -> builtins.list[Run]:
        """Newest first."""
        return self._runs.of(self._store.get(name))

    def log(self, run: Run) -> builtins.list[LogLine]:
        return self._runs.log(run.id)

    def stop(self, name: str) -> bool:
        """Asks its run to end, in whichever process it is. False if there is none."""
        standing = self.get(name)
        if standing.last and standing.is_running:
            self._runs.ask_to_stop(standing.last.id)
        return standing.is_running

    async def trial(self, flow: Flow, on_tried: Callable[[Tried], object]) -> None:
        await try_flow(self._parts, flow, on_tried)

    async def run(self, name: str) -> Run:
        """A run that went wrong is returned too. Raises BusyError if one is under way."""
        run = await self._run(name, lambda saved: "by hand", unattended=False)
        assert run is not None
        return run

    async def run_due(self) -> builtins.list[tuple[str, Run]]:
        """For a timer outside the window, where nothing else watches the sources."""
        done = []
        for saved in await asyncio.to_thread(self._store.all):
            with suppress(NotFoundError):
                if saved.flow.schedule == schedule.ARRIVAL:
                    await asyncio.to_thread(refresh_sources, self._parts, saved.flow.select, True)
            if run := await self._run_if_due(saved, unattended=True):
                done.append((saved.flow.name, run))
        return done

    async def run_scheduler(self, seconds: float = 10) -> None:
        """Runs what is due until it is cancelled. A long run holds up no other flow."""
        running: dict[int, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                # The window says what is wrong with the disk. Schedules go on once it is mended.
                with suppress(StrongroomError):
                    for saved in await asyncio.to_thread(self._store.all):
                        if saved.id not in running or running[saved.id].done():
                            running[saved.id] = group.create_task(self._attend(saved))
                await asyncio.sleep(seconds)

    async def _attend(self, saved: SavedFlow) -> None:
        try:
            for run in await asyncio.to_thread(self._runs.take_unseen, saved):
                await asyncio.to_thread(self._announce, saved, run)
            await self._run_if_due(saved, unattended=False)
        except StrongroomError:
            return
        except Exception as error:
            await asyncio.to_thread(self._parts.report_bug, error)

    async def _run_if_due(self, saved: SavedFlow, unattended: bool) -> Run | None:
        def due(saved: SavedFlow) -> Trigger | None:
            return self._due.trigger(saved, patient=not unattended)

        # Asked again under the lock, since another process may have just made this very run.
        if await asyncio.to_thread(due, saved):
            with suppress(BusyError, NotFoundError):
                return await self._run(saved.flow.name, due, unattended=unattended)
        return None

    async def _run(
        self, name: str, why: Callable[[SavedFlow], Trigger | None], unattended: bool
    ) -> Run | None:
        with ExitStack() as held:
            saved = await asyncio.to_thread(self._claim, name, held)
            trigger = await asyncio.to_thread(why, saved)
            if trigger is None:
                return None
            runner = await asyncio.to_thread(self._start, saved, trigger, unattended)
            run = await runner.run(trigger, unattended)
        await asyncio.to_thread(self._announce, saved, run)
        return run

    def _claim(self, name: str, held: ExitStack) -> SavedFlow:
        saved = self._store.get(name)
        busy = f"“{saved.flow.name}” is already running."
        held.enter_context(self._parts.locks.hold(saved.lock, busy))
        self._runs.close_abandoned(saved)
        return self._following_rename(self._store.get(name))

    def _following_rename(self, saved: SavedFlow) -> SavedFlow:
        """A table that was renamed on the Work page is still the flow's own."""
        flow, tables = saved.flow, self._parts.workspace.tables
        facts = journal.Journal(self._parts.app_db, saved.id)
        if facts.fact("table name") == flow.table:
            names = {tables.outline(table.name).id: table.name for table in tables.list()}
            name = next((n for id_, n in names.items() if id_ == facts.fact("target")), flow.table)
            if name_key(name) != name_key(flow.table):
                self._store.save(flow.model_copy(update={"table": name}), flow.name)
        return self._store.get(flow.name)

    def _start(self, saved: SavedFlow, trigger: Trigger, unattended: bool) -> Runner:
        with self._parts.app_db.write():
            self._store.set_since(saved, max(saved.since, time.time()))
            run_id = self._runs.start(saved, trigger, unattended)
        return Runner(self._parts, saved, self._runs, run_id)

    def _announce(self, saved: SavedFlow, run: Run) -> None:
        """Says what a run found, and that it went wrong, unless the one before did so too."""
        flow, events = saved.flow, self._parts.events
        events.publish(Changed("flows"))
        earlier = next((other for other in self._runs.of(saved) if other.id < run.id), None)
        is_repeat = earlier is not None and earlier.state == run.state and not run.written
        if run.went_wrong and not is_repeat:
            events.publish(Notice(flow.name, run.sentence, failed=True))
        elif run.written:
            found = f"{counted(run.written, 'document')} written to {flow.target}."
            events.publish(Notice(flow.name, f"{found} {run.reason}".strip()))

    def _standing(self, saved: SavedFlow) -> Standing:
        when = saved.flow.schedule
        next_time = schedule.next_time(when, saved.since) if schedule.is_timed(when) else None
        return Standing(saved.flow, self._runs.last(saved), next_time)
