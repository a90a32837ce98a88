"""Sets chunks of a document as formatted text, and keeps track of where each word went."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import (
    QFontMetricsF,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextOption,
)

from strongroom_core.base import Span, is_number_column
from strongroom_core.library import Box, Grid, GridCell, Paragraph, Run
from strongroom_desktop.reader.layout_chunks import MOST_COLUMNS, Chunks
from strongroom_desktop.reader.views.pictures import Pictures
from strongroom_desktop.reader.views.styles import INDENT, PADDING, Frame, Styles
from strongroom_desktop.widgets.utf16 import utf16_length, utf16_prefix

# Each keeps its length, so that offsets in the text still hold. U+FFFC would stand for an image.
_AS_TEXT = str.maketrans({"\n": "\u2028"} | dict.fromkeys("\r\0\ufffc\ufdd0\ufdd1\u2029", " "))
_ALIGNMENTS = {"center": Qt.AlignmentFlag.AlignHCenter, "right": Qt.AlignmentFlag.AlignRight}
_DEEPEST, _HEADER_LABEL = 8, "Attachments:  "


class TextRun(NamedTuple):
    """Text that begins at `offset` in what is shown, and at `position` in Qt's document."""

    offset: int
    position: int
    text: str

    def position_of(self, offset: int) -> int:
        return self.position + utf16_length(self.text[: max(offset - self.offset, 0)])

    def offset_of(self, position: int) -> int:
        return self.offset + len(utf16_prefix(self.text, max(position - self.position, 0)))


class PlacedPicture(NamedTuple):
    picture: int
    frame: int
    size: QSize


class Typeset:
    """Writes chunks into a QTextDocument, and maps shown offsets to its positions.

    `links` and `pictures` are keyed by generated names, so Qt never sees a document's own URLs.
    """

    def __init__(
        self,
        document: QTextDocument,
        chunks: Chunks,
        shown: range,
        styles: Styles,
        pictures: Pictures | None = None,
        room: float = 600,
    ) -> None:
        self.shown = shown
        self.frames: list[Frame] = []
        self.links: dict[str, str] = {}
        self.pictures: dict[str, PlacedPicture] = {}
        self._styles, self._pictures, self._room = styles, pictures or Pictures(), room
        self._is_paged = chunks.is_paged
        self._runs: list[TextRun] = []
        self._cursor = QTextCursor(document)
        self._is_fresh = True
        # The frames that the last block is in, and where the last table began.
        self._open: dict[object, int] = {}
        self._grid_start = 0
        self._cursor.beginEditBlock()
        blocks = list(chunks.blocks(shown))
        for at, (offset, block) in enumerate(blocks):
            before, after = (
                blocks[n][1] if 0 <= n < len(blocks) else None for n in (at - 1, at + 1)
            )
            if isinstance(block, Grid):
                self._grid(offset or 0, block)
            else:
                self._paragraph(offset, block, self._spacing(block, before, after))
            self._extend_frames(block)
        self._cursor.endEditBlock()

    def position_of(self, offset: int) -> int:
        index = bisect_right(self._runs, offset, key=lambda run: run.offset)
        return self._runs[max(index - 1, 0)].position_of(offset) if self._runs else 0

    def offset_of(self, position: int) -> int:
        index = bisect_right(self._runs, position, key=lambda run: run.position)
        return self._runs[max(index - 1, 0)].offset_of(position) if self._runs else 0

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

    def _margins(self, block: Paragraph | Grid) -> tuple[float, float]:
        inset = PADDING if block.box else 0
        return min(max(block.indent, 0), _DEEPEST) * INDENT * self._styles.zoom + inset, inset

    def _extend_frames(self, block: Paragraph | Grid) -> None:
        """Puts the block into its frames. Neighbours in one box, or code at one indent, share."""
        position, (left, right) = self._cursor.position(), self._margins(block)
        first = position if isinstance(block, Paragraph) else self._grid_start
        wanted: dict[object, Frame] = {}
        if box := block.box:
            outer = self._margins(block._replace(indent=box.indent, box=None))[0]
            wanted[box] = Frame(first, position, box.look, outer, 0)
        if isinstance(block, Paragraph) and block.kind in ("code", "signature", "rule"):
            key = block.kind, left, block.kind == "rule" and position
            wanted[key] = Frame(first, position, block.kind, left, right)
        earlier, self._open = self._open, {}
        for name, frame in wanted.items():
            if name in earlier:
                self._open[name] = at = earlier[name]
                self.frames[at] = self.frames[at]._replace(last=position)
            else:
                self._open[name] = len(self.frames)
                self.frames.append(frame)

    def _spacing(
        self, block: Paragraph, before: Paragraph | Grid | None, after: Paragraph | Grid | None
    ) -> QTextBlockFormat:
        made, zoom = self._styles.block(_kind(block)), self._styles.zoom
        left, right = self._margins(block)
        if block.kind in ("code", "signature"):
            left, right = left + PADDING, right + PADDING
            if getattr(before, "kind", "") == block.kind:
                made.setTopMargin(0)
            if getattr(after, "kind", "") == block.kind:
                made.setBottomMargin(8 * zoom if block.kind == "code" else 2)
        elif block.hangs and getattr(after, "hangs", False):
            made.setBottomMargin(4 * zoom)
        if _box(before) != block.box and block.box:
            made.setTopMargin(max(made.topMargin(), 20))
        if _box(after) != block.box and block.box:
            made.setBottomMargin(max(made.bottomMargin(), 22))
        made.setLeftMargin(left)
        made.setRightMargin(right)
        return made

    def _paragraph(
        self,
        offset: int | None,
        block: Paragraph,
        block_format: QTextBlockFormat,
        kind: str = "",
        extra: str = "",
    ) -> None:
        cursor, styles, kind = self._cursor, self._styles, kind or _kind(block)
        if block.align in _ALIGNMENTS:
            block_format.setAlignment(_ALIGNMENTS[block.align])
        if block.hangs:
            self._set_hanging_indent(block, block_format, kind)
        if any(run.picture is not None for run in block.runs):
            block_format.setLineHeight(0, QTextBlockFormat.LineHeightTypes.SingleHeight.value)
        if self._is_fresh:
            cursor.setBlockFormat(block_format)
        else:
            cursor.insertBlock(block_format, styles.characters(kind))
        self._is_fresh = False
        start, room = (
            cursor.position(),
            self._room - block_format.leftMargin() - block_format.rightMargin(),
        )
        for run in block.runs:
            char_format = styles.characters(kind, f"{run.style}{extra}{' link' * bool(run.link)}")
            if run.link:
                char_format = QTextCharFormat(char_format)
                char_format.setAnchor(True)
                char_format.setAnchorHref(name := f"link:{len(self.links)}")
                self.links[name] = run.link
            if run.picture is None:
                cursor.insertText(run.text.translate(_AS_TEXT), char_format)
            else:
                self._picture(
                    run, char_format, room, (block.page or 1) - 1 if self._is_paged else 0
                )
        if offset is not None:
            self._runs.append(TextRun(offset, start, block.text))

    def _set_hanging_indent(
        self, block: Paragraph, block_format: QTextBlockFormat, kind: str
    ) -> None:
        metrics = QFontMetricsF(self._styles.characters(kind).font())
        is_header = block.box is not None and block.box.look == "header"
        label = _HEADER_LABEL if is_header else block.text.partition("\t")[0][:20] + " "
        step = INDENT * self._styles.zoom
        width = max(metrics.horizontalAdvance(label) + 2, 0.75 * step)
        block_format.setLeftMargin(
            block_format.leftMargin() + max(width - step * (block.indent > 0), 0)
        )
        block_format.setTextIndent(-width)
        block_format.setTabPositions([QTextOption.Tab(width, QTextOption.TabType.LeftTab)])

    def _picture(self, run: Run, char_format: QTextCharFormat, room: float, frame: int) -> None:
        """Inserts a picture, or a placeholder if it cannot be shown."""
        index = run.picture or 0
        if size := self._pictures.size(index, max(room, 40), self._styles.zoom):
            image = QTextImageFormat()
            image.merge(char_format)
            image.setName(name := f"picture:{index}-{frame}-{size.width()}")
            image.setWidth(size.width())
            image.setHeight(size.height())
            image.setToolTip(self._pictures.description(index))
            self.pictures[name] = PlacedPicture(index, frame, size)
            self._cursor.insertText("\ufffc", image)
        else:
            sign = QTextCharFormat(self._styles.characters("heading2", "muted"))
            sign.setToolTip("A picture that is not in the source, or cannot be shown.")
            self._cursor.insertText("▧", sign)

    def _grid(self, offset: int, grid: Grid) -> None:
        cursor, styles = self._cursor, self._styles
        places = list(_places(grid))
        columns = max(column + across for _, column, _, across, _ in places)
        self._grid_start = cursor.position() + 1
        if columns > MOST_COLUMNS:
            self._rows_as_paragraphs(offset, grid)
            return
        by_column: dict[int, list[str]] = {}
        for _, column, _, across, cell in places:
            if across == 1 and not cell.is_header:
                by_column.setdefault(column, []).append(cell.paragraphs[0].text)
        numbers = {column for column, cells in by_column.items() if is_number_column(cells)}
        table = cursor.insertTable(len(grid.rows), columns, styles.table(*self._margins(grid)))
        for row, column, down, across, _ in places:
            if down > 1 or across > 1:
                table.mergeCells(row, column, down, across)
        cell_formats = {is_header: styles.cell(is_header=is_header) for is_header in (False, True)}
        room, self._room = self._room, self._room / columns
        for row, cells in enumerate(grid.rows):
            for column in range(len(cells), columns):
                if (own := table.cellAt(row, column)).rowSpan() == own.columnSpan() == 1:
                    own.setFormat(cell_formats[any(cell.is_header for cell in cells[-1:])])
        for row, column, _, across, cell in places:
            own = table.cellAt(row, column)
            own.setFormat(cell_formats[cell.is_header])
            cursor.setPosition(own.firstPosition())
            self._is_fresh = True
            for at, paragraph in enumerate(cell.paragraphs):
                block_format = styles.block("cell")
                block_format.setTopMargin(4 * bool(at))
                block_format.setLeftMargin(self._margins(paragraph._replace(box=None))[0])
                if column in numbers and across == 1:
                    block_format.setAlignment(Qt.AlignmentFlag.AlignRight)
                code = " code" * (paragraph.kind in ("code", "signature"))
                self._paragraph(
                    offset, paragraph, block_format, "cell", " bold" * cell.is_header + code
                )
                offset += len(paragraph.text) + 1
        self._room, self._is_fresh = room, True
        cursor.movePosition(QTextCursor.MoveOperation.End)

    def _rows_as_paragraphs(self, offset: int, grid: Grid) -> None:
        """Writes each row as a paragraph, for a table whose cells would be too narrow to read."""
        for row in grid.rows:
            line = "\t".join(paragraph.text for cell in row for paragraph in cell.paragraphs)
            self._paragraph(offset, Paragraph((Run(line),)), self._styles.block("caption"), "code")
            offset += len(line) + 1


def _kind(block: Paragraph) -> str:
    return f"heading{min(max(block.level, 1), 4)}" if block.kind == "heading" else block.kind


def _box(block: Paragraph | Grid | None) -> Box | None:
    return None if block is None else block.box


def _places(grid: Grid) -> Iterator[tuple[int, int, int, int, GridCell]]:
    """Each cell after its row, its column, and how many of each it covers."""
    covered: set[tuple[int, int]] = set()
    for row, cells in enumerate(grid.rows):
        column = 0
        for cell in cells:
            column = next(n for n in count(column) if (row, n) not in covered)
            down = min(max(cell.down, 1), len(grid.rows) - row)
            wanted = range(1, min(cell.across, MOST_COLUMNS))
            across = next((n for n in wanted if (row, column + n) in covered), len(wanted) + 1)
            covered.update((row + y, column + x) for y in range(1, down) for x in range(across))
            yield row, column, down, across, cell
            column += across
