"""The limits of a run on rounds, tokens and time. They are enforced here and nowhere else."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.declared.agent import AgentSettings, LongJobSettings
from strongroom_core.base.errors import StrongroomError

Limits = AgentSettings | LongJobSettings


class BudgetError(StrongroomError):
    """A run has reached one of its limits."""


class Budget:
    """What one run has spent. Only the event loop's thread uses it, so it needs no lock."""

    def __init__(self, limits: Limits) -> None:
        self.rounds = 0
        self.tokens = 0
        self._limits = limits
        # A round counts from its start, so that two calls cannot both take the last one.
        self._rounds_begun = 0
        self._ends_at: float | None = None

    @property
    def tokens_left(self) -> int:
        return max(self._limits.max_tokens - self.tokens, 1)

    @property
    def rounds_left(self) -> int:
        return self._limits.max_rounds - self._rounds_begun

    def begin_round(self) -> bool:
        """Claims a round, and returns whether it is the last. Raises BudgetError past a limit."""
        self.require_tokens()
        if self.rounds_left <= 0:
            raise self._used(f"{self._limits.max_rounds} rounds", "max_rounds")
        self._rounds_begun += 1
        return self._is_on_last_round()

    def require_tokens(self) -> None:
        if self.tokens >= (tokens := self._limits.max_tokens):
            raise self._used(f"{tokens:,} tokens", "max_tokens")

    def spend(self, *, rounds: int = 0, tokens: int = 0) -> None:
        self.rounds += rounds
        self.tokens += tokens

    @asynccontextmanager
    async def deadline(self, stop: CancelToken) -> AsyncIterator[None]:
        """Interrupts the block with Cancelled on `stop`, or with BudgetError when time is up.

        Time counts from the start of the first such block.
        """
        seconds = self._limits.max_seconds
        self._ends_at = self._ends_at or asyncio.get_running_loop().time() + seconds
        timeout = asyncio.timeout_at(self._ends_at)

        async def expire_on_stop() -> None:
            await stop.wait()
            if not timeout.expired():
                timeout.reschedule(0)

        watcher = asyncio.ensure_future(expire_on_stop())
        try:
            async with timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            stop.check()
            raise self._used(f"{seconds:g} s", "max_seconds") from None
        finally:
            watcher.cancel()

    def _used(self, amount: str, setting: str) -> BudgetError:
        section = "agent" if isinstance(self._limits, AgentSettings) else "long_jobs"
        return BudgetError(f"The turn used its {amount} ({section}.{setting}).")

    def _is_on_last_round(self) -> bool:
        # Each request is at least as large as those before, so their mean tells what is left.
        typical = self.tokens // self.rounds if self.rounds else 0
        return (
            self._rounds_begun >= self._limits.max_rounds
            or self.tokens + 2 * typical >= self._limits.max_tokens
        )
