"""Finds the differences that bear on what the user asked about: by their words, or by meaning."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from strongroom_core.agent.comparison.differences import Comparison, Difference
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.search.service import Search
from strongroom_core.verification.words import terms

# Many are fetched, since the best may be unchanged or lie outside the compared part.
_PASSAGES_A_SIDE, _MOST_FOUND = 30, 6


def mentioning(
    comparison: Comparison, differences: Sequence[Difference], focus: Sequence[str]
) -> list[Difference]:
    """Returns the differences with the focus's words in their text or section, the most first."""
    wanted = terms(" ".join(focus))

    def shared(difference: Difference) -> int:
        sides = (side.key for side in (difference.old, difference.new) if side)
        return len(wanted & terms(" ".join([comparison.place(difference), *sides])))

    counts = {difference: shared(difference) for difference in differences} if wanted else {}
    return sorted(filter(counts.get, counts), key=lambda difference: -counts[difference])


def found_by_search(
    comparison: Comparison, focus: Sequence[str], search: Search
) -> list[Difference]:
    """Returns the differences in the passages that a search for the focus finds, best first."""
    passages = best_passages(comparison, " ".join(focus), search, _PASSAGES_A_SIDE)
    found = (
        difference
        for passage in passages
        for difference in comparison.differences
        for side in (difference.old, difference.new)
        if side and side.text.document.path == passage.path
        if side.start < passage.end and passage.start < side.end
    )
    return list(dict.fromkeys(found))[:_MOST_FOUND]


def best_passages(
    comparison: Comparison, question: str, search: Search, limit: int
) -> list[Passage]:
    """Returns each document's best passages, in turns, so that neither crowds out the other."""
    sides = (
        search.passages(
            question,
            limit=limit,
            scope=Scope(paths=(side.document.path,)),
            per_document=limit,
            question=True,
        )
        for side in (comparison.old, comparison.new)
    )
    return list(filter(None, chain.from_iterable(zip_longest(*sides))))
