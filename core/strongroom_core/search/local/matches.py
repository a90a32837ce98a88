"""Reads what all of a search's matches are sorted and counted by, without their text."""

import json
from functools import partial

from strongroom_core.library.paths import file_name
from strongroom_core.library.store.arrays import Mask
from strongroom_core.search.backend import Match, SearchRequest
from strongroom_core.search.local.ranking import Order
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.results import Sort
from strongroom_core.search.sorting import sort_key

_THESE = """
    FROM json_each(?) AS wanted CROSS JOIN documents ON documents.id = wanted.value
    JOIN contents ON contents.id = content_id JOIN sources ON sources.id = source_id"""


def order_for(index: IndexSnapshot, request: SearchRequest) -> Order | None:
    """The order that a request asks for, if it is not the best first."""
    if request.only:
        return partial(_at_path, index, request.only)
    return None if request.sort == "relevance" else partial(_sorted, index, request.sort)


def match_rows(index: IndexSnapshot, document_ids: list[int]) -> list[Match]:
    # Contents that were read from the same bytes are one hit.
    rows = index.connection.execute(
        "SELECT iif(digest = '', content_id, digest || packed), documents.path, name,"
        f" sources.path, documents.type, coalesce(date, modified) {_THESE}",
        (json.dumps(document_ids),),
    )
    return list(map(Match._make, rows))


def _at_path(index: IndexSnapshot, path: str, documents: Mask) -> list[int]:
    matching = index.catalog.contents_of(documents)
    rows = index.connection.execute("SELECT content_id FROM documents WHERE path = ?", (path,))
    return [content for (content,) in rows if content < len(matching) and matching[content]]


def _sorted(index: IndexSnapshot, sort: Sort, documents: Mask) -> list[int]:
    # Copies go by the one that is shown, which comes last here.
    rows = index.connection.execute(
        f"SELECT content_id, coalesce(date, modified), documents.path {_THESE}"
        " ORDER BY kind = 'pack' DESC, length(documents.path) DESC, documents.path DESC",
        (json.dumps(index.catalog.document_ids[documents].tolist()),),
    )
    keys = {content: sort_key(sort, date, file_name(path), path) for content, date, path in rows}
    return sorted(keys, key=keys.__getitem__)
