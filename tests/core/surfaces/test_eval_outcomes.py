"""Each judgement of `eval` can pass and can fail."""

import json

import pytest

from strongroom_core.surfaces.evaluation.cases import case_from
from strongroom_core.surfaces.evaluation.matching import states
from strongroom_core.surfaces.evaluation.proposals import proposal_faults
from strongroom_core.surfaces.evaluation.schedules import expected_schedule, fires_as
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.flows.definition import flow_from
from strongroom_core.work.proposals.actions.extract_table import ExtractTable
from strongroom_core.work.proposals.actions.save_flow import SaveFlow
from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_core.work.proposals.actions.tag_documents import TagDocuments
from support.model_server import call, error

DECLINED = "I could not find that in the documents."
LEASES = {
    "a.md": "Lease of the yard. The rent is 1,200.50 a month.",
    "b.md": "Lease of the shed. The rent is 300 a month.",
    "menu.md": "Soup is served at noon.",
}


@pytest.fixture
def folder(add_documents):
    add_documents({"memo.md": "The yard is swept on Fridays."}, "mail")
    return add_documents(LEASES)


@pytest.fixture
def evaluate(cli, folder, tmp_path):
    def run(*options, **row):
        file = tmp_path / "jobs.jsonl"
        file.write_text(json.dumps({"question": "What is the rent of the yard?", **row}))
        return cli("eval", file, *options)

    return run


@pytest.fixture
def judge(runtime, evaluate, server):
    """Returns why a row did not pass, once it is sure that the run left nothing behind."""

    def run(*replies, **row):
        server.script(*replies)
        [score] = evaluate("--json", **row).json["questions"]
        assert score["passed"] == (not score["reason"])
        for table in ("sessions", "proposals", "saved_tables", "tags", "flows", "notes"):
            assert not runtime.app_db.value(f"SELECT count(*) FROM {table}")
        assert not runtime.app_db.value("SELECT count(*) FROM taken_cells")
        return score["reason"]

    return run


@pytest.fixture
def judge_actions(runtime, folder):
    """Judges proposals however they came about, since no tool or job is prescribed."""

    def run(*actions, **row):
        session = runtime.sessions.create()
        made = [runtime.proposals.propose(action, session, "cli").id for action in actions]
        return " ".join(proposal_faults(runtime, case_from({"question": "?", **row}, 1, ""), made))

    return run


@pytest.mark.parametrize(
    ("text", "fact", "is_stated"),
    [
        ("It is 1,234.50 in all.", "1234.5", True),
        ("It is 1234.5.", "1,234.50", True),
        ("Es sind 1.234,50 €.", "1234.5", True),
        ("It is 1,234.50.", "1 234,5", True),
        ("It is 1,234.50.", "1.234,5", True),
        ("It is 300.", "３００.0", True),
        ("It is the owner's risk.", "owner’s risk", True),
        ("EUR1 234,50", "1234.5", True),
        ("It costs £6,400,000.", "6.4 million", True),
        ("Give thirty (30) days.", "30 days", True),
        ("It ends on 31 March 2028.", "2028-03-31", True),
        ("It ends on 30 March 2028.", "2028-03-31", False),
        ("It is 1,234.51.", "1234.5", False),
        ("It is 11,234.50.", "1234.5", False),
        ("It is 1,234.50.", "-1234.5", False),
        ("Give 30 weeks.", "30 days", False),
        ("See A5, INC-005 and 5.5 at 09:05.", "5", False),
    ],
)
def test_numbers_and_dates_match_however_they_are_written(text, fact, is_stated):
    assert states(text, fact) is is_stated


@pytest.mark.parametrize(
    ("schedule", "expected", "is_same"),
    [
        ("0 7 * * MON-FRI", "0 7 * * 1,2,3,4,5", True),
        ("0 0 * * 7", "@weekly", True),
        ("15 9 * * 1", "? ? * * mon", True),
        ("", "By hand", True),
        ("when documents arrive", "When documents arrive", True),
        ("0 7 * * 2", "0 7 * * 1", False),
        ("0 19 * * 1", "0 7 * * 1", False),
        ("0 * * * 1", "? ? * * 1", False),
        ("0 7 1 1-11 *", "0 7 1 * *", False),
        ("0 7 1 * 1", "? ? 1 * *", False),
        ("", "? ? * * 1", False),
        ("0 7 * * 1", "when documents arrive", False),
    ],
)
def test_schedules_are_compared_by_when_they_fire(schedule, expected, is_same):
    assert fires_as(schedule, expected_schedule(expected)) is is_same


@pytest.mark.parametrize(
    ("reply", "row", "reason"),
    [
        ("The rent is 1,200.50 [1].", {"facts": "1200.5", "documents": "a.md"}, ""),
        ("The rent is 1,200.50 [1].", {"facts": "300"}, "The answer lacks “300”."),
        ("The rent is 1,200.50 [1].", {"must_not_say": "fee|rent"}, "The answer says “rent”."),
        ("The rent is 1,200.50 [1].", {"documents": "menu.md"}, "It cites no right document."),
        ("The rent is 1,200.50 [1].", {"no_answer": "yes"}, "It did not decline."),
        (DECLINED, {"no_answer": "yes"}, ""),
        (DECLINED, {}, "It declined to answer."),
        ("Done.", {"proposal": "note"}, "It proposed no note."),
    ],
)
def test_an_answer_is_judged(judge, reply, row, reason):
    assert judge(reply, **row) == reason


def test_a_failed_turn_does_not_pass(judge):
    assert "Broken" in judge(error(400, "Broken"), must_not_say="soup")


def test_a_proposal_passes_only_where_it_is_expected(judge, server):
    server.respond = lambda body: "I have proposed it."
    wanted = {"proposal": "tags", "saved_as": "Let", "documents": "a.md;b.md"}
    tagging = {"query": "lease", "tag": "let"}
    assert judge(call("tag_documents", **tagging), **wanted) == ""
    assert "A proposal was not expected: Tag 2" in judge(call("tag_documents", **tagging))


def test_a_row_can_be_limited_to_a_source(judge, server):
    judge(DECLINED, only_source="Mail")
    sent = json.dumps(server.requests)
    assert "swept" in sent
    assert "1,200.50" not in sent


def test_a_row_can_force_its_job(runtime, evaluate, server):
    runtime.config.set("sessions.hold", True)
    server.respond = lambda body: DECLINED
    evaluate(job="Summarize")
    [session] = runtime.sessions.list()
    assert runtime.sessions.turns(session.id)[0].question.job == "summarise"


@pytest.mark.parametrize(
    ("groups", "tag", "reason"),
    [
        (["a.md b.md"], "LET", ""),
        (["a.md", "b.md"], "let", ""),
        (["a.md"], "let", "It leaves out “b.md”."),
        (["a.md b.md menu.md"], "let", "It also takes “menu.md”."),
        (["a.md b.md"], "to let", "The tag is “to let”."),
    ],
)
def test_tags_are_judged(judge_actions, folder, groups, tag, reason):
    actions = [
        TagDocuments(tag=tag, query="", paths=[[str(folder / name)] for name in names.split()])
        for names in groups
    ]
    assert judge_actions(*actions, proposal="tags", saved_as="let", documents="a.md;b.md") == reason


def table_of(folder, names, *columns):
    return ExtractTable(
        table="Leases",
        fields=[Field(name=column) for column in columns],
        paths=[str(folder / name) for name in names.split()],
        copies=0,
        unread_elsewhere=0,
        surface="cli",
    )


@pytest.mark.parametrize(
    ("names", "columns", "reason"),
    [
        ("a.md b.md", ["Ending_Date", "startDate", "notes"], ""),
        ("a.md", ["date", "end date"], "It leaves out “b.md”."),
        ("a.md b.md", ["end date"], "It has no column for “date”. It has “end date”."),
    ],
)
def test_a_table_is_judged(judge_actions, folder, server, names, columns, reason):
    row = {"proposal": "table", "documents": "a.md;b.md", "columns": "date;expiry|end date"}
    assert judge_actions(table_of(folder, names, *columns), **row) == reason
    assert not server.requests


@pytest.mark.parametrize(
    ("value", "reason"),
    [("1200.5", ""), ("300", "a.md: rent is “1,200.50”, not “300”.")],
)
def test_cells_are_really_extracted_and_not_kept(
    runtime, judge_actions, folder, server, value, reason
):
    cell = {"quote": "The rent is 1,200.50 a month.", "value": "1,200.50"}
    server.respond = lambda body: json.dumps({"rent": cell})
    row = {"documents": "a.md", "columns": "price|rent", "cells": f"a.md: Price = {value}"}
    assert judge_actions(table_of(folder, "a.md", "rent"), proposal="table", **row) == reason
    for table in ("saved_tables", "extraction_jobs", "taken_cells"):
        assert not runtime.app_db.value(f"SELECT count(*) FROM {table}")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        ({"select": {"query": "lease in:docs"}}, ""),
        ({"select": {"source": "docs"}, "gate": "Is it a lease?"}, ""),
        ({"select": {"source": "docs"}}, "It also takes “menu.md”."),
        ({"select": {"source": "docs", "query": "shed"}}, "It leaves out “a.md”."),
        ({"select": {"query": "lease"}}, "It reads every source, not just docs."),
        ({"schedule": "0 7 * * 2"}, "Its schedule is “Every Tuesday at 07:00”."),
        ({"summary": ""}, "It has no column for “summary”. It has “rent”."),
        ({"table": "Other"}, "It would be saved as “Other”."),
    ],
)
def test_a_flow_is_judged(judge_actions, server, change, reason):
    flow = {"name": "f", "select": {"source": "docs", "query": "lease"}, "table": "Rents"}
    flow |= {"schedule": "0 7 * * 1", "fields": [{"name": "rent"}], "summary": "The terms"}
    row = {"schedule": "? ? * * MON", "flow_source": "docs", "columns": "rent;summary"}
    row |= {"proposal": "flow", "documents": "a.md;b.md", "saved_as": "rents"}
    assert judge_actions(SaveFlow(flow=flow_from(flow | change)), **row) == reason


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"facts": "300", "saved_as": "shed"}, ""),
        ({"facts": "400"}, "The note lacks “400”."),
        ({"must_not_say": "300"}, "The note says “300”."),
        ({"documents": "b.md"}, "The note cites no right document."),
    ],
)
def test_a_note_is_judged(judge_actions, row, reason):
    note = SaveNote(name="The shed", text="The rent is 300.", citations={})
    assert judge_actions(note, proposal="note", **row) == reason


TABLE = {"proposal": "table", "documents": "a.md", "columns": "rent"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"proposal": "tabel"}, 'proposal is "tabel". Write table.'),
        ({"job": "x"}, 'job is "x". Write auto or answer or'),
        ({"columns": "rent"}, "columns is filled in, but counts only where proposal is table or"),
        ({"proposal": "tags", "documents": "a.md"}, "proposal is tags, so saved_as must be"),
        ({"proposal": "flow", "schedule": "Mondays"}, "schedule: 'Mondays' is not a schedule."),
        ({"only_source": "male"}, 'the library has no source "male".'),
        ({"facts": {"a": 1}}, "facts must be text"),
        (TABLE | {"documents": "c.md"}, "c.md is not in the library."),
        (TABLE | {"cells": "a.md rent 3"}, 'cells has "a.md rent 3". Write each as'),
        (TABLE | {"cells": "a.md: rnet = 3"}, 'cells names the column "rnet"'),
        (TABLE | {"cells": "b.md: rent = 3"}, "cells names b.md, which is not among documents."),
    ],
)
def test_a_wrong_cell_is_named_before_anything_is_asked(evaluate, server, row, message):
    result = evaluate(**row)
    assert f"jobs.jsonl, line 1: {message}" in result.err
    assert result.status
    assert not server.requests


def test_totals_are_given_by_kind(cli, folder, server, tmp_path):
    (tmp_path / "q.csv").write_text("question,kind,no_answer\nWho?,gap,y\nWhy?,Gap,y\nRent?,fact,")
    server.respond = lambda body: DECLINED
    assert cli("eval", tmp_path / "q.csv", "--json").json["kinds"] == {
        "gap": {"passed": 2, "of": 2},
        "fact": {"passed": 0, "of": 1},
    }
