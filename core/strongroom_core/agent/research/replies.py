"""The forms that research asks a model to fill in, and reading them in whatever shape they come."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from strongroom_core.agent.research.plan import MAX_PART_CHARS, Part
from strongroom_core.base.text.citation_markers import MARKER, are_years, numbers_in
from strongroom_core.base.text.declining import SIGN, SignedAnswer, without_sign
from strongroom_core.base.text.fences import one_line
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.models.llm.json_replies import object_schema, partial_json
from strongroom_core.models.llm.messages import Reply

_MAX_REPLY_CHARS = 40_000
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+(.+)", re.M)
_NOTHING = re.compile(r"\W*(?:none|nothing|n/a|not found)\W*", re.I)
_LISTS = ("findings", "sentences", "parts")
_STRING = {"type": "string"}


@dataclass(frozen=True)
class Statement:
    """A sentence of the model's. `cites` count from 1 through what it was shown."""

    text: str
    cites: tuple[int, ...] = ()


def plan_schema(most: int) -> dict[str, Any]:
    part = object_schema({"question": _STRING, "search": _STRING})
    return object_schema(
        {"parts": {"type": "array", "items": part, "minItems": 1, "maxItems": most}}
    )


def statements_schema(name: str, most: int, *, with_search: bool = False) -> dict[str, Any]:
    statement = object_schema({"source": {"type": "integer"}, "text": _STRING})
    statements = {"type": "array", "items": statement, "maxItems": most}
    return object_schema({name: statements} | ({"search": _STRING} if with_search else {}))


def read_parts(reply: Reply) -> list[Part]:
    """The parts that can be understood, from JSON or else from a list."""
    items = _items(_json(reply.text))
    parts = []
    for item in _LIST_ITEM.findall(reply.text[:_MAX_REPLY_CHARS]) if items is None else items:
        question = _text(item, ("question", "title", "topic", "text")).strip("*")
        keywords = _text(item, ("search", "keywords", "query")) if isinstance(item, dict) else ""
        if any(map(str.isalpha, question)) and len(question) + len(keywords) <= MAX_PART_CHARS:
            parts.append(Part(question, keywords))
    return parts


def read_statements(reply: Reply, question: str = "") -> list[Statement] | None:
    """The reply's statements, or None if it cannot be understood. Prose must cite to count."""
    text = reply.text[:_MAX_REPLY_CHARS]
    if (items := _items(_json(text))) is not None:
        found = [each for item in items for each in _statements(item)]
        # A list that was cut before its first item does not say that there is none.
        return found if found or not (items or reply.finish == "length") else None
    sentences = claims_in(without_sign(text))
    if reply.finish == "length":
        sentences = sentences[:-1]
    if cited := [Statement(each.text, tuple(each.cites)) for each in sentences if each.cites]:
        return [each for each in cited if not each.text.startswith("{")] or None
    is_nothing = SIGN in text or _NOTHING.fullmatch(text)
    return [] if is_nothing or SignedAnswer.read(text, question).is_declined else None


def read_search(reply: Reply) -> str:
    value = _json(reply.text)
    words = _text(value, ("search",)) if isinstance(value, dict) else ""
    return "" if _NOTHING.fullmatch(words) else words[:MAX_PART_CHARS]


def _json(text: str) -> Any:
    """The first JSON value in the text, less a string that was cut short. None if there is none."""
    if opening := re.search(r'\{\s*"|\[\s*[{"\]]', text[:_MAX_REPLY_CHARS]):
        with suppress(ValueError):
            return partial_json(text[opening.start() : _MAX_REPLY_CHARS])
    return None


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, dict):
        lists = {name: each for name, each in value.items() if isinstance(each, list)}
        if named := [lists[name] for name in _LISTS if name in lists]:
            return named[0]
        if "text" in value or "question" in value:
            return [value]
        value = max(lists.values(), key=bool, default=None)
    return value if isinstance(value, list) else None


def _text(item: Any, keys: Sequence[str]) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in keys if key in item), "")
    words = item if isinstance(item, list) else [item]
    return one_line(" ".join(each for each in words if isinstance(each, str)))


def _statements(item: Any) -> Iterator[Statement]:
    text = without_sign(_text(item, ("text", "finding", "sentence", "claim", "statement")))
    keys = ("source", "sources", "passage", "passages") if isinstance(item, dict) else ()
    cites = [int(n) for key in keys for n in re.findall(r"\d{1,6}", str(item.get(key, "")))]
    marked = (numbers_in(marker[0]) for marker in MARKER.finditer(text))
    cites += (number for numbers in marked if not are_years(numbers, ()) for number in numbers)
    for sentence in claims_in(text):
        yield Statement(sentence.text, tuple(dict.fromkeys(cites)))
