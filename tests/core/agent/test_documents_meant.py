import pytest

from strongroom_core.agent.jobs.documents import UnclearRequestError, rows_meant
from strongroom_core.search.results import DocumentRow

TITLES = {
    "filings/ADOBE_2016_10K.pdf": "0000796343-17",
    "filings/ADOBE_2017_10K.pdf": "",
    "filings/ADOBE_2022_10K.pdf": "",
    "filings/AMERICANWATERWORKS_2021_10K.pdf": "",
    "filings/NIKE_2021_10K.pdf": "",
    "rules/travel-policy-v10.md": "Travel policy",
    "rules/travel-policy-v9.md": "Travel policy",
    "rules/lease final.docx": "Lease",
    "rules/lease draft.docx": "Lease",
    "plant/a.md": "Boiler manual",
    "plant/data.md": "Readings",
    "plant/spec-rev-A.md": "Pump specification",
    "plant/spec-rev-B.md": "Pump specification",
    "plant/spec-rev-C.md": "Pump specification",
    "plan/budget Q4-2023 final.md": "Budget",
    "plan/budget Q1-2024 draft.md": "Budget",
    "plan/rota 28.01.2024.md": "Rota",
    "plan/rota 03.02.2024.md": "Rota",
    "old/data.md": "Readings",
}
ROWS = [
    DocumentRow(f"/s/{path}", title or path.partition("/")[2], "md", "s", 0, path)
    for path, title in TITLES.items()
]


def meant(request, least=1, most=5):
    return [row.path.rpartition("/")[2] for row in rows_meant(request, ROWS, [], least, most)]


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        ("Summarise Nike's annual report", ["NIKE_2021_10K.pdf"]),
        ("Summarise the 2017 Adobe 10-K", ["ADOBE_2017_10K.pdf"]),
        ("Give me a summary of American Water Works", ["AMERICANWATERWORKS_2021_10K.pdf"]),
        ("Summarise the boiler manual", ["a.md"]),
        ("Summarise plant/data.md.", ["data.md"]),
        ("Summarise the latest travel policy", ["travel-policy-v10.md"]),
        ("Summarise the latest budget", ["budget Q1-2024 draft.md"]),
        ("Summarise the latest rota", ["rota 03.02.2024.md"]),
        ("Summarise what the documents say about travel", []),
        ("Summarise the weather in 2021", []),
    ],
)
def test_a_document_is_known_by_a_loose_name(asked, names):
    assert meant(asked) == names


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        ("What changed in the travel policy?", ["travel-policy-v9.md", "travel-policy-v10.md"]),
        ("Compare the final lease with the draft", ["lease draft.docx", "lease final.docx"]),
        ("Compare Adobe 2022 with 2016", ["ADOBE_2016_10K.pdf", "ADOBE_2022_10K.pdf"]),
        ("Compare rev A and rev C of the pump spec", ["spec-rev-A.md", "spec-rev-C.md"]),
        ("What is new in spec-rev-C.md?", ["spec-rev-B.md", "spec-rev-C.md"]),
        ("Compare gate valves with ball valves", []),
    ],
)
def test_two_versions_come_old_first(asked, names):
    assert meant(asked, 2, 2) == names


@pytest.mark.parametrize("asked", ["Summarise the Adobe report", "Summarise it"])
def test_an_ambiguous_request_is_asked_back(asked):
    with pytest.raises(UnclearRequestError, match="Which"):
        meant(asked)


def test_another_year_does_not_stand_in_for_the_one_that_is_missing():
    assert meant("Compare Adobe's 2022 report with that of 2019", 2, 2) == []
