"""Takes a row for each event, requirement or the like from a document, reading all of it."""

import asyncio
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from strongroom_core.base.documents.passage import Span
from strongroom_core.models.llm.errors import NoAnswerError
from strongroom_core.models.llm.json_replies import object_schema
from strongroom_core.models.llm.messages import Message
from strongroom_core.work.extraction import plan
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.plan import ExtractionCall
from strongroom_core.work.extraction.reading import NOT_UNDERSTOOD, ExtractedFields, Reading
from strongroom_core.work.extraction.replies import RowClaim, quote_key, read_rows
from strongroom_core.work.extraction.row_checks import FoundRow, RowChecker, without_duplicates
from strongroom_core.work.workspace.table import Cell
from strongroom_core.work.workspace.tables import cell_from_json
from strongroom_resources import prompt

# Few servers write more at once, whatever their context.
MAX_REPLY_TOKENS = 8192
# A part is shown with the end of the one before, in case a page's end cut a sentence in two.
OVERLAP_CHARS = 200
# And with the document's first lines, which may date or name everything in it.
OPENING_CHARS = 250
CONTEXT_TOKENS = 400
MIN_PART_CHARS = 400


@dataclass(frozen=True)
class RowsCall(ExtractionCall):
    row_for: str

    @property
    def messages(self) -> list[Message]:
        form = json.dumps({"rows": [dict.fromkeys(self._keys, "")]}, ensure_ascii=False)
        instructions = prompt("extract-rows").format(
            quote=self._keys[0], fields=self._field_lines, form=form
        )
        question = prompt("extract-rows-question").format(
            row_for=self.row_for, fields=self._field_lines
        )
        return self._messages(instructions, question)

    @property
    def schema(self) -> dict[str, Any]:
        row = object_schema({key: {"type": "string"} for key in self._keys})
        return object_schema({"rows": {"type": "array", "items": row}})

    def max_tokens(self, context_tokens: int) -> int:
        return min(_reply_tokens(context_tokens), context_tokens - self.prompt_tokens)

    @property
    def _keys(self) -> list[str]:
        return [quote_key(self.fields), *(field.name for field in self.fields)]


def part_tokens(fields: Sequence[Field], row_for: str, context_tokens: int) -> int:
    """Returns how much is read at once. Its rows, with their quotations, can be twice as long."""
    reply = _reply_tokens(context_tokens)
    empty = RowsCall(tuple(fields), (), "", False, row_for)
    return min(plan.text_room(empty, context_tokens, reply + CONTEXT_TOKENS), reply // 2)


def journal_prefix(fields: Sequence[Field], row_for: str) -> str:
    asked = json.dumps([row_for, *(field.key for field in fields)])
    return f"rows {hashlib.sha256(asked.encode()).hexdigest()[:16]} "


def _reply_tokens(context_tokens: int) -> int:
    return min(context_tokens // 3, MAX_REPLY_TOKENS)


@dataclass(frozen=True)
class _Part:
    """What came of one stretch of the text. `rows` is None if its reply was not understood."""

    span: Span
    rows: Sequence[FoundRow] | None
    left_out: int = 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any], path: str) -> "_Part":
        rows = stored["rows"] and [
            FoundRow(
                (row["span"][0], row["span"][1]),
                {name: cell_from_json(cell, path) for name, cell in row["cells"].items()},
            )
            for row in stored["rows"]
        ]
        return cls((stored["span"][0], stored["span"][1]), rows, stored["left_out"])


class RowReader:
    """Extracts a document's many rows, part by part.

    It begins from the journal, so building one blocks, and a finished part is not read again.
    """

    def __init__(self, reading: Reading, row_for: str) -> None:
        self._reading = reading
        self._text = reading.document.text
        self._row_for = row_for
        self._prefix = journal_prefix(reading.fields, row_for)
        kept = (e for key, e in reading.journal.entries().items() if key.startswith(self._prefix))
        parts = (_Part.from_json(each, reading.document.path) for each in kept)
        self._parts = sorted(parts, key=lambda part: part.span)

    async def read(self, context_tokens: int) -> ExtractedFields:
        room = part_tokens(self._reading.fields, self._row_for, context_tokens)
        while (start := self._parts[-1].span[1] if self._parts else 0) < len(self._text):
            span = await asyncio.to_thread(self._next_span, start, room)
            await self._read_part(span, context_tokens)
        return await asyncio.to_thread(self._result)

    async def _read_part(self, span: Span, context_tokens: int) -> None:
        """Reads a part. One whose rows do not fit in a reply is read in halves."""
        call = await asyncio.to_thread(self._call, span)
        start, end = span
        for was_cut in (False, True):
            answer = await self._reading.ask(call, context_tokens, was_cut)
            if answer.cause and end - start >= 2 * MIN_PART_CHARS:
                middle = self._break_before(start, (start + end) // 2)
                await self._read_part((start, middle), context_tokens)
                await self._read_part((middle, end), context_tokens)
                return
            claims = await asyncio.to_thread(read_rows, answer.text, call.fields)
            if claims is not None and not answer.cause:
                break
        # A model that answers for no part is at fault. One part that defeats it loses no others.
        if not answer.text and all(part.rows is None for part in self._parts):
            raise NoAnswerError(answer.cause)
        await asyncio.to_thread(self._keep, span, call, None if answer.cause else claims)

    def _next_span(self, start: int, room: int) -> Span:
        longest = start, min(start + 10 * room, len(self._text))
        if longest[1] == len(self._text) and plan.fits(self._text[start:], room):
            return longest
        # English has under four characters a token, so this is seldom shortened more than once.
        _, end = plan.shortened(self._text, (start, min(start + 4 * room, longest[1])), room)
        return start, self._break_before(start, end)

    def _break_before(self, start: int, end: int) -> int:
        """Returns the last end of a paragraph, sentence or line that is not far before `end`."""
        for mark in ("\n\n", ".\n", "\n", ". ", " "):
            if (at := self._text.rfind(mark, start + (end - start) * 2 // 3, end)) > start:
                return at + len(mark)
        return end

    def _call(self, span: Span) -> RowsCall:
        start, end = span
        before = self._text.find("\n", max(0, start - OVERLAP_CHARS), start) + 1 or start
        opening = 0, self._break_before(0, min(OPENING_CHARS, end))
        spans = [opening, *self._reading.finder.header(start), (before, end)]
        shown = plan.excerpt(self._text, tuple(self._reading.fields), spans)
        return RowsCall(shown.fields, shown.spans, shown.text, False, self._row_for)

    def _keep(self, span: Span, call: RowsCall, claims: list[RowClaim] | None) -> None:
        part = _Part(span, None)
        if claims is not None:
            checker = RowChecker(self._reading, call, span)
            rows = [row for claim in claims if (row := checker.row(claim))]
            part = _Part(span, rows, len(claims) - len(rows))
        self._reading.journal.put({f"{self._prefix}{span[0]}": part.to_json()})
        self._parts.append(part)

    def _result(self) -> ExtractedFields:
        """Returns the rows. What could not be read has a row too, so that no list looks whole."""
        found = [row for part in self._parts for row in part.rows or ()]
        rows = [row.cells for row in without_duplicates(found, self._text)]
        names = [field.name for field in self._reading.fields]
        rows += (dict.fromkeys(names, Cell(state="unreadable", note=note)) for note in self._gaps())
        left_out = sum(part.left_out for part in self._parts)
        note = f"No {self._row_for} was found. The whole document was read."
        if left_out:
            note += f" The model suggested {left_out:,}, with no quotation that bears them out."
        nothing = Cell(state="not-found", note=note, read=100)
        return ExtractedFields(rows or [dict.fromkeys(names, nothing)], left_out=left_out)

    def _gaps(self) -> Iterator[str]:
        document = self._reading.document
        if failed := [part.span for part in self._parts if part.rows is None]:
            pages = {
                p.page
                for p in document.passages
                if p.page and any(start < p.end and p.start < end for start, end in failed)
            }
            where = f" (p. {', '.join(map(str, sorted(pages)))})" if pages else ""
            share = plan.share_read(self._text, failed)
            missing = f"Rows may be missing for {share}% of the document{where}."
            yield f"{NOT_UNDERSTOOD.note} {missing}"
        if document.problem:
            yield f"Rows may be missing: a part could not be read. {document.problem.detail}"
