"""The search backend for the site library."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import SiteError
from strongroom_core.cluster.client import Json, Searcher, hits_of, parsing_reply
from strongroom_core.cluster.conditions import ClusterConditions, containing
from strongroom_core.cluster.layout import alias_of, of_kind
from strongroom_core.cluster.published import PublishedSource, SiteLibrary, every_file
from strongroom_core.cluster.records import FileData
from strongroom_core.cluster.rescoring import Rescorer
from strongroom_core.cluster.retrieval import SiteRetrieval
from strongroom_core.library.library import Library
from strongroom_core.library.status import Coverage
from strongroom_core.models.embedding.embedders import Embedders
from strongroom_core.search.backend import (
    DocumentPage,
    Match,
    Matches,
    Retrieval,
    SearchRequest,
    UnreadMatch,
    path_key,
)
from strongroom_core.search.filter_values import Tagged, asks_for_manual, sources_named
from strongroom_core.search.names import searched_name, typed_words
from strongroom_core.search.query import All, Filter, Query, leaves, parse
from strongroom_core.search.results import DocumentRow
from strongroom_core.search.term_index import TermIndex
from strongroom_core.search.terms import plain_words

NOT_SEARCHED = "Only the documents on this computer were searched."
MOST_COUNTED = 1000
_MOST_UNREAD = 200


class _View(NamedTuple):
    """The sources that a request covers, and what searches them."""

    sources: Sequence[PublishedSource]
    searcher: Searcher
    conditions: ClusterConditions


class SiteBackend:
    def __init__(
        self, site: SiteLibrary, library: Library, embedders: Embedders, tagged: Tagged
    ) -> None:
        self._site, self._library, self._tagged = site, library, tagged
        self._rescorer = Rescorer(embedders)

    def may_hold(self, query: Query, scope: Scope) -> bool:
        """Whether to ask the site. A search of the user's own documents stays on this computer."""
        names = sources_named(query, scope)
        own = {source.name.casefold() for source in self._library.own_sources()}
        if asks_for_manual(query, scope) or (
            names and names <= own and not any(map(self._site.was_published, names))
        ):
            return False
        return not (scope.paths and all(map(self._library.own_digest, scope.paths)))

    def retrieve(self, request: SearchRequest) -> Retrieval:
        gaps: list[str] = []
        try:
            with parsing_reply():
                sources, searcher, conditions = self._view(request.query, request.scope, gaps)
                retrieval = SiteRetrieval(searcher, conditions, request)
                if sources and not request.query.is_empty:
                    found = retrieval.retrieve(self._rescorer, sources)
                else:
                    found = retrieval.nothing()
        except SiteError as error:
            return Retrieval([], request.mode, gaps=[f"{NOT_SEARCHED} {error}"])
        found = replace(found, remarks=[*found.remarks, *(s.note for s in sources if s.note)])
        if gaps:
            # What was not searched may hold it.
            return replace(found, missing=(), inexact=(), corrections={}, gaps=gaps)
        return replace(found, filter_notes=[*conditions.problems, *conditions.notes])

    def matches(self, request: SearchRequest) -> Matches:
        gaps: list[str] = []
        try:
            with parsing_reply():
                sources, searcher, conditions = self._view(request.query, request.scope, gaps)
                if request.query.is_empty or not sources:
                    return Matches([], is_whole=not gaps)
                query = SiteRetrieval(searcher, conditions, request).matching_documents()
                hits = hits_of(*searcher.search({"query": query, "size": MOST_COUNTED}))
                files = [
                    (FileData(**hit["_source"]["data"]), hit["_source"]["digest"]) for hit in hits
                ]
        except SiteError:
            return Matches([], is_whole=False)
        rows = [
            Match(digest, f.path, f.source, f.root, f.type, f.row("").date) for f, digest in files
        ]
        return Matches(rows, is_whole=len(rows) < MOST_COUNTED and not gaps)

    def unread_matches(self, query: Query, scope: Scope) -> list[UnreadMatch]:
        with parsing_reply():
            sources, searcher, conditions = self._view(query, scope)
            if query.is_empty or not any(source.total("unread") for source in sources):
                return []
            typed = typed_words(query)
            terms = sorted({term for word in typed for each in word.spellings for term in each})
            having: list[Json] = [{"terms": {"name_terms": terms}}]
            having += [{"prefix": {"name_terms": word.start}} for word in typed if word.start]
            joined = [each for each in leaves(All(query.required)) if isinstance(each, Filter)]
            having += [
                {"bool": {"must": conditions.of(each), "_name": repr(each)}} for each in joined
            ]
            filters = of_kind("unread", *conditions.searchable(query, scope))
            named = {
                "bool": {
                    "filter": filters,
                    "should": having,
                    "minimum_should_match": int(bool(typed) and not joined),
                }
            }
            hits = hits_of(*searcher.search({"query": named, "size": _MOST_UNREAD}))
            files = [FileData(**hit["_source"]["data"]) for hit in hits]
        names: TermIndex[int] = TermIndex(prose=False)
        names.update({at: searched_name(file.path, file.root) for at, file in enumerate(files)})
        # The filters have been applied, but a query of nothing else must not become an empty one.
        rest = replace(query, filters=(All(()),))

        def passing(wanted: Filter) -> set[int]:
            return {
                at for at, hit in enumerate(hits) if repr(wanted) in hit.get("matched_queries", ())
            }

        return [
            UnreadMatch(files[at].row(""), files[at].root, problem, fit)
            for at, fit in names.matches(rest, passing).items()
            if (problem := files[at].problem)
        ]

    def documents(self, query: Query, scope: Scope) -> Iterator[DocumentPage]:
        if query.is_empty and query.pasted.strip("*"):
            yield DocumentPage([], [])
            return
        nodes = [*query.required, *plain_words(query)]
        yield self._listed(query, scope, lambda conditions: [*map(conditions.of, nodes)])

    def find_by_name(self, name: str, scope: Scope) -> DocumentPage:
        return self._listed(parse(""), scope, lambda _: [containing("lookup", path_key(name))])

    def unread(self, query: Query, scope: Scope) -> list[str]:
        with parsing_reply():
            sources, searcher, conditions = self._view(query, scope)
            wanted = of_kind("unread", *conditions.searchable(query, scope, if_unknown=True))
            return [file.path for file, _ in every_file(searcher, wanted)] if sources else []

    def coverage(self) -> Coverage:
        return self._site.coverage()

    def warm(self) -> None:
        self._rescorer.warm()

    def _listed(
        self, query: Query, scope: Scope, filters: Callable[[ClusterConditions], list[Json]]
    ) -> DocumentPage:
        by_digest: dict[str, list[FileData]] = {}
        with parsing_reply():
            sources, searcher, conditions = self._view(query, scope)
            wanted = of_kind("document", *conditions.searchable(query, scope), *filters(conditions))
            for file, digest in every_file(searcher, wanted) if sources else ():
                by_digest.setdefault(digest, []).append(file)
        return DocumentPage([_row(*each) for each in by_digest.items()], conditions.problems)

    def _view(self, query: Query, scope: Scope, gaps: list[str] | None = None) -> _View:
        """The sources to search. One that cannot be is noted in `gaps`, or else raises."""
        listed, names = self._site.listing(gaps), sources_named(query, scope)
        sources = [each for each in listed if not names or each.name.casefold() in names]
        for gap in (source.note for source in sources if not source.is_readable):
            if gaps is None:
                raise SiteError(gap)
            gaps.append(gap)
        sources = [source for source in sources if source.is_readable]
        languages = sorted({code for s in sources for part in s.parts for code in part.languages})
        searcher = Searcher(self._site.cluster, [alias_of(source.name) for source in sources], gaps)
        return _View(
            sources, searcher, ClusterConditions((s.name for s in listed), languages, self._tagged)
        )


def _row(digest: str, files: list[FileData]) -> DocumentRow:
    first = min(files, key=lambda file: file.path)
    return replace(
        first.row(digest), copies=tuple(sorted({file.path for file in files} - {first.path}))
    )
