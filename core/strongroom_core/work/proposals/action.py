"""The base class of the changes that can be proposed. Each kind is a subclass in `actions`."""

from __future__ import annotations

import difflib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.discovery import modules_in
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.events import Surface

if TYPE_CHECKING:
    from strongroom_core.base.config.config import Config
    from strongroom_core.library.library import Library
    from strongroom_core.records.conversations.sessions import Sessions
    from strongroom_core.work.extraction.estimate import CostEstimator
    from strongroom_core.work.extraction.extraction import Extraction
    from strongroom_core.work.flows.flows import Flows
    from strongroom_core.work.workspace.workspace import Workspace


@dataclass(frozen=True)
class Stores:
    """What actions can change, and the estimator for previews. The two callables load slowly."""

    config: Config
    sessions: Sessions
    workspace: Workspace
    extraction: Extraction
    flows: Flows
    library: Callable[[], Library]
    estimator: Callable[[], CostEstimator]


class Preview(NamedTuple):
    """A one-line summary and plain text. In a diff, lines begin with "+ ", "- " or two spaces."""

    summary: str
    text: str
    is_diff: bool = False


class Action(BaseModel):
    """A change, as data. Its fields are stored with the proposal.

    `apply` and `undo` run inside one transaction of app.db, together with the proposal's new
    state. A change to any other file must be a single atomic write, and come last.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    # The name under which it is stored, which can never change.
    kind: ClassVar[str]
    # The tool that proposes it. While that is disabled, it cannot be approved.
    tool: ClassVar[str]
    # "unchanged": only while `target` is as `apply` left it. "always": `undo` itself spares
    # later edits, or refuses.
    undoable: ClassVar[Literal["unchanged", "always", "never"]] = "unchanged"
    # Whether approving again continues an unfinished follow-up. Otherwise it starts only once.
    resumable: ClassVar[bool] = False

    _stop: CancelToken | None = PrivateAttr(None)

    @property
    def stop(self) -> CancelToken:
        """Cancelled if whoever proposes it has given up. It is not stored."""
        return self._stop or CancelToken()

    def until(self, stop: CancelToken) -> Self:
        """Returns the action, which is not proposed if `stop` is cancelled while it is checked."""
        action = self.model_copy()
        action._stop = stop
        return action

    @property
    def subject(self) -> str:
        """Where the Work page shows the result, such as "note:NAME". Empty if it does not."""
        return ""

    @abstractmethod
    def preview(self, stores: Stores) -> Preview:
        """Shows what would change. Raises StrongroomError if nothing would, or it cannot."""

    @abstractmethod
    def target(self, stores: Stores) -> Any:
        """Returns what would change, as JSON. If that differs later, the proposal is stale."""

    @abstractmethod
    def apply(self, stores: Stores) -> Any:
        """Makes the change. Returns the before-image, as JSON."""

    def undo(self, stores: Stores, before: Any) -> None:
        """Puts back the before-image. Needed unless `undoable` is "never"."""
        raise NotImplementedError

    async def follow_up(self, stores: Stores, before: Any, surface: Surface, session: str) -> str:
        """Does the slow work that comes after `apply`. Returns what to tell the user."""
        return ""

    def checked(self, stores: Stores, stop: CancelToken) -> Self:
        """Returns the action with verdicts on what it states. It runs outside any transaction."""
        return self

    def anchored(self, documents: DocumentIds) -> Self:
        """Returns the action with its document's id in each passage that it holds."""
        return self

    def redacted(self, redact: Callable[[str], str]) -> Self:
        return self.model_validate(_redacted(self.model_dump(mode="json"), redact))


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    """Redacts each string but paths and digests, which must go on naming the same documents."""
    if isinstance(value, dict):
        spared = ("path", "paths", "digest", "document")
        return {k: item if k in spared else _redacted(item, redact) for k, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, redact) for item in value]
    return redact(value) if isinstance(value, str) else value


def action_from(kind: str, stored: str) -> Action:
    return action_types()[kind].model_validate_json(stored)


@cache
def action_types() -> dict[str, type[Action]]:
    """Returns each subclass of Action in `actions`, by its kind."""
    members = (vars(module).values() for module in modules_in(f"{__package__}.actions"))
    classes = (each for values in members for each in values if isinstance(each, type))
    return {each.kind: each for each in classes if issubclass(each, Action) and each is not Action}


def line_diff(old: str, new: str) -> str:
    """Returns the lines that differ, with two on either side, for a Preview that `is_diff`."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))[3:]
    return "\n".join("  …" if line[0] == "@" else f"{line[0]} {line[1:]}" for line in lines)
