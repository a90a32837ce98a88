"""Files that are refused, stored elsewhere, or out of reach in ways that are easily mistaken."""

import errno
import multiprocessing
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.ingest import read, scan
from strongroom_core.library.readers.disk import system_path
from strongroom_core.runtime import Runtime
from support.files import Scan, make_pdf, make_zip
from support.indexing import count_embedded, found, home_bytes, problems, use_endpoint
from support.interrupted import refresh_until_called, remove_until_called

SECRET = {
    "open.txt": "valve",
    "hr/pay.zip": make_zip({"a.txt": "valve salaries", "ann.pdf": b"%PDF-1.4\n"}),
}


@contextmanager
def failing(place, monkeypatch, code=errno.EACCES):
    """The system refuses to list or open `place`. Real permissions would not stop root."""

    def guarded(real):
        def call(path, *arguments, **options):
            if not isinstance(path, int) and system_path(str(path)) == system_path(str(place)):
                raise OSError(code, os.strerror(code))
            return real(path, *arguments, **options)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded(os.scandir))
        patch.setattr(scan, "try_opening", guarded(scan.try_opening))
        yield


@pytest.mark.parametrize("place", ["hr", "hr/pay.zip", ""], ids=["folder", "file", "source"])
def test_refused_text_is_withheld_until_it_can_be_read(
    add_documents, runtime, library, server, reads, monkeypatch, cli, place
):
    use_endpoint(runtime, server)
    folder = add_documents(SECRET)
    library.embed_and_ocr()
    member = f"{folder / 'hr' / 'pay.zip'}!/a.txt"
    others = ["open.txt"] if place else []
    with failing(folder / place, monkeypatch):
        assert "withheld, because access was refused" in cli("refresh").out
        assert found(runtime, "valve") == others
        for mode in ("keyword", "semantic"):
            results = runtime.search.find("salarie valve", mode=mode)
            assert "salaries" not in repr(results)
        assert "salaries" not in repr(runtime.search.find("salarys"))
        assert "salaries" not in repr(runtime.search.passages("salaries valve", limit=9))
        with pytest.raises(NotFoundError, match="withheld"):
            library.document(member)
        assert "ann.pdf" not in problems(runtime)
        assert runtime.search.unread("", Scope()) == [str(folder / place)]
    with failing(folder / place, monkeypatch, errno.EIO):
        if place != "hr/pay.zip":
            library.refresh()
        assert found(runtime, "salaries") == []
    embedded = count_embedded(server)
    reads()
    library.refresh()
    library.embed_and_ocr()
    assert (library.document(member).text, reads(), embedded) == ("valve salaries", [], [])
    assert (found(runtime, "salaries"), problems(runtime)) == (["a.txt"], {"ann.pdf": "damaged"})


@pytest.mark.parametrize("place", ["hr", "hr/pay.zip"])
def test_a_pack_has_nothing_that_is_refused(
    add_documents, library, desk, monkeypatch, tmp_path, cli, place
):
    folder = add_documents(SECRET)
    with failing(folder / place, monkeypatch):
        desk.library.packs.import_(library.packs.build("docs", tmp_path / "docs.pack").file)
        assert "leaves out 1 document" in cli("pack", "build", "docs", tmp_path / "2.pack").err
    assert found(desk, "valve") == ["open.txt"]
    assert b"salaries" not in home_bytes(desk)
    assert b"ann.pdf" not in home_bytes(desk)
    with failing(folder, monkeypatch), pytest.raises(StrongroomError, match="refused"):
        library.packs.build("docs", tmp_path / "3.pack")


def test_a_copy_that_may_be_read_is_still_found(add_documents, runtime, library, monkeypatch):
    folder = add_documents({"hr/zqname.txt": "valve", "open.txt": "valve"})
    with failing(folder / "hr", monkeypatch):
        library.refresh()
        assert (found(runtime, "valve"), found(runtime, "zqname")) == (["open.txt"], [])


def test_withheld_text_is_erased_with_its_source(add_documents, runtime, library, monkeypatch):
    folder = add_documents(SECRET)
    with failing(folder / "hr", monkeypatch):
        library.refresh()
        library.remove("docs")
    assert b"salari" not in home_bytes(runtime)


@pytest.mark.parametrize(
    "strays", [["NOT_MOUNTED"], ["a.txt"], ["logs/1.log", "logs/2.log", "README.txt"]]
)
@pytest.mark.parametrize("mount", ["", "sub"], ids=["source", "inside"])
def test_stray_files_in_a_mount_point_are_not_the_share(
    add_documents, runtime, library, tmp_path, strays, mount
):
    folder = add_documents({"sub/a.txt": "valve 1", "sub/b.txt": "valve 2", "a.txt": "valve 3"})
    point = folder / mount
    status = point.stat()
    runtime.corpus_db.rows(
        "UPDATE sources SET anchors = json_set(anchors, ?, ?)",
        (f'$."{mount}"', f"{status.st_dev}:{status.st_ino}"),
    )
    point.rename(tmp_path / "away")
    for name in strays:
        (point / name).parent.mkdir(parents=True, exist_ok=True)
        (point / name).write_bytes(b"The share is away")
    for _ in range(2):
        library.refresh()
        assert (len(found(runtime, "valve")), found(runtime, "share")) == (3, [])
        assert "unmounted" in repr(library.status())
    shutil.rmtree(point)
    (tmp_path / "away").rename(point)
    library.refresh()
    assert "unmounted" not in repr(library.status())


@pytest.mark.parametrize("how", ["restored", "edited", "exported anew"])
def test_a_folder_that_was_made_again_is_followed(add_documents, runtime, library, tmp_path, how):
    folder = add_documents({f"{n}.txt": f"valve {n}" for n in range(5)})
    folder.rename(tmp_path / "old")
    folder.mkdir()
    if how == "restored":
        (tmp_path / "old" / "0.txt").rename(folder / "kept.txt")
    else:
        for n in range(4):
            (folder / f"{n if how == 'edited' else n + 10}.txt").write_bytes(b"valve, new %d" % n)
    library.refresh()
    assert found(runtime, "valve") == sorted(file.name for file in folder.iterdir())


def die_in(job, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=job, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 70


@pytest.mark.parametrize("method", ["remove", "erase"])
@pytest.mark.parametrize("job", ["remove", "refresh"])
def test_a_killed_erasure_is_finished_at_the_next_start(add_documents, runtime, job, method):
    folder = add_documents({"a.txt": "zqsecret"})
    if job == "remove":
        die_in(remove_until_called, runtime.paths, "docs", method)
    else:
        (folder / "a.txt").unlink()
        die_in(refresh_until_called, runtime.paths, method, 1)
    assert b"qsecret" in home_bytes(runtime)
    with Runtime(runtime.paths) as later:
        assert later.library.status().documents == 0
    assert b"qsecret" not in home_bytes(runtime)


def test_a_listed_file_that_is_not_found_is_reported(add_documents, runtime, reads, monkeypatch):
    def not_found(path):
        raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified")

    monkeypatch.setattr(read, "stat_readable", not_found)
    add_documents({"dies.txt": "valve"})
    assert problems(runtime) == {"dies.txt": "unreadable"}


@pytest.fixture
def deep_file(tmp_path):
    file = tmp_path.joinpath("docs", *["deep folder " * 5 + "x"] * 5, "a.pdf")
    system_path(str(file.parent)).mkdir(parents=True)
    system_path(str(file)).write_bytes(make_pdf("valve"))
    yield file
    shutil.rmtree(system_path(str(tmp_path / "docs")))


def test_a_path_of_over_260_characters_is_read_and_stored_plain(runtime, deep_file):
    runtime.library.add(deep_file.parents[5])
    runtime.library.refresh()
    assert [row.path for row in runtime.search.documents("valve")] == [str(deep_file)]
    assert "valve" in runtime.display.page(runtime.library.document(str(deep_file)), 1, 600).text


def test_a_source_can_have_a_long_path_itself(library, deep_file):
    try:
        os.path.realpath(system_path(str(deep_file)))
    except OSError:
        pytest.skip("Wine cannot resolve a long path.")
    library.add(deep_file.parent)
    library.add(deep_file)
    library.refresh()
    assert [source.documents for source in library.sources()] == [1, 1]


def test_placeholders_are_not_fetched(add_documents, runtime, library, reads, monkeypatch):
    folder = add_documents({"read.txt": "valve", "scan.pdf": make_pdf(Scan("gasket"))})
    (folder / "cloud.txt").write_bytes(b"pump")
    monkeypatch.setattr(scan, "is_placeholder", lambda status: True)
    monkeypatch.setattr(scan, "try_opening", lambda path: pytest.fail(f"{path} was opened."))
    reads()
    library.recheck_access()
    library.refresh()
    library.embed_and_ocr()
    assert (reads(), found(runtime, "valve")) == ([], ["read.txt"])
    assert problems(runtime) == {"cloud.txt": "unreadable", "scan.pdf": "needs-ocr"}
    assert "library.fetch_placeholders" in library.status().problems[0].detail
    assert "cloud.txt" in [Path(path).name for path in runtime.search.unread("", Scope())]
    runtime.config.set("library.fetch_placeholders", True)
    library.refresh()
    assert (found(runtime, "pump"), problems(runtime)) == (["cloud.txt"], {"scan.pdf": "needs-ocr"})
