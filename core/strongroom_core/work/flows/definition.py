"""What a flow is, and how one is read from and written as JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.readers.decoding import decode
from strongroom_core.work.extraction.fields import MAX_FIELDS, Field, row_subject
from strongroom_core.work.flows.schedule import checked, in_words
from strongroom_core.work.workspace.names import name_key
from strongroom_resources import FOLDER

MAX_FILE_BYTES = 200_000
SUMMARY = "summary"

ShortText = Annotated[str, StringConstraints(max_length=120, pattern=r"^[^\x00-\x1f]*$")]
LongText = Annotated[str, StringConstraints(max_length=1000)]
Count = Annotated[int, pydantic.Field(ge=1, le=10**12)]


class BadFlowError(StrongroomError):
    """The message names each field that is wrong."""


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given


class Select(_StrictModel):
    """Which documents a flow reads. `look_back_days` leaves out old ones at the first run."""

    source: ShortText = ""
    query: LongText = ""
    look_back_days: Annotated[int, pydantic.Field(ge=0, le=36_500)] | None = None

    @property
    def words(self) -> str:
        where = f"in {self.source}" if self.source else "in every source"
        return f"Documents {where}" + (f" that match {self.query}" if self.query else "")


class Flow(_StrictModel):
    name: Annotated[ShortText, StringConstraints(min_length=1)]
    description: LongText = ""
    select: Select
    gate: LongText = ""
    fields: Annotated[tuple[Field, ...], pydantic.Field(max_length=MAX_FIELDS)] = ()
    row_for: Annotated[ShortText, AfterValidator(row_subject)] = ""
    summary: Annotated[str, StringConstraints(max_length=500)] = ""
    table: ShortText = ""
    note: ShortText = ""
    schedule: Annotated[LongText, AfterValidator(checked)] = ""
    max_documents: Count = 2_000
    max_tokens: Count = 5_000_000

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.table and not self.note:
            raise ValueError("table: name the table to write to, or give a note for a digest")
        if self.table and self.note:
            raise ValueError("note: a flow writes to a table or to a note, not to both")
        if self.row_for and not self.fields:
            raise ValueError(f"fields: name what to take for each {self.row_for}")
        names = [name_key(field.name) for field in self.wanted]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"fields: two columns would be called “{name}”")
        return self

    @property
    def wanted(self) -> tuple[Field, ...]:
        """All that is taken from a document: the fields, then the summary."""
        if not self.summary:
            return self.fields
        return (*self.fields, Field(name=SUMMARY, type="summary", description=self.summary))

    @property
    def needs_model(self) -> bool:
        return bool(self.gate or self.wanted)

    @property
    def target(self) -> str:
        return f"the table “{self.table}”" if self.table else f"the note “{self.note}”"

    def as_data(self) -> dict[str, Any]:
        """Returns the flow as a person would write it, without what is left at its default."""
        data = self.model_dump(mode="json", exclude_defaults=True)
        if self.fields:
            data["fields"] = [field.model_dump(mode="json") for field in self.fields]
        return data

    def as_json(self) -> str:
        return json.dumps(self.as_data(), indent=2, ensure_ascii=False) + "\n"


def flow_from(data: object) -> Flow:
    try:
        return Flow.model_validate(data)
    except pydantic.ValidationError as error:
        raise BadFlowError(" ".join(map(_describe_error, error.errors()[:5]))) from None


def read_flow(file: Path) -> Flow:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise StrongroomError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        if len(data) > MAX_FILE_BYTES:
            raise BadFlowError(f"It is larger than {MAX_FILE_BYTES // 1000} kB.")
        return flow_from(_parsed(decode(data)))
    except BadFlowError as error:
        raise BadFlowError(f"{file.name} is not a valid flow. {error}") from None


def _parsed(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadFlowError(f"The JSON is broken at {place}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise BadFlowError("The JSON is nested too deeply, or holds too long a number.") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key.lower() in found:
            raise BadFlowError(f"{key}: is given twice.")
        found[key.lower()] = value
    return found


def _describe_error(error: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    message = {
        "missing": "is required",
        "string_too_short": "must not be empty",
        "string_pattern_mismatch": "must be one line of text",
        "extra_forbidden": "is not a known key",
        "model_type": "must be a JSON object, in { }",
        "tuple_type": "must be a list, in [ ]",
    }.get(error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "must"))
    if not place:
        return f"{message}." if error["type"] == "value_error" else f"A flow {message}."
    return f"{place.lstrip('.')}: {message.rstrip('.')}."


def outline(flow: Flow) -> str:
    days = flow.select.look_back_days
    facts = [
        ("Name", flow.name),
        ("About", flow.description),
        ("Source", flow.select.source or "every source"),
        ("Query", flow.select.query),
        ("First run looks back", "" if days is None else f"{days} days"),
        ("Gate", flow.gate),
        ("A row for each", flow.row_for),
        *(("Field", str(field.column)) for field in flow.fields),
        ("Summary", flow.summary),
        ("Table", flow.table),
        ("Note", flow.note),
        ("Runs", in_words(flow.schedule)),
        ("Caps for a run", f"{flow.max_documents:,} documents, {flow.max_tokens:,} tokens"),
    ]
    return "\n".join(f"{name}: {' '.join(value.split())}" for name, value in facts if value)


def templates() -> list[Flow]:
    return [read_flow(file) for file in sorted((FOLDER / "templates").glob("*.json"))]


def template(name: str) -> Flow:
    """Finds a template by its name or its file's, such as "incident-register"."""
    by_name = {flow.name.casefold(): flow for flow in templates()}
    found = by_name.get(name.strip().casefold().replace("-", " ").replace("_", " "))
    if found is None:
        raise NotFoundError(f'There is no template "{name}". There are: {", ".join(by_name)}.')
    return found


@dataclass(frozen=True)
class FlowDraft:
    """A flow in the editor. `saved_as` names the saved flow that it would replace, if any."""

    data: dict[str, Any]
    saved_as: str = ""

    @classmethod
    def from_text(cls, text: str) -> "FlowDraft | None":
        try:
            value = json.loads(text)
        except ValueError:
            return None
        saved_as = value.pop("saved_as", "")
        return cls(value, saved_as)

    def as_text(self) -> str:
        """Returns JSON without empty values, which would only fill the model's context."""
        shown = {key: value for key, value in self.data.items() if value or key == "select"}
        saved = {"saved_as": self.saved_as} if self.saved_as else {}
        return json.dumps(shown | saved, ensure_ascii=False)
