import threading

import docx
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication

from strongroom_core.verification.verifier import Verifier
from support.files import make_docx

TRUE = "The relief valve of the north pump opens at 12 bar."
ALSO_TRUE = "The impeller is replaced every 400 hours."
ZEBRAS, YAKS = "Zebras graze [1].", "Yaks wander."


@pytest.fixture(autouse=True)
def library(add_documents):
    return add_documents({"manual.txt": f"Grease the bearings monthly. {TRUE} {ALSO_TRUE}"})


async def paste_and_check(gui, text):
    await gui.go("check")
    QGuiApplication.clipboard().setText(text)
    await gui.press("Ctrl+V")
    await gui.press("Ctrl+Return")
    await gui.find("Export…")
    return await gui.find("Checked draft")


def drop(gui, *files):
    """Holds the files over the window and lets go. Returns what it said meanwhile."""
    data, body = QMimeData(), gui.window.centralWidget()
    data.setUrls([QUrl.fromLocalFile(str(file)) for file in files])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0))
    QApplication.sendEvent(body, QDragEnterEvent(QPointF(400, 300), *how))
    said = gui.text()
    QApplication.sendEvent(body, QDropEvent(QPointF(400, 300), *how))
    return said


async def test_a_dropped_draft_is_checked_exported_and_not_added(gui, runtime, tmp_path):
    (file := tmp_path / "report.docx").write_bytes(make_docx("# Report", f"{TRUE} {YAKS}"))
    await gui.go("check")
    said = drop(gui, file)
    assert "Drop to check it" in said and "Drop to add" not in said
    await gui.see("2 claims: 1 supported, 1 unconfirmed.")
    assert [source.name for source in runtime.library.sources()] == ["docs"]
    await gui.click("Export…")
    await gui.pick(tmp_path / "out.docx")
    await gui.see("Exported to out.docx")
    assert len(docx.Document(tmp_path / "out.docx").comments) == 2 and not gui.unnamed()

    file.write_bytes(make_docx(TRUE))
    await gui.press("F5")
    await gui.see("1 claim: 1 supported.")


async def test_the_keyboard_steps_through_doubted_claims_and_opens_evidence(gui):
    view = await paste_and_check(gui, f"{ZEBRAS} {TRUE} {YAKS}")
    assert "Zebras graze [1]" in view.toPlainText()
    for keys, position, word in (("F8", 2, "Yaks"), ("F8", 1, "Zebras"), ("Shift+F8", 2, "Yaks")):
        await gui.press(keys)
        assert f"{position} of 2 doubted" in gui.text()
        assert view.textCursor().selectedText().startswith(word)
    assert gui.window.current.reader is None

    requests = []
    gui.shell.reader_wanted.connect(requests.append)
    view.moveCursor(view.textCursor().MoveOperation.Start)
    for keys in ("Tab", "Tab", "Return"):
        await gui.press(keys)
    await gui.until(lambda: gui.window.current.reader)
    assert "12 bar" in requests[-1].passage.text and "Grease" not in requests[-1].passage.text
    assert "Supported" in gui.text() and gui.all("manual.txt", gui.window.current.page)


async def test_a_draft_is_edited_checked_again_and_copied_with_its_verdicts(gui):
    await paste_and_check(gui, YAKS)
    await gui.click("Edit the text")
    await gui.type("Draft", f"{TRUE} {YAKS}")
    await gui.click(gui.all("Check", gui.window.current.page)[0])
    await gui.see("2 claims: 1 supported, 1 unconfirmed.")
    await gui.click("Copy with verdicts")
    copied = QGuiApplication.clipboard().text()
    assert (
        copied.startswith(f"{TRUE[:-1]} (supported). {YAKS[:-1]} (unconfirmed).")
        and "manual.txt" in copied
    )


async def test_choosing_a_source_checks_again(gui, add_documents):
    add_documents({"menu.txt": "Soup is served at noon."}, "canteen")
    await paste_and_check(gui, TRUE)
    await gui.click("Documents to use")
    await gui.choose("canteen")
    await gui.see("1 claim: 1 unconfirmed.")
    assert "limited to canteen" in gui.text()


async def test_stop_keeps_the_verdicts_so_far(gui, monkeypatch):
    began, may_end, check = threading.Event(), threading.Event(), Verifier.check_sentence

    def held(*arguments, **options):
        began.set()
        may_end.wait(30)
        return check(*arguments, **options)

    monkeypatch.setattr(Verifier, "check_sentence", held)
    await gui.go("check")
    await gui.click("Paste or type")
    await gui.type("Draft", f"{TRUE} {ALSO_TRUE}")
    await gui.press("Ctrl+Return")
    await gui.until(began.is_set)
    assert "Checking claim 1 of 2" in gui.text() and not gui.all("Export…")
    await gui.click("Stop")
    may_end.set()
    await gui.see("2 claims: 1 supported, 1 not checked.")


async def test_a_bad_drop_says_why_and_loses_nothing(gui, tmp_path):
    await paste_and_check(gui, TRUE)
    drop(gui, tmp_path, tmp_path)
    await gui.see("one draft at a time")
    drop(gui, tmp_path)
    await gui.click("Discard")
    await gui.see("is a folder")
    assert "1 claim: 1 supported." in gui.text()
