import pytest

from strongroom_core.base.errors import RefusedError
from support.files import make_locked_docx, make_zip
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
