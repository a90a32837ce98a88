"""Each test begins with an index that an earlier analyser made, which gave other words."""

import multiprocessing
import shutil
from contextlib import closing, contextmanager

import pytest

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.storage.database import Database
from strongroom_core.library.store import analyser, maintenance
from strongroom_core.library.store.keywords import KeywordIndex
from strongroom_core.runtime import Runtime
from support.indexing import found, home_bytes, index_contents
from support.interrupted import refresh_until_called

PLAIN = {f"{n}.txt": f"valve colour {n}" for n in range(8)}


@contextmanager
def earlier_analyser(monkeypatch):
    def spaced(text, real=analyser._spaced):
        return real(text).replace("secret", "secretold").replace("colour", "color")

    with monkeypatch.context() as patch:
        patch.setattr(analyser, "VERSION", analyser.VERSION - 1)
        patch.setattr(analyser, "_spaced", spaced)
        analyser._prepare_label.cache_clear()
        yield
    analyser._prepare_label.cache_clear()


@pytest.fixture(autouse=True)
def folders(add_documents, runtime, library, monkeypatch):
    monkeypatch.setattr(maintenance, "_REINDEX_PASSAGES", 2)
    folders = [
        add_documents({"a.txt": "zqsecret1 valve"}, "first"),
        add_documents(PLAIN),
        add_documents({"z.txt": "xksecret2 valve"}, "last"),
    ]
    with earlier_analyser(monkeypatch):
        library.refresh()
    assert b"secretold" in home_bytes(runtime)
    return folders


def rebuild_partly(library, monkeypatch):
    stop = CancelToken()

    def extend(*arguments, real=KeywordIndex.extend_rebuild):
        stop.cancel()
        real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(KeywordIndex, "extend_rebuild", extend)
        library.refresh(stop=stop)
    assert library.coverage().reindexing


def test_the_index_is_made_again_with_no_source(runtime, library, folders, monkeypatch):
    for folder in folders:
        shutil.move(folder, f"{folder}-away")
    with Runtime(runtime.paths) as other:
        assert (len(found(other, "valve")), found(other, "colour")) == (10, [])
        rebuild_partly(library, monkeypatch)
        assert len(found(other, "valve")) == 10
        assert "keyword index is being made again" in other.library.coverage().sentence
        library.refresh()
        assert found(other, "colour") == sorted(PLAIN)
        assert not other.library.coverage().reindexing
    assert b"secretold" not in home_bytes(runtime)


@pytest.mark.parametrize("during", [False, True], ids=["before", "during"])
@pytest.mark.parametrize(("name", "word"), [("first", b"qsecret"), ("last", b"ksecret")])
def test_a_removed_source_leaves_no_word(runtime, library, monkeypatch, during, name, word):
    if during:
        rebuild_partly(library, monkeypatch)
    library.remove(name)
    assert word not in home_bytes(runtime)
    assert (len(found(runtime, "valve")), found(runtime, "colour")) == (9, sorted(PLAIN))


def test_changes_during_a_rebuild_give_the_index_of_a_clean_run(
    runtime, library, desk, folders, monkeypatch, add_documents, tmp_path
):
    add_documents({"b.txt": "packed motor"}, "other")
    pack = library.packs.build("other", tmp_path / "other.pack").file
    library.remove("other")
    add_documents({"b.txt": "zqsecret1 valve"}, "copy")
    with earlier_analyser(monkeypatch):
        library.refresh()
    rebuild_partly(library, monkeypatch)
    library.ensure_manual()
    assert runtime.search.find("erasure in:help", mode="keyword").hits
    # The copy takes over the text, and gives it its own name.
    library.remove("first")
    for folder in (*folders[1:], tmp_path / "copy"):
        desk.library.add(folder)
    desk.library.refresh()
    desk.library.ensure_manual()
    for each in (runtime, desk):
        each.library.packs.import_(pack)
    assert index_contents(runtime)["words"] == index_contents(desk)["words"]


def test_a_process_with_the_earlier_analyser_does_not_spoil_the_rebuild(
    runtime, library, monkeypatch
):
    rebuild_partly(library, monkeypatch)
    with earlier_analyser(monkeypatch):
        library.remove("first")
    assert b"qsecret" not in home_bytes(runtime)
    library.refresh()
    assert (len(found(runtime, "valve")), found(runtime, "colour")) == (9, sorted(PLAIN))


@pytest.mark.parametrize(("method", "calls"), [("extend_rebuild", 3), ("finish_rebuild", 1)])
def test_a_killed_rebuild_is_finished_later(runtime, library, desk, folders, method, calls):
    process = multiprocessing.get_context("spawn").Process(
        target=refresh_until_called, args=(runtime.paths, method, calls)
    )
    process.start()
    process.join()
    assert process.exitcode == 70
    assert (len(found(runtime, "valve")), library.coverage().reindexing) == (10, True)
    library.refresh()
    for folder in folders:
        desk.library.add(folder)
    desk.library.refresh()
    assert index_contents(runtime) == index_contents(desk)
    with closing(Database(runtime.paths.corpus_db)) as fresh:
        assert fresh.rows("PRAGMA integrity_check") == [("ok",)]
