"""Tests what installer/build made. Further options go to pytest."""

import argparse
import os
import sys
from pathlib import Path

from packing.bundle import CHECKER_FOLDER, MODEL, fetch_checker, fetch_model
from packing.environment import Environment
from packing.linux.libraries import SYSTEM_PACKAGES
from packing.paths import CACHE, HOST, ROOT, bundle_folder, result
from packing.steps import BuildError, apt_install, run
from packing.target import target_for

_KEYRING = ("dbus", "gnome-keyring")
_SCREEN = ("xvfb", "xdotool", "fonts-dejavu-core")


def main() -> int:
    checks = {
        "linux": _bundle,
        "deb": _deb,
        "windows": _windows,
        "msi": _msi,
        "windows-tests": _windows_tests,
    }
    parser = argparse.ArgumentParser(prog="installer/check", description=__doc__)
    parser.add_argument("what", choices=checks, help="windows is msi and then windows-tests")
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    try:
        checks[arguments.what](arguments.options)
    except BuildError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _built(file: Path) -> Path:
    if HOST != "linux":
        raise BuildError(
            "This check runs on Linux. docs/admin/deployment.md has the one for Windows."
        )
    if not file.exists():
        raise BuildError(f"There is no {file}. Run installer/build first.")
    return file


def _bundle(options: list[str]) -> None:
    program = _built(bundle_folder("linux") / "strongroom")
    apt_install(*_KEYRING, "fonts-dejavu-core")
    tests = ["tests/installed/test_bundle.py", "tests/core/surfaces/test_mcp.py"]
    with target_for("linux") as target:
        env = {"STRONGROOM_TEST_PROGRAM": str(program)}
        target.python("-m", "pytest", *tests, *options, env=env)


def _deb(options: list[str]) -> None:
    deb = _built(result("linux", ".deb"))
    apt_install(*_KEYRING, *_SCREEN, "strace", "iproute2", "xkb-data")
    Environment("linux").prepare()
    script = ROOT / "tests/installed/deb.sh"
    run("unshare", "--mount", "--net", script, deb, CACHE / "linux", *options, cwd=ROOT)


def _windows(options: list[str]) -> None:
    _msi(options)
    _windows_tests(options)


def _msi(options: list[str]) -> None:
    _built(result("windows", ".msi"))
    apt_install(*SYSTEM_PACKAGES, *_SCREEN, "imagemagick")
    with target_for("linux") as target:
        target.python("-m", "pytest", "tests/installed/test_msi.py", *options)


def _windows_tests(options: list[str]) -> None:
    fetch_model(None)
    with target_for("windows") as target:
        fetch_checker(target, None)
        env = {
            "STRONGROOM_TEST_EMBEDDER": target.path(MODEL),
            "STRONGROOM_TEST_CHECKER": target.path(CHECKER_FOLDER),
        }
        if target.wine_variables:
            # Qt without a screen reads a folder of fonts, and Wine's own is empty. Wine
            # passes on a variable of Qt's only with this prefix.
            env["WINEQT_QPA_FONTDIR"] = target.path(Path("/usr/share/fonts/truetype/dejavu"))
        if data := os.environ.get("STRONGROOM_TEST_DATA"):
            env["STRONGROOM_TEST_DATA"] = target.path(Path(data).absolute())
        target.python("-m", "pytest", "--numprocesses=2", *options, env=env)
