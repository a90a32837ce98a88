"""What a flow asks the model about a document: the gate's question, the fields and a summary."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import RefusedError
from strongroom_core.base.text.fences import fenced_document
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import ContextOverflowError
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction.extractor import TOOL_NAME, FieldExtractor, passages_about
from strongroom_core.work.extraction.plan import GAP, fits
from strongroom_core.work.extraction.values import has_only_figures_of
from strongroom_core.work.flows.definition import Flow
from strongroom_core.work.jobs.model_calls import ModelCalls
from strongroom_core.work.jobs.permissions import Permissions
from strongroom_core.work.summaries.calls import CUT_SHORT, SummaryCalls
from strongroom_core.work.summaries.selection import SelectedPassages
from strongroom_core.work.summaries.spreadsheets import describe_spreadsheet
from strongroom_core.work.summaries.summariser import Summariser, Summary
from strongroom_core.work.summaries.wishes import Wishes
from strongroom_core.work.workspace.table import Cell
from strongroom_resources import prompt

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.search.service import Search

GateAnswer = Literal["yes", "no", "unclear"]

GATE_TEXT_TOKENS = 1500
# One word is enough, but some models think first.
GATE_REPLY_TOKENS = 1024
GATE_PASSAGES = 3
# "No idea" and "No way to tell" are not a no, so the word must stand alone.
_VERDICT = re.compile(r"\W*(?:answer\W+)?(yes|no)(?: *(?:$|[^\w /-])| -)", re.IGNORECASE)


class GateVerdict(NamedTuple):
    answer: GateAnswer
    tokens: int = 0

    @property
    def passed(self) -> bool:
        return self.answer != "no"


@dataclass(frozen=True)
class FlowSteps:
    library: Library
    search: Search
    model: ModelCalls
    extractor: FieldExtractor
    redactor: Redactor
    permissions: Permissions

    def require_allowed(self, flow: Flow) -> None:
        """Raises RefusedError if the flow needs the model and may not use it now."""
        if flow.needs_model:
            if reason := self.model.client.unavailable():
                raise RefusedError(reason)
            self.permissions.require(TOOL_NAME if flow.wanted else "", "flows")

    async def ask_gate(self, question: str, path: str) -> GateVerdict:
        """Asks the cheap model a yes-or-no question, which spares the main one most documents.

        Raises NoAnswerError if the reply is twice empty, or cut before its answer.
        """
        context_tokens = await self.model.context_tokens("flows", "gate")
        room = min(context_tokens // 2, GATE_TEXT_TOKENS)
        text = await asyncio.to_thread(self._gate_excerpt, path, question, room)
        asked = fenced_document(f"File: {PurePath(path).name}\n\n{text}") + f"\n\n{question}"
        messages = [Message("system", prompt("gate")), Message("user", asked)]
        limit = min(context_tokens // 4, GATE_REPLY_TOKENS)
        request = Request(messages, (), "flows", "action", "gate", max_tokens=limit)
        try:
            reply, tokens = await self.model.chat_to_the_end(
                request, context_tokens, is_usable=_has_answered, is_enough=_has_answered
            )
        except ContextOverflowError:
            return GateVerdict("unclear")
        return GateVerdict(read_answer(reply.text), tokens)

    def _gate_excerpt(self, path: str, question: str, room: int) -> str:
        """Returns the opening, which says what a document is, and any passages on the question."""
        document = self.library.document(path)
        if fits(document.text, room):
            return document.text
        start = _opening(document.text, room // 2)
        found = passages_about(self.search, document.path, question, GATE_PASSAGES)
        further = [passage.text_with_header for passage in found if passage.end > len(start)]
        return _opening(GAP.join([start, *further]) if further else document.text, room)

    async def summarise(
        self,
        document: StoredDocument,
        task: str,
        cached: Mapping[str, str],
        on_reply: Callable[[str, str, int], object],
    ) -> Cell:
        """Summarises the whole of a document in the model's own words, or describes a spreadsheet.

        `cached` holds earlier replies by key. `on_reply` gets each new key, reply and token count.
        A reply that was of no use comes as empty, with what it cost.
        """
        if described := await asyncio.to_thread(self._spreadsheet_cell, document):
            return described
        template = Request((), surface="flows", purpose="action")
        context_tokens = await self.model.context_tokens("flows")
        calls = SummaryCalls(
            self.model, self.redactor, template, context_tokens, document, dict(cached), on_reply
        )
        summariser = Summariser(calls, SelectedPassages(document.passages), Wishes.of_task(task))
        await asyncio.to_thread(summariser.plan)
        await summariser.run()
        stop = CancelToken()
        try:
            return await asyncio.to_thread(lambda: self._summary_cell(summariser.result(), stop))
        finally:
            stop.cancel()

    def _spreadsheet_cell(self, document: StoredDocument) -> Cell | None:
        try:
            description = describe_spreadsheet(document)
        except RefusedError as too_large:
            return Cell(state="unreadable", note=str(too_large))
        if description is None:
            return None
        lines = [table.source.text for table in description.tables]
        return Cell(self.redactor.text("\n".join([*lines, f"({description.coverage})"])))

    def _summary_cell(self, summary: Summary, stop: CancelToken) -> Cell:
        """Builds and checks the cell. Any doubt goes into the value, so that no export loses it."""
        document, coverage = summary.coverage.document, self.redactor.text(str(summary.coverage))
        doubts = [*summary.remarks, *([] if summary.coverage.is_whole else [coverage])]
        if not summary.text:
            return Cell(state="unreadable" if doubts else "not-found", note=coverage)
        if not has_only_figures_of(summary.text, document.text):
            doubts.append("Check it: it holds a figure that the document does not.")
        evidence = self.redactor.passage(document.passages[0], document.text)
        remarks = [CUT_SHORT] * summary.is_cut + [f"({' '.join(doubts)})"] * bool(doubts)
        value = "\n".join([summary.text, *remarks])
        cell = Cell(value, evidence=evidence, note=f"The model's own words. {coverage}")
        return self.extractor.summaries.checked(cell, document, stop, remarks, summary.cited)


def read_answer(reply: str) -> GateAnswer:
    found = _VERDICT.match(reply[:200])
    if found is None:
        return "unclear"
    if found[1].lower() == "yes":
        return "yes"
    return "unclear" if re.search(r"\byes\b", reply, re.IGNORECASE) else "no"


def _has_answered(begun: str) -> bool:
    """Whether a cut reply holds its answer. A bare "No" might have gone on with "idea"."""
    return len(begun.split()) > 1 and read_answer(begun) != "unclear"


def _opening(text: str, tokens: int) -> str:
    """Returns as much as fits, ending at a line's end where one is near."""
    # No token is as long as ten characters on average, so a huge text need not be counted.
    kept = text[: 10 * tokens]
    while estimate_tokens(kept) > tokens:
        kept = kept[: len(kept) * 9 // 10]
    line_end = kept.rfind("\n", len(kept) * 3 // 4) + 1
    return kept[:line_end] if line_end and kept != text else kept
