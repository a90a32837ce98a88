"""The MSI and the ZIP under Wine. The tests follow one computer's life, so they run in order."""

import json
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from packing import wine
from packing.paths import bundle_folder, result, work_folder
from packing.windows.msi import write_msi

from strongroom_core import __version__
from support.model_server import ModelServer
from support.packaged import (
    Program,
    checks_of,
    index_and_search,
    misses_of,
    read_documentation_sets,
    store_a_key_and_ask,
)
from support.site_server import SiteServer, page
from support.upgrading import check_upgraded, work_in_release

MSI = result("windows", ".msi")
POLICY = r"HKLM\Software\Policies\Strongroom"
PRODUCTS = r"HKLM\Software\Microsoft\Windows\CurrentVersion\Uninstall"
VARIABLES = r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"
FAILED = 1603 % 256


class Computer:
    def __init__(self, prefix, variables):
        self.drive = prefix / "drive_c"
        self.installed = self.drive / "Program Files" / "Strongroom"
        self.wine = Program(["wine"], {"PATH": "/usr/bin:/bin", "HOME": str(prefix), **variables})
        self.strongroom = self.program(self.installed / "strongroom.exe")

    def program(self, file):
        return Program(["wine", file], self.wine.env, wine.windows_path)

    def msiexec(self, action, file, *properties):
        return self.wine.run(
            "msiexec", action, wine.windows_path(file), "/qn", *properties
        ).returncode

    def registry(self, key):
        return self.wine.run("reg", "query", key, "/s").stdout

    def setting(self, key):
        found = self.strongroom("config", "get", key)
        return found["value"], found["locked"]

    def products(self):
        return self.registry(PRODUCTS).count("DisplayName    REG_SZ    Strongroom")


@pytest.fixture(scope="module")
def computer(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("windows") / "prefix"
    # Without what the test suite has left there.
    leftovers = shutil.ignore_patterns("pytest-of-*", "Strongroom")
    shutil.copytree(wine.PREFIX, prefix, symlinks=True, ignore=leftovers)
    with wine.running(prefix) as variables:
        yield Computer(prefix, variables)
    shutil.rmtree(prefix)


@pytest.fixture(scope="module")
def endpoint():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def older_msi(tmp_path_factory):
    """The same program as an earlier version, with a file that the present one lacks."""
    folder = tmp_path_factory.mktemp("older")
    shutil.copytree(bundle_folder("windows"), folder / "strongroom")
    (folder / "strongroom" / "_internal" / "obsolete.txt").write_text("Old", encoding="utf-8")
    write_msi(folder / "strongroom", "0.0.1", folder / "older.msi")
    shutil.rmtree(folder / "strongroom")
    return folder / "older.msi"


def test_the_msi_is_under_220_mb_and_holds_nothing_of_wines():
    assert MSI.stat().st_size < 220e6
    system = {file.name for file in (wine.PREFIX / "drive_c/windows/system32").glob("*.dll")}
    shipped = [
        each for each in bundle_folder("windows").rglob("*.dll") if each.name.lower() in system
    ]
    assert all("140" in each.name and b"Wine " not in each.read_bytes()[:200] for each in shipped)


def test_a_silent_install_pins_its_properties(computer, older_msi, endpoint):
    computer.wine.run("reg", "add", POLICY, "/v", "banner.text", "/d", "RESTRICTED", "/f")
    assert computer.msiexec("/i", older_msi, f"ENDPOINT={endpoint.url}", "MODEL=old") == 0
    assert computer.setting("model.endpoint") == (endpoint.url, True)
    assert computer.setting("model.name") == ("old", True)
    assert len(list(computer.drive.rglob("Start Menu/Programs/Strongroom.lnk"))) == 1
    assert "Strongroom" in computer.registry(VARIABLES)


def test_an_upgrade_keeps_the_data_the_policy_and_what_it_is_not_given(
    computer, endpoint, tmp_path
):
    index_and_search(computer.strongroom, tmp_path / "documents")
    (computer.installed / "policy.toml").write_text("agent.max_rounds = 3\n", encoding="utf-8")
    assert computer.msiexec("/i", MSI, "MODEL=main") == 0
    assert computer.products() == 1 and __version__ in computer.registry(PRODUCTS)
    assert not (computer.installed / "_internal" / "obsolete.txt").exists()
    assert computer.strongroom("status")["documents"] == 5
    assert computer.setting("model.endpoint") == (endpoint.url, True)
    assert computer.setting("model.name") == ("main", True)
    assert computer.setting("agent.max_rounds") == (3, True)


def test_the_installed_program_does_the_job(computer, endpoint):
    store_a_key_and_ask(computer.strongroom, endpoint)
    states = checks_of(computer.strongroom)
    assert states["Search by meaning"] is True and states["Checking claims"] is True


def test_it_obeys_group_policy_before_the_installer(computer):
    computer.wine.run("reg", "add", POLICY, "/v", "model.name", "/d", "large", "/f")
    computer.wine.run("reg", "add", POLICY, "/v", "ai.enabled", "/t", "REG_DWORD", "/d", "0", "/f")
    assert computer.setting("model.name") == ("large", True)
    assert computer.strongroom("ask", "When does the valve open?")["stop"] == "no_model"
    refused = computer.strongroom.run("config", "set", "ai.enabled", "true")
    assert refused.returncode == 1 and POLICY in refused.stderr
    computer.wine.run("reg", "delete", POLICY, "/v", "ai.enabled", "/f")


def test_the_windowed_program_searches_and_shows_a_pdf(computer):
    program = computer.program(computer.installed / "strongroom-window.exe")
    screen = {"env": program.env, "check": True}
    with program.started() as process:
        window = program.wait_for_window(process)
        time.sleep(10)
        subprocess.run(["xdotool", "windowfocus", window, "type", "relief valve"], **screen)
        time.sleep(25)
        picture = work_folder("windows") / "screenshot.png"
        subprocess.run(["import", "-window", window, picture], **screen)
        assert process.poll() is None
        computer.wine.run("taskkill", "/f", "/im", "strongroom-window.exe")
    assert not list(computer.drive.rglob("errors.log"))


def test_the_windowed_program_runs_a_flow_with_no_console(computer, tmp_path):
    flow = {"name": "all", "select": {}, "note": "New", "schedule": "when documents arrive"}
    (tmp_path / "flow.json").write_text(json.dumps(flow), encoding="utf-8")
    computer.strongroom("flows", "create", wine.windows_path(tmp_path / "flow.json"))
    # `start` gives it no standard output, as the Task Scheduler does.
    program = wine.windows_path(computer.installed / "strongroom-window.exe")
    assert computer.wine.run("start", "/wait", program, "flows", "run-due").returncode == 0
    assert [note["name"] for note in computer.strongroom("notes", "list")] == ["New"]


def test_it_reads_scans_archives_mail_and_help_files(computer, test_data, tmp_path):
    read_documentation_sets(computer.strongroom, tmp_path / "sets")
    assert misses_of(computer.strongroom, test_data) == []


def test_it_reads_a_site_that_group_policy_allows(computer):
    with SiteServer({"/": page("Start", "The cistern is drained.")}) as site:
        allowed = ("/v", "library.allowed_sites", "/t", "REG_MULTI_SZ", "/d", site.url)
        computer.wine.run("reg", "add", POLICY, *allowed, "/f")
        computer.strongroom("add", site.url)
    assert computer.strongroom("search", "cistern")["hits"][0]["path"] == site.url


def test_a_downgrade_is_refused(computer, older_msi):
    assert computer.msiexec("/i", older_msi) == FAILED
    assert computer.products() == 1 and __version__ in computer.registry(PRODUCTS)


def test_uninstalling_leaves_only_the_data_and_the_sites_own_policy(computer):
    assert computer.msiexec("/x", MSI) == 0
    assert [file.name for file in computer.installed.iterdir()] == ["policy.toml"]
    assert computer.products() == 0 and not list(computer.drive.rglob("Strongroom.lnk"))
    assert "REG_SZ" not in computer.registry(r"HKLM\Software\Strongroom")
    path = computer.registry(VARIABLES)
    assert "Strongroom" not in path and "system32" in path.partition("PATH ")[2].splitlines()[0]
    assert "RESTRICTED" in computer.registry(POLICY)
    assert list(computer.drive.glob("users/*/AppData/Local/Strongroom/app.db"))


def test_without_properties_nothing_is_pinned_and_an_upgrade_stays_in_its_folder(
    computer, older_msi
):
    assert computer.msiexec("/i", older_msi, r"INSTALLDIR=C:\Apps\Search") == 0
    assert computer.msiexec("/i", MSI) == 0
    assert not (computer.installed / "strongroom.exe").exists()
    program = computer.program(computer.drive / "Apps/Search/strongroom.exe")
    assert program("config", "get", "model.endpoint")["locked"] is False
    assert computer.msiexec("/x", MSI) == 0


def test_work_in_an_earlier_release_outlives_the_upgrade(computer, endpoint, tmp_path):
    if not (folder := os.environ.get("STRONGROOM_TEST_RELEASED")):
        pytest.skip("STRONGROOM_TEST_RELEASED is not set")
    [released] = Path(folder).glob("strongroom-*.msi")
    computer.wine.run("reg", "delete", POLICY, "/f")
    program = computer.program(computer.installed / "strongroom.exe")
    program.env = program.env | {"STRONGROOM_HOME": r"C:\upgraded"}
    assert computer.msiexec("/i", released) == 0
    kept = work_in_release(program, endpoint, tmp_path)
    assert computer.msiexec("/i", MSI) == 0 and computer.products() == 1
    check_upgraded(program, endpoint, tmp_path, kept)
    assert computer.msiexec("/x", MSI) == 0


def test_the_zip_runs_from_any_folder(computer):
    folder = computer.drive / "users/Public/Mes outils é"
    with zipfile.ZipFile(result("windows", ".zip")) as archive:
        archive.extractall(folder)
    assert checks_of(computer.program(Path(folder, "strongroom", "strongroom.exe")))["Readers"]
