"""The set in `benchmarks/jobs` expects only what its library holds."""

import csv
from collections import Counter
from decimal import Decimal
from pathlib import Path

from strongroom_core.surfaces.evaluation.matching import is_named, states
from strongroom_core.surfaces.evaluation.questions import read_cases
from strongroom_core.surfaces.evaluation.scoring import check_names

FOLDER = Path(__file__).parents[2] / "benchmarks" / "jobs"


def test_every_expected_fact_and_cell_is_in_its_documents(runtime):
    for source in ("operations", "commercial"):
        runtime.library.add(FOLDER / source, source)
    runtime.library.refresh()
    cases, unused = read_cases(FOLDER / "jobs.csv")
    assert (unused, check_names(runtime, cases)) == ([], [])
    assert list(Counter(case.kind for case in cases).values()) == [3] * 8
    paths = [row.path for row in runtime.search.documents("")]

    def text(*names):
        named = (path for path in paths if any(is_named(path, name) for name in names))
        return "\n".join(runtime.library.document(path).text for path in named)

    for case in cases:
        for fact in case.facts:
            # A total must be worked out, so it stands nowhere.
            assert states(text(*case.documents), fact) is (case.kind != "total"), fact
        for cell in case.cells:
            assert states(text(cell.document), cell.value), cell


def test_the_expected_totals_are_the_sums_of_the_rows():
    def rows(name, separator):
        return list(
            csv.reader((FOLDER / name).read_text("utf-8").splitlines(), delimiter=separator)
        )

    orders = rows("operations/work-orders-2026.csv", ",")
    deliveries = rows("commercial/chemical-deliveries-2025.csv", ";")
    ferric = (row[4] for row in deliveries if row[2] == "Ferric sulphate")
    cases, _ = read_cases(FOLDER / "jobs.csv")
    assert [Decimal(case.facts[0]) for case in cases if case.kind == "total"] == [
        sum(Decimal(row[6]) for row in orders if row[3] == "Breakdown"),
        sum(Decimal(amount.replace(".", "").replace(",", ".")) for amount in ferric),
        sum(Decimal(row[5]) for row in orders if row[2] == "Filters"),
    ]
