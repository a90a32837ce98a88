"""Dialogs to await. `exec` and Qt's static dialog functions would stop every running task."""

import asyncio
import re
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCompleter, QDialog, QFileDialog, QLineEdit, QWidget

from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.fields import LineField
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import STRETCH, Item, column, panel, row, scrolling
from strongroom_desktop.widgets.theme import MARGIN, apply_style_sheet

TITLE_BAR = 40


class Dialog(QDialog):
    """A heading, the items, and the buttons. An empty `cancel` leaves that button out."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        *items: Item,
        accept: str = "OK",
        cancel: str = "Cancel",
        danger: bool = False,
        extra: Sequence[QWidget] = (),
        width: int = 460,
    ) -> None:
        super().__init__(parent.window() if parent else None)
        self.setWindowTitle("Strongroom")
        if parent is None:
            apply_style_sheet(self)
        self.setAccessibleName(title)
        self.accept_button = Button(accept, self.accept, "danger" if danger else "primary")
        self.accept_button.setDefault(not danger)
        self._refusals = [Button(cancel, self.reject)] if cancel else []
        answers = [*self._refusals, self.accept_button]
        buttons = row(*extra, STRETCH, *(reversed(answers) if sys.platform == "win32" else answers))
        body = panel(column(Label(title, "heading", wrap=True), *items, gap=12))
        layout = column((body, 1), buttons, gap=MARGIN - 4, margin=(MARGIN, MARGIN - 4))
        self.setLayout(layout)
        self.setMinimumWidth(width)
        height = max(layout.totalHeightForWidth(width), layout.minimumSize().height())
        room = self.screen().availableSize().height() - TITLE_BAR
        if height > room:
            layout.removeWidget(body)
            layout.insertWidget(0, scrolling(column(body)), 1)
        self.resize(width, min(height, room))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Enter should agree, unless agreeing destroys something.
        if self.focusWidget() in (None, self.accept_button, *self._refusals):
            is_safe = self.accept_button.isDefault() or not self._refusals
            fields = (each for each in self.findChildren(QLineEdit) if each.isVisible())
            next(fields, self.accept_button if is_safe else self._refusals[0]).setFocus()


async def show(dialog: QDialog) -> bool:
    """Shows a dialog, and returns whether it was accepted.

    Read its fields before the next await, when it is deleted.
    """
    answered: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if answered.done() else answered.set_result(code))
    QDialog.open(dialog)  # The print dialog hides it behind an overload.
    try:
        return await answered == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()


async def tell(parent: QWidget | None, title: str, text: str) -> None:
    await show(Dialog(parent, title, Label(text, wrap=True, selectable=True), cancel=""))


async def confirm(
    parent: QWidget | None, title: str, text: str, accept: str, *, danger: bool = False
) -> bool:
    words = Label(text, wrap=True, selectable=True)
    return await show(Dialog(parent, title, words, accept=accept, danger=danger))


async def ask_text(
    parent: QWidget,
    title: str,
    label: str,
    text: str = "",
    accept: str = "Save",
    suggestions: Sequence[str] = (),
) -> str | None:
    """Asks for one line, never blank. None if cancelled."""
    field = LineField(label, label, text)
    field.selectAll()
    if suggestions:
        field.setCompleter(QCompleter(list(suggestions), field))
    dialog = Dialog(parent, title, field, accept=accept)
    dialog.accept_button.setEnabled(bool(text.strip()))
    field.textChanged.connect(lambda typed: dialog.accept_button.setEnabled(bool(typed.strip())))
    return field.text().strip() if await show(dialog) else None


async def choose_folder(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return await _chosen(dialog)


async def choose_file(
    parent: QWidget | None, title: str, filters: Sequence[str] = ()
) -> Path | None:
    """Asks for a file to open. A filter is written as "Flows (*.json)"."""
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.ExistingFile)
    if filters:
        dialog.setNameFilters(filters)
    return await _chosen(dialog)


async def choose_save(
    parent: QWidget, title: str, name: str, filters: Sequence[str]
) -> Path | None:
    """Asks where to save a file.

    `name` has no suffix. A typed name without one gets that of the chosen filter.
    """
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(filters)

    def follow(chosen: str) -> None:
        dialog.setDefaultSuffix(re.findall(r"\*\.(\w+)", chosen)[0])

    dialog.filterSelected.connect(follow)
    follow(filters[0])
    dialog.selectFile(f"{_as_file_name(name)}.{dialog.defaultSuffix()}")
    return await _chosen(dialog)


def free_path(folder: Path, name: str) -> Path:
    """Returns a path in the folder that does not exist yet. It reads the disk."""
    stem = _as_file_name(name) or "Untitled"
    places = (folder / (f"{stem} {number}" if number > 1 else stem) for number in count(1))
    return next(place for place in places if not place.exists())


def _as_file_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|\s]+', " ", name)[:80].strip(" .")


def _file_dialog(parent: QWidget | None, title: str, mode: QFileDialog.FileMode) -> QFileDialog:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    dialog = QFileDialog(parent.window() if parent else None, title, documents)
    dialog.setFileMode(mode)
    # Qt's own dialog, used where the desktop lends none, could otherwise rename and delete files.
    dialog.setOption(QFileDialog.Option.ReadOnly, mode != QFileDialog.FileMode.AnyFile)
    return dialog


async def _chosen(dialog: QFileDialog) -> Path | None:
    return Path(dialog.selectedFiles()[0]) if await show(dialog) else None
