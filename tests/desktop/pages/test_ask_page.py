import re
import threading

import pytest
from PySide6.QtCore import QEvent

from strongroom_core.base.documents.scope import Scope
from strongroom_desktop.shared.conversation.transcript import TURNS_AT_ONCE
from strongroom_desktop.shared.navigation import AskTarget
from support.contracts import contracts, read_contract
from support.model_server import answer, call, error, stall

PLANT = {
    "pump.txt": "The relief valve opens at 7.5 bar.",
    "boiler.txt": "The boiler valve is painted green every spring.",
}


@pytest.fixture
def plant(add_documents):
    return add_documents(PLANT)


async def ask(gui, question):
    await gui.go("ask")
    await gui.type("Question", question)
    await gui.press("Return")


async def answered(gui, question):
    await ask(gui, question)
    await gui.until(lambda: gui.all("Retry") and gui.all("Send"))
    await gui.settle()  # Qt shows what was added to a layout a moment later.


async def test_with_no_model_the_best_passages_open(gui, plant):
    await answered(gui, "When does the relief valve open?")
    await gui.find("Connect a model")
    await gui.click("Passage 1: pump.txt")
    view = await gui.find("Document text")
    await gui.until(lambda: "7.5 bar" in view.toPlainText())


async def test_stop_keeps_what_arrived_and_retry_asks_again(gui, plant, server):
    server.script(stall("It opens at"), "It opens at 7.5 bar [1].")
    await ask(gui, "When does the relief valve open?")
    await gui.see("It opens at")
    await gui.click("Stop")
    await gui.see("Stopped.")
    assert "It opens at" in gui.text()
    await gui.click("Retry")
    await gui.see("It opens at 7.5 bar")


async def test_steps_and_reasoning_are_folded(gui, plant, server):
    server.script(
        call("search_documents", query="boiler"), answer("Green [2].", reasoning="Hmm, so")
    )
    await answered(gui, "What colour is the relief valve?")
    assert "Hmm, so" not in gui.text()
    await gui.click("Reasoning")
    await gui.see("Hmm, so")
    assert gui.all(re.compile("^Search.*boiler"))


async def test_a_failure_is_shown_with_the_next_step(gui, plant, server):
    server.script(error(400, "The model is asleep"))
    await answered(gui, "Which valve?")
    assert "The model is asleep" in gui.text()
    assert gui.all("Model settings")


async def test_a_refused_question_returns_to_the_box(gui, runtime, server):
    runtime.config.set("guardrails.max_input_chars", 5)
    await ask(gui, "Far too long")
    await gui.see("guardrails.max_input_chars")
    assert (await gui.find("Question")).toPlainText() == "Far too long"
    assert not server.requests


async def test_asking_about_a_document_gives_the_model_only_that(gui, runtime, plant, server):
    server.script("Green [1].")
    gui.keys("boiler")
    await gui.click("Ask about this document")
    await gui.see("Only boiler.txt")
    await answered(gui, "What about the valve?")
    assert "painted green" in str(server.requests)
    assert "7.5 bar" not in str(server.requests)
    await gui.click("Documents to use")
    await gui.choose("docs")
    await gui.until(lambda: runtime.sessions.list()[0].scope == Scope(sources=("docs",)))


async def test_an_answer_goes_on_while_another_conversation_is_open(gui, runtime, plant, server):
    slow = stall("First half", " and second half.")
    server.script(slow, "A quick reply.")
    await ask(gui, "A slow question")
    await gui.see("First half")
    await gui.click("New conversation")
    await answered(gui, "A quick question")
    assert "First half" not in gui.text()
    await gui.click_row("Conversations", "Answering")
    slow.release()
    await gui.see("First half and second half")


async def test_conversations_are_searched_renamed_exported_and_deleted(
    gui, runtime, plant, server, tmp_path
):
    server.script("It is painted green [1].", "At 7.5 bar [1].")
    await answered(gui, "Boiler colour?")
    await gui.click("New conversation")
    await answered(gui, "Relief pressure?")
    await gui.type("Search conversations", "painted")
    conversations = await gui.find("Conversations")
    await gui.until(lambda: len(gui.rows(conversations)) == 1)
    await gui.click_row("Conversations", "Boiler colour?")
    await gui.click("Conversation actions")
    await gui.choose("Rename…")
    await gui.type("Title", "Paint")
    await gui.click("Save")
    await gui.until(lambda: gui.rows(conversations)[0].startswith("Paint,"))
    await gui.click("Conversation actions")
    await gui.choose("Export…")
    await gui.pick(tmp_path / "paint.md")
    await gui.until((tmp_path / "paint.md").exists)
    assert "painted green" in (tmp_path / "paint.md").read_text(encoding="utf-8")
    await gui.click("Conversation actions")
    await gui.choose("Delete…")
    await gui.click("Delete")
    await gui.until(lambda: len(runtime.sessions.list()) == 1)
    assert runtime.sessions.list()[0].title == "Relief pressure?"
    await gui.until(lambda: "painted green" not in gui.text())


async def test_a_proposal_is_approved_in_the_conversation(gui, runtime, plant, server):
    server.script(call("save_note", title="Valve", text="Opens at 7.5 bar [1]."), "Proposed.")
    await answered(gui, "Save a note on the relief valve")
    assert not runtime.workspace.notes.list()
    await gui.click(re.compile("^Approve"))
    await gui.until(runtime.workspace.notes.list)


async def test_a_turn_keeps_its_buttons_while_its_table_is_filled(gui, server, add_documents):
    add_documents(contracts(2))
    may_answer = threading.Event()
    server.script(call("extract_table", table="Parties", fields=["party"]), "Proposed.")
    server.respond = lambda body: may_answer.wait(60) and read_contract(body)
    await answered(gui, "Make a table of the parties")
    await gui.click("Approve")
    await gui.see("Filling “Parties”")
    await gui.settle(0.3)
    may_answer.set()
    await gui.see("The table “Parties” has 2 rows")
    await gui.quiet()
    assert gui.all("Retry")
    assert gui.all("Copy")


async def test_a_new_conversation_has_its_title_and_menu_whatever_is_searched(gui, runtime, server):
    server.script("Green.", "Blue.")
    await answered(gui, "Boiler colour?")
    await gui.type("Search conversations", "boiler")
    await gui.click("New conversation")
    await answered(gui, "Pump colour?")
    await gui.click("Conversation actions")
    await gui.choose("Rename…")
    await gui.type("Title", "Paintwork")
    await gui.click("Save")
    await gui.see("Paintwork")
    assert len(gui.rows(await gui.find("Conversations"))) == 1


async def test_a_conversation_is_deleted_while_it_is_answered(gui, runtime, server):
    server.script(stall("First half"))
    await ask(gui, "A slow question")
    await gui.see("First half")
    await gui.click("Conversation actions")
    await gui.choose("Delete…")
    await gui.click("Delete")
    await gui.see("Your conversations appear here")
    await gui.settle(0.3)
    assert not gui.dialog()


async def test_a_long_conversation_shows_its_end_first(gui, runtime, server):
    server.respond = lambda body: f"Reply {len(server.requests)}."
    session = None
    for number in range(TURNS_AT_ONCE + 2):
        session = (await runtime.agent.ask(f"Question {number}?", session)).session
    await gui.go(AskTarget(session=session))
    await gui.until(lambda: len(gui.all("Answer")) == TURNS_AT_ONCE)
    [retry] = gui.all("Retry")
    await gui.until(lambda: not retry.visibleRegion().isEmpty())
    await gui.click("Show earlier questions")
    await gui.see("Reply 1 ")


async def test_finished_turns_leave_no_widgets_behind(gui, themed_app, plant, server):
    server.respond = lambda body: "It opens at 7.5 bar [1]."
    counts = []
    for _ in range(3):
        await answered(gui, "When does the relief valve open?")
        await gui.click("New conversation")
        themed_app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        counts.append(len(themed_app.allWidgets()))
    assert counts[2] <= counts[1]


async def test_an_outage_leaves_the_best_passages_and_a_new_conversation_leaves_none(
    gui, server, add_documents
):
    add_documents({"pump.txt": "The relief valve opens at 7 bar."})
    server.respond = lambda _: error(503)
    await gui.go(AskTarget(question="Which valve?"))
    await gui.see("Best passages")
    await gui.click(re.compile("^Passage 1:"))
    await gui.find("Open original")
    await gui.click("New conversation")
    assert gui.window.current.reader is None
