"""Pasted lists and other long queries: nothing is left out without a word."""

import pytest

from strongroom_core.agent.tools.analyst.search_documents import search_documents
from strongroom_core.base.errors import RefusedError
from strongroom_core.search.local import conditions, lookup
from support.indexing import count_embedded, use_endpoint

HELD = [f"QX-{number}" for number in range(10_000, 10_200)]
UNKNOWN = [f"QX-{number}" for number in range(50_000, 53_000)]
FILES = sorted(f"{index}.txt" for index in range(len(HELD)))


def letters(number):
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number:04}")


@pytest.fixture
def parts(add_documents):
    files = {f"{index}.txt": f"Order part {name} today." for index, name in enumerate(HELD)}
    add_documents({**files, "pieces.txt": "The QX range sold 10007 units."})


def test_a_pasted_list_finds_all_that_exist_and_nothing_else(runtime, parts, find):
    for separator in (" ", "\r\n", ", ", ",", ";", "\t", " OR "):
        typed = separator.join([*UNKNOWN, *HELD])
        assert sorted(find(typed, limit=1000, typing=True)) == FILES, repr(separator)
    assert find(" ".join([*UNKNOWN[:130], HELD[7]])) == ["7.txt"]
    assert sorted(find(" ".join(name.replace("-", "") for name in HELD), limit=1000)) == FILES
    assert len(runtime.search.documents(" OR ".join([*UNKNOWN, *HELD]))) == len(HELD)
    assert find("order " + " ".join(f"-{name}" for name in [*UNKNOWN, *HELD[1:]])) == ["0.txt"]


def test_a_list_says_what_is_missing_and_what_is_not_shown(cli, parts):
    results = cli("search", *HELD, *UNKNOWN[:50], "--json").json
    assert results["missing"] == UNKNOWN[:50]
    assert "200 documents match" in results["note"]
    assert "Not found in any document: QX-50000, QX-50001," in results["note"]
    assert "and 30 more" in results["note"]
    assert cli("search", *HELD, "--limit", "200", "--json").json["note"].count("match") == 0


def test_a_list_does_not_pass_off_a_longer_name_as_found(runtime, add_documents):
    add_documents({"longer.txt": "Part QX-10000-B", "same.txt": "It is part QX-10001, of steel."})
    results = runtime.search.find(" ".join(HELD[:12]))
    assert [hit.passage.title for hit in results.hits] == ["same.txt", "longer.txt"]
    assert "another spelling or a longer name: QX-10000." in results.note
    hit = results.hits[0]
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["QX-10001"]


def test_each_entry_of_a_list_has_a_hit_before_any_has_a_second(add_documents, find):
    popular = {f"many{copy}.txt": f"{' '.join(HELD[:11])} copy {copy}" for copy in range(20)}
    add_documents({**popular, "only.txt": f"{'Other things. ' * 30} {HELD[11]}"})
    assert "only.txt" in find(" ".join(HELD[:12]), limit=2)


def test_the_model_is_told_that_it_sees_part_of_a_lists_matches(runtime, parts):
    context = runtime.toolbox.context("cli")
    question = search_documents.arguments(
        query=f"Which of {' '.join(HELD)}, QX-9?", as_question=True
    )
    note, *passages = search_documents.function(context, question).items
    assert len(passages) == 6
    assert "200 documents match" in note
    assert "Not found in any document: QX-9." in note


def test_the_last_of_many_plain_words_is_searched(runtime, add_documents):
    add_documents({"a.txt": "gasket"})
    results = runtime.search.find(" ".join([*map(letters, range(2000)), "gasket"]))
    assert len(results.hits) == 1
    assert "and 1,980 more" in results.note


def test_a_document_is_checked_only_for_the_alternatives_that_it_may_hold(
    runtime, parts, monkeypatch
):
    checks, passage_in = [], conditions.Phrase.passage_in
    monkeypatch.setattr(
        conditions.Phrase, "passage_in", lambda *given: checks.append(1) or passage_in(*given)
    )
    query = " OR ".join(f'"{name}"' for name in HELD)
    assert len(runtime.search.find(query, limit=1000).hits) == len(HELD)
    assert len(checks) < 5 * len(HELD)


def test_a_prefix_finds_every_word_however_many_there_are(
    runtime, add_documents, find, monkeypatch
):
    add_documents({f"{number}.txt": f"{letters(number)} part" for number in range(30)})
    monkeypatch.setattr(lookup, "_PREFIX_POSITIONS", 10)
    monkeypatch.setattr(lookup, "_TYPED_PREFIX_POSITIONS", 5)
    assert len(find("zq*", limit=100)) == 30
    assert len(find("zq* unheard", limit=100, typing=True)) == 30
    assert (
        "Only some of the words that start with zq" in runtime.search.find("zq", typing=True).note
    )
    assert "Only some" not in runtime.search.find("zqbbbb", typing=True).note


def test_a_word_too_common_to_rank_by_is_named(runtime, add_documents, monkeypatch):
    add_documents({f"{number}.txt": f"common {letters(number)}" for number in range(30)})
    monkeypatch.setattr(lookup, "DETAILED_BUDGET", 5)
    monkeypatch.setattr(lookup, "TOTAL_BUDGET", 10)
    assert "Too common to rank by: common." in runtime.search.find(f"common {letters(3)}").note


def test_brackets_nested_too_deeply_are_not_ignored_in_silence(runtime, add_documents):
    add_documents({"a.txt": "pump"})
    query = "(" * 17 + "pump" + " OR seal)" * 17
    assert "more than 16 deep" in runtime.search.find(query).note
    with pytest.raises(RefusedError, match="more than 16 deep"):
        runtime.search.documents(query)


def test_meaning_says_when_it_goes_by_the_start_of_a_query(runtime, server, add_documents):
    use_endpoint(runtime, server)
    add_documents({"a.txt": "pump"})
    runtime.library.embed_and_ocr()
    embedded = count_embedded(server)
    assert "first 2,000 characters" in runtime.search.find("pump seal " * 300).note
    assert len(embedded[0]) == 2000
    assert runtime.search.find("pump seal " * 100).note == "Not found in any document: seal."
    assert runtime.search.find("pump Prüfung").note == "Not found in any document: Prüfung."


def test_a_quotation_is_found_however_many_passages_it_runs_through(add_documents, find):
    text = [letters(number) for number in range(1000)]
    add_documents({"a.txt": " ".join(text), "b.txt": " ".join(text[:700])})
    for start in (0, 130, 140):
        assert find(f'"{" ".join(text[start : start + 800])}"') == ["a.txt"]
    assert find(f'"{" ".join(text[:500])} other {" ".join(text[501:800])}"') == []
