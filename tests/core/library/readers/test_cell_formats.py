"""Each cell is read by its own format, and costs nothing if it is empty."""

import gzip
import io
import random
import struct
import tracemalloc
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from support.compound import make_compound
from support.files import make_opendocument, make_zip
from support.reading import read_one, texts
from support.tools import call_tool
from support.workbooks import make_workbook

KINDS = ["xlsx", "xlsb", "xls"]
# Each format code, with what stands before and after a number in it.
AMOUNTS = {
    "General": ("", ""),
    "#,##0.00": ("", ""),
    "0.00E+00": ("", ""),
    '0 "widgets"': ("", ""),
    '0.0,,"M"': ("", ""),
    '"$"#,##0': ("$", ""),
    '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)': ("$", ""),
    "#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]": ("€", ""),
    "[$CHF-807] #,##0.00": ("CHF ", ""),
    '0 "kg"': ("", " kg"),
    '0.0 "days"': ("", " days"),
    '0"%"': ("", "%"),
    "0.0\\%": ("", "%"),
    "0.00_%": ("", ""),
}
PERCENTAGES = ["0%", "0.00%", "0.0%;[Red]\\(0.0%\\)"]
DATES = ["yyyy-mm-dd", "d-mmm-yy", "dd/mm/yyyy hh:mm", '[$-407]d. mmmm yyyy "Uhr"']


def mixed_column(seed):
    """A header over one cell in each format, in a random order."""
    chance = random.Random(seed)

    def amount():
        return chance.choice([chance.randint(-9999, 99999), chance.randint(-9999, 99999) / 1000])

    found = [(amount(), code) for code in [*AMOUNTS, *PERCENTAGES]]
    found += [(chance.randint(40_000, 50_000) + chance.randrange(4) / 4, code) for code in DATES]
    found += [(chance.randrange(1, 96) / 96, code) for code in ("h:mm AM/PM", "mm:ss.0")]
    found += [(chance.randrange(96, 999) / 96, "[h]:mm:ss"), (chance.randint(1, 999), "00000")]
    chance.shuffle(found)
    return table([("Amount", "General"), *found])


def table(column):
    names = {(row, 0): ("Item", "General") for row in range(len(column))}
    return names | {(row, 1): cell for row, cell in enumerate(column)}


def expected(cells, is_1904=False):
    """The second column, from the values that openpyxl reads in the XLSX."""
    book = openpyxl.load_workbook(io.BytesIO(make_workbook("xlsx", cells, is_1904)))
    return [written(cell.value, cell.number_format) for cell in book.active["B"]]


def written(value, code):
    if isinstance(value, timedelta):
        return f"{value // timedelta(hours=1):02}:{value.seconds // 60 % 60:02}:00"
    if isinstance(value, str | datetime | time):
        return str(value).removesuffix(" 00:00:00")
    if code == "00000":
        return f"{value:05}"
    before, after = ("", "%") if code in PERCENTAGES else AMOUNTS[code]
    number = abs(Decimal(str(value))) * (100 if code in PERCENTAGES else 1)
    return f"{'-' * (value < 0)}{before}{number.normalize():f}{after}"


def second_column(document):
    assert document.problem is None
    return [line.split("\t")[1] for line in document.blocks[1].text.split("\n")]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_each_cell_of_a_mixed_column_agrees_with_another_reader(tmp_path, kind, seed):
    cells, is_1904 = mixed_column(seed), seed % 3 == 2
    document = read_one(tmp_path, f"a.{kind}", make_workbook(kind, cells, is_1904))
    assert second_column(document) == expected(cells, is_1904)


@pytest.mark.parametrize("kind", ["ods", "xls"])
def test_a_mixed_column_as_libreoffice_saves_it(tmp_path, kind):
    content = gzip.decompress((Path(__file__).parent / "saved" / f"mixed.{kind}.gz").read_bytes())
    assert second_column(read_one(tmp_path, f"a.{kind}", content)) == expected(mixed_column(0))


def test_a_plain_number_under_many_percentages(tmp_path):
    cells = table([(0.5, "0%")] * 10_500 + [(1200, "General")])
    found = second_column(read_one(tmp_path, "a.xlsx", make_workbook("xlsx", cells)))
    assert found == ["50%"] * 10_500 + ["1200"]


@pytest.fixture
def query(runtime, add_documents):
    def query(name, content, sql):
        add_documents({name: content})
        result = call_tool(runtime, "query_table", {"table": name, "sql": sql})
        return result.passages[0].passage.text if result.passages else result.text

    return query


@pytest.mark.parametrize("kind", KINDS)
def test_amounts_are_summed_apart_from_other_units(query, kind):
    chance = random.Random(1)
    units = {'"$"#,##0': "$", "0.00 [$€-407]": "€", '0 "kg"': "kg", "0%": "%", '0"%"': "%"}
    column = [(chance.randint(1, 99_999) / 1000, code) for code in [*units] * 6]
    sums = defaultdict(Decimal)
    for value, code in column:
        sums[units[code]] += Decimal(str(value)) * (100 if code == "0%" else 1)
    content = make_workbook(kind, table([("Amount", "General"), *column]))
    assert "mixes units" in query(f"a.{kind}", content, "SELECT SUM(amount) FROM data")
    sql = "SELECT amount_unit, SUM(amount_number) FROM data GROUP BY 1"
    rows = [line.split(" | ") for line in query(f"a.{kind}", content, sql).split("\n")[-4:]]
    assert {unit: Decimal(total) for unit, total in rows} == sums


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("code", ['"$"#,##0', '0 "kg"', "General"])
def test_a_percentage_leaves_the_amounts_above_it_alone(query, kind, code):
    column = [("Amount", "General"), (1200, code), (300, code), (50, code), (0.07, "0%")]
    sql = "SELECT SUM(amount_number) FROM data WHERE amount_unit IS NOT '%'"
    assert query(f"a.{kind}", make_workbook(kind, table(column)), sql).endswith("\n1550")


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("kind", "far"),
    [("xlsx", (0, 16_383)), ("xlsb", (0, 16_383)), ("xls", (0, 255)), ("xlsx", (500, 16_383))],
)
def test_a_far_cell_costs_no_more_than_a_near_one(tmp_path, kind, far):
    cells = table([(row, "General") for row in range(60)]) | {far: ("far", "General")}
    content = make_workbook(kind, cells)
    read_one(tmp_path, f"a.{kind}", content)
    document, megabytes = peak_megabytes(lambda: read_one(tmp_path, f"a.{kind}", content))
    assert "\tfar" in document.blocks[1].text
    assert len(document.blocks[1].text) < 600
    assert megabytes < 3


def ods(rows):
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return make_opendocument("spreadsheet", f'<table:table table:name="S">{body}</table:table>')


def ods_cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_gap(columns, name="table-cell"):
    return f'<table:{name} table:number-columns-repeated="{columns}"/>'


def test_a_far_column_in_opendocument(tmp_path):
    content = ods([ods_cell("a") + ods_gap(16_382) + ods_cell("b")] * 3)
    assert texts(read_one(tmp_path, "a.ods", content)) == ["S", "a\tb\na\tb\na\tb"]


def test_labels_merged_down_side_by_side_in_opendocument(tmp_path):
    down = 'table:number-rows-spanned="2"'
    amount = ods_cell("5 kg", f'{down} office:value="5"')
    first = ods_cell("North", down) + ods_cell("A", down) + amount + ods_cell("x")
    content = ods([first, ods_gap(3, "covered-table-cell") + ods_cell("y")])
    assert texts(read_one(tmp_path, "a.ods", content))[1] == "North\tA\t5 kg\tx\nNorth\tA\t\ty"


def test_cells_too_scattered_to_line_up_keep_their_words(tmp_path):
    cells = {(n, n): (f"w{n}", "General") for n in range(6000)}
    found = texts(read_one(tmp_path, "a.xlsx", make_workbook("xlsx", cells)))
    assert found == ["Costs", "\n".join(f"w{n}" for n in range(6000))]


def test_xls_text_that_is_split_over_records_and_values_that_belong_to_a_chart(tmp_path):
    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def opening(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    wide = "a🔧".encode("utf-16-le")
    book = opening(5) + record(0xFC, struct.pack("<IIHB", 1, 1, 5, 1) + wide[:4])
    book += record(0x3C, b"\x01" + wide[4:]) + record(0x3C, b"\x00\xe9z")
    book += record(0x85, struct.pack("<I2xBx", len(book) + 17, 1) + b"S") + record(0x0A)
    book += opening(0x10) + record(0xFD, bytes(10))
    book += record(0xBD, struct.pack("<HHHiHiH", 0, 1, 0, -7 << 2 | 2, 0, 125 << 2 | 3, 2))
    book += opening(0x20) + record(0x203, struct.pack("<6xd", 99)) + record(0x0A) + record(0x0A)
    document = read_one(tmp_path, "a.xls", make_compound({"Workbook": book}))
    assert texts(document) == ["S", "a🔧éz\t-7\t1.25"]
    cut = read_one(tmp_path, "a.xls", make_compound({"Workbook": book[:-4]}))
    assert cut.problem.reason == "damaged"
    locked = make_compound({"Workbook": opening(5) + record(0x2F) + book[20:]})
    assert read_one(tmp_path, "a.xls", locked).problem.reason == "needs-password"


def test_xlsx_as_other_programs_write_it(tmp_path):
    """With prefixes, no cell references, text in the cell, and links in another letter case."""
    space = 'xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main" xmlns:r="urn:links"'
    runs = (
        "<x:r><x:t>fl</x:t></x:r><x:r><x:t>ange_x000A_nut</x:t></x:r><x:rPh><x:t>no</x:t></x:rPh>"
    )
    row = f'<x:c t="inlineStr"><x:is>{runs}</x:is></x:c><x:c/><x:c t="b"><x:v>0</x:v></x:c>'
    below = '<x:c/><x:c t="d"><x:v>2026-02-01T00:00:00</x:v></x:c>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "xl/workbook.xml": f'<x:workbook {space}><x:sheets><x:sheet name="S" r:id="a"/></x:sheets>'
        "</x:workbook>",
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Target="/xl/Sheet.xml"/>'
        "</Relationships>",
        "xl/sheet.xml": f"<x:worksheet {space}><x:sheetData><x:row>{row}</x:row><x:row>{below}"
        "</x:row></x:sheetData><x:headerFooter><x:oddFooter>&amp;CR&amp;&amp;D &amp;P</x:oddFooter>"
        "</x:headerFooter></x:worksheet>",
    }
    found = texts(read_one(tmp_path, "a.xlsx", make_zip(parts)))
    assert found == ["S", "flange nut\t\tFALSE\n\t2026-02-01", "R&D"]


def shown(tmp_path, kind, *column):
    return second_column(read_one(tmp_path, f"a.{kind}", make_workbook(kind, table(column))))


@pytest.mark.parametrize("kind", KINDS)
def test_a_scaled_number_is_not_given_the_unit_that_is_shown(tmp_path, kind):
    column = [(1200, '#,##0,.0 "kg"'), (2_500_000, '0,,.0"M"'), (150, '0\\.00 "m"')]
    assert shown(tmp_path, kind, *column) == ["1200", "2500000", "150"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_with_conditions_gives_only_what_its_sections_agree_on(tmp_path, kind):
    column = [(1200, "[<=1]0%;#,##0"), (5, '[>=1000]0 "kg";0 "g"'), (5, '[>9]0 "kg";0.0 "kg"')]
    assert shown(tmp_path, kind, *column) == ["1200", "5", "5 kg"]
    assert shown(tmp_path, kind, (0.5, "[<0.04]mm:ss;[h]:mm:ss")) == ["12:00:00"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_time_is_rounded_to_the_second_as_excel_shows_it(tmp_path, kind):
    column = [(45_000.33333, "yyyy-mm-dd hh:mm:ss"), (45_000.999999, "yyyy-mm-dd hh:mm:ss")]
    assert shown(tmp_path, kind, *column) == ["2023-03-15 08:00:00", "2023-03-16"]


@pytest.mark.parametrize(("flag", "cell"), [("1", "=B1-C1"), ("0", "0"), ("false", "0")])
def test_a_zero_is_a_result_unless_the_workbook_asks_for_a_calculation(tmp_path, flag, cell):
    parts = {
        "[Content_Types].xml": "<Types/>",
        "xl/workbook.xml": '<workbook xmlns:r="urn:links"><sheets><sheet name="S" r:id="a"/>'
        f'</sheets><calcPr fullCalcOnLoad="{flag}"/></workbook>',
        "xl/_rels/workbook.xml.rels": '<Links><Link Id="a" Target="sheet.xml"/></Links>',
        "xl/sheet.xml": "<sheetData><row><c><f>B1-C1</f><v>0</v></c></row></sheetData>",
    }
    assert texts(read_one(tmp_path, "a.xlsx", make_zip(parts))) == ["S", cell]
