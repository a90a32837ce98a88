"""The pane beside a page in which a document is read."""

import asyncio
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.base import NotFoundError
from strongroom_desktop.reader.comparison.chooser import compare_with
from strongroom_desktop.reader.controls import ReaderControls
from strongroom_desktop.reader.document_view import DocumentView
from strongroom_desktop.reader.load import LOST, NOTHING, LoadedDocument, load_document
from strongroom_desktop.reader.original import open_original, show_in_folder
from strongroom_desktop.reader.tag_chooser import TagChooser
from strongroom_desktop.shared.navigation import AskTarget, ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.labels import ElidedLabel
from strongroom_desktop.widgets.layout import STRETCH, column, holds_focus, panel, row, rule
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import GAP, WIDE
from strongroom_desktop.widgets.words import source_name


class ReaderPane(QStackedWidget):
    """A document with its title and actions. `left` means that the user is done with it."""

    left = Signal()

    def __init__(self, shell: Shell, *, closable: bool) -> None:
        super().__init__()
        self._shell = shell
        self._request = ReaderRequest("")
        self._loaded: LoadedDocument | None = None
        self._wanted: ReaderRequest | None = None
        self._loading: asyncio.Task[None] | None = None
        self._title, self._location = (
            ElidedLabel("", "heading"),
            ElidedLabel("", "small", middle=True),
        )
        self._byline = ElidedLabel("", "small")
        self._controls, self._notice = ReaderControls(), InlineNotice()
        self.view = DocumentView(shell, self._controls)
        self.view.fell_back.connect(self._explain_text)
        self._tags = TagChooser(shell)
        self._original = Button("Open original", self._open_original, "quiet", icon="open")
        self._ask = Button("Ask about this document", self._ask_about, "link", icon="ask")
        self._more = IconButton("more", "Document actions", menu=self._choices)
        closing = [IconButton("close", "Close the reader", self.left.emit)] if closable else []
        names = column(self._title, self._byline, self._location, gap=2)
        header = column(
            row((names, 1), self._more, *closing, gap=2),
            self._controls,
            self._notice,
            margin=(WIDE, 12, GAP, GAP),
        )
        self._foot = panel(
            column(
                rule(),
                row(self._tags, STRETCH, self._original, self._ask, gap=2, margin=(12, 6, GAP, 6)),
                gap=0,
            )
        )
        self._failure = EmptyState(
            "warning",
            "This document cannot be shown",
            "",
            *([Button("Close", self.left.emit)] if closable else []),
        )
        self._content = panel(column(header, rule(), (self.view, 1), self._foot, gap=0))
        self.addWidget(QWidget())
        self.addWidget(self._content)
        self.addWidget(self._failure)
        self.setFocusProxy(self.view)
        shortcut = QShortcut(QKeySequence.StandardKey.Cancel, self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.activated.connect(self.left)

    def open(self, request: ReaderRequest) -> None:
        self._wanted = request
        if self._loading is None or self._loading.done():
            self._loading = self._shell.run(self._load_latest(), owner=self)

    def forget(self) -> None:
        """Lets go of the document, so that the next one never opens over a glimpse of it."""
        if self._loading:
            self._loading.cancel()
        self._request, self._loaded, self._wanted, self._loading = (
            ReaderRequest(""),
            None,
            None,
            None,
        )
        self.view.show_document(self._request, NOTHING)
        self.setCurrentIndex(0)

    def start_finding(self) -> None:
        self._controls.find_field.setFocus()
        self._controls.find_field.selectAll()

    async def _load_latest(self) -> None:
        """Loads the latest request, one at a time, since a fetch cannot be stopped."""
        while request := self._wanted:
            self._wanted = None
            shown = self._request
            if request.query != shown.query and replace(request, query=shown.query) == shown:
                self._request = request
                self.view.mark(request)
                continue
            try:
                loaded = await self._shell.call(load_document, self._shell.runtime, request)
            except NotFoundError as error:
                self._fail(str(error))
            else:
                if self._wanted is None:
                    self._show(request, loaded)

    def _show(self, request: ReaderRequest, loaded: LoadedDocument) -> None:
        self._request, self._loaded = request, loaded
        had_focus = holds_focus(self)
        self.setCurrentWidget(self._content)
        self._title.setText(loaded.title)
        self._byline.say(loaded.byline)
        self._location.setText(loaded.location)
        now = ("Show it as it is now", partial(self.open, ReaderRequest(request.path)))
        self._notice.say(loaded.warning, "warning", now if loaded.warning == LOST else None)
        self._original.setVisible(loaded.has_file)
        self._foot.setVisible(loaded.is_in_library)
        self._more.setVisible(loaded.is_in_library)
        if loaded.is_in_library:
            self._shell.open_path = request.path
            self._tags.show_document(request.path)
        self.view.show_document(request, loaded)
        if had_focus:
            self.view.setFocus()

    def _fail(self, why: str) -> None:
        self._request = ReaderRequest("")
        self._failure.text.setText(why)
        self.setCurrentWidget(self._failure)

    def _explain_text(self, why: str) -> None:
        if not self._notice.text():
            self._notice.say(f"This is the stored text, since the page cannot be drawn. {why}")

    def _choices(self) -> list[Choice | None]:
        path, loaded, shell = self._request.path, self._loaded, self._shell
        if loaded is None:
            return []
        choices: list[Choice | None] = [
            Choice("Compare with…", lambda: shell.run(compare_with(shell, self, path), owner=self)),
            None,
            Choice(
                "Show in folder",
                lambda: shell.run(show_in_folder(shell, path)),
                None,
                loaded.has_file,
            ),
            Choice("Copy path", lambda: QGuiApplication.clipboard().setText(path)),
        ]
        if cited := self._request.passage:
            quoted = f"{cited.text_with_header}\n\n{source_name(cited)} ({path})"
            choices.append(
                Choice("Copy passage", lambda: QGuiApplication.clipboard().setText(quoted))
            )
        if loaded.is_pdf:
            as_text = not self.view.shows_pages
            choices.append(
                Choice("Show as text", lambda: self.view.show_as(pages=as_text), as_text)
            )
        return choices

    def _open_original(self) -> None:
        self._shell.run(open_original(self._shell, self._request.path))

    def _ask_about(self) -> None:
        self._shell.go(AskTarget(document=self._request.path))
