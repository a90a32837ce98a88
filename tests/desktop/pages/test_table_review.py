import pytest
from PySide6.QtCore import Qt

from strongroom_core.work.workspace.table import Cell, Column
from strongroom_desktop.shared.navigation import WorkTarget
from support import contracts


@pytest.fixture
def tables(runtime, add_documents):
    values = {"a.txt": "900", "b.txt": "€5", "c.txt": "$66.6 billion", "d.txt": ""}
    folder, tables = add_documents({name: name for name in values}), runtime.workspace.tables
    tables.create("T", [Column("revenue", "number", "in USD millions")])
    for name, value in values.items():
        cell, path = Cell(value) if value else Cell(state="not-found", read=4), str(folder / name)
        tables.put_rows("T", path, [{"revenue": cell}], runtime.library.digest(path))
    return tables


async def test_numbers_are_shown_and_sorted_in_their_columns_unit(gui, tables):
    await gui.go(WorkTarget("table", "T"))
    grid = await gui.find("Table")
    await gui.see("66,600")
    assert grid.model().headerData(1, Qt.Orientation.Horizontal) == "revenue (USD millions)"
    grid.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    shown = [row.partition(" | ")[2] for row in gui.rows(grid)]
    assert shown == ["66,600", "900", "€5 (other unit)", "not found in the 4% read"]


async def test_the_cells_that_need_a_look_are_ticked_off_from_the_keyboard(gui, tables):
    await gui.go(WorkTarget("table", "T"))
    await gui.see("2 cells need a look")
    (await gui.find("Only rows that need a look")).click()
    grid = await gui.find("Table")
    assert [row[0] for row in gui.rows(grid)] == ["b", "d"]
    await gui.press("Space")
    await gui.see("1 cell needs a look, 1 reviewed")
    (await gui.find("Reviewed")).click()
    await gui.see("2 reviewed")
    assert gui.rows(grid) == []
    assert [row.cells["revenue"].reviewed for row in tables.get("T").rows] == [0, 1, 0, 1]
    assert gui.unnamed() == []


async def test_the_dialog_proposes_a_row_for_each_event(gui, tables, server):
    await gui.go(WorkTarget("table", "T"))
    await gui.click("New table")
    await gui.type("Name", "Events")
    await gui.type("Columns", "date")
    await gui.type("A row for each", "event")
    await gui.click("Continue")
    await gui.see("Take 1 field for each event from 4 documents")


async def test_a_table_becomes_a_weekly_flow_that_pays_only_for_new_documents(
    gui, runtime, server, add_documents
):
    add_documents({"other.txt": "Soup is served at noon."}, "others")
    add_documents(contracts.contracts(2))
    server.respond = contracts.read_contract
    proposal = runtime.proposals.approve(
        contracts.propose_table(runtime, query="in:docs").id, "cli"
    )
    await runtime.proposals.follow_up(proposal.id)
    await gui.go(WorkTarget("table", "Contracts"))
    await gui.see("2 rows")
    await gui.click("Change the table")
    await gui.choose("Keep up to date…")
    await gui.click("Save flow")
    flow = await gui.until(lambda: runtime.flows.find("Contracts"))
    assert (flow.select.source, flow.schedule) == ("docs", "0 7 * * 1")
    add_documents(contracts.contracts(3))
    server.requests.clear()
    await gui.click("Run")
    await gui.until(lambda: len(runtime.workspace.tables.get("Contracts").rows) == 3)
    assert list(map(contracts.supplier, server.requests)) == [2]
