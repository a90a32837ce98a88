"""A tool as the model is told of it."""

from typing import Any

from strongroom_core.model.messages import ToolSpec
from strongroom_core.tools.tool import Tool

# Checked when a call arrives. Describing them would spend a small window on nothing.
_UNSAID = {"title", "default", "$defs", "minLength", "maxLength", "minItems", "maxItems"}


def describe(tool: Tool[Any]) -> ToolSpec:
    schema = tool.arguments.model_json_schema()
    parameters = _plain(schema, schema.get("$defs", {}))
    parameters.pop("description", None)
    return ToolSpec(tool.name, f"{tool.description} Returns {tool.returns}", parameters)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references or nullable unions, which several servers' templates drop or refuse."""
    schema = dict(schema)
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        del schema["anyOf"]
        schema = choices[0] | schema
    if "$ref" in schema:
        target = dict(definitions[schema.pop("$ref").rpartition("/")[2]])
        target.pop("description", None)
        schema = target | schema
    if "items" in schema:
        schema["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        schema["properties"] = {
            name: _plain(value, definitions) for name, value in schema["properties"].items()
        }
    return {key: value for key, value in schema.items() if key not in _UNSAID}
