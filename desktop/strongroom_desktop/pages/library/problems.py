"""Every file that was not read, with the reason and what to do about it."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from strongroom_core.library import file_name
from strongroom_desktop.reader.original import show_in_folder
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.fields import LineField, SearchField
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row
from strongroom_desktop.widgets.panels import Card, EmptyState
from strongroom_desktop.widgets.tables import TableColumn, TableView
from strongroom_desktop.widgets.theme import WIDE

if TYPE_CHECKING:
    from strongroom_core.library import ListedProblem

REASONS = {
    "needs-password": "Needs a password",
    "needs-ocr": "Waiting for OCR",
    "damaged": "Damaged",
    "too-large": "Too large",
    "timed-out": "Took too long",
    "crashed": "Reader crashed",
    "unreadable": "Cannot be opened",
    "unsupported": "Unknown format",
}
PASSWORD_NOTE = (
    "The password is kept in your keyring. The file's text is then stored like any other's, with "
    "no password: it can be searched, shown to the model and put into a pack."
)
COLUMNS: list[TableColumn["ListedProblem"]] = [
    TableColumn("File", lambda each: file_name(each.path), 260, tooltip=lambda each: each.path),
    TableColumn(
        "Reason",
        lambda each: REASONS[each.reason],
        160,
        colour=lambda each: "muted" if each.reason == "needs-ocr" else "warning",
    ),
    TableColumn("What to do", lambda each: each.advice, colour=lambda _: "muted"),
    TableColumn("Source", lambda each: each.source, 130, colour=lambda _: "muted", optional=True),
]


class ProblemList(QStackedWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._all: list[ListedProblem] = []
        self._filter = SearchField("Filter by name or reason")
        self._filter.setMaximumWidth(320)
        self._filter.textChanged.connect(self._apply_filter)
        self._table = TableView("Files not read", COLUMNS)
        self._table.chosen.connect(self._explain)
        self._path = ElidedLabel(look="strong", middle=True)
        self._why = Label(look="muted", wrap=True, selectable=True)
        self._unlock = Button("Enter password…", lambda: shell.run(self._ask_password()), "primary")
        self._detail = Card(
            row(
                (column(self._path, self._why, gap=2), 1),
                self._unlock,
                Button("Show in folder", self._show),
                Button("Try again", self._retry, icon="refresh"),
            )
        )
        everything = Button(
            "Try all again", lambda: self._retry_path(None), "quiet", icon="refresh"
        )
        tools = row((self._filter, 1), STRETCH, everything)
        self.addWidget(
            EmptyState("success", "Every file was read", "One that cannot be read is listed here.")
        )
        self.addWidget(panel(column(tools, (self._table, 1), self._detail, margin=(0, WIDE, 0, 0))))

    def show_problems(self, problems: list["ListedProblem"]) -> None:
        self.setCurrentIndex(int(bool(problems)))
        if problems != self._all:
            self._all = problems
            self._apply_filter()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Hides the details on a small screen, where the list needs the room."""
        self._detail.setVisible(bool(self._table.rows) and self.height() > 280)

    def _apply_filter(self) -> None:
        wanted, rows = self._filter.text().casefold().strip(), self._all
        if wanted:
            rows = [p for p in rows if wanted in f"{p.path} {REASONS[p.reason]}".casefold()]
        self._table.set_rows(rows)
        self._fit()
        if rows and self._table.current() is None:
            self._table.selectRow(0)

    def _explain(self, problem: "ListedProblem") -> None:
        self._path.setText(problem.path)
        self._why.setText(f"{problem.detail} {problem.advice}")
        self._unlock.setVisible(problem.reason == "needs-password")

    async def _ask_password(self) -> None:
        if not (problem := self._table.current()):
            return
        field, shell = LineField("Password", "Password"), self._shell
        field.setEchoMode(LineField.EchoMode.Password)
        title = f"Password for {file_name(problem.path)}"
        note = Label(PASSWORD_NOTE, "small", wrap=True)
        if await dialogs.show(dialogs.Dialog(self, title, field, note, accept="Read it")):
            await shell.call(shell.runtime.library.unlock, problem.path, field.text())
            shell.toast("The password fits. The file is being read.")

    def _show(self) -> None:
        if problem := self._table.current():
            self._shell.run(self._show_in_folder(problem))

    async def _show_in_folder(self, problem: "ListedProblem") -> None:
        shell = self._shell
        sources = await shell.call(shell.runtime.library.own_sources)
        # A path in a pack is only a name, so it is the pack's own file that is shown.
        packs = {source.name: source.path for source in sources if source.kind == "pack"}
        await show_in_folder(shell, packs.get(problem.source, problem.path))

    def _retry(self) -> None:
        if problem := self._table.current():
            self._retry_path(problem.path)

    def _retry_path(self, path: str | None) -> None:
        self._shell.run(self._shell.call(self._shell.runtime.library.retry, path))
        self._shell.toast("Trying again. What can be read now leaves this list.")
