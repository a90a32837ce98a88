"""Getting about in documents, and collecting from them."""

import re

import pypdfium2
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from strongroom_core.work import Column
from strongroom_desktop.reader.matching import thin_marks
from strongroom_desktop.reader.views.page_view import EDGE
from strongroom_desktop.shared import printing
from strongroom_desktop.shared.navigation import WorkTarget
from strongroom_desktop.widgets import theme
from support.confinement import file_printer
from support.files import (
    assemble_pdf,
    make_docx,
    make_eml,
    make_pdf,
    make_pptx,
    make_xlsx,
    pdf_stream,
)
from support.pictures import make_png

FILLER = "".join(f"<p>Paragraph {number} of the filler.</p>" for number in range(400))
SITE = {
    "pump.html": '<html><h1>Pump</h1><p><a href="gland.html#seal">The seal</a> and '
    '<a href="https://maker.example/a">the maker</a>.<p><img src="p.png">',
    "gland.html": f'<html><h1>Gland</h1>{FILLER}<h2 id="seal">Sealing</h2><p>Pack it.</p>{FILLER}',
    "p.png": make_png(),
}
LEFT = Qt.MouseButton.LeftButton


async def read(gui, file, name="Document text"):
    await gui.go("ask")
    gui.shell.open_document(str(file))
    await gui.see(str(file))
    await gui.until(lambda: not gui.shell.is_working)
    await gui.quiet()
    return await gui.find(name)


def point_at(view, words, *, end=False):
    cursor = view.document().find(words)
    cursor.setPosition(cursor.selectionEnd() if end else cursor.selectionStart())
    return view.cursorRect(cursor).center()


def at_top(view, height=75):
    return view.cursorForPosition(QPoint(60, height)).block().text()


def drag(widget, start, end):
    QTest.mousePress(widget, LEFT, pos=start)
    QTest.mouseMove(widget, end)
    QTest.mouseRelease(widget, LEFT, pos=end)


async def click_link(gui, view, words, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(view.viewport(), LEFT, modifier, point_at(view, words) + QPoint(8, 0))
    await gui.quiet()


async def test_links_lead_through_the_library_and_back_and_never_out(gui, add_documents):
    view = await read(gui, add_documents(SITE) / "pump.html")
    await gui.until(
        lambda: view.grab().toImage().pixelColor(90, point_at(view, "maker").y() + 90).red() == 200
    )
    await click_link(gui, view, "the maker")
    await gui.click("Copy address")
    assert QApplication.clipboard().text() == "https://maker.example/a"
    await click_link(gui, view, "The seal")
    await gui.until(lambda: at_top(view, 30) == "Sealing")
    await gui.press("Alt+Left")
    await gui.see("the maker")
    await gui.press("Alt+Right")
    await gui.until(lambda: "Pack it." in view.toPlainText())


async def test_contents_and_matches_are_listed_and_the_place_is_kept(gui, add_documents):
    file = add_documents(SITE) / "gland.html"
    view = await read(gui, file)
    await gui.press("Ctrl+Shift+O")
    for key in ("Down", "Down", "Return"):
        await gui.press(key)
    await gui.until(lambda: at_top(view) == "Sealing")
    await gui.restart()
    view = await read(gui, file)
    assert at_top(view) == "Sealing" and 0.4 < view.bar.value() / view.bar.maximum() < 0.6
    await gui.type("Find in document", "paragraph 399")
    await gui.see("2 of 2")
    await gui.press("Ctrl+Shift+F")
    await gui.click_row("Matches", "Gland")
    await gui.see("1 of 2")


async def test_tabs_are_kept_and_two_documents_stand_side_by_side(gui, add_documents):
    folder = add_documents({f"{name}.txt": f"Text {name}" for name in "abc"})
    await read(gui, folder / "a.txt")
    await gui.press("Ctrl+T")
    for name in "bc":
        gui.shell.open_document(str(folder / f"{name}.txt"))
        await gui.see(f"Text {name}")
    assert (await gui.find("Open documents")).count() == 2
    await gui.press("Ctrl+Tab")
    await gui.see("Text a")
    await gui.press("Ctrl+\\")
    gui.shell.open_document(str(folder / "b.txt"))
    await gui.until(
        lambda: (
            [v.toPlainText() for v in gui.all("Document text")]
            in (["Text a", "Text b"], ["Text b", "Text a"])
        )
    )
    await gui.press("Ctrl+W")
    await gui.until(lambda: len(gui.all("Document text")) == 1)
    assert not gui.unnamed()


async def test_a_selection_is_highlighted_commented_and_cited_by_mouse(gui, runtime, add_documents):
    view = await read(
        gui, add_documents({"a.docx": make_docx("# Term", "Notice is ninety days.")}) / "a.docx"
    )
    drag(view.viewport(), point_at(view, "ninety"), point_at(view, "days", end=True))
    await gui.click("Highlight")
    await gui.click("Comment…")
    await gui.type("Comment", "Too long")
    await gui.type("Tags", "risk")
    await gui.click("Save")
    await gui.until(lambda: runtime.workspace.highlights.all()[0].comment and not gui.dialog())
    await gui.quiet()
    assert [each.cursor.selectedText() for each in view.extraSelections()] == ["ninety days."]
    await gui.click("Add to note")
    await gui.choose("New note…")
    await gui.type("Title", "Brief")
    await gui.click("Add")
    note = await gui.until(lambda: runtime.workspace.notes.find("Brief"))
    assert (note.text, note.citations[1].section) == ("> “ninety days.” [1]\n\nToo long", "Term")
    await gui.go(WorkTarget("highlight"))
    await gui.click_row("Highlights by document and tag", "risk")
    await gui.click_row("Highlights", "ninety days")
    await gui.see("Notice is ninety days.")


async def test_a_brief_is_written_in_a_case_by_keyboard_alone(
    gui, runtime, add_documents, tmp_path
):
    add_documents(
        {"a.pdf": make_pdf("Cover", "Intro comes first. The relief valve opens at 7 bar.")}
    )
    add_documents({"other.txt": "The relief valve is elsewhere."}, "others")
    gui.shell.work_in(case := runtime.workspace.cases.create("Valves", ["docs"]))
    gui.keys("relief valve")
    await gui.see("1 match")
    assert "other.txt" not in gui.text()
    for keys in ("Return", "Ctrl+L", "Ctrl+H"):
        await gui.press(keys)
    await gui.see("Highlighted.")
    await gui.press("Ctrl+Shift+N")
    await gui.type("Title of the note", "Brief")
    await gui.press("Return")
    for sentence in ("The relief valve opens at 7 bar", ". The relief valve opens at 9 bar"):
        gui.keys(sentence)
        await gui.press("Ctrl+Shift+I")
        await gui.until(QApplication.activePopupWidget)
        await gui.press("Return")
    await gui.press("F7")
    await gui.see("1 supported, 1 contradicted")
    assert [item.kind for item in runtime.workspace.cases.items(case)] == ["note", "highlight"]
    await gui.go(WorkTarget("case", "Valves"))
    await gui.click("Export")
    await gui.pick(tmp_path)
    await gui.see("Exported to Valves")
    assert list((tmp_path / "Valves" / "evidence").glob("*-page-2.png"))
    await gui.go("search")
    await gui.type("Search", "valve type:highlight")
    await gui.see("Highlight in a.pdf")


async def test_a_link_on_a_page_leads_to_its_page(gui, add_documents):
    link = b"/Annots [<< /Subtype /Link /Rect [100 600 300 700] /Dest [4 0 R /Fit] >>]"
    pages = [
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R %s "
        b"/Resources << /Font << /F << /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>" % each
        for each in ((5, link), (6, b""))
    ]
    words = [
        pdf_stream(b"BT /F 12 Tf 110 650 Td (%s) Tj ET" % t) for t in (b"See the annex", b"Annex")
    ]
    tree = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count 2 /Kids [3 0 R 4 0 R] >>",
    ]
    folder = add_documents({"a.pdf": assemble_pdf([*tree, *pages, *words])})
    page = await read(gui, folder / "a.pdf", "Document page")
    await gui.quiet()
    inside = (QPointF(200, 142) * page.paper.scale()).toPoint()
    QTest.mouseClick(page.paper, Qt.MouseButton.LeftButton, pos=inside)
    box = await gui.find("Page number")
    await gui.until(lambda: box.text() == "2")


async def test_words_are_selected_on_a_page_and_copied_with_their_citation(gui, add_documents):
    page = await read(
        gui,
        add_documents({"a.pdf": make_pdf("The valve opens at 7 bar")}) / "a.pdf",
        "Document page",
    )
    await gui.type("Find in document", "opens at")
    [box] = await gui.until(lambda: page.paper.marks)
    ends = (QPointF(x, box.center().y()) * page.paper.scale() for x in (box.left(), box.right()))
    drag(page.paper, *(each.toPoint() + QPoint(EDGE, EDGE) for each in ends))
    await gui.press("Ctrl+C")
    assert QApplication.clipboard().text() == "opens at"
    await gui.press("Shift+Right")
    await gui.click("Copy with citation")
    await gui.until(
        lambda: QApplication.clipboard().text().startswith("“opens at 7” [1]\n\n[1] a.pdf p. 1")
    )
    await gui.click("Ask about this")
    await gui.see("About “opens at 7”:")
    assert gui.all("Document page") and "Only a.pdf" in gui.text()


async def test_a_table_is_copied_as_a_table_and_as_no_formula(gui, add_documents):
    rows = [["Item", "Sum"], ["=cmd()", "-12"]]
    await read(gui, add_documents({"a.docx": make_docx(rows)}) / "a.docx")
    await gui.press("Ctrl+A")
    await gui.press("Ctrl+C")
    copied = QApplication.clipboard().mimeData()
    assert (
        copied.text() == "Item\tSum\n'=cmd()\t-12" and '<td align="right">-12</td>' in copied.html()
    )


async def test_a_hit_in_a_workbook_is_its_selected_cell(gui, add_documents):
    rows = [[None, f"QX-{number}", number] for number in range(100, 400)]
    add_documents({"a.xlsx": make_xlsx({"Empty": [["Nothing"]], "Stock": rows})})
    gui.keys("QX-304")
    await gui.until(lambda: {"B205", "1 match"} <= set(gui.text().splitlines()))
    assert (await gui.find("Sheets")).currentIndex() == 1


async def test_slides_come_one_by_one_and_an_attachment_opens(gui, add_documents):
    slides = make_pptx(("One", "Sales rose"), ("Two", "Costs fell"))
    view = await read(
        gui, add_documents({"a.eml": make_eml("Deck", "See.", [("deck.pptx", slides)])}) / "a.eml"
    )
    await click_link(gui, view, "deck.pptx")
    await gui.until(lambda: view.toPlainText() == "One\nSales rose")
    await gui.press("PgDown")
    assert (view.toPlainText(), (await gui.find("Page number")).text()) == ("Two\nCosts fell", "2")


@pytest.mark.parametrize("name", ["a.pdf", "a.html", "note", "table"])
async def test_everything_prints_with_the_banner(
    gui, runtime, add_documents, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(printing, "choose_printer", file_printer(tmp_path / "out.pdf"))
    runtime.config.set("banner.text", "OFFICIAL")
    folder = add_documents({"a.pdf": make_pdf("One", "Two"), "a.html": f"<html>{FILLER}"})
    runtime.workspace.notes.save("N", "Paragraph 3")
    runtime.workspace.tables.create("Paragraph 3", [Column("Party")])
    if "." in name:
        await read(gui, folder / name, "Find in document")
    else:
        await gui.go(WorkTarget(name))
        await gui.see("Paragraph 3")
    await gui.press("Ctrl+P")
    await gui.see("Sent to the printer.")
    with pypdfium2.PdfDocument(tmp_path / "out.pdf") as pdf:
        pages = [page.get_textpage().get_text_range() for page in pdf]
    assert all(page.count("OFFICIAL") == 2 for page in pages)
    assert len(pages) == 2 if name == "a.pdf" else "Paragraph 3" in " ".join(pages[0].split())


async def test_the_chosen_look_outlasts_a_restart(gui):
    try:
        [dark] = [
            a
            for menu in gui.window.menuBar().actions()
            for a in menu.menu().actions()
            if a.text() == "&Dark"
        ]
        dark.trigger()
        theme.choose("")
        await gui.restart()
        assert theme.colours() is theme.DARK
    finally:
        theme.choose("")


def test_a_common_word_of_a_name_is_marked_only_in_the_name():
    text = "path, " * 20 + "Path.mkdir and then mkdir; net income"
    marks = [found.span() for found in re.finditer(r"Path\.mkdir|path|mkdir|net|income", text)]
    assert [text[a:b] for a, b in thin_marks(text, marks, None)] == [
        "Path.mkdir",
        "mkdir",
        "net income",
    ]
