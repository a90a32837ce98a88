"""Real footnotes in a Word document, which python-docx cannot make itself."""

from xml.sax.saxutils import escape

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from docx.text.paragraph import Paragraph

_SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{number}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for number, kind in ((-1, "separator"), (0, "continuationSeparator"))
)


class Footnotes:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._notes: list[str] = []
        self._mark = document.styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER, True)
        self._mark.font.superscript = True
        self._text = document.styles.add_style("footnote text", WD_STYLE_TYPE.PARAGRAPH, True)
        self._text.font.size = Pt(9)
        self._text.paragraph_format.space_after = Pt(2)

    def add(self, paragraph: Paragraph, text: str) -> None:
        """Puts a footnote at the end of the paragraph."""
        number = len(self._notes) + 1
        if paragraph.runs and paragraph.runs[-1].style == self._mark:
            # Or 1 and 2 would read as 12.
            paragraph.add_run(",", self._mark)
        reference = parse_xml(f'<w:footnoteReference {nsdecls("w")} w:id="{number}"/>')
        paragraph.add_run(style=self._mark).element.append(reference)
        self._notes.append(
            f'<w:footnote w:id="{number}"><w:p><w:pPr><w:pStyle w:val="{self._text.style_id}"/>'
            f'</w:pPr><w:r><w:rPr><w:rStyle w:val="{self._mark.style_id}"/></w:rPr><w:footnoteRef/>'
            f'</w:r><w:r><w:t xml:space="preserve"> {escape(text)}</w:t></w:r></w:p></w:footnote>'
        )

    def store(self) -> None:
        if self._notes:
            xml = f"<w:footnotes {nsdecls('w')}>{_SEPARATORS}{''.join(self._notes)}</w:footnotes>"
            name, holder = PackURI("/word/footnotes.xml"), self._document.part
            part = Part(name, CONTENT_TYPE.WML_FOOTNOTES, xml.encode(), holder.package)
            holder.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
