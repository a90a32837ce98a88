"""Writes to an index in batches, checks each item of the reply, and retries transient failures."""

import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from strongroom_core.base.errors import SiteError
from strongroom_core.cluster.client import Cluster, Json, failure, ndjson, parsing_reply
from strongroom_core.cluster.records import Record

T = TypeVar("T")

BATCH_BYTES = 4_000_000
REQUEST_SECONDS = 180
# The waits double, and add up to about five minutes: time for a node to start again.
FIRST_WAIT, _LONGEST_WAIT, TRIES = 0.5, 30, 16


def with_retries(attempt: Callable[[], T]) -> T:
    """Calls `attempt`, and again with exponential backoff while its failure is transient."""
    for tried in range(TRIES - 1):
        try:
            return attempt()
        except SiteError as error:
            if not error.is_transient:
                raise
        # Jitter, so that publishers which were refused together do not return together.
        time.sleep(min(FIRST_WAIT * 2**tried, _LONGEST_WAIT) * random.uniform(0.7, 1.3))
    return attempt()


class BulkWriter:
    """Buffers writes for `_bulk`. Each has its own id, so one that is sent twice does no harm."""

    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index
        self._first: list[bytes] = []
        self._last: list[bytes] = []
        self._bytes = 0

    def put(self, record: Record, *, after_the_rest: bool = False) -> None:
        """Queues a record. `after_the_rest` holds it back until all before it is accepted."""
        action = {"index": {"_id": record.id, "routing": record.key}}
        self._add(self._last if after_the_rest else self._first, action, record.fields)

    def delete(self, id_: str, key: str) -> None:
        self._add(self._first, {"delete": {"_id": id_, "routing": key}})

    def flush(self) -> None:
        for items in (self._first, self._last):
            while items:
                with_retries(partial(self._send, items))
        self._bytes = 0

    def _add(self, items: list[bytes], *values: Json) -> None:
        items.append(ndjson(values))
        self._bytes += len(items[-1])
        if self._bytes > BATCH_BYTES:
            self.flush()

    def _send(self, items: list[bytes]) -> None:
        """Sends the items once, and leaves in the list those that were not accepted."""
        path = f"{self._index}/_bulk?filter_path=items.*.status,items.*.error"
        with parsing_reply():
            replies = self._cluster.send("POST", path, b"".join(items), REQUEST_SECONDS)["items"]
            results: Sequence[Json] = [result for each in replies for result in each.values()]
            failed = [pair for pair in zip(items, results, strict=True) if "error" in pair[1]]
            errors = [failure(result["status"], result["error"]) for _, result in failed]
        is_progress = len(failed) < len(items)
        items[:] = [item for item, _ in failed]
        if lasting := [error for error in errors if not error.is_transient]:
            raise lasting[0]
        if errors and not is_progress:
            raise errors[0]
        if errors:
            time.sleep(FIRST_WAIT)
