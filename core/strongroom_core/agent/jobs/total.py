"""Answers a question about a spreadsheet's rows: the model writes a query, and code the result."""

import re
from asyncio import to_thread
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from strongroom_core.agent.jobs.documents import by_file_name, name_matches, name_words
from strongroom_core.agent.jobs.forms import Form, Values, submit, written_by_code
from strongroom_core.agent.picking import asks_for_total
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.tools.analyst.query_table import query_table, read_report
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.agent.tools.spreadsheets import is_spreadsheet, sheet_passages
from strongroom_core.agent.wording import plain
from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import RefusedError, SiteError, StrongroomError
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import words
from strongroom_core.models.llm.tokens import is_large
from strongroom_core.records.conversations.transcript import NumberedPassage, ToolResult, TurnResult
from strongroom_core.work.workspace.exports.report import escape
from strongroom_resources import prompt

CANDIDATES = 4
_OF_ANY_SHEET = name_words("spreadsheet table data rows columns text number date only rest need")
CALCULATED = "This is the result of the query shown, which the model wrote."
_FUNCTIONS = {
    "sum": "Total",
    "avg": "Average",
    "max": "Highest",
    "min": "Lowest",
    "count": "Count of",
}
_AGGREGATE = re.compile(r"(?:round\()?(sum|avg|max|min|count)\((\w+|\*)\)(?:, ?\d\))?", re.I)
_WANTS_FEW = re.compile(
    r"\w\west\b|\b(?:most|least|top|bottom|first|last|best|worst|max\w*|min\w*|any|some|example"
    r"|\w+ste[nr]?|plus|moins|mas|menos|mayor|menor)\b"
)
_MONTH = re.compile(
    r"\b(?:january|february|march|april|(?<=in )may|june|july|august|september|october|november"
    r"|december|q[1-4]|(?:first|second|third|fourth|last) (?:quarter|half|month|week))\b"
)
_DATE_COLUMN = re.compile(r"^- (\w+) \(date\): from '(\d{4}).*' to '(\d{4})", re.MULTILINE)
_CATEGORY = re.compile(r"^- (\w+) \(text\): (.*')$", re.MULTILINE)


async def total(state: RunState) -> TurnResult | None:
    """Returns None if the ordinary loop is to answer, from a search or from the query's result."""
    sheets = await to_thread(_sheet_meant, state)
    if not sheets:
        return None
    path, request = sheets[0].path, state.turn.question.text
    doubted: set[str] = set()

    def complete(values: Values) -> tuple[Values, Scope]:
        sql = str(values.get("sql", ""))
        if not _WANTS_FEW.search(plain(request)):
            # A small model ranks from habit: a limit hides groups, and a wrong column fails.
            values = values | {
                "sql": re.sub(
                    r"(?i)(?:\s+order by \d+(?: asc| desc)?)?(?:\s+limit \d+)?[\s;]*$", "", sql
                )
            }
        doubts = _doubts(request, sheets, sql)
        if doubts and not doubted:
            doubted.update(doubts)
            raise StrongroomError(" ".join(doubts))
        return values | {"table": values.get("table") or path}, state.context.scope

    label = f"Read the columns of {file_name(path)}"
    await state.record_step("query_table", label, ToolOutput(*sheets))
    ordinary = state.spec
    state.spec = replace(ordinary, prompt=prompt("job-total"))
    result = await submit(
        state, Form(query_table, ("sql",), "Writing a query", complete, _has_rows)
    )
    state.spec = ordinary
    if result is None or not _has_rows(result):
        return None
    if is_large(state.context_tokens):
        # It may need a second query, or a passage, to finish.
        state.spec = replace(ordinary, opening=None)
        return None
    # A small model miscopies a figure that it has just been given.
    sql = read_report(result.passages[0].passage.text).sql
    doubts = [*_doubts(request, sheets, sql), *_unasked_filters(request, sheets, sql)]
    text, claims = _statement(result.passages[0])
    if doubts:
        claims = [replace(c, verdict="unconfirmed", reason=" ".join(doubts)) for c in claims]
    return replace(written_by_code(state, text), claims=tuple(claims))


def _has_rows(result: ToolResult) -> bool:
    # A result that was cut to fit has a notice after it, and may end inside a number.
    return bool(
        len(result.items) == 1
        and result.passages
        and read_report(result.passages[0].passage.text).rows
    )


def _doubts(request: str, sheets: list[Passage], sql: str) -> list[str]:
    """Says what the request names and the query leaves out, as far as code can tell."""
    asked, query = (f" {' '.join(words(text))} " for text in (request, sql))
    if " from " not in query:
        return ["The query reads no table."]
    used = set(re.findall(r"\w+", sql.lower()))
    grouped = set(re.findall(r"\w+", sql.lower().partition("group by")[2]))
    columns = sheets[0].text if len(sheets) == 1 else ""
    doubts = [
        f"The question is about {column} = '{value}', and the query is not."
        for column, listed in _CATEGORY.findall(columns)
        for value in re.findall(r"'([^']{3,})'", listed)
        if (spelt := f" {' '.join(words(value))} ") in asked
        and spelt not in query
        and column not in grouped
    ]
    dates = _DATE_COLUMN.findall(columns)
    years = re.findall(r"\b(?:19|20)\d\d\b", asked)
    has_other_years = any(first != last for _, first, last in dates)
    period = [*_MONTH.findall(asked), *(years if has_other_years else ())]
    named = f" {' '.join(words(sheets[0].path))} "
    if (
        period
        and dates
        and not used & {name for name, *_ in dates}
        and f" {period[0]} " not in query + named
    ):
        doubts.append(
            f"The question is about {period[0]}, and the query does not use {dates[0][0]}."
        )
    return doubts


def _unasked_filters(request: str, sheets: list[Passage], sql: str) -> list[str]:
    """Names each category that the query picks and the request has no word of."""
    asked = name_words(request)
    return [
        f"The query uses {column} '{value}', which the question does not name."
        for sheet in sheets
        for column, listed in _CATEGORY.findall(sheet.text)
        for value in re.findall(r"'([^']{3,})'", listed)
        if f"'{value.lower()}'" in sql.lower() and not name_words(value) & asked
    ]


def _statement(result: NumberedPassage) -> tuple[str, list[Claim]]:
    report = read_report(result.passage.text)
    header = [_heading(name) for name in report.header]
    text, claims = f"From {escape(file_name(result.passage.path) or result.passage.title)}:\n", []
    for row in report.rows:
        cells = (
            f"{escape(name)}: {escape(_rounded(value))}"
            for name, value in zip(header, row, strict=False)
        )
        start = len(text) + 1
        text += f"\n- {', '.join(cells)} [{result.number}]."
        evidence = (Evidence(result.number, " | ".join(row)),)
        claims.append(Claim(start, len(text), "supported", CALCULATED, evidence, "code"))
    query = f"The model wrote this query, so check that it asks what you meant:\n\n    {report.sql}"
    return "\n\n".join([text, *map(escape, report.notes), query]), claims


def _rounded(value: str) -> str:
    """An average has as many digits as a float can hold, and few of them mean anything."""
    if re.fullmatch(r"-?[1-9]\d*\.\d{7,}", value):
        return f"{Decimal(value).quantize(Decimal('0.01'), ROUND_HALF_UP)} (rounded)"
    return value


def _heading(name: str) -> str:
    """Such as "Total cost eur" for SUM(cost_eur)."""
    if found := _AGGREGATE.fullmatch(name):
        name = f"{_FUNCTIONS[found[1].lower()]} {found[2].replace('*', 'rows')}"
    name = name.replace("_", " ").strip()
    return name[:1].upper() + name[1:]


def _sheet_meant(state: RunState) -> list[Passage]:
    """The tables of the one spreadsheet that the request is about, if it is about one."""
    if "query_table" not in state.allowed_tools():
        return []
    if is_large(state.context_tokens) and not asks_for_total(state.turn.question.text):
        return []
    request, view, scope = state.turn.question.text, state.context.view, state.context.scope
    found, *_ = view.search().passages_with_note(
        request, limit=CANDIDATES, scope=scope, per_document=1, question=True
    )
    ranked = [passage.path for passage in found]
    # In whatever words it is asked, a small model would add up the few rows that it is shown.
    if not (asks_for_total(request) or any(map(is_spreadsheet, ranked[:1]))):
        return []
    try:
        rows = view.search().documents("", scope)
    except (SiteError, RefusedError):
        # A question goes on where the site library is out of reach, or too large to list.
        rows = view.search().documents("", Scope(paths=tuple(ranked))) if ranked else []
    sheets = [row for row in rows if is_spreadsheet(row.path)]
    if not sheets:
        return []
    if named := by_file_name(request, rows) or (rows if len(rows) == 1 else []):
        is_one_sheet = len(named) == 1 and named[0] in sheets
        return sheet_passages(view.library().document(named[0].path)) if is_one_sheet else []
    by_name = {each.row.path: each.words for each in name_matches(request, sheets)}
    candidates = [*filter(is_spreadsheet, ranked), *by_name]
    asked = name_words(request)
    best: tuple[int, list[Passage]] = (0, [])
    for path in list(dict.fromkeys(candidates))[:CANDIDATES]:
        document = view.library().document(path)
        tables = sheet_passages(document)
        shared = asked & name_words(" ".join(table.text for table in tables)) - _OF_ANY_SHEET
        # A question about a text can say "how many" too. It must fit the sheet better than that.
        rival = max(
            (len(asked & name_words(each.text)) for each in found[:1] if each.path != path),
            default=0,
        )
        score = len(shared) + len(by_name.get(path, ()))
        if score >= max(1 if path in ranked[:1] else 2, rival, best[0] + 1):
            best = score, tables
    return best[1]
