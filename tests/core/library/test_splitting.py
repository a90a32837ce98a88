import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from strongroom_core.library.ingest.chunk import PASSAGE_CHARS, embedded_text, split
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block


def passages(*blocks):
    text = BLOCK_SEPARATOR.join(block.text for block in blocks)
    return [(span.heading, span.page, text[span.start : span.end]) for span in split(blocks, text)]


def test_passages_follow_headings_and_pages():
    assert passages(
        Block("heading", "Pump", 1, 1),
        Block("heading", "Valve", 2, 1),
        Block("paragraph", "Opens at 7 bar.", 0, 1),
        Block("paragraph", "Closes at 6.", 0, 2),
        Block("heading", "Seal", 2, 2),
        Block("heading", "Motor", 1, 2),
        Block("paragraph", "Three phase.", 0, 2),
    ) == [
        ("Pump > Valve", 1, "Pump\n\nValve\n\nOpens at 7 bar."),
        ("Pump > Valve", 2, "Closes at 6."),
        ("Motor", 2, "Seal\n\nMotor\n\nThree phase."),
    ]


def test_long_blocks_are_cut_between_sentences_and_rows():
    for kind, unit, joint in [
        ("paragraph", "The valve opens at 7.5 bar when it is hot.", " "),
        ("paragraph", "请检查水泵压力。", ""),
        ("table", "QX-204\tSeal. Rubber\t12", "\n"),
    ]:
        texts = [text for *_, text in passages(Block(kind, joint.join([unit] * 300)))]
        assert len(texts) > 1
        assert all(not text.replace(unit, "").strip() for text in texts)


BLOCKS = st.builds(
    Block,
    st.sampled_from(["heading", "paragraph", "table", "code"]),
    st.builds(str.__mul__, st.text("ab .\n\t。", min_size=1, max_size=30), st.integers(1, 200)),
    st.integers(1, 3),
    st.integers(1, 2),
)


@given(st.lists(BLOCKS, max_size=8))
def test_every_character_is_in_one_passage_on_its_own_page(blocks):
    found = passages(*blocks)
    assert all(0 < len(text) <= PASSAGE_CHARS for *_, text in found)
    assert [(page, each) for _, page, text in found for each in "".join(text.split())] == [
        (block.page, each) for block in blocks for each in "".join(block.text.split())
    ]


def test_the_title_and_heading_are_embedded_once_before_the_text():
    assert embedded_text("Manual", "Pump > Valve", "Opens.") == "Manual > Pump > Valve\nOpens."
    assert embedded_text("Pump", "Pump > Valve", "Opens.") == "Pump > Valve\nOpens."
    assert embedded_text("a.txt", "", "Opens.") == "a.txt\nOpens."


def test_a_term_stays_with_its_definition():
    texts = ["First one. " * 70, "max_size (integer)", "It is a soft limit. " * 20]
    _, (_, _, second) = passages(*(Block("paragraph", text.strip()) for text in texts))
    assert second.startswith("max_size (integer)\n\nIt is a soft limit.")


def headers(*blocks):
    text = BLOCK_SEPARATOR.join(block.text for block in blocks)
    return [span.table_header for span in split(blocks, text)]


ROWS = "\n".join(f"Line item {n}\t{n},345\t(1,{n}20)" for n in range(1, 70))
WORDS = "\n".join(f"Seal kit {n}\tNitrile rubber\tNorth store" for n in range(70))
YEARS = "\t2022\t2021"


@pytest.mark.parametrize(
    ("above", "table", "repeated"),
    [
        ("(In millions)", f"{YEARS}\n{ROWS}", f"(In millions)\n{YEARS}"),
        ("It follows.", f"Cash flows\n€ '000\n{YEARS}\n{ROWS}", f"€ '000\n{YEARS}"),
        (
            "So it went. " * 14 + "Sales (in thousands):",
            f"{YEARS}\n{ROWS}",
            f"(in thousands)\n{YEARS}",
        ),
        ("Sales rose $5 million.", f"{YEARS}\n{ROWS}", YEARS),
        ("Sales", f"\tYear ended\nItem{YEARS}\nAssets\n{ROWS}", f"\tYear ended\nItem{YEARS}"),
        ("Stock", f"Part\tMaterial\tPlace\n{WORDS}", "Part\tMaterial\tPlace"),
        ("Built", f"Name\tFrom\tTo\nPump\t2019\t2021\n{ROWS}", "Name\tFrom\tTo"),
        ("No header", ROWS, ""),
    ],
    ids=range(8),
)
def test_each_passage_that_goes_on_with_a_table_has_its_header(above, table, repeated):
    first, *rest = headers(Block("paragraph", above), Block("table", table))
    assert (first, set(rest)) == ("", {repeated})


@pytest.mark.parametrize(
    ("next_page", "repeated"),
    [
        ("Cash\t12\t14", f"(In millions)\n{YEARS}"),
        (f"{YEARS}\nCash\t12\t14", "(In millions)"),
        ("Plant\tStaff\tArea\nLeeds\t12\t14", ""),
        ("Cash\t12\t14\t16", ""),
    ],
)
def test_a_header_is_carried_over_a_page_only_to_the_same_table(next_page, repeated):
    assert headers(
        Block("paragraph", "(In millions)", page=1),
        Block("table", f"{YEARS}\nSales\t7.5\t8.5", page=1),
        Block("table", next_page, page=2),
    ) == ["", repeated]


def test_a_table_over_thousands_of_pages_keeps_its_header():
    pages = [Block("table", "Cash\t12\t14", page=page) for page in range(2, 1500)]
    assert headers(Block("table", f"{YEARS}\nSales\t7\t8", page=1), *pages)[-1] == YEARS


def test_text_after_a_table_has_no_header_and_rows_keep_their_columns():
    table = Block("table", YEARS + "\n\t1,200\t3,400" * 90)
    blocks = table, Block("paragraph", "It was a good year. " * 80)
    assert headers(*blocks)[-1] == ""
    assert all(text[0] == "\t" for *_, text in passages(table))


@pytest.mark.skipif("STRONGROOM_TEST_EMBEDDER" not in os.environ, reason="needs the built-in model")
def test_the_embedder_sees_a_whole_table_passage_at_once():
    file = next(Path(os.environ["STRONGROOM_TEST_EMBEDDER"]).rglob("tokenizer.json"))
    tokenizer = Tokenizer.from_file(str(file)).compile()
    blocks = Block("heading", "Cash flows", 1), Block("table", f"(In millions){YEARS}\n{ROWS}")
    text = BLOCK_SEPARATOR.join(block.text for block in blocks)
    for span in split(blocks, text):
        whole = embedded_text(
            "Report", span.heading, text[span.start : span.end], span.table_header
        )
        assert len(tokenizer.encode(whole, padding=None, truncation=None).ids) <= 256
