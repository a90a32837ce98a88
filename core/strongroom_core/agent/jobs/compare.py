"""Says what changed between two documents. Code finds the differences and writes the answer."""

from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from strongroom_core.agent import loop
from strongroom_core.agent.comparison import focus, listing
from strongroom_core.agent.comparison.differences import Comparer, Comparison, Difference
from strongroom_core.agent.comparison.listing import ListedDifference
from strongroom_core.agent.comparison.ranking import ranked
from strongroom_core.agent.comparison.request import (
    ComparisonRequest,
    asks_about_text,
    old_and_new,
    read_request,
)
from strongroom_core.agent.comparison.wording import headline
from strongroom_core.agent.events import Working
from strongroom_core.agent.jobs import answer
from strongroom_core.agent.jobs.documents import UnclearRequestError, documents_meant
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.tools.result import ToolFact, ToolOutput
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.messages import Reply
from strongroom_core.records.conversations.transcript import TurnNotice, TurnResult

TOOL = "compare_documents"
# An answer lists this many differences, and keeps to the documents' order for a few.
LISTED, FEW = 30, 10
LONG_QUOTE, SHORT_QUOTE = 1200, 260
# Each document's passages get a sixth of the context, at about 250 tokens a passage.
_TOKENS_FOR_A_PASSAGE = 1500

Groups = dict[str, list[Difference]]


async def run(state: RunState, services: Services) -> TurnResult:
    """Needs no model, unless the request turns out to be a question."""
    question = state.turn.question
    try:
        documents = await documents_meant(state, least=2, most=2)
    except UnclearRequestError:
        if question.is_chosen or asks_about_text(question.text):
            raise
        documents = []
    if not documents or services.config.current.tools.is_disabled(TOOL):
        return await loop.run(state, partial(answer.run, services=services))
    state.emit(Working("Comparing the documents"))
    try:
        request, comparison = await to_thread(_compare, state, documents)
    except StrongroomError as error:
        raise UnclearRequestError(str(error)) from error
    is_long = len(comparison.differences) > LISTED
    asks_for_facts = bool(request.focus) and not (request.is_about_the_text or question.is_chosen)
    if not comparison.are_versions or (is_long and asks_for_facts):
        return await _answer_as_question(state, comparison)
    groups = await to_thread(_grouped, state, comparison, request)
    return await _list(state, comparison, groups)


def _compare(
    state: RunState, documents: Sequence[StoredDocument]
) -> tuple[ComparisonRequest, Comparison]:
    old, new = old_and_new(state.turn.question.text, documents)
    comparer = Comparer(old, new, state.stop)
    request = read_request(state.turn.question.text, comparer)
    return request, comparer.compare(request.old, request.new)


async def _answer_as_question(state: RunState, comparison: Comparison) -> TurnResult:
    """Gives the model the best passages of each, so that one cannot crowd out the other."""
    if not comparison.are_versions:
        names = f"{comparison.old.name} and {comparison.new.name}"
        why = f"{names} share little text, so they were not compared line by line."
        await state.record(TurnNotice(why))
    limit = max(state.context_tokens // _TOKENS_FOR_A_PASSAGE, 2)
    search, asked = await to_thread(state.context.view.search), state.turn.question.text
    passages = await to_thread(focus.best_passages, comparison, asked, search, limit)
    for side in (comparison.old, comparison.new):
        if all(passage.path != side.document.path for passage in passages):
            passages += side.document.passages[:limit]
    await state.record_step("search_documents", "Searched both documents", ToolOutput(*passages))
    state.spec = replace(state.spec, opening=None)
    return await loop.run(state)


def _grouped(state: RunState, comparison: Comparison, request: ComparisonRequest) -> Groups:
    """All the differences in the order of listing, under what introduces each group."""
    found = comparison.differences
    order = found if len(found) <= FEW else ranked(comparison, found)
    if not (found and request.focus):
        return {"": order}
    about = " ".join(request.focus)
    first = focus.mentioning(comparison, order, request.focus)
    introduction = f'Those that mention "{about}"{", or a word of it" * (" " in about)}:'
    if not first and len(found) > FEW:
        first = focus.found_by_search(comparison, request.focus, state.context.view.search())
        introduction = f'None has the wording "{about}". These are nearest to it in meaning:'
    if not first and len(found) <= FEW:
        # So few are read at a glance, and the words may be no more than the request's small talk.
        return {"": order}
    if not first:
        return {f'None has the wording "{about}", though some may bear on it:': order}
    chosen = set(first)
    return {introduction: first, "The others:": [each for each in order if each not in chosen]}


async def _list(state: RunState, comparison: Comparison, groups: Groups) -> TurnResult:
    """Records the step, and writes the answer, with fewer entries where a rule limits its size."""
    room, count = state.stream.rules.max_output_chars, LISTED
    entries = await to_thread(_entries, comparison, groups, count)
    while room and count and len(listing.answer(comparison, entries, lambda _: 9999)[0]) > room:
        count //= 2
        entries = await to_thread(_entries, comparison, groups, count)
    passages = [
        passage for group in entries.values() for each in group for passage in each.passages
    ]
    output = ToolOutput(
        ToolFact(headline(comparison)), *dict.fromkeys(passages), subject=comparison.subject
    )
    label = f"Compared {comparison.old.name} with {comparison.new.name}"
    step = await state.record_step(TOOL, label, output)
    numbers = {item.passage: item.number for item in step.passages}
    text, claims = listing.answer(comparison, entries, numbers.__getitem__)
    state.stream.check(Reply(text))
    return TurnResult("answered", text, claims=tuple(claims))


def _entries(
    comparison: Comparison, groups: Groups, count: int
) -> dict[str, Sequence[ListedDifference]]:
    total = len(comparison.differences)
    most = LONG_QUOTE if total <= LISTED else SHORT_QUOTE
    entries: dict[str, Sequence[ListedDifference]] = {}
    if total > count:
        entries[
            f"Listed here: {count:,} of {counted(total, 'difference')}. Changes of figures, dates, "
            "obligations and negations come first. To see the rest, open the two side by side in "
            "the window, or ask for one section."
        ] = []
    for introduction, differences in groups.items():
        if listed := differences[:count]:
            entries[introduction] = [listing.entry(comparison, each, most) for each in listed]
            count -= len(listed)
    return entries
