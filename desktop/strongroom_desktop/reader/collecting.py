"""What can be done with a selection: copy it, highlight it, add it to a note, or ask about it."""

from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from strongroom_core.base import Passage, Span
from strongroom_core.library import Excerpts
from strongroom_core.work import quotation
from strongroom_desktop.shared.clipboard import quotation_data
from strongroom_desktop.shared.highlighting import add_to_note, edit_highlight
from strongroom_desktop.shared.navigation import AskTarget, ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.layout import row
from strongroom_desktop.widgets.marks import short_quote

if TYPE_CHECKING:
    from strongroom_core.library import StoredDocument
    from strongroom_core.work import Highlight

COPY, HIGHLIGHT, ADD, ASK = "Copy with citation", "Highlight", "Add to note", "Ask about this"
COMMENT = "Comment…"


class TextSelection(NamedTuple):
    """Words of a document, with the highlight that they already are, if any."""

    document: "StoredDocument"
    span: Span
    highlight: "Highlight | None"


class SelectionBar(QFrame):
    """A toolbar that floats beside a selection. `current` returns the selection, or None."""

    highlighted = Signal(object)

    def __init__(
        self, shell: Shell, over: QWidget, current: Callable[[], TextSelection | None]
    ) -> None:
        super().__init__(over)
        self._shell, self._current, self._over = shell, current, over
        self.setProperty("panel", "floating")
        self._buttons = {
            COPY: Button(COPY, self.copy, "quiet", icon="copy"),
            HIGHLIGHT: Button(HIGHLIGHT, self.highlight, "quiet", icon="highlight"),
            ADD: Button(ADD, self.add_to_note, "quiet", icon="note"),
            ASK: Button(ASK, self.ask, "quiet", icon="ask"),
        }
        self.setLayout(row(*self._buttons.values(), gap=0, margin=3))
        self.hide()

    def follow(self, area: QRect) -> None:
        """Goes under the selection's area, or else above it, and hides if that is out of view."""
        selection, room = self._current(), self._over.rect()
        if selection is None or not area.adjusted(-1, -1, 1, 1).intersects(room):
            self.hide()
            return
        for name, button in self._buttons.items():
            title = COMMENT if name == HIGHLIGHT and selection.highlight else name
            button.set_text(title)
            button.setToolTip(title)
        if self.sizeHint().width() > room.width():
            for button in self._buttons.values():
                button.setText("")
        self.adjustSize()
        below, above = area.bottom() + 8, area.top() - self.height() - 8
        top = below if below + self.height() < room.height() else max(above, 4)
        left = min(area.center().x() - self.width() // 2, room.width() - self.width() - 14)
        self.move(max(left, 2), top)
        self.show()
        self.raise_()

    def choices(self) -> Sequence[Choice]:
        if (selection := self._current()) is None:
            return []
        titles = {HIGHLIGHT: COMMENT} if selection.highlight else {}
        return [Choice(titles.get(name, name), own.click) for name, own in self._buttons.items()]

    def copy(self) -> None:
        self._act(self._copy)

    def highlight(self) -> None:
        self._act(self._highlight)

    def add_to_note(self) -> None:
        self._act(self._add)

    def ask(self) -> None:
        self._act(self._ask)

    def _act(self, action: Callable[[TextSelection], Coroutine[None, None, None]]) -> None:
        if selection := self._current():
            self._shell.run(action(selection))
        else:
            self._shell.toast("Select some words first. Ctrl+L selects a sentence.")

    async def _quoted(self, selection: TextSelection) -> Passage:
        def quote() -> Passage:
            whole = Excerpts(selection.document).widened(selection.span)
            return quotation(selection.document, whole, self._shell.runtime.redactor)

        return await self._shell.call(quote)

    async def _copy(self, selection: TextSelection) -> None:
        QGuiApplication.clipboard().setMimeData(quotation_data(await self._quoted(selection)))
        self._shell.toast("Copied with its citation, which stays live in a note.")

    async def _highlight(self, selection: TextSelection) -> None:
        shell, (document, span, known) = self._shell, selection
        if known:
            await edit_highlight(shell, self, known)
            return
        whole = await shell.call(lambda: Excerpts(document).widened(span))
        made = await shell.call(lambda: shell.runtime.workspace.highlights.add(document, whole))
        self.highlighted.emit(whole)
        shell.add_to_case("highlight", str(made.id))
        comment = "Add a comment", lambda: shell.run(edit_highlight(shell, self, made))
        shell.toast("Highlighted.", comment)

    async def _add(self, selection: TextSelection) -> None:
        comment = selection.highlight.comment if selection.highlight else ""
        at = self._buttons[ADD].mapToGlobal(QPoint(0, self._buttons[ADD].height()))
        await add_to_note(self._shell, self._over, at, await self._quoted(selection), comment)

    async def _ask(self, selection: TextSelection) -> None:
        cited = await self._quoted(selection)
        draft = f"About “{short_quote(cited.text)}”: "
        reading = ReaderRequest(cited.path, cited, takes_focus=False)
        self._shell.go(AskTarget(documents=(cited.path,), draft=draft, reading=reading))
