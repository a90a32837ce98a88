"""Rewrites an Outlook message as ordinary mail, so that one reader serves MSG, PST and TNEF."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from enum import IntEnum

from compressed_rtf import decompress

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.office.rtf import read_rich_text


class Tag(IntEnum):
    """Property numbers from Microsoft's MS-OXPROPS."""

    SUBJECT = 0x0037
    SENT = 0x0039
    START = 0x0060
    END = 0x0061
    RECIPIENT_KIND = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DELIVERED = 0x0E06
    BODY = 0x1000
    RICH_BODY = 0x1009
    HTML_BODY = 0x1013
    NAME = 0x3001
    ADDRESS = 0x3003
    CONTENT = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    PHONE = 0x3A08
    COMPANY = 0x3A16
    JOB = 0x3A17
    MOBILE = 0x3A1C
    INTERNET_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


WIDE, NARROW, BINARY = 0x1F, 0x1E, 0x102
_OF_CONTACTS = {"Company": Tag.COMPANY, "Job": Tag.JOB, "Phone": Tag.PHONE, "Mobile": Tag.MOBILE}
_TIME_ZERO = datetime(1601, 1, 1, tzinfo=UTC)
_CHARSETS = {65001: "utf-8", 20866: "koi8-r", 50220: "iso-2022-jp", 28592: "iso8859-2"}


class Item:
    """A message, recipient or attachment. `values` are by tag and type."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}
        self.values: dict[tuple[int, int], bytes] = {}

    def binary(self, tag: Tag, kind: int = BINARY) -> bytes:
        return self.values.get((tag, kind), b"")

    def recipients(self) -> Sequence["Item"]:
        return ()

    def attachments(self) -> Sequence["Item"]:
        return ()

    def embedded(self) -> "Item | None":
        """The message that an attachment is."""
        return None

    def put(self, tag: int, kind: int, data: bytes) -> None:
        if kind in (WIDE, NARROW, BINARY):
            self.values[tag, kind] = data
        elif len(data) <= 8:
            self.numbers[tag] = int.from_bytes(data, "little")

    def charset(self, tag: Tag) -> str | None:
        code_page = self.numbers.get(tag)
        return _CHARSETS.get(code_page, f"cp{code_page}") if code_page else None

    def text(self, *tags: Tag, charset: str | None) -> str:
        """The first of these that is set. `charset` is that of a message not saved as Unicode."""
        for tag in tags:
            if wide := self.binary(tag, WIDE):
                return decode(wide, "utf-16-le").rstrip("\0")
            if narrow := self.binary(tag, NARROW).rstrip(b"\0"):
                return decode(narrow, charset)
        return ""

    def time(self, tag: Tag) -> str:
        """As a mail's header has it. Empty if it is not set, or is no time."""
        with suppress(OverflowError):
            if ticks := self.numbers.get(tag):
                return format_datetime(_TIME_ZERO + timedelta(microseconds=ticks // 10))
        return ""


def as_mail(item: Item) -> bytes:
    message = _message(item, 0)
    message["Delivery-Date"] = item.time(Tag.DELIVERED)
    return message.as_bytes()


def _message(item: Item, depth: int) -> Message:
    charset = item.charset(Tag.CODE_PAGE)
    # A fixed boundary keeps the bytes, and so the digest, of an attached message the same.
    message = MIMEMultipart(boundary=f"=_level_{depth}_=")
    for name, value in _headers(item, charset).items():
        if value:
            message[name] = Header(blocks.plain_line(value), "utf-8").encode()
    if sent := item.time(Tag.SENT):
        message["Date"] = sent
    message.attach(_body(item, charset))
    if lines := [f"{label}: {value}" for label, value in _details(item, charset) if value]:
        message.attach(MIMEText("\n".join(lines), "plain", "utf-8"))
    for attachment in item.attachments():
        message.attach(_attachment(attachment, charset, depth))
    return message


def _headers(item: Item, charset: str | None) -> dict[str, str]:
    def person(owner: Item, name: Tag, *addresses: Tag) -> str:
        shown, address = owner.text(name, charset=charset), owner.text(*addresses, charset=charset)
        return f"{shown} <{address}>" if "@" in address and address != shown else shown

    recipients = item.recipients()
    sender = person(item, Tag.SENDER_NAME, Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS)
    headers = {"Subject": item.text(Tag.SUBJECT, charset=charset), "From": sender}
    for kind, name in enumerate(("To", "Cc", "Bcc"), 1):
        headers[name] = ", ".join(
            person(each, Tag.NAME, Tag.SMTP_ADDRESS, Tag.ADDRESS)
            for each in recipients
            if each.numbers.get(Tag.RECIPIENT_KIND, 1) & 3 == kind
        )
    return headers


def _details(item: Item, charset: str | None) -> Iterator[tuple[str, str]]:
    """What a meeting or a contact says outside its body."""
    yield from (("Start", item.time(Tag.START)), ("End", item.time(Tag.END)))
    yield from ((label, item.text(tag, charset=charset)) for label, tag in _OF_CONTACTS.items())


def _body(item: Item, charset: str | None) -> Message:
    if (plain := item.text(Tag.BODY, charset=charset)).strip():
        return MIMEText(plain, "plain", "utf-8")
    page = decode(item.binary(Tag.HTML_BODY), item.charset(Tag.INTERNET_CODE_PAGE))
    if page := page or item.text(Tag.HTML_BODY, charset=charset):
        return MIMEText(page, "html", "utf-8")
    rich = item.binary(Tag.RICH_BODY)
    found = read_rich_text(decompress(rich)) if rich else []
    return MIMEText("\n\n".join(block.text for block in found), "plain", "utf-8")


def _attachment(item: Item, charset: str | None, depth: int) -> Message:
    if embedded := item.embedded():
        # The depth is in the boundary, so another step would change the message's digest.
        return MIMEMessage(_message(embedded, depth + 2))
    part = MIMEApplication(item.binary(Tag.CONTENT))
    name = item.text(Tag.FILE_NAME, Tag.SHORT_FILE_NAME, Tag.NAME, charset=charset)
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    if item.text(Tag.CONTENT_ID, charset=charset):
        part["Content-ID"] = "<inline>"
    return part
