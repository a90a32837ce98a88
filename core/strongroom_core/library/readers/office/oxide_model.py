"""office-oxide's model of a Word or PowerPoint file, as blocks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, Literal

import office_oxide

from strongroom_core.base.documents.passage import ASIDES, Aside
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import NEEDS_PASSWORD, Block, UnreadError
from strongroom_core.library.readers.figures import (
    DECORATION_USES,
    figure,
    is_figure_size,
    is_named_as_decoration,
    unmarked,
)

OxideNode = dict[str, Any]

_EMU_PER_POINT = 12_700
# A title is among the first paragraphs, is short, and is in type of 16 points or more.
_OPENING_PARAGRAPHS, _TITLE_CHARS, _TITLE_HALF_POINTS = 12, 200, 32


def parse(data: bytes, kind: Literal["docx", "doc", "pptx", "ppt"]) -> OxideNode:
    try:
        return office_oxide.Document.from_bytes(data, kind).to_ir()
    except office_oxide.OfficeOxideError as error:
        if "password" in str(error):
            raise UnreadError(*NEEDS_PASSWORD) from error
        raise


def choose_figures(sections: list[OxideNode]) -> None:
    """Flags the pictures that `blocks_of` is to mark. Those in headers and footers never are."""
    uses: dict[tuple[float, float, int], list[OxideNode]] = defaultdict(list)
    for picture in _pictures(
        node for section in sections for node in section.get("elements") or ()
    ):
        width, height = (
            (picture.get(f"display_{side}_emu") or 0) / _EMU_PER_POINT
            for side in ("width", "height")
        )
        uses[width, height, hash(tuple(picture.get("data") or [id(picture)]))].append(picture)
    for (width, height, _), pictures in uses.items():
        # The older formats give no size.
        if len(pictures) < DECORATION_USES and (not width or is_figure_size(width, height)):
            for picture in pictures:
                is_named = is_named_as_decoration(picture.get("alt_text") or "")
                picture["is_figure"] = not (is_named or picture.get("decorative"))


def _pictures(nodes: Iterable[OxideNode]) -> Iterator[OxideNode]:
    for node in nodes:
        if node.get("type") == "image":
            yield node
        elif node.get("type") not in ("paragraph", "heading", "code_block"):
            for name in ("content", "items", "rows", "cells"):
                yield from _pictures(node.get(name) or ())


def blocks_of(nodes: Iterable[OxideNode] | None, page: int | None = None) -> list[Block]:
    """All but the notes and comments."""
    return [block for node in nodes or () if not aside_of(node) for block in _blocks(node, page)]


def aside_of(node: OxideNode) -> Aside | None:
    """The model gives a comment as an endnote with an author or a name."""
    if node.get("type") not in ("footnote", "endnote"):
        return None
    is_comment = node.get("author") or "comment" in (node.get("marker") or "").lower()
    return "comment" if is_comment else "footnote"


def asides(nodes: list[OxideNode], page: int | None = None) -> list[Block]:
    """The notes and then the comments, each under their heading."""
    found = []
    for kind in ASIDES:
        held = [block for node in nodes if aside_of(node) == kind for block in _blocks(node, page)]
        found += blocks.aside(kind, held, page)
    return found


def margins(sections: list[OxideNode]) -> list[Block]:
    """Every header and footer, once."""
    found = (
        block
        for section in sections
        for name, part in section.items()
        if name.endswith(("header", "footer")) and part
        for block in blocks_of(part.get("content"))
    )
    return list(dict.fromkeys(found))


def largest_line(sections: list[OxideNode]) -> str:
    """The opening paragraph that stands out as a title. The model does not name styles."""
    nodes = (node for section in sections for node in section["elements"])
    filled = (n for n in nodes if n.get("type") in ("paragraph", "heading") and text_of(n).strip())
    opening = list(islice(filled, _OPENING_PARAGRAPHS))
    sizes = [
        min(run.get("font_size_half_pt") or 0 for run in node["content"] if run.get("text"))
        for node in opening
    ]
    largest = max(sizes, default=0)
    if largest < _TITLE_HALF_POINTS or largest == min(sizes):
        return ""
    first = sizes.index(largest)
    # It may run over several paragraphs. Type that comes back further on is that of headings.
    count = len(list(takewhile(largest.__eq__, sizes[first:])))
    line = " ".join(map(text_of, opening[first : first + count]))
    is_section = opening[first]["type"] == "heading" or count < sizes.count(largest)
    return "" if is_section or len(line) > _TITLE_CHARS else line


def _cell(cell: OxideNode) -> tuple[str, int, int]:
    text = " ".join(block.text for block in unmarked(blocks_of(cell.get("content"))))
    return text, cell.get("col_span") or 1, cell.get("row_span") or 1


def _blocks(node: OxideNode, page: int | None) -> Iterator[Block]:
    match node.get("type"):
        case "heading":
            yield from blocks.heading(text_of(node), node.get("level") or 1, page)
        case "paragraph":
            yield from blocks.paragraphs(text_of(node).strip(), page)
        case "code_block":
            yield from blocks.code(node["content"], page)
        case "table":
            yield from _table([row.get("cells") or [] for row in node["rows"]], page)
        case "image" if node.get("is_figure"):
            yield from figure(node.get("alt_text") or "", page)
        case "image":
            yield from blocks.paragraphs(node.get("alt_text") or "", page)
        case _:  # Lists and their items, text boxes and notes hold other nodes.
            for inner in (node.get("content"), node.get("items"), [node.get("nested")]):
                yield from blocks_of(filter(None, inner or ()), page)


def text_of(node: OxideNode) -> str:
    parts: list[str] = []
    for inline in node.get("content") or ():
        text = "\n" if inline["type"] == "line_break" else inline.get("text") or ""
        is_raised = str(inline.get("vertical_align")).lower() == "superscript"
        parts.append(blocks.raised("".join(parts[-5:]), text) if is_raised else text)
    return "".join(parts)


def _table(rows: list[list[OxideNode]], page: int | None) -> list[Block]:
    if all(len(row) < 2 for row in rows):  # A frame around text, not a table of values.
        return blocks_of((cell for row in rows for cell in row), page)
    table = blocks.table(blocks.spread(map(_cell, row) for row in rows), page)
    has_figure = any(picture.get("is_figure") for row in rows for picture in _pictures(row))
    return table + figure("", page) if has_figure else table
