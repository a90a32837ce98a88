"""What the user should know about a search's hits."""

from collections.abc import Iterator, Sequence

from strongroom_core.search.query import MAX_QUERY_CHARS, Query
from strongroom_core.search.query_terms import Term
from strongroom_core.search.results import Hit

_MAX_NAMED = 5


def remarks_on(
    typed: str, query: Query, hits: Sequence[Hit], absent: Sequence[Term]
) -> Iterator[str]:
    if len(typed) > MAX_QUERY_CHARS:
        yield f"Only the first {MAX_QUERY_CHARS:,} characters of the query were used."
    if not hits and typed.strip():
        yield "Nothing matches."
        if query.wanted[1:] and any(text.quoted for text in query.wanted):
            yield "Words in quotes must appear exactly so; try without the quotes."
    elif hits and (missing := dict.fromkeys(t.words[0] for t in absent if not t.words[1:])):
        yield f"Not found in any document: {', '.join(list(missing)[:_MAX_NAMED])}."
