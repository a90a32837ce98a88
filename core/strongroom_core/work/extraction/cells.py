"""Turns what a model claims into a cell. The model's word is never taken for it."""

from collections.abc import Callable
from dataclasses import replace

from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.text.quotations import QuotationFinder
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.replies import Claim
from strongroom_core.work.extraction.units import asked_unit
from strongroom_core.work.extraction.values import Context, accept, has_only_figures_of
from strongroom_core.work.workspace.table import Cell

CLAIM_CHARS_SHOWN = 120
MOST_SPANS = 50
CAPTION_REACH = 6000
ROW_REACH = 400


class Checker:
    """Checks the claims that came from one call."""

    def __init__(
        self, document: StoredDocument, call: ExtractionCall, redact: Callable[[str], str]
    ) -> None:
        self._document = document
        self._call = call
        self._finder = QuotationFinder(document.text, call.spans)
        self._redact = redact
        self._redacted_text = redact(call.text)

    def cell(self, field: Field, claim: Claim) -> Cell:
        if not claim.value:
            return self._without_value("")
        spans = self._quoted_spans(field, claim)
        if field.type == "summary" and not has_only_figures_of(claim.value, self._call.text):
            return self._refused(claim, "it holds a figure that the document does not")
        unit = asked_unit(field.name, field.description)
        for start, end in spans[:MOST_SPANS]:
            quote, context = self._document.text[start:end], self._context(start, end)
            if accepted := accept(field.type, claim.value, quote, unit, context):
                return self._found(accepted.value, accepted.note, (start, end))
        if spans and unit.scale != 1:
            return self._refused(claim, "its quotation does not say so in the column's unit")
        if spans:
            return self._refused(claim, "its quotation does not say so")
        return self._refused(claim, "gave no quotation that is in the document")

    def _quoted_spans(self, field: Field, claim: Claim) -> list[Span]:
        # Nearly the same words can say the opposite, and a yes or no could not show it.
        if field.type == "boolean":
            return self._finder.find(claim.quote)
        if claim.quote:
            return self._finder.find(claim.quote) or self._finder.find_near(claim.quote)
        # A value can be its own quotation, unless it is a figure that occurs more than once.
        spans = self._finder.find(claim.value)
        return [] if len(spans) > 1 and any(map(str.isdigit, claim.value)) else spans

    def _context(self, start: int, end: int) -> Context:
        """Returns the text round a span. A caption holds only on its page and in its section."""
        text, passages = self._document.text, self._document.passages
        within = self._passage_at(start)
        elsewhere = (
            passage.end
            for passage in passages
            if passage.end <= within.start
            and (passage.page, passage.heading) != (within.page, within.heading)
        )
        earliest = max(0, start - CAPTION_REACH, *elsewhere)
        return Context(text[earliest:start], text[end : end + ROW_REACH])

    def _passage_at(self, position: int) -> Passage:
        passages = self._document.passages
        return next((passage for passage in passages if passage.end > position), passages[-1])

    def _found(self, value: str, note: str, span: Span) -> Cell:
        document, (start, end) = self._document, span
        quote = self._without_secrets(document.text[start:end])
        within = self._passage_at(start)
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

    def _refused(self, claim: Claim, why: str) -> Cell:
        suggested = self._without_secrets(" ".join(claim.value.split()))[:CLAIM_CHARS_SHOWN]
        return self._without_value(f"The model suggested “{suggested}”, but {why}.")

    def _without_value(self, note: str) -> Cell:
        if problem := self._document.problem:
            reason = f"It may be in a part that could not be read. {problem.detail}"
            return Cell(state="unreadable", note=f"{note} {reason}".strip())
        searched = "" if self._call.is_whole else "Only the best-matching passages were read."
        return Cell(state="not-found", note=f"{note} {searched}".strip())
