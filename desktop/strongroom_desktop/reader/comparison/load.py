"""Fetches and compares the two documents, and lays out their lines. Runs on a worker thread."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from strongroom_core.agent.comparison import AlignedRow, ComparedDocument, Comparer, Comparison
from strongroom_core.base import CancelToken, NotFoundError
from strongroom_core.library import StoredDocument, file_name
from strongroom_core.runtime import Runtime
from strongroom_desktop.shared.navigation import CompareTarget

# So many unchanged rows stay in view on either side of a difference.
CONTEXT_ROWS = 1


@dataclass(frozen=True)
class DiffLine:
    """A line of the view: a row, or the unchanged rows that are `folded` into it.

    `difference` counts from 1, and is 0 for a row in none. The row that `begins` one has `places`.
    """

    row: AlignedRow
    difference: int = 0
    begins: bool = False
    places: tuple[str, str] = ("", "")
    folded: tuple[AlignedRow, ...] = ()


@dataclass(frozen=True)
class LoadedPair:
    """Two documents ready to compare. `warning` says that one has changed since the answer."""

    comparer: Comparer
    warning: str


def load_pair(runtime: Runtime, target: CompareTarget, stop: CancelToken) -> LoadedPair:
    def load(compared: ComparedDocument) -> StoredDocument:
        path = compared.path_now(
            map(runtime.documents.follow, target.cited),
            runtime.library.digest,
            lambda: runtime.search.documents(""),
        )
        try:
            return runtime.library.document(path)
        except NotFoundError as error:
            raise NotFoundError(f"{file_name(path)} is gone, or cannot be read. {error}") from error

    old, new = load(target.old), load(target.new)
    changed = [
        file_name(document.path)
        for compared, document in ((target.old, old), (target.new, new))
        if not document.digest.startswith(compared.digest)
    ]
    warning = (
        f"{' and '.join(changed)} {'has' if len(changed) == 1 else 'have'} changed since the "
        "answer was written. This compares the documents as they are now."
    )
    return LoadedPair(Comparer(old, new, stop), warning if changed else "")


def lines_of(comparison: Comparison) -> list[DiffLine]:
    """The comparison's rows, with each long unchanged stretch folded."""
    numbers = {
        id(row): number
        for number, difference in enumerate(comparison.differences, 1)
        for row in difference.rows
    }

    def changed(rows: list[AlignedRow]) -> Iterator[DiffLine]:
        for at, row in enumerate(rows):
            number = numbers.get(id(row), 0)
            if at and numbers.get(id(rows[at - 1]), 0) == number:
                yield DiffLine(row, number)
            else:
                old = comparison.old.outline.place(row.old) if row.old else ""
                new = comparison.new.outline.place(row.new) if row.new else ""
                yield DiffLine(row, number, True, (old, new))

    runs = [list(run) for _, run in groupby(comparison.rows, lambda row: row.change == "same")]
    lines: list[DiffLine] = []
    for index, rows in enumerate(runs):
        first = CONTEXT_ROWS if index else 0
        last = len(rows) - (CONTEXT_ROWS if index + 1 < len(runs) else 0)
        if rows[0].change != "same":
            lines += changed(rows)
        elif last - first < 2:
            lines += map(DiffLine, rows)
        else:
            fold = DiffLine(rows[first], folded=tuple(rows[first:last]))
            lines += [*map(DiffLine, rows[:first]), fold, *map(DiffLine, rows[last:])]
    return lines
