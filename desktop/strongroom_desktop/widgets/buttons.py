"""Buttons and the menus that they open."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QToolButton,
    QWidget,
)

from strongroom_desktop.widgets import icons
from strongroom_desktop.widgets.labels import literal, tip

ButtonKind = Literal[
    "plain", "primary", "danger", "quiet", "link", "chip", "line", "status", "page", "source"
]
ClickHandler = Callable[[], object]
_ICON_COLOURS = {"primary": "on_fill", "danger": "error", "link": "accent"}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Choice(NamedTuple):
    """A line of a menu. In a list of them, None is a separator."""

    text: str
    on_choose: ClickHandler
    checked: bool | None = None
    enabled: bool = True


Choices = Iterable[Choice | None]


def fill_menu(menu: QMenu, choices: Choices) -> None:
    menu.clear()
    for choice in choices:
        if choice is None:
            menu.addSeparator()
            continue
        action = menu.addAction(literal(choice.text))
        action.setEnabled(choice.enabled)
        action.setCheckable(choice.checked is not None)
        action.setChecked(bool(choice.checked))
        action.triggered.connect(lambda _=False, chosen=choice: chosen.on_choose())


def pop_up(parent: QWidget, at: QPoint, choices: Choices) -> QMenu:
    """Shows a menu without `exec`, which would stop every running task."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill_menu(menu, choices)
    menu.popup(at)
    return menu


def _attach_menu(button: QPushButton | QToolButton, choices: Callable[[], Choices]) -> None:
    menu = QMenu(button)
    menu.aboutToShow.connect(lambda: fill_menu(menu, choices()))

    def show() -> None:
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()) + QPoint(0, 4))

    button.clicked.connect(show)


class Button(QPushButton):
    """A push button. `menu` is asked for its choices each time that the button is pressed."""

    def __init__(
        self,
        text: str,
        on_click: ClickHandler | None = None,
        kind: ButtonKind = "plain",
        *,
        icon: str = "",
        menu: Callable[[], Choices] | None = None,
    ) -> None:
        super().__init__()
        self._kind = kind
        self.setProperty("kind", kind)
        self.setAutoDefault(False)
        # A click leaves the cursor where it was, so the focus ring shows for the keyboard only.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        if kind == "line":
            # It must be able to shrink. Otherwise Qt works out the heights of wrapping neighbours
            # for the width of its whole text, and cuts them short.
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        elif kind != "page":
            self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_text(text)
        self.set_icon(icon)
        if on_click:
            self.clicked.connect(lambda: on_click())
        if menu:
            self.setProperty("drops", True)
            _attach_menu(self, menu)

    def set_text(self, text: str) -> None:
        self.setText(literal(text))
        self.setAccessibleName(text)

    def set_icon(self, name: str, colour: str = "") -> None:
        self._icon = name, colour or _ICON_COLOURS.get(self._kind, "muted")
        size, gap = {"page": (18, 7), "status": (14, 2)}.get(self._kind, (16, 3))
        self.setIconSize(QSize(size + gap, size))
        self.setIcon(icons.icon(*self._icon, size, gap) if name else QIcon())

    def minimumSizeHint(self) -> QSize:
        size = super().minimumSizeHint()
        if self._kind in ("line", "chip", "status", "source"):
            size.setWidth(min(size.width(), 64))
        return size

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        if self.property("drops"):
            option.features |= QStyleOptionButton.ButtonFeature.HasMenu
        if (lacking := self.sizeHint().width() - self.width()) > 0:
            metrics, mnemonics = self.fontMetrics(), Qt.TextFlag.TextShowMnemonic
            room = metrics.size(mnemonics, self.text()).width() - lacking
            option.text = metrics.elidedText(
                self.text(), Qt.TextElideMode.ElideRight, room, mnemonics
            )
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButton, option, painter, self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.click()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.set_icon(*self._icon)
        super().changeEvent(event)


class IconButton(QToolButton):
    """A button with only an icon. `name` is its tooltip and what a screen reader says."""

    def __init__(
        self,
        icon: str,
        name: str,
        on_click: ClickHandler | None = None,
        *,
        menu: Callable[[], Choices] | None = None,
    ) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setIconSize(QSize(18, 18))
        self.set(icon, name)
        if on_click:
            self.clicked.connect(lambda: on_click())
        if menu:
            _attach_menu(self, menu)

    def set(self, icon: str, name: str) -> None:
        self._icon = icon
        self.setIcon(icons.icon(icon, size=18))
        self.setAccessibleName(name)
        self.setToolTip(tip(name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.click()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.set(self._icon, self.accessibleName())
        super().changeEvent(event)
