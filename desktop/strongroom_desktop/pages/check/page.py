"""The page where a draft is dropped, chosen or pasted, checked, and exported."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.base import CancelToken, with_verdicts
from strongroom_core.verification import Draft, DraftCheck, pasted
from strongroom_desktop.pages.check.results import READING_WIDTH, CheckResultView
from strongroom_desktop.shared.conversation.composer import ScopeChooser
from strongroom_desktop.shared.navigation import CheckTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.fields import TextField
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import centred, column, panel, row, rule
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import GAP, TIGHT, WIDE
from strongroom_desktop.widgets.utf16 import utf16_length

NO_DOCUMENTS = "Your library holds no documents to check a draft against."


class CheckPage(Page):
    """Shows one of three views: an invitation, the editor, or the checked draft."""

    topics = ("library",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._draft: Draft | None = None
        # Whether the draft has words that were typed here, and that no file holds.
        self._is_edited = False
        # The running check's token.
        self._stop: CancelToken | None = None
        self._title = ElidedLabel(look="strong", middle=True)
        self._scope = ScopeChooser(shell)
        self._scope.chosen.connect(self._on_scope)
        self._check_button = Button("Check", self._check_typed, "primary")
        self._stop_button = Button("Stop", self._cancel_check, icon="stop")
        self._finished_buttons: list[QWidget] = [
            IconButton("edit", "Edit the text", self._edit),
            IconButton("refresh", "Check again (F5)", self._check_again),
            IconButton("copy", "Copy with verdicts", self._copy),
            Button("Export…", lambda: shell.run(self._export()), icon="export"),
        ]
        self._more_button = IconButton("more", "Another draft", menu=self._choices)
        header = row(
            (self._title, 1),
            self._scope,
            TIGHT,
            *self._finished_buttons,
            self._check_button,
            self._stop_button,
            self._more_button,
            gap=TIGHT,
            margin=(WIDE, GAP, GAP, GAP),
        )
        # As tall as it is with its buttons, so that the page does not jump when they come.
        header.addStrut(self.fontMetrics().height() + 2 * GAP + 2)
        self._notice = InlineNotice()
        self._empty = EmptyState(
            "document",
            "Check a draft against your library",
            "Drop a report here, or another program's output. Each sentence comes back marked, "
            "with the words that it rests on. The draft is not stored or added to your library.",
            Button("Choose a file…", lambda: shell.run(self._choose()), "primary"),
            Button("Paste or type", self._begin_typing),
        )
        self._field = TextField("Draft", "Paste or type the draft, and press Ctrl+Enter.")
        self._field.setAcceptDrops(False)  # Or a dropped file would become its address.
        self._field.textChanged.connect(self._on_typed)
        self._hint = Label(look="small", wrap=True)
        editor = centred(column((self._field, 1), self._hint, margin=WIDE), READING_WIDTH)
        self._editor = panel(editor)
        self._results = CheckResultView(shell)
        self._views = QStackedWidget()
        for view in (self._empty, self._editor, self._results):
            self._views.addWidget(view)
        notice = row(self._notice, margin=(WIDE, GAP, WIDE, 0))
        self.setLayout(column(header, rule(), notice, (self._views, 1), gap=0))
        shortcuts: dict[str, Callable[[], object]] = {
            "Ctrl+Return; Ctrl+Enter": self._check_typed,
            "F5": self._check_again,
            "F8": lambda: self._results.step(1),
            "Shift+F8": lambda: self._results.step(-1),
        }
        for keys, action in shortcuts.items():
            shortcut = QShortcut(self)
            shortcut.setKeys(QKeySequence.listFromString(keys))
            shortcut.activated.connect(action)
        self._escape = QShortcut(QKeySequence("Escape"), self, self._cancel_check)
        self._escape.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._show(self._empty)

    def focus(self) -> None:
        views: dict[QWidget, QWidget] = {self._editor: self._field, self._results: self._results}
        views.get(self._view, self).setFocus()

    def reveal(self, target: CheckTarget) -> None:
        if target.text:
            self.shell.run(self._open_text(target.text))
        elif len(target.files) > 1:
            self._notice.say("Drop one draft at a time. Nothing was added to your library.")
        else:
            self.shell.run(self._open_file(target.files[0]) if target.files else self._choose())

    def paste(self) -> None:
        """Starts a draft from the clipboard. The Edit menu calls it by name."""
        self._begin_typing()
        self._field.paste()

    async def load(self) -> None:
        coverage = await self.shell.call(lambda: self.runtime.library.coverage())
        site = await self.shell.call(self.runtime.library.site_coverage)
        has_documents = coverage.documents or (site and (site.documents or site.problem))
        if not has_documents and not self._notice.text():
            self._notice.say(NO_DOCUMENTS, "info", ("Add some", lambda: self.shell.go("library")))
        elif has_documents and self._notice.text() == NO_DOCUMENTS:
            self._notice.clear()

    def _show(self, view: QWidget) -> None:
        self._view = view
        self._views.setCurrentWidget(view)
        is_running = self._stop is not None
        has_name = self._draft is not None and view is not self._empty
        name = self._draft.name if self._draft and has_name else "Check a draft"
        self._title.setText(f"{name} (edited)" if self._is_edited and self._has_file else name)
        self._stop_button.setVisible(is_running)
        self._escape.setEnabled(is_running)
        self._check_button.setVisible(view is self._editor and not is_running)
        self._more_button.setVisible(view is not self._empty)
        for button in self._finished_buttons:
            button.setVisible(view is self._results and not is_running)

    @property
    def _has_file(self) -> bool:
        return bool(self._draft and self._draft.path)

    def _choices(self) -> list[Choice | None]:
        return [
            Choice("Choose another file…", lambda: self.shell.run(self._choose())),
            Choice("Close this draft", lambda: self.shell.run(self._close())),
        ]

    async def _choose(self) -> None:
        if file := await dialogs.choose_file(self, "Check a draft"):
            await self._open_file(file)

    async def _open_file(self, file: Path) -> None:
        if await self._may_discard():
            self._start(lambda: self.runtime.drafts.read(file), is_edited=False)

    async def _open_text(self, text: str) -> None:
        if await self._may_discard():
            self._start(lambda: pasted(text), is_edited=False)

    async def _close(self) -> None:
        if await self._may_discard():
            self._cancel_check()
            self._draft, self._is_edited, self._stop = None, False, None
            self._field.clear()
            self._notice.clear()
            self.shell.close_reader()
            self._show(self._empty)
            self.focus()

    async def _may_discard(self) -> bool:
        text = "What you pasted or typed here is not saved anywhere."
        is_typing = self._view is self._editor
        is_unsaved = self._is_edited or (is_typing and self._field.document().isModified())
        return not is_unsaved or await dialogs.confirm(
            self, "Discard this draft?", text, "Discard", danger=True
        )

    def _begin_typing(self) -> None:
        self._hint.say("")
        self._on_typed()
        self._show(self._editor)
        self.focus()

    def _edit(self) -> None:
        if draft := self._draft:
            self._field.setPlainText(draft.text)
            self._begin_typing()
            if claim := self._results.current:
                cursor = self._field.textCursor()
                cursor.setPosition(utf16_length(draft.text[: claim.start]))
                self._field.setTextCursor(cursor)
                self._field.centerCursor()
            if draft.path:
                self._hint.say(
                    f"Changes here do not reach {draft.name}. To keep its formatting, edit the "
                    "file itself, and then check it again."
                )

    def _on_typed(self) -> None:
        self._check_button.setEnabled(not self._field.document().isEmpty())

    def _on_scope(self) -> None:
        if self._view is self._results:
            self._check_again()

    def _check_typed(self) -> None:
        draft, text = self._draft, self._field.toPlainText()
        if self._view is self._editor and text.strip():
            is_edited = self._is_edited or self._field.document().isModified()
            if draft and not self._field.document().isModified():
                text = draft.text
            self._start(lambda: draft.edited(text) if draft else pasted(text), is_edited)

    def _check_again(self) -> None:
        """Checks the file as it is now or, if it was edited here, that text."""
        draft = self._draft
        if draft is None or self._view is not self._results:
            self._check_typed()
        elif draft.path and not self._is_edited:
            self._start(lambda: self.runtime.drafts.read(Path(draft.path)), is_edited=False)
        else:
            self._start(lambda: draft, self._is_edited)

    def _start(self, get_draft: Callable[[], Draft], is_edited: bool) -> None:
        work = self._check(get_draft, is_edited)
        self.shell.run(work, owner=self, key="check", on_error=self._notice.fail)

    async def _check(self, get_draft: Callable[[], Draft], is_edited: bool) -> None:
        """Reads and checks a draft, and shows its verdicts as they arrive."""
        stop = self._stop = CancelToken()
        # A draft that cannot be read takes nothing away from the one in view.
        view, earlier = self._view, self._results.check

        def show(check: DraftCheck) -> None:
            nonlocal view, earlier
            if self._stop is stop:
                is_new = check is not earlier
                view, earlier = self._results, check
                self._results.show_check(check, is_running=True)
                if is_new:
                    self._draft, self._is_edited = check.draft, is_edited
                    self._show(view)

        self._notice.clear()
        self.shell.close_reader()
        self._results.show_reading()
        self._show(self._results)
        self.focus()
        try:
            draft = await self.shell.call(get_draft)
            drafts = await self.shell.call(lambda: self.runtime.drafts)
            show(await drafts.check(draft, self._scope.scope, stop=stop, on_progress=show))
        finally:
            stop.cancel()
            if self._stop is stop:
                if earlier and view is self._results:
                    self._results.show_check(earlier, is_running=False)
                self._stop = None
                self._show(view if earlier or view is self._editor else self._empty)
                self.reload()

    def _cancel_check(self) -> None:
        if self._stop:
            self._stop.cancel()

    def _copy(self) -> None:
        if check := self._results.check:
            banner = self.runtime.config.current.banner.text
            marked = with_verdicts(check.draft.text, check.claims).strip()
            parts = [banner, marked, "Checks", check.as_text("")]
            QGuiApplication.clipboard().setText("\n\n".join(filter(None, parts)))
            self.shell.toast("Copied, with each verdict and its evidence.")

    async def _export(self) -> None:
        if (check := self._results.check) is None:
            return
        name = f"{Path(check.draft.name).stem} (checked)"
        if file := await dialogs.choose_save(self, "Export", name, ["Word (*.docx)"]):
            # The dialog has already asked about replacing a file.
            await self.shell.call(lambda: self.runtime.draft_exports.export(check, file, True))
            self.shell.toast(f"Exported to {file.name}.")
