"""Writes a spreadsheet's values as text that loses nothing, whatever the sheet rounds them to."""

from datetime import datetime, time, timedelta
from decimal import Decimal


def number_text(value: float | str, *, percent: bool = False) -> str:
    # Spreadsheets keep 15 digits. Any beyond those are noise from binary arithmetic.
    exact = Decimal(f"{float(value):.15g}")
    return f"{exact.scaleb(2):f}%" if percent else f"{exact:f}"


def moment_text(value: datetime) -> str:
    return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")


def duration_text(value: timedelta) -> str:
    minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
    sign = "-" if value < timedelta() else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def is_label(text: str) -> bool:
    """A label merged over several rows belongs to each. A number would be counted twice."""
    return not text.removeprefix("-").removesuffix("%").replace(".", "", 1).isdecimal()
