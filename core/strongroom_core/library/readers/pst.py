"""What libpff finds in a PST or OST file, as an Outlook item."""

from typing import Any

from strongroom_core.library.readers.outlook import BINARY, NARROW, WIDE, Item, Tag


class PstItem(Item):
    def __init__(self, item: Any, record_set: int = 0) -> None:
        super().__init__()
        self._item = item
        for entry in item.get_record_set(record_set).entries:
            self.put(entry.entry_type, entry.value_type, entry.data or b"")
        # A subject may begin with the length of its "Re: ".
        for kind, width in ((WIDE, 2), (NARROW, 1)):
            if (subject := self.binary(Tag.SUBJECT, kind)).startswith(b"\1\0"[:width]):
                self.put(Tag.SUBJECT, kind, subject[2 * width :])

    @staticmethod
    def number_of(item: Any, tag: int) -> int:
        entry = item.get_record_set(0).get_entry_by_type(tag)
        return int.from_bytes(entry.data or b"", "little") if entry else 0

    @staticmethod
    def attached_to(message: Any) -> list[Any]:
        return [message.get_attachment(n) for n in range(message.number_of_attachments)]

    def recipients(self) -> list[Item]:
        table = self._item.recipients
        return [PstItem(table, n) for n in range(table.number_of_record_sets)] if table else []

    def attachments(self) -> list[Item]:
        found = map(PstItem, self.attached_to(self._item))
        return [each for each in found if each.binary(Tag.CONTENT, BINARY)]
