"""Reads a model's filled-in form, in the many shapes that small models give it."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from strongroom_core.models.llm.json_replies import partial_json
from strongroom_core.work.extraction.fields import Field

MAX_REPLY_CHARS = 100_000
MAX_VALUES = 40
MAX_ROWS = 1000
MAX_DEPTH = 4
_VALUE_KEYS = ("value", "answer")
_QUOTE_KEYS = ("quote", "quotation", "evidence", "sentence", "source")
_NOTHING = re.compile(
    r"\W*(n/?a|null|unknown|"
    r"not (found|stated|specified|mentioned|given|provided|available)\b.*)?\W*",
    re.IGNORECASE,
)


class FieldReply(NamedTuple):
    """What the model says of one field. With no value, it says that the document is silent."""

    value: str = ""
    quote: str = ""


class RowClaim(NamedTuple):
    """One of many rows: the words that state it, and a claim for every field by its name."""

    quote: str
    cells: dict[str, FieldReply]


def read_reply(text: str, fields: Sequence[Field], is_whole: bool = True) -> dict[str, FieldReply]:
    """Returns the claims by field name, without any field whose part could not be understood."""
    text = text[:MAX_REPLY_CHARS]
    names = {_key(field.name): field.name for field in fields} | {f.name: f.name for f in fields}
    if "{" not in text:
        return dict(_claims(_lines(text), names, 1)) if is_whole else {}
    claims: dict[str, FieldReply] = {}
    for value, is_closed in _values(text):
        found = dict(_claims(value, names, MAX_DEPTH))
        if not found and len(fields) == 1 and _has_any(value, _VALUE_KEYS):
            found = {fields[0].name: _claim(value)}
        # Where the reply breaks off, only a field with both its parts can be trusted.
        claims = {name: claim for name, claim in found.items() if is_closed or all(claim)} | claims
        is_whole &= is_closed
    is_understood = is_whole and (claims or text.strip() == "{}")
    return {field.name: FieldReply() for field in fields if is_understood} | claims


def quote_key(fields: Sequence[Field]) -> str:
    """Returns the key under which a row gives its quotation: one that no field has."""
    taken = {_key(field.name) for field in fields}
    return next((key for key in _QUOTE_KEYS if key not in taken), "words of the document")


def read_rows(text: str, fields: Sequence[Field]) -> list[RowClaim] | None:
    """Returns the rows that a reply lists, or None if it is not a whole list of such rows."""
    text = text[:MAX_REPLY_CHARS]
    if re.fullmatch(r"[`\s]*(?:json)?\s*(?:\[\s*\]|\{\s*\})[`\s]*", text):
        return []
    names = {_key(field.name): field.name for field in fields}
    items: list[dict[Any, Any]] = []
    is_understood = False
    for value, is_closed in _values(text, MAX_ROWS):
        if not is_closed:
            return None
        items += _row_objects(value, names, MAX_DEPTH)
        is_understood |= isinstance(value, dict) and list(value.values()) == [[]]
    if not items and not is_understood:
        return None
    quote_keys = [key for key in (_key(quote_key(fields)), *_QUOTE_KEYS) if key not in names]
    rows = []
    for item in items:
        given = {names[_key(key)]: each for key, each in item.items() if _key(key) in names}
        cells = {
            f.name: _claim(each if isinstance(each := given.get(f.name), dict) else _pair(each, ""))
            for f in fields
        }
        rows.append(RowClaim(_first(item, quote_keys), cells))
    return [row for row in rows if any(claim.value for claim in row.cells.values())]


def _row_objects(value: Any, names: dict[str, str], depth: int) -> Iterator[dict[Any, Any]]:
    """Yields the objects that have a field, and hold no list of further objects."""
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list)]
        has_objects = any(isinstance(item, dict) for each in lists for item in each)
        if not has_objects and any(_key(key) in names for key in value):
            yield value
            return
        value = list(value.values())
    for item in value if depth and isinstance(value, list) else ():
        yield from _row_objects(item, names, depth - 1)


def _values(text: str, most: int = MAX_VALUES) -> Iterator[tuple[Any, bool]]:
    """Yields each JSON value in the text, and whether it was written to its end."""
    for _ in range(most):
        if not (opening := re.search(r"\[\s*\{|\{", text)):
            return
        value, is_closed, text = _next_value(text[opening.start() :])
        yield value, is_closed


def _next_value(text: str) -> tuple[Any, bool, str]:
    """Returns the value that the text begins with, whether it is whole, and the text after it."""
    mended = re.sub(r",\s*(?=[}\]])", "", text)
    for candidate in (text, mended):
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(candidate)
            return value, True, candidate[end:]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text[: text.rfind("]" if text[0] == "[" else "}") + 1]), True, ""
    with suppress(ValueError):
        # A number at the very end may have lost digits.
        return partial_json(mended.rstrip("`\n 0123456789.")), False, ""
    return None, not text[1:].lstrip().startswith(('"', "{")), text[1:]


# Numbers stay as they were written, and a line break may stand inside a string.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def _lines(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {name: value.strip(' *"') for name, colon, value in pairs if colon}


def _claims(value: Any, names: dict[str, str], depth: int) -> Iterator[tuple[str, FieldReply]]:
    if depth and isinstance(value, list):
        for item in value:
            yield from _claims(item, names, depth - 1)
    if not depth or not isinstance(value, dict):
        return
    named = names.get(_key(_first(value, ("field", "name"))))
    if named and _has_any(value, _VALUE_KEYS):
        yield named, _claim(value)
        return
    for key, item in value.items():
        if name := names.get(key) or names.get(_key(key)):
            beside = _first(value, (f"{_key(key)}quote", "quote"))
            yield name, _claim(item if isinstance(item, dict | list) else _pair(item, beside))
        else:
            yield from _claims(item, names, depth - 1)


def _pair(value: Any, quote: str) -> dict[str, Any]:
    return {"value": value, "quote": quote}


def _claim(item: Any) -> FieldReply:
    if isinstance(item, list):
        item = item[0] if item and isinstance(item[0], dict) else _pair(item, "")
    value = _first(item, _VALUE_KEYS)
    return (
        FieldReply()
        if _NOTHING.fullmatch(value[:200])
        else FieldReply(value, _first(item, _QUOTE_KEYS))
    )


def _has_any(value: Any, keys: Sequence[str]) -> bool:
    return isinstance(value, dict) and any(_key(key) in keys for key in value)


def _first(item: dict[Any, Any], keys: Sequence[str]) -> str:
    plain = {_key(key): value for key, value in item.items()}
    found = next((plain[key] for key in keys if key in plain), None)
    parts = found if isinstance(found, list) else [found]
    text = ", ".join(str(part) for part in parts if isinstance(part, str | int | float))
    # JSON can spell half of a character, which no file could hold.
    return text.encode(errors="replace").decode().strip()


def _key(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold())) or f"<{name}>"
