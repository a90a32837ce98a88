"""What code decides alone. No entailment model is installed here."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.claims import ACCOUNTS, MANUAL, PRICES, QUARTERS, REVIEW, check, passage, result


def cases(text):
    return [line.strip().split(None, 1) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    supported    Halden's revenues were $48,216 million in 2024
    supported    Sales were $48.2 billion in FY24
    supported    Revenues were about $48 billion
    supported    Revenues were more than $45 billion in 2023
    supported    Revenues were $45,090 million for the year ended December 31, 2023
    supported    The operating loss was $1,215 million in 2023
    supported    Operating income was -$1,215 million in 2023
    supported    Diluted earnings per share were $6.42 in 2024
    supported    The effective tax rate rose from 18.9% in 2023 to 21.4% in 2024
    supported    Revenues were $48.2 billion in 2024, up from $45.1 billion in 2023
    contradicted Revenues were $45,090 million in 2024
    contradicted Revenues were $30,112 million in 2024
    contradicted Revenues were $48,216 billion in 2024
    contradicted Revenues were $48.3 billion in 2024
    contradicted Revenues were more than $46 billion in 2023
    contradicted Operating income was $1,215 million in 2023
    contradicted The operating loss was $5,304 million in 2024
    contradicted Revenues fell to $48,216 million in 2024
    unconfirmed  Revenues were $48,216 in 2024
    unconfirmed  Revenues were $45,090 million
    unconfirmed  Revenues were $48,216 million in 2025
    unconfirmed  Revenues were $48,216 million in the fourth quarter of 2024
    unconfirmed  Cost of sales was €30,112 million in 2024
    unconfirmed  Norwick's revenues were $48,216 million in 2024
    unconfirmed  Revenues in Poland were $48,216 million in 2024
    unconfirmed  The net loss was $412 million in 2024
    unconfirmed  Diluted earnings per share were $6.42 million in 2024
    unchecked    Revenues will be $48,216 million in 2024
    unchecked    Revenues were not $48,216 million in 2024
    unchecked    Revenues were $48,216 million in 2024 because of a merger
    unchecked    Revenues per share were $48,216 million in 2024
    unchecked    Haldens Umsatz betrug 2024 rund 48,2 Milliarden Dollar
    contradicted Revenues were $48 million in 2024
    """),
)
def test_a_figure_is_taken_from_the_right_row_and_column(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", ACCOUNTS).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    supported    Revenues grew 6.9% in 2024
    supported    Revenues rose by $3,126 million
    supported    Revenues fell 3.8% in 2023
    supported    Revenues increased 2.9% between 2022 and 2024
    supported    The effective tax rate rose 2.5 percentage points in 2024
    supported    The effective tax rate fell by 1.6 points from 2022 to 2024
    supported    The effective tax rate rose 250 basis points in 2024
    supported    Cost of sales was 62.5% of revenues in 2024
    supported    The operating income margin was 11.0% in 2024
    supported    Cost of sales and research and development together were $32,592 million in 2024
    supported    Revenues averaged $46,725 million from 2022 to 2024
    supported    The net loss from discontinued operations widened by $214 million in 2024
    supported    Research and development fell in 2024
    supported    Revenues were higher in 2022 than in 2023
    supported    Revenues were highest in 2024 and lowest in 2023
    supported    Operating income was higher than research and development in 2024
    contradicted Revenues grew 7.9% in 2024
    contradicted Revenues fell 6.9% in 2024
    contradicted Revenues grew 6.9% in 2023
    contradicted Research and development rose in 2024
    contradicted Revenues rose in 2023 and 2024
    contradicted Revenues were higher in 2023 than in 2022
    contradicted Revenues were lowest in 2022
    contradicted Operating income was higher than research and development in 2023
    unconfirmed  Revenues were 62.5% of cost of sales in 2024
    contradicted Total revenues were $78,328 million in 2024
    """),
)
def test_simple_arithmetic_is_recomputed(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", ACCOUNTS).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    supported    Net sales were $3,642 million in the three months ended June 30, 2024
    supported    Net sales were $6,927 million in the six months ended June 30, 2023
    contradicted Net sales were $7,354 million in the three months ended June 30, 2024
    unconfirmed  Net sales were $7,354 million in 2024
    unconfirmed  Net sales were $3,642 million in the three months ended March 31, 2024
    unconfirmed  Halden's income was $459 million in the three months ended June 30, 2024
    """),
)
def test_a_quarter_is_not_a_half_nor_a_segment_the_whole(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", QUARTERS).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    unchecked    Revenues were up 7% in 2024
    unchecked    Gross margin widened by 2.8 percentage points
    unchecked    Revenues were $48.2 billion, 7% more than a year earlier
    contradicted Revenues were $48.2 billion, 7% less than a year earlier
    unchecked    The workforce was 79,500 in 2023
    unchecked    Sales of valves rose $95 million
    contradicted Inventories were down 7%
    contradicted Inventories rose 4%
    contradicted The workforce was 79,500 in 2024
    unconfirmed  The workforce was 79,500 men and women in 2024
    contradicted Sales of valves rose $310 million
    unconfirmed  Revenues for fiscal 2023 increased to $48.2 billion
    unconfirmed  The company owns 14 ships
    unconfirmed  It says "three plants were closed"
    """),
)
def test_a_figure_in_prose_belongs_to_its_own_clause(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", REVIEW).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    supported    According to the manual, the relief valve opens at 7,5 bar
    supported    Grease the bearings after two thousand hours of running
    supported    The alarm sounds if flow < 40
    contradicted The relief valve opens at 8 bar
    contradicted The relief valve opens at -7.5 bar
    contradicted The relief valve opens at 7.5 psi
    contradicted Grease the bearings after 2,040 hours of running
    contradicted Test it every month, and do skip the seal
    contradicted The warranty lasts 3 years
    unchecked    The warranty lasts two years
    unchecked    The service contract runs for three years
    unconfirmed  The service contract runs for four years
    unchecked    Open the casing while the pump is running
    unchecked    The alarm sounds if flow > 40
    """),
)
def test_only_a_true_copy_is_supported_by_its_words(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", MANUAL).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    cases("""
    supported    The pressure of the QX-310 is 12 bar
    supported    The price of the QX-204 is €1,200.50
    contradicted The pressure of the QX-204 is 12 bar
    contradicted The price of the QX-310 is €1,200.50
    unconfirmed  The pressure of the QX-500 is 12 bar
    """),
)
def test_a_sheet_has_its_units_in_its_header(runtime, verdict, sentence):
    assert check(runtime, f"{sentence} [1].", PRICES).verdict == verdict


def test_a_copy_is_judged_in_any_language(runtime):
    source = "Die Pumpe kostet 1.234,50 Euro. Клапан открывается при 7,5 бар."
    verdicts = [
        check(runtime, f"{sentence} [1].", source).verdict
        for sentence in (
            "Die Pumpe kostet 1 234,50 Euro",
            "Die Pumpe kostet 1.234,60 Euro",
            "Клапан открывается при 7,5 бар",
            "Клапан закрывается при 7,5 бар",
        )
    ]
    assert verdicts == ["supported", "contradicted", "supported", "unchecked"]


def test_the_evidence_is_the_row_and_its_header(runtime):
    claim = check(runtime, "Revenues were $45,090 million in 2024 [1].", ACCOUNTS)
    assert [each.quote for each in claim.evidence] == [
        "Revenues $48,216 $45,090 $46,870",
        "Years ended December 31, 2024 2023 2022",
    ]
    assert "$48,216" in claim.reason


def test_a_column_that_cannot_be_told_is_not_guessed(runtime):
    votes = "Name Votes For Votes Against\nAnn Berg 59,657 294\nOla Dahl 54,760 5,184"
    assert check(runtime, "Ann Berg had 59,657 votes against [1].", votes).verdict == "unconfirmed"


def test_a_table_keeps_its_header_in_the_next_passage(runtime, add_documents):
    rows = [
        f"Grade {letter * 9} steel {100 + n},500 {90 + n},250"
        for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz" * 2)
    ]
    add_documents(
        {"mill.txt": "\n".join(["($ in thousands) 2024 2023", *rows, "Scrap 7,125 6,400"])}
    )
    [found] = runtime.search.passages("scrap", limit=1)
    assert "2024" not in found.text
    assert check(runtime, "Scrap was $6.4 million in 2023 [1].", found).verdict == "supported"
    assert check(runtime, "Scrap was $6.4 million in 2024 [1].", found).verdict == "contradicted"


def test_each_cell_of_an_answers_table_is_checked(runtime):
    answer = (
        "In USD millions:\n\n| Item | 2024 | 2023 |\n|---|---|---|\n"
        "| Revenues | 48,216 | 45,090 [1] |\n| Cost of sales | 30,112 | 29,950 [1] |"
    )
    claims = runtime.verifier.check(answer, {1: passage(ACCOUNTS)})
    assert [claim.verdict for claim in claims] == ["supported", "contradicted"]


@pytest.mark.parametrize(("year", "verdict"), [(2023, "supported"), (2024, "contradicted")])
def test_a_column_of_years_dates_the_rest_of_its_row(runtime, year, verdict):
    table = f"| Company | Year | Revenue |\n|-|-|-|\n| Halden | {year} | $45.1 billion [1] |"
    assert check(runtime, table, ACCOUNTS).verdict == verdict


def test_a_bare_figure_must_be_the_one_that_was_asked_for(runtime):
    questions = ("What were revenues in 2024?", "What was the cost of sales in 2024?", "")
    verdicts = [
        check(runtime, "$48.2 billion [1].", ACCOUNTS, question=q).verdict for q in questions
    ]
    assert verdicts == ["supported", "contradicted", "unconfirmed"]


def test_a_range_shares_its_scale_and_a_footnote_is_no_figure(runtime):
    source = "We expect orders of $850-950 million.\n\n(1) Orders include options."
    assert (
        check(runtime, "Expected orders start at $850 million [1].", source).verdict == "unchecked"
    )
    assert check(runtime, "Orders include 9 options [1].", source).verdict == "unconfirmed"


@pytest.mark.parametrize("marker", ["", " [1]", " [9]"])
def test_a_true_claim_gets_the_right_passage(runtime, marker):
    claim = check(runtime, f"Revenues were $48.2 billion in 2024{marker}.", MANUAL, ACCOUNTS)
    assert (claim.verdict, claim.numbers, claim.is_matched) == ("supported", [2], True)


def test_another_documents_figure_does_not_pass(runtime):
    pump = passage("The relief valve opens at 7.5 bar.", "Pump manual.txt")
    boiler = passage("The relief valve opens at 12 bar.", "Boiler manual.txt")
    claim = check(runtime, "The pump relief valve opens at 12 bar [1].", pump, boiler)
    assert (claim.verdict, claim.numbers) == ("contradicted", [1])
    claim = check(runtime, "The relief valve opens at 12 bar [1].", pump, boiler)
    assert (claim.verdict, claim.numbers) == ("unconfirmed", [1, 2])


@pytest.mark.parametrize("markers", ["[1]", "[2]", "[1][2]", ""])
def test_one_documents_name_does_not_go_with_anothers_figure(runtime, markers):
    other = passage("We made rope in 2024.", "Norwick_2024.pdf")
    answer = f"Norwick's revenues were $48,216 million in 2024 {markers}."
    assert check(runtime, answer, ACCOUNTS, other).verdict == "unconfirmed"


def test_a_claim_with_no_subject_is_about_the_questions(runtime):
    sources = ACCOUNTS, passage("We make rope.", "NORWICKMARINE_2024.pdf")
    answer = "Revenues were $48.2 billion [1]."
    verdicts = [
        check(runtime, answer, *sources, question=f"What were {name}'s revenues?").verdict
        for name in ("Halden", "Norwick Marine")
    ]
    assert verdicts == ["supported", "unconfirmed"]
    asked = check(runtime, answer, ACCOUNTS, question="What were revenues in 2023?")
    assert asked.verdict == "contradicted"


@pytest.mark.parametrize(
    ("verdict", "sql", "value", "sentence"),
    [
        ("supported", "sum(amount) FROM data", "1234.5", "The total amount is 1,234.50"),
        ("unconfirmed", "sum(amount) FROM data", "1234.5", "The total amount is 1,243.50"),
        ("unchecked", "sum(amount) AS profit FROM data", "1234.5", "The profit is 1,234.50"),
        ("unconfirmed", "99 FROM data", "99", "The total is 99"),
        ("unconfirmed", "count(*) FROM data WHERE site = 'Leeds'", "17", "There are 17 rows"),
        ("supported", "count(*) FROM data WHERE site = 'Leeds'", "17", "Leeds has 17 rows"),
    ],
)
def test_a_querys_result_is_evidence_and_its_sql_is_not(runtime, verdict, sql, value, sentence):
    queried = result(f"Result of SELECT {sql}\nresult\n{value}", "/library/orders.csv")
    assert check(runtime, f"{sentence} [1].", queried).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "sql"),
    [("supported", "2000 * 7.5"), ("unconfirmed", "200 * 75"), ("unconfirmed", "15000")],
)
def test_a_calculations_operands_need_a_source(runtime, verdict, sql):
    calculated = result(f"Result of SELECT {sql}\n{sql}\n15000")
    assert check(runtime, "The product is 15,000 [2].", MANUAL, calculated).verdict == verdict


def test_a_sum_of_doubted_cells_is_not_supported(runtime):
    text = "In doubt: 2 unconfirmed.\nResult of SELECT sum(fee) FROM data\nsum\n950"
    claim = check(runtime, "The total fee is 950 [1].", result(text))
    assert claim.verdict == "unconfirmed" and "2 unconfirmed" in claim.reason


@pytest.mark.parametrize("sentence", ["word " * 500, ", ".join(f"{n} m" for n in range(31))])
def test_a_sentence_past_the_limits_is_not_checked(runtime, sentence):
    claim = check(runtime, f"{sentence} [1].", ACCOUNTS)
    assert claim.verdict == "unchecked" and "more than" in claim.reason


def test_a_clause_is_named_by_its_heading(runtime):
    source = replace(passage("The valve opens at 7.5 bar."), heading="4.2 Relief valve", page=14)
    verdicts = [
        check(runtime, f"Under {place}, the valve opens at 7.5 bar [1].", source).verdict
        for place in ("clause 4.2", "page 14", "clause 4.3")
    ]
    assert verdicts == ["unchecked", "unchecked", "unconfirmed"]


def test_a_list_of_references_is_no_claim(runtime):
    source = replace(passage(MANUAL), title="Manual 9.1", page=4)
    answer = "The warranty lasts 24 months [1].\n\nReferences:\n[1] Manual 9.1 · p. 4"
    assert check(runtime, answer, source).verdict == "supported"


def test_a_parts_number_is_not_taken_for_its_price(runtime):
    claim = check(runtime, "The price of Part 199 is 699 [1].", "Name\tPrice\nPart 99\t1099")
    assert claim.verdict == "unconfirmed"


PIECES = [
    *'[]12-.,()%$|\t\n"“ ',
    "[1]",
    "2024 ",
    "0",
    "rose ",
    "million ",
    "Revenues ",
    "than ",
    "from ",
    " of ",
    "1e9",
    "٣",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(TEXTS, TEXTS | st.sampled_from([ACCOUNTS, QUARTERS, REVIEW, PRICES]))
def test_any_text_can_be_checked_and_its_evidence_is_in_the_source(runtime, answer, source):
    for claim in runtime.verifier.check(answer, {1: passage(source)}):
        assert all(each.quote in source for each in claim.evidence)
        assert claim.evidence or claim.verdict in ("unconfirmed", "unchecked")


MEMBERS = """2024 2023
(In thousands) Insured Other Total Insured Other Total
Members 3,136 13,896 17,032 3,258 13,530 16,788"""
CHANGES = """Change 2024 vs. 2023 2023 vs. 2022
(In millions) 2024 2023 2022 $ % $ %
Freight $ 7,046 $ 6,054 $ 5,607 $ 992 16.4 % $ 447 8.0 %
Storage 1,102 760 822 342 31.0 % (62) (7.5)%"""
DATES = """Three Months Ended
Dec. 31,
2024
Sep. 30,
2024
Dec. 31,
2023
Orders 320 317 286"""


@pytest.mark.parametrize(
    ("verdict", "table", "sentence"),
    [
        ("supported", MEMBERS, "There were 17.0 million members in 2024"),
        ("supported", MEMBERS, "There were 3,258,000 insured members in 2023"),
        ("supported", MEMBERS, "Members rose by 244,000 in 2024"),
        ("unconfirmed", MEMBERS, "There were 3,258,000 members in 2023"),
        ("unconfirmed", MEMBERS, "There were 13,896,000 insured members in 2024"),
        ("supported", CHANGES, "Freight rose 8.0% in 2023"),
        ("supported", CHANGES, "Storage fell by $62 million in 2023"),
        ("contradicted", CHANGES, "Freight rose 8.0% in 2024"),
        ("contradicted", CHANGES, "Storage rose 31.0% in 2024"),
        ("supported", DATES, "Orders were 317 in the three months ended September 30, 2024"),
        ("contradicted", DATES, "Orders were 317 in the three months ended December 31, 2024"),
        ("unconfirmed", DATES, "Orders were 317 in the fourth quarter of 2024"),
    ],
)
def test_a_header_that_can_be_read_one_way_gives_the_columns(runtime, verdict, table, sentence):
    assert check(runtime, f"{sentence} [1].", table).verdict == verdict
