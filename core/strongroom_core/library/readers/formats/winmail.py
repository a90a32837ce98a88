"""A winmail.dat that was saved apart from its mail."""

from collections.abc import Iterable

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member


def _read(file: File) -> Document:
    from strongroom_core.library.readers import mail, tnef

    return mail.read_mail(tnef.as_mail(file.data), "eml")


def _members(file: File) -> Iterable[Member]:
    from strongroom_core.library.readers import mail, tnef

    return mail.attachments(tnef.as_mail(file.data))


FORMAT = Format(
    _read, (), lambda file: file.head.startswith(b"\x78\x9f\x3e\x22"), members=_members, name="tnef"
)
