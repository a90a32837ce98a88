"""A container's entries are read one at a time, and only when they have changed."""

import hashlib
import os
import shutil
from functools import cache

import pytest

from strongroom_core.library.ingest import read
from strongroom_core.library.readers.formats import mbox
from strongroom_core.library.readers.originals import original_bytes
from support import parsers
from support.files import make_eml, make_pdf, make_zip
from support.reading import read_all

ENVELOPE = b"From a@site.example Mon Jan  1 00:00:00 2024\n"
PDF = make_pdf("The quotation")


@cache
def mail(subject):
    return ENVELOPE + make_eml(subject, f"About {subject}", [("q.pdf", PDF)]) + b"\n"


def mailbox(*subjects):
    return b"".join(map(mail, subjects))


@pytest.fixture
def parsed(monkeypatch, reads):
    monkeypatch.setattr(read, "read_changes", parsers.obedient_to_members)
    return lambda: [name.split()[0] for name in reads() if name.endswith((".eml", ".txt"))]


def titles(runtime):
    return sorted(row.title for row in runtime.search.documents("type:eml"))


def test_one_new_mail_costs_one_mail(runtime, library, add_documents, parsed):
    add_documents({"box": mailbox("alpha", "bravo", "charlie")})
    assert parsed() == ["alpha", "bravo", "charlie"]
    add_documents({"box": mailbox("bravo", "charlie", "delta")})
    assert (parsed(), titles(runtime)) == (["delta"], ["bravo", "charlie", "delta"])
    [row] = runtime.search.documents("type:pdf")
    assert len(row.copies) == 2
    # Each has moved within the file.
    for path in (row.path, *row.copies):
        original = library.original(path)
        assert original_bytes(original) == original_bytes(original._replace(key="7")) == PDF
    home = b"".join(file.read_bytes() for file in runtime.paths.home.glob("corpus.db*"))
    assert b"alpha" not in home


def test_a_changed_member_of_a_zip_is_read_alone(runtime, add_documents, parsed):
    add_documents({"a.zip": make_zip({"a.txt": "one", "b.txt": "two"})})
    parsed()
    add_documents({"a.zip": make_zip({"a.txt": "one", "b.txt": "six"})})
    assert parsed() == ["b.txt"]
    assert [len(runtime.search.documents(word)) for word in ("one", "two", "six")] == [1, 0, 1]


def test_a_mail_that_kills_its_reader_costs_only_itself(runtime, library, add_documents, parsed):
    add_documents({"box": mailbox("alpha", "dies", "charlie")})
    assert (parsed(), titles(runtime)) == (["alpha", "charlie", "dies"], ["alpha", "charlie"])
    add_documents({"box": mailbox("alpha", "dies", "charlie", "delta")})
    [problem] = library.status().problems
    assert (parsed(), problem.reason, "!/dies " in problem.path) == (["delta"], "crashed", True)
    library.retry()
    library.refresh()
    assert (parsed(), len(titles(runtime))) == (["dies"], 3)


@pytest.mark.parametrize("size", [7, 50, 333])
def test_a_mailbox_is_cut_the_same_in_any_chunks(tmp_path, monkeypatch, size):
    content = mailbox("alpha", "bravo") + b"From b@site.example\nSubject: last\n\n>From here\n"
    whole = read_all(tmp_path, "box", content)
    monkeypatch.setattr(mbox, "_CHUNK_BYTES", size)
    assert read_all(tmp_path, "box", content) == whole and len(whole) == 6


def test_a_pst(runtime, library, test_data, tmp_path, parsed):
    file = shutil.copyfile(test_data / "misses/files/g52.pst", tmp_path / "mail.pst")
    library.add(file)
    library.refresh()
    assert len(parsed()) == 7
    [row] = runtime.search.documents("from:kottmann to:opennlp before:2015")
    assert row.title == "Re: Feature Generators"
    assert hashlib.sha256(original_bytes(library.original(row.path))).hexdigest() == row.digest
    assert [problem.reason for problem in library.status().problems] == ["unsupported"]
    os.utime(file, (1, 1))
    library.refresh()
    assert (parsed(), library.coverage().documents) == ([], 7)
