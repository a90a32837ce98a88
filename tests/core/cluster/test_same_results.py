"""The site library finds what the same files would find on this computer."""

from pathlib import Path

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.paths import Paths
from strongroom_core.cluster.retrieval import MAX_ENTRIES
from strongroom_core.runtime import Runtime
from support.files import make_eml, make_pdf
from support.publishing import PublishingHome

FILLER = "The fitters met on Monday and went through the list of spare parts once more. " * 20
PUMP = f"# Pump\n\nThe relief valve opens.\n\n{FILLER}\n\n## Care\n\nGrease the impeller."
FILES = {
    "pump.md": PUMP,
    "copy/pump again.md": PUMP,
    "Boathouse lease 2025.txt": "The tenant pays $18,450.00 for the valve house. Part QX-204.",
    "Part 9.txt": "Valves give relief. Never run rm -rf here, or use --force. It is in C++.",
    "part 10.txt": "A column is NOT NULL. Configuration of maxWalSize by force. Part QX204.",
    "bericht.txt": "Die Sicherheitsventile der alten Häuser wurden von Krüger nicht geprüft.",
    "报告.txt": "本季度报告内容的真实性。安全阀已经更换。",
    "mail.eml": make_eml(
        "Turbine", "The turbine valve ships.", sender='"Lee, Ann B." <ann@site.example>'
    ),
    "pages.pdf": make_pdf("The boiler feed", "water is treated."),
    "api.md": "Call Path.mkdir to make one, as Path.mkdir is best.\n",
    "ref.md": "# Paths\n\nPath.mkdir(mode=0o777)\n\nCreate a new directory at this given path.\n",
    "valve drawing.pdf": "%PDF-1.4 and no more",
}
QUERIES = (
    """
valve|valves relief|"relief valve"|"relief valves"|valve AND impeller|valve -impeller
valve OR turbine|valve AND NOT (tenant OR turbine)|"feed water"|relief NEAR/1 valve
relief NEAR/2 valve|valve NEAR/3 impeller|configurat*|*peller|*mpell*|"relief val*"|QX-20*
18450|"18450"|"18,450.00"|QX204|QX-204|"--force"|"C++"|rm -rf|NOT NULL|wal size|boathouse
Ventil|Haus|Krueger|"Krueger"|安全阀|"报告内容"|"真实性安全"|type:email|-type:txt|type:md valve
name:lease|name:*.md|name:"boat leas"|path:copy/|from:"Ann Lee"|from:ann@site|from:"Ann Smith"
valve after:2000|changed-before:2000|turbine OR type:pdf|in:shared grease|tag:urgent|zebra
name:"a.*b&(c"|path:*|from:.*|valve"}],"match_all":{|name:\\|_index:* AND kind:part
""".strip()
    .replace("\n", "|")
    .split("|")
)


@pytest.fixture(scope="module")
def homes(opensearch, tmp_path_factory):
    opensearch.ask("DELETE", "/strongroom_*")
    root = tmp_path_factory.mktemp("homes")
    with (
        Runtime(Paths(root / "server", root / "none")) as local,
        Runtime(Paths(root / "desk", root / "none")) as desk,
    ):
        PublishingHome(local, opensearch.url, "shared", root / "files", FILES)()
        local.config.set("site.url", "")
        desk.config.set("site.url", opensearch.url)
        for each in (local, desk):
            each.workspace.tags.add([str(root / "files" / "mail.eml")], "urgent")
        yield local, desk


def paths(rows):
    return sorted(sorted(Path(path).name for path in (row.path, *row.copies)) for row in rows)


@pytest.mark.parametrize("query", QUERIES)
def test_the_same_documents_are_found_and_listed(homes, query):
    local, site = (each.search.find(query, limit=50, mode="keyword") for each in homes)
    assert not site.gaps
    assert paths(hit.document for hit in site.hits) == paths(hit.document for hit in local.hits)
    assert paths(homes[1].search.documents(query)) == paths(homes[0].search.documents(query))


@pytest.mark.parametrize("query", ["Path.mkdir", "grease impeller", "QX-204", "water"])
def test_the_same_passage_comes_first(homes, query):
    local, site = (each.search.find(query, mode="keyword").hits[0] for each in homes)
    assert (site.passage.text, site.passage.page, site.marks) == (
        local.passage.text,
        local.passage.page,
        local.marks,
    )


@pytest.mark.parametrize("sort", ["date", "name"])
def test_the_order_is_the_same_and_comes_before_the_limit(homes, sort):
    local, site = (each.search.find("type:txt,eml", sort=sort, limit=3).hits for each in homes)
    assert [hit.name for hit in site] == [hit.name for hit in local]


def test_counts_and_other_passages_are_the_same(homes):
    local, site = (each.search for each in homes)
    assert site.counts("valve") == local.counts("valve")
    [first], [second] = (each.find("fitters", passages=5).hits for each in (local, site))
    assert second.more == first.more == len(second.others) > 0
    unfolded = site.unfolded("fitters", second.passage.path, passages=5, scope=Scope())
    assert len(unfolded.others) == first.more


def test_a_half_typed_word_is_found(homes):
    assert "impeller" in homes[1].search.find("impel", typing=True).hits[0].snippet


def test_documents_are_read_whole_but_their_paths_are_never_opened(homes):
    local, desk = homes
    for row in local.search.documents(""):
        own, published = local.library.document(row.path), desk.library.document(row.path)
        for field in ("text", "blocks", "passages", "properties", "title", "digest", "pages"):
            assert getattr(published, field) == getattr(own, field)
        assert not desk.display.has_pages(published) and not desk.display.has_rendition(published)
    assert desk.library.contents("shared") == local.library.contents("shared")


def test_the_desk_keeps_none_of_it(homes):
    desk = homes[1]
    desk.library.document(desk.search.find("impeller").hits[0].passage.path)
    stored = b"".join(file.read_bytes() for file in desk.paths.home.rglob("*") if file.is_file())
    assert b"impeller" not in stored and desk.library.status().passages == 0


def test_the_longest_list_and_a_long_paragraph_fit_the_servers_limits(homes):
    entries = [f"QX-{number}" for number in range(MAX_ENTRIES)]
    local, site = (each.search.find(" ".join(entries)) for each in homes)
    assert not site.gaps and site.missing == local.missing and len(site.hits) == 2
    assert "at most 1,000 entries" in homes[1].search.find(" ".join([*entries, "Z-1"])).gaps[0]
    prose = " ".join(f"haus{'a' * (n // 26)}{chr(97 + n % 26)}ventil" for n in range(150))
    found = homes[1].search.find(f"impeller {prose}")
    assert found.hits and not found.gaps and "only the first" in found.note
