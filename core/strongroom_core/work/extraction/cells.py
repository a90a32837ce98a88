"""Turns what a model claims into a cell. The model's word is never taken for it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice

from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.text.captions import scales_named
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import QuotationFinder
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.labels import terms_of, without_lead_in
from strongroom_core.work.extraction.meaning import MeaningChecker, sentences_round
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.replies import FieldReply
from strongroom_core.work.extraction.values import (
    QuotedFigure,
    Surroundings,
    accept,
    figure_of,
    gives_length_of_time,
    has_only_figures_of,
    is_blank,
    unscaled,
)
from strongroom_core.work.workspace.column_units import Unit, asked_unit
from strongroom_core.work.workspace.table import Cell

CLAIM_CHARS_SHOWN = 120
MOST_SPANS = 50
CAPTION_REACH = 6000
ROW_REACH = 400
# A phrase of this many words is seldom in a document by chance.
PHRASE_WORDS = 3
# Nor is a figure of this many digits.
TELLING_DIGITS = 3


class Checker:
    """Checks the claims that came from one call."""

    def __init__(
        self, document: StoredDocument, call: ExtractionCall, redact: Callable[[str], str]
    ) -> None:
        self._document = document
        self._call = call
        self.finder = QuotationFinder(document.text, call.spans)
        self._redact = redact
        self._redacted_text = redact(call.text)

    def cell(self, field: Field, claim: FieldReply) -> Cell:
        if not claim.value:
            return Cell(state="not-found")
        if field.type == "text":
            claim = claim._replace(value=without_lead_in(claim.value, field.name))
        spans = self._quoted_spans(field, claim)
        if spans and field.is_duration and not gives_length_of_time(claim.value, claim.quote):
            return self.refused(claim.value, "that is no length of time")
        cell = self.cell_at(field, claim.value, spans)
        is_particular = field.type == "date" or (
            field.type == "text" and len(claim.value.split()) >= PHRASE_WORDS
        )
        if spans and is_particular and not cell.value:
            # A small model often has the value right, and then copies some other sentence.
            moved = self.cell_at(field, claim.value, self.sentences_with(field, claim.value))
            return moved if moved.value else cell
        return cell

    def cell_at(self, field: Field, value: str, spans: list[Span]) -> Cell:
        """Returns the cell for a value, with the first of the spans that bears it out."""
        if field.type == "summary" and not has_only_figures_of(value, self._call.text):
            return self.refused(value, "it holds a figure that the document does not")
        unit = asked_unit(field.name, field.description)
        for start, end in spans[:MOST_SPANS]:
            quote, context = self._document.text[start:end], self._context(start, end)
            if is_blank(field.type, value, quote):
                return self.refused(value, "the document leaves a blank there")
            if field.type == "number":
                if cell := self._number(value, unit, (start, end)):
                    return cell
            elif accepted := accept(field.type, value, quote, unit, context):
                return self._found(accepted.value, accepted.note, (start, end))
        if spans and unit.scale != 1:
            return self.refused(value, "its quotation does not say so in the column's unit")
        if spans and field.type == "date" and not dates_in(value):
            return self.refused(value, "its quotation does not give that as a date")
        if spans:
            return self.refused(value, "its quotation does not say so")
        return self.refused(value, "gave no quotation that is in the document")

    def _number(self, value: str, unit: Unit, span: Span) -> Cell | None:
        """Returns a number's cell. A row with no sure scale gives way to the same one with one."""
        figure = self._figure(value, span)
        if figure and figure.is_in_table and figure.scale is None:
            span, figure = self._with_scale(value, span, figure) or (span, figure)
        quote = self._document.text[slice(*span)]
        if not (accepted := accept("number", value, quote, unit, self._context(*span))):
            return None
        if figure and unit.scale == 1 and self._may_be_scaled(figure):
            accepted = unscaled(figure)
        cell = self._found(accepted.value, accepted.note, span)
        return replace(cell, unit=figure.amount.unit if figure else "")

    def _figure(self, value: str, span: Span) -> QuotedFigure | None:
        return figure_of(value, self._document.text[slice(*span)], self._context(*span))

    def _with_scale(
        self, value: str, span: Span, figure: QuotedFigure
    ) -> tuple[Span, QuotedFigure] | None:
        """Finds another row with the figure and a word of its label, if all such have one scale."""
        text, digits = self._document.text, figure.amount.text
        if sum(map(str.isdigit, digits)) < TELLING_DIGITS:
            return None
        label, found = _row_terms(text[slice(*span)]), []
        again = re.finditer(rf"(?<![\d.,]){re.escape(digits)}(?![.,]?\d)", text)
        for each in islice(again, MOST_SPANS):
            start = text.rfind("\n", 0, each.start()) + 1
            line = start, end if (end := text.find("\n", each.end())) > 0 else len(text)
            if line[1] - start <= ROW_REACH and label & _row_terms(text[slice(*line)]):
                other = self._figure(value, line)
                if other and other.scale and other.amount.bare == figure.amount.bare:
                    found.append((line, other))
        return found[0] if len({other.scale for _, other in found}) == 1 else None

    def _may_be_scaled(self, figure: QuotedFigure) -> bool:
        """Whether it is a table's sum of money with no sure scale, where other tables have one."""
        is_sum = figure.amount.currency and not re.search(r"[.,]\d\d\Z", figure.amount.text)
        return bool(is_sum and figure.is_in_table and figure.scale is None and self._has_captions)

    @cached_property
    def _has_captions(self) -> bool:
        return bool(scales_named(self._document.text.lower()))

    def sentences_with(self, field: Field, value: str) -> list[Span]:
        """Returns the sentences that the model was shown and that hold the value, in order."""
        text, claimed = self._document.text, dates_in(value) if field.type == "date" else []
        if len(claimed) == 1:
            spans = [
                (start + each.start, start + each.end)
                for start, end in self._call.spans
                for each in dates_in(text[start:end])
                if each.readings & claimed[0].readings
            ]
        else:
            spans = self.finder.find(value)
        return [sentences_round(text, span) for span in spans[:MOST_SPANS]]

    def _quoted_spans(self, field: Field, claim: FieldReply) -> list[Span]:
        # Nearly the same words can say the opposite, and a yes or no could not show it.
        if field.type == "boolean":
            return self.finder.find(claim.quote)
        if claim.quote:
            return self.finder.find(claim.quote) or self.finder.find_near(claim.quote)
        # A value can be its own quotation, unless it is a figure that occurs more than once.
        spans = self.finder.find(claim.value)
        return [] if len(spans) > 1 and any(map(str.isdigit, claim.value)) else spans

    def _context(self, start: int, end: int) -> Surroundings:
        """Returns the text round a span. A caption holds only on its page and in its section."""
        text, passages = self._document.text, self._document.passages
        within = self.passage_at(start)
        elsewhere = (
            passage.end
            for passage in passages
            if passage.end <= within.start
            and (passage.page, passage.heading) != (within.page, within.heading)
        )
        earliest = max(0, start - CAPTION_REACH, *elsewhere)
        return Surroundings(text[earliest:start], text[end : end + ROW_REACH])

    def passage_at(self, position: int) -> Passage:
        passages = self._document.passages
        return next((passage for passage in passages if passage.end > position), passages[-1])

    def _found(self, value: str, note: str, span: Span) -> Cell:
        document, (start, end) = self._document, span
        quote = self._without_secrets(document.text[start:end])
        within = self.passage_at(start)
        place = replace(within, text="", start=start, end=end, table_header="")
        evidence = replace(place.redacted(self._redact), text=quote)
        return Cell(self._without_secrets(value), "found", evidence, quote, self._redact(note))

    def judged(self, field: Field, cell: Cell, meaning: MeaningChecker) -> Cell:
        """Returns the cell with a verdict on whether its value is the one that the field means."""
        if cell.evidence is None or REDACTED in cell.value:
            return cell
        verdict, reason = meaning.judge(field, cell.value, cell.evidence)
        return replace(cell, verdict=verdict, reason=self._redact(reason))

    def _without_secrets(self, words: str) -> str:
        """Redacts by context too: cut off from its label, a password no longer looks like one."""
        redacted = self._redact(words)
        is_secret = words in self._call.text and words not in self._redacted_text
        return REDACTED if is_secret and redacted == words else redacted

    def refused(self, value: str, why: str) -> Cell:
        suggested = self._without_secrets(" ".join(value.split()))[:CLAIM_CHARS_SHOWN]
        return Cell(state="not-found", note=f"The model suggested “{suggested}”, but {why}.")


def _row_terms(row: str) -> frozenset[str]:
    return terms_of(re.sub(r"\d", "", row))
