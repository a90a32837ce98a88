"""The form for one flow, with the assistant beside it and a trial on three documents."""

import asyncio
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from strongroom_core.base import StrongroomError, counted
from strongroom_core.library import file_name
from strongroom_core.work import Flow, FlowDraft, ProposalState, SaveFlow, TrialResult, flow_from
from strongroom_desktop.pages.flows.form import FlowForm
from strongroom_desktop.shared.conversation.view import ConversationView
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.dialogs import Dialog, confirm, show
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label, tip
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row, scrolling
from strongroom_desktop.widgets.panels import Card, EmptyState, InlineNotice, ProgressBar
from strongroom_desktop.widgets.theme import GAP, MARGIN, TIGHT, WIDE


async def show_trial(shell: Shell, parent: QWidget, flow: Flow) -> None:
    """Runs a trial in a dialog. Closing the dialog stops it."""
    cards, notice, progress = column(), InlineNotice(), ProgressBar("Trial")
    progress.set(0, 0)
    results = scrolling(column(cards, STRETCH))
    about = Label("The three newest documents that the flow selects. Nothing is saved.", "muted")
    items = (about, progress, notice, (results, 1))
    dialog = Dialog(parent, f"Trial of “{flow.name}”", *items, accept="Close", cancel="", width=640)

    dialog.resize(dialog.width(), min(560, parent.window().height()))

    async def work() -> None:
        flows = await shell.call(lambda: shell.runtime.flows)
        await flows.trial(flow, lambda tried: cards.addWidget(_card(tried)))
        progress.hide()

    def fail(message: str) -> None:
        progress.hide()
        notice.fail(message)

    task = shell.run(work(), owner=dialog, on_error=fail)
    await show(dialog)
    task.cancel()


def _card(tried: TrialResult) -> Card:
    badge = Badge()
    match tried.gate:
        case "no":
            badge.set("Left out by the gate")
        case "unclear":
            badge.set("Gate unclear, so it passes", "warning")
        case _:
            badge.set("Passes the gate" if tried.gate else "Selected", "success")
    card = Card(row((ElidedLabel(file_name(tried.path), "strong", middle=True), 1), badge))
    grid = QGridLayout()
    grid.setHorizontalSpacing(WIDE)
    grid.setVerticalSpacing(TIGHT)
    grid.setColumnStretch(1, 1)
    for number, (name, cell) in enumerate(tried.cells.items()):
        why = " ".join(filter(None, [cell.grounds if cell.is_doubted else "", cell.note]))
        text = f"{cell.marked}. {why}" if why else cell.marked
        value = Label(text, "body" if cell.value else "muted", wrap=True, selectable=True)
        value.setToolTip(tip(cell.quote))
        grid.addWidget(Label(name, "muted"), number, 0)
        grid.addWidget(value, number, 1)
    card.body.addLayout(grid)
    return card


TYPING_SECONDS = 0.3
FORM_WIDTH, ASSISTANT_WIDTH = 720, 440
ROOM_FOR_BOTH = 860
DRAFT = "flow"


def unsaved_draft(shell: Shell) -> FlowDraft | None:
    """The form that was unsaved when the window last closed."""
    return FlowDraft.from_text(shell.window_state.draft(DRAFT))


class FlowEditor(LiveWidget):
    """Edits a flow. `closed` gives the name under which the flow is saved, or ""."""

    topics = ("library", "proposals")
    closed = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._saved_as = ""
        # The form as it was when last saved, and as the assistant last saw it.
        self._clean: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self._decided: dict[str, ProposalState] = {}
        self._title, self._notice = ElidedLabel(look="title"), InlineNotice()
        self._swap = IconButton(
            "ask",
            "Between the form and the assistant",
            lambda: self._show(self._scrolled.isVisible()),
        )
        self._swap.hide()
        header = row(
            IconButton("left", "Back to flows", lambda: shell.run(self._leave(), owner=self)),
            (self._title, 1),
            self._swap,
            Button("Try on three documents", self._try, icon="play"),
            Button("Save flow", self._save, "primary"),
        )
        self._form = FlowForm()
        self._form.changed.connect(self._count_soon)
        self._form.changed.connect(self._keep_draft)
        self._assistant = ConversationView(
            shell,
            empty=EmptyState(
                "ask",
                "Assistant",
                "Say what the flow should do, or what to change. The assistant sees the form, "
                "and nothing changes until you approve.",
            ),
            toolset="operator",
            placeholder="Describe a flow, or a change",
            attachment=self._attachment,
        )
        top = column(header, self._notice, margin=(WIDE, MARGIN, MARGIN, GAP))
        self._scrolled = scrolling(column(self._form, margin=(MARGIN, GAP, MARGIN, WIDE)))
        left = panel(column(top, (self._scrolled, 1), gap=0))
        self._panes = shell.splitter(
            "flows.editor", (left, FORM_WIDTH), (self._assistant, ASSISTANT_WIDTH)
        )
        self.setLayout(column(self._panes))
        self.setFocusProxy(self._form)

    def open(self, data: Mapping[str, Any], saved_as: str = "") -> None:
        self._assistant.open(None)
        self._notice.clear()
        self._form.set(data)
        self._mark_saved(saved_as)
        self._scrolled.verticalScrollBar().setValue(0)
        self._show(assistant=False)

    def restore(self, draft: FlowDraft) -> None:
        self.open(draft.data, draft.saved_as)
        self._clean = {}
        self._keep_draft()

    def ask(self, question: str) -> None:
        self._show(assistant=True)
        self._assistant.setFocus()
        self._assistant.ask(question)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._swap.isHidden() != (self.width() >= ROOM_FOR_BOTH):
            self._swap.setVisible(self.width() < ROOM_FOR_BOTH)
            self._show(self._assistant.busy or self._assistant.session is not None)
            if self._swap.isHidden():
                self._panes.setSizes([FORM_WIDTH, ASSISTANT_WIDTH])

    def _show(self, assistant: bool) -> None:
        """Where there is room for only one, the form or the assistant stands under the header."""
        is_roomy = self._swap.isHidden()
        self._scrolled.setVisible(is_roomy or not assistant)
        self._assistant.setVisible(is_roomy or assistant)
        self._panes.setOrientation(
            Qt.Orientation.Horizontal if is_roomy else Qt.Orientation.Vertical
        )
        if not is_roomy:
            self._panes.setSizes([1, self.height()])

    async def load(self) -> None:
        sources = await self.shell.call(lambda: self.runtime.library.sources())
        self._form.set_sources([source.name for source in sources])
        self._count_soon()
        session = self._assistant.session
        for action, state in await self.shell.call(self._new_decisions, session):
            if session == self._assistant.session:
                await self._follow(action, state)

    def _attachment(self) -> str:
        self._sent = self._form.value()
        is_blank = not self._saved_as and not self._sent["name"] and self._sent == self._clean
        return "" if is_blank else FlowDraft(self._sent, self._saved_as).as_text()

    def _new_decisions(self, session: str | None) -> list[tuple[SaveFlow, ProposalState]]:
        found = []
        for proposal in reversed(self.runtime.proposals.list() if session else []):
            is_decided = proposal.session == session and proposal.state in ("applied", "undone")
            if is_decided and self._decided.get(proposal.id) != proposal.state:
                self._decided[proposal.id] = proposal.state
                action = self.runtime.proposals.action(proposal.id)
                if isinstance(action, SaveFlow) and self._saved_as in (
                    action.replaces,
                    action.flow.name,
                ):
                    found.append((action, proposal.state))
        return found

    async def _follow(self, action: SaveFlow, state: ProposalState) -> None:
        """Shows what was approved or undone, and keeps what the user has typed meanwhile."""
        name = action.flow.name if state == "applied" else action.replaces
        flow = await self.shell.call(self.runtime.flows.find, name)
        typed = {k: value for k, value in self._form.value().items() if value != self._sent.get(k)}
        shown = flow or action.draft
        self._form.set(shown.as_data() if shown else {})
        self._mark_saved(flow.name if flow else "")
        self._form.set(self._clean | typed)
        self._keep_draft()

    def _mark_saved(self, name: str) -> None:
        self._saved_as = name
        self._clean = self._sent = self._form.value()
        self._title.setText(name or "New flow")
        self._keep_draft()

    def _keep_draft(self) -> None:
        value = self._form.value()
        unsaved = FlowDraft(value, self._saved_as).as_text() if value != self._clean else ""
        self.shell.window_state.set_draft(DRAFT, unsaved)

    def _flow(self) -> Flow | None:
        try:
            flow = flow_from(self._form.value())
        except StrongroomError as error:
            self._notice.fail(str(error))
            return None
        self._notice.clear()
        return flow

    def _try(self) -> None:
        if flow := self._flow():
            self.shell.run(show_trial(self.shell, self, flow), owner=self)

    def _save(self) -> None:
        async def save(flow: Flow, replaces: str) -> None:
            flows = await self.shell.call(lambda: self.runtime.flows)
            # A flow that was deleted elsewhere in the meantime is saved anew.
            await self.shell.call(
                lambda: flows.save(flow, replaces if flows.find(replaces) else "", surface="window")
            )
            self._mark_saved(flow.name)
            self.closed.emit(flow.name)

        if flow := self._flow():
            self.shell.run(save(flow, self._saved_as), key="save flow", on_error=self._notice.fail)

    async def _leave(self) -> None:
        text = "What you changed in the form has not been saved."
        if self._form.value() == self._clean or await confirm(
            self, "Discard your changes?", text, "Discard", danger=True
        ):
            self._assistant.stop()
            self._mark_saved(self._saved_as)
            self.closed.emit(self._saved_as)

    def _count_soon(self) -> None:
        async def count() -> None:
            await asyncio.sleep(TYPING_SECONDS)
            flow = flow_from(
                {"name": "any", "table": "any", "select": self._form.value()["select"]}
            )
            paths = await self.shell.call(lambda: self.runtime.flows.selected(flow))
            warning = await self.shell.call(lambda: self.runtime.flows.date_warning(flow))
            selects = f"Selects {counted(len(paths), 'document')} now."
            self._form.matches.setText(f"{selects} {warning}".strip())

        self.shell.run(count(), owner=self, key="count", on_error=self._form.matches.setText)
