"""Checks the rows that a model lists, and merges those that are the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.labels import terms_of
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import ExtractionCall, is_within
from strongroom_core.work.extraction.reading import Reading
from strongroom_core.work.extraction.replies import FieldReply, RowClaim
from strongroom_core.work.extraction.retrieval import is_table_row
from strongroom_core.work.workspace.table import Cell

# A value of this many words says something, and is checked as a sentence is.
SENTENCE_WORDS = 5
LINE_REACH = 500
OUTSIDE = "It is not in the row's own quotation, and no check could tell that it belongs to it."


@dataclass(frozen=True)
class FoundRow:
    """A row's cells, and the span of the words that state it."""

    span: Span
    cells: dict[str, Cell]


class RowChecker:
    """Checks the rows of one reply. `part` is the stretch that it was asked about. It blocks."""

    def __init__(self, reading: Reading, call: ExtractionCall, part: Span) -> None:
        self._reading = reading
        self._text = reading.document.text
        self._part = part
        self._checker = reading.checker(call)
        self._meaning = MeaningChecker(None, self._text, reading.fields)
        self._used: set[tuple[Span, tuple[FieldReply, ...]]] = set()

    def row(self, claim: RowClaim) -> FoundRow | None:
        """Returns the row, or None if the document does not bear out any of it."""
        if not (span := self._place(claim)):
            return None
        cells = {f.name: self._cell(f, claim.cells[f.name], span) for f in self._reading.fields}
        is_stated = any(cell.value and cell.reason != OUTSIDE for cell in cells.values())
        return FoundRow(span, cells) if is_stated else None

    def _place(self, claim: RowClaim) -> Span | None:
        finder, given = self._checker.finder, claim.cells.values()
        quote = claim.quote or max((each.quote or each.value for each in given), key=len)
        spans = finder.find(quote) or finder.find_near(quote)
        # Two lines of an invoice can be the same, so a repeated row takes the next of them.
        alike = tuple(given)
        spans.sort(key=lambda s: (not is_within(s, [self._part]), (s, alike) in self._used))
        self._used.update((span, alike) for span in spans[:1])
        return spans[0] if spans else None

    def _cell(self, field: Field, claim: FieldReply, span: Span) -> Cell:
        checker, value = self._checker, claim.value
        if not value:
            return Cell(state="not-found", note="The model found none for this row.")
        is_long = field.type == "text" and len(value.split()) >= SENTENCE_WORDS
        if is_long or field.type == "summary":
            return self._statement(field, value, span)
        cell = checker.cell_at(field, value, [span, _line(self._text, span)])
        if cell.value:
            return self._judged(field, cell)
        # A heading or an earlier sentence can give the date or the name for many rows.
        elsewhere = checker.finder.find(claim.quote)
        if field.type in ("text", "date"):
            elsewhere = elsewhere or checker.sentences_with(field, value)
        elsewhere.sort(key=lambda each: abs(each[0] - span[0]))
        outside = checker.cell_at(field, value, elsewhere)
        return replace(outside, verdict="unchecked", reason=OUTSIDE) if outside.value else cell

    def _statement(self, field: Field, value: str, span: Span) -> Cell:
        """Checks a value against the row's own passages, as a claim in an answer would be."""
        document = self._reading.document
        cell = self._checker.cell_at(field.model_copy(update={"type": "summary"}), value, [span])
        own = [each for each in document.passages if each.start < span[1] and span[0] < each.end]

        def find(path: str, words: str, limit: int) -> Sequence[Passage]:
            return own

        return replace(self._reading.summaries, find=find).checked(cell, document, CancelToken())

    def _judged(self, field: Field, cell: Cell) -> Cell:
        cell = self._checker.judged(field, cell, self._meaning)
        # A column that is called only "date" asks for no particular one.
        is_any_date = field.type == "date" and not terms_of(field.label)
        if is_any_date and cell.verdict == "unchecked" and len(dates_in(cell.quote)) == 1:
            return replace(cell, verdict="supported", reason="It is its quotation's only date.")
        return cell


def without_duplicates(rows: Sequence[FoundRow], text: str) -> list[FoundRow]:
    """Returns the rows in the document's order, with each thing once.

    Rows are the same if they rest on the same words and no value differs, or if all their values
    agree. Two lines of a table are never the same: to merge them would change its totals.
    """
    kept: list[FoundRow] = []
    for row in sorted(rows, key=lambda each: each.span):
        for at in reversed(range(len(kept))):
            if kept[at].span[1] + LINE_REACH < row.span[0]:
                kept.append(row)
                break
            if row.span[0] < kept[at].span[1] and _agree(kept[at], row):
                kept[at] = _merged(kept[at], row)
                break
        else:
            kept.append(row)
    firsts: dict[tuple[str, ...], FoundRow] = {}
    for row in kept:
        values = [_words(cell.value) for cell in row.cells.values()]
        if is_table_row(text[slice(*_line(text, row.span))]):
            values.append(str(row.span))
        elif not any(len(v.split()) >= SENTENCE_WORDS for v in values) and not _is_dated(row):
            # "Pump 2, tripped" may well have happened twice.
            values.append(_words(text[slice(*row.span)]))
        firsts.setdefault(tuple(values), row)
    return list(firsts.values())


def _is_dated(row: FoundRow) -> bool:
    values = [cell.value for cell in row.cells.values() if cell.value]
    return len(values) > 1 and any(map(dates_in, values))


def _agree(one: FoundRow, other: FoundRow) -> bool:
    """Whether in each field one value is empty or holds the other."""
    pairs = ((_words(c.value), _words(other.cells[name].value)) for name, c in one.cells.items())
    return all(not a or not b or f" {a} " in f" {b} " or f" {b} " in f" {a} " for a, b in pairs)


def _merged(one: FoundRow, other: FoundRow) -> FoundRow:
    fuller = {
        name: max(cell, other.cells[name], key=lambda each: len(each.value))
        for name, cell in one.cells.items()
    }
    return FoundRow(one.span, fuller)


def _words(text: str) -> str:
    """The text without case or punctuation. A number stays whole, since 5 is not part of 5.5."""
    return text if text.lstrip("-").replace(".", "").isdecimal() else " ".join(folded_words(text))


def _line(text: str, span: Span) -> Span:
    """Widens a span to its line, if that is a table's row."""
    start, end = span
    low = text.rfind("\n", max(0, start - LINE_REACH), start) + 1
    high = text.find("\n", end, end + LINE_REACH)
    high = len(text) if high < 0 else high
    is_row = high - low <= end - start + 2 * LINE_REACH and is_table_row(text[low:high])
    return (low, high) if is_row else span
