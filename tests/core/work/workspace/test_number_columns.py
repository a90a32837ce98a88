"""The values of a number column can be compared, and one in another unit is kept out of sums."""

import csv
import json

import openpyxl
import pytest

from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.workspace.table import Cell, Column
from support.contracts import propose_table
from support.model_server import call

# Each document, and what the model makes of it.
REPORTS = {
    "a.txt": ("(In millions)\nProducts $ 55,893\n", "Revenue 66,608", "$66,608"),
    "b.txt": ("", "Revenue was $66.6 billion.", "66.6 billion"),
    "c.txt": ("(In millions of euros)\n", "Revenue 5,000", "5,000"),
}


@pytest.fixture
def fill(runtime, server, cli, add_documents):
    def respond(body):
        _, quote, value = next(r for r in REPORTS.values() if r[1] in str(body))
        return json.dumps({"revenue": {"value": value, "quote": quote}})

    def fill(line):
        add_documents({name: above + quote for name, (above, quote, _) in REPORTS.items()})
        server.respond = respond
        cli("proposals", "approve", propose_table(runtime, [field_from_text(line)], name="T").id)

    return fill


COLUMNS = pytest.mark.parametrize(
    ("line", "unit", "numbers"),
    [
        ("revenue (number): in USD millions", "USD millions", [66608, 66600]),
        ("revenue (number, $ billions)", "USD billions", [66.608, 66.6]),
        ("revenue (number)", "USD", [66_608_000_000, 66_600_000_000]),
    ],
)
EUROS = "€5000000000 (other unit)"


@COLUMNS
def test_exports_hold_numbers_in_one_unit(fill, cli, tmp_path, line, unit, numbers):
    fill(line)
    for suffix in ("csv", "xlsx"):
        cli("tables", "export", "T", tmp_path / f"t.{suffix}")
    lines = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [each["revenue"] for each in lines] == [*map(str, numbers), EUROS]
    assert [each["revenue (unit)"] for each in lines] == [unit, unit, "EUR"]
    assert lines[2]["Needs a look"] == "revenue"
    _, *cells = openpyxl.load_workbook(tmp_path / "t.xlsx")["Table"]["B"]
    assert [cell.value for cell in cells] == [*numbers, EUROS]
    assert unit in cells[0].number_format
    assert f"revenue ({unit})" in cli("tables", "show", "T").out


@COLUMNS
def test_a_query_never_adds_in_another_unit(fill, server, cli, line, unit, numbers):
    fill(line)
    server.script(
        call("query_table", table="T", sql="SELECT sum(revenue) FROM data"),
        call("query_table", table="T", sql="SELECT sum(revenue_number) FROM data"),
        "Done.",
    )
    server.respond = lambda body: "Done."
    cli("ask", "--job", "answer", "What is the sum in T?")
    body = max(server.requests, key=lambda body: len(body["messages"]))
    refused, summed = (m["content"] for m in body["messages"] if m["role"] == "tool")
    assert "other unit" in refused and "Result of" not in refused
    assert f"revenue is in {unit}." in summed
    assert str(round(sum(numbers), 3)) in summed.replace(",", "")


@pytest.mark.parametrize(
    ("old", "new", "value"),
    [
        ("in USD millions", "in USD billions", "66.608"),
        ("in millions", "in billions", "66.608"),
        ("in USD millions", "in EUR millions", "$66608000000 (other unit)"),
        ("in USD millions", "the year's, in USD millions", "66608"),
    ],
)
def test_a_column_with_a_new_unit_keeps_what_its_values_amount_to(runtime, old, new, value):
    tables = runtime.workspace.tables
    tables.create("T", [Column("revenue", "number", old)])
    tables.put_rows("T", "a.txt", [{"revenue": Cell("66608")}])
    tables.ensure("T", [Column("revenue", "number", new)])
    assert runtime.workspace.checked_table("T").rows[0].cells["revenue"].value == value


def test_only_one_number_with_one_reading_is_calculated_with(runtime):
    tables = runtime.workspace.tables
    tables.create("T", [Column("notice", "number")])
    values = ["30 days", "sixty (60) days", "3 months", "30 to 60 days", "(500)", "0042"]
    for number, value in enumerate(values):
        note = "This could mean -500 or 500." if value == "(500)" else ""
        tables.put_rows("T", f"{number}.txt", [{"notice": Cell(value, note=note)}])
    table = runtime.workspace.checked_table("T")
    assert table.columns[0].title == "notice (days)"
    assert [row.cells["notice"].number for row in table.rows] == ["30", "60", "", "", "", ""]


def test_an_amount_is_shown_with_the_decimals_of_its_document(runtime, tmp_path):
    workspace = runtime.workspace
    workspace.tables.create("T", [Column("total", "number")])
    cells = [
        Cell("3131.5", quote="The total is EUR 3,131.50.", unit="eur"),
        Cell("-20", quote="Total: EUR -20.00", unit="eur"),
        Cell("1500000", quote="It cost EUR 1.50 million.", unit="eur"),
        Cell("7.5", quote="The total is $7.50.", unit="usd"),
    ]
    for number, cell in enumerate(cells):
        workspace.tables.put_rows("T", f"{number}.txt", [{"total": cell}])
    shown = [row.cells["total"].displayed for row in workspace.checked_table("T").rows]
    assert shown == ["3,131.50", "-20.00", "1,500,000", "$7.50 (other unit)"]
    workspace.export_table("T", tmp_path / "t.xlsx")
    first = openpyxl.load_workbook(tmp_path / "t.xlsx")["Table"]["B2"]
    assert (first.value, first.number_format) == (3131.5, '#,##0.00 "EUR"')
