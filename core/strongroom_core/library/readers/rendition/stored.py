"""Places a document's stored text in its rendition, and adds whatever that does not show."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from strongroom_core.base.documents.passage import ASIDES
from strongroom_core.base.text.figure_markers import is_marker
from strongroom_core.base.text.offset_map import OffsetMap
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.library.readers.rendered import (
    PICTURE,
    Box,
    Grid,
    GridCell,
    Paragraph,
    Rendition,
    Run,
    Sheet,
)
from strongroom_core.library.readers.rendition.builder import Builder

ALSO = "Also in this file"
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
        extra = Sheet(ALSO, "\n".join(block.text for block in missing))
        rendition = rendition._replace(sheets=(*rendition.sheets, extra))
    else:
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


def _with_blocks(rendition: Rendition, missing: list[Block]) -> list[Paragraph | Grid]:
    builder = Builder()
    # With nothing else to show, the stored text is the document and no addition to it.
    is_addition = bool(rendition.blocks)
    is_scan = rendition.is_paged and not rendition.text.strip(f"{PICTURE}\n")
    title = "Text read from the picture" if is_scan else ALSO
    for block in missing:
        page = block.page if rendition.is_paged else None
        box = Box(-(page or 1), "aside", 0) if is_addition else None
        if is_addition and (not builder.blocks or builder.blocks[-1].page != page):
            builder.paragraph(title, kind="caption", box=box, page=page)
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
