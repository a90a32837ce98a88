"""A value that is in its quotation is trusted only if it is the one that its field asks for."""

import asyncio
import csv
import json
from dataclasses import asdict

import openpyxl
import pytest

from strongroom_core.base.documents.passage import Passage
from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.workspace.table import verdict_warning
from strongroom_core.work.workspace.tables import cell_from_json
from support.contracts import TERM, fill_lease_table

PARTIES = 'It is made between Eastport Water ("the Client") and Halden Ltd ("the Supplier").'
COMPANIES = 'Acme Inc., a Delaware corporation (the "Landlord"), lets it to Bo Li, as Tenant.'
ACCOUNTS = """Results

Year ended 2021 2020
Revenues 44,538 37,403
Cost of revenues 24,576 21,162
Net income 5,727 2,539"""
GRID = "| Pump | Inlet pressure | Outlet pressure |\n|---|---|---|\n| P-1 | 3 | 8 |"


@pytest.fixture
def take(runtime, server, add_documents):
    def take(text, field, value, *others, quote=None):
        fields = [field_from_text(each) for each in (field, *others)]
        server.script(json.dumps({fields[0].name: {"value": value, "quote": quote or text}}))
        path = str(add_documents({"a.txt": text}) / "a.txt")
        return asyncio.run(runtime.extractor.extract(path, fields, "cli")).cells[fields[0].name]

    return take


@pytest.mark.parametrize(
    ("text", "field", "right", "wrong"),
    [
        (TERM, "end date", "2027-04-30", "2024-05-01"),
        (TERM, "commencement date", "1 May 2024", "30 April 2027"),
        (TERM, "date: when it expires", "2027-04-30", "2024-05-01"),
        ("It runs from 1 May 2024 to 3 June 2025.", "expiry_date", "2025-06-03", "2024-05-01"),
        ("Start: 2024-05-01\nEnd: 2025-06-03", "Start Date", "2024-05-01", "2025-06-03"),
        (PARTIES, "vendor", "Halden Ltd", "Eastport Water"),
        (PARTIES, "customer name", "Eastport Water", "Halden Ltd"),
        (COMPANIES, "lessor", "Acme Inc.", "Bo Li"),
        (COMPANIES, "tenant", "Bo Li", "Acme Inc."),
        (ACCOUNTS, "revenue 2021 (number)", "44538", "37403"),
        (ACCOUNTS, "revenue (number): for 2020", "37,403", "21,162"),
        (GRID, "outlet pressure (number)", "8", "3"),
        ("Insured: yes", "insured (yes/no)", "yes", "no"),
    ],
)
def test_code_tells_a_value_from_its_neighbour(take, text, field, right, wrong):
    assert take(text, field, right).verdict == "supported"
    doubted = take(text, field, wrong)
    assert (doubted.verdict, doubted.state) == ("contradicted", "found")
    assert doubted.value and doubted.reason


@pytest.mark.parametrize("field", ["total (number)", "Total (EUR) (number)"])
@pytest.mark.parametrize(
    "text",
    [
        "The total is EUR 3,131.50.",
        "The total is EUR\xa03.131,50.",
        "The total is 3,131.50.",
        "Thank you.\n\nTotal: EUR 3,131.50, due in May.",
    ],
)
def test_a_plainly_stated_amount_is_supported_and_shown_with_its_decimals(take, text, field):
    cell = take(text, field, "3131.5")
    assert (cell.verdict, cell.value, cell.displayed) == ("supported", "3131.5", "3131.50")


def test_a_quotation_that_leaves_out_the_label_hides_nothing(take):
    assert take(TERM, "end date", "2024-05-01", quote="1 May 2024").verdict == "contradicted"


@pytest.mark.parametrize(
    ("text", "field", "value", "others"),
    [
        ("Owner: Ann Lee\nReviewer: Cy Roe", "owner", "Cy Roe", ["reviewer"]),
        ("The warranty ends on 1 May 2025.", "end date", "2025-05-01", ["warranty end date"]),
        ("The lease ends on 1 May 2025.", "warranty end date", "2025-05-01", []),
        ("The lease does not end on 1 May 2025.", "end date", "2025-05-01", []),
        ("It was terminated, effective 1 May 2025.", "start date", "2025-05-01", []),
        ("Cost of revenue: 500", "revenue (number)", "500", []),
        (ACCOUNTS, "revenue (number)", "37403", []),
        ("Revenue was 700 and costs were 500.", "revenue (number)", "500", []),
        ("Acme Ltd shall pay the supplier, Bolt Ltd.", "supplier", "Acme Ltd", []),
        ("The subtotal is EUR 500. The total is EUR 600.", "total (number)", "500", []),
        ("The total is EUR 600, of which EUR 100 is tax.", "total (number)", "100", []),
        ("The total is not EUR 500.", "total (number)", "500", []),
        ("The total is EUR 500 less than was quoted.", "total (number)", "500", []),
        ("The total is $500 above the limit.", "total (number)", "500", []),
        ("It does not renew.", "renews (yes/no)", "yes", []),
    ],
)
@pytest.mark.parametrize("has_model", [False, True])
def test_nothing_is_supported_that_only_resembles_the_field(
    request, take, has_model, text, field, value, others
):
    if has_model:
        request.getfixturevalue("checker")
    cell = take(text, field, value, *others)
    assert cell.value and cell.verdict != "supported"


def test_without_the_model_a_value_with_no_label_is_not_checked(take):
    cell = take("Sales for the year ended 1 May 2025 rose.", "end date", "2025-05-01")
    assert cell.verdict == "unchecked"


def test_the_model_reads_what_has_no_label(take, checker):
    text = "Either side may leave after giving 30 days of notice. Invoices are due within 14 days."
    assert take(text, "notice period", "30 days").verdict == "supported"
    assert take(text, "notice period", "14 days").verdict != "supported"


def test_a_summary_field_is_checked_sentence_by_sentence(take):
    cell = take(f"{TERM} {PARTIES}", "gist (summary)", f"{TERM} It was signed by Zed Corp.")
    assert [claim.verdict for claim in cell.claims] == ["supported", "unconfirmed"]
    assert cell.verdict == "unconfirmed"


def test_a_cell_from_before_verdicts_is_not_checked():
    evidence = asdict(Passage("/a", "", "", 1, "x", 0, 1, "d"))
    assert cell_from_json({"value": "x", "evidence": evidence}, "/a").verdict == "unchecked"
    assert cell_from_json({"state": "edited", "evidence": evidence}, "/a").verdict is None


@pytest.fixture
def leases(runtime, server, cli, add_documents):
    fill_lease_table(runtime, server, cli, add_documents)

    def verdicts():
        [row] = cli("tables", "show", "T", "--json").json["rows"]
        return [cell["verdict"] for cell in row["cells"].values()]

    return verdicts


def test_verdicts_are_shown_and_exported(runtime, cli, leases, tmp_path):
    assert leases() == ["supported", "contradicted"]
    assert "2024-05-01 (contradicted)" in cli("tables", "show", "T").out
    assert "end date of a.txt" in verdict_warning(runtime.workspace.checked_table("T").rows)
    for suffix in ("csv", "xlsx"):
        cli("tables", "export", "T", tmp_path / f"t.{suffix}")
    [row] = csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert (row["end date"], row["end date (verdict)"]) == ("2024-05-01", "contradicted")
    assert "begins on" in row["end date (reason)"]
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book["Table"]["E2"].value == "supported: start date; contradicted: end date"
    assert book["Table"]["C2"].comment.text.startswith("Contradicted.")
    assert [row[7] for row in book["Evidence"].values] == ["Verdict", "supported", "contradicted"]


def test_an_edited_cell_is_the_users_and_a_changed_document_supports_nothing(
    runtime, leases, add_documents
):
    tables = runtime.workspace.tables
    tables.edit_cell("T", tables.get("T").rows[0].id, "end date", "2027-04-30")
    assert leases() == ["supported", None]
    assert not verdict_warning(tables.get("T").rows)
    add_documents({"a.txt": TERM.replace("2024", "2025")})
    assert leases() == ["unchecked", None]
