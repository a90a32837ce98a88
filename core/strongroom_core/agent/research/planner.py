"""Has the model split a question into parts. Whatever it gives, there is a plan."""

import re
from asyncio import to_thread

from strongroom_core.agent.events import Working
from strongroom_core.agent.research import replies
from strongroom_core.agent.research.calls import ResearchCalls
from strongroom_core.agent.research.catalogue import Catalogue, name_lists, with_name
from strongroom_core.agent.research.journal import NO_DOCUMENTS, ResearchJournal
from strongroom_core.agent.research.passages import ASKING
from strongroom_core.agent.research.plan import MAX_DOCUMENTS, MAX_PART_CHARS, Part, Plan
from strongroom_core.agent.research.sizes import Sizes, reply_tokens
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.fences import one_line
from strongroom_core.records.conversations.transcript import TurnNotice
from strongroom_core.verification.words import FRAME, terms
from strongroom_core.work.jobs.runner import ItemError

NO_PLAN = "The model gave no usable plan, so the question itself is the only part."
_NEXT_QUESTION = re.compile(r"(?:[,;?](?: and)?| and) (?=(?:how|what|which|why) )", re.IGNORECASE)


async def make_plan(state: RunState, services: Services) -> Plan:
    question, sizes = one_line(state.turn.question.text), Sizes(state.context_tokens)
    catalogue = await to_thread(lambda: Catalogue(services.search(), state.context.scope))
    if not len(catalogue):
        raise StrongroomError(NO_DOCUMENTS)
    state.emit(Working("Making a plan"))
    names = [subject.name for subject in await to_thread(catalogue.subjects, question)]
    # Given several names, a small model makes a part of each and forgets the topics. So it plans
    # for the first alone, and the others are put back.
    lists = [] if sizes.is_large else name_lists(question, names)
    listed = lists[0] if len(set(lists)) == 1 and len(names) > 1 else ""
    request = question.replace(listed, names[0]) if listed else question
    why = ""
    try:
        reply = await ResearchCalls(state, services).ask(
            ["research-plan"],
            f"Request: {request}",
            replies.plan_schema(sizes.parts),
            reply_tokens(sizes.parts),
        )
        proposed = replies.read_parts(reply)[: sizes.parts]
    except ItemError as error:
        proposed, why = [], str(error)
    if not proposed:
        await state.record(TurnNotice(f"{NO_PLAN} {why}".strip()))
    proposed = [
        Part(
            _clipped(with_name(part.question, names[:1], listed) if listed else part.question),
            one_line(with_name(part.keywords, names, "")),
        )
        for part in proposed
    ]

    def store() -> Plan:
        parts = proposed or [Part(_clipped(question))]
        parts += _forgotten_topics(parts, question, names)[: sizes.parts]
        parts += _forgotten_subjects(parts, question, catalogue, sizes.documents(sizes.parts))
        journal = ResearchJournal(services)
        return journal.create(
            state.turn.session, state.turn.question.text, parts, sizes.context_tokens
        )

    return await to_thread(store)


def _forgotten_topics(parts: list[Part], question: str, names: list[str]) -> list[Part]:
    """A part for each of the request's several questions of which the plan has not one word."""
    clauses = [clause.strip(" ,?.") for clause in _NEXT_QUESTION.split(question)]
    planned = terms(" ".join(f"{part.question} {part.keywords}" for part in parts))
    common = terms(" ".join(names)) | FRAME | ASKING
    return [
        Part(_clipped(f"{clause[0].upper()}{clause[1:]}?"))
        for clause in clauses
        if len(clauses) > 1 and (own := terms(clause) - common) and own.isdisjoint(planned)
    ]


def _forgotten_subjects(
    parts: list[Part], question: str, catalogue: Catalogue, most: int
) -> list[Part]:
    """The question itself as a part, for those of its subjects that no part would look at."""
    named = [{p for each in catalogue.subjects(x.question) for p in each.paths} for x in parts]
    covered = set().union(*named)
    forgotten = [
        path
        for subject in catalogue.subjects(question)
        if all(named) and subject.paths and covered.isdisjoint(subject.paths)
        for path in catalogue.choose(Part(f"of {subject.name}"), question, most)
    ]
    return [Part(_clipped(question), paths=tuple(forgotten[:MAX_DOCUMENTS]))] if forgotten else []


def _clipped(question: str) -> str:
    return question if len(question) <= MAX_PART_CHARS else f"{question[: MAX_PART_CHARS - 1]}…"
