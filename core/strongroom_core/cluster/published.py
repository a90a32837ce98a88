"""The site's sources and documents, as a desk sees them. Nothing of them is stored."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from strongroom_core.base.errors import NotFoundError, RefusedError, SiteError
from strongroom_core.cluster import layout
from strongroom_core.cluster.client import (
    MOST_HITS,
    Cluster,
    Json,
    Searcher,
    hits_of,
    parsing_reply,
)
from strongroom_core.cluster.records import FileData, PublishedPart, stored_document, text_id
from strongroom_core.library.contents import ContentsNode, tree_of
from strongroom_core.library.status import Coverage, Source
from strongroom_core.library.store.documents import StoredDocument

MAX_LISTED = 200_000
_CACHED = 16
_MOST_AT_A_PATH = 20


@dataclass
class PublishedSource:
    """A source, the index that its alias names now, and its publishers' parts."""

    name: str
    index: str
    parts: list[PublishedPart] = field(default_factory=list)

    @property
    def is_readable(self) -> bool:
        return self.parts[0].layout == layout.LAYOUT

    @property
    def note(self) -> str:
        """Why not all of it can be searched, or ""."""
        if not self.is_readable:
            return (
                f"{self.name} was published by another version of Strongroom, and cannot be "
                "searched until both are the same."
            )
        arriving = ", ".join(part.root for part in self.parts if not part.is_whole)
        return (
            arriving and f"{self.name} is not yet wholly published: {arriving} is still arriving."
        )

    def total(self, count: str) -> int:
        return sum(getattr(part, count) for part in self.parts)


class SiteLibrary:
    """Reads the published sources and documents. Thread-safe.

    It asks the server each time, so that the server alone decides who may read what.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._last_seen: list[PublishedSource] = []
        self._lock = threading.Lock()
        self._texts: OrderedDict[str, StoredDocument] = OrderedDict()

    def listing(self, gaps: list[str] | None = None) -> list[PublishedSource]:
        """The sources that the user may search."""
        found: dict[str, PublishedSource] = {}
        body = {"query": layout.of_kind("part"), "size": MOST_HITS}
        with parsing_reply():
            for hit in hits_of(*Searcher(self.cluster, [layout.EVERY_ALIAS], gaps).search(body)):
                part, index = PublishedPart(**hit["_source"]["data"]), hit["_index"]
                found.setdefault(index, PublishedSource(part.source, index)).parts.append(part)
        listed = sorted(found.values(), key=lambda source: source.name.casefold())
        if not gaps:
            self._last_seen = listed
        return listed

    def was_published(self, name: str) -> bool:
        return any(source.name.casefold() == name.casefold() for source in self._last_seen)

    def sources(self) -> list[Source]:
        """The sources as the Library lists them. In an outage, those that were last seen."""
        listed, problem = self._as_known()
        return [
            Source(
                name=source.name,
                path=f"Site library at {self.cluster.host}",
                kind="published",
                reachable=not problem,
                documents=source.total("documents"),
                unread=source.total("unread"),
                excludes=(),
                note=problem or source.note,
                listed=True,
            )
            for source in listed
        ]

    def coverage(self) -> Coverage:
        listed, problem = self._as_known()
        counts = ("documents", "passages", "embedded", "unread")
        totals = {count: sum(source.total(count) for source in listed) for count in counts}
        problem = problem or " ".join(filter(None, (source.note for source in listed)))
        nothing = Coverage(0, 0, 0, 0, 0, (), (), holder="site library", problem=problem)
        return replace(nothing, **totals)  # type: ignore[arg-type]

    def generation(self) -> int:
        listed, problem = self._as_known()
        return hash((problem, *(part.published for source in listed for part in source.parts)))

    def digest(self, path: str) -> str | None:
        with parsing_reply():
            found = self._at(path, "")
            return str(found["_source"]["digest"]) if found else None

    def document(self, path: str, digest: str = "") -> StoredDocument:
        with parsing_reply():
            if not (found := self._at(path, digest)):
                raise NotFoundError(f"{path} is not in the library.")
            own = found["_source"]
            with self._lock:
                if own["version"] in self._texts:
                    return self._texts[own["version"]]
            query = {"ids": {"values": [text_id(own["version"])]}}
            texts = hits_of(*Searcher(self.cluster, [layout.EVERY_ALIAS]).search({"query": query}))
            if not texts:
                raise SiteError(f"{path} is being published again. Try again in a moment.")
            packed = texts[0]["_source"]["data"]["packed"]
            document = stored_document(FileData(**own["data"]), own["digest"], packed)
        with self._lock:
            self._texts[own["version"]] = document
            if len(self._texts) > _CACHED:
                self._texts.popitem(last=False)
        return document

    def contents(self, name: str) -> list[ContentsNode]:
        searcher = Searcher(self.cluster, [layout.alias_of(name)])
        with parsing_reply():
            files = (file for file, _ in every_file(searcher, layout.of_kind("document")))
            return tree_of("", [(file.path, file.title, file.type, []) for file in files])

    def _as_known(self) -> tuple[list[PublishedSource], str]:
        try:
            return self.listing(), ""
        except SiteError as error:
            if not error.is_transient:
                self._last_seen = []
            return self._last_seen, str(error)

    def _at(self, path: str, digest: str) -> Json | None:
        # Only a hash is sent, since the path may be that of a private file which is gone.
        query = layout.of_kind("document", {"term": {"path_hash": layout.hashed(path)}})
        gaps: list[str] = []
        searcher = Searcher(self.cluster, [layout.EVERY_ALIAS], gaps)
        hits = hits_of(*searcher.search({"query": query, "size": _MOST_AT_A_PATH, "sort": ["key"]}))
        if gaps and not hits:
            raise SiteError(gaps[0], is_transient=True)
        return max(hits, key=lambda hit: hit["_source"]["digest"] == digest, default=None)


def every_file(searcher: Searcher, query: Json) -> Iterator[tuple[FileData, str]]:
    """Each document or unread file that matches, with its digest."""
    [reply] = searcher.search({"query": query, "size": 0, "track_total_hits": MAX_LISTED + 1})
    if reply["hits"]["total"]["value"] > MAX_LISTED:
        raise RefusedError(
            f"This would list more than {MAX_LISTED:,} documents of the site library. "
            "Choose a source, or narrow the search."
        )
    fields: Sequence[str] = ("data", "digest")
    for page in searcher.pages(query, fields):
        yield from (
            (FileData(**h["_source"]["data"]), h["_source"].get("digest", "")) for h in page
        )
