"""Finds the document that a link leads to. It looks only in the corpus, and opens nothing."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from strongroom_core.base.storage.database import Database
from strongroom_core.library.readers.read import INSIDE
from strongroom_core.library.sites.addresses import canonical, is_address, page_path

_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|[/\\]{2}")
# What a server or a generator would add to find the page.
_ENDINGS = ("", ".html", "/index.html", ".md", "/README.md", "/index.md")


class LinkTarget(NamedTuple):
    path: str
    anchor: str


def follow_link(db: Database, path: str, root: str, link: str) -> LinkTarget | None:
    """Where a link of the document at `path` leads. `root` is what a leading slash stands for."""
    if link.startswith(INSIDE):
        return LinkTarget(path + link, "")
    address, _, anchor = link.partition("#")
    candidates = list(_candidates(path, root, address)) if address else [path]
    # Help files and Windows ignore letter case, but that search has no index.
    for collation in ("", "COLLATE NOCASE")[: 1 if is_address(address) else 2]:
        marks = ", ".join("?" * len(candidates))
        rows = db.rows(
            f"SELECT path FROM documents WHERE path {collation} IN ({marks})", candidates
        )
        if rows:
            return LinkTarget(min((each for (each,) in rows), key=len), unquote(anchor))
    return None


def _candidates(path: str, root: str, address: str) -> Iterator[str]:
    if is_address(address) or is_address(path):
        # A page's path has lost the slash that its address may have ended in.
        is_folder = "." not in path.rpartition("/")[2]
        for base in [f"{path}/", path] if is_folder else [path]:
            yield from filter(None, [page_path(canonical(address, base))])
        return
    name = unquote(address.rpartition("::")[2].partition("?")[0])
    if _ELSEWHERE.match(name):
        return
    holder, inside, inner = path.rpartition(INSIDE)
    paths = posixpath if inside or path.startswith("/") else ntpath
    start = ("" if inside else root) if name.startswith("/") else paths.dirname(inner)
    for ending in _ENDINGS:
        wanted = name.replace("\\", "/").strip("/") + ending
        yield holder + inside + paths.normpath(paths.join(start, wanted))
