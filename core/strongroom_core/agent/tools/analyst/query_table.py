from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.text.fences import one_line
from strongroom_core.library.paths import file_name
from strongroom_core.work.spreadsheets.query import MAX_ROWS, QueryResult, run_query
from strongroom_core.work.spreadsheets.sql import file_named_in
from strongroom_core.work.spreadsheets.tables import Sheet, SqlTable, sheets_of, tables_of
from strongroom_core.work.workspace.table import verdict_warning

# A citation opens at the head of the table that the figure came from.
_CITED_CHARS = 1000

NO_ROWS = "No rows match."
_RESULT_OF = "Result of "
_FIRST_ROWS = f"These are only the first {MAX_ROWS} rows. Use COUNT, GROUP BY or OFFSET."

_Cite = Callable[[Sheet, str], str | Passage]


class QueryReport(NamedTuple):
    sql: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


class QueryTableArguments(Arguments):
    table: str = Field(
        "", description="File name, passage number or saved table. Empty for arithmetic"
    )
    # No example: a small model copies an example's columns instead of the sheet's.
    sql: str = Field(
        "", description="SQLite SELECT from the table named data, by its headers. Empty lists them"
    )


@tool(
    QueryTableArguments,
    "Use to total, count or average a spreadsheet, CSV or saved table, and for "
    "arithmetic and dates. Never add up numbers yourself. Returns exact rows.",
    step=lambda arguments: (
        f"Queried {file_name(arguments.table)}" if arguments.table else "Calculated"
    ),
)
def query_table(context: ToolContext, arguments: QueryTableArguments) -> ToolOutput:
    in_sql = file_named_in(arguments.sql)
    # A full path in `table` may be needed to tell two files of that name apart.
    name = arguments.table if in_sql.lower() in arguments.table.lower() else in_sql
    if not name:
        return _calculate(arguments.sql)
    sheets, cite, warning = _saved(context, name) or _document(context, name)
    tables = tables_of(sheets)
    if not tables:
        raise StrongroomError(f"{name} holds no table. {warning}Use read_document.")
    if not arguments.sql:
        return ToolOutput(
            f"{warning}Now call query_table again with sql.",
            *(cite(table.sheet, table.describe()) for table in tables),
            more=lambda kept: "Other tables: " + ", ".join(t.name for t in tables[kept - 1 :][:30]),
        )
    try:
        result = run_query(tables, arguments.sql)
    except StrongroomError as error:
        raise StrongroomError(
            f"{error}\n{_columns(tables)}\nCall query_table again with other sql."
        ) from error
    text = warning + _report(arguments.sql, result)
    if result.rows and not any(result.rows[0]):
        text += f"\n{NO_ROWS}"
    if not result.rows or not any(result.rows[0]):
        text += "\n" + "\n".join(table.describe() for table in result.used)
    return ToolOutput(
        cite((result.used or tables)[0].sheet, text),
        more=lambda kept: "Ask for fewer rows or columns, with WHERE, GROUP BY or LIMIT.",
    )


def _calculate(sql: str) -> ToolOutput:
    advice = "To query a spreadsheet, give its file name as table."
    if not sql:
        raise StrongroomError(f"Give sql, such as SELECT 12.5 * 8. {advice}")
    sql = sql if "select" in sql.lower() else f"SELECT {sql}"
    try:
        return ToolOutput(_calculation("Calculation", _report(sql, run_query([], sql))))
    except StrongroomError as error:
        raise StrongroomError(f"{error} {advice}") from error


def _calculation(title: str, text: str) -> Passage:
    """A result that can be cited, though no document holds it."""
    return Passage("", title, "", None, text, 0, 0, "")


def _saved(context: ToolContext, name: str) -> tuple[list[Sheet], _Cite, str] | None:
    try:
        table = context.view.table(name)
    except NotFoundError:
        return None
    rows = table.rows
    if context.scope != Scope():
        found = context.view.search().documents("", context.scope)
        paths = {path for each in found for path in (each.path, *each.copies)}
        rows = tuple(row for row in rows if row.path in paths)
    values = [[row.document, *(row.cell(c).value for c in table.columns)] for row in rows]
    sheet = Sheet(table.name, [table.header, *values], typed=True, is_tidy=True)
    gaps = sum(not all(row[1:]) for row in values)
    warning = f"{gaps} of {len(values)} rows have cells with no value.\n" if gaps else ""
    if stale := [row.document for row in rows if row.caveat]:
        warning += (
            f"{len(stale)} of {len(rows)} rows may be out of date, since their documents have "
            f"changed or gone: {', '.join(stale[:10])}.\n"
        )
    warning += verdict_warning(rows)
    return [sheet], lambda sheet, text: _calculation(f"Saved table “{table.name}”", text), warning


def _document(context: ToolContext, reference: str) -> tuple[list[Sheet], _Cite, str]:
    document = context.document(reference)

    def cite(sheet: Sheet, text: str) -> Passage:
        end = min(sheet.end, sheet.start + _CITED_CHARS)
        heading = "" if sheet.name == name else sheet.name
        return Passage(
            document.path,
            document.title,
            heading,
            sheet.page,
            text,
            sheet.start,
            end,
            document.digest,
        )

    name = PurePath(document.path).stem
    problem = document.problem
    warning = f"Not all of the file could be read. {problem.detail}\n" if problem else ""
    return sheets_of(document.blocks, document.type, name), cite, warning


def _report(sql: str, result: QueryResult) -> str:
    """Returns the result as text, with its notes first so that a cut never removes them."""
    lines = [*result.notes, f"{_RESULT_OF}{' '.join(sql.split())}"]
    if result.is_cut:
        lines.append(_FIRST_ROWS)
    rows = [_row(cell or "(empty)" for cell in row) for row in result.rows]
    return "\n".join([*lines, _row(result.header), *(rows or [NO_ROWS])])


def _row(cells: Iterable[str]) -> str:
    # A cell must not pass for two cells, or for two rows.
    return " | ".join(one_line(cell).replace("|", "¦") for cell in cells)


def read_report(text: str) -> QueryReport:
    """Reads a result back from its passage, which is what is stored and cited."""
    notes, _, rest = f"\n{text}".partition(f"\n{_RESULT_OF}")
    sql, *lines = rest.split("\n")
    cut = [line for line in lines[:1] if line == _FIRST_ROWS]
    table = [line.split(" | ") for line in lines[len(cut) :]] or [[]]
    rows = [] if NO_ROWS in lines else table[1:]
    if cut:
        notes += f"\nThese are only the first {MAX_ROWS} rows."
    return QueryReport(sql, table[0], rows, notes.strip().splitlines())


def _columns(tables: list[SqlTable]) -> str:
    if len(tables) == 1:
        return tables[0].describe()
    return "\n".join(
        f"Table {table.name}: {', '.join(column.name for column in table.columns)}"
        for table in tables
    )
