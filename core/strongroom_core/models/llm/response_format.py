"""The forms in which servers take a JSON schema for the reply."""

import re
from collections.abc import Container
from typing import Any

# All that OpenAI's strict mode takes on every version of Azure.
_STRICT_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties"),
    *("items", "enum", "anyOf", "description"),
}
_WANTS_VALUE = re.compile(r"missing field `value`|unknown variant `json_schema`.{0,80}`regex`")
_NO_SCHEMAS = re.compile(r"json.schema|json_object|response_format type", re.I)


def response_format(schema: dict[str, Any], refused: Container[str]) -> dict[str, Any]:
    """The first form that the server has not refused: OpenAI's, TGI's, or JSON of any shape."""
    if "json_schema" not in refused:
        # Azure takes a schema as a mere hint unless it is strict, and refuses most that are.
        strict = {"strict": True} if _is_object(schema) and _can_be_strict(schema) else {}
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, **strict}}
    if "json_object" in refused:
        return {"type": "json", "value": schema}
    return {"type": "json_object"} if _is_object(schema) else {}


def forms_refused(sent: dict[str, Any], server_text: str) -> set[str]:
    """What to give up, if an error points to another form than the one that was sent."""
    if sent["type"] != "json" and _WANTS_VALUE.search(server_text):
        return {"json_schema", "json_object"}
    if sent["type"] == "json_schema" and _NO_SCHEMAS.search(server_text):
        return {"json_schema"}
    return set()


def _is_object(schema: dict[str, Any]) -> bool:
    return schema.get("type") == "object"


def _can_be_strict(schema: Any) -> bool:
    if not isinstance(schema, dict) or not schema.keys() <= _STRICT_KEYWORDS:
        return False
    properties = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False
    if "object" in schema.get("type", "") and not (
        is_closed and properties and set(schema.get("required", ())) == properties.keys()
    ):
        return False
    parts = [*properties.values(), *schema.get("anyOf", ())]
    parts += [schema.get("items")] if "array" in schema.get("type", "") else []
    return bool(schema.keys() & {"type", "anyOf"}) and all(map(_can_be_strict, parts))
