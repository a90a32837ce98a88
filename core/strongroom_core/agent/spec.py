"""An agent as a value, and the two agents that Strongroom ships."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from strongroom_core.agent.budget import Limits
from strongroom_core.agent.tools.tool import Tools, Toolset
from strongroom_core.agent.tools.toolbox import discover
from strongroom_core.models.llm.messages import ToolCall
from strongroom_core.records.conversations.turns import Turn
from strongroom_resources import prompt

# A shorter question, such as "And on Windows?", is searched together with the one before it.
SELF_CONTAINED_WORDS = 6


@dataclass(frozen=True)
class AgentSpec:
    """What `loop.run` runs.

    `opening` makes, from the question and the earlier turns, a call to run before the model is
    asked. It is skipped if its tool is not allowed.
    If `offered` names tools, the model is told of no others.
    """

    prompt: str
    tools: Tools
    limits: Limits
    opening: Callable[[str, Sequence[Turn]], ToolCall] | None = None
    offered: Sequence[str] | None = None


def builtin_agent(name: Toolset, limits: Limits) -> AgentSpec:
    opening = search_first if name == "analyst" else None
    return AgentSpec(prompt(name), discover(name), limits, opening)


def search_first(question: str, earlier: Sequence[Turn]) -> ToolCall:
    """Returns a search for the question. It grounds the answer even if a server drops `tools`."""
    if earlier and len(question.split()) < SELF_CONTAINED_WORDS:
        question = f"{question} {earlier[-1].question.text}"
    return ToolCall("", "search_documents", json.dumps({"query": question, "as_question": True}))
