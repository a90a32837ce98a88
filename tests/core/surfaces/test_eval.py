import json

import pytest

from strongroom_core.base.errors import StrongroomError
from strongroom_core.surfaces.evaluation.cases import EvaluationCase
from strongroom_core.surfaces.evaluation.questions import read_cases
from support.model_server import error

CLEAN = (
    "question,documents,facts,no_answer\n"
    '"When, exactly, does the valve open?",pump.md,7.5 bar,\n'
    "When is soup served?,canteen.md,noon|12:00,\n"
    "Who built the turbine?,,,yes\n"
)
SAVED = (
    "Our questions;;;\r\n\r\nQuestion;Documents;Facts;No answer\r\n"
    "When, exactly, does the valve open?;pump.md;7.5 bar;no\r\n;;;\r\n"
    "When is soup served?;canteen.md;noon|12:00;\r\nWho built the turbine?;;;TRUE\r\n"
)
CASES = [
    EvaluationCase("When, exactly, does the valve open?", ("pump.md",), ("7.5 bar",), False),
    EvaluationCase("When is soup served?", ("canteen.md",), ("noon|12:00",), False),
    EvaluationCase("Who built the turbine?", (), (), True),
]
ROWS = [{name: getattr(case, name) for name in CLEAN.split()[0].split(",")} for case in CASES]


@pytest.fixture
def questions(tmp_path, add_documents):
    add_documents(
        {"pump.md": "The valve opens at 7.5 bar.", "canteen.md": "Soup is served at noon."}
    )
    (tmp_path / "questions.csv").write_text(CLEAN)
    return tmp_path / "questions.csv"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", CLEAN.encode()),
        ("q.csv", f"```csv\n{CLEAN}```\n".encode()),
        ("Q.CSV", SAVED.encode("utf-16")),
        ("q.jsonl", "\n\n".join(json.dumps(row) for row in ROWS).encode("utf-8-sig")),
    ],
    ids=["clean", "from-a-chat", "spreadsheet", "json-lines"],
)
def test_files_as_people_save_them_give_the_same_questions(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_cases(tmp_path / name) == (CASES, [])


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "q.jsonl").write_text('{"question": "Why?"}\n{"question": "How?", "no_answer": 7}')
    with pytest.raises(StrongroomError, match="line 2: no_answer"):
        read_cases(tmp_path / "q.jsonl")


def test_without_a_model_retrieval_is_scored_alone(cli, questions):
    report = cli("eval", questions, "--json").json
    assert report["model"] is None
    assert report["totals"]["retrieved"] == {"passed": 2, "of": 2}
    assert report["totals"]["cited"] == {"passed": 0, "of": 0}


def test_two_runs_are_scored_and_compared(runtime, cli, server, questions, tmp_path):
    server.script("At 7.5 bar [1].", "At noon [1].", "I could not find that in the documents.")
    first = cli("eval", questions, "--save", tmp_path / "a.json", "--json").json["totals"]
    assert [first[name]["passed"] for name in ("cited", "facts", "verified", "declined")] == [
        2,
        2,
        2,
        1,
    ]
    assert (first["rounds"], first["tokens"]) == (3, 360)

    server.script("At 17.5 bar [8].", "At 12:00 [1].", "Acme built it.")
    second = cli("eval", questions, "--compare", tmp_path / "a.json", "--json").json
    assert [(change["measure"], change["better"]) for change in second["changes"]] == [
        ("passed", False),
        ("cited", False),
        ("facts", False),
        ("verified", False),
        ("passed", False),
        ("declined", False),
    ]
    assert runtime.sessions.list() == []


def test_the_servers_only_model_is_named_in_the_report(runtime, cli, server, questions):
    runtime.config.reset("model.name")
    server.respond = lambda body: "At noon [1]."
    assert cli("eval", questions, "--json").json["model"] == "main"


@pytest.mark.parametrize(
    ("answer", "document", "grounded"),
    [
        ("The valve opens at 7.5 bar [1].", "pump.md", True),
        ("The valve opens at 7.5 bar [1].", "canteen.md", False),
        ("The valve opens at 9 bar [1].", "pump.md", False),
    ],
)
def test_a_claim_must_be_supported_by_a_right_document(
    cli, server, questions, answer, document, grounded
):
    questions.write_text(f"question,documents\nWhen does the valve open?,{document}\n")
    server.respond = lambda body: answer
    assert cli("eval", questions, "--json").json["questions"][0]["grounded"] is grounded


def test_some_rows_or_kinds_are_run(cli, questions):
    questions.write_text("question,kind\nOne?,a\nTwo?,B\nThree?,a\nFour?,c\n")

    def numbers(*options):
        return [s["number"] for s in cli("eval", questions, *options, "--json").json["questions"]]

    assert numbers("--rows", "1,3-4") == [1, 3, 4]
    assert numbers("--kind", "b", "--kind", "C") == [2, 4]
    assert numbers("--kind", "a", "--rows", "2-4") == [3]
    assert "from 1 to 4" in cli("eval", questions, "--rows", "3-5").err
    assert "Kinds: a, b, c." in cli("eval", questions, "--kind", "d").err


def test_a_run_is_saved_as_it_goes_and_resumed(cli, server, questions, tmp_path):
    saved, seen = tmp_path / "run.json", []

    def fail(body):
        seen.append(len(json.loads(saved.read_text())["questions"]))
        return error(400)

    server.script("At 7.5 bar [1].")
    server.respond = fail
    cli("eval", questions, "--save", saved, "--rows", "1-2")
    assert set(seen) == {1}

    server.script("At noon [1].", "I could not find that in the documents.")
    run = cli("eval", questions, "--save", saved, "--resume", "--json").json
    assert [(s["number"], s["passed"]) for s in run["questions"]] == [(n, True) for n in (1, 2, 3)]
