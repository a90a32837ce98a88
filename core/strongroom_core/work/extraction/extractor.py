"""Extracts the fields of one document, in as few model calls as fit."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Surface
from strongroom_core.base.storage.database import Database
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import ContextOverflowError, ModelError, NoAnswerError
from strongroom_core.models.llm.messages import Request
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction import plan
from strongroom_core.work.extraction.cells import Checker
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.replies import Claim, read_reply
from strongroom_core.work.extraction.summaries import SummaryChecker
from strongroom_core.work.jobs.model_calls import ModelCalls, why_cut, with_larger_limit
from strongroom_core.work.workspace.table import Cell
from strongroom_core.work.workspace.tables import cell_from_json

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.models.local.entailment import Entailment
    from strongroom_core.search.service import Search
    from strongroom_core.verification.verifier import Verifier

# The tool whose switch also governs this work.
TOOL_NAME = "extract_table"
NOT_UNDERSTOOD = Cell(state="unreadable", note="The model's reply could not be understood.")
MIN_CONTEXT_TOKENS = 1024


@dataclass
class ExtractedFields:
    """A cell for each field, by its name, and the tokens spent on them."""

    cells: dict[str, Cell] = field(default_factory=dict)
    tokens: int = 0
    digest: str = ""


class _Task(NamedTuple):
    """One document's extraction, with its result so far."""

    path: str
    document: StoredDocument
    fields: Sequence[Field]
    surface: Surface
    session: str
    result: ExtractedFields


class _Missed(NamedTuple):
    """The fields that a reply did not settle. `cause` is given if it was empty or cut short."""

    fields: list[Field]
    cause: str = ""


@dataclass(frozen=True)
class FieldExtractor:
    db: Database
    library: Library
    search: Search
    model: ModelCalls
    redactor: Redactor
    verifier: Verifier
    entailment: Entailment

    @property
    def summaries(self) -> SummaryChecker:
        return SummaryChecker(self.verifier, self.redactor, partial(passages_about, self.search))

    async def extract(
        self, path: str, fields: Sequence[Field], surface: Surface
    ) -> ExtractedFields:
        """Returns a cell for each field. After an error, trying again repeats no finished call."""
        result = await self.extract_cached(path, fields, surface, session="")
        await asyncio.to_thread(self.clear_cache, path, fields)
        return result

    async def extract_cached(
        self, path: str, fields: Sequence[Field], surface: Surface, session: str
    ) -> ExtractedFields:
        """As `extract`, but the caller calls `clear_cache` once it has stored the cells."""
        try:
            document = await asyncio.to_thread(self.library.document, path)
        except NotFoundError as error:
            return _unreadable(fields, str(error))
        if not document.passages:
            reason = document.problem.detail if document.problem else "It holds no text."
            return _unreadable(fields, reason, document.digest)
        cached = await asyncio.to_thread(self._cached_cells, path, document.digest, fields)
        result = ExtractedFields(cached, digest=document.digest)
        context_tokens = await self.model.context_tokens(surface)
        try:
            await self._fill(
                _Task(path, document, fields, surface, session, result), fields, context_tokens
            )
        except ModelError as error:
            error.tokens += result.tokens
            raise
        return replace(result, cells={each.name: result.cells[each.name] for each in fields})

    def clear_cache(self, path: str, fields: Sequence[Field]) -> None:
        with self.db.write() as connection:
            connection.executemany(
                "DELETE FROM taken_cells WHERE path = ? AND field = ?",
                [(path, each.key) for each in fields],
            )

    async def _fill(self, task: _Task, fields: Sequence[Field], context_tokens: int) -> None:
        wanted = [each for each in fields if each.name not in task.result.cells]
        try:
            for call in await self._plan(task, wanted, context_tokens):
                missed = await self._ask(task, call, context_tokens)
                if missed.fields:
                    await self._ask_again(task, call, missed, context_tokens)
        except ContextOverflowError as error:
            limit = error.limit
            smaller = limit if limit and limit < context_tokens else context_tokens // 2
            if smaller < MIN_CONTEXT_TOKENS:
                raise
            await self._fill(task, fields, smaller)

    async def _plan(self, task: _Task, fields: list[Field], tokens: int) -> list[ExtractionCall]:
        find = partial(self._find_spans, task)
        return await asyncio.to_thread(plan.plan_calls, task.document.text, fields, tokens, find)

    async def _ask(
        self, task: _Task, call: ExtractionCall, context_tokens: int, was_cut: bool = False
    ) -> _Missed:
        request = Request(
            call.messages,
            surface=task.surface,
            purpose="action",
            session=task.session,
            max_tokens=plan.reply_tokens(context_tokens),
            json_schema=call.schema,
        )
        if was_cut:
            request = with_larger_limit(request, context_tokens)
        try:
            reply = await self.model.chat(request)
        except NoAnswerError as error:
            task.result.tokens += error.tokens
            return _Missed(list(call.fields), str(error))
        task.result.tokens += reply.input_tokens + reply.output_tokens
        is_whole = reply.finish == "stop"
        claims = await asyncio.to_thread(read_reply, reply.text, call.fields, is_whole)
        await asyncio.to_thread(self._check_and_cache, task, call, claims)
        missed = [each for each in call.fields if each.name not in claims]
        return _Missed(missed, "" if is_whole else why_cut(reply, request))

    async def _ask_again(
        self, task: _Task, first: ExtractionCall, missed: _Missed, context_tokens: int
    ) -> None:
        """Retries once: a garbled reply often comes right, and a cut one does with more room."""
        calls = [replace(first, fields=tuple(missed.fields))]
        if missed.cause:
            # In a small context, the longer reply needs some of the text's room.
            room = context_tokens - plan.reply_tokens(context_tokens)
            calls = await self._plan(task, missed.fields, room)
        for call in calls:
            still = await self._ask(task, call, context_tokens, was_cut=bool(missed.cause))
            if still.fields and still.cause:
                raise NoAnswerError(still.cause)
            task.result.cells |= {each.name: NOT_UNDERSTOOD for each in still.fields}

    def _find_spans(self, task: _Task, wanted: Field) -> list[Span]:
        about = f"{wanted.name} {wanted.description}"
        found = passages_about(self.search, task.path, about, plan.PASSAGES_PER_FIELD)
        spans = [(each.start, each.end) for each in found if each.digest == task.document.digest]
        # The opening names the parties, the date and the subject, often without those words.
        opening = [(each.start, each.end) for each in task.document.passages[:2]]
        return [*spans[:2], opening[0], *spans[2:], *opening[1:]]

    def _check_and_cache(self, task: _Task, call: ExtractionCall, claims: dict[str, Claim]) -> None:
        for start, end in call.spans:
            self.redactor.learn(task.document.text, start, end)
        checker = Checker(task.document, call, self.redactor.text)
        meaning = MeaningChecker(self.entailment, task.document.text, task.fields)
        cells = {f: checker.cell(f, claims[f.name]) for f in call.fields if f.name in claims}
        # The reply is paid for, so its checks run to their end even after a Stop.
        settled = {
            each: self.summaries.checked(cell, task.document, CancelToken())
            if each.type == "summary"
            else checker.judged(each, cell, meaning)
            for each, cell in cells.items()
        }
        with self.db.write() as connection:
            for each, cell in settled.items():
                task.result.cells[each.name] = cell
                connection.execute(
                    "REPLACE INTO taken_cells(path, field, digest, cell) VALUES (?, ?, ?, ?)",
                    (task.path, each.key, task.document.digest, json.dumps(asdict(cell))),
                )

    def _cached_cells(self, path: str, digest: str, fields: Sequence[Field]) -> dict[str, Cell]:
        sql = "SELECT field, cell FROM taken_cells WHERE path = ? AND digest = ?"
        kept = dict(self.db.rows(sql, (path, digest)))
        return {
            f.name: cell_from_json(json.loads(kept[f.key]), path) for f in fields if f.key in kept
        }


def passages_about(search: Search, path: str, text: str, limit: int) -> Sequence[Passage]:
    """Searches one document for the words of `text`, none of which counts as query syntax."""
    words = " ".join(re.findall(r"[^\W_]+", text.lower()))
    return search.passages(words, limit=limit, scope=Scope(paths=(path,)), per_document=limit)


def _unreadable(fields: Sequence[Field], reason: str, digest: str = "") -> ExtractedFields:
    cell = Cell(state="unreadable", note=reason)
    return ExtractedFields({each.name: cell for each in fields}, digest=digest)
