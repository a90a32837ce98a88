import io
import struct

import pytest
import xlsxwriter

from strongroom_core.library.readers.document import Block
from support.files import make_docx, make_opendocument, make_pptx, make_xlsx, make_zip
from support.reading import read_one, texts

TRACKED = {
    "docx": make_docx(
        '<w:p><w:r><w:t xml:space="preserve">Limit is </w:t></w:r>'
        "<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins><w:r><w:t>20</w:t></w:r></w:ins>"
        '<w:r><w:t xml:space="preserve"> kg</w:t></w:r></w:p>'
    ),
    "odt": make_opendocument(
        "text",
        '<text:tracked-changes><text:changed-region text:id="d"><text:deletion><text:p>10</text:p>'
        "</text:deletion></text:changed-region></text:tracked-changes>"
        '<text:p>Limit is <text:change text:change-id="d"/>20 kg</text:p>',
    ),
    "rtf": rb"{\rtf1 Limit is {\deleted\revauthdel1 1{\b 0}\'f6\u246?}{\revised 20} kg\par}",
    "rtf without groups": rb"{\rtf1 Limit is \deleted 10\deleted0 20 kg\par}",
}


@pytest.mark.parametrize("kind", TRACKED)
def test_insertions_are_text_and_deletions_are_not(tmp_path, kind):
    assert texts(read_one(tmp_path, "limit", TRACKED[kind])) == ["Limit is 20 kg"]


def test_word_headings_and_tables(tmp_path):
    content = make_docx("# Pump", "## Loads", "Text.", [["a", "", "c"], [1, 2, 3]])
    document = read_one(tmp_path, "a.docx", content)
    assert document.title == "Pump"
    assert document.blocks == [
        Block("heading", "Pump", 1),
        Block("heading", "Loads", 2),
        Block("paragraph", "Text."),
        Block("table", "a\t\tc\n1\t2\t3"),
    ]


def test_automatic_clause_numbers_are_text(tmp_path):
    style = (
        '<office:styles><text:list-style style:name="L"><text:list-level-style-number '
        'text:level="1" style:num-format="I" style:num-suffix="."/>'
        "</text:list-style></office:styles>"
    )
    items = "".join(
        f"<text:list-item><text:p>{t}</text:p></text:list-item>"
        for t in ["Pay", "Rest", "Pay", "End"]
    )
    content = make_opendocument(
        "text", f'<text:list text:style-name="L">{items}</text:list>', style
    )
    assert texts(read_one(tmp_path, "a.odt", content)) == [
        "I. Pay",
        "II. Rest",
        "III. Pay",
        "IV. End",
    ]


def test_a_box_follows_its_sentence_and_notes_come_last_under_their_headings(tmp_path):
    body = (
        "<text:p>Check<office:annotation><text:p>Comment</text:p></office:annotation> the"
        "<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Footnote"
        "</text:p></text:note-body></text:note><text:s/>seal<draw:frame><draw:text-box><text:p>Box"
        "</text:p></draw:text-box></draw:frame></text:p>"
    )
    footer = "<style:footer><text:p>Footer</text:p></style:footer>"
    footer = f"<style:master-page>{footer}</style:master-page>"
    document = read_one(tmp_path, "a.odt", make_opendocument("text", body, footer * 2))
    assert texts(document) == [
        "Check the seal",
        "Box",
        "Footer",
        "(Footnotes)",
        "Footnote",
        "(Comments)",
        "Comment",
    ]


def test_rtf_margins_and_comments(tmp_path):
    source = rb"{\rtf1{\header Top\par}{\footerf Bottom\par}Body{\*\annotation Why?}\par}"
    assert texts(read_one(tmp_path, "a.doc", source)) == ["Body", "Top", "Bottom", "Why?"]


def test_slides_are_pages(tmp_path):
    document = read_one(tmp_path, "a.pptx", make_pptx(("Plan", "First"), ("Risks", "Second")))
    assert (document.title, document.pages) == ("Plan", 2)
    assert [(block.text, block.page) for block in document.blocks] == [
        ("Plan", 1),
        ("First", 1),
        ("Risks", 2),
        ("Second", 2),
    ]
    slide = "<draw:page><draw:custom-shape><text:p>Late</text:p></draw:custom-shape></draw:page>"
    document = read_one(
        tmp_path, "a.odp", make_opendocument("presentation", "<draw:page/>" + slide)
    )
    assert (document.pages, document.blocks) == (2, [Block("paragraph", "Late", 0, 2)])


def test_sheets_keep_names_exact_values_and_empty_cells(tmp_path):
    sheets = {"Costs": [["007", None, 0.1 + 0.2], [], [None, 1234.5678, 1e15]], "Other": [[True]]}
    assert texts(read_one(tmp_path, "a.xlsx", make_xlsx(sheets))) == [
        "Costs",
        "007\t\t0.3\n\t1234.5678\t1000000000000000",
        "Other",
        "TRUE",
    ]


def test_a_long_sheet_is_read_to_its_end(tmp_path):
    document = read_one(tmp_path, "a.xlsx", make_xlsx({"Log": [[n, "x"] for n in range(10_050)]}))
    assert texts(document)[1:] == ["\n".join(f"{n}\tx" for n in range(10_050))]


def test_opendocument_cells_hold_values_rather_than_what_is_shown(tmp_path):
    def cell(attributes, shown):
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    first = (
        cell('table:number-rows-spanned="2"', "North")
        + cell('office:value-type="float" office:value="1234.567"', "1.234,6")
        + cell('office:value-type="percentage" office:value="0.125"', "13%")
        + cell('office:value-type="date" office:date-value="2026-02-01"', "01/02/26")
        + cell('office:value-type="time" office:time-value="PT26H30M00S"', "26:30")
        + '<table:table-cell table:number-columns-repeated="16000"/>'
    )
    second = "<table:covered-table-cell/>" + cell(
        'office:value-type="float" office:value="42"', "0042"
    )
    rows = f"<table:table-row>{first}</table:table-row><table:table-row>{second}</table:table-row>"
    rows += '<table:table-row table:number-rows-repeated="1000000"/>'
    content = make_opendocument("spreadsheet", f'<table:table table:name="S">{rows}</table:table>')
    assert texts(read_one(tmp_path, "a.ods", content)) == [
        "S",
        "North\t1234.567\t12.5%\t2026-02-01\t26:30:00\nNorth\t0042",
    ]


@pytest.mark.parametrize("content", ["a\tb\n1\t2\n", "<table><tr><td>a<td>b<tr><td>1<td>2</table>"])
def test_an_export_named_as_a_spreadsheet_is_a_table(tmp_path, content):
    assert read_one(tmp_path, "a.xls", content).blocks == [Block("table", "a\tb\n1\t2")]


def test_a_drawing(tmp_path):
    page = "<draw:page><draw:custom-shape><text:p>Pump</text:p></draw:custom-shape></draw:page>"
    document = read_one(tmp_path, "a.odg", make_opendocument("graphics", page))
    assert document.blocks == [Block("paragraph", "Pump", 0, 1)]


@pytest.mark.parametrize(
    ("results", "row"),
    [
        (("", ""), "2\t=A1*3\t=A1-2"),
        ((0, 0), "2\t=A1*3\t=A1-2"),
        ((6, 0), "2\t6\t0"),
        ((6, ""), "2\t6\t=A1-2"),
    ],
)
def test_a_formula_that_nothing_calculated_is_not_taken_for_zero(tmp_path, results, row):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 2)
        sheet.write_formula("B1", "=A1*3", None, results[0])
        sheet.write_formula("C1", "=A1-2", None, results[1])
    assert texts(read_one(tmp_path, "a.xlsx", content.getvalue())) == ["Sheet1", row]


def test_a_binary_workbook(tmp_path):
    def record(kind, body=b""):
        number = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
        return number + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    book = record(156, bytes(8) + string("r1") + string("Costs")) + record(144) + record(132)
    sheet = record(148, struct.pack("<4I", 0, 0, 0, 1)) + record(145) + record(0, bytes(17))
    sheet += record(6, bytes(8) + string("seal")) + record(5, struct.pack("<IId", 1, 0, 2.5))
    link = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": link.format(kind + "officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": book,
        "xl/_rels/workbook.bin.rels": link.format(kind + "worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    document = read_one(tmp_path, "a.xlsb", make_zip(parts))
    assert (document.problem, texts(document)) == (None, ["Costs", "seal\t2.5"])
