"""The passwords of protected files, which are kept in the keyring."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.secrets.api_keys import Keys
from strongroom_core.base.storage.database import Database


class Passwords:
    """Stores and finds the password of each protected file.

    A path is that of a file on disk. Its password is tried on its members too.
    """

    def __init__(self, app_db: Database, keys: Keys) -> None:
        self._app_db = app_db
        self._keys = keys

    def of(self, path: str) -> str:
        """The file's password. Empty if it has none, or the keyring is out of reach."""
        if self._app_db.value("SELECT 1 FROM unlocked_files WHERE path = ?", (path,)):
            with suppress(StrongroomError):
                return self._keys.secret(_name(path)) or ""
        return ""

    def paths(self) -> frozenset[str]:
        """The files that have a password."""
        return frozenset(path for (path,) in self._app_db.rows("SELECT path FROM unlocked_files"))

    def set(self, path: str, password: str) -> None:
        self._keys.set_secret(_name(path), password)
        self._app_db.rows("INSERT OR IGNORE INTO unlocked_files VALUES(?)", (path,))

    def follow_move(self, new_path: Callable[[str], str | None]) -> None:
        """Gives each moved file its password. The old path keeps it, for a source that overlaps."""
        for path in self.paths():
            if (new := new_path(path)) and (password := self.of(path)):
                with suppress(StrongroomError):  # The file then asks for it again.
                    self.set(new, password)

    def keep_only(self, is_kept: Callable[[str], bool]) -> None:
        for path in self.paths():
            if not is_kept(path):
                self._keys.delete_secret(_name(path))
                self._app_db.rows("DELETE FROM unlocked_files WHERE path = ?", (path,))


def _name(path: str) -> str:
    return f"file {hashlib.sha256(path.encode()).hexdigest()[:32]}"
