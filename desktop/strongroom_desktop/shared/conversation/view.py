"""A conversation with its question box. The Ask page and the flow editor both hold one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.agent import Answered, Started, Toolset, TurnEvent, annotated, pick_job
from strongroom_core.base import CancelToken, NotFoundError, RefusedError, Scope, StrongroomError
from strongroom_core.records import JobName, Question, Turn
from strongroom_desktop.shared.conversation.composer import Composer, ScopeChooser
from strongroom_desktop.shared.conversation.jobs import JobChooser
from strongroom_desktop.shared.conversation.transcript import LINE_WIDTH, TranscriptView
from strongroom_desktop.shared.conversation.turn import TurnView
from strongroom_desktop.shared.navigation import MODEL_SETTINGS
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.layout import centred, column
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.theme import WIDE

NO_MODEL = {
    "analyst": "No model is connected. Until one is, a question shows the best passages.",
    "operator": "The assistant needs a model, and none is connected.",
}
EDITING = "This question will replace the last one and its answer."
WITHOUT_CHECKER = "Only quotations, names and figures can be checked here."


class ConversationView(LiveWidget):
    """A transcript above a question box.

    `empty` is shown until the first question. `attachment` is sent along with each one.
    """

    topics = ("sessions", "settings", "library")
    started = Signal(str)
    finished = Signal()

    def __init__(
        self,
        shell: Shell,
        *,
        empty: QWidget,
        toolset: Toolset = "analyst",
        placeholder: str = "Ask about your documents",
        attachment: Callable[[], str] = str,
    ) -> None:
        super().__init__(shell)
        self.session: str | None = None
        self._toolset, self._attachment = toolset, attachment
        self._live: TurnView | None = None
        self._stop = CancelToken()
        # What to ask as soon as the running turn has stopped.
        self._next: Question | None = None
        # Whether the question in the box is to take the place of the last one.
        self._is_editing = False
        # Goes up whenever what is shown changes hands, so that a slow load knows it is late.
        self._generation = 0
        self._transcript = TranscriptView(shell, has_jobs=toolset == "analyst")
        self._transcript.retried.connect(self._ask_again)
        self._transcript.started.connect(lambda question: self._ask_again(question, replaces=False))
        self._transcript.edited.connect(self._edit)
        self._transcript.earlier_wanted.connect(lambda: self.reload())
        self._stack = QStackedWidget()
        self._stack.addWidget(empty)
        self._stack.addWidget(self._transcript)
        self._model_notice, self._notice = InlineNotice(), InlineNotice()
        self._scope = ScopeChooser(shell)
        self._scope.chosen.connect(self.limit_to)
        self._job = JobChooser()
        self._composer = Composer(placeholder, self._scope, self._job)
        field = self._composer.field
        if toolset == "analyst":
            field.textChanged.connect(lambda: self._job.follow(field.toPlainText()))
        else:
            self._scope.hide()
            self._job.hide()
        self._composer.sent.connect(self._send)
        self._composer.stopped.connect(self.stop)
        shell.case_changed.connect(self._follow_case)
        shell.keep_draft(f"question.{toolset}", self._composer.field)
        foot = column(
            self._model_notice, self._notice, self._composer, margin=(WIDE, 4, WIDE, WIDE)
        )
        self.setLayout(column((self._stack, 1), centred(foot, LINE_WIDTH), gap=0))
        self.setFocusProxy(self._composer.field)

    @property
    def busy(self) -> bool:
        return self._live is not None

    def open(self, session: str | None) -> None:
        """Opens a conversation, or a new one for None. Stops a turn that is running."""
        self.stop()
        self._next, self._is_editing = None, False
        self._set_live(None)
        self.session = session
        self._transcript.clear()
        self._notice.clear()
        self._scope.show_scope(Scope())
        self._follow_case()
        self._stack.setCurrentIndex(int(session is not None))
        self.reload()

    def ask(
        self, text: str, job: JobName | None = None, plan: str = "", *, replaces: bool = False
    ) -> None:
        """Asks a question as this job, or as the one that its words pick."""
        if self.busy:
            return
        question = Question(text, "", job or pick_job(text), job is not None, plan, replaces)
        self._is_editing = False
        self._notice.clear()
        self._stack.setCurrentWidget(self._transcript)
        self._stop = CancelToken()
        view = self._transcript.begin(question)
        self._set_live(view)
        self.shell.run(self._answer(question, view, self._stop), owner=self)

    def begin_question(self, text: str) -> None:
        field = self._composer.field
        field.selectAll()
        field.insertPlainText(text)  # Undo brings back what was being typed.
        field.setFocus()

    def stop(self) -> None:
        self._stop.cancel()

    def limit_to(self, scope: Scope) -> None:
        self._generation += 1
        self._scope.show_scope(scope)
        if session := self.session:
            saving = self.shell.call(lambda: self.runtime.sessions.set_scope(session, scope))
            self.shell.run(saving, owner=self, on_error=self._notice.fail)

    async def load(self) -> None:
        why, state = await self.shell.call(
            lambda: (self.runtime.model.unavailable(), self.runtime.model.status.state)
        )
        if why and state == "none":
            connect = ("Connect a model", partial(self.shell.go, MODEL_SETTINGS))
            self._model_notice.say(NO_MODEL[self._toolset], "info", connect)
        else:
            self._model_notice.say(why or "")
        if self.session:
            missing = await self.shell.call(lambda: self.runtime.entailment.why_not())
            self._transcript.explain_unchecked(missing and f"{WITHOUT_CHECKER} {missing}")
        if self.session and not self.busy:
            await self._load_turns(self.session)
        elif self.session and self._live and self._live.is_checking:
            await self._load_verdicts(self.session, self._live)

    async def _load_verdicts(self, session: str, view: TurnView) -> None:
        """Shows the verdicts so far, since a second opinion or a correction can take minutes."""
        with suppress(NotFoundError, RefusedError):
            turns = await self.shell.call(lambda: self.runtime.sessions.turns(session, latest=1))
            if self._live is view and turns and turns[-1].ending.claims is not None:
                self._transcript.take(view, Answered(turns[-1], turns[-1].claims))

    async def _load_turns(self, session: str) -> None:
        generation = self._generation
        sessions = await self.shell.call(lambda: self.runtime.sessions)
        try:
            scope = (await self.shell.call(sessions.get, session)).scope
            turns = await self.shell.call(sessions.turns, session, latest=self._transcript.most)
        except (NotFoundError, RefusedError):
            if generation == self._generation:
                self.open(None)
            return
        turns = await self.shell.call(lambda: [*map(self.runtime.workspace.checked_turn, turns)])
        if generation == self._generation:
            self._scope.show_scope(scope)
            self._stack.setCurrentIndex(int(bool(turns)))
            await self._transcript.show_turns(turns, lambda: generation == self._generation)

    def _send(self, text: str) -> None:
        job = self._job.job
        # A follow-up to a long job is seldom another one.
        self._job.choose(None)
        self.ask(text, job, replaces=self._is_editing)

    def _follow_case(self) -> None:
        if self.session is None and self._toolset == "analyst":
            self._scope.show_scope(Scope(sources=self.shell.case_sources))

    def _ask_again(self, question: Question, *, replaces: bool = True) -> None:
        if self.busy:
            self._next = replace(question, replaces=replaces)
            self.stop()
        else:
            self.ask(question.text, _chosen_job(question), question.plan, replaces=replaces)

    async def _answer(self, question: Question, view: TurnView, stop: CancelToken) -> None:
        try:
            turn = await self._run_turn(question, view, stop)
        except Exception as error:
            if self._live is view:
                self._give_back(question, view)
                if isinstance(error, StrongroomError):
                    self._notice.fail(str(error))
                    return
            elif isinstance(error, NotFoundError):
                return  # The user deleted the conversation, so its last words have nowhere to go.
            raise
        else:
            if self._live is view:
                self._transcript.finish(view, turn)
                announcement = turn.ending.error or annotated(turn.ending)
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, announcement))
        finally:
            if self._live is view and not self.shell.closing.is_set():
                self._set_live(None)
                self.reload()
                following, self._next = self._next, None
                if following:
                    self._ask_again(following, replaces=following.replaces)
                self.finished.emit()

    async def _run_turn(self, question: Question, view: TurnView, stop: CancelToken) -> Turn:
        def take(event: TurnEvent) -> None:
            if self._live is not view:
                return
            if isinstance(event, Started):
                if self.session is None and self._toolset == "analyst":
                    self.shell.add_to_case("conversation", event.session)
                self.session = event.session
                self.started.emit(event.session)
            self._transcript.take(view, event)

        session, scope, attachment = self.session, self._scope.scope, self._attachment()
        agent = await self.shell.call(lambda: self.runtime.agent)
        if session is None and scope != Scope():
            session = await self.shell.call(lambda: self.runtime.sessions.create(scope))
        return await agent.ask(
            question.text,
            session,
            emit=take,
            stop=stop,
            toolset=self._toolset,
            attachment=attachment,
            job=_chosen_job(question),
            plan=question.plan,
            replaces=question.replaces,
        )

    def _edit(self, question: Question) -> None:
        self.begin_question(question.text)
        self._job.choose(_chosen_job(question))
        self._is_editing = True
        self._notice.say(EDITING, "info", ("Ask as a new one", self._stop_editing))

    def _stop_editing(self) -> None:
        self._is_editing = False
        self._notice.clear()

    def _give_back(self, question: Question, view: TurnView) -> None:
        """Returns a refused question to the box, to be changed and sent again."""
        self._transcript.withdraw(view)
        self._stack.setCurrentIndex(int(bool(self._transcript.views)))
        if not self._composer.field.toPlainText():
            self._composer.field.setPlainText(question.text)
            self._job.choose(_chosen_job(question))

    def _set_live(self, view: TurnView | None) -> None:
        self._generation += 1
        self._live = view
        self._composer.set_busy(view is not None)
        self._transcript.set_busy(view is not None)


def _chosen_job(question: Question) -> JobName | None:
    return question.job if question.is_chosen else None
