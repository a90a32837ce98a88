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
    """What one run has spent. It also spends from its `parent`, and ends when either does.

    Only the event loop's thread uses it, so it needs no lock.
    """

    def __init__(self, limits: Limits, parent: "Budget | None" = None) -> None:
        self.rounds = 0
        self.tokens = 0
        self._limits = limits
        # A round counts from its start, so that two runs cannot both take the last one.
        self._rounds_begun = 0
        self._ends_at: float | None = None
        self._charged: list[Budget] = [self, *parent._charged] if parent else [self]

    @property
    def tokens_left(self) -> int:
        return max(min(each._limits.max_tokens - each.tokens for each in self._charged), 1)

    @property
    def rounds_left(self) -> int:
        return min(each._limits.max_rounds - each._rounds_begun for each in self._charged)

    def begin_round(self) -> bool:
        """Claims a round, and returns whether it is the last. Raises BudgetError past a limit."""
        self.require_tokens()
        for each in self._charged:
            if each._rounds_begun >= (rounds := each._limits.max_rounds):
                raise each._used(f"{rounds} rounds", "max_rounds")
        for each in self._charged:
            each._rounds_begun += 1
        return any(each._is_on_last_round() for each in self._charged)

    def require_tokens(self) -> None:
        for each in self._charged:
            if each.tokens >= (tokens := each._limits.max_tokens):
                raise each._used(f"{tokens:,} tokens", "max_tokens")

    def spend(self, *, rounds: int = 0, tokens: int = 0) -> None:
        for each in self._charged:
            each.rounds += rounds
            each.tokens += tokens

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
