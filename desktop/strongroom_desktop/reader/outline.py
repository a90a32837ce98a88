"""A document's headings and definitions, as its table of contents. No Qt in here."""

from collections.abc import Iterator
from typing import NamedTuple

from strongroom_core.library import Paragraph
from strongroom_desktop.reader.layout_chunks import Chunks

MOST_ENTRIES, TITLE_CHARS = 5000, 120
_DEFINITION_LEVEL = 10


class OutlineEntry(NamedTuple):
    """`offset` counts in the stored text."""

    title: str
    level: int
    offset: int


def outline_of(chunks: Chunks) -> Iterator[OutlineEntry]:
    earlier = ""
    for start, _, block, *_ in chunks.chunks:
        kind = getattr(block, "kind", "")
        if kind not in ("heading", "signature"):
            continue
        title = " ".join(block.text[:TITLE_CHARS].replace("\ufffc", "").split())
        level = getattr(block, "level", 0)
        if isinstance(block, Paragraph) and kind == "signature":
            title, level = title.partition("(")[0].strip(), _DEFINITION_LEVEL + block.indent
        if title and title != earlier:
            yield OutlineEntry(title, level, chunks.stored_offset(start))
        earlier = title
