"""One question and its answer, as it arrives and when it is complete."""

import textwrap
import time
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QGuiApplication
from PySide6.QtWidgets import QWidget

from strongroom_core.agent import PLAN_SUBJECT, Answered, TurnEvent, Working
from strongroom_core.base import Claim, Passage
from strongroom_core.models import ReasoningDelta, Restarted, TextDelta
from strongroom_core.records import Question, ToolResult, Turn, TurnNotice, TurnResult
from strongroom_core.work import STATE_SENTENCES
from strongroom_desktop.shared.conversation import verdicts
from strongroom_desktop.shared.conversation.comparison import comparison_card
from strongroom_desktop.shared.conversation.jobs import TurnJob
from strongroom_desktop.shared.conversation.plan_card import PlanCard
from strongroom_desktop.shared.conversation.sources import SourceList, sources_line
from strongroom_desktop.shared.navigation import MODEL_SETTINGS, SearchTarget, WorkTarget
from strongroom_desktop.shared.proposal_card import ProposalCard
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs, theme
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import STRETCH, clear, column, panel, row
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.panels import Fold, InlineNotice, ProgressBar
from strongroom_desktop.widgets.theme import GAP, WIDE
from strongroom_desktop.widgets.words import source_name

SHOWN_OF_A_STEP = 3000
NO_MODEL = "No model answered, so here is what a search finds."
NOTHING_FOUND = "No model answered, and no passage matches the question."
DECLINED = "No answer was found in what was read. Other words may find one."
NEVER_CHECKED = "This answer was not checked against its sources."
UNFINISHED = {
    "cut_short": "The answer was cut short: the model ran out of room.",
    "cancelled": "Stopped.",
}
NOTE_NAME_CHARS = 60


class TurnView(QWidget):
    """Shows a question with its steps, answer, verdicts and sources.

    `retried` and `edited` give the question, to be sent again or to be changed first.
    `started` gives the one that carries out a research plan.
    """

    retried = Signal(object)
    started = Signal(object)
    edited = Signal(object)

    def __init__(
        self, shell: Shell, question: Question, passages: dict[int, Passage], *, has_jobs: bool
    ) -> None:
        super().__init__()
        self._shell, self._question = shell, question
        self._passages = dict(passages)
        self.turn: Turn | None = None
        # The research plan that this turn made or carries out.
        self.plan_id = question.plan
        # The answer is whole and in view, and the turn goes on.
        self.is_checking = False
        self._text = self._thoughts = ""
        self._shown_steps: list[ToolResult] = []
        self._cards: set[str] = set()
        self._steps = column(gap=0)
        self._reasoning = Fold("Reasoning", Label(look="muted", wrap=True, selectable=True))
        self._doing = ElidedLabel("Searching your documents…", "muted")
        self._count, self._bar = Label(look="small"), ProgressBar("Progress of the job")
        self._progress = panel(
            column(row((self._doing, 1), self._count), self._bar, gap=6, margin=(4, 4, 4, 0))
        )
        self._job = TurnJob(question)
        # Queued, since asking again disables the button while its menu still has the key.
        self._job.changed.connect(self.retried, Qt.ConnectionType.QueuedConnection)
        self.answer = MarkdownView("Answer", grows=True)
        self.answer.cited.connect(self._open)
        self.answer.opened.connect(shell.open_passage)
        self._notices, self._proposals, self._findings = column(), column(), column()
        self._plans = column()
        self._plan = panel(self._plans)
        self._tally, self._sources = column(gap=0), column(gap=0)
        self._status = Label(look="muted", wrap=True)
        self._why_unchecked = Label(look="small", wrap=True)
        for line in (self._status, self._why_unchecked):
            line.setContentsMargins(4, 4, 0, 4)
        self._copy_button = Button("Copy", self._copy, "quiet", icon="copy")
        self._save_button = Button(
            "Save as note", lambda: shell.run(self._save(), owner=self), "quiet", icon="note"
        )
        self._edit_button = Button(
            "Edit question", lambda: self.edited.emit(question), "quiet", icon="edit"
        )
        self._retry_button = Button(
            "Retry", lambda: self.retried.emit(question), "quiet", icon="refresh"
        )
        self._model = ElidedLabel(look="small")
        buttons = self._copy_button, self._save_button, self._edit_button, self._retry_button
        self._actions = panel(row(*buttons, STRETCH, self._model, gap=0))
        self._redraw_timer = QTimer(self, singleShot=True, interval=40)
        self._redraw_timer.timeout.connect(self._draw)
        asked = Label(question.text, "reading", wrap=True, selectable=True)
        bubble = panel(row(asked, margin=(14, 9)), "bubble")
        metrics = QFontMetrics(theme.font("reading"))
        bubble.setMaximumWidth(metrics.size(0, question.text[:2000]).width() * 101 // 100 + 32)
        self.setLayout(
            column(
                column(
                    row(WIDE * 3, STRETCH, (bubble, 1000), gap=0), row(STRETCH, self._job), gap=2
                ),
                column(self._steps, self._reasoning, self._progress, gap=0),
                row(self.answer, margin=(4, 0)),
                self._findings,
                column(self._tally, self._status, self._why_unchecked, gap=0),
                self._proposals,
                self._notices,
                self._plan,
                self._sources,
                self._actions,
            )
        )
        for waiting in (
            self._reasoning,
            self.answer,
            self._why_unchecked,
            self._status,
            self._actions,
            self._bar,
            self._plan,
        ):
            waiting.hide()
        if not has_jobs:
            self._job.hide()

    def take(self, event: TurnEvent) -> None:
        match event:
            case Answered(turn):
                if not self.is_checking:
                    self._status.say("Checking…")
                self._show(turn, verdicts.marked_so_far(event), is_checking=True)
            case TextDelta(text):
                self._text += text
            case ReasoningDelta(text):
                self._thoughts += text
            case Restarted():
                self._text = ""
            case Working(label) if self.is_checking:
                self._status.say(f"{label}…")
            case Working():
                self._show_progress(event)
            case ToolResult():
                self._add_step(event)
                if self._bar.isHidden():
                    self._doing.setText("Waiting for the model…")
            case TurnNotice():
                self._add_notice(event)
        if not self._redraw_timer.isActive():
            self._redraw_timer.start()

    def finish(self, turn: Turn) -> None:
        """Shows a complete turn: one that has just ended, a stored one, or a later state of one."""
        self.turn = turn
        self._show(turn, verdicts.marked_claims(turn), is_checking=False)

    def shows(self, turn: Turn) -> bool:
        shown = self.turn
        if shown is None or (turn.ending.stop != "answered" and shown.replaced != turn.replaced):
            return False
        return (shown.entries, shown.ending) == (turn.entries, turn.ending)

    def offer_retry(self, offered: bool) -> None:
        self._retry_button.setVisible(offered)
        self._edit_button.setVisible(offered)
        self._job.setEnabled(offered)

    def offer_plan(self, offered: bool) -> None:
        self._plan.setVisible(offered and self._plans.count() > 0)

    def set_busy(self, busy: bool) -> None:
        """Disables the plan while any turn of the conversation runs."""
        self._plan.setEnabled(not busy)

    def explain_unchecked(self, why: str) -> bool:
        """Says why the checks left claims unchecked, and returns whether they left any."""
        claims = self.turn.ending.claims if self.turn else None
        has_unchecked = any(claim.verdict == "unchecked" for claim in claims or ())
        self._why_unchecked.say(why if has_unchecked else "")
        return has_unchecked

    def _show(self, turn: Turn, claims: list[Claim], *, is_checking: bool) -> None:
        self.is_checking = is_checking
        self._redraw_timer.stop()
        self._progress.hide()
        self._job.show_question(turn.question)
        if turn.steps != self._shown_steps:  # Otherwise one that the user unfolded stays open.
            clear(self._steps)
            self._shown_steps = []
            for step in turn.steps:
                self._add_step(step)
        for part in (self._notices, self._findings, self._tally, self._sources):
            clear(part)
        for notice in turn.notices:
            self._add_notice(notice)
        self._show_reasoning(turn.reasoning)
        ending = turn.ending
        if ending.stop == "no_model":
            self.answer.set_markdown(NO_MODEL if turn.sources else NOTHING_FOUND)
        else:
            self.answer.set_claims(ending.answer, claims, verdicts.sources_of(turn))
        self.answer.setVisible(bool(ending.answer))
        if outcome := self._ending_notice(ending):
            self._notices.addWidget(outcome)
        if turn.replaced and ending.stop != "answered":
            self._notices.addWidget(self._earlier_answer(turn.replaced))
        self._add_verdicts(turn)
        self._add_sources(turn)
        self._add_plan(turn)
        is_only_a_plan = self.plan_id and not turn.question.plan
        has_answer = bool(ending.answer) and ending.stop != "no_model" and not is_only_a_plan
        self._copy_button.setVisible(has_answer)
        self._save_button.setVisible(has_answer and not ending.declined)
        self._model.setText(ending.model)
        self._actions.setVisible(not is_checking)

    def _draw(self) -> None:
        if self.is_checking:
            return
        began = time.monotonic()
        self._show_reasoning(self._thoughts)
        self._progress.setVisible(not self._text)
        self.answer.setVisible(bool(self._text))
        self.answer.set_markdown(self._text, self._passages)
        # A long answer takes longer to draw, so it is drawn less often.
        self._redraw_timer.setInterval(40 + int(5000 * (time.monotonic() - began)))

    def _show_progress(self, working: Working) -> None:
        self._doing.setText(f"{working.label}…")
        self._count.setText(f"{working.done:,} of {working.total:,}" if working.total else "")
        self._bar.setVisible(bool(working.total))
        if working.total:
            self._bar.set(working.done, working.total)

    def _show_reasoning(self, text: str) -> None:
        self._reasoning.setVisible(bool(text))
        self._reasoning.content.setProperty("text", text.strip())

    def _add_step(self, step: ToolResult) -> None:
        self._shown_steps.append(step)
        self._passages |= {given.number: given.passage for given in step.passages}
        lines = (
            item if isinstance(item, str) else f"[{item.number}] {source_name(item.passage)}"
            for item in step.items
        )
        text = "\n".join(lines)
        if len(text) > SHOWN_OF_A_STEP:
            text = f"{text[:SHOWN_OF_A_STEP]}…"
        title = f"{step.label} (failed)" if step.failed else step.label
        details = Label(text, "small", wrap=True, selectable=True)
        self._steps.addWidget(Fold(" ".join(title.split()), details))
        if card := comparison_card(self._shell, step):
            self._steps.addWidget(panel(column(card, margin=(0, GAP))))
        if step.proposal and step.proposal not in self._cards:
            self._cards.add(step.proposal)
            self._proposals.addWidget(ProposalCard(self._shell, step.proposal))

    def _add_notice(self, notice: TurnNotice) -> None:
        if notice.kind == "notice":
            # With no background, so that a contradiction is what stands out.
            remark = Label(notice.text, "muted", wrap=True, selectable=True)
            icon = column(Icon("info", "info"), STRETCH)
            self._notices.addWidget(panel(row(icon, (remark, 1), margin=(5, 0, 0, 0))))
        elif not notice.text.endswith(tuple(STATE_SENTENCES.values())):
            # The proposal's own card shows its state.
            self._notices.addWidget(Label(notice.text, "small", wrap=True))

    def _add_verdicts(self, turn: Turn) -> None:
        claims = turn.ending.claims
        for claim in claims or ():
            if claim.verdict == "contradicted":
                self._findings.addWidget(verdicts.Contradiction(self._shell, turn, claim))
        if corrected := verdicts.correction(turn):
            self._findings.addWidget(InlineNotice(corrected))
        if claims:
            self._tally.addWidget(verdicts.VerdictSummary(self._shell, turn))
        if not self.is_checking:
            self._status.say(NEVER_CHECKED if claims is None and turn.claims else "")

    def _earlier_answer(self, turn: Turn) -> QWidget:
        """Returns a fold with the old answer, for when its replacement did not come."""
        answer = MarkdownView("Earlier answer", grows=True)
        claims = verdicts.marked_claims(turn)
        answer.set_claims(turn.ending.answer, claims, verdicts.sources_of(turn))
        answer.opened.connect(self._shell.open_passage)
        return Fold("The answer that this was to replace", answer)

    def _add_plan(self, turn: Turn) -> None:
        subjects = (step.subject for step in turn.steps if step.subject.startswith(PLAN_SUBJECT))
        self.plan_id = self.plan_id or next(subjects, "").removeprefix(PLAN_SUBJECT)
        if self.plan_id and not self._plans.count():
            card = PlanCard(self._shell, self.plan_id)
            card.started.connect(self.started)
            self._plans.addWidget(card)

    def _add_sources(self, turn: Turn) -> None:
        ending, sources = turn.ending, verdicts.sources_of(turn)
        if not sources:
            return
        if turn.question.plan and not ending.answer:
            return  # They were found, but many of them have not been read yet.
        if ending.stop == "no_model" or (ending.stop == "failed" and not ending.answer):
            self._sources.addWidget(SourceList(self._shell, sources, excerpts=True))
        else:
            self._sources.addWidget(sources_line(self._shell, sources, verdicts.used_numbers(turn)))

    def _ending_notice(self, ending: TurnResult) -> QWidget | None:
        match ending.stop:
            case "failed":
                settings = ("Model settings", partial(self._shell.go, MODEL_SETTINGS))
                return InlineNotice(ending.error, "error", settings)
            case "limit":
                return InlineNotice(ending.error, "warning")
            case "cut_short":
                return InlineNotice(UNFINISHED["cut_short"], "warning")
            case "cancelled":
                return InlineNotice(ending.error or UNFINISHED["cancelled"])
            case "answered" if ending.declined and not self.is_checking:
                search = ("Search", partial(self._shell.go, SearchTarget(self._question.text)))
                return InlineNotice(DECLINED, "info", search)
        return None

    def _open(self, number: int) -> None:
        if passage := self._passages.get(number):
            self._shell.open_passage(passage)

    def _copy(self) -> None:
        if (turn := self.turn) is None:
            return
        caveat = turn.ending.error or UNFINISHED.get(turn.ending.stop, "")
        QGuiApplication.clipboard().setMimeData(verdicts.copied(turn, caveat))
        self._shell.toast("Copied the answer with its verdicts and sources.")

    async def _save(self) -> None:
        shell, turn = self._shell, self.turn
        suggested = textwrap.shorten(self._question.text, NOTE_NAME_CHARS, placeholder="")
        if turn and (typed := await dialogs.ask_text(self, "Save as note", "Name", suggested)):
            name = await shell.call(lambda: shell.runtime.workspace.notes.save_answer(turn, typed))
            shell.add_to_case("note", name)
            opening = ("Open note", partial(shell.go, WorkTarget("note", name)))
            shell.toast(f"Saved “{name}” with its verdicts.", opening)
