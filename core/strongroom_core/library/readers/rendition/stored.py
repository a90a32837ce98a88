"""Places a document's stored text in its rendition, and adds whatever that does not show."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from strongroom_core.base.documents.passage import ASIDES
from strongroom_core.base.text.figure_markers import is_marker
from strongroom_core.base.text.offset_map import OffsetMap
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block, block_starts
from strongroom_core.library.readers.extras import is_picture_text
from strongroom_core.library.readers.rendered import (
    PICTURE,
    Box,
    Grid,
    GridCell,
    Paragraph,
    RenderedSheet,
    Rendition,
    Run,
)
from strongroom_core.library.readers.rendition.builder import Builder

ALSO = "Also in this file"
ON_NO_SLIDE = "Also in this file, on no one slide"
# The level at which a documentation set's index names a definition.
_SYMBOL_LEVEL = 6


class PlacedRendition(NamedTuple):
    """A rendition that is aligned with the stored text.

    `offsets` converts between the stored text and `rendition.text`.
    """

    rendition: Rendition
    offsets: OffsetMap


def place(rendition: Rendition, blocks: list[Block], text: str) -> PlacedRendition:
    """Stored blocks that the rendition lacks are added, so that whatever is found can be seen."""
    offsets = OffsetMap(text, rendition.text)
    if not (missing := list(_missing(blocks, offsets))):
        return PlacedRendition(rendition, offsets)
    if rendition.sheets:
        extra = RenderedSheet(ALSO, "\n".join(block.text for block in missing))
        rendition = rendition._replace(sheets=(*rendition.sheets, extra))
    else:
        if rendition.blocks and not rendition.is_paged:
            rendition = _with_picture_texts(rendition, blocks, set(missing), offsets)
            missing = [block for block in missing if not is_picture_text(block)]
        rendition = rendition._replace(blocks=tuple(_with_blocks(rendition, missing)))
    return PlacedRendition(rendition, OffsetMap(text, rendition.text))


def as_rendered(block: Block, text: str) -> Paragraph | Grid:
    """A stored block, or the part of it that `text` is, with each character where it was."""
    if block.kind == "table" and "\t" in text:
        lines = text.split("\n")
        has_header = len(lines) > 2 and block.text.startswith(lines[0])
        rows = (
            tuple(
                GridCell((Paragraph((Run(cell),)),), is_header=has_header and not number)
                for cell in line.split("\t")
            )
            for number, line in enumerate(lines)
        )
        return Grid(tuple(rows), page=block.page)
    if block.kind == "furniture" or block.text in ASIDES.values():
        return Paragraph((Run(text),), "caption", page=block.page)
    kind = "code" if block.kind == "table" else block.kind
    return Paragraph((Run(text),), kind, block.level, page=block.page)


def _missing(blocks: Iterable[Block], offsets: OffsetMap) -> Iterator[Block]:
    start, aside = 0, []
    for block in blocks:
        end = start + len(block.text)
        if block.kind == "heading":
            aside = [block] if block.text in ASIDES.values() else []
        is_made_up = is_marker(block.text) or block.level == _SYMBOL_LEVEL or block in aside
        if not is_made_up and offsets.shown_share((start, end)) < 0.5:
            yield from [*aside, block]
            aside = []
        start = end + len(BLOCK_SEPARATOR)


def _with_picture_texts(
    rendition: Rendition, blocks: list[Block], missing: set[Block], offsets: OffsetMap
) -> Rendition:
    """Puts each picture's text after the pictures that follow the shown words before it."""
    if not any(map(is_picture_text, missing)):
        return rendition
    shown = list(rendition.blocks)
    ends = list(accumulate(len(each.text) + 1 for each in shown))
    builders: defaultdict[int, Builder] = defaultdict(Builder)
    index = 0
    for block, start in zip(blocks, block_starts(blocks), strict=False):
        if block in missing and is_picture_text(block):
            while index < len(shown) and _is_picture(shown[index]):
                index += 1
            builders[index].paragraph(block.text, box=Box(-2 - index, "aside", 0))
        elif block not in missing and not is_marker(block.text):
            for _, end in offsets.shown((start, start + len(block.text)))[-1:]:
                index = bisect_left(ends, end) + 1
    for index in sorted(builders, reverse=True):
        shown[index:index] = builders[index].blocks
    return rendition._replace(blocks=tuple(shown))


def _is_picture(block: Paragraph | Grid) -> bool:
    """Whether it is only pictures, or the description below one."""
    is_description = isinstance(block, Paragraph) and block.kind == "caption" and not block.box
    return is_description or not block.text.replace(PICTURE, "").strip()


def _with_blocks(rendition: Rendition, missing: list[Block]) -> list[Paragraph | Grid]:
    builder = Builder()
    # With nothing else to show, the stored text is the document and no addition to it.
    is_addition = bool(rendition.blocks)
    is_scan = rendition.is_paged and not rendition.text.strip(f"{PICTURE}\n")
    title = "Text read from the picture" if is_scan else ALSO
    has_slides = rendition.is_paged and any(
        (b.page or 0) > 1 for b in (*rendition.blocks, *missing)
    )
    for block in sorted(missing, key=lambda block: has_slides and not block.page):
        page = block.page if rendition.is_paged else None
        # What has no slide is shown after the last, and must not pass for a part of it.
        is_apart = has_slides and not page
        box = Box(-(page or 1), "aside", 0) if is_addition or is_apart else None
        if box and (not builder.blocks or builder.blocks[-1].page != page):
            builder.paragraph(
                ON_NO_SLIDE if is_apart else title, kind="caption", box=box, page=page
            )
        rendered = as_rendered(block, block.text)
        if isinstance(rendered, Grid):
            builder.blocks.append(rendered._replace(box=box, page=page))
        else:
            builder.paragraph(block.text, kind=rendered.kind, level=block.level, box=box, page=page)
    blocks = [*rendition.blocks, *builder.blocks]
    if not rendition.is_paged:
        return blocks
    last = max((each.page or 1 for each in blocks), default=1)
    return sorted((b._replace(page=b.page or last) for b in blocks), key=lambda b: b.page or 0)
