"""Keeps each run of a flow, with its counts and its log."""

import time
from dataclasses import dataclass
from typing import Literal, NamedTuple

from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Changed, Events
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.locks import Locks
from strongroom_core.base.text.wording import counted
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.flows.schedule import is_in_future
from strongroom_core.work.flows.store import SavedFlow

FlowRunState = Literal["running", "done", "capped", "stopped", "paused", "failed", "interrupted"]
Trigger = Literal["by hand", "on schedule", "on arrival", "to resume"]
DocumentOutcome = Literal["written", "kept", "rejected", "failed"]

RUNS_KEPT = 200
QUIET_RUNS_KEPT = 20
_COLUMNS = "id, trigger, started, state, reason, total, written, kept, rejected, failed, tokens"


@dataclass(frozen=True)
class FlowRun:
    """One run. `total` documents were waiting, and `reason` says why it did not do more."""

    id: int
    trigger: Trigger
    started: float
    state: FlowRunState
    reason: str
    total: int
    written: int
    kept: int
    rejected: int
    failed: int
    tokens: int

    @property
    def handled(self) -> int:
        return self.written + self.kept + self.rejected + self.failed

    @property
    def went_wrong(self) -> bool:
        return self.state in ("failed", "paused", "interrupted")

    @property
    def counts(self) -> str:
        parts = {
            "written": self.written,
            "already listed": self.kept,
            "left out by the gate": self.rejected,
            "failed": self.failed,
            "waiting": self.total - self.handled,
        }
        listed = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
        if listed:
            return f"{counted(self.total, 'document')}: {listed}"
        return {"done": "Nothing new", "running": "Looking for new documents"}.get(
            self.state, "No document was handled"
        )

    @property
    def sentence(self) -> str:
        return f"{self.state.capitalize()}. {self.counts}. {self.reason}".strip()


class LogLine(NamedTuple):
    time: float
    path: str
    text: str
    problem: bool

    @property
    def in_full(self) -> str:
        return f"{self.path}: {self.text}" if self.path else self.text


class Runs:
    def __init__(self, db: Database, locks: Locks, events: Events, redactor: Redactor) -> None:
        self._db = db
        self._locks = locks
        self._events = events
        self._redactor = redactor

    def of(self, saved: SavedFlow, limit: int = RUNS_KEPT) -> list[FlowRun]:
        """Returns the flow's runs, newest first."""
        running = self._select("WHERE flow = ? AND state = 'running'", saved.id)
        if running and not self._locks.is_held(saved.lock):
            self._interrupt(running)
        return self._select("WHERE flow = ? ORDER BY id DESC LIMIT ?", saved.id, limit)

    def last(self, saved: SavedFlow) -> FlowRun | None:
        return next(iter(self.of(saved, 1)), None)

    def scheduled_until(self, saved: SavedFlow) -> float:
        """Returns the flow's `since` or, if the clock was put back past that, its last run."""
        if not is_in_future(saved.since):
            return saved.since
        now = time.time()
        return max((run.started for run in self.of(saved) if run.started <= now), default=now)

    def get(self, run_id: int) -> FlowRun:
        found = self._select("WHERE id = ?", run_id)
        if not found:
            raise NotFoundError(f"There is no run {run_id}.")
        return found[0]

    def log(self, run_id: int) -> list[LogLine]:
        rows = self._db.rows(
            "SELECT time, path, text, problem FROM flow_log WHERE run = ? ORDER BY id", (run_id,)
        )
        return [LogLine(moment, path, text, bool(problem)) for moment, path, text, problem in rows]

    def close_abandoned(self, saved: SavedFlow) -> None:
        """Marks unfinished runs as interrupted. The caller holds the flow's lock."""
        self._interrupt(self._select("WHERE flow = ? AND state = 'running'", saved.id))

    def start(self, saved: SavedFlow, trigger: Trigger, unseen: bool) -> int:
        with self._db.write():
            self._prune(saved)
            run_id: int = self._db.value(
                "INSERT INTO flow_runs(flow, trigger, started, unseen) VALUES (?, ?, ?, ?) "
                "RETURNING id",
                (saved.id, trigger, time.time(), unseen),
            )
            self.note(run_id, f"Started {trigger}.")
            self._announce()
        return run_id

    def note(self, run_id: int, text: str, path: str = "", problem: bool = False) -> None:
        self._db.rows(
            "INSERT INTO flow_log(run, time, path, text, problem) VALUES (?, ?, ?, ?, ?)",
            (run_id, time.time(), path, self._redactor.text(text), problem),
        )

    def add(
        self, run_id: int, count: DocumentOutcome | Literal["total", "tokens"], more: int = 1
    ) -> None:
        self._db.rows(f"UPDATE flow_runs SET {count} = {count} + ? WHERE id = ?", (more, run_id))

    def end(self, run_id: int, state: FlowRunState, reason: str) -> FlowRun:
        with self._db.write() as connection:
            connection.execute(
                "UPDATE flow_runs SET state = ?, reason = ? WHERE id = ? AND state = 'running'",
                (state, self._redactor.text(reason), run_id),
            )
            is_news = connection.changes()
            run = self.get(run_id)
            if is_news:
                self.note(run_id, run.sentence, problem=run.went_wrong)
                self._announce()
        return run

    def ask_to_stop(self, run_id: int) -> None:
        self._db.rows("UPDATE flow_runs SET stop_asked = 1 WHERE id = ?", (run_id,))

    def is_asked_to_stop(self, run_id: int) -> bool:
        return bool(self._db.value("SELECT stop_asked FROM flow_runs WHERE id = ?", (run_id,)))

    def take_unseen(self, saved: SavedFlow) -> list[FlowRun]:
        """Returns the runs that ended with no window to tell, each given once. Oldest first."""
        runs = self._select("WHERE flow = ? AND unseen AND state != 'running'", saved.id)
        for run in runs:
            self._db.rows("UPDATE flow_runs SET unseen = 0 WHERE id = ?", (run.id,))
        return runs

    def _interrupt(self, runs: list[FlowRun]) -> None:
        for run in runs:
            reason = "Strongroom was closed or killed during it. The next run carries on."
            self.end(run.id, "interrupted", reason)

    def _prune(self, saved: SavedFlow) -> None:
        """Deletes old runs. Empty ones go first, so that they never crowd out a failure."""
        for which, kept in (("state = 'done' AND NOT total", QUIET_RUNS_KEPT), ("1", RUNS_KEPT)):
            self._db.rows(
                "DELETE FROM flow_runs WHERE id IN (SELECT id FROM flow_runs "
                f"WHERE flow = ? AND {which} ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (saved.id, kept - 1),
            )

    def _select(self, clause: str, *bindings: object) -> list[FlowRun]:
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM flow_runs {clause}", bindings)
        return [FlowRun(*row) for row in rows]

    def _announce(self) -> None:
        self._db.after_commit(lambda: self._events.publish(Changed("flows")))
