"""The exact versions and hashes that go into a build, and choosing them again."""

import hashlib
import json
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packing.paths import INSTALLER, ROOT, Platform
from packing.steps import BuildError, output_of

WHEELS = INSTALLER / "requirements.txt"
CONDA = INSTALLER / "conda-packages.txt"
PYTHON = "3.12"
CONDA_PLATFORMS = {"linux": "linux-64", "windows": "win-64"}
GLIBC_MINOR = 34

_MARKERS = {"linux": ' ; sys_platform == "linux"', "windows": ' ; sys_platform == "win32"'}
_TARGETS = {"linux": f"x86_64-manylinux_2_{GLIBC_MINOR}", "windows": "x86_64-pc-windows-msvc"}
_FOR_BUNDLES = ("pyinstaller", "tesserocr>=2.13,<3")
# tokenizers asks for it only to download with.
_EXCLUDED = "huggingface-hub"


class CondaPin(NamedTuple):
    platform: str
    name: str
    version: str
    build: str
    sha256: str


def conda_pins(platform: Platform) -> list[CondaPin]:
    pins = (CondaPin(*line.split()) for line in _lines(CONDA))
    return [pin for pin in pins if pin.platform == platform]


def wheel_pins(platform: Platform) -> list[str]:
    """A platform's pins, without their markers, which pip would judge by this computer."""
    if _header() not in WHEELS.read_text(encoding="utf-8"):
        raise BuildError(
            "The dependencies in pyproject.toml changed. Run `installer/build pins`, or edit "
            f"{WHEELS.name} to match and make this its first line:\n{_header()}"
        )
    marker = _MARKERS[platform]
    return [line.replace(marker, "") for line in _lines(WHEELS) if marker in line]


def choose_pins() -> None:
    """Pins the newest versions that pyproject.toml allows. Needs uv."""
    wheels = sorted(pin for platform in _TARGETS for pin in _newest_wheels(platform))
    conda = sorted(" ".join(pin) for platform in _TARGETS for pin in _newest_python(platform))
    about = "# Python from conda-forge, written by `installer/build pins`."
    WHEELS.write_text("\n".join([_header(), *wheels, ""]), encoding="utf-8", newline="\n")
    CONDA.write_text("\n".join([about, *conda, ""]), encoding="utf-8", newline="\n")


def _lines(file: Path) -> list[str]:
    return [line for line in file.read_text(encoding="utf-8").splitlines() if line[0] != "#"]


def _requirements() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["test"], *_FOR_BUNDLES]
    return "\n".join(sorted(wanted))


def _header() -> str:
    digest = hashlib.sha256(_requirements().encode()).hexdigest()[:12]
    return f"# Written by `installer/build pins` from the dependencies with digest {digest}."


def _newest_wheels(platform: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        wanted, never = Path(folder, "wanted.in"), Path(folder, "never.txt")
        wanted.write_text(_requirements(), encoding="utf-8")
        never.write_text(_EXCLUDED, encoding="utf-8")
        solved = output_of(
            *("uv", "pip", "compile", wanted, "--excludes", never, "--only-binary=:all:"),
            *("--python-version", PYTHON, "--python-platform", _TARGETS[platform]),
            *("--format=pylock.toml", "--no-python-downloads", "--quiet"),
        )
    for package in tomllib.loads(solved)["packages"]:
        hashes = (f" --hash=sha256:{wheel['hashes']['sha256']}" for wheel in package["wheels"])
        yield f"{package['name']}=={package['version']}{_MARKERS[platform]}{''.join(hashes)}"


def _newest_python(platform: str) -> Iterator[CondaPin]:
    solved = output_of(
        *("micromamba", "create", "--dry-run", "--json", "--yes", "--name", "strongroom-pins"),
        *("--platform", CONDA_PLATFORMS[platform], "--override-channels", "-c", "conda-forge"),
        f"python={PYTHON}",
    )
    for package in json.loads(solved)["actions"]["LINK"]:
        yield CondaPin(platform, *(package[field] for field in CondaPin._fields[1:]))
