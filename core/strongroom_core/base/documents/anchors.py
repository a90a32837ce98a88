"""Finds a cited passage again in a document's text, which may have been edited or read anew."""

import re
from collections import Counter
from typing import NamedTuple
from zlib import crc32

from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.text.figure_markers import without_markers
from strongroom_core.base.text.quotations import find_exact

# An inexact match is looked for by this many shingles (slices) of the quotation, and needs half.
_SHINGLES = 16
_SHORTEST_SHINGLE = 8
_CONTEXT_CHARS = 24
# A selection as long as this is known by its own words, wherever it has moved to.
_DISTINCT_CHARS = 60


class Location(NamedTuple):
    """Where a passage stands. `is_exact` means the cited characters, apart from white space."""

    start: int
    end: int
    is_exact: bool


class TextContext(NamedTuple):
    """Checksums of the text on each side of a selection, too short to give a secret away."""

    before: int
    after: int


def context_of(text: str, span: Span) -> TextContext:
    start, end = span
    before = "".join(text[max(start - 8 * _CONTEXT_CHARS, 0) : start].split())[-_CONTEXT_CHARS:]
    after = "".join(text[end : end + 8 * _CONTEXT_CHARS].split())[:_CONTEXT_CHARS]
    return TextContext(*(crc32(each.encode()) & 0xFFFF for each in (before, after)))


def locate_selection(passage: Passage, context: TextContext, text: str, digest: str) -> Span | None:
    """Where a selection's very words are now, or None if it is not sure that these are they.

    A few words, such as "30 days", may stand in another clause after their own has been changed.
    So they must still have the same text on one side.
    """
    made = passage.start, passage.end
    if _is_in_place(passage, text[slice(*made)]) and context_of(text, made) == context:
        return made
    if REDACTED in passage.text:
        found = locate(passage, text)
        spans = [(found.start, found.end)] if found and found.is_exact else []
    else:
        spans = [s for s in find_exact(passage.text, text) if not _splits_a_number(text, *s)]

    def fit(span: Span) -> tuple[int, int]:
        sides = zip(context_of(text, span), context, strict=True)
        return sum(now == then for now, then in sides), -abs(span[0] - passage.start)

    if (best := max(spans, key=fit, default=None)) is None:
        return None
    is_distinct = len(passage.text) >= _DISTINCT_CHARS or digest == passage.digest
    return best if fit(best)[0] or (is_distinct and len(spans) == 1) else None


def locate(passage: Passage, text: str, near: int | None = None) -> Location | None:
    """Returns where the passage stands in `text`, or None if nothing there is much like it.

    Offsets are never trusted without the words. Of several matches, the one closest to `near` is
    taken, or to the passage's old start.
    """
    found = _locate(passage, text, near)
    if found and found.is_exact:
        return found
    # It may have been cited before figures were marked, when only some descriptions were text.
    cited = " ".join(passage.text.split())
    keeps = (lambda _: True, lambda words: words in cited, lambda _: False)
    earlier = dict.fromkeys(without_markers(text, each) for each in keeps)
    again = (_locate(passage, each, near) for each in earlier if each != text)
    return next((each for each in again if each and each.is_exact), found)


def _locate(passage: Passage, text: str, near: int | None) -> Location | None:
    if _is_in_place(passage, text[passage.start : passage.end]) and not _splits_a_number(
        text, passage.start, passage.end
    ):
        return Location(passage.start, passage.end, True)
    wanted = passage.start if near is None else near
    if exact := [
        span for span in find_exact(passage.text, text) if not _splits_a_number(text, *span)
    ]:
        return Location(*min(exact, key=lambda span: abs(span[0] - wanted)), True)
    if alike := _most_alike(passage.text, text, wanted):
        is_exact = REDACTED in passage.text and _fits(passage.text, text[slice(*alike)])
        return Location(*alike, is_exact)
    return None


def _is_in_place(passage: Passage, text_at_offsets: str) -> bool:
    """Whether the text that now stands between the passage's offsets is what was cited."""
    is_whole = len(text_at_offsets) == passage.end - passage.start
    return is_whole and _fits(passage.text, text_at_offsets)


def _fits(quote: str, text: str) -> bool:
    """Whether they are the same apart from white space, and from what was redacted."""
    squeezed = "".join(text.split())
    first, *rest = "".join(quote.split()).split(REDACTED)
    if not rest:
        return squeezed == first
    position = len(first)
    for part in rest[:-1]:
        position = squeezed.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return squeezed.startswith(first) and squeezed[position:].endswith(rest[-1])


def _splits_a_number(text: str, start: int, end: int) -> bool:
    """Whether an end of the span lies inside a number, as that of 5 bar does in 7.5 bar."""
    return any(
        re.search(r"\d[.,]?\Z", text[max(edge - 2, 0) : edge]) and text[edge : edge + 1].isdigit()
        for edge in (start, end)
    ) or bool(re.match(r"\d[.,]\d", text[max(end - 1, 0) : end + 2]))


def _most_alike(quote: str, text: str, wanted: int) -> Span | None:
    """The stretch of about the quotation's length that holds the most of its shingles."""
    size = max(_SHORTEST_SHINGLE, len(quote) // _SHINGLES)
    shingles = {
        part[start : start + size]
        for part in quote.split(REDACTED)
        for start in {*range(0, len(part) - size, size), max(len(part) - size, 0)}
        if part[start : start + size].strip()
    }
    hits = sorted((span, shingle) for shingle in shingles for span in find_exact(shingle, text))
    reach = 2 * len(quote)
    best: tuple[tuple[int, int, int], Span] | None = None
    inside: Counter[str] = Counter()
    first = 0
    for (_, end), shingle in hits:
        inside[shingle] += 1
        while first < len(hits) and (
            inside[hits[first][1]] > 1 or (len(inside) > 1 and end - hits[first][0][0] > reach)
        ):
            inside -= Counter([hits[first][1]])
            first += 1
        start = hits[first][0][0]
        rank = (len(inside), -abs(start - wanted) // reach, start - end)
        if best is None or rank > best[0]:
            best = rank, (start, end)
    is_enough = best is not None and best[0][0] >= max(2, len(shingles) / 2)
    return best[1] if best and is_enough else None
