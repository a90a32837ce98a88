import pytest

from benchmarks.labelled import public_set
from benchmarks.ranking import searcher
from support.model_server import ModelServer

FILES = {
    "car.txt": "The car would not start because its battery was flat.",
    "leave.txt": "Staff may take twenty days of paid leave each year.",
    "part.txt": "Order part QX-204 from the stores.",
}


def test_meaning_finds_other_words_but_no_far_off_neighbours(runtime, by_meaning, find):
    by_meaning(FILES)
    assert find("automobile engine trouble") == ["car.txt"]
    assert find("automobile engine trouble", mode="keyword") == []
    assert find("how much vacation do I get") == ["leave.txt"]
    assert find("employee vacation allowance", mode="semantic") == ["leave.txt"]
    assert find("automobile engine trouble -battery") == []
    for query in ("medieval church music", "xqzvw kjhgf", "QZ-977"):
        results = runtime.search.find(query)
        assert (results.mode, results.hits, results.note) == ("hybrid", [], "Nothing matches.")


def test_meaning_leads_where_the_words_find_little_of_the_query(by_meaning, find):
    by_meaning({"choir.txt": "The choir had trouble with the second hymn.", **FILES})
    assert find("automobile engine trouble starter motor")[0] == "car.txt"
    assert find("automobile trouble hymn choir")[0] == "choir.txt"


def test_vectors_follow_additions_and_removals(runtime, by_meaning, find):
    by_meaning({"leave.txt": FILES["leave.txt"]})
    assert find("automobile engine trouble") == []
    by_meaning({"car.txt": FILES["car.txt"]}, "garage")
    assert find("automobile engine trouble") == ["car.txt"]
    runtime.library.remove("garage")
    assert find("automobile engine trouble") == []


def test_a_passage_does_not_sink_for_lack_of_its_vector(by_meaning, add_documents, find):
    by_meaning({"old.txt": "The report says little of the battery, and much of other things."})
    add_documents({"new.md": "# Battery\n\nCharge the battery."}, "fresh")
    assert find("battery") == ["new.md", "old.txt"]


def test_typing_does_not_wait_for_many_vectors_to_load(runtime, by_meaning, monkeypatch):
    by_meaning(FILES)
    load, meanwhile = runtime.vectors.matrix, []

    def search_while_loading(identity):
        meanwhile.append(runtime.search.find("battery", typing=True))
        return load(identity)

    with monkeypatch.context() as patch:
        patch.setattr("strongroom_core.search.query_vector.SLOW_TO_LOAD", 1)
        patch.setattr(runtime.vectors, "matrix", search_while_loading)
        runtime.search.warm()
    assert [(results.mode, len(results.hits)) for results in meanwhile] == [("keyword", 1)]
    assert runtime.search.find("battery", typing=True).mode == "hybrid"


def test_without_a_fitting_embedder_it_goes_by_keyword_and_says_so(runtime, add_documents):
    def outcome():
        results = runtime.search.find("battery", mode="semantic")
        assert len(results.hits) == 1
        assert (results.mode == "keyword") == ("keyword only" in results.note)
        return results.note

    add_documents(FILES)
    assert "not installed" in outcome()
    with ModelServer() as server:
        runtime.config.set("embedding.endpoint", server.url)
        runtime.config.set("embedding.name", "first")
        runtime.config.set("embedding.provider", "endpoint")
        runtime.library.embed_and_ocr()
        assert runtime.search.find("battery").mode == "hybrid"
        runtime.config.set("embedding.name", "second")
        assert "not with second" in outcome()
        runtime.config.set("embedding.name", "first")
    assert "failed" in outcome()


@pytest.mark.parametrize(("mode", "least"), [("keyword", 0.83), ("hybrid", 0.83)])
def test_ranking_does_not_fall(runtime, request, test_data, tmp_path, mode, least):
    collection = public_set("emanual-tv", test_data, tmp_path / "tv")
    del collection.queries[1::2]
    runtime.library.add(collection.files)
    runtime.library.refresh()
    if mode == "hybrid":
        runtime.embedders.install(request.getfixturevalue("embedder_folder"))
        runtime.library.embed_and_ocr()
    assert collection.ndcg(searcher(runtime, mode)) >= least
