"""The folders that policy lets Strongroom read."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from strongroom_core.base.errors import RefusedError
from strongroom_core.library.paths import is_inside
from strongroom_core.library.readers import disk


class AllowedFolders:
    """Says whether a path may be read. With no folders stated, every path may."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._stated = tuple(folders)
        expanded = (os.path.expandvars(os.path.expanduser(each)) for each in self._stated)  # noqa: PTH111
        # A relative entry would allow whichever folder the program was started in.
        self._folders = [os.path.normpath(each) for each in expanded if Path(each).is_absolute()]

    def permits(self, real_path: str) -> bool:
        """Whether a path, with its links resolved, may be read."""
        return not self._stated or any(is_inside(real_path, each) for each in self._real_folders)

    def names(self, path: str) -> bool:
        """Whether it looks allowed, judged without touching a disk that may be away."""
        return not self._stated or any(is_inside(path, each) for each in self._folders)

    def require(self, path: str) -> None:
        if not self.permits(disk.real_path(path)):
            raise RefusedError(f"{path} cannot be read. {self.refusal}")

    @property
    def refusal(self) -> str:
        return f"The policy library.allowed_folders allows only {', '.join(self._stated)}."

    @cached_property
    def _real_folders(self) -> list[str]:
        return [disk.real_path(each) for each in self._folders]
