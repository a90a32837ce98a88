"""Saved tables: check each cell against its evidence, correct it, export it."""

from PySide6.QtWidgets import QCheckBox, QWidget

from strongroom_core.base import counted
from strongroom_core.work import Cell, Column, Row, Table, flow_for, review_tally, tally_of
from strongroom_desktop.pages.work.grid import TableEditor
from strongroom_desktop.pages.work.new_table import new_table
from strongroom_desktop.pages.work.tab_frame import TabFrame, TabRow
from strongroom_desktop.shared.export import TABLE_FORMATS, export_table, print_table
from strongroom_desktop.shared.navigation import FlowTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice, Choices, ClickHandler, IconButton
from strongroom_desktop.widgets.dialogs import ask_text, choose_save, confirm
from strongroom_desktop.widgets.fields import TextField
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label
from strongroom_desktop.widgets.layout import STRETCH, column, row
from strongroom_desktop.widgets.lists import ListItem
from strongroom_desktop.widgets.marks import VERDICT_TONES
from strongroom_desktop.widgets.panels import EmptyState
from strongroom_desktop.widgets.words import when

HINT = (
    "Choose a cell to see its quotation. Enter opens it in the document, F2 edits the value, "
    "Space ticks it as reviewed, and F8 goes to the next that needs a look."
)
LONG_VALUE_CHARS = 40


class EvidenceView(QWidget):
    """Shows the current cell's verdict and quotation under the table."""

    def __init__(self, shell: Shell, edit: ClickHandler, tick: ClickHandler) -> None:
        super().__init__()
        self._shell = shell
        self._edit_cell = edit
        self._row: Row | None = None
        self._cell = Cell()
        self._location = ElidedLabel(look="strong", middle=True)
        self._verdict, self._caveat = Badge(), Badge()
        self._words = TextField("Evidence", HINT, lines=4)
        self._words.setReadOnly(True)
        self._words.setProperty("look", "quiet")
        self._edit = Button("Edit value", edit, "quiet", icon="edit")
        self._open = Button("Open evidence", self.open, "quiet", icon="open")
        self._reviewed = QCheckBox("Reviewed")
        self._reviewed.clicked.connect(lambda: tick())
        actions = self._reviewed, self._edit, self._open
        top = row(self._verdict, (self._location, 1), self._caveat, *actions)
        self.setLayout(column(top, self._words, gap=4))
        self.show_cell(None)

    def show_cell(self, chosen: tuple[Row, Column | None] | None) -> None:
        self._row, heading = chosen or (None, None)
        cell = self._cell = self._row.cell(heading) if self._row and heading else Cell()
        path = self._row.path if self._row else ""
        self._location.setText(cell.evidence.label if cell.evidence else path or "Evidence")
        self._words.setPlainText(_explained(cell))
        self._open.set_text("Open evidence" if cell.evidence or not path else "Open document")
        self._open.setEnabled(bool(path))
        self._edit.setEnabled(heading is not None)
        cells = self._row.cells if self._row else {}
        meant = [each for name, each in cells.items() if not heading or name == heading.name]
        self._reviewed.setEnabled(bool(meant))
        self._reviewed.setChecked(bool(meant) and all(each.reviewed for each in meant))
        self._verdict.set(
            cell.verdict_words.capitalize(), VERDICT_TONES[cell.verdict or "unchecked"]
        )
        self._caveat.set(self._row.caveat if self._row and not heading else cell.caveat, "warning")

    def open(self) -> None:
        # A summary opens at what its first doubted sentence rests on, or else its first.
        if claims := sorted(self._cell.claims, key=lambda claim: not claim.is_doubted):
            [evidence, *_] = claims[0].evidence
            self._shell.open_passage(
                self._cell.sources[evidence.number - 1].narrowed(evidence.quote)
            )
        elif self._cell.evidence:
            self._shell.open_passage(self._cell.evidence, self._cell.quote)
        elif self._row and self._row.path:
            self._shell.open_document(self._row.path)
        else:
            self._edit_cell()


def _explained(cell: Cell) -> str:
    if cell.claims:
        return f"{cell.marked}\n{cell.grounds}"
    value = cell.value if len(cell.value) > LONG_VALUE_CHARS and cell.value != cell.quote else ""
    silent = "The model found no value." if cell.state == "not-found" else ""
    note = "Edited by hand." if cell.state == "edited" else cell.note or silent
    return "\n".join(filter(None, [cell.reason, value, cell.quote and f"“{cell.quote}”", note]))


class TablesTab(TabFrame):
    topics = ("tables", "library")

    def __init__(self, shell: Shell) -> None:
        empty = EmptyState(
            "table",
            "No tables yet",
            "Take the same fields from many documents, such as the party and end date of every "
            "contract. Each value comes with its quotation.",
            Button("Make a table", lambda: shell.run(new_table(shell, self)), "primary"),
        )
        super().__init__(shell, "Tables", empty)
        self._table = Table(0, "", (), (), 0)
        self._tally = Label(look="muted", wrap=True)
        self._grid = TableEditor()
        self._evidence = EvidenceView(shell, self._edit_cell, self._tick)
        self._only_to_review = QCheckBox("Only rows that need a look")
        self._only_to_review.toggled.connect(self._filter)
        self._grid.ticked.connect(self._tick)
        self._grid.moved.connect(self._follow_cursor)
        self._grid.opened.connect(self._evidence.open)
        self._grid.edited.connect(self._store)
        export = Button("Export", self._export, icon="export")
        more = IconButton("more", "Change the table", menu=self._choices)
        self._review_tally = Label(look="muted")
        counts = column(self._tally, row(self._only_to_review, self._review_tally, STRETCH), gap=4)
        self.set_detail([export, more], counts, (self._grid, 1), self._evidence)

    def listing(self) -> list[TabRow]:
        return [
            TabRow(
                each.name,
                ListItem(each.name, f"{counted(each.rows, 'row')} · {when(each.updated)}"),
            )
            for each in self.runtime.workspace.tables.list()
        ]

    async def present(self, name: str) -> None:
        table = await self.shell.call(self.runtime.workspace.checked_table, name)
        is_other, self._table = table.id != self._table.id, table
        if is_other:
            self._only_to_review.setChecked(False)
        states = table.count_states()
        gaps = {"not found": states["not-found"], "unreadable": states["unreadable"]}
        tally = [counted(len(table.rows), "row"), tally_of(table.rows)]
        tally += (f"{count:,} {gap}" for gap, count in gaps.items() if count)
        self.heading.setText(table.name)
        self._tally.setText(" · ".join(filter(None, tally)))
        self._review_tally.setText(review_tally(table))
        self._show_rows()

    def _show_rows(self) -> None:
        is_filtered = self._only_to_review.isChecked()
        self._grid.set_table(self._table.only_to_review() if is_filtered else self._table)
        self._follow_cursor()

    def _filter(self, is_on: bool) -> None:
        self._show_rows()
        if is_on:
            self._grid.go_to_next_to_review()

    def _tick(self) -> None:
        if cells := self._grid.selected_cells():
            name, tick = self._grid.table_name, not all(r.cell(c).reviewed for r, c in cells)
            self.change(lambda: self.runtime.workspace.review_cells(name, cells, tick))

    def _follow_cursor(self) -> None:
        self._evidence.show_cell(self._grid.current())

    def _edit_cell(self) -> None:
        if self._grid.state() != TableEditor.State.EditingState:
            self._grid.edit_current()

    def _store(self, row_id: int, column: str, value: str) -> None:
        name, tables = self._grid.table_name, self.runtime.workspace.tables
        self.change(lambda: tables.edit_cell(name, row_id, column, value))

    def _export(self) -> None:
        self.run(export_table(self.shell, self, self.name))

    def print(self) -> bool:
        if self.name:
            self.run(print_table(self.shell, self, self.name))
        return bool(self.name)

    async def _export_to_review(self, name: str) -> None:
        if file := await choose_save(self, "Export", f"{name} to review", TABLE_FORMATS):
            export = self.runtime.workspace.export_table
            await self.shell.call(lambda: export(name, file, force=True, to_review=True))
            self.shell.toast(f"Exported to {file.name}.")

    def _choices(self) -> Choices:
        run, tables, name = self.shell.run, self.runtime.workspace.tables, self._table.name
        rows = [row.id for row in self._grid.selected_rows()]
        column = (self._grid.current() or (None, None))[1]
        heading = column.name if column else ""
        return [
            Choice("Fill from documents…", lambda: run(new_table(self.shell, self, self._table))),
            Choice("Keep up to date…", lambda: self.run(self._make_flow())),
            Choice("Export the rows that need a look…", lambda: run(self._export_to_review(name))),
            Choice("Print…", self.print),
            Choice("Add a row", lambda: self.change(lambda: tables.add_row(name))),
            Choice("Add a column…", lambda: run(self._add_column(name))),
            Choice("Rename…", lambda: run(self._rename(name))),
            None,
            Choice("Delete rows…", lambda: run(self._delete_rows(name, rows)), enabled=bool(rows)),
            Choice(
                "Delete column…",
                lambda: run(self._delete_column(name, heading)),
                enabled=bool(heading),
            ),
            Choice("Delete table…", lambda: run(self._delete(name))),
        ]

    async def _make_flow(self) -> None:
        table = self._table
        flow = await self.shell.call(lambda: flow_for(table, self.runtime.search))
        self.shell.go(FlowTarget(flow))

    async def _add_column(self, name: str) -> None:
        if heading := await ask_text(self, "Add a column", "Name of the column", accept="Add"):
            self.change(lambda: self.runtime.workspace.tables.add_column(name, Column(heading)))

    async def _rename(self, name: str) -> None:
        if new := await ask_text(self, "Rename the table", "Name", name):
            self.change(lambda: self.runtime.workspace.tables.rename(name, new), then_show=new)

    async def _delete_rows(self, name: str, rows: list[int]) -> None:
        if await self._confirm_delete(counted(len(rows), "row")):
            self.change(lambda: self.runtime.workspace.tables.delete_rows(name, rows))

    async def _delete_column(self, name: str, heading: str) -> None:
        if await self._confirm_delete(f"the column “{heading}”"):
            self.change(lambda: self.runtime.workspace.tables.delete_column(name, heading))

    async def _delete(self, name: str) -> None:
        if await self._confirm_delete(f"the table “{name}”"):
            self.change(lambda: self.runtime.workspace.tables.delete(name))

    async def _confirm_delete(self, what: str) -> bool:
        text = "This cannot be undone. Your documents are not touched."
        return await confirm(self, f"Delete {what}?", text, "Delete", danger=True)
