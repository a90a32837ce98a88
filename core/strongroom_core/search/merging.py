"""Joins what several backends found. Only what is lacking in all of them counts as lacking."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from strongroom_core.base.errors import NotFoundError
from strongroom_core.search.backend import Candidate, DocumentPage, Retrieval, SearchRequest
from strongroom_core.search.results import DocumentRow
from strongroom_core.search.sorting import row_key

# The usual constant of reciprocal rank fusion.
_RRF_K = 60


def merge_retrievals(found: Sequence[Retrieval], request: SearchRequest) -> Retrieval:
    if len(found) == 1:
        return found[0]
    missing = _in_all([each.missing for each in found])
    not_as_typed = _in_all([[*each.inexact, *each.missing] for each in found])
    # How a backend searched matters little if only another found anything.
    finders = [each for each in found if each.candidates] or found[-1:]
    return Retrieval(
        candidates=_merge_by_rank([each.candidates for each in found], request),
        mode=finders[0].mode if len({each.mode for each in finders}) == 1 else "hybrid",
        semantic_notes=in_any(each.semantic_notes for each in finders),
        gaps=in_any(each.gaps for each in found),
        remarks=in_any(each.remarks for each in found),
        filter_notes=_in_all([each.filter_notes for each in found]),
        missing=missing,
        inexact=sorted(set(not_as_typed) - set(missing)),
        too_common=in_any(each.too_common for each in found),
        partly_searched=in_any(each.partly_searched for each in found),
        list_matches=sum(each.list_matches for each in found),
        corrections={
            word: next(filter(None, (each.corrections[word] for each in found)), "")
            for word in _in_all([each.corrections for each in found])
        },
    )


def _merge_by_rank(rankings: list[Sequence[Candidate]], request: SearchRequest) -> list[Candidate]:
    """Reciprocal rank fusion, since backends' scores cannot be compared. Ties go to the first."""
    fused: dict[tuple[str, str, int], Candidate] = {}
    for ranking in rankings:
        for rank, candidate in enumerate(ranking, 1):
            key = candidate.passage.path, candidate.passage.digest, candidate.passage.start
            earlier = fused.get(key, replace(candidate, score=0))
            fused[key] = replace(earlier, score=earlier.score + 1 / (_RRF_K + rank))
    kept = []
    taken: Counter[tuple[str, str]] = Counter()
    for (path, digest, _), candidate in sorted(fused.items(), key=lambda item: -item[1].score):
        taken[path, digest] += 1
        if taken[path, digest] <= max(request.per_document, request.per_named):
            kept.append(candidate)
    if request.sort != "relevance":
        kept.sort(key=lambda candidate: row_key(request.sort, candidate.document))
    return kept[: request.limit]


def merge_pages(by_backend: Iterable[list[DocumentPage]]) -> list[DocumentRow]:
    """Joins the backends' documents, by path. Raises if all of them find a filter wrong."""
    rows: list[DocumentRow] = []
    problems = []
    for pages in by_backend:
        seen = {(row.path, row.digest) for row in rows}
        rows += [row for page in pages for row in page.rows if (row.path, row.digest) not in seen]
        problems.append(in_any(page.problems for page in pages))
    if wrong := _in_all(problems):
        raise NotFoundError(" ".join(wrong))
    return sorted(rows, key=lambda row: row.path)


def in_any(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


def _in_all(lists: Sequence[Iterable[str]]) -> list[str]:
    common = set(lists[0]).intersection(*lists)
    return [item for item in dict.fromkeys(lists[0]) if item in common]
