"""The checks that need no model: a claim's quotations, names, years and figures."""

from collections.abc import Iterator, Sequence

from strongroom_core.base.documents.claims import WORST_FIRST
from strongroom_core.base.text.quotations import holds_quotation
from strongroom_core.verification.arithmetic import recompute
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.comparisons import compare
from strongroom_core.verification.counts import recount
from strongroom_core.verification.figures import Figure
from strongroom_core.verification.names import has_name, is_in_file_name
from strongroom_core.verification.placement import Placement
from strongroom_core.verification.queries import find_in_result, query_in
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.same_words import compare_words
from strongroom_core.verification.source import Fact, SourcePassage
from strongroom_core.verification.words import DIRECTIONS, FRAME, NEGATION, QUALIFIER, terms

_UNITS = terms("total net usd dollars euros million billion thousand percent")


def check_in_code(
    assertion: Assertion, names: Sequence[str], sources: Sequence[SourcePassage]
) -> CheckResult | Grounds:
    """Returns a verdict where code can give one, and else what it has confirmed so far."""
    documents = [source for source in sources if not query_in(source.passage)]
    sentences = [each for source in documents for each in source.excerpts if not each.row]
    if copied := compare_words(assertion, sentences):
        return copied
    if reason := _missing(assertion, names, sources):
        return CheckResult("unconfirmed", reason)
    grounds, faults = Grounds(), []
    for outcome in _check_figures(assertion, names, sources, documents):
        if isinstance(outcome, Grounds):
            grounds.merge(outcome)
        else:
            faults.append(outcome)
    if faults:
        # Another part's price contradicts nothing.
        for figure in filter(assertion.is_numbered, assertion.figures):
            if not any(source.has_value(figure) for source in sources):
                return CheckResult("unconfirmed", f"“{figure.text}” is not in the passage.")
        return min(faults, key=lambda fault: WORST_FIRST.index(fault.verdict))
    if grounds.excerpts and _is_accounted_for(assertion, names, grounds):
        return CheckResult("supported", " ".join(grounds.reasons), grounds.excerpts)
    return grounds


def _missing(assertion: Assertion, names: Sequence[str], sources: Sequence[SourcePassage]) -> str:
    """Says which quotation, name or date of the claim is in none of the sources."""
    for quote in assertion.quotes:
        if not any(holds_quotation(source.whole, quote) for source in sources):
            return f"“{quote}” is not in the passage."
    # A translation may spell a name another way.
    if any(source.is_english == assertion.is_english for source in sources):
        for name in names:
            if not any(has_name(source, name) for source in sources):
                return f"Neither the passage nor its document names {name}."
    for time in assertion.times:
        dates_an_amount = time not in assertion.figures and not time.bound
        if dates_an_amount and not any(source.has_time(time) for source in sources):
            return f"The passage does not say that this is for {time.text}."
    return ""


def _check_figures(
    assertion: Assertion,
    names: Sequence[str],
    sources: Sequence[SourcePassage],
    documents: Sequence[SourcePassage],
) -> Iterator[Grounds | CheckResult]:
    """Yields an outcome for each figure, and then for what the claim says of their rows."""
    facts = [fact for source in documents for fact in source.facts]
    excerpts = [excerpt for source in documents for excerpt in source.excerpts]
    results = [source for source in sources if source not in documents]
    about = {figure: _facts_about(figure, names, documents) for figure in assertion.figures}
    placements = [Placement(figure, assertion, about[figure]) for figure in assertion.figures]
    placed = [placement.find() for placement in placements]
    found = [fact for fact in placed if isinstance(fact, Fact) and not fact.figure.is_time]

    def worked_out(figure: Figure) -> Grounds | CheckResult | None:
        in_results = (find_in_result(figure, assertion, result, facts) for result in results)
        return recompute(figure, assertion, about[figure], found) or next(
            filter(None, in_results), None
        )

    for placement, outcome in zip(placements, placed, strict=True):
        figure = placement.figure
        if isinstance(outcome, Fact):
            yield placement.grounds(outcome)
        elif not outcome and figure.is_small and not all(s.is_english for s in sources):
            yield Grounds(needs_reading=True)  # It may be a word in another language.
        elif not figure.is_time:
            counted = None if outcome else recount(figure, assertion, excerpts)
            yield worked_out(figure) or outcome or counted or placement.absence()
        elif not outcome and (figure.bound or any(s.has_time(figure) for s in sources)):
            yield Grounds(needs_reading=bool(figure.bound))
        else:
            yield outcome or placement.absence()
    yield from compare(assertion, facts, found)


def _facts_about(
    figure: Figure, names: Sequence[str], sources: Sequence[SourcePassage]
) -> list[Fact]:
    """The facts of the sources that have one of its clause's names.

    A name in one passage does not go with a figure in another.
    """
    own = [name for name in names if terms(name) & figure.topic] or names
    named = [
        name for name in own if any(is_in_file_name(name, source) for source in sources)
    ] or own
    counts = {source: sum(has_name(source, name) for name in named) for source in sources}
    is_about = [source for source, count in counts.items() if count or not any(counts.values())]
    return [fact for source in is_about for fact in source.facts]


def _is_accounted_for(assertion: Assertion, names: Sequence[str], grounds: Grounds) -> bool:
    """Whether the claim says no more than that a row has these figures, and names that row."""
    if grounds.needs_reading or NEGATION.search(assertion.text) or QUALIFIER.search(assertion.text):
        return False
    first = grounds.excerpts[0]
    if first.row and first.facts and not first.facts[-1].key_terms <= assertion.subject:
        return False
    known = grounds.covered | FRAME | _UNITS
    for source in {excerpt.source for excerpt in grounds.excerpts}:
        known |= source.context_terms - DIRECTIONS
        known |= terms(" ".join(name for name in names if is_in_file_name(name, source)))
    return assertion.terms <= known
