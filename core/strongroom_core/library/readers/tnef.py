"""Outlook's winmail.dat, as MS-OXTNEF lays it out."""

import struct
from collections.abc import Iterator

from strongroom_core.library.readers import outlook
from strongroom_core.library.readers.document import CUT_OFF, UnreadError
from strongroom_core.library.readers.outlook import BINARY, NARROW, WIDE, Item, Tag

_SIGNATURE = b"\x78\x9f\x3e\x22"
_NEW_ATTACHMENT, _CODE_PAGE, _PROPERTIES = 0x9002, 0x9007, (0x9003, 0x9005)
_ATTRIBUTES = {
    0x8004: (Tag.SUBJECT, NARROW),
    0x800C: (Tag.BODY, NARROW),
    0x800F: (Tag.CONTENT, BINARY),
    0x8010: (Tag.SHORT_FILE_NAME, NARROW),
}
_OBJECT, _MANY, _FIRST_NAMED, _GUID_BYTES = 0xD, 0x1000, 0x8000, 16
_SIZES = {2: 4, 3: 4, 4: 4, 5: 8, 6: 8, 7: 8, 0xA: 4, 0xB: 4, 0x14: 8, 0x40: 8, 0x48: 16}


class _Message(Item):
    def __init__(self) -> None:
        super().__init__()
        self.attached: list[Item] = []

    def attachments(self) -> list[Item]:
        return self.attached


def is_tnef(head: bytes) -> bool:
    return head.startswith(_SIGNATURE)


def as_mail(data: bytes) -> bytes:
    message, at = _Message(), 6
    while at + 11 <= len(data):
        level, attribute, size = struct.unpack_from("<BHxxI", data, at)
        value = data[at + 9 : at + 9 + size]
        if len(value) < size:
            raise UnreadError(*CUT_OFF)
        at += 11 + size
        if attribute == _NEW_ATTACHMENT:
            message.attached.append(Item())
        item = message.attached[-1] if level == 2 and message.attached else message
        if attribute in _ATTRIBUTES:
            item.put(*_ATTRIBUTES[attribute], value)
        elif attribute == _CODE_PAGE:
            message.put(Tag.CODE_PAGE, 3, value[:4])
        elif attribute in _PROPERTIES:
            for tag, kind, content in _properties(value):
                # An attached message or object follows the id of its interface.
                is_object = kind == _OBJECT
                item.put(tag, BINARY if is_object else kind, content[_GUID_BYTES * is_object :])
    return outlook.as_mail(message)


def _properties(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    at = 0

    def take(size: int) -> bytes:
        nonlocal at
        start, at = at, at + size + -size % 4
        if start + size > len(data):
            raise UnreadError(*CUT_OFF)
        return data[start : start + size]

    def number() -> int:
        return int.from_bytes(take(4), "little")

    for _ in range(number()):
        tag, kind = divmod(number(), 0x10000)
        if tag >= _FIRST_NAMED:
            take(_GUID_BYTES)
            take(number() if number() else 4)
        one = kind & ~_MANY
        has_length = one in (WIDE, NARROW, BINARY, _OBJECT)
        for _ in range(number() if has_length or kind & _MANY else 1):
            yield tag, kind, take(number() if has_length else _SIZES.get(one, 4))
