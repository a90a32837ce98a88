"""Writes a note, and saves it as it is typed."""

import asyncio
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QTextCursor

from strongroom_core.base import Passage, StrongroomError
from strongroom_core.work import Note, name_key, text_digest
from strongroom_desktop.pages.work.note_text import NoteText
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, ClickHandler, IconButton, pop_up
from strongroom_desktop.widgets.dialogs import confirm
from strongroom_desktop.widgets.fields import LineField
from strongroom_desktop.widgets.labels import ElidedLabel
from strongroom_desktop.widgets.layout import centred, column, row
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.words import source_name
from strongroom_desktop.widgets.writing.document import BlockStyle

# The name and digest of the note as it was last saved. Both are empty for a new one.
OPENED = "work.note.opened"
# What could not be saved is kept with the window's state, and comes back at the next start.
TITLE_DRAFT, TEXT_DRAFT = "work.note.title", "work.note.text"
UNTITLED = "Untitled note"
SAVE_DELAY_MILLISECONDS = 600
CITATIONS_OFFERED = 30
LINE_WIDTH = 820
_BLOCK_STYLES = {
    "Paragraph": BlockStyle(),
    "Title": BlockStyle(1),
    "Heading": BlockStyle(2),
    "Subheading": BlockStyle(3),
    "Quotation": BlockStyle(quotes=1),
    "Code": BlockStyle(language=""),
}


class NoteEditor(LiveWidget):
    """Edits a note, and saves it as it is typed.

    `closed` gives the note's name, or "" if none was made, and whether to check it.
    """

    topics = ("notes",)
    closed = Signal(str, bool)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._name, self._digest = shell.window_state.get(OPENED, ["", ""])
        self._is_unsaved = False
        self._saving = asyncio.Lock()
        self._title, self.text = LineField("Title of the note", "Title"), NoteText()
        self._title.setProperty("look", "large")
        self._state, self._notice = ElidedLabel(look="small"), InlineNotice()
        self._state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._save_timer = QTimer(self, singleShot=True, interval=SAVE_DELAY_MILLISECONDS)
        self._save_timer.timeout.connect(self._save_soon)
        self._title.textEdited.connect(self._on_edited)
        self._title.returnPressed.connect(self.text.setFocus)
        self.text.edited.connect(self._on_edited)
        self.text.opened.connect(shell.open_passage)
        self._lay_out()
        title, text = map(shell.window_state.draft, (TITLE_DRAFT, TEXT_DRAFT))
        if title or text:
            self._title.setText(title)
            self.text.set_markdown(text, {})
            self._on_edited()

    def _lay_out(self) -> None:
        text = self.text
        bold, italic = partial(text.toggle_style, "strong"), partial(text.toggle_style, "em")
        bullets, numbers = (partial(text.toggle_list, numbered=each) for each in (False, True))
        self._cite_button = Button("Cite", self._offer_citations, "quiet", icon="highlight")
        tools = row(
            Button("Style", kind="quiet", menu=self._style_choices),
            IconButton("bold", "Bold (Ctrl+B)", bold),
            IconButton("italic", "Italic (Ctrl+I)", italic),
            IconButton("bullets", "Bulleted list", bullets),
            IconButton("numbers", "Numbered list", numbers),
            IconButton("table", "Table", menu=self._table_choices),
            self._cite_button,
            (self._state, 1),
            gap=0,
        )
        check = Button("Check", partial(self._finish, checks=True), "primary")
        done = Button("Done", partial(self._finish, checks=False))
        page = column(row((self._title, 1), done, check), tools, self._notice, (text, 1), gap=4)
        self.setLayout(centred(page, LINE_WIDTH))
        actions: dict[str, ClickHandler] = {
            "Ctrl+B": bold,
            "Ctrl+I": italic,
            "Ctrl+Shift+L": bullets,
            "Ctrl+Shift+T": text.add_table,
            "Ctrl+Shift+I": self._offer_citations,
            "Ctrl+S": self._save_soon,
            "F7": check.click,
            "Esc": done.click,
        }
        for keys, action in actions.items():
            shortcut = QShortcut(QKeySequence(keys), self, action)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    @property
    def is_unsaved(self) -> bool:
        return self._is_unsaved

    @property
    def name(self) -> str:
        """Empty until a new note has been saved."""
        return str(self._name)

    def open(self, note: Note | None) -> None:
        self._remember(note.name if note else "", note.text if note else None)
        self._title.setText(self._name)
        self.text.set_markdown(note.text if note else "", note.citations if note else {})
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self._set_unsaved(False)
        self._state.setText("")
        self._notice.clear()

    def focus(self) -> None:
        (self.text if self._title.text() else self._title).setFocus()

    async def load(self) -> None:
        """Takes in what was added meanwhile, such as a quotation from the reader."""
        async with self._saving:
            name = self._name
            note = name and await self.shell.call(self.runtime.workspace.notes.find, name)
        if note and name == self._name and not self._is_unsaved:
            if text_digest(note.text) != self._digest:
                self.open(note)
            self.text.citations.update(note.citations | self.text.citations)

    async def save(self) -> bool:
        """Saves any changes, and returns whether that worked. If not, the notice says why."""
        self._save_timer.stop()
        async with self._saving:
            if not self._is_unsaved:
                return True
            title, text, cited = self._title.text(), self.text.markdown(), dict(self.text.citations)
            self._is_unsaved, is_new = False, not self._name
            try:
                if title.strip() or text or not is_new:
                    self._remember(await self.shell.call(self._store, title, text, cited), text)
            except StrongroomError as error:
                self._set_unsaved(True, title, text)
                self._notice.say(str(error), "error", ("Discard mine", self._discard))
                self._state.setText("Not saved")
                return False
        if is_new and self._name:
            self.shell.add_to_case("note", self._name)
        self._set_unsaved(self._is_unsaved)
        self._notice.clear()
        self._state.setText("" if self._is_unsaved else "Saved")
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        if self._is_unsaved:
            self._save_soon()

    def _store(self, title: str, text: str, cited: dict[int, Passage]) -> str:
        notes = self.runtime.workspace.notes
        name = title if title.strip() else self._name or notes.free_name(UNTITLED)
        notes.edit(self._name, self._digest, name, text, cited)
        return notes.get(name).name

    def _remember(self, name: str, text: str | None) -> None:
        self._name, self._digest = name, "" if text is None else text_digest(text)
        self.shell.window_state.set(OPENED, [self._name, self._digest])

    def _set_unsaved(self, is_unsaved: bool, title: str = "", text: str = "") -> None:
        self._is_unsaved = is_unsaved
        self.shell.window_state.set_draft(TITLE_DRAFT, title)
        self.shell.window_state.set_draft(TEXT_DRAFT, text)

    def _on_edited(self) -> None:
        self._is_unsaved = True
        self._state.setText("")
        # Not started anew, so that typing without a pause is saved too.
        if not self._save_timer.isActive():
            self._save_timer.start()

    def _save_soon(self) -> None:
        self.shell.run(self.save())

    def _finish(self, *, checks: bool) -> None:
        async def finish() -> None:
            if await self.save():
                self.closed.emit(self._name, checks)

        self.shell.run(finish(), owner=self)

    def _discard(self) -> None:
        async def discard() -> None:
            if await confirm(
                self, "Discard your changes?", "They are not saved.", "Discard", danger=True
            ):
                name = self._name
                self.open(None)
                self.closed.emit(name, False)

        self.shell.run(discard(), owner=self)

    def _style_choices(self) -> list[Choice]:
        own = BlockStyle.of(self.text.textCursor().block())
        return [
            Choice(name, partial(self._set_block_style, f), f == own)
            for name, f in _BLOCK_STYLES.items()
        ]

    def _set_block_style(self, block_style: BlockStyle) -> None:
        self.text.set_block_style(block_style)
        self.text.setFocus()

    def _table_choices(self) -> list[Choice | None]:
        change, inside = self.text.change_table, self.text.textCursor().currentTable() is not None
        return [
            Choice("Insert a table", self.text.add_table, enabled=not inside),
            None,
            Choice("Add a row", partial(change, rows=1), enabled=inside),
            Choice("Add a column", partial(change, columns=1), enabled=inside),
            Choice("Delete the row", partial(change, rows=-1), enabled=inside),
            Choice("Delete the column", partial(change, columns=-1), enabled=inside),
        ]

    def _offer_citations(self) -> None:
        self.shell.run(self._pop_up_citations(), owner=self)

    async def _pop_up_citations(self) -> None:
        """Offers the latest highlights, and what the note cites already."""
        passages = await self.shell.call(
            self.runtime.workspace.highlights.citable, CITATIONS_OFFERED
        )
        passages += [each for each in self.text.citations.values() if each not in passages]
        choices = [
            Choice(
                f"{source_name(p)}: “{' '.join(p.text[:70].split())}”", partial(self.text.cite, p)
            )
            for p in passages
        ]
        nothing = Choice(
            "Highlight words in a document, and they are offered here", lambda: None, enabled=False
        )
        at = self.text.viewport().mapToGlobal(self.text.cursorRect().bottomLeft())
        menu = pop_up(self, at, choices or [nothing])
        menu.setActiveAction(menu.actions()[0])

    def is_editing(self, name: str) -> bool:
        return name_key(name) == name_key(self._name)
