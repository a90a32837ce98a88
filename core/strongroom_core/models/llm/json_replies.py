"""Asks for a reply in JSON, and reads one that may have been cut short."""

from typing import Any

from pydantic_core import from_json


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """An object with all of these properties and no others, as strict servers want it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def partial_json(text: str) -> Any:
    """The value that the text begins with, less a string that was cut. Raises ValueError."""
    return from_json(text.encode(errors="replace"), allow_partial=True)
