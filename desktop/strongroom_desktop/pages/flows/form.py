"""A flow as a form, in the order in which a document passes through it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from strongroom_core.work import Flow
from strongroom_desktop.pages.flows.schedule_field import ScheduleField
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.fields import Dropdown, LineField, labelled
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import STRETCH, column, discard, panel, row
from strongroom_desktop.widgets.panels import Fold
from strongroom_desktop.widgets.theme import TIGHT, WIDE

TYPES = [
    ("Text", "text"),
    ("Date", "date"),
    ("Number", "number"),
    ("Yes or no", "boolean"),
    ("Summary", "summary"),
]


class _FieldRow(QWidget):
    def __init__(self, field: Mapping[str, str], owner: "FieldList") -> None:
        super().__init__()
        self.name = LineField("Field name", "Name", field.get("name", ""))
        self.type = Dropdown("Field type", TYPES)
        self.type.choose(field.get("type"))
        self.description = LineField("What the field means", "What it means")
        self.description.setText(field.get("description", ""))
        self.description.setCursorPosition(0)
        remove = IconButton("close", "Remove this field", lambda: owner.remove(self))
        self.setLayout(row((self.name, 2), self.type, (self.description, 4), remove, gap=TIGHT))
        for signal in (self.name.textChanged, self.type.activated, self.description.textChanged):
            signal.connect(lambda _: owner.changed.emit())

    def value(self) -> dict[str, str]:
        name, description = self.name.text().strip(), self.description.text().strip()
        return {"name": name, "type": self.type.currentData(), "description": description}


class FieldList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[_FieldRow] = []
        self._column = column(gap=TIGHT)
        self._add = Button("Add a field", self._add_empty, "link", icon="plus")
        self.setLayout(column(self._column, row(self._add, STRETCH), gap=TIGHT))

    def set(self, fields: Iterable[Mapping[str, str]]) -> None:
        for line in self._lines:
            discard(line)
        self._lines = []
        for field in fields:
            self._append(field)

    def value(self) -> list[dict[str, str]]:
        """The fields, without the lines that were left blank."""
        fields = (line.value() for line in self._lines)
        return [field for field in fields if field["name"] or field["description"]]

    def remove(self, line: _FieldRow) -> None:
        self._lines.remove(line)
        self._add.setFocus()
        discard(line)
        self.changed.emit()

    def _add_empty(self) -> None:
        self._append({}).name.setFocus()

    def _append(self, field: Mapping[str, str]) -> _FieldRow:
        line = _FieldRow(field, self)
        self._lines.append(line)
        self._column.addWidget(line)
        return line


CAPS = {"max_documents": "Most documents in a run", "max_tokens": "Most tokens in a run"}


class FlowForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.matches = Label(look="small", wrap=True)
        self._texts = {
            "name": LineField("Flow name", "Incident register"),
            "query": LineField("Query", "Any document. Or words and filters, such as type:pdf"),
            "gate": LineField("Gate question", "Optional, such as: Is this an incident report?"),
            "row_for": LineField("A row for each", "Document. Or such as: event, requirement"),
            "summary": LineField("Summary", "Optional, such as: Say in two sentences what is new"),
            "description": LineField("Description"),
            "look_back_days": LineField("Days that the first run looks back", "No limit"),
            **{
                key: LineField(title, f"{Flow.model_fields[key].default:,}")
                for key, title in CAPS.items()
            },
        }
        self._source = Dropdown("Source", [("Every source", "")])
        self._source.setMaximumWidth(220)
        self._source.setSizeAdjustPolicy(Dropdown.SizeAdjustPolicy.AdjustToContents)
        self._fields = FieldList()
        self._kind = Dropdown("Kind of result", [("A table", "table"), ("A digest note", "note")])
        self._target = LineField("Table or note", "The same name as the flow")
        self._schedule = ScheduleField()
        self._lay_out()
        self.setFocusProxy(self._texts["name"])
        for field in (*self._texts.values(), self._target):
            field.textChanged.connect(self.changed)
        for dropdown in (self._source, self._kind):
            dropdown.currentIndexChanged.connect(self.changed)
        self._fields.changed.connect(self.changed)
        self._schedule.changed.connect(self.changed)

    def set_sources(self, names: Sequence[str]) -> None:
        chosen = self._source.currentData()
        options = [("Every source", ""), *((name, name) for name in names)]
        if [value for _, value in options] != self._source_names():
            self._source.clear()
            for text, value in options:
                self._source.addItem(text, value)
            self._choose_source(chosen)

    def set(self, data: Mapping[str, Any]) -> None:
        select = data.get("select", {})
        values = {**data, **select}
        for key, field in self._texts.items():
            field.setText("" if values.get(key) is None else str(values[key]))
            field.setCursorPosition(0)
        self._choose_source(select.get("source", ""))
        self._fields.set(data.get("fields", []))
        self._kind.choose("note" if data.get("note") else "table")
        self._target.setText(data.get("note") or data.get("table", ""))
        self._schedule.set(data.get("schedule", ""))

    def value(self) -> dict[str, Any]:
        """The form as JSON, for `flow_from` to validate."""
        data: dict[str, Any] = {key: field.text().strip() for key, field in self._texts.items()}
        for key in ("look_back_days", *CAPS):
            data[key] = _number(data[key])
        select = {key: data.pop(key) for key in ("query", "look_back_days")}
        select["source"] = self._source.currentData()
        return data | {
            "select": {key: value for key, value in select.items() if value not in ("", None)},
            "fields": self._fields.value(),
            "table": "",
            "note": "",
            self._kind.currentData(): self._target.text().strip() or data["name"],
            "schedule": self._schedule.value(),
        }

    def _source_names(self) -> list[str]:
        return [self._source.itemData(number) for number in range(self._source.count())]

    def _choose_source(self, name: str) -> None:
        """Selects a source. One that the library lacks is still shown, never silently swapped."""
        known = next((n for n in self._source_names() if n.casefold() == name.casefold()), None)
        if known is None:
            self._source.addItem(name, name)
        self._source.choose(known or name)

    def _lay_out(self) -> None:
        texts = self._texts
        more = column(
            labelled("Description", texts["description"]),
            labelled(
                "Days that the first run looks back",
                texts["look_back_days"],
                "Older documents that are already in the library are left out.",
            ),
            row(*(labelled(title, texts[key]) for key, title in CAPS.items())),
            gap=12,
        )
        selection = row(self._source, (texts["query"], 1))
        self.setLayout(
            column(
                labelled("Name", texts["name"]),
                column(Label("Select", "strong"), selection, self.matches, gap=TIGHT),
                labelled("Keep a document only if the answer is yes", texts["gate"]),
                column(Label("Take these fields", "strong"), self._fields, gap=TIGHT),
                labelled("A row for each", texts["row_for"]),
                labelled("Summarise", texts["summary"]),
                column(Label("Write to", "strong"), row(self._kind, (self._target, 1)), gap=TIGHT),
                column(Label("Run", "strong"), self._schedule, gap=TIGHT),
                Fold("Description and limits", panel(more)),
                STRETCH,
                gap=WIDE,
            )
        )


def _number(text: str) -> int | str | None:
    """Parses a number. Other text is passed on, so that the refusal names its field."""
    digits = text.replace(",", "").replace(" ", "")
    return int(digits) if digits.isdecimal() and len(digits) < 15 else text or None
