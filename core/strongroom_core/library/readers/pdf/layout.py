"""Turns the measured lines of a PDF's pages into headings, paragraphs, tables and furniture."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.pdf.characters import UNSPACED_BREAK
from strongroom_core.library.readers.pdf.headings import (
    Heading,
    Style,
    body_size,
    headings_in,
    is_cover,
    levels_of,
    visible_title,
)
from strongroom_core.library.readers.pdf.lines import Line
from strongroom_core.library.readers.pdf.margins import Margins, TypedPage
from strongroom_core.library.readers.pdf.tables import tables_in

_SENTENCE_END = tuple(".!?:。！？")
# Lines that are this many times further apart than most are of two paragraphs.
_PARAGRAPH_GAP = 1.4
_NUMBERING = re.compile(r"(?:chapter|appendix|part|section)?(?:\d*|[a-z]\d*|[ivx]+)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Bookmark(NamedTuple):
    title: str
    level: int


class PdfLayout(NamedTuple):
    """Each page's blocks and the number printed on it, and the title on the first page."""

    blocks: dict[int, list[Block]]
    labels: dict[int, str]
    title: str


# What a page is made of on the way: finished blocks, inferred headings, and runs of other lines.
_Part = Block | Heading | list[Line]


def lay_out(pages: Mapping[int, TypedPage], outline: Mapping[int, list[Bookmark]]) -> PdfLayout:
    """Turns lines into blocks. Headings are inferred only where there are no bookmarks."""
    body = body_size(line for page in pages.values() for line in page.lines)
    margins = Margins(pages, body)
    parts: dict[int, list[_Part]] = {}
    for number, page in pages.items():
        own = _apart_from(margins.of(number), page.lines, number)
        own = _with_bookmarks(own, outline.get(number, []), number)
        own = [each for part in own for each in _with_tables(part, number)]
        inferred = own if outline else [e for part in own for e in _with_headings(part, body)]
        parts[number] = (
            own if number == 1 and is_cover(_headings(inferred), len(pages)) else inferred
        )
    levels = levels_of({number: _headings(own) for number, own in parts.items()})
    return PdfLayout(
        {n: list(_blocks(own, pages[n].lines, levels, n)) for n, own in parts.items()},
        margins.labels,
        visible_title(pages[1].lines, body) if 1 in pages else "",
    )


def _headings(parts: list[_Part]) -> list[Heading]:
    return [part for part in parts if isinstance(part, Heading)]


def _apart_from(furniture: list[Line], lines: list[Line], page: int) -> list[_Part]:
    aside = set(map(id, furniture))
    parts: list[_Part] = []
    for is_aside, run in groupby(lines, lambda line: id(line) in aside):
        if is_aside:
            parts += (Block("furniture", line.text, 0, page) for line in run)
        else:
            parts.append(list(run))
    return parts


def _with_bookmarks(parts: list[_Part], bookmarks: list[Bookmark], page: int) -> list[_Part]:
    """Makes each bookmark a heading where it is printed, or else after the last one."""
    parts = list(parts)
    done = next((index for index, part in enumerate(parts) if isinstance(part, list)), len(parts))
    keys = {id(ln): _key(ln.text) for p in parts if bookmarks and isinstance(p, list) for ln in p}
    for title, level in bookmarks:
        for index, lines in enumerate(parts[done:], done):
            own = [keys[id(line)] for line in lines] if isinstance(lines, list) else []
            if isinstance(lines, list) and (found := _printed_at(_key(title), own)):
                printed = " ".join(line.text for line in lines[found])
                heading = blocks.heading(printed, level, page)
                parts[index : index + 1] = [lines[: found.start], *heading, lines[found.stop :]]
                done = index + 2
                break
        else:
            parts[done:done] = blocks.heading(title, level, page)
            done += 1
    return parts


def _key(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


def _printed_at(title: str, keys: list[str]) -> slice | None:
    """The one to three lines that hold the title, with at most a number in front."""
    for start in range(len(keys)):
        for end in range(start + 1, start + 4):
            printed = "".join(keys[start:end])
            is_whole = title and keys[start] and printed.endswith(title)
            if is_whole and _NUMBERING.fullmatch(printed.removesuffix(title)):
                return slice(start, end)
    return None


def _with_tables(part: _Part, page: int) -> Iterator[_Part]:
    done = 0
    if isinstance(part, list):
        for table in tables_in(part):
            yield part[done : table.start]
            yield from blocks.table(table.rows, page)
            done = table.end
    yield part[done:] if isinstance(part, list) else part


def _with_headings(part: _Part, body: float) -> Iterator[_Part]:
    done = 0
    if isinstance(part, list):
        for heading in headings_in(part, body):
            yield part[done : heading.start]
            yield heading
            done = heading.end
    yield part[done:] if isinstance(part, list) else part


def _blocks(
    parts: list[_Part], lines: list[Line], levels: Mapping[Style, int], page: int
) -> Iterator[Block]:
    widths = sorted(len(line.text) for line in lines if not line.cells)
    full = 0.85 * widths[len(widths) * 3 // 4] if widths else 0
    drops = Counter(round(below.base - above.base) for above, below in pairwise(lines))
    usual = max((drop for drop in drops if drop > 0), key=drops.__getitem__, default=0)
    for part in parts:
        if isinstance(part, Heading):
            yield from blocks.heading(part.text, levels[part.style], page)
        elif isinstance(part, Block):
            yield part
        elif part:
            yield from _paragraphs(part, full, _PARAGRAPH_GAP * usual, page)


def _paragraphs(lines: list[Line], full: float, gap: float, page: int) -> Iterator[Block]:
    """Joins lines into paragraphs.

    A paragraph ends above a gap, or with a sentence that is shorter than a `full` line.
    """
    texts: list[str] = []
    for line, below in zip(lines, [*lines[1:], None], strict=True):
        texts.append(line.text)
        is_ended = line.text.endswith(_SENTENCE_END) and len(line.text) < full
        if below and not is_ended and line.size and below.size:
            is_ended = below.base - line.base > max(gap, line.size) and not below.text[0].islower()
        if is_ended or below is None:
            text = "\n".join(texts)
            yield Block(
                "paragraph", text if text.isascii() else UNSPACED_BREAK.sub("", text), 0, page
            )
            texts = []
