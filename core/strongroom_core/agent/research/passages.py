"""Chooses the passages of one document that a specialist reads."""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence

from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.sequences import interleaved
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.base.text.stems import stem
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.search.service import Search
from strongroom_core.verification.words import FRAME, terms

_FEWEST_CANDIDATES, _MOST_SKIPPED = 40, 2
_USUAL_PASSAGE_TOKENS, _LABEL_TOKENS = 250, 15
# Reciprocal rank fusion, with a small constant since only the first few are read.
_RRF_K = 5
# In terms. It keeps a heading from beating every sentence by its shortness.
_SHORT_SENTENCE = 10
_ASKS_FOR_A_FIGURE = re.compile(
    r"\bhow (?:many|much|large|big|long)\b|\b(?:number|amount|total|figures?|size)\b", re.I
)
_FIGURE = re.compile(r"\d[.,]\d|[$€£¥] ?\d|\d ?%")
# Words with which a question asks, and that say nothing of its topic.
ASKING = terms("many much change say describe")


def passages_to_read(
    search: Search,
    document: StoredDocument,
    queries: Sequence[str],
    tokens: int,
    seen: Container[Span] = (),
) -> list[Passage]:
    """All of the document if it fits into `tokens`, or else its best passages, best first."""
    unseen = [each for each in document.passages if (each.start, each.end) not in seen]
    if len(whole := _fitting(unseen, tokens)) == len(unseen):
        return whole
    most = max(_FEWEST_CANDIDATES, 3 * tokens // _USUAL_PASSAGE_TOKENS)
    scope, own = Scope(paths=(document.path,)), {each.start: each for each in unseen}
    rankings = [
        [own[each.start] for each in found if each.start in own]
        for query in filter(None, [*queries, _in_usual_words(queries[0])])
        for found in [
            search.passages(query, limit=most, scope=scope, per_document=most, question=True)
        ]
    ]
    candidates = list(dict.fromkeys(each for ranking in rankings for each in ranking))
    by_sentence = _by_best_sentence(candidates, " ".join(queries))
    scores: dict[Passage, float] = dict.fromkeys(candidates, 0)
    for ranking in [*rankings, by_sentence]:
        for rank, passage in enumerate(ranking, 1):
            scores[passage] += 1 / (_RRF_K + rank)
    fused = sorted(candidates, key=lambda each: -scores[each])
    return _fitting(interleaved([fused, by_sentence]), tokens)


def _in_usual_words(query: str) -> str:
    """The query with "revenue" for "sales" and the like, or "" if it has no such word."""
    words = folded_words(query)
    usual = [next((t for t in terms(w) if t.isalpha() and t != stem(w)), w) for w in words]
    return " ".join(usual) if usual != words else ""


def _by_best_sentence(passages: list[Passage], query: str) -> list[Passage]:
    """Ranks by the one sentence or row that has most of the query, since a finding rests on one.

    A search favours a passage that repeats a word, such as a pension plan's "employee".
    """
    wanted = terms(query) - FRAME - ASKING
    holders = Counter(term for each in passages for term in terms(each.text) & wanted)
    weight = {term: math.log(1 + len(passages) / count) for term, count in holders.items()}
    figure_bonus = 2 if _ASKS_FOR_A_FIGURE.search(query) else 1.2

    def score(sentence: str) -> float:
        words = terms(sentence)
        held = sum(weight.get(term, 0) for term in words & wanted)
        held *= figure_bonus if _FIGURE.search(sentence) else 1
        return held / math.sqrt(_SHORT_SENTENCE + len(words))

    def best(text: str) -> float:
        spans = sentence_spans(text, is_wrapped=True)
        rows = (line for line in text.splitlines() if len(_FIGURE.findall(line)) > 1)
        return max(map(score, [*(text[start:end] for start, end in spans), *rows]), default=0)

    return sorted(passages, key=lambda each: -best(each.text))


def _fitting(passages: Sequence[Passage], tokens: int) -> list[Passage]:
    """The first that fit, and at least one. One that is too long gives way to the next."""
    kept: list[Passage] = []
    for position, passage in enumerate(passages):
        if position - len(kept) > _MOST_SKIPPED:
            break
        size = estimate_tokens(passage.text_with_header) + _LABEL_TOKENS
        if size <= tokens or not kept:
            kept.append(passage)
            tokens -= size
    return kept
