"""Saved flows and their runs, the templates, and the editor."""

from functools import cached_property

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget

from strongroom_core.work import Flow, FlowStatus, name_key, read_flow, schedule
from strongroom_desktop.pages.flows.detail import FILE_FILTER, FlowDetail, state_colour
from strongroom_desktop.pages.flows.editor import FlowEditor, unsaved_draft
from strongroom_desktop.pages.flows.gallery import Gallery
from strongroom_desktop.shared.list_and_detail import ListAndDetail
from strongroom_desktop.shared.navigation import FlowTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.dialogs import choose_file
from strongroom_desktop.widgets.layout import STRETCH, column, panel
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.panels import InlineNotice, PageHeader, headed
from strongroom_desktop.widgets.theme import GAP

# A run in another process that is killed announces nothing, so a running flow is looked at.
LOOK_MILLISECONDS = 1000


class FlowsPage(Page):
    topics = ("flows",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._wanted = ""
        self._is_choosing = False
        self._back = Button("Back to my flows", lambda: self._choose_new(False), "link")
        self._new = Button("New flow", lambda: self._choose_new(True), icon="plus")
        self._notice = InlineNotice()
        header = PageHeader(
            "Flows",
            "Jobs that repeat: select documents, take what you need, keep a table or a digest.",
            self._back,
            Button("Import", self._import_soon, icon="import"),
            self._new,
        )
        self._list = ListView[FlowStatus]("Flows", _entry, key=lambda one: name_key(one.flow.name))
        self._list.chosen.connect(lambda one: self._select(one.flow.name))
        self._list.opened.connect(lambda one: self._edit(one.flow, ""))
        self._saved = ListAndDetail(shell, self._list)
        self._detail = FlowDetail(shell, self._saved.others, self._edit)
        self._saved.detail.addWidget(self._detail)
        self._gallery = Gallery(shell, self._begin, self._describe)
        self._gallery.hide()
        self._saved.hide()
        bodies = (self._gallery, 100), (self._saved, 100)
        self._overview = panel(headed(header, GAP, self._notice, *bodies, STRETCH))
        self._stack = QStackedWidget()
        self._stack.addWidget(self._overview)
        if draft := unsaved_draft(shell):
            self._editor.restore(draft)
            self._stack.setCurrentWidget(self._editor)
        self.setLayout(column(self._stack))
        self._look = QTimer(self, singleShot=True, interval=LOOK_MILLISECONDS)
        self._look.timeout.connect(lambda: self._on_changed("flows"))

    @cached_property
    def _editor(self) -> FlowEditor:
        """The editor, built on first use since it is most of the cost of this page."""
        editor = FlowEditor(self.shell)
        editor.closed.connect(self._on_editor_closed)
        self._stack.addWidget(editor)
        return editor

    async def load(self) -> None:
        statuses = await self.shell.call(lambda: self.runtime.flows.list())
        self._list.set_rows(statuses)
        if statuses:
            if not self._list.select(name_key(self._wanted), announce=False):
                self._list.select(name_key(statuses[0].flow.name), announce=False)
            await self._detail.show_flow(self._list.current() or statuses[0])
        self._show_body()
        if any(status.is_running for status in statuses):
            self._look.start()

    def reveal(self, target: FlowTarget) -> None:
        if unsaved_draft(self.shell):
            self.shell.toast("First save or discard the flow that you are editing.")
        else:
            self._begin(target.flow)

    def focus(self) -> None:
        if self._stack.currentWidget() is not self._overview:
            self._editor.setFocus()
        else:
            (self._gallery if self._saved.isHidden() else self._list).setFocus()

    def _select(self, name: str) -> None:
        """Shows a flow. An open editor stays open, since it may hold unsaved work."""
        self._wanted, self._is_choosing = name, False
        self.reload()

    def _show_body(self) -> None:
        is_gallery = self._is_choosing or not self._list.rows
        is_first = self._gallery.isHidden() and self._saved.isHidden()
        self._gallery.setVisible(is_gallery)
        self._saved.setVisible(not is_gallery)
        self._new.setVisible(not is_gallery)
        self._back.setVisible(is_gallery and bool(self._list.rows))
        if is_first and self.isVisible():
            self.focus()

    def _choose_new(self, is_choosing: bool) -> None:
        self._is_choosing = is_choosing
        self._show_body()
        self.focus()

    def _begin(self, flow: Flow | None) -> None:
        self._open_editor(flow, "", "")

    def _describe(self, wish: str) -> None:
        self._open_editor(None, "", wish)

    def _edit(self, flow: Flow, question: str) -> None:
        self._open_editor(flow, flow.name, question)

    def _open_editor(self, flow: Flow | None, saved_as: str, question: str) -> None:
        self._notice.clear()
        self._editor.open(flow.as_data() if flow else {}, saved_as)
        self._stack.setCurrentWidget(self._editor)
        self._editor.setFocus()
        if question:
            self._editor.ask(question)

    def _on_editor_closed(self, name: str) -> None:
        self._stack.setCurrentWidget(self._overview)
        if name:
            self._select(name)
        self.focus()

    def _import_soon(self) -> None:
        self.shell.run(self._import(), owner=self, on_error=self._notice.fail)

    async def _import(self) -> None:
        """Opens a flow file in the editor, so that nothing is scheduled before it has been seen."""
        if file := await choose_file(self, "Import a flow", [FILE_FILTER]):
            self._begin(await self.shell.call(read_flow, file))


def _entry(status: FlowStatus) -> ListItem:
    flow, last = status.flow, status.last
    state, colour = (last.state.capitalize(), state_colour(last)) if last else ("", "muted")
    return ListItem(flow.name, schedule.in_words(flow.schedule), state, aside_colour=colour)
