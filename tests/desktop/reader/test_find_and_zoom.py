import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QTextCursor

from strongroom_desktop.reader.literal import literal_pattern
from support.files import make_pdf

PAGES = (
    "Staff\nAt times the hall is full, and time is short.",
    "Some work full time.\nMost are Full-Time staff, paid $4.50 or 450 cents.",
    "Overtime is paid\nweekly (or not) to C++ experts.",
)
FILES = {"staff.pdf": make_pdf(*PAGES), "staff.txt": "\n\n".join(PAGES)}


async def open_file(gui, add_documents, name, content=None):
    file = add_documents({name: content or FILES[name]}) / name
    await gui.go("ask")
    gui.shell.open_document(str(file))
    await gui.see(name)
    return await gui.find("Document page" if name.endswith(".pdf") else "Document text")


@pytest.mark.parametrize("name", FILES)
async def test_find_is_literal(gui, add_documents, name):
    await open_file(gui, add_documents, name)
    for typed, count in [
        ("full-time", 1),
        ("time", 5),
        ("full time", 1),
        ("$4.50", 1),
        ("(or not)", 1),
        ("-time", 1),
        ("paid weekly", 1),
        ("++", 1),
        ("paying", 0),
        ("type:pdf", 0),
        ('"full"', 0),
        ("4.0", 0),
    ]:
        field = await gui.find("Find in document")
        field.clear()
        await gui.until(lambda: not {"No match", "1 of 1"} & set(gui.text().splitlines()))
        field.setText(typed)
        said = {f"{n + 1} of {count}" for n in range(count)} or {"No match"}
        await gui.until(lambda said=said: said & set(gui.text().splitlines()), seconds=20)


async def test_a_page_marks_only_what_was_typed_and_steps_in_order(gui, add_documents):
    text = "Overtime and TIME\nfull time, full-time\nand time again, full\ntime"
    sheet = (await open_file(gui, add_documents, "a.pdf", make_pdf(text))).paper
    await gui.type("Find in document", "full-time")
    await gui.until(lambda: len(sheet.marks) == 1 and sheet.current == sheet.marks)
    await gui.type("Find in document", "time")
    await gui.until(lambda: len(sheet.marks) == 6)
    await gui.see("4 of 6")  # It goes on from where the last match was.
    for box in sheet.marks[3:] + sheet.marks[:3]:
        await gui.until(lambda box=box: sheet.current == [box])
        await gui.click("Next match")
    await gui.type("Find in document", "again, full time")
    await gui.until(lambda: len(sheet.current) == 2)


async def test_find_sees_a_hyphen_that_ends_a_line_of_a_pdf(gui, add_documents):
    pdf = make_pdf("A fulltime post", "Another full-\ntime post")
    sheet = (await open_file(gui, add_documents, "a.pdf", pdf)).paper
    (await gui.find("Find in document")).setText("full-time")
    await gui.until(lambda: "1 of 1" in gui.text().splitlines() and len(sheet.current) == 2)
    assert (await gui.find("Page number")).text() == "2"


@pytest.mark.parametrize(
    ("typed", "text"),
    [("it's", "It’s"), ("caf\xe9", "CAFE\u0301"), ("cafe\u0301", "Caf\xe9"), ("1-2", "1–2")],
)
def test_find_takes_what_looks_the_same(typed, text):
    assert literal_pattern(typed).fullmatch(text)


async def test_find_counts_a_phrase_wherever_a_long_text_is_cut(gui, add_documents):
    await open_file(gui, add_documents, "long.txt", "end start\n\n" * 6000)
    (await gui.find("Find in document")).setText("start end")
    await gui.until(lambda: "1 of 5,999" in gui.text().splitlines())


def text_size(view):
    cursor = QTextCursor(view.document())
    cursor.movePosition(QTextCursor.MoveOperation.End)
    return cursor.charFormat().fontPointSize()


async def test_text_is_zoomed_and_the_next_pdf_still_fits(gui, add_documents):
    view = await open_file(gui, add_documents, "staff.txt")
    usual = text_size(view)
    await gui.press("Ctrl++")
    await gui.press("Ctrl+=")
    assert text_size(view) > usual * 1.2
    page = await open_file(gui, add_documents, "staff.pdf")
    await gui.until(lambda: not page.paper.image.isNull())
    assert page.paper.width() <= page.viewport().width()
    view = await open_file(gui, add_documents, "staff.txt")
    (await gui.find("Question")).setFocus()
    await gui.press("Ctrl+0")
    assert text_size(view) == usual


async def test_a_zoomed_page_shows_its_match_and_the_next_pdf_fits(gui, add_documents):
    wide = make_pdf("Start " + "and on " * 12 + "finish")
    page = await open_file(gui, add_documents, "wide.pdf", wide)
    for _ in range(4):
        await gui.click("Zoom in")
    (await gui.find("Find in document")).setText("finish")
    [box] = await gui.until(lambda: page.paper.current)
    at = page.paper.mapTo(page, (box.center() * page.paper.scale()).toPoint())
    assert QRect(QPoint(), page.viewport().size()).contains(at)
    await open_file(gui, add_documents, "staff.pdf")
    await gui.until(lambda: not page.paper.image.isNull())
    assert page.paper.width() <= page.viewport().width()
