"""Decides which of a PDF's drawings are figures, and marks each where it stands in the text."""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import groupby
from typing import NamedTuple

import pypdfium2 as pdfium

from strongroom_core.library.readers.blocks import plain_line
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.figures import (
    DECORATION_USES,
    figure,
    is_caption,
    is_figure_size,
)
from strongroom_core.library.readers.pdf.drawings import Drawing, Rect, drawings

# In points, as all lengths here.
_CAPTION_REACH = 60
_SMALLEST = 30
# A chart's axes and labels reach beyond its bars and lines.
_AXES = 30
# Letters to a square point. With more, it is a table, or a shape behind text.
_MAX_DENSITY = 0.004
# A letterhead is smaller than this, and within this share of the page from its top or bottom.
_LETTERHEAD_AREA, _MARGIN = 30_000, 0.25
_MOST_ON_A_PAGE = 12
_SHORTEST_LINE = 4


class PdfFigure(NamedTuple):
    """A drawing that counts as a figure.

    `look` is the same wherever the same drawing is. `above` is the line of text over it.
    """

    look: Hashable
    caption: str
    above: str
    picture: Rect | None = None


def figures_on(page: pdfium.PdfPage, letters: pdfium.PdfTextPage) -> list[PdfFigure]:
    edges = Rect(*page.get_bbox())
    large = [each for each in drawings(page) if min(each.box.width, each.box.height) >= _SMALLEST]
    large = sorted(large, key=lambda each: -each.box.area)[:_MOST_ON_A_PAGE]
    found: dict[Rect, PdfFigure] = {}
    for drawing in large:
        is_part = any(_overlap(drawing.box, box) for box in found)
        if not is_part and (seen := _as_figure(drawing, edges, letters)):
            found[drawing.box] = seen
    return [found[box] for box in sorted(found, key=lambda box: -box.top)]


def without_decoration(figures: Mapping[int, list[PdfFigure]]) -> dict[int, list[PdfFigure]]:
    """Drops the uncaptioned figures that repeat. `figures` has an entry for every typed page."""
    uses = Counter(each.look for on_page in figures.values() for each in on_page)
    too_many = max(min(DECORATION_USES, len(figures)), 2)
    return {
        page: [each for each in on_page if each.caption or uses[each.look] < too_many]
        for page, on_page in figures.items()
    }


def with_figures(blocks: list[Block], figures: Mapping[int, list[PdfFigure]]) -> list[Block]:
    """The blocks with a marker for each figure."""
    marked: list[Block] = []
    for page, group in groupby(blocks, lambda block: block.page):
        on_page = list(group)
        for each in figures.get(page or 0, ()):
            on_page = _with_marker(on_page, each, page)
        marked += on_page
    return marked


def _as_figure(drawing: Drawing, edges: Rect, letters: pdfium.PdfTextPage) -> PdfFigure | None:
    def lines(*box: float) -> list[str]:
        return [
            line for line in map(plain_line, letters.get_text_bounded(*box).splitlines()) if line
        ]

    box = drawing.box
    if len("".join("".join(lines(*box)).split())) > box.area * _MAX_DENSITY:
        return None
    axes = _AXES if drawing.kind == "shapes" else 0
    reach = _CAPTION_REACH + axes
    near = [
        *lines(edges.left, box.bottom - reach, edges.right, box.bottom),
        *reversed(lines(edges.left, box.top, edges.right, box.top + reach)),
    ]
    caption = next(filter(is_caption, near), "")
    margin = _MARGIN * edges.height
    is_in_margin = box.bottom > edges.top - margin or box.top < edges.bottom + margin
    is_letterhead = is_in_margin and box.area < _LETTERHEAD_AREA
    if not caption and (is_letterhead or not is_figure_size(box.width + axes, box.height + axes)):
        return None
    # In its own column, if the page has two.
    middle = edges.left + edges.width / 2
    above = lines(middle if box.left > middle else edges.left, box.top, box.right, edges.top)
    above = above or lines(edges.left, box.top, edges.right, edges.top)
    look = (round(box.width), round(box.height), drawing.size)
    line = next((x for x in reversed(above) if len(x) >= _SHORTEST_LINE), "")
    return PdfFigure(look, caption, line, box if drawing.kind == "picture" else None)


def _overlap(one: Rect, other: Rect) -> bool:
    is_level = one.bottom < other.top and other.bottom < one.top
    return is_level and one.left < other.right and other.left < one.right


def _with_marker(blocks: list[Block], seen: PdfFigure, page: int | None) -> list[Block]:
    """Puts the marker round the caption's line, or after the line above, or at the page's edge."""
    lines = [
        (index, number, plain_line(line))
        for index, block in enumerate(blocks)
        for number, line in enumerate(block.text.split("\n"))
    ]
    captions = [each for each in lines if seen.caption and each[2] == seen.caption]
    above = [each for each in lines if seen.above and seen.above in each[2]]
    if not (captions or above):
        return blocks + figure("", page) if seen.above else figure("", page) + blocks
    index, number, _ = min(captions or above, key=lambda each: len(each[2]))
    block = blocks[index]
    own = block.text.split("\n")
    is_wrapped = bool(captions) and block.kind == "paragraph"
    before = block._replace(text="\n".join(own[: number + (not is_wrapped)]))
    after = block._replace(text="\n".join(own[number + 1 :]))
    parts = [before, *figure(seen.caption if is_wrapped else "", page), after]
    return [*blocks[:index], *(part for part in parts if part.text), *blocks[index + 1 :]]
