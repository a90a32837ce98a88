import io
import zipfile
from pathlib import Path

import docx
import numpy as np
import pytest
from docx.shared import Inches

from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.library.readers.png import _encode
from strongroom_core.verification.drafts.markdown import from_blocks
from support.files import (
    Scan,
    assemble_pdf,
    make_docx,
    make_opendocument,
    make_pdf,
    make_zip,
    pdf_stream,
)
from support.reading import read_one, texts

PICTURE = b"q 300 0 0 200 72 400 cm /I Do Q"
BARS = b" ".join(b"%d 400 30 %d re f" % (90 + 50 * n, h) for n, h in enumerate((60, 150, 95, 180)))
CELLS = b" ".join(
    b"%d %d 90 20 re B" % (72 + 90 * x, 400 + 20 * y) for x in range(4) for y in range(9)
)
ROUND_BOX = b"80 400 m 400 400 l 403 400 405 402 405 405 c 405 600 l 75 600 l 75 405 l h S"
PROSE = "The pumps at the north depot were inspected in March, and all of them were found sound."


def line(text, y):
    return b" BT /F 10 Tf 72 %d Td (%s) Tj ET " % (y, text.encode())


def pdf(*drawings, below="Sales fell."):
    """A page for each drawing, between two lines above it and one below."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>"
        % (len(drawings), b" ".join(b"%d 0 R" % (6 + 2 * n) for n in range(len(drawings)))),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        pdf_stream(
            b"\0\x80", b"/Subtype/Image/Width 2/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
        ),
        pdf_stream(BARS, b"/Subtype/Form/BBox[0 0 612 792]"),
    ]
    for drawing in drawings:
        above = line(PROSE, 680) + line(PROSE, 668) + line("Sales rose.", 640)
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R" % (len(objects) + 2)
            + b"/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R/X 5 0 R>>>>>>"
        )
        objects.append(pdf_stream(above + drawing + line(below, 380)))
    return assemble_pdf(objects)


def markers(document):
    return [text for text in texts(document) if text.startswith("[Figure")]


LETTERS = b"".join(line("x", 620) for _ in range(100))


@pytest.mark.parametrize(
    "drawing",
    [
        PICTURE,
        BARS,
        b"/X Do",
        b"72 400 m 150 480 l 220 450 l 300 560 l 340 500 l 380 590 l S",
        b"200 500 m 280 500 l 280 544 244 580 200 580 c 156 580 120 544 120 500 c h f",
        b" ".join(b"q 300 0 0 20 72 %d cm /I Do Q" % y for y in range(400, 600, 20)),
        LETTERS + PICTURE + LETTERS.replace(b"620", b"390"),
    ],
    ids=["picture", "bars", "form", "line", "pie", "strips", "among letters"],
)
def test_a_pdfs_figure_is_marked_where_it_stands(tmp_path, drawing):
    document = read_one(tmp_path, "a.pdf", pdf(drawing))
    before, after = " ".join(texts(document)).split("[Figure]")
    assert "Sales rose." in before and "Sales fell." in after


@pytest.mark.parametrize(
    "drawings",
    [
        [b"q 150 0 0 70 400 710 cm /I Do Q"],
        [b"q 468 0 0 4 72 500 cm /I Do Q 72 450 468 1 re f"],
        [b"q 20 0 0 20 72 500 cm /I Do Q"],
        [b"q 612 0 0 792 0 0 cm /I Do Q"],
        [CELLS],
        [ROUND_BOX],
        [PICTURE] * 3,
    ],
    ids=["letterhead", "rules", "icon", "background", "table", "box", "on every page"],
)
def test_a_pdfs_decoration_is_not_marked(tmp_path, drawings):
    assert not markers(read_one(tmp_path, "a.pdf", pdf(*drawings)))


def test_a_scan_is_no_figure(tmp_path):
    document = read_one(tmp_path, "a.pdf", make_pdf(Scan("Words", header="Page one")))
    assert document.scans == [1] and not markers(document)


@pytest.mark.parametrize(
    ("below", "ending"),
    [
        ("Figure 2. Sales by depot", ["[Figure: Figure 2. Sales by depot]"]),
        ("Figure 2 shows sales.", ["[Figure]", "Figure 2 shows sales."]),
    ],
)
def test_a_caption_goes_into_the_marker_once(tmp_path, below, ending):
    assert texts(read_one(tmp_path, "a.pdf", pdf(BARS, below=below)))[2:] == ending


def word(*parts):
    """Each part is a paragraph, or a picture as (inches, alternative text)."""
    document = docx.Document()
    for number, part in enumerate(parts):
        if isinstance(part, str):
            document.add_paragraph(part)
        else:
            png = _encode(np.full((150, 200, 1), number, np.uint8))
            shape = document.add_picture(io.BytesIO(png), Inches(part[0]))
            shape._inline.docPr.set("descr", part[1])
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def test_words_figures_are_marked_and_its_logos_are_not(tmp_path):
    parts = (3, "Acme logo"), "Before.", (4, "Pump curve"), (0.3, ""), (4, ""), "Figure 2: Seals"
    document = read_one(tmp_path, "a.docx", word(*parts))
    expected = ["Acme logo", "Before.", "[Figure: Pump curve]", "[Figure: Figure 2: Seals]"]
    assert texts(document) == expected
    assert "[Figure" not in from_blocks(document.blocks)


def test_a_word_file_of_pictures_alone_is_still_a_scan(tmp_path):
    document = read_one(tmp_path, "a.docx", word((6, "")))
    assert (document.blocks, document.problem.reason) == ([], "needs-ocr")


def test_a_chart_in_word_is_marked(tmp_path):
    chart = (
        '<w:p><w:r><w:drawing><inline xmlns="http://schemas.openxmlformats.org/drawingml/2006/'
        'wordprocessingDrawing"><docPr id="1" name="c" descr="Output"/><graphic>'
        '<graphicData uri="urn:x/chart"/></graphic></inline></w:drawing></w:r></w:p>'
    )
    package = zipfile.ZipFile(io.BytesIO(make_docx("Same.", "Same.", chart, "After.")))
    parts = {name: package.read(name) for name in package.namelist()}
    document = read_one(tmp_path, "a.docx", make_zip(parts | {"word/charts/chart1.xml": "<c/>"}))
    assert texts(document) == ["Same.", "Same.", "[Figure: Output]", "After."]


def test_a_slides_pictures_and_chart_are_marked(tmp_path, test_data):
    content = (Path(test_data) / "documents/files/mid-test.pptx").read_bytes()
    blocks = read_one(tmp_path, "a.pptx", content).blocks
    marked = [(block.page, block.text) for block in blocks if block.text.startswith("[Figure")]
    assert len(marked) == 3 and len(dict(marked)) == 3
    assert "[Figure: This phrase of the caption is Human-written.]" in dict(marked).values()


def test_a_frame_in_opendocument_is_marked(tmp_path):
    frame = (
        '<draw:frame xmlns:svg="urn:svg" svg:width="{0}cm" svg:height="{0}cm"><draw:image/>'
        "<svg:desc>Seal</svg:desc></draw:frame>"
    )
    body = f"<text:p>Before.{frame.format(8)}{frame.format(1)}</text:p>"
    document = read_one(tmp_path, "a.odt", make_opendocument("text", body))
    assert texts(document) == ["Before.", "[Figure: Seal]"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<img src="a.png" alt="Pump curve">', ["[Figure: Pump curve]"]),
        ('<figure><img src="a"><figcaption>Seals</figcaption></figure>', ["[Figure: Seals]"]),
        (
            '<figure><img alt="Ring"><figcaption>Seals</figcaption></figure>',
            ["[Figure: Ring]", "Seals"],
        ),
        ('<svg width="400" height="300"><text>2019</text></svg>', ["[Figure]", "2019"]),
        ('<img src="logo.png" alt="Acme"><img src="a" alt=""><img src="b" width="16">', []),
        ('<img src="a"><figure><figcaption>Seals</figcaption></figure>', ["[Figure]", "Seals"]),
        ('<header><img src="a.png" alt="Acme"></header>', []),
        ('<p>Press <img src="a.png" alt="Go"> now</p>', ["Press now"]),
        ('<table><tr><td>a</td><td><img src="a.png"></td></tr></table>', ["a"]),
    ],
)
def test_a_web_pages_figures_are_marked(tmp_path, html, expected):
    page = f"<html><body><p>Before.</p>{html}<p>After.</p>"
    assert texts(read_one(tmp_path, "a.html", page)) == ["Before.", *expected, "After."]


def test_markdown_marks_a_picture_on_its_own_line(tmp_path):
    text = (
        "![Acme logo](l.png)\n\n# Pumps\n\nSee:\n![A <b> curve](c.png)\n\nPress ![Go](g.png) now."
    )
    document = read_one(tmp_path, "a.md", text)
    expected = ["Acme logo", "Pumps", "See:", "[Figure: A <b> curve]", "Press Go now."]
    assert (document.title, texts(document)) == ("Pumps", expected)


def test_only_a_markers_description_is_searched(runtime, add_documents):
    add_documents({"a.md": "Pumps run.\n\n![Impeller](a.png)\n\n![](b.png)", "b.md": "![](c.png)"})
    (passage,) = runtime.search.passages("impeller", limit=9)
    assert "[Figure: Impeller]" in passage.text and not runtime.search.passages("figure", limit=9)
    assert "Figure" not in embedded_text("", "", passage.text)
    assert not runtime.library.document(passage.path.replace("a.md", "b.md")).passages
