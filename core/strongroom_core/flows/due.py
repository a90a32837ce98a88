"""Decides whether a flow should run now."""

import time
from itertools import takewhile

from strongroom_core.errors import NotFoundError
from strongroom_core.flows import schedule
from strongroom_core.flows.journal import Journal
from strongroom_core.flows.parts import FlowParts
from strongroom_core.flows.runs import Run, Runs, Trigger
from strongroom_core.flows.selection import select_documents
from strongroom_core.flows.store import FlowStore, SavedFlow
from strongroom_core.records.periods import DAY

FIRST_RETRY_SECONDS = 5 * 60
LONGEST_RETRY_SECONDS = 4 * 60 * 60


class Due:
    def __init__(self, parts: FlowParts, store: FlowStore, runs: Runs) -> None:
        self._parts = parts
        self._store = store
        self._runs = runs
        self._looked_at: dict[int, object] = {}

    def trigger(self, saved: SavedFlow, patient: bool) -> Trigger | None:
        """However many scheduled times were missed, they make one run.

        A `patient` caller asks every few seconds, so an outage is given time to end.
        """
        if not saved.flow.schedule:
            return None
        if self._time_has_come(saved):
            return "on schedule"
        runs = self._runs.of(saved, limit=10)
        if runs and runs[0].state == "interrupted":
            return "to resume"
        if runs and runs[0].went_wrong:
            # Only a pause mends by itself. A failure waits for the flow's next occasion.
            if patient and time.time() < _retry_time(runs):
                return None
            if runs[0].state == "paused":
                return "to resume"
        return "on arrival" if self._has_arrivals(saved) else None

    def _time_has_come(self, saved: SavedFlow) -> bool:
        now = time.time()
        if not schedule.is_timed(saved.flow.schedule):
            return False
        if saved.since > now + DAY:
            # The clock was far ahead and has been put right. Do not wait for it to catch up.
            self._store.set_since(saved, now)
            return False
        return schedule.next_time(saved.flow.schedule, saved.since) <= now

    def _has_arrivals(self, saved: SavedFlow) -> bool:
        if saved.flow.schedule != schedule.ARRIVAL:
            return False
        # A tag can bring a document into a selection without the library changing.
        state = (self._parts.library.generation(), saved.flow)
        if self._looked_at.get(saved.id) == state and "tag:" not in saved.flow.select.query.lower():
            return False
        journal = Journal(self._parts.app_db, saved.id)
        try:
            if select_documents(self._parts, saved.flow, journal).arrived:
                return True
        except NotFoundError:
            # Its source is gone. One failed run says so, where silence would not.
            last = self._runs.last(saved)
            return last is None or last.state != "failed"
        self._looked_at[saved.id] = state
        return False


def _retry_time(runs: list[Run]) -> float:
    in_a_row = len(list(takewhile(lambda run: run.went_wrong, runs)))
    return runs[0].started + min(FIRST_RETRY_SECONDS << (in_a_row - 1), LONGEST_RETRY_SECONDS)
