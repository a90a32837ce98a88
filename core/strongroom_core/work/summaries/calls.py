"""Makes a summary's model calls: side by side where the server can, and none of them twice."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import PurePath
from typing import TypeVar

from strongroom_core.base.text.declining import without_sign
from strongroom_core.base.text.fences import fenced_document, one_line
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.base.text.sentences import has_whole_sentence
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.errors import (
    ContextOverflowError,
    ModelError,
    NoAnswerError,
    ReplyLimitError,
)
from strongroom_core.models.llm.json_replies import object_schema, partial_json
from strongroom_core.models.llm.messages import Message, Request
from strongroom_core.models.llm.tokens import is_large
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.jobs.model_calls import ModelCalls
from strongroom_core.work.jobs.runner import ItemError, JobRunner
from strongroom_core.work.summaries.citations import SourceFinder
from strongroom_core.work.summaries.notes import as_bullets
from strongroom_core.work.summaries.parts import without_markers
from strongroom_resources import prompt

CUT_SHORT = "(The model's reply was cut short.)"
USELESS_REPLY = (NoAnswerError, ReplyLimitError)
MAX_FAILURES_IN_A_ROW = 10
_LONGEST_REPLY = 4096
# Shown a document in tags, a small model answers in tags of its own, or in a block of code.
_WRAPPING = re.compile(
    r"^ *(?:</?\w{1,20}>|```\w{0,20}) *(?:\n|\Z)|\A<\w{1,20}>|</\w{1,20}>\Z", re.M
)

_POINTS = object_schema({"points": {"type": "array", "items": {"type": "string"}}})

Item = TypeVar("Item")


@dataclass
class SummaryCalls:
    """The calls about one document. `template` says whom to charge.

    `cached` holds earlier replies by key. `keep`, which may block, gets each new key, reply and
    token count: a reply of no use comes as empty. A part with such a reply is left out, and so is
    one that fails in any other way if `skips_errors`.
    """

    model: ModelCalls
    redactor: Redactor
    template: Request
    context_tokens: int
    document: StoredDocument
    cached: dict[str, str]
    keep: Callable[[str, str, int], object]
    skips_errors: bool = False
    _is_server_strained: bool = field(default=False, init=False)
    _at_once: int = field(default=1, init=False)

    @property
    def reply_tokens(self) -> int:
        return min(self.context_tokens // 4, _LONGEST_REPLY)

    async def ask(
        self,
        key: str,
        text: str,
        task: str,
        sources: Mapping[int, str],
        *,
        may_copy: bool,
        is_usable: Callable[[str], bool] = lambda reply: True,
        is_bullets: bool = True,
    ) -> str:
        """Returns the reply, redacted and with code's citations. `sources` are what it may cite.

        Raises NoAnswerError, and keeps nothing, unless the reply `is_usable`.
        """
        if self.cached.get(key, CUT_SHORT) != CUT_SHORT:
            return self.cached[key]
        name = without_markers(one_line(PurePath(self.document.path).name))
        fenced = fenced_document(f"File: {name}\n\n{text}")
        # Unless it is held to a schema, a small model writes its plans for a summary instead.
        schema = _POINTS if is_bullets and not is_large(self.context_tokens) else None
        task = f"{prompt('summary-points')}\n{task}" if schema else task
        messages = [Message("system", prompt("summary")), Message("user", f"{fenced}\n\n{task}")]
        request = replace(
            self.template,
            messages=messages,
            max_tokens=self.reply_tokens,
            may_copy=may_copy,
            json_schema=schema,
        )
        try:
            reply, tokens = await self.model.chat_to_the_end(
                request, self.context_tokens, is_usable=has_whole_sentence
            )
        except ModelError as error:
            await asyncio.to_thread(self.keep, key, "", error.tokens)
            # They are counted now, whether or not the summary can do without this reply.
            error.tokens = 0
            raise

        def keep() -> str:
            self._learn_secrets(sources)
            plain = _WRAPPING.sub("", without_sign(reply.text).strip()).strip()
            plain = _as_bullets(plain) if schema else plain
            if not is_usable(plain or "None."):
                self.keep(key, "", tokens)
                raise NoAnswerError(f"{reply.model} replied, but made no notes.")
            cited = SourceFinder(sources).cited(self.redactor.text(plain))
            kept = (cited if reply.finish == "stop" else f"{cited}\n{CUT_SHORT}") or "None."
            self.keep(key, kept, tokens)
            self.cached[key] = kept
            return kept

        return await asyncio.to_thread(keep)

    async def for_each(
        self,
        items: Iterable[Item],
        step: Callable[[Item], Awaitable[None]],
        on_progress: Callable[[int], object],
    ) -> None:
        """Takes the items side by side, and one at a time from the first error of the server's.

        A server with one slot queues the others, which can use up their time while they wait. A
        step raises ItemError to leave its item out. `on_progress` gets the number that are left.
        """
        left = dict(enumerate(items))

        async def take(index: int) -> None:
            on_progress(len(left))
            try:
                await step(left[index])
            except ItemError:
                del left[index]
                raise
            del left[index]
            on_progress(len(left))

        while left:
            allowed = 1 if self._is_server_strained else await self.model.at_once()
            self._at_once = min(allowed, len(left))
            try:
                await JobRunner(lambda: False).for_each(
                    list(left), take, max_failures=MAX_FAILURES_IN_A_ROW, at_once=self._at_once
                )
            except ModelError:
                if self._at_once == 1:
                    raise
                self._is_server_strained = True

    async def may_skip(self, error: ModelError) -> bool:
        """Whether the error lies with one part, so that the others are worth reading."""
        if isinstance(error, USELESS_REPLY):
            return True
        if isinstance(error, ContextOverflowError) or not self.skips_errors or self._at_once > 1:
            return False
        surface, purpose = self.template.surface, self.template.purpose
        return not await self.model.fails_for_all(error, surface, "main", purpose)

    def _learn_secrets(self, numbers: Iterable[int]) -> None:
        """Shows the redactor each run of these passages, which count from 1."""
        for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
            passages = [self.document.passages[number - 1] for _, number in run]
            self.redactor.learn(self.document.text, passages[0].start, passages[-1].end)


def key_of(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def _as_bullets(reply: str) -> str:
    """The whole points of a JSON reply. A server that takes no schema may have written prose."""
    with suppress(ValueError):
        form = partial_json(reply)
        if isinstance(form, dict) and isinstance(points := form.get("points"), list):
            said = [one_line(each).removeprefix("- ") for each in points if isinstance(each, str)]
            if len(said) == 1:
                # It has put the whole summary into the one point that the example shows.
                said = [said[0][each.start : each.end] for each in claims_in(said[0])] or said
            return as_bullets(list(filter(None, said)))
    return reply
