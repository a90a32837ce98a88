"""The search pipeline: parse, retrieve from each backend, merge by rank, make snippets."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import TypeVar

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import RefusedError, SiteError
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.store.analyser import fold, word_spans, words
from strongroom_core.search.backend import (
    Backend,
    DocumentPage,
    Match,
    RemoteBackend,
    Retrieval,
    SearchRequest,
    UnreadMatch,
    path_key,
)
from strongroom_core.search.facets import count_facets
from strongroom_core.search.highlight import Highlighter
from strongroom_core.search.hits import document_hits, merged
from strongroom_core.search.merging import in_any, merge_pages, merge_retrievals
from strongroom_core.search.names import name_terms, typed_words
from strongroom_core.search.notes import NoteMatch, NoteSearch
from strongroom_core.search.query import TOO_DEEP, Query, leaves, parse
from strongroom_core.search.results import (
    Counts,
    DocumentRow,
    Hit,
    Mark,
    Mode,
    PassageResults,
    Results,
    Sort,
)
from strongroom_core.search.sorting import row_key

EVERYTHING = Scope()
_MAX_NAMED = 20
# So many words outside any condition are prose, and half as many if one is a stop word.
_PROSE_WORDS = 6
_QUESTION_MARKS = ("?", "？", "؟")
_ENDS_IN_EXCLUSION = re.compile(r' -(?:[^\W\d][^\s.?!]*|"[^"]*")$')
AS_PLAIN_TEXT = (
    "No document matches this with its quotes and operators, so it was searched as plain text."
)
NEEDS_ALL = "This job needs all of it: try again, or choose only your own sources."

M = TypeVar("M", UnreadMatch, NoteMatch)


class Search:
    """What the window, the command line and the agent's tools search with. Thread-safe."""

    def __init__(
        self,
        backends: Sequence[Backend],
        notes: NoteSearch | None = None,
        site: Callable[[], RemoteBackend | None] = lambda: None,
    ) -> None:
        self._own, self._site = backends, site
        self._note_search = notes

    def find(
        self,
        query: str,
        *,
        limit: int = 10,
        mode: Mode = "hybrid",
        scope: Scope = EVERYTHING,
        typing: bool = False,
        sort: Sort = "relevance",
        passages: int = 1,
        with_notes: bool = False,
    ) -> Results:
        """The best documents, or the first by `sort`, each with up to so many `passages`.

        Files that could not be read are found by name. While `typing`, the last word may be the
        start of one. Notes belong to no source, so `scope` does not limit them.
        """
        started = time.perf_counter()
        request = SearchRequest(parse(query, typing=typing), scope, limit, 1, mode, typing)
        request = replace(request, wants_corrections=True, sort=sort, others=passages - 1)
        parsed, found, fallback = self._retrieve_or_fall_back(query, request)
        unread, gaps = self._unread_matches(parsed, scope)
        found = replace(found, gaps=found.gaps or gaps)
        notes = self._note_matches(parsed) if with_notes else []
        others = _first(notes, sort, limit), _first(unread, sort, limit)
        hits = merged(document_hits(parsed, found.candidates), others, parsed, sort, limit)
        if elsewhere := [hit for hit in hits if hit.kind != "document"]:
            found = _less_found_in(found, parsed, elsewhere)
        remarks = self._remarks(query, parsed, found, len(hits))
        note = " ".join(
            in_any([found.gaps, fallback, found.filter_notes, remarks, found.semantic_notes])
        )
        suggestion = _corrected(query, found)
        took_ms = round((time.perf_counter() - started) * 1000, 1)
        lacking = tuple(found.missing), tuple(dict.fromkeys(found.gaps))
        return Results(query, found.mode, took_ms, hits, note, suggestion, *lacking)

    def notes(
        self, query: str, *, limit: int = 10, scope: Scope = EVERYTHING, sort: Sort = "relevance"
    ) -> list[Hit]:
        """The user's notes that match. There are none in a narrower `scope`."""
        parsed = parse(query)
        notes = _first(self._note_matches(parsed) if scope == EVERYTHING else [], sort, limit)
        return merged([], [notes], parsed, sort, limit)

    def unfolded(
        self, query: str, path: str, *, passages: int, scope: Scope, typing: bool = False
    ) -> Hit | None:
        """The hit that `find` gives for this path, with up to so many `passages`."""
        request = SearchRequest(parse(query, typing=typing), scope, 1, typing=typing)
        request = replace(request, others=passages - 1, only=path)
        parsed, found, _ = self._retrieve_or_fall_back(query, request)
        return next(iter(document_hits(parsed, found.candidates)), None)

    def counts(
        self,
        query: str,
        *,
        scope: Scope = EVERYTHING,
        typing: bool = False,
        with_notes: bool = True,
    ) -> Counts:
        """Counts what `find` would return with no limit. It costs more than `find`."""
        request = SearchRequest(parse(query, typing=typing), scope, 1, typing=typing)
        backends = self._backends(request.query, scope)
        request = replace(request, manual_if_empty=len(backends) == len(self._own))
        found = [backend.matches(request) for backend in backends]
        if not any(each.rows for each in found) and _is_prose(request.query):
            request = replace(request, query=parse(query, typing=typing, question=True))
            found = [backend.matches(request) for backend in backends]
        rows = [row for each in found for row in each.rows]
        unread, gaps = self._unread_matches(request.query, scope)
        rows += (_match(m.document, m.root) for m in unread)
        if with_notes:
            rows += (_match(m.document, "") for m in self._note_matches(request.query))
        return count_facets(rows, is_whole=not gaps and all(each.is_whole for each in found))

    def passages(
        self,
        query: str,
        *,
        limit: int,
        scope: Scope = EVERYTHING,
        per_document: int = 3,
        question: bool = False,
    ) -> list[Passage]:
        """The best passages for a job, which needs the query taken as it is and searched in full.

        Raises SiteError at a gap, or the job would take an outage for "not found". In a
        `question`, only filters are syntax: the rest just ranks.
        """
        parsed = parse(query, question=question)
        if parsed.is_empty:
            return []
        found = self._retrieve(SearchRequest(parsed, scope, limit, per_document))
        if found.gaps:
            raise SiteError(f"{found.gaps[0]} {NEEDS_ALL}")
        return [candidate.passage for candidate in found.candidates]

    def passages_with_note(
        self,
        query: str,
        *,
        limit: int,
        scope: Scope = EVERYTHING,
        per_document: int = 3,
        per_named: int = 0,
        question: bool = False,
    ) -> PassageResults:
        """The best passages for a conversation, which makes do with what can be found.

        As in `find`, gaps are reported and not raised, and prose that finds nothing is searched
        again as plain text. The note says so, and for a list what is missing or not returned.
        A document that the query names may have up to `per_named` passages.
        """
        parsed = parse(query, question=question)
        if parsed.is_empty:
            return PassageResults([])
        request = SearchRequest(parsed, scope, limit, per_document, per_named=per_named)
        parsed, found, fallback = self._retrieve_or_fall_back(query, request)
        passages = [candidate.passage for candidate in found.candidates]
        shown = len({passage.path for passage in passages})
        remarks = self._remarks(query, parsed, found, shown) if parsed.is_list else found.remarks
        gaps = " ".join(dict.fromkeys(found.gaps))
        return PassageResults(passages, " ".join([*fallback, *remarks]), gaps)

    def documents(self, query: str, scope: Scope = EVERYTHING) -> list[DocumentRow]:
        """Every document of the user's that matches, by path. An empty query matches them all.

        Nothing is ranked here, so a document must have every plain word, in some form, apart
        from stop words. `a OR b` asks for either. A source or date that is wrong raises.
        """
        parsed = _parse_whole(query)
        return merge_pages(
            list(backend.documents(parsed, scope)) for backend in self._backends(parsed, scope)
        )

    def named(self, name: str, scope: Scope = EVERYTHING) -> list[DocumentRow]:
        """The documents with `name` in their title or a path, whatever its case or slashes."""
        pages: list[list[DocumentPage]] = []
        for backend in self._backends(parse(""), scope):
            try:
                pages.append([backend.find_by_name(name, scope)])
            except SiteError:
                # In an outage, the user's own documents can still be named.
                if not any(page.rows for [page] in pages):
                    raise
        return merge_pages(pages)

    def paths_named(self, name: str, scope: Scope = EVERYTHING) -> list[str]:
        """The paths of the documents that best fit a path, file name, title or passage label."""
        wanted = path_key(name)
        if not wanted:
            return []
        # A passage's label is its document's title with more after it.
        start = wanted.partition(" · ")[0]
        by_fit: dict[tuple[int, int], list[str]] = {}
        for row in self.named(start, scope):
            # Identical copies are one choice, under the path that fits best.
            paths = (row.path, *row.copies)
            fit, path = max((_fit(wanted, path, row.title), path) for path in paths)
            if any(fit):
                by_fit.setdefault(fit, []).append(path)
        return by_fit[max(by_fit)] if by_fit else []

    def unread(self, query: str, scope: Scope = EVERYTHING) -> list[str]:
        """The files that could not be read, of those that `documents` might have listed."""
        parsed = _parse_whole(query)
        return sorted(
            in_any(backend.unread(parsed, scope) for backend in self._backends(parsed, scope))
        )

    def coverage_note(self, scope: Scope = EVERYTHING) -> str:
        """Says how much of each backend's collection can be searched."""
        return " ".join(backend.coverage().sentence for backend in self._backends(parse(""), scope))

    def marks(self, query: str, text: str, *, typing: bool = False) -> list[Mark]:
        """The spans of `text` to highlight for a query."""
        parsed = parse(query, typing=typing)
        if parsed.is_list:
            present = set(words(text))
            entries = (
                e for e in parsed.wanted if e.is_wildcard or present.issuperset(words(e.text))
            )
            parsed = replace(parsed, wanted=tuple(entries))
        return Highlighter(parsed).marks(text)

    def warm(self) -> None:
        """Loads the model and the vectors, so that the first search need not."""
        for backend in self._backends(parse(""), EVERYTHING):
            backend.warm()

    def _backends(self, query: Query, scope: Scope) -> list[Backend]:
        site = self._site()
        return [*self._own, site] if site and site.may_hold(query, scope) else list(self._own)

    def _retrieve_or_fall_back(
        self, typed: str, request: SearchRequest
    ) -> tuple[Query, Retrieval, list[str]]:
        """The query that was searched, what it found, and a note if that was the plain text."""
        found = self._retrieve(request)
        if not found.candidates and _is_prose(request.query):
            plain = parse(typed, typing=request.typing, question=True)
            again = self._retrieve(replace(request, query=plain))
            if again.candidates:
                return plain, again, [AS_PLAIN_TEXT]
        return request.query, found, []

    def _unread_matches(self, query: Query, scope: Scope) -> tuple[list[UnreadMatch], list[str]]:
        """The matches, and what could not be searched for them."""
        found: dict[str, UnreadMatch] = {}
        gaps = []
        for backend in self._backends(query, scope):
            try:
                found = {m.document.path: m for m in backend.unread_matches(query, scope)} | found
            except SiteError as error:
                gaps.append(str(error))
        return list(found.values()), gaps

    def _note_matches(self, query: Query) -> list[NoteMatch]:
        return self._note_search.matches(query) if self._note_search else []

    def _retrieve(self, request: SearchRequest) -> Retrieval:
        backends = self._backends(request.query, request.scope)
        request = replace(request, manual_if_empty=len(backends) == len(self._own))
        return merge_retrievals([backend.retrieve(request) for backend in backends], request)

    def _remarks(self, typed: str, query: Query, found: Retrieval, shown: int) -> Iterator[str]:
        """Yields what the user should know about a search that returned `shown` documents."""
        yield from found.remarks
        if query.too_deep:
            yield f"{TOO_DEEP} The innermost were ignored."
        if not shown and typed.strip():
            yield "Nothing matches in what was searched." if found.gaps else "Nothing matches."
            if len(query.wanted) > 1 and any(text.quoted for text in query.wanted):
                yield "Words in quotes must appear exactly so; try without the quotes."
        elif shown and found.missing:
            accented = {
                fold(each): each for each in re.findall(r"\w+", typed) if not each.isascii()
            }
            missing = (accented.get(word, word) for word in found.missing)
            yield f"Not found in any document: {_named(missing)}."
        if shown and found.inexact:
            yield f"Found only in another spelling or a longer name: {_named(found.inexact)}."
        if found.list_matches > shown > 0:
            # Phrases are checked only in the hits, and two backends may count one document.
            up_to = "Up to " if query.required or len(self._own) > 1 or self._site() else ""
            total = f"{up_to}{found.list_matches:,}"
            yield f"{total} documents match the list, and these are only the best of them."
        if found.too_common and not query.is_list:
            yield f"Too common to rank by: {_named(found.too_common)}."
        for word in found.partly_searched:
            yield f"Only some of the words that start with {word} were searched; {word}* finds all."


def _is_prose(query: Query) -> bool:
    """Whether it is a question or paragraph, whose quotes and operators may not be meant as such.

    Whoever joins a filter to its words or ends it with an exclusion is writing a query.
    """
    if not query.has_syntax or query.is_list or query.mixes_filters_in:
        return False
    if _ENDS_IN_EXCLUSION.search(query.pasted):
        return False
    judged = {leaf for node in query.required for leaf in leaves(node)}
    loose = [word for text in query.wanted if text not in judged for word in words(text.text)]
    if query.pasted.rstrip('")').endswith(_QUESTION_MARKS):
        return bool(loose)
    return len(loose) >= (_PROSE_WORDS if STOP_WORDS.isdisjoint(loose) else _PROSE_WORDS // 2)


def _first(matches: Sequence[M], sort: Sort, limit: int) -> list[M]:
    """The first files or notes in that order. Of those that fit equally well, the newest."""
    if sort == "relevance":
        return nsmallest(limit, matches, key=lambda each: (-each.fit, -each.document.date))
    return nsmallest(limit, matches, key=lambda each: row_key(sort, each.document))


def _match(row: DocumentRow, root: str) -> Match:
    return Match(row.path, row.path, row.source, root, row.type, row.date)


def _less_found_in(found: Retrieval, query: Query, hits: Sequence[Hit]) -> Retrieval:
    """A word that a note or the name of an unread file has is not missing, nor misspelt."""
    terms = frozenset().union(*(name_terms(f"{hit.snippet} {hit.name}") for hit in hits))
    present = {each.word for each in typed_words(query) if each.is_in(terms)}
    return replace(
        found,
        missing=[each for each in found.missing if not present.issuperset(words(each))],
        corrections={word: near for word, near in found.corrections.items() if word not in present},
    )


def _corrected(typed: str, found: Retrieval) -> str:
    """The query with its unknown words replaced, or "" if none has a near word."""
    corrected = typed
    if any(found.corrections.values()):
        for start, end, word in reversed(word_spans(typed)):
            if replacement := found.corrections.get(word):
                corrected = corrected[:start] + replacement + corrected[end:]
    return corrected if corrected != typed else ""


def _fit(wanted: str, path: str, title: str) -> tuple[int, int]:
    """Scores 3 for the end of a path, 2 for a title or bare file name, 1 for a part of one, or 0.

    The second number breaks ties: of two titles that a label starts with, the longer is meant.
    """
    path, title = path_key(path), path_key(title)
    name = path.rpartition("/")[2]
    if path == wanted or path.endswith(f"/{wanted}"):
        return 3, 0
    titles = [t for t in (title, name.rpartition(".")[0]) if f"{wanted} · ".startswith(f"{t} · ")]
    if titles:
        return 2, max(map(len, titles))
    return int(wanted in name or wanted in title), 0


def _parse_whole(query: str) -> Query:
    """Parses a query, for the jobs that must not work from a part of it."""
    parsed = parse(query)
    if parsed.too_deep:
        raise RefusedError(TOO_DEEP)
    return parsed


def _named(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MAX_NAMED
    return ", ".join(distinct[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")
