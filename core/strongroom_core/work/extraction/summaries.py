"""Checks each sentence of a summary against the document that it summarises."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import MappingProxyType
from typing import TYPE_CHECKING

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import WORST_FIRST, Claim, Evidence, tally
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.workspace.table import Cell

if TYPE_CHECKING:
    from strongroom_core.verification.verifier import Verifier

PASSAGES_PER_CLAIM = 3


@dataclass(frozen=True)
class SummaryChecker:
    """Gives a verdict to each sentence of a summary.

    `find` takes a document's path, some words and a limit, and gives the best passages.
    """

    verifier: Verifier
    redactor: Redactor
    find: Callable[[str, str, int], Sequence[Passage]]

    def checked(
        self,
        cell: Cell,
        document: StoredDocument,
        stop: CancelToken,
        remarks: Container[str] = (),
        cited: Mapping[int, Sequence[Passage]] = MappingProxyType({}),
    ) -> Cell:
        """Returns the cell with a claim for each sentence, and the worst of their verdicts.

        `remarks` are lines of the value that Strongroom wrote. A sentence for which nothing is
        `cited` cites the passages that match it best. It blocks.
        """
        text = "\n".join(" " * len(ln) if ln in remarks else ln for ln in cell.value.split("\n"))
        claims, sources = self.claims(text, document, stop, cited, cites_closest=True)
        stop.check()
        return _with_claims(cell, claims, sources)

    def claims(
        self,
        text: str,
        document: StoredDocument,
        stop: CancelToken,
        cited: Mapping[int, Sequence[Passage]],
        *,
        cites_closest: bool = False,
    ) -> tuple[list[Claim], tuple[Passage, ...]]:
        """Returns a claim for each sentence, and the passages that their evidence counts from 1.

        `cited` has the passages that a sentence was written from, by its start. Unless it is
        supported, they stay in its evidence with no quotation. Sentences that are left when `stop`
        is cancelled stay unchecked. It blocks.
        """
        by_start = {passage.start: passage for passage in document.passages}
        redacted = cache(partial(self.redactor.passage, document=document.text))
        sources: dict[Passage, int] = {}
        claims = []
        for sentence in claims_in(text):
            own = list(cited.get(sentence.start, ()))
            found = [] if stop.is_cancelled else self._best(document, by_start, sentence.text)
            tried = dict(enumerate(map(redacted, dict.fromkeys([*own, *found])), 1))
            claim = Claim(sentence.start, sentence.end)
            if not stop.is_cancelled:
                # A number in brackets is the document's own reference, and names no passage.
                cites = list(tried)[: len(own) or (len(found) if cites_closest else 0)]
                asked = replace(sentence, cites=cites, markers=[])
                claim = self.verifier.check_sentence(asked, tried).redacted(self.redactor.text)
            evidence = list(claim.evidence)
            if claim.verdict != "supported" or not evidence:
                kept = list(tried)[: len(own) or (cites_closest and not evidence)]
                evidence += (Evidence(number, "") for number in kept if number not in claim.numbers)
            numbered = tuple(
                Evidence(sources.setdefault(tried[each.number], len(sources) + 1), each.quote)
                for each in evidence
            )
            claims.append(replace(claim, evidence=numbered, is_matched=False))
        return claims, tuple(sources)

    def _best(
        self, document: StoredDocument, by_start: Mapping[int, Passage], words: str
    ) -> list[Passage]:
        if len(by_start) < 2:
            return document.passages
        found = self.find(document.path, words, PASSAGES_PER_CLAIM)
        known = (each.start for each in found if each.digest == document.digest)
        return [by_start[start] for start in known if start in by_start] or document.passages[:1]


def _with_claims(cell: Cell, claims: Sequence[Claim], sources: tuple[Passage, ...]) -> Cell:
    if not claims:
        return cell
    verdict = min((claim.verdict for claim in claims), key=WORST_FIRST.index)
    reason = f"Its sentences: {tally(claims)}."
    return replace(cell, verdict=verdict, reason=reason, claims=tuple(claims), sources=sources)
