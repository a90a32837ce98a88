"""An answer's verdicts stay true, and hold no secret, wherever the answer is taken."""

import docx
import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.records.conversations.transcript import Citation, TurnResult
from strongroom_core.work.workspace.table import Cell, Column
from support.model_server import call

TRUE = "The relief valve opens at 7.5 bar [1]."


def exported(runtime, turn, file):
    notes = runtime.workspace.notes
    runtime.workspace.export_report(notes.get(notes.save_answer(turn, "N")).report, file)
    return file


@pytest.mark.parametrize(
    ("document", "answer", "secret"),
    [
        ("The gate PIN is 48213.", "The gate PIN is 11111 [1].", "48213"),
        ("The gate is shut.", "The gate password is Kx7Trombone99 [1].", "Kx7Trombone99"),
        ("The gate is shut.", 'It says "the gate password is Kx7Trombone99" [1].', "Kx7Trombone99"),
    ],
)
def test_a_reason_repeats_no_secret(runtime, server, ask, add_documents, document, answer, secret):
    add_documents({"gate.txt": document})
    server.respond = lambda body: answer
    turn = ask("What is the gate PIN?")
    assert secret in turn.claims[0].reason
    [stored] = runtime.sessions.turns(turn.session, live=False)
    assert secret not in str(stored) and stored.claims[0].verdict == turn.claims[0].verdict
    notes = runtime.workspace.notes
    assert secret not in str(notes.get(notes.save_answer(turn, "N")))


def test_a_drafts_comments_repeat_no_secret(cli, add_documents, tmp_path):
    add_documents({"gate.txt": "The gate PIN is 48213."})
    (tmp_path / "d.md").write_text("The gate PIN is 11111.")
    assert "48213" in cli("check", tmp_path / "d.md", "--export", tmp_path / "d.docx").out
    [comment] = docx.Document(tmp_path / "d.docx").comments
    assert comment.text.startswith("Contradicted") and "48213" not in comment.text


def test_a_tables_header_from_before_the_passage_is_redacted(runtime, add_documents):
    runtime.config.set("redaction.patterns", ["Heron"])
    rows = "".join(f"| Part {n} | {n + 500} | {n + 900} |\n" for n in range(200))
    folder = add_documents({"t.md": f"| Item | Cost | Heron price |\n|---|---|---|\n{rows}"})
    last = runtime.library.document(str(folder / "t.md")).passages[-1]
    assert "Heron" not in last.text
    runtime.workspace.notes.save("N", "The price of Part 199 is 699 [1].", {1: last})
    [claim] = runtime.workspace.notes.check("N").claims
    assert "[redacted] price" in claim.reason and "Heron" not in str(claim)


def test_a_shown_conversation_takes_back_a_changed_documents_support(
    server, ask, cli, add_documents
):
    server.script(TRUE)
    session = ask().session
    assert "(supported)" in cli("sessions", "show", session).out
    add_documents({"pump.md": "The relief valve opens at 9 bar."})
    shown = cli("sessions", "show", session).out
    assert "(supported)" not in shown and "has changed since" in shown
    [turn] = cli("sessions", "show", session, "--json").json["turns"]
    assert [claim["verdict"] for claim in turn["claims"]] == ["unchecked"]


def test_a_follow_up_is_not_supported_by_words_that_are_gone(server, ask, add_documents):
    server.script(TRUE, TRUE)
    session = ask().session
    add_documents({"pump.md": "The pump is blue."})
    [claim] = ask("Are you sure?", session).claims
    assert claim.verdict == "unchecked" and "has changed since" in claim.reason


def test_a_query_of_an_unchanged_spreadsheet_still_supports(
    runtime, server, ask, add_documents, tmp_path
):
    add_documents({"sales.csv": "region,amount\nNorth,120\nSouth,305\n"})
    query = call("query_table", table="sales.csv", sql="SELECT sum(amount) AS amount FROM sales")
    server.script(query, "The total amount is 425.")
    turn = ask("What is the total amount?")
    assert [claim.verdict for claim in turn.claims] == ["supported"], turn.steps
    assert "425 (supported" in exported(runtime, turn, tmp_path / "n.md").read_text("utf-8")


def test_a_row_that_cites_after_its_last_cell_keeps_its_verdict(runtime, server, ask, tmp_path):
    server.respond = lambda body: "| Part | Opens at |\n|---|---|\n| Relief valve | 99 bar | [1]"
    turn = ask()
    [claim] = turn.claims
    [table] = docx.Document(exported(runtime, turn, tmp_path / "n.docx")).tables
    assert table.rows[1].cells[1].text.endswith(f"| ({claim.verdict})")


def test_a_saved_answer_says_that_a_number_was_never_given(runtime, server, ask):
    server.script(f"Test it monthly [9]. {TRUE}")
    notes = runtime.workspace.notes
    note = notes.get(notes.save_answer(ask(), "N"))
    assert [(note.text[c.start : c.end], c.verdict) for c in note.claims] == [
        ("Test it monthly [9: unverified].", "supported"),
        (TRUE, "supported"),
    ]


@pytest.mark.parametrize("stop", ["answered", "cut_short"])
def test_an_unchecked_answer_takes_its_misquotation_into_a_note(runtime, server, ask, stop):
    server.script(TRUE)
    session, problem = ask().session, "“never” is not in this passage."
    citations = (Citation(1, 16, 19, problem),)
    runtime.sessions.append(session, TurnResult(stop, "It says “never” [1].", citations=citations))
    notes = runtime.workspace.notes
    [claim] = notes.get(notes.save_answer(runtime.sessions.turns(session)[0], "N")).claims
    assert (claim.verdict, claim.reason) == ("unconfirmed", problem)


def test_an_answer_that_a_limit_ended_is_saved_as_unfinished(runtime, server, ask):
    server.script(TRUE)
    turn, notes = ask(), runtime.workspace.notes
    turn.add(TurnResult("limit", "The valve opens at 7", error="Time is up."))
    assert notes.get(notes.save_answer(turn, "N")).text.endswith("not finished.*")


def test_the_manual_is_no_source_that_has_gone(runtime, docs):
    [passage] = runtime.search.passages("backup", limit=1, scope=Scope(sources=("help",)))
    assert runtime.workspace.caveat(passage) == ""


@pytest.mark.parametrize("verdict", ["supported", "contradicted"])
def test_a_query_supports_no_value_that_its_table_doubts(runtime, server, ask, docs, verdict):
    passage = runtime.library.document(str(docs / "pump.md")).passages[0]
    runtime.workspace.tables.create("Costs", [Column("amount", "number")])
    cell = Cell("425", evidence=passage, verdict=verdict)
    runtime.workspace.tables.put_rows("Costs", passage.path, [{"amount": cell}])
    query = call("query_table", table="Costs", sql="SELECT sum(amount) AS amount FROM data")
    server.script(query, "The total amount is 425.")
    [claim] = ask("What is the total amount?").claims
    assert (claim.verdict == "supported") == (verdict == "supported"), claim
