"""What a tool is written with."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict

from strongroom_core.agent.tools.context import ToolContext
from strongroom_core.agent.tools.result import ToolFact, ToolOutput
from strongroom_core.models.llm.messages import ToolSpec

__all__ = [
    "Arguments",
    "Names",
    "Tool",
    "ToolContext",
    "ToolFact",
    "ToolOutput",
    "Tools",
    "Toolset",
    "tool",
]

Toolset = Literal["analyst", "operator"]


class Arguments(BaseModel):
    """A tool's arguments. Their descriptions are what the model reads, so keep them short.

    Use no nested model and no union, even with None: several servers refuse such a schema.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


# Documents by name or passage number. A small model gives one without its list.
Names = Annotated[
    list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]

A = TypeVar("A", bound=Arguments)


ToolFunction = Callable[[ToolContext, A], ToolOutput | Awaitable[ToolOutput]]


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    function: ToolFunction[A]
    step: Callable[[A], str]
    proposes: bool
    hands_over: Toolset | None
    needs_images: bool

    async def run(self, context: ToolContext, arguments: A) -> ToolOutput:
        """Calls the function: a coroutine on the event loop, a plain one on a worker thread."""
        if inspect.iscoroutinefunction(self.function):
            return await cast(Awaitable[ToolOutput], self.function(context, arguments))
        return cast(ToolOutput, await asyncio.to_thread(self.function, context, arguments))


Tools = Mapping[str, Tool[Any]]


def tool(
    arguments: type[A],
    description: str,
    *,
    step: Callable[[A], str],
    proposes: bool = False,
    hands_over: Toolset | None = None,
    needs_images: bool = False,
) -> Callable[[ToolFunction[A]], Tool[A]]:
    """Makes a function a tool of the same name. It raises StrongroomError to tell the model no.

    `step` says in plain words what a call did, for the user. A tool that `proposes` is offered
    only while actions are allowed. One that `hands_over` gives the rest of the turn to that agent.
    One that `needs_images` is offered only to a model that takes them.
    """
    return lambda function: Tool(
        function.__name__,
        description,
        arguments,
        function,
        step,
        proposes,
        hands_over,
        needs_images,
    )


# Checked when a call arrives. Describing them would spend a small context on nothing.
_UNDESCRIBED = {"title", "default", "minLength", "maxLength", "minItems", "maxItems"}


def describe(tool: Tool[Any]) -> ToolSpec:
    """Returns what the model is told about a tool."""
    schema = tool.arguments.model_json_schema()
    schema.pop("description", None)
    schema["properties"] = {name: _brief(each) for name, each in schema["properties"].items()}
    return ToolSpec(tool.name, tool.description, _brief(schema))


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key not in _UNDESCRIBED}
