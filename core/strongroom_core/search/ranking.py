"""Ranks the documents that one query finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from strongroom_core.index.arrays import Floats
from strongroom_core.scope import Scope
from strongroom_core.search import exact, fusion
from strongroom_core.search.conditions import Conditions
from strongroom_core.search.corpus import Corpus
from strongroom_core.search.filters import Filters
from strongroom_core.search.keyword import score_keywords
from strongroom_core.search.language import is_latin
from strongroom_core.search.lookup import look_up
from strongroom_core.search.meaning import Meaning
from strongroom_core.search.query import Not, Query
from strongroom_core.search.query_terms import Term, is_name, query_terms

_FIRST_BATCH = 256
_LEAST_SCORE = 1e-6
_TIE_BREAK = 0.02


@dataclass(frozen=True)
class Ranked:
    """One content: the ids of the documents that have it, and its best passages with scores."""

    documents: list[int]
    passages: list[tuple[int, float]]


class Ranking:
    """Filters come first, so the best of what passes them is found however far down it lies."""

    def __init__(self, corpus: Corpus, filters: Filters, query: Query, scope: Scope) -> None:
        self._corpus = corpus
        self._catalog = corpus.catalog
        self._query = query
        self._documents = filters.searchable(query, scope, manual_if_empty=True)
        self._conditions = Conditions(corpus, filters, query.required)
        # Contents that hold the whole query as a line, which excuses them from its syntax.
        self._verbatim: set[int] = set()
        self.terms = query_terms(query)
        self.searched = self._catalog.contents_of(self._documents)
        self.absent: list[Term] = []

    def best(
        self, limit: int, each: int, meaning: Meaning | None, by_keyword: bool
    ) -> list[Ranked]:
        """The best `limit` contents, with up to `each` passages."""
        possible = self._catalog.contents_of(self._documents & self._conditions.possible)
        scores = np.zeros(self._catalog.size, np.float32)
        if by_keyword:
            found = look_up(self._corpus, self.terms, self.searched)
            keywords = score_keywords(self._catalog, found, self.searched)
            self.absent = keywords.absent
            scores = fusion.by_keyword(self._catalog, keywords, possible)
        if meaning:
            share, alone = self._trust_in(meaning) if by_keyword else (1.0, True)
            scores = fusion.with_meaning(self._catalog, scores, meaning, possible, share, alone)
        if by_keyword:
            self._lift_exact(scores, limit, each)
        best = self._catalog.best_of_each(scores)
        if self._conditions_alone_decide():
            best = np.maximum(best, self._by_age() * possible)
        ranked = (self._admitted(content, scores, each) for content in _descending(best))
        return list(islice(filter(None, ranked), limit))

    def _trust_in(self, meaning: Meaning) -> tuple[float, bool]:
        """The share of the score that meaning gets, and whether it alone makes a hit."""
        is_foreign = not all(is_latin(word) for term in self.terms for word in term.words)
        if is_foreign and meaning.english_only:
            return _TIE_BREAK, False
        if all(is_name(t.text) or t.text.isdigit() or t.prefix for t in self._query.wanted):
            return NAME_SHARE, False
        if len(self._query.wanted) <= 3:
            return SHORT_SHARE, True
        return fusion.MEANING_SHARE, True

    def _lift_exact(self, scores: Floats, limit: int, each: int) -> None:
        for index, literal in enumerate(exact.literals(self._query)):
            found = list(
                exact.passages_with(self._corpus, literal, scores, self.searched, limit, each)
            )
            if index == 0:
                self._verbatim.update(self._catalog.content_of[found].tolist())
            scores[found] += literal.lift

    def _conditions_alone_decide(self) -> bool:
        """Whether a document that meets them is a hit even with no score."""
        query = self._query
        return not query.wanted or any(not isinstance(node, Not) for node in query.required)

    def _by_age(self) -> Floats:
        """Scores below any that words give, the newest content's highest."""
        ages = np.full(len(self.searched), _LEAST_SCORE / 2, np.float32)
        if not self._query.wanted:
            newest = self._corpus.contents_by_age()
            np.maximum.at(ages, newest, np.linspace(_LEAST_SCORE, _LEAST_SCORE / 2, len(newest)))
        return ages

    def _admitted(self, content: int, scores: Floats, each: int) -> Ranked | None:
        documents = [
            document
            for document in self._catalog.documents_of(content).tolist()
            if self._documents[document]
            and (self._conditions.admits(document, scores) or content in self._verbatim)
        ]
        passages = self._catalog.passages_of(content)
        if not documents or not len(passages):
            return None
        order = passages[np.argsort(-scores[passages], kind="stable")[:each]].tolist()
        top = float(scores[order[0]])
        first = self._conditions.quoted_passage(content, self._query.wanted, scores) or order[0]
        rest = [(each, float(scores[each])) for each in order if each != first and scores[each]]
        ids = self._catalog.document_ids[documents].tolist()
        return Ranked(ids, [(first, top), *rest][:each])


NAME_SHARE = 0.2
SHORT_SHARE = 0.4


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
