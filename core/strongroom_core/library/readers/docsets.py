"""Dash and Zeal docsets: a folder of web pages, with an SQLite index of the names they define.

Paths here have forward slashes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache
from typing import Self
from urllib.parse import unquote

import apsw

from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Symbol

PAGES = ".docset/Contents/Resources/Documents/"
_INDEX = ".docset/Contents/Resources/docSet.dsidx"
# Dash's own layout, and that of Apple's Core Data.
_QUERIES = {
    "searchIndex": "SELECT name, path FROM searchIndex WHERE type NOT IN ('Guide', 'Section')",
    "ZTOKEN": """SELECT ZTOKENNAME, ZPATH || '#' || coalesce(ZANCHOR, '') FROM ZTOKEN
        JOIN ZTOKENMETAINFORMATION AS meta ON meta.Z_PK = ZTOKEN.ZMETAINFORMATION
        JOIN ZFILEPATH ON ZFILEPATH.Z_PK = meta.ZFILE""",
}
_DIRECTIVE = re.compile(r"<dash_[^>]*>")


def index_beside(path: str) -> str:
    """The path of the index, if this is a page of a docset."""
    top, found, _ = path.partition(PAGES)
    return top + _INDEX if found else ""


def page_in(path: str) -> str:
    return path.partition(PAGES)[2]


class DocsetIndex:
    def __init__(self, by_page: dict[str, list[Symbol]]) -> None:
        self._by_page = by_page

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        """Reads an index. A broken one has no names, and the pages are read all the same."""
        by_page = defaultdict(list)
        with suppress(apsw.Error), closing(apsw.Connection(":memory:")) as connection:
            # A database in memory cannot be in write-ahead mode.
            connection.deserialize("main", data[:18] + b"\1\1" + data[20:])
            connection.pragma("trusted_schema", False)
            tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            for table in _QUERIES.keys() & {name for (name,) in tables}:
                for name, target in connection.execute(_QUERIES[table]):
                    page, _, anchor = _DIRECTIVE.sub("", str(target)).partition("#")
                    by_page[unquote(page)].append(Symbol(str(name), unquote(anchor)))
        return cls(by_page)

    def of(self, page: str) -> Sequence[Symbol]:
        return self._by_page.get(page, ())


def symbols_on_disk(path: str) -> Sequence[Symbol]:
    if index := index_beside(path):
        with suppress(OSError):
            return _loaded(index, system_path(index).stat().st_mtime_ns).of(page_in(path))
    return ()


@lru_cache(maxsize=2)
def _loaded(index: str, _modified: int) -> DocsetIndex:
    return DocsetIndex.of_bytes(system_path(index).read_bytes())
