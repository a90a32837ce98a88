from PySide6.QtCore import QTime

from strongroom_core.work.flows.definition import flow_from, read_flow, templates
from strongroom_desktop.pages.flows.form import FlowForm
from support.flows import careful_reader, incident_flow, reports, text_of
from support.model_server import call, stall


async def test_the_count_says_why_a_date_selects_less_than_in_search(gui, add_documents):
    add_documents({"old.md": "---\ndate: 2019-12-31\n---\nAn incident."})
    await gui.go("flows")
    await gui.click("Use the template Incident register")
    await gui.type("Query", "before:2020")
    await gui.see("That leaves out 1 document that Search finds.")


async def test_a_template_is_tried_scheduled_and_saved(gui, runtime, server, add_documents):
    add_documents(reports(4))
    server.respond = careful_reader
    await gui.go("flows")
    await gui.click("Use the template Incident register")
    await gui.see("Selects 4 documents now.")
    await gui.click("Try on three documents")
    await gui.until(lambda: gui.text().count("Passes the gate") == 3)
    await gui.click("Close")
    assert runtime.flows.list() == runtime.workspace.tables.list() == []
    (await gui.find("When it runs")).choose("days")
    (await gui.find("Friday")).click()
    (await gui.find("Time of day")).setTime(QTime(18, 30))
    await gui.click("Add a field")
    gui.keys("site")
    assert gui.unnamed() == []
    await gui.click("Save flow")
    await gui.see("No runs yet")
    flow = runtime.flows.find("Incident register")
    assert (flow.schedule, flow.fields[-1].name) == ("30 18 * * 1,2,3,4", "site")
    assert runtime.audit.latest(1, text="flow saved")[0].surface == "window"


async def test_the_form_gives_back_every_flow_unchanged(gui, runtime):
    form = FlowForm()
    odd = incident_flow(schedule="*/5 8-17 * * 1-5", max_tokens=7, select={"look_back_days": 0})
    for flow in [*templates(), odd, incident_flow(schedule="20 * * * *")]:
        form.set(flow.as_data())
        assert flow_from(form.value()) == flow


async def test_a_run_is_stopped_resumed_and_its_log_shown(gui, runtime, server, add_documents):
    add_documents(reports(2))
    runtime.flows.save(incident_flow())
    stalled = stall()
    server.script(careful_reader, careful_reader, stalled)
    server.respond = careful_reader
    await gui.go("flows")
    await gui.click("Run")
    await gui.until(stalled.reached.is_set)
    await gui.click("Stop")
    await gui.see("Stopped | 2 documents: 1 written, 1 waiting")
    await gui.click("Run")
    await gui.see("report-0001.txt | Row added.")
    await gui.click_row("Runs", "Stopped")
    await gui.see("report-0000.txt | Row added.")


async def test_import_names_a_bad_field_and_export_writes_the_flow(gui, runtime, tmp_path):
    flow, file = incident_flow(select={}), tmp_path / "in.json"
    file.write_text(flow.as_json().replace('"gate"', '"gait"'), encoding="utf-8")
    await gui.go("flows")
    await gui.click("Import")
    await gui.pick(file)
    await gui.see("gait: is not a known key")
    file.write_text(flow.as_json(), encoding="utf-8-sig")
    await gui.click("Import")
    await gui.pick(file)
    await gui.click("Save flow")
    await gui.click("More for this flow")
    await gui.choose("Export…")
    await gui.pick(tmp_path / "out.json")
    await gui.see("Exported")
    assert read_flow(tmp_path / "out.json") == flow


async def test_the_assistant_changes_the_flow_being_edited(gui, runtime, server):
    runtime.flows.save(incident_flow(select={}))
    server.script(call("save_flow", name="incidents", fields=["cause"]), "It awaits your approval.")
    await gui.go("flows")
    await gui.click("Edit")
    await gui.type("Gate question", "Did a pump fail?")
    await gui.type("Question", "Also take the cause")
    await gui.click("Send")
    await gui.see("Field: cause (text)")
    assert "Did a pump fail?" in text_of(server.requests[0])
    await gui.type("Summary", "Typed meanwhile")
    await gui.click("Approve")
    await gui.until(lambda: len(gui.all("Field name")) == 4)
    assert (await gui.find("Summary")).text() == "Typed meanwhile"
    assert runtime.flows.find("incidents").gate == "Did a pump fail?"
    await gui.click("Undo")
    await gui.until(lambda: len(gui.all("Field name")) == 3)


async def test_unsaved_changes_are_not_dropped_unasked(gui, runtime):
    await gui.go("flows")
    await gui.click("Start with a blank flow")
    await gui.type("Query", "pump")
    await gui.click("Save flow")
    await gui.see("name: must not be empty")
    await gui.click("Back to flows")
    await gui.click("Cancel")
    assert (await gui.find("Query")).text() == "pump"
    await gui.restart()
    await gui.go("flows")
    assert (await gui.find("Query")).text() == "pump"
    await gui.click("Back to flows")
    await gui.click("Discard")
    await gui.restart()
    await gui.go("flows")
    await gui.see("Or start from a template")
