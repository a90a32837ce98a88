"""What the value of a filter means, in any backend."""

from collections.abc import Callable
from datetime import datetime

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.text.dates import first_day_of
from strongroom_core.library.store.analyser import fold
from strongroom_core.search.query import Either, Filter, Not, Query, leaves, without_quotes

Tagged = Callable[[str], set[str]]

_TYPE_NAMES = {
    "htm": "html",
    "markdown": "md",
    "text": "txt",
    "jpeg": "jpg",
    "tif": "tiff",
    "word": "doc docx",
    "excel": "xls xlsx",
    "powerpoint": "ppt pptx",
    "email": "eml msg",
}
PEOPLE = {"from": "sender", "to": "recipients", "author": "author"}
NO_SOURCE, NO_TAG = "There is no source named {}.", "No document has the tag {}."
NO_DATE = "{0.field}:{0.value} is not a date. Write the year first, as in {0.field}:2025-01-31."


def types_named(names: str) -> list[str]:
    typed = [name.strip("*. ") for name in names.lower().split(",")]
    return typed + [kind for name in typed for kind in _TYPE_NAMES.get(name, "").split()]


def asks_for_manual(query: Query, scope: Scope) -> bool:
    """Whether the manual is the only source named. It never mixes with a user's documents."""
    names = {name.casefold() for name in scope.sources}
    for node in query.filters:
        named = [] if isinstance(node, Not) else leaves(node)
        names.update(n.value.casefold() for n in named if isinstance(n, Filter) and n.field == "in")
    return names == {"help"}


def sources_named(query: Query, scope: Scope) -> set[str]:
    """The folded names of the sources to which a search is certainly limited, if to any."""
    for node in query.filters:
        parts = node.parts if isinstance(node, Either) else (node,)
        names = {p.value.casefold() for p in parts if isinstance(p, Filter) and p.field == "in"}
        if len(names) == len(parts):
            return names | {name.casefold() for name in scope.sources}
    return {name.casefold() for name in scope.sources}


def plain_path(path: str) -> str:
    return without_quotes(fold(path)).replace("\\", "/")


def start_of(period: str) -> float | None:
    """When a year, month or day begins, in local time."""
    day = first_day_of(period)
    if day is None:
        return None
    start = datetime(day.year, day.month, day.day)
    # Windows knows local time only between these years.
    if 1970 < start.year < 3000:
        return start.timestamp()
    return (start - datetime(1970, 1, 1)).total_seconds()
