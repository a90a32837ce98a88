import pytest

from strongroom_core.base.paths import Paths
from strongroom_core.library.ingest import read
from strongroom_core.runtime import Runtime
from support import parsers


@pytest.fixture
def library(runtime):
    return runtime.library


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """Makes the parser obey file names. Returns a function that lists what it was given since."""
    log = tmp_path / "read.log"
    log.touch()
    monkeypatch.setenv("READ_LOG", str(log))
    monkeypatch.setattr(read, "read_changes", parsers.obedient)

    def since():
        names = sorted(log.read_text(encoding="utf-8").splitlines())
        log.write_bytes(b"")
        return names

    return since


@pytest.fixture
def desk(tmp_path):
    """Another user's Strongroom."""
    with Runtime(Paths(tmp_path / "desk", tmp_path / "desk-policy.toml")) as runtime:
        yield runtime


@pytest.fixture
def link():
    def make(path, target):
        try:
            path.symlink_to(target, target_is_directory=target.is_dir())
        except OSError:
            pytest.skip("Links need a right that Windows users lack.")
        if not path.is_symlink():
            pytest.skip("This system makes no links.")

    return make
