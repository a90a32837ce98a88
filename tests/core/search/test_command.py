import io
import json

import pytest


@pytest.fixture
def documents(add_documents):
    add_documents({"a.md": "# Pumps\n\nRun the pump with --force.", "b.txt": "A draft pump."})


def test_json_has_the_fixed_fields(cli, documents):
    found = cli("search", "pump", "--limit", 1, "--json").json
    assert (found["query"], found["mode"], len(found["hits"])) == ("pump", "keyword", 1)
    assert found["took_ms"] > 0
    assert found["hits"][0].keys() >= {
        "path",
        "title",
        "page",
        "heading",
        "text",
        "score",
        "copies",
    }


def test_a_query_may_look_like_an_option(cli, documents):
    for arguments in (["--force"], ["-draft", "pump"], ["pump", "-draft"], ["--", "--force"]):
        found = cli("search", "--json", "--mode", "keyword", *arguments).json
        assert [hit["title"] for hit in found["hits"]] == ["Pumps"]


@pytest.mark.parametrize("arguments", [[], ["pump", "--limt", "3"], ["pump", "--limit", "0"]])
def test_wrong_usage(cli, arguments):
    with pytest.raises(SystemExit) as stopped:
        cli("search", *arguments)
    assert stopped.value.code == 2


def test_text_marks_matches_and_suggests(cli, documents):
    assert "A [draft] pump." in cli("search", "draft").out
    missed = cli("search", "dratf")
    assert (missed.status, missed.out) == (0, "")
    assert "Did you mean: draft" in missed.err


def test_an_unknown_source_is_refused(cli, documents):
    assert len(cli("search", "pump", "--source", "DOCS", "--json").json["hits"]) == 2
    refused = cli("search", "pump", "--source", "east")
    assert refused.status == 1
    assert "east" in refused.err


def test_standard_input_gives_a_line_for_each_line(cli, documents, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\ufeffdraft\r\n\nzebra\n"))
    lines = [json.loads(line) for line in cli("search", "-").out.splitlines()]
    assert [(line["query"], len(line["hits"])) for line in lines] == [
        ("draft", 1),
        ("", 0),
        ("zebra", 0),
    ]
