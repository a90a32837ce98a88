"""Checks each claim of a draft against what a search of the library finds for it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.claims import VERDICT_WORDS, Claim, Evidence, tally
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import RefusedError, SiteError
from strongroom_core.base.events import Surface
from strongroom_core.base.text.markdown_sentences import Sentence
from strongroom_core.base.text.wording import counted
from strongroom_core.library.library import Library
from strongroom_core.library.paths import file_name
from strongroom_core.library.status import Source, pending_sentences
from strongroom_core.models.llm.messages import Request
from strongroom_core.search.service import EVERYTHING, Search
from strongroom_core.verification.drafts.draft import Draft, read_draft
from strongroom_core.verification.drafts.evidence import EvidenceFinder
from strongroom_core.verification.drafts.markdown import draft_claims
from strongroom_core.verification.drafts.review import CLAIMS_PER_CALL, MAX_CALLS, OpenClaim, review
from strongroom_core.verification.drafts.subjects import Context, contexts
from strongroom_core.verification.second_opinion import SecondOpinion
from strongroom_core.verification.verifier import Verifier

MAX_CLAIMS = 10_000
NOTHING_TO_SEARCH = "There is no document to check it against."
NOTHING_FOUND = "The search found no passage about this."
_SETTLED = ("supported", "contradicted")
_MOST_NAMED = 5


@dataclass
class DraftCheck:
    """A draft's claims, of which the first `done` have been checked. It fills as the check runs.

    `sources` holds the evidence by its number. `nearest` has, by a claim's start, the best passage
    for each claim without evidence. `notes` say what the verdicts do not cover.
    """

    draft: Draft
    claims: list[Claim]
    sources: dict[int, Passage] = field(default_factory=dict)
    nearest: dict[int, Passage] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    done: int = 0
    _numbers: dict[Passage, int] = field(default_factory=dict, repr=False)

    @property
    def summary(self) -> str:
        """Such as "12 claims: 10 supported, 2 contradicted."."""
        if not self.claims:
            return "It has no sentence that states something."
        return f"{counted(len(self.claims), 'claim')}: {tally(self.claims)}."

    @property
    def progress(self) -> str:
        """What a running check is doing."""
        if self.done == len(self.claims):
            return "Finishing, with a second opinion if there is a model…"
        return f"Checking claim {self.done + 1:,} of {len(self.claims):,}…"

    def words(self, claim: Claim) -> str:
        """The claim as it is written, on one line."""
        return " ".join(self.draft.text[claim.start : claim.end].split())

    def evidence(self, claim: Claim) -> list[tuple[Passage, str]]:
        """Each quotation that the verdict rests on, after its passage."""
        return [(self.sources[each.number], each.quote) for each in claim.evidence]

    def explain(self, claim: Claim) -> list[str]:
        """A claim's verdict and reason, and then each quotation with its document and page."""
        lines = [f"{VERDICT_WORDS[claim.verdict].capitalize()}. {claim.reason}"]
        for passage, quote in self.evidence(claim):
            lines.append(f"“{' '.join(quote.split())}” ({_place_of(passage)})")
        if nearest := self.nearest.get(claim.start):
            lines.append(f"Nearest passage: {_place_of(nearest)}")
        return lines

    def as_text(self, banner: str) -> str:
        """Each claim with its explanation, and then the tally and the notes."""
        claims = ("\n    ".join([self.words(claim), *self.explain(claim)]) for claim in self.claims)
        return "\n\n".join(filter(None, [banner, *claims, "\n".join([self.summary, *self.notes])]))

    def record(self, index: int, claim: Claim, passages: list[Passage]) -> None:
        """Keeps a verdict whose evidence is numbered from 1 in `passages`."""
        evidence = []
        for each in claim.evidence:
            passage = passages[each.number - 1]
            number = self._numbers.setdefault(passage, len(self._numbers) + 1)
            self.sources[number] = passage
            evidence.append(Evidence(number, each.quote))
        self.nearest.pop(claim.start, None)
        if passages and not evidence:
            self.nearest[claim.start] = passages[0]
        self.claims[index] = replace(claim, evidence=tuple(evidence), is_matched=False)


def _place_of(passage: Passage) -> str:
    """Such as "manual.pdf, p. 14"."""
    return ", ".join(filter(None, [file_name(passage.path), passage.page_reference]))


class DraftChecker:
    """Reads drafts and checks them. `is_export` knows our own exports by their digests."""

    def __init__(
        self,
        config: Config,
        library: Library,
        search: Search,
        verifier: Verifier,
        second_opinion: Callable[[], SecondOpinion],
        is_export: Callable[[str], bool],
    ) -> None:
        self._config, self._library, self._search = config, library, search
        self._verifier, self._second_opinion, self._is_export = verifier, second_opinion, is_export

    def read(self, file: Path) -> Draft:
        """Reads a file without adding it to the library. Blocks."""
        return read_draft(file, self._config.current)

    async def check(
        self,
        draft: Draft,
        scope: Scope = EVERYTHING,
        *,
        surface: Surface = "window",
        stop: CancelToken | None = None,
        on_progress: Callable[[DraftCheck], object] = lambda check: None,
    ) -> DraftCheck:
        """Gives each claim a verdict. Those that are left when `stop` is cancelled stay unchecked.

        `on_progress` is called before the first claim and after each.
        """
        stop = stop or CancelToken()
        sentences = await asyncio.to_thread(_claims_within_limit, draft)
        check = DraftCheck(draft, [Claim(each.start, each.end) for each in sentences])
        has_documents, check.notes = await asyncio.to_thread(self._coverage, scope)
        if draft.problem:
            check.notes.insert(0, f"Part of the draft was not read, or checked. {draft.problem}")
        if not has_documents:
            check.claims = [replace(claim, reason=NOTHING_TO_SEARCH) for claim in check.claims]
            return check
        on_progress(check)
        finder = await asyncio.to_thread(
            EvidenceFinder, draft, scope, self._search, self._library, self._is_export
        )
        still_open: list[OpenClaim] = []
        for sentence, context in zip(sentences, contexts(draft.text, sentences), strict=True):
            if stop.is_cancelled:
                check.notes.append(f"Stopped after {check.done:,} of {len(sentences):,} claims.")
                break
            # A sentence often goes on from the passage that the one before it rests on.
            before = check.claims[check.done - 1].numbers[:1] if context.continues else []
            carried = [check.sources[number] for number in before]
            claim, passages = await asyncio.to_thread(
                self._check_one, finder, sentence, context, carried
            )
            check.record(check.done, claim, passages)
            if passages and claim.is_open:
                still_open.append(OpenClaim(check.done, claim, sentence, passages))
            check.done += 1
            on_progress(check)
        if still_open and not stop.is_cancelled:
            await _until_stopped(self._review(check, still_open, surface, on_progress), stop)
            if stop.is_cancelled:
                check.notes.append("Stopped before the site's model had given its second opinion.")
        check.notes += _independence_notes(check, finder.left_out)
        return check

    def _check_one(
        self, finder: EvidenceFinder, sentence: Sentence, context: Context, carried: list[Passage]
    ) -> tuple[Claim, list[Passage]]:
        """The verdict of the local checks, and the passages in which its evidence is numbered."""
        passages, others, subject = finder.find(sentence, context, carried)
        # The verifier would take any capital in a heading for a subject, even that of "Summary".
        names = [name for name in subject if name in sentence.lead]
        sentence = replace(sentence, lead=" ".join([sentence.lead.lower(), *names]))

        def verify(found: list[Passage]) -> Claim:
            if not found:
                return Claim(sentence.start, sentence.end, "unconfirmed", NOTHING_FOUND)
            sources, question = dict(enumerate(found, 1)), context.antecedent.lower()
            return self._verifier.check_sentence(sentence, sources, question=question)

        claim = verify(passages)
        if claim.verdict in _SETTLED or (elsewhere := verify(others)).verdict != "supported":
            return claim, passages
        reason = f"This was found only in a document that never mentions {' or '.join(subject)}."
        return replace(elsewhere, verdict="unconfirmed", reason=reason, method="code"), others

    async def _review(
        self,
        check: DraftCheck,
        still_open: list[OpenClaim],
        surface: Surface,
        on_progress: Callable[[DraftCheck], object],
    ) -> None:
        """Has the site's model, if there is one, judge the first of the open claims."""
        second_opinion = await asyncio.to_thread(self._second_opinion)
        template, most, was_asked = Request((), surface=surface), MAX_CALLS * CLAIMS_PER_CALL, False

        async def observe(*_: object) -> None:
            nonlocal was_asked
            was_asked = True

        for first in range(0, min(len(still_open), most), CLAIMS_PER_CALL):
            batch = still_open[first : first + CLAIMS_PER_CALL]
            judged, notice = await review(second_opinion, batch, template, observe)
            for each in judged:
                check.record(each.position, each.claim, each.passages)
            if notice:
                check.notes.append(notice)
                return
            on_progress(check)
        if was_asked and len(still_open) > most:
            check.notes.append(
                f"The site's model was asked about only the first {most} of the "
                f"{len(still_open):,} claims that the local checks left open."
            )

    def _coverage(self, scope: Scope) -> tuple[bool, list[str]]:
        """Whether there is anything to search, and what the search cannot reach."""
        wanted = {name.casefold() for name in scope.sources}
        if wanted == {"help"}:
            return True, ["Only Strongroom's manual was searched."]
        status = self._library.status(look=True)
        own = {source.name.casefold(): source for source in status.sources}
        named = [*map(self._library.source, scope.sources)] or self._library.sources()
        sources = [
            each if each.kind == "published" else own[each.name.casefold()] for each in named
        ]
        if (
            not scope.sources
            and (site := self._library.site_coverage())
            and site.problem
            and not site.documents
        ):
            raise SiteError(site.problem)
        limits = [*scope.sources, *(f"tag {t}" for t in scope.tags), *map(file_name, scope.paths)]
        notes = [f"The search was limited to {', '.join(limits)}."] if limits else []
        notes += (f"{source.name}: {gaps}" for source in sources if (gaps := _gaps(source)))
        # With no document of the user's, search would answer from the manual.
        if not any(source.documents for source in sources):
            holder = "What was chosen" if wanted else "The library"
            return False, [f"{holder} holds no documents, so nothing was checked.", *notes]
        if not any(source.documents for source in status.sources):
            return True, notes
        if not status.semantic:
            notes.append("The search went by keyword only, and can miss evidence in other words.")
        elif status.semantic_note:
            notes.append(status.semantic_note)
        return True, notes


async def _until_stopped(work: Coroutine[None, None, None], stop: CancelToken) -> None:
    working, stopped = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    try:
        await asyncio.wait([working, stopped], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        stopped.cancel()
    with suppress(asyncio.CancelledError):
        await working


def _claims_within_limit(draft: Draft) -> list[Sentence]:
    sentences = draft_claims(draft.text)
    if len(sentences) > MAX_CLAIMS:
        raise RefusedError(
            f"{draft.name} has {len(sentences):,} sentences and rows, and the limit is "
            f"{MAX_CLAIMS:,}. Check it in parts."
        )
    return sentences


def _gaps(source: Source) -> str:
    """What of a source was not searched, or may be out of date."""
    # A desk has no copy of a published source. The search raises if it cannot reach one.
    is_stale = not source.reachable and source.kind != "published"
    gaps = ["Out of reach, so it was searched as it was last read."] if is_stale else []
    if source.unread:
        gaps.append(f"{counted(source.unread, 'file')} could not be read, wholly or in part.")
    return " ".join([*gaps, *pending_sentences(source)])


def _independence_notes(check: DraftCheck, left_out: set[str]) -> Iterator[str]:
    """Names what was left out as the draft itself, and what may be that and was not."""
    if names := sorted(set(map(file_name, left_out))):
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        yield (
            "Not used as evidence, being the draft itself, a version of it or an export from "
            f"Strongroom: {', '.join(names[:_MOST_NAMED])}{more}."
        )
    # Part of a long report of one's own cannot be told from an extract of a source.
    copied = Counter(
        passage.path
        for claim in check.claims
        for passage, _ in check.evidence(claim)[:1]
        if check.words(claim) in " ".join(passage.text.split())
    )
    for path, count in copied.most_common(1):
        if count > max(2, len(check.claims) / 2):
            yield (
                f"Most of the draft stands word for word in {file_name(path)}. If that is your "
                "own text and not a source, it confirms nothing."
            )
