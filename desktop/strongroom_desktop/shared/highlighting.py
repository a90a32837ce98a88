"""Shows, edits and deletes highlights, and adds a quotation to a note."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QCursor, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from strongroom_core.base import Passage
from strongroom_desktop.shared.clipboard import quotation_data
from strongroom_desktop.shared.navigation import WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button, Choice, pop_up
from strongroom_desktop.widgets.fields import LineField, TextField, labelled
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.lists import ListItem
from strongroom_desktop.widgets.marks import short_quote
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.words import source_name

if TYPE_CHECKING:
    from strongroom_core.work import Highlight

NOTES_OFFERED = 12


def highlight_item(highlight: "Highlight", *, names_document: bool = False) -> ListItem:
    passage = highlight.passage
    place = source_name(passage) if names_document else passage.page_reference or passage.section
    detail = [highlight.caveat, place, highlight.comment, *(f"#{tag}" for tag in highlight.tags)]
    return ListItem(
        f"“{short_quote(passage.text)}”",
        " · ".join(filter(None, detail)) or "No comment",
        "Not found" if highlight.caveat else "",
        aside_colour="warning",
    )


def highlight_choices(shell: Shell, parent: QWidget, highlight: "Highlight") -> list[Choice | None]:
    passage, comment = highlight.passage, highlight.comment
    return [
        Choice("Comment…", lambda: shell.run(edit_highlight(shell, parent, highlight))),
        Choice(
            "Copy with citation",
            lambda: QGuiApplication.clipboard().setMimeData(quotation_data(passage)),
        ),
        Choice(
            "Add to note",
            lambda: shell.run(add_to_note(shell, parent, QCursor.pos(), passage, comment)),
        ),
        None,
        Choice("Delete…", lambda: shell.run(delete_highlight(shell, parent, highlight))),
    ]


class _HighlightDialog(dialogs.Dialog):
    """Edits a highlight's comment and tags. It stays open on an error, so no typing is lost."""

    def __init__(self, shell: Shell, parent: QWidget, highlight: "Highlight") -> None:
        comment = TextField("Comment", "Ctrl+Enter saves.", highlight.comment, lines=4)
        tags = LineField("Tags", "With commas between them", ", ".join(highlight.tags))
        quote = Label(f"“{short_quote(highlight.passage.text)}”", "muted", wrap=True)
        notice = InlineNotice()
        delete = Button("Delete", self._delete, "danger")
        items = quote, labelled("Comment", comment), labelled("Tags", tags), notice
        super().__init__(parent, "Highlight", *items, accept="Save", extra=[delete])
        self._shell, self._number, self._notice = shell, highlight.id, notice
        self._comment, self._tags = comment, tags
        self.is_deleted = False
        QShortcut(QKeySequence("Ctrl+Return"), self, self.accept)
        comment.setFocus()

    def accept(self) -> None:
        self._shell.run(self._save(), owner=self, key="save", on_error=self._notice.fail)

    async def _save(self) -> None:
        highlights = self._shell.runtime.workspace.highlights
        typed = self._comment.toPlainText(), self._tags.text().split(",")
        await self._shell.call(highlights.edit, self._number, *typed)
        self.done(self.DialogCode.Accepted)

    def _delete(self) -> None:
        self.is_deleted = True
        self.reject()


async def edit_highlight(shell: Shell, parent: QWidget, highlight: "Highlight") -> None:
    stored = await shell.call(shell.runtime.workspace.highlights.get, highlight.id)
    dialog = _HighlightDialog(shell, parent, stored)
    await dialogs.show(dialog)
    if dialog.is_deleted:
        await delete_highlight(shell, parent, stored)


async def delete_highlight(shell: Shell, parent: QWidget, highlight: "Highlight") -> None:
    question = "Delete this highlight?", "Its comment goes with it. Notes that quote it are kept."
    if not highlight.comment or await dialogs.confirm(parent, *question, "Delete", danger=True):
        await shell.call(shell.runtime.workspace.highlights.delete, highlight.id)


async def add_to_note(
    shell: Shell, parent: QWidget, at: QPoint, passage: Passage, comment: str = ""
) -> None:
    """Asks which note to quote the passage in. Enter chooses the latest."""
    notes = await shell.call(lambda: shell.runtime.workspace.notes)
    latest = (await shell.call(notes.list))[:NOTES_OFFERED]

    async def add(name: str) -> None:
        if name := name or await dialogs.ask_text(parent, "New note", "Title", accept="Add") or "":
            await shell.call(notes.cite, name, passage, comment)
            shell.add_to_case("note", name)
            shell.toast(
                f"Added to “{name}”.", ("Open note", partial(shell.go, WorkTarget("note", name)))
            )

    def choice(text: str, name: str) -> Choice:
        return Choice(text, lambda: shell.run(add(name)))

    known = [choice(note.name, note.name) for note in latest]
    menu = pop_up(parent, at, [*known, None, choice("New note…", "")])
    menu.setActiveAction(menu.actions()[0 if known else -1])
