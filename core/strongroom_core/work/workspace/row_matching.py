"""Tells which of a document's old rows each new one replaces, so that work on them is kept."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence

from strongroom_core.base.text.quotations import folded_words
from strongroom_core.work.workspace.table import Cell

_Cells = Mapping[str, Cell]


def match_rows(old: Sequence[_Cells], new: Sequence[_Cells]) -> dict[int, int]:
    """Returns the index of the old row for each new row that has one. Names must be spelt alike."""
    names = sorted({name for cells in old for name in cells} & {n for cells in new for n in cells})

    def values(cells: _Cells) -> Hashable:
        found = tuple(cells.get(name, Cell()).value.casefold() for name in names)
        return found if any(found) else None

    keys: tuple[Callable[[_Cells], Hashable], ...] = (
        lambda cells: (_quotation(cells), values(cells)) if _quotation(cells) else None,
        values,
        _quotation,
    )
    matched: dict[int, int] = {}
    for key in keys:
        taken, free = set(matched.values()), defaultdict[Hashable, deque[int]](deque)
        for at, cells in enumerate(old):
            if at not in taken and key(cells):
                free[key(cells)].append(at)
        for at, cells in enumerate(new):
            if at not in matched and (alike := free.get(key(cells))):
                matched[at] = alike.popleft()
    return matched


def _quotation(cells: _Cells) -> Hashable:
    """The words that most of the row's cells rest on. An edited cell keeps its quotation."""
    quotes = Counter(cell.quote for cell in cells.values() if cell.quote)
    return tuple(folded_words(max(quotes, key=lambda q: (quotes[q], len(q)), default="")))
