"""The passages that the cluster found by keyword, with their documents and vectors."""

from base64 import b64decode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from strongroom_core.base.documents.passage import Passage
from strongroom_core.cluster.client import MOST_HITS, Json, Searcher, hits_of
from strongroom_core.cluster.layout import of_kind
from strongroom_core.cluster.records import FileData, PassageData
from strongroom_core.search.query import QueryText


@dataclass
class PooledPassage:
    """A candidate. `terms` numbers the query's terms that it has, and `entries` are a list's."""

    index: str
    digest: str
    version: str
    data: PassageData
    file: FileData
    by_keyword: float
    terms: frozenset[int]
    document_score: float
    entries: list[QueryText] = field(default_factory=list)
    score: float = 0

    @cached_property
    def passage(self) -> Passage:
        return self.data.passage(self.file, self.digest)

    @property
    def vector(self) -> bytes:
        return b64decode(self.data.vector)


def place_of(hit: Json) -> tuple[str, int]:
    """What a passage shares with its like in an identical file."""
    return hit["_source"]["digest"], hit["_source"]["data"]["place"][0]


def with_documents(
    searcher: Searcher, hits: Iterable[Json], scoring: Sequence[Json]
) -> dict[tuple[str, int], PooledPassage]:
    """Joins passages to their documents, leaving out versions that are unfinished or replaced."""
    hits = list(hits)
    versions = sorted({hit["_source"]["version"] for hit in hits})
    chunks = (versions[at : at + MOST_HITS] for at in range(0, len(versions), MOST_HITS))
    bodies = (
        {
            "query": {
                "bool": {
                    "filter": of_kind("document", {"terms": {"version": chunk}}),
                    "should": scoring,
                }
            },
            "size": len(chunk),
        }
        for chunk in chunks
    )
    documents = {
        found["_source"]["version"]: (FileData(**found["_source"]["data"]), found["_score"])
        for reply in searcher.search(*bodies)
        for found in hits_of(reply)
    }
    pool: dict[tuple[str, int], PooledPassage] = {}
    for hit in hits:
        own = hit["_source"]
        if own["version"] in documents and place_of(hit) not in pool:
            file, score = documents[own["version"]]
            terms = frozenset(map(int, hit.get("matched_queries", ())))
            data = PassageData(**own["data"])
            pool[place_of(hit)] = PooledPassage(
                hit["_index"],
                own["digest"],
                own["version"],
                data,
                file,
                hit["_score"] or 0,
                terms,
                score,
            )
    return pool
