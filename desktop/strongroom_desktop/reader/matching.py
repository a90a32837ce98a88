"""Finds a query's words in a document, beginning with the part in view."""

import asyncio
from collections.abc import AsyncIterator
from itertools import pairwise
from time import monotonic

from strongroom_desktop.reader.outline import Outline, Span
from strongroom_desktop.shell import Shell

PART_CHARS = 20_000
# The rest of a long document is left until the user has stopped typing.
PAUSE_SECONDS = 0.25
REPORT_SECONDS = 0.5


async def matches(
    shell: Shell, outline: Outline, query: str, offset: int
) -> AsyncIterator[tuple[list[Span], bool]]:
    """Yields those found so far, in order, and whether that is all of them."""
    parts = _parts(outline)
    near = next((n for n, (_, end) in enumerate(parts) if offset < end), len(parts) - 1)
    in_view = sorted({near, max(near - 1, 0), min(near + 1, len(parts) - 1)})
    others = [
        n % len(parts) for n in range(near, near + len(parts)) if n % len(parts) not in in_view
    ]
    found: list[list[Span]] = [[] for _ in parts]

    def look(number: int) -> None:
        start, end = parts[number]
        marks = shell.runtime.search.marks(query, outline.text[start:end], typing=True)
        found[number] = [(start + first, start + last) for first, last in marks]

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


def _parts(outline: Outline) -> list[Span]:
    starts = [0]
    for piece in outline.pieces:
        if piece.start - starts[-1] > PART_CHARS:
            starts.append(piece.start)
    return list(pairwise([*starts, len(outline.text)]))
