"""What a flow asks the model about a document: the gate's question, the fields and a summary."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import RefusedError
from strongroom_core.base.text.sentences import has_whole_sentence
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import ContextOverflowError, NoAnswerError, ReplyLimitError
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.extraction.extractor import TOOL_NAME, FieldExtractor, passages_about
from strongroom_core.work.extraction.plan import GAP, MAX_TEXT_TOKENS, fits, reply_tokens
from strongroom_core.work.extraction.values import has_only_figures_of
from strongroom_core.work.flows.definition import Flow
from strongroom_core.work.flows.store import fingerprint
from strongroom_core.work.jobs.model_calls import ModelCalls
from strongroom_core.work.jobs.permissions import Permissions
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

MAX_SUMMARY_CHUNKS = 12
CUT_SHORT = "(The model's reply was cut short.)"
_NOTHING = re.compile(r"\W*none\W*", re.IGNORECASE)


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
        asked = f"<document>\nFile: {PurePath(path).name}\n\n{text}\n</document>\n\n{question}"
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
        further = [passage.text for passage in found if passage.end > len(start)]
        return _opening(GAP.join([start, *further]) if further else document.text, room)

    async def summarise(
        self,
        document: StoredDocument,
        task: str,
        cached: Mapping[str, str],
        on_reply: Callable[[str, str, int], object],
    ) -> Cell:
        """Summarises a document in the model's own words, reading a long one in chunks.

        `cached` holds earlier replies by key. `on_reply` gets each new key, reply and token count.
        A reply that was of no use comes as empty, with what it cost.
        """
        context_tokens = await self.model.context_tokens("flows")

        async def ask(text: str) -> str:
            asked = f"<document>\n{text}\n</document>\n\n{task}"
            key = fingerprint(asked)
            if cached.get(key, CUT_SHORT) != CUT_SHORT:
                return cached[key]
            return await self._ask_summary(asked, context_tokens, partial(on_reply, key))

        room = min(context_tokens // 2, MAX_TEXT_TOKENS)
        chunks = await asyncio.to_thread(_first_chunks, document.text, room)
        read = "".join(chunks)
        await asyncio.to_thread(self.redactor.learn, document.text, 0, len(read))
        replies = [await ask(chunk) for chunk in chunks]
        notes = [reply for reply in replies if not _NOTHING.fullmatch(reply)]
        text = "\n".join(notes)
        # Where the notes are too long to be merged, they stay as they are.
        if len(notes) > 1 and CUT_SHORT not in text and fits(text, room):
            with suppress(NoAnswerError, ReplyLimitError):
                merged = await ask(text)
                text = text if CUT_SHORT in merged or _NOTHING.fullmatch(merged) else merged
        stop = CancelToken()
        try:
            return await asyncio.to_thread(self._summary_cell, document, text, read, stop)
        finally:
            stop.cancel()

    async def _ask_summary(
        self, asked: str, context_tokens: int, on_reply: Callable[[str, int], object]
    ) -> str:
        messages = [Message("system", prompt("summary")), Message("user", asked)]
        request = Request(messages, (), "flows", "action", max_tokens=reply_tokens(context_tokens))
        try:
            reply, tokens = await self.model.chat_to_the_end(
                request, context_tokens, is_usable=has_whole_sentence
            )
        except (NoAnswerError, ReplyLimitError) as error:
            await asyncio.to_thread(on_reply, "", error.tokens)
            # They are counted now, whether or not the summary can do without this reply.
            error.tokens = 0
            raise
        marked = reply.text if reply.finish == "stop" else f"{reply.text}\n{CUT_SHORT}"
        summary = await asyncio.to_thread(self.redactor.text, marked.strip())
        await asyncio.to_thread(on_reply, summary, tokens)
        return summary

    def _summary_cell(
        self, document: StoredDocument, text: str, read: str, stop: CancelToken
    ) -> Cell:
        """Builds and checks the cell. Any doubt goes into the value, so that no export loses it."""
        doubts = []
        if len(read) < len(document.text):
            doubts.append(f"Only the first {100 * len(read) // len(document.text)}% was read.")
        if document.problem:
            doubts.append("Part of the file could not be read.")
        if not text:
            return Cell(state="unreadable" if doubts else "not-found", note=" ".join(doubts))
        if not has_only_figures_of(text, read):
            doubts.append("Check it: it holds a figure that the document does not.")
        first = document.passages[0]
        evidence = replace(first, text=self.redactor.text(first.text))
        remark = f"({' '.join(doubts)})"
        value = f"{text}\n{remark}" if doubts else text
        cell = Cell(value, evidence=evidence, note="The model's own words, on the whole document.")
        return self.extractor.summaries.checked(cell, document, stop, (remark, CUT_SHORT))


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


def _first_chunks(text: str, tokens: int) -> list[str]:
    chunks: list[str] = []
    while text and len(chunks) < MAX_SUMMARY_CHUNKS:
        chunks.append(_opening(text, tokens))
        text = text[len(chunks[-1]) :]
    return chunks
