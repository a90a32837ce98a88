"""Things for a child process to run. They are here because a child must be able to import them."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.ingest.batches import read_changes
from strongroom_core.library.readers import read
from strongroom_core.library.readers.format import format_of


def obedient(path, options, known):
    """The real reader, after doing what the file's name says."""
    file = Path(path)
    with Path(os.environ["READ_LOG"]).open("a", encoding="utf-8") as log:
        log.write(f"{file.name}\n")
    if "dies" in file.name:
        os._exit(70)
    if "hangs" in file.name:
        time.sleep(600)
    if "slow" in file.name:
        time.sleep(0.2)
    if "swells" in file.name:
        swell()
    if "unplugs" in file.name:
        file.parent.rename(file.parent.with_name("away"))
    if "grows" in file.name and not file.read_bytes().endswith(b"EOF\n"):
        batches = list(read_changes(path, options, known))
        file.write_bytes(file.read_bytes() + b" ")
        return batches
    return read_changes(path, options, known)


def obedient_to_members(path, options, known):
    """The real reader, which logs each file or member that it looks into, and dies if told to."""

    def logged(file):
        with Path(os.environ["READ_LOG"]).open("a", encoding="utf-8") as log:
            log.write(f"{file.name}\n")
        if file.name.startswith("dies"):
            os._exit(70)
        return format_of(file)

    read.format_of = logged
    return read_changes(path, options, known)


def swell():
    held = b"x" * 300_000_000
    time.sleep(600)
    return held


def count_then_fail(count):
    print("noise from a parser")
    yield from range(count)
    raise StrongroomError("No more.")


def start_program_and_hang():
    yield subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid
    yield os.getpid()
    time.sleep(600)


def segfault():
    ctypes.string_at(0)
