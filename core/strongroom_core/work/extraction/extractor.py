"""Extracts the fields of one document: one row for it, or a row for each thing in it."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Surface
from strongroom_core.base.storage.database import Database
from strongroom_core.models.llm.errors import ContextOverflowError, ModelError
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.form import FormReader
from strongroom_core.work.extraction.journal import DocumentJournal
from strongroom_core.work.extraction.reading import ExtractedFields, Reading
from strongroom_core.work.extraction.retrieval import PassageFinder
from strongroom_core.work.extraction.rows import RowReader, journal_prefix
from strongroom_core.work.extraction.summaries import SummaryChecker
from strongroom_core.work.jobs.model_calls import ModelCalls
from strongroom_core.work.workspace.table import Cell

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.models.local.entailment import Entailment
    from strongroom_core.search.service import Search
    from strongroom_core.verification.verifier import Verifier

# The tool whose switch also governs this work.
TOOL_NAME = "extract_table"
MIN_CONTEXT_TOKENS = 1024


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
        self, path: str, fields: Sequence[Field], surface: Surface, row_for: str = ""
    ) -> ExtractedFields:
        """Returns the document's rows. After an error, trying again repeats no finished call."""
        result = await self.extract_cached(path, fields, surface, "", row_for)
        await asyncio.to_thread(self.clear_cache, path, fields, row_for)
        return result

    async def extract_cached(
        self, path: str, fields: Sequence[Field], surface: Surface, session: str, row_for: str
    ) -> ExtractedFields:
        """As `extract`, but the caller clears the journal, once it has stored the rows."""
        try:
            document = await asyncio.to_thread(self.library.document, path)
        except NotFoundError as error:
            return _unreadable(fields, str(error))
        if not document.passages:
            reason = document.problem.detail if document.problem else "It holds no text."
            return _unreadable(fields, reason, document.digest)
        reading = Reading(
            document,
            fields,
            surface,
            session,
            self.model,
            self.redactor,
            self.entailment,
            self.summaries,
            PassageFinder(document, partial(passages_about, self.search, path)),
            DocumentJournal(self.db, path, document.digest),
        )
        reader = await asyncio.to_thread(_reader, reading, row_for)
        try:
            result = await _read(reader, await self.model.context_tokens(surface))
        except ModelError as error:
            error.tokens += reading.tokens
            raise
        return replace(result, tokens=reading.tokens, digest=document.digest)

    def clear_cache(self, path: str, fields: Sequence[Field], row_for: str = "") -> None:
        clear_journal(self.db, path, fields, row_for)


def clear_journal(db: Database, path: str, fields: Sequence[Field], row_for: str) -> None:
    keys = [journal_prefix(fields, row_for)] if row_for else [field.key for field in fields]
    DocumentJournal(db, path).clear(keys)


def _reader(reading: Reading, row_for: str) -> FormReader | RowReader:
    return RowReader(reading, row_for) if row_for else FormReader(reading)


async def _read(reader: FormReader | RowReader, context_tokens: int) -> ExtractedFields:
    """Reads, and goes on in a smaller context if the server's is not what it said."""
    try:
        return await reader.read(context_tokens)
    except ContextOverflowError as error:
        limit = error.limit
        smaller = limit if limit and limit < context_tokens else context_tokens // 2
        if smaller < MIN_CONTEXT_TOKENS:
            raise
        return await _read(reader, smaller)


def passages_about(search: Search, path: str, text: str, limit: int) -> Sequence[Passage]:
    """Searches one document for the words of `text`, none of which counts as query syntax."""
    words = " ".join(re.findall(r"[^\W_]+", text.lower()))
    return search.passages(words, limit=limit, scope=Scope(paths=(path,)), per_document=limit)


def _unreadable(fields: Sequence[Field], reason: str, digest: str = "") -> ExtractedFields:
    cell = Cell(state="unreadable", note=reason)
    return ExtractedFields([{each.name: cell for each in fields}], digest=digest)
