"""The XML of an OpenDocument file, as blocks."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from xml.etree.ElementTree import Element

from strongroom_core.base.documents.passage import Aside
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, UnreadError
from strongroom_core.library.readers.figures import figure, is_figure_size, is_named_as_decoration
from strongroom_core.library.readers.office import worksheet
from strongroom_core.library.readers.office.package import local_name

# Deleted text is kept under tracked-changes; the rest are marks, authors and templates.
_NOT_TEXT = {"tracked-changes", "note-citation", "creator", "date", "creator-initials", "number"}
_NOT_TEXT |= {"binary-data", "ruby-text", "index-title-template", "content-validations"}
# These, and drawings, sit within a sentence and are read after it.
_ASIDES = {"note", "annotation"}
_ASIDE_TAGS: dict[str, Aside] = {
    "note": "footnote",
    "annotation": "comment",
    "notes": "speaker notes",
}
_SPACING = {"s": " ", "tab": "\t", "line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(\d+)H(\d+)M([\d.]+)S")
_SHOWN_NUMBER = re.compile(r"(\D*)(\d[\d.,'\s]*(?<=\d))?(.*)")
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_LENGTH = re.compile(rf"(\d+(?:\.\d+)?)({'|'.join(_POINTS)})")
_MAX_CELLS = 50_000_000
_OPENING_PARAGRAPHS = 30


def blocks_of(elements: Iterable[Element], page: int | None = None) -> list[Block]:
    return [block for element in elements for block in _blocks(element, page)]


def sheet_blocks(sheet: Element) -> list[Block]:
    return blocks.heading(_attributes(sheet).get("name", ""), 1) + _table(sheet, None, True)


def sheet_rows(sheet: Element) -> tuple[str, Iterator[tuple[int, dict[int, str]]]]:
    """A sheet's name, and each filled row with its number."""
    return _attributes(sheet).get("name", ""), _filled_rows(sheet, [])


def take_asides(root: Element, page: int | None = None) -> list[Block]:
    """Empties the notes and comments of a text or a slide, and returns them under headings."""
    found = []
    for tag, aside in _ASIDE_TAGS.items():
        elements = root.findall(f".//{{*}}{tag}")
        found += blocks.aside(aside, blocks_of(elements, page), page)
        for element in elements:
            element[:] = []
    return found


def styled_title(content: Element) -> str:
    """The opening paragraph in the Title style, which has that name in every language."""
    styles = map(_attributes, content.iterfind("{*}automatic-styles/*"))
    names = {"Title"} | {s.get("name", "") for s in styles if s.get("parent-style-name") == "Title"}
    opening = islice(content.iterfind("{*}body/{*}text/{*}p"), _OPENING_PARAGRAPHS)
    titles = (each for each in opening if _attributes(each).get("style-name") in names)
    return next(filter(None, ("".join(_inline(each, [])).strip() for each in titles)), "")


def _attributes(element: Element) -> dict[str, str]:
    return {local_name(key): value for key, value in element.items()}


def _blocks(element: Element, page: int | None) -> Iterator[Block]:
    name, attributes = local_name(element.tag), _attributes(element)
    if name in ("p", "h"):
        asides: list[Element] = []
        text = "".join(_inline(element, asides)).strip()
        if name == "h":
            yield from blocks.heading(text, int(attributes.get("outline-level", 1)), page)
        else:
            yield from blocks.paragraphs(text, page)
        yield from blocks_of(asides, page)
    elif name == "table":
        yield from _table(element, page, False)
    elif name == "frame" and attributes.get("class") == "title":
        yield from blocks.heading(" ".join(block.text for block in blocks_of(element)), 1, page)
    elif name not in _NOT_TEXT:
        if name == "frame":
            yield from _figure(element, page)
        yield from blocks_of(element, page)


def _figure(frame: Element, page: int | None) -> list[Block]:
    """The marker of a frame that holds a picture or a chart. A table's has a picture too."""
    inside = {local_name(child.tag): child for child in frame}
    sides = (_LENGTH.fullmatch(_attributes(frame).get(name, "")) for name in ("width", "height"))
    width, height = (float(side[1]) * _POINTS[side[2]] if side else 0 for side in sides)
    if "table" in inside or not inside.keys() & {"image", "object"}:
        return []
    described = (inside[name].text for name in ("desc", "title") if name in inside)
    description = next(filter(None, described), "")
    is_figure = is_figure_size(width, height) and not is_named_as_decoration(description)
    return figure(description, page) if is_figure else []


def _inline(element: Element, asides: list[Element]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child.tag)
        if name in _ASIDES or "drawing" in child.tag:
            asides.append(child)
        elif name in _SPACING:
            yield _SPACING[name]
        elif name == "date" or name not in _NOT_TEXT:
            yield from _inline(child, asides)
        yield child.tail or ""


def _table(table: Element, page: int | None, is_sheet: bool) -> list[Block]:
    asides = table.findall("{*}shapes")
    rows = [row for _, row in _filled_rows(table, asides if is_sheet else None)]
    return worksheet.sparse_table(rows, page) + blocks_of(asides, page)


def _filled_rows(
    table: Element, asides: list[Element] | None
) -> Iterator[tuple[int, dict[int, str]]]:
    merged: dict[int, str] = {}
    size = number = 0
    for element in _table_rows(table):
        repeats = int(_attributes(element).get("number-rows-repeated", 1))
        if row := _row(element, merged, asides):
            if (size := size + repeats * len(row)) > _MAX_CELLS:
                raise UnreadError("too-large", f"A sheet has more than {_MAX_CELLS:,} cells.")
            yield from ((number + each, row) for each in range(repeats))
        number += repeats


def _table_rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        if local_name(child.tag) == "table-row":
            yield child
        elif local_name(child.tag) in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _table_rows(child)


def _row(element: Element, merged: dict[int, str], asides: list[Element] | None) -> dict[int, str]:
    """The text of the filled cells, by column.

    `asides` collects what is attached to the cells of a sheet, and is None for other tables.
    """
    row: dict[int, str] = {}
    covered: dict[int, str] = {}
    column = 0
    for cell in element:
        attributes = _attributes(cell)
        repeats = min(int(attributes.get("number-columns-repeated", 1)), 16384)
        if asides is None:
            text = " ".join(block.text for block in blocks_of(cell))
        elif local_name(cell.tag) == "covered-table-cell":
            text = ""
            covered |= {place: merged[place] for place in _among(merged, column, repeats)}
        else:
            text = _value(attributes, " ".join(b.text for b in blocks_of(cell.iterfind("{*}p"))))
            asides += [child for child in cell if local_name(child.tag) != "p"]
            for place in _among(merged, column, repeats):
                del merged[place]
            if attributes.get("number-rows-spanned", "1") != "1" and worksheet.is_label(text):
                merged[column] = text
        if text:
            row |= dict.fromkeys(range(column, column + repeats), text)
        column += repeats
    return row and covered | row


def _among(merged: dict[int, str], column: int, repeats: int) -> list[int]:
    places = range(column, column + repeats)
    return [p for p in (places if repeats < len(merged) else merged) if p in merged and p in places]


def _number_format(value: float, shown: str) -> worksheet.NumberFormat:
    """Tells the currency or unit from the cell as it is shown."""
    parts = _SHOWN_NUMBER.match(shown)
    before, digits, after = parts.groups("") if parts else ("", "", "")
    wholes = (re.sub(r"\D", "", digits.partition(mark)[0]) for mark in ".,")
    is_scaled = all(abs(float(whole or 0) - abs(value)) > 1 for whole in wholes)
    return worksheet.labelled(before, after, is_scaled=is_scaled)


def _value(attributes: dict[str, str], shown: str) -> str:
    kind = attributes.get("value-type")
    is_padded = shown.startswith("0") and shown.isdecimal() and len(shown) > 1
    if "value" in attributes and kind != "error":
        value = float(attributes["value"])
        if is_padded and value == float(shown):
            return shown
        number_format = worksheet.PERCENT if kind == "percentage" else _number_format(value, shown)
        return worksheet.number_text(value, number_format)
    if "date-value" in attributes:
        return worksheet.moment_text(datetime.fromisoformat(attributes["date-value"]))
    if match := _DURATION.fullmatch(attributes.get("time-value", "")):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
        length = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        return worksheet.duration_text(-length if match[1] else length)
    return shown
