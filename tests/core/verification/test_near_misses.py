"""Sentences that are close to their source, where a verdict of code's must not go too far."""

import pytest

from support.claims import ACCOUNTS, check, result

SALES = "/library/sales.csv"


@pytest.mark.parametrize(
    ("verdict", "answer", "sources", "question"),
    [
        (
            "contradicted",
            (
                "| Item | 2024 | Change |\n"
                "|---|---|---|\n"
                "| Research and development | $2,480 million | +5.0% [1] |"
            ),
            [ACCOUNTS],
            "",
        ),
        (
            "contradicted",
            "Operating income increased in 2024 [1].",
            [("(in millions)\n2024 2023\nRevenue 900 800\nOperating income (loss) (400) (300)")],
            "",
        ),
        (
            "contradicted",
            "Revenue for North was 500 in 2024 [1].",
            [("Region\tYear\tRevenue\nNorth\t2023\t500\nNorth\t2024\t300\nSouth\t2024\t200")],
            "",
        ),
        (
            "unconfirmed",
            "Total revenue in 2024 was 500 [1].",
            [
                result(
                    (
                        "Result of SELECT year, sum(revenue) FROM data GROUP BY year\n"
                        "year | sum(revenue)\n"
                        "2023 | 500\n"
                        "2024 | 700"
                    ),
                    SALES,
                )
            ],
            "",
        ),
        (
            "unconfirmed",
            "The total revenue of North is 300 [1].",
            [
                result(
                    (
                        "Result of SELECT region, sum(revenue), sum(cost) FROM data "
                        "GROUP BY region\n"
                        "region | sum(revenue) | sum(cost)\n"
                        "North | 500 | 300\n"
                        "South | 400 | 350"
                    ),
                    SALES,
                )
            ],
            "",
        ),
        (
            "unconfirmed",
            (
                "Revenues were $48,216 million in 2024, compared to $46,870 million "
                "in the prior year [1]."
            ),
            [ACCOUNTS],
            "",
        ),
        (
            "contradicted",
            "Net sales increased 6.1% in 2024 [1].",
            [
                (
                    "Segment results\n"
                    "(in millions) 2024 2023\n"
                    "Americas\n"
                    "Net sales 5,200 4,900\n"
                    "Operating income 800 850\n"
                    "Europe\n"
                    "Net sales 3,100 3,300\n"
                    "Operating income 400 350"
                )
            ],
            "How did Europe do?",
        ),
        (
            "unconfirmed",
            "Revenue was 500 in 2024 [1].",
            ["Item\t2024 Budget\t2024 Actual\nRevenue\t500\t430\nCosts\t300\t310"],
            "",
        ),
        (
            "unconfirmed",
            "Total revenue for North was 500 [1].",
            [
                (
                    "Region\tProduct\tRevenue\n"
                    "North\tPumps\t500\n"
                    "North\tValves\t300\n"
                    "South\tPumps\t200"
                )
            ],
            "",
        ),
        (
            "contradicted",
            "The warranty lasts 24 months [1].",
            [
                (
                    "Standard model\n"
                    "The warranty lasts 12 months.\n"
                    "\n"
                    "Pro model\n"
                    "The warranty lasts 24 months."
                )
            ],
            "How long is the warranty on the Standard model?",
        ),
        (
            "unconfirmed",
            "Total revenue is 500 [1].",
            [
                result(
                    (
                        "Result of SELECT sum(revenue) FROM data WHERE year = 2023\n"
                        "sum(revenue)\n"
                        "500"
                    ),
                    SALES,
                )
            ],
            "",
        ),
        (
            "unconfirmed",
            "Halden's revenue was $500 million in 2024 [1].",
            [
                (
                    "Summarized financial information of our joint venture Borealis:\n"
                    "(in millions) 2024 2023\n"
                    "Revenue $500 $400\n"
                    "Net income 50 40"
                )
            ],
            "",
        ),
        (
            "unconfirmed",
            "Total profit is 500 [1].",
            [result("Result of SELECT sum(profit) FROM data\nsum(profit)\n-500", SALES)],
            "",
        ),
        (
            "unconfirmed",
            "Cash was $500 million at December 31, 2024 [1].",
            [("(in millions)\nJune 30, 2024 December 31, 2023\nCash $500 $400\nDebt 300 200")],
            "",
        ),
        (
            "unconfirmed",
            "The total of revenues and cost of sales was $77,616 million in 2024 [1].",
            [result("Result of SELECT 48216 + 29400\nx\n77616", ""), ACCOUNTS],
            "",
        ),
        (
            "unchecked",
            "Open the casing while the pump is running [1].",
            [
                (
                    "Do not do any of the following.\n"
                    "- Open the casing while the pump is running.\n"
                    "- Remove the guard."
                )
            ],
            "",
        ),
    ],
)
def test_a_false_sentence_with_a_true_figure_is_not_supported(
    runtime, verdict, answer, sources, question
):
    assert check(runtime, answer, *sources, question=question).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "answer", "sources", "question"),
    [
        ("supported", "Revenue increased 5% [1].", ["Revenue increased 4.6%."], ""),
        (
            "unconfirmed",
            "Revenue was $48,216 million in 2024 [1].",
            ["Revenue was $48.2 billion in 2024."],
            "",
        ),
        (
            "unconfirmed",
            "The company had 84,000 employees [1].",
            ["The company had 83,912 employees."],
            "",
        ),
        (
            "unchecked",
            "Revenues were $48,216 million in 2024 despite lower volumes [1].",
            [ACCOUNTS],
            "",
        ),
        (
            "unconfirmed",
            "The annual rent is $120,000 [1].",
            ["The annual rent is payable in monthly instalments of $10,000."],
            "",
        ),
        (
            "unconfirmed",
            "The Agreement expires on December 31, 2026 [1].",
            [("The Agreement is effective January 1, 2024 and expires after three years.")],
            "",
        ),
        (
            "unchecked",
            ("Research and development growth was higher than revenue growth in 2024 [1]."),
            [("(in millions)\n2024 2023\nRevenue 1,010 1,000\nResearch and development 200 100")],
            "",
        ),
        (
            "unchecked",
            "Cost of sales was the largest expense in 2023, at $29,400 million [1].",
            [ACCOUNTS],
            "",
        ),
        (
            "supported",
            "Revenues were $45,090 million in the prior year [1].",
            [ACCOUNTS],
            "How did revenues change in 2024?",
        ),
        (
            "unconfirmed",
            "The notice period is 3 months [1].",
            ["The notice period is 90 days."],
            "",
        ),
        ("supported", "The effective tax rate increased by 13.2% in 2024 [1].", [ACCOUNTS], ""),
        (
            "unchecked",
            "Higher interest rates weighed on net income of $500 million [1].",
            ["Net income decreased to $500 million because of interest rates."],
            "",
        ),
        (
            "supported",
            "Revenue was higher than cost of sales [1].",
            ["(in millions)\n2023 2024\nRevenue 100 300\nCost of sales 150 200"],
            "Was revenue above cost of sales in 2024?",
        ),
        (
            "unconfirmed",
            "The pump can run at 5 bar [1].",
            ["The pump can run at up to 10 bar."],
            "",
        ),
    ],
)
def test_a_sentence_that_may_be_true_is_not_contradicted(
    runtime, verdict, answer, sources, question
):
    assert check(runtime, answer, *sources, question=question).verdict == verdict


def test_rows_are_not_compared_across_columns(runtime):
    table = "\tSales ($ millions)\tCustomers\nLeeds\t$ 900\t650\nYork\t800\t700"
    claim = check(runtime, "The firm has more customers in York than in Leeds [1].", table)
    assert claim.verdict != "contradicted"


def test_one_of_several_rows_of_a_name_does_not_contradict_their_sum(runtime):
    table = "(In millions)\tTotal\t2026\n6% Notes\t$ 600\t$ 50\n7% Notes\t450\t20\nLeases\t30\t5"
    assert check(runtime, "The notes totaled $1,050 million [1].", table).verdict != "contradicted"
    own = check(runtime, "The 7% Notes totaled $450 million [1].", table)
    assert own.evidence[0].quote.startswith("7% Notes") and own.verdict in (
        "supported",
        "unchecked",
    )
    assert check(runtime, "The leases totaled $90 million [1].", table).verdict == "contradicted"


def test_a_numbered_row_is_told_from_its_neighbours(runtime):
    rows = "".join(f"Part {n}\t{n + 500}\t{n + 900}\n" for n in range(170, 200))
    claim = check(runtime, "The price of Part 199 is 699 [1].", f"Item\tCost\tPrice\n{rows}")
    assert claim.verdict == "contradicted" and "1099 (Part 199, Price)" in claim.reason
