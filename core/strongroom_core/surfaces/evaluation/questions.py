"""Reads a file of questions: a spreadsheet with a header row, or JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.format import ReadOptions
from strongroom_core.library.readers.read import read_file
from strongroom_core.surfaces.evaluation.cases import EvaluationCase, case_from

LARGEST_FILE = 20_000_000
_COLUMNS = {
    **{
        each.name.replace("_", ""): each.name
        for each in fields(EvaluationCase)
        if each.name not in ("number", "location")
    },
    "questions": "question",
    "document": "documents",
    "fact": "facts",
    "unanswerable": "no_answer",
    "column": "columns",
    "cell": "cells",
}


def read_cases(file: Path) -> tuple[list[EvaluationCase], list[str]]:
    """The cases, and the names of columns that mean nothing here."""
    rows = list(_json_rows(file) if file.suffix.lower() in (".jsonl", ".ndjson") else _rows(file))
    cases = [
        case_from(_by_column(row), number, f"{file.name}, {location}")
        for number, (location, row) in enumerate(rows, 1)
    ]
    if not cases:
        raise StrongroomError(f'{file.name} has no questions under a heading called "question".')
    names = dict.fromkeys(name for _, row in rows for name in row)
    return cases, [name for name in names if name and not _column(name)]


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise StrongroomError(f"{file.name} is larger than {LARGEST_FILE // 10**6} MB.")
        return decode(file.read_bytes())
    except OSError as error:
        raise StrongroomError(f"Cannot read {file}: {error.strerror}.") from error


def _json_rows(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise StrongroomError(f"{file.name}, line {number} is not JSON: {error}.") from error
        if not isinstance(row, dict):
            raise StrongroomError(f"{file.name}, line {number} is not a JSON object.")
        yield f"line {number}", row


def _rows(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    numbers = count(1)
    _, _, document = next(read_file(str(file), ReadOptions(max_file_bytes=LARGEST_FILE)))
    if document.problem:
        raise StrongroomError(f"Cannot read {file}: {document.problem.detail}")
    for block in document.blocks:
        header: list[str] = []
        for line in block.text.split("\n"):
            cells = [cell.strip() for cell in line.split("\t")]
            if not header:
                header = cells if "question" in map(_column, cells) else []
            elif any(map(str.isalnum, line)) and cells != header:
                if any(cells[len(header) :]):
                    raise StrongroomError(
                        f'{file.name}: the row "{cells[0][:40]}" has more cells than the header. '
                        "Put quotes round a cell that holds the separator."
                    )
                row = dict(zip(header, cells, strict=False))
                start = _by_column(row).get("question") or ", ".join(filter(None, cells))
                yield f'question {next(numbers)} ("{start[:40]}")', row


def _column(name: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", name).casefold())


def _by_column(row: dict[str, Any]) -> dict[str, Any]:
    return {
        column: value
        for name, value in row.items()
        if (column := _column(name)) and value is not None
    }
