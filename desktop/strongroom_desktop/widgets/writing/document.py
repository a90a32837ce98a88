"""Markdown as a Qt document that can be edited, and back.

Qt's own converters load images, rewrap lines and escape citations, so they are not used.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import (
    QFont,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextLength,
    QTextList,
    QTextListFormat,
    QTextTable,
    QTextTableFormat,
)

from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.writing.inline import (
    LINE_BREAK,
    StyledText,
    joined,
    markdown_of,
    parser,
    spans_of,
)

if TYPE_CHECKING:
    from markdown_it.token import Token

_Property, _ListStyle = QTextFormat.Property, QTextListFormat.Style


class BlockStyle(NamedTuple):
    """What a paragraph is. `language` is None unless it is code. `depth` counts its lists."""

    heading: int = 0
    quotes: int = 0
    language: str | None = None
    is_rule: bool = False
    depth: int = 0

    @staticmethod
    def of(block: QTextBlock) -> "BlockStyle":
        block_format = block.blockFormat()
        is_code = block_format.hasProperty(_Property.BlockCodeLanguage)
        return BlockStyle(
            block_format.headingLevel(),
            block_format.intProperty(_Property.BlockQuoteLevel),
            block_format.stringProperty(_Property.BlockCodeLanguage) if is_code else None,
            block_format.hasProperty(_Property.BlockTrailingHorizontalRulerWidth),
            block_format.indent(),
        )

    def format(self) -> QTextBlockFormat:
        block_format = QTextBlockFormat()
        block_format.setHeadingLevel(self.heading)
        block_format.setIndent(self.depth)
        block_format.setProperty(_Property.BlockQuoteLevel, self.quotes)
        block_format.setLeftMargin(20 * self.quotes + 12 * (self.language is not None))
        block_format.setTopMargin(12 if self.heading else 0)
        block_format.setBottomMargin(8)
        block_format.setLineHeight(122, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        if self.language is not None:
            block_format.setProperty(_Property.BlockCodeLanguage, self.language)
        if self.is_rule:
            block_format.setProperty(_Property.BlockTrailingHorizontalRulerWidth, 1)
        return block_format


def character_format(styles: frozenset[str]) -> QTextCharFormat:
    char_format = QTextCharFormat()
    char_format.setFontWeight(QFont.Weight.Bold if "strong" in styles else QFont.Weight.Normal)
    char_format.setFontItalic("em" in styles)
    char_format.setFontStrikeOut("s" in styles)
    if "code" in styles:
        char_format.setFontFixedPitch(True)
        char_format.setFontFamilies([theme.code_family()])
    return char_format


def styles_of(char_format: QTextCharFormat) -> frozenset[str]:
    has = {
        "strong": char_format.fontWeight() >= QFont.Weight.DemiBold.value,
        "em": char_format.fontItalic(),
        "s": char_format.fontStrikeOut(),
        "code": char_format.fontFixedPitch(),
    }
    return frozenset(filter(has.__getitem__, has))


def list_format(*, is_numbered: bool, depth: int = 1, start: int = 1) -> QTextListFormat:
    made = QTextListFormat()
    made.setStyle(_ListStyle.ListDecimal if is_numbered else _ListStyle.ListDisc)
    made.setIndent(depth)
    made.setStart(start)
    return made


def is_numbered(listed: QTextList) -> bool:
    return listed.format().style() == _ListStyle.ListDecimal


def insert_table(cursor: QTextCursor, rows: int, columns: int) -> QTextTable:
    made = QTextTableFormat()
    made.setBorder(1)
    made.setBorderCollapse(True)
    made.setBorderBrush(theme.colour("outline"))
    made.setCellPadding(5)
    made.setBottomMargin(10)
    made.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    return cursor.insertTable(rows, columns, made)


def insert_spans(cursor: QTextCursor, spans: Sequence[StyledText]) -> None:
    for text, styles in spans:
        cursor.insertText(text, character_format(styles))


def insert_markdown(cursor: QTextCursor, markdown: str) -> dict[int, str]:
    """Inserts Markdown into an empty block, and returns each block's source by its position."""
    return _Inserter(cursor, markdown).sources


class _Inserter:
    def __init__(self, cursor: QTextCursor, markdown: str) -> None:
        self.sources: dict[int, str] = {}
        self._cursor, self._is_fresh, self._source = cursor, True, ""
        self._quotes, self._is_item = 0, False
        self._lists: list[QTextList | QTextListFormat] = []
        lines, tokens = re.split(r"\r\n?|\n", markdown), parser().parse(markdown)
        in_table = False
        for at, token in enumerate(tokens):
            if token.map and not token.level:
                self._source = "\n".join(lines[slice(*token.map)]).rstrip()
            if token.type == "table_open":
                self._table(tokens[at:])
            elif not in_table:
                self._take(token, tokens[at - 1])
            in_table = token.type == "table_open" or (in_table and token.type != "table_close")

    def _take(self, token: "Token", before: "Token") -> None:
        if token.type == "inline":
            self._begin(BlockStyle(int(before.tag[1]) if before.type == "heading_open" else 0))
            insert_spans(self._cursor, spans_of(token.children or ()))
        elif token.type in ("fence", "code_block"):
            self._begin(BlockStyle(language=token.info))
            code = token.content.rstrip("\n").replace("\n", LINE_BREAK)
            insert_spans(self._cursor, [StyledText(code)])
        elif token.type == "hr":
            self._begin(BlockStyle(is_rule=True))
        elif token.tag == "blockquote":
            self._quotes += token.nesting
        elif token.tag == "li":
            self._is_item = token.nesting > 0
        elif token.tag in ("ul", "ol") and token.nesting > 0:
            depth, start = len(self._lists) + 1, int(token.attrs.get("start", 1))
            self._lists.append(list_format(is_numbered=token.tag == "ol", depth=depth, start=start))
        elif token.tag in ("ul", "ol"):
            self._lists.pop()

    def _begin(self, block_style: BlockStyle) -> None:
        cursor, depth = self._cursor, 0 if self._is_item else len(self._lists)
        block = block_style._replace(quotes=self._quotes, depth=depth).format()
        if self._is_fresh:
            cursor.setBlockFormat(block)
        else:
            cursor.insertBlock(block, QTextCharFormat())
        self._is_fresh = False
        self._note_source()
        if self._is_item and isinstance(listed := self._lists[-1], QTextList):
            listed.add(cursor.block())
        elif self._is_item and isinstance(listed := self._lists[-1], QTextListFormat):
            self._lists[-1] = cursor.createList(listed)
        self._is_item = False

    def _note_source(self) -> None:
        if self._source:
            self.sources[self._cursor.position()], self._source = self._source, ""

    def _table(self, tokens: Sequence["Token"]) -> None:
        rows: list[list[Token]] = []
        for token in tokens:
            if token.type == "table_close":
                break
            rows += [[]] if token.type == "tr_open" else []
            if token.type == "inline":
                rows[-1].append(token)
        table = insert_table(self._cursor, len(rows), len(rows[0]))
        self._note_source()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                start = table.cellAt(row, column).firstCursorPosition()
                insert_spans(start, spans_of(cell.children or ()))
        self._cursor.setPosition(table.lastPosition() + 1)
        self._is_fresh = True


def markdown_blocks(document: QTextDocument) -> Iterator[tuple[int, str]]:
    """Each paragraph, list or table as Markdown, after its position."""
    block, widths = document.begin(), list[int]()
    listing: tuple[int, str] | None = None
    while block.isValid():
        table, block_style = QTextCursor(block).currentTable(), BlockStyle.of(block)
        text = _table_markdown(table) if table else _block_markdown(block, block_style, widths)
        if text and not table and (block.textList() or (block_style.depth and listing)):
            gap = "\n" if block.textList() else "\n\n"
            listing = (listing[0], listing[1] + gap + text) if listing else (block.position(), text)
        elif text:
            yield from filter(None, [listing, (block.position(), text)])
            listing, widths[:] = None, []
        block = document.findBlock(table.lastPosition() + 1) if table else block.next()
    yield from filter(None, [listing])


def to_markdown(document: QTextDocument, originals: Mapping[str, str] | None = None) -> str:
    """Returns the document as Markdown.

    `originals` maps what an untouched block would be written as to its source, which is kept.
    """
    return "\n\n".join((originals or {}).get(text, text) for _, text in markdown_blocks(document))


def _spans(block: QTextBlock) -> tuple[StyledText, ...]:
    units = block.text().encode("utf-16-le", "surrogatepass")
    spans = []
    for each in block.textFormats():
        text = units[2 * each.start : 2 * (each.start + each.length)].decode("utf-16-le", "replace")
        spans.append(StyledText(text.replace("\ufffc", ""), styles_of(each.format)))
    return joined(spans)


def _block_markdown(block: QTextBlock, block_style: BlockStyle, widths: list[int]) -> str:
    """Returns a block as Markdown, and updates `widths`: those of the enclosing lists' markers."""
    if block_style.language is not None:
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", block.text()))])
        code = block.text().replace(LINE_BREAK, "\n")
        text = (
            f"{fence}{block_style.language.replace('`', '')}\n{code}\n{fence}"
            if code.strip()
            else ""
        )
    elif block_style.heading:
        words = markdown_of(_spans(block)).replace("\n", " ")
        text = words and "#" * block_style.heading + " " + re.sub(r"(?<= )#+$", r"\\\g<0>", words)
    else:
        text = markdown_of(_spans(block)) or "---" * block_style.is_rule
    if not text:
        return ""
    marker, indent = "", sum(widths[: block_style.depth])
    if listed := block.textList():
        number = listed.format().start() + listed.itemNumber(block)
        marker = f"{number}. " if is_numbered(listed) else "- "
        del widths[listed.format().indent() - 1 :]
        indent = sum(widths)
        widths.append(len(marker))
    first, *rest = text.split("\n")
    lines = [marker + first, *(" " * len(marker) + line for line in rest)]
    return "\n".join("> " * block_style.quotes + " " * indent + line for line in lines)


def _table_markdown(table: QTextTable) -> str:
    def cell(row: int, column: int) -> str:
        own, spans = table.cellAt(row, column), list[StyledText]()
        block = table.document().findBlock(own.firstPosition())
        while block.isValid() and block.position() <= own.lastPosition():
            spans += [*_spans(block), StyledText(" ")]
            block = block.next()
        return markdown_of(joined(spans), in_cell=True)

    head, *body = ([cell(y, x) for x in range(table.columns())] for y in range(table.rows()))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
