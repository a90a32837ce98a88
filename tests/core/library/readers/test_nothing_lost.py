"""Words that a plain extraction breaks, or leaves out."""

import io
import sys
import zipfile

import pytest

from strongroom_core.base.config.declared.library import OcrSettings
from strongroom_core.library.readers.ocr import find_ocr
from strongroom_core.library.readers.office.compound import compound_file
from strongroom_core.library.readers.pdf.garbage import is_garbage
from support.files import Set, make_docx, make_opendocument, make_pdf, make_zip
from support.packaged import Program, misses_of
from support.reading import read_all, read_one, texts

needs_tesseract = pytest.mark.skipif(not find_ocr(OcrSettings()), reason="needs Tesseract")


@needs_tesseract
def test_the_public_bug_reports(paths, test_data):
    assert misses_of(Program([sys.executable, "-m", "strongroom_desktop"]), test_data) == []


def test_a_broken_word_is_found_whole_and_by_halves_where_it_may_be_two(runtime, add_documents):
    add_documents({"a.pdf": make_pdf("Use the flame-\nproof kind, near the con-", "denser pump.")})
    for word in ("flameproof", "proof", "condenser"):
        assert runtime.search.documents(word), word


def test_half_a_ligature_is_mended_by_how_the_document_spells(tmp_path):
    text = "The ef ects and effects of ice in the office, of each of icer and officer"
    mended = "The effects and effects of ice in the office, of each officer and officer"
    assert texts(read_one(tmp_path, "a.pdf", make_pdf(text))) == [mended]


def test_words_from_right_to_left_keep_their_order_in_an_english_line(qapp, tmp_path):
    from PySide6.QtGui import QPdfWriter, QTextDocument

    line = "The Hebrew name is המשאבה הראשית and it is quoted here."
    QTextDocument(line).print_(QPdfWriter(str(tmp_path / "made.pdf")))
    assert texts(read_one(tmp_path, "a.pdf", (tmp_path / "made.pdf").read_bytes()))[0].startswith(
        line
    )


def test_columns_drawn_by_row_are_read_by_column_and_a_table_is_not(tmp_path):
    def page(left, right):
        rows = enumerate(zip(left, right, strict=True))
        return [
            Set(t, 100 + 14 * n, x) for n, row in rows for t, x in zip(row, (50, 320), strict=True)
        ]

    left = [f"and the left side goes on to line {n} of it" for n in "abcd"]
    right = [f"while the right side says thing {n} as well" for n in "abcd"]
    prose = read_one(tmp_path, "a.pdf", make_pdf(page(left, right)))
    assert "\n".join(texts(prose)).split("\n") == left + right
    left, right = ([each.capitalize() for each in side] for side in (left, right))
    table = read_one(tmp_path, "a.pdf", make_pdf(page(left, right)))
    assert right[0] in "\n".join(texts(table)).split("\n")[0]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("flow<sup>12</sup>", "flow ¹²"),
        ("10<sup>3</sup> m<sup>2</sup>", "10³ m2"),
        ("1<sup>st</sup>", "1st"),
    ],
)
def test_a_superscript_joins_no_word(tmp_path, html, text):
    assert texts(read_one(tmp_path, "a.html", f"<html><p>{html}</p>")) == [text]


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("Wkh sxps zdv vwrsshg iru wzr krxuv zkloh wkh vhdo zdv fkdqjhg exw qrw whvwhg", True),
        ("\ue041\ue042\ue043\ue044 " * 5, True),
        (
            "Przedsiębiorstwo zobowiązuje się dostarczyć wszystkie części przed końcem roku " * 2,
            False,
        ),
        ("Pump valve gasket flange bolt washer spring shaft bearing housing impeller seal", False),
        ("QX-204 ZK-881 1,577 2,018 " * 9, False),
        ("\uf0b7 one \uf0b7 two \uf0b7 three", False),
    ],
)
def test_garbage(text, is_wrong):
    assert is_garbage(text) == is_wrong


@needs_tesseract
def test_a_picture_beside_text_is_read_last_and_is_no_problem(runtime, test_data):
    library = runtime.library
    library.add(test_data / "misses/files/g34.docx")
    library.refresh()
    assert library.status().problems == [] and not runtime.search.documents("firmware")
    library.embed_and_ocr()
    assert runtime.search.documents("firmware quarterly")


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("Prüfung März.txt", "cp850"),
        ("Отчёт за год.txt", "cp866"),
        ("会議の議事録.txt", "cp932"),
        ("Größe.txt", "utf-8"),
    ],
)
def test_names_in_a_zip_with_no_flag_for_their_encoding(tmp_path, name, codec):
    written = name.encode(codec)
    data = make_zip({"x" * len(written): "valve"}).replace(b"x" * len(written), written)
    assert list(read_all(tmp_path, "a.zip", data)) == ["a.zip", f"a.zip!/{name}"]


def test_objects_in_rtf_and_opendocument(tmp_path):
    ole = compound_file({"Package": make_docx("The inner valve")})
    fields = (b"Word.Document.12\0", b"", b"", ole)
    data = bytes(8) + b"".join(len(each).to_bytes(4, "little") + each for each in fields)
    rtf = rb"{\rtf1 Outer{\object{\*\objdata " + data.hex().encode() + b"}}}"
    assert texts(read_all(tmp_path, "a.rtf", rtf)["a.rtf!/object1"]) == ["The inner valve"]
    outer, inner = (make_opendocument("text", f"<text:p>{t}</text:p>") for t in ("Outer", "Inner"))
    package = io.BytesIO(outer)
    with zipfile.ZipFile(package, "a") as archive:
        archive.writestr(
            "Object 1/content.xml", zipfile.ZipFile(io.BytesIO(inner)).read("content.xml")
        )
    assert texts(read_all(tmp_path, "a.odt", package.getvalue())["a.odt!/Object 1.odt"]) == [
        "Inner"
    ]


@pytest.mark.parametrize("kind", ["doc", "xls"])
def test_an_embedded_document_is_whole_again(tmp_path, test_data, kind):
    from olefile import OleFileIO

    for file in sorted((test_data / "documents/files").glob(f"*.{kind}")):
        whole = read_one(tmp_path, file.name, file.read_bytes())
        if not whole.problem and file.read_bytes().startswith(b"\xd0"):
            ole = OleFileIO(file.read_bytes())
            streams = {p[0]: ole.openstream(p).read() for p in ole.listdir() if len(p) == 1}
            assert texts(read_one(tmp_path, file.name, compound_file(streams))) == texts(whole)


def test_contacts(tmp_path):
    card = (
        "BEGIN:VCARD\r\nFN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:J=C3=B6rg M=\r\n=C3=BCller\r\n"
        "a.TEL;TYPE=work:+49 30 1234\r\nADR:;;Weg 1\\, Hof;Bonn\r\nPHOTO:A\r\n B\r\nEND:VCARD"
    )
    lines = ["Jörg Müller", "Phone: +49 30 1234\nAddress: Weg 1, Hof, Bonn"]
    assert texts(read_one(tmp_path, "a.vcf", card)) == lines
    assert texts(read_one(tmp_path, "a.vcf", card.replace("\n", ""))) == lines


def test_a_format_that_is_not_read_is_one_line(runtime, add_documents):
    add_documents(
        {
            "a.pages": make_zip(
                {"Index/Document.iwa": b"\0\1", "Metadata/DocumentIdentifier": "A1"}
            ),
            "b.key/Index/Slide.iwa": b"\0\1",
            "b.key/Metadata/Properties.plist": "<plist/>",
            "c.one": bytes.fromhex("e4525c7b8cd8a74daeb15378d02996d3") + "notes".encode("utf-16"),
            "d.heic": b"\0\0\0\x18ftypheic" + b"mif1" * 9,
        }
    )
    status = runtime.library.status()
    assert (status.documents, [each.reason for each in status.problems]) == (0, ["unsupported"] * 4)
