"""The larger parts of a page: headers, cards, notices, tabs and progress bars."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QTabWidget, QVBoxLayout, QWidget

from strongroom_desktop.widgets.buttons import Button, ClickHandler
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import (
    STRETCH,
    Item,
    WrappingRow,
    centred,
    column,
    restyle,
    row,
    scrolling,
)
from strongroom_desktop.widgets.theme import GAP, MARGIN, TIGHT, WIDE, Tone

# An empty state with less room than this many lines keeps it for its words.
LINES_WITH_ICON = 12


class PageHeader(QWidget):
    """A title with a line under it, and the page's main buttons on the right."""

    def __init__(self, title: str, subtitle: str, *actions: QWidget) -> None:
        super().__init__()
        self.subtitle = ElidedLabel(subtitle, "muted")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setLayout(
            row((column(ElidedLabel(title, "title"), self.subtitle, gap=2), 1), *actions)
        )


def headed(header: PageHeader, *items: Item) -> QVBoxLayout:
    """The layout of a page with a title. On a short screen it scrolls, and is never crushed."""
    return column(scrolling(column(header, *items, margin=(MARGIN, MARGIN, MARGIN, WIDE))))


class Card(QFrame):
    """A framed panel, with its items in the column `body`."""

    def __init__(
        self, *items: Item, gap: int = GAP, look: Literal["card", "well"] = "card"
    ) -> None:
        super().__init__()
        self.setProperty("panel", look)
        self.body = column(*items, gap=gap, margin=WIDE)
        self.setLayout(self.body)


class EmptyState(QWidget):
    """Stands in for content that is not there yet, and says what to do next."""

    def __init__(self, icon: str, title: str, text: str = "", *actions: QWidget) -> None:
        super().__init__()
        self._icon = Icon(icon, "outline", 40)
        self.title = Label(title, "heading", wrap=True)
        self.text = Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = column(
            row(STRETCH, self._icon, STRETCH),
            TIGHT,
            self.title,
            self.text,
            GAP,
            row(STRETCH, *actions, STRETCH),
        )
        self.setLayout(column(STRETCH, centred(words, 400), STRETCH, gap=0, margin=(MARGIN, GAP)))

    def set(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._icon.setVisible(self.height() >= self.fontMetrics().height() * LINES_WITH_ICON)


class InlineNotice(QFrame):
    """A message in the flow of a page, with the next step beside it. Hidden while empty."""

    def __init__(
        self, text: str = "", tone: Tone = "info", action: tuple[str, ClickHandler] | None = None
    ) -> None:
        super().__init__()
        self.setProperty("panel", "notice")
        self._icon = Icon(tone, tone, 18)
        self._label = Label(wrap=True, selectable=True)
        self._on_action: ClickHandler | None = None
        self._button = Button("Continue", lambda: self._on_action and self._on_action(), "link")
        self.setLayout(row(self._icon, (self._label, 1), self._button, gap=10, margin=(12, GAP)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._set(text, tone, action)
        if not text:
            self.hide()

    def text(self) -> str:
        return self._label.text()

    def say(
        self, text: str, tone: Tone = "info", action: tuple[str, ClickHandler] | None = None
    ) -> None:
        self._set(text, tone, action)
        self.setVisible(bool(text))

    def fail(self, text: str) -> None:
        """Shows an error. Fits `Shell.run`'s `on_error`."""
        self.say(text, "error")

    def clear(self) -> None:
        self.say("")

    def _set(self, text: str, tone: Tone, action: tuple[str, ClickHandler] | None) -> None:
        self._label.setText(text)
        self._icon.set(tone, tone)
        restyle(self, "tone", tone)
        self._button.setVisible(action is not None)
        if action:
            self._button.set_text(action[0])
            self._on_action = action[1]


class Fold(QWidget):
    """One quiet line that opens to show `content`. `leading` widgets stand before it."""

    def __init__(
        self, title: str, content: QWidget, *, opened: bool = False, leading: Sequence[QWidget] = ()
    ) -> None:
        super().__init__()
        self.content = content
        self.button = Button(title, lambda: self.set_open(content.isHidden()), "line")
        line = WrappingRow(*leading, self.button) if leading else self.button
        self.setLayout(column(line, row(content, margin=(26, 0, 0, 0)), gap=2))
        self.set_open(opened)

    def set_open(self, opened: bool) -> None:
        self.content.setVisible(opened)
        self.button.set_icon("down" if opened else "right")
        self.button.setAccessibleDescription("Expanded" if opened else "Collapsed")


class Tabs(QTabWidget):
    """Tabs that need only the height of the open one. Qt would ask for that of the tallest."""

    def __init__(self, name: str, tabs: dict[str, QWidget]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.tabBar().setAccessibleName(name)
        self.setUsesScrollButtons(False)
        for title, widget in tabs.items():
            self.addTab(widget, title)
        self.currentChanged.connect(self.updateGeometry)

    def minimumSizeHint(self) -> QSize:
        return self.currentWidget().minimumSizeHint() + QSize(0, self.tabBar().sizeHint().height())

    def heightForWidth(self, width: int) -> int:
        wanted = self.currentWidget().heightForWidth(width) + self.tabBar().sizeHint().height()
        return max(wanted, self.minimumSizeHint().height())


class ProgressBar(QProgressBar):
    """A progress bar, which a worker thread moves with `moved.emit(done, total)`."""

    moved = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTextVisible(False)
        self.moved.connect(self.set)

    def set(self, done: int, total: int) -> None:
        """Shows progress. A total of 0 shows movement without a measure."""
        self.setRange(0, 1000 if total else 0)
        self.setValue(1000 * done // total if total else 0)
