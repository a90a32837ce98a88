"""Text with stray bytes, controls, quotes or nesting loses no word and no row."""

import csv
import io
import json

import chardet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.library.readers.decoding import decode
from support.reading import read_one, texts

RUSSIAN = "Давление в баке слишком высокое, проверьте клапан.\n"
# Without line ends, and without 1F, which is an optional hyphen in RTF.
CONTROLS = [chr(code) for code in (*range(10), 11, 12, *range(14, 31), *range(127, 160))]


@pytest.mark.parametrize(
    "line", [RUSSIAN, "Die Größe der Pumpe.\n", "タンクの圧力が高すぎます。\n"]
)
@pytest.mark.parametrize("stray", [b"\x81", b"\xe9", b"\xff"])
@pytest.mark.parametrize("lines", [1, 500])
def test_a_stray_byte_in_utf8_is_one_mark(tmp_path, line, stray, lines):
    content = (line * lines).encode() + stray + b" " + line.encode()
    assert texts(read_one(tmp_path, "a.txt", content)) == [f"{line * lines}\ufffd {line.strip()}"]


@pytest.mark.parametrize("encoding", ["cp866", "koi8-r", "cp1251"])
def test_cyrillic_code_pages(encoding):
    assert decode(RUSSIAN.encode(encoding)) == RUSSIAN


def test_a_curly_apostrophe_is_not_taken_for_a_letter_of_a_rarer_code_page():
    text = "item,note\n" + "P1,it’s\n" * 20
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "gb18030", "utf-16-le"])
def test_characters_far_apart_are_detected_wherever_they_fall(encoding):
    words = (
        "储罐内的压力过高，请检查阀门。"
        if encoding == "gb18030"
        else "タンクの圧力が高すぎます。表"
    )
    for start in range(5000, 5130):
        text = "x" * start + (words + "plain line\n" * 99) * 9
        assert decode(text.encode(encoding)) == text


def test_detection_sees_a_small_part_of_a_large_file(monkeypatch):
    sizes = []

    def detect(data, **options):
        sizes.append(len(data))
        return chardet.detect(data, **options)

    monkeypatch.setattr("strongroom_core.library.readers.decoding._detect", detect)
    assert decode(RUSSIAN.encode("cp1251") * 20_000) == RUSSIAN * 20_000
    assert 0 < sum(sizes) < 10_000


def rtf(spell):
    return lambda text: "{\\rtf1 " + "".join(spell(c) if c in CONTROLS else c for c in text) + "}"


WRITERS = {
    **dict.fromkeys(("a.txt", "a.log", "a.csv", "a.md", "a.rst", "a.html"), str),
    "a.json": json.dumps,
    "a.xml": "<a>{}</a>".format,
    "code.html": lambda text: "<pre>" + text.replace("\x01", "&#1;"),
    "a.eml": "MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n{}".format,
    "unicode.rtf": rtf(lambda control: f"\\u{ord(control)}?"),
    "escaped.rtf": rtf(lambda control: f"\\'{min(ord(control), 127):02x}"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_control_character_parts_two_words(runtime, add_documents, name):
    pairs = [(f"flange{chr(97 + n // 8)}{chr(97 + n % 8)}", c) for n, c in enumerate(CONTROLS)]
    text = "".join(f"Fit the new {word}{control}coupling as shown. " for word, control in pairs)
    add_documents({name: WRITERS[name](text)})
    find = runtime.search.find
    assert [c for word, c in pairs if not find(f'"{word} coupling"', mode="keyword").hits] == []


def test_colour_codes_are_not_part_of_a_cell(tmp_path):
    assert texts(read_one(tmp_path, "a.csv", "a,b\n\x1b[32mAnn\x1b[0m,1")) == ["a\tb\nAnn\t1"]


def test_utf16_appended_to_a_log_keeps_its_words(tmp_path):
    content = b"started\n" * 600 + "valve shut\r\n".encode("utf-16-le")
    assert texts(read_one(tmp_path, "a.log", content))[0].endswith("started\nvalve shut")


def test_boxes_in_preformatted_html_are_lines(tmp_path):
    page = "<pre><div>flange</div><div>nut</div>\n<div>  bolt</div></pre>"
    assert texts(read_one(tmp_path, "a.html", page))[0].split() == ["flange", "nut", "bolt"]


NESTINGS = {
    "list": lambda n: "  " * n + "- {}",
    "numbered": lambda n: "   " * n + "1. {}",
    "quote": lambda n: ">" * (n + 1) + " {}",
    "quoted list": lambda n: "> - " * (n + 1) + "{}",
    "emphasis": lambda n: "*a " * n + "{}" + " a*" * n + "\n",
    "link": lambda n: "[" * n + "{}" + "](x)" * n + "\n",
    "picture": lambda n: "![" * n + "{}" + "](x)" * n + "\n",
    "html": lambda n: "<div>\n\n{}\n",
}


@pytest.mark.parametrize("kind", NESTINGS)
@pytest.mark.parametrize("depth", [10, 30, 120])
def test_markdown_nested_to_any_depth(tmp_path, kind, depth):
    words = [f"w{n}w" for n in range(depth)]
    source = "\n".join(NESTINGS[kind](n).format(word) for n, word in enumerate(words))
    document = read_one(tmp_path, "a.md", source + "\n\n# End\n")
    found = " ".join(texts(document))
    assert [word for word in words if word not in found] == []
    assert (document.blocks[-1][:2], document.problem) == (("heading", "End"), None)


@pytest.mark.parametrize(
    "source",
    [
        "|a|b|\n|-|-|\n|1|2|flange|",
        "> |a|b|\n> |-|-|\n> |1|2|flange",
        "Text[^1]\n\n[^1]: flange",
        "![flange](a.png)",
        "<!-- open\n\nflange",
        "Press <del> for flange",
    ],
)
def test_markdown_that_a_renderer_would_drop(tmp_path, source):
    assert "flange" in " ".join(texts(read_one(tmp_path, "a.md", source)))


def test_markdown_comments_and_deletions_are_not_text(tmp_path):
    source = "Limit <!-- a\nb --> is <del>10</del> 20"
    assert texts(read_one(tmp_path, "a.md", source)) == ["Limit is 20"]


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ('2,"3" pipe,6', '2\t"3" pipe\t6'),
        ('2,"open,6', "2\topen\t6"),
        ('"a\nb","3" pipe,6', 'a b\t"3" pipe\t6'),
        ('2,"a, b" ,6', "2\ta, b\t6"),
        ('2,"open,"6"', "2\topen\t6"),
    ],
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_stray_quote_leaves_cells_of_two_lines_whole(tmp_path, row, cells, separator):
    source = f'id,name,n\n1,"two\nlines",5\n{row}\n3,"say ""x""\nagain",7\n'
    (found,) = texts(read_one(tmp_path, "a.csv", source.replace(",", separator)))
    rows = ["id\tname\tn", "1\ttwo lines\t5", cells, '3\tsay "x" again\t7']
    assert found.split("\n") == [each.replace(",", separator.strip()) for each in rows]


@given(st.lists(st.lists(st.text('a ,"\n', max_size=5), min_size=2, max_size=2), max_size=5))
def test_a_stray_quote_changes_no_other_row(tmp_path, rows):
    clean = io.StringIO()
    csv.writer(clean, lineterminator="\n").writerows([["id", "name"], *rows])
    (before,) = texts(read_one(tmp_path, "a.csv", "sep=,\n" + clean.getvalue()))
    (after,) = texts(read_one(tmp_path, "a.csv", "sep=,\n" + clean.getvalue() + '9,"3" pipe'))
    assert after == before + '\n9\t"3" pipe'
