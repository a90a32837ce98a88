"""Summarises each document that a request names, and says how much of each was read."""

import asyncio
from asyncio import to_thread
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.agent.budget import BudgetError, Limits
from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.answer import run as as_question
from strongroom_core.agent.jobs.documents import documents_meant
from strongroom_core.agent.reviewing import give_notice, review_in_turn
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.base.concurrency.cancel import Cancelled
from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.messages import Reply, Request
from strongroom_core.models.llm.tokens import min_tokens
from strongroom_core.records.conversations.transcript import StopReason, TurnNotice, TurnResult
from strongroom_core.work.extraction.extractor import passages_about
from strongroom_core.work.extraction.summaries import SummaryChecker
from strongroom_core.work.summaries.calls import CUT_SHORT, USELESS_REPLY, SummaryCalls
from strongroom_core.work.summaries.citations import markers, put_markers
from strongroom_core.work.summaries.journal import SummaryJournal
from strongroom_core.work.summaries.selection import select, without_pages
from strongroom_core.work.summaries.spreadsheets import SpreadsheetDescription, describe_spreadsheet
from strongroom_core.work.summaries.summariser import NO_REPLY, Size, Summariser, Summary
from strongroom_core.work.summaries.wishes import Wishes
from strongroom_core.work.workspace.exports.report import closed, escape
from strongroom_core.work.workspace.verdicts import shifted

MOST_DOCUMENTS = 25
# From this many parts on, a job says its size before it begins.
BIG_JOB_PARTS = 4
TOOL = "read_document"
TURNED_OFF = f"{TOOL} is turned off (tools.disabled), so no document is read as a whole."
NOTHING = "The model found nothing in it that bears on the request."
CARRY_ON = "Ask again to carry on: no finished part is paid for twice."
CARRY_ON_HERE = "Ask again in this conversation, before you close Strongroom, to carry on."
OVER_LIMIT = "That may be more than one turn is allowed (long_jobs). If so, ask again to carry on."
# Prompts, notes and merging come on top of the text.
_SPENT_PER_TOKEN_READ = 1.25
_WHY_UNREAD: dict[StopReason, str] = {
    "answered": NO_REPLY,
    "cancelled": "stopped",
    "limit": "a limit was reached",
    "failed": "the job failed",
}
# A timer can fire this much before its time.
_CLOCK_SECONDS = 0.05


class _Ending(NamedTuple):
    stop: StopReason = "answered"
    error: str = ""


@dataclass
class _Task:
    """One document's share of the request. It has a summariser, a description or a `refusal`."""

    document: StoredDocument
    journal: SummaryJournal
    summariser: Summariser | None = None
    size: Size = field(default=Size(0, 0, 0))
    description: SpreadsheetDescription | None = None
    refusal: str = ""

    @property
    def name(self) -> str:
        return PurePath(self.document.path).name


@dataclass
class _Answer:
    text: str = ""
    claims: list[Claim] = field(default_factory=list)

    def add(self, block: str, claims: tuple[Claim, ...] = ()) -> None:
        self.text += "\n\n" * bool(self.text)
        self.claims += shifted(claims, len(self.text))
        self.text += block


async def run(state: RunState, services: Services) -> TurnResult:
    if await to_thread(lambda: services.config.current.tools.is_disabled(TOOL)):
        await state.record(TurnNotice(TURNED_OFF))
        return await as_question(state, services)
    documents = await documents_meant(state, least=1, most=MOST_DOCUMENTS)
    if not documents:
        return await as_question(state, services)
    tasks = [await to_thread(_task, state, services, each, documents) for each in documents]
    if all(task.refusal for task in tasks):
        raise StrongroomError(" ".join(task.refusal for task in tasks))
    ending = await _outcome(state, _summarise(state, tasks))
    # Stop ends the checks early by its token, and must not lose the text.
    composing = asyncio.ensure_future(_compose(state, services, tasks, ending))
    checking = await _outcome(state, asyncio.shield(composing))
    answer = await composing
    if ending == checking == _Ending():
        checking = await _outcome(state, _ask_second_opinion(state, services, answer))
    if checking != _Ending():
        await state.record(TurnNotice(f"Checking was not finished. {checking.error}".strip()))
    return TurnResult(ending.stop, answer.text, error=ending.error, claims=tuple(answer.claims))


def _task(
    state: RunState, services: Services, document: StoredDocument, named: list[StoredDocument]
) -> _Task:
    request, model = state.turn.question.text, state.model.model_name(state.context.surface)
    is_shared = services.config.current.sessions.history
    journal = SummaryJournal(services.db, state.turn.session, document.digest, model, is_shared)
    task = _Task(document, journal)
    # Answers go on once the allowance is spent, which hundreds of calls must not.
    is_long = min_tokens(document.text) > state.context_tokens
    try:
        task.description = describe_spreadsheet(document)
        if not task.description:
            calls = SummaryCalls(
                services.model.through(state.ask),
                services.redactor,
                Request(
                    (), surface=state.context.surface, purpose="action" if is_long else "answer"
                ),
                state.context_tokens,
                document,
                task.journal.replies(),
                task.journal.keep,
                skips_errors=True,
            )
            instructions = services.config.current.agent.instructions
            wishes = Wishes.of_request(without_pages(request), named, instructions)
            summariser = Summariser(
                calls, select(document, request), wishes, lambda *now: state.emit(Working(*now))
            )
            task.size, task.summariser = summariser.plan(), summariser
    except StrongroomError as error:
        task.refusal = str(error)
    return task


async def _summarise(state: RunState, tasks: list[_Task]) -> None:
    if notice := _size_notice(tasks, state.spec.limits):
        await state.record(TurnNotice(notice))
    for task in tasks:
        if task.summariser:
            try:
                await task.summariser.run()
            except USELESS_REPLY as error:
                if len(tasks) == 1:
                    raise
                await state.record(TurnNotice(f"{task.name}: {error}"))


def _size_notice(tasks: list[_Task], limits: Limits) -> str:
    parts, left, tokens = map(sum, zip(*(task.size for task in tasks), strict=True))
    if left < BIG_JOB_PARTS and left == parts:
        return ""
    if not left:
        return "The notes from an earlier reading are used again."
    earlier = f" The notes on {counted(parts - left, 'other part')} are used again." * (
        left < parts
    )
    size = f"about {max(round(tokens, -2), 100):,} tokens in {counted(left, 'part')}"
    is_over = left >= limits.max_rounds or tokens * _SPENT_PER_TOKEN_READ > limits.max_tokens
    return f"The job's size: {size}.{earlier} {OVER_LIMIT * is_over}".strip()


async def _outcome(state: RunState, work: Awaitable[object]) -> _Ending:
    """Awaits the work. Stop, a limit and a known failure end it, and leave the turn to go on."""
    try:
        try:
            await work
        except asyncio.CancelledError:
            # The loop's deadline shows only as a cancellation. Entering it again names the cause.
            state.stop.check()
            async with state.budget.deadline(state.stop):
                await asyncio.sleep(_CLOCK_SECONDS)
            raise
    except Cancelled:
        return _Ending("cancelled")
    except BudgetError as error:
        return _Ending("limit", str(error))
    except StrongroomError as error:
        return _Ending("failed", str(error))
    return _Ending()


async def _compose(
    state: RunState, services: Services, tasks: list[_Task], ending: _Ending
) -> _Answer:
    answer, is_whole = _Answer(), ending == _Ending()
    state.emit(Working("Checking the summary"))
    for task in tasks:
        if len(tasks) > 1:
            answer.add(f"### {escape(task.name)}")
        if task.description:
            await _add_description(state, answer, task.name, task.description)
        elif task.summariser:
            summary = await to_thread(task.summariser.result, _WHY_UNREAD[ending.stop])
            advice = CARRY_ON if task.journal.is_shared else CARRY_ON_HERE
            await _add_summary(state, services, answer, summary, ending, advice)
            for error in dict.fromkeys(map(str, task.summariser.failures.values())):
                await state.record(TurnNotice(f"A part of {task.name} failed. {error}"))
        else:
            answer.add(_remark(task.refusal))
    await to_thread(state.stream.check, Reply(answer.text))
    for task in tasks if is_whole else ():
        await to_thread(task.journal.forget_written)
    return answer


async def _add_summary(
    state: RunState,
    services: Services,
    answer: _Answer,
    summary: Summary,
    ending: _Ending,
    advice: str,
) -> None:
    coverage = summary.coverage

    def check() -> tuple[list[Claim], tuple[Passage, ...]]:
        find = partial(passages_about, services.search())
        read = replace(coverage.document, passages=coverage.read)
        checker = SummaryChecker(services.verifier(), services.redactor, find)
        return checker.claims(summary.text, read, state.stop, summary.cited)

    claims, sources = await to_thread(check)
    label = f"Read {'part of ' * bool(coverage.unread)}{PurePath(coverage.document.path).name}"
    numbers = await _record(state, label, str(coverage), sources) if coverage.read else []
    if summary.remarks:
        answer.add(_remark(" ".join(summary.remarks)))
    if summary.text:
        text, claims = _with_markers(summary.text, claims, numbers)
        answer.add(closed(text), tuple(claims))
    elif coverage.read and ending == _Ending():
        answer.add(_remark(NOTHING))
    is_unfinished = coverage.read and (coverage.unread or summary.remarks)
    closing = [CUT_SHORT * summary.is_cut, str(coverage), advice if is_unfinished else ""]
    answer.add(_remark(" ".join(closing)))


async def _add_description(
    state: RunState, answer: _Answer, name: str, description: SpreadsheetDescription
) -> None:
    sources = tuple(table.source for table in description.tables)
    numbers = await _record(state, f"Read {name}", description.coverage, sources)
    for table, number in zip(description.tables, numbers, strict=True):
        answer.add(f"{escape(table.title)}{markers([number])}:")
        answer.add("\n".join(f"- {escape(line)}" for line in table.lines))
    answer.add(_remark(description.coverage))


async def _record(
    state: RunState, label: str, coverage: str, sources: tuple[Passage, ...]
) -> list[int]:
    """Stores the step with only these passages, and returns their numbers in the conversation."""
    step = await state.record_step(TOOL, label, ToolOutput(coverage, *sources))
    return [each.number for each in step.passages]


def _with_markers(text: str, claims: list[Claim], numbers: list[int]) -> tuple[str, list[Claim]]:
    """Writes each claim's citations into the text. Its evidence counts `numbers` from 1."""
    cited = [(claim, [numbers[n - 1] for n in claim.numbers]) for claim in claims]
    moved, added = [], 0
    for claim, own in cited:
        start, added = claim.start + added, added + len(markers(own))
        evidence = tuple(
            Evidence(numbers[e.number - 1], e.quote) for e in claim.evidence if e.quote
        )
        moved.append(replace(claim, start=start, end=claim.end + added, evidence=evidence))
    return put_markers(text, cited), moved


def _remark(text: str) -> str:
    """Strongroom's own words, set apart from the model's."""
    return f"*{escape(text)}*"


async def _ask_second_opinion(state: RunState, services: Services, answer: _Answer) -> None:
    answer.claims, notice = await review_in_turn(
        state, services.second_opinion, answer.text, answer.claims, state.turn.sources
    )
    await give_notice(state, notice)
