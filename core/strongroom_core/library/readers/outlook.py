"""Rewrites an Outlook message as ordinary mail, so that one reader serves both."""

import io
import struct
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
from olefile import OleFileIO

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.office.rtf import read_rich_text


class _Tag(IntEnum):
    """Property numbers from Microsoft's MS-OXPROPS."""

    SUBJECT = 0x0037
    SENT = 0x0039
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
    INTERNET_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


_EMBEDDED = "__substg1.0_3701000D"
_TIME_ZERO = datetime(1601, 1, 1, tzinfo=UTC)
_CHARSETS = {65001: "utf-8", 20866: "koi8-r", 50220: "iso-2022-jp", 28592: "iso8859-2"}


def as_mail(data: bytes) -> bytes:
    ole = OleFileIO(io.BytesIO(data))
    storage = _Storage(ole, (), 32, ole.listdir(streams=False, storages=True))
    message = _message(storage)
    message["Delivery-Date"] = storage.time(_Tag.DELIVERED)
    return message.as_bytes()


class _Storage:
    """A message, recipient or attachment: a folder of properties."""

    def __init__(
        self, ole: OleFileIO, path: tuple[str, ...], header_bytes: int, folders: list[list[str]]
    ) -> None:
        self._ole, self._folders = ole, folders
        self.path = path
        table = self._stream("__properties_version1.0")[header_bytes:]
        entries = struct.iter_unpack("<HH4xq", table[: len(table) // 16 * 16])
        self.numbers = {
            tag: value & 0xFFFFFFFF if kind == 3 else value for kind, tag, value in entries
        }

    def inside(self, prefix: str, header_bytes: int = 8) -> list["_Storage"]:
        return [
            _Storage(self._ole, tuple(folder), header_bytes, self._folders)
            for folder in self._folders
            if tuple(folder[:-1]) == self.path and folder[-1].startswith(prefix)
        ]

    def binary(self, tag: _Tag, kind: str = "0102") -> bytes:
        return self._stream(f"__substg1.0_{tag:04X}{kind}")

    def charset(self, tag: _Tag) -> str | None:
        code_page = self.numbers.get(tag)
        return _CHARSETS.get(code_page, f"cp{code_page}") if code_page else None

    def text(self, *tags: _Tag, charset: str | None) -> str:
        """The first of these that is set. `charset` is that of a message not saved as Unicode."""
        for tag in tags:
            if wide := self.binary(tag, "001F"):
                return decode(wide, "utf-16-le").rstrip("\0")
            if narrow := self.binary(tag, "001E").rstrip(b"\0"):
                return decode(narrow, charset)
        return ""

    def time(self, tag: _Tag) -> str:
        """As a mail's header has it. Empty if it is not set, or is no time."""
        with suppress(OverflowError):
            if ticks := self.numbers.get(tag):
                return format_datetime(_TIME_ZERO + timedelta(microseconds=ticks // 10))
        return ""

    def _stream(self, name: str) -> bytes:
        path = [*self.path, name]
        return bytes(self._ole.openstream(path).read()) if self._ole.exists(path) else b""


def _message(storage: _Storage) -> Message:
    charset = storage.charset(_Tag.CODE_PAGE)
    # A fixed boundary keeps the bytes, and so the digest, of an attached message the same.
    message = MIMEMultipart(boundary=f"=_level_{len(storage.path)}_=")
    for name, value in _headers(storage, charset).items():
        if value:
            message[name] = Header(blocks.one_line(value), "utf-8").encode()
    if sent := storage.time(_Tag.SENT):
        message["Date"] = sent
    message.attach(_body(storage, charset))
    for attachment in storage.inside("__attach_"):
        message.attach(_attachment(attachment, charset))
    return message


def _headers(storage: _Storage, charset: str | None) -> dict[str, str]:
    def person(owner: _Storage, name: _Tag, *addresses: _Tag) -> str:
        shown, address = owner.text(name, charset=charset), owner.text(*addresses, charset=charset)
        return f"{shown} <{address}>" if "@" in address and address != shown else shown

    recipients = storage.inside("__recip_")
    sender = person(storage, _Tag.SENDER_NAME, _Tag.SENDER_SMTP_ADDRESS, _Tag.SENDER_ADDRESS)
    headers = {"Subject": storage.text(_Tag.SUBJECT, charset=charset), "From": sender}
    for kind, name in enumerate(("To", "Cc", "Bcc"), 1):
        headers[name] = ", ".join(
            person(each, _Tag.NAME, _Tag.SMTP_ADDRESS, _Tag.ADDRESS)
            for each in recipients
            if each.numbers.get(_Tag.RECIPIENT_KIND, 1) & 3 == kind
        )
    return headers


def _body(storage: _Storage, charset: str | None) -> Message:
    if (plain := storage.text(_Tag.BODY, charset=charset)).strip():
        return MIMEText(plain, "plain", "utf-8")
    page = decode(storage.binary(_Tag.HTML_BODY), storage.charset(_Tag.INTERNET_CODE_PAGE))
    if page := page or storage.text(_Tag.HTML_BODY, charset=charset):
        return MIMEText(page, "html", "utf-8")
    rich = storage.binary(_Tag.RICH_BODY)
    found = read_rich_text(decompress(rich)) if rich else []
    return MIMEText("\n\n".join(block.text for block in found), "plain", "utf-8")


def _attachment(storage: _Storage, charset: str | None) -> Message:
    for embedded in storage.inside(_EMBEDDED, header_bytes=24):
        if embedded.numbers:  # Otherwise it is an OLE object, not a message.
            return MIMEMessage(_message(embedded))
    part = MIMEApplication(storage.binary(_Tag.CONTENT))
    name = storage.text(_Tag.FILE_NAME, _Tag.SHORT_FILE_NAME, _Tag.NAME, charset=charset)
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    if storage.text(_Tag.CONTENT_ID, charset=charset):
        part["Content-ID"] = "<inline>"
    return part
