"""The question box, and the chooser of which documents a conversation may use."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from strongroom_core.base import Scope, counted
from strongroom_core.library import file_name
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.fields import TextField
from strongroom_desktop.widgets.layout import STRETCH, column, restyle, row

MOST_LINES = 7


class Composer(QFrame):
    sent = Signal(str)
    stopped = Signal()

    def __init__(self, placeholder: str, *beside: QWidget) -> None:
        super().__init__()
        self.setObjectName("composer")
        self.setProperty("panel", "composer")
        self._busy = False
        self.field = TextField("Question", placeholder)
        self.field.setProperty("look", "bare")
        self.field.setFont(theme.font("reading"))
        self.field.setAccessibleDescription("Enter sends. Shift+Enter starts a new line.")
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._follow_text)
        self.field.document().documentLayout().documentSizeChanged.connect(self._follow_text)
        self._button = Button("Send", self._press, "primary", icon="send")
        self.setLayout(
            column(self.field, row(*beside, STRETCH, self._button), gap=2, margin=(10, 8, 8, 8))
        )
        self._follow_text()

    def set_busy(self, busy: bool) -> None:
        self._busy = busy
        self._button.set_text("Stop" if busy else "Send")
        self._button.set_icon("stop" if busy else "send")
        self._follow_text()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self, "focused", event.type() == QEvent.Type.FocusIn)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._takes(event)
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.field.setFocus()

    def _takes(self, event: QKeyEvent) -> bool:
        if event.key() == Qt.Key.Key_Escape and self._busy:
            self.stopped.emit()
            return True
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not enter or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return False
        if not self._busy:
            self._press()
        return True

    def _press(self) -> None:
        if self._busy:
            self.stopped.emit()
        elif text := self.field.toPlainText().strip():
            self.field.clear()
            self.field.setFocus()
            self.sent.emit(text)

    def _follow_text(self) -> None:
        self._button.setEnabled(self._busy or bool(self.field.toPlainText().strip()))
        lines = min(max(int(self.field.document().size().height()), 1), MOST_LINES)
        self.field.setFixedHeight(lines * self.field.fontMetrics().lineSpacing() + 12)


class ScopeChooser(LiveWidget):
    topics = ("library", "tags")
    chosen = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._sources: list[str] = []
        self._tags: list[str] = []
        self._button = Button("", kind="chip", icon="filter", menu=self._choices)
        self.setLayout(row(self._button))
        self.show_scope(Scope())

    async def load(self) -> None:
        runtime = self.runtime
        self._sources, self._tags = await self.shell.call(
            lambda: (
                list(dict.fromkeys(source.name for source in runtime.library.sources())),
                list(runtime.workspace.tags.all()),
            )
        )

    def show_scope(self, scope: Scope) -> None:
        self.scope = scope
        names = [*scope.sources, *(f"tag {tag}" for tag in scope.tags)]
        many = [counted(len(scope.paths), "document")] if len(scope.paths) > 2 else []
        text = ", ".join([*names, *(many or map(file_name, scope.paths))])
        self._button.set_text(f"Only {text}" if text else "All documents")
        self._button.setAccessibleName("Documents to use")
        self._button.setAccessibleDescription(self._button.text())
        restyle(self._button, "active", bool(text))

    def _choices(self) -> list[Choice | None]:
        scope = self.scope
        paths = scope.paths or tuple(filter(None, [self.shell.open_path]))
        groups = [
            [
                self._choice(f"Only {file_name(p)}", Scope(paths=(p,)), p in scope.paths)
                for p in paths
            ],
            [self._toggle(name, "sources", name) for name in {*self._sources, *scope.sources}],
            [self._toggle(f"Tag: {name}", "tags", name) for name in {*self._tags, *scope.tags}],
        ]
        choices: list[Choice | None] = [self._choice("All documents", Scope(), scope == Scope())]
        for group in filter(None, groups):
            choices += [None, *sorted(group, key=lambda choice: choice.text.casefold())]
        return choices

    def _toggle(self, text: str, field: str, name: str) -> Choice:
        names: tuple[str, ...] = getattr(self.scope, field)
        toggled = tuple(sorted(set(names) ^ {name}))
        return self._choice(text, replace(self.scope, paths=(), **{field: toggled}), name in names)

    def _choice(self, text: str, scope: Scope, checked: bool) -> Choice:
        return Choice(text, partial(self._choose, scope), checked)

    def _choose(self, scope: Scope) -> None:
        self.show_scope(scope)
        self.chosen.emit(scope)
