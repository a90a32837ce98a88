"""Headings, running headers, page labels and tables in a PDF that states none of them."""

import pytest

from support.files import Set, make_pdf

PROSE = "The works were inspected in the spring, and nothing was found that needed to be put right."
PLACES = ("north", "south", "east", "west", "upper", "lower")


def paragraph(y, subject="yard"):
    return [Set(PROSE.replace("works", f"{subject} works"), y + 13 * line) for line in range(3)]


def table_row(y, label, *cells, bold=False):
    figures = (Set(cell, y, 330 + 90 * at, bold=bold) for at, cell in enumerate(cells))
    return [*([Set(label, y, bold=bold)] if label else []), *figures]


@pytest.fixture
def read(runtime, add_documents):
    def document(*pages, **options):
        folder = add_documents({"report.pdf": make_pdf(*pages, **options)})
        return runtime.library.document(str(folder / "report.pdf"))

    return document


def test_headings_are_inferred_from_size_and_weight(read):
    pages = [
        [
            Set(f"The {place} site", 150, size=15),
            *paragraph(180, place),
            Set(f"Pumps at the {place} gate", 250, bold=True),
            *paragraph(275, f"{place} pump"),
        ]
        for place in PLACES[:3]
    ]
    assert [each.heading for each in read(*pages).passages] == [
        heading
        for place in PLACES[:3]
        for heading in (f"The {place} site", f"The {place} site > Pumps at the {place} gate")
    ]


def test_a_bold_sentence_is_no_heading_and_bookmarks_overrule_type(read):
    warning = Set("Never open the valve while the pump is running.", 240, bold=True)
    assert {p.heading for p in read([*paragraph(180), warning, *paragraph(270)]).passages} == {""}
    page = [Set("Large words", 150, size=15), *paragraph(180)]
    assert {p.heading for p in read(page, outline=[("Scope", 1)]).passages} == {"Scope"}


def test_running_headers_are_in_one_passage_and_printed_numbers_are_kept(runtime, read):
    pages = [
        [Set("Harbour Trust yearly survey", 40), *paragraph(200, place), Set(str(at), 760, 300)]
        for at, place in enumerate(PLACES, 41)
    ]
    passages = read(*pages).passages
    assert sum("Harbour Trust" in each.text for each in passages) == 1
    assert not any(character.isdigit() for each in passages for character in each.text)
    [hit] = runtime.search.find("east").hits
    assert (hit.passage.page, hit.passage.page_label) == (3, "43")


def test_a_title_is_the_visible_one_where_the_stated_one_is_none(read):
    page = [Set("Survey of the harbour wall", 100, size=20), *paragraph(180)]
    assert read(page, title="Microsoft Word - doc1").title == "Survey of the harbour wall"
    assert read(paragraph(180), title="0000320187-22-000038").title == "report.pdf"


def test_a_table_keeps_its_columns_and_each_passage_its_header_and_unit(read):
    page = [
        *paragraph(60),
        Set("(in millions)", 115),
        *table_row(130, "", "2025", "2024", bold=True),
        *table_row(143, "Grants", "", "1,100"),
    ]
    for at in range(40):
        page += table_row(156 + 13 * at, f"Dues at berth {chr(65 + at % 26)}", f"3,{at:03}", "(27)")
    passages = read([each for each in page if each.text]).passages
    rows = [line for each in passages for line in each.text.splitlines() if "\t" in line]
    assert rows[1:3] == ["Grants\t\t1,100", "Dues at berth A\t3,000\t(27)"]
    assert len(rows) == 42
    last = passages[-1]
    assert "2025" not in last.text
    assert "(in millions)" in last.table_header and "2025\t2024" in last.table_header


def test_two_columns_of_prose_are_no_table(read):
    sides = (
        ("The pumps on the north side ran all", 72),
        ("while those on the south side stood", 330),
    )
    page = [Set(text, 100 + 13 * line, x) for text, x in sides for line in range(12)]
    assert "\t" not in read(page).text
