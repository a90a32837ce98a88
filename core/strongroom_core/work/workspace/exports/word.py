"""A report as a Word document, with a footnote for each citation and the banner on every page."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, RGBColor
from docx.text.paragraph import Paragraph
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from strongroom_core.base.text.citation_markers import split_at_markers
from strongroom_core.library.paths import file_name
from strongroom_core.work.workspace.exports.footnotes import Footnotes
from strongroom_core.work.workspace.exports.html import RIGHT, align_numbers
from strongroom_core.work.workspace.exports.report import Report, body_and_appendix, printable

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
    # Unjoined, a bracket that was escaped stays apart from the text round it, and cites nothing.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("text_join")
    parser.core.ruler.push("align_numbers", align_numbers)
    footnotes = Footnotes(document)
    notes = {number: _footnote(report, number) for number in report.sources}
    for markdown, cited in zip(body_and_appendix(report, banner), (notes, {}), strict=True):
        for node in SyntaxTreeNode(parser.parse(markdown)).children:
            _Writer(document, footnotes, cited).add_block(node)
    footnotes.store()
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _footnote(report: Report, number: int) -> str:
    """Names a source. Its number leads to its words, among the sources at the end."""
    passage, caveat = report.sources[number], report.caveats.get(number, "")
    name = file_name(passage.path)
    place = passage.label if name in passage.label else f"{name}: {passage.label}"
    return printable(f"{place} (source {number}). {caveat}{'.' * bool(caveat)}".strip())


@dataclass
class _Writer:
    """Writes Markdown blocks into a Word document.

    `notes` has the footnote for each number that is to become one.
    """

    document: Document
    footnotes: Footnotes
    notes: Mapping[int, str]

    def add_block(self, node: SyntaxTreeNode, style: str | None = None, depth: int = 0) -> None:
        document = self.document
        match node.type:
            case "heading":
                self._add_text(document.add_heading(level=int(node.tag[1])), node)
            case "paragraph":
                self._add_text(_indented(document.add_paragraph(style=style), depth), node)
            case "fence" | "code_block":
                paragraph = _indented(document.add_paragraph(), depth)
                paragraph.add_run(node.content.rstrip("\n")).font.name = CODE_FONT
            case "blockquote":
                for child in node.children:
                    self.add_block(child, "Quote", depth + 1)
            case "bullet_list" | "ordered_list":
                self._add_list(node, depth + 1)
            case "table":
                self._add_table(node)

    def _add_list(self, node: SyntaxTreeNode, depth: int) -> None:
        # Word's own list styles would count on from one list to the next.
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            paragraph = _indented(self.document.add_paragraph(style="List Paragraph"), depth)
            paragraph.paragraph_format.first_line_indent = Cm(-INDENT_CM)
            paragraph.add_run("•\t" if node.type == "bullet_list" else f"{number}.\t")
            for position, child in enumerate(item.children):
                if position == 0 and child.type == "paragraph":
                    self._add_text(paragraph, child)
                else:
                    self.add_block(child, depth=depth)

    def _add_table(self, node: SyntaxTreeNode) -> None:
        rows = [row for part in node.children for row in part.children]
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        for row in rows:
            for cell, content in zip(table.add_row().cells, row.children, strict=True):
                self._add_text(cell.paragraphs[0], content, bold=content.type == "th")
                if content.attrs.get("style") == RIGHT:
                    cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
        self.document.add_paragraph()

    def _add_text(
        self, paragraph: Paragraph, node: SyntaxTreeNode, bold: bool = False, italic: bool = False
    ) -> None:
        for child in node.children:
            if child.children:
                is_bold, is_italic = bold or child.type == "strong", italic or child.type == "em"
                self._add_text(paragraph, child, is_bold, is_italic)
                continue
            text = {"softbreak": " ", "hardbreak": "\n"}.get(child.type) or printable(child.content)
            parts = list(split_at_markers(text, self.notes if child.type == "text" else ()))
            for part, following in pairwise([*parts, ""]):
                if isinstance(part, int):
                    self.footnotes.add(paragraph, self.notes[part])
                elif words := part.rstrip(" ") if isinstance(following, int) else part:
                    run = paragraph.add_run(words)
                    run.bold, run.italic = bold or None, italic or None
                    if bold and (colour := _DOUBT_COLOURS.get(text.partition(";")[0].rstrip(")"))):
                        run.font.color.rgb = RGBColor.from_string(colour)
                    if child.type == "code_inline":
                        run.font.name = CODE_FONT


def _indented(paragraph: Paragraph, depth: int) -> Paragraph:
    if depth:
        paragraph.paragraph_format.left_indent = Cm(INDENT_CM * depth)
    return paragraph
