"""Filters on what a document states about itself, in files that were all copied on one day."""

import os
from datetime import datetime
from email.message import EmailMessage

import pytest

from strongroom_core.base.paths import Paths
from strongroom_core.library.paths import file_name
from strongroom_core.runtime import Runtime
from strongroom_core.search.query import by_arrival
from support.files import make_zip
from support.flows import incident_flow

COPIED = datetime(2025, 6, 1, 12).timestamp()


def mail(subject, sent, sender, to, attachments=(), cc=""):
    message = EmailMessage()
    message["Subject"], message["Date"] = subject, f"{sent} 12:00:00 +0000"
    message["From"], message["To"], message["Cc"] = sender, to, cc
    message.set_content("The pump is late.")
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


PRICES = ("prices.txt", b"A pump costs 40.")
OLD = mail(
    "Old",
    "2 Mar 2015",
    '"Lee, Ann" <alee@north.example>',
    "Bob Stone <bob@south.example>, Cy Twombly <cy@south.example>",
    [PRICES, ("cut.pdf", b"%PDF-1.4 cut off")],
    cc="Jörg Müller <jm@west.example>",
)
NEW = mail(
    "New", "9 Jul 2023", "Bob Stone <bob@south.example>", "ann.lee@north.example", [PRICES]
).replace(b"prices.txt", b"offer.txt")
FILES = {
    "box.mbox": b"".join(b"From - Mon Mar  2 12:00:00 2015\n" + each for each in (OLD, NEW)),
    "Plans/Boathouse_lease 2025.md": b"---\nauthor: Ada Okafor\ndate: 2019-12-31\n---\nA pump.",
    "Plans/100%.txt": b"No pump is dated here.",
    "Отчёт.zip": make_zip({"Насос.txt": "pump five"}),
    "broken.docx": b"PK\x03\x04 cut off",
}


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("docs"), tmp_path_factory.mktemp("home")
    (folder / "Plans").mkdir()
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
        os.utime(folder / name, (COPIED, COPIED))
    with Runtime(Paths(home, home / "policy.toml")) as runtime:
        runtime.library.add(folder, "docs")
        runtime.library.refresh()
        yield runtime


def short(paths):
    """The names up to their first sign, in order."""
    names = (file_name(path).replace("_", " ").replace(".", " ").split()[0] for path in paths)
    return " ".join(sorted(names))


CASES = {
    "type:email before:2020": "Old",
    "before:2020": "Boathouse Old prices",
    "after:2019-12-31 before:2020": "Boathouse",
    "after:2020 before:2025": "New offer",
    "after:2025-06-01": "100% Насос",
    "changed-before:2025-06-01": "",
    "changed-after:2025-06-01 changed-before:2025-06-02 type:email": "New Old",
    "from:ann": "Old prices",
    "FROM:@SOUTH.example": "New offer",
    "from:*@south.example": "New offer",
    'from:"Ann Lee"': "Old prices",
    'from:"Lee, Ann" type:email': "Old",
    'to:"ann lee"': "New offer",
    'to:"Bob Twombly"': "",
    "to:MULLER to:bob": "Old prices",
    "-from:ann type:email": "New",
    "(from:ann OR to:ann) type:txt": "offer prices",
    "author:okafor": "Boathouse",
    "author:stone": "New offer",
    "from:okafor": "",
    "name:HOUSE": "Boathouse",
    'name:"boathouse lease"': "Boathouse",
    "name:plans": "",
    "name:*.txt -name:o*": "100% prices Насос",
    "name:насос": "Насос",
    "name:%": "100%",
    "path:ОТЧЕТ": "Насос",
}


@pytest.mark.parametrize("words", ["", "pump "])
def test_filters_alone_and_with_words(copied, words):
    def found(query):
        hits = copied.search.find(words + query, mode="keyword").hits
        hits = [hit for hit in hits if not hit.problem]
        return short(path for hit in hits for path in (hit.passage.path, *hit.copies))

    assert {query: found(query) for query in CASES} == CASES


def test_an_unread_file_is_left_out_only_by_what_is_known_of_it(copied):
    cases = {
        "from:ann": "cut",
        "-from:ann": "broken",
        "to:nobody": "",
        "author:okafor": "broken",
        "-author:okafor": "broken cut",
        "name:BROK": "broken",
        "before:2020": "broken cut",
        "after:2020": "broken",
        "-before:2020": "broken",
        "after:2026": "",
        "changed-before:2025": "",
        "changed-after:2025": "broken cut",
    }
    assert {query: short(copied.search.unread(query)) for query in cases} == cases


def test_an_unread_file_is_a_hit_only_by_what_is_known_of_it(copied):
    def found(query):
        return short(hit.passage.path for hit in copied.search.find(query).hits if hit.problem)

    cases = {"from:ann": "cut", "author:okafor": "", "before:2020": "cut", "after:2020": "broken"}
    assert {query: found(query) for query in cases} == cases


def test_a_flow_goes_by_arrival(copied):
    def selected(query):
        return short(copied.flows.selected(incident_flow(select={"query": query})))

    assert selected("type:email after:2025") == "New Old"
    assert selected("type:email (before:2025 OR -After:2025)") == ""
    assert by_arrival('"x after:2020" changed-after:2020') == '"x after:2020" changed-after:2020'


def test_a_pack_keeps_each_copys_own_date_and_people(copied, runtime, tmp_path):
    copied.library.packs.build("docs", tmp_path / "docs.pack")
    runtime.library.packs.import_(tmp_path / "docs.pack")
    [row] = runtime.search.documents("from:stone after:2023 type:txt")
    assert (short([row.path]), row.copies) == ("offer", ())
