"""Workbooks and CSV files as sheets, with each cell at its own address."""

from collections.abc import Iterable, Mapping

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import UnreadError
from strongroom_core.library.readers.rendered import RenderedSheet, Rendition

# Each empty row or cell before a filled one takes a character.
_MOST_CHARS = 20_000_000

SheetRows = Iterable[tuple[int, Mapping[int, str]]]


def render_sheets(sheets: Iterable[tuple[str, SheetRows]]) -> Rendition:
    """Lays cells out as sheets.

    Each sheet is its name and its filled rows in order. Rows and columns count from 0.
    """
    made, size = [], 0
    for name, rows in sheets:
        parts, last = [], 0
        for number, cells in rows:
            width = max(cells, default=-1) + 1
            if (size := size + number - last + width) > _MOST_CHARS:
                raise UnreadError("too-large", "Its cells are too scattered to be shown as a grid.")
            line = "\t".join(blocks.plain_line(cells.get(column, "")) for column in range(width))
            parts += ["\n" * (number - last), line]
            last = number
        made.append(RenderedSheet(blocks.plain_line(name), "".join(parts)))
    return Rendition(sheets=tuple(made))
