"""Two documents side by side, from an answer and from the reader."""

import pytest
from PySide6.QtGui import QGuiApplication

from strongroom_desktop.shared.navigation import AskTarget

RULES = " ".join(f"Rule {word} is as it always was." for word in "ABCDEF")
POLICY = (
    f"# Travel\n\n## Booking\n\n{RULES}\n\n## Claims\n\nSubmit each claim within {{}} days.\n\n"
    "## Meals\n\nLunch is paid for.{}\n"
)


@pytest.fixture
def folder(add_documents):
    return add_documents(
        {"v1.md": POLICY.format(30, ""), "v2.md": POLICY.format(45, " Wine is never paid for.")}
    )


async def compare_from_reader(gui, folder):
    gui.shell.open_document(str(folder / "v2.md"))
    await gui.click("Document actions")
    await gui.choose("Compare with…")
    await gui.click("Compare")
    await gui.see("2 differences: 1 changed, 1 added")


async def ask_to_compare(gui):
    await gui.go(AskTarget(question="Compare v1.md and v2.md"))
    await gui.find("Save as note")


async def test_the_reader_compares_with_no_model_and_works_from_the_keyboard(gui, folder):
    await compare_from_reader(gui, folder)
    await gui.see("within [removed: 30] days. | Now · Claims: Submit each claim within [added: 45]")
    assert "1 of 2" in gui.text()
    assert not gui.unnamed()
    await gui.press("F3")
    await gui.see("2 of 2")
    await gui.press("Return")
    reader = await gui.until(lambda: gui.window.current.reader)
    await gui.until(lambda: "Wine is never" in gui.text(reader))
    await gui.press("Escape")
    await gui.press("Escape")
    assert gui.window.current.name == "search"


async def test_unchanged_text_unfolds_and_the_sides_swap(gui, folder):
    await compare_from_reader(gui, folder)
    assert "Rule C" not in gui.text()
    await gui.click_row("The two documents", "Show 8 unchanged lines")
    await gui.see("Rule C")
    await gui.click("Swap")
    await gui.see("1 changed, 1 removed")
    await gui.see("within [added: 30] days")


async def test_a_section_is_chosen_copied_and_exported(gui, folder, tmp_path):
    await compare_from_reader(gui, folder)
    sections = await gui.find("Section of the old document")
    sections.choose("Claims")
    sections.activated.emit(sections.currentIndex())
    await gui.see("1 more difference lies outside this part.")
    assert "Wine" not in gui.text()
    await gui.click("Copy or export")
    await gui.choose("Copy all differences")
    await gui.until(lambda: "was 30 days, now 45 days" in QGuiApplication.clipboard().text())
    await gui.click("Copy or export")
    await gui.choose("Export…")
    await gui.pick(tmp_path / "changes.md")
    await gui.see("Exported to changes.md")
    assert "within **45** days" in (tmp_path / "changes.md").read_text(encoding="utf-8")


async def test_an_answers_comparison_follows_a_move_and_tells_of_a_change_or_a_loss(
    gui, server, folder, runtime
):
    await ask_to_compare(gui)
    (folder / "v1.md").rename(folder / "first.md")
    await gui.shell.call(runtime.library.refresh)
    await gui.click("Show side by side")
    await gui.see("2 differences: 1 changed")
    assert "first.md" in gui.text()
    assert "has changed since" not in gui.text()
    await gui.click("Back")
    (folder / "v2.md").write_text(POLICY.format(600, ""))
    await gui.shell.call(runtime.library.refresh)
    await gui.click("Show side by side")
    await gui.see("v2.md has changed since the answer was written.")
    await gui.see("[added: 600]")
    await gui.click("Back")
    (folder / "v2.md").unlink()
    await gui.shell.call(runtime.library.refresh)
    await gui.click("Show side by side")
    await gui.see("v2.md is gone")
