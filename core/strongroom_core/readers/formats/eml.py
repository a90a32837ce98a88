"""A mail message (EML), and a web page saved in the same form (MHTML)."""

import re
from collections.abc import Iterable

from strongroom_core.readers.document import Document
from strongroom_core.readers.file import File, Member
from strongroom_core.readers.format import Format
from strongroom_core.readers.options import ReadOptions

# A memo may begin with From and Subject too, but only a program writes these.
_HEADERS = re.compile(
    rb"(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?(?:received|message-id|mime-version|return-path):"
)
_WEB_PAGE = ("mhtml", "mht")


def _kind(file: File) -> str:
    is_saved = file.opening.startswith((b"from: <saved by", b'from: "saved by'))
    return "mhtml" if is_saved or file.extension in _WEB_PAGE else "eml"


def _read(file: File, options: ReadOptions) -> Document:
    from strongroom_core.readers.mail import read_mail

    return read_mail(file.data, _kind(file))


def _members(file: File) -> Iterable[Member]:
    from strongroom_core.readers.mail import attachments

    return attachments(file.data) if _kind(file) == "eml" else ()


FORMAT = Format(
    _read,
    ("eml", *_WEB_PAGE),
    lambda file: bool(_HEADERS.match(file.opening)),
    is_text=True,
    members=_members,
)
