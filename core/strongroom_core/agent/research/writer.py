"""The writer, who is given the findings that stand and never the documents."""

from asyncio import to_thread
from collections.abc import Sequence

from strongroom_core.agent.research import replies
from strongroom_core.agent.research.calls import ResearchCalls
from strongroom_core.agent.research.findings import Finding, checked, with_second_opinion
from strongroom_core.agent.research.journal import Outcome, ResearchJournal, call_key
from strongroom_core.agent.research.plan import Plan
from strongroom_core.agent.research.sizes import Sizes, reply_tokens
from strongroom_core.agent.reviewing import give_notice
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.base.text.fences import fenced_passage, one_line
from strongroom_core.library.paths import file_name
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.work.jobs.runner import ItemError


async def write(
    state: RunState,
    services: Services,
    plan: Plan,
    calls: ResearchCalls,
    question: str,
    findings: Sequence[Finding],
) -> list[Finding]:
    """Answers a question from the first findings that fit. Returns its sentences, all checked."""
    sizes, sources = Sizes(state.context_tokens), state.turn.passages
    blocks, room = [], sizes.writing_tokens
    for number, finding in enumerate(findings, 1):
        block = fenced_passage(number, file_name(sources[finding.numbers[0]].path), finding.text)
        if (room := room - estimate_tokens(block)) < 0:
            break
        blocks.append(block)
    if not blocks:
        return []
    given, journal = findings[: len(blocks)], ResearchJournal(services)
    key = call_key("write", question, *(each.text for each in given))
    if not (outcome := await to_thread(journal.outcome, plan, key)):
        order = f"Question: {one_line(question)}\nGive at most {sizes.sentences} sentences."
        try:
            reply = await calls.ask(
                ["research-write"],
                "\n\n".join([*blocks, order]),
                replies.statements_schema("sentences", sizes.sentences),
                reply_tokens(sizes.sentences),
            )
            statements = replies.read_statements(reply) or []
            problem = "" if statements else "The model gave no usable reply."
            outcome = Outcome(tuple(statements[: 2 * sizes.sentences]), problem=problem)
        except ItemError as error:
            outcome = Outcome(problem=str(error))
        await to_thread(journal.keep, plan, key, outcome)
    if outcome.problem:
        await give_notice(state, f"A summary could not be written. {outcome.problem}")
    said, shown = outcome.statements, [each.numbers for each in given]
    written = await to_thread(
        lambda: list(checked(services.verifier(), said, shown, sources, question))
    )
    return await with_second_opinion(state, services, plan, written, question)
