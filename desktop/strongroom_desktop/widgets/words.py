"""Names, times and messages as people say them."""

import re
from datetime import date, datetime

from PySide6.QtCore import QLocale, QTime

from strongroom_core.base import Passage, counted
from strongroom_core.library import file_name

# Such as an accession number, which programs write where a title belongs.
_IDENTIFIER = re.compile(r"(?=\D*\d)[!-~]+")


def document_name(title: str, path: str) -> str:
    """A document's title, or its file's name where the title is only an identifier."""
    return file_name(path) if _IDENTIFIER.fullmatch(title) else title


def source_name(passage: Passage) -> str:
    """Such as "NIKE_2021_10K.pdf p. 30", or "Lease.docx (comment)"."""
    name = file_name(passage.path) or passage.title or "Calculation"
    place = f"{name} p.\xa0{passage.page_name}" if passage.page else name
    return f"{place} ({passage.aside})" if passage.aside else place


def day(seconds: float) -> str:
    """A date, such as "3 Mar 2026". Empty for a time that the calendar cannot hold."""
    try:
        moment = datetime.fromtimestamp(seconds)
    except (OSError, OverflowError, ValueError):
        return ""
    return f"{moment.day} {moment:%b %Y}"


def when(seconds: float) -> str:
    """The time for today and yesterday, the date for anything else."""
    moment = datetime.fromtimestamp(seconds)
    clock = QTime(moment.hour, moment.minute)
    time = QLocale().toString(clock, QLocale.FormatType.ShortFormat)
    if QLocale().language() == QLocale.Language.C:
        time = f"{moment:%H:%M}"
    days = (date.today() - moment.date()).days
    return {0: f"Today {time}", 1: f"Yesterday {time}"}.get(days) or day(seconds)


def duration(seconds: float) -> str:
    if seconds < 55:
        return "less than a minute"
    if seconds < 5400:
        return f"about {counted(max(round(seconds / 60), 1), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"


def without_commands(message: str) -> str:
    """Drops the command that ends a core message, since the window offers a button instead."""
    return " ".join(s for s in re.split(r"(?<=\.) ", message) if "`strongroom " not in s)
