"""One row of the questions file: a request, and the outcome that it should have."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from strongroom_core.base.errors import StrongroomError
from strongroom_core.records.conversations.transcript import JobName
from strongroom_core.surfaces.evaluation.matching import spellings
from strongroom_core.surfaces.evaluation.schedules import expected_schedule
from strongroom_core.work.workspace.names import name_key

ProposalKind = Literal["tags", "table", "flow", "note"]

_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0", ""}
# Research is left out, since it waits for a person to accept its plan.
_JOBS = ("auto", "answer", "summarise", "compare", "table")
_PROPOSALS = ("none", "tags", "table", "flow", "note")
_OTHER_SPELLINGS = {"summarize": "summarise", "tag": "tags"}
# The proposals with which a column means something, and those that cannot be judged without it.
_USED_BY = {
    "no_answer": ("none",),
    "facts": ("none", "note"),
    "saved_as": ("tags", "table", "flow", "note"),
    "columns": ("table", "flow"),
    "cells": ("table",),
    "schedule": ("flow",),
    "flow_source": ("flow",),
}
_NEEDED_BY = {
    "documents": ("tags", "table"),
    "saved_as": ("tags",),
    "columns": ("table",),
    "schedule": ("flow",),
}
_CELL = re.compile(r"(?P<document>[^=]+):(?P<column>[^:=]+)=(?P<value>.+)", re.DOTALL)


@dataclass(frozen=True)
class ExpectedCell:
    """`column` is one of its case's `columns`, with all of its spellings."""

    document: str
    column: str
    value: str


@dataclass(frozen=True)
class EvaluationCase:
    """A question and its expected outcome.

    Facts, names, columns, values and schedules may list other spellings after `|`.
    An answer may rest on any of `documents`. A proposal must be about all of them.
    """

    question: str
    documents: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    no_answer: bool = False
    kind: str = ""
    job: JobName | None = None
    only_source: str = ""
    must_not_say: tuple[str, ...] = ()
    proposal: ProposalKind | None = None
    saved_as: str = ""
    columns: tuple[str, ...] = ()
    cells: tuple[ExpectedCell, ...] = ()
    schedule: str = ""
    flow_source: str = ""
    number: int = field(default=0, compare=False)
    location: str = field(default="", compare=False)


def case_from(values: Mapping[str, Any], number: int, location: str) -> EvaluationCase:
    """Reads a row's cells, by their columns. An error names `location` and the cause."""

    def text(column: str) -> str:
        value = values.get(column, "")
        return "|".join(map(str, value)) if isinstance(value, list) else str(value).strip()

    if not text("question"):
        raise StrongroomError(f"{location} has no question.")
    try:
        if text("no_answer").casefold() not in _YES | _NO:
            raise ValueError(f'no_answer is "{text("no_answer")}". Write yes or no')
        job = _choice("job", text("job"), _JOBS)
        proposal = _choice("proposal", text("proposal"), _PROPOSALS)
        columns = _items(values, "columns")
        case = EvaluationCase(
            question=text("question"),
            documents=_items(values, "documents"),
            facts=_items(values, "facts"),
            no_answer=text("no_answer").casefold() in _YES,
            kind=name_key(text("kind")),
            job=None if job == "auto" else cast(JobName, job),
            only_source=text("only_source"),
            must_not_say=_items(values, "must_not_say"),
            proposal=None if proposal == "none" else cast(ProposalKind, proposal),
            saved_as=text("saved_as"),
            columns=columns,
            cells=tuple(_cell(each, columns) for each in _items(values, "cells")),
            schedule="|".join(map(expected_schedule, spellings(text("schedule")))),
            flow_source=text("flow_source"),
            number=number,
            location=location,
        )
        _check_columns(case, proposal)
    except ValueError as error:
        raise StrongroomError(f"{location}: {error}.") from None
    return case


def _check_columns(case: EvaluationCase, proposal: str) -> None:
    """An expectation that nothing would judge must not pass unnoticed."""
    for column, kinds in _USED_BY.items():
        if getattr(case, column) and proposal not in kinds:
            raise ValueError(
                f"{column} is filled in, but counts only where proposal is {' or '.join(kinds)}"
            )
    for column, kinds in _NEEDED_BY.items():
        if not getattr(case, column) and proposal in kinds:
            raise ValueError(f"proposal is {proposal}, so {column} must be filled in")


def _choice(column: str, written: str, choices: Collection[str]) -> str:
    """An empty cell means the first choice."""
    key = _OTHER_SPELLINGS.get(name_key(written), name_key(written)) or next(iter(choices))
    if key in choices:
        return key
    advice = difflib.get_close_matches(key, choices, n=1) or choices
    raise ValueError(f'{column} is "{written}". Write {" or ".join(advice)}')


def _items(values: Mapping[str, Any], column: str) -> tuple[str, ...]:
    value = values.get(column, "")
    items = value if isinstance(value, list) else str(value).split(";")
    if isinstance(value, dict) or any(isinstance(item, dict | list) for item in items):
        raise ValueError(f"{column} must be text, or a list of texts")
    return tuple(text for item in items if spellings(text := str(item).strip()))


def _cell(written: str, columns: tuple[str, ...]) -> ExpectedCell:
    match = _CELL.fullmatch(written)
    if not match or written.count("=") > 1:
        raise ValueError(
            f'cells has "{written}". Write each as "file: column = value", with ; between them'
        )
    document, name, value = (part.strip() for part in match.groups())
    for column in columns:
        if name_key(name) in map(name_key, spellings(column)):
            return ExpectedCell(document, column, value)
    raise ValueError(f'cells names the column "{name}", which is not among columns')
