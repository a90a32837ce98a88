import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextDocument

from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_desktop.reader.layout_chunks import ChunkedText
from strongroom_desktop.reader.views.styles import Styles
from strongroom_desktop.reader.views.typesetting import Typeset
from strongroom_desktop.widgets import theme
from support.files import make_pdf, make_zip

MANUAL = make_pdf("Contents of the manual", "The relief valve opens at seven bar", "A spare valve")


def marked(view):
    return [each.cursor.selectedText() for each in view.extraSelections()]


def in_view(view):
    area = view.viewport().rect()
    cursor = view.cursorForPosition(area.topLeft())
    cursor.setPosition(
        view.cursorForPosition(area.bottomRight()).position(), QTextCursor.KeepAnchor
    )
    return cursor.selectedText()


@pytest.fixture
def handed_over(monkeypatch):
    """What the system was asked to open."""
    files = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not files.append(url.toLocalFile())
    )
    return files


async def test_a_pdf_opens_at_its_page_and_steps_to_matches_on_others(gui, add_documents):
    add_documents({"manual.pdf": MANUAL})
    gui.keys("relief valve")
    page = await gui.find("Document page")
    number = await gui.find("Page number")
    await gui.until(lambda: page.paper.passage and len(page.paper.marks) == 1)
    assert number.text() == "2"
    await gui.see("2 matches")
    for _ in range(2):
        await gui.click("Next match")
    await gui.until(lambda: not page.paper.passage and page.paper.current)
    assert number.text() == "3"
    width = page.paper.image.width()
    await gui.click("Zoom in")
    await gui.until(lambda: page.paper.image.width() > width)
    await gui.type(number, "1")
    await gui.press("Return")
    await gui.until(lambda: not page.paper.marks)


async def test_a_pdf_that_is_out_of_reach_is_read_from_the_stored_text(gui, add_documents):
    shutil.rmtree(add_documents({"manual.pdf": MANUAL}))
    gui.keys("relief")
    await gui.see("This is the stored text")
    await gui.until(lambda: marked(gui.all("Document text")[0]) == ["relief"])


async def test_a_packs_path_is_never_opened(gui, runtime, add_documents, tmp_path):
    add_documents({"manual.pdf": MANUAL})
    runtime.library.packs.build("docs", tmp_path / "docs.pack", text_only=True)
    runtime.library.remove("docs")
    runtime.library.packs.import_(tmp_path / "docs.pack")
    gui.keys("relief")
    view = await gui.find("Document text")
    await gui.until(lambda: "seven bar" in view.toPlainText())
    assert not gui.all("Document page")
    assert not gui.all("Open original")


async def test_a_huge_document_lays_out_only_what_is_near(gui, add_documents):
    lines = [f"Line {n} of the log says that all is well." for n in range(20_000)]
    lines[12_000], lines[30] = "The turbine tripped at noon.", "A turbine started."
    add_documents({"plant.log": "\n".join(lines)})
    gui.keys("turbine tripped")
    view = await gui.find("Document text")
    await gui.see("2 matches")
    assert "tripped at noon" in in_view(view)
    assert len(view.toPlainText()) < 50_000
    await gui.click("Previous match")
    assert "A turbine started" in in_view(view)
    view.setFocus()
    await gui.press("End")
    assert "Line 19999 " in in_view(view)
    for _ in range(15):
        top = int(in_view(view).split("Line ")[1].split()[0])
        await gui.press("PgUp")
        assert f"Line {top - 3} " in in_view(view)


@pytest.mark.parametrize(
    ("now", "said", "shown"),
    [
        ("New start.\n\nThe limit is 10 kg.", "The passage is still in it", "New start."),
        ("The limit is 20 kg.", "as it was then", "10 kg"),
        (None, "no longer in the library", "10 kg"),
    ],
)
async def test_a_changed_document_says_so(gui, runtime, add_documents, now, said, shown):
    file = add_documents({"rule.txt": "The limit is 10 kg.", "other.txt": "Other"}) / "rule.txt"
    [cited] = runtime.library.document(str(file)).passages
    file.unlink()
    add_documents({"rule.txt": now} if now else {})
    await gui.go("ask")
    gui.shell.open_passage(cited)
    await gui.see(said)
    assert shown in (await gui.find("Document text")).toPlainText()


async def test_a_quotation_is_marked_and_find_takes_over(gui, runtime, add_documents):
    file = add_documents({"a.txt": "😀 Notice is\nninety days. 😀 Rent is due."}) / "a.txt"
    await gui.go("ask")
    gui.shell.open_passage(runtime.library.document(str(file)).passages[0], "Ninety  days")
    view = await gui.find("Document text")
    await gui.until(lambda: marked(view) == ["ninety days"])
    await gui.type("Find in document", "rent")
    await gui.until(lambda: set(marked(view)) == {"Rent"})


@pytest.mark.parametrize(
    ("name", "content", "opens"),
    [
        ("report.TXT", "valve", "report.TXT"),
        ("bundle.zip", make_zip({"run.bat": "echo valve"}), "bundle.zip"),
        ("run.bat", "echo valve", ""),
        ("tool.py", "print('valve')", ""),
        ("report.pdf.js", "valve()", ""),
        ("notes.txt", "#!/bin/sh\necho valve", ""),
        ("link.txt", "[Desktop Entry]\nExec=valve", ""),
    ],
)
async def test_open_original_never_runs_anything(
    gui, add_documents, handed_over, name, content, opens
):
    folder = add_documents({name: content})
    gui.keys("valve")
    await gui.click("Open original")
    assert await gui.until(lambda: handed_over) == [(folder / opens).resolve().as_posix()]


async def test_nothing_is_loaded_from_a_document_or_an_answer(gui, add_documents, server):
    image = f"{server.origin}/pixel.png"
    tag = f'<img src="{image}">'
    escaped = tag.replace("<", "&lt;")
    page = f'<title>{escaped}</title><link rel="stylesheet" href="{image}"><p>Valve {tag} {escaped}'
    add_documents({"page.html": page})
    gui.keys("valve")
    reader = await gui.find("Document text")
    await gui.until(lambda: tag in reader.toPlainText())
    server.script(f"Valve ![a]({image}) {tag} [b]({image}) <{image}> [1]")
    await gui.go("ask")
    await gui.type("Question", f"Valve {tag}?")
    await gui.press("Return")
    await gui.find("Copy")
    answer = await gui.find("Answer")
    gui.window.grab()
    assert "▧" in reader.toPlainText()
    assert f"![a]({image}) {tag} [b]({image})" in answer.toPlainText()
    for view in (reader, answer):
        assert not [each for each in view.document().allFormats() if each.isImageFormat()]
        assert 'href="http' not in view.toHtml()
    assert not [request for request in server.received if "pixel" in request.path]


BLOCKS = st.lists(
    st.builds(
        Block,
        st.sampled_from(["heading", "paragraph", "table", "code"]),
        st.lists(
            st.sampled_from(["ab", "😀", "水", " ", "\t", "\n", "x" * 700]), min_size=1, max_size=9
        ).map("".join),
        page=st.sampled_from([None, 1, 2]),
    ),
    max_size=4,
)


@given(blocks=BLOCKS)
def test_every_letter_is_shown_where_its_offset_says(themed_app, blocks):
    text = BLOCK_SEPARATOR.join(block.text for block in blocks)
    chunked, document = ChunkedText(text, blocks), QTextDocument()
    typeset = Typeset(document, chunked, range(len(chunked.chunks)), Styles(1, theme.LIGHT))
    shown = ""
    for start, end in typeset.positions((0, len(text))):
        cursor = QTextCursor(document)
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.KeepAnchor)
        shown += cursor.selectedText()
    assert "".join(shown.split()) == "".join(text.split())
    for offset in (n for n, letter in enumerate(text) if letter in "b水"):
        assert document.characterAt(typeset.position_of(offset)) == text[offset]


@pytest.mark.parametrize("columns", [3, 12, 40])
async def test_paging_down_reaches_the_last_row_of_any_table(gui, add_documents, columns):
    rows = [f"<tr><td>row{row}{'<td>7' * (columns - 1)}" for row in range(150)]
    await gui.see("Add your documents")
    folder = add_documents({"table.html": f"<html><table>{''.join(rows)}</table>"})
    gui.shell.open_document(str(folder / "table.html"))
    view = await gui.find("Document text")
    await gui.see("row0")
    for _ in range(40):
        await gui.press("PgDown")
    assert "row149" in view.toPlainText()
    assert view.verticalScrollBar().value() == view.verticalScrollBar().maximum()
