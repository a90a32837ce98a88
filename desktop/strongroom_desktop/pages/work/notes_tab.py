"""Notes: read them with their verdicts and sources, write, check and export them."""

from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from strongroom_core.base import CancelToken, NotFoundError, Passage, tally
from strongroom_core.work import Note, Report, name_key, text_digest
from strongroom_desktop.pages.work.tab_frame import TabFrame, TabRow
from strongroom_desktop.shared.export import export_report
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.dialogs import confirm
from strongroom_desktop.widgets.fields import LineField, TextField
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row, rule
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.words import source_name, when

# The name and digest of the note as it was opened. Both are empty for a new one.
OPENED = "work.note.opened"


class NoteEditor(QWidget):
    """Edits a note. `closed` gives the name that the note was saved under, or nothing."""

    closed = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._title = LineField("Title of the note", "Title")
        self._text = TextField("Text of the note", "Markdown: # heading, **bold**, - list")
        shell.keep_draft("work.note.title", self._title)
        shell.keep_draft("work.note.text", self._text)
        self._notice = InlineNotice()
        save = Button("Save", self._save, "primary")
        cancel = Button("Cancel", lambda: shell.run(self._cancel(), owner=self))
        shortcut = QShortcut(QKeySequence.StandardKey.Save, self, self._save)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.setLayout(
            column(self._title, (self._text, 1), self._notice, row(STRETCH, cancel, save))
        )

    @property
    def has_draft(self) -> bool:
        return bool(self._title.text() or self._text.toPlainText())

    def open(self, note: Note | None) -> None:
        self._shell.window_state.set(
            OPENED, [note.name, text_digest(note.text)] if note else ["", ""]
        )
        self._title.setText(note.name if note else "")
        self._text.setPlainText(note.text if note else "")
        self._notice.clear()

    def focus(self) -> None:
        (self._text if self._title.text() else self._title).setFocus()

    def _save(self) -> None:
        self._shell.run(self._store(), owner=self, on_error=self._notice.fail)

    async def _store(self) -> None:
        old_name, digest = self._shell.window_state.get(OPENED, ["", ""])
        name, text = self._title.text(), self._text.toPlainText()
        await self._shell.call(
            lambda: self._shell.runtime.workspace.notes.edit(old_name, digest, name, text)
        )
        self._close(name)

    async def _cancel(self) -> None:
        _, digest = self._shell.window_state.get(OPENED, ["", ""])
        is_unchanged = text_digest(self._text.toPlainText()) == (digest or text_digest(""))
        question = "Discard your changes?", "They have not been saved.", "Discard"
        if is_unchanged or await confirm(self, *question, danger=True):
            self._close("")

    def _close(self, name: str) -> None:
        self.open(None)
        self.closed.emit(name)


SOURCES_IN_VIEW = 4


class _Source(NamedTuple):
    number: int
    passage: Passage
    caveat: str

    @property
    def entry(self) -> ListItem:
        title = f"[{self.number}]  {source_name(self.passage)}"
        return ListItem(title, aside=self.caveat, aside_colour="warning")


class NotesTab(TabFrame):
    topics = ("notes", "library")

    def __init__(self, shell: Shell) -> None:
        empty = EmptyState(
            "note",
            "No notes yet",
            "Write one here, or ask for an answer to be saved as a note with its sources.",
            Button("Write a note", lambda: self.write(None), "primary"),
        )
        super().__init__(shell, "Notes", empty)
        self._report = Report("", "", {})
        self._can_be_checked = False
        # What stops each check that is running, by its note's key.
        self._checks: dict[str, CancelToken] = {}
        self._tally = Label(look="muted", wrap=True)
        self._checker = Button("Check note", lambda: self._check(self.name, is_asked=True))
        self._stopper = Button("Stop", self._stop_checking, icon="stop")
        self._text = MarkdownView("Note")
        self._text.cited.connect(self._open)
        self._text.opened.connect(shell.open_passage)
        self._sources = ListView[_Source]("Sources", lambda s: s.entry, key=lambda s: s.number)
        self._sources.clicked.connect(self._open_current)
        self._sources.opened.connect(self._open_current)
        self._foot = panel(column(rule(), Label("Sources", "caption"), self._sources))
        tools: list[QWidget] = [
            self._checker,
            self._stopper,
            Button("Edit", lambda: self._run(self._edit()), icon="edit"),
            Button("Export", lambda: self._run(self._export()), icon="export"),
            IconButton("trash", "Delete note", lambda: self._run(self._delete(self.name))),
        ]
        self.set_detail(tools, self._tally, (self._text, 1), self._foot)
        self._editor = NoteEditor(shell)
        self._editor.closed.connect(self._stop_writing)
        self.content.addWidget(self._editor, 1)
        self._set_writing(self._editor.has_draft)

    def write(self, note: Note | None) -> None:
        """Opens the editor, unless it already holds something that is not saved."""
        if not self._editor.has_draft:
            self._editor.open(note)
        self._set_writing(True)
        self._editor.focus()

    def listing(self) -> list[TabRow]:
        notes = self.runtime.workspace.notes.list()
        return [TabRow(note.name, ListItem(note.name, when(note.updated))) for note in notes]

    async def present(self, name: str) -> None:
        report, self._can_be_checked = await self.shell.call(self._fetch, name)
        if report != self._report:
            claims = () if report.is_unsourced else report.claims
            self._text.set_claims(report.markdown, claims, report.sources)
        if report.title != self._report.title:
            self._text.verticalScrollBar().setValue(0)
        self._report = report
        self.heading.setText(report.title)
        self._show_status()
        sources = [_Source(n, cited, report.caveats[n]) for n, cited in report.sources.items()]
        self._sources.set_rows(sources)
        self._foot.setVisible(bool(sources))
        lines = min(len(sources), SOURCES_IN_VIEW + 0.5)
        self._sources.setFixedHeight(int(self._sources.sizeHintForRow(0) * lines) + 4)

    def _fetch(self, name: str) -> tuple[Report, bool]:
        workspace = self.runtime.workspace
        note = workspace.notes.get(name)
        return workspace.checked_report(note.report), note.can_be_checked

    def _show_status(self) -> None:
        is_checking = name_key(self.name) in self._checks
        if self._report.is_unsourced:
            words = "This note cites no source, and is not checked." if self._report.claims else ""
        else:
            words = tally(self._report.claims)
        self._tally.say(f"Checking… {words}" if is_checking else words)
        self._checker.setVisible(self._can_be_checked and not is_checking)
        self._stopper.setVisible(is_checking)

    def _check(self, name: str, *, is_asked: bool = False) -> None:
        self.shell.run(self._run_checks(name, is_asked), owner=self, on_error=self.notice.fail)

    async def _run_checks(self, name: str, is_asked: bool) -> None:
        key, stop = name_key(name), CancelToken()
        if earlier := self._checks.get(key):
            earlier.cancel()
        self._checks[key] = stop
        self._show_status()
        try:
            # The note may be deleted or renamed meanwhile.
            with suppress(NotFoundError):
                why_not = await self.shell.call(self._check_now, name, stop)
                if is_asked and why_not and not stop.is_cancelled:
                    self.shell.toast(why_not)
        finally:
            stop.cancel()
            if self._checks.get(key) is stop:
                del self._checks[key]
            if isValid(self):
                self.reload()

    def _check_now(self, name: str, stop: CancelToken) -> str:
        """Checks a note, and returns why a claim is still not checked. Runs on a worker thread."""
        claims = self.runtime.workspace.notes.check(name, stop).claims
        return next((claim.reason for claim in claims if claim.verdict == "unchecked"), "")

    def _stop_checking(self) -> None:
        if stop := self._checks.get(name_key(self.name)):
            stop.cancel()

    def _open(self, number: int) -> None:
        if passage := self._report.sources.get(number):
            self.shell.open_passage(passage)

    def _open_current(self) -> None:
        if source := self._sources.current():
            self._open(source.number)

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        self.shell.run(work, on_error=self.notice.fail)

    async def _edit(self) -> None:
        self.write(await self.shell.call(self.runtime.workspace.notes.get, self.name))

    async def _export(self) -> None:
        report = await self.shell.call(self.runtime.workspace.note_report, self.name)
        await export_report(self.shell, self, report)

    async def _delete(self, name: str) -> None:
        if await confirm(
            self, f"Delete “{name}”?", "This cannot be undone.", "Delete", danger=True
        ):
            self.change(lambda: self.runtime.workspace.notes.delete(name))

    def _stop_writing(self, name: str) -> None:
        self._set_writing(False)
        self.reveal(name or self.name)
        if name:
            self._check(name)

    def _set_writing(self, writing: bool) -> None:
        self._editor.setVisible(writing)
        self.set_browsing(not writing)
