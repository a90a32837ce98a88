"""The state that one document's extraction shares, its result, and its calls to the model."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base.events import Surface
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import NoAnswerError
from strongroom_core.models.llm.messages import Request
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction.cells import Checker
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.journal import DocumentJournal
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.retrieval import PassageFinder
from strongroom_core.work.jobs.model_calls import ModelCalls, why_cut, with_larger_limit
from strongroom_core.work.workspace.table import Cell

if TYPE_CHECKING:
    from strongroom_core.models.local.entailment import Entailment
    from strongroom_core.work.extraction.summaries import SummaryChecker

NOT_UNDERSTOOD = Cell(state="unreadable", note="The model's reply could not be understood.")


@dataclass
class ExtractedFields:
    """A document's rows, each with a cell for each field by its name, and the tokens spent.

    `left_out` counts the rows that the model gave with no quotation that is in the document.
    """

    rows: list[dict[str, Cell]] = field(default_factory=lambda: [{}])
    tokens: int = 0
    digest: str = ""
    left_out: int = 0

    @property
    def cells(self) -> dict[str, Cell]:
        """The first row, which is the only one unless rows were asked for."""
        return self.rows[0]


class ReplyText(NamedTuple):
    """A reply's text. `cause` says why, if it is empty or was cut short."""

    text: str
    cause: str = ""


@dataclass
class Reading:
    """What extracting from one document needs. `tokens` counts what has been spent so far."""

    document: StoredDocument
    fields: Sequence[Field]
    surface: Surface
    session: str
    model: ModelCalls
    redactor: Redactor
    entailment: Entailment
    summaries: SummaryChecker
    finder: PassageFinder
    journal: DocumentJournal
    tokens: int = 0

    async def ask(
        self, call: ExtractionCall, context_tokens: int, was_cut: bool = False
    ) -> ReplyText:
        request = await asyncio.to_thread(self._request, call, context_tokens, was_cut)
        try:
            reply = await self.model.chat(request)
        except NoAnswerError as error:
            self.tokens += error.tokens
            return ReplyText("", str(error))
        self.tokens += reply.input_tokens + reply.output_tokens
        return ReplyText(reply.text, "" if reply.finish == "stop" else why_cut(reply, request))

    def checker(self, call: ExtractionCall) -> Checker:
        for start, end in call.spans:
            self.redactor.learn(self.document.text, start, end)
        return Checker(self.document, call, self.redactor.text)

    def _request(self, call: ExtractionCall, context_tokens: int, was_cut: bool) -> Request:
        request = Request(
            call.messages,
            surface=self.surface,
            purpose="action",
            session=self.session,
            max_tokens=call.max_tokens(context_tokens),
            json_schema=call.schema,
        )
        return with_larger_limit(request, context_tokens) if was_cut else request
