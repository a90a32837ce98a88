"""The search pipeline: parse, retrieve from each backend, merge by rank, make snippets."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, RefusedError
from strongroom_core.library.store.analyser import word_spans, words
from strongroom_core.search.backend import (
    Backend,
    Candidate,
    DocumentPage,
    Retrieval,
    SearchRequest,
    path_key,
)
from strongroom_core.search.highlight import Highlighter
from strongroom_core.search.query import TOO_DEEP, Query, parse
from strongroom_core.search.results import DocumentRow, Hit, Mark, Mode, Results
from strongroom_core.search.snippets import Snippets

EVERYTHING = Scope()
# The usual constant of reciprocal rank fusion.
_RRF_K = 60
_MAX_NAMED = 20


class Search:
    """What the window, the command line and the agent's tools search with. Thread-safe."""

    def __init__(self, backends: Sequence[Backend]) -> None:
        self._backends = backends

    def find(
        self,
        query: str,
        *,
        limit: int = 10,
        mode: Mode = "hybrid",
        scope: Scope = EVERYTHING,
        typing: bool = False,
    ) -> Results:
        """The best documents. While `typing`, the last word may be the start of one."""
        started = time.perf_counter()
        parsed = parse(query, typing=typing)
        request = SearchRequest(parsed, scope, limit, 1, mode, typing, wants_corrections=True)
        found = self._retrieve(request)
        hits = list(_hits(parsed, found.candidates))
        notes = self._notes(query, parsed, found, len(hits))
        note = " ".join(_in_any([found.filter_notes, notes, found.semantic_notes]))
        suggestion = _corrected(query, found)
        took_ms = round((time.perf_counter() - started) * 1000, 1)
        return Results(query, found.mode, took_ms, hits, note, suggestion, tuple(found.missing))

    def passages(
        self,
        query: str,
        *,
        limit: int,
        scope: Scope = EVERYTHING,
        per_document: int = 3,
        question: bool = False,
    ) -> list[Passage]:
        """The best passages. In a `question`, only filters are syntax: the rest just ranks."""
        return self.passages_with_note(
            query, limit=limit, scope=scope, per_document=per_document, question=question
        )[0]

    def passages_with_note(
        self,
        query: str,
        *,
        limit: int,
        scope: Scope = EVERYTHING,
        per_document: int = 3,
        per_named: int = 0,
        question: bool = False,
    ) -> tuple[list[Passage], str]:
        """As `passages`. For a list, the note says what is missing and what is not returned.

        A document that the query names may have up to `per_named` passages.
        """
        parsed = parse(query, question=question)
        if parsed.is_empty:
            return [], ""
        found = self._retrieve(
            SearchRequest(parsed, scope, limit, per_document, per_named=per_named)
        )
        passages = [candidate.passage for candidate in found.candidates]
        shown = len({passage.path for passage in passages})
        note = " ".join(self._notes(query, parsed, found, shown)) if parsed.is_list else ""
        return passages, note

    def documents(self, query: str, scope: Scope = EVERYTHING) -> list[DocumentRow]:
        """Every document of the user's that matches, by path. An empty query matches them all.

        Nothing is ranked here, so a document must have every plain word, in some form, apart
        from stop words. `a OR b` asks for either. A source or date that is wrong raises.
        """
        parsed = _parse_whole(query)
        return _merge_pages(list(backend.documents(parsed, scope)) for backend in self._backends)

    def named(self, name: str, scope: Scope = EVERYTHING) -> list[DocumentRow]:
        """The documents with `name` in their title or a path, whatever its case or slashes."""
        return _merge_pages([each.find_by_name(name, scope)] for each in self._backends)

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
        return sorted(_in_any(backend.unread(parsed, scope) for backend in self._backends))

    def coverage_note(self) -> str:
        """Says how much of each backend's collection can be searched."""
        return " ".join(backend.coverage().sentence for backend in self._backends)

    def marks(self, query: str, text: str, *, typing: bool = False) -> list[Mark]:
        """The spans of `text` to highlight for a query."""
        parsed = parse(query, typing=typing)
        if parsed.is_list:
            present = set(words(text))
            entries = (e for e in parsed.wanted if e.prefix or present.issuperset(words(e.text)))
            parsed = replace(parsed, wanted=tuple(entries))
        return Highlighter(parsed).marks(text)

    def warm(self) -> None:
        """Loads the model and the vectors, so that the first search need not."""
        for backend in self._backends:
            backend.warm()

    def _retrieve(self, request: SearchRequest) -> Retrieval:
        """Asks each backend, and merges. Only what is lacking in all of them counts as lacking."""
        found = [backend.retrieve(request) for backend in self._backends]
        if len(found) == 1:
            return found[0]
        missing = _in_all([each.missing for each in found])
        not_as_typed = _in_all([[*each.inexact, *each.missing] for each in found])
        return Retrieval(
            candidates=_merge_by_rank([each.candidates for each in found], request),
            mode=found[0].mode if len({each.mode for each in found}) == 1 else "hybrid",
            semantic_notes=_in_any(each.semantic_notes for each in found),
            filter_notes=_in_all([each.filter_notes for each in found]),
            missing=missing,
            inexact=sorted(set(not_as_typed) - set(missing)),
            too_common=_in_any(each.too_common for each in found),
            partly_searched=_in_any(each.partly_searched for each in found),
            list_matches=sum(each.list_matches for each in found),
            corrections={
                word: next(filter(None, (each.corrections[word] for each in found)), "")
                for word in _in_all([each.corrections for each in found])
            },
        )

    def _notes(self, typed: str, query: Query, found: Retrieval, shown: int) -> Iterator[str]:
        """Yields what the user should know about a search that returned `shown` documents."""
        if query.too_deep:
            yield f"{TOO_DEEP} The innermost were ignored."
        if not shown and typed.strip():
            yield "Nothing matches."
            if len(query.wanted) > 1 and any(text.quoted for text in query.wanted):
                yield "Words in quotes must appear exactly so; try without the quotes."
        elif shown and found.missing:
            yield f"Not found in any document: {_named(found.missing)}."
        if shown and found.inexact:
            yield f"Found only in another spelling or a longer name: {_named(found.inexact)}."
        if found.list_matches > shown > 0:
            # Phrases are checked only in the hits, and two backends may count one document.
            up_to = "Up to " if query.required or len(self._backends) > 1 else ""
            count = f"{up_to}{found.list_matches:,}"
            yield f"{count} documents match the list, and these are only the best of them."
        if found.too_common and not query.is_list:
            yield f"Too common to rank by: {_named(found.too_common)}."
        for word in found.partly_searched:
            yield f"Only some of the words that start with {word} were searched; {word}* finds all."


def _merge_by_rank(rankings: list[Sequence[Candidate]], request: SearchRequest) -> list[Candidate]:
    """Reciprocal rank fusion, since backends' scores cannot be compared. Ties go to the first."""
    fused: dict[tuple[str, str, int], Candidate] = {}
    for ranking in rankings:
        for rank, candidate in enumerate(ranking, 1):
            key = candidate.passage.path, candidate.passage.digest, candidate.passage.start
            earlier = fused.get(key, replace(candidate, score=0))
            fused[key] = replace(earlier, score=earlier.score + 1 / (_RRF_K + rank))
    merged = []
    taken: Counter[tuple[str, str]] = Counter()
    for (path, digest, _), candidate in sorted(fused.items(), key=lambda item: -item[1].score):
        taken[path, digest] += 1
        if taken[path, digest] <= max(request.per_document, request.per_named):
            merged.append(candidate)
    return merged[: request.limit]


def _merge_pages(by_backend: Iterable[list[DocumentPage]]) -> list[DocumentRow]:
    """Joins the backends' documents, by path. Raises if all of them find a filter wrong."""
    rows: list[DocumentRow] = []
    problems = []
    for pages in by_backend:
        seen = {(row.path, row.digest) for row in rows}
        rows += [row for page in pages for row in page.rows if (row.path, row.digest) not in seen]
        problems.append(_in_any(page.problems for page in pages))
    if wrong := _in_all(problems):
        raise NotFoundError(" ".join(wrong))
    return sorted(rows, key=lambda row: row.path)


def _hits(query: Query, candidates: Sequence[Candidate]) -> Iterator[Hit]:
    """Gives each candidate its snippet. Of a list, only the entries that it has are highlighted."""
    shared = None if query.is_list else Snippets(query)
    for each in candidates:
        snippets = shared or Snippets(Query(each.entries, (), (), ""))
        snippet, marks = snippets.of(each.passage.text, each.passage.language)
        row = each.document
        yield Hit(
            each.passage, row.type, row.source, row.modified, each.score, row.copies, snippet, marks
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


def _in_any(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


def _in_all(lists: Sequence[Iterable[str]]) -> list[str]:
    common = set(lists[0]).intersection(*lists)
    return [item for item in dict.fromkeys(lists[0]) if item in common]


def _named(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MAX_NAMED
    return ", ".join(distinct[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")
