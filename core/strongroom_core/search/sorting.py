"""The order of hits by date and by name."""

import re

from strongroom_core.library.store.analyser import fold
from strongroom_core.search.results import DocumentRow, Sort

_DIGITS = re.compile("[0-9]+")
_NUMBER_WIDTH = 20

SortKey = tuple[float, str, str]


def sort_key(sort: Sort, date: float, name: str, path: str) -> SortKey:
    """The newest first, or names as a file manager has them: "Part 9" before "part 10"."""
    if sort == "date":
        return -date, "", path
    return 0, _DIGITS.sub(lambda digits: digits[0].zfill(_NUMBER_WIDTH), fold(name)), path


def row_key(sort: Sort, row: DocumentRow) -> SortKey:
    return sort_key(sort, row.date, row.name, row.path)
