"""The page on which two documents stand side by side. It needs no model."""

from asyncio import Task
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from strongroom_core.agent.comparison import (
    Comparison,
    Segment,
    Selection,
    Side,
    as_text,
    caveats,
    ignored_changes,
    passage_of,
    report,
    tally_of_changes,
)
from strongroom_core.base import CancelToken, StrongroomError
from strongroom_desktop.reader.comparison.load import DiffLine, LoadedPair, lines_of, load_pair
from strongroom_desktop.reader.comparison.rows import NEW, OLD, SideBySide
from strongroom_desktop.shared.export import export_report
from strongroom_desktop.shared.navigation import CompareTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.fields import Dropdown, LineField
from strongroom_desktop.widgets.labels import ElidedLabel, Label, tip
from strongroom_desktop.widgets.layout import column, panel, row, rule
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import GAP, TIGHT, WIDE

MOST_SECTIONS = 600


class _SideHeader(QWidget):
    """One document's name, and the choice of its part. `chosen` means that the user changed it."""

    chosen = Signal()

    def __init__(self, age: str, on_open: Callable[[], object]) -> None:
        super().__init__()
        self._name = ElidedLabel("", "strong", middle=True)
        self._section = Dropdown(f"Section of the {age} document")
        self._section.setSizeAdjustPolicy(
            Dropdown.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._section.activated.connect(self._choose_section)
        self._pages = LineField(f"Pages of the {age} document", "Pages")
        self._pages.setFixedWidth(self.fontMetrics().horizontalAdvance("000-000") + 2 * WIDE)
        self._pages.editingFinished.connect(self._choose_pages)
        self.selection = Selection()
        opener = IconButton("open", f"Open the {age} document here", on_open)
        self.setLayout(
            column(
                row(Label(age.capitalize(), "caption"), (self._name, 1), opener),
                row((self._section, 1), self._pages),
                gap=2,
                margin=(WIDE, 0, GAP, GAP),
            )
        )

    def show_side(self, side: Side) -> None:
        self.selection = side.selection
        self._name.setText(side.name)
        self._name.setToolTip(tip(side.document.path))
        self._section.clear()
        self._section.addItem("Whole document", "")
        for name, depth in side.outline.choices(MOST_SECTIONS):
            self._section.addItem(f"{'    ' * depth}{name}", name)
        if side.part and (side.selection.section or not side.selection.pages):
            # It was asked for in other words, or it follows the other side.
            self._section.insertItem(
                0, side.part[0].upper() + side.part[1:], side.selection.section
            )
        self._section.setCurrentIndex(0)
        self._pages.setText(side.selection.pages)
        self._pages.setVisible(bool(side.document.pages))

    def _choose_section(self) -> None:
        self.selection = Selection(section=self._section.currentData())
        self.chosen.emit()

    def _choose_pages(self) -> None:
        if (pages := self._pages.text().strip()) != self.selection.pages:
            self.selection = Selection(pages=pages)
            self.chosen.emit()


class ComparisonPage(Page):
    """Shows the differences between two documents. `left` means that the user is done."""

    left = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._target: CompareTarget | None = None
        self._pair: LoadedPair | None = None
        self._comparison: Comparison | None = None
        self._stop = CancelToken()
        self._working: Task[None] | None = None
        self.view = SideBySide()
        self.view.opened.connect(self._open)
        self.view.reached.connect(self._show_position)
        self._sides = [
            _SideHeader(age, partial(self.view.open_side, side))
            for side, age in ((OLD, "old"), (NEW, "new"))
        ]
        for side, header in enumerate(self._sides):
            header.chosen.connect(partial(self._choose, side))
        self._count, self._position = ElidedLabel("", "heading"), Label("", "small")
        self._ignored, self._notice = Label("", "small", wrap=True), InlineNotice()
        tools = row(
            IconButton("left", "Back", self.left.emit),
            (self._count, 1),
            self._position,
            IconButton("up", "Previous difference (Shift+F3)", partial(self.step_difference, -1)),
            IconButton("down", "Next difference (F3)", partial(self.step_difference, 1)),
            Button("Swap", self._swap, "quiet", icon="refresh"),
            IconButton("more", "Copy or export", menu=self._choices),
            gap=TIGHT,
        )
        self._content = panel(
            column(
                column(tools, self._notice, margin=(GAP, 12, GAP, GAP)),
                row(*((header, 1) for header in self._sides), gap=0, margin=(0, 0, 12, 0)),
                rule(),
                (self.view, 1),
                rule(),
                row(self._ignored, margin=(WIDE, 6)),
                gap=0,
            )
        )
        self._waiting = EmptyState("sidebar", "", "", Button("Back", self.left.emit))
        self._stack = QStackedWidget()
        self._stack.addWidget(self._waiting)
        self._stack.addWidget(self._content)
        self.setLayout(row(self._stack))
        shortcut = QShortcut(QKeySequence.StandardKey.Cancel, self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.activated.connect(self.left)

    def focus(self) -> None:
        (self.view if self._comparison else self).setFocus()

    def reveal(self, target: CompareTarget) -> None:
        self.forget()
        self._target, self._stop = target, CancelToken()
        self._waiting.set("Comparing…")
        failed = partial(self._waiting.set, "These cannot be compared")
        self._working = self.shell.run(
            self._load(target), owner=self, key="compare", on_error=failed
        )

    def forget(self) -> None:
        """Stops any work, and lets go of the documents."""
        if self._working:
            self._working.cancel()
        self._stop.cancel()
        self._target = self._pair = self._comparison = None
        self.view.show_lines([])
        self._stack.setCurrentWidget(self._waiting)

    def step_difference(self, direction: int) -> None:
        self.view.step(direction)

    async def _load(self, target: CompareTarget) -> None:
        pair = self._pair = await self.shell.call(load_pair, self.runtime, target, self._stop)
        try:
            await self._compare(pair, target.old.selection, target.new.selection)
        except StrongroomError as error:
            await self._compare(pair, Selection(), Selection())
            self._notice.say(f"{pair.warning} {error} This is all of both.".strip(), "warning")
        if self.isVisible():
            self.focus()

    async def _compare(self, pair: LoadedPair, old: Selection, new: Selection) -> None:
        def work() -> tuple[Comparison, list[DiffLine]]:
            comparison = pair.comparer.compare(old, new)
            return comparison, lines_of(comparison)

        comparison, lines = await self.shell.call(work)
        self._comparison = comparison
        self._count.setText(tally_of_changes(comparison))
        self._position.clear()
        self._ignored.setText(ignored_changes(comparison) or "Nothing was ignored.")
        is_doubtful = pair.warning or not comparison.are_versions or not comparison.is_complete
        notes = " ".join([pair.warning, *caveats(comparison)]).strip()
        self._notice.say(notes, "warning" if is_doubtful else "info")
        for header, side in zip(self._sides, (comparison.old, comparison.new), strict=True):
            header.show_side(side)
        self._stack.setCurrentWidget(self._content)
        self.view.show_lines(lines)
        self.view.step(1)

    def _choose(self, side: int) -> None:
        """Compares again with one side's new part. The other follows, unless it has its own."""
        if not (self._pair and self._comparison):
            return
        selections = [header.selection for header in self._sides]
        was_shared = self._comparison.old.selection == self._comparison.new.selection
        if was_shared or not selections[side]:
            selections[1 - side] = Selection()
        self._working = self.shell.run(
            self._compare(self._pair, *selections),
            owner=self,
            key="compare",
            on_error=self._notice.fail,
        )

    def _swap(self) -> None:
        if (target := self._target) and (shown := self._comparison):
            old = replace(target.new, selection=shown.new.selection)
            new = replace(target.old, selection=shown.old.selection)
            self.reveal(replace(target, old=old, new=new))

    def _show_position(self, number: int) -> None:
        if self._comparison:
            self._position.setText(f"{number:,} of {len(self._comparison.differences):,}")

    def _open(self, segment: Segment) -> None:
        self.shell.open_passage(passage_of(segment))

    def _choices(self) -> list[Choice | None]:
        return [
            Choice("Copy all differences", lambda: self.shell.run(self._copy(), owner=self)),
            Choice("Export…", lambda: self.shell.run(self._export(), owner=self)),
        ]

    async def _copy(self) -> None:
        if comparison := self._comparison:
            QGuiApplication.clipboard().setText(await self.shell.call(as_text, comparison))
            self.shell.toast("Copied the differences.")

    async def _export(self) -> None:
        if comparison := self._comparison:
            await export_report(self.shell, self, await self.shell.call(report, comparison))
