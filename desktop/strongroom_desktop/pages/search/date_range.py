"""Asks for a range of dates."""

from datetime import date, timedelta

from PySide6.QtWidgets import QWidget

from strongroom_core.base import first_day_of, last_day_of
from strongroom_desktop.widgets.dialogs import Dialog, show
from strongroom_desktop.widgets.fields import LineField, labelled
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import row

HOW = (
    "Type a year, a month or a day, such as 2025, 2025-06 or 2025-06-30. Both ends count, and "
    "one may stay empty. A document goes by its own date, or by its file's if it states none."
)


def date_filters(first: str, last: str) -> str:
    """The query text for the periods from `first` to `last`. Raises ValueError, which says why."""
    start, end = first_day_of(first), last_day_of(last)
    for typed, day in ((first, start), (last, end)):
        if typed and day is None:
            raise ValueError(f"“{typed}” is not a date. Write the year first.")
    if start and end and start > end:
        raise ValueError("The range ends before it begins.")
    after = f"after:{start} " if start else ""
    return after + (f"before:{end + timedelta(1)} " if end and end < date.max else "")


async def ask_date_range(parent: QWidget) -> tuple[str, str] | None:
    """The range in words and as query text. None if cancelled."""
    fields = LineField("From"), LineField("To")
    problem = Label(look="error", wrap=True)
    ends = row(*(labelled(field.accessibleName(), field) for field in fields))
    dialog = Dialog(parent, "Date range", ends, Label(HOW, "small", wrap=True), problem)
    typed = ["", ""]

    def accept_if_right() -> None:
        typed[:] = (field.text().strip() for field in fields)
        try:
            date_filters(*typed)
        except ValueError as error:
            problem.setText(str(error))
        else:
            dialog.accept()

    dialog.accept_button.clicked.disconnect()
    dialog.accept_button.clicked.connect(accept_if_right)
    fields[0].setFocus()
    if not await show(dialog):
        return None
    first, last = typed
    words = f"{first} to {last}" if first and last else f"From {first}" if first else f"To {last}"
    return first if first == last else words, date_filters(first, last)
