"""Hands a document to the program that the system has for it, and never runs anything."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from strongroom_core.base import NotFoundError, StrongroomError
from strongroom_core.library import is_address
from strongroom_desktop.shared.shell import Shell

# A list of what is safe, since the list of what a system will run has no end.
DOCUMENTS = {
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub"),
    *(".xls", ".xlsx", ".ods", ".csv", ".tsv", ".ppt", ".pptx", ".odp"),
    *(".txt", ".md", ".rst", ".log", ".html", ".htm", ".eml", ".msg", ".zip"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif"),
}
# Linux desktops go by content too, whatever a file is called.
_PROGRAMS = (b"#!", b"MZ", b"\x7fELF")


def file_holding(path: str) -> Path:
    """The document's own file, or the archive or mail that it is in, with links followed."""
    parts = path.split("!/")
    for count in range(len(parts), 0, -1):
        file = Path("!/".join(parts[:count]))
        if file.exists():
            return file.resolve()
    raise NotFoundError(f"{path} cannot be reached. It may have been moved, or be on a share.")


def is_safe_to_open(file: Path) -> bool:
    if file.suffix.lower() not in DOCUMENTS:
        return False
    try:
        with file.open("rb") as loaded:
            beginning = loaded.read(1024)
    except OSError:
        return False
    return not beginning.startswith(_PROGRAMS) and b"[Desktop Entry]" not in beginning


async def open_original(shell: Shell, path: str) -> None:
    if is_address(path):
        await show_in_folder(shell, path)
        return
    file = await shell.call(file_holding, path)
    if await shell.call(is_safe_to_open, file):
        _hand_over(file)
    else:
        _hand_over(file.parent)
        shell.toast(f"Opening {file.name} might run it, so its folder is shown instead.")


async def show_in_folder(shell: Shell, path: str) -> None:
    if is_address(path):
        QDesktopServices.openUrl(QUrl(path.partition("!/")[0]))
        return
    file = await shell.call(file_holding, path)
    _hand_over(file if await shell.call(file.is_dir) else file.parent)


def _hand_over(file: Path) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(file)):
        raise StrongroomError(f"This computer has no program that opens {file}.")
