"""The job that is called compare."""

from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.loop import converse
from strongroom_core.agent.run_state import RunState
from strongroom_core.records.conversations.transcript import TurnResult


async def run(state: RunState, parts: JobParts) -> TurnResult:
    return await converse(state)
