"""Summarises a document: makes notes on each part, merges them until they fit, and writes."""

from asyncio import to_thread
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.citation_markers import MARKER, numbers_in
from strongroom_core.base.text.wording import counted
from strongroom_core.models.llm.errors import ContextOverflowError, ModelError
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.work.jobs.model_calls import FRAME_TOKENS
from strongroom_core.work.jobs.runner import ItemError
from strongroom_core.work.summaries import notes
from strongroom_core.work.summaries.calls import CUT_SHORT, USELESS_REPLY, SummaryCalls, key_of
from strongroom_core.work.summaries.citations import take_markers
from strongroom_core.work.summaries.coverage import SummaryCoverage
from strongroom_core.work.summaries.parts import DocumentPart, ShownPassage, split
from strongroom_core.work.summaries.selection import SelectedPassages
from strongroom_core.work.summaries.wishes import Wishes
from strongroom_resources import prompt

# The key of a finished summary begins with this, and no other reply's does.
WRITTEN = "summary:"
NO_REPLY = "the model gave no usable reply"
OVERFLOW_RETRIES = 3
MOST_BULLETS = 24
_LEAST_ROOM = 200
# For the task, the file's name and the section's.
_WORDING_TOKENS = 250
_TEXT_TOKENS_PER_NOTE, _REPLY_TOKENS_PER_NOTE = 450, 80


@dataclass(frozen=True)
class Summary:
    """A summary with its citations and coverage.

    `text` has no markers: `cited` holds each claim's passages, by the claim's start.

    `remarks` say where the text is less than a finished summary, and so does `is_cut`.
    """

    text: str
    cited: dict[int, list[Passage]]
    coverage: SummaryCoverage
    remarks: list[str]
    is_cut: bool


class Size(NamedTuple):
    parts: int
    parts_left: int
    tokens_left: int


class Summariser:
    """Makes one summary. After an error or a cancellation, `result` gives what there is so far.

    `on_progress` gets a label, and the steps that are done of how many.
    """

    def __init__(
        self,
        calls: SummaryCalls,
        selection: SelectedPassages,
        wishes: Wishes,
        on_progress: Callable[[str, int, int], object] = lambda label, done, total: None,
    ) -> None:
        self._calls, self._document = calls, calls.document
        self._selection, self._wishes, self._on_progress = selection, wishes, on_progress
        self._name = PurePath(calls.document.path).name
        self._shown: list[ShownPassage] = []
        self._parts: list[DocumentPart] = []
        # The replies on parts, and the errors of those that were left out, by the part's start.
        self._read: dict[int, str] = {}
        self.failures: dict[int, ModelError] = {}
        self._written: str | None = None
        is_general = not (wishes.has_focus or wishes.is_list)
        self._notes_key = key_of(calls.document.digest, "" if is_general else wishes.request)

    def plan(self) -> Size:
        """Cuts what has yet to be read into parts, and returns the size of the job. It blocks."""
        starts = [passage.start for passage in self._document.passages]
        self._shown = self._shown or [
            ShownPassage.of(bisect_right(starts, each.start), each)
            for each in self._selection.passages
        ]
        paid = self._paid_parts()
        taken = {each.number for part in paid for each in part.shown}
        runs = groupby(self._shown, lambda each: each.number in taken)
        room = self._room()
        left = [part for is_paid, run in runs if not is_paid for part in split(list(run), room)]
        self._parts = sorted([*paid, *left], key=lambda part: part.start)
        self._read = {part.start: self._calls.cached[self._part_key(part)] for part in paid}
        self.failures = {}
        return Size(len(self._parts), len(left), sum(part.tokens for part in left))

    async def run(self) -> None:
        """Does the model's work, after `plan`. Raises if that cannot be finished."""
        for _ in range(OVERFLOW_RETRIES):
            try:
                return await self._run()
            except ContextOverflowError as error:
                smaller = self._calls.context_tokens * 3 // 4
                self._calls.context_tokens = min(error.limit or smaller, smaller)
                await to_thread(self.plan)
        return await self._run()

    def result(self, why_unread: str = NO_REPLY) -> Summary:
        """Returns the summary, or else the notes. `why_unread` is for parts that were not reached.

        It blocks.
        """
        marked, remarks = self._marked_text()
        passages = {each.number: each.passage for each in self._shown}
        text, numbers = take_markers(marked, passages)
        cited = {at: [passages[n] for n in each if n in passages] for at, each in numbers.items()}
        unread = {
            passage: NO_REPLY if part.start in self.failures else why_unread
            for part in self._parts
            if part.start not in self._read
            for passage in part.passages
        }
        if cut := sum(reply.endswith(CUT_SHORT) for reply in self._read.values()):
            remarks.append(f"The model's notes on {counted(cut, 'part')} were cut short.")
        coverage = SummaryCoverage(self._document, self._selection, unread)
        return Summary(text, cited, coverage, remarks, (self._written or "").endswith(CUT_SHORT))

    async def _run(self) -> None:
        if len(self._parts) == 1 and not self._read:
            self._on_progress(f"Summarising {self._name}", 0, 0)
            [part] = self._parts
            self._written = await self._write(part.text, part.sources)
            self._read[part.start] = ""
            return
        await self._read_parts()
        lines = list(chain.from_iterable(await to_thread(self._notes)))
        if self._wishes.is_list:
            return
        while len(batches := await to_thread(notes.batches, lines, self._room())) > 1:
            lines = await self._merge(batches)
        if lines:
            self._on_progress(f"Writing the summary of {self._name}", 0, 0)
            # Notes that say something are worth more than a summary that says nothing.
            with suppress(*USELESS_REPLY):
                written = await self._write(notes.as_bullets(lines), self._sources_of(lines))
                self._written = await to_thread(self._filled, written, lines) or None

    def _filled(self, written: str, lines: list[str]) -> str:
        """A summary in the usual form, with the notes that the model stopped short of."""
        if self._wishes.has_form or not notes.is_bullet(written.rpartition("\n")[2]):
            return written
        added = notes.overlooked(written, lines, self._most_bullets())
        return f"{written}\n{notes.as_bullets(added)}".strip()

    async def _read_parts(self) -> None:
        async def read(part: DocumentPart) -> None:
            task = self._task(
                "summary-notes", self._most_notes(part.tokens // _TEXT_TOKENS_PER_NOTE)
            )
            try:
                reply = await self._calls.ask(
                    self._part_key(part),
                    part.text,
                    task,
                    part.sources,
                    may_copy=self._wishes.is_list,
                    is_usable=notes.is_usable,
                )
            except ModelError as error:
                if not await self._calls.may_skip(error):
                    raise
                self.failures[part.start] = error
                raise ItemError(str(error)) from error
            self._read[part.start] = reply

        left = [part for part in self._parts if part.start not in self._read]
        with suppress(ItemError):
            progress = self._progress(f"Reading the parts of {self._name}", len(self._parts))
            await self._calls.for_each(left, read, progress)
            if self._read or not self.failures:
                return
        raise list(self.failures.values())[-1]

    async def _merge(self, batches: list[list[str]]) -> list[str]:
        """Returns notes that fill at most a third as many batches, whatever the model does."""
        merged: dict[int, list[str]] = {}

        async def merge(index: int) -> None:
            batch, reply = batches[index], ""
            most = self._most_notes(len(batch) // 4)
            text, task = notes.as_bullets(batch), self._task("summary-merge", most)
            with suppress(*USELESS_REPLY):
                sources = self._sources_of(batch)
                reply = await self._calls.ask(
                    key_of(text, task), text, task, sources, may_copy=True
                )
            lines = await to_thread(notes.notes_in, reply.removesuffix(CUT_SHORT))
            lines += await to_thread(notes.overlooked, reply, batch, most)
            merged[index] = await to_thread(notes.thinned, lines or batch, self._room() // 3)

        progress = self._progress(f"Merging the notes on {self._name}", len(batches))
        await self._calls.for_each(range(len(batches)), merge, progress)
        groups = await to_thread(notes.distinct, [merged[index] for index in sorted(merged)])
        return list(chain.from_iterable(groups))

    async def _write(self, text: str, sources: dict[int, str]) -> str:
        """Returns the summary of a short document or of notes, or "" if the model has none."""
        wishes = self._wishes
        form = prompt("summary-form").format(most=self._most_bullets(), request=wishes.request)
        task = f"{wishes.instructions}\n{wishes.request if wishes.has_form else form}".strip()
        # Notes may well be good as they stand.
        may_copy = wishes.is_list or bool(self._read)
        key = WRITTEN + key_of(text, task)
        is_bullets = bool(self._read) and not wishes.has_form
        reply = await self._calls.ask(
            key, text, task, sources, may_copy=may_copy, is_bullets=is_bullets
        )
        if await to_thread(notes.says_nothing, reply):
            return ""
        return notes.first_bullets(reply, wishes.bullets)

    def _marked_text(self) -> tuple[str, list[str]]:
        """What there is to show, with its markers, and a remark if that is only notes."""
        if self._written is not None:
            return self._written.removesuffix(CUT_SHORT).strip(), []
        groups = self._notes()
        lines = list(chain.from_iterable(groups))
        if self._wishes.is_list or not lines:
            is_bulleted = any(map(notes.is_bullet, self._read.values()))
            return notes.as_bullets(lines) if is_bulleted else "\n".join(lines), []
        shown = notes.leading(groups, MOST_BULLETS)
        some = f"{len(shown)} of the {len(lines):,}" if len(shown) < len(lines) else "the"
        remark = f"This is not a finished summary, but {some} notes on the parts that were read."
        return notes.as_bullets(shown), [remark]

    def _progress(self, label: str, total: int) -> Callable[[int], object]:
        return lambda left: self._on_progress(label, total - left, total)

    def _most_notes(self, wanted: int) -> int:
        return max(min(wanted, self._calls.reply_tokens // _REPLY_TOKENS_PER_NOTE), 4)

    def _most_bullets(self) -> int:
        """A longer document, and a larger model, get a longer summary."""
        return min(8 + len(self._shown) // 25, 8 + self._calls.context_tokens // 4096, MOST_BULLETS)

    def _task(self, name: str, most: int) -> str:
        if self._wishes.is_list:
            return self._wishes.request
        focus = prompt("summary-focus").format(request=self._wishes.request)
        return f"{prompt(name).format(most=most)}\n{focus * self._wishes.has_focus}".strip()

    def _notes(self) -> list[list[str]]:
        replies = (self._read[start].removesuffix(CUT_SHORT) for start in sorted(self._read))
        return notes.distinct([notes.notes_in(reply) for reply in replies])

    def _sources_of(self, lines: Sequence[str]) -> dict[int, str]:
        """The passages that these notes cite, each with the words of its notes."""
        passages, texts = self._document.passages, dict[int, str]()
        for line in lines:
            numbers = {number for marker in MARKER.findall(line) for number in numbers_in(marker)}
            for number in sorted(n for n in numbers if 0 < n <= len(passages)):
                before = texts.get(number, passages[number - 1].text)
                texts[number] = f"{before}\n{MARKER.sub('', line)}"
        return texts

    def _paid_parts(self) -> list[DocumentPart]:
        """The parts that have been read before, whatever size a part had then."""
        firsts = {each.passage.start: index for index, each in enumerate(self._shown)}
        ends = {each.passage.end: index + 1 for index, each in enumerate(self._shown)}
        cached = self._calls.cached
        keys = (key.split(":") for key in list(cached) if key.startswith(f"{self._notes_key}:"))
        parts, done = [], 0
        for start, end in sorted((int(key[1]), int(key[2])) for key in keys):
            if start in firsts and end in ends and firsts[start] >= done:
                part = DocumentPart(self._shown[firsts[start] : ends[end]])
                if self._part_key(part) in cached:
                    parts.append(part)
                    done = ends[end]
        return parts

    def _part_key(self, part: DocumentPart) -> str:
        return f"{self._notes_key}:{part.start}:{part.end}:{key_of(part.text)}"

    def _room(self) -> int:
        """The tokens of text in one call. The rest is for the task, the reply and any reasoning."""
        context, wishes = self._calls.context_tokens, self._wishes
        task = estimate_tokens(prompt("summary") + wishes.instructions + wishes.request)
        free = context - self._calls.reply_tokens - task - FRAME_TOKENS - _WORDING_TOKENS
        if free < _LEAST_ROOM:
            raise StrongroomError(
                f"The model's context of {context:,} tokens has no room for a document beside "
                "this request. Shorten it, or use a model with a larger context."
            )
        return min(free, context // 2)
