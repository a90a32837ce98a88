"""Reads SQL for the slips that SQLite would answer wrongly without complaint."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from strongroom_core.errors import StrongroomError
from strongroom_core.tabular.columns import Column
from strongroom_core.tabular.tables import sql_name

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*+`|\[[^\]]*+\]"""
    r"|\w+|\s+|[<>!=]=|<>|.",
    re.DOTALL,
)
_FENCE = re.compile(r"^```(?:sqlite|sql)?|```$", re.IGNORECASE)
_DATE_LITERAL = re.compile(r"'\d{4}-\d\d-\d\d")
_CLAUSES = {"select", "from", "where", "group", "having", "order", "on"}
_ARITHMETIC = {"+", "-", "*", "/", "%"}
_RANKING = {"<", ">", "<=", ">=", "between"}
_MATCHING = {"=", "==", "!=", "<>", "in", "not"}
_HARMLESS_CALLS = {"", "count", "group_concat", "lower", "upper", "trim", "replace", "length"}
_NOT_CALLS = {*_CLAUSES, "and", "or", "not", "in", "as", "join", "by", "when", "exists", "("}
REAL_DIVISION = "* 1.0 /"


class _Place(NamedTuple):
    word: str
    neighbours: set[str]
    clause: str
    call: str
    is_nested: bool


def prepared(sql: str, names: set[str]) -> str:
    """7/2 is 3.5 here, and a quoted header such as "Downtime (h)" finds its column."""
    tokens = _TOKEN.findall(_FENCE.sub("", sql.strip()).strip())
    for number, token in enumerate(tokens):
        if token == "/":
            tokens[number] = REAL_DIVISION
        elif token[0] in '"`[' and (name := sql_name(token)) in names:
            tokens[number] = name
    return "".join(tokens)


def check_use(sql: str, columns: Sequence[Column]) -> None:
    """Refuses to compute with an ambiguous column, or to add and subtract dates as numbers."""
    doubted = {column.name: column for column in columns if column.doubt}
    dates = {column.name for column in columns if column.kind == "date"}
    places = list(_places(sql))
    # Behind a subquery or ORDER BY 1, a column is used without being named.
    is_indirect = any(
        (place.clause == "select" and place.is_nested)
        or (place.clause == "order" and place.word.isdecimal())
        for place in places
    )
    if doubted and is_indirect:
        raise StrongroomError(next(iter(doubted.values())).doubt)
    for place in places:
        if (column := doubted.get(place.word)) and _computes(place, column):
            raise StrongroomError(column.doubt)
        is_date = place.word in dates or _DATE_LITERAL.match(place.word)
        if is_date and place.neighbours & {"+", "-"}:
            raise StrongroomError(
                "For the days between two dates use julianday(later) - julianday(earlier). "
                "To move a date use date(day, '+30 days')."
            )


def _computes(place: _Place, column: Column) -> bool:
    """Listing, counting and grouping hold however the values are read."""
    unsafe = (
        _ARITHMETIC | _RANKING | (set() if column.kind == "text" else _MATCHING | {"like", "as"})
    )
    return (
        place.clause == "order"
        or place.call not in _HARMLESS_CALLS
        or bool(place.neighbours & unsafe)
    )


def _places(sql: str) -> Iterator[_Place]:
    words = [t.lower() for t in _TOKEN.findall(sql) if t.strip() and not t.startswith(("--", "/*"))]
    # At each depth of brackets: the clause, the function called, and whether it is a subquery.
    levels = [("", "", False)]
    padded = ["", "", "", *words, ""]
    for number, word in enumerate(words, 3):
        before = padded[number - 3] if padded[number - 1] == "." else padded[number - 1]
        after = padded[number + 1]
        if word == "(":
            is_call = before.isidentifier() and before not in _NOT_CALLS
            clause, call, is_nested = levels[-1]
            levels.append((clause, before if is_call else call, is_nested))
        elif word == ")" and len(levels) > 1:
            levels.pop()
        elif word in _CLAUSES:
            levels[-1] = (
                word,
                levels[-1][1],
                levels[-1][2] or (word == "select" and len(levels) > 1),
            )
        elif after != "(":
            yield _Place(word, {before, after}, *levels[-1])
