"""How soon a document shows its marked words, and the longest hold while reading and typing."""

import asyncio
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import qasync
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.cache import MissingInputError, folder_in
from benchmarks.table import print_table
from strongroom_core.base import Paths
from strongroom_core.runtime import Runtime
from strongroom_desktop.app.startup import WORKER_THREADS
from strongroom_desktop.shared.navigation import ReaderRequest, WorkTarget
from strongroom_desktop.widgets import theme
from support.gui import Gui

PAGES = Path("/usr/share/doc/python3.11/html/library")
FILING = "CVSHEALTH_2018_10K.pdf"
RUNS, BEAT_MS, PAGE = 5, 4, 200
PARAGRAPH = "Revenue **rose** in each of the five years, as the filings of that time show. " * 5


def main():
    if not PAGES.exists():
        raise MissingInputError("Debian's python3.11-doc is needed")
    app = QApplication.instance() or QApplication([])
    app.setQuitOnLastWindowClosed(False)
    theme.follow_system(app)
    sys.setswitchinterval(0.0005)
    loop = qasync.QEventLoop(app)
    asyncio.set_event_loop(loop)
    loop.set_default_executor(ThreadPoolExecutor(WORKER_THREADS))
    with (
        tempfile.TemporaryDirectory() as home,
        Runtime(Paths(Path(home), Path(home, "none"))) as runtime,
    ):
        runtime.config.set("embedding.provider", "none")
        filing = folder_in("STRONGROOM_TEST_DATA") / "filings" / "pdf" / FILING
        for source in (PAGES / "stdtypes.html", filing):
            runtime.library.add(source)
        runtime.library.refresh()
        gui = Gui(runtime, loop)
        gui.run(lambda: _measure(gui, runtime, filing))


async def _measure(gui, runtime, filing):
    page, pdf = (runtime.library.document(str(each)) for each in (PAGES / "stdtypes.html", filing))
    cited = next(each for each in page.passages if "str.splitlines(" in each.text)
    on_page = next(each for each in pdf.passages if each.page == PAGE)
    requests = {
        "`stdtypes.html`": ReaderRequest(page.path, cited, "str.splitlines"),
        f"Page {PAGE} of `{filing.name}`": ReaderRequest(
            pdf.path, on_page, max(on_page.text.split(), key=len)
        ),
    }
    await gui.go("ask")
    await gui.shell.call(runtime.display.warm)
    beats, rows = [], []
    heart = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.start()

    def held():
        longest = max(b - a for a, b in pairwise(beats))
        beats.clear()
        return f"{1000 * longest:.0f}"

    for name, request in requests.items():
        times = [await _opening(gui, runtime, request) for _ in range(RUNS + 1)]
        await asyncio.sleep(1)
        beats.clear()
        await _opening(gui, runtime, request)
        await asyncio.sleep(1)
        opening = held()
        for _ in range(40):
            QTest.keyClick(gui.focused(), Qt.Key.Key_PageUp)
            await asyncio.sleep(0.08)
        rows.append(
            [name, f"{times[0]:.0f}", f"{statistics.median(times[1:]):.0f}", opening, held()]
        )
    print_table(
        ["Milliseconds", "First time", "To the marked words", "Hold, opening", "Hold, paging"], rows
    )

    gui.shell.close_reader()
    runtime.workspace.notes.save("Brief", "\n\n".join([PARAGRAPH] * 16))
    await gui.go(WorkTarget("note", "Brief"))
    await gui.click("Edit")
    await gui.find("Text of the note")
    await asyncio.sleep(0.5)
    beats.clear()
    for letter in PARAGRAPH[:100]:
        gui.keys(letter)
        await asyncio.sleep(0.04)
    print(f"\nLongest hold, typing into {16 * len(PARAGRAPH.split()):,} words: {held()} ms")


async def _opening(gui, runtime, request):
    """Milliseconds until the words are marked, with no rendition kept from before."""
    gui.shell.close_reader()
    runtime.display._cache.clear()
    await asyncio.sleep(0.3)
    began = time.perf_counter()
    gui.shell.reader_wanted.emit(request)
    view = gui.window.current.reader.view
    while not (view.text.extraSelections() or view.pages.paper.marks):
        await asyncio.sleep(0.002)
    gui.window.repaint()
    return 1000 * (time.perf_counter() - began)
