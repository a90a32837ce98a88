import hashlib
import json
import os
import shutil
import struct

import pytest

from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.library.packs.format import (
    PACK_MAGIC,
    Manifest,
    PackEntry,
    cuts_of,
    write_pack,
)
from strongroom_core.runtime import Runtime
from support.indexing import (
    count_embedded,
    found,
    home_bytes,
    index_contents,
    problems,
    use_endpoint,
)


@pytest.fixture
def build(add_documents, library, tmp_path):
    def pack(files, name="docs.pack"):
        add_documents(files)
        library.embed_and_ocr()
        return library.packs.build("docs", tmp_path / name).file

    return pack


def made_up(file, entries, name="docs", built=1.0, vectors=b""):
    manifest = Manifest(name=name, built=built, embedder="x", dimensions=4, entries=len(entries))
    write_pack(file, manifest, [(entry, vectors, b"") for entry in entries])
    return file


def entry(text, path="C:\\docs\\a.txt", **more):
    return PackEntry(paths=[(path, "txt", 0)], blocks=[("paragraph", text, 0, None)], **more)


def test_a_pack_needs_no_files_and_no_embedding(build, runtime, desk, server, tmp_path):
    for each in (runtime, desk):
        use_endpoint(each, server)
    long = "# Pump\n" + "The seal is worn. " * 200
    file = build({"a.md": long, "b.txt": "valve", "c/copy.txt": "valve", "cut.pdf": b"%PDF-1.4\n"})
    original = runtime.library.document(str(tmp_path / "docs" / "a.md"))
    shutil.rmtree(tmp_path / "docs")
    file.chmod(0o444)
    embedded = count_embedded(server)
    assert desk.library.packs.import_(file) == "docs"
    file.chmod(0o644)
    file.unlink()
    desk.library.refresh()
    desk.library.embed_and_ocr()
    assert embedded == []
    status = desk.library.status()
    assert (status.documents, status.embedded, status.semantic) == (3, status.passages, True)
    assert problems(desk) == {"cut.pdf": "damaged"}
    copy = desk.library.document(original.path)
    assert (copy.blocks, copy.passages, copy.packed) == (original.blocks, original.passages, True)
    assert desk.search.find("seal is worn", mode="semantic").hits[0].passage.path == original.path


def test_a_pack_from_another_embedder_works_by_keyword(build, runtime, desk, server):
    use_endpoint(runtime, server, "theirs")
    use_endpoint(desk, server, "ours")
    desk.library.packs.import_(build({"a.txt": "valve"}))
    desk.library.embed_and_ocr()
    status = desk.library.status()
    assert (status.embedded, status.semantic) == (0, False)
    results = desk.search.find("valve")
    assert (results.mode, len(results.hits)) == ("keyword", 1)
    assert "another embedder" in results.note


def test_a_newer_build_replaces_the_older(desk, tmp_path):
    old = made_up(tmp_path / "1.pack", [entry("valve zqsecret")], built=1)
    new = made_up(tmp_path / "2.pack", [entry("valve", "/docs/b.txt")], built=2)
    for file in (old, new, new):
        desk.library.packs.import_(file)
    with pytest.raises(StrongroomError, match="is older"):
        desk.library.packs.import_(old)
    assert (found(desk, "valve"), len(desk.library.sources())) == (["b.txt"], 1)
    assert b"qsecret" not in home_bytes(desk)


def test_a_bad_pack_is_refused_with_nothing_changed(desk, tmp_path):
    desk.library.packs.import_(made_up(tmp_path / "1.pack", [entry("valve")]))
    before = index_contents(desk)
    file = tmp_path / "2.pack"
    good = made_up(file, [entry("pump")], built=2).read_bytes()
    not_finite = struct.pack("<f", float("nan")) + bytes(4)
    pathless = PackEntry.model_construct(paths=[])
    for data, words in [
        (b"", "not a Strongroom pack"),
        (b"PK\3\4" + good, "not a Strongroom pack"),
        (PACK_MAGIC + b"\3\0\0\0" + good[20:], "newer version"),
        (good[:30], "cut off"),
        (good[:-40] + bytes([good[-40] ^ 1]) + good[-39:], "checksum"),
        (made_up(file, [entry("pump"), pathless], built=2).read_bytes(), "malformed"),
        (
            made_up(file, [entry("pump", cuts=cuts_of([4]))], "docs", 2, not_finite).read_bytes(),
            "out of range",
        ),
    ]:
        file.write_bytes(data)
        with pytest.raises(StrongroomError, match=words):
            desk.library.packs.import_(file)
        assert index_contents(desk) == before


def test_a_pack_cannot_speak_for_a_real_file(add_documents, runtime, library, tmp_path):
    path = str(tmp_path / "docs" / "a.txt")
    digest = hashlib.sha256(b"limit 10").hexdigest()
    library.packs.import_(
        made_up(tmp_path / "1.pack", [entry("limit 99", path, digest=digest)], "p")
    )
    add_documents({"a.txt": "limit 10"})
    assert library.document(path).text == "limit 10"


def test_building_never_overwrites_a_document(add_documents, cli):
    folder = add_documents({"a.txt": "valve"})
    assert "is not a pack" in cli("pack", "build", "docs", folder / "a.txt").err
    assert (folder / "a.txt").read_bytes() == b"valve"
    assert cli("pack", "build", "docs", folder.parent / "a.pack").status == 0
    status = cli("pack", "import", folder.parent / "a.pack", "--json").json
    assert [source["name"] for source in status["sources"]] == ["docs", "docs-2"]
    assert (status["documents"], status["passages"]) == (1, 1)


def test_the_policy_list_is_followed(paths, tmp_path):
    file = made_up(tmp_path / "site.pack", [entry("valve")], built=5)
    paths.policy_file.write_text(f"library.packs = [{json.dumps(str(file))}]", encoding="utf-8")
    with Runtime(paths) as runtime:
        library = runtime.library
        assert len(found(runtime, "valve")) == 1
        with pytest.raises(RefusedError):
            library.remove("docs")
        with pytest.raises(RefusedError):
            library.packs.import_(made_up(tmp_path / "own.pack", [entry("mine")], built=9))
        file.unlink()
        library.refresh()
        assert (len(found(runtime, "valve")), library.sources()[0].reachable) == (1, False)
        assert problems(runtime) == {"site.pack": "unreadable"}
        made_up(file, [entry("pump")], built=4)
        library.refresh()
        assert (found(runtime, "valve"), len(found(runtime, "pump")), problems(runtime)) == (
            [],
            1,
            {},
        )
        paths.policy_file.unlink()
        library.refresh()
        assert library.sources() == []


def test_a_pack_that_is_added_like_a_document_points_to_import(add_documents, library, tmp_path):
    add_documents({"a.txt": "valve"}, name="manuals")
    file = library.packs.build("manuals", tmp_path / "manuals.pack").file
    with pytest.raises(StrongroomError, match="pack import"):
        library.add(file)
    assert len(library.sources()) == 1


@pytest.mark.skipif(os.name != "posix", reason="Windows files take their folder's permissions.")
def test_a_new_pack_is_as_readable_as_its_folder_and_a_rebuilt_one_as_before(
    add_documents, library, tmp_path
):
    add_documents({"a.txt": "valve"}, name="manuals")
    tmp_path.chmod(0o755)
    file = library.packs.build("manuals", tmp_path / "manuals.pack").file
    assert file.stat().st_mode & 0o777 == 0o644
    file.chmod(0o640)
    assert library.packs.build("manuals", file).file.stat().st_mode & 0o777 == 0o640
