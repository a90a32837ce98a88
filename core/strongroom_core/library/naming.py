"""Paths as the library stores, compares and shows them."""

import os
import re
from pathlib import Path, PurePath

from strongroom_core.errors import StrongroomError

SURROGATE = re.compile("[\ud800-\udfff]")


def absolute(path: str | Path) -> str:
    """Without `..`, and with links and mapped drives left as the user knows them."""
    return os.path.normpath(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111


def is_inside(path: str, folder: str) -> bool:
    return PurePath(path).is_relative_to(folder)


def shown_path(path: str) -> str:
    """A path as it is stored and shown: bytes that are not Unicode read like %E9."""
    return SURROGATE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", path)


def file_name(path: str) -> str:
    """Also of a member, and of a path in a pack that was built on another system."""
    is_windows_path = not path.startswith("/")
    return (path.replace("\\", "/") if is_windows_path else path).rpartition("/")[2]


def source_path(typed: str | Path) -> str:
    """A source's own path is kept as text, unlike those of the files in it."""
    path = absolute(typed)
    if shown_path(path) != path:
        raise StrongroomError(f"Rename {shown_path(path)} first: its name is not valid text.")
    return path
