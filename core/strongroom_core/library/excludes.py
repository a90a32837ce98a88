"""Which files of a source are left alone: hidden, temporary, lock and excluded ones."""

import fnmatch
import re
from collections.abc import Iterable

_PREFIXES = (".", "~$")
_SUFFIXES = ("~", ".tmp", ".temp", ".swp", ".part", ".partial", ".crdownload")
_LOCK_SUFFIXES = (".lock", ".lck", ".ldb", ".laccdb")
_SYSTEM_NAMES = {
    "thumbs.db",
    "desktop.ini",
    "$recycle.bin",
    "system volume information",
    "lost+found",
    "__macosx",
    "__pycache__",
}


class Excludes:
    """Says which of a source's paths are skipped.

    A pattern matches a name, or the end of a path below the source, in any letter case.
    """

    def __init__(self, root: str, excludes: Iterable[str]) -> None:
        globs = [glob for pattern in excludes for glob in _globs(root, pattern)]
        self._excluded = re.compile("|".join(map(fnmatch.translate, globs))) if globs else None

    def skips(self, relative: str) -> bool:
        """Whether a path below the source is left out.

        `relative` has forward slashes. The folders above it are judged on their own.
        """
        relative = relative.lower()
        name = relative.rpartition("/")[2]
        return (
            name.startswith(_PREFIXES)
            or name.endswith(_SUFFIXES + _LOCK_SUFFIXES)
            or name in _SYSTEM_NAMES
            or (name.startswith("#") and name.endswith("#"))
            or bool(self._excluded and self._excluded.match(f"/{relative}"))
        )


def _globs(root: str, pattern: str) -> set[str]:
    pattern = pattern.strip().lower().replace("\\", "/").rstrip("/")
    for top in (root.lower().replace("\\", "/").rstrip("/") + "/", "./"):
        if pattern.startswith(top):
            pattern = "/" + pattern.removeprefix(top)
    pattern = pattern.removeprefix("**/")
    if not pattern:
        return set()
    # "Report [old]" is more often a real name than a character class, so it is tried as both.
    spellings = {pattern, pattern.replace("[", "[[]"), pattern.replace("/**/", "/")}
    return {each if each.startswith("/") else f"*/{each}" for each in spellings}
