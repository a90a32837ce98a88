"""PyInstaller's recipe: one folder, with a console program and a windowed one."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

from packing.frozen import pruning
from packing.paths import ROOT
from strongroom_core import __version__
from strongroom_resources import FOLDER

WORK = Path(DISTPATH)


def every_module(package_folder):
    """Commands, tools, actions, formats and pages are found at run time, not by an import."""
    files = (file.relative_to(package_folder.parent) for file in package_folder.rglob("*.py"))
    return [".".join(file.parent.joinpath(file.stem).parts) for file in files if file.stem[0] != "_"]


def mspack_library():
    return Path(find_spec("pylibmspack").origin).parent.glob(".libs/*mspack.*")


def windows_details():
    from PyInstaller.utils.win32 import versioninfo as info

    from packing.frozen.artwork import write_icon

    write_icon(FOLDER / "icons" / "app.svg", WORK / "strongroom.ico")
    numbers = (*map(int, __version__.split(".")), 0)
    facts = dict.fromkeys(("ProductName", "FileDescription"), "Strongroom")
    facts |= dict.fromkeys(("ProductVersion", "FileVersion"), __version__)
    strings = info.StringTable("040904B0", [info.StringStruct(*fact) for fact in facts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    version = info.VSVersionInfo(
        info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [info.StringFileInfo([strings]), language],
    )
    return {"icon": str(WORK / "strongroom.ico"), "version": version}


def wanted(entries):
    for name, source, kind in entries:
        # Where Qt and Python both need a library, PyInstaller takes whichever copy it meets first.
        pinned = Path(sys.prefix, "lib", name)
        if kind == "BINARY" and pinned.is_file():
            source = str(pinned)
        if pruning.is_wanted(name, source):
            yield name, source, kind


found = Analysis(
    [str(Path(SPECPATH, "start.py"))],
    hiddenimports=[
        *every_module(ROOT / "core" / "strongroom_core"),
        *every_module(ROOT / "desktop" / "strongroom_desktop"),
    ],
    datas=[
        *collect_data_files("strongroom_resources"),
        *collect_data_files("chardet"),
        # Loaded by its path. See readers/mspack.py.
        *((str(each), "pylibmspack/.libs") for each in mspack_library()),
        *collect_data_files("docx"),
        # It opens templates as parts/../templates, so that folder must exist.
        *collect_data_files("docx", include_py_files=True, includes=["parts/__init__.py"]),
        # These ask for their own version.
        *(each for name in ("mcp", "httpx2", "httpcore2") for each in copy_metadata(name)),
    ],
    excludes=pruning.MODULES,
)
# PySide6's start-up hook would load Qt into every command and reader, and point other programs
# at our Qt plugins. Qt finds them without it.
scripts = [script for script in found.scripts if script[0] != "pyi_rth_pyside6"]
modules, files = PYZ(found.pure), list(wanted(found.binaries + found.datas))
details = windows_details() if sys.platform == "win32" else {}
programs = [
    EXE(modules, scripts, name=name, console=console, exclude_binaries=True, upx=False, **details)
    for name, console in [("strongroom", True), ("strongroom-window", False)]
]
COLLECT(*programs, files, name="strongroom", upx=False)

# Links, and packages that are only a folder, have no source of their own.
origins = [source for _, source, kind in [*files, *found.pure, *scripts] if kind != "SYMLINK"]
(WORK / "origins.json").write_text(json.dumps(sorted(set(origins) - {"-"})), encoding="utf-8")
