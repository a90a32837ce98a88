"""What a tool is given: a read-only view of the program, and `propose`."""

from __future__ import annotations

import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, StrongroomError

if TYPE_CHECKING:
    from strongroom_core.base.config.settings import Settings
    from strongroom_core.base.documents.passage import Passage
    from strongroom_core.base.events import Surface
    from strongroom_core.base.paths import Paths
    from strongroom_core.library.readers.previews import Previews
    from strongroom_core.library.status import Coverage, Source, Status
    from strongroom_core.library.store.documents import StoredDocument
    from strongroom_core.models.llm.messages import Reply, Request
    from strongroom_core.records.usage.allowance import AllowanceStatement
    from strongroom_core.records.usage.ledger import UsageRow
    from strongroom_core.search.service import Search
    from strongroom_core.work.flows.definition import Flow
    from strongroom_core.work.flows.flows import FlowStatus
    from strongroom_core.work.flows.runs import FlowRun, LogLine
    from strongroom_core.work.proposals.action import Action
    from strongroom_core.work.proposals.proposal import Proposal
    from strongroom_core.work.workspace.notes import Note
    from strongroom_core.work.workspace.table import Table

CHOICES_SHOWN = 5


class Propose(Protocol):
    def __call__(
        self, action: Action, session: str, surface: Surface, /, *, is_asked_for: bool
    ) -> Proposal: ...


class LibraryView(Protocol):
    def sources(self) -> list[Source]: ...
    def status(self, look: bool = False) -> Status: ...
    def coverage(self) -> Coverage: ...
    def document(self, path: str) -> StoredDocument: ...
    def own_sources(self) -> list[Source]: ...
    def own_digest(self, path: str) -> str | None: ...
    def digest_if_known(self, path: str) -> str | None: ...
    def around(self, passage: Passage, reach: int, /) -> tuple[str, int]: ...


class FlowsView(Protocol):
    def list(self) -> Sequence[FlowStatus]: ...
    def get(self, name: str) -> FlowStatus: ...
    def find(self, name: str) -> Flow | None: ...
    def runs(self, name: str) -> Sequence[FlowRun]: ...
    def log(self, run: FlowRun) -> Sequence[LogLine]: ...


@dataclass(frozen=True)
class ReadOnlyView:
    """All that a tool may read. They are functions so that a part is built only if it is used."""

    paths: Paths
    settings: Callable[[], Settings]
    search: Callable[[], Search]
    library: Callable[[], LibraryView]
    flows: Callable[[], FlowsView]
    note: Callable[[str], Note | None]
    table: Callable[[str], Table]
    usage_since: Callable[[float], list[UsageRow]]
    allowance: Callable[[], AllowanceStatement | None]
    previews: Callable[[], Previews]


@dataclass(frozen=True)
class ToolContext:
    """One call's surroundings. `cited` is what the model saw. A slow tool calls `stop.check()`.

    `ask` puts a question to the model at the turn's expense. Outside a turn there is none.
    Unless the call `is_asked_for` by the user, its proposal says that it is not.
    """

    view: ReadOnlyView
    _propose: Propose
    surface: Surface
    session: str
    scope: Scope
    attachment: str
    cited: Mapping[int, Passage] = field(default_factory=dict)
    stop: CancelToken = field(default_factory=CancelToken)
    context_tokens: int = 0
    is_asked_for: bool = True
    ask: Callable[[Request], Awaitable[Reply]] | None = None
    _proposing: threading.Event = field(default_factory=threading.Event, init=False)

    def for_call(self, cited: Mapping[int, Passage]) -> ToolContext:
        """Returns a copy that can be stopped on its own."""
        return replace(self, cited=dict(cited), stop=CancelToken())

    @property
    def is_proposing(self) -> bool:
        """If this is false once `stop` is cancelled, the call will never make a proposal."""
        return self._proposing.is_set()

    def propose(self, action: Action) -> ToolOutput:
        """Stores a change for the user to approve. It writes to disk, so it blocks."""
        # In this order, so that a Stop which comes too late for the check sees the flag.
        self._proposing.set()
        self.stop.check()
        proposal = self._propose(action, self.session, self.surface, is_asked_for=self.is_asked_for)
        if proposal.state != "pending":
            return ToolOutput(f"Already {proposal.state}: {proposal.summary}", proposal=proposal.id)
        return ToolOutput(
            f"Proposed: {proposal.summary}\n"
            "Nothing has changed yet. Tell the user that it is waiting for their approval.",
            proposal=proposal.id,
        )

    def document(self, reference: str) -> StoredDocument:
        return self.view.library().document(self.path(reference))

    def scope_of(self, references: Sequence[str]) -> Scope:
        """Returns the scope that holds just these documents, or with none the call's own."""
        paths = tuple(self.path(reference) for reference in references if reference)
        return Scope(paths=paths) if paths else self.scope

    def path(self, reference: str) -> str:
        """Returns the document in scope that is meant by a passage number, path, name or title.

        Only the library is consulted, so no reference can reach any other file.
        """
        number = reference.strip("[] ")
        if number.isdecimal() and len(number) < 9 and int(number) in self.cited:
            if self.cited[int(number)].is_calculation:
                raise StrongroomError(f"[{number}] is a result, not a document. Give a name.")
            reference = self.cited[int(number)].path
        if self.scope == Scope() and self.view.library().own_digest(reference):
            return reference
        paths = self.view.search().paths_named(reference, self.scope)
        if not paths:
            raise NotFoundError(
                f'No document here is called "{reference}". '
                "Give a passage number or a file name from an earlier result."
            )
        if len(paths) > 1:
            choices = "\n".join(paths[:CHOICES_SHOWN])
            raise StrongroomError(
                f'{len(paths)} documents fit "{reference}". Give a full path, such as:\n{choices}'
            )
        return paths[0]
