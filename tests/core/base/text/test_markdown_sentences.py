import pytest

from strongroom_core.base.text.markdown_sentences import claims_in


@pytest.mark.parametrize(
    ("markdown", "claims"),
    [
        ("It opens [1]. It **shuts** ([2], [3]).", ["It opens.", "It shuts."]),
        ("It opens. [1] It shuts (slowly [2]).", ["It opens.", "It shuts (slowly)."]),
        (
            "# Findings\nHere they are:\n1. Set `max_wal_size`.\n- _Wait_",
            ["Set max_wal_size.", "Wait"],
        ),
        (
            "## Sales fell 20%\nIt cost $5m, since:\nShall I go on?",
            ["Sales fell 20%", "It cost $5m, since:"],
        ),
        ("```\nx = 1. Y = 2\n```\n\n---\n\n[1]", []),
        ('It says "Stop. Then go." [1]', ['It says "Stop. Then go."']),
        (
            "**It runs.** Mary N. Dahl chose Plan B. The end.",
            ["It runs.", "Mary N. Dahl chose Plan B.", "The end."],
        ),
        ("[1] When does it open? Is it not 9 bar [1]?", ["Is it not 9 bar?"]),
        ("It is 2*3 = 6, as in [2024] law.", ["It is 2*3 = 6, as in [2024] law."]),
    ],
)
def test_a_claim_is_a_sentence_that_states_something(markdown, claims):
    assert [each.text for each in claims_in(markdown)] == claims


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_row_is_one_claim_with_its_columns_names(newline):
    table = "Prices:\n\n| Pump | Note |\n|:--|--|\n| QX | Old. Cheap [1] |\n| ZR | |\n\nDone."
    first, second, last = claims_in(table.replace("\n", newline))
    assert (first.cells, first.lead) == ([("Pump", "QX"), ("Note", "Old. Cheap")], "Prices:")
    assert (second.cells, last.lead) == ([("Pump", "ZR")], "")


def test_a_marker_that_is_a_sentences_subject_belongs_to_it():
    assert [each.cites for each in claims_in("It opens. [1] [2] also says that it shuts.")] == [
        [1],
        [2],
    ]


def test_a_citation_stands_for_its_stretch_of_the_paragraph():
    found = claims_in("One. Two [1]. Three [2]. Four.\n\nFive.\n\n> Six\n\n[3]")
    assert [each.cites for each in found] == [[1], [1], [2], [2], [], [3]]
