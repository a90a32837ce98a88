"""Why a model call failed, sorted by what the caller can do about it."""

from strongroom_core.base.errors import StrongroomError


class ModelError(StrongroomError):
    """The call failed, and the same call would fail again. `tokens` is what its attempts used."""

    tokens = 0


class NoModelError(ModelError):
    """AI is off, or no endpoint is set."""


class ContextOverflowError(ModelError):
    """The prompt does not fit. `limit` is the context size in tokens, if the server named it."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


class ModelUnavailableError(ModelError):
    """An outage: the same call is worth making later."""


class BrokenReplyError(ModelUnavailableError):
    """The reply broke off twice before any answer, as when the server cannot parse a tool call."""


class ReplyLimitError(ModelError):
    """The model reached its reply limit before any text, even with all the room it may have."""


class QuotaError(ModelError):
    """The provider's quota or credit is spent."""


class NoAnswerError(ModelError):
    """The model finished with no answer: nothing, only reasoning, or a call that nobody offered."""


class RunawayReplyError(NoAnswerError):
    """The reply was stopped, since it would have run on without answering."""


class LoopingReplyError(RunawayReplyError):
    """The model repeated itself."""


class CopiedReplyError(RunawayReplyError):
    """The model only copied its prompt, or made up more passages."""
