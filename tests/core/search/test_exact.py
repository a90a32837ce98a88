"""Names, numbers and pasted lines."""

from itertools import product

FILLER = "The crew walked the site in the morning and wrote down what they saw. " * 8

# What is typed, and a text that has its pieces more often and in fewer words.
CASES = {
    "QX-204": "QX 204, QX 204 and QX-2040 and QX-204-B",
    "can't": "can t can t, you can",
    "4.2.1": "4 2 1, 4.2.1.7, 14.2.1 and 4.2.10",
    "--force": "force force -force and --force-with-lease",
    "C++": "C C C and C+",
    "C#": "C C C and # C",
    "max_wal_size": "max wal size, the max WAL size, max_wal_size_mb",
    "std::vector": "std vector std vector",
    ".NET": "net net net",
    "ORA-00942: table or view does not exist": "ORA 00942 view table exist, table view exist",
    "/etc/hosts.allow": "etc hosts allow etc hosts allow",
    "rm -rf /var/cache": "rm rm var cache var cache",
    "violates NOT NULL constraint": "violates constraint violates constraint",
    'ERROR: relation "users" does not exist': "users error relation exist users error relation",
    "probe failed with error -110": "probe failed error probe failed error",
}


def test_the_exact_string_comes_before_its_pieces(add_documents, find):
    files = {}
    for number, (typed, pieces) in enumerate(CASES.items()):
        files[f"exact{number}.txt"] = f"{FILLER} It said {typed} on the screen. {FILLER}"
        files[f"pieces{number}.md"] = f"# {pieces}\n\n{pieces}"
    add_documents(files)
    wrong = {}
    for (number, typed), typing in product(enumerate(CASES), [False, True]):
        first = find(typed, typing=typing)[0]
        if first != f"exact{number}.txt":
            wrong[typed] = first
    assert wrong == {}


def test_signs_are_found_behind_any_number_of_bare_words(add_documents, find):
    files = {f"{n}.txt": f"force {n} force C force C" for n in range(450)}
    add_documents({**files, "signs.txt": f"{FILLER} Build the C++ part with --force. {FILLER}"})
    assert find("--force")[0] == find("c++")[0] == "signs.txt"
    assert find('"C++"') == find("C++ AND force") == ["signs.txt"]


def test_a_line_that_only_looks_like_an_exclusion(runtime, add_documents):
    add_documents({"a.txt": "The key is NOT NULL.", "b.txt": "Pumps.", "c.txt": "It is not null."})
    [hit] = runtime.search.find("NOT NULL").hits
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["NOT NULL"]


def test_where_a_name_is_defined_comes_before_a_mention(add_documents, find):
    add_documents(
        {
            "mention.txt": "Raise max_wal_size for a bulk load. " + FILLER,
            "reference.txt": "max_wal_size (integer)\n\nThe most that the log may grow to. "
            + FILLER,
        }
    )
    assert find("max_wal_size") == ["reference.txt", "mention.txt"]


def test_a_name_among_other_words_still_counts(add_documents, find):
    add_documents(
        {
            "exact.txt": f"{FILLER} The QX-204 holds its pressure.",
            "pieces.md": "# QX pressure\n\nQX 204 pressure, 204 pressure.",
        }
    )
    assert find("QX-204 pressure") == ["exact.txt", "pieces.md"]


def test_parts_and_other_spellings_of_a_name_find_it(add_documents, find):
    cases = [
        ("max_wal_size", "wal"),
        ("QX-204", "204"),
        ("QX-204", "qx204"),
        ("QX204", "QX-204"),
        ("QX204", "204"),
        ("HealthCheckTimeout", "timeout"),
        ("parseHTTPHeader", "http header"),
        ("HealthCheckTimeout", "healthchecktimeout"),
        ("health_check_timeout", "healthCheckTimeout"),
        ("v4.2.1", "4.2.1"),
        ("can’t", "can't"),
        ("QX‑204", "QX-204"),
    ]
    add_documents({f"case{n}.txt": f"Look at {case[0]} today." for n, case in enumerate(cases)})
    missed = [case for n, case in enumerate(cases) if not find(f"{case[1]} path:case{n}.txt")]
    assert missed == []
