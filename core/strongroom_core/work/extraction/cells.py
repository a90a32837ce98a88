"""Turns what a model claims into a cell. The model's word is never taken for it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import QuotationFinder
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.labels import without_lead_in
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.replies import Claim
from strongroom_core.work.extraction.values import (
    Context,
    accept,
    has_only_figures_of,
    is_blank,
    stated_unit,
)
from strongroom_core.work.workspace.column_units import asked_unit
from strongroom_core.work.workspace.table import Cell

CLAIM_CHARS_SHOWN = 120
MOST_SPANS = 50
CAPTION_REACH = 6000
ROW_REACH = 400
SENTENCE_REACH = 300
# A phrase of this many words is seldom in a document by chance.
PHRASE_WORDS = 3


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

    def cell(self, field: Field, claim: Claim) -> Cell:
        if not claim.value:
            return Cell(state="not-found")
        if field.type == "text":
            claim = claim._replace(value=without_lead_in(claim.value, field.name))
        spans = self._quoted_spans(field, claim)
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
            if accepted := accept(field.type, value, quote, unit, context):
                cell = self._found(accepted.value, accepted.note, (start, end))
                is_number = field.type == "number"
                return replace(cell, unit=stated_unit(value, quote, context)) if is_number else cell
        if spans and unit.scale != 1:
            return self.refused(value, "its quotation does not say so in the column's unit")
        if spans and field.type == "date" and not dates_in(value):
            return self.refused(value, "its quotation does not give that as a date")
        if spans:
            return self.refused(value, "its quotation does not say so")
        return self.refused(value, "gave no quotation that is in the document")

    def sentences_with(self, field: Field, value: str) -> list[Span]:
        """Returns the sentences that the model was shown and that hold the value, in order."""
        claimed = dates_in(value) if field.type == "date" else []
        if len(claimed) != 1:
            return self._sentences(self.finder.find(value))
        text = self._document.text
        return self._sentences(
            (start + each.start, start + each.end)
            for start, end in self._call.spans
            for each in dates_in(text[start:end])
            if each.readings & claimed[0].readings
        )

    def _sentences(self, spans: Iterable[Span]) -> list[Span]:
        """Widens each span to its sentences, as far as they are near and in its paragraph."""
        text, widened = self._document.text, []
        for start, end in list(spans)[:MOST_SPANS]:
            low, high = max(0, start - SENTENCE_REACH), end + SENTENCE_REACH
            low = max(low, text.rfind("\n\n", low, start))
            high = gap if (gap := text.find("\n\n", end, high)) > 0 else high
            found = ((low + a, low + b) for a, b in sentence_spans(text[low:high], is_wrapped=True))
            touched = [(a, b) for a, b in found if a < end and start < b]
            widened.append((min(start, touched[0][0]), max(end, touched[-1][1])))
        return widened

    def _quoted_spans(self, field: Field, claim: Claim) -> list[Span]:
        # Nearly the same words can say the opposite, and a yes or no could not show it.
        if field.type == "boolean":
            return self.finder.find(claim.quote)
        if claim.quote:
            return self.finder.find(claim.quote) or self.finder.find_near(claim.quote)
        # A value can be its own quotation, unless it is a figure that occurs more than once.
        spans = self.finder.find(claim.value)
        return [] if len(spans) > 1 and any(map(str.isdigit, claim.value)) else spans

    def _context(self, start: int, end: int) -> Context:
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
        return Context(text[earliest:start], text[end : end + ROW_REACH])

    def passage_at(self, position: int) -> Passage:
        passages = self._document.passages
        return next((passage for passage in passages if passage.end > position), passages[-1])

    def _found(self, value: str, note: str, span: Span) -> Cell:
        document, (start, end) = self._document, span
        quote = self._without_secrets(document.text[start:end])
        within = self.passage_at(start)
        title, heading = self._redact(document.title), self._redact(within.heading)
        evidence = Passage(
            document.path, title, heading, within.page, quote, *span, document.digest
        )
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
