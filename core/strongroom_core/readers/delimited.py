"""Splits CSV and its relatives into rows, whatever the separator."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_NUMBER_WITH_COMMA = re.compile(r"-?[\d.]+(?:,[\d.]+)*")
_LINE = re.compile(r".+\n?|\n")
_SAMPLE_CHARS = 100_000

csv.field_size_limit(2**31 - 1)


def split_rows(text: str) -> Iterator[list[str]]:
    """One at a time: as a list, the cells take ten times the memory of the text."""
    if declared := _DECLARED.match(text):
        return _parse(text[declared.end() :], declared[1])
    sample = text[:_SAMPLE_CHARS]
    separator = max(_SEPARATORS, key=lambda each: _fit(sample, each))
    return _parse(text, "\t" if _is_one_column(sample) else separator)


def _parse(text: str, separator: str) -> Iterator[list[str]]:
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    try:
        if '"' in text:
            deque(reader(_lines(text), strict=True), maxlen=0)
    except csv.Error:
        # A stray quote would swallow the rows after it, so here every line is one row.
        return (row for line in _lines(text) for row in reader([line]))
    return reader(_lines(text))


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def _fit(sample: str, separator: str) -> int:
    """How many rows it cuts into the same number of cells. Ties go to the rarer character."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 200)
    widths = [len(row) for row in rows if len(row) > 1]
    return len(widths) + max(Counter(widths).values(), default=0)


def _is_one_column(sample: str) -> bool:
    """A heading over numbers such as 1,5: the commas are not separators."""
    first, *rest = [line.strip() for line in sample.split("\n")[:200] if line.strip()] or [""]
    is_heading = not any(separator in first for separator in _SEPARATORS)
    return is_heading and all(map(_NUMBER_WITH_COMMA.fullmatch, rest))
