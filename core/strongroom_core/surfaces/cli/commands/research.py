"""`research`: plans a question across many documents, carries the plan out, or resumes it."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns
from strongroom_core.surfaces.cli.commands.ask import refusal_json

if TYPE_CHECKING:
    from strongroom_core.agent.events import TurnEvent
    from strongroom_core.agent.research.plan import Part, Plan
    from strongroom_core.records.conversations.turns import Turn

_MAX_PLAN_BYTES = 2_000_000
_NO_COVERAGE = {"searched": 0, "read": 0, "unread": 0, "unreadable": 0}


def register(commands: Commands) -> None:
    parser = commands.add("research", research, "research a question across many documents")
    parser.add_argument("question", nargs="*", help="the question, or - to read standard input")
    parser.add_argument("--source", action="append", default=[], help="use only this source")
    parser.add_argument("--tag", action="append", default=[], help="use only documents so tagged")
    parser.add_argument("--resume", metavar="ID", help="start a plan, or go on where it stopped")
    parser.add_argument("--plan-only", action="store_true", help="print the plan, and read nothing")
    parser.add_argument("--plan", metavar="FILE", type=Path, help="use this plan's parts")
    parser.add_argument("--list", action="store_true", help="list the research that is unfinished")


def research(runtime: Runtime, options: Namespace, output: Output) -> int:
    import asyncio

    if options.list:
        plans = runtime.research.unfinished()
        rows = [(plan.id, plan.state, " ".join(plan.question.split())) for plan in plans]
        output.result(list(map(_plan_json, plans)), columns(rows) or "No research is unfinished.")
        return 0
    try:
        return asyncio.run(_research(runtime, options, output))
    except StrongroomError as error:
        output.result(refusal_json(error) | {"research": None, "coverage": _NO_COVERAGE}, "")
        output.message(str(error))
        return 1


async def _research(runtime: Runtime, options: Namespace, output: Output) -> int:
    from strongroom_core.agent.research.plan import Plan, plan_text

    plan = await _plan(runtime, options, output)
    if not isinstance(plan, Plan):
        return _finish(runtime, plan, None, output)
    budget = runtime.research.budget(plan, "cli")
    resume = f"strongroom research --resume {plan.id}"
    output.message(f"Research {plan.id}. {budget}")

    def advise(lead: str) -> None:
        if runtime.config.current.sessions.history:
            output.message(f"{lead}: {resume}")

    if not runtime.config.current.sessions.history:
        output.message("It cannot be resumed once this command ends (sessions.history).")
    if options.plan_only:
        output.result(_plan_json(plan) | {"budget": budget}, plan_text(plan))
        advise("To carry it out")
        return 0
    advise("If it is stopped, go on with")
    turn = await _ask(runtime, plan.question, plan.session, output, plan.id)
    if status := _finish(runtime, turn, plan, output):
        advise("What is done is kept. To go on")
    return status


async def _plan(runtime: Runtime, options: Namespace, output: Output) -> Plan | Turn:
    """Returns the plan that the options ask for, or the turn that failed to make one."""
    from strongroom_core.agent.guardrails import check_question
    from strongroom_core.agent.research.plan import PLAN_SUBJECT

    journal, parts = runtime.research, _parts(options.plan) if options.plan else []
    if options.resume:
        plan = journal.get(options.resume)
        scope = runtime.sessions.get(plan.session).scope
        asked = " ".join(options.question).strip()
        is_other = (options.source or options.tag) and _scope(options) != scope
        if is_other or (asked and runtime.redactor.text(asked) != plan.question):
            raise StrongroomError(f"Research {plan.id} has another question or other documents.")
        return journal.revise(plan.id, parts) if parts else plan
    question = sys.stdin.read() if options.question == ["-"] else " ".join(options.question)
    if not (question := question.strip()):
        raise StrongroomError("Give a question, or --resume with the id of earlier research.")
    session = runtime.sessions.create(_scope(options))
    if parts:
        check_question(runtime.config.current.guardrails, question)
        return journal.create(session, question, parts, await runtime.model.context_tokens("cli"))
    turn = await _ask(runtime, question, session, output)
    made = [step.subject for step in turn.steps if step.subject.startswith(PLAN_SUBJECT)]
    return journal.get(made[0].removeprefix(PLAN_SUBJECT)) if made else turn


def _scope(options: Namespace) -> Scope:
    return Scope(tuple(options.source), tuple(options.tag))


def _parts(file: Path) -> list[Part]:
    from strongroom_core.agent.research.plan import read_parts
    from strongroom_core.library.readers.decoding import decode

    try:
        with file.open("rb") as opened:
            data = opened.read(_MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise StrongroomError(f"Cannot read the plan {file}: {error.strerror}.") from error
    if len(data) > _MAX_PLAN_BYTES:
        raise StrongroomError(f"A plan can have at most {_MAX_PLAN_BYTES:,} bytes.")
    return read_parts(decode(data).removeprefix("\ufeff"))


async def _ask(runtime: Runtime, text: str, session: str, output: Output, plan: str = "") -> Turn:
    from strongroom_core.agent.events import Working
    from strongroom_core.records.conversations.transcript import ToolResult, TurnNotice

    def show(event: TurnEvent) -> None:
        match event:
            case ToolResult(label=words) | TurnNotice(words):
                output.message(f"· {words}")
            case Working(label, done, total) if label.startswith(("Reading", "Writing")):
                output.message(f"· {label} ({done:,} of {total:,} done)")

    return await runtime.agent.ask(
        text, session, surface="cli", emit=show, job="research", plan=plan
    )


def _finish(runtime: Runtime, turn: Turn, plan: Plan | None, output: Output) -> int:
    from strongroom_core.agent.report import turn_json

    coverage = runtime.research.coverage(plan).as_json() if plan else _NO_COVERAGE
    added = {"research": plan and plan.id, "coverage": coverage}
    output.result(turn_json(turn) | added, _report(turn))
    if turn.ending.error:
        output.message(turn.ending.error)
    return int(turn.ending.stop != "answered")


def _report(turn: Turn) -> str:
    """The report with each verdict in words, and only the sources that it cites."""
    from strongroom_core.agent.report import annotated
    from strongroom_core.base.documents.claims import tally
    from strongroom_core.work.workspace.verdicts import doubts, used_sources

    answer, claims = turn.ending.answer, turn.claims
    lines = [annotated(turn.ending)]
    lines += [f"\nClaims: {tally(claims)}", *doubts(answer, claims)] if claims else []
    if sources := used_sources(answer, claims, turn.sources):
        lines += ["\nSources", *(f"[{n}] {p.label}\n    {p.path}" for n, p in sources.items())]
    lines += [f"\nTo keep it as a note: strongroom proposals approve {p}" for p in turn.proposals]
    return "\n".join([*lines, f"\nConversation {turn.session}"]).strip()


def _plan_json(plan: Plan) -> dict[str, Any]:
    parts = [
        {"question": part.question, "search": part.keywords, "documents": list(part.paths)}
        for part in plan.parts
    ]
    about = {"research": plan.id, "session": plan.session, "state": plan.state}
    return about | {"question": plan.question, "parts": parts}
