"""Stores flows, and each one's journal of what it has done, so that nothing is paid for twice."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field

from strongroom_core.base.documents.ids import IDS_AT_PATH, DocumentIds
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Changed, Events
from strongroom_core.base.storage.database import Database
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.flows.definition import BadFlowError, Flow
from strongroom_core.work.workspace.names import name_key

_OF_PATH = f"flow = ? AND document IN {IDS_AT_PATH}"


class NameTakenError(BadFlowError):
    """Another flow has this name."""


@dataclass(frozen=True)
class SavedFlow:
    """A stored flow. It last ran, or was scheduled, at `since`, so no earlier time is due."""

    id: int
    flow: Flow
    since: float

    @property
    def lock(self) -> str:
        return f"flow {self.id}"


class FlowStore:
    def __init__(self, db: Database, events: Events) -> None:
        self._db = db
        self._events = events

    def all(self) -> list[SavedFlow]:
        return self._select("ORDER BY key")

    def find(self, name: str) -> SavedFlow | None:
        return next(iter(self._select("WHERE key = ?", name_key(name))), None)

    def get(self, name: str) -> SavedFlow:
        saved = self.find(name)
        if saved is None:
            names = ", ".join(other.flow.name for other in self.all()[:20]) or "none yet"
            raise NotFoundError(f"There is no flow “{name}”. Flows: {names}.")
        return saved

    def check(self, flow: Flow, replaces: str = "") -> None:
        """Refuses a name or a target that is taken: two flows would overwrite each other."""
        for other in (saved.flow for saved in self.all()):
            if name_key(other.name) == name_key(replaces):
                continue
            if name_key(other.name) == name_key(flow.name):
                raise NameTakenError(f"name: there is already a flow “{other.name}”.")
            if name_key(other.target) == name_key(flow.target):
                raise BadFlowError(
                    f"{'table' if flow.table else 'note'}: the flow “{other.name}” already writes "
                    f"to {other.target}. Change that flow, or choose another name."
                )

    def save(self, flow: Flow, replaces: str = "") -> None:
        with self._db.write() as connection:
            old = self.get(replaces) if replaces else None
            self.check(flow, replaces)
            since = old.since if old and old.flow.schedule == flow.schedule else time.time()
            connection.execute(
                "INSERT INTO flows(id, key, definition, since) VALUES (?, ?, ?, ?) "
                "ON CONFLICT(id) DO UPDATE "
                "SET key = excluded.key, definition = excluded.definition, since = excluded.since",
                (old.id if old else None, name_key(flow.name), json.dumps(flow.as_data()), since),
            )
            self._announce()

    def delete(self, saved: SavedFlow) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM flows WHERE id = ?", (saved.id,))
            self._announce()

    def set_since(self, saved: SavedFlow, moment: float) -> None:
        self._db.rows("UPDATE flows SET since = ? WHERE id = ?", (moment, saved.id))

    def _select(self, clause: str, *bindings: object) -> list[SavedFlow]:
        rows = self._db.rows(f"SELECT id, definition, since FROM flows {clause}", bindings)
        return [SavedFlow(id_, Flow.model_validate_json(text), since) for id_, text, since in rows]

    def _announce(self) -> None:
        self._db.after_commit(lambda: self._events.publish(Changed("flows")))


@dataclass
class JournalEntry:
    """What a flow has done with one version of one document. It holds none of its text."""

    path: str
    digest: str
    # The question that was answered, and whether the answer let the document through.
    gate: str = ""
    passed: bool = False
    # Fingerprints of the fields that were taken, and whether this version was written at all.
    taken: list[str] = field(default_factory=list)
    written: bool = False
    # Whether this or an earlier version stands in the table or note.
    listed: bool = False
    too_old: bool = False
    partly_read: bool = False
    failures: int = 0
    # The document's id, which it has once the entry is stored.
    document: str = ""

    def needs_gate(self, flow: Flow) -> bool:
        # A digest records what was new at the time, so a changed flow never goes back over it.
        settled = bool(flow.note) and self.written
        return bool(flow.gate) and self.gate != fingerprint(flow.gate) and not settled

    def fields_needed(self, flow: Flow) -> list[Field]:
        needed = [one for one in flow.wanted if _asked(flow, one) not in self.taken]
        # Many rows are found anew, so one of their fields cannot be taken without the others.
        return list(flow.wanted) if needed and flow.row_for else needed

    def is_waiting(self, flow: Flow) -> bool:
        if self.too_old or (flow.note and self.written):
            return False
        if self.needs_gate(flow):
            return True
        through = self.passed or not flow.gate
        return through and (not self.written or bool(self.fields_needed(flow)))

    def record_verdict(self, flow: Flow, passed: bool) -> None:
        self.gate, self.passed = fingerprint(flow.gate), passed

    def record_written(self, flow: Flow) -> None:
        self.taken = [_asked(flow, one) for one in flow.wanted]
        self.written = self.listed = True
        self.failures = 0

    def forget_written(self) -> None:
        self.taken, self.written, self.listed = [], False, False


class FlowJournal:
    def __init__(self, db: Database, flow_id: int) -> None:
        self._db = db
        self._flow = flow_id
        self._documents = DocumentIds(db)

    def entries(self) -> dict[str, JournalEntry]:
        """Returns the entries by their documents' present paths. The later arrival at one wins."""
        rows = self._db.rows(
            "SELECT path, id, entry FROM flow_documents JOIN documents ON id = document "
            "WHERE flow = ? ORDER BY arrived",
            (self._flow,),
        )
        return {path: JournalEntry(path, document=id_, **json.loads(e)) for path, id_, e in rows}

    def is_empty(self) -> bool:
        return not self._db.value(
            "SELECT 1 FROM flow_documents WHERE flow = ? LIMIT 1", (self._flow,)
        )

    def put(self, entry: JournalEntry) -> None:
        stored = {k: value for k, value in asdict(entry).items() if k not in ("path", "document")}
        with self._db.write() as connection:
            entry.document = entry.document or self._documents.assign(entry.path, entry.digest)
            connection.execute(
                f"DELETE FROM flow_documents WHERE {_OF_PATH}", (self._flow, entry.path)
            )
            connection.execute(
                "REPLACE INTO flow_documents(flow, document, entry) VALUES (?, ?, ?)",
                (self._flow, entry.document, json.dumps(stored)),
            )

    def follow(self, entry: JournalEntry) -> None:
        """Gives a stored entry the path that its document has now."""
        entry.path = self._documents.paths([entry.document])[entry.document]

    def fact(self, name: str) -> object:
        """Returns something about the flow as it was at its last run."""
        sql = "SELECT value FROM flow_facts WHERE flow = ? AND name = ?"
        return self._db.value(sql, (self._flow, name))

    def set_fact(self, name: str, value: str | int) -> bool:
        """Stores a fact, and returns whether it changed."""
        earlier = self.fact(name)
        sql = "INSERT OR REPLACE INTO flow_facts(flow, name, value) VALUES (?, ?, ?)"
        self._db.rows(sql, (self._flow, name, value))
        return earlier != value

    def replies(self, path: str) -> dict[str, str]:
        """Returns the cached replies for an unwritten summary, by their request's fingerprint."""
        sql = f"SELECT request, reply FROM flow_replies WHERE {_OF_PATH}"
        return dict(self._db.rows(sql, (self._flow, path)))

    def keep_reply(self, path: str, request: str, reply: str) -> None:
        sql = "REPLACE INTO flow_replies(flow, document, request, reply) VALUES (?, ?, ?, ?)"
        self._db.rows(sql, (self._flow, self._documents.assign(path), request, reply))

    def forget_replies(self, path: str) -> None:
        self._db.rows(f"DELETE FROM flow_replies WHERE {_OF_PATH}", (self._flow, path))

    def keep_finding(self, finding: str) -> None:
        """Holds a digest's entry until the run ends, or until the next one if this is killed."""
        self._db.rows(
            "INSERT INTO flow_findings(flow, finding) VALUES (?, ?)", (self._flow, finding)
        )

    def take_findings(self) -> list[str]:
        sql = "DELETE FROM flow_findings WHERE flow = ? RETURNING id, finding"
        return [finding for _, finding in sorted(self._db.rows(sql, (self._flow,)))]


def _asked(flow: Flow, field: Field) -> str:
    return fingerprint(field.key + flow.row_for)


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
