"""Ranks a query: BM25, fusion with vectors and exact-match boosts, then the conditions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.arrays import Floats, Mask
from strongroom_core.search.backend import SearchRequest
from strongroom_core.search.fusion import MEANING_ALONE, fuse_scores, fusion_weights
from strongroom_core.search.literals import exact_strings
from strongroom_core.search.local.bm25 import score_bm25
from strongroom_core.search.local.conditions import Conditions
from strongroom_core.search.local.exact import ListMatches, exact_boosts, score_list
from strongroom_core.search.local.filters import Filters
from strongroom_core.search.local.lookup import TermMatches, look_up
from strongroom_core.search.local.named import Named, named_by
from strongroom_core.search.local.passage_counts import count_matching
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.query_vector import QueryVector
from strongroom_core.search.terms import QueryTerm, query_terms

_FIRST_BATCH = 256
_LEAST_SCORE = 1e-6

# Is given the documents that may match, and returns their contents.
Order = Callable[[Mask], Iterable[int]]


@dataclass(frozen=True)
class RankedContent:
    """One content: its best-named documents, its other copies, and its best passages with scores.

    `matching` is how many of its passages have all the query's words that the first one has,
    that one included.
    """

    documents: list[int]
    twins: list[int]
    passages: list[tuple[int, float]]
    matching: int = 1


class Ranking:
    """Ranks one query. Filters come first, so the best that passes is found however far down.

    `best` also leaves in the public attributes what the user should be told about its result.
    """

    def __init__(self, index: IndexSnapshot, filters: Filters, request: SearchRequest) -> None:
        query = request.query
        self._index = index
        self._catalog = index.catalog
        self._query = query
        self._documents = filters.searchable(
            query, request.scope, manual_if_empty=request.manual_if_empty
        )
        self._conditions = Conditions(index, filters, query.required)
        # Contents that hold the whole query as a line, which excuses them from its syntax.
        self._verbatim: set[int] = set()
        self._folded: set[int] = set()
        self._terms = query_terms(query)
        self._found: dict[QueryTerm, TermMatches] = {}
        self._named = Named(np.zeros(len(self._documents), np.int64))
        self.searched = self._catalog.contents_of(self._documents)
        self.unknown_words: list[str] = []
        self.too_common: list[str] = []
        self.partly_searched: list[str] = []
        self.listed = ListMatches()
        # How many contents may match. Phrases are checked only in those that are returned.
        self.matching = 0

    @property
    def missing(self) -> list[str]:
        """The words, or the entries of a list, that none of the searched documents has."""
        if self._query.is_list:
            return self.listed.missing
        return list(dict.fromkeys(self.unknown_words))

    def best(
        self,
        limit: int,
        each: int,
        vector: QueryVector | None,
        by_keyword: bool,
        order: Order | None = None,
        named: int = 0,
    ) -> list[RankedContent]:
        """The best `limit` contents, or the first in an `order`, with up to `each` passages.

        A content that the query names may have up to `named`, and fewer if it names several.
        """
        scores, best = self._scores(limit, each, vector, by_keyword)
        self.matching = int(np.count_nonzero(best))
        contents = order(self._documents_in(best)) if order else _descending(best)
        ranked = (self._admitted(content, scores, each, named) for content in contents)
        taken = list(islice(filter(None, ranked), limit))
        if len(taken) < limit:
            self.matching = len(taken)
        shown = [content.passages[0][0] for content in taken]
        counts = count_matching(self._index, self._query, self._found, shown)
        return [replace(one, matching=count) for one, count in zip(taken, counts, strict=True)]

    def every(
        self, vector: QueryVector | None, by_keyword: bool, most_read: int
    ) -> tuple[list[int], bool]:
        """The ids of all documents that match, and whether they are all.

        A phrase must be looked for in the text, and that is done in only the best `most_read`.
        """
        scores, best = self._scores(1, 1, vector, by_keyword)
        contents, matching = self._catalog.document_contents, self._documents_in(best)
        unsure = np.flatnonzero(matching & ~self._conditions.sure)
        unsure = unsure[np.argsort(-best[contents[unsure]], kind="stable")]
        if len(unsure) > most_read:
            matching &= best[contents] >= best[contents[unsure[most_read]]]
            matching[unsure[most_read:]] = False
        for document in unsure[:most_read].tolist():
            matching[document] = (
                self._conditions.admits(document, scores) or contents[document] in self._verbatim
            )
        return self._catalog.document_ids[matching].tolist(), len(unsure) <= most_read

    def _documents_in(self, best: Floats) -> Mask:
        """The documents that have a score, and may meet the conditions."""
        contents = self._catalog.document_contents
        possible = self._conditions.possible | np.isin(contents, list(self._verbatim))
        has_text = self._catalog.passage_count[contents] > 0
        documents: Mask = self._documents & possible & has_text & (best[contents] > 0)
        return documents

    def _scores(
        self, limit: int, each: int, vector: QueryVector | None, by_keyword: bool
    ) -> tuple[Floats, Floats]:
        """The score of each passage, and of each content."""
        possible = self._catalog.contents_of(self._documents & self._conditions.possible)
        weights = MEANING_ALONE
        if by_keyword:
            found = self._found = look_up(self._index, self._terms, self.searched)
            skipped = (t for t in self._terms if t.position is not None and t not in found)
            self.too_common = ["".join(term.words) for term in skipped]
            self.partly_searched = [term.words[0] for term, each in found.items() if each.partial]
            self._named = named_by(self._index, self._query, found, self._documents)
            scores, absent, completeness = score_bm25(
                self._catalog, found, self._named, self.searched, possible
            )
            self.unknown_words = [term.words[0] for term in absent if len(term.words) == 1]
            if vector:
                weights = fusion_weights(vector, self._query, self._terms, completeness)
        else:
            scores = np.zeros(self._catalog.size, np.float32)
        if vector:
            scores = fuse_scores(scores, vector, possible[self._catalog.content_of], weights)
        if self._named.favour is not None:
            scores *= self._named.favour[self._catalog.content_of]
        if by_keyword:
            self._boost_exact(scores, limit, each)
        if by_keyword and self._query.is_list:
            scores, self.listed = score_list(
                self._index, self._query.wanted, scores, self.searched, possible
            )
        best = self._catalog.best_of_each(scores)
        # Whoever types NOT NULL wants that, and not every document without "null".
        if self._query.terms_are_optional and (self._query.wanted or not self._verbatim):
            best = np.maximum(best, self._by_age() * possible)
        return scores, best

    def _boost_exact(self, scores: Floats, limit: int, each: int) -> None:
        for number, literal in enumerate(exact_strings(self._query)):
            # "3M's" says which report to look in, and not which passage.
            if number and not self._named.naming.keys().isdisjoint(words(literal.text)):
                continue
            boosts = exact_boosts(self._index, literal, scores, self.searched, limit, each)
            scores[list(boosts)] += list(boosts.values())
            if number == 0 and not self._query.mixes_filters_in:
                self._verbatim.update(self._catalog.content_of[list(boosts)].tolist())

    def _by_age(self) -> Floats:
        """Scores below any that words give, the newest content's highest."""
        ages = np.full(len(self.searched), _LEAST_SCORE / 2, np.float32)
        if not self._query.wanted:
            newest = self._index.contents_by_age()
            np.maximum.at(ages, newest, np.linspace(_LEAST_SCORE, _LEAST_SCORE / 2, len(newest)))
        return ages

    def _admitted(
        self, content: int, scores: Floats, each: int, named: int
    ) -> RankedContent | None:
        documents = [] if content in self._folded else self._passing(content, scores)
        passages = self._catalog.passages_of(content)
        if not documents or not len(passages):
            return None
        if (meant := self._named.meant) is not None and meant[content]:
            each = max(each, 2 * named // (1 + int(np.count_nonzero(meant))))
        order = passages[np.argsort(-scores[passages], kind="stable")[:each]].tolist()
        top = float(scores[order[0]])
        first = self._conditions.quoted_passage(content, scores) or order[0]
        rest = [
            (other, float(scores[other])) for other in order if other != first and scores[other]
        ]
        twins = self._index.twins(content)
        self._folded.update(twins)
        copies = [document for twin in twins for document in self._passing(twin, scores)]
        # Of identical files, the one whose name was asked for is shown.
        fits = self._named.words_in_name[documents]
        is_best = fits == fits.max()
        ids = self._catalog.document_ids
        others = [*ids[documents][~is_best].tolist(), *ids[copies].tolist()]
        return RankedContent(ids[documents][is_best].tolist(), others, [(first, top), *rest][:each])

    def _passing(self, content: int, scores: Floats) -> list[int]:
        """Those of the content's documents that pass, as indexes into the catalog's."""
        return [
            document
            for document in self._catalog.documents_of(content).tolist()
            if self._documents[document]
            and (self._conditions.admits(document, scores) or content in self._verbatim)
        ]


def _descending(scores: Floats) -> Iterator[int]:
    """The indexes of scores above 0. Most searches never need more than the first batch sorted."""
    indexes = np.flatnonzero(scores)
    batches = [indexes]
    if len(indexes) > _FIRST_BATCH:
        values = scores[indexes]
        is_high = values >= np.partition(values, -_FIRST_BATCH)[-_FIRST_BATCH]
        batches = [indexes[is_high], indexes[~is_high]]
    for batch in batches:
        yield from batch[np.argsort(-scores[batch], kind="stable")].tolist()
