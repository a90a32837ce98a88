import pytest

from strongroom_core.base.errors import RefusedError
from strongroom_core.upkeep import rename_source


def new(runtime):
    return {watch.query: [row.name for row in watch.new] for watch in runtime.watches.all()}


def test_a_new_or_edited_match_is_new_and_a_moved_one_is_not(runtime, add_documents):
    folder = add_documents({"a.txt": "A pump leaks.", "b.txt": "The pump leaked."})
    runtime.watches.add("pump leak")
    (folder / "a.txt").rename(folder / "moved.txt")
    add_documents({"b.txt": "The pump leaked again.", "c.txt": "Pumps leak.", "d.txt": "A pump."})
    assert new(runtime) == {"pump leak": ["b.txt", "c.txt"]}
    runtime.watches.mark_seen("pump leak", runtime.watches.get("pump leak").new[:1])
    assert new(runtime) == {"pump leak": ["c.txt"]}


def test_a_watch_follows_its_source_and_says_when_that_is_gone(runtime, add_documents):
    add_documents({"a.txt": "A pump."})
    runtime.watches.add("in:docs pump")
    rename_source(runtime, "docs", "Plant files")
    assert new(runtime) == {'in:"Plant files" pump': []}
    runtime.library.remove("Plant files")
    assert runtime.watches.all()[0].problem == "There is no source named Plant files."


@pytest.mark.parametrize("query", ["", "token ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"])
def test_nothing_and_a_secret_are_not_watched(runtime, query):
    with pytest.raises(RefusedError):
        runtime.watches.add(query)
    assert runtime.watches.queries() == []
