"""Fills tables from documents, as a long job whose step extracts one document's rows.

A document leaves the job's queue as its rows are written, so a stopped or killed job can go on.
"""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.ids import IDS_AT_PATH, DocumentIds
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.events import Changed, Events, Progress, Surface
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.locks import Locks
from strongroom_core.base.text.wording import counted
from strongroom_core.models.llm.errors import ModelError
from strongroom_core.records.conversations.sessions import Sessions
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction.extractor import TOOL_NAME, FieldExtractor, clear_journal
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.reading import ExtractedFields
from strongroom_core.work.jobs.model_calls import CallTimeoutError
from strongroom_core.work.jobs.permissions import Permissions
from strongroom_core.work.jobs.runner import PAUSE_ERRORS, ItemError, JobRunner, job_lock
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.tables import Tables

MAX_FAILURES_IN_A_ROW = 3
_ONE_AT_PATH = f"""rowid =
    (SELECT rowid FROM extraction_queue WHERE job = ? AND document IN {IDS_AT_PATH})"""


class PausedError(StrongroomError):
    """The job could not go on. What it finished is kept, and it can be resumed."""


@dataclass(frozen=True)
class ExtractionJob:
    """A job that fills a table. `note` says why it last paused; `running` counts any process.

    `left_out` counts the rows that the model gave with no quotation.
    """

    id: int
    table: str
    fields: tuple[Field, ...]
    done: int
    total: int
    running: bool
    note: str
    session: str
    row_for: str = ""
    left_out: int = 0

    @property
    def finished(self) -> bool:
        return self.done == self.total


@dataclass
class Extraction:
    """Starts, runs and stops table jobs. `build_extractor` is slow, so only a run calls it."""

    db: Database
    locks: Locks
    events: Events
    config: Config
    permissions: Permissions
    redactor: Redactor
    sessions: Sessions
    tables: Tables
    build_extractor: Callable[[], FieldExtractor]

    def start(
        self, table: str, fields: Sequence[Field], paths: Sequence[str], row_for: str = ""
    ) -> int:
        """Makes the table or adds its columns, and queues the documents. `run` does the work."""
        stored = json.dumps([field.model_dump() for field in fields])
        with self.db.write() as connection:
            self.tables.ensure(table, [field.column for field in fields], row_for)
            job_id: int = self.db.value(
                "INSERT INTO extraction_jobs(owner, fields, total) VALUES (?, ?, ?) RETURNING id",
                (self.tables.outline(table).id, stored, len(paths)),
            )
            connection.executemany(
                "INSERT INTO extraction_queue(job, document) VALUES (?, ?)",
                [(job_id, DocumentIds(self.db).assign(path)) for path in paths],
            )
            self._announce()
        return job_id

    def job(self, job_id: int) -> ExtractionJob | None:
        """Returns the job, or None once its table is deleted."""
        return next(iter(self._select("job.id = ?", job_id)), None)

    def jobs(self) -> list[ExtractionJob]:
        """Returns the jobs that are running or paused."""
        return self._select("done < total")

    def job_of(self, table: str) -> ExtractionJob | None:
        return next((job for job in self.jobs() if name_key(job.table) == name_key(table)), None)

    def stop(self, job_id: int) -> None:
        """Pauses the job, in whichever process it runs."""
        self.db.rows("UPDATE extraction_jobs SET stop = 1 WHERE id = ?", (job_id,))

    def cancel(self, job_id: int) -> None:
        """Gives up the documents that are left. The finished rows stay."""
        with self.db.write():
            if job := self.job(job_id):
                for path in self._waiting(job_id):
                    clear_journal(self.db, path, job.fields, job.row_for)
            self.db.rows("DELETE FROM extraction_queue WHERE job = ?", (job_id,))
            self.db.rows(
                "UPDATE extraction_jobs SET total = done, stop = 1 WHERE id = ?", (job_id,)
            )
        self._announce()

    async def run(self, job_id: int, surface: Surface, session: str = "") -> str:
        """Works until the job is done or stopped, and says how far it got.

        Raises PausedError if it cannot go on, and BusyError if it is already running.
        """
        runner = JobRunner(partial(self._is_asked_to_stop, job_id))
        busy = "This table is already being filled."
        problems: list[str] = []
        with ExitStack() as after_unlocking:
            async with job_lock(self.locks, _lock_name(job_id), busy):
                job = await asyncio.to_thread(self._begin, job_id, session)
                # Views ask the lock whether the job is running, so they are told once it is free.
                after_unlocking.callback(self._announce_end, job)
                result = await runner.run(self._fill_table(runner, job, surface, problems))
        problem = result.reason or (problems[-1] if problems else "")
        return await asyncio.to_thread(self._conclude, job_id, problem)

    async def _fill_table(
        self, runner: JobRunner, job: ExtractionJob, surface: Surface, problems: list[str]
    ) -> None:
        """Fills each waiting row. A document that fails stays queued, and adds to `problems`."""
        extractor = await asyncio.to_thread(self.build_extractor)

        async def fill_row(path: str) -> None:
            try:
                await asyncio.to_thread(self.permissions.require, TOOL_NAME, surface)
                row = await extractor.extract_cached(
                    path, job.fields, surface, job.session, job.row_for
                )
                await asyncio.to_thread(self._write_rows, job, path, row)
            except StrongroomError as error:
                await asyncio.to_thread(self._count_failure, job.id, path)
                is_about_document = isinstance(error, CallTimeoutError) or (
                    isinstance(error, ModelError) and not isinstance(error, PAUSE_ERRORS)
                )
                if not is_about_document:
                    raise
                problems.append(f"{PurePath(path).name}: {error}")
                raise ItemError(str(error)) from error

        paths = await asyncio.to_thread(self._waiting, job.id)
        at_once = await asyncio.to_thread(lambda: self.config.current.work.parallel_documents)
        await runner.for_each(paths, fill_row, max_failures=MAX_FAILURES_IN_A_ROW, at_once=at_once)

    def _write_rows(self, job: ExtractionJob, path: str, row: ExtractedFields) -> None:
        with self.db.write() as connection:
            clear_journal(self.db, path, job.fields, job.row_for)
            self.db.rows(f"DELETE FROM extraction_queue WHERE {_ONE_AT_PATH}", (job.id, path))
            if not connection.changes():
                return  # The job was cancelled, or the document has moved.
            [(owner, done, total)] = self.db.rows(
                "UPDATE extraction_jobs SET done = done + 1, left_out = left_out + ? WHERE id = ? "
                "RETURNING owner, done, total",
                (row.left_out, job.id),
            )
            table = self.tables.name_of(owner)
            self.tables.put_rows(table, path, row.rows, row.digest)
        self.events.publish(Progress("extraction", table, done, total))

    def _begin(self, job_id: int, session: str) -> ExtractionJob:
        job = self.job(job_id)
        if job is None:
            raise NotFoundError("The table that this job was filling has been deleted.")
        job = replace(job, session=session or job.session)
        sql = "UPDATE extraction_jobs SET stop = 0, note = '', session = ? WHERE id = ?"
        self.db.rows(sql, (job.session, job_id))
        self.events.publish(Progress("extraction", job.table, job.done, job.total))
        self._announce()
        return job

    def _conclude(self, job_id: int, problem: str) -> str:
        job = self.job(job_id)
        if job is None:
            return "The table was deleted, so the work on it has ended."
        outcome = self._outcome(job, problem)
        with self.db.write():
            note = self.redactor.text(problem)
            self.db.rows("UPDATE extraction_jobs SET note = ? WHERE id = ?", (note, job_id))
            self.sessions.add_outcome(job.session, outcome)
            self._announce()
        if problem and not job.finished:
            raise PausedError(outcome)
        return outcome

    def _outcome(self, job: ExtractionJob, problem: str) -> str:
        if not job.finished:
            return (
                f"The table “{job.table}” is paused after {job.done:,} of "
                f"{counted(job.total, 'document')}. {problem} Resume it to go on."
            ).replace("  ", " ")
        table = self.tables.get(job.table)
        states = table.count_states()
        unquoted = f" Left out: {counted(job.left_out, 'row')} that no quotation bears out."
        return (
            f"The table “{table.name}” has {counted(len(table.rows), 'row')}: "
            f"{counted(states['found'], 'value')} with evidence, "
            f"{states['not-found']:,} not found, {states['unreadable']:,} unreadable."
            f"{unquoted if job.left_out else ''}"
        )

    def _waiting(self, job_id: int) -> list[str]:
        """Returns the paths left. Those that failed come last, so as not to hold up the rest."""
        rows = self.db.rows(
            "SELECT path FROM extraction_queue JOIN documents ON id = document "
            "WHERE job = ? ORDER BY failures, extraction_queue.rowid",
            (job_id,),
        )
        return [path for (path,) in rows]

    def _count_failure(self, job_id: int, path: str) -> None:
        sql = f"UPDATE extraction_queue SET failures = failures + 1 WHERE {_ONE_AT_PATH}"
        self.db.rows(sql, (job_id, path))

    def _is_asked_to_stop(self, job_id: int) -> bool:
        """Also true once the job, or its table, is gone."""
        return not self.db.value("SELECT NOT stop FROM extraction_jobs WHERE id = ?", (job_id,))

    def _select(self, condition: str, *bindings: object) -> list[ExtractionJob]:
        rows = self.db.rows(
            "SELECT job.id, name, fields, done, total, note, session, row_for, left_out "
            "FROM extraction_jobs job "
            f"JOIN saved_tables ON saved_tables.id = owner WHERE {condition} ORDER BY job.id",
            bindings,
        )
        jobs = []
        for job_id, table, stored, done, total, *rest in rows:
            fields = tuple(Field(**field) for field in json.loads(stored))
            running = self.locks.is_held(_lock_name(job_id))
            jobs.append(ExtractionJob(job_id, table, fields, done, total, running, *rest))
        return jobs

    def _announce_end(self, job: ExtractionJob) -> None:
        self.events.publish(Progress("extraction", job.table, 0, 0, finished=True))
        self._announce()

    def _announce(self) -> None:
        self.db.after_commit(lambda: self.events.publish(Changed("tables")))


def _lock_name(job_id: int) -> str:
    return f"extraction {job_id}"
