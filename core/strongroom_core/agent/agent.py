"""Begins and ends a turn: one at a time in a conversation, and always with a stored ending."""

import asyncio
import json
from asyncio import to_thread
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from strongroom_core.agent.budget import Budget
from strongroom_core.agent.checking import Answer, AnswerChecker
from strongroom_core.agent.events import EmitTurnEvent, Started
from strongroom_core.agent.guardrails import StreamBuffer, check_question
from strongroom_core.agent.jobs import answer, compare, flow, research, summarise, table, tag
from strongroom_core.agent.jobs.choosing import ask_which_job
from strongroom_core.agent.jobs.documents import UnclearRequestError
from strongroom_core.agent.jobs.forms import written_by_code
from strongroom_core.agent.jobs.note import propose_note
from strongroom_core.agent.loop import converse, run
from strongroom_core.agent.picking import is_open, pick_job
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.spec import builtin_agent
from strongroom_core.agent.tools.result import PassageRegistry
from strongroom_core.agent.tools.tool import Toolset
from strongroom_core.agent.tools.toolbox import Toolbox
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.events import Surface
from strongroom_core.base.storage.locks import Locks
from strongroom_core.models.llm.client import ModelClient
from strongroom_core.models.llm.messages import Reply, Request
from strongroom_core.records.audit import Audit
from strongroom_core.records.conversations.sessions import Sessions
from strongroom_core.records.conversations.transcript import (
    JobName,
    PickedJob,
    Question,
    Trace,
    TranscriptEntry,
    TurnResult,
)
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.records.logs import write_trace
from strongroom_core.records.redaction.redactor import Redactor

BUSY = "This conversation is already answering a question. Wait for it, or start a new one."
# However large the model's context, so that memory and cost stay level in a long conversation.
REMEMBERED_TURNS = 50
_JOBS = {
    "answer": answer.run,
    "research": research.run,
    "summarise": summarise.run,
    "compare": compare.run,
    "table": table.run,
    "tag": tag.run,
    "flow": flow.run,
}
_LONG_JOBS = ("summarise", "research")


@dataclass(frozen=True)
class Agent:
    _config: Config
    _sessions: Sessions
    _locks: Locks
    _audit: Audit
    _redactor: Redactor
    _logs: Path
    _model: ModelClient
    _toolbox: Toolbox
    _checker: AnswerChecker
    _services: Services

    async def ask(
        self,
        question: str,
        session: str | None = None,
        *,
        surface: Surface = "window",
        emit: EmitTurnEvent = lambda event: None,
        stop: CancelToken | None = None,
        toolset: Toolset = "analyst",
        attachment: str = "",
        job: JobName | None = None,
        plan: str = "",
        replaces: bool = False,
    ) -> Turn:
        """Answers a question in a conversation, or in a new one, and returns the stored turn.

        Raises if the question is refused or the conversation is busy, having stored nothing. Any
        later failure is the turn's ending. Cancelling `stop` keeps what has arrived, and the
        verdicts that were reached. Only a whole answer is checked, unless its job has done that.
        With no `job`, it is picked from the question. It `replaces` the last turn if asked to.
        """
        with ExitStack() as lock:
            picked = job or (pick_job(question) if toolset == "analyst" else "answer")
            asked = Question(question.strip(), attachment, picked, job is not None, plan, replaces)
            stop = stop or CancelToken()
            carry = self._carry if toolset == "analyst" else converse
            state = await to_thread(self._begin, lock, asked, session, surface, toolset, emit, stop)
            emit(Started(state.turn.session))
            try:
                if job is None and toolset == "analyst" and is_open(asked.text):
                    await self._let_model_pick(state)
                ending = await run(state, carry, needs_model=state.turn.question.job != "compare")
            except asyncio.CancelledError:
                ending = state.stream.interrupted("cancelled")
                raise
            except BaseException:
                ending = state.stream.interrupted("failed", "An unexpected error.")
                raise
            finally:
                written = await to_thread(self._end, state, ending)
            if written and ending.stop == "answered" and ending.claims is None:
                await self._checker.check(state, written)
            return state.turn

    async def _let_model_pick(self, state: RunState) -> None:
        if (job := await ask_which_job(state)) == "answer":
            return
        await state.record(PickedJob(job))
        if job in _LONG_JOBS:
            limits, spent = await to_thread(lambda: self._config.current.long_jobs), state.budget
            state.spec, state.budget = replace(state.spec, limits=limits), Budget(limits)
            state.budget.spend(rounds=spent.rounds, tokens=spent.tokens)

    async def _carry(self, state: RunState) -> TurnResult:
        try:
            ending = await _JOBS[state.turn.question.job](state, self._services)
        except UnclearRequestError as error:
            return written_by_code(state, str(error))
        if state.turn.question.job in ("answer", "summarise", "compare"):
            await propose_note(state, ending)
        return ending

    def _begin(
        self,
        lock: ExitStack,
        question: Question,
        session: str | None,
        surface: Surface,
        toolset: Toolset,
        emit: EmitTurnEvent,
        stop: CancelToken,
    ) -> RunState:
        """Checks and stores the question, with the conversation's lock left on `lock`."""
        settings = self._config.current
        if not question.text:
            raise StrongroomError("Type a question first.")
        try:
            check_question(settings.guardrails, question.text)
        except RefusedError as refusal:
            detail = {"why": str(refusal)}
            self._audit.record("decision", "question refused", detail, surface=surface)
            raise
        spec = builtin_agent(
            toolset, settings.long_jobs if question.job in _LONG_JOBS else settings.agent
        )
        session = session or self._sessions.create()
        lock.enter_context(self._locks.hold(f"turn {session}", BUSY))
        scope = self._sessions.get(session).scope
        earlier = self._sessions.turns(session, latest=REMEMBERED_TURNS)
        turn = Turn(session, question, earlier[-1].passages if earlier else {})
        self._sessions.append(session, question)
        return RunState(
            spec,
            turn,
            earlier[:-1] if question.replaces else earlier,
            self._model,
            self._toolbox,
            self._toolbox.context(surface, session, scope, question.attachment),
            PassageRegistry(turn.passages),
            Budget(spec.limits),
            StreamBuffer(settings.guardrails, emit),
            stop,
            emit,
            save=partial(self._save, turn),
            trace=partial(self._trace, turn),
        )

    def _end(self, state: RunState, ending: TurnResult) -> Answer | None:
        """Stores the ending, with its citation markers checked. Returns the model's answer."""
        ending = replace(ending, rounds=state.budget.rounds, tokens=state.budget.tokens)
        written = None
        if ending.stop != "no_model":
            is_by_code = ending.claims is not None and not state.budget.tokens
            model = state.model_name or self._model.model_name(state.context.surface)
            model = "" if is_by_code and not state.model_name else model
            written = Answer.read(replace(ending, model=model), state.turn)
        for notice in state.stream.notices:
            self._save(state.turn, notice)
        self._save(state.turn, written.turn.ending if written else ending)
        return written

    def _save(self, turn: Turn, entry: TranscriptEntry) -> None:
        self._sessions.append(turn.session, entry, turn.passages)
        turn.add(entry)

    def _trace(self, turn: Turn, request: Request, outcome: Reply | str) -> None:
        """Keeps a request with its reply or error, wherever the tracing settings say."""
        tracing = self._config.current.tracing
        if not (tracing.log or tracing.conversation):
            return
        result = {"error": outcome} if isinstance(outcome, str) else {"reply": asdict(outcome)}
        trace = Trace(json.loads(json.dumps({"request": asdict(request), **result})))
        if tracing.log:
            write_trace(self._logs, turn.session, trace.redacted(self._redactor).exchange)
        if tracing.conversation:
            self._save(turn, trace)
