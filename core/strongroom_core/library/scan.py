"""Lists what a source holds on disk, and tells a folder that is away from one that is empty."""

import os
import stat
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from strongroom_core.library.allowed import Allowed
from strongroom_core.library.naming import is_inside
from strongroom_core.library.patience import patiently
from strongroom_core.library.skipping import Skipping
from strongroom_core.library.sources import SourceRow
from strongroom_core.readers.document import Problem

# Windows cannot show a date before 1970 or after 3000, which damaged files do claim.
LATEST_TIME = 3e10
_LOOKS_UNMOUNTED = "It is empty and is not the folder that was indexed, like an unmounted share"


class OnDisk(NamedTuple):
    """The stamp changes whenever the file does."""

    size: int
    modified: float
    stamp: str


@dataclass
class Scan:
    """`held` names the places that could not be looked at: nothing below them counts as deleted.

    `anchors` says which folder the source itself, and each disk mounted inside it, really was.
    An unmounted share leaves an empty folder in its place, but a different one.
    """

    real_path: str
    files: dict[str, OnDisk] = field(default_factory=dict)
    held: dict[str, Problem] = field(default_factory=dict)
    refused: dict[str, Problem] = field(default_factory=dict)
    anchors: dict[str, str] = field(default_factory=dict)


def on_disk(status: os.stat_result) -> OnDisk:
    # The change time catches an edit that kept the size and put the date back. Windows has none.
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{changed}"
    return OnDisk(status.st_size, min(max(status.st_mtime, 0), LATEST_TIME), stamp)


def reach(source: SourceRow) -> os.stat_result:
    """Raises OSError if the source is away."""
    root = Path(source.path)
    status = root.stat()
    if source.kind == "folder":
        skipping = Skipping(source.path, ())
        with os.scandir(root) as entries:
            is_empty = all(skipping.skips(entry.name) for entry in entries)
        if is_empty and source.anchors.get("", _identity(status)) != _identity(status):
            raise OSError(0, _LOOKS_UNMOUNTED)
    elif not stat.S_ISREG(status.st_mode):
        raise OSError(0, "It is no longer a file")
    return status


def why_away(source: SourceRow) -> str:
    """Empty if the source can be reached now."""
    try:
        patiently(lambda _: reach(source))
    except OSError as error:
        return away_note(error)
    return ""


def away_note(error: OSError) -> str:
    return f"It cannot be reached. {error.strerror or error}."


class Scanner:
    def __init__(self, source: SourceRow, allowed: Allowed, home: Path) -> None:
        self._source = source
        self._allowed = allowed
        self._home = os.path.realpath(home)
        self._skipping = Skipping(source.path, source.excludes)

    def scan(self, alive: Callable[[], None]) -> Scan | None:
        """None if the policy forbids the source. Raises OSError if it is away."""
        source = self._source
        status = reach(source)
        self._scan = scan = Scan(os.path.realpath(source.path))
        if not self._allowed.permits(scan.real_path):
            return None
        if source.kind == "file":
            scan.files[source.path] = on_disk(status)
            return scan
        folders = self._list(source.path, "", status, alive)
        while folders:
            folders += self._enter(*folders.pop(), alive)
        if reach(source).st_dev != status.st_dev:
            raise OSError(0, "It went away while it was being listed")
        if scan.files or scan.held:
            scan.anchors[""] = _identity(status)
        return scan

    def _enter(
        self, path: str, relative: str, device: int, alive: Callable[[], None]
    ) -> list[tuple[str, str, int]]:
        if Path(self._scan.real_path, relative) == Path(self._home):
            return []
        known = self._source.anchors.get(relative)
        before = len(self._scan.files)
        try:
            status = Path(path).stat()
            folders = self._list(path, f"{relative}/", status, alive)
            is_empty = not folders and len(self._scan.files) == before
            if is_empty and known not in (None, _identity(status)):
                raise OSError(0, _LOOKS_UNMOUNTED)
        except OSError as error:
            self._hold(path, error)
            anchors = self._source.anchors.items()
            self._scan.anchors.update(each for each in anchors if is_inside(each[0], relative))
            return []
        if status.st_dev != device and not is_empty:
            self._scan.anchors[relative] = _identity(status)
        return folders

    def _list(
        self, path: str, prefix: str, status: os.stat_result, alive: Callable[[], None]
    ) -> list[tuple[str, str, int]]:
        """Notes a folder's files, and returns its subfolders."""
        folders = []
        with os.scandir(path) as entries:
            for entry in entries:
                alive()
                relative = prefix + entry.name
                if self._skipping.skips(relative):
                    continue
                try:
                    own = entry.stat(follow_symlinks=False)
                    if _is_hidden(own):
                        continue
                    if _is_link(own):
                        self._follow(entry.path)
                    elif stat.S_ISDIR(own.st_mode):
                        folders.append((entry.path, relative, status.st_dev))
                    elif stat.S_ISREG(own.st_mode):
                        self._scan.files[entry.path] = on_disk(own)
                except OSError as error:
                    self._hold(entry.path, error)
        return folders

    def _follow(self, link: str) -> None:
        target = os.path.realpath(link)
        if not self._allowed.permits(target):
            detail = f"It links to {target}. {self._allowed.refusal}"
            self._scan.refused[link] = Problem("unreadable", detail)
            return
        status = Path(link).stat()
        is_within = is_inside(target, self._scan.real_path)
        if stat.S_ISREG(status.st_mode) and Path(target).parent != Path(self._home):
            self._scan.files[link] = on_disk(status)
        elif stat.S_ISDIR(status.st_mode) and not is_within:
            # One link to a drive's top would otherwise bring in everything on it.
            detail = f"It links to the folder {target}. Add that as a source to have it read."
            self._scan.refused[link] = Problem("unsupported", detail)

    def _hold(self, path: str, error: OSError) -> None:
        self._scan.held[path] = Problem("unreadable", f"{error.strerror or error}.")


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def _is_hidden(status: os.stat_result) -> bool:
    return sys.platform == "win32" and bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
