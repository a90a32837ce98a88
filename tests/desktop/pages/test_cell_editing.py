import pytest

from strongroom_core.work.workspace.table import Cell, Column
from strongroom_desktop.shared.navigation import WorkTarget
from support.tables import values_of

EDITOR = "Value of the cell"


@pytest.fixture
def tables(runtime):
    tables = runtime.workspace.tables
    tables.create("T", [Column("staff", "number"), Column("due", "date"), Column("ok", "boolean")])
    tables.put_rows("T", "a.txt", [{"staff": Cell("12")}])
    return tables


async def edit(gui, column, text):
    grid = await gui.find("Table")
    await gui.until(grid.model().rowCount)
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(0, column))
    await gui.press("F2")
    await gui.type(EDITOR, text)
    await gui.press("Return")


async def test_what_is_typed_is_stored_as_the_columns_type(gui, tables):
    await gui.go(WorkTarget("table", "T"))
    for column, text in enumerate(["164,000", "4 March 2031", "Y"], 1):
        await edit(gui, column, text)
        await gui.see("Edited by hand.")
    assert values_of(tables, "T")[1][1:] == ["164000", "2031-03-04", "yes"]


@pytest.mark.parametrize(("then", "stored"), [("Return", "300000"), ("Escape", "12")])
async def test_a_refused_value_is_explained_and_stays_to_be_corrected(gui, tables, then, stored):
    await gui.go(WorkTarget("table", "T"))
    await edit(gui, 1, "about 300k")
    await gui.see("“about 300k” is not a number")
    assert (await gui.find(EDITOR)).text() == "about 300k"
    assert values_of(tables, "T")[1][1] == "12"
    await gui.type(EDITOR, "300k")
    await gui.press(then)
    await gui.until(lambda: "is not a number" not in gui.text())
    await gui.until(lambda: values_of(tables, "T")[1][1] == stored)


async def test_leaving_a_refused_value_says_so_and_traps_nobody(gui, tables):
    tables.create("Other", [Column("words")])
    await gui.go(WorkTarget("table", "T"))
    await edit(gui, 1, "about 300k")
    await gui.see("is not a number")
    (await gui.find("Tables")).setFocus()
    await gui.go(WorkTarget("table", "Other"))
    grid = await gui.find("Table")
    await gui.until(lambda: grid.table_name == "Other")
    await gui.see("Not saved.")
    assert values_of(tables, "T")[1][1] == "12"
