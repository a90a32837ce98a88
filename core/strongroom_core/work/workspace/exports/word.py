"""A report as a Word document, with the banner on every page."""

import io
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, RGBColor
from docx.text.paragraph import Paragraph
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from strongroom_core.work.workspace.exports.report import Report, printable, to_markdown

CODE_FONT = "Consolas"
INDENT_CM = 0.63
MAX_TITLE_CHARS = 255
_DOUBT_COLOURS = {"(contradicted": "B3261E", "(unconfirmed": "8A5A00"}


def to_docx(report: Report, banner: str) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title = printable(report.title)[:MAX_TITLE_CHARS]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    if banner:
        for margin in (document.sections[0].header, document.sections[0].footer):
            margin.paragraphs[0].add_run(printable(banner)).bold = True
            margin.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    for node in SyntaxTreeNode(parser.parse(to_markdown(report, banner))).children:
        _add_block(document, node)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _add_block(
    document: Document, node: SyntaxTreeNode, style: str | None = None, depth: int = 0
) -> None:
    match node.type:
        case "heading":
            _add_text(document.add_heading(level=int(node.tag[1])), node)
        case "paragraph":
            _add_text(_indented(document.add_paragraph(style=style), depth), node)
        case "fence" | "code_block":
            paragraph = _indented(document.add_paragraph(), depth)
            paragraph.add_run(node.content.rstrip("\n")).font.name = CODE_FONT
        case "blockquote":
            for child in node.children:
                _add_block(document, child, "Quote", depth + 1)
        case "bullet_list" | "ordered_list":
            _add_list(document, node, depth + 1)
        case "table":
            _add_table(document, node)


def _add_list(document: Document, node: SyntaxTreeNode, depth: int) -> None:
    # Word's own list styles would count on from one list to the next.
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        paragraph = _indented(document.add_paragraph(style="List Paragraph"), depth)
        paragraph.paragraph_format.first_line_indent = Cm(-INDENT_CM)
        paragraph.add_run("•\t" if node.type == "bullet_list" else f"{number}.\t")
        for position, child in enumerate(item.children):
            if position == 0 and child.type == "paragraph":
                _add_text(paragraph, child)
            else:
                _add_block(document, child, depth=depth)


def _add_table(document: Document, node: SyntaxTreeNode) -> None:
    rows = [row for part in node.children for row in part.children]
    table = document.add_table(0, len(rows[0].children), "Table Grid")
    for row in rows:
        for cell, content in zip(table.add_row().cells, row.children, strict=True):
            _add_text(cell.paragraphs[0], content, bold=content.type == "th")
    document.add_paragraph()


def _add_text(
    paragraph: Paragraph, node: SyntaxTreeNode, bold: bool = False, italic: bool = False
) -> None:
    for child in node.children:
        if child.children:
            _add_text(
                paragraph, child, bold or child.type == "strong", italic or child.type == "em"
            )
            continue
        text = {"softbreak": " ", "hardbreak": "\n"}.get(child.type) or printable(child.content)
        run = paragraph.add_run(text)
        run.bold, run.italic = bold or None, italic or None
        if bold and (colour := _DOUBT_COLOURS.get(text.partition(";")[0].rstrip(")"))):
            run.font.color.rgb = RGBColor.from_string(colour)
        if child.type == "code_inline":
            run.font.name = CODE_FONT


def _indented(paragraph: Paragraph, depth: int) -> Paragraph:
    if depth:
        paragraph.paragraph_format.left_indent = Cm(INDENT_CM * depth)
    return paragraph
