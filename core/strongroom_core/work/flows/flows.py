"""Every operation on flows, for the window, the commands and the agent alike."""

import asyncio
import builtins
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Events
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.locks import Locks
from strongroom_core.records.audit import Audit
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.search.query import with_source_renamed
from strongroom_core.work.flows import schedule
from strongroom_core.work.flows.definition import SUMMARY, Flow
from strongroom_core.work.flows.output import listing_cells
from strongroom_core.work.flows.runs import FlowRun, LogLine, Runs
from strongroom_core.work.flows.scheduler import Scheduler
from strongroom_core.work.flows.selection import Selector, is_too_old
from strongroom_core.work.flows.steps import FlowSteps, GateAnswer
from strongroom_core.work.flows.store import FlowJournal, FlowStore, SavedFlow
from strongroom_core.work.workspace.table import Cell
from strongroom_core.work.workspace.workspace import Workspace

TRIAL_DOCUMENTS = 3


@dataclass(frozen=True)
class TrialResult:
    """One tried document. `gate` is None if the flow has none. After a no there are no cells."""

    path: str
    gate: GateAnswer | None = None
    cells: dict[str, Cell] = field(default_factory=dict)


@dataclass(frozen=True)
class FlowStatus:
    """A flow with its latest run, and the next time that its schedule names."""

    flow: Flow
    last: FlowRun | None
    next_time: float | None

    @property
    def is_running(self) -> bool:
        return self.last is not None and self.last.state == "running"


class Flows:
    """Saves, runs and stops flows. `build_steps` is slow, so only a run or a trial calls it."""

    def __init__(
        self,
        db: Database,
        locks: Locks,
        events: Events,
        audit: Audit,
        redactor: Redactor,
        workspace: Workspace,
        selector: Selector,
        build_steps: Callable[[], FlowSteps],
        report_bug: Callable[[BaseException], str],
    ) -> None:
        self._db = db
        self._locks = locks
        self._audit = audit
        self._workspace = workspace
        self._selector = selector
        self._build_steps = build_steps
        self._store = store = FlowStore(db, events)
        self._runs = runs = Runs(db, locks, events, redactor)
        self._scheduler = Scheduler(
            db, locks, events, redactor, workspace, store, runs, selector, build_steps, report_bug
        )

    def list(self) -> builtins.list[FlowStatus]:
        return [self._status(saved) for saved in self._store.all()]

    def get(self, name: str) -> FlowStatus:
        return self._status(self._store.get(name))

    def find(self, name: str) -> Flow | None:
        saved = self._store.find(name)
        return saved.flow if saved else None

    def check(self, flow: Flow, replaces: str = "") -> None:
        """Raises what `save` would."""
        self._store.check(flow, replaces)
        old = self.find(replaces)
        if old is None or old.select.source != flow.select.source:
            self._selector.sources(flow.select)

    def save(self, flow: Flow, replaces: str = "", surface: str = "") -> None:
        """Adds a flow, or puts it in the place of another, whose journal and runs it keeps."""
        with self._db.write():
            self.check(flow, replaces)
            self._store.save(flow, replaces)
            self._audit.record("decision", "flow saved", flow.as_data(), surface=surface)

    def delete(self, name: str, surface: str = "") -> None:
        """Deletes the flow and its logs. Its table or note stays."""
        saved = self._store.get(name)
        busy = f"“{saved.flow.name}” is running. Stop it first."
        with self._locks.hold(saved.lock, busy), self._db.write():
            self._store.delete(saved)
            detail = {"name": saved.flow.name}
            self._audit.record("decision", "flow deleted", detail, surface=surface)

    def rename_source(self, old: str, new: str) -> None:
        """Keeps each flow selecting what it did."""
        for saved in self._store.all():
            select = saved.flow.select
            source = new if select.source.casefold() == old.casefold() else select.source
            query = with_source_renamed(select.query, old, new)
            renamed = select.model_copy(update={"source": source, "query": query})
            if renamed != select:
                self._store.save(saved.flow.model_copy(update={"select": renamed}), saved.flow.name)
                journal = FlowJournal(self._db, saved.id)
                if journal.fact("select") == select.model_dump_json():
                    journal.set_fact("select", renamed.model_dump_json())

    def export(self, flow: Flow, file: Path, force: bool = False) -> None:
        self._workspace.write_export(file, flow.as_json().encode(), force)

    def selected(self, flow: Flow) -> builtins.list[str]:
        """Returns the documents that a first run would handle."""
        rows = self._selector.matching(flow.select)
        return [row.path for row in rows if not is_too_old(row, flow.select)]

    def date_warning(self, flow: Flow) -> str:
        """Says so if the flow's dates leave out documents that its query finds in Search."""
        return self._selector.date_warning(flow.select)

    def runs(self, name: str) -> builtins.list[FlowRun]:
        """Returns the flow's runs, newest first."""
        return self._runs.of(self._store.get(name))

    def log(self, run: FlowRun) -> builtins.list[LogLine]:
        return self._runs.log(run.id)

    def stop(self, name: str) -> bool:
        """Asks its run to end, in whichever process it is. False if there is none."""
        status = self.get(name)
        if status.last and status.is_running:
            self._runs.ask_to_stop(status.last.id)
        return status.is_running

    async def trial(self, flow: Flow, on_tried: Callable[[TrialResult], object]) -> None:
        """Tries the flow on its newest few documents. Calls are metered, and nothing is saved."""
        steps = await asyncio.to_thread(self._build_steps)
        await asyncio.to_thread(steps.require_allowed, flow)
        await asyncio.to_thread(self._selector.sources, flow.select)
        rows = await asyncio.to_thread(self._selector.matching, flow.select)
        if not rows:
            warning = await asyncio.to_thread(self.date_warning, flow)
            raise NotFoundError(
                f"No document matches yet, so there is nothing to try it on. {warning}".strip()
            )
        for row in sorted(rows, key=lambda row: -row.modified)[:TRIAL_DOCUMENTS]:
            on_tried(await _try_document(steps, flow, row.path))

    async def run(self, name: str, unattended: bool = False) -> FlowRun:
        """Runs it now, and returns the run however it ended. Raises BusyError if it is running."""
        run = await self._scheduler.run(name, lambda saved: "by hand", unattended)
        assert run is not None
        return run

    async def run_due(self) -> builtins.list[tuple[str, FlowRun]]:
        return await self._scheduler.run_due()

    async def run_scheduler(self, seconds: float = 10) -> None:
        await self._scheduler.run_forever(seconds)

    def _status(self, saved: SavedFlow) -> FlowStatus:
        when, since = saved.flow.schedule, self._runs.scheduled_until(saved)
        next_time = schedule.next_time(when, since) if schedule.is_timed(when) else None
        return FlowStatus(saved.flow, self._runs.last(saved), next_time)


async def _try_document(steps: FlowSteps, flow: Flow, path: str) -> TrialResult:
    answer = (await steps.ask_gate(flow.gate, path)).answer if flow.gate else None
    if answer == "no":
        return TrialResult(path, answer)
    document = await asyncio.to_thread(steps.library.document, path)
    cells = {} if flow.wanted else await asyncio.to_thread(listing_cells, steps.redactor, document)
    if flow.fields:
        rows = (await steps.extractor.extract(path, flow.fields, "flows", flow.row_for)).rows
        for number, row in enumerate(rows, 1):
            label = f" ({flow.row_for} {number})" if len(rows) > 1 else ""
            cells |= {f"{name}{label}": cell for name, cell in row.items()}
    if flow.summary:
        cells[SUMMARY] = await steps.summarise(document, flow.summary, {}, lambda *_: None)
    return TrialResult(path, answer, cells)
