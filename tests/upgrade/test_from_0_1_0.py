"""A home, a backup and a pack that 0.1.0 wrote open whole, with the source documents away."""

import json
import re
import shutil
import zipfile
from contextlib import closing

import pytest

from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.migrations import app, corpus
from strongroom_core.library.paths import file_name
from strongroom_core.work.flows.definition import flow_from
from support import contracts, flows
from support.tables import values_of

DOCS = "/srv/example-site/documents/docs"
WORDS = {
    "relief valve": "pump.md",
    "boiler": "boiler.pdf",
    "turbine": "scan.pdf",
    "impeller": "costs.xlsx",
    "flanges": "list.txt",
    "culvert": "memo.txt",
    "насос": "rota.txt",
    "水泵": "rota.txt",
    "crane": "crane.pdf",
    "tag:spares": "list.txt",
    "tag:lifting": "crane.pdf",
}


def differences(then, now, place=""):
    """Where `now` lacks something that `then` had. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [d for k, v in then.items() for d in differences(v, now.get(k), f"{place}.{k}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [d for pair in zip(then, now, strict=True) for d in differences(*pair, place)]
    return [] if then == now else [(place, then, now)]


def is_meant(place, then, now):
    """Changes that the changelog states, and what depends on the time zone or the home."""
    return (
        place.endswith((".time", ".updated", ".started", ".next", "config get.place"))
        or (place == "proposals show.kind" and "." not in now)
        or (place.endswith(".text") and len(then) > 200 and "[redacted]" in now)
        or (place.endswith(".detail.summary") and "Osprey" in then and now is None)
    )


def lost(cli, released, but=()):
    missing = []
    for shown in json.loads((released / "shown.json").read_text("utf-8")):
        then, name = shown["value"], " ".join(shown["command"][:2])
        now = cli(*shown["command"], "--json").json
        if name.startswith("audit"):
            now = now[: len(then)]
        missing += differences(then, now, name)
    return [each for each in missing if not is_meant(*each) and not each[0].endswith(but)]


def first_hit(cli, query):
    return file_name(cli("search", query, "--json").json["hits"][0]["path"])


def proposal(runtime, words):
    return next(each.id for each in runtime.proposals.list() if words in each.summary)


def test_the_home_shows_all_that_it_showed(old_home, released, cli):
    assert lost(cli, released) == []


def test_the_home_is_searched_before_and_after_a_refresh_that_reaches_nothing(old_home, cli):
    for _ in range(2):
        assert {query: first_hit(cli, query) for query in WORDS} == WORDS
        status = cli("refresh", "--json").json
        assert status["documents"] == 17
        assert [each["path"] for each in status["problems"]] == [f"{DOCS}/broken.docx"]


def test_its_vectors_are_still_used(old_home, cli, embedder_folder):
    cli("embedder", "install", embedder_folder)
    found = cli("search", "hoisting machine capacity", "--json").json
    assert found["mode"] == "hybrid" and found["hits"][0]["path"].endswith("crane.pdf")


def test_the_backup_shows_all_that_its_home_showed(released, cli):
    assert cli("restore", released / "analyst.backup").status == 0
    # A backup holds no index, which is what these come from.
    assert lost(cli, released, but=(".documents", ".changed", ".waiting")) == []
    sources = cli("refresh", "--json").json["sources"]
    assert {source["name"] for source in sources} == {"docs", "rota.txt", "manuals"}


def test_the_pack_is_imported(released, cli):
    assert cli("pack", "import", released / "manuals.pack", "--json").json["documents"] == 2
    assert (first_hit(cli, "crane"), first_hit(cli, "filter")) == ("crane.pdf", "compressor.md")


def test_the_flow_file_is_the_flow_in_the_home(old_home, released, runtime):
    flow = flow_from(json.loads((released / "flow.json").read_text("utf-8")))
    assert runtime.flows.find("incidents") == flow


def test_an_upgraded_home_has_the_tables_of_a_new_one(old_home, runtime, tmp_path):
    query = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"

    def schema(database):
        return [(*row[:2], re.sub(r"\s|--.*", "", row[2] or "")) for row in database.rows(query)]

    for upgraded, module in ((runtime.app_db, app), (runtime.corpus_db, corpus)):
        with closing(Database(tmp_path / upgraded.path.name, module.STEPS)) as new:
            assert schema(upgraded) == schema(new)
        assert upgraded.open() == len(module.STEPS)
        assert upgraded.rows("PRAGMA foreign_key_check") == []


def test_proposals_are_approved_and_undone_as_before(old_home, runtime, cli):
    workspace = runtime.workspace
    for words in ("“Turbine”", "“drains”", "Change the setting"):
        assert cli("proposals", "approve", proposal(runtime, words)).status == 0
    assert workspace.notes.get("Turbine").citations[1].path == f"{DOCS}/scan.pdf"
    assert workspace.tags.paths("drains") == {f"{DOCS}/old.zip!/memo.txt"}

    for words in ("Change the note", "Take the tag", "Take 1 field", "Create the flow"):
        assert cli("proposals", "undo", proposal(runtime, words)).status == 0
    assert [cited.path for cited in workspace.notes.get("Valves").citations.values()] == [
        f"{DOCS}/pump.md"
    ]
    assert len(workspace.tags.paths("legal")) == 3
    assert values_of(workspace.tables, "Contracts")[:3] == [
        ["Document", "party"],
        ["broken.docx", "Typed by hand"],
        ["contract-00.txt", "Supplier 0 Ltd"],
    ]
    assert cli("proposals", "undo", proposal(runtime, "“Legal”")).status == 0


def test_an_unfinished_table_goes_on(old_home, server, cli, runtime):
    server.respond = contracts.read_contract
    assert cli("tables", "resume", "Unfinished").status == 0
    rows = values_of(runtime.workspace.tables, "Unfinished")[-3:]
    assert [row[1:] for row in rows] == [contracts.expected(number) for number in range(3)]


def test_no_flow_pays_again(old_home, server, cli):
    server.respond = flows.careful_reader
    assert cli("flows", "run", "incidents").status == 0
    assert server.requests == []


def test_nothing_from_the_code_or_from_deleted_conversations_is_left(old_home, released, cli):
    with zipfile.ZipFile(released / "documents.zip") as documents:
        key_lines = documents.read("docs/bastion.txt").split()[4:-4]
    before = (old_home / "app.db").read_bytes()
    assert any(line in before for line in key_lines) and b"Osprey" in before

    assert cli("sessions", "list").status == 0
    stored = b"".join(file.read_bytes() for file in old_home.glob("app.db*"))
    assert not [line for line in key_lines if line in stored]
    assert b"Osprey" not in stored and b"SaveNote" not in stored


@pytest.fixture
def moved_docs(old_home, released, tmp_path, cli):
    """The source, brought back at another place."""
    shutil.unpack_archive(released / "documents.zip", tmp_path / "documents")
    assert cli("move", "docs", tmp_path / "documents" / "docs").status == 0
    return tmp_path / "documents" / "docs"


def test_work_follows_its_source_and_a_better_reading(moved_docs, runtime, server, cli):
    assert cli("refresh").status == 0
    assert "120000%" not in runtime.library.document(str(moved_docs / "costs.xlsx")).text

    cited = cli("notes", "show", "Valves", "--json").json["citations"]
    assert [(each["path"], each["caveat"]) for each in cited] == [
        (str(moved_docs / "pump.md"), None),
        (str(moved_docs / "boiler.pdf"), None),
    ]
    [misread] = cli("notes", "show", "Costs", "--json").json["citations"]
    assert "120000%" in misread["text"] and "read differently" in misread["caveat"]
    assert not any(row.caveat for row in runtime.workspace.checked_table("register").rows)
    assert (first_hit(cli, "tag:spares"), first_hit(cli, "turbine")) == ("list.txt", "scan.pdf")
    [limited] = runtime.sessions.list("Which valve")
    assert limited.scope.paths == (str(moved_docs / "pump.md"),)

    server.respond = flows.careful_reader
    for flow in ("incidents", "digest"):
        assert cli("flows", "run", flow).status == 0
    assert server.requests == []
