"""Checks a claim's figure against the result of a query or a calculation that Strongroom ran.

The model wrote the SQL, so none of it is evidence: SELECT 99 AS revenue shows nothing.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.clauses import figures_in
from strongroom_core.verification.figures import PERCENT, Figure, states
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.source import Excerpt, Fact, SourcePassage
from strongroom_core.verification.words import CHANGE, DOWN, OUTGOING, UP, direction, terms

_RESULT = re.compile(
    r"^Result of (?P<sql>.+)\n(?:These are only .*\n)?(?P<header>.*)\n(?P<rows>(?s:.*))", re.M
)
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_STRING = re.compile(r"'([^']*)'")
_NOT_SUBJECT = re.compile(
    r"""\bas\s+(?:"[^"]*"|\S+)|\b(?:select|from data|group by|round)\b""", re.I
)
# How a sentence says what a function or an operator does.
_SPOKEN = {
    r"sum\(|total\(|\+": "total sum combined altogether together add plus",
    r"count\(": "number count total rows records entries",
    r"avg\(": "average mean",
    r"max\(": "highest largest maximum greatest most latest",
    r"min\(": "lowest smallest minimum least earliest",
    r"[\d)] ?-": "difference change minus",
    "/": "ratio share percentage margin per divided times",
    r"[\d)] ?\*": "product times multiplied total",
}
# Months, days, hours and the like, which need no source.
_CONSTANTS = {*range(13), 24, 30, 52, 60, 360, 365, *(10**power for power in range(2, 13))}


class SqlQuery(NamedTuple):
    """`notes` are the tool's words on what it left out or could not trust."""

    sql: str
    header: list[str]
    rows: list[str]
    notes: str

    @property
    def reads_a_table(self) -> bool:
        return bool(re.search(r"\bfrom\b", self.sql, re.I))


def query_in(passage: Passage) -> SqlQuery | None:
    """The query whose result this is. A document's own words are as long as their span."""
    is_result = passage.is_calculation or len(passage.text) != passage.end - passage.start
    found = _RESULT.search(passage.text) if is_result else None
    if found is None:
        return None
    notes = " ".join(passage.text[: found.start()].split())
    return SqlQuery(found["sql"], found["header"].split(" | "), found["rows"].splitlines(), notes)


def find_in_result(
    figure: Figure, assertion: Assertion, source: SourcePassage, facts: Sequence[Fact]
) -> Grounds | CheckResult | None:
    """Looks for the figure in a result. A calculation's operands must be among `facts`."""
    query = query_in(source.passage)
    assert query
    holders = [
        (row, value) for row in query.rows for value in _values(row) if _is(figure, value, query)
    ]
    if not holders:
        return None
    row, value = max(holders, key=lambda holder: _fit(holder[0], figure, assertion))
    excerpt = Excerpt(source, row, source.passage.text.rfind(row))
    if reason := _misread(figure, assertion, query, row, value):
        return CheckResult("unconfirmed", reason, (excerpt,))
    # A saved table's cells were filled by a model, so a sum is no surer than they are.
    if query.notes and query.reads_a_table and source.passage.is_calculation:
        return CheckResult(
            "unconfirmed", f"The query gives {figure.text}. {query.notes}", (excerpt,)
        )
    spoken = [words for sign, words in _SPOKEN.items() if re.search(sign, query.sql, re.I)]
    subject = " ".join(re.findall(r"[^\W_]+", _NOT_SUBJECT.sub("", query.sql)))
    grounds = Grounds(reasons=[f"Calculated: {query.sql} gives {row}. {query.notes}".strip()])
    grounds.covered = terms(" ".join([*spoken, row, source.document, "result gives"]))
    if query.reads_a_table:
        grounds.covered |= terms(subject)
        names = " ".join(cell for cell in row.split(" | ") if not _values(cell))
        operation = spoken[0].split()[0] if spoken else ""
        grounds.add(excerpt, f"The {operation} {subject} {names} is {figure.text}.")
        return grounds
    grounds.add(excerpt, f"That makes {figure.text}.")
    if "-" in query.sql and direction(figure.topic) == (UP if value > 0 else DOWN):
        grounds.covered |= CHANGE
    return _with_operands(grounds, query, assertion, facts)


def _values(row: str) -> set[Decimal]:
    return {
        value for cell in row.split(" | ") for each in figures_in(cell) for value in each.values
    }


def _is(figure: Figure, value: Decimal, query: SqlQuery) -> bool:
    """A calculation leaves out the scale that its operands share, and a share its 100."""
    factors = (
        [1] if query.reads_a_table else [1, 10**3, 10**6, 10**9][: 4 if figure.scale > 1 else 1]
    )
    factors += [100] if figure.unit == PERCENT and "/" in query.sql else []
    return any(states(figure, value * factor) for factor in factors)


def _fit(row: str, figure: Figure, assertion: Assertion) -> int:
    """How many of the claim's words and years a row has."""
    return len(terms(row) & figure.topic) + len(_values(row) & assertion.years_of(figure))


def _misread(
    figure: Figure, assertion: Assertion, query: SqlQuery, row: str, value: Decimal
) -> str:
    """Why a figure that is in the result is not what the claim says it is."""
    is_signed = figure.is_negative or (figure.topic | assertion.terms) & OUTGOING
    if (value < 0 and not is_signed) or (value > 0 and figure.is_negative):
        return f"The result is {value}."
    if not query.reads_a_table:
        return ""
    selected, _, rest = re.split(r"(?i)\b(from)\b", query.sql, maxsplit=1)
    if abs(value) in {Decimal(number) for number in _NUMBER.findall(selected)} - _CONSTANTS:
        return f"The query itself supplied {figure.text}."
    said = f"{assertion.text} {assertion.context}"
    conditions = re.split(r"(?i)\b(?:group by|order by|limit)\b", rest)[0]
    left_out = [
        text
        for text in _STRING.findall(conditions)
        if terms(text) and not terms(text) & terms(said)
    ]
    numbers = _NUMBER.findall(conditions)
    left_out += [n for n in numbers if Decimal(n) not in _CONSTANTS | _values(said)]
    if left_out:
        return f"The query was limited by “{left_out[0]}”, which the claim does not say."
    if any(_fit(each, figure, assertion) > _fit(row, figure, assertion) for each in query.rows):
        return f"In the result, {figure.text} is in another row."
    fits = {
        (len(terms(name) & figure.topic), value in _values(cell))
        for name, cell in zip(query.header, row.split(" | "), strict=False)
        if _values(cell)
    }
    return (
        ""
        if max(fits, default=(0, True))[1]
        else f"In the result, {figure.text} is in another column."
    )


def _with_operands(
    grounds: Grounds, query: SqlQuery, assertion: Assertion, facts: Sequence[Fact]
) -> Grounds | CheckResult:
    """Adds where each operand of a calculation comes from: a passage, or the question."""
    asked = {abs(value) for each in figures_in(assertion.context) for value in each.values}
    known = asked | {abs(value) for fact in facts for value in fact.figure.values}
    dates = {value for text in _STRING.findall(query.sql) for value in _values(text)}
    operands = {Decimal(number) for number in _NUMBER.findall(_STRING.sub("", query.sql))} | dates
    # A change also takes the year before.
    years = assertion.years | {year - 1 for year in assertion.years if assertion.terms & CHANGE}
    dated = [
        fact for fact in facts if not (years and fact.figure.years) or years & fact.figure.years
    ]
    for operand in sorted(operands - asked):
        holders = [fact for fact in dated if _is_operand(operand, fact)]
        if holders:
            best = max(holders, key=lambda fact: len(fact.excerpt.terms & assertion.terms))
            grounds.add(best.excerpt)
            grounds.covered |= best.figure.topic
            known.add(operand)
        elif operand not in _CONSTANTS:
            shown = "a date that" if operand in dates else f"{operand}, which"
            reason = (
                f"The calculation uses {shown} neither the question nor a passage gives for this."
            )
            return CheckResult("unconfirmed", reason)
    if operands & asked:
        grounds.covered |= assertion.context_terms
    if not operands & known:
        return CheckResult("unconfirmed", "The calculation uses no figure from a passage.")
    return grounds


def _is_operand(operand: Decimal, fact: Fact) -> bool:
    figure = fact.figure
    divisors = (1, figure.scale, 100 if figure.unit == PERCENT else 1)
    return any(abs(value) / divisor == operand for value in figure.values for divisor in divisors)
