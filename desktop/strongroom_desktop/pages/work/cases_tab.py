"""Cases: what each has gathered, and its export for a reviewer."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QListView, QWidget

from strongroom_core.base import NotFoundError, RefusedError, counted
from strongroom_core.runtime import Runtime
from strongroom_core.work import Case, CaseItem, ItemKind
from strongroom_desktop.pages.work.tab_frame import TabFrame, TabRow
from strongroom_desktop.reader.original import show_in_folder
from strongroom_desktop.shared.highlighting import highlight_item
from strongroom_desktop.shared.navigation import AskTarget, WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button, Choice, Choices, IconButton
from strongroom_desktop.widgets.fields import LineField, labelled
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import Item
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.words import when

JOINING = "While you work in a case, new notes, tables, conversations and highlights join it."


class _Listed(NamedTuple):
    item: CaseItem
    entry: ListItem


def _all_work(runtime: Runtime) -> list[_Listed]:
    """All that a case can hold, the latest first in each kind."""
    workspace = runtime.workspace
    named: dict[ItemKind, list[str]] = {
        "note": [each.name for each in workspace.notes.list()],
        "table": [each.name for each in workspace.tables.list()],
    }
    found = [
        _Listed(CaseItem(kind, name), ListItem(name, kind.title(), icon=kind))
        for kind, names in named.items()
        for name in names
    ]
    for highlight in workspace.highlights.all():
        entry = highlight_item(highlight, names_document=True)._replace(icon="highlight")
        found.append(_Listed(CaseItem("highlight", str(highlight.id)), entry))
    for session in runtime.sessions.list():
        entry = ListItem(session.title, f"Conversation · {when(session.updated)}", icon="ask")
        found.append(_Listed(CaseItem("conversation", session.id), entry))
    return found


class _CaseDialog(dialogs.Dialog):
    """Asks for a name and sources. It stays open on an error, so no typing is lost."""

    def __init__(
        self, shell: Shell, parent: QWidget, case: Case | None, sources: list[str]
    ) -> None:
        name, notice = LineField("Name", text=case.name if case else ""), InlineNotice()
        boxes = {each: QCheckBox(each.replace("&", "&&")) for each in sources}
        for source, box in boxes.items():
            box.setChecked(case is not None and source in case.sources)
        hint = Label(
            "Search and Ask keep to the ticked sources, or use all with none.", "small", wrap=True
        )
        items: list[Item] = [
            labelled("Name", name),
            Label("Sources", "strong"),
            *boxes.values(),
            hint,
            notice,
        ]
        super().__init__(parent, "Change the case" if case else "New case", *items, accept="Save")
        self._shell, self._name, self._boxes, self._notice = shell, name, boxes, notice
        self.case = case

    def accept(self) -> None:
        self._shell.run(self._save(), owner=self, key="save", on_error=self._notice.fail)

    async def _save(self) -> None:
        cases, name = self._shell.runtime.workspace.cases, self._name.text()
        sources = [source for source, box in self._boxes.items() if box.isChecked()]
        if self.case:
            await self._shell.call(cases.update, self.case, name, sources)
            self.case = await self._shell.call(cases.get, name)
        else:
            self.case = await self._shell.call(cases.create, name, sources)
        self.done(self.DialogCode.Accepted)


async def edit_case(shell: Shell, parent: QWidget, case: Case | None = None) -> None:
    """Changes a case, or makes one and begins to work in it."""
    known = await shell.call(lambda: [source.name for source in shell.runtime.library.sources()])
    dialog = _CaseDialog(
        shell, parent, case, list(dict.fromkeys([*known, *(case.sources if case else ())]))
    )
    if await dialogs.show(dialog) and (saved := dialog.case):
        if case is None:
            shell.work_in(saved)
        shell.go(WorkTarget("case", saved.name))


class CasesTab(TabFrame):
    topics = ("cases", "notes", "tables", "sessions", "highlights")

    def __init__(self, shell: Shell) -> None:
        empty = EmptyState(
            "case",
            "No cases yet",
            f"A case gathers one piece of work, and exports as a folder for a reviewer. {JOINING}",
            Button("New case", lambda: shell.run(edit_case(shell, self)), "primary"),
        )
        super().__init__(shell, "Cases", empty)
        self._case = Case(0, "", (), 0)
        self._about = Label(look="muted", wrap=True)
        self._items = ListView[_Listed](
            "In the case", lambda each: each.entry, lambda each: each.item, self._item_choices
        )
        self._items.opened.connect(self._open)
        self._toggle_button = Button("Work in this case", self._toggle)
        tools: list[QWidget] = [
            self._toggle_button,
            IconButton("plus", "Add to the case…", lambda: self.run(self._add())),
            Button("Export", lambda: self.run(self._export()), icon="export"),
            IconButton("more", "Case actions", menu=self._choices),
        ]
        self.set_detail(tools, self._about, (self._items, 1))
        shell.case_changed.connect(lambda: self.reload())

    def listing(self) -> list[TabRow]:
        cases = self.runtime.workspace.cases.list()
        return [TabRow(case.name, ListItem(case.name, when(case.updated))) for case in cases]

    async def present(self, name: str) -> None:
        self._case, items = await self.shell.call(self._fetch, name)
        self.heading.setText(self._case.name)
        self._toggle_button.set_text("Leave this case" if self._is_active else "Work in this case")
        sources = ", ".join(self._case.sources) or "the whole library"
        self._about.setText(
            f"Sources: {sources}. {counted(len(items), 'item')}. {'' if items else JOINING}"
        )
        self._items.set_rows(items)

    def _fetch(self, name: str) -> tuple[Case, list[_Listed]]:
        case = self.runtime.workspace.cases.get(name)
        own = set(self.runtime.workspace.cases.items(case))
        return case, [each for each in _all_work(self.runtime) if each.item in own]

    @property
    def _is_active(self) -> bool:
        return self.shell.case is not None and self.shell.case.id == self._case.id

    def _toggle(self) -> None:
        self.shell.work_in(None if self._is_active else self._case)

    def _open(self, listed: _Listed) -> None:
        kind, name = listed.item
        if kind == "conversation":
            self.shell.go(AskTarget(session=name))
        elif kind == "highlight":
            self.run(self._open_highlight(int(name)))
        else:
            self.shell.go(WorkTarget(kind, name))

    async def _open_highlight(self, number: int) -> None:
        highlights = self.runtime.workspace.highlights
        [placed] = await self.shell.call(lambda: highlights.placed([highlights.get(number)]))
        self.shell.open_highlight(placed)

    def _item_choices(self, listed: _Listed) -> Choices:
        remove = partial(self.runtime.workspace.cases.remove, self._case, listed.item)
        return [
            Choice("Open", partial(self._open, listed)),
            Choice("Take out of the case", partial(self.change, remove)),
        ]

    def _choices(self) -> Choices:
        shell, listed = self.shell, self._items.current()
        return [
            *([*self._item_choices(listed), None] if listed else []),
            Choice(
                "Change its name or sources…", lambda: shell.run(edit_case(shell, self, self._case))
            ),
            Choice("New case…", lambda: shell.run(edit_case(shell, self))),
            None,
            Choice("Delete case…", lambda: self.run(self._delete(self._case))),
        ]

    async def _add(self) -> None:
        case, own = self._case, {each.item for each in self._items.rows}
        others = [
            each for each in await self.shell.call(_all_work, self.runtime) if each.item not in own
        ]
        if not others:
            raise RefusedError("All your notes, tables, conversations and highlights are in it.")
        chooser = ListView[_Listed]("Your work", lambda each: each.entry)
        chooser.setSelectionMode(QListView.SelectionMode.MultiSelection)
        chooser.setMinimumHeight(320)
        chooser.set_rows(others)
        if await dialogs.show(
            dialogs.Dialog(self, f"Add to {case.name}", (chooser, 1), accept="Add", width=560)
        ):
            chosen = [each.item for each in chooser.selected()]
            await self.shell.call(self.runtime.workspace.cases.add, case, chosen)

    async def _export(self) -> None:
        shell, case = self.shell, self._case
        if parent := await dialogs.choose_folder(self, "Where to put the case's folder"):
            shell.toast("Exporting…")
            folder = await shell.call(dialogs.free_path, parent, case.name)
            await shell.call(self.runtime.export_case, case, folder)
            show = "Show in folder", lambda: shell.run(show_in_folder(shell, str(folder)))
            shell.toast(f"Exported to {folder.name}. A reviewer opens its index.html.", show)

    async def _delete(self, case: Case) -> None:
        text = "Its notes, tables, conversations and highlights are kept."
        if await dialogs.confirm(
            self, f"Delete the case “{case.name}”?", text, "Delete", danger=True
        ):
            with suppress(NotFoundError):
                await self.shell.call(self.runtime.workspace.cases.delete, case)
