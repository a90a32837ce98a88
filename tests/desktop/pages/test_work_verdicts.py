"""Notes, proposals and tables show their verdicts."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_desktop.shared.navigation import WorkTarget
from support.contracts import fill_lease_table

TRUE, FALSE = "The relief valve opens at 7 bar.", "The relief valve opens at 9 bar."


@pytest.fixture
def cited(runtime, add_documents):
    return {1: runtime.library.document(str(add_documents({"v.txt": TRUE}) / "v.txt")).passages[0]}


async def test_a_note_is_checked_on_request_and_after_an_edit(gui, runtime, cited, add_documents):
    runtime.workspace.notes.save("N", f"{FALSE} [1]", cited)
    await gui.go(WorkTarget("note", "N"))
    await gui.see("1 not checked")
    await gui.click("Check note")
    await gui.see("1 contradicted")
    await gui.click("Edit")
    await gui.type("Text of the note", f"{TRUE} [1]")
    await gui.click("Done")
    await gui.see("1 supported")
    assert "✓" in gui.text() and not gui.all("Check note")
    add_documents({"v.txt": FALSE})
    await gui.see("1 not checked")
    assert "✓" not in gui.text() and not gui.unnamed()


async def test_a_check_that_cannot_tell_says_why(gui, runtime, cited):
    runtime.workspace.notes.save("N", "Pressure is let off at 7 bar [1].", cited)
    await gui.go(WorkTarget("note", "N"))
    await gui.click("Check note")
    await gui.until(lambda: runtime.workspace.notes.get("N").stored_claims)
    [claim] = runtime.workspace.notes.get("N").claims
    assert claim.verdict == "unchecked"
    await gui.see(claim.reason)


async def test_own_words_get_no_marks(gui, runtime):
    runtime.workspace.notes.save("N", "Call Ann on 4 May.")
    await gui.go(WorkTarget("note", "N"))
    await gui.see("cites no source")
    assert (await gui.find("Note")).toPlainText() == "Call Ann on 4 May."


async def test_a_proposal_shows_its_verdicts(gui, runtime, cited):
    action = SaveNote(name="N", text=f"{FALSE} [1]", citations=cited)
    await gui.go(WorkTarget("proposal", runtime.proposals.propose(action, "", "window").id))
    await gui.see(f"Claims: 1 contradicted.\nContradicted: “{FALSE}”")
    assert "✗" in (await gui.find("Preview of the note")).toPlainText()


@pytest.fixture
def leases(runtime, server, cli, add_documents):
    fill_lease_table(runtime, server, cli, add_documents)


async def test_a_doubted_cell_says_why_and_is_copied_with_its_verdict(gui, leases):
    await gui.go(WorkTarget("table", "T"))
    await gui.see("1 supported, 1 contradicted")
    grid = await gui.find("Table")
    right, wrong = (grid.model().index(0, number) for number in (1, 2))
    signs = [i.data(Qt.ItemDataRole.DecorationRole).pixmap(16).toImage() for i in (right, wrong)]
    assert signs[0] != signs[1]
    assert wrong.data(Qt.ItemDataRole.AccessibleDescriptionRole).startswith("Contradicted.")
    grid.setFocus()
    grid.setCurrentIndex(wrong)
    await gui.see("which is not the end date")
    await gui.press("Ctrl+C")
    assert QApplication.clipboard().text() == "2024-05-01\tcontradicted: end date"
