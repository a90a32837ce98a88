"""A conversation as it leaves the program: as JSON for scripts, or as a report for people."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from strongroom_core.base.documents.claims import (
    NOT_CHECKED,
    VERDICT_WORDS,
    Claim,
    claim_json,
    tally,
    with_verdicts,
)
from strongroom_core.base.documents.passage import Passage
from strongroom_core.records.conversations.sessions import Sessions
from strongroom_core.records.conversations.transcript import Citation, TurnResult
from strongroom_core.records.conversations.turns import Turn, claims_of
from strongroom_core.work.workspace.exports.report import Report, closed, escape
from strongroom_core.work.workspace.verdicts import shifted, wording

ENDINGS = {"cut_short": "The answer was cut short.", "cancelled": "Stopped."}
UNVERIFIED = " (unverified)"


def turn_json(turn: Turn) -> dict[str, Any]:
    ending, claims, sources = turn.ending, turn.claims, turn.sources
    doubted = [(c.start, c.end) for c in ending.claims or () if c.is_doubted]
    return {
        "session": turn.session,
        "job": turn.question.job,
        "answer": ending.answer,
        "stop": ending.stop,
        "model": ending.model or None,
        "error": ending.error or None,
        "citations": [
            _source_json(cited.number, turn.source(cited.number))
            | {"valid": cited.valid, "matched": cited.matched, "problem": cited.problem or None}
            for cited in once_each(ending)
        ],
        "proposals": turn.proposals,
        "sources": [_source_json(number, passage) for number, passage in sources.items()],
        "claims": [claim_json(ending.answer, claim, sources) for claim in claims],
        "unsupported": [ending.answer[start:end] for start, end in doubted or ending.unsupported],
        "declined": ending.declined,
        "corrected": list(ending.corrected),
        "notices": [notice.text for notice in turn.notices],
    }


def once_each(ending: TurnResult) -> list[Citation]:
    """One citation for each number: an unverified one, if any use of that number is."""
    by_number: dict[int, Citation] = {}
    for cited in ending.citations:
        if by_number.setdefault(cited.number, cited).valid and not cited.matched:
            by_number[cited.number] = cited
    return list(by_number.values())


def annotated(ending: TurnResult) -> str:
    """The answer with Strongroom's checks written into it, for plain text."""
    marked = with_verdicts(*_with_unverified(ending, claims_of(ending)))
    return "\n\n".join(filter(None, [marked, correction_notice(ending)]))


def correction_notice(ending: TurnResult) -> str:
    """Says that the answer was corrected, and what was wrong before. Empty if it was not."""
    if not ending.corrected:
        return ""
    wrong = (f"“{wording(each, Claim(0, len(each)))}”" for each in ending.corrected)
    return (
        f"This answer was corrected. The sources contradicted its first version: {' '.join(wrong)}"
    )


def verdict_list(turn: Turn) -> str:
    """Each claim with its verdict, reason and evidence, as plain text."""
    claims = turn.claims
    lines = [f"Claims: {tally(claims)}"] if claims else []
    for claim in claims:
        lines.append(
            f"- {VERDICT_WORDS[claim.verdict].capitalize()}: {wording(turn.ending.answer, claim)}"
        )
        lines += [f"    {claim.reason}"] if claim.reason != NOT_CHECKED else []
        for each in claim.evidence:
            source = f"[{each.number}]" if each.number else "Strongroom's own report:"
            match = " (matched by Strongroom)" if claim.is_matched and each.number else ""
            lines.append(f"    {source} “{' '.join(each.quote.split())}”{match}")
    return "\n".join(lines)


def _with_unverified(ending: TurnResult, claims: Iterable[Claim]) -> tuple[str, list[Claim]]:
    """The answer with a word after each unverified marker, and its claims' places in that."""
    answer = ending.answer
    ends = sorted({cited.end for cited in ending.citations if not cited.valid})
    text = UNVERIFIED.join(answer[a:b] for a, b in pairwise([0, *ends, len(answer)]))

    def moved(offset: int) -> int:
        return offset + len(UNVERIFIED) * bisect_right(ends, offset)

    return text, [replace(c, start=moved(c.start), end=moved(c.end)) for c in claims]


def conversation_report(sessions: Sessions, session: str) -> Report:
    markdown = ""
    claims: list[Claim] = []
    sources: dict[int, Passage] = {}
    for turn in sessions.turns(session, live=False):
        ending = turn.ending
        quoted = "\n".join(f"> {line}" for line in turn.question.text.splitlines())
        markdown += f"## Question\n\n{quoted}\n\n## Answer\n\n"
        answer, own = _with_unverified(ending, turn.claims)
        claims += shifted(own, len(markdown))
        notices = [escape(correction_notice(ending)), *(notice.text for notice in turn.notices)]
        notices.append(ending.error or ENDINGS.get(ending.stop, ""))
        blocks = [closed(answer), *(f"*{notice}*" for notice in notices if notice)]
        markdown += "".join(f"{block}\n\n" for block in blocks if block)
        used = {cited.number for cited in ending.citations}.union(*(c.numbers for c in own))
        sources |= {number: passage for number, passage in turn.sources.items() if number in used}
    return Report(sessions.get(session).title, markdown.rstrip("\n"), sources, claims=claims)


def _source_json(number: int, passage: Passage | None) -> dict[str, Any]:
    fields = ("path", "page", "title", "heading", "text")
    values = {name: getattr(passage, name, None) for name in fields}
    label = (passage.page_label or None) if passage else None
    return {"number": number} | values | {"path": values["path"] or None, "label": label}
