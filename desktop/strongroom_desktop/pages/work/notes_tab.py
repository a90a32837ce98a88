"""Notes: read them with their verdicts and sources, write, check and export them."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from strongroom_core.base import CancelToken, NotFoundError, Passage, tally
from strongroom_core.work import Note, Report, name_key
from strongroom_desktop.pages.work.note_editor import NoteEditor
from strongroom_desktop.pages.work.tab_frame import TabFrame, TabRow
from strongroom_desktop.shared.export import copy_report, export_report, print_report
from strongroom_desktop.shared.navigation import CheckTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, Choices, IconButton
from strongroom_desktop.widgets.dialogs import confirm
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import column, panel, rule
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.panels import EmptyState
from strongroom_desktop.widgets.words import source_name, when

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
            "Write one here, add words from any document, or save an answer with its sources.",
            Button("Write a note", lambda: self.write(None), "primary"),
        )
        super().__init__(shell, "Notes", empty)
        self._report = Report("", "", {})
        self._can_be_checked = False
        # What stops each check that is running, by its note's key.
        self._checks: dict[str, CancelToken] = {}
        self._tally = Label(look="muted", wrap=True)
        self._check_button = Button("Check note", lambda: self._check(self.name, is_asked=True))
        self._stop_button = Button("Stop", self._stop_checking, icon="stop")
        self._text = MarkdownView("Note")
        self._text.cited.connect(self._open)
        self._text.opened.connect(shell.open_passage)
        self._sources = ListView[_Source]("Sources", lambda s: s.entry, key=lambda s: s.number)
        self._sources.clicked.connect(self._open_current)
        self._sources.opened.connect(self._open_current)
        self._foot = panel(column(rule(), Label("Sources", "caption"), self._sources))
        tools: list[QWidget] = [
            self._check_button,
            self._stop_button,
            Button("Edit", lambda: self.run(self._edit()), icon="edit"),
            Button("Export", lambda: self.run(self._export()), icon="export"),
            IconButton("more", "Note actions", menu=self._choices),
        ]
        self.set_detail(tools, self._tally, (self._text, 1), self._foot)
        self._editor = NoteEditor(shell)
        self._editor.closed.connect(self._stop_writing)
        self.content.addWidget(self._editor, 1)
        self._set_writing(self._editor.is_unsaved)

    def write(self, note: Note | None) -> None:
        """Opens the editor, unless what it holds cannot be saved."""

        async def write() -> None:
            if await self._editor.save():
                self._editor.open(note)
            self._set_writing(True)
            self._editor.focus()

        self._stop_checking()
        self.shell.run(write(), owner=self)

    def reveal(self, name: str) -> None:
        async def leave_editor() -> None:
            if await self._editor.save():
                self._set_writing(False)

        if name and not self._editor.isHidden() and not self._editor.is_editing(name):
            self.shell.run(leave_editor(), owner=self)
        super().reveal(name)

    def print(self) -> bool:
        name = self.name if self._editor.isHidden() else self._editor.name
        if name:
            self.run(self._with_report(partial(print_report, self.shell, self), name))
        return bool(name)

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
        self._check_button.setVisible(self._can_be_checked and not is_checking)
        self._stop_button.setVisible(is_checking)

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

    async def _edit(self) -> None:
        self.write(await self.shell.call(self.runtime.workspace.notes.get, self.name))

    async def _export(self) -> None:
        await self._with_report(partial(export_report, self.shell, self), self.name)

    async def _with_report(self, use: Callable[[Report], Awaitable[None]], name: str) -> None:
        await self._editor.save()
        await use(await self.shell.call(self.runtime.workspace.note_report, name))

    def _choices(self) -> Choices:
        copy = partial(copy_report, self.shell)
        return [
            Choice("Copy with its sources", lambda: self.run(self._with_report(copy, self.name))),
            Choice("Print…", self.print),
            Choice("Check against the whole library", self._check_as_draft),
            None,
            Choice("Delete note…", lambda: self.run(self._delete(self.name))),
        ]

    def _check_as_draft(self) -> None:
        self.shell.go(CheckTarget(text=self._report.markdown))

    async def _check_written(self, name: str) -> None:
        """With no source of its own, a note is checked against what a search finds."""
        note = await self.shell.call(self.runtime.workspace.notes.get, name)
        if note.citations:
            await self._run_checks(name, is_asked=True)
        elif note.text:
            self.shell.go(CheckTarget(text=note.text))

    async def _delete(self, name: str) -> None:
        if await confirm(
            self, f"Delete “{name}”?", "This cannot be undone.", "Delete", danger=True
        ):
            self.change(lambda: self.runtime.workspace.notes.delete(name))

    def _stop_writing(self, name: str, is_asked: bool) -> None:
        self._set_writing(False)
        self.reveal(name or self.name)
        self._text.setFocus()
        if name and is_asked:
            self.run(self._check_written(name))
        elif name:
            self._check(name)

    def _set_writing(self, writing: bool) -> None:
        self._editor.setVisible(writing)
        self.set_browsing(not writing)
