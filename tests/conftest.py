import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import keyring
import pytest
from hypothesis import HealthCheck, settings

from strongroom_core.base.concurrency import worker
from strongroom_core.base.paths import Paths
from strongroom_core.models.local.install import create_folder, model_folders
from strongroom_core.models.local.specs import CHECKER
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.main import run
from support.forking import forking_context
from support.keyrings import MemoryKeyring
from support.wine import IS_WINE

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # Qt's offscreen platform does not ask Windows for fonts.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
if IS_WINE:
    # Wine 8 crashes in this function, and `shutil.copy2` can do without it.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_keyring(monkeypatch):
    """No test, and no process that it starts, touches the keyring of whoever runs it."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    backend = MemoryKeyring()
    keyring.set_keyring(backend)
    return backend


@pytest.fixture(autouse=True)
def forked_workers(request, monkeypatch):
    """Workers start quickly, except in tests marked `spawned`, where they start as for users."""
    if sys.platform != "win32" and not request.node.get_closest_marker("spawned"):
        monkeypatch.setattr(worker, "_CONTEXT", forking_context())


@pytest.fixture
def paths(tmp_path, monkeypatch):
    """An empty home, and a policy file that a test can write."""
    monkeypatch.setenv("STRONGROOM_HOME", str(tmp_path / "home"))
    return Paths(tmp_path / "home", tmp_path / "policy.toml")


@pytest.fixture
def runtime(paths):
    with Runtime(paths) as runtime:
        yield runtime


@pytest.fixture
def cli(paths, capsys):
    """Runs a command in this process, on the same home as `runtime`."""

    def command(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments], paths)
        out, err = capsys.readouterr()
        value = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(status=status, out=out, err=err, json=value)

    return command


@pytest.fixture
def add_documents(runtime, tmp_path):
    """Writes {file name: text or bytes} into a source and indexes it. Returns its folder."""

    def add(files, name="docs"):
        folder = tmp_path / name
        is_new = not folder.exists()
        folder.mkdir(exist_ok=True)
        for file_name, content in files.items():
            file = folder / file_name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        if is_new:
            runtime.library.add(folder, name)
        runtime.library.refresh()
        return folder

    return add


@pytest.fixture
def server(runtime):
    """A scripted model server on loopback, set as the runtime's endpoint.

    The second opinion is off, so that a script holds only the calls that its test is about.
    """
    from support.model_server import ModelServer

    with ModelServer() as server:
        runtime.config.set("model.endpoint", server.url)
        runtime.config.set("model.name", "main")
        runtime.config.set("model.retry_seconds", 0)
        runtime.config.set("verification.second_opinion", False)
        yield server


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("STRONGROOM_TEST_DATA")
    if not folder:
        pytest.skip("STRONGROOM_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def embedder_folder():
    """The built-in model's files, for `embedder install FOLDER`."""
    folder = os.environ.get("STRONGROOM_TEST_EMBEDDER")
    if not folder:
        pytest.skip("STRONGROOM_TEST_EMBEDDER is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def checker_folder(tmp_path_factory):
    """A copy of the converted files of the model that checks claims. Never change them."""
    folder = os.environ.get("STRONGROOM_TEST_CHECKER")
    if not folder:
        pytest.skip("STRONGROOM_TEST_CHECKER is not set")
    return shutil.copytree(folder, tmp_path_factory.mktemp("models") / "checker")


@pytest.fixture
def checker(runtime, checker_folder):
    """Installs that model in the test's home, as hard links. Returns `runtime.entailment`."""
    _, installed = model_folders(CHECKER, runtime.paths)
    create_folder(installed)
    for file in CHECKER.files:
        (installed / file.name).hardlink_to(checker_folder / file.name)
    return runtime.entailment


@pytest.fixture(scope="session")
def opensearch():
    """One real node for the session."""
    from support.opensearch import Node

    prefix = os.environ.get("STRONGROOM_TEST_OPENSEARCH")
    if not prefix:
        pytest.skip("STRONGROOM_TEST_OPENSEARCH is not set")
    with Node(prefix) as node:
        yield node


@pytest.fixture
def cluster(opensearch, runtime):
    """That node, emptied, and set as the runtime's site library."""
    opensearch.ask("DELETE", "/strongroom_*")
    runtime.config.set("site.url", opensearch.url)
    return opensearch


@pytest.fixture
def publisher(cluster, tmp_path):
    """Makes another home with one source of these files. Calling that home publishes it."""
    from support.publishing import PublishingHome

    with ExitStack() as stack:

        def make(files, name="shared", folder=None):
            folder = tmp_path / "share" / (folder or name)
            home = Path(tempfile.mkdtemp(dir=tmp_path))
            runtime = stack.enter_context(Runtime(Paths(home, home / "policy.toml")))
            return PublishingHome(runtime, cluster.url, name, folder, files)

        yield make
