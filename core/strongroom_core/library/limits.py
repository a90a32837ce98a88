"""What reading one file may cost, from the settings."""

from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.readers.options import MEGABYTE, ReadOptions

if TYPE_CHECKING:
    from strongroom_core.config.declared.library import LibrarySettings


class Limits(NamedTuple):
    options: ReadOptions
    seconds: float
    memory_bytes: int


def limits_from(settings: "LibrarySettings") -> Limits:
    options = ReadOptions(
        max_file_bytes=settings.max_file_mb * MEGABYTE,
        max_unpacked_bytes=settings.max_unpacked_mb * MEGABYTE,
        max_depth=settings.max_archive_depth,
    )
    return Limits(options, settings.max_seconds, settings.max_memory_mb * MEGABYTE)
