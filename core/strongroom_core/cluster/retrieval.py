"""One search of the cluster: its requests, and the candidates that come of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise, takewhile

from strongroom_core.base.errors import SiteError
from strongroom_core.base.text.stems import stem
from strongroom_core.cluster.client import MOST_HITS, Json, Searcher, hits_of
from strongroom_core.cluster.conditions import (
    DOCUMENT,
    PASSAGE,
    ClusterConditions,
    all_of,
    any_form,
    any_of,
    clauses_in,
    match_phrase,
)
from strongroom_core.cluster.layout import hashed, of_kind
from strongroom_core.cluster.pool import PooledPassage, place_of, with_documents
from strongroom_core.cluster.published import PublishedSource
from strongroom_core.cluster.records import FileData
from strongroom_core.cluster.rescoring import Rescorer
from strongroom_core.library.store.analyser import words
from strongroom_core.search.backend import Candidate, Retrieval, SearchRequest
from strongroom_core.search.fusion import DEPTH
from strongroom_core.search.literals import (
    SAME_FORM,
    counts_in_any_form,
    entry_spellings,
    exact_strings,
    has_literal,
)
from strongroom_core.search.local.bm25 import (
    ADJACENT,
    NEAR,
    NEAR_WORDS,
    RESPELLING_WEIGHT,
    inverse_document_frequency,
)
from strongroom_core.search.query import Query, QueryText
from strongroom_core.search.sorting import row_key
from strongroom_core.search.terms import QueryTerm, query_terms

# These keep a query within OpenSearch's default of 1,024 clauses.
_MOST_CLAUSES, MAX_ENTRIES = 700, 1000
_MOST_PAIRS, _MOST_COUNTED, _ENTRIES_PER_QUERY = 24, 100, 50
_LITERAL_HITS, _LIST_HITS = 100, 3000
# Fewer letters start too many words to look for at each keystroke.
_TYPED_PREFIX_CHARS = 3
_ORDERS: dict[str, list[object]] = {
    "date": [{"date": "desc"}, "key"],
    "name": ["name_order", "key"],
}


class SiteRetrieval:
    def __init__(
        self, searcher: Searcher, conditions: ClusterConditions, request: SearchRequest
    ) -> None:
        self._searcher, self._conditions, self._request = searcher, conditions, request
        query = self._query = request.query
        self._searched = conditions.searchable(query, request.scope)
        if request.only:
            self._searched.append({"term": {"path_hash": hashed(request.only)}})
        self._admitted = [*self._searched, *map(conditions.of, query.required)]
        terms = [] if query.is_list else query_terms(query)
        self._partly = [
            t.words[0] for t in terms if t.unfinished and len(t.words[0]) < _TYPED_PREFIX_CHARS
        ]
        terms = [
            replace(t, prefix=False) if t.unfinished and t.words[0] in self._partly else t
            for t in terms
        ]
        self._placed = {term.position: term for term in terms if term.position is not None}
        counted = Counter(replace(t, position=None if t.position is None else 0) for t in terms)
        spent = accumulate(clauses_in(self._form(term, DOCUMENT)) for term in counted)
        fitting = sum(1 for _ in takewhile(lambda total: total <= _MOST_CLAUSES, spent))
        self._terms = dict(islice(counted.items(), fitting))
        self._is_cut = len(counted) > fitting
        if query.is_list and len(set(query.wanted)) > MAX_ENTRIES:
            raise SiteError(f"The site library takes a list of at most {MAX_ENTRIES:,} entries.")

    def retrieve(self, rescorer: Rescorer, sources: Sequence[PublishedSource]) -> Retrieval:
        if self._query.is_list:
            return self._list()
        pool, documents = self._pool()
        typed = {at: term for at, term in enumerate(self._terms) if term.position is not None}
        total = sum(source.total("documents") for source in sources)
        idfs = {
            at: self._terms[term] * inverse_document_frequency(max(1, documents[at]), total)
            for at, term in typed.items()
        }
        mode, notes = rescorer.rescore(pool, self._request, idfs, sources)
        missing = [
            term.words[0]
            for at, term in typed.items()
            if not documents[at] and len(term.words) == 1
        ]
        candidates, corrections = self._candidates(pool, missing)
        cut = [
            f"The site library was searched by only the first {len(self._terms)} words."
        ] * self._is_cut
        return Retrieval(
            candidates,
            mode,
            notes,
            missing=list(dict.fromkeys(missing)),
            partly_searched=self._partly,
            corrections=corrections,
            remarks=cut,
        )

    def nothing(self) -> Retrieval:
        """The result where no source is searched, which lacks every word."""
        entries = [entry.text for entry in self._query.wanted if self._query.is_list]
        missing = entries or [term.words[0] for term in self._placed.values()]
        return Retrieval(
            [], self._request.mode, missing=missing, corrections=dict.fromkeys(missing, "")
        )

    def matching_documents(self) -> Json:
        """The documents that a search with no limit would find, scored."""
        query = self._query
        if query.is_list:
            entries = dict.fromkeys(query.wanted)
            scoring = [any_of(self._entry(entry, DOCUMENT) for entry in entries)]
        else:
            scoring = self._scoring(DOCUMENT)
            named = [term.words[0] for term in self._terms if term.position is not None]
            scoring.append({"terms": {"name_terms": [*map(stem, named)]}})
        least = int(query.is_list or not query.terms_are_optional)
        filters = of_kind("document", *self._admitted)
        return {"bool": {"filter": filters, "should": scoring, "minimum_should_match": least}}

    def _pool(self) -> tuple[list[PooledPassage], list[int]]:
        """The passages to choose from, and how many searched documents have each term."""
        request, query, searcher = self._request, self._query, self._searcher
        size = min(MOST_HITS, max(DEPTH, 2 * request.limit, 2 * request.others))
        best: Json = {"query": self._passages(self._admitted), "size": size if self._terms else 0}
        if proximity := self._proximity():
            best["rescore"] = {
                "window_size": size,
                "query": {"rescore_query": {"bool": {"should": proximity}}},
            }
        forms = [self._form(term, DOCUMENT) for term in self._terms]
        counts = {"size": 0, "query": of_kind("document", *self._searched)}
        counts |= {"aggs": {"terms": {"filters": {"filters": forms}}}} if forms else {}
        literal = next((s for s in exact_strings(query)[:1] if s.boost != SAME_FORM), None)
        # A line such as `rm -rf` only looks like syntax, so whatever has it is excused from that.
        filters = self._admitted if query.mixes_filters_in else self._searched
        having = (
            [match_phrase(words(literal.text), PASSAGE)] if literal and words(literal.text) else []
        )
        exact = [
            {"query": self._passages(filters, one, least=0), "size": _LITERAL_HITS}
            for one in having
        ]
        found, counted, *exactly = searcher.search(best, counts, *exact)
        hits = hits_of(found)
        is_full = len(hits) == size
        distinct = len({hit["_source"]["digest"] for hit in hits})
        if request.sort != "relevance":
            hits = self._of_first_documents(request.sort, hits)
        elif distinct * request.per_document < request.limit and query.terms_are_optional:
            hits += self._collapsed(self._passages(self._admitted)) if is_full else []
            hits += self._of_first_documents("date", [])
        elif distinct < request.limit and is_full:
            hits += self._collapsed(self._passages(self._admitted))
        own = {place_of(hit) for hit in hits}
        lines = [hit for reply in exactly for hit in hits_of(reply)]
        pooled = with_documents(searcher, [*hits, *lines], self._scoring(DOCUMENT))
        pool = [
            each
            for at, each in pooled.items()
            if at in own or (literal and has_literal(each.passage, literal.text))
        ]
        if not query.wanted and len(pool) > len(own & pooled.keys()):
            # Whoever types NOT NULL wants that, and not every document without "null".
            pool = [each for each in pool if literal and has_literal(each.passage, literal.text)]
        buckets = counted.get("aggregations", {}).get("terms", {}).get("buckets")
        return pool, [bucket["doc_count"] for bucket in buckets or ()] or [0] * len(forms)

    def _of_first_documents(self, sort: str, hits: list[Json]) -> list[Json]:
        """The best passage of each of the first documents in that order, and their `hits`."""
        size = min(MOST_HITS, 2 * self._request.limit)
        body = {
            "query": self.matching_documents(),
            "sort": _ORDERS[sort],
            "size": size,
            "_source": ["version"],
        }
        versions = [hit["_source"]["version"] for hit in hits_of(*self._searcher.search(body))]
        best = self._collapsed(self._passages([], {"terms": {"version": versions}}, least=0), size)
        order = {version: at for at, version in enumerate(versions)}
        kept = [hit for hit in [*hits, *best] if hit["_source"]["version"] in order]
        return sorted(kept, key=lambda hit: order[hit["_source"]["version"]])

    def _collapsed(self, query: Json, size: int = 0) -> list[Json]:
        """The best passage of each document, by field collapsing.

        That scores every match, so it is used only where the best passages are too alike.
        """
        size = size or min(MOST_HITS, self._request.limit)
        body = {
            "query": query,
            "size": size,
            "collapse": {"field": "digest"},
            "sort": ["_score", "start"],
        }
        return hits_of(*self._searcher.search(body))

    def _passages(self, on_documents: list[Json], *filters: Json, least: int = 1) -> Json:
        named = [
            {"bool": {"must": q, "_name": str(at)}} for at, q in enumerate(self._scoring(PASSAGE))
        ]
        # Whatever has a word in `terms` is a passage.
        kind = [] if least and named else [of_kind("passage")]
        filters = (*kind, *filters, *_in_documents(on_documents))
        return {"bool": {"filter": filters, "should": named, "minimum_should_match": least}}

    def _form(self, term: QueryTerm, fields: Sequence[str]) -> Json:
        return any_form(term, fields, self._conditions.languages)

    def _scoring(self, fields: Sequence[str]) -> list[Json]:
        return [
            {
                "bool": {
                    "must": self._form(term, fields),
                    "boost": times * (RESPELLING_WEIGHT if term.position is None else 1),
                }
            }
            for term, times in self._terms.items()
        ]

    def _proximity(self) -> list[Json]:
        found = []
        for left, right in islice(pairwise(sorted(self._placed)), _MOST_PAIRS):
            pair = self._placed[left].words[-1], self._placed[right].words[0]
            found.append(match_phrase(pair, PASSAGE, slop=right - left - 1, boost=ADJACENT))
            found.append(match_phrase(pair, PASSAGE, slop=NEAR_WORDS, boost=NEAR))
        return found

    def _entry(self, entry: QueryText, fields: Sequence[str]) -> Json:
        if counts_in_any_form(entry) and not entry.quoted:
            terms = query_terms(Query((entry,), (), (), ""))
            return {
                "bool": {"must": [self._form(t, fields) for t in terms if t.position is not None]}
            }
        return any_of(
            match_phrase(run, fields) for run in dict.fromkeys(map(tuple, entry_spellings(entry)))
        )

    def _list(self) -> Retrieval:
        entries = list(dict.fromkeys(self._query.wanted))
        size = max(1, _LIST_HITS // len(entries))
        filters = _in_documents(self._admitted)
        each = (
            {"query": {"bool": {"must": self._entry(e, PASSAGE), "filter": filters}}, "size": size}
            for e in entries
        )
        chunks = (
            entries[at : at + _ENTRIES_PER_QUERY]
            for at in range(0, len(entries), _ENTRIES_PER_QUERY)
        )
        having = (any_of(self._entry(entry, DOCUMENT) for entry in chunk) for chunk in chunks)
        totals = (
            {
                "query": of_kind("document", one, *self._admitted),
                "size": 0,
                "track_total_hits": True,
            }
            for one in having
        )
        replies = self._searcher.search(*each, *totals)
        hits = dict(zip(entries, map(hits_of, replies), strict=False))
        pool = with_documents(self._searcher, (hit for own in hits.values() for hit in own), [])
        missing, inexact = [], []
        for entry, own in hits.items():
            found = [pool[at] for at in dict.fromkeys(map(place_of, own)) if at in pool]
            exact = [
                one
                for one in found
                if counts_in_any_form(entry) or has_literal(one.passage, entry.text)
            ]
            for one in found:
                one.entries.append(entry)
                one.score += 1 / len(entries)
            if exact:
                # Every entry has a hit before any entry has a second.
                exact[0].score += 1
            elif not found:
                missing.append(entry.text)
            elif len(own) < size:
                inexact.append(entry.text)
        total = sum(reply["hits"]["total"]["value"] for reply in replies[len(entries) :])
        candidates, _ = self._candidates(pool.values(), [])
        return Retrieval(
            candidates, "keyword", missing=missing, inexact=inexact, list_matches=total
        )

    def _chosen(
        self, pool: Iterable[PooledPassage]
    ) -> tuple[list[PooledPassage], dict[str, list[PooledPassage]]]:
        """The passages to return, and by digest all those of each document, the best first."""
        request = self._request
        ranked = sorted(pool, key=lambda each: -each.score)
        if request.sort != "relevance":
            ranked.sort(key=lambda each: row_key(request.sort, each.file.row("")))
        chosen, by_document = [], dict[str, list[PooledPassage]]()
        for each in ranked:
            by_document.setdefault(each.digest, []).append(each)
            if len(by_document[each.digest]) <= request.per_document:
                chosen.append(each)
        return chosen[: request.limit], by_document

    def _candidates(
        self, pool: Iterable[PooledPassage], missing: list[str]
    ) -> tuple[list[Candidate], dict[str, str]]:
        """Asks for the copies of those that are chosen, their other passages, and corrections."""
        request = self._request
        chosen, by_document = self._chosen(pool)
        digests = {"terms": {"digest": [*{each.digest for each in chosen}]}}
        copies = {"query": of_kind("document", digests, *self._searched), "size": MOST_HITS}
        asked = missing if request.wants_corrections else []
        suggest = {
            str(at): {"text": word, "term": {"field": "content.exact", "size": 1}}
            for at, word in enumerate(asked)
        }
        is_counted = request.wants_corrections or request.others
        counted = [each for each in chosen[:_MOST_COUNTED] if each.terms and is_counted]
        scoring = self._scoring(PASSAGE)
        alike = [
            of_kind(
                "passage", {"term": {"version": each.version}}, *(scoring[at] for at in each.terms)
            )
            for each in counted
        ]
        counts = ({"query": query, "size": 0, "track_total_hits": True} for query in alike)
        found, *totals = self._searcher.search(
            copies | ({"suggest": suggest} if asked else {}), *counts
        )
        matching = {
            id(e): reply["hits"]["total"]["value"] for e, reply in zip(counted, totals, strict=True)
        }
        paths: dict[str, list[str]] = {}
        for hit in hits_of(found):
            paths.setdefault(hit["_source"]["digest"], []).append(
                FileData(**hit["_source"]["data"]).path
            )

        def candidate(one: PooledPassage) -> Candidate:
            others = sorted(set(paths.get(one.digest, ())) - {one.file.path})
            row = replace(one.file.row(one.digest), copies=tuple(others))
            return Candidate(one.passage, row, one.score, tuple(one.entries))

        candidates = []
        for each in chosen:
            rest = [
                o
                for o in by_document[each.digest]
                if o is not each and each.terms and o.terms >= each.terms
            ]
            more = max(len(rest), matching.get(id(each), 0) - 1)
            others = tuple(map(candidate, rest[: request.others]))
            candidates.append(replace(candidate(each), more=more, others=others))
        near = (found.get("suggest", {}).get(str(at)) for at in range(len(asked)))
        options: Iterable[list[Json]] = (
            entries[0]["options"] if entries else [] for entries in near
        )
        return candidates, {
            w: o[0]["text"] if o else "" for w, o in zip(asked, options, strict=True)
        }


def _in_documents(filters: list[Json]) -> list[Json]:
    return (
        [{"has_parent": {"parent_type": "document", "query": all_of(filters)}}] if filters else []
    )
