"""Outlook messages."""

from collections.abc import Iterable

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.rendered import Rendition


def _read(file: File) -> Document:
    from strongroom_core.library.readers.mail import read_mail
    from strongroom_core.library.readers.msg import as_mail

    return read_mail(as_mail(file.data), "msg")


def _members(file: File) -> Iterable[Member]:
    from strongroom_core.library.readers.mail import attachments
    from strongroom_core.library.readers.msg import as_mail

    return attachments(as_mail(file.data))


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.msg import as_mail
    from strongroom_core.library.readers.rendition.message import render_mail

    return render_mail(as_mail(file.data), "msg")


FORMAT = Format(
    _read,
    ("msg",),
    lambda file: "__properties_version1.0" in file.parts,
    members=_members,
    version=2,
    render=_render,
)
