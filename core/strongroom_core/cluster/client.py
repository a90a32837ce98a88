"""Speaks to OpenSearch, and turns each refusal, outage and partial reply into words."""

import json
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import SiteError
from strongroom_core.base.network import Network, NetworkError
from strongroom_core.base.network.routes import host_of

Json = dict[str, Any]

PAGE_RECORDS = 2000
# OpenSearch's default for index.max_result_window.
MOST_HITS = 10_000
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_SLOW_SECONDS, _PROBE_SECONDS = 1, 10
# The server stops a little before the desk would, so that what it has found arrives.
_SERVERS_SHARE = 0.8
_REASON_CHARS = 300


def ndjson(values: Iterable[object]) -> bytes:
    text = "".join(f"{json.dumps(each, ensure_ascii=False)}\n" for each in values)
    return text.encode(errors="replace")


@contextmanager
def parsing_reply() -> Iterator[None]:
    """Raises SiteError for a reply of the wrong shape: anything may answer at the address."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise SiteError(
            "The site library's reply was not understood. Check that site.url is OpenSearch."
        ) from error


def failure(status: int, error: object) -> SiteError:
    """Words for an error of OpenSearch's, whether of a request or of one of its items."""
    while isinstance(error, dict) and (cause := error.get("caused_by") or error.get("root_cause")):
        error = cause[0] if isinstance(cause, list) else cause
    reason = (error.get("reason") or error.get("type")) if isinstance(error, dict) else error
    said = " ".join(str(reason or "it gave no reason").split())[:_REASON_CHARS].rstrip(".")
    if status == 401:
        text = (
            "The site library did not accept your login, which is entered in Settings. "
            "`strongroom key set --site` stores it too."
        )
    elif status == 403:
        text = f"The site library refused this: {said}. Ask its administrator for access."
    elif status == 429:
        text = f"The site library is too busy: {said}."
    else:
        text = f"The site library failed ({status}): {said}."
    return SiteError(text, is_transient=status in _TRANSIENT_STATUSES, status=status)


def gap_in(reply: Json) -> str:
    """What a reply with a good status lacks all the same, or ""."""
    shards = reply["_shards"]
    # A shard that no node holds is counted neither as successful nor always as failed.
    if lost := max(shards["total"] - shards["successful"], shards["failed"]):
        return (
            f"{lost} of the site library's {shards['total']} shards did not answer, "
            "so results may be missing."
        )
    if reply["timed_out"]:
        return "The site library ran out of time, so results may be missing."
    return ""


class Cluster:
    """The client for the OpenSearch at `site.url`. Blocks, and is thread-safe."""

    def __init__(self, config: Config, network: Network) -> None:
        self._config, self._network = config, network
        self._lock = threading.Lock()
        # The address that was slow to fail, why, and when it was last tried.
        self._outage: tuple[str, str, float] | None = None

    @property
    def host(self) -> str:
        return host_of(self._config.current.site.url)

    def send(self, method: str, path: str, body: object, seconds: float) -> Json:
        if not self._config.current.site.url:
            raise SiteError("There is no site library. Set site.url to its OpenSearch first.")
        try:
            reply: Json = self._network.ask_site(method, path, body, silence=seconds)
        except NetworkError as error:
            if error.reason != "status" or not error.status:
                is_transient = error.reason not in ("setup", "malformed")
                message = f"The site library is out of reach. {error}"
                raise SiteError(message, is_transient=is_transient) from error
            said: object = str(error)
            with suppress(ValueError, TypeError, KeyError):
                said = json.loads(error.body)["error"]
            raise failure(error.status, said) from error
        return reply

    def search(self, indexes: Sequence[str], bodies: Sequence[Json], seconds: float) -> list[Json]:
        """One reply for each search. It may be partial: see `gap_in`."""
        # Scores from several indexes can be compared only with the term statistics of them all.
        header = {
            "index": indexes,
            "ignore_unavailable": True,
            "search_type": "dfs_query_then_fetch",
        }
        limits = {
            "timeout": f"{round(1000 * seconds * _SERVERS_SHARE)}ms",
            "track_total_hits": False,
        }
        sent = ndjson(part for body in bodies for part in (header, limits | body))
        with parsing_reply():
            replies: list[Json] = self.send("POST", "_msearch", sent, seconds)["responses"]
            for _, reply in zip(bodies, replies, strict=True):
                if "error" in reply:
                    raise failure(reply.get("status", 500), reply["error"])
        return replies

    def search_with_breaker(self, indexes: Sequence[str], bodies: Sequence[Json]) -> list[Json]:
        """As `search`, behind a circuit breaker, so that not each keystroke waits for an outage."""
        settings = self._config.current.site
        with self._lock:
            if self._outage and self._outage[0] == settings.url:
                url, why, tried = self._outage
                if time.monotonic() - tried > _PROBE_SECONDS + settings.timeout_seconds:
                    self._outage = url, why, time.monotonic()
                    threading.Thread(target=self._probe, name="site probe", daemon=True).start()
                raise SiteError(why, is_transient=True)
        began = time.monotonic()
        try:
            return self.search(indexes, bodies, settings.timeout_seconds)
        except SiteError as error:
            if error.is_transient and not error.status and time.monotonic() - began > _SLOW_SECONDS:
                self._outage = settings.url, str(error), time.monotonic()
            raise

    def _probe(self) -> None:
        try:
            self.send("GET", "", None, self._config.current.site.timeout_seconds)
        except SiteError as error:
            # Even a refusal shows that it is back.
            if error.is_transient and not error.status:
                return
        self._outage = None


@dataclass
class Searcher:
    """Searches some indexes. A partial reply is noted in `gaps`, or without those it raises."""

    cluster: Cluster
    indexes: Sequence[str]
    gaps: list[str] | None = None
    # For a job that waits, and tries again by itself.
    seconds: float = field(default=0, kw_only=True)

    def search(self, *bodies: Json) -> list[Json]:
        if not bodies:
            return []
        if self.seconds:
            replies = self.cluster.search(self.indexes, bodies, self.seconds)
        else:
            replies = self.cluster.search_with_breaker(self.indexes, bodies)
        with parsing_reply():
            for gap in filter(None, map(gap_in, replies)):
                if self.gaps is None:
                    raise SiteError(gap, is_transient=True)
                self.gaps.append(gap)
        return replies

    def pages(self, query: Json, fields: Sequence[str]) -> Iterator[list[Json]]:
        """Every document, file or part that matches, however many, in at least one page."""
        body: Json = {"query": query, "_source": fields, "size": PAGE_RECORDS, "sort": ["key"]}
        while True:
            hits = hits_of(*self.search(body))
            yield hits
            if len(hits) < PAGE_RECORDS:
                return
            body["search_after"] = hits[-1]["sort"]


def hits_of(reply: Json) -> list[Json]:
    hits: list[Json] = reply["hits"]["hits"]
    return hits
