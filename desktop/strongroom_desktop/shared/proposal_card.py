"""One proposal with its preview, and the buttons by which a person decides."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Literal

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from strongroom_core.base import NotFoundError, StrongroomError, Surface, tally
from strongroom_core.work import STATE_SENTENCES, Proposal, ProposalState, Report, SaveNote, doubts
from strongroom_desktop.shared.extraction_jobs import ExtractionJobsView, report_end
from strongroom_desktop.shared.navigation import WorkTarget
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.fields import TextField
from strongroom_desktop.widgets.labels import Badge, Label
from strongroom_desktop.widgets.layout import Item, column, panel, row, scrolling
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.panels import Card, InlineNotice
from strongroom_desktop.widgets.theme import Tone
from strongroom_desktop.widgets.utf16 import utf16_length

MOST_LINES = 10
_LABEL = re.compile(r"[A-Z][A-Za-z ]{1,24}:(?= |$)")
# Only doubts stand out. Support does not, since a note's own text could spell that out too.
_DOUBT = re.compile(r"\((contradicted|unconfirmed)\)|\b(Contradicted|Unconfirmed):(?= “)")


class _PreviewColours(QSyntaxHighlighter):
    is_diff = False

    def highlightBlock(self, text: str) -> None:
        # Green would make an added sentence look supported.
        if self.is_diff and text.startswith(("+", "-")):
            style = _style("accent", "selected") if text[0] == "+" else _style("muted", "hover")
            style.setFontStrikeOut(text[0] == "-")
            self.setFormat(0, self.currentBlock().length(), style)
        if label := not self.is_diff and _LABEL.match(text):
            strong = QTextCharFormat()
            strong.setFontWeight(QFont.Weight.DemiBold)
            self.setFormat(0, label.end(), strong)
        for doubt in _DOUBT.finditer("" if self.is_diff and text[:1] == "-" else text):
            tone = "error" if "ontradicted" in doubt[0] else "warning"
            style = _style(tone, f"{tone}_soft")
            style.setFontWeight(QFont.Weight.DemiBold)
            self.setFormat(utf16_length(text[: doubt.start()]), len(doubt[0]), style)


def _style(ink: str, fill: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.colour(ink))
    style.setBackground(theme.colour(fill))
    return style


class PreviewView(TextField):
    """A proposal's exact change. Unless it `fills_page`, it fits its text, up to ten lines."""

    def __init__(self, fills_page: bool) -> None:
        super().__init__("Preview of the change")
        self.setReadOnly(True)
        self.setProperty("look", "quiet")
        self._text = ""
        self._colours = _PreviewColours(self.document())
        if fills_page:
            self.setMinimumHeight(self.fontMetrics().lineSpacing() * MOST_LINES)
        else:
            self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_change(self, text: str, is_diff: bool) -> None:
        if text != self._text:
            self._text, self._colours.is_diff = text, is_diff
            self.setPlainText(text)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._colours.rehighlight()
        super().changeEvent(event)

    def _fit(self) -> None:
        # A plain-text document measures its height in lines.
        lines = min(int(self.document().size().height()), MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 26)


def _capped(view: MarkdownView) -> QWidget:
    """As tall as the text, up to twice the lines of a plain preview, and then it scrolls."""
    area, most = scrolling(column(view)), view.fontMetrics().lineSpacing() * 2 * MOST_LINES
    sized = view.document().documentLayout().documentSizeChanged
    sized.connect(lambda size: area.setFixedHeight(min(round(size.height()) + 4, most)))
    return area


STATE_BADGES: dict[ProposalState, tuple[str, Tone | Literal["plain"]]] = {
    "pending": ("Waiting", "info"),
    "applied": ("Applied", "success"),
    "rejected": ("Rejected", "plain"),
    "expired": ("Expired", "plain"),
    "stale": ("Out of date", "warning"),
    "undone": ("Undone", "plain"),
}


class ProposalCard(LiveWidget):
    topics = ("proposals",)

    def __init__(self, shell: Shell, proposal_id: str, *, fills_page: bool = False) -> None:
        super().__init__(shell)
        self._id = proposal_id
        self._result: WorkTarget | None = None
        self._summary = Label(
            look="heading" if fills_page else "strong", wrap=True, selectable=True
        )
        self._badge = Badge()
        self._preview = PreviewView(fills_page)
        self._note = MarkdownView("Preview of the note", grows=not fills_page)
        self._note.opened.connect(shell.open_passage)
        self._note_holder = self._note if fills_page else _capped(self._note)
        self._shown_note: Report | None = None
        self._checks = Label(look="muted", wrap=True)
        self._notice = InlineNotice()
        self._state = Label(look="muted", wrap=True)
        # The Work page shows every job above its tabs.
        self._jobs = None if fills_page else ExtractionJobsView(shell, only="")
        self._approve = Button("Approve", lambda: shell.run(self._apply()), "primary", icon="check")
        self._reject = Button("Reject", lambda: shell.run(self._decide("reject")))
        self._undo = Button("Undo", lambda: shell.run(self._decide("undo")), icon="undo")
        self._open = Button("Open", lambda: shell.go(self._result or "work"))
        self._buttons = [self._undo, self._open, self._reject, self._approve]
        items: list[Item] = [
            row((self._summary, 1), self._badge),
            self._checks,
            (self._preview, 1),
            (self._note_holder, 1),
            *filter(None, [self._jobs]),
            self._notice,
            row((self._state, 1), *self._buttons),
        ]
        self._card = panel(column(*items, gap=12)) if fills_page else Card(*items, gap=12)
        self.setLayout(column(self._card))
        self._card.hide()

    async def load(self) -> None:
        try:
            proposal, self._result, note = await self.shell.call(self._fetch)
        except NotFoundError:
            self._card.hide()
            return
        self._summary.setText(proposal.summary)
        self._badge.set(*STATE_BADGES[proposal.state])
        self._preview.show_change(proposal.preview, proposal.is_diff)
        self._show_note(note)
        self._state.setText(STATE_SENTENCES[proposal.state])
        kind, name = (self._result.kind, self._result.name) if self._result else ("", "")
        is_applied = proposal.state == "applied"
        self._open.set_text(f"Open {kind}")
        self._show(self._approve, proposal.state == "pending")
        self._show(self._reject, proposal.state == "pending")
        self._show(self._undo, proposal.can_undo)
        self._show(self._open, is_applied and bool(kind))
        if self._jobs:
            self._jobs.follow(name if is_applied and kind == "table" else "")
        self._card.show()

    def _fetch(self) -> tuple[Proposal, WorkTarget | None, Report | None]:
        """Returns the proposal, what it makes, and the text of a new note or of an addition."""
        proposal = self.runtime.proposals.get(self._id)
        action = self.runtime.proposals.action(self._id)
        note = None
        if isinstance(action, SaveNote) and (action.append or not proposal.is_diff):
            note = self.runtime.workspace.checked_report(action.note.report)
        return proposal, WorkTarget.from_subject(action.subject), note

    def _show_note(self, note: Report | None) -> None:
        claims = () if note is None or note.is_unsourced else note.claims
        if note and note != self._shown_note:
            self._note.set_claims(note.markdown, claims, note.sources)
        self._shown_note = note
        doubted = doubts(note.markdown, claims) if note else ()
        self._checks.say(
            "\n".join([f"Claims: {tally(claims)}.", *islice(doubted, MOST_LINES)]) if claims else ""
        )
        self._checks.set_look("warning" if any(claim.is_doubted for claim in claims) else "muted")
        self._preview.setVisible(note is None)
        self._note_holder.setVisible(note is not None)

    def _show(self, button: QWidget, shown: bool) -> None:
        button.setVisible(shown)
        button.setEnabled(True)

    async def _apply(self) -> None:
        # This task has no owner: the work goes on when the card is gone.
        shell, proposal_id, target = self.shell, self._id, self._result
        if await self._decide("approve"):
            if target and target.kind in ("note", "table"):
                shell.add_to_case("note" if target.kind == "note" else "table", target.name)
            await report_end(shell, shell.runtime.proposals.follow_up(proposal_id, "window"))

    async def _decide(self, verb: Literal["approve", "reject", "undo"]) -> bool:
        decide: Callable[[str, Surface], Proposal] = getattr(self.runtime.proposals, verb)
        for button in self._buttons:
            button.setEnabled(False)
        self._notice.clear()
        try:
            await self.shell.call(decide, self._id, "window")
        except StrongroomError as error:
            if not isValid(self):
                raise
            self._notice.fail(str(error))
            return False
        finally:
            if isValid(self):
                self.reload()
        return True
