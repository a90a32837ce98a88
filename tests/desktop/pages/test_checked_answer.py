"""An answer on the Ask page, from the moment that it is whole until it is copied or saved."""

import re
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.records.conversations.transcript import Citation, TurnResult
from strongroom_desktop.shared.navigation import AskTarget
from support.files import make_pdf
from support.model_server import stall

QUESTION = "When does the relief valve open?"
TRUE = "The relief valve opens at 7.5 bar"
FALSE = "The relief valve opens at 9.5 bar"
PARAPHRASE = "Pressure makes it give way"


@pytest.fixture
def plant(add_documents):
    return add_documents(
        {
            "pump.txt": f"The pump stands in the yard. {TRUE}. It is tested often.",
            "boiler.txt": "The boiler valve is painted green every spring.",
        }
    )


@pytest.fixture
def may_check(runtime, monkeypatch):
    """Holds the local checks back until it is set, or until they are stopped."""
    event, check = threading.Event(), runtime.verifier.check

    def held(_, *arguments, stop, **options):
        while not (event.wait(0.01) or stop.is_cancelled):
            pass
        return check(*arguments, stop=stop, **options)

    monkeypatch.setattr(type(runtime.verifier), "check", held)
    yield event
    event.set()


async def answered(gui, question=QUESTION):
    await gui.go(AskTarget(question=question))
    await finished(gui)


async def finished(gui):
    await gui.until(lambda: gui.all("Retry") and gui.all("Send"))
    await gui.settle()


async def stored(gui, runtime, server, **ending):
    """Opens a conversation whose only turn has this ending."""
    server.script("Draft.")
    turn = await runtime.agent.ask(QUESTION)
    runtime.sessions.append(turn.session, TurnResult("answered", **ending))
    await gui.go(AskTarget(session=turn.session))
    await finished(gui)


def shown(gui):
    words = gui.all("Answer")[-1].toPlainText().replace("\u2060", "")
    return " ".join(words.split()).replace(" .", ".")


async def choose(gui, face):
    answer = await gui.find("Answer")
    at = answer.cursorRect(answer.document().find(face)).center() - QPoint(3, 0)
    QTest.mouseClick(answer.viewport(), Qt.MouseButton.LeftButton, pos=at)


async def test_the_answer_comes_first_and_its_verdicts_move_nothing(gui, plant, server, may_check):
    # Long enough to scroll. Without the headings it would be stopped as a loop.
    server.script("\n\n".join(f"{TRUE} [1].\n\n### Yard {yard}" for yard in "BCDEFGHJKLMNPQRSTUVW"))
    await gui.go(AskTarget(question=QUESTION))
    await gui.see("Checking")
    assert shown(gui).startswith(f"{TRUE} ○1.") and gui.all("Stop") and not gui.all("Copy")
    await gui.settle(0.5)
    answer = await gui.find("Answer")
    before = answer.mapToGlobal(QPoint()), answer.size()
    may_check.set()
    await finished(gui)
    assert shown(gui).startswith(f"{TRUE} ✓1.") and "Checking" not in gui.text()
    assert (answer.mapToGlobal(QPoint()), answer.size()) == before


async def test_stop_while_checking_keeps_the_answer_unchecked(gui, plant, server, may_check):
    server.script(f"{TRUE} [1].")
    await gui.go(AskTarget(question=QUESTION))
    await gui.see("Checking")
    await gui.click("Stop")
    await finished(gui)
    assert shown(gui) == f"{TRUE} ○1."
    assert gui.all("1 claim: 1 not checked")


async def test_a_contradiction_shows_while_it_is_corrected(gui, plant, server):
    second = stall("The relief valve", " opens at 7.5 bar [1].")
    server.script(f"{FALSE} [1].", second)
    await gui.go(AskTarget(question=QUESTION))
    await gui.see("The passage says:")
    await gui.see("Correcting the answer…")
    assert shown(gui) == f"{FALSE} ✗1." and gui.all("Stop")
    second.release()
    await finished(gui)
    assert shown(gui) == f"{TRUE} ✓1." and "The passage says:" not in gui.text()
    assert f"The first answer said: “{FALSE}.”" in gui.text()


async def test_a_mark_opens_just_its_words(gui, plant, server):
    server.script(f"{TRUE} [1].")
    await answered(gui)
    await choose(gui, "✓1")
    view = await gui.find("Document text")
    [marked] = await gui.until(view.extraSelections)
    assert marked.cursor.selectedText().rstrip(".") == TRUE
    assert "changed" not in gui.text() and "differently" not in gui.text()


async def test_words_that_a_page_has_twice_are_marked_where_they_were_cited(
    gui, runtime, add_documents
):
    file = add_documents({"a.pdf": make_pdf("Old limit 7 bar, new limit 7 bar")}) / "a.pdf"
    [passage] = runtime.library.document(str(file)).passages
    await gui.go("ask")
    gui.shell.open_passage(passage.narrowed("limit 7 bar"))
    page = await gui.find("Document page")
    [first] = await gui.until(lambda: page.paper.passage)
    gui.shell.open_passage(passage.narrowed("new limit 7 bar").narrowed("limit 7 bar"))
    await gui.until(lambda: page.paper.passage and page.paper.passage[0].left() > first.right())


async def test_a_calculation_opens_as_its_text(gui):
    await gui.go("ask")
    gui.shell.open_passage(Passage("", "Calculation", "", None, "7.5 * 2 = 15", 0, 12, ""))
    await gui.see("7.5 * 2 = 15")
    assert "no longer" not in gui.text() and not gui.all("Open original")


async def test_a_document_is_not_named_by_an_identifier(gui, add_documents, server):
    add_documents({"pump.html": f"<title>0000320187-21-000028</title><p>{TRUE}."})
    server.script(f"{TRUE} [1].")
    await answered(gui)
    await gui.click("Passage 1: pump.html")
    await gui.find("Document text")
    await gui.click("Copy")
    assert "0000320187" not in gui.text() + QGuiApplication.clipboard().text()


async def test_only_used_passages_are_sources_and_the_rest_are_folded(gui, plant, server):
    server.script(f"{TRUE}. {PARAPHRASE} [9].")
    await answered(gui)
    assert shown(gui).startswith(f"{TRUE} ✓1*. {PARAPHRASE} no passage 9")
    assert "1 source:" in gui.text() and "1 matched by Strongroom" in gui.text()
    assert gui.all("Passage 1: pump.txt") and not gui.all("Passage 2: boiler.txt")
    await gui.click("1 more passage was read")
    await gui.find("Passage 2: boiler.txt")
    await gui.click("Copy")
    assert "[9] (unverified)" in QGuiApplication.clipboard().text()


async def test_a_contradiction_is_in_plain_sight_and_in_the_copy(gui, runtime, plant, server):
    text = f"{FALSE} [1]. Bob checks it."
    cut = text.index(" Bob")
    claims = (
        Claim(0, cut, "contradicted", "It has 7.5.", (Evidence(1, TRUE),)),
        Claim(cut + 1, len(text), "unconfirmed", "Bob is not named."),
    )
    await stored(
        gui, runtime, server, answer=text, claims=claims, corrected=("It is **red** [1].",)
    )
    assert f"The passage says: “{TRUE}”" in gui.text()
    assert "The first answer said: “It is red.”" in gui.text()
    assert "Bob is not named." not in gui.text()
    await gui.click("2 claims: 1 contradicted, 1 unconfirmed")
    await gui.see("Unconfirmed. Bob is not named.")
    await gui.click("Copy")
    copied = QGuiApplication.clipboard().text()
    for part in (
        "(contradicted)",
        "It has 7.5.",
        TRUE,
        "Bob is not named.",
        str(plant / "pump.txt"),
    ):
        assert part in copied
    assert gui.unnamed() == []


async def test_an_old_answer_is_not_checked_and_keeps_its_warnings(gui, runtime, plant, server):
    text = f"{TRUE} [1]. It says “never touch it” [1]."
    first, second = (Citation(1, *found.span()) for found in re.finditer(r"\[1]", text))
    citations = first, replace(second, problem="It is not in this passage.")
    await stored(gui, runtime, server, answer=text, citations=citations)
    assert shown(gui) == f"{TRUE} 1. It says “never touch it” ?1."
    assert gui.text().count("not checked") == 1


async def test_a_declined_answer_offers_a_search_and_no_note(gui, plant, server):
    server.script("I could not find that in the documents.")
    await answered(gui)
    assert "No answer was found" in gui.text() and "claim" not in gui.text()
    assert gui.all("2 passages were read") and not gui.all("Save as note")


async def test_a_missing_checker_is_explained_once(gui, plant, server):
    server.respond = lambda _: f"{PARAPHRASE} [1]."
    await answered(gui)
    await gui.type("Question", "And when does the relief valve open?")
    await gui.press("Return")
    await gui.until(lambda: len(gui.all("Copy")) == 2)
    await gui.see("checker install")
    assert gui.text().count("checker install") == 1


async def test_an_answer_is_saved_as_a_note_with_its_verdicts(gui, runtime, plant, server):
    server.script(f"{TRUE} [1].")
    await answered(gui)
    await gui.click("Save as note")
    await gui.type("Name", "Valve")
    await gui.click("Save")
    await gui.find("Open note")
    assert [claim.verdict for claim in runtime.workspace.notes.get("Valve").claims] == ["supported"]


async def test_edit_question_puts_it_back_in_the_box(gui, plant, server):
    server.script(f"{TRUE} [1].")
    await answered(gui)
    await gui.click("Edit question")
    assert gui.focused().toPlainText() == QUESTION


async def test_a_changed_document_no_longer_supports_an_answer(gui, plant, server, add_documents):
    server.script(f"{TRUE} [1].")
    await answered(gui)
    assert shown(gui) == f"{TRUE} ✓1."
    add_documents({"pump.txt": f"{FALSE}."})
    await gui.until(lambda: shown(gui) == f"{TRUE} ○1.")
    await gui.click("Copy")
    assert f"{TRUE} [1] (not checked)." in QGuiApplication.clipboard().text()


async def test_retry_replaces_the_answer_unless_none_comes(gui, runtime, plant, server):
    server.script(f"{FALSE} [1].", f"{FALSE} [1].")
    server.respond = lambda _: "The valve is red [1]."
    await answered(gui)
    await gui.click("Retry")
    await gui.until(lambda: "is red" in gui.text() and gui.all("Retry"))
    assert "9.5 bar" not in gui.text() and "9.5 bar" not in str(server.received[-1].body)
    runtime.config.set("model.endpoint", f"{server.origin}/nowhere")
    await gui.click("Edit question")
    await gui.press("Return")
    await gui.click("The answer that this was to replace")
    await gui.see("is red")
    assert len(runtime.sessions.turns(runtime.sessions.list()[0].id)) == 1
