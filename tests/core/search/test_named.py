"""Queries that name a file, a folder, a company or a year."""

from pathlib import Path

import pytest

from strongroom_core.agent.tools.analyst.search_documents import search_documents
from strongroom_core.search.names import name_pieces, name_terms

FILLER = "The board met and took note of the matters that were put before it. " * 13


def report(company, year, dividends):
    cover = f"{company} Limited\n\nAnnual report for {year}, signed in {year + 1} by {company}."
    body = [f"{company if n % 4 else 'It'} goes on, part {n}. {FILLER}" for n in range(45)]
    body[8:40:8] = [f"{dividends} {n} {FILLER}" for n in range(4)]
    return "\n\n".join([cover, FILLER, *body])


def reports(name):
    paid = {"Orrin": "A dividend was paid.", "Velda": "Dividend paid: dividend paid in cash."}
    each = [("Orrin", 2021), ("Orrin", 2022), ("Velda", 2022), ("Tamsk", 2020), ("Ebury", 2021)]
    return {
        name(company, year): report(company, year, paid.get(company, paid["Velda"]))
        for company, year in each
    }


def test_names_of_files_and_folders_are_searched(runtime, add_documents, find):
    folder = add_documents(
        {
            "Boathouse lease 2025.md": "# Agreement\n\nThe tenant pays monthly.",
            "Marlowe Bridge/notes.txt": "The deck needs paint.",
            "Other/notes.txt": "The deck needs new paint, and the deck is long.",
            "a.txt": "The tenant keeps a boat.",
            "Zennor survey.txt": "The tenant keeps a boat.",
        }
    )
    assert find("boathouse") == find("boath", typing=True) == ["Boathouse lease 2025.md"]
    assert find("boathouse type:txt") == []
    results = runtime.search.find("Marlowe deck")
    assert [Path(hit.passage.path).parent.name for hit in results.hits] == [
        "Marlowe Bridge",
        "Other",
    ]
    assert not results.missing
    assert find("zennor") == ["Zennor survey.txt"]
    assert find(folder.parent.name.replace("_", "")) == []
    (folder / "Marlowe Bridge").rename(folder / "Henley")
    runtime.library.refresh()
    assert (find("Marlowe"), find("henley")) == ([], ["notes.txt"])


@pytest.mark.parametrize(
    "name",
    ["A b/c.zip!/Pump_Manual-v2 (1).tar.gz", "x/.profile", "x/1.5", "x/检查 水泵.pdf", "a.B7"],
)
def test_the_pieces_of_a_name_have_its_terms(name):
    assert frozenset().union(*map(name_terms, name_pieces(name))) == name_terms(name)


@pytest.mark.parametrize(
    "name",
    [lambda company, year: f"{company.upper()}_{year}.txt", lambda c, y: f"{ord(c[0]) * y}.txt"],
    ids=["by name", "by first page"],
)
def test_a_question_gets_the_report_that_it_names_and_not_its_cover(runtime, add_documents, name):
    add_documents(reports(name))
    context = runtime.toolbox.context("cli")

    def shown(question):
        arguments = search_documents.arguments(query=question, as_question=True)
        passages = search_documents.function(context, arguments).items[:4]
        assert all("ividend" in each.text for each in passages)
        return {Path(each.path).name for each in passages}

    assert shown("What dividend was paid by Orrin in FY2022?") == {name("Orrin", 2022)}
    assert shown("orrin's dividend paid, 2021") == {name("Orrin", 2021)}
    assert shown("Orrin dividend paid from 2021 to 2022") == {name("Orrin", 2022)}
    both = runtime.search.find("dividend paid by Tamsk and Ebury").hits[:2]
    assert {Path(hit.passage.path).name for hit in both} == {
        name("Tamsk", 2020),
        name("Ebury", 2021),
    }
    assert runtime.search.find("Orrin annual report 2022").hits[0].passage.start == 0
