"""Calendars (iCalendar) and contacts (vCard), which are written in the same kind of lines."""

import quopri
import re
from collections.abc import Iterator

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.metadata import own_date

_ITEMS = ("VEVENT", "VTODO", "VJOURNAL", "VCARD")
_TITLES, _BODIES = ("SUMMARY", "FN"), ("DESCRIPTION", "NOTE", "COMMENT")
_LABELS = {
    **{"DTSTART": "Start", "DTEND": "End", "DUE": "Due", "RRULE": "Repeats", "STATUS": "Status"},
    **{"LOCATION": "Place", "ORGANIZER": "Organiser", "ATTENDEE": "Attendee", "URL": "Link"},
    **{"N": "Name", "NICKNAME": "Nickname", "ORG": "Company", "TITLE": "Job", "ROLE": "Role"},
    **{"TEL": "Phone", "EMAIL": "Mail", "ADR": "Address", "BDAY": "Born", "CATEGORIES": "Tags"},
}
_LINE = re.compile(r'(?:[\w-]+\.)?([\w-]+)((?:;(?:"[^"]*"|[^":;])*+)*+):(.*)', re.DOTALL)
_FOLD = re.compile(rb"(?:\r\n?|\n)[ \t]")
_ESCAPE = re.compile(r"\\(.)|(;+)")
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")


def _fields(file: File) -> Iterator[tuple[str, str]]:
    # A line may be folded in the middle of a character.
    lines = iter(re.split(r"\r*\n|\r", decode(_FOLD.sub(b"", file.data))))
    for line in lines:
        if not (found := _LINE.match(line)):
            continue
        name, parameters, value = found[1].upper(), found[2], found[3]
        if "QUOTED-PRINTABLE" in parameters.upper():
            while value.endswith("=") and (following := next(lines, None)) is not None:
                value = value[:-1] + following
            value = decode(quopri.decodestring(value.encode()), _parameter(parameters, "CHARSET"))
        value = _ESCAPE.sub(_unescaped, value).strip(", ")
        if time := _TIME.fullmatch(value):
            zone = "UTC" if time[6] else _parameter(parameters, "TZID")
            clock = f" {time[4]}:{time[5]} {zone}" if time[4] else ""
            value = f"{time[1]}-{time[2]}-{time[3]}{clock}"
        address = re.sub("(?i)^mailto:", "", value)
        yield name, f"{_parameter(parameters, 'CN')} {address}".strip()


def _unescaped(found: re.Match[str]) -> str:
    return "\n" if found[1] in ("n", "N") else found[1] or (", " if found.start() else "")


def _parameter(parameters: str, name: str) -> str:
    found = re.search(rf'(?i);{name}=("[^"]*"|[^;]*)', parameters)
    return found[1].strip('"') if found else ""


def _items(file: File) -> Iterator[list[tuple[str, str]]]:
    inside: list[str] = []
    fields: list[tuple[str, str]] = []
    for name, value in _fields(file):
        if name == "BEGIN":
            inside.append(value.upper())
        elif name == "END" and inside:
            if inside.pop() in _ITEMS:
                yield fields
                fields = []
        elif inside and inside[-1] in _ITEMS and value:
            fields.append((name, value))
    if fields:
        yield fields


def _blocks(fields: list[tuple[str, str]]) -> list[Block]:
    title = next((value for name, value in fields if name in _TITLES), "")
    facts = "\n".join(f"{_LABELS[name]}: {value}" for name, value in fields if name in _LABELS)
    body = "\n\n".join(value for name, value in fields if name in _BODIES)
    return blocks.heading(title, 1) + blocks.paragraphs(f"{facts}\n\n{body}")


def _read(file: File) -> Document:
    items = list(_items(file))
    kind = "vcf" if file.opening.startswith(b"begin:vcard") else "ics"
    document = Document(kind, blocks=[block for fields in items for block in _blocks(fields)])
    if len(items) == 1:
        document.title = blocks.first_heading(document.blocks)
        document.properties = Properties(own_date(dict(items[0]).get("DTSTART", "")[:10]))
    return document


FORMAT = Format(
    _read,
    (),
    lambda file: file.opening.startswith((b"begin:vcalendar", b"begin:vcard")),
    name="ics",
)
