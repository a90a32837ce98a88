"""Checks each sentence of a summary against the document that it summarises."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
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
    """`find` takes a document's path, some words and a limit, and gives the best passages."""

    verifier: Verifier
    redactor: Redactor
    find: Callable[[str, str, int], Sequence[Passage]]

    def checked(
        self, cell: Cell, document: StoredDocument, stop: CancelToken, remarks: Container[str] = ()
    ) -> Cell:
        """Returns the cell with a claim for each sentence, and the worst of their verdicts.

        `remarks` are lines of the value that Strongroom wrote. It blocks.
        """
        cited: dict[Passage, int] = {}
        claims = []
        text = "\n".join(" " * len(ln) if ln in remarks else ln for ln in cell.value.split("\n"))
        for sentence in claims_in(text):
            stop.check()
            best = dict(enumerate(self._best_passages(document, sentence.text), 1))
            # A number in brackets is the document's own reference, and names no passage.
            claim = self.verifier.check_sentence(
                replace(sentence, cites=list(best), markers=[]), best
            ).redacted(self.redactor.text)
            evidence = tuple(
                Evidence(cited.setdefault(best[each.number], len(cited) + 1), each.quote)
                for each in claim.evidence or [Evidence(1, "")]
            )
            claims.append(replace(claim, evidence=evidence, is_matched=False))
        return _with_claims(cell, claims, tuple(cited))

    def _best_passages(self, document: StoredDocument, words: str) -> list[Passage]:
        passages = document.passages
        if len(passages) > 1:
            by_start = {passage.start: passage for passage in passages}
            found = self.find(document.path, words, PASSAGES_PER_CLAIM)
            known = (each.start for each in found if each.digest == document.digest)
            passages = [by_start[start] for start in known if start in by_start] or passages[:1]
        return [self._redacted(document, passage) for passage in passages]

    def _redacted(self, document: StoredDocument, passage: Passage) -> Passage:
        self.redactor.learn(document.text, passage.start, passage.end)
        title, heading, text = map(
            self.redactor.text, (passage.title, passage.heading, passage.text)
        )
        return replace(passage, title=title, heading=heading, text=text)


def _with_claims(cell: Cell, claims: Sequence[Claim], sources: tuple[Passage, ...]) -> Cell:
    if not claims:
        return cell
    verdict = min((claim.verdict for claim in claims), key=WORST_FIRST.index)
    reason = f"Its sentences: {tally(claims)}."
    return replace(cell, verdict=verdict, reason=reason, claims=tuple(claims), sources=sources)
