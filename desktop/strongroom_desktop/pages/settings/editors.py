"""The control that edits each type of setting."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from strongroom_core.base import Declaration, as_text
from strongroom_desktop.widgets.fields import Dropdown, LineField, TextField
from strongroom_desktop.widgets.layout import STRETCH, row
from strongroom_desktop.widgets.theme import TIGHT

_CHOICE_NAMES = {
    "builtin": "English",
    "multilingual": "Many languages",
    "endpoint": "A server",
    "none": "Off",
}


class Editor(QWidget):
    """The base of the controls that edit a setting.

    Emits `entered` when a change is complete. Config checks and converts what it gives.
    """

    entered = Signal(object)
    # A wide editor goes under its title instead of beside it.
    is_wide = False

    def put(self, value: Any) -> None:
        raise NotImplementedError

    def is_being_edited(self) -> bool:
        return False

    def finish(self) -> None:
        """Enters what was typed and not yet entered."""


class Switch(Editor):
    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self._box = QCheckBox()
        self._box.setAccessibleName(declaration.title)
        self._box.clicked.connect(lambda: self.entered.emit(self._box.isChecked()))
        self._box.toggled.connect(self._name_state)
        self._name_state(False)
        self.setFocusProxy(self._box)
        self.setLayout(row(self._box, STRETCH, margin=(0, TIGHT)))

    def put(self, value: bool) -> None:
        self._box.setChecked(value)

    def _name_state(self, is_on: bool) -> None:
        self._box.setText("On" if is_on else "Off")


class Chooser(Editor):
    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        options = [
            (_CHOICE_NAMES.get(each, each.capitalize()), each) for each in declaration.choices
        ]
        self._list = Dropdown(declaration.title, options)
        self._list.activated.connect(lambda: self.entered.emit(self._list.currentData()))
        self.setFocusProxy(self._list)
        self.setLayout(row(self._list))

    def put(self, value: str) -> None:
        self._list.choose(value)


class LineEditor(Editor):
    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self.field = LineField(declaration.title)
        self.field.editingFinished.connect(self.finish)
        self.setFocusProxy(self.field)
        self._row = row(self.field, gap=TIGHT)
        self.setLayout(self._row)

    def add_button(self, button: QWidget) -> None:
        self._row.addWidget(button)

    def put(self, value: Any) -> None:
        self.field.setText(as_text(value))
        self.field.setCursorPosition(0)

    def enter(self, text: str) -> None:
        self.put(text)
        self.entered.emit(text)

    def is_being_edited(self) -> bool:
        return self.field.isModified()

    def finish(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self.entered.emit(self.field.text())


class LinesEditor(Editor):
    """A list with one item a line, or a longer text."""

    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self._is_list = declaration.type == "list"
        self._field = TextField(declaration.title, "One a line" if self._is_list else "", lines=3)
        self._field.installEventFilter(self)
        self.setFocusProxy(self._field)
        self.setLayout(row(self._field))

    def put(self, value: str | tuple[str, ...]) -> None:
        self._field.setPlainText(value if isinstance(value, str) else "\n".join(value))

    def is_being_edited(self) -> bool:
        return self._field.document().isModified()

    def finish(self) -> None:
        if self.is_being_edited():
            self._field.document().setModified(False)
            self.entered.emit(self._field.toPlainText())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.finish()
        return False


def editor_type(declaration: Declaration) -> Callable[[Declaration], Editor]:
    if declaration.type == "list" or declaration.key == "agent.instructions":
        return LinesEditor
    return {"switch": Switch, "choice": Chooser}.get(declaration.type, LineEditor)
