"""A source's documents as a tree: by a help file's own contents, and otherwise by their paths."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from strongroom_core.base.storage.database import Database
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.docsets import PAGES
from strongroom_core.library.readers.read import INSIDE
from strongroom_core.library.sites.addresses import folder_of
from strongroom_core.library.sources import SourceRow

_DOCUMENTS = """
    SELECT documents.path, iif(titled, title, ''), type, file_id FROM documents
    JOIN contents ON contents.id = content_id WHERE source_id = ?"""
_PLACES = """
    SELECT file_id, member, place FROM files JOIN entries ON file_id = files.id
    WHERE source_id = ? AND place != '[]'"""
_UNLISTED = 10**9


@dataclass
class ContentsNode:
    """A folder, heading or document in a source's tree.

    A folder or a heading has no `path`. A document can have children: a mail's attachments.
    """

    title: str
    path: str = ""
    type: str = ""
    children: list["ContentsNode"] = field(default_factory=list)


def contents_of(db: Database, source: SourceRow) -> list[ContentsNode]:
    places = {(row[0], row[1]): row[2] for row in db.rows(_PLACES, (source.id,))}
    top = folder_of(source.path) if source.kind == "site" else source.path
    documents = []
    for path, title, type_, file_id in db.rows(_DOCUMENTS, (source.id,)):
        place = places.get((file_id, INSIDE + path.partition(INSIDE)[2]), "[]")
        documents.append((path, title, type_, json.loads(place)))
    return tree_of(top, documents)


def tree_of(top: str, documents: list[tuple[str, str, str, list[Any]]]) -> list[ContentsNode]:
    """Arranges the documents below `top` as a tree.

    Each document has its path, title, type, and any place in its help file's contents.
    """
    rows = []
    for path, title, type_, place in documents:
        holder = path.partition(INSIDE)[0]
        inner = (holder if place else path).replace(PAGES, ".docset/")
        inner = inner.removeprefix(top.rstrip("/")).removeprefix(PAGES.removeprefix(".docset"))
        steps = [(_UNLISTED, step) for step in re.split(r"!?[/\\]", inner) if step]
        steps += map(tuple, place)
        name = place[-1][1] if place else title or file_name(path)
        rows.append((steps or [(0, name)], name, path, type_))
    root = ContentsNode("")
    nodes: dict[tuple[object, ...], ContentsNode] = {(): root}
    for steps, name, path, type_ in sorted(rows, key=lambda row: _order(row[0])):
        for count in range(1, len(steps) + 1):
            if (key := tuple(steps[:count])) not in nodes:
                nodes[key] = ContentsNode(steps[count - 1][1])
                nodes[key[:-1]].children.append(nodes[key])
        node = nodes[tuple(steps)]
        node.title, node.path, node.type = name, path, type_
    while len(root.children) == 1 and not root.children[0].path:
        root = root.children[0]
    return root.children


def _order(steps: list[tuple[int, str]]) -> list[tuple[int, bool, str]]:
    return [(number, not name.startswith("index."), name.casefold()) for number, name in steps]
