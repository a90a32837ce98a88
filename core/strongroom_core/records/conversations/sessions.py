"""Stored conversations. Secrets are redacted on the way in."""

import builtins
import json
import secrets
import textwrap
import time
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from strongroom_core.base.backup.copies import Copies, erase_conversations
from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.base.events import Changed, Events
from strongroom_core.base.storage.database import Database
from strongroom_core.records.audit import Audit
from strongroom_core.records.conversations.transcript import (
    Question,
    ToolResult,
    TranscriptEntry,
    TurnNotice,
    TurnResult,
    entry_adapter,
    redact_stored_entry,
    with_passages,
)
from strongroom_core.records.conversations.turns import Turn, turns_of
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.records.usage.periods import DAY

TITLE_CHARS = 80
LIVE_ENTRIES = 1000
_SELECT = "SELECT id, title, scope, updated FROM sessions"


@dataclass(frozen=True)
class Session:
    id: str
    title: str
    scope: Scope
    updated: float


@dataclass(eq=False)
class Sessions:
    db: Database
    documents: DocumentIds
    copies: Copies
    config: Config
    redactor: Redactor
    audit: Audit
    events: Events
    _begun_here: set[str] = field(default_factory=set)
    # What redaction took out stays in memory, so that the live conversation is unchanged.
    _live: OrderedDict[int, TranscriptEntry] = field(default_factory=OrderedDict, repr=False)

    def create(self, scope: Scope | None = None) -> str:
        session = secrets.token_hex(4)
        self._begun_here.add(session)
        self._change(
            "INSERT INTO sessions(id, title, scope, updated) VALUES (?, '', ?, ?)",
            (session, self._stored_scope(scope or Scope()), time.time()),
        )
        return session

    def get(self, session: str) -> Session:
        rows = self.db.rows(f"{_SELECT} WHERE id = ?", (session,))
        if not rows:
            raise NotFoundError(f"There is no conversation {session}.")
        if not self._readable(session):
            raise RefusedError("Reading stored conversations is turned off (sessions.history).")
        return self._session(*rows[0])

    def list(self, text: str = "") -> builtins.list[Session]:
        """Returns those whose title, questions and answers hold each word, newest first."""
        rows = self.db.rows(f"{_SELECT} WHERE title != '' ORDER BY updated DESC")
        found = [self._session(*row) for row in rows if self._readable(row[0])]
        for word in text.casefold().split():
            holders = self.db.rows("SELECT session FROM transcript WHERE instr(words, ?)", (word,))
            ids = {session for (session,) in holders}
            found = [each for each in found if each.id in ids or word in each.title.casefold()]
        return found

    def turns(
        self, session: str, *, live: bool = True, latest: int | None = None
    ) -> builtins.list[Turn]:
        """Returns a conversation's turns. With `live` off they are redacted, fit for export."""
        self.get(session)
        originals = self._live if live else {}
        with self.db.read() as connection:
            rows = connection.execute(
                "SELECT id, entry FROM transcript WHERE session = ? ORDER BY id", (session,)
            )
            entries = (
                originals.get(row) or entry_adapter().validate_json(text) for row, text in rows
            )
            paths = cache(lambda document: self.documents.paths([document]).get(document))

            def follow(passage: Passage) -> Passage:
                path = paths(passage.document) or passage.path
                return passage if path == passage.path else replace(passage, path=path)

            return turns_of(session, (with_passages(each, follow) for each in entries), latest)

    def append(
        self, session: str, entry: TranscriptEntry, sources: Mapping[int, Passage] | None = None
    ) -> None:
        """Stores an entry. An ending comes with the `sources` that its verdicts speak of."""
        if isinstance(entry, Question | ToolResult):
            self.redactor.learn(entry.text)
        if isinstance(entry, ToolResult):
            with self.db.write():
                entry = with_passages(entry, self.documents.anchor)
        stored = (
            entry.redacted(self.redactor, sources)
            if isinstance(entry, TurnResult)
            else entry.redacted(self.redactor)
        )
        title = _title(stored.text) if isinstance(stored, Question) else ""
        with self.db.write() as connection:
            connection.execute(
                "UPDATE sessions SET updated = ?, title = iif(title = '', ?, title) WHERE id = ?",
                (time.time(), title, session),
            )
            if not connection.changes():
                raise NotFoundError(f"Conversation {session} was deleted.")
            connection.execute(
                "INSERT INTO transcript(session, words, entry) VALUES (?, ?, ?)",
                (session, _words(stored), entry_adapter().dump_json(stored).decode()),
            )
            if stored != entry:
                self._live[connection.last_insert_rowid()] = entry
                if len(self._live) > LIVE_ENTRIES:
                    self._live.popitem(last=False)
            if isinstance(entry, Question | TurnResult | TurnNotice):
                self._announce()

    def add_outcome(self, session: str, text: str) -> None:
        """Tells a conversation what became of its proposal, if the conversation still exists."""
        with self.db.write():
            if self.db.value("SELECT 1 FROM sessions WHERE id = ?", (session,)):
                self.append(session, TurnNotice(text, "outcome"))

    def rename(self, session: str, title: str) -> None:
        self.get(session)
        if not title.strip():
            raise StrongroomError("A conversation needs a title.")
        clean = _title(self.redactor.text(title))
        self._change("UPDATE sessions SET title = ? WHERE id = ?", (clean, session))

    def set_scope(self, session: str, scope: Scope) -> None:
        self.get(session)
        self._change(
            "UPDATE sessions SET scope = ? WHERE id = ?", (self._stored_scope(scope), session)
        )

    def delete(self, session: str) -> None:
        if self.config.current.sessions.hold:
            raise RefusedError("Conversations are on hold (sessions.hold), so none can be deleted.")
        if not self.db.value("SELECT 1 FROM sessions WHERE id = ?", (session,)):
            raise NotFoundError(f"There is no conversation {session}.")
        self._erase([session], "deleted")

    def expire(self) -> None:
        """Deletes conversations older than the retention period, also from copies of app.db."""
        days = self.config.current.sessions.retention_days
        if not days or self.config.is_on_hold:
            return
        cutoff = time.time() - days * DAY
        old = self.db.rows("SELECT id FROM sessions WHERE updated < ?", (cutoff,))
        if old:
            self._erase([session for (session,) in old], "expired")
        self.copies.expire_conversations(cutoff)

    def redact_pending(self) -> None:
        """Applies today's rules to the entries that an upgrade found might need them."""
        query = (
            "SELECT id, transcript.entry FROM pending_redactions p JOIN transcript ON id = p.entry"
        )
        while batch := self.db.rows(f"{query} LIMIT 100"):
            clean = [(redact_stored_entry(stored), row) for row, stored in batch]
            with self.db.write() as connection:
                for stored, row in clean:
                    connection.execute(
                        "UPDATE transcript SET entry = ?, words = ? WHERE id = ?;"
                        "DELETE FROM pending_redactions WHERE entry = ?",
                        (stored, _stored_words(stored), row, row),
                    )
            self.db.erase_deleted()

    def rename_source(self, old: str, new: str) -> None:
        """Keeps the conversations that are limited to a source limited to it."""
        with self.db.write():
            for session, _, stored, _ in self.db.rows(_SELECT):
                scope = json.loads(stored)
                sources = [new if s.casefold() == old.casefold() else s for s in scope["sources"]]
                if sources != scope["sources"]:
                    changed = json.dumps(scope | {"sources": sources})
                    self._change("UPDATE sessions SET scope = ? WHERE id = ?", (changed, session))

    def _erase(self, sessions: builtins.list[str], why: str) -> None:
        # The copies come first: if this is interrupted, the conversation is there to delete again.
        self.copies.erase_conversations(sessions)
        with self.db.write():
            erase_conversations(self.db, sessions)
            for session in sessions:
                self.audit.record("decision", f"conversation {why}", {}, session=session)
            self._announce()
        self.events.publish(Changed("proposals"))
        self.db.erase_deleted()

    def _stored_scope(self, scope: Scope) -> str:
        documents = [self.documents.assign(path) for path in scope.paths]
        return json.dumps({"sources": scope.sources, "tags": scope.tags, "documents": documents})

    def _session(self, session: str, title: str, stored: str, updated: float) -> Session:
        limits = json.loads(stored)
        ids = limits["documents"]
        known = self.documents.paths(ids) if ids else {}
        # One that a salvage lost must not widen the scope to the whole library.
        paths = tuple(known.get(document, document) for document in ids)
        scope = Scope(tuple(limits["sources"]), tuple(limits["tags"]), paths)
        return Session(session, title, scope, updated)

    def _readable(self, session: str) -> bool:
        return self.config.current.sessions.history or session in self._begun_here

    def _change(self, sql: str, bindings: tuple[object, ...]) -> None:
        with self.db.write():
            self.db.rows(sql, bindings)
            self._announce()

    def _announce(self) -> None:
        self.db.after_commit(lambda: self.events.publish(Changed("sessions")))


def _title(text: str) -> str:
    line = " ".join(text[: TITLE_CHARS * 4].split())
    return line if len(line) <= TITLE_CHARS else textwrap.wrap(line, TITLE_CHARS)[0] + "…"


def _stored_words(stored: str) -> str:
    try:
        return _words(entry_adapter().validate_json(stored))
    except ValueError:  # A damaged entry must not stop the clean-up before every command.
        return ""


def _words(entry: TranscriptEntry) -> str:
    """What a search of conversations looks in."""
    if isinstance(entry, Question):
        return entry.text.casefold()
    return entry.answer.casefold() if isinstance(entry, TurnResult) else ""
