"""Checks that a value which is in its quotation is also the one that its field asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base.documents.claims import WORST_FIRST, Verdict
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.verification.tables import TableCell, TableRow, rows_in
from strongroom_core.verification.words import is_english
from strongroom_core.work.extraction.fields import Field, without_unit
from strongroom_core.work.extraction.labels import (
    ValueLabel,
    are_opposed,
    date_label,
    opens_as_of,
    stated_label,
    terms_of,
)
from strongroom_core.work.extraction.values import places_of

if TYPE_CHECKING:
    from strongroom_core.models.local.entailment import Entailment

# Fixed on the tuning half of the benchmark: see docs/development/figures/cells.md.
SUPPORT = 0.8
MOST_PLACES = 3
NAME_REACH = 150
SENTENCE_REACH = 500
TABLE_REACH = 3000
_QUESTION = re.compile(r"(?i)^(?:is|are|was|has|have|do|does|did|can|may|must|will)\b|\?")


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class MeaningChecker:
    """Judges the values taken from one document's `text`. `fields` are all that are wanted.

    Where a document gives many rows there is no `model`: it knows no "the date" among many.
    """

    model: Entailment | None
    text: str
    fields: Sequence[Field]

    def judge(self, field: Field, value: str, quoted: Passage) -> Judgement:
        """Judges a value by what stands round it, also beyond the quotation. It blocks."""
        if field.type == "boolean":
            return self._yes_or_no(field, value, quoted)
        places = places_of(value, self.text[quoted.start : quoted.end])[:MOST_PLACES]
        spans = [(quoted.start + start, quoted.start + end) for start, end in places]
        if not spans:
            return self._entailed(field, value, (quoted.start, quoted.end))
        found = (self._in_table(field, at) or self._in_prose(field, at) for at in spans)
        return max(found, key=lambda each: WORST_FIRST.index(each.verdict))

    def _in_prose(self, field: Field, span: Span) -> Judgement:
        start, end = sentences_round(self.text, span)
        before, after = self.text[start : span[0]], self.text[span[1] : end]
        wanted = _terms(field)
        if label := stated_label(before, after):
            if label.terms == wanted and (wanted or label.words.lower() == field.label.lower()):
                return Judgement("supported", f"The document calls it “{label.words}”.")
            if objection := self._objection(field, label):
                return objection
            # The cost of revenue is not the revenue, which the entailment model overlooks.
            if wanted and wanted < label.terms and field.type != "date":
                reason = f"The document calls it “{label.words}”, which may be something else."
                return Judgement("unchecked", reason)
        if field.type == "date" and (label := date_label(before)):
            said = f"The document has it after “{label.words}”"
            if are_opposed(label.terms, wanted):
                return Judgement("contradicted", f"{said}, which is not the {field.label}.")
            clause = label.terms | terms_of(before) - {"start", "end"}
            if label.terms <= wanted <= clause:
                closer = (f for f in self._rivals(field) if wanted < _terms(f) <= clause)
                if rival := next(closer, None):
                    return Judgement("unconfirmed", f"{said}, which fits “{rival.name}” better.")
                return Judgement("supported", f"{said}.")
        return self._entailed(field, " ".join(self.text[slice(*span)].split()), span)

    def _objection(self, field: Field, label: ValueLabel) -> Judgement | None:
        said, wanted = f"The document calls it “{label.words}”", _terms(field)
        if are_opposed(label.terms, wanted):
            return Judgement("contradicted", f"{said}, which is not the {field.label}.")
        for rival in self._rivals(field):
            if label.terms and _terms(rival) == label.terms and not label.terms <= wanted:
                return Judgement("unconfirmed", f"{said}, which is the field “{rival.name}”.")
        return None

    def _in_table(self, field: Field, span: Span) -> Judgement | None:
        """Judges a value by its row and column. Returns None if it is in no table."""
        start = self.text.rfind("\n", 0, max(span[0] - TABLE_REACH, 0)) + 1
        start = max(start, span[0] - 2 * TABLE_REACH)
        rows = rows_in(self.text[start : span[1] + TABLE_REACH])
        for row in rows:
            for cell in row.cells:
                if cell.start < span[1] - start and span[0] - start < cell.start + len(cell.text):
                    table = [each for each in rows if each.header == row.header]
                    return self._in_cell(field, table if self.model else [row], row, cell)
        return None

    def _in_cell(
        self, field: Field, table: Sequence[TableRow], row: TableRow, cell: TableCell
    ) -> Judgement | None:
        wanted = _terms(field) | set(re.findall(r"\b(?:19|20)\d\d\b", field.description))
        here = _place(row, cell)
        fits = [
            (other, each)
            for other in table
            for each in other.cells
            if each.text and _names_cell(wanted, other, each)
        ]
        if fits and all(each is not cell for _, each in fits):
            # Not that cell's own text: cut off from its table, a secret could not be redacted.
            right = f"the {field.label} is in {_place(*fits[0])}"
            if all(_bare(each.text) != _bare(cell.text) for _, each in fits):
                return Judgement("contradicted", f"This is from {here}, but {right}.")
        elif len(fits) == 1:
            return Judgement("supported", f"The table has it in {here}.")
        if fits:
            reason = f"It is in {here}, but the field's name fits other cells of the table too."
            return Judgement("unchecked", reason)
        for name in filter(None, [row.label, cell.column and cell.column.name]):
            if objection := self._objection(field, ValueLabel(name, terms_of(name))):
                return objection
        if len(row.cells) == 1:
            return None
        return Judgement("unchecked", f"It is in {here}, which the field's name does not name.")

    def _yes_or_no(self, field: Field, value: str, quoted: Passage) -> Judgement:
        premise = self.text[slice(*sentences_round(self.text, (quoted.start, quoted.end)))]
        name = field.label.rstrip("?")
        pattern = rf"(?im)^\W*{re.escape(name)}[?:|\s]+(yes|no)\W*$"
        stated = {answer.lower() for answer in re.findall(pattern, premise)}
        if not stated and not _QUESTION.search(field.name) and _is_named(field, premise):
            forms = {"yes": f"There is {name}.", "no": f"There is no {name}."}
            stated = {a for a, f in forms.items() if (self._score(premise, [f]) or 0) >= SUPPORT}
        if len(stated) != 1:
            return Judgement("unchecked", f"No check could tell that the quotation means {value}.")
        verdict: Verdict = "supported" if value in stated else "contradicted"
        return Judgement(verdict, f"The quotation means {stated.pop()}.")

    def _entailed(self, field: Field, value: str, span: Span) -> Judgement:
        """Asks the entailment model. A field's name is too terse for it to prove a value wrong."""
        start, end = sentences_round(self.text, span)
        statements = [f"The {subject} is {value}." for subject in _subjects(field)]
        score = self._score(self.text[start:end], statements)
        if score is not None and score < SUPPORT:
            reason = f"Its sentence was not found to say that this is the {field.label}."
            return Judgement("unconfirmed", reason)
        # The model takes almost any date for "the effective date", so it never decides alone.
        near = self.text[max(start, span[0] - NAME_REACH) : min(end, span[1] + NAME_REACH)]
        is_named = _is_named(field, near) or (
            _terms(field) == {"start"} and opens_as_of(self.text, span[0])
        )
        if score is None or not is_named:
            reason = f"The quotation has it, but no check could tell that it is the {field.label}."
            return Judgement("unchecked", reason)
        return Judgement("supported", f"Its sentence says that this is the {field.label}.")

    def _score(self, premise: str, statements: Sequence[str]) -> float | None:
        """Returns how well the best statement follows, or None if the model cannot tell."""
        premise = " ".join(premise.split())
        if not (self.model and is_english(premise) and self.model.is_installed):
            return None
        try:
            return max(self.model.entails([(premise, statement) for statement in statements]))
        except StrongroomError:
            return None

    def _rivals(self, field: Field) -> Iterator[Field]:
        """Yields the other fields that could hold the same value."""
        return (f for f in self.fields if f.type == field.type and _terms(f) != _terms(field))


def sentences_round(text: str, span: Span) -> Span:
    """Returns the whole sentences that a span lies in, within its paragraph."""
    low, high = max(span[0] - SENTENCE_REACH, 0), span[1] + SENTENCE_REACH
    low = max(low, text.rfind("\n\n", low, span[0]))
    high = gap if (gap := text.find("\n\n", span[1], high)) > 0 else high
    found = sentence_spans(text[low:high], is_wrapped=True)
    touched = [(low + a, low + b) for a, b in found if low + a < span[1] and span[0] < low + b]
    return min(span[0], touched[0][0]), max(span[1], touched[-1][1])


def _terms(field: Field) -> frozenset[str]:
    """What the field asks for. A name such as "date" leaves the role to the description."""
    return terms_of(field.label) or terms_of(field.description) & {"start", "end"}


def _is_named(field: Field, text: str) -> bool:
    """Whether the text has half of the terms of the field's name, or most of its description's."""
    held, name, description = terms_of(text), _terms(field), terms_of(field.description)
    is_named = bool(name) and 2 * len(name & held) >= len(name)
    return is_named or 2 * len(description & held) > len(description)


def _subjects(field: Field) -> Iterator[str]:
    yield field.label
    if described := re.match(r"(?i)the ([^.;:(?]+)", without_unit(field.description)):
        yield described[1].strip()


def _names_cell(wanted: frozenset[str], row: TableRow, cell: TableCell) -> bool:
    """Whether the field's terms are those of the cell's row and column, or of either alone."""
    label, column = terms_of(row.label), terms_of(cell.column.name if cell.column else "")
    if cell.column and cell.column.is_change and not wanted & terms_of("change growth"):
        return False
    is_named = label <= wanted if label and label & wanted else bool(column) and column <= wanted
    return is_named and wanted <= label | column | terms_of(row.section)


def _place(row: TableRow, cell: TableCell) -> str:
    named = f"the row “{row.label}”" if row.label else "a row with no name"
    return named + (f" under “{cell.column.name}”" if cell.column else "")


def _bare(text: str) -> str:
    return text.strip("$€£ ")
