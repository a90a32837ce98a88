"""Sets chunks of a document as formatted text, and keeps track of where each word went."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextLength,
    QTextTableCellFormat,
    QTextTableFormat,
)

from strongroom_core.base import Span, page_name
from strongroom_desktop.reader.layout_chunks import MOST_COLUMNS, ChunkedText, LayoutChunk
from strongroom_desktop.widgets import theme

# Each keeps its length, so that offsets in the text still hold. U+FFFC would stand for an image.
_AS_TEXT = str.maketrans({"\n": "\u2028"} | dict.fromkeys("\r\0\ufffc\ufdd0\ufdd1", " "))


class TextRun(NamedTuple):
    """Text that begins at `offset` in the document, and at `position` in what Qt shows."""

    offset: int
    position: int
    text: str

    def position_of(self, offset: int) -> int:
        # Qt counts UTF-16 units, in which an emoji is two.
        before = self.text[: max(offset - self.offset, 0)]
        return self.position + len(before.encode("utf-16-le", "replace")) // 2


class Typeset:
    def __init__(
        self, document: QTextDocument, chunked: ChunkedText, shown: range, zoom: float = 1.0
    ) -> None:
        self.shown = shown
        self._text = chunked.text
        self._runs: list[TextRun] = []
        self._cursor = QTextCursor(document)
        self._formats = _formats(zoom)
        self._cursor.beginEditBlock()
        page = None
        chunks = chunked.chunks[shown.start : shown.stop]
        for _, group in groupby(chunks, key=lambda chunk: id(chunk.block)):
            first, *rest = group
            whole = first._replace(end=rest[-1].end) if rest else first
            if whole.block.page != page and (page := whole.block.page):
                self._paragraph("page")
                self._cursor.insertText(
                    f"Page {page_name(page, chunked.page_labels.get(page, ''))}"
                )
            if whole.block.kind != "table" or not self._table(whole):
                for chunk in (first, *rest):
                    self._plain(chunk, is_last=chunk.end == whole.end)
        self._cursor.endEditBlock()

    def position_of(self, offset: int) -> int:
        index = bisect_right(self._runs, offset, key=lambda run: run.offset)
        return self._runs[max(index - 1, 0)].position_of(offset) if self._runs else 0

    def offset_of(self, position: int) -> int:
        if not self._runs:
            return 0
        index = bisect_right(self._runs, position, key=lambda run: run.position)
        run = self._runs[max(index - 1, 0)]
        return run.offset + min(max(position - run.position, 0), len(run.text))

    def positions(self, span: Span) -> Iterator[Span]:
        """The parts of a span that are shown, one for each paragraph or cell."""
        start, end = span
        first = max(bisect_right(self._runs, start, key=lambda run: run.offset) - 1, 0)
        for index in range(first, len(self._runs)):
            run = self._runs[index]
            if run.offset >= end:
                return
            if start < run.offset + len(run.text):
                yield run.position_of(start), run.position_of(end)

    def _plain(self, chunk: LayoutChunk, is_last: bool) -> None:
        block = chunk.block
        style = {
            "heading": f"heading{min(max(block.level, 1), 3)}",
            "code": "code",
            "table": "code",
        }
        self._paragraph(style.get(block.kind, "paragraph"), is_last)
        self._write(chunk.start, self._text[chunk.start : chunk.end])

    def _paragraph(self, style: str, is_last: bool = True) -> None:
        block, characters = self._formats[style]
        block = QTextBlockFormat(block)
        if not is_last:
            block.setBottomMargin(0)
        if self._cursor.block().length() > 1:
            self._cursor.insertBlock(block, characters)
        else:
            self._cursor.setBlockFormat(block)
            self._cursor.setCharFormat(characters)

    def _write(self, offset: int, text: str) -> None:
        self._runs.append(TextRun(offset, self._cursor.position(), text))
        self._cursor.insertText(text.translate(_AS_TEXT))

    def _rows_as_paragraphs(self, chunk: LayoutChunk) -> None:
        offset = chunk.start
        for line in self._text[chunk.start : chunk.end].split("\n"):
            self._paragraph("code")
            self._write(offset, line)
            offset += len(line) + 1

    def _table(self, chunk: LayoutChunk) -> bool:
        rows = [line.split("\t") for line in self._text[chunk.start : chunk.end].split("\n")]
        columns = max(map(len, rows))
        if columns == 1:
            return False
        if columns > MOST_COLUMNS:
            self._rows_as_paragraphs(chunk)
            return True
        table = self._cursor.insertTable(len(rows), columns, _table_format())
        cell_format, offset = _cell_format(), chunk.start
        has_header = len(rows) > 2 and chunk.block.text.startswith("\t".join(rows[0]))
        for number, cells in enumerate(rows):
            for column in range(columns):
                cell = table.cellAt(number, column)
                cell.setFormat(cell_format)
                if column < len(cells):
                    self._cursor.setPosition(cell.firstPosition())
                    self._cursor.setCharFormat(
                        self._formats["header" if has_header and not number else "cell"][1]
                    )
                    self._write(offset, cells[column])
                    offset += len(cells[column]) + 1
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        return True


def _formats(zoom: float) -> dict[str, tuple[QTextBlockFormat, QTextCharFormat]]:
    formats = {}
    for style, size, strong, above, below in (
        ("paragraph", "reading", False, 0, 10),
        ("heading1", "title", True, 18, 10),
        ("heading2", "heading", True, 16, 8),
        ("heading3", "reading", True, 12, 6),
        ("code", "small", False, 0, 12),
        ("cell", "body", False, 0, 0),
        ("header", "body", True, 0, 0),
        ("page", "small", True, 20, 10),
    ):
        block, characters = QTextBlockFormat(), QTextCharFormat()
        block.setTopMargin(above * zoom)
        block.setBottomMargin(below * zoom)
        characters.setFont(theme.font(size, strong=strong))
        characters.setFontPointSize(characters.fontPointSize() * zoom)
        formats[style] = block, characters
    proportional = QTextBlockFormat.LineHeightTypes.ProportionalHeight.value
    formats["paragraph"][0].setLineHeight(132, proportional)
    formats["code"][0].setLineHeight(115, proportional)
    formats["code"][0].setLeftMargin(12)
    formats["code"][1].setFontFamilies([theme.code_family()])
    formats["page"][0].setAlignment(Qt.AlignmentFlag.AlignHCenter)
    formats["page"][1].setForeground(theme.colour("muted"))
    return formats


def _table_format() -> QTextTableFormat:
    table = QTextTableFormat()
    table.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    table.setBorder(0)
    table.setBorderCollapse(True)
    table.setCellPadding(5)
    table.setBottomMargin(14)
    return table


def _cell_format() -> QTextTableCellFormat:
    cell = QTextTableCellFormat()
    cell.setBottomBorder(1)
    cell.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
    cell.setBottomBorderBrush(theme.colour("line"))
    return cell
