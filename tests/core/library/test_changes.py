import os
import random
import shutil

import pytest

from strongroom_core.library.status import Coverage
from support.files import make_zip
from support.indexing import count_embedded, found, home_bytes, use_endpoint


def test_only_what_changed_is_read_again(add_documents, runtime, library, reads):
    box = {"x.txt": "valve x", "y.txt": "valve y"}
    folder = add_documents(
        {
            "same.txt": "valve",
            "edit.txt": "valve old",
            "gone.txt": "valve 3",
            "z.zip": make_zip(box),
        }
    )
    reads()
    (folder / "gone.txt").unlink()
    add_documents(
        {"edit.txt": "valve newer", "new.txt": "valve 4", "z.zip": make_zip({"x.txt": "x"})}
    )
    assert reads() == ["edit.txt", "new.txt", "z.zip"]
    assert found(runtime, "valve") == ["edit.txt", "new.txt", "same.txt"]
    assert (found(runtime, "old"), found(runtime, "newer")) == ([], ["edit.txt"])
    library.refresh()
    assert reads() == []


@pytest.mark.skipif(os.name == "nt", reason="Windows does not show a file's change time.")
def test_an_edit_that_keeps_size_and_date_is_noticed(add_documents, runtime, library):
    file = add_documents({"a.txt": "limit 10"}) / "a.txt"
    before = file.stat()
    file.write_bytes(b"limit 20")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    library.refresh()
    assert library.document(str(file)).text == "limit 20"


def test_moved_and_copied_files_keep_vectors_and_tags(add_documents, runtime, library, server):
    use_endpoint(runtime, server)
    embedded = count_embedded(server)
    folder = add_documents(
        {"draft.txt": "valve", "b.txt": "pump", "z.zip": make_zip({"x.txt": "seal"})}
    )
    other = add_documents({"c.txt": "motor"}, name="other")
    library.embed_and_ocr()
    assert sorted(embedded) == ["b.txt\npump", "c.txt\nmotor", "draft.txt\nvalve", "x.txt\nseal"]
    runtime.workspace.tags.add([str(folder / "draft.txt"), f"{folder / 'z.zip'}!/x.txt"], "keep")
    (folder / "draft.txt").rename(folder / "final.txt")
    (folder / "z.zip").rename(other / "z.zip")
    shutil.copy(folder / "b.txt", other / "copy.txt")
    library.refresh()
    library.embed_and_ocr()
    assert len(embedded) == 4
    assert library.coverage() == Coverage(5, 4, 4, 0, 0, (), ())
    assert (found(runtime, "final"), found(runtime, "draft")) == (["final.txt"], [])
    assert library.document(str(other / "copy.txt")).title == "copy.txt"
    assert runtime.workspace.tags.paths("keep") == {
        str(folder / "final.txt"),
        f"{other / 'z.zip'}!/x.txt",
    }


def test_large_copies_that_are_read_at_once_are_stored_once(add_documents, runtime):
    text = "\n\n".join(f"Valve {number} was checked." for number in range(40_000))
    add_documents({"a.txt": text, "a - Copy.txt": text})
    assert runtime.corpus_db.value("SELECT count(*) FROM contents") == 1
    assert [len(hit.copies) for hit in runtime.search.find("valve").hits] == [1]


def test_a_file_whose_extension_was_corrected_is_read_as_that(add_documents, library):
    folder = add_documents({"parts.txt": "part,count\nseal,2\n"})
    (folder / "parts.txt").rename(folder / "parts.csv")
    library.refresh()
    assert library.document(str(folder / "parts.csv")).blocks[-1].kind == "table"


def test_deleting_the_last_file_is_a_deletion(add_documents, library):
    (add_documents({"a.txt": "valve"}) / "a.txt").unlink()
    library.refresh()
    assert (library.coverage().documents, library.sources()[0].reachable) == (0, True)


@pytest.mark.parametrize("how", ["remove", "delete", "edit"])
def test_removed_text_leaves_no_trace(add_documents, runtime, library, how):
    rng = random.Random(1)

    def page(mark):
        words = (f"{mark}{rng.randrange(10**6)}" for _ in range(10**6))
        sections = (f"## {next(words) * rng.randint(1, 5)}\n{next(words)}\n" for _ in range(9))
        return f"# {next(words)} report\n{''.join(sections)}"

    # Side by side in every table, so that rows move between pages as their neighbours go.
    names = [f"{n:03}-{'zqsecret' if n % 3 else 'plain'}/a.md" for n in range(240)]
    folder = add_documents({name: page(name[4:-5]) for name in names})
    secrets = [name for name in names if "zqsecret" in name]
    pieces = runtime.corpus_db.rows(
        """SELECT text FROM pieces JOIN contents USING(first_passage) WHERE title LIKE 'zq%'"""
    )
    assert len(pieces) == len(secrets)
    if how == "remove":
        library.remove("docs")
    elif how == "delete":
        for name in secrets:
            shutil.rmtree((folder / name).parent)
        library.refresh()
    else:
        add_documents({name: page("plain") for name in secrets})
    stored = home_bytes(runtime)
    if how == "edit":
        stored = stored.replace(b"-zqsecret", b"")
    assert b"qsecret" not in stored
    assert not any(piece[20:50] in stored for (piece,) in pieces)
    assert len(found(runtime, "plain*")) == {"remove": 0, "delete": 80, "edit": 240}[how]


def test_a_removed_copy_takes_its_name_with_it(add_documents, runtime, library):
    add_documents({"zqsecret.txt": "valve"}, name="a")
    add_documents({"plain.txt": "valve"}, name="b")
    library.remove("a")
    assert b"qsecret" not in home_bytes(runtime)
    assert found(runtime, "plain valve") == ["plain.txt"]
