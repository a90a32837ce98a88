"""Finds the tables in a document's stored text, so that the original file is not needed."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from strongroom_core.errors import RefusedError
from strongroom_core.readers.delimited import split_rows
from strongroom_core.readers.document import BLOCK_SEPARATOR, Block

MAX_CELLS = 12_000_000
_TYPED = ("xlsx", "xlsb", "xls", "ods", "json")


@dataclass(frozen=True)
class Sheet:
    """`typed` says that a program wrote the numbers, so 1.234 is not a thousand and more.

    A sheet that `is_tidy` is a header over data and nothing else.
    `start` and `end` count characters in the document's text.
    """

    name: str
    rows: Sequence[Sequence[str]]
    typed: bool = False
    is_tidy: bool = False
    page: int | None = None
    start: int = 0
    end: int = 0


def sheets_of(blocks: Sequence[Block], kind: str, name: str) -> list[Sheet]:
    """Each table goes by the heading above it, or else by `name`."""
    cells = sum(block.text.count("\t") + block.text.count("\n") for block in blocks)
    if cells > MAX_CELLS:
        raise RefusedError(f"{name} has more than {MAX_CELLS:,} cells, the most for a query.")
    if kind == "txt":
        text = BLOCK_SEPARATOR.join(block.text for block in blocks)
        rows = list(split_rows(lambda: io.StringIO(normalize("NFC", text))))
        is_table = sum(len(row) > 1 for row in rows) > max(1, sum(map(any, rows)) // 2)
        return [Sheet(name, rows, end=len(text))] if is_table else []
    sheets = []
    start = 0
    for block in blocks:
        end = start + len(block.text)
        if block.kind == "heading":
            name = block.text
        elif block.kind == "table":
            rows = [line.split("\t") for line in normalize("NFC", block.text).split("\n")]
            sheets.append(Sheet(name, rows, kind in _TYPED, page=block.page, start=start, end=end))
        start = end + len(BLOCK_SEPARATOR)
    return sheets
