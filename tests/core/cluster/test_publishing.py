"""Publishing: only what changed, through kills and refusals, and never half of it."""

import json
from pathlib import Path

import pytest

from strongroom_core.base.errors import RefusedError, SiteError
from strongroom_core.cluster import bulk, client, layout
from strongroom_core.cluster import publisher as publishing
from support.opensearch import Proxy, error_reply

FILES = {f"{name}.txt": f"The {name} has an old valve." for name in ("pump", "boiler", "crane")}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(bulk, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(bulk, "TRIES", 4)


def texts(runtime, query="valve"):
    results = runtime.search.find(query, limit=99, mode="keyword")
    return sorted(hit.passage.text for hit in results.hits)


def test_only_changes_are_sent_and_deleted_files_leave(runtime, publisher, cluster, monkeypatch):
    monkeypatch.setattr(client, "PAGE_RECORDS", 2)
    monkeypatch.setattr(publishing, "PAGE_RECORDS", 1)
    home = publisher(FILES)
    assert (home().sent, home().sent) == (3, 0)
    home.write({"pump.txt": "The pump has a new valve.", "crane.txt": None})
    done = home()
    assert (done.sent, done.deleted) == (1, 1)
    assert texts(runtime) == ["The boiler has an old valve.", "The pump has a new valve."]
    # A part, and each document's own record, passage and text.
    assert cluster.count() == 1 + 2 * 3


def test_the_commands(cli, runtime, cluster, add_documents):
    add_documents(FILES, "Plant Ω")
    assert cli("site", "publish", "plant ω", "--json").json["documents"] == 3
    assert [(s["name"], s["passages"]) for s in cli("site", "list", "--json").json] == [
        ("Plant Ω", 3)
    ]
    assert len(texts(runtime)) == 3
    assert cli("site", "withdraw", "Plant Ω").status == 0
    assert cluster.ask("GET", "/strongroom*") == {}
    assert "no source named" in cli("site", "withdraw", "Plant Ω").err


def test_with_no_address_nothing_is_asked_for(cli, runtime, add_documents):
    add_documents(FILES)
    assert "Set site.url" in cli("site", "publish", "docs").err
    assert len(texts(runtime)) == 3 and "site" not in vars(runtime)


def test_a_kill_at_any_request_shows_no_half_and_is_resumed(
    runtime, publisher, cluster, monkeypatch
):
    monkeypatch.setattr(bulk, "BATCH_BYTES", 1)
    home = publisher({"pump.txt": "Valve zero.", "boiler.txt": "Valve of a boiler."})
    home()
    with Proxy(cluster) as proxy:
        home.runtime.config.set("site.url", proxy.url)
        for writes in range(99):
            old, new = texts(runtime), f"Valve {writes}{'!' * writes}"
            home.write({"pump.txt": new})
            allowed = iter(range(writes))

            def kill(path, body, send, allowed=allowed):
                is_killed = "_bulk" in path and next(allowed, None) is None
                return error_reply(400, "killed", "killed") if is_killed else send(body)

            proxy.meddle = kill
            try:
                home()
                break
            except SiteError:
                cluster.ask("POST", "/_refresh")
                assert texts(runtime) in (old, [new, "Valve of a boiler."])
            proxy.meddle = lambda path, body, send: send(body)
            assert home().sent <= 1 and cluster.count() == 1 + 2 * 3
    assert writes > 4 and texts(runtime) == [new, "Valve of a boiler."]


def test_it_backs_off_and_sends_again_only_the_items_that_were_rejected(
    runtime, publisher, cluster
):
    home, sizes = publisher(FILES), []

    def busy(path, body, send):
        if "_bulk" not in path:
            return send(body)
        lines = body.splitlines(keepends=True)
        sizes.append(len(lines) // 2)
        if len(sizes) % 3 == 1:
            return error_reply(429, "circuit_breaking_exception", "Data too large")
        status, reply = send(b"".join(lines[:4]))
        rejected = {"status": 429, "error": {"type": "rejected_execution_exception"}}
        reply["items"] += [{"index": rejected}] * (len(lines[4:]) // 2)
        return status, reply

    with Proxy(cluster) as proxy:
        home.runtime.config.set("site.url", proxy.url)
        proxy.meddle = busy
        home()
    assert len(texts(runtime)) == 3 and {6, 4, 2} <= set(sizes)


def test_an_item_that_fails_for_good_stops_it_and_is_named(runtime, publisher, cluster):
    home = publisher(FILES)
    with Proxy(cluster) as proxy:
        home.runtime.config.set("site.url", proxy.url)
        proxy.meddle = lambda path, body, send: send(body.replace(b'"start": 0', b'"start": "x"'))
        with pytest.raises(SiteError, match='"x"'):
            home()
    assert runtime.site.listing() == []


def test_publishers_split_a_source_and_switch_to_a_new_layout_together(
    runtime, publisher, cluster, monkeypatch
):
    north, south = (
        publisher({"a.txt": f"The {at} valve."}, folder=at) for at in ("north", "south")
    )
    north(), south(), north()
    [source] = runtime.library.sources()
    assert (source.name, source.documents, len(texts(runtime))) == ("shared", 2, 2)
    north.write({"a.txt": "The new valve."})
    with monkeypatch.context() as newer:
        newer.setattr(layout, "LAYOUT", "next")
        assert north().waiting_for == [str(south.folder)]
    assert texts(runtime) == ["The north valve.", "The south valve."]
    with monkeypatch.context() as newer:
        newer.setattr(layout, "LAYOUT", "next")
        assert not south().waiting_for
        assert texts(runtime) == ["The new valve.", "The south valve."]
    assert len(cluster.ask("GET", "/strongroom_*")) == 1
    assert "another version" in runtime.search.find("valve").gaps[0]


def test_one_folder_is_withdrawn_and_folders_may_not_overlap(runtime, publisher):
    north, south = (
        publisher({"a.txt": f"The {at} valve."}, folder=at) for at in ("north", "south")
    )
    north(), south()
    with pytest.raises(RefusedError, match="overlaps"):
        publisher({"b.txt": "Inner"}, folder="north/inner")()
    runtime.publisher.withdraw("shared", str(north.folder))
    assert texts(runtime) == ["The south valve."]


def test_a_source_that_moved_leaves_nothing_at_its_old_place(runtime, publisher):
    home = publisher(FILES)
    home()
    moved = home.folder.rename(home.folder.with_name("moved"))
    with pytest.raises(RefusedError, match="was not published"):
        home()
    assert len(texts(runtime)) == 3
    home.runtime.library.move("shared", moved)
    home()
    rows = runtime.search.documents("")
    assert {Path(path).parent for row in rows for path in (row.path, *row.copies)} == {moved}


def test_a_document_past_the_limit_is_listed_as_not_read(runtime, publisher, monkeypatch):
    monkeypatch.setattr(publishing, "MAX_DOCUMENT_CHARS", 27)
    [path] = publisher({"a.txt": "Short valve.", "long.txt": "Valve. " * 9})().too_large
    assert runtime.search.unread("") == [path]


def test_vectors_order_the_candidates(runtime, publisher, embedder_folder, cluster):
    home = publisher(
        {
            "a.txt": "The bank raised interest on loans.",
            "b.txt": "The bank of the stream is muddy and wet.",
        }
    )
    for each in (home.runtime, runtime):
        each.embedders.install(embedder_folder)
    assert home().part.embedded == 2
    for query, best in (("river bank", "b.txt"), ("money bank", "a.txt")):
        results = runtime.search.find(query)
        assert (results.mode, results.hits[0].name) == ("hybrid", best)
    runtime.config.set("embedding.provider", "none")
    results = runtime.search.find("river bank")
    assert results.mode == "keyword" and "keyword only: shared" in results.note
    assert "vector" in json.dumps(cluster.ask("GET", "/_search?q=kind:passage"))
