"""A drawn page of a PDF, and where its text and links are on it."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from strongroom_core.base.documents.passage import Span

# Left, top, width and height, in the picture's pixels.
PageBox = tuple[float, float, float, float]
# A gap of more line heights than this is between two columns.
_WIDEST_SPACE = 3


class PageLink(NamedTuple):
    """A link on a page. One to another page has the address "#page=N"."""

    box: PageBox
    address: str


@dataclass(frozen=True)
class PageImage:
    """A drawn page, with its text and links.

    `pixels` are RGB bytes (Qt's Format_RGB888), `stride` bytes to a row.
    `boxes` has four numbers for each character of `text`, which are 0 for white space.
    """

    width: int
    height: int
    stride: int
    pixels: bytes
    text: str
    boxes: "array[float]"
    links: list[PageLink]

    def lines(self, spans: Iterable[Span]) -> list[PageBox]:
        """The boxes that cover these parts of `text`, one for each line."""
        lines: list[list[float]] = []
        for start, end in spans:
            last = None
            for _, left, top, width, height in self._drawn(start, end):
                middle, reach = top + height / 2, _WIDEST_SPACE * height
                if (
                    last
                    and last[1] <= middle <= last[3]
                    and last[0] - reach < left < last[2] + reach
                ):
                    last[:2] = min(last[0], left), min(last[1], top)
                    last[2:] = max(last[2], left + width), max(last[3], top + height)
                else:
                    lines.append(last := [left, top, left + width, top + height])
        return [(left, top, right - left, bottom - top) for left, top, right, bottom in lines]

    def offset_at(self, x: float, y: float) -> int:
        """The place between two characters that is nearest to a point, on its line if any."""

        def distance(drawn: tuple[int, float, float, float, float]) -> float:
            _, left, top, width, height = drawn
            return max(left - x, x - left - width, 0) + 50 * max(top - y, y - top - height, 0)

        nearest = min(self._drawn(0, len(self.text)), key=distance, default=None)
        return nearest[0] + (x > nearest[1] + nearest[3] / 2) if nearest else 0

    def _drawn(self, start: int, end: int) -> Iterator[tuple[int, float, float, float, float]]:
        for index in range(start, end):
            left, top, width, height = self.boxes[4 * index : 4 * index + 4]
            if height:
                yield index, left, top, width, height
