"""The audit log: the latest rows, one row in full, and the export of all."""

from datetime import date, datetime
from typing import Any

from strongroom_core.base import counted
from strongroom_core.records import AuditRow
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.dialogs import choose_save
from strongroom_desktop.widgets.fields import Dropdown, SearchField, TextField
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import column, row
from strongroom_desktop.widgets.panels import EmptyState
from strongroom_desktop.widgets.tables import TableColumn, TableView
from strongroom_desktop.widgets.theme import GAP, WIDE

SHOWN_ROWS = 1000
_KINDS = {"tool": "Tool call", "decision": "Decision", "setting": "Setting", "site": "Site library"}
_SURFACES = {"window": "Window", "cli": "Command", "flows": "Flow", "mcp": "External"}


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_words(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)


def _gist(audited: AuditRow) -> str:
    detail = audited.detail
    if "new" in detail:
        gist = " → ".join(_words(detail.get(side)) or "empty" for side in ("old", "new"))
    elif audited.kind == "tool":
        failed = "Failed. " if detail.get("outcome") == "failed" else ""
        gist = failed + _words(detail.get("arguments"))
    else:
        # A proposal's summary is erased with its conversation.
        gist = _words(detail.get("summary", detail))
    return gist[:300]


def _time(audited: AuditRow) -> str:
    moment = datetime.fromtimestamp(audited.time)
    return f"{moment.day} {moment:%b %Y, %H:%M:%S}"


_COLUMNS = [
    TableColumn[AuditRow]("Time", _time, 180, colour=lambda _: "muted"),
    TableColumn[AuditRow](
        "Kind", lambda each: _KINDS.get(each.kind, each.kind.capitalize()), 90, optional=True
    ),
    TableColumn[AuditRow]("What", lambda each: each.name, 200),
    TableColumn[AuditRow]("Detail", _gist),
    TableColumn[AuditRow](
        "From", lambda each: _SURFACES.get(each.surface, each.surface), 100, optional=True
    ),
]


class AuditView(LiveWidget):
    topics = ("activity",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._search = SearchField("Find in the log")
        self._search.textChanged.connect(lambda: self.reload())
        kinds = [("Everything", ""), *((f"{name}s", kind) for kind, name in _KINDS.items())]
        self._kind = Dropdown("Kind", kinds)
        self._kind.currentIndexChanged.connect(lambda: self.reload())
        export = Button("Export", lambda: shell.run(self._export(), owner=self), icon="export")
        self._table = TableView("Audit log", _COLUMNS)
        self._table.chosen.connect(self._show_in_full)
        self._full = TextField("The whole row", lines=8)
        self._full.setReadOnly(True)
        self._more = Label(look="small")
        self._empty = EmptyState("activity", "")
        for widget in (self._table, self._full, self._more):
            widget.hide()
        self.setLayout(
            column(
                row((self._search, 1), self._kind, export),
                (self._table, 1),
                (self._empty, 1),
                self._more,
                self._full,
                gap=GAP,
                margin=(0, WIDE, 0, 0),
            )
        )

    async def load(self) -> None:
        kind, text = self._kind.currentData(), self._search.text().strip()
        rows = await self.shell.call(
            lambda: self.runtime.audit.latest(SHOWN_ROWS + 1, kind=kind, text=text)
        )
        self._table.set_rows(rows[:SHOWN_ROWS])
        self._table.setVisible(bool(rows))
        self._empty.setVisible(not rows)
        self._full.setVisible(self._table.current() is not None)
        more = f"These are the latest {SHOWN_ROWS:,}. Search or export to see earlier ones."
        self._more.say(more if len(rows) > SHOWN_ROWS else "")
        if kind or text:
            self._empty.set("Nothing matches", "Try another word, or show everything.")
        else:
            self._empty.set(
                "Nothing is recorded yet", "Tool calls, decisions and changed settings appear here."
            )

    def _show_in_full(self, audited: AuditRow) -> None:
        facts = {**audited.detail, "user": audited.user, "conversation": audited.session}
        self._full.setPlainText(
            "\n".join(f"{name}: {text}" for name, each in facts.items() if (text := _words(each)))
        )
        self._full.show()

    async def _export(self) -> None:
        name, formats = f"Strongroom audit {date.today()}", ["JSON Lines (*.jsonl)"]
        if file := await choose_save(self, "Export the audit log", name, formats):
            written = await self.shell.call(lambda: self.runtime.audit.export(file))
            self.shell.toast(f"Exported {counted(written, 'row')} to {file.name}.")
