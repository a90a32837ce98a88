"""Secrets that a cut has separated from what marks them."""

import asyncio
import base64
import hashlib
import json
import random

import pytest

from strongroom_core.base.documents.passage import REDACTED, Passage
from strongroom_core.records.conversations.transcript import (
    NumberedPassage,
    ToolResult,
    redact_stored_entry,
)
from support.model_server import call
from support.private_keys import FORMATS, LAYOUTS, PRIVATE, base64_lines, leaked
from support.redaction_cases import secret


@pytest.fixture
def redactor(runtime):
    return runtime.redactor


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", FORMATS)
def test_any_passage_of_a_key_goes(redactor, kind, layout):
    chance = random.Random(1)
    for seed in range(20):
        key, lines = FORMATS[kind](seed)
        text = LAYOUTS[layout](key)
        start = chance.randrange(len(text) - 300)
        passage = text[start : start + chance.randint(300, 1000)]
        clean = redactor.text(f"[1] Runbook\n{passage}\n\n[2] Pump manual")
        assert not leaked(lines, clean)
        assert clean.startswith("[1] Runbook\n") and clean.endswith("\n\n[2] Pump manual")
        assert redactor.text(clean) == clean


def test_a_passage_of_a_key_with_no_line_breaks_goes(redactor):
    assert redactor.text("".join(base64_lines(2348))[1000:2000]) == REDACTED


def test_one_line_of_a_key_goes_when_it_stands_alone(redactor):
    assert redactor.text(f"Removed:\n{base64_lines(96)[0]}\n") == f"Removed:\n{REDACTED}\n"


def test_the_short_end_of_each_key_goes(redactor):
    tails = [base64_lines(20, seed=seed)[0] for seed in range(2)]
    text = "".join(f"Next.\n{tail}\n-----END {PRIVATE}-----\n" for tail in tails)
    assert redactor.text(text) == f"Next.\n{REDACTED}\n" * 2


def test_the_short_start_of_a_putty_key_goes(redactor):
    assert redactor.text(f"Private-Lines: 27\n{base64_lines(48)[0][:13]}") == REDACTED
    assert redactor.text("Private-Lines: 27 is the count") == "Private-Lines: 27 is the count"


@pytest.mark.parametrize("gap", ["\n", " ", ", "])
def test_lists_of_hashes_and_part_numbers_stay(redactor, gap):
    def digests(name):
        return [hashlib.new(name, bytes([n])).digest() for n in range(20)]

    def encoded(name):
        return [base64.b64encode(digest).decode() for digest in digests(name)]

    chance = random.Random(1)
    lists = [
        *([each.hex() for each in digests(name)] for name in ("sha1", "sha256", "sha512")),
        [each.hex().upper() if each[0] % 2 else each.hex() for each in digests("sha256")],
        *(encoded(name) for name in ("md5", "sha1", "sha256", "sha512")),
        [each.rstrip("=") for each in encoded("sha256")],
        [f"sha384-{each}" for each in encoded("sha384")],
        [f"| part{n}.bin | {each} |" for n, each in enumerate(encoded("sha384"))],
        ["".join(chance.choices("ABCDEFGHJK0123456789", k=64)) for _ in range(20)],
        ["".join(chance.choices("ACGTacgt", k=70)) for _ in range(20)],
        [f"Projects/North/Pumps/Inspection2026/Reports/Quarter{n}/ReliefValve" for n in range(9)],
    ]
    texts = [gap.join(each) for each in lists]
    assert [redactor.text(text) for text in texts] == texts


@pytest.mark.parametrize("label", ["CERTIFICATE", "PUBLIC KEY", "PGP SIGNATURE"])
def test_what_is_marked_as_public_stays(redactor, label):
    body = "\n".join(base64_lines(700))
    first, last = f"-----BEGIN {label}-----\n{body}", f"{body}\n-----END {label}-----"
    for text in (first, last, "ssh-rsa " + body.replace("\n", "")):
        assert redactor.text(text) == text
    lines = base64_lines(500)
    assert not leaked(lines, redactor.text("\n".join([first, "[2] Keys", *lines, "[3] CA", last])))


def test_a_quotation_from_a_key_that_was_read_goes(redactor):
    lines = base64_lines(700)
    redactor.learn("\n".join(lines))
    said = "It has “{}” in it, and Documentation2026Edition does not."
    assert redactor.text(said.format(lines[3][7:25])) == said.format(REDACTED)


def test_a_password_goes_when_its_label_ends_the_passage_before(redactor):
    texts = ["Log on. The password is", f"{secret('password')} until May."]
    starts = [0, len(texts[0]) + 1]
    first, second = (
        NumberedPassage(
            n, Passage("a.txt", "A", "", None, text, start, start + len(text), "digest")
        )
        for n, (text, start) in enumerate(zip(texts, starts, strict=True))
    )
    step = ToolResult("", "search_documents", "Searched", (second, "and", first)).redacted(redactor)
    assert [given.passage.text for given in step.passages] == [f"{REDACTED} until May.", texts[0]]


def test_an_excerpt_is_judged_by_its_place_in_the_document(redactor):
    key, lines = FORMATS["pem"](0)
    logged = "\n".join(f"09:14 deploy: {line}" for line in key.split("\n"))
    password, token = secret("password"), secret("issued")
    text = f"Intro.\n{logged}\nThe password is {password}. Then send {token} on."
    for words in (lines[25], lines[20][5:15], password, token[:14], token[14:]):
        start = text.index(words)
        redactor.learn(text, start, start + len(words))
        assert redactor.text(f"It says {words} there.") == f"It says {REDACTED} there."
    assert redactor.text("Intro. 09:14 deploy: done") == "Intro. 09:14 deploy: done"


@pytest.mark.parametrize(
    ("name", "layout"),
    [("a.txt", "lines"), ("a.md", "lines"), ("a.html", "spaces"), ("a.json", "json")],
)
def test_a_key_in_a_document_reaches_no_record(
    runtime, server, add_documents, cli, paths, tmp_path, name, layout
):
    key, lines = FORMATS["pem"](0)
    add_documents({name: LAYOUTS[layout](f"The gateway uses this:\n\n{key}\n")})
    for switch in ("tracing.log", "tracing.conversation"):
        runtime.config.set(switch, True)
    runtime.config.set("model.context_tokens", 32_000)
    quoting = f"One part is {lines[22][10:40]} [2]."
    server.script(
        call("read_document", document=name),
        call("save_note", title="Gateway", text=f"{quoting} See [3]."),
        quoting,
    )
    turn = asyncio.run(runtime.agent.ask("What does the gateway use?"))
    assert leaked(lines, turn.steps[1].text) == lines and turn.proposals
    runtime.proposals.approve(turn.proposals[0], "cli")
    assert cli("sessions", "export", turn.session, tmp_path / "out.md").status == 0
    tables = runtime.app_db.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
    records = {table: str(runtime.app_db.rows(f"SELECT * FROM {table}")) for (table,) in tables}
    for file in (paths.logs / "trace.jsonl", tmp_path / "out.md"):
        records[file.name] = file.read_text(encoding="utf-8")
    assert [place for place, text in records.items() if leaked(lines, text)] == []


def test_a_stored_entry_is_redacted_again():
    lines = base64_lines(700)

    def entries(text):
        passage = {"path": "a.txt", "title": "A", "heading": "", "page": None, "text": text}
        passage |= {"start": 1000, "end": 1950, "digest": "5d41402abc4b2a76", "document": "d1"}
        passage |= {"is_from_picture": False, "page_label": "", "table_header": "", "language": ""}
        step = {"call_id": "c1", "tool": "read_document", "label": "Read a.txt", "failed": False}
        step |= {"items": ["a.txt: 4 parts.", {"number": 2, "passage": passage}], "proposal": None}
        at = len(text) + 5
        cited = {"number": 2, "start": at, "end": at + 3, "problem": "", "matched": False}
        ending = {"stop": "answered", "answer": f"It: {text} [2].", "citations": [cited]}
        ending |= {"reasoning": "", "error": "", "model": "main", "rounds": 1, "tokens": 9}
        step |= {"facts": [], "subject": "", "gaps": ""}
        ending |= {"claims": None, "declined": False, "corrected": []}
        return [
            step | {"kind": "step"},
            ending | {"unsupported": [[0, at + 4]], "kind": "ending"},
            {"exchange": {"request": {"messages": [{"text": f"[2] A\n{text}"}]}}, "kind": "trace"},
            {"text": text, "kind": "damaged"},
        ]

    for stored, clean in zip(entries("\n".join(lines)), entries(REDACTED), strict=True):
        assert json.loads(redact_stored_entry(json.dumps(stored))) == clean
        assert redact_stored_entry(json.dumps(clean)) == json.dumps(clean)
