"""Outlook messages."""

from collections.abc import Iterable

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member


def _read(file: File) -> Document:
    from strongroom_core.library.readers.mail import read_mail
    from strongroom_core.library.readers.msg import as_mail

    return read_mail(as_mail(file.data), "msg")


def _members(file: File) -> Iterable[Member]:
    from strongroom_core.library.readers.mail import attachments
    from strongroom_core.library.readers.msg import as_mail

    return attachments(as_mail(file.data))


FORMAT = Format(
    _read,
    ("msg",),
    lambda file: "__properties_version1.0" in file.parts,
    members=_members,
    version=2,
)
