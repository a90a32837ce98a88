"""Sorting, narrowing, unfolding, exporting and watching a search, and what is recent."""

import csv
import json
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from strongroom_core.library import file_name

FILLER = "\n\n".join(["Nothing of note happened on that day, or on the day after it."] * 30)
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def mail(subject, date):
    return f"From: a@example.org\nSubject: {subject}\nDate: {date} 12:00:00 +0000\n\nThe valve."


FILES = {
    "Mail „alt“/b.eml": mail("Old valve", "31 Dec 2015"),
    "Mail „alt“/c.eml": mail("Newer valve", "1 Jan 2016"),
    "plant  room/a.txt": "A valve, a valve and a valve.",
}


async def lists(gui, *names):
    def shown():
        return [file_name(hit.passage.path) for view in gui.all("Results") for hit in view.rows]

    await gui.until(lambda: sorted(shown()) == sorted(names))
    return shown


async def test_results_are_sorted(gui, add_documents):
    add_documents(FILES)
    gui.keys("valve")
    shown = await lists(gui, "a.txt", "b.eml", "c.eml")
    for choice, order in (("Newest first", "acb"), ("By name", "abc")):
        await gui.click("Sort")
        await gui.choose(choice)
        await gui.until(lambda order=order: "".join(name[0] for name in shown()) == order)


@pytest.mark.parametrize(
    ("count", "left"),
    [
        ("EML (2)", ["b.eml", "c.eml"]),
        ("2015 (1)", ["b.eml"]),
        ("share (1)", ["d.md"]),
        ("docs/Mail „alt“ (2)", ["b.eml", "c.eml"]),
        ("docs/plant  room (1)", ["a.txt"]),
    ],
)
async def test_a_count_narrows_to_that_many(gui, add_documents, count, left):
    add_documents(FILES)
    add_documents({"d.md": "One more valve."}, name="share")
    gui.window.resize(1900, 800)
    gui.keys("valve")
    await gui.click(count)
    await lists(gui, *left)


async def test_a_small_window_has_the_counts_in_a_menu(gui, add_documents):
    add_documents(FILES)
    gui.window.resize(1000, 520)
    gui.keys("valve")
    await gui.click("Narrow the results")
    await gui.choose("TXT (1)")
    await lists(gui, "a.txt")


async def test_a_date_range_has_both_its_ends_and_a_wrong_one_is_explained(gui, add_documents):
    add_documents(FILES)
    await gui.click("Date")
    await gui.choose("Date range…")
    for first, last, problem in (("June", "", "“June” is not a date"), ("2016", "2015", "before")):
        await gui.type("From", first)
        await gui.type("To", last)
        await gui.press("Return")
        await gui.see(problem)
    await gui.type("From", "31.12.2015")
    await gui.click("OK")
    await lists(gui, "b.eml")


async def test_a_hit_unfolds_and_each_passage_opens(gui, add_documents):
    parts = [f"The {place} valve leaks.\n\n{FILLER}" for place in ("north", "south", "east")]
    add_documents({"long.txt": "\n\n".join(parts)})
    opened = []
    gui.shell.reader_wanted.connect(opened.append)
    gui.keys("valve")
    await gui.see("2 more passages")
    await gui.press("Right")
    await lists(gui, *["long.txt"] * 3)
    view = await gui.find("Results")
    await gui.press("Down")
    await gui.until(lambda: opened and opened[-1].passage == view.rows[1].passage)
    corner = view.visualRect(view.model().index(0, 0)).bottomRight()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=corner - QPoint(30, 18))
    await lists(gui, "long.txt")


async def test_a_note_and_an_unread_file_are_found(gui, runtime, add_documents):
    add_documents({"Boathouse lease.pdf": b"%PDF-1.4 cut", "menu.txt": "Soup."})
    runtime.workspace.notes.save("Rents", "The boathouse costs too much.")
    gui.keys("boathouse")
    await gui.click_row("Results", "Not read")
    await gui.see("Only its name can be searched.")
    await gui.find("Show in folder")
    await gui.click_row("Results", "Your note")
    await gui.click("Open the note")
    await gui.until(lambda: not gui.all("Results") and "costs too much" in gui.text())


async def test_all_results_are_exported_as_text_without_secrets(
    gui, runtime, add_documents, tmp_path
):
    add_documents({f"{n}.txt": f"=Valve({n}) has the token {KEY}" for n in range(30)})
    runtime.config.set("banner.text", "RESTRICTED")
    gui.keys("valve")
    await gui.click("Result actions")
    await gui.choose("Export the results…")
    await gui.pick(tmp_path / "hits.csv")
    await gui.see("Exported 30 results")
    banner, *lines = (tmp_path / "hits.csv").read_text("utf-8-sig").splitlines()
    rows = list(csv.DictReader(lines))
    assert banner == '"RESTRICTED"'
    assert {row["File"] for row in rows} == {f"{n}.txt" for n in range(30)}
    assert all(row["Passage"].startswith("'=Valve") and KEY not in row["Passage"] for row in rows)
    assert {row["Dated by"] for row in rows} == {"the file"}


async def test_new_hits_of_a_watch_wait_under_a_badge_until_read(gui, runtime, add_documents):
    add_documents(FILES)
    gui.keys("valve")
    await gui.click("Result actions")
    await gui.choose("Watch this search")
    await gui.see("Watching.")
    add_documents({"x.txt": f"{FILLER}\n\nThe valve burst.", "y.txt": "Valve y", "z.txt": "Soup"})
    await gui.type("Search", "")
    await gui.restart()
    await gui.see("2 new")
    button = next(each for each in gui.all("Search") if each.property("kind") == "page")
    await gui.until(lambda: button.accessibleDescription() == "2 new in watched searches")
    opened = []
    gui.shell.reader_wanted.connect(opened.append)
    await gui.click("valve")
    await lists(gui, "x.txt", "y.txt")
    await gui.until(lambda: button.accessibleDescription().startswith("1 new"))
    await gui.click_row("Results", "x.txt")
    await gui.until(lambda: "The valve burst." in opened[-1].passage.text)
    await gui.click("Mark all as seen")
    await lists(gui, "a.txt", "b.eml", "c.eml", "x.txt", "y.txt")
    assert not button.accessibleDescription()
    await gui.type("Search", "")
    await gui.click("Stop watching valve")
    await gui.until(lambda: not runtime.watches.queries())


def stored_recent(runtime):
    return [
        text
        for _, text, _ in json.loads((runtime.paths.home / "window.json").read_text())["recent"]
    ]


async def test_what_was_used_is_recent_and_a_secret_is_not(gui, runtime, add_documents):
    folder = add_documents(FILES)
    for query in ("valve type:txt", f"valve {KEY} type:txt"):
        await gui.type("Search", query)
        await gui.click_row("Results", "a.txt")
    await gui.type("Search", "")
    await gui.restart()
    assert stored_recent(runtime) == [str(folder / "plant  room" / "a.txt"), "valve type:txt"]
    await gui.click("a.txt")
    await gui.see("a valve and a valve")
    await gui.click("Clear recent documents")
    await gui.until(lambda: not gui.all("Clear recent documents"))
    await gui.click("valve type:txt")
    await lists(gui, "a.txt")


async def test_what_is_recent_obeys_the_rules_for_conversations(gui, runtime, monkeypatch):
    with monkeypatch.context() as patch:
        long_ago = time.time() - 40 * 86400
        patch.setattr(time, "time", lambda: long_ago)
        gui.shell.window_state.add_recent("searches", "old")
    gui.shell.window_state.add_recent("searches", "new")
    for key, value, kept in (("retention_days", 30, ["new"]), ("history", False, [])):
        runtime.config.set(f"sessions.{key}", value)
        await gui.shell.save_window_state()
        assert stored_recent(runtime) == kept
