"""What the checks found, as it stands under an answer and as it is copied."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from strongroom_core.agent import Answered, annotated
from strongroom_core.base import VERDICT_WORDS, Claim, Passage, counted, sentences, tally
from strongroom_core.records import Turn
from strongroom_desktop.shared.clipboard import rich_data
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row
from strongroom_desktop.widgets.marks import (
    STYLES,
    VERDICT_TONES,
    Mark,
    evidence_passage,
    explain,
    short_quote,
)
from strongroom_desktop.widgets.panels import Fold
from strongroom_desktop.widgets.theme import GAP, TIGHT
from strongroom_desktop.widgets.words import source_name

BEING_CHECKED = "This is being checked."


def sources_of(turn: Turn) -> dict[int, Passage]:
    """The turn's passages, with any from an earlier turn that holds evidence."""
    numbers = (number for claim in turn.ending.claims or () for number in claim.numbers)
    return turn.sources | {n: passage for n in numbers if (passage := turn.source(n))}


def used_numbers(turn: Turn) -> set[int]:
    """The passages that the answer cites, or that hold its evidence."""
    numbers = {number for claim in turn.ending.claims or () for number in claim.numbers}
    return numbers | {citation.number for citation in turn.ending.citations}


def marked_claims(turn: Turn) -> list[Claim]:
    """The claims that get a mark. An answer that was never checked keeps only its old warnings."""
    if turn.ending.claims is not None:
        return list(turn.ending.claims)
    return [claim for claim in turn.claims if claim.is_doubted]


def marked_so_far(answered: Answered) -> list[Claim]:
    """The marks of an answer that is being checked."""
    if answered.turn.ending.claims is not None:
        return list(answered.claims)
    return [Claim(claim.start, claim.end, reason=BEING_CHECKED) for claim in answered.claims]


def words_of(answer: str, claim: Claim) -> str:
    """A claim without its markers and Markdown."""
    words = " ".join(each.text for each in sentences(answer[claim.start : claim.end]))
    return short_quote(words.strip("| ").replace(" | ", " · "))


def correction(turn: Turn) -> str:
    """Says what an earlier answer got wrong, if this one replaced it."""
    if not (wrong := turn.ending.corrected):
        return ""
    said = " ".join(f"“{words_of(each, Claim(0, len(each)))}”" for each in wrong)
    return (
        f"Corrected. The first answer said: {said} "
        "The sources contradict that, so the model answered again."
    )


def copied(turn: Turn, caveat: str) -> QMimeData:
    """The answer with its verdicts, the reason for each doubt, and its sources."""
    answer, sources = turn.ending.answer, sources_of(turn)
    doubts = [
        f"- “{words_of(answer, claim)}” {explain(_mark(claim), sources).as_text()}"
        for claim in marked_claims(turn)
        if claim.is_doubted
    ]
    named = [
        f"[{number}] {source_name(passage)} ({passage.path or short_quote(passage.text)})"
        for number in sorted(used_numbers(turn))
        if (passage := sources.get(number))
    ]
    lists = {"In doubt:": doubts, "Sources:": named}
    parts = ["\n".join([title, *lines]) for title, lines in lists.items() if lines]
    marked, after = annotated(turn.ending), "\n\n".join(filter(None, [caveat, *parts]))
    text = f"{marked}\n\n{after}".strip().replace("\xa0", " ")
    return rich_data(text, marked, *filter(None, after.split("\n")))


def _mark(claim: Claim) -> Mark:
    return Mark(claim.verdict, tuple(claim.numbers), claim)


def _evidence_link(shell: Shell, claim: Claim, sources: Mapping[int, Passage]) -> list[QWidget]:
    """A link to the claim's first evidence, if it has any."""
    passage = claim.evidence and evidence_passage(claim, claim.evidence[0].number, sources)
    if not passage:
        return []
    return [Button(source_name(passage), partial(shell.open_passage, passage), "source")]


class Contradiction(QFrame):
    """A contradicted claim, with what its source says instead."""

    def __init__(self, shell: Shell, turn: Turn, claim: Claim) -> None:
        super().__init__()
        self.setProperty("panel", "contradiction")
        reason = f"{STYLES['contradicted'].glyph} {claim.reason}"
        lines = [Label(reason, "error", wrap=True, selectable=True)]
        if claim.evidence:
            speaker = "The passage says" if claim.numbers else "The tool reported"
            said = " … ".join(short_quote(each.quote) for each in claim.evidence)
            lines.append(Label(f"{speaker}: “{said}”", wrap=True, selectable=True))
        claimed = ElidedLabel(f"The answer says: “{words_of(turn.ending.answer, claim)}”", "small")
        claimed.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        foot = row((claimed, 1), *_evidence_link(shell, claim, sources_of(turn)))
        self.setLayout(column(*lines, foot, gap=TIGHT, margin=(12, GAP)))


class VerdictSummary(Fold):
    """Counts an answer's verdicts, and unfolds to every claim with its reason."""

    def __init__(self, shell: Shell, turn: Turn) -> None:
        claims = turn.claims
        title = f"{counted(len(claims), 'claim')}: {tally(claims)}"
        if matched := sum(claim.is_matched for claim in claims):
            is_starred = any(not cited.matched for cited in turn.ending.citations)
            title += f" · {matched:,} matched by Strongroom{'*' * is_starred}"
        lines = column(gap=GAP, margin=(0, TIGHT, 0, GAP))
        super().__init__(title, panel(lines))

        def fill() -> None:
            for claim in claims[lines.count() :]:
                lines.addWidget(_claim_line(shell, turn, claim))

        self.button.clicked.connect(fill)


def _claim_line(shell: Shell, turn: Turn, claim: Claim) -> QWidget:
    sources = sources_of(turn)
    badge = Badge(STYLES[claim.verdict].glyph, VERDICT_TONES[claim.verdict])
    badge.setAccessibleName(VERDICT_WORDS[claim.verdict])
    badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
    badge.setFixedWidth(badge.fontMetrics().height() + GAP)
    explanation = explain(_mark(claim), sources)
    reason = Label(f"{explanation.title}. {explanation.reason}", "small", wrap=True)
    words = column(
        Label(words_of(turn.ending.answer, claim), wrap=True, selectable=True),
        row((reason, 1), *_evidence_link(shell, claim, sources)),
        gap=0,
    )
    return panel(row(column(badge, STRETCH), (words, 1)))
