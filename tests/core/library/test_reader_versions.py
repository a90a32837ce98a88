import json
import shutil

import pytest

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.events import Progress
from strongroom_core.library.ingest import read
from strongroom_core.library.packs import format as pack_file
from strongroom_core.library.readers import format as format_module
from support import better_readers
from support.files import Scan, make_pdf, make_zip, scan_pixels
from support.indexing import count_embedded, eventually, found, problems, use_endpoint

NOTE = "# Pump\nvalve\n# Care\ngasket"


@pytest.fixture
def upgrade(monkeypatch, reads):
    def to(reader, behaviour):
        monkeypatch.setenv("BETTER_READER", f"{reader}:{behaviour}")
        monkeypatch.setattr(format_module, "formats", better_readers.improved_formats)
        monkeypatch.setattr(read, "read_changes", better_readers.read_better)
        reads()

    return to


def made_by(runtime):
    rows = runtime.corpus_db.rows(
        "SELECT type, reader, reader_version FROM documents"
        " JOIN contents ON contents.id = content_id"
    )
    return {type_: (reader, version) for type_, reader, version in rows}


def test_the_names_that_are_stored_for_readers_stay():
    names = [each.reader.name for each in format_module.formats()]
    assert len(set(names)) == len(names)
    assert set(names) >= {
        *("csv", "docx", "eml", "epub", "html", "json", "md", "msg", "odt"),
        *("pdf", "png", "pptx", "rst", "rtf", "txt", "xlsx", "xml", "zip"),
        *("locked-office", "mbox"),
    }


def test_a_better_reader_reads_its_own_files_again(
    add_documents, runtime, library, server, upgrade, reads, cli
):
    use_endpoint(runtime, server)
    box = make_zip({"in.zip": make_zip({"member.md": "# Seal\nvalve"})})
    folder = add_documents({"a.md": NOTE, "copy.md": NOTE, "box.zip": box, "b.txt": "valve"})
    library.embed_and_ocr()
    digest, before = library.digest(str(folder / "a.md")), made_by(runtime)
    embedded = count_embedded(server)
    upgrade("md", "finds more")
    assert "3 files being read again" in cli("status").out
    embedded.clear()

    add_documents({"new.txt": "pump"})
    assert (reads(), len(found(runtime, "valve"))) == (["new.txt"], 4)
    library.embed_and_ocr()
    assert reads() == ["a.md", "box.zip", "copy.md"]
    assert found(runtime, "torque") == ["a.md", "copy.md", "member.md"]
    assert sorted(text.split()[-1] for text in embedded) == ["pump", "torque", "torque"]
    assert library.digest(str(folder / "a.md")) == digest
    assert made_by(runtime) == {"md": ("md", before["md"][1] + 1), "txt": before["txt"]}
    assert runtime.corpus_db.value("SELECT count(*) FROM contents") == 4
    assert "again" not in cli("refresh").out
    assert reads() == []


def test_the_same_reading_only_raises_the_stored_version(add_documents, runtime, library, upgrade):
    add_documents({"a.md": NOTE})
    [(content, version)] = runtime.corpus_db.rows("SELECT id, reader_version FROM contents")
    upgrade("md", "same")
    library.embed_and_ocr()
    rows = runtime.corpus_db.rows("SELECT id, reader_version FROM contents")
    assert rows == [(content, version + 1)]


def test_shared_code_raises_every_reader(add_documents, library, monkeypatch):
    add_documents({"a.md": NOTE, "b.pdf": make_pdf("valve"), "video.bin": bytes(range(8)) * 99})
    assert library.sources()[0].outdated == 0
    monkeypatch.setattr(format_module, "SHARED_VERSION", format_module.SHARED_VERSION + 1)
    assert library.sources()[0].outdated == 2


def test_the_same_text_in_other_passages_replaces_the_old(add_documents, runtime, library, upgrade):
    folder = add_documents({"a.md": "# Pump\nintro\n## Pressure > 7 bar\nvalve"})
    runtime.corpus_db.rows("UPDATE passages SET heading = replace(heading, char(160), ' ')")
    upgrade("md", "same")
    library.embed_and_ocr()
    assert "Pressure" in library.document(str(folder / "a.md")).passages[-1].label


@pytest.mark.parametrize(
    ("reader", "behaviour", "failures"),
    [
        ("md", "dies", {"a.md": "crashed", "member.md": "crashed"}),
        ("md", "raises", {"a.md": "damaged", "member.md": "damaged"}),
        ("md", "stops early", {"a.md": "damaged", "member.md": "damaged"}),
        ("md", "finds nothing", {}),
        ("zip", "raises", {"box.zip": "damaged"}),
    ],
)
def test_a_second_reading_that_fails_loses_nothing(
    add_documents, runtime, library, upgrade, reads, reader, behaviour, failures
):
    add_documents({"a.md": NOTE, "box.zip": make_zip({"member.md": NOTE + " 2"})})
    upgrade(reader, behaviour)
    for _ in range(2):
        library.refresh()
        library.embed_and_ocr()
        assert (found(runtime, "gasket"), problems(runtime)) == (["a.md", "member.md"], failures)
        assert all(each.detail.count("is kept") == 1 for each in library.status().problems)
        reads()
        library.embed_and_ocr()
        assert reads() == []
        library.retry()


def test_a_file_that_changed_and_fails_does_not_keep_stale_text(add_documents, runtime, upgrade):
    add_documents({"a.md": "valve"})
    upgrade("md", "dies")
    add_documents({"a.md": "motor"})
    assert (found(runtime, "valve"), problems(runtime)) == ([], {"a.md": "crashed"})


def test_what_is_out_of_reach_keeps_its_text_until_it_is_back(
    add_documents, runtime, library, upgrade, tmp_path
):
    folder = add_documents({"a.md": NOTE})
    library.packs.build("docs", tmp_path / "docs.pack")
    library.packs.import_(tmp_path / "docs.pack")
    upgrade("md", "finds more")
    folder.rename(tmp_path / "away")
    library.embed_and_ocr()
    assert (found(runtime, "valve in:docs"), problems(runtime)) == (["a.md"], {})
    assert (library.coverage().outdated, library.coverage().unreachable) == (0, ("docs",))
    (tmp_path / "away").rename(folder)
    library.refresh()
    library.embed_and_ocr()
    assert (found(runtime, "torque in:docs"), found(runtime, "torque in:docs-2")) == (["a.md"], [])
    assert found(runtime, "valve in:docs-2") == ["a.md"]


def test_reading_again_resumes_and_the_window_does_it(add_documents, runtime, library, upgrade):
    add_documents({f"{n}.md": f"valve {n}" for n in range(400)})
    upgrade("md", "finds more")
    stop = CancelToken()
    runtime.events.subscribe(lambda e: isinstance(e, Progress) and e.done and stop.cancel())
    library.embed_and_ocr(stop)
    assert 0 < library.coverage().outdated < 400
    assert (len(found(runtime, "valve")), library.coverage().waiting) == (400, 0)
    library.indexer.start()
    eventually(lambda: len(found(runtime, "torque")) == 400)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed.")
@pytest.mark.parametrize("moved", [False, True])
def test_a_new_reading_keeps_what_ocr_found(add_documents, runtime, library, upgrade, moved):
    mixed = make_pdf("Typed valve report", Scan("The gasket was replaced", header="Site A"))
    picture = b"P5\n%d %d\n255\n%b" % scan_pixels("The bearing was greased")
    folder = add_documents({"box.zip": make_zip({"mixed.pdf": mixed, "scan.pnm": picture})})
    library.embed_and_ocr()
    before = library.document(f"{folder / 'box.zip'}!/mixed.pdf").blocks
    runtime.config.set("ocr.program", "uninstalled")
    upgrade("pdf", "finds more")
    file = (folder / "box.zip").rename(folder / "moved.zip") if moved else folder / "box.zip"
    library.refresh()
    library.embed_and_ocr()
    after = library.document(f"{file}!/mixed.pdf").blocks
    assert [block for block in after if block.text not in ("Footnotes", "torque")] == before
    assert (found(runtime, "torque gasket"), problems(runtime)) == (["mixed.pdf"], {})
    assert found(runtime, "bearing") == ["scan.pnm"]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed.")
def test_a_new_reading_of_a_scan_keeps_its_printed_page_numbers(add_documents, library, upgrade):
    pages = ("Valve report\nPage 41", "Gland report\nPage 42", Scan("The gasket", header="Page 43"))
    file = str(add_documents({"a.pdf": make_pdf(*pages)}) / "a.pdf")
    library.embed_and_ocr()
    assert library.document(file).page_labels == {1: "41", 2: "42", 3: "43"}
    upgrade("pdf", "finds more")
    library.embed_and_ocr()
    assert "torque" in library.document(file).text
    assert library.document(file).page_labels == {1: "41", 2: "42", 3: "43"}


def test_a_pack_records_its_readers(add_documents, runtime, library, desk, tmp_path):
    add_documents({"a.md": NOTE, "b.pdf": make_pdf("valve")})
    desk.library.packs.import_(library.packs.build("docs", tmp_path / "docs.pack").file)
    assert made_by(desk) == made_by(runtime)
    assert made_by(desk)["pdf"] == ("pdf", format_module.current_version("pdf"))


def test_a_pack_that_names_no_reader_is_of_version_one(desk, tmp_path):
    class First:
        def model_dump_json(self):
            blocks = [["paragraph", "valve", 0, None]]
            return json.dumps({"paths": [["/a.txt", "txt", 0]], "blocks": blocks, "cuts": 0})

    manifest = pack_file.Manifest(name="old", built=1, embedder=None, dimensions=0, entries=1)
    pack_file.write_pack(tmp_path / "old.pack", manifest, [(First(), b"", b"")])
    desk.library.packs.import_(tmp_path / "old.pack")
    assert (found(desk, "valve"), made_by(desk)) == (["a.txt"], {"txt": ("unknown", 1)})


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed.")
def test_the_conditions_of_a_reading_are_stored_as_json(add_documents, runtime, library):
    add_documents({"a.pdf": make_pdf(Scan("valve"))})
    library.embed_and_ocr()
    db = runtime.corpus_db
    conditions = db.value("SELECT value FROM library_state WHERE name = 'read under'")
    assert json.loads(conditions)["max_file_mb"] == 1000
    assert "eng" in json.loads(db.value("SELECT ocr FROM files"))
