"""The tick that says a cell has been reviewed, and the cells that still need a look."""

import csv
from dataclasses import replace

import pytest

from strongroom_core.work.workspace.table import Column
from support.contracts import TERM, fill_lease_table


@pytest.fixture
def row(runtime, server, cli, add_documents):
    """A row whose start date is supported, and whose end date is contradicted and reviewed."""
    fill_lease_table(runtime, server, cli, add_documents)
    [row] = runtime.workspace.tables.get("T").rows
    assert f"Row {row.id}, a.txt, end date" in cli("tables", "show", "T", "--needs-look").out
    cli("tables", "review", "T", row.id, "End Date")
    return row


def state(cli):
    cell = cli("tables", "show", "T", "--json").json["rows"][0]["cells"]["end date"]
    return cell["reviewed"], cell["needs_look"]


def exported(cli, file, *options):
    cli("tables", "export", "T", file, *options)
    lines = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    return [(line["Needs a look"], line["Reviewed"], line["end date (verdict)"]) for line in lines]


def test_a_tick_takes_a_cell_off_the_list_and_leaves_its_verdict(cli, row, tmp_path):
    file = tmp_path / "t.csv"
    assert cli("tables", "show", "T", "--needs-look", "--json").json["rows"] == []
    assert exported(cli, file) == [("", "end date", "contradicted")]
    assert exported(cli, file, "--needs-look") == []
    cli("tables", "review", "T", row.id, "--clear")
    assert exported(cli, file, "--needs-look") == [("end date", "", "contradicted")]


def test_a_tick_lasts_as_long_as_its_value(runtime, cli, row):
    tables, cell = runtime.workspace.tables, row.cells["end date"]
    tables.put_rows("T", row.path, [{"end date": cell}], row.digest)
    assert state(cli) == (True, False)
    tables.put_rows("T", row.path, [{"end date": replace(cell, value="2024-05-02")}], row.digest)
    assert state(cli) == (False, True)


def test_an_edit_or_a_new_meaning_clears_it(runtime, cli, row):
    runtime.workspace.tables.ensure("T", [Column("end date", "date", "of the warranty")])
    assert state(cli) == (False, True)
    cli("tables", "review", "T", row.id)
    runtime.workspace.tables.edit_cell("T", row.id, "end date", "2027-04-30")
    assert state(cli) == (False, False)


def test_a_changed_document_needs_another_look(cli, row, add_documents):
    add_documents({"a.txt": f"{TERM} It was extended."})
    assert state(cli) == (False, True)
    cli("tables", "review", "T", row.id)
    assert state(cli) == (True, False)


def test_a_wrong_row_or_column_is_named(cli, row):
    assert "no row 99" in cli("tables", "review", "T", 99).err
    assert "no column “price”" in cli("tables", "review", "T", row.id, "price").err
