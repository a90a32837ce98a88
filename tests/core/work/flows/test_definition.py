import json

import pytest

from strongroom_core.work.flows.definition import (
    BadFlowError,
    flow_from,
    outline,
    read_flow,
    template,
    templates,
)
from strongroom_core.work.flows.steps import read_answer

DOCUMENTED = """{
  "name": "incidents",
  "select": {"source": "reports", "query": "type:pdf after:2026"},
  "gate": "Is this an incident report?",
  "fields": [{"name": "date", "type": "date", "description": "Wann es geschah – früh"}],
  "table": "incidents",
  "schedule": "0 7 * * 1-5"
}"""
VALID = json.loads(DOCUMENTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_however_notepad_saved_it(tmp_path, encoding):
    file = tmp_path / "flow.json"
    file.write_bytes(DOCUMENTED.replace("\n", "\r\n").encode(encoding))
    assert read_flow(file).as_data() == VALID


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"name": None}, "name: is required"),
        ({"name": "  "}, "name: must not be empty"),
        ({"select": None}, "select: is required"),
        ({"select": "reports"}, "select: must be a JSON object"),
        ({"select": {"sorce": "x"}}, "select.sorce: is not a known key"),
        ({"table": None}, "table: "),
        ({"note": "digest"}, "note: "),
        ({"gate": True}, "gate: must be a valid string"),
        ({"fields": "date"}, "fields: must be a list"),
        ({"fields": [{"name": "a", "type": "colour"}]}, "fields[0].type: must be 'text'"),
        ({"fields": [{"type": "date"}]}, "fields[0].name: is required"),
        ({"fields": [{"name": "a"}, {"name": "A"}]}, "fields: two columns"),
        ({"schedule": "0 25 * * *"}, "schedule: '0 25 * * *' is not a schedule. Bad hour"),
        ({"schedule": "0 7 30 2 *"}, "schedule: "),
        ({"schedule": "* * * * * *"}, "schedule: "),
        ({"max_documents": 0}, "max_documents: "),
        ({"shedule": "0 7 * * *"}, "shedule: is not a known key"),
    ],
)
def test_a_bad_flow_is_refused_with_the_field_named(change, named):
    with pytest.raises(BadFlowError) as refusal:
        flow_from(VALID | change)
    assert str(refusal.value).startswith(named)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"name": "a",,\n}', "line 2"),
        ("", "line 1"),
        ("[]", "must be a JSON object"),
        ('{"table": "a", "table": "b"}', "table: is given twice"),
        ('{"name": "\\ud800", "select": {}, "table": "t"}', "name: "),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(" " * 300_000, "larger than", id="large"),
    ],
)
def test_a_file_that_is_no_flow_is_refused(tmp_path, text, said):
    file = tmp_path / "flow.json"
    file.write_text(text, encoding="utf-8")
    with pytest.raises(BadFlowError, match=said):
        read_flow(file)


def test_every_template_can_be_saved_and_survives_export(runtime, tmp_path):
    assert len(templates()) == 8
    for flow in templates():
        runtime.flows.save(flow)
        runtime.flows.export(runtime.flows.get(flow.name).flow, tmp_path / "out.json")
        assert read_flow(tmp_path / "out.json") == flow
    assert template("incident-register").name == "Incident register"


def test_the_outline_leaves_no_part_of_a_flow_unsaid():
    flow = flow_from(VALID)
    changes = {
        "name": "x",
        "description": "x",
        "gate": "x",
        "row_for": "x",
        "summary": "x",
        "table": "x",
        "note": "x",
        "schedule": "",
        "fields": (),
        "max_documents": 1,
        "max_tokens": 1,
        "select": flow.select.model_copy(update={"look_back_days": 0}),
    }
    assert set(changes) == set(type(flow).model_fields)
    for key, value in changes.items():
        assert outline(flow.model_copy(update={key: value})) != outline(flow)


@pytest.mark.parametrize(
    ("answer", "replies"),
    [
        ("no", ["no", "No.", " NO\n", "**No**", "No, it is a menu.", "Answer: no", "No - a menu"]),
        ("no", ['{"answer": "no"}']),
        ("yes", ["yes", "Yes, there is no doubt."]),
        ("unclear", ["", "Maybe", "No idea", "Not sure", "Nothing", "No/yes", "No. Well, yes."]),
        ("unclear", ["No-one can tell", "I cannot say no", "November"]),
    ],
)
def test_only_a_plain_no_keeps_a_document_out(answer, replies):
    assert [read_answer(reply) for reply in replies] == [answer] * len(replies)
