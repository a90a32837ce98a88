"""The backend for this computer's corpus. Each call sees it as it is, whoever is indexing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import apsw
import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.storage.database import Database
from strongroom_core.library.library import Library
from strongroom_core.library.status import Coverage
from strongroom_core.library.store.arrays import Integers, integers
from strongroom_core.library.store.keywords import KeywordIndex
from strongroom_core.library.store.vectors import VectorIndex
from strongroom_core.models.embedding.embedders import Embedders
from strongroom_core.search.backend import (
    Candidate,
    DocumentPage,
    Matches,
    Retrieval,
    SearchRequest,
    UnreadMatch,
    path_key,
)
from strongroom_core.search.filter_values import Tagged, asks_for_manual
from strongroom_core.search.local.conditions import Conditions
from strongroom_core.search.local.filters import Filters
from strongroom_core.search.local.matches import match_rows, order_for
from strongroom_core.search.local.ranking import RankedContent, Ranking
from strongroom_core.search.local.snapshot import Catalog, IndexSnapshot
from strongroom_core.search.local.spelling import corrections
from strongroom_core.search.local.unread import UnreadFiles
from strongroom_core.search.query import Query, parse
from strongroom_core.search.query_vector import (
    QUERY_CHARS,
    EmbedderFailedError,
    NoVectorsError,
    QueryVector,
    SemanticSearch,
)
from strongroom_core.search.results import DocumentRow
from strongroom_core.search.terms import plain_words

PAGE_ROWS = 1000
MOST_READ_TO_COUNT = 1000
_HAS_OWN_DOCUMENTS = """
    SELECT 1 FROM sources CROSS JOIN documents ON source_id = sources.id
    WHERE kind != 'help' LIMIT 1"""
_NAMES = """
    SELECT documents.id, documents.path, iif(titled, title, '')
    FROM documents JOIN contents ON contents.id = content_id"""
# These include the files and folders that the scan could not open, but not links that it left.
# The type of a file that was not read is whatever follows the last dot.
_UNREAD = """(
    SELECT id, source_id, path, modified, date, author, sender, recipients,
        lower(substr(path, length(rtrim(path, replace(path, '.', ''))) + 1)) AS type
    FROM shown_unread
    WHERE file_id IS NOT NULL OR (source_id IS NOT NULL AND reason = 'unreadable'))"""


class LocalBackend:
    def __init__(
        self,
        db: Database,
        library: Library,
        keywords: KeywordIndex,
        vectors: VectorIndex,
        embedders: Embedders,
        tagged: Tagged,
    ) -> None:
        self._db = db
        self._library = library
        self._keywords = keywords
        self._semantic = SemanticSearch(vectors, embedders)
        self._tagged = tagged
        self._unread_files = UnreadFiles()
        self._lock = threading.Lock()
        self._catalog = Catalog()
        self._generation: int | None = None

    def retrieve(self, request: SearchRequest) -> Retrieval:
        query = request.query
        vector, semantic_note = self._embed(request)
        mode = request.mode if vector else "keyword"
        with self._snapshot(self._ranks_manual(request)) as (index, filters):
            ranking = Ranking(index, filters, request)
            ranked = []
            if not query.is_empty:
                each, order = request.per_document + request.others, order_for(index, request)
                ranked = ranking.best(
                    request.limit, each, vector, mode != "semantic", order, request.per_named
                )
            unknown = ranking.unknown_words if request.wants_corrections else []
            return Retrieval(
                candidates=list(_candidates(index, ranking, ranked, request)),
                mode=mode,
                semantic_notes=[semantic_note] if semantic_note else [],
                filter_notes=[*filters.problems, *filters.notes],
                missing=ranking.missing,
                inexact=ranking.listed.inexact,
                too_common=ranking.too_common,
                partly_searched=ranking.partly_searched,
                list_matches=ranking.matching if ranking.listed.entries_in else 0,
                corrections=corrections(index, unknown, ranking.searched),
            )

    def matches(self, request: SearchRequest) -> Matches:
        if request.query.is_empty:
            return Matches([], is_whole=True)
        vector, _ = self._embed(request)
        with self._snapshot(self._ranks_manual(request)) as (index, filters):
            ranking = Ranking(index, filters, request)
            by_keyword = not vector or request.mode != "semantic"
            ids, is_whole = ranking.every(vector, by_keyword, MOST_READ_TO_COUNT)
            return Matches(match_rows(index, ids), is_whole)

    def unread_matches(self, query: Query, scope: Scope) -> list[UnreadMatch]:
        with self._db.read() as connection:
            generation = self._library.generation()
            filters = partial(self._unread_filters, connection)
            return self._unread_files.matches(connection, generation, filters, query, scope)

    def documents(self, query: Query, scope: Scope) -> Iterator[DocumentPage]:
        # All pages are read in one transaction, or indexing could move a document between them.
        rows, problems = self._matching(query, scope)
        for start in range(0, max(1, len(rows)), PAGE_ROWS):
            yield DocumentPage(rows[start : start + PAGE_ROWS], problems)

    def find_by_name(self, name: str, scope: Scope) -> DocumentPage:
        key, everything = path_key(name), parse("")
        with self._snapshot(asks_for_manual(everything, scope)) as (index, filters):
            names = index.connection.execute(_NAMES)
            named = [id_ for id_, *both in names if any(key in path_key(each) for each in both)]
            catalog, passing = index.catalog, filters.searchable(everything, scope)
            # A row lists all its copies in the scope, whatever their names.
            contents = catalog.contents_of(passing & np.isin(catalog.document_ids, named))
            ids = catalog.document_ids[passing & contents[catalog.document_contents]]
            return DocumentPage(index.documents(ids.tolist()), filters.problems)

    def unread(self, query: Query, scope: Scope) -> list[str]:
        with self._db.read() as connection:
            ids, filters = self._unread_filters(connection)
            passing = set(ids[filters.searchable(query, scope)].tolist())
            rows = connection.execute(f"SELECT id, path FROM {_UNREAD}")
            return [path for row, path in rows if row in passing]

    def coverage(self) -> Coverage:
        return self._library.coverage()

    def warm(self) -> None:
        self._semantic.warm()

    def _ranks_manual(self, request: SearchRequest) -> bool:
        is_asked = asks_for_manual(request.query, request.scope)
        return is_asked or (request.manual_if_empty and not self._db.value(_HAS_OWN_DOCUMENTS))

    def _unread_filters(self, connection: apsw.Connection) -> tuple[Integers, Filters]:
        ids = integers(connection.execute(f"SELECT group_concat(id) FROM {_UNREAD}").get)
        return ids, Filters(connection, _UNREAD, ids, self._tagged)

    def _matching(self, query: Query, scope: Scope) -> DocumentPage:
        with self._snapshot(asks_for_manual(query, scope)) as (index, filters):
            passing = filters.searchable(query, scope)
            conditions = Conditions(index, filters, [*query.required, *plain_words(query)])
            # Signs alone, such as "???", are a query that nothing matches, and not an empty one.
            if query.is_empty and query.pasted.strip("*"):
                return DocumentPage([], filters.problems)
            possible = np.flatnonzero(passing & conditions.possible).tolist()
            ids = index.catalog.document_ids[list(filter(conditions.admits, possible))]
            return DocumentPage(index.documents(ids.tolist()), filters.problems)

    def _embed(self, request: SearchRequest) -> tuple[QueryVector | None, str]:
        """The query's vector if it needs one, and a note on what semantic search cannot cover."""
        query, mode = request.query, request.mode
        if not query.wanted or mode == "keyword" or (mode == "hybrid" and query.is_list):
            return None, ""
        if request.typing and self._semantic.is_loading:
            return None, "Searched by keyword only. Search by meaning is still starting."
        try:
            vector = self._semantic.embed(query.text)
        except EmbedderFailedError as error:
            return None, f"Searched by keyword only. {error}"
        except NoVectorsError as error:
            # The library knows more, such as that a pack came from another embedder.
            return None, f"Searched by keyword only. {self._library.semantic_note() or error}"
        note = self._library.semantic_note()
        if len(query.text) > QUERY_CHARS:
            note = f"Meaning went by the query's first {QUERY_CHARS:,} characters. {note}".strip()
        return vector, note

    @contextmanager
    def _snapshot(self, with_manual: bool) -> Iterator[tuple[IndexSnapshot, Filters]]:
        if with_manual:
            self._library.ensure_manual()
        with self._db.read() as connection:
            # The view opens inside the lock, so the catalog is never newer than it.
            with self._lock:
                generation = self._library.generation()
                if generation != self._generation:
                    self._catalog = self._catalog.caught_up(connection, self._keywords.epoch())
                    self._generation = generation
                index = IndexSnapshot(connection, self._catalog, self._keywords, self._library)
            yield index, Filters(connection, "documents", index.catalog.document_ids, self._tagged)


def _candidates(
    index: IndexSnapshot, ranking: Ranking, ranked: list[RankedContent], request: SearchRequest
) -> Iterator[Candidate]:
    """Reads the text and the document of the best passages of the ranked contents."""

    def candidate(passage_id: int, passage: Passage, row: DocumentRow, score: float) -> Candidate:
        # Of several copies, a passage belongs to the one that passed the filters.
        passage = replace(passage, path=row.path, title=row.title)
        return Candidate(passage, row, score, tuple(ranking.listed.entries_in.get(passage_id, ())))

    each = max(request.per_document, request.per_named)
    scored = [(score, id_, one) for one in ranked for id_, score in one.passages[:each]]
    if each > 1:
        scored.sort(key=lambda entry: -entry[0])
    for score, passage_id, content in scored[: request.limit]:
        if passage := index.passage(passage_id):
            [row] = index.documents(content.documents)
            twins = index.documents(content.twins) if content.twins else []
            paths = (path for twin in twins for path in (twin.path, *twin.copies))
            row = replace(row, copies=(*row.copies, *(path for path in paths if path != row.path)))
            scores = dict(content.passages[each : content.matching])
            others = (candidate(id_, one, row, scores[id_]) for id_, one in index.read(scores))
            best = candidate(passage_id, passage, row, score)
            yield replace(best, more=content.matching - 1, others=tuple(others))
