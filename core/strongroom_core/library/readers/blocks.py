"""Builds blocks the same way for every format."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from strongroom_core.base.documents.passage import ASIDES, Aside
from strongroom_core.library.readers.document import Block

# Merged cells are laid out up to this column, so a few bytes cannot ask for a vast grid.
_WIDEST_MERGE = 256
_SLIDE_ASIDE_LEVEL = 9
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_EXPONENT = re.compile(r"[-+−]?[0-9]{1,3}(?:[,–-] ?[0-9]{1,3})*")
_LETTER_MARK = re.compile("[a-z](?:,[a-z])*|TM|SM")
_WORD_END = re.compile(r"[^\W\d_]{3}$")


def plain_line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def raised(before: str, text: str) -> str:
    """A superscript, written so that it does not join what stands `before` it.

    10³ is no 103, and a footnote's mark is no part of its word. m2 and 1st stay as they are.
    """
    follows_word = bool(_WORD_END.search(before[-5:]))
    if _EXPONENT.fullmatch(text) and (follows_word or before[-1:].isdecimal()):
        return " " * follows_word + text.translate(_RAISED)
    return f" {text}" if follows_word and _LETTER_MARK.fullmatch(text) else text


def heading(text: str, level: int, page: int | None = None) -> list[Block]:
    text = plain_line(text)
    return [Block("heading", text, level, page)] if text else []


def aside(kind: Aside, found: list[Block], page: int | None = None) -> list[Block]:
    """Notes or comments under their heading, which on a slide is below the slide's own."""
    plain = [b._replace(kind="paragraph", level=0) if b.kind == "heading" else b for b in found]
    return heading(ASIDES[kind], _SLIDE_ASIDE_LEVEL if page else 1, page) + plain if found else []


def paragraphs(text: str, page: int | None = None) -> list[Block]:
    return paragraphs_in(text.split("\n"), page)


def paragraphs_in(lines: Iterable[str], page: int | None = None) -> list[Block]:
    plain = (line.replace("\xad", "").replace("\xa0", " ") for line in lines)
    return [Block("paragraph", run.lstrip(" "), 0, page) for run in between_blanks(plain)]


def between_blanks(lines: Iterable[str]) -> Iterator[str]:
    """Each run of lines that are not blank, with the line breaks within it."""
    runs = groupby(map(str.rstrip, lines), bool)
    return ("\n".join(run) for is_filled, run in runs if is_filled)


def code(text: str, page: int | None = None) -> list[Block]:
    text = text.strip("\n").rstrip()
    return [Block("code", text, 0, page)] if text else []


def table(rows: Iterable[Iterable[str]], page: int | None = None) -> list[Block]:
    """A table without its empty rows. Empty cells before a value stay, so columns line up."""
    lines = ("\t".join(map(plain_line, row)).rstrip("\t") for row in rows)
    text = "\n".join(filter(None, lines))
    return [Block("table", text, 0, page)] if text else []


def by_page(found: Iterable[Block]) -> list[Block]:
    return sorted(found, key=lambda block: block.page or 0)


def first_heading(blocks: list[Block]) -> str:
    """The title of a document that opens with a heading."""
    return next((block.text for block in blocks[:3] if block.kind == "heading"), "")


def spread(rows: Iterable[Iterable[tuple[str, int, int]]]) -> list[list[str]]:
    """Lays out cells given as (text, columns, rows). The places that one covers stay empty."""
    grid = []
    covered_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        row: list[str] = []
        for text, across, down in cells:
            while covered_until.get(len(row), 0) > number:
                row.append("")
            across = max(1, min(across, _WIDEST_MERGE - len(row)))
            if down > 1 and len(row) < _WIDEST_MERGE:
                covered_until |= dict.fromkeys(range(len(row), len(row) + across), number + down)
            row += [text, *[""] * (across - 1)]
        grid.append(row)
    return grid
