"""The turns of a conversation, one under the other."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from strongroom_core.agent import Answered, TurnEvent
from strongroom_core.base import Passage
from strongroom_core.records import Question, Turn
from strongroom_desktop.shared.conversation.turn import TurnView
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.layout import (
    STRETCH,
    centred,
    column,
    discard,
    reserve_scroll_bar,
    row,
    scrolling,
)
from strongroom_desktop.widgets.theme import MARGIN, WIDE

LINE_WIDTH = 760
TURNS_AT_ONCE = 12
# The width of the scroll bar, which the question box below does not have.
BAR = 12
# An answer has this long to find its place before the page is held still for its verdicts.
SETTLE_MILLISECONDS = 250


class TranscriptView(QWidget):
    """Shows the turns. Only the latest have widgets, so a long conversation stays quick."""

    retried = Signal(object)
    started = Signal(object)
    edited = Signal(object)
    earlier_wanted = Signal()

    def __init__(self, shell: Shell, *, has_jobs: bool) -> None:
        super().__init__()
        self._shell, self._has_jobs = shell, has_jobs
        self.views: dict[int, TurnView] = {}
        self.most = TURNS_AT_ONCE
        self._turns = column(gap=MARGIN)
        self._earlier = Button("Show earlier questions", self._show_earlier, "link")
        content = column(
            row(STRETCH, self._earlier, STRETCH),
            self._turns,
            STRETCH,
            margin=(WIDE, WIDE, WIDE - BAR, WIDE),
        )
        area = scrolling(centred(content, LINE_WIDTH - BAR))
        reserve_scroll_bar(area)
        self.setLayout(row(area))
        self._earlier.hide()
        self._bar = area.verticalScrollBar()
        # Where to stay while the content changes size, until the user scrolls.
        self._anchor: Callable[[], int] | None = None
        self._bar.rangeChanged.connect(self._hold_anchor, Qt.ConnectionType.QueuedConnection)
        self._bar.actionTriggered.connect(self._on_scrolled)
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._why_unchecked = ""

    def clear(self) -> None:
        self.most = TURNS_AT_ONCE
        self._drop(list(self.views))
        self._earlier.hide()

    def begin(self, question: Question) -> TurnView:
        last = max(self.views, default=-1)
        earlier = self.views[last].turn if self.views else None
        if question.replaces and self.views:
            self._drop([last])
            last -= 1
        view = self._add(last + 1, question, earlier.passages if earlier else {})
        self._anchor = self._bar.maximum
        return view

    def take(self, view: TurnView, event: TurnEvent) -> None:
        if isinstance(event, Answered):
            self._keep_in_view(view)
        view.take(event)

    def finish(self, view: TurnView, turn: Turn) -> None:
        self._keep_in_view(view)
        view.finish(turn)
        self._update_turns()

    def explain_unchecked(self, why: str) -> None:
        """Sets the reason that stands under the first answer with an unchecked claim."""
        self._why_unchecked = why
        self._update_turns()

    def set_busy(self, busy: bool) -> None:
        for view in self.views.values():
            view.set_busy(busy)

    def withdraw(self, view: TurnView) -> None:
        self._drop([number for number, shown in self.views.items() if shown is view])
        self._update_turns()

    async def show_turns(self, turns: list[Turn], still_wanted: Callable[[], bool]) -> None:
        """Shows `turns`, which are the latest `most` of the conversation."""
        wanted = [turn.index for turn in turns]
        self._drop([number for number in self.views if number not in wanted])
        self._earlier.setVisible(0 not in wanted and bool(wanted))
        for turn in reversed(turns):
            number = turn.index
            if number not in self.views:
                view = self._add(number, turn.question, {})
                if number == wanted[-1]:
                    self._stay_on(view)
            if not self.views[number].shows(turn):
                self.views[number].finish(turn)
                self._update_turns()
                await asyncio.sleep(0.001)  # Lets the window paint between turns.
                if not still_wanted():
                    return

    def _add(self, number: int, question: Question, passages: dict[int, Passage]) -> TurnView:
        view = TurnView(self._shell, question, passages, has_jobs=self._has_jobs)
        view.retried.connect(self.retried)
        view.started.connect(self.started)
        view.edited.connect(self.edited)
        self._turns.insertWidget(sum(other < number for other in self.views), view)
        self.views[number] = view
        self._update_turns()
        return view

    def _drop(self, numbers: list[int]) -> None:
        for number in numbers:
            discard(view := self.views.pop(number))
            self._turns.removeWidget(view)

    def _update_turns(self) -> None:
        last, why = max(self.views, default=0), self._why_unchecked
        # A plan is shown once, under the last turn that worked on it.
        holders = {view.plan_id: number for number, view in sorted(self.views.items())}
        for number, view in sorted(self.views.items()):
            view.offer_retry(number == last)
            view.offer_plan(holders[view.plan_id] == number)
            if view.explain_unchecked(why):
                why = ""

    def _keep_in_view(self, view: TurnView) -> None:
        """Makes room for a whole answer, but moves nothing once it is being read."""
        value = self._bar.value()
        if view.is_checking and not self._settling.isActive():
            self._anchor = lambda: value
        elif self._anchor:
            self._stay_on(view, at_least=value)
            self._settling.start()

    def _show_earlier(self) -> None:
        self.most += TURNS_AT_ONCE
        self._stay_on(self.views[min(self.views)])
        self.earlier_wanted.emit()

    def _stay_on(self, view: TurnView, at_least: int = 0) -> None:
        def top() -> int:
            if view not in self.views.values():
                return self._bar.value()
            return max(view.mapTo(self, QPoint()).y() + self._bar.value() - WIDE, at_least)

        self._anchor = top

    def _hold_anchor(self) -> None:
        if self._anchor:
            self._bar.setValue(self._anchor())

    def _on_scrolled(self) -> None:
        at_end = self._bar.sliderPosition() >= self._bar.maximum()
        self._anchor = self._bar.maximum if at_end else None
