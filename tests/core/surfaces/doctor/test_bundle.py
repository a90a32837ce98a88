import asyncio
import json
import zipfile

import pytest

from strongroom_core.base.errors import RefusedError
from strongroom_core.cluster.layout import LAYOUT
from strongroom_core.cluster.published import PublishedSource
from strongroom_core.cluster.records import PublishedPart
from strongroom_core.library.readers.decoding import decode
from strongroom_core.models.llm.connection_test import Check
from strongroom_core.surfaces.doctor import checks
from strongroom_core.surfaces.doctor.bundle import write_bundle
from support.model_server import error


def contents(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_it_holds_nothing_private(runtime, cli, server, add_documents, paths, tmp_path):
    """Everything private here has the word "heron" in it."""
    add_documents({"heron-plan.md": "The heron valve opens.", "heron.pdf": b"%PDF-"}, "heron-files")
    runtime.keys.set(server.url, "sk-heron-0123456789")
    paths.policy_file.write_text(f"managed.source = '{server.origin}/heron?a=heron'", "utf-8")
    for key, value in {
        "tracing.log": True,
        "agent.instructions": "Call it heron.",
        "redaction.patterns": ["heron-7"],
        "guardrails.input_patterns": {"heron rule": "heron-8"},
        "library.allowed_folders": [str(tmp_path / "heron-files")],
        "model.endpoint": f"{server.url}?tenant=heron",
        "model.proxy": "http://heron@127.0.0.1:9",
        "model.no_proxy": ["127.0.0.1"],
    }.items():
        runtime.config.set(key, value)
    server.script("The heron valve opens [1].", error(401, "Bad key sk-heron-0123456789"))
    asyncio.run(runtime.agent.ask("Does the heron valve open?"))
    try:
        decode(None)
    except Exception as bug:
        bug.args = ('heron\nCaused by:\n  File "strongroom_core/heron.py", line 1\nHeron: heron',)
        runtime.report_bug(bug)
    assert all(b"heron" in file.read_bytes() for file in paths.logs.iterdir())

    assert cli("doctor", "--bundle", tmp_path / "support.zip").status == 0

    files = contents(tmp_path / "support.zip")
    assert "heron" not in json.dumps(files).lower()
    report = json.loads(files["report.json"])
    assert report["library"]["documents"] == 1 and report["library"]["unread"] == {"damaged": 1}
    assert report["settings"]["model.endpoint"]["value"] == server.origin
    assert report["settings"]["tracing.log"] == {"value": True, "origin": "user", "locked": False}
    assert "decoding.py, line" in files["errors.txt"] and files["errors.txt"].endswith("Error")


def test_it_can_be_written_when_the_databases_are_damaged(runtime, paths, tmp_path):
    paths.home.mkdir()
    for database in (paths.app_db, paths.corpus_db):
        database.write_bytes(b"not a database" * 100)
    write_bundle(runtime, [], tmp_path / "support.zip")
    assert json.loads(contents(tmp_path / "support.zip")["report.json"])["library"] is None


def test_it_never_replaces_a_document(runtime, add_documents):
    archive = add_documents({"reports.zip": b"PK"}) / "reports.zip"
    with pytest.raises(RefusedError):
        write_bundle(runtime, [], archive)
    assert archive.read_bytes() == b"PK"


def test_it_names_no_source_or_folder_of_the_site_library(runtime, monkeypatch, tmp_path):
    part = PublishedPart(source="heron", root="/heron", publisher="", layout=LAYOUT, embedder=None)
    runtime.config.set("site.url", "http://127.0.0.1:9/heron")
    monkeypatch.setattr(runtime.site, "listing", lambda: [PublishedSource("heron", "", [part])])
    write_bundle(runtime, [Check("Site library", *checks._site(runtime))], tmp_path / "support.zip")
    report = contents(tmp_path / "support.zip")["report.json"]
    assert "heron" not in report
    assert json.loads(report)["checks"][0]["ok"] is None
    assert json.loads(report)["settings"]["site.url"]["value"] == "http://127.0.0.1:9"
