"""One setting on the page: what it is, its control, where its value is from, and any error."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtWidgets import QWidget

from strongroom_core.base import Declaration, ResolvedValue, StrongroomError, as_text
from strongroom_desktop.pages.settings.editors import Editor, LineEditor, editor_type
from strongroom_desktop.pages.settings.table_editor import TableSettingEditor
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.dialogs import choose_file, confirm
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import Label, tip
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row
from strongroom_desktop.widgets.theme import MARGIN, TIGHT

CONTROL_WIDTH = 320
_FILES = ("model.ca_file", "model.client_cert", "model.client_key", "ocr.program")
_ORIGINS = {
    "default": "Default",
    "user": "Set by you",
    "policy": "Suggested by your administrator",
    "managed": "Suggested by your administrator",
}
# Changes that delete something are confirmed first.
_CONSEQUENCES = {
    "sessions.retention_days": (
        "Delete old conversations?",
        "Conversations with no message in the last {} days will be deleted for good.",
    ),
    "library.allowed_folders": (
        "Limit the library to these folders?",
        "Sources outside them will leave the library. Their files are not touched.",
    ),
}


class SettingChanges:
    """Applies changes one at a time and in order, since a key is filed under the endpoint."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self._turn = asyncio.Lock()

    def apply(self, change: Callable[[], Coroutine[Any, Any, None]], row: "FormRow") -> None:
        async def in_turn() -> None:
            async with self._turn:
                row.error.say("")
                try:
                    await change()
                except StrongroomError as error:
                    # Before the next change begins, which may depend on this one.
                    row.fail(str(error))

        self.shell.run(in_turn())

    async def applied(self) -> None:
        await asyncio.sleep(0)  # Lets a change that was just entered take its place in the queue.
        async with self._turn:
            return


class FormRow(QWidget):
    """Words on the left and a control on the right, with a line of state under the control."""

    def arrange(
        self, title: str, description: str, control: QWidget, state: QWidget, *, wide: bool = False
    ) -> None:
        self.error = Label(look="error", wrap=True, selectable=True)
        self.error.hide()
        words = column(
            Label(title, "strong", wrap=True),
            Label(description.replace("`", ""), "small", wrap=True),
            STRETCH,
            gap=2,
        )
        if wide:
            state.setFixedWidth(CONTROL_WIDTH)
            self.body = column(row((words, 1), state, gap=MARGIN), control, self.error)
        else:
            controls = panel(column(control, self.error, state, STRETCH, gap=2))
            controls.setFixedWidth(CONTROL_WIDTH)
            self.body = column(row((words, 1), controls, gap=MARGIN))
        self.setLayout(self.body)
        self.setFocusProxy(control)

    def fail(self, message: str) -> None:
        self.error.say(message)


class SettingRow(FormRow):
    def __init__(self, changes: SettingChanges, declaration: Declaration) -> None:
        super().__init__()
        self._changes, self._declaration = changes, declaration
        self.key = declaration.key
        self._shown: ResolvedValue | None = None
        kind = TableSettingEditor if declaration.type == "table" else editor_type(declaration)
        self.editor: Editor = kind(declaration)
        self.editor.entered.connect(self._on_entered)
        if declaration.key in _FILES and isinstance(self.editor, LineEditor):
            self._offer_files(self.editor)
        self._lock = Icon("lock", "muted", 13)
        self._origin = Label(look="small")
        self._reset = Button("Reset", self._on_reset, "status")
        self._reset.setAccessibleName(f"Reset {declaration.title}")
        wide = self.editor.is_wide
        self._state = panel(row(self._lock, self._origin, STRETCH, self._reset, gap=TIGHT))
        self._state.setFixedHeight(self._reset.sizeHint().height())
        self.arrange(
            declaration.title, declaration.description, self.editor, self._state, wide=wide
        )
        if control := self.editor.focusProxy():
            control.setAccessibleDescription(declaration.description)

    def show_value(self, value: ResolvedValue, *, over_edits: bool = False) -> None:
        is_fixed = value.locked or self._declaration.policy_only
        is_new = self._shown is None or self._shown.value != value.value
        if over_edits or is_fixed or (is_new and not self.editor.is_being_edited()):
            if is_new or over_edits or self.error.text():
                self.editor.put(value.value)
            self.error.say("")
        self._shown = value
        self.editor.setEnabled(not is_fixed)
        self._lock.setVisible(is_fixed)
        self._reset.setVisible(value.origin == "user")
        is_unset = value.origin == "default" and not as_text(value.value)
        origin = "Not set" if is_unset else _ORIGINS.get(value.origin, "")
        self._origin.setText("Set by your administrator" if is_fixed else origin)
        self._state.setToolTip(tip(self._provenance(value)))

    def fail(self, message: str) -> None:
        if self._shown and self._declaration.type in ("switch", "choice"):
            self.editor.put(self._shown.value)
        key = f"{self.key} "
        super().fail(f"This {message.removeprefix(key)}" if message.startswith(key) else message)

    def _provenance(self, value: ResolvedValue) -> str:
        key = self.key
        cause = f"Locked with {value.locked_by}" if value.locked_by not in ("", key) else ""
        return "\n".join(filter(None, (key, cause, value.place)))

    def _on_entered(self, entered: object) -> None:
        self._changes.apply(lambda: self._save(entered), self)

    def _on_reset(self) -> None:
        self._changes.apply(self._restore, self)

    async def _save(self, entered: object) -> None:
        shell, key = self._changes.shell, self.key
        is_wanted = await self._confirmed(as_text(entered).strip())
        if is_wanted:
            await shell.call(lambda: shell.runtime.config.set(key, entered))
        value = await shell.call(lambda: shell.runtime.config.get(key))
        # Shows the value as it was understood, unless the user has gone on typing.
        tidy = not self.editor.is_being_edited() and not self.editor.is_wide
        self._shown = value
        self.show_value(value, over_edits=tidy)

    async def _restore(self) -> None:
        shell, key = self._changes.shell, self.key
        await shell.call(lambda: shell.runtime.config.reset(key))
        self.show_value(await shell.call(lambda: shell.runtime.config.get(key)), over_edits=True)

    async def _confirmed(self, text: str) -> bool:
        consequence = _CONSEQUENCES.get(self.key)
        is_number = self._declaration.type == "integer"
        if not consequence or not text.strip("0") or (is_number and not text.isdigit()):
            return True
        return await confirm(
            self, consequence[0], consequence[1].format(text), "Apply", danger=True
        )

    def _offer_files(self, line: LineEditor) -> None:
        async def browse() -> None:
            if file := await choose_file(self, self._declaration.title):
                line.enter(str(file))

        name = f"Choose a file for {self._declaration.title}"
        line.add_button(IconButton("folder", name, lambda: self._changes.shell.run(browse())))
