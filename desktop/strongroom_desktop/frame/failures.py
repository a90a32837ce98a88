"""Tells the user, once and plainly, about work that failed where no page was expecting it."""

from PySide6.QtWidgets import QWidget

from strongroom_core.errors import StrongroomError
from strongroom_core.storage.database import DamagedDatabaseError
from strongroom_desktop.kit import dialogs
from strongroom_desktop.shell import Shell

DAMAGED = "The search index is damaged"
REBUILDING = (
    "Strongroom can empty it and read your sources again. "
    "Your documents, conversations, notes, tables and tags are not touched."
)


class Failures:
    def __init__(self, shell: Shell, window: QWidget) -> None:
        self._shell, self._window = shell, window
        self._showing: set[str] = set()
        self._rebuild_declined = False

    def report(self, error: BaseException) -> None:
        shell = self._shell
        if shell.closing.is_set():
            return
        if isinstance(error, DamagedDatabaseError) and error.path == shell.runtime.paths.corpus_db:
            if self._rebuild_declined:
                shell.toast(f"{DAMAGED}.", ("Rebuild…", lambda: shell.run(self._offer_rebuild())))
            else:
                shell.run(self._offer_rebuild())
        else:
            shell.run(self._explain(error))

    async def _explain(self, error: BaseException) -> None:
        if isinstance(error, StrongroomError):
            title, text = "That did not work", str(error)
        else:
            title = "Something went wrong"
            text = await self._shell.call(self._shell.runtime.report_bug, error)
        if text in self._showing:
            return
        self._showing.add(text)
        try:
            await dialogs.tell(self._window, title, text)
        finally:
            self._showing.discard(text)

    async def _offer_rebuild(self) -> None:
        if DAMAGED in self._showing:
            return
        self._showing.add(DAMAGED)
        try:
            agreed = await dialogs.confirm(self._window, DAMAGED, REBUILDING, "Rebuild")
            self._rebuild_declined = not agreed
            if agreed:
                await self._shell.call(self._rebuild)
                self._shell.toast("Your sources are being read again.")
        finally:
            self._showing.discard(DAMAGED)

    def _rebuild(self) -> None:
        from strongroom_core.library.rebuilding import reset_corpus

        runtime = self._shell.runtime
        reset_corpus(runtime.corpus_db, runtime.app_db, runtime.locks, runtime.events)
        runtime.library.upkeep.start(runtime.report_bug)
        runtime.library.upkeep.wake()
