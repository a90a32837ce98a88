"""Finds where a text meets `a NEAR/5 b`."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from strongroom_core.library.store.analyser import word_spans, words
from strongroom_core.search.highlight import Highlighter
from strongroom_core.search.query import Near, Node, Query, wanted_in


class Proximity:
    """Finds the two sides of a NEAR in a text, in either order. Neighbours are one word apart."""

    def __init__(self, near: Near) -> None:
        self._distance = near.distance
        self._sides = [_finder(part) for part in near.parts]

    def first_place(self, text: str, language: str = "") -> int | None:
        """Where the first two that are near enough begin."""
        left = self._sides[0].marks(text, language)
        right = self._sides[1].marks(text, language) if left else []
        spans = word_spans(text) if right else []
        starts, ends = [span[0] for span in spans], [span[1] for span in spans]
        places = []
        for earlier, later in ((left, right), (right, left)):
            firsts = [bisect_right(ends, start) for start, _ in later]
            for start, end in earlier:
                last = bisect_left(starts, end) - 1
                following = bisect_right(firsts, last)
                if following < len(firsts) and firsts[following] - last <= self._distance:
                    places.append(start)
        return min(places, default=None)


def _finder(side: Node) -> Highlighter:
    # The pieces of a name such as QX-204 count only together.
    texts = (
        replace(text, quoted=True) if len(words(text.text)) > 1 and not text.prefix else text
        for text in wanted_in(side)
    )
    return Highlighter(Query(tuple(texts), (), (), ""))
