import pytest

from strongroom_core.library import file_name
from support.model_server import stall
from support.research import FIRMS, QUESTION, SALES, STAFF, calls_of, researcher


@pytest.fixture(autouse=True)
def firms(add_documents, server):
    server.context_tokens = 8192
    server.respond = researcher()
    return add_documents(FIRMS)


async def plan(gui):
    await gui.go("ask")
    await gui.click("Job")
    await gui.choose("Research")
    await gui.type("Question", QUESTION)
    await gui.press("Return")
    await gui.find("Start")


def stored(runtime):
    [plan] = runtime.research.unfinished()
    return {part.question: [file_name(path) for path in part.paths] for part in plan.parts}


async def test_the_plan_is_edited_and_then_carried_out(gui, runtime, server):
    await plan(gui)
    assert "Budget: up to 5 model calls" in gui.text()
    assert "NORVIK_2022.txt, TALBOTMILLS_2022.txt" in gui.text()
    assert gui.unnamed() == []
    assert not calls_of(server, "read")
    await gui.click("Remove part 1")
    await gui.see("Budget: up to 3 model calls")
    await gui.click("Documents of this part")
    await gui.choose("TALBOTMILLS_2022.txt")
    await gui.until(lambda: stored(runtime) == {SALES: ["NORVIK_2022.txt"]})
    await gui.click("Add a part")
    await gui.type("Part 2", "How many had Norvik in 2018 employed?")
    await gui.click("Start")
    await gui.see("Norvik employed 900 people")
    await gui.find("Approve")
    assert "Norvik had sales of $40 million" in gui.text()
    assert len(calls_of(server, "read")) == 2
    await gui.until(lambda: not gui.all("Start") and not gui.all("Resume"))


async def test_a_document_is_added_by_name_and_a_wrong_name_is_refused(gui, runtime):
    await plan(gui)
    for name, outcome in (("nothing", 'called "nothing"'), ("canteen", "canteen.txt")):
        await gui.click("Documents of this part")
        await gui.choose("Add a document…")
        await gui.type("File name, or a part of it", name)
        await gui.press("Return")
        await gui.see(outcome)
    assert stored(runtime)[SALES][-1] == "canteen.txt"
    assert len(stored(runtime)[STAFF]) == 2


async def test_stopped_research_is_resumed_after_a_restart(gui, runtime, server):
    runtime.config.set("work.parallel_documents", 1)
    await plan(gui)
    server.respond = researcher(read=lambda body: stall() if len(server.requests) == 4 else None)
    await gui.click("Start")
    await gui.see("2 of 4")
    await gui.until(lambda: len(server.requests) == 4)
    await gui.click("Stop")
    await gui.see("Stopped.")
    await gui.restart()
    await gui.go("ask")
    await gui.see("Budget: up to 3 model calls")
    assert len(gui.all("Resume")) == 1
    await gui.click("Resume")
    await gui.see("What was and was not read")
    assert len(calls_of(server, "read")) == 5


async def test_a_long_step_does_not_cut_the_report_short(gui, runtime, server):
    server.respond = researcher(
        f"Of {'all the works, offices and yards, ' * 7}how many were employed?"
    )
    await gui.go("ask")
    await gui.type("Question", f"Research how large Norvik was in 2022. {'It matters. ' * 30}")
    await gui.press("Return")
    await gui.click("Start")
    await gui.find("Approve")
    await gui.quiet()
    assert [view.verticalScrollBar().maximum() for view in gui.all("Answer")] == [0, 0]
    assert "Research: how large" in runtime.proposals.list()[0].summary
