"""Saves a user's own data as one file, and puts it back."""

import asyncio
from datetime import date

from PySide6.QtWidgets import QWidget

from strongroom_core.runtime import Runtime
from strongroom_desktop.kit import dialogs
from strongroom_desktop.shell import Shell

BACKUPS = ["Strongroom backups (*.backup)"]
DAMAGED_DATA = "The file that holds your conversations, notes and tables is damaged"
REPLACES = (
    "A backup takes the place of your conversations, notes, tables, tags, flows and list of "
    "sources. What you have now is kept in a folder."
)


async def back_up(shell: Shell, parent: QWidget) -> None:
    name = f"Strongroom {date.today()}"
    if file := await dialogs.choose_save(parent, "Back up your data", name, BACKUPS):
        await shell.call(shell.runtime.back_up, file)
        shell.toast(f"Backed up to {file.name}.")


async def restore_and_close(
    shell: Shell, window: QWidget, title: str = "Restore a backup?"
) -> None:
    """Every page holds things from before, so the window has to begin again."""
    if kept := await restore(shell.runtime, window, title):
        shell.closing.set()
        await dialogs.tell(window, "Restored", f"{kept} Strongroom now closes: start it again.")
        window.close()


async def restore(runtime: Runtime, parent: QWidget | None, title: str) -> str:
    """Says where the old data went. Empty if the user thought better of it."""
    text = REPLACES
    if title == DAMAGED_DATA:
        text += f"\n\nWith no backup, move {runtime.paths.app_db} elsewhere to start afresh."
    if await dialogs.confirm(parent, title, text, "Choose a backup…") and (
        file := await dialogs.choose_file(parent, "Restore a backup", [*BACKUPS, "All files (*)"])
    ):
        return f"What you had before is in {await asyncio.to_thread(runtime.restore, file)}."
    return ""
