"""An Excel workbook as blocks.

Values come from calamine, which reads every row exactly. office-oxide rounds values and stops
at 10,000 rows, but it sees headers, footers and how numbers are shown.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

import python_calamine as calamine

from strongroom_core.readers import blocks
from strongroom_core.readers.document import NEEDS_PASSWORD, Block, UnreadError
from strongroom_core.readers.file import File
from strongroom_core.readers.office import cells, oxide_model
from strongroom_core.readers.office.formulas import Place, uncalculated
from strongroom_core.readers.office.old_excel import boxes_and_margins
from strongroom_core.readers.office.oxide_model import Node
from strongroom_core.readers.office.sheet_notes import sheet_notes

_SHOWN_NUMBER = re.compile(r"-?[\d,.]+%?")


def read_workbook(file: File, kind: str) -> list[Block]:
    try:
        book = calamine.load_workbook(io.BytesIO(file.data))
    except calamine.PasswordError as error:
        raise UnreadError(*NEEDS_PASSWORD) from error
    sections = [] if kind == "xlsb" else _sections(file, kind)
    elements = {section.get("title"): section.get("elements") or [] for section in sections}
    notes = boxes_and_margins(file.data) if kind == "xls" else sheet_notes(file)
    formulas = uncalculated(file) if kind == "xlsx" else {}
    found: list[Block] = []
    for about in book.sheets_metadata:
        shown = elements.get(about.name, [])
        found += blocks.heading(about.name, 1)
        if about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            rows = _rows(sheet, _number_styles(shown))
            _write_in(rows, formulas.get(about.name, {}))
            found += blocks.table(rows)
        found += _comments(shown) if kind == "xls" else []
        found += notes.get(about.name, [])
    return found + oxide_model.margins(sections)


def _sections(file: File, kind: str) -> list[Node]:
    return list(oxide_model.parse(file.data, "xls" if kind == "xls" else "xlsx")["sections"])


def _rows(sheet: calamine.CalamineSheet, styles: dict[int, str]) -> list[list[str]]:
    rows = [
        [_text(value, styles.get(column, "")) for column, value in enumerate(row)]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if top < len(rows) and column < len(rows[top]) and cells.is_label(rows[top][column]):
            for row in filter(any, rows[top + 1 : bottom + 1]):
                row[column] = rows[top][column]
    return rows


def _write_in(rows: list[list[str]], texts: dict[Place, str]) -> None:
    for (row, column), text in texts.items():
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text


def _text(value: object, style: str) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case int() | float():
            text = cells.number_text(value, percent=style == "%")
            return text.zfill(len(style)) if text.isdecimal() else text
        case datetime():
            return cells.moment_text(value)
        case timedelta():
            return cells.duration_text(value)
        case calamine.CellError():
            return value.value
    return str(value)


def _number_styles(shown: list[Node]) -> dict[int, str]:
    """The columns whose numbers are all percentages ("%") or all padded with zeros ("0000")."""
    styles: dict[int, set[str]] = defaultdict(set)
    for table in (node for node in shown if node["type"] == "table"):
        rows = (row.get("cells") or [] for row in table["rows"])
        spans = ([(_style(cell), *oxide_model.cell_spans(cell)) for cell in row] for row in rows)
        for row in blocks.spread(spans):
            for column, style in enumerate(row):
                styles[column].update([style] if style else [])
    return {column: next(iter(each)) for column, each in styles.items() if len(each) == 1}


def _style(cell: Node) -> str:
    text = oxide_model.cell_text(cell)
    if not _SHOWN_NUMBER.fullmatch(text):
        return ""
    pattern = cell.get("number_format") or "0"
    return "%" if text.endswith("%") else "0" if pattern.strip("0") else pattern


def _comments(shown: list[Node]) -> Iterator[Block]:
    for node in shown:
        if node["type"] == "endnote":
            place = (node.get("marker") or "").partition(" ")[0]
            yield from blocks.paragraphs(f"{place}: {oxide_model.cell_text(node)}")
