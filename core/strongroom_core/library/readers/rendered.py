"""A rendition: styled paragraphs, tables, sheets and pictures, with no markup left to run.

Packs store these by position, so a field can only be added last, and with a default.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

# What stands for a picture in the text.
PICTURE = "\ufffc"

ParagraphKind = Literal["paragraph", "heading", "code", "signature", "term", "caption", "rule"]
BoxLook = Literal["note", "warning", "quote", "aside", "header"]


class Run(NamedTuple):
    """Text in one style, or the picture with that index.

    `style` holds words such as "bold", "code" or "keyword". `link` is as the document wrote it.
    """

    text: str
    style: str = ""
    link: str = ""
    picture: int | None = None


class Box(NamedTuple):
    """A frame round neighbouring blocks that have the same one."""

    number: int
    look: BoxLook
    indent: int


class Paragraph(NamedTuple):
    """A paragraph, heading or other stretch of runs.

    `level` is a heading's. In one that `hangs`, the text up to a tab is its number or label.
    """

    runs: tuple[Run, ...]
    kind: ParagraphKind = "paragraph"
    level: int = 0
    indent: int = 0
    hangs: bool = False
    align: str = ""
    box: Box | None = None
    anchors: tuple[str, ...] = ()
    page: int | None = None

    @property
    def text(self) -> str:
        return "".join([run.text for run in self.runs])


class GridCell(NamedTuple):
    """A table's cell, with at least one paragraph."""

    paragraphs: tuple[Paragraph, ...]
    across: int = 1
    down: int = 1
    is_header: bool = False


class Grid(NamedTuple):
    """A table. As in HTML, a row leaves out the places that another cell covers."""

    rows: tuple[tuple[GridCell, ...], ...]
    indent: int = 0
    box: Box | None = None
    page: int | None = None

    @property
    def paragraphs(self) -> Iterator[Paragraph]:
        return (each for row in self.rows for cell in row for each in cell.paragraphs)

    @property
    def text(self) -> str:
        return "\n".join([paragraph.text for paragraph in self.paragraphs])


class RenderedSheet(NamedTuple):
    """A worksheet. Each line of `cells` is a row and each tab a column, counted from A1."""

    name: str
    cells: str

    @property
    def text(self) -> str:
        return f"{self.name}\n{self.cells}"


class Picture(NamedTuple):
    """A picture that a rendition shows.

    One with no `data` is not in the source. `width` is in pixels, where the document says.
    """

    data: bytes
    description: str = ""
    width: int = 0
    address: str = ""


class Rendition(NamedTuple):
    """How a document looks.

    It has blocks or sheets. One that `is_paged` is shown a page at a time, as slides are.
    """

    blocks: tuple[Paragraph | Grid, ...] = ()
    sheets: tuple[RenderedSheet, ...] = ()
    pictures: tuple[Picture, ...] = ()
    is_paged: bool = False

    @property
    def text(self) -> str:
        return "\n".join([each.text for each in self.sheets or self.blocks])
