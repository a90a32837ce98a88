"""The contract that every backend must meet, and the merging of two."""

from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.paths import Paths
from strongroom_core.cluster import client
from strongroom_core.runtime import Runtime
from strongroom_core.search.backend import SearchRequest
from strongroom_core.search.local import backend as local
from strongroom_core.search.query import parse
from strongroom_core.search.service import Search

PARTS = " ".join(f"QX-{number}" for number in range(200, 212))
PUMP = "# Pump manual\n\nThe relief valve opens at 7 bar.\n\n## Care\n\nGrease the valve yearly."
PLANT = {
    "pump.md": PUMP,
    "boiler.txt": "The boiler has one valve among its many other fittings, for relief. QX-200",
    "rota.txt": "Night shifts rotate weekly. QX-201-B",
    "broken.pdf": "%PDF-1.4 and no more",
}
OFFICE = {
    "memo.txt": "Order a valve and a turbine. QX-202",
    "minutes.txt": "Of all that was discussed at such length, nothing concerned any valve at all.",
}


def local_backend(stack, home, sources):
    """Returns a backend that holds {source name: folder}, and lasts as long as `stack`."""
    runtime = stack.enter_context(Runtime(Paths(home, home / "policy.toml")))
    for name, folder in sources.items():
        runtime.library.add(folder, name)
    runtime.library.refresh()
    return runtime.local_backend


def site_backend(stack, home, sources, node):
    node.ask("DELETE", "/strongroom_*")
    server, desk = (
        stack.enter_context(Runtime(Paths(each, home / "policy.toml")))
        for each in (home, home / "desk")
    )
    for each in (server, desk):
        each.config.set("site.url", node.url)
    for name, folder in sources.items():
        server.library.add(folder, name)
        server.library.refresh()
        server.publisher.publish(server.library.outgoing(name))
    return desk.site_backend


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    for source, files in {"plant": PLANT, "office": OFFICE}.items():
        (root / source).mkdir()
        for name, text in files.items():
            (root / source / name).write_text(text, encoding="utf-8")
    with ExitStack() as stack:
        yield lambda make, *sources: make(
            stack, tmp_path_factory.mktemp("home"), {name: root / name for name in sources}
        )


@pytest.fixture(scope="module", params=["local", "site"])
def backend(request, build):
    if request.param == "local":
        return build(local_backend, "plant", "office")
    return build(
        partial(site_backend, node=request.getfixturevalue("opensearch")), "plant", "office"
    )


def names(items):
    return [Path(getattr(item, "passage", item).path).name for item in items]


def retrieve(backend, query, sources=(), limit=10, **options):
    return backend.retrieve(SearchRequest(parse(query), Scope(sources), limit, **options))


def listed(backend, query):
    return sorted(names(r for page in backend.documents(parse(query), Scope()) for r in page.rows))


def is_plain(value):
    if is_dataclass(value):
        return all(is_plain(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, dict):
        return is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return type(value) in (str, int, float, bool, type(None))


def test_candidates_come_best_first_with_their_text_as_plain_values(backend):
    backend.warm()
    found = retrieve(backend, "relief valve")
    best = found.candidates[0]
    assert "relief valve opens" in best.passage.text
    assert (best.document.title, best.document.source) == ("Pump manual", "plant")
    scores = [candidate.score for candidate in found.candidates]
    assert len(scores) == 4 and scores == sorted(scores, reverse=True)
    assert is_plain(found) and is_plain(retrieve(backend, PARTS))


def test_both_limits_hold(backend):
    assert len(retrieve(backend, "valve", limit=2).candidates) == 2
    for most in (1, 2):
        found = retrieve(backend, "valve", per_document=most)
        assert names(found.candidates).count("pump.md") == most


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"relief valve"', ["pump.md"]),
        ("valve -relief", ["memo.txt", "minutes.txt"]),
        ("valve AND (turbine OR boiler)", ["boiler.txt", "memo.txt"]),
        ("valve type:md", ["pump.md"]),
        ("rotat* in:plant", ["rota.txt"]),
        ("valve before:1990", []),
    ],
)
def test_ranking_and_listing_obey_the_query_tree(backend, query, expected):
    assert sorted(names(retrieve(backend, query).candidates)) == expected
    assert listed(backend, query) == expected


def test_the_scope_applies_before_the_limit(backend):
    [only] = retrieve(backend, "relief valve", ("office",), limit=1).candidates
    assert only.document.source == "office"


def test_what_is_lacking_is_reported(backend):
    found = retrieve(backend, "valve turbnie", mode="keyword", wants_corrections=True)
    assert (found.mode, list(found.missing)) == ("keyword", ["turbnie"])
    assert found.corrections == {"turbnie": "turbine"}
    assert "nowhere" in retrieve(backend, "valve in:nowhere").filter_notes[0]
    [page] = backend.documents(parse("in:nowhere"), Scope())
    assert not page.rows and "nowhere" in page.problems[0]


def test_a_list_is_reported_entry_by_entry(backend):
    found = retrieve(backend, PARTS)
    assert {entry.text for each in found.candidates for entry in each.entries} == {
        "QX-200",
        "QX-201",
        "QX-202",
    }
    assert (len(found.missing), list(found.inexact), found.list_matches) == (9, ["QX-201"], 3)


def test_pages_hold_each_document_once(backend, monkeypatch):
    monkeypatch.setattr(local, "PAGE_ROWS", 2)
    monkeypatch.setattr(client, "PAGE_RECORDS", 2)
    assert listed(backend, "") == sorted({*PLANT, *OFFICE} - {"broken.pdf"})


def test_a_document_is_found_by_its_path_or_title(backend):
    for name in ("PLANT\\pump.md", "pump MANUAL"):
        assert names(backend.find_by_name(name, Scope()).rows) == ["pump.md"]
        assert not backend.find_by_name(name, Scope(("office",))).rows


def test_what_was_not_read_is_reported(backend):
    assert [Path(path).name for path in backend.unread(parse(""), Scope())] == ["broken.pdf"]
    assert backend.unread(parse("type:txt"), Scope()) == []
    assert (backend.coverage().documents, backend.coverage().unread) == (5, 1)


@pytest.fixture(scope="module")
def plant(build):
    return build(local_backend, "plant")


@pytest.fixture(scope="module")
def office(build):
    return build(local_backend, "office")


@pytest.fixture
def both(plant, office):
    return Search([plant, office])


def test_two_backends_are_merged_by_rank(both):
    hits = both.find("relief valve", mode="keyword").hits
    assert names(hits) == ["pump.md", "memo.txt", "boiler.txt", "minutes.txt"]
    assert all(hit.marks for hit in hits)
    passages = both.passages("relief valve", limit=2)
    assert passages == [hit.passage for hit in hits[:2]]


def test_a_document_in_two_backends_comes_once_and_gains_by_it(backend, office):
    overlapping = Search([backend, office])
    hits = overlapping.find("relief valve", mode="keyword").hits
    assert names(hits) == ["memo.txt", "minutes.txt", "pump.md", "boiler.txt"]
    assert len(overlapping.documents("")) == 5


def test_only_what_every_backend_lacks_is_called_missing(both):
    results = both.find("boiler turbine zebra", mode="keyword")
    assert (results.note, results.suggestion) == ("Not found in any document: zebra.", "")
    assert both.find("boiler turbnie").suggestion == "boiler turbine"
    results = both.find(PARTS, limit=2)
    assert results.missing == tuple(PARTS.split()[3:])
    assert "a longer name: QX-201. Up to 3 documents match" in results.note


def test_a_source_need_be_in_only_one_backend(both):
    assert both.find("valve in:office", mode="keyword").note == ""
    assert len(both.documents("valve", Scope(("plant", "office")))) == 4
    with pytest.raises(NotFoundError, match="no source named nowhere"):
        both.documents("in:nowhere")


def test_names_unread_files_and_coverage_span_the_backends(both, plant, office):
    for name, expected in [("Pump manual · Care", "pump.md"), ("memo", "memo.txt")]:
        assert [Path(path).name for path in both.paths_named(name)] == [expected]
    assert [Path(path).name for path in both.unread("")] == ["broken.pdf"]
    assert both.coverage_note() == f"{plant.coverage().sentence} {office.coverage().sentence}"
