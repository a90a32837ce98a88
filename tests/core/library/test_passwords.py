import pytest

from strongroom_core.base.errors import RefusedError
from support.files import make_locked_docx, make_pdf, make_zip
from support.reading import read_one


def test_a_password_is_tried_kept_in_the_keyring_and_forgotten_with_its_source(
    runtime, library, add_documents, private_keyring
):
    def packed(text):
        return {"a.zip": make_zip({"b.docx": make_locked_docx(text, "Größe 7")})}

    add_documents(packed("The valve"))
    [problem] = library.status().problems
    with pytest.raises(RefusedError, match="does not open"):
        library.unlock(problem.path, "wrong")
    library.unlock(problem.path, "Größe 7")
    library.refresh()
    assert library.status().problems == [] and runtime.search.documents("valve")
    add_documents(packed("The gland"))
    assert runtime.search.documents("gland")
    home = b"".join(file.read_bytes() for file in runtime.paths.home.glob("*.*"))
    assert "Größe 7".encode() not in home and "Größe 7" in private_keyring.stored.values()
    library.remove("docs")
    assert not private_keyring.stored


def test_a_password_goes_along_when_its_source_moves(
    runtime, library, add_documents, private_keyring
):
    folder = add_documents({"a.docx": make_locked_docx("The valve", "secret")})
    library.unlock(str(folder / "a.docx"), "secret")
    library.refresh()
    moved = folder.rename(folder.with_name("moved"))
    library.move("docs", moved)
    (moved / "a.docx").write_bytes(make_locked_docx("The gland", "secret"))
    library.refresh()
    assert library.status().problems == [] and runtime.search.documents("gland")
    library.remove("docs")
    assert not private_keyring.stored


@pytest.mark.parametrize(
    ("name", "password"),
    [
        ("tika-testWORD_protected_passtika.doc", "tika"),
        ("tika-testPPT_protected_passtika.ppt", "tika"),
        ("tika-testEXCEL_protected_passtika.xlsx", "tika"),
        ("pypdf-libreoffice-writer-password.pdf", "openpassword"),
    ],
)
def test_real_protected_files(test_data, tmp_path, name, password):
    data = (test_data / "documents/files" / name).read_bytes()
    for wrong in ("", "wrong"):
        assert read_one(tmp_path, name, data, password=wrong).problem.reason == "needs-password"
    document = read_one(tmp_path, name, data, password=password)
    assert document.problem is None and document.blocks


@pytest.mark.parametrize("name", ["a.docx", "a.zip"])
@pytest.mark.parametrize("in_two_steps", [False, True])
def test_a_moved_file_keeps_its_text_and_its_password(
    runtime, library, add_documents, private_keyring, name, in_two_steps
):
    def locked(text):
        data = make_locked_docx(text, "secret")
        return make_zip({"b.docx": data}) if name == "a.zip" else data

    folder = add_documents({name: locked("The valve")})
    library.unlock(library.status().problems[0].path, "secret")
    library.refresh()
    old, new = folder / name, folder / "filed" / f"new {name}"
    new.parent.mkdir()
    if in_two_steps:
        new.write_bytes(old.read_bytes())
        library.refresh()
        old.unlink()
    else:
        old.rename(new)
    library.refresh()
    [hit] = runtime.search.documents("valve")
    assert library.status().problems == [] and hit.path.startswith(str(new))
    new.write_bytes(locked("The gland"))
    library.refresh()
    assert runtime.search.documents("gland")
    library.remove("docs")
    assert not private_keyring.stored


def test_files_that_change_places_keep_their_passwords_and_a_stranger_gets_none(
    runtime, library, add_documents
):
    words = {"a.docx": "valve", "b.docx": "gland"}
    folder = add_documents({name: make_locked_docx(word, word) for name, word in words.items()})
    library.add(folder / "a.docx", "a")
    for name, word in words.items():
        library.unlock(str(folder / name), word)
    library.refresh()
    for old, new in ("ac", "ba", "cb"):
        (folder / f"{old}.docx").rename(folder / f"{new}.docx")
    (folder / "d.docx").write_bytes(make_locked_docx("other", "valve"))
    library.refresh("docs")
    library.refresh()
    assert [problem.path for problem in library.status().problems] == [str(folder / "d.docx")]
    assert "valve" in library.document(str(folder / "b.docx")).text
    assert "gland" in library.document(str(folder / "a.docx")).text


def test_a_pack_says_that_it_has_only_the_text_of_a_protected_pdf(
    runtime, library, add_documents, test_data, tmp_path, private_keyring
):
    pdf = (test_data / "documents/files/pypdf-libreoffice-writer-password.pdf").read_bytes()
    folder = add_documents({"a.zip": make_zip({"locked.pdf": pdf, "open.pdf": make_pdf("valve")})})
    locked = library.status().problems[0].path
    library.unlock(locked, "openpassword")
    library.refresh()
    assert not library.packs.build("docs", tmp_path / "a.pack", text_only=True).caveat
    for _ in ("with the keyring", "without it"):
        built = library.packs.build("docs", tmp_path / "a.pack")
        assert (built.protected, built.as_text) == ([locked], [])
        assert "only the text of 1 password-protected PDF," in built.caveat
        private_keyring.stored.clear()
    library.remove("docs")
    library.packs.import_(built.file)
    assert not runtime.display.has_pages(library.document(locked))
    assert runtime.display.has_pages(library.document(f"{folder / 'a.zip'}!/open.pdf"))
