"""Makes a table without the agent: an empty one, or a proposal to fill one from documents."""

from PySide6.QtWidgets import QCheckBox, QWidget

from strongroom_core.base import Scope
from strongroom_core.runtime import Runtime
from strongroom_core.work import Table
from strongroom_desktop.shared.navigation import Destination, WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.dialogs import Dialog, show
from strongroom_desktop.widgets.fields import LineField, TextField, labelled
from strongroom_desktop.widgets.panels import InlineNotice

COLUMNS_EXAMPLE = "party: the supplier\nend date (date)\nnotice period"
COLUMNS_HINT = (
    "One a line. Add (date), (number), (yes/no) or (summary), and “: what it means”. "
    "Give a number its unit, as in revenue (number): in USD millions."
)
ROW_FOR_HINT = "Name what a document has many of, such as event, requirement or line item."


async def new_table(shell: Shell, parent: QWidget, existing: Table | None = None) -> None:
    dialog = _TableDialog(shell, parent, existing)
    if await show(dialog):
        if isinstance(made := dialog.made, WorkTarget) and made.kind == "table":
            shell.add_to_case("table", made.name)
        shell.go(made)


class _TableDialog(Dialog):
    """Asks for a table's name and columns. It stays open on an error, so no typing is lost."""

    def __init__(self, shell: Shell, parent: QWidget, existing: Table | None) -> None:
        name = LineField("Name", text=existing.name if existing else "")
        lines = "\n".join(map(str, existing.columns)) if existing else ""
        columns = TextField("Columns", COLUMNS_EXAMPLE, lines, lines=5)
        row_for = LineField("A row for each", "Document", existing.row_for if existing else "")
        fill = QCheckBox("Have the model fill it from documents")
        query = LineField("Documents", "All documents")
        notice = InlineNotice()
        super().__init__(
            parent,
            "Fill from documents" if existing else "New table",
            labelled("Name", name),
            labelled("Columns", columns, COLUMNS_HINT),
            labelled("A row for each", row_for, ROW_FOR_HINT),
            fill,
            labelled(
                "Documents",
                query,
                "A search, such as in:contracts type:pdf. You see the count and the cost first.",
            ),
            notice,
            accept="Continue",
            width=520,
        )
        fill.setChecked(True)
        fill.setEnabled(existing is None)
        fill.toggled.connect(query.setEnabled)
        self.made: Destination = "work"
        self._shell, self._notice = shell, notice
        self._name, self._columns, self._row_for, self._query = name, columns, row_for, query

    def accept(self) -> None:
        self._shell.run(self._make(), owner=self, key="make", on_error=self._notice.fail)

    async def _make(self) -> None:
        query = self._query.text() if self._query.isEnabled() else None
        answers = self._name.text(), self._columns.toPlainText(), self._row_for.text(), query
        self.made = await self._shell.call(_make, self._shell.runtime, *answers)
        self.done(Dialog.DialogCode.Accepted)


def _make(runtime: Runtime, name: str, columns: str, row_for: str, query: str | None) -> WorkTarget:
    """Makes the table, or a proposal to fill it, and returns where that is shown."""
    from strongroom_core.models import NoModelError
    from strongroom_core.work import ExtractTable, field_from_text, row_subject

    fields = [field_from_text(line) for line in columns.splitlines() if line.strip()]
    if query is None:
        runtime.workspace.tables.create(
            name, [field.column for field in fields], row_subject(row_for)
        )
        return WorkTarget("table", name)
    if reason := runtime.model.unavailable():
        raise NoModelError(reason)
    runtime.permissions.require(ExtractTable.tool, "window")
    most = runtime.config.current.work.max_documents
    action = ExtractTable.of_matches(
        runtime.search, most, name, fields, query, Scope(), "window", row_for
    )
    return WorkTarget("proposal", runtime.proposals.propose(action, "", "window").id)
