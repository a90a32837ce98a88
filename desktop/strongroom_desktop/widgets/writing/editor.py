"""A field in which Markdown is edited as formatted text, with live citations."""

import re
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit, QToolTip

from strongroom_core.base import MARKER, Passage, numbers_in
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.labels import tip
from strongroom_desktop.widgets.marks import short_quote
from strongroom_desktop.widgets.utf16 import utf16_length
from strongroom_desktop.widgets.words import source_name
from strongroom_desktop.widgets.writing.document import (
    BlockStyle,
    character_format,
    insert_markdown,
    insert_spans,
    insert_table,
    is_numbered,
    list_format,
    markdown_blocks,
    styles_of,
    to_markdown,
)
from strongroom_desktop.widgets.writing.inline import LINE_BREAK, StyledText, parser, spans_of

_HEADING_SCALES = {1: 1.45, 2: 1.2}
_TYPED_STYLE = re.compile(r"(?<![\w*`])(\*\*|\*|`)([^\s*`](?:[^*`]*[^\s*`])?)\1$")
_TYPED_STYLES = {"**": "strong", "*": "em", "`": "code"}
_Key, _Move = Qt.Key, QTextCursor.MoveOperation
_KEEP = QTextCursor.MoveMode.KeepAnchor


class _Highlighter(QSyntaxHighlighter):
    """Draws what follows from a paragraph's kind, so that its own formats hold only emphasis."""

    citations: Mapping[int, Passage] = {}

    def highlightBlock(self, text: str) -> None:
        block, char_format = self.currentBlock(), QTextCharFormat()
        block_style, cursor = BlockStyle.of(block), QTextCursor(block)
        if block_style.heading or (
            (table := cursor.currentTable()) and not table.cellAt(cursor).row()
        ):
            char_format.setFontWeight(QFont.Weight.DemiBold)
            scale = _HEADING_SCALES.get(block_style.heading, 1)
            char_format.setFontPointSize(theme.font("reading").pointSizeF() * scale)
        if block_style.quotes:
            char_format.setForeground(theme.colour("muted"))
        if block_style.language is not None:
            char_format.setFontFamilies([theme.code_family()])
        self.setFormat(0, block.length(), char_format)
        char_format.setForeground(theme.colour("accent"))
        char_format.setBackground(theme.colour("selected"))
        for marker in MARKER.finditer("" if block_style.language is not None else text):
            if all(number in self.citations for number in numbers_in(marker[0])):
                self.setFormat(
                    utf16_length(text[: marker.start()]), utf16_length(marker[0]), char_format
                )


class MarkdownEditor(QTextEdit):
    """Edits Markdown as formatted text.

    `edited` comes with each change by the user, and `opened` with a citation's passage.
    """

    edited = Signal()
    opened = Signal(object)

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.document().setDefaultFont(theme.font("reading"))
        self.document().setIndentWidth(24)
        self.document().setDocumentMargin(theme.GAP)
        # All that was cited since the text was set, so that undoing or pasting brings one back.
        self.citations: dict[int, Passage] = {}
        self._originals: dict[str, str] = {}
        self._highlighter = _Highlighter(self.document())
        self.document().undoCommandAdded.connect(self._on_changed)
        self.document().contentsChanged.connect(self._on_changed)

    def set_markdown(self, markdown: str, citations: Mapping[int, Passage]) -> None:
        document = self.document()
        self._highlighter.citations = self.citations = dict(citations)
        self.blockSignals(True)
        document.setUndoRedoEnabled(False)
        self.clear()
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        cursor.setBlockFormat(BlockStyle().format())
        sources = insert_markdown(cursor, markdown)
        cursor.endEditBlock()
        blocks = list(markdown_blocks(document))
        ends = [*(position for position, _ in blocks[1:]), None]
        following = dict(zip(sources, [*list(sources)[1:], None], strict=False))
        self._originals = {
            text: sources[position]
            for (position, text), end in zip(blocks, ends, strict=False)
            if position in sources and following[position] == end
        }
        document.setUndoRedoEnabled(True)
        document.setModified(False)
        self.blockSignals(False)

    def markdown(self) -> str:
        """Returns the text as Markdown. A block that was not touched keeps its spelling."""
        return to_markdown(self.document(), self._originals)

    def insert_markdown(self, markdown: str) -> None:
        """Words go into the sentence at the cursor, and anything else below its paragraph."""
        cursor, tokens = self.textCursor(), parser().parse(markdown)
        inlines = [token for token in tokens if token.type == "inline"]
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        is_words = len(inlines) == 1 and len(tokens) <= (5 if cursor.block().text() else 3)
        if is_words or cursor.currentTable():
            for at, inline in enumerate(inlines):
                insert_spans(cursor, [StyledText(" " * bool(at)), *spans_of(inline.children or ())])
        else:
            cursor.movePosition(_Move.EndOfBlock)
            if cursor.block().text():
                cursor.insertBlock(BlockStyle().format())
            insert_markdown(cursor, markdown)
            if cursor.block().text():
                cursor.insertBlock(BlockStyle().format(), QTextCharFormat())
        cursor.endEditBlock()
        self.setTextCursor(cursor)

    def toggle_style(self, style: str) -> None:
        char_format = character_format(styles_of(self.currentCharFormat()) ^ {style})
        change = QTextCharFormat()
        if style == "strong":
            change.setFontWeight(char_format.fontWeight())
        else:
            change.setFontItalic(char_format.fontItalic())
        self.mergeCurrentCharFormat(change)

    def set_block_style(self, block_style: BlockStyle) -> None:
        """Makes the selected paragraphs headings, quotations, code or plain."""
        if not self.textCursor().currentTable():
            cursor = self.textCursor()
            cursor.beginEditBlock()
            self._leave_lists(cursor)
            cursor.setBlockFormat(block_style.format())
            cursor.endEditBlock()

    def toggle_list(self, *, numbered: bool) -> None:
        cursor = self.textCursor()
        was_one = (listed := cursor.currentList()) is not None and is_numbered(listed) == numbered
        cursor.beginEditBlock()
        self.set_block_style(BlockStyle())
        if not was_one and not cursor.currentTable():
            cursor.createList(list_format(is_numbered=numbered))
        cursor.endEditBlock()

    def add_table(self, rows: int = 3, columns: int = 3) -> None:
        if not (cursor := self.textCursor()).currentTable():
            cursor.movePosition(_Move.EndOfBlock)
            insert_table(cursor, rows, columns)
            self.setTextCursor(cursor)

    def change_table(self, *, rows: int = 0, columns: int = 0) -> None:
        """Adds (1) a row or column after the cursor's, or removes (-1) its own."""
        if table := self.textCursor().currentTable():
            cell = table.cellAt(self.textCursor())
            if rows:
                (table.insertRows if rows > 0 else table.removeRows)(cell.row() + (rows > 0), 1)
            else:
                change = table.insertColumns if columns > 0 else table.removeColumns
                change(cell.column() + (columns > 0), 1)

    def event(self, event: QEvent) -> bool:
        # Before Qt takes Tab for moving the focus.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (_Key.Key_Tab, _Key.Key_Backtab)
        ):
            return self._on_tab(1 if event.key() == _Key.Key_Tab else -1) or super().event(event)
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter, modifiers = event.key() in (_Key.Key_Return, _Key.Key_Enter), event.modifiers()
        if is_enter and modifiers & Qt.KeyboardModifier.ControlModifier:
            self._open(self.textCursor())
        elif is_enter and not modifiers & Qt.KeyboardModifier.ShiftModifier:
            self._on_enter()
        else:
            super().keyPressEvent(event)
            if event.text() in (" ", "*", "`"):
                self._format_typed()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self._open(self.textCursor(), only_inside=True)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        cited = self._cited_at(self.cursorForPosition(QPoint(event.pos())), only_inside=True)
        said = f"{source_name(cited)}\n“{short_quote(cited.text)}”" if cited else ""
        QToolTip.showText(event.globalPos(), tip(said), self.viewport())
        return True

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._highlighter.rehighlight()

    def _on_changed(self) -> None:
        if self.document().isModified():
            self.edited.emit()

    def _cited_at(self, cursor: QTextCursor, *, only_inside: bool) -> Passage | None:
        text, at = cursor.block().text(), cursor.positionInBlock()
        for marker in MARKER.finditer(text):
            start, end = utf16_length(text[: marker.start()]), utf16_length(text[: marker.end()])
            if start + only_inside <= at <= end - only_inside:
                return self.citations.get(numbers_in(marker[0])[0])
        return None

    def _open(self, cursor: QTextCursor, *, only_inside: bool = False) -> None:
        if cited := self._cited_at(cursor, only_inside=only_inside):
            self.opened.emit(cited)

    def _leave_lists(self, cursor: QTextCursor) -> None:
        block = self.document().findBlock(cursor.selectionStart())
        while block.isValid() and block.position() <= cursor.selectionEnd():
            if listed := block.textList():
                listed.remove(block)
            block = block.next()

    def _on_enter(self) -> None:
        """Starts a new line. An empty one ends a list, quotation or code; any ends a heading."""
        cursor = self.textCursor()
        block_style, text = BlockStyle.of(cursor.block()), cursor.block().text()
        if table := cursor.currentTable():
            cell = table.cellAt(cursor)
            below = table.cellAt(cell.row() + 1, cell.column())
            cursor.setPosition(
                below.lastPosition() if below.isValid() else table.lastPosition() + 1
            )
        elif not text and (cursor.currentList() or block_style != BlockStyle()):
            self.set_block_style(BlockStyle())
        elif block_style.language is not None and not (
            cursor.atBlockEnd() and text.endswith(LINE_BREAK)
        ):
            cursor.insertText(LINE_BREAK)
        elif (
            block_style.heading or block_style.language is not None or block_style.quotes
        ) and cursor.atBlockEnd():
            cursor.insertBlock(BlockStyle().format(), QTextCharFormat())
        else:
            cursor.insertBlock()
        self.setTextCursor(cursor)

    def _on_tab(self, step: int) -> bool:
        """Goes to the next cell, or indents an item at its start. Otherwise Tab leaves."""
        cursor = self.textCursor()
        if table := cursor.currentTable():
            if not cursor.movePosition(_Move.NextCell if step > 0 else _Move.PreviousCell):
                if step < 0:
                    return False
                table.appendRows(1)
                cursor = table.cellAt(table.rows() - 1, 0).firstCursorPosition()
            self.setTextCursor(cursor)
            return True
        if not ((listed := cursor.currentList()) and cursor.atBlockStart()):
            return False
        depth, above = listed.format().indent() + step, cursor.block().previous()
        while (own := above.textList()) and own.format().indent() > depth:
            above = above.previous()
        if own and own.format().indent() == depth:
            own.add(cursor.block())
        elif own and depth > 0:
            cursor.createList(list_format(is_numbered=is_numbered(listed), depth=depth))
        return own is not None and depth > 0

    def _format_typed(self) -> None:
        """Markdown that is typed, such as "# " or "**this**", becomes what it stands for."""
        cursor = self.textCursor()
        if BlockStyle.of(cursor.block()).language is not None:
            return
        cursor.movePosition(_Move.StartOfBlock, _KEEP)
        typed = cursor.selectedText()
        if not cursor.currentTable() and re.fullmatch(r"(?:#{1,3}|[-*>]|1[.)]) |```", typed):
            cursor.removeSelectedText()
            if typed[0] in "-*1":
                self.toggle_list(numbered=typed[0] == "1")
            else:
                code = "" if typed == "```" else None
                self.set_block_style(BlockStyle(typed.count("#"), typed.count(">"), code))
        elif found := _TYPED_STYLE.search(typed):
            cursor, styles = self.textCursor(), styles_of(self.currentCharFormat())
            cursor.setPosition(cursor.position() - utf16_length(found[0]), _KEEP)
            insert_spans(cursor, [StyledText(found[2], styles | {_TYPED_STYLES[found[1]]})])
            self.setCurrentCharFormat(character_format(styles))
