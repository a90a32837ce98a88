import errno
import os
import subprocess
import sys

import pytest

from strongroom_core.base.errors import StorageError
from strongroom_core.base.storage import files
from strongroom_core.base.storage.files import make_private_folder, replacing

WRITER = """
import sys
from pathlib import Path
from strongroom_core.base.storage.files import replacing
with replacing(Path(sys.argv[1])) as draft:
    draft.write_text("heron")
    if sys.argv[2:]:
        with replacing(draft) as inner:
            inner.write_text("heron")
            print(flush=True)
            input()
    else:
        print(flush=True)
        input()
"""
KILLED_IN_FOLDER = """
import os, sys
from pathlib import Path
from strongroom_core.base.storage.files import new_folder_whole
with new_folder_whole(Path(sys.argv[1])) as folder:
    (folder / "half.txt").write_text("heron")
    os._exit(1)
"""


def paused_writer(file, *nested):
    command = [sys.executable, "-c", WRITER, file, *nested]
    writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert writer.stdout.readline()
    return writer


def write(file, text):
    with replacing(file) as draft:
        draft.write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("nested", [[], ["nested"]])
@pytest.mark.parametrize("name", ["notes.md", "Q3 (final) [v2].csv"])
def test_the_next_write_clears_the_draft_of_a_killed_one(tmp_path, name, nested):
    with paused_writer(tmp_path / name, *nested) as writer:
        writer.kill()
    assert "heron" in contents(tmp_path).values()
    write(tmp_path / name, "new")
    assert contents(tmp_path) == {name: "new"}


def test_a_folder_is_made_whole_and_clears_the_draft_of_a_killed_try(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_IN_FOLDER, tmp_path / "case"], check=False)
    assert list(tmp_path.rglob("half.txt")) and not (tmp_path / "case").exists()
    with files.new_folder_whole(tmp_path / "case") as folder:
        (folder / "whole.txt").write_text("new")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["case", "whole.txt"]


def test_a_draft_without_a_lock_is_cleared_and_other_files_are_not(tmp_path):
    others = [".notes.md.tmp", "notes.md.k3_x9a0q.tmp", ".notes.md.k3_x9a0q.tmp.txt", ".notes.md.1"]
    for name in [".notes.md.k3_x9a0q.tmp", *others]:
        (tmp_path / name).write_text("old")
    write(tmp_path / "notes.md", "new")
    assert contents(tmp_path) == {"notes.md": "new", **dict.fromkeys(others, "old")}


@pytest.mark.parametrize("nested", [[], ["nested"]])
def test_a_write_leaves_the_draft_of_a_running_process_alone(tmp_path, nested):
    with paused_writer(tmp_path / "notes.md", *nested) as writer:
        write(tmp_path / "notes.md", "new")
        writer.communicate(b"\n")
    assert writer.returncode == 0
    assert contents(tmp_path) == {"notes.md": "heron"}


def test_a_write_leaves_another_draft_of_the_same_process_alone(tmp_path):
    with replacing(tmp_path / "notes.md") as draft:
        draft.write_text("last")
        write(tmp_path / "notes.md", "first")
    assert contents(tmp_path) == {"notes.md": "last"}


@pytest.fixture
def refusals(monkeypatch):
    """Refuses as an ACL does: creating fails, while `os.access` says that it would succeed."""
    attempts = []

    def refuse(path, *_, **__):
        attempts.append(path)
        assert len(attempts) < 50, "it keeps trying"
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "open", refuse)
    monkeypatch.setattr(os, "mkdir", refuse)
    yield attempts
    monkeypatch.undo()


def test_a_folder_that_refuses_a_file_is_asked_once(tmp_path, refusals):
    with pytest.raises(StorageError, match="Access is denied"):
        write(tmp_path / "notes.md", "new")
    assert len(refusals) == 1


def test_a_folder_that_refuses_a_folder_is_asked_once(tmp_path, refusals):
    with pytest.raises(PermissionError):
        files.new_private_folder(tmp_path, "before-")
    assert len(refusals) == 1


def test_each_new_folder_has_a_name_of_its_own(tmp_path):
    made = {files.new_private_folder(tmp_path, "before-") for _ in range(3)}
    assert len(made) == 3 and made == set(tmp_path.glob("before-*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_new_folders_and_files_are_for_their_owner_alone(tmp_path):
    make_private_folder(tmp_path / "a" / "b")
    write(files.new_private_folder(tmp_path / "a" / "b", "c") / "notes.md", "new")
    modes = [path.stat().st_mode & 0o777 for path in sorted(tmp_path.rglob("*"))]
    assert modes == [0o700, 0o700, 0o700, 0o600]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has ACLs")
def test_new_folders_inherit_their_permissions_on_windows(tmp_path):
    import win32security as security

    def acl(folder):
        part = security.DACL_SECURITY_INFORMATION
        described = security.GetFileSecurity(str(folder), part)
        return security.ConvertSecurityDescriptorToStringSecurityDescriptor(described, 1, part)

    (tmp_path / "plain").mkdir()
    make_private_folder(tmp_path / "home")
    assert acl(tmp_path / "home") == acl(tmp_path / "plain")
    assert acl(files.new_private_folder(tmp_path, "c")) == acl(tmp_path / "plain")
