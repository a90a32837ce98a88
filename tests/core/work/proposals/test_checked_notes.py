"""A proposed note is checked before anyone is asked to approve it, and keeps its verdicts."""

import pytest

from strongroom_core.base.concurrency.cancel import Cancelled, CancelToken
from strongroom_core.work.proposals.actions.save_note import SaveNote
from support.model_server import call

TRUE, FALSE = "The relief valve opens at 7 bar.", "The relief valve opens at 9 bar."
PUMP = "The pump beside the valve is painted blue."


@pytest.fixture
def propose(server, cli, add_documents):
    add_documents({"valve.txt": TRUE, "pump.txt": PUMP})

    def propose(text, **more):
        server.script(call("save_note", title="N", text=text, **more), "Done.")
        return cli("ask", "When does the relief valve open?", "--json").json["proposals"][0]

    return propose


def claims(shown):
    return [(claim["text"], claim["verdict"]) for claim in shown.json["claims"]]


def test_the_preview_and_the_saved_note_have_the_same_verdicts(propose, cli):
    proposal = propose(f"{TRUE} [1]\n\n{FALSE} [1]")
    expected = [(f"{TRUE} [1]", "supported"), (f"{FALSE} [1]", "contradicted")]
    assert claims(cli("proposals", "show", proposal, "--json")) == expected
    preview = cli("proposals", "show", proposal).out
    cli("proposals", "approve", proposal)
    assert claims(cli("notes", "show", "N", "--json")) == expected
    for shown in (preview, cli("notes", "show", "N").out):
        assert "1 supported, 1 contradicted" in shown and f"{FALSE} [1] (contradicted)" in shown
        assert f"Contradicted: “{FALSE}”" in shown


def test_a_passage_is_kept_only_if_it_is_cited_or_is_evidence(runtime, propose, cli):
    cli("proposals", "approve", propose(PUMP))
    note = runtime.workspace.notes.get("N")
    assert [cited.text for cited in note.citations.values()] == [PUMP]
    assert note.claims[0].is_matched and note.claims[0].numbers == list(note.citations)


def test_adding_and_undoing_keep_each_verdict_on_its_sentence(propose, cli):
    cli("proposals", "approve", propose(f"{TRUE} [1]\n"))
    before = cli("notes", "show", "N", "--json")
    addition = propose(PUMP, append=True)
    assert f"+ {PUMP[:-1]} (supported by" in cli("proposals", "show", addition).out
    cli("proposals", "approve", addition)
    assert claims(cli("notes", "show", "N", "--json")) == [*claims(before), (PUMP, "supported")]
    cli("proposals", "undo", addition)
    assert cli("notes", "show", "N", "--json").json == before.json


def test_stop_ends_the_check_which_holds_no_lock(runtime, add_documents, monkeypatch):
    [passage] = runtime.library.document(str(add_documents({"v.txt": TRUE}) / "v.txt")).passages
    stop, check, locked = CancelToken(), runtime.verifier.check_sentence, []

    def check_and_stop(*arguments):
        with runtime.app_db.write():
            runtime.app_db.after_commit(lambda: locked.append(False))
        assert locked == [False]
        stop.cancel()
        return check(*arguments)

    monkeypatch.setattr(runtime.verifier, "check_sentence", check_and_stop)
    action = SaveNote(name="N", text=f"{TRUE} [1] {FALSE} [1]", citations={1: passage})
    with pytest.raises(Cancelled):
        runtime.proposals.propose(action.until(stop), "", "cli")
    assert locked == [False] and not runtime.proposals.list()


def test_the_check_command_settles_an_unchecked_note(runtime, cli, add_documents):
    [passage] = runtime.library.document(str(add_documents({"v.txt": TRUE}) / "v.txt")).passages
    runtime.workspace.notes.save("N", f"{TRUE} [1]", {1: passage})
    assert claims(cli("notes", "show", "N", "--json"))[0][1] == "unchecked"
    assert claims(cli("notes", "check", "N", "--json"))[0][1] == "supported"
    add_documents({"v.txt": FALSE})
    [claim] = cli("notes", "check", "N", "--json").json["claims"]
    assert claim["verdict"] == "unchecked" and "has changed" in claim["reason"]
