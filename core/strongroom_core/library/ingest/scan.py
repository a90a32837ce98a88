"""Lists what a source holds on disk, and tells a folder that is away from one that is empty."""

import os
import stat
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.excludes import Excludes
from strongroom_core.library.paths import is_inside
from strongroom_core.library.readers.disk import (
    is_placeholder,
    is_refusal,
    real_path,
    system_path,
    try_opening,
)
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.readers.formats.unsupported import IWORK
from strongroom_core.library.readers.web_assets import web_assets
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.documents import REFUSED

# Windows cannot show a date before 1970 or after 3000, which damaged files do claim.
LATEST_TIME = 3e10
_LOOKS_UNMOUNTED = (
    "It is not the folder that was indexed and lacks its files, like an unmounted share. "
    "If it was replaced on purpose, remove the source and add it again"
)
# No more files than this in an unmounted folder are taken for strays, however few the share had.
_STRAY_FILES = 3
_PLACEHOLDER = Problem(
    "unreadable",
    "It is stored online or in an archive, and reading it would fetch it. "
    "Keep it on this computer, or turn on library.fetch_placeholders.",
)


class FileStat(NamedTuple):
    """A file as it is on disk. The stamp changes whenever the file does.

    `file_key` is the same after a rename, and another for a copy. It is empty if not looked up.
    """

    size: int
    modified: float
    stamp: str
    file_key: str = ""

    @classmethod
    def from_stamp(cls, stamp: str) -> Self:
        size, modified_ns, _ = map(int, stamp.split(":"))
        seconds, rest = divmod(modified_ns, 10**9)
        return cls(size, min(max(seconds + rest * 1e-9, 0), LATEST_TIME), stamp)


class KnownFile(NamedTuple):
    """A file as the corpus has it."""

    stamp: str | None
    needs_access_check: bool
    has_file_key: bool


@dataclass
class Scan:
    """What a source holds on disk. `placeholders` are `files` that must not be opened.

    Nothing below an `inaccessible` path counts as deleted. `unfollowed` are links.
    `mount_points` says which folder the source itself, and each disk mounted inside it, really
    was. An unmounted share leaves an empty folder in its place, but a different one.
    """

    real_path: str
    files: dict[str, FileStat] = field(default_factory=dict)
    inaccessible: dict[str, Problem] = field(default_factory=dict)
    unfollowed: dict[str, Problem] = field(default_factory=dict)
    mount_points: dict[str, str] = field(default_factory=dict)
    placeholders: set[str] = field(default_factory=set)

    def problem_at(self, path: str) -> Problem | None:
        """Why the path, or a folder above it, could not be looked at."""
        if not self.inaccessible:
            return None
        paths = (path, *map(str, PurePath(path).parents))
        return next((self.inaccessible[each] for each in paths if each in self.inaccessible), None)


def file_stat(status: os.stat_result) -> FileStat:
    # The change time catches an edit that kept the size and put the date back. Windows has none.
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns
    return FileStat.from_stamp(f"{status.st_size}:{status.st_mtime_ns}:{changed}")


def stamp_across_copies(stamp: str) -> str:
    """The part of a stamp that copying the file keeps: all but the change time."""
    return stamp.rpartition(":")[0]


def _stat_source(source: SourceRow) -> os.stat_result:
    """The status of the source's own path. Raises OSError if it is away."""
    root = system_path(source.path)
    status = root.stat()
    if source.kind == "folder":
        excludes = Excludes(source.path, ())
        with os.scandir(root) as entries:
            is_empty = all(excludes.skips(entry.name) for entry in entries)
        if is_empty and source.mount_points.get("", _identity(status)) != _identity(status):
            raise OSError(0, _LOOKS_UNMOUNTED)
    elif not stat.S_ISREG(status.st_mode):
        raise OSError(0, "It is no longer a file")
    return status


def why_away(source: SourceRow) -> str:
    """Why the source cannot be reached now, or ""."""
    try:
        call_unless_stalled(lambda _: _stat_source(source))
    except OSError as error:
        return away_note(error)
    return ""


def away_note(error: OSError) -> str:
    if is_refusal(error):
        return REFUSED.detail
    return f"It cannot be reached. {error.strerror or error}."


@dataclass
class Scanner:
    """One scan of a source, of which the corpus has the `known` files."""

    source: SourceRow
    allowed: AllowedFolders
    home: Path
    known: Mapping[str, KnownFile]
    fetch_placeholders: bool

    def scan(self, heartbeat: Callable[[], None]) -> Scan | None:
        """Lists the source. None if policy forbids it; OSError if it is away or refused."""
        source = self.source
        status = _stat_source(source)
        self._heartbeat = heartbeat
        # The mount points that are other folders now.
        self._replaced: list[tuple[str, str, os.stat_result]] = []
        self._home = Path(real_path(str(self.home)))
        self._excludes = Excludes(source.path, source.excludes)
        self._scan = scan = Scan(real_path(source.path))
        if not self.allowed.permits(scan.real_path):
            return None
        if source.kind == "file":
            self._note_file(source.path, status)
            return scan
        folders = self._list(source.path, "", status)
        while folders:
            folders += self._enter(*folders.pop())
        if _stat_source(source).st_dev != status.st_dev:
            raise OSError(0, "It went away while it was being listed")
        if scan.files or scan.inaccessible:
            scan.mount_points[""] = _identity(status)
        self._check_mount_points()
        self._drop_web_assets()
        return scan

    def _enter(self, path: str, relative: str, device: int) -> list[tuple[str, str, int]]:
        if Path(self._scan.real_path, relative) == self._home:
            return []
        before = len(self._scan.files)
        try:
            status = system_path(path).stat()
            folders = self._list(path, relative, status)
        except OSError as error:
            self._note_folder_error(path, relative, error)
            return []
        is_mount_point = status.st_dev != device or relative in self.source.mount_points
        if is_mount_point and (folders or len(self._scan.files) > before):
            self._scan.mount_points[relative] = _identity(status)
        return folders

    def _list(self, folder: str, below: str, status: os.stat_result) -> list[tuple[str, str, int]]:
        """Notes a folder's files, and returns its subfolders."""
        folders = []
        with os.scandir(system_path(folder)) as entries:
            for entry in entries:
                self._heartbeat()
                relative = f"{below}/{entry.name}" if below else entry.name
                if self._excludes.skips(relative):
                    continue
                path = os.path.join(folder, entry.name)  # noqa: PTH118
                try:
                    own = entry.stat(follow_symlinks=False)
                    if _is_hidden(own):
                        continue
                    if _is_link(own):
                        self._follow(path)
                    elif stat.S_ISDIR(own.st_mode) and _is_iwork_package(path):
                        self._scan.unfollowed[path] = Problem("unsupported", IWORK)
                    elif stat.S_ISDIR(own.st_mode):
                        folders.append((path, relative, status.st_dev))
                    elif stat.S_ISREG(own.st_mode):
                        self._note_file(path, own)
                except OSError as error:
                    self._note_error(path, error)
        if self.source.mount_points.get(below, _identity(status)) != _identity(status):
            self._replaced.append((folder, below, status))
        return folders

    def _note_file(self, path: str, status: os.stat_result) -> None:
        """Adds a file to the scan. Raises OSError if access to a known file is refused."""
        disk, known = file_stat(status), self.known.get(path)
        is_changed = known is None or known.stamp != disk.stamp
        if is_placeholder(status) and not self.fetch_placeholders:
            if is_changed:
                self._scan.inaccessible[path] = _PLACEHOLDER
                return
            self._scan.placeholders.add(path)
        elif known and (is_changed or known.needs_access_check):
            try:
                try_opening(path)
            except OSError as error:
                if is_refusal(error):
                    raise
        # A listing on Windows lacks the file's number, and asking for it is slow on a share.
        if (is_changed or not (known and known.has_file_key)) and not is_placeholder(status):
            with suppress(OSError):
                number = status.st_ino or system_path(path).stat().st_ino
                disk = disk._replace(file_key=f"{number}:{status.st_mtime_ns}")
        self._scan.files[path] = disk

    def _follow(self, link: str) -> None:
        target = real_path(link)
        if not self.allowed.permits(target):
            detail = f"It links to {target}. {self.allowed.refusal}"
            self._scan.unfollowed[link] = Problem("unreadable", detail)
            return
        status = system_path(link).stat()
        is_within = is_inside(target, self._scan.real_path)
        if stat.S_ISREG(status.st_mode) and Path(target).parent != self._home:
            self._note_file(link, status)
        elif stat.S_ISDIR(status.st_mode) and not is_within:
            # One link to a drive's top would otherwise bring in everything on it.
            detail = f"It links to the folder {target}. Add that as a source to have it read."
            self._scan.unfollowed[link] = Problem("unsupported", detail)

    def _check_mount_points(self) -> None:
        """Marks unmounted folders as inaccessible. Raises OSError if one is the source."""
        for folder, relative, status in self._replaced:
            prefix = os.path.join(folder, "")  # noqa: PTH118
            found = [path for path in self._scan.files if path.startswith(prefix)]
            is_same_disk = self.source.mount_points[relative].startswith(f"{status.st_dev}:")
            if self._is_successor(prefix, found, is_same_disk):
                continue
            error = OSError(0, _LOOKS_UNMOUNTED)
            if not relative:
                raise error
            for path in found:
                del self._scan.files[path]
            self._note_folder_error(folder, relative, error)

    def _is_successor(self, prefix: str, found: list[str], is_same_disk: bool) -> bool:
        """Whether a folder is the indexed one, mounted or made anew, and not its mount point.

        A mount point can hold a notice, or what a program wrote there while the share was away.
        """
        scan = self._scan
        known = {path: each.stamp for path, each in self.known.items() if path.startswith(prefix)}
        if not known:
            return True
        stamps = {stamp_across_copies(stamp) for stamp in known.values() if stamp}
        if any(stamp_across_copies(scan.files[path].stamp) in stamps for path in found):
            return True
        if 2 * sum(path in scan.files or bool(scan.problem_at(path)) for path in known) > len(
            known
        ):
            return True
        return is_same_disk and len(found) > _STRAY_FILES and 2 * len(found) >= len(known)

    def _drop_web_assets(self) -> None:
        scan = self._scan
        start = len(os.path.join(self.source.path, ""))  # noqa: PTH118
        top = f"{PurePath(self.source.path).name}/" if self.source.path.endswith(".docset") else ""
        paths = {
            top + path[start:].replace(os.sep, "/"): path
            for path in (*scan.files, *scan.inaccessible)
        }
        for asset in web_assets(paths):
            path = paths[asset]
            if not scan.files.pop(path, None) and scan.inaccessible[path] == _PLACEHOLDER:
                del scan.inaccessible[path]

    def _note_folder_error(self, path: str, relative: str, error: OSError) -> None:
        self._note_error(path, error)
        known = self.source.mount_points.items()
        self._scan.mount_points.update(each for each in known if is_inside(each[0], relative))

    def _note_error(self, path: str, error: OSError) -> None:
        problem = Problem("unreadable", f"{error.strerror or error}.")
        self._scan.inaccessible[path] = REFUSED if is_refusal(error) else problem


def _is_iwork_package(folder: str) -> bool:
    return folder.endswith((".pages", ".numbers", ".key")) and any(
        (system_path(folder) / part).exists() for part in ("Index", "Index.zip", "QuickLook")
    )


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def _is_hidden(status: os.stat_result) -> bool:
    return sys.platform == "win32" and bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
