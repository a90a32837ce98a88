"""The Ask page: the list of conversations, and the one that is open."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.agent import conversation_report
from strongroom_core.base import NotFoundError, RefusedError, Scope
from strongroom_core.records import Session
from strongroom_core.work import Report
from strongroom_desktop.shared.conversation.view import ConversationView
from strongroom_desktop.shared.export import export_report, print_report
from strongroom_desktop.shared.list_and_detail import ROOM_FOR_LIST
from strongroom_desktop.shared.navigation import AskTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.fields import SearchField
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import column, discard, panel, row, rule
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.panels import EmptyState
from strongroom_desktop.widgets.theme import GAP
from strongroom_desktop.widgets.words import when


class AskPage(Page):
    topics = ("sessions", "settings")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._current: Session | None = None
        self._roomy = True
        self._filter = SearchField("Search conversations")
        self._filter.setProperty("look", "quiet")
        self._filter.textChanged.connect(lambda: self.reload())
        self._list = ListView[Session](
            "Conversations", self._describe, key=lambda each: each.id, menu=self._choices
        )
        self._list.chosen.connect(self._on_chosen)
        self._list.opened.connect(self.focus)
        self._none = Label(look="muted", wrap=True)
        self._none.setContentsMargins(GAP, GAP, GAP, 0)
        self._side = panel(
            column(self._filter, self._none, (self._list, 1), margin=(GAP, 12, GAP, 0))
        )
        self._side.setMinimumWidth(180)
        self._title = ElidedLabel(look="strong")
        self._more = IconButton("more", "Conversation actions", menu=self._current_choices)
        header = row(
            IconButton("sidebar", "Show or hide conversations", self._toggle_list),
            (self._title, 1),
            self._more,
            Button("New conversation", partial(self.reveal, AskTarget()), "link", icon="plus"),
            gap=4,
            margin=(GAP, 10),
        )
        # One view for each conversation that is still answering, and one for the open one.
        self._views = QStackedWidget()
        main = panel(column(header, rule(), (self._views, 1), gap=0))
        self.setLayout(row(shell.splitter("ask", (self._side, 260), (main, 900))))
        self._view = self._new_view()
        self._open(shell.window_state.get("conversation"))
        for keys, action in ((QKeySequence.StandardKey.Delete, self._delete), ("F2", self._rename)):
            shortcut = QShortcut(QKeySequence(keys), self._list)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(
                lambda act=action: (each := self._list.current()) and shell.run(act(each))
            )

    def focus(self) -> None:
        self._view.setFocus()

    def reveal(self, target: AskTarget) -> None:
        self._open(target.session)
        if target.documents:
            self._view.limit_to(Scope(paths=target.documents))
        self.shell.reader_wanted.emit(target.reading)
        if target.draft:
            self._view.begin_question(target.draft)
        if target.question is not None:
            self._view.ask(target.question)
        self.focus()

    def print(self) -> bool:
        if session := self._open_session():
            self.shell.run(self._export(session, print_report))
        return session is not None

    async def load(self) -> None:
        words = self._filter.text()
        found = await self.shell.call(lambda: self.runtime.sessions.list(words))
        self._current = await self.shell.call(self._fetch, self._view.session)
        self._list.set_rows(found)
        nothing = "No conversation has those words." if words else "Your conversations appear here."
        self._none.say("" if found else nothing)
        self._show_current()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._roomy != (self.width() >= ROOM_FOR_LIST):
            self._roomy = not self._roomy
            self._side.setVisible(self._roomy)

    def _fetch(self, session: str | None) -> Session | None:
        try:
            return self.runtime.sessions.get(session) if session else None
        except (NotFoundError, RefusedError):
            return None

    def _open_session(self) -> Session | None:
        """The conversation in view, which a search may leave out of the list."""
        known = [*filter(None, [self._current]), *self._list.rows]
        return next((each for each in known if each.id == self._view.session), None)

    def _toggle_list(self) -> None:
        self._side.setVisible(self._side.isHidden())

    def _describe(self, session: Session) -> ListItem:
        answering = any(view.busy and view.session == session.id for view in self._all_views())
        return ListItem(session.title, "Answering…" if answering else when(session.updated))

    def _on_chosen(self, session: Session) -> None:
        if session.id != self._view.session:
            self._open(session.id)
            self.shell.close_reader()

    def _open(self, session: str | None) -> None:
        running = [v for v in self._all_views() if v.busy and session and v.session == session]
        left = self._view
        if running:
            self._view = running[0]
        else:
            self._view = self._new_view() if left.busy else left
            self._view.open(session)
        self._views.setCurrentWidget(self._view)
        self._tidy()
        self.reload()

    def _new_view(self) -> ConversationView:
        empty = EmptyState(
            "ask",
            "Ask about your documents",
            "Each claim of an answer is checked against its source, and opens it. "
            "You can also have a subject researched, or documents summarised, compared, tagged "
            "or turned into a table.",
        )
        view = ConversationView(self.shell, empty=empty)
        view.started.connect(lambda: self.reload())
        view.finished.connect(self._tidy)
        self._views.addWidget(view)
        return view

    def _all_views(self) -> list[ConversationView]:
        widgets = map(self._views.widget, range(self._views.count()))
        return [widget for widget in widgets if isinstance(widget, ConversationView)]

    def _tidy(self) -> None:
        for view in self._all_views():
            if view is not self._view and not view.busy:
                self._views.removeWidget(view)
                discard(view)
        self._list.viewport().update()
        self._show_current()

    def _show_current(self) -> None:
        session = self._open_session()
        self.shell.window_state.set("conversation", self._view.session)
        self._list.select(self._view.session, announce=False)
        self._title.setText(session.title if session else "")
        self._more.setVisible(session is not None)

    def _current_choices(self) -> list[Choice | None]:
        session = self._open_session()
        return self._choices(session) if session else []

    def _choices(self, session: Session) -> list[Choice | None]:
        return [
            Choice("Rename…", lambda: self.shell.run(self._rename(session))),
            Choice("Export…", lambda: self.shell.run(self._export(session))),
            Choice("Print…", lambda: self.shell.run(self._export(session, print_report))),
            None,
            Choice("Delete…", lambda: self.shell.run(self._delete(session))),
        ]

    async def _rename(self, session: Session) -> None:
        title = await dialogs.ask_text(self, "Rename conversation", "Title", session.title)
        if title:
            await self.shell.call(self.runtime.sessions.rename, session.id, title)

    async def _export(
        self,
        session: Session,
        send: Callable[[Shell, QWidget, Report], Awaitable[None]] = export_report,
    ) -> None:
        report = await self.shell.call(conversation_report, self.runtime.sessions, session.id)
        await send(self.shell, self, report)

    async def _delete(self, session: Session) -> None:
        text = f"“{session.title}” will be erased. Notes and tables made from it are kept."
        if await dialogs.confirm(self, "Delete this conversation?", text, "Delete", danger=True):
            # It may have been asked for twice, or deleted by a command meanwhile.
            with suppress(NotFoundError):
                await self.shell.call(self.runtime.sessions.delete, session.id)
            for view in self._all_views():
                if view.session == session.id:
                    view.open(None)
            self._tidy()
