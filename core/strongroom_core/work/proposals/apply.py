"""Stores what the agent wants to change, and applies it once when a person says so."""

import asyncio
import builtins
import hashlib
import json
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.base.events import Changed, Events, Surface
from strongroom_core.base.storage.database import Database
from strongroom_core.records.audit import Audit
from strongroom_core.records.conversations.sessions import Sessions
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.records.usage.periods import DAY
from strongroom_core.work.jobs.permissions import Permissions
from strongroom_core.work.proposals.action import Action, Stores, action_from
from strongroom_core.work.proposals.proposal import STATE_SENTENCES, Proposal, ProposalState

SELECT = (
    "SELECT id, kind, summary, preview, is_diff, state, session, created, undoable FROM proposals"
)


@dataclass
class Proposals:
    """Every decision is one write transaction, so two clicks or two processes apply it once."""

    db: Database
    events: Events
    config: Config
    permissions: Permissions
    redactor: Redactor
    audit: Audit
    sessions: Sessions
    stores: Callable[[], Stores]

    def propose(
        self, action: Action, session: str, surface: Surface, *, is_asked_for: bool = True
    ) -> Proposal:
        """Stores a pending proposal. Asking again for the same change gives the same one."""
        stores, stop = self.stores(), action.stop
        action = action.redacted(self.redactor.text)
        # The fingerprint comes first, so that an edit made during the preview makes it stale.
        fingerprint = _digest(action.target(stores))
        action = action.checked(stores, stop).anchored(DocumentIds(self.db))
        stop.check()
        preview = action.preview(stores)
        kind, stored = action.kind, action.model_dump_json()
        key = _digest([kind, stored, fingerprint, session])
        summary, text = (self.redactor.text(shown) for shown in (preview.summary, preview.text))
        if not is_asked_for:
            summary = f"{summary} (you did not ask for this)"
        with self.db.write() as connection:
            self._expire()
            connection.execute(
                "INSERT OR IGNORE INTO proposals(state, id, key, kind, session, created, "
                "undoable, fingerprint, summary, is_diff, preview, action) "
                "VALUES ('pending', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(secrets.token_hex(4), key, kind, session, time.time()),
                    *(action.undoable != "never", fingerprint, summary, preview.is_diff),
                    *(text, stored),
                ),
            )
            is_new = connection.changes()
            [proposal] = self._select("WHERE key = ? AND state = 'pending'", key)
            if is_new:
                self._record(proposal, "proposed", surface)
        return proposal

    def list(self, state: ProposalState | None = None) -> builtins.list[Proposal]:
        """Returns the proposals, newest first."""
        self._expire()
        return self._select("WHERE state = coalesce(?, state) ORDER BY created DESC", state)

    def get(self, proposal_id: str) -> Proposal:
        self._expire()
        found = self._select("WHERE id = ?", proposal_id.strip().lower())
        if not found:
            raise NotFoundError(f"There is no proposal {proposal_id}.")
        return found[0]

    def action(self, proposal_id: str) -> Action:
        proposal = self.get(proposal_id)
        return action_from(proposal.kind, self._stored(proposal.id, "action"))

    def approve(self, proposal_id: str, surface: Surface) -> Proposal:
        """Applies the proposal, unless that is already done. Await `follow_up` afterwards."""
        action = self.action(proposal_id)
        with self.db.write():
            proposal = self.get(proposal_id)
            if proposal.state == "pending":
                self.permissions.require(action.tool, surface)
                proposal = self._apply_unless_stale(proposal, action, surface)
        return _required(proposal, "applied", "approve")

    async def follow_up(self, proposal_id: str, surface: Surface = "window") -> str:
        """Does the slow part of an applied proposal, if it has one. Returns what to say."""
        proposal = await asyncio.to_thread(self.get, proposal_id)
        action = await asyncio.to_thread(self.action, proposal_id)
        before = await asyncio.to_thread(self._claim_follow_up, proposal.id, action.resumable)
        if before is None:
            return ""
        stores = await asyncio.to_thread(self.stores)
        return await action.follow_up(stores, json.loads(before), surface, proposal.session)

    def reject(self, proposal_id: str, surface: Surface) -> Proposal:
        with self.db.write():
            proposal = self.get(proposal_id)
            if proposal.state == "pending":
                proposal = self._decide(proposal, "rejected", surface)
        return _required(proposal, "rejected", "reject")

    def undo(self, proposal_id: str, surface: Surface) -> Proposal:
        """Puts back what was there before. Refuses rather than destroy a later edit."""
        action = self.action(proposal_id)
        with self.db.write():
            proposal = self.get(proposal_id)
            if proposal.state == "applied":
                if not proposal.undoable:
                    raise RefusedError(f"{proposal.summary}: this cannot be undone.")
                if action.undoable == "unchanged" and self._has_changed(proposal, action):
                    raise RefusedError(
                        f"{proposal.summary}: this was changed again afterwards, and undoing it "
                        "would lose that change. Nothing was undone."
                    )
                action.undo(self.stores(), json.loads(self._stored(proposal.id, "before")))
                proposal = self._decide(proposal, "undone", surface)
        return _required(proposal, "undone", "undo")

    def _apply_unless_stale(self, proposal: Proposal, action: Action, surface: Surface) -> Proposal:
        if self._has_changed(proposal, action):
            return self._decide(proposal, "stale", surface)
        # Recorded first: if the change is to another file, nothing that can fail follows it.
        proposal = self._decide(proposal, "applied", surface)
        before = action.apply(self.stores())
        self.db.rows(
            "UPDATE proposals SET before = ?, fingerprint = ? WHERE id = ?",
            (json.dumps(before), _digest(action.target(self.stores())), proposal.id),
        )
        return proposal

    def _has_changed(self, proposal: Proposal, action: Action) -> bool:
        return _digest(action.target(self.stores())) != self._stored(proposal.id, "fingerprint")

    def _claim_follow_up(self, proposal_id: str, resumable: bool) -> str | None:
        before: str | None = self.db.value(
            "UPDATE proposals SET followed = 1 "
            "WHERE id = ? AND state = 'applied' AND (? OR NOT followed) RETURNING before",
            (proposal_id, resumable),
        )
        return before

    def _expire(self) -> None:
        cutoff = time.time() - self.config.current.work.proposal_days * DAY
        overdue = "WHERE state = 'pending' AND created < ?"
        if self._select(overdue, cutoff):
            with self.db.write():
                for proposal in self._select(overdue, cutoff):
                    self._decide(proposal, "expired", "")

    def _decide(self, proposal: Proposal, state: ProposalState, surface: str) -> Proposal:
        self.db.rows("UPDATE proposals SET state = ? WHERE id = ?", (state, proposal.id))
        self._record(proposal, state, surface)
        outcome = f"{proposal.summary}. {STATE_SENTENCES[state]}"
        self.sessions.add_outcome(proposal.session, outcome)
        return replace(proposal, state=state)

    def _record(self, proposal: Proposal, event: str, surface: str) -> None:
        detail = {"proposal": proposal.id, "summary": proposal.summary}
        self.audit.record(
            "decision", f"proposal {event}", detail, surface=surface, session=proposal.session
        )
        self.db.after_commit(lambda: self.events.publish(Changed("proposals")))

    def _select(self, clause: str, binding: object) -> builtins.list[Proposal]:
        return [
            Proposal(id_, kind, summary, text, bool(diff), state, session, created, bool(undoable))
            for id_, kind, summary, text, diff, state, session, created, undoable in self.db.rows(
                f"{SELECT} {clause}", (binding,)
            )
        ]

    def _stored(self, proposal_id: str, column: str) -> str:
        stored: str = self.db.value(f"SELECT {column} FROM proposals WHERE id = ?", (proposal_id,))
        return stored


def _required(proposal: Proposal, state: ProposalState, verb: str) -> Proposal:
    if proposal.state != state:
        raise StrongroomError(
            f"Cannot {verb} proposal {proposal.id}, which is {proposal.state}. "
            + STATE_SENTENCES[proposal.state]
        )
    return proposal


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
