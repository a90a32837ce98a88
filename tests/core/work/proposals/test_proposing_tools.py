import pytest

from support.contracts import contracts
from support.model_server import call, calls

FILES = {
    "plan.md": "Project Heron begins in May.",
    "budget.md": "The budget of project Heron is 4 million.",
    "copy/budget.md": "The budget of project Heron is 4 million.",
    "menu.md": "Soup and bread.",
}


@pytest.fixture
def folder(add_documents):
    return add_documents(FILES)


@pytest.fixture
def ask(runtime, server, cli):
    def ask(*replies, question="When does Heron begin in May?"):
        server.script(*replies, "Done.")
        return cli("ask", question, "--json").json

    return ask


def test_a_note_keeps_the_passages_it_cites_and_marks_the_rest(runtime, cli, folder, ask):
    text = "In May [1]. Cheap [1, 77]. See `a[9]` and Smith [2019]."
    turn = ask(call("save_note", title="Heron", text=text, approved=True))
    assert not runtime.workspace.notes.list()
    cli("proposals", "approve", *turn["proposals"])
    note = cli("notes", "show", "heron", "--json").json
    assert note["text"] == "In May [1]. Cheap [1][77: unverified]. See `a[9]` and Smith [2019]."
    assert [(c["number"], c["path"]) for c in note["citations"]] == [(1, str(folder / "plan.md"))]
    assert "approved and applied" in cli("sessions", "show", turn["session"]).out


def test_adding_to_a_note_renumbers_what_would_clash(runtime, cli, folder, ask):
    cli("proposals", "approve", *ask(call("save_note", title="N", text="May [1]"))["proposals"])
    turn = ask(call("save_note", title="n", text="Soup [1]", append=True), question="Soup?")
    cli("proposals", "approve", *turn["proposals"])
    note = runtime.workspace.notes.get("N")
    assert note.text == "May [1]\n\nSoup [2]"
    assert [cited.text for cited in note.citations.values()] == [FILES["plan.md"], FILES["menu.md"]]


def test_the_same_call_twice_is_one_proposal(cli, folder, ask):
    note = call("save_note", title="N", text="May [1]")
    ask(calls(note, note), call("save_note", title="N", text="May [1]"))
    assert len(cli("proposals", "list", "--json").json) == 1


def test_tag_counts_agree_with_search(runtime, cli, folder, ask):
    tagging = call("tag_documents", query="project heron", tag="Big bird")
    [proposal] = ask(tagging, question='Tag all on project Heron as "Big bird"')["proposals"]
    assert runtime.proposals.get(proposal).summary == "Tag 2 documents “Big bird”"
    cli("proposals", "approve", proposal)
    assert len(cli("search", 'tag:"big bird"', "--json").json["hits"]) == 2
    assert cli("tags", "list", "--json").json == [{"name": "Big bird", "documents": 2}]
    assert len(runtime.workspace.tags.paths("big bird")) == 3


def test_undoing_tags_spares_earlier_and_later_ones(runtime, cli, folder, ask):
    tags = runtime.workspace.tags
    plan, budget, menu = (str(folder / name) for name in ("plan.md", "budget.md", "menu.md"))
    tags.add([plan], "heron")
    [proposal] = ask(call("tag_documents", query="heron", tag="HERON"))["proposals"]
    cli("proposals", "approve", proposal)
    tags.remove([budget], "heron")
    tags.add([budget, menu], "heron")
    cli("proposals", "undo", proposal)
    assert tags.paths("heron") == {plan, budget, menu}


def test_a_tag_can_be_taken_off_and_put_back(runtime, cli, folder, ask):
    cli("tags", "add", "old", "")
    [proposal] = ask(call("tag_documents", query="heron", tag="old", remove=True))["proposals"]
    cli("proposals", "approve", proposal)
    assert runtime.workspace.tags.paths("old") == {str(folder / "menu.md")}
    cli("proposals", "undo", proposal)
    assert len(runtime.workspace.tags.paths("old")) == 4


def test_a_query_that_matches_nothing_proposes_nothing(server, folder, ask):
    assert ask(call("tag_documents", query="osprey", tag="x"))["proposals"] == []
    assert "No document matches osprey" in server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "fields",
    [
        ["party", "end date"],
        "party, end date",
        ["party, end date"],
        '["party", "end date"]',
        [{"name": "party", "type": "string"}, {"name": "end date", "type": "date"}],
    ],
)
def test_fields_are_taken_in_any_shape_that_models_give(runtime, add_documents, ask, fields):
    add_documents(contracts(2))
    [proposal] = ask(call("extract_table", table="T", fields=fields))["proposals"]
    assert "Fields\nparty (text)\nend date (date)\n" in runtime.proposals.get(proposal).preview
