"""Tells the user, once and plainly, about work that failed where no page was expecting it."""

from PySide6.QtWidgets import QWidget

from strongroom_core.errors import StrongroomError
from strongroom_desktop.kit import dialogs
from strongroom_desktop.shell import Shell


class Failures:
    def __init__(self, shell: Shell, window: QWidget) -> None:
        self._shell, self._window = shell, window
        self._showing: set[str] = set()

    def report(self, error: BaseException) -> None:
        if not self._shell.closing.is_set():
            self._shell.run(self._explain(error))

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
