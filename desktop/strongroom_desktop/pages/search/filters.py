"""The controls that narrow a search by source, type, date, folder and tag."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent

from strongroom_core.base import Scope
from strongroom_desktop.pages.search.date_range import ask_date_range, date_filters
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.file_types import FILE_KINDS
from strongroom_desktop.widgets.layout import STRETCH, restyle, row

if TYPE_CHECKING:
    from strongroom_core.search import Folder

TYPES = {kind.name: f"type:{','.join(kind.types)} " for kind in FILE_KINDS}
PERIODS = {"Past week": 7, "Past month": 31, "Past year": 365, "Older than a year": -365}
ROOM_FOR_PHRASES = 400


class FilterChip(Button):
    """A drop-down button for one filter.

    `value` is what it shows. `filters` is the query text for a value that is not among its options.
    """

    chosen = Signal()

    def __init__(
        self, name: str, default_text: str, options: Iterable[str] = (), *more: Choice
    ) -> None:
        super().__init__(default_text, kind="chip", menu=lambda: self._choices())
        self._name, self._default_text = name, default_text
        self._options = list(options)
        self._more = more
        self.value, self.filters, self._is_brief = "", "", False
        self.setAccessibleName(name)

    def offer(self, options: list[str]) -> None:
        self._options = options
        self.setVisible(bool(options))
        if self.value not in ("", *options):
            self.choose("")

    def set_default_text(self, default_text: str) -> None:
        """Renames the choice that narrows nothing."""
        self._default_text = default_text
        self.choose(self.value, self.filters)

    def choose(self, value: str, filters: str = "") -> None:
        self.value, self.filters = value, filters
        self.set_brief(self._is_brief)
        self.setAccessibleDescription(value or self._default_text)
        restyle(self, "active", bool(value))
        self.chosen.emit()

    def set_brief(self, is_brief: bool) -> None:
        """Shows one word and no arrow. Elided, "Any type" and "Any tag" would look the same."""
        self._is_brief = is_brief
        restyle(self, "drops", not is_brief)
        self.set_text(self.value or (self._name if is_brief else self._default_text))
        self.setAccessibleName(self._name)

    def _choices(self) -> list[Choice | None]:
        first, *others = (
            Choice(value or self._default_text, partial(self.choose, value), value == self.value)
            for value in ("", *self._options)
        )
        return [first, None, *others, *self._more]


class FilterBar(LiveWidget):
    topics = ("library", "tags")
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._source = FilterChip("Source", "All sources")
        self._type = FilterChip("Type", "Any type", TYPES)
        self._date = FilterChip(
            "Date", "Any date", PERIODS, Choice("Date range…", lambda: shell.run(self._ask_dates()))
        )
        self._folder = FilterChip("Folder", "Any folder")
        self._folder.chosen.connect(lambda: self._folder.setVisible(bool(self._folder.value)))
        self._tag = FilterChip("Tag", "Any tag")
        self.published: list[str] = []
        self._chips = (self._source, self._type, self._date, self._folder, self._tag)
        for chip in self._chips:
            chip.chosen.connect(self.changed)
        self.setLayout(row(*self._chips, STRETCH, gap=6))
        self._tag.hide()
        self._folder.hide()
        shell.case_changed.connect(self._follow_case)
        self._follow_case()

    def _follow_case(self) -> None:
        self._source.set_default_text(
            "The case's sources" if self.shell.case_sources else "All sources"
        )

    async def load(self) -> None:
        sources = await self.shell.call(lambda: self.runtime.library.sources())
        self._source.offer(list(dict.fromkeys(source.name for source in sources)))
        self.published = [source.name for source in sources if source.kind == "published"]
        self._tag.offer(list(await self.shell.call(lambda: self.runtime.workspace.tags.all())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        for chip in self._chips:
            chip.set_brief(self.width() < ROOM_FOR_PHRASES)

    @property
    def active(self) -> bool:
        return any(chip.value for chip in self._chips)

    @property
    def scope(self) -> Scope:
        source, tag = self._source.value, self._tag.value
        return Scope(
            sources=(source,) if source else self.shell.case_sources, tags=(tag,) if tag else ()
        )

    @property
    def admits_notes(self) -> bool:
        """Whether to search notes and highlights, which a chosen source or tag leaves out."""
        return not (self._source.value or self._tag.value)

    @property
    def prefix(self) -> str:
        """The type, date and folder as query text."""
        prefix = TYPES.get(self._type.value, "") if not self._type.filters else ""
        if days := PERIODS.get(self._date.value):
            prefix += f"{'after' if days > 0 else 'before'}:{date.today() - timedelta(abs(days))} "
        return prefix + "".join(chip.filters for chip in self._chips)

    def narrow_to_source(self, name: str) -> None:
        self._source.choose(name)

    def narrow_to_type(self, name: str) -> None:
        self._type.choose(name.upper(), f"type:{name} ")

    def narrow_to_year(self, year: int) -> None:
        self._date.choose(str(year), date_filters(f"{year:04}", f"{year:04}"))

    def narrow_to_folder(self, folder: "Folder") -> None:
        self._folder.choose(folder.name, f"{folder.filter} ")

    async def _ask_dates(self) -> None:
        if chosen := await ask_date_range(self):
            self._date.choose(*chosen)

    def reset(self) -> None:
        for chip in self._chips:
            chip.choose("")
