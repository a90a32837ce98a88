"""A table, or plain rows, as XLSX or CSV. Text stays text: no cell can become a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache

import xlsxwriter
from xlsxwriter.format import Format

from strongroom_core.work.workspace.exports.report import inert_cell, printable
from strongroom_core.work.workspace.table import ISO_DATE, PLAIN_NUMBER, Cell, Column, Row, Table

EXCEL_CELL_UNITS = 32_767
EXCEL_DIGITS = 15
EXCEL_FIRST_DATE = date(1900, 3, 1)
CUT = " … [cut: too long for one cell]"
REVIEW_HEADER = ("Needs a look", "Reviewed")
_DOUBT_COLOURS = {"contradicted": "#FAD7D4", "unconfirmed": "#FCEBC5"}

ExportValue = str | int | Decimal | date


def to_xlsx(table: Table, banner: str) -> bytes:
    """Returns a workbook with a sheet of values, and one with the evidence and verdict of each."""
    values = [
        [
            row.document,
            *(_typed(row, column) for column in table.columns),
            *(row.path, row.checks, *_review(table, row), _stale(row)),
        ]
        for row in table.rows
    ]
    evidence = [
        [
            *(row.document, c.name, cell.shown, *_evidence(row, c), row.path, *_verdict(cell)),
            *(cell.unit, "reviewed" if cell.reviewed else "needs a look" * row.needs_look(c)),
        ]
        for row in table.rows
        for c, cell in zip(table.columns, map(row.cell, table.columns), strict=True)
    ]
    doubted = {
        (y, x): row.cell(column)
        for y, row in enumerate(table.rows)
        for x, column in enumerate(table.columns, 1)
        if row.cell(column).is_doubted and not row.cell(column).reviewed
    }
    content = io.BytesIO()
    # Without `in_memory`, the sheets would pass through the temporary folder.
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        header = [*table.header, "Path", "Checks", *REVIEW_HEADER, *_stale_header(table)]
        units = {x: column.unit for x, column in enumerate(table.columns, 1) if column.unit}
        _add_sheet(book, "Table", banner, header, values, doubted, units)
        evidence_header = ["Document", "Field", "Value", "Quotation", "Page", "Note", "Path"]
        evidence_header += ["Verdict", "Reason", "Unit", "Review"]
        _add_sheet(book, "Evidence", banner, evidence_header, evidence, {}, {})
    return content.getvalue()


def to_csv(table: Table, banner: str) -> bytes:
    """Returns the values, then the evidence and the verdict of each in columns of its own."""
    parts = ("quotation", "page", "note")
    header = [*table.header, "Path", *(f"{c.name} ({p})" for c in table.columns for p in parts)]
    header += (f"{c.name} ({part})" for c in table.columns for part in ("verdict", "reason"))
    with_units = [column for column in table.columns if column.unit]
    header += [*(f"{c.name} (unit)" for c in with_units), *REVIEW_HEADER, *_stale_header(table)]
    lines = []
    for row in table.rows:
        values = [_csv_value(row, column) for column in table.columns]
        evidence = [_csv_text(str(part)) for c in table.columns for part in _evidence(row, c)]
        evidence += (_csv_text(str(p)) for c in table.columns for p in _verdict(row.cell(c)))
        evidence += map(_csv_text, [*(row.cell(c).unit for c in with_units), *_review(table, row)])
        line = [_csv_text(row.document), *values, _csv_text(row.path), *evidence, _stale(row)]
        lines.append(line[: len(header)])
    return _csv_file(banner, header, lines)


def rows_to_xlsx(
    name: str, header: Sequence[str], rows: Sequence[Iterable[ExportValue]], banner: str
) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _add_sheet(book, name, banner, header, rows, {}, {})
    return content.getvalue()


def rows_to_csv(header: Sequence[str], rows: Iterable[Iterable[ExportValue]], banner: str) -> bytes:
    return _csv_file(banner, header, ([_csv_text(str(value)) for value in row] for row in rows))


def _csv_file(banner: str, header: Sequence[str], lines: Iterable[Iterable[str]]) -> bytes:
    content = io.StringIO()
    writer = csv.writer(content, quoting=csv.QUOTE_ALL)
    if banner:
        writer.writerow([_csv_text(banner)])
    writer.writerow(map(_csv_text, header))
    writer.writerows(lines)
    # Without the byte-order mark, Excel reads the file in the local code page.
    return content.getvalue().encode("utf-8-sig")


def _csv_value(row: Row, column: Column) -> str:
    cell = row.cell(column)
    is_text = isinstance(_typed(row, column), str)
    return _csv_text(cell.shown) if is_text else cell.number or cell.value


def _typed(row: Row, column: Column) -> ExportValue:
    """Returns a number or a date where Excel can hold it exactly, and otherwise text."""
    text = row.cell(column).number or row.cell(column).shown
    fits = sum(map(str.isdigit, text)) <= EXCEL_DIGITS
    if column.type == "number" and fits and PLAIN_NUMBER.fullmatch(text):
        return row.cell(column).as_quoted(text)
    if column.type == "date" and ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            if date.fromisoformat(text) >= EXCEL_FIRST_DATE:
                return date.fromisoformat(text)
    return text


def _evidence(row: Row, column: Column) -> list[ExportValue]:
    cell = row.cell(column)
    cited = cell.evidence
    page = cited and (cited.page_name if cited.page_label else cited.page)
    note = "Edited by hand." if cell.state == "edited" else cell.note
    return [cell.quote, page or "", f"{cell.caveat}. {note}".strip() if cell.caveat else note]


def _verdict(cell: Cell) -> list[ExportValue]:
    return [cell.verdict_words, f"{cell.marked}\n{cell.grounds}" if cell.claims else cell.reason]


def _review(table: Table, row: Row) -> list[str]:
    """Names the row's columns that need a look, and those that have been reviewed."""
    reviewed = [column for column in table.columns if row.cell(column).reviewed]
    return [", ".join(c.name for c in columns) for columns in (table.to_review(row), reviewed)]


def _stale_header(table: Table) -> list[str]:
    """Returns the heading "Out of date", but only if a row needs it."""
    return ["Out of date"] if any(row.caveat for row in table.rows) else []


def _stale(row: Row) -> str:
    columns = ", ".join(name for name, cell in row.cells.items() if cell.caveat)
    return f"{row.caveat}: {columns}" if columns else ""


def _fitted(text: str) -> str:
    units = printable(text).encode("utf-16-le")
    if len(units) < 2 * EXCEL_CELL_UNITS:
        return printable(text)
    return units[: 2 * (EXCEL_CELL_UNITS - len(CUT) - 1)].decode("utf-16-le", "ignore") + CUT


def _csv_text(text: str) -> str:
    return inert_cell(_fitted(text))


def _add_sheet(
    book: xlsxwriter.Workbook,
    name: str,
    banner: str,
    header: Sequence[str],
    rows: Sequence[Iterable[ExportValue]],
    doubted: Mapping[tuple[int, int], Cell],
    units: Mapping[int, str],
) -> None:
    """Adds a sheet. A `doubted` cell, known by its row and column, is shaded and says why.

    The numbers of a column in `units` stay numbers, and their format shows the unit.
    """
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True, "num_format": "@"})
    # The text format keeps a cell as text even after someone edits it in Excel.
    words = book.add_format({"num_format": "@"})
    day = book.add_format({"num_format": "yyyy-mm-dd", "align": "left"})

    @cache
    def number_format(unit: str, decimals: int) -> Format | None:
        digits = f"0.{'0' * decimals}".rstrip(".")
        pattern = f'#,##{digits} "{unit}"' if unit else digits
        return book.add_format({"num_format": pattern}) if unit or decimals else None

    top: list[Iterable[ExportValue]] = [[banner], header] if banner else [header]
    for y, row in enumerate([*top, *rows]):
        for x, value in enumerate(row):
            style = bold if y < len(top) else words
            if isinstance(value, date):
                sheet.write_datetime(y, x, value, day)
            elif not isinstance(value, str):
                decimals = len(f"{Decimal(value):f}".partition(".")[2])
                sheet.write_number(y, x, float(value), number_format(units.get(x, ""), decimals))
            elif (text := _fitted(value)).startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own XML and write it unescaped.
                sheet.write_string(y, x, text + " ", style)
            elif text:
                sheet.write_string(y, x, text, style)
    shades = {v: book.add_format({"bg_color": colour}) for v, colour in _DOUBT_COLOURS.items()}
    for (y, x), cell in doubted.items():
        at = len(top) + y, x
        # As a rule on top of the cell's own format, which says what type it has.
        shade = {"type": "no_errors", "format": shades[str(cell.verdict)]}
        sheet.conditional_format(*at, *at, shade)
        comment = _fitted(f"{cell.verdict_words.capitalize()}. {cell.grounds}")
        sheet.write_comment(*at, comment, {"author": "Strongroom", "x_scale": 2.5})
    if banner:
        printed = "&C&B" + printable(banner)[:120].replace("&", "&&")
        sheet.set_header(printed)
        sheet.set_footer(printed)
    sheet.freeze_panes(len(top), 1)
    sheet.autofilter(len(top) - 1, 0, len(top) - 1 + len(rows), len(header) - 1)
    sheet.autofit(420)
    for x, unit in units.items():
        # Fitting overlooks a number's format, and one that does not fit is shown as ####.
        sheet.set_column(x, x, max(len(header[x]), EXCEL_DIGITS + len(unit)) + 4)
