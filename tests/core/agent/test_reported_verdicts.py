"""Verdicts reach every command that shows an answer."""

import pytest

from strongroom_core.records.conversations.transcript import Citation, Question, TurnResult

TRUE, INVENTED = "The relief valve opens at 7.5 bar [1].", "It was designed by Voss in Kiel [1]."
QUESTION = "When does the relief valve open?"


@pytest.fixture
def session(server, ask):
    server.script(f"Test it monthly [9]. {TRUE}", f"{TRUE} {INVENTED}")
    return ask(session=ask().session).session


def test_json_has_each_claim_with_its_evidence(server, cli, docs):
    server.script(f"{TRUE} {INVENTED}")
    result = cli("ask", QUESTION, "--json").json
    true, invented = result["claims"]
    assert true["text"] == result["answer"][true["start"] : true["end"]] == TRUE
    (evidence,) = true["evidence"]
    assert "opens at 7.5 bar" in evidence.pop("quote")
    assert evidence == {"number": 1, "path": str(docs / "pump.md"), "page": None}
    assert (true["verdict"], invented["verdict"]) == ("supported", "unconfirmed")
    assert (result["unsupported"], result["declined"], result["corrected"]) == (
        [INVENTED],
        False,
        [],
    )


def test_text_lists_the_verdicts_after_the_answer(server, cli, docs):
    server.script(f"{TRUE} {INVENTED}")
    out = cli("ask", QUESTION).out
    assert out.startswith(f"{TRUE} {INVENTED}\n\nClaims: 1 supported, 1 unconfirmed\n")
    assert "- Unconfirmed: It was designed by Voss in Kiel." in out
    assert "    [1] “The relief valve opens at 7.5 bar" in out


@pytest.mark.parametrize("command", ["show", "export"])
def test_a_stored_conversation_keeps_verdicts_reasons_and_evidence(runtime, cli, session, command):
    out = cli("sessions", command, session).out.replace("**", "")
    assert out.count(f"{TRUE[:-1]} (supported).") == 2 and f"{INVENTED[:-1]} (unconfirmed)." in out
    assert "[9] (unverified) (supported by [1], matched by Strongroom)." in out
    for claim in runtime.sessions.turns(session)[1].claims:
        assert claim.reason[:15] in out
    assert "“The relief valve opens at 7.5 bar" in out


def test_a_conversation_without_verdicts_is_not_checked(runtime, cli):
    session = runtime.sessions.create()
    runtime.sessions.append(session, Question(QUESTION))
    runtime.sessions.append(session, TurnResult("answered", TRUE, citations=(Citation(1, 34, 37),)))
    assert f"{TRUE[:-1]} (not checked)." in cli("sessions", "show", session).out
    assert "not checked" in cli("sessions", "export", session).out
    (turn,) = cli("sessions", "show", session, "--json").json["turns"]
    assert [claim["verdict"] for claim in turn["claims"]] == ["unchecked"]


def test_eval_counts_the_verdicts(server, cli, docs, tmp_path):
    (tmp_path / "q.csv").write_text(f"question\n{QUESTION}\n{QUESTION}\n")
    server.script(f"{TRUE} {INVENTED}", TRUE.replace("7.5", "99"), TRUE)
    totals = cli("eval", tmp_path / "q.csv", "--save", tmp_path / "run.json", "--json").json[
        "totals"
    ]
    counts = {"supported": 2, "contradicted": 0, "unconfirmed": 1, "unchecked": 0, "corrected": 1}
    assert {name: totals[name] for name in counts} == counts
    assert "Claims unconfirmed 1" in " ".join(cli("eval", tmp_path / "run.json").out.split())
