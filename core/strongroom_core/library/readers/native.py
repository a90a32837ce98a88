"""Finds the native libraries that wheels carry, for use without the wheels' own modules."""

import sys
from pathlib import Path


def carried_library(pattern: str) -> Path | None:
    """Finds a native library, if it is installed.

    `pattern` is its place in a wheel, which an installed program keeps.
    """
    return next(
        (found for top in filter(None, sys.path) for found in Path(top).glob(pattern)), None
    )
