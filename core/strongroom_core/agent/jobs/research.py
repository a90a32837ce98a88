"""Research: one turn makes a plan, and another carries it out and ends with the report."""

import textwrap
from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from strongroom_core.agent.events import Working
from strongroom_core.agent.guardrails import check_question
from strongroom_core.agent.research.calls import ResearchCalls
from strongroom_core.agent.research.catalogue import Catalogue
from strongroom_core.agent.research.disagreements import find_disagreements
from strongroom_core.agent.research.findings import Finding, with_second_opinion
from strongroom_core.agent.research.journal import ResearchJournal
from strongroom_core.agent.research.plan import PLAN_SUBJECT, Plan, document_names, plan_text
from strongroom_core.agent.research.planner import make_plan
from strongroom_core.agent.research.report import ReportSection, ResearchReport
from strongroom_core.agent.research.sizes import Sizes
from strongroom_core.agent.research.specialists import Specialists
from strongroom_core.agent.research.writer import write
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.agent.tools.toolbox import discover
from strongroom_core.base.concurrency.cancel import Cancelled
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.sequences import interleaved
from strongroom_core.base.text.wording import counted
from strongroom_core.models.llm.messages import Reply
from strongroom_core.records.conversations.transcript import TurnNotice, TurnResult
from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_core.work.workspace.answers import redacted_answer
from strongroom_core.work.workspace.exports.report import escape

# The name under which its steps are audited.
TOOL = "research"
IN_WINDOW = "Research begins with a plan, which you can change before anything is read."
_NOTE_NAME_CHARS = 80


async def run(state: RunState, services: Services) -> TurnResult:
    settings = await to_thread(lambda: services.config.current)
    if settings.tools.is_disabled("search_documents"):
        raise RefusedError("Research needs search_documents, which is turned off (tools.disabled).")
    if state.turn.question.plan:
        return await _carry_out(state, services)
    plan, surface = await make_plan(state, services), state.context.surface
    budget = await to_thread(ResearchJournal(services).budget, plan, surface)
    await _record_plan(state, plan, f"Made a plan of {counted(len(plan.parts), 'part')}")
    answer = IN_WINDOW if surface == "window" else "\n".join(_plan_lines(plan, budget))
    return TurnResult("answered", answer, claims=())


async def _carry_out(state: RunState, services: Services) -> TurnResult:
    journal = ResearchJournal(services)
    plan = await to_thread(journal.get, state.turn.question.plan)
    if plan.session != state.turn.session:
        raise StrongroomError(f"Research {plan.id} belongs to conversation {plan.session}.")
    # The user may have written the parts, and each goes to the model as a question.
    for part in plan.parts:
        check_question(state.stream.rules, part.question)
    await to_thread(journal.begin, plan)
    await _record_plan(
        state, plan, f"{'Started' if plan.state == 'planned' else 'Resumed'} the plan"
    )
    report = await _research(state, services, plan)
    readings = [each for section in report.sections for each in section.readings]
    if readings and all(each.problem for each in readings):
        await to_thread(journal.forget_failures, plan)
        raise StrongroomError(f"No document could be read. {readings[0].problem}")
    if wrong := list(_contradicted(report)):
        label = f"Left out {counted(len(wrong), 'contradicted finding')}"
        await state.record_step(TOOL, label, ToolOutput(*wrong))
    text = await to_thread(report.markdown)
    state.stream.check(Reply(text.text))
    ending = TurnResult("answered", text.text, claims=tuple(text.claims), declined=not text.claims)
    if text.claims:
        await _propose_note(state, services, plan, ending)
    await to_thread(journal.finish, plan)
    return ending


async def _research(state: RunState, services: Services, plan: Plan) -> ResearchReport:
    catalogue = await to_thread(lambda: Catalogue(services.search(), state.context.scope))
    calls, sources = ResearchCalls(state, services), state.turn.passages
    readings = await Specialists(state, services, plan, catalogue, calls).read()
    sections = [ReportSection(part, [r for r in readings if r.part == part]) for part in plan.parts]
    writes_sections = Sizes(state.context_tokens).is_large and len(sections) > 1
    for done, section in enumerate(sections):
        state.emit(Working("Writing the report", done, len(sections) + 1))
        question = section.part.question
        found = [finding for each in section.readings for finding in each.findings]
        settled = iter(await with_second_opinion(state, services, plan, found, question))
        for each in section.readings:
            each.findings = [next(settled) for _ in each.findings]
        if writes_sections and len(section.findings) > 1:
            section.opening = await write(state, services, plan, calls, question, section.standing)
    state.emit(Working("Writing the report", len(sections), len(sections) + 1))
    standing = interleaved(section.standing for section in sections)
    summary = await write(state, services, plan, calls, plan.question, standing)

    def assemble() -> ResearchReport:
        conflicts = find_disagreements(standing, sources, catalogue, services.verifier())
        coverage = ResearchJournal(services).coverage(plan)
        unmentioned = catalogue.unmentioned(plan.question)
        return ResearchReport(sections, summary, conflicts, unmentioned, coverage, sources)

    return await to_thread(assemble)


async def _record_plan(state: RunState, plan: Plan, label: str) -> None:
    state.stream.check(Reply("\n".join(f"{part.question} {part.keywords}" for part in plan.parts)))
    await state.record_step(
        TOOL, label, ToolOutput(plan_text(plan), subject=PLAN_SUBJECT + plan.id)
    )


def _plan_lines(plan: Plan, budget: str) -> Iterator[str]:
    names = document_names(plan.paths)
    yield "This is the plan. Nothing has been read yet.\n"
    for number, part in enumerate(plan.parts, 1):
        documents = ", ".join(escape(names[path]) for path in part.paths) or "no document fits"
        yield f"{number}. {escape(part.question)} ({documents})"
    yield f"\n{budget}\n\nTo carry it out: `strongroom research --resume {plan.id}`"


def _contradicted(report: ResearchReport) -> Iterator[str]:
    found: list[Finding] = [
        f for s in report.sections for each in s.findings.values() for f in each
    ]
    for finding in (each for each in found if each.claim.verdict == "contradicted"):
        yield f"Contradicted: “{finding.cited}” {finding.claim.reason}"


async def _propose_note(
    state: RunState, services: Services, plan: Plan, ending: TurnResult
) -> None:
    """Proposes the report as a new note, if that is allowed. The report stands either way."""
    context = state.context.for_call({})

    def propose() -> ToolOutput | None:
        if "save_note" not in state.toolbox.allowed(discover("analyst"), context.surface):
            return None
        title = textwrap.shorten(_titled(plan.question), _NOTE_NAME_CHARS, placeholder="…")
        names = (title if number == 1 else f"{title} ({number})" for number in count(1))
        name = next(each for each in names if context.view.note(each) is None)
        text, cited, claims = redacted_answer(replace(state.turn, ending=ending), services.redactor)
        note = SaveNote(name=name, text=text, citations=cited, claims=tuple(claims))
        return context.propose(note.until(state.stop))

    try:
        if proposed := await to_thread(propose):
            await state.record_step("save_note", "Proposed the report as a note", proposed)
    except Cancelled:
        raise
    except StrongroomError as error:
        await state.record(TurnNotice(f"The report could not be proposed as a note. {error}"))


def _titled(question: str) -> str:
    first, _, rest = question.partition(" ")
    return f"Research: {rest if first.rstrip(':').casefold() == 'research' else question}"
