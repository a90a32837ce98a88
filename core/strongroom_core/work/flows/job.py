"""One run of a flow: lists the documents that are waiting, then takes each through the steps.

Each document's result is saved together with its journal entry, or not at all.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.events import Events, Progress
from strongroom_core.base.storage.database import Database
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import ModelError
from strongroom_core.models.llm.messages import ModelRole
from strongroom_core.work.extraction.reading import NOT_UNDERSTOOD, ExtractedFields
from strongroom_core.work.flows.definition import SUMMARY
from strongroom_core.work.flows.output import FlowOutput
from strongroom_core.work.flows.runs import DocumentOutcome, FlowRun, FlowRunState, Runs, Trigger
from strongroom_core.work.flows.schedule import is_in_future
from strongroom_core.work.flows.selection import FlowSelection, Selector, is_too_old
from strongroom_core.work.flows.steps import FlowSteps, GateVerdict
from strongroom_core.work.flows.store import FlowJournal, JournalEntry, SavedFlow
from strongroom_core.work.jobs.runner import CapReachedError, ItemError, JobResult, JobRunner
from strongroom_core.work.workspace.table import Cell

MAX_TRIES = 3
MAX_FAILURES_IN_A_ROW = 10
CARRY_ON = "The next run carries on from here."


@dataclass
class FlowJob:
    """One run of a flow, whose lock the caller holds. `unattended` means that no window is open."""

    db: Database
    events: Events
    runs: Runs
    selector: Selector
    output: FlowOutput
    saved: SavedFlow
    run_id: int
    trigger: Trigger
    unattended: bool

    def __post_init__(self) -> None:
        self._flow = self.saved.flow
        self._journal = FlowJournal(self.db, self.saved.id)
        self._runner = JobRunner(partial(self.runs.is_asked_to_stop, self.run_id))
        self._source_problem = self._why_none_selected = ""
        self._tried = self._tokens = 0

    async def run(self, build_steps: Callable[[], FlowSteps]) -> JobResult:
        state, reason = await self._runner.run(self._work(build_steps))
        if state in ("paused", "capped", "stopped"):
            return JobResult(state, f"{reason} {CARRY_ON}".lstrip())
        if state == "done" and self._source_problem:
            return JobResult("paused", self._source_problem)
        if state == "done" and self._why_none_selected:
            return JobResult(state, self._why_none_selected)
        return JobResult(state, reason)

    def end(self, state: FlowRunState, reason: str) -> FlowRun:
        """Finishes the output and records the run's end, however that came."""
        try:
            with self.db.write():
                self.output.finish()
        except StrongroomError as error:
            state, reason = "failed", f"The findings could not be added to the note. {error}"
        run = self.runs.end(self.run_id, state, reason)
        self._publish(run.handled, run.total, finished=True)
        return run

    async def _work(self, build_steps: Callable[[], FlowSteps]) -> None:
        self._publish(0, 0)
        if self.trigger != "on arrival":
            select, stop = self._flow.select, self._runner.stop
            await asyncio.to_thread(self.selector.refresh, select, self.unattended, stop)
        self._source_problem = await asyncio.to_thread(self._check_sources)
        waiting = await asyncio.to_thread(self._waiting)
        await asyncio.to_thread(self.runs.add, self.run_id, "total", len(waiting))
        self._steps = await asyncio.to_thread(build_steps)
        try:
            failures = await self._runner.for_each(
                waiting,
                self._process,
                max_failures=MAX_FAILURES_IN_A_ROW,
                on_progress=lambda done: self._publish(done, len(waiting)),
            )
        except ItemError as error:
            reason = f"{MAX_FAILURES_IN_A_ROW} documents in a row failed. The last: {error}"
            raise StrongroomError(reason) from error
        if len(failures) == len(waiting) > 1:
            raise StrongroomError(f"Every document failed. The last: {failures[-1]}")

    def _check_sources(self) -> str:
        """Returns why the flow's own source cannot be reached, if so. Others are only logged."""
        for source in self.selector.sources(self._flow.select):
            if not source.reachable:
                problem = f"The source “{source.name}” cannot be reached. {source.note}"
                if self._flow.select.source:
                    return f"{problem} The flow carries on once it is back."
                self._note(problem, problem=True)
        return ""

    def _waiting(self) -> list[JournalEntry]:
        """Updates the journal and lists what is left. Failures go last, to hold up no other."""
        flow = self._flow
        selection = self.selector.select(flow, self._journal)
        was_clock_fast = any(is_in_future(run.started) for run in self.runs.of(self.saved, 2))
        with self.db.write():
            self._record(selection, was_clock_fast)
        self._note(f"The flow selects {counted(len(selection.documents), 'document')}.")
        if warning := self.selector.date_warning(flow.select):
            self._note(warning, problem=True)
            self._why_none_selected = "" if selection.documents else warning
        if unread := self.selector.count_unread(flow.select):
            files = counted(unread, "file")
            self._note(
                f"{files} could not be read, so may be missed. The Library page says why.",
                problem=True,
            )
        waiting = [entry for _, entry in selection.documents if entry.is_waiting(flow)]
        tried = [e for e in waiting if e.failures < MAX_TRIES or self.trigger == "by hand"]
        if left := len(waiting) - len(tried):
            self._note(
                f"{counted(left, 'document')} failed {MAX_TRIES} times. "
                "Run the flow by hand to try again.",
                problem=True,
            )
        return sorted(tried, key=lambda entry: entry.failures)

    def _record(self, selection: FlowSelection, was_clock_fast: bool) -> None:
        """Brings the journal up to date with the flow's target and its selection."""
        digests = {entry.path: entry.digest for _, entry in selection.documents}
        filled = self.output.already_written(digests) if self._journal.is_empty() else set()
        is_new_target = self._journal.set_fact("target", self.output.prepare())
        self._journal.set_fact("table name", self._flow.table)
        is_new_selection = self._journal.set_fact("select", self._flow.select.model_dump_json())
        if is_new_target:
            for entry in self._journal.entries().values():
                entry.forget_written()
                self._journal.put(entry)
        for row, entry in selection.documents:
            if is_new_target:
                entry.forget_written()
                if entry.path in filled:
                    entry.record_written(self._flow)
            is_age_in_doubt = was_clock_fast and entry.too_old
            if is_age_in_doubt or (is_new_selection and not entry.listed):
                entry.too_old = is_too_old(row, self._flow.select)
            if is_new_target or is_new_selection or is_age_in_doubt:
                self._journal.put(entry)
        for entry in selection.arrived:
            self._journal.put(entry)

    async def _process(self, entry: JournalEntry) -> None:
        """Takes one document through the steps.

        Raises ItemError if the document failed, and another error if the run cannot go on.
        """
        if self._tried >= self._flow.max_documents:
            raise CapReachedError(f"It reached its cap of {counted(self._tried, 'document')}.")
        if self._tokens >= self._flow.max_tokens:
            raise CapReachedError(f"It reached its cap of {self._flow.max_tokens:,} tokens.")
        self._tried += 1
        try:
            document = await asyncio.to_thread(self._open, entry)
            if not entry.needs_gate(self._flow) or await self._gate(entry):
                extracted = await self._extract(entry, document)
                await asyncio.to_thread(self._write, entry, document, extracted)
        except ItemError as error:
            error.is_repeat = entry.failures > 0
            await asyncio.to_thread(self._fail, entry, str(error))
            raise

    def _open(self, entry: JournalEntry) -> StoredDocument:
        self._steps.require_allowed(self._flow)
        self._journal.follow(entry)
        try:
            document = self._steps.library.document(entry.path, entry.digest)
        except NotFoundError as error:
            raise ItemError("It left the library during the run.") from error
        entry.partly_read = document.problem is not None
        return document

    async def _gate(self, entry: JournalEntry) -> bool:
        try:
            verdict = await self._steps.ask_gate(self._flow.gate, entry.path)
        except NotFoundError as error:
            raise ItemError(str(error)) from error
        except ModelError as error:
            raise await self._classify(error, "gate") from error
        await asyncio.to_thread(self._keep_verdict, entry, verdict)
        return verdict.passed

    async def _extract(self, entry: JournalEntry, document: StoredDocument) -> ExtractedFields:
        needed = entry.fields_needed(self._flow)
        fields = [field for field in needed if field in self._flow.fields]
        try:
            # The summary comes first, since its replies are journalled until the row is written.
            summary = {SUMMARY: await self._summary(entry, document)} if needed != fields else {}
            extracted = ExtractedFields()
            if fields:
                extracted = await self._steps.extractor.extract(
                    entry.path, fields, "flows", self._flow.row_for
                )
        except ModelError as error:
            raise await self._classify(error, "main") from error
        cells = (cell for row in extracted.rows for cell in row.values())
        if fields and all(cell.note.startswith(NOT_UNDERSTOOD.note) for cell in cells):
            await asyncio.to_thread(self._spend, extracted.tokens)
            raise ItemError(NOT_UNDERSTOOD.note)
        return replace(extracted, rows=[row | summary for row in extracted.rows])

    async def _summary(self, entry: JournalEntry, document: StoredDocument) -> Cell:
        def keep(request: str, reply: str, tokens: int) -> None:
            with self._saving(entry, tokens):
                if reply:
                    self._journal.keep_reply(entry.path, request, reply)

        cached = await asyncio.to_thread(self._journal.replies, entry.path)
        return await self._steps.summarise(document, self._flow.summary, cached, keep)

    async def _classify(self, error: ModelError, role: ModelRole) -> StrongroomError:
        """Counts the failed call's tokens. Returns an ItemError if only this document fails."""
        await asyncio.to_thread(self._spend, error.tokens)
        is_general = await self._steps.model.fails_for_all(error, "flows", role)
        return error if is_general else ItemError(str(error))

    def _keep_verdict(self, entry: JournalEntry, verdict: GateVerdict) -> None:
        with self._saving(entry, verdict.tokens):
            entry.record_verdict(self._flow, verdict.passed)
            if verdict.answer == "unclear":
                note = "The gate's reply was unclear, so the document goes through."
                self._note(note, entry.path)
            if verdict.passed:
                self._journal.put(entry)
                return
            withdrawn = self.output.withdraw(entry) if entry.listed else ""
            entry.forget_written()
            self._conclude(entry, "rejected", f"The gate said no. {withdrawn}".strip())

    def _write(
        self, entry: JournalEntry, document: StoredDocument, extracted: ExtractedFields
    ) -> None:
        with self._saving(entry, extracted.tokens):
            if entry.written and not extracted.cells:
                self._conclude(entry, "kept", "It passes the changed gate, so its row stays.")
                return
            message = self.output.write(entry, document, extracted.rows)
            entry.record_written(self._flow)
            self._journal.forget_replies(entry.path)
            rows = extracted.rows
            if lacking := [name for name in rows[0] if not any(row[name].value for row in rows)]:
                message += f" No value for {', '.join(lacking)}."
            if extracted.left_out:
                left_out = counted(extracted.left_out, "row")
                message += f" Left out: {left_out} that no quotation bears out."
            self._conclude(entry, "written", message)

    def _fail(self, entry: JournalEntry, reason: str) -> None:
        with self._saving(entry):
            entry.failures += 1
            self._conclude(entry, "failed", reason)

    @contextmanager
    def _saving(self, entry: JournalEntry, tokens: int = 0) -> Iterator[None]:
        """A transaction for a step's result. The document may have moved during the step."""
        with self.db.write():
            self._journal.follow(entry)
            self._spend(tokens)
            yield

    def _conclude(self, entry: JournalEntry, outcome: DocumentOutcome, text: str) -> None:
        self._journal.put(entry)
        self.runs.add(self.run_id, outcome)
        self._note(text, entry.path, problem=outcome == "failed")

    def _spend(self, tokens: int) -> None:
        self._tokens += tokens
        self.runs.add(self.run_id, "tokens", tokens)

    def _note(self, text: str, path: str = "", problem: bool = False) -> None:
        self.runs.note(self.run_id, text, path, problem)

    def _publish(self, done: int, total: int, finished: bool = False) -> None:
        self.events.publish(Progress("flow", self._flow.name, done, total, finished))
