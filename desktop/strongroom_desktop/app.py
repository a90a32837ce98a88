"""Opens the window, and closes everything when it goes."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from strongroom_core.errors import StrongroomError
from strongroom_core.paths import Paths
from strongroom_core.runtime import Runtime
from strongroom_desktop.system import start_qt

if TYPE_CHECKING:
    from strongroom_desktop.shell import Shell

WORKER_THREADS = 16
# Work that will not stop, such as a read from a dead share, is not waited for longer than this.
# Every write is a transaction, so nothing is left half done.
LEAVING_SECONDS = 5


def open_window() -> int:
    try:
        app = start_qt()
    except StrongroomError as error:
        print(error, file=sys.stderr)
        return 1

    import qasync
    from PySide6.QtGui import QIcon

    from strongroom_desktop import theme
    from strongroom_resources import FOLDER

    app.setApplicationName("Strongroom")
    app.setDesktopFileName("strongroom")
    app.setWindowIcon(QIcon(str(FOLDER / "icons" / "app.svg")))
    app.setQuitOnLastWindowClosed(False)
    theme.follow_system(app)
    # Qt calls into Python many times for one paint, and each may wait this long for its turn.
    sys.setswitchinterval(0.0005)
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        runner.get_loop().set_default_executor(ThreadPoolExecutor(WORKER_THREADS))
        return runner.run(_run(Paths.for_user()))


async def _run(paths: Paths) -> int:
    from strongroom_desktop.instance import claim
    from strongroom_desktop.kit.dialogs import tell

    with ExitStack() as held:
        runtime = Runtime(paths)
        try:
            if not claim(paths, held):
                return 0
            held.enter_context(runtime)
            check_home(runtime)
            await _show_until_closed(runtime)
        except Exception as error:
            known = isinstance(error, StrongroomError)
            message = str(error) if known else runtime.report_bug(error)
            print(message, file=sys.stderr)
            await tell(None, "Strongroom cannot start", message)
            return 1
    return 0


def check_home(runtime: Runtime) -> None:
    """Raises what makes a home unusable. A damaged corpus does not: the window can rebuild it."""
    from strongroom_core.storage.database import DamagedDatabaseError

    runtime.app_db.rows("SELECT count(*) FROM sqlite_schema")
    with suppress(DamagedDatabaseError):
        runtime.corpus_db.rows("SELECT count(*) FROM sqlite_schema")


async def _show_until_closed(runtime: Runtime) -> None:
    from strongroom_desktop.background import keep_going
    from strongroom_desktop.instance import answer_knocks
    from strongroom_desktop.shell import Shell
    from strongroom_desktop.window import Window

    shell = Shell(runtime)
    _catch_strays(shell)
    window = Window(shell)
    window.show()
    answer_knocks(runtime.paths, window, window.come_forward)
    with suppress(TimeoutError):
        await asyncio.wait_for(window.painted.wait(), 1)  # One that starts minimised never paints.
    shell.run(keep_going(shell))
    await window.closed.wait()
    deadline = threading.Timer(LEAVING_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
    with suppress(StrongroomError):
        await shell.save_memory()
    await shell.close()


def _catch_strays(shell: "Shell") -> None:
    """Errors in slots, threads and callbacks are bugs like any other."""
    loop = asyncio.get_running_loop()

    def report(error: BaseException | None) -> None:
        if error and not loop.is_closed():
            loop.call_soon_threadsafe(shell.failed.emit, error)

    def finish(stream: AsyncGenerator[Any, Any]) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(shell.run, stream.aclose())

    sys.excepthook = lambda _, error, __: report(error)
    threading.excepthook = lambda stray: report(stray.exc_value)
    loop.set_exception_handler(lambda _, context: report(context.get("exception")))
    # qasync sets no such hook, and a stream that was left early would be closed outside a task.
    sys.set_asyncgen_hooks(finalizer=finish)
