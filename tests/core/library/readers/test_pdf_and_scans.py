import shutil
import struct
import sys

import pytest

from strongroom_core.base.config.declared.library import OcrSettings
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.offset_map import OffsetMap
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.ocr import Ocr, find_ocr
from strongroom_core.library.readers.originals import Original
from strongroom_core.library.readers.pdf.headings import headings_in
from strongroom_core.library.readers.pdf.lines import Line
from strongroom_core.library.readers.pdf.render import draw_page
from strongroom_core.library.readers.rendered import PICTURE
from support.files import Scan, assemble_pdf, make_pdf, make_zip, pdf_stream, scan_pixels
from support.reading import read_one, texts

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="No Tesseract on PATH")
HALF_SCANNED = make_pdf(
    "Typed page.", Scan("The relief valve opens at nine bar", "Site report"), ""
)


def make_tiff(*pages):
    data = bytearray(b"II*\0")
    for text in pages:
        width, height, pixels = scan_pixels(text)
        start = len(data) + 4
        tags = {256: width, 257: height, 258: 8, 259: 1, 262: 1, 273: start, 279: len(pixels)}
        data += struct.pack("<I", start + len(pixels)) + pixels + struct.pack("<H", len(tags))
        data += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return bytes(data) + bytes(4)


def only_hit(runtime, query):
    [hit] = runtime.search.find(query).hits
    return hit.passage


def test_pages_and_headings_from_the_outline(tmp_path):
    pages = ("Foreword.\n1.2 Relief valve\nIt opens.", "More.")
    content = make_pdf(*pages, title="Pump", outline=[("Relief valve", 1), ("Unprinted", 2)])
    document = read_one(tmp_path, "a.pdf", content)
    assert (document.title, document.pages) == ("Pump", 2)
    assert document.blocks == [
        Block("paragraph", "Foreword.", 0, 1),
        Block("heading", "1.2 Relief valve", 1, 1),
        Block("paragraph", "It opens.", 0, 1),
        Block("heading", "Unprinted", 1, 2),
        Block("paragraph", "More.", 0, 2),
    ]


def test_the_name_of_a_printed_file_is_no_title(tmp_path):
    assert read_one(tmp_path, "a.pdf", make_pdf("x", title="Microsoft Word - v3.doc")).title == ""


def test_a_scan_under_a_typed_header_is_reported_and_a_blank_page_is_not(tmp_path):
    document = read_one(tmp_path, "a.pdf", HALF_SCANNED)
    assert document.problem == ("needs-ocr", "Page 2: Scanned, with no text.")
    assert [block.text for block in document.blocks] == ["Typed page.", "Site report"]


@needs_tesseract
def test_ocr_reads_that_page_and_does_not_repeat_its_header(tmp_path):
    document = read_one(tmp_path, "a.pdf", HALF_SCANNED, ocr=find_ocr(OcrSettings()))
    assert document.problem is None
    assert [(block.text, block.page) for block in document.blocks] == [
        ("Typed page.", 1),
        ("Site report", 2),
        ("The relief valve opens at nine bar", 2),
    ]


@needs_tesseract
def test_a_hit_in_a_picture_file_opens_at_its_page_of_the_picture(runtime, add_documents):
    fax = make_tiff("The gland was packed", "The gasket was replaced", "The valve was tested")
    add_documents({"fax.tif": fax})
    runtime.library.embed_and_ocr()
    passage = only_hit(runtime, "gasket")
    rendition, offsets = runtime.display.rendition(runtime.library.document(passage.path))
    [(start, end)] = offsets.shown((passage.start, passage.end))
    assert rendition.text[start:end] == "The gasket was replaced"
    assert [each.text for each in rendition.blocks if each.page == passage.page == 2] == [
        PICTURE,
        "Text read from the picture",
        "The gasket was replaced",
    ]
    assert rendition.is_paged and rendition.pictures[0].data == fax


@needs_tesseract
def test_a_hit_in_a_picture_beside_typed_text_opens_at_its_page(runtime, add_documents):
    typed = "\n" * 20 + "The crew inspected the pump and the valve.\n" * 6
    pdf = make_pdf("Foreword.", Scan("The gasket was replaced", typed), "Index.")
    add_documents({"a.pdf": pdf})
    runtime.library.embed_and_ocr()
    passage = only_hit(runtime, "gasket")
    assert passage.page == 2 and "Read from a picture: The gasket was replaced" in passage.text


@needs_tesseract
def test_every_page_of_a_tiff_is_read(tmp_path):
    content = make_tiff("First sheet of the fax", "Second sheet of the fax")
    assert read_one(tmp_path, "a.tif", content).problem.reason == "needs-ocr"
    document = read_one(tmp_path, "a.tif", content, ocr=find_ocr(OcrSettings()))
    assert [(block.text, block.page) for block in document.blocks] == [
        ("First sheet of the fax", 1),
        ("Second sheet of the fax", 2),
    ]


@needs_tesseract
def test_a_missing_language_is_named_and_the_scan_keeps_waiting(tmp_path):
    ocr = find_ocr(OcrSettings(languages="eng+xyz"))
    problem = read_one(tmp_path, "a.pdf", HALF_SCANNED, ocr=ocr).problem
    assert problem.reason == "needs-ocr"
    assert "eng+xyz" in problem.detail


def test_a_tesseract_that_is_absent_or_broken_leaves_the_scan_waiting(tmp_path):
    assert find_ocr(OcrSettings(program=str(tmp_path / "absent"))) is None
    for program in (str(tmp_path / "absent"), sys.executable):
        document = read_one(tmp_path, "a.pdf", HALF_SCANNED, ocr=Ocr(program, "eng"))
        assert (document.problem.reason, len(document.blocks)) == ("needs-ocr", 2)


def test_an_icon_is_not_a_scan(tmp_path):
    def picture(side):
        return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", side, side) + bytes(20)

    assert read_one(tmp_path, "a.png", picture(32)).problem is None
    assert read_one(tmp_path, "a.png", picture(900)).problem.reason == "needs-ocr"


def test_a_page_says_where_each_word_is_drawn(tmp_path):
    page = "Unrelated first line.\nThe relief valve opens at nine bar\nand closes again. A bivalve."
    (tmp_path / "a.zip").write_bytes(make_zip({"a.pdf": make_pdf("Cover", page)}))
    passage = "From the page before; The relief valve opens at nine bar and closes again."
    image = draw_page(Original(f"{tmp_path / 'a.zip'}!/a.pdf"), 2, 1224, 0)
    assert (image.width, image.height, len(image.pixels)) == (1224, 1584, image.stride * 1584)
    lines = image.lines(OffsetMap(passage, image.text).shown((0, len(passage))))
    assert [top + height for _, top, _, height in lines] == pytest.approx([138, 170], abs=6)
    start = image.text.index("valve")
    [(left, top, width, height)] = [map(round, box) for box in image.lines([(start, start + 5)])]
    middle = (top + height // 2) * image.stride
    assert min(image.pixels[middle + 3 * left : middle + 3 * (left + width)]) < 100
    assert image.offset_at(left + 1, top + height / 2) == start


def test_blank_margins_give_way_until_the_print_can_be_read(tmp_path):
    (tmp_path / "a.pdf").write_bytes(make_pdf("The relief valve"))
    whole, trimmed = (draw_page(Original(str(tmp_path / "a.pdf")), 1, 500, s) for s in (0, 1.6))
    [before], [after] = whole.lines([(0, 16)]), trimmed.lines([(0, 16)])
    assert abs(trimmed.width - 500) <= 2 and after[2] > 1.2 * before[2] and after[0] > 0


def test_a_page_that_cannot_be_drawn_says_why(tmp_path):
    (tmp_path / "a.pdf").write_bytes(make_pdf("One"))
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.4")
    for name, message in [("a.pdf", "no page 2"), ("b.pdf", "corrupt"), ("c.pdf", "no longer")]:
        with pytest.raises(StrongroomError, match=message):
            draw_page(Original(str(tmp_path / name)), 2, 600, 0)


def test_chinese_prose_in_large_type_is_no_heading():
    prose = ["公司董事会、监事会及董事、监事、高级管理人员保证本报告内容的真", "连带的法律责任。"]
    texts = ["第一节 重要提示", *prose]
    lines = [Line(text, 0, 400, 100 * at, 16) for at, text in enumerate(texts)]
    assert [each.text for each in headings_in(lines, 10)] == ["第一节 重要提示"]


def pdf_with_control(code):
    """Its font reads "~" as the control character, and "^" as one that takes two UTF-16 units."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>"
    page = b"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R"
    lines = b"(^ flange~coupling) Tj T* (hy-) Tj T* (phen) Tj"
    return assemble_pdf(
        [
            b"<</Type/Catalog/Pages 2 0 R>>",
            b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
            b"<<%s/Resources<</Font<</F %s>>>>>>" % (page, font),
            b"<<>>",
            pdf_stream(b"BT /F 12 Tf 16 TL 72 740 Td %s ET" % lines),
            pdf_stream(b"2 beginbfchar <7E> <%04X> <5E> <D83DDD27> endbfchar" % code),
        ]
    )


def test_a_control_character_parts_two_words_and_a_hyphen_at_the_margin_does_not(tmp_path):
    for code in (*range(9), *range(11, 32), *range(127, 160)):
        found = texts(read_one(tmp_path, "a.pdf", pdf_with_control(code)))
        assert (code, found) == (code, ["🔧 flange coupling\nhyphen"])


@pytest.mark.parametrize("code", [2, 12])
def test_words_round_a_control_character_are_found_on_the_page(tmp_path, code):
    (tmp_path / "a.pdf").write_bytes(pdf_with_control(code))
    image = draw_page(Original(str(tmp_path / "a.pdf")), 1, 612, 0)
    for stored, lines in (("flange coupling", 1), ("hyphen", 2)):
        assert len(image.lines(OffsetMap(stored, image.text).shown((0, len(stored))))) == lines
