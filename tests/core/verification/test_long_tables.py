"""A row is read under its table's header, however far above that is printed."""

from dataclasses import replace

import pytest

from strongroom_core.records.conversations.transcript import NumberedPassage
from support.claims import check, passage

ROWS = replace(
    passage("Inventories\t4,366\t4,034\nPrepaid expenses\t741\t937"),
    table_header="(Dollars in millions)\n\t2024\t2023",
    page=60,
    page_label="58",
)


def test_the_model_is_shown_the_header_and_the_printed_page():
    assert str(NumberedPassage(1, ROWS)).splitlines()[:3] == [
        "[1] p. 60 (printed 58) (Halden_2024_report.pdf)",
        "> (Dollars in millions)",
        "> \t2024\t2023",
    ]


@pytest.mark.parametrize(
    ("claim", "is_refuted"),
    [
        ("Inventories were $4,366 million in 2024 [1].", False),
        ("Inventories were $4,034 million in 2024 [1].", True),
        ("Inventories were $4,366 billion in 2024 [1].", True),
    ],
)
def test_a_figure_is_checked_against_its_column_and_unit(runtime, claim, is_refuted):
    found = check(runtime, claim, ROWS)
    assert (found.verdict == "contradicted") == is_refuted, found
    assert found.verdict != "unconfirmed"
