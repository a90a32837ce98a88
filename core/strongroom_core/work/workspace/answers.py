"""An answer with its sources and verdicts, made fit to be kept in a note."""

from collections.abc import Container
from dataclasses import replace

from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import resolve
from strongroom_core.records.conversations.transcript import (
    NumberedPassage,
    ToolResult,
    TurnResult,
)
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.records.redaction.redactor import Redactor


def redacted_answer(turn: Turn, redactor: Redactor) -> tuple[str, dict[int, Passage], list[Claim]]:
    """Returns the answer, its sources and its claims, redacted as a stored conversation is.

    A live turn still holds its secrets.
    """
    numbers = {*turn.sources, *(number for claim in turn.claims for number in claim.numbers)}
    given = [NumberedPassage(n, passage) for n in sorted(numbers) if (passage := turn.source(n))]
    for item in given:
        redactor.learn(item.passage.text)
    step = ToolResult("", "", "", tuple(given)).redacted(redactor)
    sources = {item.number: item.passage for item in step.passages}
    ending = replace(turn.ending, claims=turn.claims).redacted(redactor, turn.passages)
    text, claims = _with_unknown_marked(ending, sources)
    return text, sources, claims


def _with_unknown_marked(ending: TurnResult, given: Container[int]) -> tuple[str, list[Claim]]:
    """Marks each number that was never given, which the note may later use for a passage."""
    text, claims = ending.answer, list(ending.claims or ())
    known = {cited.number: cited.number for cited in ending.citations if cited.number in given}
    markers = {(cited.start, cited.end) for cited in ending.citations if cited.number not in given}
    for start, end in sorted(markers, reverse=True):
        marked = resolve(text[start:end], known)
        text, added = text[:start] + marked + text[end:], len(marked) - (end - start)
        claims = [
            replace(c, start=c.start + added * (c.start >= end), end=c.end + added * (c.end >= end))
            for c in claims
        ]
    return text, claims
