import os
import re
import time

import pytest

from support.files import make_pdf

PLANT = {
    "pump.md": "# Pump manual\n\n## Relief valve\n\nThe relief valve opens at 7.5 bar.",
    "inspection.txt": "The valve was checked in March.",
    "menu.txt": "Soup on Monday.",
}


def results(gui):
    return [row for view in gui.all("Results") for row in gui.rows(view)]


async def test_the_first_search_finds_the_manual(gui):
    await gui.see("Add your documents")
    gui.keys("folder")
    await gui.until(lambda: results(gui))
    assert all("Strongroom manual" in row for row in results(gui))
    await gui.find("Document text")
    assert not gui.all("Open original")


async def test_results_come_while_a_word_is_unfinished_and_the_reader_follows(gui, add_documents):
    add_documents(PLANT)
    gui.keys("relief val")
    await gui.until(lambda: len(results(gui)) == 2)
    reader = await gui.find("Document text")
    await gui.until(lambda: "7.5 bar" in reader.toPlainText())
    await gui.press("Down")
    await gui.until(lambda: "in March" in reader.toPlainText())
    assert gui.focused().accessibleName() == "Search"
    await gui.press("Return")
    assert gui.focused() is reader
    await gui.press("Esc")
    assert gui.focused().accessibleName() == "Search"


async def test_a_misspelt_word_is_corrected_with_the_filters_kept(gui, add_documents):
    add_documents(PLANT)
    await gui.click("Type")
    await gui.choose("Word and text")
    await gui.type("Search", "releif ")
    await gui.click(re.compile("^Did you mean “relief ?”"))
    await gui.see("Pump manual")
    assert (await gui.find("Search")).text().strip() == "relief"


@pytest.mark.parametrize(
    ("control", "choice", "expected"),
    [
        ("Source", "R&D share", "note.txt"),
        ("Type", "PDF", "sheet.pdf"),
        ("Date", "Older than a year", "old.txt"),
        ("Tag", "urgent", "inspection.txt"),
    ],
)
async def test_each_filter_narrows(gui, runtime, add_documents, control, choice, expected):
    folder = add_documents(PLANT | {"sheet.pdf": make_pdf("A valve sheet"), "old.txt": "Old valve"})
    os.utime(folder / "old.txt", (0, time.time() - 500 * 86400))
    add_documents({"note.txt": "A valve note"}, name="R&D share")
    runtime.workspace.tags.add([str(folder / "inspection.txt")], "urgent")
    await gui.type("Search", "valve")
    await gui.until(lambda: len(results(gui)) == 5 and gui.all("Tag"))
    await gui.click(control)
    await gui.choose(choice)
    await gui.until(lambda: len(results(gui)) == 1)
    assert expected in results(gui)[0]


async def test_scrolling_to_the_end_brings_more(gui, add_documents):
    add_documents({f"{n}.txt": f"Valve number {n}" for n in range(40)})
    gui.keys("valve")
    await gui.see("Best 25 of 40 documents")
    bar = (await gui.find("Results")).verticalScrollBar()
    bar.setValue(bar.maximum())
    await gui.until(lambda: len(results(gui)) == 40)
    assert bar.value() > 0


async def test_a_hit_is_tagged_together_with_its_copies(gui, runtime, add_documents):
    folder = add_documents(PLANT | {"again/menu.txt": PLANT["menu.txt"]})
    gui.keys("soup")
    await gui.see("+1 copy")
    await gui.click("Result actions")
    await gui.choose("Tag 2 documents…")
    await gui.until(gui.dialog)
    gui.keys("lunch")
    await gui.press("Return")
    copies = {str(folder / "menu.txt"), str(folder / "again" / "menu.txt")}
    await gui.until(lambda: runtime.workspace.tags.paths("lunch") == copies)
    await gui.see("\nlunch\n")
    await gui.click("Tags of this document")
    await gui.choose("lunch")
    await gui.until(lambda: len(runtime.workspace.tags.paths("lunch")) == 1)


async def test_nothing_found_says_so_and_closes_the_document(gui, add_documents):
    add_documents(PLANT)
    gui.keys("soup")
    await gui.find("Document text")
    await gui.type("Search", "zeppelin")
    await gui.see("Nothing found")
    assert "Monday" not in gui.text()
    assert "Searched by keyword only" in gui.text()
    assert "`" not in gui.text()


async def test_a_new_document_joins_the_results_without_moving_the_cursor(gui, add_documents):
    add_documents(PLANT)
    gui.keys("valve")
    await gui.click_row("Results", "inspection.txt")
    add_documents({"valves.txt": "Valve, valve, valve."})
    await gui.see("valves.txt")
    assert (await gui.find("Results")).current().passage.path.endswith("inspection.txt")
