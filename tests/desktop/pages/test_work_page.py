import pypdfium2
import pytest
from PySide6.QtWidgets import QApplication

from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_core.work.workspace.table import Cell, Column
from strongroom_desktop.shared.navigation import WorkTarget
from support.contracts import contract, contracts, propose_table, read_contract
from support.model_server import error, stall
from support.tables import values_of


def propose_note(runtime):
    action = SaveNote(name="Valve", text="<b>Opens</b> at 7 bar.", citations={})
    return runtime.proposals.propose(action, "", "window")


async def choose_cell(gui, row, column):
    grid = await gui.find("Table")
    await gui.until(lambda: grid.model().rowCount() > row)
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(row, column))
    return grid


@pytest.fixture
def filled(runtime, server, cli, add_documents):
    server.respond = read_contract
    add_documents(contracts(3))
    cli("proposals", "approve", propose_table(runtime).id)


async def test_a_proposal_is_previewed_approved_and_undone(gui, runtime):
    await gui.go(WorkTarget("proposal", propose_note(runtime).id))
    await gui.see("<b>Opens</b> at 7 bar.")
    await gui.click("Approve")
    await gui.find("Open note")
    assert runtime.workspace.notes.find("Valve")
    await gui.click("Undo")
    await gui.see("Undone")
    assert not runtime.workspace.notes.list()
    assert not gui.unnamed()


async def test_a_refusal_is_shown_on_the_card(gui, runtime):
    await gui.go(WorkTarget("proposal", propose_note(runtime).id))
    runtime.config.set("agent.actions", False)
    await gui.click("Approve")
    await gui.see("agent.actions")
    await gui.click("Reject")
    await gui.see("Rejected")


async def test_a_note_is_saved_as_it_is_typed_renamed_and_deleted(gui, runtime):
    await gui.go("work")
    await gui.click("New note")
    await gui.type("Title of the note", "Plan")
    await gui.type("Text of the note", "Check the **valve**")
    await gui.restart()
    await gui.see("Check the valve")
    await gui.click("Edit")
    await gui.type("Title of the note", "Final plan")
    await gui.click("Done")
    await gui.click("Note actions")
    await gui.choose("Delete note…")
    assert runtime.workspace.notes.get("Final plan").text == "Check the **valve**"
    await gui.click("Delete")
    await gui.see("No notes yet")


async def test_saving_never_overwrites_a_change_made_meanwhile(gui, runtime):
    runtime.workspace.notes.save("Plan", "First")
    await gui.go(WorkTarget("note", "plan"))
    await gui.click("Edit")
    await gui.type("Text of the note", "Mine")
    runtime.workspace.notes.save("Plan", "Theirs")
    await gui.see("changed while you were editing")
    assert runtime.workspace.notes.get("Plan").text == "Theirs"
    assert (await gui.find("Text of the note")).toPlainText() == "Mine"
    await gui.restart()
    await gui.type("Title of the note", "My plan")
    await gui.click("Done")
    await gui.until(lambda: runtime.workspace.notes.find("My plan"))
    assert [runtime.workspace.notes.get(n).text for n in ("Plan", "My plan")] == ["Theirs", "Mine"]


async def test_a_pdf_has_the_sources_and_the_banner_on_every_page(
    gui, runtime, add_documents, tmp_path
):
    add_documents({"pump.txt": "The pump is blue."})
    runtime.config.set("banner.text", "OFFICIAL")
    text = "\n\n".join(
        f"Finding {number} is that {'the pump is blue and ' * 5}so on [1]" for number in range(70)
    )
    runtime.workspace.notes.save("Pump", text, {1: runtime.search.passages("pump", limit=1)[0]})
    await gui.go(WorkTarget("note", "Pump"))
    await gui.click("Export")
    await gui.pick(tmp_path / "pump.pdf")
    await gui.see("Exported to")
    pdf = pypdfium2.PdfDocument((tmp_path / "pump.pdf").read_bytes())
    pages = [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]
    assert len(pages) > 1
    assert all(page.count("OFFICIAL") == 2 for page in pages)
    assert all(f"Finding {number} " in " ".join(pages) for number in range(70))
    assert "The pump is blue." in pages[-1]


async def test_a_citation_says_when_its_document_has_changed(gui, runtime, add_documents):
    add_documents({"pump.txt": "The pump is blue."})
    runtime.workspace.notes.save("N", "Blue [1]", {1: runtime.search.passages("pump", limit=1)[0]})
    await gui.go(WorkTarget("note", "N"))
    await gui.find("Sources")
    assert "has changed" not in gui.text()
    add_documents({"pump.txt": "The pump is red now."})
    await gui.see("The document has changed since")


async def test_a_cell_opens_its_evidence_and_says_when_that_has_changed(gui, filled, add_documents):
    await gui.go(WorkTarget("table", "Contracts"))
    await choose_cell(gui, 1, 3)
    await gui.see("“Either side may leave with 31 days of notice.”")
    await gui.press("Return")
    await gui.see("It ends on 2 March 2031.")
    assert "has changed" not in gui.text()
    add_documents({"contract-01.txt": contract(21)})
    await gui.see("The document has changed since")


async def test_an_edit_in_progress_survives_new_rows_and_is_stored(gui, runtime, filled):
    tables = runtime.workspace.tables
    await gui.go(WorkTarget("table", "Contracts"))
    await choose_cell(gui, 0, 1)
    await gui.press("F2")
    await gui.type("Value of the cell", "Acme")
    tables.put_rows("Contracts", "/a.txt", [{"party": Cell("First")}])
    await gui.see("4 rows")
    await gui.press("Return")
    await gui.see("Edited by hand.")
    parties = [row[1] for row in values_of(tables, "Contracts")[1:]]
    assert sorted(parties) == ["Acme", "First", "Supplier 1 Ltd", "Supplier 2 Ltd"]


async def test_rows_sort_by_amount_and_copy_as_text(gui, runtime):
    runtime.workspace.tables.create("T", [Column("notice")])
    cells = [Cell("30 days"), Cell(state="not-found"), Cell("9 days"), Cell("=1+1")]
    for number, cell in enumerate(cells):
        runtime.workspace.tables.put_rows("T", f"d{number}", [{"notice": cell}])
    await gui.go(WorkTarget("table", "T"))
    grid = await choose_cell(gui, 0, 1)
    header = grid.horizontalHeader()
    header.setSortIndicator(1, header.sortIndicatorOrder())
    grid.selectColumn(1)
    await gui.press("Ctrl+C")
    assert QApplication.clipboard().text().splitlines() == [
        "9 days",
        "30 days",
        "'=1+1",
        "not found",
    ]


async def test_a_table_is_made_and_changed_by_hand(gui, runtime):
    async def change(line):
        await gui.click("Change the table")
        await gui.choose(line)

    await gui.go("work")
    await gui.click("New table")
    await gui.type("Name", "Stock")
    await gui.type("Columns", "part")
    await gui.click("Continue")
    await gui.until(lambda: "endpoint" in gui.text(gui.dialog()))
    (await gui.find("Have the model fill it from documents")).click()
    await gui.click("Continue")
    await change("Add a row")
    await change("Add a column…")
    await gui.type("Name of the column", "count")
    await gui.click("Add")
    await gui.until(lambda: len(runtime.workspace.tables.outline("Stock").columns) == 2)
    assert values_of(runtime.workspace.tables, "Stock") == [
        ["Document", "part", "count"],
        ["", "", ""],
    ]
    await change("Delete table…")
    await gui.click("Delete")
    await gui.see("No tables yet")


async def test_a_job_is_stopped_paused_by_an_outage_and_resumed(
    gui, runtime, server, add_documents
):
    add_documents(contracts(3))
    runtime.config.set("work.parallel_documents", 1)
    server.script(read_contract, stall())
    await gui.go("work")
    await gui.click("New table")
    await gui.type("Name", "Contracts")
    await gui.type("Columns", "party")
    await gui.click("Continue")
    await gui.click("Approve")
    await gui.until(lambda: len(server.requests) == 2)
    await gui.see("1 of 3 documents")
    await gui.click("Stop")
    server.respond = lambda body: error(503, "Down for repairs")
    await gui.click("Resume")
    await gui.see("Down for repairs")
    server.respond = read_contract
    await gui.click("Resume")
    await gui.see("3 rows: 3 values with evidence")


async def test_documents_are_tagged_and_untagged_by_hand(gui, runtime, add_documents):
    folder = add_documents({"a.txt": "Heron one", "b.txt": "Heron two", "c.txt": "Soup"})
    await gui.go(WorkTarget("tag"))
    await gui.click("Tag documents…")
    await gui.type("Find documents", "heron")
    await gui.type("Tag", '"birds"')
    await gui.see("cannot hold a quotation mark")
    await gui.type("Tag", "birds")
    await gui.see("2 documents will be tagged")
    await gui.click("Tag documents")
    await gui.click_row("Tagged documents", "a.txt")
    await gui.click("Remove tag")
    await gui.until(lambda: runtime.workspace.tags.paths("birds") == {str(folder / "b.txt")})


async def test_edit_value_goes_on_with_an_edit_that_has_begun(gui, filled):
    await gui.go(WorkTarget("table", "Contracts"))
    await choose_cell(gui, 0, 1)
    await gui.click("Edit value")
    await gui.type("Value of the cell", "Half typed")
    await gui.click("Edit value")
    assert (await gui.find("Value of the cell")).text() == "Half typed"
