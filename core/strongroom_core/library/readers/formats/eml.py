"""A mail message (EML, EMLX), and a web page saved in the same form (MHTML)."""

import re
from collections.abc import Iterable

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.rendered import Rendition

# A memo may begin with From and Subject too, but only a program writes these.
_HEADERS = re.compile(
    rb"(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?"
    rb"(?:received: (?:from|by) .*\.|message-id:\s*<|mime-version: 1|return-path: <)"
)
# Apple Mail puts the message's length before it, and its own notes after.
_APPLE = re.compile(rb"(\d{1,10}) *\r?\n(?=[\w-]+: )")
_WEB_PAGE = ("mhtml", "mht")


def _kind(file: File) -> str:
    is_saved = file.opening.startswith((b"from: <saved by", b'from: "saved by'))
    return "mhtml" if is_saved or file.extension in _WEB_PAGE else "eml"


def _data(file: File) -> bytes:
    """The message's bytes, without the byte order mark that a text editor may have added."""
    if apple := _APPLE.match(file.head):
        return file.data[apple.end() : apple.end() + int(apple[1])]
    return file.data if file.head[:1].isascii() else file.text().encode()


def _read(file: File) -> Document:
    from strongroom_core.library.readers.mail import read_mail

    return read_mail(_data(file), _kind(file))


def _members(file: File) -> Iterable[Member]:
    from strongroom_core.library.readers.mail import attachments

    return attachments(_data(file)) if _kind(file) == "eml" else ()


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.message import render_mail

    return render_mail(_data(file), _kind(file))


FORMAT = Format(
    _read,
    ("eml", "emlx", *_WEB_PAGE),
    lambda file: bool(_HEADERS.match(file.opening)),
    is_text=True,
    members=_members,
    version=2,
    render=_render,
)
