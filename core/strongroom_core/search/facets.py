"""Counts a search's facets: its matches by source, type, year and folder."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from strongroom_core.base.text.dates import local_day
from strongroom_core.library.paths import file_name
from strongroom_core.search.backend import Match
from strongroom_core.search.names import searched_name
from strongroom_core.search.results import Counts, Folder

T = TypeVar("T", bound=Hashable)


def count_facets(rows: Sequence[Match], *, is_whole: bool) -> Counts:
    return Counts(
        total=len({row.key for row in rows}),
        is_whole=is_whole,
        sources=_tally((row.source, row.key) for row in rows),
        types=_tally((row.type, row.key) for row in rows),
        years=_tally((day.year, row.key) for row in rows if (day := local_day(row.date))),
        folders=_by_folder([row for row in rows if row.root]),
    )


def _tally(pairs: Iterable[tuple[T, object]]) -> Counter[T]:
    return Counter(value for value, _ in set(pairs) if value)


def _by_folder(rows: Sequence[Match]) -> Counter[Folder]:
    """Counts by the folders at which each source's matches part, with all that is below them."""
    by_source: dict[str, dict[str, list[object]]] = {}
    for row in rows:
        by_source.setdefault(row.root, {}).setdefault(_folder_of(row.path), []).append(row.key)
    keys: dict[Folder, set[object]] = {}
    for root, folders in by_source.items():
        # A path may be another system's, which `commonpath` would misread.
        shared = _folder_of(os.path.commonprefix(list(folders)))  # noqa: RUF071
        for path, found in folders.items():
            child = path[: _with_slashes(path).find("/", len(shared)) + 1 or None]
            # A folder that holds all of a source's matches still parts them from other sources'.
            if child != shared or (len(folders) == 1 and len(child) > len(root) + 1):
                name = searched_name(child[:-1].removesuffix("!"), root)
                keys.setdefault(Folder(child, name), set()).update(found)
    return Counter({folder: len(found) for folder, found in keys.items()})


def _folder_of(path: str) -> str:
    return path.removesuffix(file_name(path))


def _with_slashes(path: str) -> str:
    return path if path.startswith("/") else path.replace("\\", "/")
