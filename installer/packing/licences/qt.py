"""Collects the notices of other people's code inside Qt, which its wheels leave out."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from packing.licences.known import TEXTS, text_of
from packing.steps import BuildError

NOTICES = TEXTS / "Qt-third-party.txt"

_SHIPPED_MODULES = {
    "qtcore",
    "qtgui",
    "qtwidgets",
    "qtdbus",
    "qtsvg",
    "qtprintsupport",
    "qtforpython",
}
_NOT_SHIPPED_FOLDERS = {"android", "cocoa", "examples", "tests", "wasm", "wayland"}


def write_qt_notices(sources: Sequence[Path], file: Path = NOTICES) -> None:
    """`sources` are the unpacked source archives of qtbase, qtsvg and pyside-setup."""
    names = ", ".join(source.name for source in sources)
    sections = [f"Code by others in Qt, as the attribution files list it in {names}."]
    first_given: dict[str, str] = {}
    for source in sources:
        entries = list(_attributions(source))
        if not entries:
            raise BuildError(f"{source} has no qt_attribution.json. Give a folder of Qt's source.")
        for folder, entry in entries:
            lines = [f"--- {entry['Name']} ({entry['License']}) ---", *_copyrights(folder, entry)]
            for text in map(_terms, _licence_files(source, folder, entry)):
                earlier = first_given.get(text)
                lines += ["", f"The terms are those given for {earlier}." if earlier else text]
                first_given.setdefault(text, entry["Name"])
            sections.append("\n".join(lines))
    file.write_text("\n\n".join(sections) + "\n", encoding="utf-8", newline="\n")


def _attributions(source: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    for file in sorted(source.rglob("qt_attribution.json")):
        if _NOT_SHIPPED_FOLDERS.isdisjoint(file.relative_to(source).parts):
            # Qt allows line breaks inside the strings.
            for entry in _as_list(json.loads(text_of(file), strict=False)):
                is_in_a_library = "libs" in entry.get("QtParts", ["libs"])
                if is_in_a_library and entry["QDocModule"].lower() in _SHIPPED_MODULES:
                    yield file.parent, entry


def _copyrights(folder: Path, entry: dict[str, Any]) -> list[str]:
    if "CopyrightFile" in entry:
        return [text_of(folder / entry["CopyrightFile"])]
    return _as_list(entry.get("Copyright", []))


def _licence_files(source: Path, folder: Path, entry: dict[str, Any]) -> list[Path]:
    if names := entry.get("LicenseFiles") or entry.get("LicenseFile"):
        return [folder / name for name in _as_list(names)]
    identifiers = (word for word in entry["LicenseId"].split() if word not in ("AND", "OR"))
    return [source / "LICENSES" / f"{identifier}.txt" for identifier in identifiers]


def _terms(file: Path) -> str:
    """Where the licence file is a C header, the terms are its first block comment."""
    text = text_of(file)
    return text.partition("/*")[2].partition("*/")[0].strip() if file.suffix == ".h" else text


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
