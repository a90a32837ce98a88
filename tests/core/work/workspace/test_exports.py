import csv
import zipfile
from dataclasses import replace
from datetime import datetime

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt

from strongroom_core.base.documents.passage import Passage
from strongroom_core.work.workspace.exports.report import Report, to_markdown
from strongroom_core.work.workspace.table import Cell, Column

PASSAGE = Passage("/share/pump_1.pdf", "Pump *manual*", "Valve", 14, "Opens at 7 bar.", 0, 15, "d")
FORMULAS = ["=1+1", "+1", "-1+2", "@SUM(A1)", " =A1", "\t=A1", "{=A1}", '=HYPERLINK("x")']


@pytest.fixture
def export_column(runtime, cli, tmp_path):
    def export(values, suffix, kind="text", heading="v"):
        runtime.workspace.tables.ensure("T", [Column(heading, kind)])
        for number, value in enumerate(values):
            cell = value if isinstance(value, Cell) else Cell(value, evidence=PASSAGE, quote=value)
            runtime.workspace.tables.put_rows("T", f"/share/={number}.pdf", [{heading: cell}])
        assert cli("tables", "export", "t", tmp_path / f"out{suffix}").status == 0
        return tmp_path / f"out{suffix}"

    return export


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.reader(opened))


def column_b(file):
    return [cell.value for cell in openpyxl.load_workbook(file)["Table"]["B"][1:]]


def test_no_text_becomes_a_formula_in_xlsx(export_column):
    file = export_column(FORMULAS, ".xlsx", heading="=heading")
    assert column_b(file) == FORMULAS
    kinds = {
        cell.data_type for sheet in openpyxl.load_workbook(file) for row in sheet for cell in row
    }
    assert kinds == {"s", "n"}


def test_no_text_becomes_a_formula_in_csv(export_column):
    rows = read_csv(export_column(FORMULAS, ".CSV", heading="=heading"))
    assert [row[1].removeprefix("'") for row in rows[1:]] == FORMULAS
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_excel_can_tell_that_the_csv_is_utf8(export_column):
    file = export_column(['Müller, "北京"\nGmbH'], ".csv")
    assert file.read_bytes().startswith(b'\xef\xbb\xbf"Document","v"')
    assert read_csv(file)[1][1:5:3] == ['Müller, "北京"\nGmbH', "14"]


def test_numbers_are_numbers_only_where_excel_keeps_them_exactly(export_column):
    values = ["-5.5", "0042", "1234567890123456789", "3 months", Cell(state="not-found")]
    assert column_b(export_column(values, ".xlsx", "number")) == [-5.5, *values[1:4], "not found"]
    assert read_csv(export_column(values, ".csv", "number"))[1][1] == "-5.5"


def test_dates_are_dates_only_where_they_are_certain(export_column):
    values = ["2031-03-04", "03/04/2031", "1850-01-01", "2031-02-30"]
    assert column_b(export_column(values, ".xlsx", "date")) == [datetime(2031, 3, 4), *values[1:]]


def test_awkward_text_does_not_break_the_workbook(export_column):
    values = ["a\x00b\x1bc\ud800", "<r>&</r>", "😀" * 20_000]
    controls, markup, long = column_b(export_column(values, ".xlsx"))
    assert (controls, markup.strip()) == ("a b c ", "<r>&</r>")
    assert len(long.encode("utf-16-le")) // 2 <= 32_767
    assert long.endswith("too long for one cell]")


def test_a_table_carries_the_banner_and_its_evidence(runtime, export_column):
    runtime.config.set("banner.text", "OFFICIAL")
    book = openpyxl.load_workbook(export_column(["7 bar"], ".xlsx"))
    assert [sheet["A1"].value for sheet in book] == ["OFFICIAL", "OFFICIAL"]
    assert list(book["Evidence"].values)[2][1:5] == ("v", "7 bar", "7 bar", 14)
    assert read_csv(export_column(["7 bar"], ".csv"))[0] == ["OFFICIAL"]


NOTE = """Opens at **7 bar** [3].\x0b

1. first
   - inner
2. second

| a | b |
|---|---|
| 1 | 2 |

![x](http://pixel.example/a.png) \\\\![y](//pixel.example/b) <img src="file:///c"> `<kept>`

```
left open
"""


@pytest.fixture
def export_note(runtime, cli, tmp_path):
    runtime.config.set("banner.text", "OFFICIAL")
    runtime.workspace.notes.save("Valve", NOTE, {3: PASSAGE})

    def export(name):
        assert cli("notes", "export", "valve", tmp_path / name).status == 0
        return tmp_path / name

    return export


def test_markdown_has_the_banner_and_sources_and_loads_nothing(export_note):
    html = MarkdownIt().render(export_note("n.md").read_text(encoding="utf-8"))
    assert html.count("<strong>OFFICIAL</strong>") == 2
    assert "[3] Pump *manual* · Valve · p. 14" in html
    assert "<code>/share/pump_1.pdf</code>" in html
    assert "<code>&lt;kept&gt;</code>" in html
    assert "<img" not in html


@pytest.mark.parametrize("text", ["\\`![x](a.png)`", "``a` ![x](a.png) `", "~~~\n```\n~~~\n<img>"])
def test_an_image_cannot_pass_for_code(text):
    assert "<img" not in MarkdownIt().render(to_markdown(Report("T", text, {}), ""))


def test_docx_has_the_banner_on_every_page_with_structure_and_sources(export_note):
    file = export_note("n.docx")
    document = docx.Document(file)
    lines = [paragraph.text for paragraph in document.paragraphs]
    section = document.sections[0]
    assert section.header.paragraphs[0].text == section.footer.paragraphs[0].text == "OFFICIAL"
    items = ["1.\tfirst", "•\tinner", "2.\tsecond"]
    assert lines[4:7] == [f"{item} (not checked)" for item in items]
    caveat = "No longer in the library. These are the words as they were cited."
    assert f"[3] Pump *manual* · Valve · p. 14\n/share/pump_1.pdf\n{caveat}" in lines
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["1", "2 (not checked)"]
    with zipfile.ZipFile(file) as package:
        assert b"External" not in package.read("word/_rels/document.xml.rels")


def test_an_export_never_replaces_a_file_in_a_source(runtime, cli, add_documents):
    folder = add_documents({"data.csv": "a,b\n1,2\n", "read.md": "Mine"})
    runtime.workspace.tables.create("T", [Column("v")])
    runtime.workspace.notes.save("N", "text")
    for kind, name, file in (("tables", "T", "data.csv"), ("notes", "N", "read.md")):
        before = (folder / file).read_bytes()
        refused = cli(kind, "export", name, folder / ".." / folder.name / file)
        assert (refused.status, (folder / file).read_bytes()) == (1, before)
        assert "never changes" in refused.err


@pytest.mark.parametrize(("file", "message"), [("t.pdf", ".xlsx or .csv"), ("no/t.csv", "Cannot")])
def test_a_file_that_cannot_be_written_is_explained(runtime, cli, tmp_path, file, message):
    runtime.workspace.tables.create("T", [Column("v")])
    assert message in cli("tables", "export", "T", tmp_path / file).err


def test_a_cited_row_is_quoted_with_its_header_and_its_printed_page(export_column):
    row = replace(
        PASSAGE, text="Sales\t7", page_label="xii", table_header="In millions\nItem\t2026"
    )
    markdown = to_markdown(Report("T", "Sales were 7 [1].", {1: row}), "")
    assert "p. 14 (printed xii)" in markdown
    assert "> “In millions Item 2026” … “Sales 7”" in markdown
    assert "14 (printed xii)" in read_csv(export_column([Cell("7", evidence=row)], ".csv"))[1]
