"""Finds matches in a document, beginning with the part in view."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from functools import cache
from itertools import pairwise
from time import monotonic

from strongroom_core.base import Span, StrongroomError
from strongroom_desktop.reader.layout_chunks import ChunkedText
from strongroom_desktop.reader.literal import literal_pattern
from strongroom_desktop.reader.load import LoadedDocument
from strongroom_desktop.shared.shell import Shell

PART_CHARS = 6000
# The rest of a long document is left until the user has stopped typing.
PAUSE_SECONDS = 0.25
REPORT_SECONDS = 0.5
# A match that begins in one part may end this far into the next, besides its own length.
OVERHANG_CHARS = 1000
# A word that is marked more often than this, apart from the rest of a phrase, floods the page.
MOST_LONE_MARKS = 8
LONGEST_GAP, _STEM_CHARS = 8, 5
_WORD = re.compile(r"[^\W_]+")
_WITHIN_PHRASE = re.compile(r"[._:/-]{0,2}|\s(?:(?:of|the|and|for|in|to)\s)?")

# Gives the matches that begin in a part of the document's text.
Matcher = Callable[[Span], list[Span]]


def query_matcher(shell: Shell, chunked: ChunkedText, query: str) -> Matcher:
    """Matches the words that a search for `query` would match."""

    def match(part: Span) -> list[Span]:
        start, end = part
        marks = shell.runtime.search.marks(query, chunked.text[start:end], typing=True)
        return [(start + first, start + last) for first, last in marks]

    return match


def thin_marks(text: str, marks: list[Span], passage: Span | None) -> list[Span]:
    """Joins the marks of a phrase, and drops those of its words that often occur alone."""
    groups: list[list[Span]] = []
    for mark in marks:
        gap = (groups[-1][-1][1], mark[0]) if groups else (0, LONGEST_GAP + 1)
        if gap[1] - gap[0] <= LONGEST_GAP and _WITHIN_PHRASE.fullmatch(text, *gap):
            groups[-1].append(mark)
        else:
            groups.append([mark])
    spans = [(group[0][0], group[-1][1]) for group in groups]
    words = [words_in(text, span) for span in spans]
    uses, longest = Counter(words), max(map(len, words), default=0)
    start, end = passage or (0, 0)
    # A passage keeps the marks of the most that it has of the query, however little that is.
    inside = [len(own) for span, own in zip(spans, words, strict=True) if start <= span[0] < end]
    best_inside = max(inside, default=0)
    return [
        span
        for span, own in zip(spans, words, strict=True)
        if len(own) >= (best_inside if start <= span[0] < end else longest)
        or uses[own] <= MOST_LONE_MARKS
    ]


def words_in(text: str, mark: Span) -> frozenset[str]:
    """The starts of a mark's words, which are the same for the forms of one word."""
    return frozenset(word[:_STEM_CHARS].casefold() for word in _WORD.findall(text, *mark))


def literal_matcher(shell: Shell, loaded: LoadedDocument, typed: str) -> Matcher:
    """Matches text as it is typed. A PDF's stored text lacks the hyphens that end its lines."""
    chunked, pdf = loaded.chunked, loaded.document if loaded.is_pdf else None

    @cache
    def is_broken_on(page: int) -> bool:
        stored = literal_pattern(typed).findall(chunked.text, *chunked.span_of_page(page))
        try:
            printed = shell.runtime.display.page_text(pdf, page) if pdf else ""
        except StrongroomError:
            return False
        return len(literal_pattern(typed).findall(printed)) > len(stored)

    def match(part: Span) -> list[Span]:
        start, end = part
        exact, loose = literal_pattern(typed), literal_pattern(typed, unhyphenated=bool(pdf))
        return [
            found.span()
            for found in loose.finditer(chunked.text, start, end + len(typed) + OVERHANG_CHARS)
            if found.start() < end
            and (exact.fullmatch(found[0]) or is_broken_on(chunked.page_at(found.start()) or 1))
        ]

    return match


async def matches(
    shell: Shell, chunked: ChunkedText, matcher: Matcher, offset: int
) -> AsyncIterator[tuple[list[Span], bool]]:
    """Yields the matches found so far, in order, and whether that is all of them."""
    parts = _parts(chunked)
    near = next((n for n, (_, end) in enumerate(parts) if offset < end), len(parts) - 1)
    in_view = sorted({near, max(near - 1, 0), min(near + 1, len(parts) - 1)})
    others = [
        n % len(parts) for n in range(near, near + len(parts)) if n % len(parts) not in in_view
    ]
    found: list[list[Span]] = [[] for _ in parts]

    def look(number: int) -> None:
        found[number] = matcher(parts[number])

    def so_far() -> list[Span]:
        return [mark for marks in found for mark in marks]

    for number in in_view:
        await shell.call(look, number)
    yield so_far(), not others
    await asyncio.sleep(PAUSE_SECONDS)
    reported = monotonic()
    for number in others:
        await shell.call(look, number)
        if number == others[-1] or monotonic() - reported > REPORT_SECONDS:
            yield await shell.call(so_far), number == others[-1]
            reported = monotonic()


def _parts(chunked: ChunkedText) -> list[Span]:
    starts = [0]
    for chunk in chunked.chunks:
        if chunk.start - starts[-1] > PART_CHARS:
            starts.append(chunk.start)
    return list(pairwise([*starts, len(chunked.text)]))
