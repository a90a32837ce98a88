"""Tells a Word draft's own words from its comments, its margins and an earlier check."""

import io

import docx
from docx.document import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

# The style of the paragraphs that an export adds above a draft.
SUMMARY_STYLE = "Strongroom Check"
# Put before each item of a list, since the reader gives only numbers.
ITEM_MARK = "\u2063"


def body_only(content: bytes) -> bytes:
    """A DOCX with only the text to check, and with its title and lists marked for the reader."""
    document = docx.Document(io.BytesIO(content))
    remove_summary(document)
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/comments", "/header", "/footer")):
            for text in relation.target_part.element.iter(qn("w:t")):
                text.text = ""
    names = {style.style_id: style.name for style in document.styles}
    listed = document.styles.element.xpath("w:style[w:pPr/w:numPr]/@w:styleId")
    for paragraph in document.paragraphs:
        element = paragraph._p
        name = names.get(element.style) or ""
        if not paragraph.text.strip() or name.startswith("Heading"):
            continue
        if name in ("Title", "Subtitle"):
            level = OxmlElement("w:outlineLvl", {qn("w:val"): "0" if name == "Title" else "1"})
            element.get_or_add_pPr().append(level)
        elif element.style in listed or element.xpath("w:pPr/w:numPr/w:numId[@w:val!='0']"):
            _mark_item(paragraph)
    cleaned = io.BytesIO()
    document.save(cleaned)
    return cleaned.getvalue()


def remove_summary(document: Document) -> None:
    """Takes out the paragraphs that an earlier export added."""
    if SUMMARY_STYLE in document.styles:
        style = document.styles[SUMMARY_STYLE].style_id
        for element in [each._p for each in document.paragraphs if each._p.style == style]:
            document.element.body.remove(element)


def _mark_item(paragraph: Paragraph) -> None:
    first = next(paragraph._p.iter(qn("w:t")), None)
    if first is not None:
        first.text = ITEM_MARK + (first.text or "")
