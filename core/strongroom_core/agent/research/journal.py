"""Keeps each piece of research: its plan, and every call that it has paid for.

Both are erased with their conversation. The methods block.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter

from strongroom_core.agent.research.catalogue import Catalogue
from strongroom_core.agent.research.estimate import describe_budget
from strongroom_core.agent.research.plan import Part, Plan, PlanState, tidy_parts
from strongroom_core.agent.research.replies import Statement
from strongroom_core.agent.research.sizes import Sizes
from strongroom_core.agent.services import Services
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Span
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.events import Changed, Surface

NO_DOCUMENTS = "There is no document to research. Add some, or choose others."
_SELECT = "SELECT id, session, state, definition FROM research"


@dataclass(frozen=True)
class Outcome:
    """What one call gave, or the `problem` that it had.

    A specialist read the passages at `spans`, and may ask for a further `search`. A second opinion
    gives `claims`. It `is_cut` if the model had more to say than was kept.
    """

    statements: tuple[Statement, ...] = ()
    spans: tuple[Span, ...] = ()
    search: str = ""
    claims: tuple[Claim, ...] = ()
    problem: str = ""
    is_cut: bool = False


class ReadingCoverage(NamedTuple):
    """The paths in scope that the model read from, that it did not, and that have no text."""

    read: list[str]
    unread: list[str]
    unreadable: list[str]

    @property
    def searched(self) -> int:
        return len(self.read) + len(self.unread)

    def as_json(self) -> dict[str, int]:
        """Counts them. Here `unread` takes in the unreadable too."""
        return {
            "searched": self.searched,
            "read": len(self.read),
            "unread": len(self.unread) + len(self.unreadable),
            "unreadable": len(self.unreadable),
        }


@dataclass(frozen=True)
class ResearchJournal:
    _services: Services

    def create(
        self, session: str, question: str, parts: Iterable[Part], context_tokens: int
    ) -> Plan:
        self._services.redactor.learn(question)
        question = self._services.redactor.text(question)
        plan = self._completed(
            Plan(secrets.token_hex(4), session, question, (), context_tokens), parts
        )
        with self._services.db.write() as connection:
            self._services.sessions.get(session)
            connection.execute(
                "INSERT INTO research(id, session, created, state, definition) VALUES (?,?,?,?,?)",
                (plan.id, session, time.time(), plan.state, self._definition(plan)),
            )
        return plan

    def revise(self, plan_id: str, parts: Iterable[Part]) -> Plan:
        """Replaces a plan's parts. What was read for an unchanged part is not paid for again."""
        old = self.get(plan_id)
        plan = self._completed(old, parts)
        if plan != old:
            plan = replace(plan, state="started" if old.state == "done" else old.state)
            with self._services.db.write():
                self._update(plan.id, "definition", self._definition(plan))
                self._update(plan.id, "state", plan.state)
        return plan

    def get(self, plan_id: str) -> Plan:
        rows = self._services.db.rows(f"{_SELECT} WHERE id = ?", (plan_id.strip().lower(),))
        if not rows:
            raise NotFoundError(f"There is no research {plan_id}.")
        self._services.sessions.get(rows[0][1])  # It is readable only where its conversation is.
        return self._plan(*rows[0])

    def unfinished(self) -> list[Plan]:
        """Returns the plans that have no report yet, newest first."""
        if not self._services.config.current.sessions.history:
            return []
        rows = self._services.db.rows(f"{_SELECT} WHERE state != 'done' ORDER BY created DESC")
        return [self._plan(*row) for row in rows]

    def begin(self, plan: Plan) -> None:
        """Marks a run's start. After a report, another run tries the calls that failed again."""
        with self._services.db.write():
            if plan.state == "done":
                self.forget_failures(plan)
            self._update(plan.id, "state", "started")

    def forget_failures(self, plan: Plan) -> None:
        with self._services.db.write() as connection:
            connection.execute(
                "DELETE FROM research_calls WHERE research = ? AND entry ->> 'problem' != ''",
                (plan.id,),
            )

    def finish(self, plan: Plan) -> None:
        self._update(plan.id, "state", "done")

    def outcome(self, plan: Plan, key: str) -> Outcome | None:
        query = "SELECT entry FROM research_calls WHERE research = ? AND key = ?"
        stored = self._services.db.value(query, (plan.id, key))
        return _adapter().validate_json(stored) if stored else None

    def keep(self, plan: Plan, key: str, outcome: Outcome) -> None:
        redact = self._services.redactor.text
        clean = Outcome(
            tuple(replace(each, text=redact(each.text)) for each in outcome.statements),
            outcome.spans,
            redact(outcome.search),
            tuple(claim.redacted(redact) for claim in outcome.claims),
            redact(outcome.problem),
            outcome.is_cut,
        )
        with self._services.db.write() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO research_calls SELECT id, ?, ? FROM research WHERE id = ?",
                (key, _adapter().dump_json(clean).decode(), plan.id),
            )

    def reading_key(self, part: Part, path: str, search: str = "") -> str:
        """Names a specialist's call. It follows a document that moves, but not one that changes."""
        digest = self._services.library().digest(path)
        return call_key("read", part.question, part.keywords, digest or path, search)

    def readings(self, plan: Plan) -> dict[tuple[Part, str], Outcome | None]:
        """Each part's first reading of each of its documents, or None where it is still to do."""
        pairs = ((part, path) for part in plan.parts for path in part.paths)
        return {pair: self.outcome(plan, self.reading_key(*pair)) for pair in pairs}

    def coverage(self, plan: Plan) -> ReadingCoverage:
        search, scope = self._services.search(), self._scope(plan)
        done = {path for (_, path), each in self.readings(plan).items() if each and each.spans}
        coverage = ReadingCoverage([], [], search.unread("", scope))
        for row in search.documents("", scope):
            is_read = not done.isdisjoint([row.path, *row.copies])
            (coverage.read if is_read else coverage.unread).append(row.path)
        return coverage

    def budget(self, plan: Plan, surface: Surface) -> str:
        """Words what the rest of the plan may cost."""
        left = sum(outcome is None for outcome in self.readings(plan).values())
        return describe_budget(plan, left, self._services, surface)

    def _completed(self, plan: Plan, parts: Iterable[Part]) -> Plan:
        """Returns the plan with these parts, each with the paths of its documents."""
        search, scope, redact = (
            self._services.search(),
            self._scope(plan),
            self._services.redactor.text,
        )
        catalogue, known = Catalogue(search, scope), set(plan.paths)
        if not (len(catalogue) or known):
            raise StrongroomError(NO_DOCUMENTS)

        def path_of(name: str) -> str:
            paths = (
                [name] if name in catalogue or name in known else search.paths_named(name, scope)
            )
            if not paths:
                raise NotFoundError(f'No document here is called "{name}".')
            if len(paths) > 1:
                raise StrongroomError(f'{len(paths)} documents fit "{name}". Give a full path.')
            return paths[0]

        tidy = tidy_parts(parts)
        for part in tidy:
            self._services.redactor.learn(f"{part.question}\n{part.keywords}")
        most = Sizes(plan.context_tokens).documents(len(tidy))
        whole = (
            Part(
                redact(part.question),
                redact(part.keywords),
                tuple(
                    map(path_of, part.paths)
                    if part.paths
                    else catalogue.choose(part, plan.question, most)
                ),
            )
            for part in tidy
        )
        return replace(plan, parts=tuple(tidy_parts(whole)))

    def _scope(self, plan: Plan) -> Scope:
        return self._services.sessions.get(plan.session).scope

    def _definition(self, plan: Plan) -> str:
        ids = {path: self._services.documents.assign(path) for path in plan.paths}
        parts = [
            {"question": p.question, "keywords": p.keywords, "documents": [ids[x] for x in p.paths]}
            for p in plan.parts
        ]
        return json.dumps(
            {"question": plan.question, "context_tokens": plan.context_tokens, "parts": parts}
        )

    def _plan(self, plan_id: str, session: str, state: PlanState, definition: str) -> Plan:
        stored = json.loads(definition)
        paths = self._services.documents.paths(d for p in stored["parts"] for d in p["documents"])
        parts = tuple(
            Part(p["question"], p["keywords"], tuple(paths.get(d, d) for d in p["documents"]))
            for p in stored["parts"]
        )
        return Plan(plan_id, session, stored["question"], parts, stored["context_tokens"], state)

    def _update(self, plan_id: str, column: str, value: str) -> None:
        db = self._services.db
        with db.write() as connection:
            connection.execute(f"UPDATE research SET {column} = ? WHERE id = ?", (value, plan_id))
            db.after_commit(lambda: self._services.events.publish(Changed("sessions")))


def call_key(*inputs: str) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]


@cache
def _adapter() -> TypeAdapter[Outcome]:
    return TypeAdapter(Outcome)
