"""`a NEAR/5 b`, `*meter` and `*press*`."""

from pathlib import Path

import pytest

from support.files import make_pdf

FAR = "\n\n".join(["Nothing of note happened on that day, or on the day after it."] * 40)


@pytest.fixture
def found(runtime, find):
    """What each query finds. A search and a list of all matches must agree."""

    def names(queries):
        ranked = {query: " ".join(sorted(Path(n).stem for n in find(query))) for query in queries}
        for query, expected in ranked.items():
            listed = sorted(Path(row.path).stem for row in runtime.search.documents(query))
            assert " ".join(listed) == expected, query
        return ranked

    return names


def test_near_counts_the_words_between_in_either_order(add_documents, found):
    add_documents(
        {
            "next.txt": "The pump valves held.",
            "turned.txt": "A valve of the pump failed.",
            "far.txt": f"The pump ran.\n\n{FAR}\n\nThe valve held.",
            "twice.txt": "Pump after pump was fitted to QX-204.",
        }
    )
    cases = {
        "pump NEAR/1 valve": "next",
        "valve near/1 pump": "next",
        "pump NEAR/2 valve": "next",
        "pump NEAR/3 valve": "next turned",
        "pump NEAR/900 valve": "far next turned",
        "pump NEAR/3 pump": "twice",
        "pump NEAR/3 valv*": "next turned",
        '"pump failed" NEAR/3 valve': "turned",
        "pump NEAR/1 (ran OR failed)": "far turned",
        "pump NEAR/1 valve NEAR/1 held": "next",
        "pump NEAR/3 valve -failed": "next",
        "valve NOT pump NEAR/3 valve": "far",
        "fitted NEAR/2 QX-204": "twice",
        "fitted NEAR/1 QX-204": "",
    }
    assert found(cases) == cases


def test_near_crosses_a_page_and_shows_where_it_is_met(runtime, add_documents):
    pages = ["The pump is new. " * 20, "Nothing is wrong with the pump", "valve in the cellar."]
    add_documents({"report.pdf": make_pdf(*pages), "other.txt": "valve"})
    [hit] = runtime.search.find("pump NEAR/1 valve").hits
    assert hit.passage.page == 2


def test_a_word_is_found_by_its_end_or_its_middle(runtime, add_documents, found):
    add_documents(
        {
            "baro.txt": f"{FAR}\n\nThe BAROMETER fell.",
            "plural.txt": "Two thermometers broke.",
            "alone.txt": "A meter of pipe.",
            "german.txt": "Das Überdruckventil öffnet.",
        }
    )
    cases = {
        "*meter": "alone baro",
        "*meter*": "alone baro plural",
        "*meter -pipe": "baro",
        "*meter* -*meter": "plural",
        "*druck*": "german",
        "*ventil": "german",
        "*meter NEAR/1 fell": "baro",
        "*zzz": "",
    }
    assert found(cases) == cases
    [hit] = runtime.search.find("*ometer").hits
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["BAROMETER"]
    add_documents({"new.txt": "An odometer."})
    assert found(["*ometer"]) == {"*ometer": "baro new"}
