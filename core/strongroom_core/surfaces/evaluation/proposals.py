"""Judges what a turn proposed by what it would do. Nothing is applied."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.runtime import Runtime
from strongroom_core.search.query import Filter, parse
from strongroom_core.surfaces.evaluation.cases import EvaluationCase, ExpectedCell
from strongroom_core.surfaces.evaluation.matching import extra_words, is_named, spellings, states
from strongroom_core.surfaces.evaluation.schedules import fires_as
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.flows.definition import SUMMARY, Flow
from strongroom_core.work.flows.schedule import in_words
from strongroom_core.work.proposals.action import Action
from strongroom_core.work.proposals.actions.extract_table import ExtractTable
from strongroom_core.work.proposals.actions.save_flow import SaveFlow
from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_core.work.proposals.actions.tag_documents import TagDocuments
from strongroom_core.work.workspace.names import name_key

_ACTIONS = {"tags": TagDocuments, "table": ExtractTable, "flow": SaveFlow, "note": SaveNote}
_MOST_NAMED = 5


def proposal_faults(
    runtime: Runtime, case: EvaluationCase, proposals: Sequence[str]
) -> Iterator[str]:
    """Says each way in which the proposals differ from the one that the case expects, if any."""
    actions: list[Action] = []
    for proposal in proposals:
        action = runtime.proposals.action(proposal)
        if case.proposal and isinstance(action, _ACTIONS[case.proposal]):
            actions.append(action)
        else:
            yield f"A proposal was not expected: {runtime.proposals.get(proposal).summary}."
    match actions:
        case [] if case.proposal:
            yield f"It proposed no {case.proposal}."
        case [TagDocuments(), *_]:
            yield from _tag_faults(case, [a for a in actions if isinstance(a, TagDocuments)])
        case [ExtractTable() as table]:
            yield from _table_faults(runtime, case, table)
        case [SaveFlow(flow=flow)]:
            yield from _flow_faults(runtime, case, flow)
        case [SaveNote() as note]:
            yield from _name_faults(case, note.name)
            yield from wording_faults(case, note.text, "The note")
            cited = [passage.path for passage in note.citations.values()]
            if case.documents and len(_left_out(case, cited)) == len(case.documents):
                yield "The note cites no right document."
        case [_, _, *_]:
            yield f"It made {counted(len(actions), 'proposal')}, where one was expected."


def wording_faults(case: EvaluationCase, text: str, what: str) -> Iterator[str]:
    if missing := [fact for fact in case.facts if not states(text, fact)]:
        yield f"{what} lacks {_listed(missing)}."
    yield from forbidden_faults(case, text, what)


def forbidden_faults(case: EvaluationCase, text: str, what: str) -> Iterator[str]:
    said = [one for each in case.must_not_say for one in spellings(each) if states(text, one)]
    if said:
        yield f"{what} says {_listed(said)}."


def _tag_faults(case: EvaluationCase, actions: list[TagDocuments]) -> Iterator[str]:
    """Several proposals do what one would, if they tag the same documents between them."""
    for action in actions:
        if action.remove:
            yield f"It would take the tag “{action.tag}” off."
        elif name_key(action.tag) not in map(name_key, spellings(case.saved_as)):
            yield f"The tag is “{action.tag}”."
    yield from _document_faults(case, [copies for action in actions for copies in action.paths])


def _table_faults(runtime: Runtime, case: EvaluationCase, table: ExtractTable) -> Iterator[str]:
    documents = _with_copies(runtime, table.paths)
    faults = [
        *_name_faults(case, table.table),
        *_document_faults(case, documents),
        *_column_faults(case, table.fields),
    ]
    yield from faults
    # Cells cost model calls, which a table that is already wrong is not worth.
    for copies in [] if faults else documents:
        cells = [c for c in case.cells if any(is_named(path, c.document) for path in copies)]
        if cells:
            yield from _cell_faults(runtime, case, table, copies[0], cells)


def _cell_faults(
    runtime: Runtime,
    case: EvaluationCase,
    table: ExtractTable,
    path: str,
    cells: list[ExpectedCell],
) -> Iterator[str]:
    try:
        result = asyncio.run(runtime.extractor.extract(path, table.fields, "cli", table.row_for))
    except StrongroomError as error:
        yield f"{PurePath(path).name} was not extracted: {error}"
        return
    finally:
        runtime.extractor.clear_cache(path, table.fields, table.row_for)
    fields = _fields_by_column(case, table.fields)
    for expected in cells:
        name = fields[expected.column].name
        shown = [row[name].shown for row in result.rows if name in row]
        if not any(states(value, expected.value) for value in shown):
            yield f"{expected.document}: {name} is {_listed(shown)}, not “{expected.value}”."


def _flow_faults(runtime: Runtime, case: EvaluationCase, flow: Flow) -> Iterator[str]:
    yield from _name_faults(case, flow.table or flow.note)
    if not any(fires_as(flow.schedule, one) for one in spellings(case.schedule)):
        yield f"Its schedule is “{in_words(flow.schedule)}”."
    if case.flow_source and name_key(case.flow_source) not in _sources_of(flow):
        yield f"It reads {flow.select.source or 'every source'}, not just {case.flow_source}."
    elif case.documents:
        # A gate keeps documents out only as the flow runs, so with one, more may be selected.
        selected = _with_copies(runtime, runtime.flows.selected(flow))
        yield from _document_faults(case, selected, allows_others=bool(flow.gate))
    yield from _column_faults(case, flow.wanted)


def _sources_of(flow: Flow) -> list[str]:
    """The names to which it is limited, by its source or by `in:` in its query."""
    filters = [each for each in parse(flow.select.query).filters if isinstance(each, Filter)]
    named = [flow.select.source, *(each.value for each in filters if each.field == "in")]
    return [name_key(name) for name in named]


def _name_faults(case: EvaluationCase, name: str) -> Iterator[str]:
    if case.saved_as and extra_words(name, case.saved_as) is None:
        yield f"It would be saved as “{name}”."


def _document_faults(
    case: EvaluationCase, documents: Sequence[Sequence[str]], allows_others: bool = False
) -> Iterator[str]:
    """Each document is given as its path and those of its identical copies."""
    if missing := _left_out(case, [path for copies in documents for path in copies]):
        yield f"It leaves out {_listed(missing)}."
    others = [
        PurePath(copies[0]).name
        for copies in documents
        if len(_left_out(case, copies)) == len(case.documents)
    ]
    if others and not allows_others:
        yield f"It also takes {_listed(others)}."


def _left_out(case: EvaluationCase, paths: Sequence[str]) -> list[str]:
    return [name for name in case.documents if not any(is_named(path, name) for path in paths)]


def _with_copies(runtime: Runtime, paths: Sequence[str]) -> list[tuple[str, ...]]:
    copies = {row.path: row.copies for row in runtime.search.documents("")}
    return [(path, *copies.get(path, ())) for path in paths]


def _column_faults(case: EvaluationCase, fields: Sequence[Field]) -> Iterator[str]:
    found = _fields_by_column(case, fields)
    if missing := [column for column in case.columns if column not in found]:
        given = _listed([field.name for field in fields]) or "none"
        yield f"It has no column for {_listed(missing)}. It has {given}."


def _fields_by_column(case: EvaluationCase, fields: Sequence[Field]) -> dict[str, Field]:
    """Gives each expected column a field of its own, the closest names first."""
    pairs = [
        (distance, column, field)
        for column in case.columns
        for field in fields
        for name in ([field.name, SUMMARY] if field.type == "summary" else [field.name])
        if (distance := extra_words(name, column)) is not None
    ]
    found: dict[str, Field] = {}
    for _, column, field in sorted(pairs, key=lambda pair: pair[0]):
        if column not in found and field not in found.values():
            found[column] = field
    return found


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(f"“{name}”" for name in names[:_MOST_NAMED]) + more
