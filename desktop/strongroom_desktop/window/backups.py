"""Saves a user's own data as one file, puts it back, or salvages it when it is damaged."""

import asyncio
from datetime import date
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from strongroom_core import upkeep
from strongroom_core.runtime import Runtime
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.labels import Label

BACKUPS = ["Strongroom backups (*.backup)"]
DAMAGED_DATA = "The file that holds your conversations, notes and tables is damaged"
# A third way out of a dialog, after rejecting (0) and accepting (1).
SALVAGE = 2
REPLACES = (
    "A backup takes the place of your conversations, notes, tables, tags, flows and list of "
    "sources. What you have now is kept in a folder."
)
REPAIR_ADVICE = (
    "Restore a backup if you have a recent one. Otherwise Strongroom can keep everything that can "
    "still be read. Either way the damaged file is kept in a folder."
)


class RecoveryMessage(NamedTuple):
    title: str
    text: str


async def back_up(shell: Shell, parent: QWidget) -> None:
    name = f"Strongroom {date.today()}"
    if file := await dialogs.choose_save(parent, "Back up your data", name, BACKUPS):
        await shell.call(upkeep.back_up, shell.runtime, file)
        shell.toast(f"Backed up to {file.name}.")


async def restore_backup(shell: Shell, window: QWidget) -> None:
    if await dialogs.confirm(window, "Restore a backup?", REPLACES, "Choose a backup…"):
        await close_for_restart(shell, window, await _restore(shell.runtime, window))


async def repair(runtime: Runtime, parent: QWidget | None) -> RecoveryMessage | None:
    """Offers to restore or salvage a damaged app.db. None if the user cancels."""
    salvaging = Button("Keep what can be read", lambda: dialog.done(SALVAGE))
    words = Label(REPAIR_ADVICE, wrap=True)
    dialog = dialogs.Dialog(
        parent, DAMAGED_DATA, words, accept="Choose a backup…", extra=[salvaging], width=540
    )
    if await dialogs.show(dialog):
        return await _restore(runtime, parent)
    return await asyncio.to_thread(_salvage, runtime) if dialog.result() == SALVAGE else None


async def close_for_restart(shell: Shell, window: QWidget, outcome: RecoveryMessage | None) -> None:
    """Reports the outcome and closes the window, since every page holds the old data."""
    if outcome:
        shell.closing.set()
        text = f"{outcome.text} Strongroom now closes: start it again."
        await dialogs.tell(window, outcome.title, text)
        window.close()


async def _restore(runtime: Runtime, parent: QWidget | None) -> RecoveryMessage | None:
    if file := await dialogs.choose_file(parent, "Restore a backup", [*BACKUPS, "All files (*)"]):
        kept = await asyncio.to_thread(upkeep.restore, runtime, file)
        return RecoveryMessage("Restored", f"What you had before is in {kept}.")
    return None


def _salvage(runtime: Runtime) -> RecoveryMessage:
    kept, incomplete = upkeep.salvage(runtime, "window")
    where = f"The damaged file is kept in {kept}."
    if incomplete == ["everything"]:
        return RecoveryMessage(
            "Nothing could be read", f"You start afresh, with your library. {where}"
        )
    lost = f"Not read in full: {', '.join(incomplete)}." if incomplete else "Nothing was lost."
    return RecoveryMessage("Salvaged", f"{lost} {where}")
