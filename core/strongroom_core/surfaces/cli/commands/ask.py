"""`ask`: one turn of the agent."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output

if TYPE_CHECKING:
    from strongroom_core.agent.events import TurnEvent
    from strongroom_core.records.conversations.turns import Turn


def register(commands: Commands) -> None:
    parser = commands.add("ask", ask, "ask a question and get an answer with citations")
    parser.add_argument("question", nargs="+", help="the question, or - to read standard input")
    parser.add_argument("--session", metavar="ID", help="continue this conversation")
    parser.add_argument("--source", action="append", default=[], help="use only this source")
    parser.add_argument("--tag", action="append", default=[], help="use only documents so tagged")
    parser.add_argument(
        "--job",
        choices=("auto", "answer", "summarise", "compare", "table", "tag", "flow"),
        default="auto",
        help="what kind of request it is; picked from its words unless given",
    )


def ask(runtime: Runtime, options: Namespace, output: Output) -> int:
    import asyncio

    from strongroom_core.agent.report import turn_json

    question = sys.stdin.read() if options.question == ["-"] else " ".join(options.question)
    printer = _Printer(output)
    try:
        session = _session(runtime, options)
        job = None if options.job == "auto" else options.job
        turn = asyncio.run(
            runtime.agent.ask(question, session, surface="cli", emit=printer.show, job=job)
        )
    except StrongroomError as error:
        output.result(refusal_json(error, options.session), "")
        output.message(str(error))
        return 1
    printer.finish(turn)
    output.result(turn_json(turn), _findings(turn))
    if turn.ending.error:
        output.message(turn.ending.error)
    return int(turn.ending.stop == "failed")


def refusal_json(error: StrongroomError, session: str | None = None) -> dict[str, Any]:
    """The JSON for a turn that could not begin, with the fields that scripts read of any turn."""
    ending = {"session": session, "answer": "", "stop": "failed", "model": None}
    empty: dict[str, Any] = {name: [] for name in ("citations", "claims", "proposals")}
    return ending | {"error": str(error), "declined": False} | empty


def _session(runtime: Runtime, options: Namespace) -> str | None:
    session: str | None = options.session
    if options.source or options.tag:
        session = session or runtime.sessions.create()
        runtime.sessions.set_scope(session, Scope(tuple(options.source), tuple(options.tag)))
    return session


class _Printer:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._shown = ""
        self._is_answered = False
        self._progress: TurnEvent | None = None

    def show(self, event: TurnEvent) -> None:
        from strongroom_core.agent.events import Answered, Working
        from strongroom_core.models.llm.messages import Restarted, TextDelta
        from strongroom_core.records.conversations.transcript import ToolResult, TurnNotice

        match event:
            case TextDelta(text):
                self._shown += text
                self._output.stream(text)
            case Restarted() if self._shown:
                self._shown = ""
                self._output.stream("\n")
            case ToolResult(label=text) | TurnNotice(text):
                self._output.message(f"· {text}")
            case Working(label, done, total) if total > 1 and event != self._progress:
                self._progress = event
                self._output.message(f"· {label} ({done:,} of {total:,} done)")
            case Answered(turn):
                self._end_answer(turn)
                self._is_answered = True

    def finish(self, turn: Turn) -> None:
        from strongroom_core.agent.report import correction_notice

        if not self._is_answered:
            self._end_answer(turn)
        elif notice := correction_notice(turn.ending):
            self._output.stream(f"\n{notice}\n\n{turn.ending.answer}\n")

    def _end_answer(self, turn: Turn) -> None:
        self._output.stream("\n" if self._shown.strip() else f"{turn.ending.answer}\n")


def _findings(turn: Turn) -> str:
    from strongroom_core.agent.report import ENDINGS, once_each, verdict_list

    ending = turn.ending
    lines = [f"\n{ENDINGS[ending.stop]}"] if ending.stop in ENDINGS else []
    lines += [f"\n{verdict_list(turn)}"] if turn.claims else []
    cited = {citation.number: citation for citation in once_each(ending)}
    lines += [f"\n[{c.number}] is unverified. {c.problem}" for c in cited.values() if not c.valid]
    lines += ["\nSources"] if turn.sources else []
    for number, passage in turn.sources.items():
        use = "" if number in cited else " (not cited)"
        if number in cited and cited[number].matched:
            use = " (matched by Strongroom)"
        lines.append(f"[{number}] {passage.label}{use}\n    {passage.path}".rstrip())
    lines += [f"\nTo apply its proposal: strongroom proposals approve {p}" for p in turn.proposals]
    return "\n".join([*lines, f"\nConversation {turn.session}"])
