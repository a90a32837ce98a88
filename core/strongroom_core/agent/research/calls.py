"""Makes the model calls of research, and tells one call's fault from an outage."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.base.errors import RefusedError
from strongroom_core.models.llm.errors import ModelError
from strongroom_core.models.llm.messages import Message, Reply, Request
from strongroom_core.work.jobs.runner import ItemError, JobRunner
from strongroom_resources import prompt

Item = TypeVar("Item")


class ResearchCalls:
    def __init__(self, state: RunState, services: Services) -> None:
        self._state, self._services = state, services
        self._model = services.model.through(state.ask)

    async def ask(
        self, prompts: list[str], task: str, schema: dict[str, Any], tokens: int
    ) -> Reply:
        """Raises ItemError where the fault is this call's own. Any other error ends the run."""
        system = await asyncio.to_thread(self._system, prompts)
        messages = [Message("system", system), Message("user", task)]
        request = Request(messages, purpose="action", max_tokens=tokens, json_schema=schema)
        surface = self._state.context.surface
        try:
            return await self._model.chat(request)
        except RefusedError as error:
            # This raises if it was the allowance that refused, and not a rule on the reply.
            await self._state.model.model_for(Request((), surface=surface, purpose="action"))
            raise ItemError(str(error)) from error
        except ModelError as error:
            if await self._services.model.fails_for_all(error, surface, "main"):
                raise
            raise ItemError(str(error)) from error

    async def for_each(
        self, items: Iterable[Item], step: Callable[[Item], Awaitable[None]]
    ) -> None:
        """Awaits the steps side by side. After an error, those under way still finish."""
        at_once = await self._model.at_once()
        await JobRunner(lambda: False).for_each(items, step, max_failures=1, at_once=at_once)

    def _system(self, prompts: list[str]) -> str:
        instructions = self._services.config.current.agent.instructions
        return "\n".join([*map(prompt, prompts), instructions]).strip()
