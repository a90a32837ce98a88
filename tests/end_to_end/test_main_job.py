"""Add documents, search them, connect a model, get a cited answer, and find it the next day."""

import re

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from strongroom_desktop.app.background import run_background_work
from support.examinees import is_exam
from support.files import make_pdf
from support.model_server import ModelServer, stall

pytestmark = pytest.mark.spawned

KEY = "sk-site-0123456789abcdef"
QUESTION = "At what pressure does the relief valve open?"
PAGE = """<title>Checkpoints</title><nav>Home Next</nav><h1>Checkpoints</h1>
<p>A checkpoint begins when max_wal_size is about to be exceeded.</p>"""


@pytest.fixture
def manuals(tmp_path):
    folder = tmp_path / "manuals"
    folder.mkdir()
    (folder / "wal.html").write_text(PAGE, encoding="utf-8")
    pages = "Pump manual", "Grease the bearings monthly", "The relief valve opens at 7.5 bar"
    (folder / "pump.pdf").write_bytes(make_pdf(*pages))
    return folder


@pytest.fixture
def endpoint():
    """Not yet in the settings: the analyst enters it."""
    with ModelServer() as server:
        server.reply = stall("It opens at", " 7.5 bar [1].")
        server.script(server.reply)
        yield server


async def sees_highlighted_page(gui, number):
    page = await gui.find("Document page")
    await gui.until(lambda: page.paper.passage)
    assert (await gui.find("Page number")).text() == str(number)


async def watches_the_answer_stream(gui, endpoint):
    await gui.see("It opens at")
    assert "7.5 bar" not in (await gui.find("Answer")).toPlainText()
    endpoint.reply.release()
    await gui.find("Copy")
    chats = [request for request in endpoint.received if request.path == endpoint.chat_path]
    [sent] = [request for request in chats if not is_exam(request.body)]
    assert sent.headers["Authorization"] == f"Bearer {KEY}"
    assert "relief valve opens at 7.5 bar" in str(sent.body)


async def finds_it_the_next_day(gui, paths):
    await gui.restart()
    await gui.see("It opens at 7.5 bar")
    conversations = await gui.find("Conversations")
    await gui.until(lambda: gui.rows(conversations))
    assert QUESTION in gui.rows(conversations)[0]
    stored = [file for file in paths.home.glob("*") if file.is_file() and file.suffix != ".lock"]
    assert not [
        file for file in stored if "shm" not in file.name and KEY.encode() in file.read_bytes()
    ]


async def tab_to(gui, name, key="Tab"):
    pattern = name if isinstance(name, re.Pattern) else re.compile(f"^{name}$")
    await gui.find(pattern)
    for _ in range(40):
        if pattern.search(gui.focused().accessibleName()):
            return
        await gui.press(key)
    pytest.fail(f"{key} never reaches {name}")


async def test_with_the_mouse(gui, paths, manuals, endpoint):
    gui.shell.run(run_background_work(gui.shell))
    await gui.click("Add a folder")
    await gui.pick(manuals)
    await gui.see("2 documents to search")

    await gui.type("Search", "max_wal_si")
    await gui.see("A checkpoint begins")
    assert "Home Next" not in gui.text()
    await gui.type("Search", "grease bearings")
    await sees_highlighted_page(gui, 2)

    await gui.click("Ask")
    await gui.click("Connect a model")
    await gui.type("Endpoint", endpoint.url)
    await gui.press("Return")
    await gui.type("Key", KEY)
    await gui.press("Return")
    await gui.see("Stored in the keyring")

    await gui.click("Ask")
    await gui.type("Question", QUESTION)
    await gui.click("Send")
    await watches_the_answer_stream(gui, endpoint)

    answer = await gui.find("Answer")
    citation = answer.document().find("1", 0, QTextDocument.FindFlag.FindWholeWords)
    at = answer.cursorRect(citation).center() - QPoint(3, 0)
    QTest.mouseClick(answer.viewport(), Qt.MouseButton.LeftButton, pos=at)
    await sees_highlighted_page(gui, 3)
    await finds_it_the_next_day(gui, paths)


async def test_by_keyboard_alone(gui, paths, manuals, endpoint):
    gui.shell.run(run_background_work(gui.shell))
    await tab_to(gui, "Add a folder")
    await gui.press("Return")
    await gui.until(lambda: isinstance(gui.dialog(), QFileDialog))
    gui.keys(str(manuals))
    await gui.press("Return")
    await gui.see("2 documents to search")

    await gui.press("Ctrl+K")
    gui.keys("grease bearings")
    await sees_highlighted_page(gui, 2)

    await gui.press("Ctrl+2")
    await tab_to(gui, "Connect a model", "Shift+Tab")
    await gui.press("Space")
    await gui.until(lambda: gui.focused().accessibleName() == "Endpoint")
    gui.keys(endpoint.url)
    await tab_to(gui, "Key")
    gui.keys(KEY)
    await gui.press("Return")
    await gui.see("Stored in the keyring")

    await gui.press("Ctrl+2")
    gui.keys(QUESTION)
    await gui.press("Return")
    await watches_the_answer_stream(gui, endpoint)

    await tab_to(gui, re.compile("^Passage 1"), "Shift+Tab")
    await gui.press("Return")
    await sees_highlighted_page(gui, 3)
    assert gui.focused().accessibleName() == "Document page"
    await gui.press("Esc")
    assert gui.focused().accessibleName().startswith("Passage 1")
    await finds_it_the_next_day(gui, paths)
