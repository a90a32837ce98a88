"""The files in saved/ were made for these tests and saved by LibreOffice 7.4, then gzipped."""

import gzip
from pathlib import Path

import pytest

from support.reading import read_one, texts


def read(folder, name):
    content = gzip.decompress((Path(__file__).parent / "saved" / f"{name}.gz").read_bytes())
    document = read_one(folder, name, content)
    assert document.problem is None
    return document


@pytest.mark.parametrize("kind", ["docx", "doc", "rtf"])
def test_a_word_document_keeps_every_part_and_its_numbers(tmp_path, kind):
    found = texts(read(tmp_path, f"clauses.{kind}"))
    assert found[:3] == ["1 Scope", "1.1 Loads", "Limit is 20 kg"]
    assert {
        *("1. First clause", "1.1 Sub clause", "2. Second clause", "a\tb\tc\n\t\tf"),
        *("Footnote words", "Comment words Привет", "Box words"),
        *("Header words Größe", "Footer words"),
    } <= set(found)


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_a_workbook_keeps_values_and_what_is_beside_them(tmp_path, kind):
    name, table, *others = texts(read(tmp_path, f"downtime.{kind}"))
    assert name == "Downtime"
    assert [line.split("\t") for line in table.split("\n")[2:]] == [
        ["00042", "1234.567", "12.5%", "2026-02-01", "26:30:00", "0.3", "#DIV/0!"],
        ["North", "", "TRUE", "2026-02-01 10:30:00", "123456789012345"],
        ["North", "3"],
    ]
    assert set(others) == {"A5: Comment words", "Box words", "Sheet header words", "Second", "only"}


def test_notes_and_comments_are_on_their_slide(tmp_path):
    document = read(tmp_path, "slides.ppt")
    on_third = [block.text for block in document.blocks if block.page == 3]
    assert on_third == [
        "Body three",
        "(Speaker notes)",
        "Notes three",
        "(Comments)",
        "Comment three",
    ]
