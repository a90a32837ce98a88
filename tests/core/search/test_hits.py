"""What a search returns: its order, its counts, other passages, unread files and notes."""

import json
import os
from datetime import datetime

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.paths import Paths
from strongroom_core.runtime import Runtime
from strongroom_core.search.local import backend
from strongroom_core.search.service import AS_PLAIN_TEXT
from strongroom_core.surfaces.cli.main import run

FILM = b"\0\0\0\x18ftypmp42" + bytes(range(256))
SECTIONS = (f"## Step {n}\n\nGrease the gasket. {'Wait a while. ' * 50}" for n in range(4))
STOCK = "Item,Bin\n" + "".join(f"Washer {n},{n}\n" for n in range(300)) + "Sprocket,7\n"
# Each with the year in which it was last changed.
PLANT = {
    **{f"logs/{2010 + n % 2}/Log {n}.txt": (f"Valve {n} is shut.", 2000 + n) for n in range(1, 12)},
    "best.txt": ("Valve, valve, relief valve.", 1999),
    "logs/z copy of best.txt": ("Valve, valve, relief valve.", 2024),
    "guide.md": ("# Guide\n\n" + "\n\n".join(SECTIONS), 2020),
    "lease.txt": ("The terms of the lease allow a boat in the yard.", 2020),
    "stock.csv": (STOCK, 2020),
    "films/forklift induction.mp4": (FILM, 2018),
    **{f"films/valve_{n}.mp4": (FILM, 2005) for n in range(3)},
    "QX-204.dwg": (FILM, 2018),
}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    root, home = tmp_path_factory.mktemp("plant"), tmp_path_factory.mktemp("home")
    for name, (content, year) in PLANT.items():
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(file, (0, datetime(year, 6, 1, 12).timestamp()))
    with Runtime(Paths(home, home / "policy.toml")) as runtime:
        runtime.library.add(root, "yard")
        runtime.library.refresh()
        runtime.workspace.notes.save("Walkround", "## Monday\n\nThe **cranes** need a valve [1].")
        yield runtime


@pytest.fixture
def command(plant, capsys):
    def search(*arguments):
        assert run(["search", *arguments], plant.paths) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return search


def names(plant, query, **options):
    return [hit.name for hit in plant.search.find(query, **options).hits]


def test_sorting_covers_every_match_and_a_copy_goes_by_the_one_that_is_shown(plant):
    assert names(plant, "valve", limit=1) == ["best.txt"]
    assert names(plant, "valve", limit=2, sort="date") == ["Log 11.txt", "Log 10.txt"]
    assert names(plant, "valve", limit=99, sort="date")[-1] == "best.txt"
    by_name = names(plant, "valve", limit=13, sort="name")
    assert by_name == ["best.txt", *(f"Log {n}.txt" for n in range(1, 12)), "valve_0.mp4"]
    assert names(plant, '"relief valve"', sort="date") == ["best.txt"]


def test_a_hit_counts_its_other_passages_and_brings_those_asked_for(plant):
    [hit] = plant.search.find("gasket").hits
    assert (hit.more, hit.others) == (3, ())
    whole = plant.search.unfolded("gasket", hit.passage.path, passages=50, scope=Scope())
    assert whole.passage == hit.passage and all(each.marks for each in whole.others)
    assert sorted(each.passage.section for each in (whole, *whole.others)) == [
        f"Step {n}" for n in range(4)
    ]
    assert plant.search.unfolded("lease", hit.passage.path, passages=5, scope=Scope()) is None


def test_the_command_gives_the_new_fields(command):
    first, second = command("gasket", "lease", "--passages", "2", "--sort=name", "--json")["hits"]
    assert (first["name"], first["date"], first["dated_by"]) == ("guide.md", "2020-06-01", "file")
    assert (first["more"], len(first["passages"]), first["label"]) == (3, 2, None)
    assert first["passages"][0]["text"] == first["text"] != first["passages"][1]["text"]
    assert (second["more"], len(second["passages"])) == (0, 1)
    text = command("gasket", "--passages", "3")
    assert text.count("[gasket]") == 3 and "1 more passage" in text


def test_a_passage_that_continues_a_table_is_shown_with_its_header(command):
    assert command("sprocket", "--json")["hits"][0]["text"].startswith("Item\tBin\n")
    assert "Item | Bin" in command("sprocket")


@pytest.mark.parametrize(
    "query",
    [
        'Does the lease allow a "houseboat"?',
        "what are the terms AND conditions of the lease",
        'The tenant says that the lease covers "moorings" and storage. type:txt',
    ],
)
def test_prose_that_finds_nothing_is_searched_as_plain_text(plant, query):
    results = plant.search.find(query)
    assert results.hits[0].name == "lease.txt" and results.note.startswith(AS_PLAIN_TEXT)
    assert plant.search.counts(query).total == len(plant.search.find(query, limit=99).hits)
    passages, note, _ = plant.search.passages_with_note(query, limit=1)
    assert (passages, note) == ([results.hits[0].passage], AS_PLAIN_TEXT)
    assert plant.search.documents(query) == [] == plant.search.passages(query, limit=1)


@pytest.mark.parametrize(
    "query",
    [
        '"lease terms"',
        "lease AND houseboat",
        'lease boat "houseboat"',
        '"The terms of the lease allow a houseboat in the yard"',
        "(lease OR boat) AND (houseboat OR barge) AND yard AND terms",
        "what are the terms of the lease -boat",
        'Does the lease allow a "houseboat"? type:pdf',
    ],
)
def test_a_deliberate_query_that_finds_nothing_finds_nothing(plant, query):
    results = plant.search.find(query)
    assert results.hits == [] and AS_PLAIN_TEXT not in results.note


def test_an_unread_file_is_found_by_name_and_is_never_a_passage(plant, command):
    found = command("forklift", "--json")
    [hit] = found["hits"]
    assert (hit["name"], hit["text"], hit["date"]) == ("forklift induction.mp4", "", "2018-06-01")
    assert hit["unread"]["reason"] == "unsupported"
    assert found["missing"] == [] and "Nothing" not in found["note"]
    assert f"Not read. {hit['unread']['detail']}" in command("forklift")
    assert plant.search.passages_with_note("forklift", limit=5) == ([], "", "")


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        ("forklifts training", True),
        ("films AND forkl*", True),
        ('"forklift induction" type:mp4 in:yard after:2018', True),
        ("type:mp4", True),
        ('"induction forklift"', False),
        ("forklift -induction", False),
        ("forklift AND lease", False),
        ("forklift type:pdf", False),
        ("forklift before:2018", False),
        ("forklift from:anna", False),
        ("forklift in:help", False),
        ("where to park a forklift overnight in winter", False),
    ],
)
def test_an_unread_file_obeys_the_query(plant, query, is_found):
    assert ("forklift induction.mp4" in names(plant, query)) == is_found


def test_an_unread_file_obeys_the_scope_and_is_found_by_an_entry_of_a_list(plant):
    assert names(plant, "forklift", scope=Scope(sources=("yard",)))
    assert not names(plant, "forklift", scope=Scope(tags=("urgent",)))
    assert names(plant, " ".join(f"QX-{n}" for n in range(200, 220))) == ["QX-204.dwg"]


def test_notes_and_unread_files_are_seen_without_crowding_out_documents(plant):
    kinds = [hit.kind for hit in plant.search.find("valve", limit=99, with_notes=True).hits]
    assert kinds == [*["document"] * 3, "note", "unread", "unread", *["document"] * 9, "unread"]


def test_notes_are_found_as_they_are_now(plant, command):
    [note] = plant.search.notes("crane")
    assert (note.name, note.snippet) == ("Walkround", "Monday The cranes need a valve.")
    assert [note.snippet[start:end] for start, end in note.marks] == ["cranes"]
    assert not plant.search.notes("crane type:pdf") and plant.search.notes("type:note")
    found = command("crane", "--json")
    assert (found["hits"], found["found_notes"][0]["name"]) == ([], "Walkround")
    plant.workspace.notes.save("Tides 1/2", "Filler line.\n" * 1000 + "The slipway floods.")
    [long] = plant.search.notes("slipway")
    assert long.name == "Tides 1/2" and "slipway floods" in long.snippet
    plant.workspace.notes.delete("Tides 1/2")
    assert plant.search.notes("slipway") == []


def test_each_count_is_what_narrowing_by_it_finds(plant):
    def found(narrowing):
        return len(names(plant, f"valve {narrowing}", limit=99, with_notes=True))

    counts = plant.search.counts("valve")
    assert (counts.total, counts.is_whole, counts.sources) == (found(""), True, {"yard": 15})
    assert counts.types == {"txt": 12, "mp4": 3, "note": 1}
    assert all(found(f"type:{kind}") == n for kind, n in counts.types.items())
    assert counts.years[2005] == 4
    assert all(found(f"after:{y} before:{y + 1}") == n for y, n in counts.years.items())
    by_name = {folder.name.rpartition("/")[2]: folder for folder in counts.folders}
    assert sorted(by_name) == ["films", "logs"]
    assert all(found(f'path:"{folder.path}"') == n for folder, n in counts.folders.items())
    deeper = plant.search.counts(f'valve path:"{by_name["logs"].path}"').folders
    assert {folder.name[-9:]: n for folder, n in deeper.items()} == {"logs/2010": 5, "logs/2011": 6}


def test_counts_of_a_common_phrase_say_that_they_are_of_the_best(plant, monkeypatch):
    assert plant.search.counts('"is shut"').total == 11
    assert plant.search.counts('"is shutting"').total == 0
    monkeypatch.setattr(backend, "MOST_READ_TO_COUNT", 4)
    counts = plant.search.counts('"is shut"')
    assert (counts.total, counts.is_whole) == (4, False)
