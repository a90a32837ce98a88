"""Runs the local checks on each claim of a text, cheapest first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import (
    DOUBTED,
    PICTURE_REASON,
    WORST_FIRST,
    Claim,
    Evidence,
    Method,
)
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.dates import month_number
from strongroom_core.base.text.declining import is_narration
from strongroom_core.base.text.markdown_sentences import Sentence, claims_in
from strongroom_core.models.local.entailment import Entailment
from strongroom_core.verification.assertion import Assertion, assertions_of
from strongroom_core.verification.code_checks import check_in_code
from strongroom_core.verification.meaning import check_meaning
from strongroom_core.verification.names import doubtful_words, has_name, is_in_file_name, names_in
from strongroom_core.verification.qualifiers import later_subject, part_for_whole, unstated_denial
from strongroom_core.verification.queries import query_in
from strongroom_core.verification.results import CheckResult, Grounds
from strongroom_core.verification.source import SourcePassage
from strongroom_core.verification.words import FRAME, terms

MAX_CLAIM_CHARS, MAX_FIGURES = 2000, 30
# Of the passages that a claim did not cite, code tries this many, and the model reads this many.
_MOST_TRIED, _MOST_READ = 8, 2
# The share of a claim's words that such a passage needs to be read, and to contradict it.
_WORTH_READING, _SAME_SUBJECT = 0.4, 0.7
# Faults that the entailment model overlooks in what it supports.
_OBJECTIONS = (part_for_whole, unstated_denial, later_subject)
QUOTED = "These are the document's very words."


class Verifier:
    """The checks that need no endpoint. Its methods block.

    `text_before` gives the text of a passage's document just before it, where the header of a
    table that it continues may be.
    """

    def __init__(self, model: Entailment, text_before: Callable[[Passage], str]) -> None:
        self._model = model
        # Each claim of a text is held against the same few passages.
        self._source = lru_cache(maxsize=128)(
            lambda number, passage: SourcePassage(number, passage, text_before(passage))
        )

    def check(
        self,
        text: str,
        sources: Mapping[int, Passage],
        *,
        question: str = "",
        reports: Sequence[str] = (),
        stop: CancelToken | None = None,
    ) -> list[Claim]:
        """Returns a verdict for each claim of Markdown that cites `sources` by their numbers.

        `reports` are what tools said of the library or the program. Claims that are left when
        `stop` is cancelled stay unchecked.
        """
        # A model may end with a list of its references, which states nothing.
        labels = {" ".join(passage.label.split()) for passage in sources.values()}
        return [
            Claim(sentence.start, sentence.end)
            if stop and stop.is_cancelled
            else self.check_sentence(sentence, sources, question=question, reports=reports)
            for sentence in claims_in(text, sources)
            if not (sentence.markers and sentence.text in labels)
        ]

    def check_sentence(
        self,
        sentence: Sentence,
        sources: Mapping[int, Passage],
        *,
        question: str = "",
        reports: Sequence[str] = (),
    ) -> Claim:
        """Checks one claim against the passages that it cites, and then against the others."""
        if len(sentence.text) > MAX_CLAIM_CHARS:
            reason = f"A sentence of more than {MAX_CLAIM_CHARS:,} characters is not checked."
            return Claim(sentence.start, sentence.end, reason=reason, method="code")
        if is_narration(sentence.text):
            reason = "This speaks of the conversation, so no source can bear it out."
            return Claim(sentence.start, sentence.end, reason=reason, method="code")
        # What a model saw in a picture is no evidence: it could vouch for its own mistake.
        pictures = {n: passage for n, passage in sources.items() if passage.is_from_picture}
        read = [self._source(n, passage) for n, passage in sources.items() if n not in pictures]
        read += [self._source(0, Passage("", "", "", None, text, 0, 0, "")) for text in reports]
        cited = [source for source in read if source.number and source.number in sentence.cites]
        for source in cited:
            if _is_quotation_of(sentence, source.passage):
                whole = (Evidence(source.number, source.passage.text),)
                return Claim(sentence.start, sentence.end, "supported", QUOTED, whole, "code")
        assertions = list(assertions_of(sentence, question))
        claim = _claim(
            sentence, [_Check(self._model, each, read).run(cited) for each in assertions]
        )
        if numbers := self._pictures_behind(claim, sentence, assertions, pictures):
            evidence = tuple(Evidence(number, "") for number in numbers)
            return Claim(claim.start, claim.end, "unchecked", PICTURE_REASON, evidence, "code")
        return claim

    def _pictures_behind(
        self,
        claim: Claim,
        sentence: Sentence,
        assertions: Sequence[Assertion],
        pictures: Mapping[int, Passage],
    ) -> list[int]:
        """The pictures that a claim rests on: those that it cites, or else that say the same."""
        is_settled = claim.verdict in ("supported", "contradicted")
        if cited := [number for number in sentence.cites if number in pictures]:
            return [] if is_settled and set(claim.numbers) & set(sentence.cites) else cited
        if is_settled:
            return []
        return [
            number
            for number, passage in pictures.items()
            if any(
                _Check(self._model, each, [self._source(number, passage)]).may_be_stated()
                for each in assertions
            )
        ]

    def objection(self, sentence: Sentence, passage: Passage, *, question: str = "") -> str:
        """Why code rules out that this passage supports the claim. Empty if it does not."""
        if passage.is_from_picture:
            return PICTURE_REASON
        sources = [self._source(0, passage)]
        for assertion in assertions_of(sentence, question):
            outcome = _Check(self._model, assertion, sources).in_code(sources)
            if isinstance(outcome, Grounds):
                continue
            if outcome.verdict in DOUBTED and outcome.method == "code":
                return outcome.reason
        return ""


class _Check:
    """The check of one assertion against all that was read."""

    def __init__(
        self, model: Entailment, assertion: Assertion, sources: list[SourcePassage]
    ) -> None:
        self._model, self._assertion, self._sources = model, assertion, sources
        self._names = self._names_in(assertion)
        # "Revenue rose", in answer to a question on a company that one of the documents is about.
        lines = [] if self._names else assertion.context.splitlines()
        subjects = [name for line in lines for name in self._names_in(Assertion(line))]
        self._subjects = [
            n
            for n in subjects
            if not month_number(n) and any(is_in_file_name(n, s) for s in sources)
        ]

    def run(self, cited: list[SourcePassage]) -> CheckResult:
        result = self._against(cited)
        if result.verdict == "supported" and self._is_only_a_name():
            reason = "The passage has this name. Whether it is the one asked for was not checked."
            return CheckResult("unchecked", reason, result.excerpts)
        return result

    def _is_only_a_name(self) -> bool:
        """Whether it is a name alone, which any passage that has the name would seem to support."""
        assertion = self._assertion
        is_one_word = assertion.is_english and " " not in assertion.text
        is_name = is_one_word or (self._names and assertion.terms <= terms(" ".join(self._names)))
        return bool(is_name) and not (assertion.figures or assertion.labels)

    def _against(self, cited: list[SourcePassage]) -> CheckResult:
        if len(self._assertion.figures) > MAX_FIGURES:
            return CheckResult(
                "unchecked", f"A sentence of more than {MAX_FIGURES} figures is not checked."
            )
        others = [source for source in self._sources if source not in cited]
        others = sorted(others, key=lambda source: self._overlap([source]), reverse=True)
        others = others[:_MOST_TRIED]
        # A calculation's operands are in passages that the claim need not cite again.
        first = [*cited, *others] if any(query_in(each.passage) for each in cited) else cited
        own = self._read(first, self.in_code(first)) if cited else None
        if own and own.verdict == "supported":
            return own
        elsewhere = []
        for group, result in self._try(cited, others):
            if result.verdict == "supported":
                return self._weigh(result, own)
            elsewhere += [(group, result)] if len(group) == 1 else []
        return own or self._uncited(elsewhere)

    def may_be_stated(self) -> bool:
        """Whether the sources have its figures and most of its words."""
        figures = (each for each in self._assertion.figures if not each.is_time)
        has_figures = all(any(s.has_value(each) for s in self._sources) for each in figures)
        return has_figures and self._overlap(self._sources) >= _SAME_SUBJECT

    def in_code(self, sources: list[SourcePassage]) -> CheckResult | Grounds:
        subjects = self._subjects
        if subjects:
            sources = [
                s
                for s in sources
                if not s.passage.path or any(has_name(s, name) for name in subjects)
            ]
        if not sources:
            return CheckResult("unconfirmed", f"The passage is not about {' or '.join(subjects)}.")
        return check_in_code(self._assertion, self._names, sources)

    def _try(
        self, cited: list[SourcePassage], others: list[SourcePassage]
    ) -> Iterator[tuple[list[SourcePassage], CheckResult]]:
        """Yields what the other passages say, with any that code alone can accept first."""
        groups = [[source] for source in others]
        # Two passages may make a claim between them, as the years of two reports do.
        has_amounts = any(not figure.is_time for figure in self._assertion.figures)
        if has_amounts and others and len(cited) + len(others) > 1:
            groups.append([*cited, *others])
        outcomes = [(group, self.in_code(group)) for group in groups]
        outcomes.sort(key=lambda each: getattr(each[1], "verdict", "") != "supported")
        unread = _MOST_READ
        for group, outcome in outcomes:
            if isinstance(outcome, Grounds):
                is_first = unread == _MOST_READ and not cited
                if not unread or not (is_first or self._overlap(group) >= _WORTH_READING):
                    continue
                unread -= 1
            yield group, self._read(group, outcome)

    def _read(self, sources: list[SourcePassage], outcome: CheckResult | Grounds) -> CheckResult:
        """Leaves to the entailment model what code could not settle."""
        if isinstance(outcome, CheckResult):
            return outcome
        texts = [source for source in sources if not query_in(source.passage)]
        used = {excerpt.source for excerpt in outcome.excerpts} or texts
        if not used:
            why = "the local model cannot read a query"
        elif not (self._assertion.is_english and all(source.is_english for source in used)):
            why = "the local model reads only English"
        elif not self._model.is_installed:
            why = "the local model is not installed"
        else:
            try:
                found = check_meaning(self._model, self._assertion, self._names, texts, outcome)
                doubts = (rule(self._assertion, found) for rule in _OBJECTIONS)
                return next(filter(None, doubts), found)
            except StrongroomError as error:
                why = f"the local model failed: {str(error).rstrip('.')}"
        said = "Its figures are in the passage, but its" if outcome.excerpts else "Its"
        return CheckResult(
            "unchecked", f"{said} wording was not checked, since {why}.", outcome.excerpts, ""
        )

    def _weigh(self, support: CheckResult, own: CheckResult | None) -> CheckResult:
        """Weighs support in another passage against a contradiction in the one that was cited."""
        if own is None or own.verdict != "contradicted":
            return support

        def words_held(result: CheckResult) -> int:
            held = (excerpt.terms | excerpt.source.context_terms for excerpt in result.excerpts)
            return len(self._assertion.subject & frozenset().union(*held))

        if words_held(support) != words_held(own):
            return max(support, own, key=words_held)
        reason = f"The passages disagree. {own.reason} Another passage says what the claim says."
        return CheckResult("unconfirmed", reason, (*own.excerpts, *support.excerpts))

    def _uncited(self, results: list[tuple[list[SourcePassage], CheckResult]]) -> CheckResult:
        """The verdict on a claim that cites nothing, and that no passage supports."""
        for sources, result in results:
            if result.verdict == "contradicted" and self._overlap(sources, False) >= _SAME_SUBJECT:
                return result
        if unchecked := next((each for _, each in results if each.verdict == "unchecked"), None):
            return unchecked
        method: Method = "entailment" if any(f.method != "code" for _, f in results) else "code"
        reason = "No passage was found that says this."
        if results and (closest := results[0][1]).verdict == "unconfirmed" and closest.excerpts:
            return CheckResult(
                "unconfirmed", f"{reason} {closest.reason}", closest.excerpts, method
            )
        return CheckResult("unconfirmed", reason, method=method)

    def _overlap(self, sources: list[SourcePassage], with_figures: bool = True) -> float:
        """The share of the claim's words and figures that the sources hold."""
        wanted = self._assertion.terms - FRAME
        figures = self._assertion.figures if with_figures else []
        held = sum(any(term in source.terms for source in sources) for term in wanted)
        held += sum(any(source.has_value(figure) for source in sources) for figure in figures)
        return held / max(len(wanted) + len(figures), 1)

    def _names_in(self, assertion: Assertion) -> list[str]:
        proper_nouns: set[str] = set()
        # A model that fails here is reported when it is asked about the claim's meaning.
        with suppress(StrongroomError):
            if self._model.is_installed:
                proper_nouns = set(filter(self._model.is_proper_noun, doubtful_words(assertion)))
        return names_in(assertion, proper_nouns)


def _is_quotation_of(sentence: Sentence, passage: Passage) -> bool:
    """Whether it is all of the passage in quotation marks, as a selection added to a note is."""
    written = "".join(sentence.text.replace("\\", "").split()).removesuffix(".")
    return written == f"“{''.join(passage.text.split())}”" and not passage.is_calculation


def _claim(sentence: Sentence, results: list[CheckResult]) -> Claim:
    """Joins the results on a row's cells. The worst of them is the row's verdict."""
    verdict = min((result.verdict for result in results), key=WORST_FIRST.index)
    decisive = [result for result in results if result.verdict == verdict]
    excerpts = [excerpt for result in decisive for excerpt in result.excerpts]
    quotes = [(each.source.number, each.quote) for each in excerpts]
    quotes += [(each.source.number, each.source.header_quote(each)) for each in excerpts]
    evidence = tuple(Evidence(number, quote) for number, quote in dict.fromkeys(quotes) if quote)
    reason = " ".join(dict.fromkeys(result.reason for result in decisive))
    numbers = {each.number for each in evidence if each.number}
    cited = {number for marker in sentence.markers for number in marker.numbers}
    is_matched = verdict == "supported" and bool(numbers) and not numbers & cited
    if is_matched and cited:
        reason += " The claim cited another passage."
    # A row is only as sure as its weakest cell, and one objection of code's settles it.
    methods = [result.method for result in decisive]
    order = ("entailment", "code") if verdict == "supported" else ("code", "entailment", "")
    method = min(methods, key=order.index)
    return Claim(sentence.start, sentence.end, verdict, reason, evidence, method, is_matched)
