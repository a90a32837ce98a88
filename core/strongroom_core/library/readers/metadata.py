"""Tells a document's own date and author from a program's defaults, for every format."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.text.dates import first_day_of, read_date
from strongroom_core.library.readers.blocks import plain_line

# A clock that was never set shows 1601, 1899, 1904 or 1970, or one of these days.
_FIRST_YEAR = 1971
_UNSET_DAYS = ("1979-12-31", "1980-01-01")
# The dates inside the blank files of python-docx, python-pptx, ReportLab, Excel and PowerPoint.
_TEMPLATE_TIMES = frozenset(
    datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()
    for moment in (
        *("2013-12-23 23:15:00", "2013-01-27 09:14:16", "2013-01-27 09:15:58"),
        *("2000-01-01 00:00:00", "1996-10-14 23:33:28", "2006-09-16 00:00:00"),
        *("2015-06-05 18:17:20", "2015-06-05 18:19:34", "2006-08-16 00:00:00"),
    )
)
# Either computer's clock can be wrong, and a page can be dated ahead.
_AHEAD_SECONDS = 366 * 86_400
_LONGEST_DATE = 100
# The vocabulary in front of a label, as in dcterms.date, and the signs within it.
_LABEL_NOISE = re.compile(r"^(?:dc|dcterms|og|article|citation)[.:_]|[\W_]")
_AUTHOR_LABELS = ("author", "authors", "creator")
_DATE_LABELS = """
    date issued published publishedtime datepublished pubdate publishdate publicationdate
    modified modifiedtime datemodified changed lastmod lastmodified lastupdated updated
    created datecreated""".split()
_NOBODY = re.compile(
    r"python-\w+|openpyxl|xlsxwriter|steve canny|apache poi|php(?:excel|word|office)|sheetjs"
    r"|pptxgenjs|calibre|un-?named|unknown(?: \w+)?|anonymous|unspecified|none|null|owner|admin"
    r"|administrat(?:or|eur)|aut(?:h?or|eur|ore)|автор|администратор|作者"
    r"|(?:(?:microsoft office|windows)[ -])?(?:user|benutzer|anwender|用户|ユーザー)"
    r"|(?:utilisateur|usuario|utente|пользователь)(?: d[ei])?(?: microsoft office| windows)?"
    r"|[\W\d_]*",
    re.IGNORECASE,
)


def own_date(*candidates: datetime | float | str | None) -> float | None:
    """The first that can be a real date, in seconds since 1970. With no zone it is local time.

    Text may be in ISO form, in a mail's, or as people write a date that has only one reading.
    """
    for candidate in filter(None, candidates):
        with suppress(ValueError, OverflowError, OSError):
            moment = _moment(candidate)
            if moment.year >= _FIRST_YEAR and str(moment.date()) not in _UNSET_DAYS:
                seconds = moment.timestamp()
                is_template = moment.tzinfo and seconds in _TEMPLATE_TIMES
                if not is_template and seconds < time.time() + _AHEAD_SECONDS:
                    return seconds
    return None


def author_of(*names: str) -> str:
    """Those of the names that are somebody's, as one list. A semicolon also parts two names."""
    parts = (plain_line(part.replace("\0", "")) for name in names for part in name.split(";"))
    people = [part for part in dict.fromkeys(parts) if not _NOBODY.fullmatch(part)]
    return ", ".join(f'"{each}"' if "," in each and len(people) > 1 else each for each in people)


def labelled_properties(fields: Iterable[tuple[str, str]]) -> Properties:
    """What a page's meta elements or front matter say. It goes by its publication."""
    values = defaultdict(list)
    for label, value in fields:
        values[_LABEL_NOISE.sub("", label.lower())].append(value)
    dates = (value for label in _DATE_LABELS for value in values[label])
    names = (value for label in _AUTHOR_LABELS for value in values[label] if "://" not in value)
    return Properties(own_date(*dates), author_of(*names))


def _moment(given: datetime | float | str) -> datetime:
    """Raises ValueError unless it is a date."""
    if not isinstance(given, str):
        return given if isinstance(given, datetime) else datetime.fromtimestamp(given, UTC)
    text = plain_line(given[:_LONGEST_DATE])
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if day := first_day_of(text):
        return datetime(day.year, day.month, day.day)
    if len(readings := set(read_date(text).values())) == 1:
        return datetime.fromisoformat(readings.pop())
    moment = parsedate_to_datetime(text)
    # In mail, -0000 means that the time is UTC and the sender's zone is not known.
    return moment.replace(tzinfo=UTC) if "-0000" in text else moment
