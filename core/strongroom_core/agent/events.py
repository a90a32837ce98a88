"""What a surface hears while a turn runs. The finished Turn is what `ask` returns."""

from collections.abc import Callable
from dataclasses import dataclass

from strongroom_core.base.documents.claims import Claim
from strongroom_core.models.llm.messages import ReasoningDelta, Restarted, TextDelta
from strongroom_core.records.conversations.transcript import PickedJob, ToolResult, TurnNotice
from strongroom_core.records.conversations.turns import Turn


@dataclass(frozen=True)
class Started:
    """The question is stored in this conversation."""

    session: str


@dataclass(frozen=True)
class Working:
    """Something slow has begun. A ToolResult usually follows. `total` is 0 if it is not known."""

    label: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Answered:
    """The answer is stored and can be read. Its verdicts follow, and perhaps a correction.

    `claims` are the turn's, which take too long to find for the window's thread.
    """

    turn: Turn
    claims: tuple[Claim, ...]


# Restarted: the text so far was not the answer after all, so clear it.
TurnEvent = (
    Started
    | PickedJob
    | Working
    | Answered
    | ToolResult
    | TurnNotice
    | TextDelta
    | ReasoningDelta
    | Restarted
)
EmitTurnEvent = Callable[[TurnEvent], None]
