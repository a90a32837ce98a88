"""Fills in one row for a document, and looks a second time for what is not found at first."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.passage import Span
from strongroom_core.models.llm.errors import NoAnswerError, ReplyLimitError
from strongroom_core.work.extraction import plan
from strongroom_core.work.extraction.cells import Checker
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.reading import (
    NOT_UNDERSTOOD,
    ExtractedFields,
    Reading,
    ReplyText,
)
from strongroom_core.work.extraction.replies import FieldReply, read_reply
from strongroom_core.work.workspace.table import Cell
from strongroom_core.work.workspace.tables import cell_from_json


class _Taken(NamedTuple):
    """A field's cell so far, what was read for it, and whether it has had its second look."""

    cell: Cell
    spans: Sequence[Span] = ()
    is_final: bool = True

    def to_json(self) -> dict[str, Any]:
        return asdict(self.cell) | {"spans": self.spans, "is_final": self.is_final}

    @classmethod
    def from_json(cls, stored: dict[str, Any], path: str) -> "_Taken":
        spans = [(start, end) for start, end in stored.pop("spans", ())]
        is_final = stored.pop("is_final", True)
        return cls(cell_from_json(stored, path), spans, is_final)


class FormReader:
    """Extracts a document's one row.

    It begins from the journal, so building one blocks, and a finished call is not repeated.
    """

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._text = reading.document.text
        self._was_form_blank = False
        kept, path = reading.journal.entries(), reading.document.path
        self._taken = {
            f: _Taken.from_json(kept[f.key], path) for f in reading.fields if f.key in kept
        }

    async def read(self, context_tokens: int) -> ExtractedFields:
        fields, find = self._reading.fields, self._reading.finder.extracts
        wanted = [each for each in fields if each not in self._taken]
        for call in await self._plan(wanted, context_tokens):
            await self._look(call, context_tokens)
        empty = {f: self._taken[f].spans for f in fields if not self._taken[f].is_final}
        self._was_form_blank = len(empty) == len(fields) > 1
        calls = await asyncio.to_thread(plan.second_look, self._text, empty, context_tokens, find)
        for call in calls:
            await self._look_again(call, context_tokens)
        return ExtractedFields([{each.name: self._cell(self._taken[each]) for each in fields}])

    async def _plan(self, fields: list[Field], tokens: int) -> list[ExtractionCall]:
        find = self._reading.finder.extracts
        return await asyncio.to_thread(plan.first_look, self._text, fields, tokens, find)

    async def _look(self, first: ExtractionCall, context_tokens: int) -> None:
        """Retries once: a garbled reply often comes right, and a cut one does with more room."""
        answer = await self._reading.ask(first, context_tokens)
        missed = await asyncio.to_thread(self._take, first, answer)
        calls = [replace(first, fields=tuple(missed))] if missed else []
        if missed and answer.cause:
            # In a small context, the longer reply needs some of the text's room.
            calls = await self._plan(missed, context_tokens - plan.reply_tokens(context_tokens))
        for call in calls:
            again = await self._reading.ask(call, context_tokens, was_cut=bool(answer.cause))
            still = await asyncio.to_thread(self._take, call, again)
            if still and again.cause:
                raise NoAnswerError(again.cause)
            self._taken |= dict.fromkeys(still, _Taken(NOT_UNDERSTOOD))

    async def _look_again(self, call: ExtractionCall, context_tokens: int) -> None:
        """If this gets no usable reply, the first look stands, and says how much it read."""
        try:
            answer = await self._reading.ask(call, context_tokens)
        except ReplyLimitError as error:
            self._reading.tokens += error.tokens
            answer = ReplyText("", str(error))
        missed = await asyncio.to_thread(self._take, call, answer)
        await asyncio.to_thread(
            self._keep, {each: self._taken[each]._replace(is_final=True) for each in missed}
        )

    def _take(self, call: ExtractionCall, answer: ReplyText) -> list[Field]:
        """Checks and keeps what a reply settles, and returns the other fields."""
        claims = read_reply(answer.text, call.fields, is_whole=not answer.cause)
        checker, taken = self._reading.checker(call), {}
        for each in (field for field in call.fields if field.name in claims):
            cell = self._checked(checker, each, claims[each.name])
            if first := self._taken.get(each):
                spans = plan.merged([*first.spans, *call.spans])
                taken[each] = _Taken(self._after(first, cell, checker), spans)
            else:
                taken[each] = _Taken(cell, call.spans, is_final=cell.state == "found")
        self._keep(taken)
        return [each for each in call.fields if each not in taken]

    def _checked(self, checker: Checker, field: Field, claim: FieldReply) -> Cell:
        reading, cell = self._reading, checker.cell(field, claim)
        if field.type == "summary":
            # The reply is paid for, so its checks run to their end even after a Stop.
            return reading.summaries.checked(cell, reading.document, CancelToken())
        meaning = MeaningChecker(reading.entailment, self._text, reading.fields)
        return checker.judged(field, cell, meaning)

    def _after(self, first: _Taken, second: Cell, checker: Checker) -> Cell:
        """Returns the cell that two looks come to."""
        if second.state != "found":
            return second if second.note else first.cell
        # Asked twice, a model will offer something. If it had seen all and said that there was
        # nothing, its two answers disagree, and the checks decide between them.
        saw_nothing = plan.share_read(self._text, first.spans) == 100 and not first.cell.note
        # A small model often hands back a whole form blank, which says little of any one field.
        is_borne_out = (
            not second.is_doubted if self._was_form_blank else second.verdict == "supported"
        )
        if saw_nothing and not is_borne_out:
            return checker.refused(second.value, "only when asked again, and no check confirmed it")
        return second

    def _keep(self, taken: dict[Field, _Taken]) -> None:
        self._reading.journal.put({field.key: each.to_json() for field, each in taken.items()})
        self._taken |= taken

    def _cell(self, taken: _Taken) -> Cell:
        """Returns the cell. One with no value says how much of the document was read for it."""
        cell, problem = taken.cell, self._reading.document.problem
        if cell.state != "not-found" or not taken.spans:
            return cell
        read = plan.share_read(self._text, taken.spans)
        said = f"Only the {read}% of the document that best matches this field was read."
        if problem:
            unread = f"It may be in a part that could not be read. {problem.detail}"
            notes = [cell.note, unread, "" if read == 100 else said]
            return Cell(state="unreadable", note=" ".join(filter(None, notes)))
        said = "The whole document was read." if read == 100 else said
        return replace(cell, note=f"{cell.note} {said}".strip(), read=read)
