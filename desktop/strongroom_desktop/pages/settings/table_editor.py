"""Edits a setting whose rows the site names: prices by model, and rules by name."""

from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from strongroom_core.base import Declaration, as_text
from strongroom_desktop.pages.settings.editors import Editor
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.fields import LineField
from strongroom_desktop.widgets.labels import ElidedLabel, tip
from strongroom_desktop.widgets.layout import STRETCH, column, discard, panel, row
from strongroom_desktop.widgets.theme import TIGHT

_BUTTON_WIDTH = 28


class TableSettingEditor(Editor):
    is_wide = True

    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self._declaration = declaration
        columns = declaration.columns
        self._titles = ["Model", *(c.title for c in columns)] if columns else ["Rule", "Pattern"]
        self._shares = [2, *[1] * len(columns)] if columns else [1, 2]
        self._lines: dict[QWidget, list[LineField]] = {}
        captions = [ElidedLabel(title, "caption") for title in self._titles]
        for caption, each in zip(captions[1:], columns, strict=False):
            caption.setToolTip(tip(each.description))
        shared = zip(captions, self._shares, strict=True)
        self._heading = panel(row(*shared, _BUTTON_WIDTH + TIGHT, gap=TIGHT))
        self._body = column(gap=TIGHT)
        self._add = Button(f"Add a {self._titles[0].lower()}", self._add_empty, "link", icon="plus")
        self._add.setAccessibleName(f"Add to {declaration.title}")
        self.setFocusProxy(self._add)
        self.setLayout(column(self._heading, self._body, row(self._add, STRETCH), gap=TIGHT))

    def put(self, value: dict[str, Any]) -> None:
        for line in self._lines:
            discard(line)
        self._lines = {}
        self._heading.hide()
        for name, content in value.items():
            cells = [as_text(getattr(content, each.key)) for each in self._declaration.columns]
            self._add_line([name, *(cells or [content])])

    def is_being_edited(self) -> bool:
        focused = QApplication.focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def finish(self) -> None:
        edited = [each for fields in self._lines.values() for each in fields if each.isModified()]
        for field in edited:
            field.setModified(False)
        if edited:
            self._enter()

    def _enter(self) -> None:
        table: dict[str, object] = {}
        keys = [each.key for each in self._declaration.columns]
        for number, fields in enumerate(self._lines.values(), 1):
            name, *cells = (field.text().strip() for field in fields)
            filled = {key: cell for key, cell in zip(keys, cells, strict=False) if cell}
            if name and filled:
                table[name] = filled
            elif not keys and cells[0]:
                is_free = name and name not in table
                table[name if is_free else f"{name or 'Rule'} {number}"] = cells[0]
        self.entered.emit(table)

    def _add_line(self, texts: list[str]) -> LineField:
        fields = [
            LineField(title, text=text) for title, text in zip(self._titles, texts, strict=True)
        ]
        remove = IconButton("close", "Remove this row", lambda: self._remove(line))
        remove.setFixedWidth(_BUTTON_WIDTH)
        line = panel(row(*zip(fields, self._shares, strict=True), remove, gap=TIGHT))
        self._lines[line] = fields
        self._body.addWidget(line)
        self._heading.show()
        for field in fields:
            field.setCursorPosition(0)
            field.editingFinished.connect(self.finish)
        return fields[0]

    def _add_empty(self) -> None:
        self._add_line([""] * len(self._titles)).setFocus()

    def _remove(self, line: QWidget) -> None:
        del self._lines[line]
        discard(line)
        self._heading.setVisible(bool(self._lines))
        self._enter()
