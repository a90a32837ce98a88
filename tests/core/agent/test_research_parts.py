"""The parts of research that need no model: documents, replies and disagreements."""

import pytest

from strongroom_core.agent.research.catalogue import Catalogue
from strongroom_core.agent.research.disagreements import find_disagreements
from strongroom_core.agent.research.findings import Finding
from strongroom_core.agent.research.passages import passages_to_read
from strongroom_core.agent.research.plan import Part
from strongroom_core.agent.research.replies import Statement, read_parts, read_statements
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.paths import file_name
from strongroom_core.models.llm.messages import Reply

LIBRARY = {
    **{f"NORVIK_{y}_10K.txt": f"The sales of Norvik rose in {y}. " * 9 for y in range(2015, 2023)},
    "3Q_2022_10K.txt": "The sales of 3Q fell. Its earnings fell too.",
    "TALBOTMILLS_2022_EARNINGS.txt": "Staff at Talbot Mills saw sales and earnings grow.",
    "BLOCK_2020_10K.txt": "A block of shares had poor sales.",
    "letter.txt": "We hear that Zenith has good sales.",
}


def chosen(runtime, question, most=6):
    catalogue = Catalogue(runtime.search, Scope())
    paths = catalogue.choose(Part("What were the sales?"), question, most)
    return [file_name(path).removesuffix("_10K.txt") for path in paths]


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("What do the 2022 10-K filings of Norvik and 3Q say?", ["NORVIK_2022", "3Q_2022"]),
        ("norvik's earnings in FY2016", ["NORVIK_2016"]),
        ("The latest reports of Norvik and Block", ["NORVIK_2022", "BLOCK_2020"]),
        ("Norvik from 2019 to 2021", ["NORVIK_2019", "NORVIK_2020", "NORVIK_2021"]),
        ("Block and Talbot Mills in 2022", ["BLOCK_2020", "TALBOTMILLS_2022_EARNINGS.txt"]),
        ("How did Norvik and Zenith do in 2018?", ["NORVIK_2018", "letter.txt"]),
    ],
)
def test_names_and_years_choose_the_documents(runtime, add_documents, question, names):
    add_documents(LIBRARY)
    assert chosen(runtime, question) == names


@pytest.mark.parametrize("question", ["Whose sales grew?", "Sales of Norvik, 3Q and Block"])
def test_one_firm_cannot_crowd_out_the_rest(runtime, add_documents, question):
    add_documents(LIBRARY)
    assert {"3Q_2022", "BLOCK_2020"} < set(chosen(runtime, question))


def test_the_passage_that_states_it_beats_those_that_repeat_the_word(runtime, add_documents):
    rules = [f"Rule {n}: an employee is any employee whom the plan names. " * 16 for n in range(9)]
    fact = "The works are old. " * 40 + "We have 5,700 employees."
    folder = add_documents({"report.txt": "\n\n".join([*rules, fact])})
    document = runtime.library.document(str(folder / "report.txt"))
    read = passages_to_read(runtime.search, document, ["How many employees are there?"], 700)
    assert len(read) < 4
    assert any("5,700" in passage.text for passage in read)


def test_a_question_on_sales_finds_a_passage_on_revenue(runtime, add_documents):
    filler = [f"Yard {n} is quiet. " * 50 for n in range(9)]
    folder = add_documents({"report.txt": "\n\n".join([*filler, "Revenue was $4.1 million."])})
    document = runtime.library.document(str(folder / "report.txt"))
    read = passages_to_read(runtime.search, document, ["What were the sales?"], 700)
    assert "$4.1 million" in read[0].text


@pytest.mark.parametrize(
    ("reply", "statements"),
    [
        ('Sure!\n```json\n{"findings": [{"source": 2, "text": "It rained."}]}\n```', [(2,)]),
        ('[{"passage": "[2]", "finding": "It rained."}]', [(2,)]),
        ('{"findings": ["It rained [2][3]."]}', [(2, 3)]),
        ('{"findings": [{"text": "It rained."}, 7, null]}', [()]),
        ("- It rained [2].", [(2,)]),
        ('{"findings": []}', []),
        ("None.", []),
        ("I could not find that in the documents. [NO_ANSWER]", []),
        ("Let me think about this.", None),
        ('{"findings": [{"so', None),
        ("{" * 5000, None),
        ('{"a":' * 5000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_findings_are_read_in_any_shape(reply, statements):
    wanted = statements and [Statement("It rained.", cites) for cites in statements]
    assert read_statements(Reply(reply)) == wanted


@pytest.mark.parametrize(
    "reply",
    ['["Why?", "When?"]', "Plan:\n1. Why?\n2. **When?**", '{"a": [{"title": "Why?"}, "When?"]}'],
)
def test_a_plan_is_read_in_any_shape(reply):
    assert read_parts(Reply(reply)) == [Part("Why?"), Part("When?")]


def disagreements(runtime, add_documents, files):
    folder = add_documents(files)
    passages = [runtime.library.document(str(folder / name)).passages[0] for name in files]
    sources = dict(enumerate(passages, 1))
    found = [Finding(each.text, (n,), Claim(0, 0, "supported")) for n, each in sources.items()]
    catalogue = Catalogue(runtime.search, Scope())
    return find_disagreements(found, sources, catalogue, runtime.verifier).found


@pytest.mark.parametrize(
    ("one", "other", "disagree"),
    [
        ("The Heron budget is $4 million.", "The budget for Heron is $5.5 million.", True),
        ("Heron's budget is $4 million.", "The budget for Heron is $5.5 million.", True),
        ("The relief valve opens at 7.5 bar.", "The relief valve opens at 9 bar.", True),
        ("The bridge opens on 3 May 2025.", "The bridge opens on 9 June 2026.", True),
        ("Sales were $4 million in 2021.", "In 2021, revenue was $6 million.", True),
        ("Sales were $4 million in 2021.", "Sales were $6 million in 2022.", False),
        ("Sales were $4 million in May 2021.", "Sales were $6 million in June 2021.", False),
        ("Sales were $4 million in Q1 2021.", "Sales were $6 million in Q2 2021.", False),
        ("Sales were $34.2 billion in 2021.", "Sales were $34,229 million in 2021.", False),
        ("Sales rose by $4 million in 2021.", "Sales rose to $60 million in 2021.", False),
        ("Net sales were $4 million.", "Net sales in Europe were $3 million.", False),
        ("The Heron budget is $4 million.", "The Osprey budget is $5 million.", False),
        ("Pump 3 delivers 40 litres.", "Pump 4 delivers 60 litres.", False),
        ("Pump 3 delivers 40 litres.", "Pump 3 delivers 60 litres.", True),
        ("The term is 12 months.", "The term is 1 year.", False),
        ("It employs more than 300 people.", "It employs 340 people.", False),
    ],
)
def test_only_the_same_subject_measure_and_period_can_disagree(
    runtime, add_documents, one, other, disagree
):
    found = disagreements(runtime, add_documents, {"memo.txt": one, "minutes.txt": other})
    assert len(found) == disagree


@pytest.mark.parametrize(
    "names",
    [
        ["NORVIK.txt", "TALBOT.txt"],
        ["report-2021.txt", "report-2022.txt"],
        ["lease-a.txt", "lease-b.txt", "lease-c.txt"],
    ],
)
def test_what_each_document_says_of_itself_is_no_disagreement(runtime, add_documents, names):
    files = {name: f"The rent due to the Landlord is ${n},000." for n, name in enumerate(names, 4)}
    assert disagreements(runtime, add_documents, files) == []


def test_three_sources_on_one_named_thing_all_disagree(runtime, add_documents):
    names = ["memo.txt", "minutes.txt", "letter.txt"]
    files = {name: f"The Heron budget is ${n},000." for n, name in enumerate(names, 4)}
    assert len(disagreements(runtime, add_documents, files)) == 3


def test_the_checker_finds_a_disagreement_in_words(runtime, add_documents, checker):
    files = {
        "memo.txt": "The board approved the new bridge.",
        "minutes.txt": "The board did not approve the new bridge.",
        "letter.txt": "The board discussed the new bridge.",
    }
    [found] = disagreements(runtime, add_documents, files)
    assert (found.one.numbers, found.other.numbers, found.is_in_figures) == ((1,), (2,), False)
