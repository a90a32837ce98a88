import json
from contextlib import suppress
from typing import Annotated, Any

import pydantic

from strongroom_core.extraction.fields import field_from_text
from strongroom_core.proposals.actions.extract_table import ExtractTable
from strongroom_core.tools.tool import Arguments, Result, Tool, ToolContext


def _as_lines(given: Any) -> Any:
    """Small models give one string for a list, and large ones give objects."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, list):
        return given
    if len(given) == 1 and isinstance(given[0], str) and ":" not in given[0]:
        return [name for name in given[0].split(",") if name.strip()]
    return [_as_line(item) for item in given]


def _as_line(item: Any) -> Any:
    if not isinstance(item, dict) or "name" not in item:
        return item
    kind = f" ({item['type']})" if item.get("type") else ""
    return f"{item['name']}{kind}: {item.get('description') or ''}"


class Extracting(Arguments):
    table: str = pydantic.Field(description="Name for the table")
    fields: Annotated[list[str], pydantic.BeforeValidator(_as_lines)] = pydantic.Field(
        description='Columns, like "owner" or "cost (number): yearly fee"'
    )
    query: str = pydantic.Field("", description="Words that must all appear, or filters")


def extract_table(context: ToolContext, arguments: Extracting) -> Result:
    fields = [field_from_text(text) for text in arguments.fields]
    return context.propose(
        ExtractTable.of_matches(
            context.parts, arguments.table, fields, arguments.query, context.scope, context.surface
        )
    )


TOOL = Tool(
    name="extract_table",
    description="Take the same fields from each of many documents into a table.",
    arguments=Extracting,
    returns="a proposal.",
    run=extract_table,
    step=lambda arguments: f"Proposed the table “{arguments.table}”",
    proposes=True,
)
