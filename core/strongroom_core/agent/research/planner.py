"""Has the model split a question into parts. Whatever it gives, there is a plan."""

import textwrap
from asyncio import to_thread

from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.research import replies
from strongroom_core.agent.research.calls import ResearchCalls
from strongroom_core.agent.research.catalogue import Catalogue
from strongroom_core.agent.research.journal import ResearchJournal
from strongroom_core.agent.research.plan import MAX_PART_CHARS, Part, Plan
from strongroom_core.agent.research.sizes import Sizes, reply_tokens
from strongroom_core.agent.run_state import RunState
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.fences import one_line
from strongroom_core.records.conversations.transcript import TurnNotice
from strongroom_core.work.jobs.runner import ItemError
from strongroom_resources import prompt

NO_PLAN = "The model gave no usable plan, so the question itself is the only part."


async def make_plan(state: RunState, parts: JobParts) -> Plan:
    question, sizes = state.turn.question.text, Sizes(state.context_tokens)
    catalogue = await to_thread(lambda: Catalogue(parts.search(), state.context.scope))
    if not len(catalogue):
        raise StrongroomError("There is no document to research. Add some, or choose others.")
    state.emit(Working("Making a plan"))
    why = ""
    try:
        reply = await ResearchCalls(state, parts).ask(
            prompt("research-plan"),
            f"Give at most {sizes.parts} parts.\nRequest: {one_line(question)}",
            replies.plan_schema(sizes.parts),
            reply_tokens(sizes.parts),
        )
        proposed = replies.read_parts(reply)[: sizes.parts]
    except ItemError as error:
        proposed, why = [], str(error)
    if not proposed:
        await state.record(TurnNotice(f"{NO_PLAN} {why}".strip()))

    def store() -> Plan:
        whole = _covering(proposed, question, catalogue, sizes.documents(sizes.parts))
        return ResearchJournal(parts).create(
            state.turn.session, question, whole, state.context_tokens
        )

    return await to_thread(store)


def _covering(proposed: list[Part], question: str, catalogue: Catalogue, most: int) -> list[Part]:
    """Adds the question itself as a part for any of its subjects that the model's parts forgot."""
    itself = textwrap.shorten(question, MAX_PART_CHARS, placeholder="…")
    if not proposed:
        return [Part(itself)]
    named = [{p for each in catalogue.subjects(x.question) for p in each.paths} for x in proposed]
    if not all(named):
        return proposed
    covered = set().union(*named)
    forgotten = [
        path
        for subject in catalogue.subjects(question)
        if subject.paths and covered.isdisjoint(subject.paths)
        for path in catalogue.choose(Part(f"of {subject.name}"), question, most)
    ]
    return [*proposed, Part(itself, paths=tuple(forgotten))] if forgotten else proposed
