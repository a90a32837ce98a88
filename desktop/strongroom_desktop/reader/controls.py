"""The strip above a document: find, step through matches, turn pages and zoom."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from strongroom_core.base import counted, page_name
from strongroom_desktop.widgets.buttons import IconButton
from strongroom_desktop.widgets.fields import LineField, SearchField
from strongroom_desktop.widgets.labels import ElidedLabel, Label, tip
from strongroom_desktop.widgets.layout import STRETCH, Item, panel, row

ROOM_FOR_PAGE_COUNT = 400
MOST_LABEL_CHARS = 40


class ReaderControls(QWidget):
    stepped = Signal(int)
    page_wanted = Signal(int)
    zoomed = Signal(int)

    def __init__(self, *before: QWidget) -> None:
        super().__init__()
        self.page = 1
        self._labels: Mapping[int, str] = {}
        self.find_field = SearchField("Find in document", "Find")
        self.find_field.setProperty("look", "quiet")
        self.find_field.setMaximumWidth(200)
        self.find_field.returnPressed.connect(partial(self.stepped.emit, 1))
        self._matches = ElidedLabel("", "small")
        self._steps = [
            IconButton("up", "Previous match", partial(self.stepped.emit, -1)),
            IconButton("down", "Next match", partial(self.stepped.emit, 1)),
        ]
        self._number = LineField("Page number")
        self._number.setProperty("look", "quiet")
        self._number.setMaxLength(MOST_LABEL_CHARS)
        self._number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._number.returnPressed.connect(self._go_to_typed_page)
        self.set_page_labels({})
        self._total = Label("", "small")
        self._previous_button = IconButton(
            "left", "Previous page", lambda: self.page_wanted.emit(self.page - 1)
        )
        self._next_button = IconButton(
            "right", "Next page", lambda: self.page_wanted.emit(self.page + 1)
        )
        self._paging = panel(
            row(self._previous_button, self._number, 4, self._total, self._next_button, gap=0)
        )
        zooming = [
            IconButton("minus", "Zoom out", partial(self.zoomed.emit, -1)),
            IconButton("plus", "Zoom in", partial(self.zoomed.emit, 1)),
        ]
        finding: list[Item] = [(self.find_field, 100), 8, self._matches, 2, *self._steps]
        self.setLayout(row(*before, 4, *finding, STRETCH, self._paging, *zooming, gap=0))

    def show_matches(self, current: int | None, total: int | None, counting: bool = False) -> None:
        """Shows the count of matches. No `total` means that nothing was looked for."""
        if total is None:
            text = ""
        elif current is not None:
            text = f"{current + 1:,} of {total:,}{'+' * counting}"
        elif counting:
            text = f"{total:,} so far…"
        else:
            text = counted(total, "match", "matches") if total else "No match"
        self._matches.setText(text)
        for button in self._steps:
            button.setVisible(bool(total))

    def set_page_labels(self, labels: Mapping[int, str]) -> None:
        """Has the page box show and take what is printed on the pages."""
        self._labels = labels
        longest = max(["0000", *labels.values()], key=len)[:10]
        self._number.setFixedWidth(self.fontMetrics().horizontalAdvance(longest) + 20)

    def show_page(self, page: int | None, pages: int | None) -> None:
        self.page = page or 1
        label, total = self._labels.get(self.page), f"of {pages or 1:,}"
        self._paging.setVisible(bool(pages))
        self._number.setText(label or str(self.page))
        self._number.setToolTip(tip(f"Page {page_name(self.page, label or '')} {total}"))
        self._total.setText(f"({self.page:,} {total})" if label else total)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._total.setVisible(self.width() > ROOM_FOR_PAGE_COUNT)

    def _go_to_typed_page(self) -> None:
        self.page_wanted.emit(page_typed(self._number.text(), self._labels, self.page))


def page_typed(typed: str, labels: Mapping[int, str], current: int) -> int:
    """The page on which `typed` is printed, or else the page with that number, or 0.

    Where the numbering starts again, as in a bound volume, it is the nearest such page.
    """
    wanted = typed.strip().casefold()
    printed = {current: str(current), **labels}
    pages = [page for page, label in printed.items() if label.casefold() == wanted]
    counted_page = int(wanted) if wanted.isdecimal() and len(wanted) < 8 else 0
    return min(pages, key=lambda page: abs(page - current), default=counted_page)


ZOOMS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0)


def zoomed(zoom: float, steps: int) -> float:
    """The zoom that lies this many steps from `zoom`. No steps goes back to the usual size."""
    if not steps:
        return 1.0
    return ZOOMS[min(max(ZOOMS.index(zoom) + steps, 0), len(ZOOMS) - 1)]
