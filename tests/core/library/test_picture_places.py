"""The text that OCR sees in an office file's picture is stored and shown where the picture is."""

import io
import shutil
import zipfile

import docx
import numpy as np
import openpyxl
import pytest
from docx.shared import Inches

from strongroom_core.library.ingest.batches import read_batches
from strongroom_core.library.ingest.earlier_ocr import _EarlierOcr, _merged
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.format import ReadOptions
from strongroom_core.library.readers.png import _encode
from strongroom_core.library.readers.rendered import PICTURE
from strongroom_core.library.readers.rendition.stored import ON_NO_SLIDE
from support.files import make_opendocument, make_pptx, make_zip, scan_pixels

pytestmark = pytest.mark.skipif(not shutil.which("tesseract"), reason="No Tesseract on PATH")
GASKET = "The gasket was replaced"
SEEN = f"Read from a picture: {GASKET}"
SLIDES = [("Pumps", "They run."), ("Seals", "They hold."), ("Valves", "They open.")]
FRAME = (
    '<draw:frame><draw:image xmlns:xlink="http://www.w3.org/1999/xlink"'
    ' xlink:href="Pictures/a.png"/></draw:frame>'
)


def png(text=GASKET):
    width, height, pixels = scan_pixels(text)
    return _encode(np.frombuffer(pixels, np.uint8).reshape(height, width, 1)[:400])


def parts_of(data):
    package = zipfile.ZipFile(io.BytesIO(data))
    return {name: package.read(name) for name in package.namelist()}


def link(parts, source, kind, target):
    folder, _, name = source.rpartition("/")
    links = f"{folder}/_rels/{name}.rels"
    empty = (
        b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        b"</Relationships>"
    )
    added = (
        f'<Relationship Id="rId99" Target="{target}" Type="http://schemas.openxmlformats.org/'
        f'officeDocument/2006/relationships/{kind}"/></Relationships>'
    )
    parts[links] = parts.get(links, empty).replace(b"</Relationships>", added.encode())


def pptx(slides, *holders):
    parts = parts_of(make_pptx(*slides)) | {"ppt/media/image1.png": png()}
    for holder in holders:
        link(parts, f"ppt/{holder}.xml", "image", "../media/image1.png")
    return make_zip(parts)


def opendocument(kind, body):
    return make_zip(parts_of(make_opendocument(kind, body)) | {"Pictures/a.png": png()})


def odp(words):
    pages = (f"<draw:page>{words}{frame}</draw:page>" for frame in ("", FRAME, ""))
    return opendocument("presentation", "".join(pages))


@pytest.fixture
def opened(runtime, add_documents):
    """Indexes a file. Returns the picture's passages, the rendition's blocks, and which has it."""

    def open_(name, data):
        path = str(add_documents({name: data}) / name)
        runtime.library.embed_and_ocr()
        blocks = runtime.display.rendition(runtime.library.document(path)).rendition.blocks
        holding = [index for index, block in enumerate(blocks) if GASKET in block.text]
        return runtime.search.passages("gasket", limit=9), blocks, holding

    return open_


@pytest.mark.parametrize(
    ("name", "make", "pages"),
    [
        ("a.pptx", lambda: pptx(SLIDES, "slides/slide2"), [2]),
        ("a.pptx", lambda: pptx(SLIDES, "slides/slide1", "slides/slide2"), [1, 2]),
        ("a.pptx", lambda: pptx(SLIDES, "slideMasters/slideMaster1"), [1]),
        ("a.pptx", lambda: pptx([("", "")] * 3, "slides/slide2"), [2]),
        ("a.odp", lambda: odp("<text:p>They run.</text:p>"), [2]),
        ("a.odp", lambda: odp(""), [2]),
    ],
    ids=["pptx", "twice", "master", "scanned pptx", "odp", "scanned odp"],
)
def test_it_is_cited_and_shown_on_its_own_slide(opened, name, make, pages):
    passages, blocks, holding = opened(name, make())
    assert sorted(passage.page for passage in passages) == pages
    assert [blocks[index].page for index in holding] == pages


def test_a_picture_on_no_slide_is_not_passed_off_as_the_last_ones(opened):
    [passage], blocks, [index] = opened("a.pptx", pptx(SLIDES))
    assert (passage.page, passage.heading, blocks[index - 1].text) == (None, "", ON_NO_SLIDE)


@pytest.mark.parametrize("in_table", [False, True])
def test_in_word_it_follows_the_picture(opened, in_table):
    document = docx.Document()
    document.add_heading("Seals", 1)
    document.add_paragraph("They hold.")
    if in_table:
        label, cell = document.add_table(1, 2).rows[0].cells
        label.text, holder = "Photo", cell.paragraphs[0]
    else:
        holder = document.add_paragraph()
    holder.add_run().add_picture(io.BytesIO(png()), Inches(5))
    document.add_paragraph("Figure 1: The record")
    document.add_heading("Valves", 1)
    document.add_paragraph("They open.")
    document.save(saved := io.BytesIO())
    [passage], blocks, [index] = opened("a.docx", saved.getvalue())
    assert (
        passage.heading == "Seals" and f"[Figure: Figure 1: The record]\n\n{SEEN}" in passage.text
    )
    assert PICTURE in blocks[index - 1].text and blocks[-1].text == "They open."


def test_in_an_opendocument_text_it_follows_the_picture(opened):
    body = f"<text:h>Seals</text:h><text:p>They hold.{FRAME}</text:p><text:h>Valves</text:h>"
    [passage], blocks, [index] = opened("a.odt", opendocument("text", body))
    assert passage.heading == "Seals" and blocks[index + 1].text == "Valves"


def test_in_a_workbook_it_is_cited_on_its_own_sheet(opened):
    book = openpyxl.Workbook()
    book.active.title = "Seals"
    book.create_sheet("Valves").append(["They", "open"])
    book.save(saved := io.BytesIO())
    parts = parts_of(saved.getvalue()) | {"xl/media/image1.png": png()}
    parts["xl/drawings/drawing1.xml"] = b"<wsDr/>"
    link(parts, "xl/worksheets/sheet1.xml", "drawing", "../drawings/drawing1.xml")
    link(parts, "xl/drawings/drawing1.xml", "image", "../media/image1.png")
    [passage], *_ = opened("a.xlsx", make_zip(parts))
    assert passage.heading == "Seals"


def test_in_an_opendocument_workbook_too(opened):
    sheets = (
        f'<table:table table:name="Seals"><table:shapes>{FRAME}</table:shapes></table:table>'
        '<table:table table:name="Valves"/>'
    )
    [passage], *_ = opened("a.ods", opendocument("spreadsheet", sheets))
    assert passage.heading == "Seals"


@pytest.mark.parametrize(("page", "waits"), [(None, True), (2, False)])
def test_scanned_slides_whose_earlier_text_has_no_page_wait_for_ocr_again(tmp_path, page, waits):
    (file := tmp_path / "a.pptx").write_bytes(pptx([("", "")] * 3, "slides/slide2"))
    earlier = _EarlierOcr([Block("paragraph", GASKET, 0, page)], 3, [], None, {})
    document = _merged(list(read_batches(str(file), ReadOptions())), earlier)
    assert document.blocks == earlier.blocks and bool(document.problem) == waits
