"""Builds small real files, as bytes."""

import io
import random
import zipfile
import zlib
from dataclasses import dataclass
from email.message import EmailMessage
from xml.sax.saxutils import escape

import office_oxide
import pypdfium2

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_ODF_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
    for name, space in [
        *((name, name) for name in ("office", "text", "table", "style", "presentation")),
        ("draw", "drawing"),
    ]
)


@dataclass
class Scan:
    """A PDF page that is a picture of `text`, under an optional typed `header`."""

    text: str
    header: str = ""


@dataclass
class Set:
    """Text that is set at a place, in points from the top left of its page."""

    text: str
    y: int
    x: int = 72
    size: int = 10
    bold: bool = False


def make_pdf(*pages, title="", outline=()):
    """Each page is Western text (a line per line), a list of Set or a Scan.

    `outline` is [(title, page)].
    """
    objects = [b"", b"", b"", b""]

    def add(body):
        objects.append(body)
        return len(objects)

    font = add(b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>")
    bold = add(b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold/Encoding/WinAnsiEncoding>>")
    numbers = []
    for page in pages:
        resources = b"/Font<</F %d 0 R/B %d 0 R>>" % (font, bold)
        drawing = _typed(page.header if isinstance(page, Scan) else page)
        if isinstance(page, Scan):
            width, height, pixels = scan_pixels(page.text)
            picture = b"/Subtype/Image/Width %d/Height %d" % (width, height)
            picture += b"/ColorSpace/DeviceGray/BitsPerComponent 8"
            resources += b"/XObject<</I %d 0 R>>" % add(pdf_stream(pixels, picture))
            drawing += b" q 540 0 0 690 36 10 cm /I Do Q"
        layout = b"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]"
        contents = add(pdf_stream(drawing))
        numbers.append(
            add(b"<<%s/Resources<<%s>>/Contents %d 0 R>>" % (layout, resources, contents))
        )
    first = len(objects) + 1
    for index, (name, page) in enumerate(outline, 1):
        following = b"/Next %d 0 R" % (first + index) if index < len(outline) else b""
        target = b"/Dest[%d 0 R/Fit]" % numbers[page - 1]
        add(b"<</Title%s/Parent 3 0 R%s%s>>" % (_string(name), target, following))
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    objects[:4] = [
        b"<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(numbers), kids),
        b"<</First %d 0 R>>" % first if outline else b"<<>>",
        b"<</Title%s>>" % _string(title),
    ]
    return assemble_pdf(objects)


def scan_pixels(text):
    """(width, height, grey bytes) of a page with this text on it."""
    pdf = pypdfium2.PdfDocument(make_pdf(text))
    bitmap = pdf[0].render(scale=2, grayscale=True)
    return bitmap.width, bitmap.height, bytes(bitmap.buffer)


def _string(text):
    return b"<%s>" % text.encode("cp1252").hex().encode()


def _typed(text):
    if isinstance(text, list):
        return b" ".join(
            b"BT /%s %d Tf %d %d Td %s Tj ET"
            % (b"B" if each.bold else b"F", each.size, each.x, 792 - each.y, _string(each.text))
            for each in text
        )
    lines = b" ".join(_string(line) + b" Tj T*" for line in text.splitlines())
    return b"BT /F 12 Tf 16 TL 72 740 Td %s ET" % lines


def pdf_stream(data, entries=b""):
    packed = zlib.compress(data)
    return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (
        entries,
        len(packed),
        packed,
    )


def assemble_pdf(objects):
    data = bytearray(b"%PDF-1.4\n")
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>\n" % (len(objects) + 1)
    return bytes(data) + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(data)


def make_zip(members):
    """From {name: text or bytes}. The same members always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            packing = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, packing)
    return buffer.getvalue()


def make_docx(*paragraphs):
    """ "# Text" is a heading, a list of rows is a table, and "<w:p>..." goes in as it is."""
    body = "".join(map(_word_block, paragraphs))
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return make_zip(
        {
            "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{kind}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="r1" '
            f'Type="{_OFFICE}/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'<w:document xmlns:w="{_WORD}">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def make_locked_docx(text, password):
    from msoffcrypto.format.ooxml import OOXMLFile

    # It writes a package of less than 4 KB wrongly.
    filler, locked = random.Random(0).randbytes(6000).hex(), io.BytesIO()
    OOXMLFile(io.BytesIO(make_docx(text, filler))).encrypt(password, locked)
    return locked.getvalue()


def _word_block(block):
    if not isinstance(block, str):
        rows = ("".join(f"<w:tc>{_word_block(str(cell))}</w:tc>" for cell in row) for row in block)
        return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
    if block.startswith("<w:"):
        return block
    text = block.lstrip("#")
    level = len(block) - len(text)
    style = f'<w:pPr><w:outlineLvl w:val="{level - 1}"/></w:pPr>' if level else ""
    return f"<w:p>{style}<w:r><w:t>{escape(text.strip())}</w:t></w:r></w:p>"


def make_xlsx(sheets):
    """From {sheet name: rows} of text, numbers and None."""
    book = office_oxide.XlsxWriter()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row_number, row in enumerate(rows):
            for column, value in enumerate(row):
                book.set_cell(sheet, row_number, column, value)
    return book.to_bytes()


def make_pptx(*slides):
    """Each slide is (title, text)."""
    deck = office_oxide.PptxWriter()
    for title, text in slides:
        slide = deck.add_slide()
        deck.set_slide_title(slide, title)
        deck.add_slide_text(slide, text)
    return deck.to_bytes()


def make_opendocument(kind, body, styles=""):
    """`kind` is text, spreadsheet or presentation, and `body` is its XML."""
    return make_zip(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_ODF_SPACES}><office:body>"
            f"<office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {_ODF_SPACES}>{styles}"
            "</office:document-styles>",
        }
    )


def make_eml(subject, text, attachments=(), sender="stores@site.example"):
    """`attachments` is [(name, bytes)]."""
    message = EmailMessage()
    message["From"] = sender
    message["To"] = "planning@site.example"
    message["Date"] = "Mon, 02 Mar 2026 09:30:00 +0000"
    message["Subject"] = subject
    message.set_content(text)
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()
