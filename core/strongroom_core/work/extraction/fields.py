"""The fields to extract from each document, and the ways that people and models write them."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, get_args

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.workspace.column_units import asked_unit
from strongroom_core.work.workspace.names import clean_name
from strongroom_core.work.workspace.table import Column, ColumnType

MAX_FIELDS = 40
MAX_DESCRIPTION_CHARS = 500
MAX_ROW_FOR_CHARS = 120
_OTHER_SPELLINGS = {
    **dict.fromkeys(["", "string", "str"], "text"),
    **dict.fromkeys(["integer", "int", "float", "decimal"], "number"),
    **dict.fromkeys(["bool", "yes/no", "yes-no"], "boolean"),
}
_UNIT_IN_NAME = re.compile(r"\([^()]*\)|,? in [$€£A-Z].*|,? in (?:thousands|[mb]illions|days).*")
_TERM = re.compile(r"(?i)\bterm$|^term (?:length|of)\b")
_TIME = re.compile(r"(?i)\b(?:long|length|lasts?|period|time|days|months|years|duration)\b")
_HOW_LONG = re.compile(r"(?i)\b(?:how long|duration|length of time)\b")
_WHOLE_DOCUMENT = ("document", "file", "doc", "row", "none", "null", "n/a")


def without_unit(words: str) -> str:
    return _UNIT_IN_NAME.sub("", words)


def row_subject(written: str) -> str:
    """Returns what a row is for, such as "event" from "each event". Empty for a document."""
    words = re.sub(r"(?i)^(?:(?:one|an?|row|for|per|each|every) )+", "", " ".join(written.split()))
    if len(words) > MAX_ROW_FOR_CHARS:
        raise StrongroomError(f"Say what a row is for in at most {MAX_ROW_FOR_CHARS} characters.")
    return "" if words.lower().removesuffix("s") in _WHOLE_DOCUMENT else words


def _known_type(written: Any) -> Any:
    if not isinstance(written, str):
        return written
    return _OTHER_SPELLINGS.get(written.strip().lower(), written.strip().lower())


def _column_name(name: str) -> str:
    try:
        return clean_name(name, "field")
    except StrongroomError as error:
        raise ValueError(str(error)) from None


class Field(BaseModel):
    """One thing to extract. A "summary" is in the model's words, all else in the document's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[str, AfterValidator(_column_name)]
    type: Annotated[ColumnType, BeforeValidator(_known_type)] = "text"
    description: str = pydantic.Field("", max_length=MAX_DESCRIPTION_CHARS)

    @property
    def key(self) -> str:
        """What the model is asked, and no more. It is stored: a change makes flows pay again."""
        return json.dumps([self.name, self.type, self.description])

    @property
    def label(self) -> str:
        """The name as it would stand in a sentence, without its unit."""
        words = (without_unit(self.name) or self.name).replace("_", " ").split()
        return " ".join(word if word.isupper() else word.lower() for word in words)

    @property
    def is_duration(self) -> bool:
        """Whether it asks for a length of time. A "term" that is described otherwise is a word."""
        if self.type != "text":
            return False
        is_term = _TERM.search(self.label) and (
            not self.description or _TIME.search(self.description)
        )
        return bool(is_term or _HOW_LONG.search(f"{self.label}: {self.description}"))

    @property
    def column(self) -> Column:
        return Column(self.name, self.type, self.description)


def field_from_text(text: str) -> Field:
    """Parses "name" or "name (type): what it means". A name like "end date" implies its type."""
    name, _, description = (part.strip() for part in text.partition(":"))
    stem, _, bracketed = name.removesuffix(")").rpartition("(")
    kind = "date" if re.search(r"(\b|_)date$|^date\b", name, re.IGNORECASE) else "text"
    if stem and _known_type(bracketed) in get_args(ColumnType):
        name, kind = stem, bracketed
    elif stem and (unit := re.fullmatch(r"(?i)number[,; ]+(?:in )?(.+)", bracketed)):
        name, kind = stem, "number"
        description = f"{description}, in {unit[1]}".removeprefix(", ")
    elif description and _known_type(description) in get_args(ColumnType):
        kind, description = description, ""
    elif asked_unit(name, "").scale != 1:
        kind = "number"
    if len(description) > MAX_DESCRIPTION_CHARS:
        raise StrongroomError(f"Describe a field in at most {MAX_DESCRIPTION_CHARS} characters.")
    return Field(name=clean_name(name, "field"), type=_known_type(kind), description=description)


def _as_lines(value: Any) -> Any:
    """Makes a list of lines from a small model's one string, or a large model's objects."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list):
        return value
    if len(value) == 1 and isinstance(value[0], str) and ":" not in value[0]:
        return [name for name in value[0].split(",") if name.strip()]
    return [_as_line(item) for item in value]


def _as_line(item: Any) -> Any:
    if not isinstance(item, dict) or "name" not in item:
        return item
    kind = f" ({item['type']})" if item.get("type") else ""
    return f"{item['name']}{kind}: {item.get('description') or ''}"


# A tool's argument: a line for each field, as `field_from_text` reads it.
FieldLines = Annotated[list[str], BeforeValidator(_as_lines)]
