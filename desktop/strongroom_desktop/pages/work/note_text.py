"""The text of a note being written: what is copied from it and pasted into it keeps its sources."""

import re

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QTextCursor, QTextDocument

from strongroom_core.base import Passage, cited_numbers, resolve
from strongroom_core.work import citation_number, escape
from strongroom_desktop.shared.clipboard import cited_data, read_cited
from strongroom_desktop.widgets.writing.document import BlockStyle, to_markdown
from strongroom_desktop.widgets.writing.editor import MarkdownEditor
from strongroom_desktop.widgets.writing.inline import LINE_BREAK, NO_CITATION, without_citations

PLACEHOLDER = "Write here. To cite, select words in a document and choose Add to note."


class NoteText(MarkdownEditor):
    """A Markdown editor that carries citations through the clipboard, and renumbers them."""

    def __init__(self) -> None:
        super().__init__("Text of the note", PLACEHOLDER)

    def cite(self, passage: Passage) -> None:
        """Puts a citation at the cursor."""
        cursor = self.textCursor()
        is_after_word = self.document().characterAt(cursor.position() - 1).strip() not in ("", "]")
        cursor.insertText(f"{' ' * is_after_word}[{self._number_for(passage)}]")
        self.setFocus()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        text, cursor = re.sub(r"\r\n?", "\n", source.text()), self.textCursor()
        rows = [line.split("\t") for line in text.strip("\n").split("\n")]
        if BlockStyle.of(cursor.block()).language is not None:
            cursor.insertText(text.replace("\n", LINE_BREAK))
        elif cited := read_cited(source):
            markdown, citations = cited
            numbers = {old: self._number_for(each) for old, each in citations.items()}
            self.insert_markdown(resolve(markdown, numbers))
        elif len(rows) > 1 and all(len(row) > 1 for row in rows):
            width = max(map(len, rows))
            head, *body = ([*map(escape, row), *[""] * (width - len(row))] for row in rows)
            lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * width, *body))
            self.insert_markdown("\n".join(lines))
        else:
            # Another text's [1] is not this note's first source.
            cursor.insertText(re.sub(r"\n\s*\n", "\n", without_citations(text)))
        self.ensureCursorVisible()

    def createMimeDataFromSelection(self) -> QMimeData:
        selection, part = self.textCursor().selection(), QTextDocument()
        QTextCursor(part).insertFragment(selection)
        markdown = to_markdown(part)
        cited = {n: self.citations[n] for n in cited_numbers(markdown) if n in self.citations}
        return cited_data(selection.toPlainText().replace(NO_CITATION, ""), markdown, cited)

    def _number_for(self, passage: Passage) -> int:
        number = citation_number(self.citations, passage, self.toPlainText())
        self.citations[number] = passage
        return number
