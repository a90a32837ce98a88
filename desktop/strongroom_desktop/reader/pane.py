"""The pane in which documents are read: its tabs, the open one's title, and its actions."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from strongroom_core.base import NotFoundError, SiteError
from strongroom_desktop.reader.comparison.chooser import compare_with
from strongroom_desktop.reader.controls import ReaderControls
from strongroom_desktop.reader.document_view import DocumentView
from strongroom_desktop.reader.load import (
    LOST,
    NOTHING,
    LoadedDocument,
    load_document,
    with_rendition,
)
from strongroom_desktop.reader.navigator import Navigator
from strongroom_desktop.reader.original import open_original, show_in_folder
from strongroom_desktop.reader.printing import print_document
from strongroom_desktop.reader.tabs import ReaderTabs, Visit
from strongroom_desktop.reader.tag_chooser import TagChooser
from strongroom_desktop.shared.highlighting import highlight_choices
from strongroom_desktop.shared.navigation import AskTarget, ReaderRequest
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.labels import ElidedLabel, literal
from strongroom_desktop.widgets.layout import STRETCH, column, holds_focus, panel, row, rule
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import GAP, WIDE
from strongroom_desktop.widgets.words import source_name

if TYPE_CHECKING:
    from strongroom_core.work import Highlight

# A rendition that takes longer than this is not waited for: the stored text stands in.
RENDITION_SECONDS = 0.7
ROOM_FOR_NAVIGATOR, ROOM_FOR_BUTTONS = 900, 460
LINK_CHARS = 300


class ReaderPane(LiveWidget):
    """Shows one document at a time, with tabs, history, a navigator and actions.

    `left` means that the user is done with it, and `emptied` that its last tab was closed.
    """

    topics = ("highlights",)
    left = Signal()
    emptied = Signal()
    split_wanted = Signal()
    width_wanted = Signal()

    def __init__(self, shell: Shell, *, closable: bool) -> None:
        super().__init__(shell)
        self.tabs = ReaderTabs()
        self._shown: Visit | None = None
        self._wanted: Visit | None = None
        self._loaded = NOTHING
        self._loading: asyncio.Task[None] | None = None
        # Whether the user has shown or hidden the navigator. None leaves it to the pane's width.
        self._wants_navigator: bool | None = None
        self._title, self._byline = ElidedLabel("", "heading"), ElidedLabel("", "small")
        self._location = ElidedLabel("", "small", middle=True)
        navigator_button = IconButton(
            "sidebar", "Contents, matches and marks", self.toggle_navigator
        )
        self._controls, self._notice = ReaderControls(navigator_button), InlineNotice()
        self.view = DocumentView(shell, self._controls)
        self._navigator = Navigator(partial(highlight_choices, shell, self))
        self._tab_bar, self._tags = QTabBar(), TagChooser(shell)
        self._original = Button("Open original", self._open_original, "quiet", icon="open")
        self._back = IconButton("left", "Back", partial(self.go, -1))
        self._forward = IconButton("right", "Forward", partial(self.go, 1))
        self._extras = [
            IconButton("pin", "Keep in a tab", self.keep),
            IconButton("split", "Side by side", self.split_wanted.emit),
            IconButton("widen", "Widen or narrow the reader", self.width_wanted.emit),
        ]
        self._more = IconButton("more", "Document actions", menu=self._choices)
        self._stack = QStackedWidget()
        self._lay_out(closable)
        self._connect()

    def _lay_out(self, closable: bool) -> None:
        closing = [IconButton("close", "Close the reader", self.left.emit)] if closable else []
        names = column(self._title, self._byline, self._location, gap=2)
        buttons = self._back, self._forward, *self._extras, self._more, *closing
        header = column(
            row((names, 1), *buttons, gap=0),
            self._controls,
            self._notice,
            margin=(WIDE, 12, GAP, GAP),
        )
        ask = Button("Ask about this document", self._ask_about, "link", icon="ask")
        actions = row(self._tags, STRETCH, self._original, ask, gap=2, margin=(12, 6, GAP, 6))
        self._foot = panel(column(rule(), actions, gap=0))
        self._failure = EmptyState(
            "warning", "This document cannot be shown", "", Button("Close", self.close_tab)
        )
        body = row(self._navigator, (self.view, 1), gap=0)
        self._content = panel(column(header, rule(), (body, 1), self._foot, gap=0))
        for face in (QWidget(), self._content, self._failure):
            self._stack.addWidget(face)
        self._tab_bar.setAccessibleName("Open documents")
        self._tab_bar.setExpanding(False)
        self._tab_bar.setElideMode(Qt.TextElideMode.ElideRight)
        self._tab_bar.setProperty("look", "documents")
        self._tab_bar.hide()
        self.setLayout(column(self._tab_bar, (self._stack, 1), gap=0))
        self.setFocusProxy(self.view)

    def _connect(self) -> None:
        self.view.fell_back.connect(self._explain_text)
        self.view.followed.connect(
            lambda link, is_new: self.shell.run(self._follow(link, is_new), owner=self, key="link")
        )
        self.view.matched.connect(self._navigator.show_matches)
        self._navigator.jumped.connect(self.view.go_to)
        self._navigator.matched.connect(self.view.go_to_match)
        self._navigator.highlight_chosen.connect(self._reveal_highlight)
        self._tab_bar.currentChanged.connect(self._choose_tab)
        shortcut = QShortcut(QKeySequence.StandardKey.Cancel, self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.activated.connect(self._escape)

    @property
    def place(self) -> ReaderRequest | None:
        """What opens the document as it is shown now."""
        return (
            replace(self._shown.request, anchor="", offset=self.view.offset)
            if self._shown
            else None
        )

    def open(self, request: ReaderRequest) -> None:
        self._save_place()
        self.tabs.open(request)
        self._show_tab()

    def forget(self) -> None:
        """Lets go of the document, so that the next one never opens over a glimpse of it."""
        self._save_place()
        if self._loading:
            self._loading.cancel()
        for tab in [each for each in self.tabs.all if not each.is_kept]:
            self.tabs.close(tab)
        self._shown, self._wanted, self._loaded, self._loading = None, None, NOTHING, None
        self.view.show_document(ReaderRequest(""), NOTHING)
        self._stack.setCurrentIndex(0)

    def resume(self) -> None:
        """Shows the kept tabs again."""
        self._show_tab()

    def go(self, step: int) -> None:
        """Goes back (-1) or forward (1)."""
        if (tab := self.tabs.current) and tab.can_go(step):
            self._save_place()
            tab.at += step
            self._show_tab()

    def keep(self) -> None:
        if self.tabs.current:
            self.tabs.current.is_kept = True
            self._update_tab_bar()

    def step_tab(self, step: int) -> None:
        if self.tabs.all:
            self._choose_tab((self.tabs.index(self.tabs.current) + step) % len(self.tabs.all))

    def close_tab(self, number: int | None = None) -> None:
        if tab := self.tabs.current if number is None else self.tabs.all[number]:
            self._save_place()
            self.tabs.close(tab)
        if self.tabs.current:
            self._show_tab()
        else:
            self.emptied.emit()

    def toggle_navigator(self) -> None:
        self._wants_navigator = self._navigator.isHidden()
        self._navigator.setVisible(self._wants_navigator)

    def show_list(self, number: int) -> None:
        """Goes to the contents (0), the matches (1) or the highlights (2)."""
        self._wants_navigator = True
        self._navigator.show()
        self._navigator.show_tab(number)

    def start_finding(self) -> None:
        self._controls.find_field.setFocus()
        self._controls.find_field.selectAll()

    def print(self) -> None:
        work = print_document(self.shell, self, self._loaded, is_as_text=self.view.is_as_text)
        self.shell.run(work)

    async def load(self) -> None:
        if document := self._loaded.document:
            found = await self.shell.call(lambda: self.runtime.workspace.highlights.of(document))
            if document is self._loaded.document:
                self.view.show_highlights(found)
                self._navigator.show_highlights(found)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_roomy = self.width() >= ROOM_FOR_NAVIGATOR
        if self.width() < min(event.oldSize().width(), 2.5 * self._navigator.width()):
            self._wants_navigator = None
        self._navigator.setVisible(
            is_roomy if self._wants_navigator is None else self._wants_navigator
        )
        for button in self._extras:
            button.setVisible(self.width() >= ROOM_FOR_BUTTONS)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save_place()

    def _escape(self) -> None:
        if not holds_focus(self.view) and self._stack.currentWidget() is self._content:
            self.view.setFocus()
        elif not self.view.drop_selection():
            self.left.emit()

    def _save_place(self) -> None:
        """Remembers the scroll position, for Back and for the next time that it is opened."""
        if self._shown and self._wanted is None and self._loaded.document:
            self._shown.offset = self.view.offset or 1
            if not self._loaded.document.is_published:
                self.shell.window_state.set_place(self._loaded.document.path, self.view.offset)

    def _choose_tab(self, number: int) -> None:
        self._save_place()
        self.tabs.current = self.tabs.all[number]
        self._show_tab()

    def _update_tab_bar(self) -> None:
        bar, tabs = self._tab_bar, self.tabs
        bar.blockSignals(True)
        while bar.count() > len(tabs.all):
            bar.removeTab(bar.count() - 1)
        for number in range(bar.count(), len(tabs.all)):
            close_button = IconButton("close", "Close the tab", partial(self.close_tab, number))
            close_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            close_button.setProperty("look", "small")
            bar.setTabButton(bar.addTab(""), QTabBar.ButtonPosition.RightSide, close_button)
        for number, tab in enumerate(tabs.all):
            bar.setTabText(number, literal(tab.title[:40]) or "…")
        bar.setCurrentIndex(tabs.index(tabs.current))
        bar.blockSignals(False)
        bar.setVisible(any(tab.is_kept for tab in tabs.all))
        for button, step in ((self._back, -1), (self._forward, 1)):
            button.setVisible(bool(tabs.current and len(tabs.current.visits) > 1))
            button.setEnabled(bool(tabs.current and tabs.current.can_go(step)))

    def _show_tab(self) -> None:
        self._update_tab_bar()
        if (tab := self.tabs.current) and (tab.visit is not self._shown or self._wanted):
            self._wanted = tab.visit
            if self._loading is None or self._loading.done():
                self._loading = self.shell.run(self._load_latest(), owner=self)

    async def _load_latest(self) -> None:
        """Loads the latest request, one at a time, since a fetch cannot be stopped."""
        while visit := self._wanted:
            request, shown = visit.request, self._shown.request if self._shown else None
            if (
                shown
                and request.query != shown.query
                and replace(request, query=shown.query) == shown
            ):
                self._shown, self._wanted = visit, None
                self.view.mark(request)
                continue
            try:
                loaded = await self.shell.call(load_document, self.runtime, request)
            except (NotFoundError, SiteError) as error:
                if self._wanted is visit:
                    self._fail(str(error))
                continue
            rendering = None
            if loaded.has_rendition and self._wanted is visit:
                rendering = self.shell.run(self.shell.call(with_rendition, self.runtime, loaded))
                if (await asyncio.wait([rendering], timeout=RENDITION_SECONDS))[0]:
                    loaded, rendering = rendering.result(), None
            if self._wanted is visit:
                self._show(visit, loaded)
                if rendering:
                    self.shell.run(self._show_later(loaded, rendering), owner=self, key="later")

    async def _show_later(self, plain: LoadedDocument, work: asyncio.Task[LoadedDocument]) -> None:
        loaded = await asyncio.shield(work)
        if self._loaded is plain:
            self._loaded = loaded
            self._navigator.show_document(loaded)
            self.view.show_rendition(loaded)
            self._explain_text(loaded.why_as_text)

    def _show(self, visit: Visit, loaded: LoadedDocument) -> None:
        request, had_focus = visit.request, holds_focus(self)
        self._shown, self._wanted, self._loaded = visit, None, loaded
        self._stack.setCurrentWidget(self._content)
        self._title.setText(loaded.title)
        self._byline.say(loaded.byline)
        self._location.setText(loaded.location)
        now = ("Show it as it is now", partial(self.open, ReaderRequest(request.path)))
        self._notice.say(loaded.warning, "warning", now if loaded.warning == LOST else None)
        self._explain_text(loaded.why_as_text)
        self._original.setVisible(loaded.has_file)
        self._foot.setVisible(loaded.is_in_library)
        self._more.setVisible(loaded.is_in_library)
        if loaded.is_in_library:
            self.shell.open_path = request.path
            self._tags.show_document(request.path)
        if request.takes_focus and loaded.document and not loaded.document.is_published:
            self.shell.window_state.add_recent("documents", request.path)
        if self.tabs.current:
            self.tabs.current.title = loaded.title
        self._update_tab_bar()
        is_aimed = request.passage or request.anchor
        offset = visit.offset or request.offset
        offset = offset or (0 if is_aimed else self.shell.window_state.place(request.path))
        self._navigator.show_document(loaded)
        self._navigator.show_highlights([])
        self.view.show_document(
            replace(request, anchor="") if visit.offset else request, loaded, offset
        )
        self.reload()
        if had_focus:
            self.view.setFocus()

    def _fail(self, why: str) -> None:
        self._shown, self._wanted, self._loaded = None, None, NOTHING
        self._failure.text.setText(why)
        self._stack.setCurrentWidget(self._failure)

    def _explain_text(self, why: str) -> None:
        if why and not self._notice.text():
            self._notice.say(f"This is the stored text, since the page cannot be drawn. {why}")

    async def _follow(self, link: str, is_new: bool) -> None:
        if (document := self._loaded.document) is None or (tab := self.tabs.current) is None:
            return
        target = await self.shell.call(lambda: self.runtime.display.link(document, link))
        if target is None:
            shown = link if len(link) <= LINK_CHARS else f"{link[:LINK_CHARS]}…"
            copy = "Copy address", lambda: QGuiApplication.clipboard().setText(link)
            if link.startswith("!/"):
                self._notice.say(f"{link[2:]} is not in the library. Open the original to see it.")
            else:
                self._notice.say(f"This link leaves the library: {shown}", "info", copy)
            return
        self._save_place()
        request = ReaderRequest(target.path, anchor=target.anchor, offset=int(not target.anchor))
        if is_new:
            self.tabs.open_in_new(request)
        else:
            tab.visits = [*tab.visits[: tab.at + 1], Visit(request)]
            tab.at += 1
        self._show_tab()

    def _reveal_highlight(self, highlight: "Highlight") -> None:
        if highlight.caveat:
            self._notice.say(
                f"{highlight.caveat}: “{highlight.passage.text[:LINK_CHARS]}”", "warning"
            )
        else:
            self.view.reveal((highlight.passage.start, highlight.passage.end))

    def _choices(self) -> list[Choice | None]:
        loaded, shell, view = self._loaded, self.shell, self.view
        if self._shown is None:
            return []
        path, cited = self._shown.request.path, self._shown.request.passage
        choices: list[Choice | None] = [
            Choice("Compare with…", lambda: shell.run(compare_with(shell, self, path), owner=self)),
            Choice("Print…", self.print),
            None,
            Choice(
                "Show in folder",
                lambda: shell.run(show_in_folder(shell, path)),
                enabled=loaded.has_file,
            ),
            Choice("Copy path", lambda: QGuiApplication.clipboard().setText(path)),
        ]
        if cited:
            quoted = f"{cited.text_with_header}\n\n{source_name(cited)} ({path})"
            choices.append(
                Choice("Copy passage", lambda: QGuiApplication.clipboard().setText(quoted))
            )
        if loaded.is_pdf or loaded.rendered:
            as_text = view.is_as_text
            choices.append(Choice("Show as text", lambda: view.show_as(text=not as_text), as_text))
        return choices

    def _open_original(self) -> None:
        if self._shown:
            self.shell.run(open_original(self.shell, self._shown.request.path))

    def _ask_about(self) -> None:
        if place := self.place:
            reading = replace(place, takes_focus=False)
            self.shell.go(AskTarget(documents=(place.path,), reading=reading))
