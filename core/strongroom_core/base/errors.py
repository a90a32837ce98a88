"""Failures that a user can act on. Anything else that escapes is a bug."""

import errno
from pathlib import Path


class StrongroomError(Exception):
    """An error for the user. It is shown as it is, so it names the cause and the next step."""


class NotFoundError(StrongroomError):
    """There is no source, document, conversation, note, table or flow of that name."""


class RefusedError(StrongroomError):
    """A policy, a switch or a limit forbids this."""


class BusyError(StrongroomError):
    """Another window or command is already doing this."""


class SiteError(StrongroomError):
    """The site library did not answer, or not in full. If it `is_transient`, a retry may work."""

    def __init__(
        self, message: str, *, is_transient: bool = False, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.is_transient, self.status = is_transient, status


class StorageError(StrongroomError):
    """Strongroom's own files cannot be read or written."""


def disk_is_full(home: Path) -> StorageError:
    return StorageError(
        f"The disk that holds {home} is full. Free some space and try again. "
        "What was already saved is intact."
    )


def not_writable(home: Path, why: str = "it is read-only or not yours") -> StorageError:
    return StorageError(
        f"Cannot write to {home}: {why}. "
        "Make it writable, or set STRONGROOM_HOME to a folder that is."
    )


def write_failed(home: Path, error: OSError) -> StorageError:
    if error.errno == errno.ENOSPC:
        return disk_is_full(home)
    return not_writable(home, str(error.strerror))
