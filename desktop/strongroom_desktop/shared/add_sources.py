"""Adds folders, files, sites and packs, whether they were chosen in a dialog or dropped."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QWidget

from strongroom_core.base import StrongroomError
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs

PACKS = "Strongroom packs (*.pack)"


async def add_folder(shell: Shell, parent: QWidget) -> None:
    if folder := await dialogs.choose_folder(parent, "Add a folder"):
        await add_paths(shell, [folder])


async def add_file(shell: Shell, parent: QWidget) -> None:
    if file := await dialogs.choose_file(parent, "Add a file"):
        await add_paths(shell, [file])


async def add_site(shell: Shell, parent: QWidget) -> None:
    allowed = shell.runtime.config.current.library.allowed_sites
    if not allowed:
        text = "Only sites that IT has listed in the policy can be added, and it lists none."
        await dialogs.tell(parent, "Add a site", text)
    elif typed := await dialogs.ask_text(
        parent, "Add a site, with the pages below it", "Address", allowed[0], "Add", allowed
    ):
        await _add(shell, typed if "://" in typed else f"https://{typed}")


async def import_pack(shell: Shell, parent: QWidget) -> None:
    if file := await dialogs.choose_file(parent, "Import a pack", [PACKS, "All files (*)"]):
        await _import(shell, file)


async def add_paths(shell: Shell, paths: Sequence[Path]) -> None:
    """Adds each path, or imports it if it is a pack. A refusal does not stop the others."""
    for path in paths:
        try:
            await (_import if await shell.call(_is_pack, path) else _add)(shell, path)
        except StrongroomError as error:
            shell.failed.emit(error)


async def _add(shell: Shell, path: Path | str) -> None:
    source = await shell.call(lambda: shell.runtime.library.add(path))
    shell.toast(f"Added {source.name}. You can search while it is being read.")


def _is_pack(path: Path) -> bool:
    from strongroom_core.library import PACK_MAGIC

    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as opened:
                return opened.read(len(PACK_MAGIC)) == PACK_MAGIC
    return False


async def _import(shell: Shell, file: Path) -> None:
    shell.toast(f"Importing {file.name}…")
    await shell.call(lambda: shell.runtime.library.packs.import_(file))
    shell.toast(f"Imported {file.name}.")
