"""Shows a spreadsheet to the model as its columns and a few rows, never as rows to add up."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from heapq import nlargest
from pathlib import PurePath

from strongroom_core.agent.tools.context import ToolContext
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import words
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.spreadsheets.tables import SqlTable, sheets_of, tables_of

SPREADSHEET_TYPES = frozenset({"csv", "tsv", "xlsx", "xlsm", "xlsb", "xls", "ods"})
SAMPLE_ROWS = 3
# Typing the columns of a longer sheet would hold up every search that finds it.
_TYPED_ROWS = 20_000
_ROW_CHARS = 600
_OTHER_TABLES_NAMED = 20


def is_spreadsheet(path: str) -> bool:
    return file_name(path).rpartition(".")[2].lower() in SPREADSHEET_TYPES | {"tab"}


def with_sheets_as_columns(
    context: ToolContext, passages: Iterable[Passage], query: str
) -> list[Passage]:
    """Puts one description of each sheet in the place of its passages."""
    shown: list[Passage] = []
    hits: dict[str, list[Passage]] = {}
    for passage in passages:
        if not is_spreadsheet(passage.path) or passage.path not in hits:
            shown.append(passage)
        if is_spreadsheet(passage.path):
            hits.setdefault(passage.path, []).append(passage)
    for path, own in hits.items():
        at = shown.index(own[0])
        shown[at : at + 1] = (
            sheet_passages(context.view.library().document(path), query, own) or own
        )
    return shown


def sheet_passages(
    document: StoredDocument, query: str = "", hits: Iterable[Passage] = ()
) -> list[Passage]:
    """A passage for each table, or for those that the hits lie in. Empty if it holds no table."""
    try:
        whole = sheets_of(document.blocks, document.type, PurePath(document.path).stem)
        tables = tables_of([replace(sheet, rows=sheet.rows[:_TYPED_ROWS]) for sheet in whole])
    except StrongroomError:
        return []
    # One column of sentences is a text that was saved as a spreadsheet.
    if not any(len(table.columns) > 1 or table.columns[0].kind != "text" for table in tables):
        return []
    long = {sheet.start for sheet in whole if len(sheet.rows) > _TYPED_ROWS}
    hits = list(hits)
    passages = []
    for table in tables:
        sheet = table.sheet
        own = [hit for hit in hits if hit.start < sheet.end and sheet.start < hit.end]
        if own or not hits:
            is_whole = sheet.start not in long
            first = own[0] if own else _first_passage(document, sheet.start)
            text = _description(document, table, query, own, is_whole=is_whole)
            if others := [each.name for each in tables if each is not table and hits]:
                text += f"\nIts other tables: {', '.join(others[:_OTHER_TABLES_NAMED])}."
            passages.append(replace(first, text=text, table_header=""))
    return passages


def _first_passage(document: StoredDocument, start: int) -> Passage:
    return next((each for each in document.passages if each.end > start), document.passages[-1])


def _description(
    document: StoredDocument, table: SqlTable, query: str, hits: list[Passage], *, is_whole: bool
) -> str:
    header = "\t".join(table.headers)
    rows = ["\t".join(row) for row in table.rows]
    if not is_whole:
        rows += [line for hit in hits for line in hit.text.split("\n")[1:-1]]
    sample = [row[:_ROW_CHARS] for row in _best_rows(rows, query)]
    count = len(table.rows)
    of_all = f"{len(sample)} of its {'' if is_whole else 'more than '}{count:,} rows"
    return "\n".join(
        [
            f"{file_name(document.path)} is a spreadsheet.",
            table.describe(is_whole=is_whole),
            "Its rows:" if len(sample) == count else f"Only {of_all}. The rest need query_table:",
            header,
            *sample,
        ]
    )


def _best_rows(rows: list[str], query: str) -> list[str]:
    """The rows with the query's rarest words, so that one value can be looked up at once."""
    wanted = set(words(query)) - STOP_WORDS
    found = [wanted.intersection(words(row)) for row in rows] if wanted else []
    counts = Counter(word for each in found for word in each)

    def score(index: int) -> float:
        return sum(math.log(len(rows) / counts[word]) for word in found[index]) if found else 0

    return [rows[index] for index in sorted(nlargest(SAMPLE_ROWS, range(len(rows)), key=score))]
