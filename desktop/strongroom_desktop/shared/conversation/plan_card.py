"""A research plan as a card: its parts to edit, its budget, and the button that starts it."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from strongroom_core.agent import MAX_PARTS, Part, Plan, document_names
from strongroom_core.base import NotFoundError, RefusedError, StrongroomError, counted
from strongroom_core.records import Question
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.fields import LineField
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label, tip
from strongroom_desktop.widgets.layout import STRETCH, column, discard, panel, row
from strongroom_desktop.widgets.panels import Card, Fold, InlineNotice

_BADGES = {"planned": "Not started", "started": "Unfinished", "done": "Done"}
NO_DOCUMENT = "No document fits. Reword it, or add one."


class _PartRow(QWidget):
    """One part. Its documents follow its wording, unless the user has picked among them."""

    changed = Signal()
    removed = Signal()

    def __init__(self, shell: Shell, others: Callable[[], list[str]]) -> None:
        super().__init__()
        self._shell, self._others = shell, others
        self._part = Part("")
        self._is_picked = False
        # Those that were taken out stay in the menu, so that they can be put back.
        self._offered: list[str] = []
        self.field = LineField("Part", "A question to put to each document")
        self.field.editingFinished.connect(self._on_edited)
        self._documents = Button("", kind="status", menu=self._choices)
        self._names = ElidedLabel(look="small")
        self.remove_button = IconButton("close", "Remove this part", self.removed.emit)
        words = column(self.field, row(self._documents, (self._names, 1), gap=2), gap=2)
        self.setLayout(row((words, 1), column(2, self.remove_button, STRETCH, gap=0), gap=4))
        self.show_part(self._part)

    @property
    def part(self) -> Part:
        """The part as it now stands, with what has been typed."""
        typed = " ".join(self.field.text().split())
        if typed == self._part.question:
            return self._part
        return Part(typed, paths=self._part.paths if self._is_picked else ())

    def show_part(self, part: Part) -> None:
        self._part = part
        self._offered = list(dict.fromkeys([*self._offered, *part.paths]))
        if self.field.text() != part.question:
            self.field.setText(part.question)
            self.field.setCursorPosition(0)
        self.field.setToolTip(tip(part.question))
        self._documents.set_text(counted(len(part.paths), "document"))
        self._documents.setAccessibleName("Documents of this part")
        self._documents.setEnabled(bool(part.question))
        names = ", ".join(document_names(part.paths).values())
        self._names.setText(names or (NO_DOCUMENT if part.question else ""))
        self._documents.setAccessibleDescription(self._names.text())

    def _on_edited(self) -> None:
        if self.part != self._part:
            self.changed.emit()

    def _choices(self) -> list[Choice | None]:
        own = self._part.paths
        documents = [
            Choice(name, partial(self._toggle, path), path in own, own != (path,))
            for path, name in document_names([*self._offered, *self._others()]).items()
        ]
        return [
            Choice("Add a document…", lambda: self._shell.run(self._add(), owner=self)),
            Choice("Choose them by search", partial(self._pick, ())),
            None,
            *documents,
        ]

    def _toggle(self, path: str) -> None:
        own = self._part.paths
        self._pick(tuple(each for each in own if each != path) if path in own else (*own, path))

    async def _add(self) -> None:
        if name := await dialogs.ask_text(self, "Add a document", "File name, or a part of it"):
            self._pick((*self._part.paths, name))

    def _pick(self, paths: tuple[str, ...]) -> None:
        self._is_picked = bool(paths)
        self._part = replace(self.part, paths=paths)
        self.changed.emit()


class PlanCard(LiveWidget):
    """Edits a plan, and stores each edit. `started` gives the question that carries it out."""

    topics = ("sessions",)
    started = Signal(object)

    def __init__(self, shell: Shell, plan_id: str) -> None:
        super().__init__(shell)
        self._id = plan_id
        self._plan: Plan | None = None
        self._rows: list[_PartRow] = []
        # Loading and saving take turns, so that an old plan is never shown over a new one.
        self._storing = asyncio.Lock()
        self._list = column()
        self._add_button = Button("Add a part", self._add_blank, "link", icon="plus")
        self._fold = Fold("Parts", panel(column(self._list, row(self._add_button, STRETCH), gap=4)))
        self._badge, self._notice = Badge(), InlineNotice()
        self._budget = Label(look="muted", wrap=True)
        self._start_button = Button(
            "Start", lambda: shell.run(self._start(), owner=self), "primary", icon="play"
        )
        self._card = Card(
            row((Label("Research plan", "strong"), 1), self._badge),
            self._fold,
            self._notice,
            row((self._budget, 1), self._start_button),
        )
        self.setLayout(column(self._card))
        self._card.hide()

    async def load(self) -> None:
        async with self._storing:
            try:
                plan, budget = await self.shell.call(self._fetch)
            except (NotFoundError, RefusedError):
                self._card.hide()
                return
            if self._plan is None or plan.parts != self._plan.parts:
                self._show_parts(plan.parts)
            self._show(plan, budget)

    def _fetch(self, parts: list[Part] | None = None) -> tuple[Plan, str]:
        journal = self.runtime.research
        plan = journal.get(self._id) if parts is None else journal.revise(self._id, parts)
        return plan, journal.budget(plan, "window")

    def _show(self, plan: Plan, budget: str) -> None:
        if self._plan is None or self._plan.state == "planned":
            self._fold.set_open(plan.state == "planned")
        self._plan = plan
        parts, documents = counted(len(plan.parts), "part"), counted(len(plan.paths), "document")
        self._fold.button.set_text(f"{parts}, {documents}")
        self._badge.set(_BADGES[plan.state], "success" if plan.state == "done" else "info")
        is_done = plan.state == "done"
        self._budget.setText("Change a part to take it further." if is_done else budget)
        self._start_button.set_text("Start" if plan.state == "planned" else "Resume")
        self._start_button.setVisible(not is_done)
        self._card.show()

    def _show_parts(self, parts: tuple[Part, ...]) -> None:
        for extra in self._rows[len(parts) :]:
            self._drop(extra)
        while len(self._rows) < len(parts):
            self._add_row()
        for shown, part in zip(self._rows, parts, strict=True):
            shown.show_part(part)

    def _add_row(self) -> _PartRow:
        added = _PartRow(self.shell, lambda: self._plan.paths if self._plan else [])
        added.changed.connect(self._save_soon)
        added.removed.connect(partial(self._remove, added))
        self._rows.append(added)
        self._list.addWidget(added)
        self._number_rows()
        return added

    def _add_blank(self) -> None:
        self._add_row().field.setFocus()

    def _remove(self, shown: _PartRow) -> None:
        self._add_button.setFocus()
        self._drop(shown)
        self._save_soon()

    def _drop(self, shown: _PartRow) -> None:
        self._rows.remove(shown)
        discard(shown)
        self._number_rows()

    def _number_rows(self) -> None:
        for number, shown in enumerate(self._rows, 1):
            shown.field.setAccessibleName(f"Part {number}")
            shown.remove_button.set("close", f"Remove part {number}")
            shown.remove_button.setEnabled(len(self._rows) > 1)
        self._add_button.setEnabled(len(self._rows) < MAX_PARTS)

    def _save_soon(self) -> None:
        self.shell.run(self._save(), owner=self)

    async def _save(self) -> bool:
        """Stores the parts as they stand, and shows the documents that each was given."""
        async with self._storing:
            sent = {shown: shown.part for shown in self._rows if shown.part.question}
            try:
                plan, budget = await self.shell.call(self._fetch, list(sent.values()))
            except StrongroomError as error:
                self._notice.fail(str(error))
                self._take_back_documents()
                return False
            self._notice.clear()
            if len(plan.parts) != len(sent):  # Two had the same words, and are now one.
                self._show_parts(plan.parts)
            else:
                for (shown, part), stored in zip(sent.items(), plan.parts, strict=True):
                    if shown in self._rows and shown.part == part:
                        shown.show_part(stored)
            self._show(plan, budget)
            return True

    def _take_back_documents(self) -> None:
        """Forgets a document that was refused, which would otherwise fail every later edit."""
        stored = {part.question: part for part in self._plan.parts} if self._plan else {}
        for shown in self._rows:
            if part := stored.get(shown.part.question):
                shown.show_part(part)

    async def _start(self) -> None:
        if await self._save() and (plan := self._plan):
            self.started.emit(Question(plan.question, job="research", is_chosen=True, plan=plan.id))
