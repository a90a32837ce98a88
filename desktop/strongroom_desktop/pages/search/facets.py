"""Facets: the hits counted by source, type, year and folder. A click narrows the search."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout, QWidget

from strongroom_desktop.pages.search.filters import FilterBar
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.labels import Label, tip
from strongroom_desktop.widgets.layout import STRETCH, clear, column, row, rule

if TYPE_CHECKING:
    from strongroom_core.search import Counts

MOST_IN_A_MENU = 30
_NAME_CHARS = 24
_ROOM_FOR_TITLE_AND_MENU = 150


def facet_choices(counts: "Counts", filters: FilterBar) -> dict[str, list[Choice]]:
    """Returns each facet's choices by its title, without those that would narrow nothing."""

    def choice(name: str, count: int, narrow: Callable[[], None]) -> list[Choice]:
        short = name if len(name) <= _NAME_CHARS else f"…{name[1 - _NAME_CHARS :]}"
        return [Choice(f"{short} ({count:,})", narrow)] if count < counts.total else []

    found = {
        "Source": [
            choice(name, count, partial(filters.narrow_to_source, name))
            for name, count in counts.sources.most_common()
        ],
        "Type": [
            choice(name.upper(), count, partial(filters.narrow_to_type, name))
            for name, count in counts.types.most_common()
        ],
        "Year": [
            choice(str(year), count, partial(filters.narrow_to_year, year))
            for year, count in sorted(counts.years.items(), reverse=True)
        ],
        "Folder": [
            choice(folder.name, count, partial(filters.narrow_to_folder, folder))
            for folder, count in counts.folders.most_common()
        ],
    }
    facets = {title: [one for each in found[title] for one in each] for title in found}
    return {title: choices[:MOST_IN_A_MENU] for title, choices in facets.items() if choices}


class FacetPanel(QWidget):
    """Shows a line for each facet, with as many choices as fit. The rest are in a menu."""

    def __init__(self) -> None:
        super().__init__()
        self.facets: dict[str, list[Choice]] = {}
        self._shown: object = None
        self._grid = QGridLayout()
        self._grid.setContentsMargins(20, 6, 8, 6)
        self._grid.setVerticalSpacing(2)
        self._grid.setHorizontalSpacing(10)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(column(rule(), self._grid, gap=0))

    def set_facets(self, facets: dict[str, list[Choice]], width: int) -> None:
        self.facets = facets
        shown = width, [(title, choice.text) for title in facets for choice in facets[title]]
        # Indexing counts again all the time, which must not take a button from under the mouse.
        if shown == self._shown:
            return
        self._shown = shown
        clear(self._grid)
        for number, (title, choices) in enumerate(facets.items()):
            self._grid.addWidget(Label(title, "small"), number, 0)
            buttons = self._buttons(title, choices, width - _ROOM_FOR_TITLE_AND_MENU)
            self._grid.addLayout(row(*buttons, STRETCH, gap=0), number, 1)

    def _buttons(self, title: str, choices: list[Choice], room: int) -> list[Button]:
        buttons: list[Button] = []
        for number, choice in enumerate(choices):
            room -= self.fontMetrics().horizontalAdvance(choice.text) + 4
            if buttons and room < 0:
                more = Button("more", kind="source", menu=partial(list, choices[number:]))
                more.setAccessibleName(f"More of: {title}")
                return [*buttons, more]
            buttons.append(Button(choice.text, partial(self._choose, title, number), "source"))
            buttons[-1].setToolTip(tip(f"Only this {title.lower()}"))
        return buttons

    def _choose(self, title: str, number: int) -> None:
        self.facets[title][number].on_choose()
