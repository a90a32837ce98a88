"""How soon the real window is up, and the longest that its event loop is held while it works.

Uses the display if there is one, and Qt's offscreen platform otherwise.
"""

import asyncio
import builtins
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from itertools import pairwise
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
PDF = Path("/usr/share/debian-reference/debian-reference.en.pdf")
STARTS = 7
BEAT_MS = 4
QUERIES = (
    "max_wal_size",
    "create index concurrently",
    "apt pinning",
    "string functions",
    "errcodes",
)
# Each sentence differs, since a reply that repeats itself is stopped.
_WORDS = "log page buffer segment disk table index record write flush crash standby archive".split()
ANSWER = "".join(
    f"A **checkpoint** `max_wal_size` {' '.join(random.Random(n).sample(_WORDS, 7))} [1]."
    + (" " if n % 6 else "\n\n")
    for n in range(1, 181)
)
WORDS_A_SECOND, MOST_SECONDS = 200, 300


def main():
    from benchmarks.cache import MissingInputError
    from benchmarks.table import print_table
    from support.model_server import ModelServer, answer, raw

    if not (MANUAL.exists() and PDF.exists()):
        raise MissingInputError("Debian's postgresql-doc-15 and debian-reference-en are needed")

    def paced(pieces):
        for piece in pieces:
            time.sleep(1 / WORDS_A_SECOND)
            yield piece

    with tempfile.TemporaryDirectory() as home, ModelServer() as server:
        server.respond = lambda _: raw(paced(answer(ANSWER).pieces))
        empty = _starts(home)
        holds = _in_the_window(home, "work", server.url)
        full = _starts(home)
    print_table(
        ["From the command to the first paint", f"Median of {STARTS}", "Processor time"],
        [["Empty library", *empty], ["PostgreSQL manual and Debian reference", *full]],
    )
    print()
    print_table(
        ["The event loop, while", "Longest hold", "99th percentile", "Longest in its own thread"],
        [[name, *(f"{ms:.0f} ms" for ms in figures)] for name, figures in holds.items()],
    )


def _starts(home):
    runs = []
    for _ in range(STARTS):
        began = time.time()
        painted, processor = _in_the_window(home, "start")
        runs.append((painted - began, processor))
    return [f"{statistics.median(figures):.2f} s" for figures in zip(*runs, strict=True)]


def _in_the_window(home, *arguments):
    environment = os.environ | {"STRONGROOM_HOME": home, "PYTHONPATH": str(TESTS)}
    environment["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    if sys.platform == "linux" and not environment.get("DISPLAY"):
        environment["QT_QPA_PLATFORM"] = "offscreen"
    command = [sys.executable, "-m", "benchmarks.window", *arguments]
    ended = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=MOST_SECONDS
    )
    assert ended.stdout, ended.stderr
    return json.loads(ended.stdout)


def _child(job, endpoint=""):
    """The program as it is, with a driver started beside its background work."""
    plain_import = builtins.__import__
    from strongroom_desktop.app import lifetime, startup

    # That loaded Qt ahead of `start_qt`, which therefore cannot take PySide's import hook out.
    builtins.__import__ = plain_import
    run_background_work = lifetime.run_background_work

    async def drive(shell):
        from PySide6.QtWidgets import QApplication

        [window] = [w for w in QApplication.topLevelWidgets() if isinstance(w, lifetime.MainWindow)]
        try:
            if job == "start":
                figures = time.time(), time.process_time()
            else:
                figures = await _work(shell, window, run_background_work, endpoint)
            print(json.dumps(figures))
        except Exception as error:
            traceback.print_exception(error)
        finally:
            window.close()

    lifetime.run_background_work = drive
    startup.open_window()


async def _work(shell, window, run_background_work, endpoint):
    from PySide6.QtCore import Qt, QTimer

    from strongroom_desktop.shared.navigation import PAGES, AskTarget
    from support.gui import Gui

    runtime, beats, holds = shell.runtime, [], {}
    gui = Gui(runtime, None)
    gui.shell, gui.window = shell, window
    heart = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append((time.perf_counter(), time.thread_time())))
    heart.start()

    def note(name):
        waits, own = (
            sorted(1000 * (b - a) for a, b in pairwise(clock)) for clock in zip(*beats, strict=True)
        )
        holds[name] = waits[-1], waits[len(waits) * 99 // 100], own[-1]
        beats.clear()

    async def is_reading():
        coverage = await shell.call(runtime.library.coverage)
        return coverage.waiting or coverage.unscanned

    shell.run(run_background_work(shell))
    await shell.call(lambda: runtime.library)
    await asyncio.sleep(4)
    note("Loading the rest of the program")

    for page in reversed(PAGES):
        window.go(page)
        await asyncio.sleep(1)
    note("Opening each page for the first time")

    window.go("library")
    for source in (PDF, MANUAL):
        await shell.call(runtime.library.add, source)
    while await is_reading():
        await asyncio.sleep(0.2)
    note("Reading the documents")

    if model := os.environ.get("STRONGROOM_TEST_EMBEDDER"):
        await shell.call(runtime.embedders.install, Path(model))
        await asyncio.sleep(8)
        note("Embedding")

    window.go("search")
    for query in QUERIES:
        await gui.press("Esc")
        for letter in query:
            gui.keys(letter)
            await asyncio.sleep(0.12)
        for _ in range(4):
            await asyncio.sleep(0.3)
            await gui.press("Down")
    await gui.press("Esc")
    note("Searching and reading" + ", during embedding" * bool(model))

    await shell.call(runtime.library.indexer.pause, True)
    await shell.call(runtime.config.set, "model.endpoint", endpoint)
    window.go(AskTarget(question="When does a checkpoint begin?"))
    while not gui.all("Copy"):
        await asyncio.sleep(0.5)
    note(f"Streaming an answer of {len(ANSWER.split()):,} words")

    return holds


if __name__ == "__main__":
    _child(*sys.argv[1:])
