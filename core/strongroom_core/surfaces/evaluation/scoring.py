"""Asks one case's question, scores the outcome, and leaves nothing of it behind."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from strongroom_core.agent.report import ENDINGS, annotated
from strongroom_core.agent.sizes import passages_per_search
from strongroom_core.base.documents.claims import VERDICT_WORDS
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.runtime import Runtime
from strongroom_core.search.service import Search
from strongroom_core.surfaces.evaluation.cases import EvaluationCase
from strongroom_core.surfaces.evaluation.matching import is_named, states
from strongroom_core.surfaces.evaluation.proposals import (
    forbidden_faults,
    proposal_faults,
    wording_faults,
)
from strongroom_core.surfaces.evaluation.run import Score
from strongroom_core.work.workspace.names import name_key


def check_names(runtime: Runtime, cases: Sequence[EvaluationCase]) -> list[str]:
    """Raises for a name with which a case cannot be judged. Returns other documents not found."""
    sources = [source.name for source in runtime.library.sources()]
    paths = [path for row in runtime.search.documents("") for path in (row.path, *row.copies)]
    names = dict.fromkeys(name for case in cases for name in case.documents)
    found = {name: [path for path in paths if is_named(path, name)] for name in names}
    for case in cases:
        for source in filter(None, (case.only_source, case.flow_source)):
            if name_key(source) not in map(name_key, sources):
                known = ", ".join(sources) or "none yet"
                raise StrongroomError(
                    f'{case.location}: the library has no source "{source}". Sources: {known}.'
                )
        for name in case.documents if case.proposal else ():
            if not found[name]:
                raise StrongroomError(f"{case.location}: {name} is not in the library.")
        expected = [path for name in case.documents for path in found[name]]
        for cell in case.cells:
            if not any(is_named(path, cell.document) for path in expected):
                raise StrongroomError(
                    f"{case.location}: cells names {cell.document}, which is not among documents."
                )
    return [name for name in names if not found[name]]


def score_retrieval(search: Search, case: EvaluationCase) -> Score:
    began, score = time.monotonic(), _blank(case)
    passages = search.passages(
        case.question, limit=passages_per_search(0), scope=_scope(case), question=True
    )
    score.retrieved = _includes(case, (passage.path for passage in passages))
    score.seconds = time.monotonic() - began
    return score


def score_answer(runtime: Runtime, case: EvaluationCase) -> Score:
    began, score = time.monotonic(), _blank(case)
    session = runtime.sessions.create()
    try:
        runtime.sessions.set_scope(session, _scope(case))
        turn = asyncio.run(runtime.agent.ask(case.question, session, surface="cli", job=case.job))
        score = _measured(case, turn)
        score.proposals = [runtime.proposals.get(each).preview for each in turn.proposals]
        faults = [*_answer_faults(case, turn.ending, score)]
        faults += proposal_faults(runtime, case, turn.proposals)
    except RefusedError as refusal:
        score.error = str(refusal)
        faults = [score.error]
    finally:
        _discard(runtime, session)
    score.passed, score.reason = not faults, " ".join(faults)
    score.seconds = time.monotonic() - began
    return score


def _discard(runtime: Runtime, session: str) -> None:
    """Test questions do not belong among the user's conversations, unless all are on hold."""
    for proposal in runtime.proposals.list("pending"):
        if proposal.session == session:
            runtime.proposals.reject(proposal.id, "cli")
    with suppress(RefusedError):
        runtime.sessions.delete(session)


def _measured(case: EvaluationCase, turn: Turn) -> Score:
    ending, prose = turn.ending, _prose(turn.ending)
    links = [turn.passages[cited.number].path for cited in ending.citations if cited.valid]
    own = [cited.valid for cited in ending.citations if not cited.matched]
    verdicts = [claim.verdict for claim in turn.claims]
    supported = (claim for claim in turn.claims if claim.verdict == "supported")
    evidence = [turn.passages[number].path for claim in supported for number in claim.numbers]
    has_facts = case.facts and not case.proposal
    return Score(
        question=case.question,
        number=case.number,
        kind=case.kind,
        retrieved=_includes(case, (passage.path for passage in turn.sources.values())),
        cited=_includes(case, links),
        grounded=_includes(case, evidence),
        facts=all(states(prose, fact) for fact in case.facts) if has_facts else None,
        verified=all(own) if own else None,
        declined=ending.declined if case.no_answer else None,
        verdicts={each: verdicts.count(each) for each in VERDICT_WORDS},
        corrected=bool(ending.corrected),
        rounds=ending.rounds,
        tokens=ending.tokens,
        answer=annotated(ending),
        links=list(dict.fromkeys(filter(None, links))),
        error=ending.error,
    )


def _answer_faults(case: EvaluationCase, ending: TurnResult, score: Score) -> Iterator[str]:
    if ending.stop != "answered":
        yield ending.error or ENDINGS.get(ending.stop, "The model gave no answer.")
    elif case.proposal:
        yield from forbidden_faults(case, _prose(ending), "The answer")
    elif ending.declined and not case.no_answer:
        yield "It declined to answer."
    else:
        if score.declined is False:
            yield "It did not decline."
        yield from wording_faults(case, _prose(ending), "The answer")
        if score.cited is False and not (score.grounded or case.no_answer):
            yield "It cites no right document."


def _prose(ending: TurnResult) -> str:
    """The answer without its citations, whose numbers could pass for facts."""
    prose = ending.answer
    for cited in ending.citations:
        prose = prose[: cited.start] + " " * (cited.end - cited.start) + prose[cited.end :]
    return prose


def _blank(case: EvaluationCase) -> Score:
    return Score(question=case.question, number=case.number, kind=case.kind)


def _scope(case: EvaluationCase) -> Scope:
    return Scope(sources=(case.only_source,) if case.only_source else ())


def _includes(case: EvaluationCase, paths: Iterable[str]) -> bool | None:
    """None for a proposal, whose documents are not sources of an answer."""
    found = any(is_named(path, name) for path in paths for name in case.documents)
    return found if case.documents and not case.proposal else None
