"""Outlook's data files, PST and OST, whose messages are their members."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from strongroom_core.library.readers.document import Document, Problem
from strongroom_core.library.readers.format import File, Format, Member

_MOST_LEVELS = 64
_ATTACH_METHOD, _EMBEDDED_MESSAGE, _MESSAGE_SIZE = 0x3705, 5, 0x0E08
_DAMAGED = Problem("damaged", "It is corrupt. Outlook's repair tool may mend the file.")
_ATTACHED = Problem("unsupported", "It is a mail attached within a PST.")


def _members(file: File) -> Iterator[Member]:
    import pypff

    store = pypff.file()
    store.open_file_object(file.seekable())
    first = tuple(map(int, file.first_key.split()))
    yield from _in_folder(store.root_folder, "", (), first)


def _in_folder(
    folder: Any, path: str, at: tuple[int, ...], first: tuple[int, ...]
) -> Iterator[Member]:
    """The messages in and below a folder, from the key `first` on.

    A key has the number of each folder on the way, and last that of the message.
    """
    from strongroom_core.library.readers.mail import subject_name

    if len(first) <= 1:
        for number in range(first[0] if first else 0, folder.number_of_sub_messages):
            try:
                message = folder.get_sub_message(number)
                name = f"{path}{subject_name(message.subject or '')} {message.identifier:x}"
                yield from _of_message(message, name, " ".join(map(str, (*at, number))))
            except OSError:
                yield Member.refused(f"{path}Message {number + 1}.eml", _DAMAGED)
    for number in range(first[0] if first[1:] else 0, folder.number_of_sub_folders):
        try:
            inner = folder.get_sub_folder(number)
            # The first level is "Top of Outlook data file", which Outlook does not show.
            is_top = not at and inner.number_of_sub_folders
            below = path if is_top else f"{path}{subject_name(inner.name or 'Folder')}/"
            if len(at) < _MOST_LEVELS:
                yield from _in_folder(inner, below, (*at, number), first[1:])
        except OSError:
            yield Member.refused(f"{path}Folder {number + 1}", _DAMAGED)


def _of_message(message: Any, name: str, key: str) -> Iterator[Member]:
    from strongroom_core.library.readers.pst import PstItem

    size = PstItem.number_of(message, _MESSAGE_SIZE)
    stamp = f"{message.get_modification_time_as_integer()} {size}"
    yield Member(f"{name}.eml", size, partial(_as_mail, message), stamp=stamp, key=key)
    for number, attachment in enumerate(PstItem.attached_to(message), 1):
        if PstItem.number_of(attachment, _ATTACH_METHOD) == _EMBEDDED_MESSAGE:
            yield Member.refused(f"{name} attached mail {number}.msg", _ATTACHED)


def _as_mail(message: Any) -> io.BytesIO:
    from strongroom_core.library.readers.outlook import as_mail
    from strongroom_core.library.readers.pst import PstItem

    return io.BytesIO(as_mail(PstItem(message)))


FORMAT = Format(
    lambda file: Document("pst"),
    ("pst", "ost"),
    lambda file: file.head.startswith(b"!BDN"),
    members=_members,
    is_container=True,
    limits_each_member=True,
)
