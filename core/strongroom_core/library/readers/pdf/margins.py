"""Finds the lines of each page that are its furniture, by their words and where they stand."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from strongroom_core.base.text.table_rows import is_unit_line
from strongroom_core.library.readers.furniture import EDGE_LINES, PageFurniture, edges_of
from strongroom_core.library.readers.pdf.lines import Line

# Headers and footers lie within this share of the page from its top and bottom.
_MARGIN = 0.15
# In ems.
_NEXT_ROW, _CLEAR = 2.2, 3
_LARGER = 1.15


class TypedPage(NamedTuple):
    lines: list[Line]
    height: float


class Margins:
    """Finds each page's furniture. `body_size` is that of the document's ordinary type."""

    def __init__(self, pages: Mapping[int, TypedPage], body_size: float) -> None:
        self._pages, self._body_size = pages, body_size
        self._downwards = {
            number: sorted((line for line in page.lines if line.size), key=lambda line: line.base)
            for number, page in pages.items()
        }
        self._furniture = PageFurniture(
            {n: [line.text for line in edges_of(own)] for n, own in self._downwards.items()}
        )
        self.labels = self._furniture.labels

    def of(self, page: int) -> list[Line]:
        lines = self._downwards[page]
        top = list(self._from_edge(lines, page))
        found = top + list(self._from_edge(lines[len(top) :][::-1], page))
        # Pages that say the same, as the copies of a form do, are no running headers.
        if len(found) == len(lines):
            return [line for line in found if self._is_numbered(line, page)]
        return found

    def _is_numbered(self, line: Line, page: int) -> bool:
        text = " ".join(line.text.split())
        return self._furniture.is_page_number(text, page) or (
            page in self.labels and self._furniture.unnumbered(text, page) != text
        )

    def _from_edge(self, lines: list[Line], page: int) -> Iterator[Line]:
        height = self._pages[page].height
        held: list[Line] = []
        for index, line in enumerate(lines[:EDGE_LINES]):
            if not self._furniture.holds(line.text, page) or is_unit_line(line.text):
                return
            inner = lines[index + 1] if index + 1 < len(lines) else Line("", base=-height)
            gap = abs(inner.base - line.base) / line.size
            is_outer = min(line.base, height - line.base) < _MARGIN * height
            is_numbered = self._is_numbered(line, page)
            is_row = line.cells and inner.cells and gap < _NEXT_ROW and not is_numbered
            # "Step 3" in large type on the third page is its heading.
            is_title = (
                line.size > _LARGER * self._body_size and is_numbered and line.text[0].isalpha()
            )
            if is_row or is_title:
                return
            held.append(line)
            if is_outer or is_numbered or gap > _CLEAR:
                yield from held
                held = []
