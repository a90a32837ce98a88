import os
import sys

import pytest

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.excludes import Excludes
from support.files import make_docx, make_pdf, make_zip
from support.indexing import found, problems


def test_add_returns_the_status_that_scripts_rely_on(cli, tmp_path):
    folder = tmp_path / "reports"
    folder.mkdir()
    good = make_docx("The gasket is worn.")
    (folder / "good.docx").write_bytes(good)
    (folder / "cut.docx").write_bytes(good[: len(good) // 2])
    added = cli("add", folder, "--json")
    assert added.status == 0
    status = added.json
    assert (status["documents"], status["passages"], status["semantic"]) == (1, 1, False)
    [source], [problem] = status["sources"], status["problems"]
    assert (source["name"], source["path"], source["reachable"]) == ("reports", str(folder), True)
    assert (problem["path"], problem["reason"]) == (str(folder / "cut.docx"), "damaged")
    assert cli("status", "--json").json == cli("add", folder, "--json").json == status
    assert "1 file could not be read" in cli("status").out
    assert cli("remove", "REPORTS").status == 0
    assert cli("status", "--json").json["sources"] == []
    assert len(list(folder.iterdir())) == 2


def test_mistakes_are_named(cli, library, tmp_path):
    for name in ("a/docs", "b/docs", "help"):
        (tmp_path / name).mkdir(parents=True)
        library.add(tmp_path / name)
    assert [source.name for source in library.sources()] == ["docs", "docs-2", "help-2"]
    for arguments, words in [
        (("add", tmp_path / "nowhere"), "nowhere cannot be added"),
        (("add", ""), "Give the folder"),
        (("add", tmp_path / "a", "--name", "DOCS"), "is taken"),
        (("add", tmp_path / "a", "--name", " "), "needs 1 to"),
        (("add", tmp_path / "home"), "its own files"),
        (("remove", "dcs"), "The sources are: docs, docs-2"),
    ]:
        result = cli(*arguments)
        assert result.status == 1
        assert words in result.err


def test_a_document_comes_back_as_it_was_read(add_documents, library):
    lines = [f"Reading {number} was within Größe limits." for number in range(9000)]
    folder = add_documents(
        {
            "log.txt": "\n\n".join(lines),
            "a/report.txt": "First.",
            "b/report.txt": "Second.",
            "manual.pdf": make_pdf("One.", "Two.", title="Pump manual"),
            "box.zip": make_zip({"in/note.txt": "Inside."}),
            "cut.pdf": b"%PDF-1.4\n1 0 obj",
        }
    )
    log = library.document(str(folder / "log.txt"))
    assert [block.text for block in log.blocks] == lines
    assert (log.title, log.text) == ("log.txt", "\n\n".join(lines))
    assert len(log.passages) > 300
    by_id = library.passages(range(1, 1000))
    assert [each for each in by_id.values() if each.path == log.path] == log.passages
    assert [library.document(str(folder / d / "report.txt")).text for d in "ab"] == [
        "First.",
        "Second.",
    ]
    manual = library.document(str(folder / "manual.pdf"))
    assert (manual.title, [each.page for each in manual.passages]) == ("Pump manual", [1, 2])
    assert library.document(f"{folder / 'box.zip'}!/in/note.txt").title == "note.txt"
    assert library.coverage().documents == 5
    with pytest.raises(NotFoundError, match=r"could not be read \(damaged\)"):
        library.document(str(folder / "cut.pdf"))


def test_hidden_temporary_and_excluded_files_are_left_alone(add_documents, runtime, library):
    skipped = [".a.txt", ".git/a.txt", "~$a.docx", "a.txt~", "a.TMP", "Thumbs.db", ".~lock.a.odt#"]
    add_documents(dict.fromkeys([*skipped, "a.txt", "Drafts/b.txt", "c.LOG"], "valve"))
    assert (found(runtime, "valve"), problems(runtime)) == (["a.txt", "b.txt", "c.LOG"], {})
    library.set_excludes("docs", ["drafts/", "*.log"])
    library.refresh()
    assert found(runtime, "valve") == ["a.txt"]


@pytest.mark.parametrize(
    ("pattern", "left_out", "kept"),
    [
        ("old", "2024/Old", "bold"),
        ("2024\\old", "x/2024/old", "2025/old"),
        ("/old", "old", "2024/old"),
        ("/srv/docs/old", "old", "2024/old"),
        ("**/*.log", "a.log", "a.logs"),
        ("a/**/b", "a/b", "b"),
        ("Plan [old]", "plan [old]", "plan"),
    ],
)
def test_patterns_mean_what_people_expect(pattern, left_out, kept):
    skipping = Excludes("/srv/docs", [pattern])
    assert skipping.skips(left_out)
    assert not skipping.skips(kept)


def test_overlapping_sources_each_keep_their_documents(add_documents, runtime, library):
    folder = add_documents({"top.txt": "valve one", "sub/low.txt": "valve two"})
    library.add(folder / "sub")
    library.add(folder / "top.txt")
    library.refresh()
    assert library.coverage().documents == 2
    assert found(runtime, "valve") == found(runtime, "in:docs") == ["low.txt", "top.txt"]
    assert found(runtime, "in:sub") == ["low.txt"]
    library.remove("docs")
    assert found(runtime, "valve") == ["low.txt", "top.txt"]


def test_odd_names_are_read(add_documents, runtime, library):
    names = ["水泵 100% [a]'s #1;.txt", "-rf.txt", "wow!/é.txt"]
    if sys.platform == "linux":
        names += ["two\nlines.txt", 'a"b\\c?.txt', os.fsdecode(b"caf\xe9.txt")]
    add_documents({name: f"valve {number}" for number, name in enumerate(names)})
    assert len(found(runtime, "valve")) == len(names)
    before = library.generation()
    library.refresh()
    assert (library.generation(), problems(runtime)) == (before, {})


def test_its_own_home_and_special_files_are_not_read(runtime, library, tmp_path):
    runtime.config.set("library.max_seconds", 100)
    (tmp_path / "note.txt").write_bytes(b"valve")
    if sys.platform != "win32":
        os.mkfifo(tmp_path / "pipe.txt")
    library.add(tmp_path)
    library.refresh()
    assert (library.coverage().documents, problems(runtime)) == (1, {})


def test_links_neither_loop_nor_vanish_silently(add_documents, runtime, library, link, tmp_path):
    folder = add_documents({"a.txt": "valve", "../elsewhere/b.txt": "valve"})
    link(folder / "loop", folder)
    link(folder / "out", tmp_path / "elsewhere")
    link(folder / "c.txt", tmp_path / "elsewhere" / "b.txt")
    link(folder / "broken.txt", tmp_path / "nowhere")
    library.refresh()
    assert found(runtime, "valve") == ["a.txt", "c.txt"]
    assert problems(runtime) == {"out": "unsupported", "broken.txt": "unreadable"}


def test_coverage_admits_what_is_not_read_yet_and_omits_the_manual(library, tmp_path):
    library.ensure_manual()
    assert library.coverage().sentence == "The library holds 0 documents."
    assert library.status().sources == []
    with pytest.raises(StrongroomError):
        library.remove("help")
    (tmp_path / "new").mkdir()
    library.add(tmp_path / "new")
    assert "Not read yet: new." in library.coverage().sentence


def test_a_built_manual_is_named_after_its_project(library, tmp_path):
    folder = tmp_path / "pump-manual" / "_build" / "HTML"
    folder.mkdir(parents=True)
    assert library.add(folder).name == "pump-manual"
